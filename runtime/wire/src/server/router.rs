//! The routing thread: it owns the sockets, and sorts what comes in by connection and kind.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use saltern_value::Value;
use zmq::SocketEvent;

use super::direct::Channel;
use super::gate::{Gate, Knock};
use super::link::{Connection, Task};
use super::responder::{Responder, Way};
use super::sockets::{Changed, Sockets};
use super::watchdog::Report;
use super::{Handler, Peer, Shared, stock};
use crate::codec;
use crate::protocol::direct::{self, Hint};
use crate::protocol::{handshake, salt};
use crate::socket::{Frames, wait};

/// How much is read before what has been posted is sent.
const BATCH_MESSAGES: usize = 64;
const BATCH_BYTES: usize = 1 << 20;
const SWEEP_INTERVAL: Duration = Duration::from_secs(60);
const HINT_RETRY_INTERVAL: Duration = Duration::from_secs(1);

/// All that is kept for a connection.
struct Slot {
    connection: Arc<Connection>,
    is_in_handshake: bool,
    channel: Channel,
}

pub struct Router {
    shared: Arc<Shared>,
    sockets: Sockets,
    gate: Gate,
    handler: Arc<dyn Handler>,
    /// By open descriptor. A late message from its last owner gets a slot beside the present one's.
    slots: HashMap<i32, Vec<Slot>>,
    /// Hints that met a full queue: a minion that missed one would wait for jobs for ever.
    unsent_hints: HashMap<i32, (Arc<Connection>, Hint)>,
}

impl Router {
    pub fn new(
        shared: Arc<Shared>,
        sockets: Sockets,
        gate: Gate,
        handler: Arc<dyn Handler>,
    ) -> Self {
        Self { shared, sockets, gate, handler, slots: HashMap::new(), unsent_hints: HashMap::new() }
    }

    pub fn run(mut self) {
        let (mut next_sweep, mut next_retry) = (Instant::now() + SWEEP_INTERVAL, Instant::now());
        loop {
            let deadline = if self.unsent_hints.is_empty() { next_sweep } else { next_retry };
            let mailbox = [self.shared.outbox.poll_item()];
            let mut items: Vec<_> = mailbox.into_iter().chain(self.sockets.poll_items()).collect();
            wait(&mut items, Some(deadline));
            if items.last().is_some_and(zmq::PollItem::is_readable) {
                self.follow_keys();
            }
            self.receive();
            if !self.flush() {
                break;
            }
            let now = Instant::now();
            if now >= next_retry {
                next_retry = now + HINT_RETRY_INTERVAL;
                for (connection, hint) in std::mem::take(&mut self.unsent_hints).into_values() {
                    self.hint(connection, hint);
                }
            }
            if now >= next_sweep {
                next_sweep = now + SWEEP_INTERVAL;
                self.shared.registry().sweep();
                self.slots.values().flatten().for_each(|slot| slot.channel.expire(&self.shared));
            }
        }
        self.shared.outbox.close();
        self.slots.values().flatten().for_each(|slot| slot.connection.close());
    }

    fn follow_keys(&self) {
        match self.sockets.changed_keys() {
            Some(Changed::Ids(ids)) => ids.iter().for_each(|id| self.shared.registry().recheck(id)),
            Some(Changed::Anything) => self.shared.recheck_keys(),
            None => {}
        }
    }

    fn receive(&mut self) {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while batch.len() < BATCH_MESSAGES
            && bytes < BATCH_BYTES
            && let Some(frames) = Frames::receive(&self.sockets.requests.socket)
        {
            bytes += frames.body.len();
            batch.push(frames);
        }
        // Descriptors are reused. Reading the events between receiving and handling ensures that
        // the end of an old connection is never taken for the end of a new one.
        while let Some((event, descriptor)) = self.sockets.connections.event() {
            self.sockets.watchdog.report(Report::Event(event, descriptor));
            for mut slot in self.slots.remove(&descriptor).into_iter().flatten() {
                slot.connection.close();
                slot.channel.end(&self.shared);
                self.shared.registry().remove_waiter(descriptor);
            }
            if event == SocketEvent::ACCEPTED {
                self.slots.insert(descriptor, Vec::new());
            }
        }
        for mut frames in batch {
            if let Some(Ok(descriptor)) = frames.body.gets("__fd").map(str::parse) {
                let (bytes, is_authenticated) = (frames.bytes, self.handle(descriptor, &frames));
                let report = Report::Delivered { descriptor, bytes, is_authenticated };
                self.sockets.watchdog.report(report);
            }
        }
    }

    /// Returns whether the message proves that its sender has an accepted key.
    fn handle(&mut self, descriptor: i32, frames: &Frames) -> bool {
        let slots = self.slots.get_mut(&descriptor);
        let (3, Some(identity), Some(slots)) = (frames.count, &frames.first, slots) else {
            return false;
        };
        let index = slots.iter().position(|slot| *slot.connection.identity == **identity);
        let index = index.unwrap_or_else(|| {
            let connection = Arc::new(Connection::new(identity, descriptor));
            slots.reserve_exact(1);
            slots.push(Slot { connection, is_in_handshake: false, channel: Channel::default() });
            slots.len() - 1
        });
        let (shared, handler, slot) = (&self.shared, &*self.handler, &mut slots[index]);
        match frames.label() {
            direct::SEALED => {
                let Slot { connection, channel, .. } = slot;
                if let Err(hint) = channel.receive(shared, handler, connection, &frames.body) {
                    tracing::debug!("refused a sealed message: {hint:?}");
                    channel.end(shared);
                    shared.outbox.post(Task::Hint(connection.clone(), hint));
                }
                channel.has_session()
            }
            salt::DELIMITER => handle_salt(shared, handler, &self.gate, slot, &frames.body)
                .unwrap_or_else(|answer| {
                    let frame = codec::encode(&answer);
                    shared.outbox.post(Task::Reply(slot.connection.clone(), frame));
                    false
                }),
            _ => false,
        }
    }

    /// Does what has been posted. False when it is time to stop.
    fn flush(&mut self) -> bool {
        for task in self.shared.outbox.take().unwrap_or_default() {
            match task {
                Task::Reply(connection, frame) => {
                    _ = self.send(&connection, salt::DELIMITER, frame)
                }
                Task::Sealed(link, frame) => {
                    if self.send(&link.connection, direct::SEALED, frame).is_err() {
                        self.shared.registry().end_link(&link, Some(Hint::Reset));
                    }
                }
                Task::Hint(connection, hint) => self.hint(connection, hint),
                Task::Handshake { connection, reply, offer } => {
                    let mut slots =
                        self.slots.get_mut(&connection.descriptor).into_iter().flatten();
                    if let Some(slot) =
                        slots.find(|slot| Arc::ptr_eq(&slot.connection, &connection))
                    {
                        (slot.is_in_handshake, slot.channel.offer) = (false, offer);
                        _ = reply.map(|frame| self.send(&connection, salt::DELIMITER, frame));
                    }
                }
                Task::Publish { topics: None, frame } => {
                    _ = self.sockets.publisher.socket.send(frame, zmq::DONTWAIT);
                }
                Task::Publish { topics: Some(topics), frame } => {
                    for topic in topics {
                        let frames = [topic.as_bytes(), &frame];
                        _ = self.sockets.publisher.socket.send_multipart(frames, zmq::DONTWAIT);
                    }
                }
                Task::Notice(notice) => self.handler.notice(notice),
                Task::Mark(mark) => drop(mark),
                Task::Stop => return false,
            }
        }
        true
    }

    fn hint(&mut self, connection: Arc<Connection>, hint: Hint) {
        if self.send(&connection, direct::HINT, hint.word().into()) == Err(zmq::Error::EAGAIN) {
            self.unsent_hints.insert(connection.descriptor, (connection, hint));
        }
    }

    fn send(&self, connection: &Connection, label: &[u8], body: Vec<u8>) -> zmq::Result<()> {
        // Another connection may have its routing id by now.
        if !connection.is_open() {
            return Err(zmq::Error::EHOSTUNREACH);
        }
        let socket = &self.sockets.requests.socket;
        socket.send(&*connection.identity, zmq::DONTWAIT | zmq::SNDMORE)?;
        socket.send(label, zmq::DONTWAIT | zmq::SNDMORE)?;
        socket.send(body, zmq::DONTWAIT)
    }
}

/// Takes a frame in Salt's form, with the result of [`Router::handle`] or the unsealed answer.
fn handle_salt(
    shared: &Arc<Shared>,
    handler: &dyn Handler,
    gate: &Gate,
    slot: &mut Slot,
    frame: &[u8],
) -> Result<bool, Value> {
    let refused = |why: &str| {
        tracing::info!("refused a request: {why}");
        Value::from(salt::BAD_LOAD)
    };
    let outer = salt::outer(frame).ok_or_else(|| refused("it is malformed"))?;
    if outer["version"].as_int().is_none_or(|version| version < salt::VERSION) {
        return Err(refused("its protocol is older than version 3"));
    }
    match outer["enc"].as_str() {
        Some("aes") => {
            let stock::Request { id, command, fields, context } =
                stock::Request::check(shared, &outer).map_err(|why| refused(&why))?;
            let peer = Peer { id: id.clone(), is_direct: false, is_daemon: false };
            if let Some(reply) =
                Responder::new(shared, &slot.connection, Way::Stock { id, context })
            {
                handler.request(peer, &command, fields, reply);
            }
            // Whoever recorded a read can send it again.
            Ok(!salt::is_repeatable(&command))
        }
        Some("clear") if frame.len() <= handshake::MAX_REQUEST_BYTES => {
            let request = handshake::Request::read(&outer["load"])
                .inspect_err(|_| _ = refused("it is in the clear, and no valid handshake"))?;
            if slot.is_in_handshake {
                return Ok(false);
            }
            let (connection, wants_direct) = (slot.connection.clone(), request.wants_direct);
            let receipt = handshake::receipt(frame);
            slot.is_in_handshake = gate.enqueue(Knock { connection, request, receipt });
            // A stock minion has no word for this, and tries again when its wait runs out.
            if !slot.is_in_handshake && wants_direct {
                shared.outbox.post(Task::Hint(slot.connection.clone(), Hint::Busy));
            }
            Ok(false)
        }
        _ => Err(refused("it is neither sealed nor a handshake")),
    }
}
