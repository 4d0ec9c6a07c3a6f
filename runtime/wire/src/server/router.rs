//! The routing thread: it owns the sockets, and sorts what comes in by connection and kind.

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustix::buffer::spare_capacity;
use rustix::event::epoll::{self, EventData, EventFlags};
use saltern_value::Value;

use super::connections::{Asker, Connections};
use super::gate::{Gate, Knock};
use super::link::{Task, Token};
use super::responder::{Responder, Way};
use super::sockets::{Changed, Sockets};
use super::{Handler, Peer, Shared, stock};
use crate::codec;
use crate::protocol::direct::{self, Hint};
use crate::protocol::{handshake, salt};
use crate::socket::time_until;
use crate::zmtp::{Message, SocketType};

const OUTBOX: Token = 0;
const KEYS: Token = 1;
const REQUEST_PORT: Token = 2;
const PUBLISH_PORT: Token = 3;

const EVENTS_PER_WAIT: usize = 256;
/// The most that a turn reads of a large message.
const READ_BYTES: usize = 256 << 10;
const SWEEP_INTERVAL: Duration = Duration::from_secs(60);
/// How long the ports are left alone when a connection cannot be taken.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

pub struct Router {
    shared: Arc<Shared>,
    sockets: Sockets,
    connections: Connections,
    gate: Gate,
    handler: Arc<dyn Handler>,
    accepts_again: Option<Instant>,
}

impl Router {
    pub fn new(
        shared: Arc<Shared>,
        sockets: Sockets,
        connections: Connections,
        gate: Gate,
        handler: Arc<dyn Handler>,
    ) -> io::Result<Self> {
        connections.watch(&*shared.outbox, OUTBOX)?;
        connections.watch(&sockets.requests, REQUEST_PORT)?;
        connections.watch(&sockets.publishes, PUBLISH_PORT)?;
        sockets.watch.iter().try_for_each(|watch| connections.watch(watch, KEYS))?;
        Ok(Self { shared, sockets, connections, gate, handler, accepts_again: None })
    }

    pub fn run(mut self) {
        let (mut events, mut buffer) = (Vec::with_capacity(EVENTS_PER_WAIT), vec![0; READ_BYTES]);
        let mut next_sweep = Instant::now() + SWEEP_INTERVAL;
        'running: loop {
            let deadlines = [self.connections.next_check(), self.accepts_again];
            let left = time_until(deadlines.into_iter().flatten().fold(next_sweep, Instant::min));
            _ = epoll::wait(self.connections.poller(), spare_capacity(&mut events), Some(&left));
            for event in events.drain(..) {
                match event.data.u64() {
                    OUTBOX => {}
                    KEYS => self.follow_keys(),
                    port @ (REQUEST_PORT | PUBLISH_PORT) => self.accept(port),
                    token => self.serve(token, &mut buffer),
                }
                if !self.flush() {
                    break 'running;
                }
            }
            let now = Instant::now();
            self.connections.close_silent(now);
            if self.accepts_again.take_if(|time| *time <= now).is_some() {
                self.watch_ports(EventFlags::IN);
            }
            if now >= next_sweep {
                next_sweep = now + SWEEP_INTERVAL;
                self.shared.registry().sweep();
                self.connections.askers().for_each(|asker| asker.channel.expire(&self.shared));
            }
        }
        self.shared.outbox.close();
        drop(self.sockets);
        self.connections.shut_down();
    }

    fn follow_keys(&self) {
        match self.sockets.changed_keys() {
            Some(Changed::Ids(ids)) => ids.iter().for_each(|id| self.shared.registry().recheck(id)),
            Some(Changed::Anything) => self.shared.recheck_keys(),
            None => {}
        }
    }

    fn accept(&mut self, port: Token) {
        let (listener, own) = match port {
            REQUEST_PORT => (&self.sockets.requests, SocketType::Router),
            _ => (&self.sockets.publishes, SocketType::Pub),
        };
        if let Err(error) = self.connections.accept(listener, own) {
            self.connections.warnings.warn(&format!("cannot take a connection: {error}"));
            self.accepts_again = Some(Instant::now() + ACCEPT_PAUSE);
            self.watch_ports(EventFlags::empty());
        }
    }

    fn watch_ports(&self, flags: EventFlags) {
        let Sockets { requests, publishes, .. } = &self.sockets;
        for (listener, token) in [(requests, REQUEST_PORT), (publishes, PUBLISH_PORT)] {
            _ = epoll::modify(
                self.connections.poller(),
                listener,
                EventData::new_u64(token),
                flags,
            );
        }
    }

    /// One connection's turn.
    fn serve(&mut self, token: Token, buffer: &mut [u8]) {
        let mut input = self.connections.exchange(token, buffer);
        while let Some(message) = self.connections.next_request(token, &mut input) {
            self.handle(token, message);
        }
    }

    fn handle(&mut self, token: Token, Message { label, mut body }: Message) {
        let Some(asker) = self.connections.asker(token) else { return };
        let (shared, handler) = (&self.shared, &*self.handler);
        match label.as_deref() {
            Some(direct::SEALED) => {
                let Asker { connection, channel, .. } = asker;
                if let Err(hint) = channel.receive(shared, handler, connection, &mut body) {
                    tracing::debug!("refused a sealed message: {hint:?}");
                    channel.end(shared);
                    shared.outbox.post(Task::Hint(connection.clone(), hint));
                }
                self.follow_session(token);
            }
            Some(salt::DELIMITER) => {
                match handle_salt(shared, handler, &mut self.gate, asker, &body) {
                    Ok(Some(id)) => self.connections.set_owner(token, Some(&id)),
                    Ok(None) => {}
                    Err(answer) => {
                        let frame = codec::encode(&answer);
                        shared.outbox.post(Task::Reply(asker.connection.clone(), frame));
                        self.follow_session(token);
                    }
                }
            }
            _ => {}
        }
    }

    /// Makes a connection its direct session's minion's, or a stranger's if it has none.
    fn follow_session(&mut self, token: Token) {
        let link = self.connections.asker(token).and_then(|asker| asker.channel.link());
        self.connections.set_owner(token, link.as_ref().map(|link| &*link.peer.id));
    }

    /// Does what has been posted. False when it is time to stop.
    fn flush(&mut self) -> bool {
        for task in self.shared.outbox.take().unwrap_or_default() {
            match task {
                Task::Reply(connection, frame) => {
                    self.connections.send(connection.token, salt::DELIMITER, frame);
                }
                Task::Sealed(link, frame) => {
                    self.connections.send(link.connection.token, direct::SEALED, frame);
                }
                Task::Hint(connection, hint) => {
                    self.follow_session(connection.token);
                    self.connections.send(connection.token, direct::HINT, hint.word().into());
                }
                Task::Handshake { connection, reply, offer } => {
                    if let Some(asker) = self.connections.asker(connection.token) {
                        (asker.is_in_handshake, asker.channel.offer) = (false, offer);
                    }
                    if let Some(frame) = reply {
                        self.connections.send(connection.token, salt::DELIMITER, frame);
                    }
                }
                Task::Publish(publish) => self.connections.publish(&publish),
                Task::Notice(notice) => self.handler.notice(notice),
                Task::Mark(mark) => drop(mark),
                Task::Stop => return false,
            }
        }
        true
    }
}

/// Takes a frame in Salt's form. Gives the id whose key it proves, if any, or the unsealed answer.
fn handle_salt(
    shared: &Arc<Shared>,
    handler: &dyn Handler,
    gate: &mut Gate,
    asker: &mut Asker,
    frame: &[u8],
) -> Result<Option<String>, Value> {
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
            // Whoever recorded a read can send it again.
            let proved = (!salt::is_repeatable(&command)).then(|| id.clone());
            if let Some(reply) =
                Responder::new(shared, &asker.connection, Way::Stock { id, context })
            {
                handler.request(peer, &command, fields, reply);
            }
            Ok(proved)
        }
        Some("clear") if frame.len() <= handshake::MAX_REQUEST_BYTES => {
            let request = handshake::Request::read(&outer["load"])
                .inspect_err(|_| _ = refused("it is in the clear, and no valid handshake"))?;
            if asker.is_in_handshake {
                return Ok(None);
            }
            let (connection, wants_direct) = (asker.connection.clone(), request.wants_direct);
            let receipt = handshake::receipt(frame);
            asker.is_in_handshake = gate.enqueue(Knock { connection, request, receipt });
            // A stock minion has no word for this, and tries again when its wait runs out.
            if !asker.is_in_handshake && wants_direct {
                shared.outbox.post(Task::Hint(asker.connection.clone(), Hint::Busy));
            }
            Ok(None)
        }
        _ => Err(refused("it is neither sealed nor a handshake")),
    }
}
