//! The connections of both ports, and the limits on them, which apply as bytes come and go.

use std::collections::HashMap;
use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, TcpStream};
use std::os::fd::{AsFd, OwnedFd};
use std::sync::Arc;
use std::time::{Duration, Instant};

use nix::libc::{SOCK_CLOEXEC, SOCK_NONBLOCK};
use nix::sys::resource::{Resource, getrlimit};
use rustix::event::epoll::{self, EventData, EventFlags};
use rustix::event::{PollFd, PollFlags};
use socket2::Socket;

use super::Shared;
use super::direct::Channel;
use super::headcount::Headcount;
use super::ledger::Ledger;
use super::link::{Connection, Token};
use super::subscriber::{Publish, Subscriber};
use super::warnings::Warnings;
use crate::zmtp::{self, Event, Message, Packet, SocketType, Stream};
use crate::{codec, socket};

/// Lower tokens are for whatever else is waited on.
const FIRST_TOKEN: Token = 16;

/// A stock minion's first request on a connection may be a large return.
const MAX_STRANGER_BYTES: usize = 64 << 20;
const MAX_SUBSCRIPTION_BYTES: usize = 1 << 10;
/// Messages that may wait for a peer, beyond what the kernel holds.
const MINION_QUEUE: usize = 1000;
const STRANGER_QUEUE: usize = 16;

/// Connections that may be strangers: these, one for each pending key, and some for each accepted.
const SPARE_STRANGERS: usize = 256;
const STRANGERS_PER_KEY: usize = 4;
/// Descriptors kept for the master's own use, unless that is over a quarter of them.
const RESERVED_DESCRIPTORS: usize = 512;
/// A turn empties a full backlog: a peer that the kernel turns away waits a second or more.
const ACCEPTS_PER_TURN: usize = 4096;
/// The least time between two looks at all connections for silent ones.
const CHECK_INTERVAL: Duration = Duration::from_millis(500);
/// How long a master that stops tries to send what is queued.
const LINGER: Duration = Duration::from_millis(100);

/// What is kept for a connection of the request port.
pub struct Asker {
    pub connection: Arc<Connection>,
    pub is_in_handshake: bool,
    pub channel: Channel,
}

enum Role {
    Asker(Asker),
    Subscriber(Subscriber),
}

struct Slot {
    stream: Stream,
    role: Role,
    /// The poller also tells when the socket has room.
    awaits_room: bool,
}

pub struct Connections {
    shared: Arc<Shared>,
    poller: OwnedFd,
    slots: HashMap<Token, Box<Slot>>,
    next_token: Token,
    ledger: Ledger,
    accepted_keys: Headcount,
    max_connections: usize,
    /// No connection expires before this.
    next_check: Option<Instant>,
    pub warnings: Warnings,
}

impl Connections {
    pub fn new(shared: Arc<Shared>, accepted_keys: Headcount) -> io::Result<Self> {
        let descriptors = getrlimit(Resource::RLIMIT_NOFILE)?.0 as usize;
        Ok(Self {
            shared,
            poller: epoll::create(epoll::CreateFlags::CLOEXEC)?,
            slots: HashMap::new(),
            next_token: FIRST_TOKEN,
            ledger: Ledger::default(),
            accepted_keys,
            max_connections: descriptors - RESERVED_DESCRIPTORS.min(descriptors / 4),
            next_check: None,
            warnings: Warnings::default(),
        })
    }

    /// It goes round the ready connections in turn, and tells of each for as long as it is ready.
    pub fn poller(&self) -> &OwnedFd {
        &self.poller
    }

    pub fn watch(&self, source: impl AsFd, token: Token) -> io::Result<()> {
        Ok(epoll::add(&self.poller, source, EventData::new_u64(token), EventFlags::IN)?)
    }

    /// An error is the master's lack of something, such as descriptors.
    pub fn accept(&mut self, listener: &Socket, own: SocketType) -> io::Result<()> {
        for _ in 0..ACCEPTS_PER_TURN {
            let (socket, address) = match listener.accept4(SOCK_CLOEXEC | SOCK_NONBLOCK) {
                Ok(accepted) => accepted,
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                Err(error) if error.kind() == ErrorKind::ConnectionAborted => continue,
                Err(error) => return Err(error),
            };
            let (token, tcp) = (self.next_token, TcpStream::from(socket));
            self.next_token += 1;
            self.watch(&tcp, token)?;
            let role = match own {
                SocketType::Pub => Role::Subscriber(Subscriber::default()),
                _ => Role::Asker(Asker {
                    connection: Arc::new(Connection::new(token)),
                    is_in_handshake: false,
                    channel: Channel::default(),
                }),
            };
            let slot = Slot { stream: Stream::new(tcp, own), role, awaits_room: false };
            self.slots.insert(token, slot.into());
            let address = address.as_socket().map(|address| address.ip().to_canonical());
            self.ledger.open(token, address.unwrap_or(Ipv4Addr::UNSPECIFIED.into()));
            self.settle(token);
            while self.is_crowded()
                && let Some(stranger) = self.ledger.most_crowded()
            {
                self.hang_up(stranger, "there are too many connections that have not signed in");
            }
        }
        Ok(())
    }

    fn is_crowded(&mut self) -> bool {
        let explained = SPARE_STRANGERS.saturating_add(self.shared.settings.max_pending_keys);
        let surplus = self.ledger.stranger_count().saturating_sub(explained);
        self.slots.len() > self.max_connections
            || (surplus > 0 && surplus > STRANGERS_PER_KEY * self.accepted_keys.get())
    }

    /// Starts a connection's turn: writes what it can, and reads once.
    pub fn exchange<'a>(&mut self, token: Token, buffer: &'a mut [u8]) -> &'a [u8] {
        let Some(slot) = self.slots.get_mut(&token) else { return &[] };
        slot.stream.flush();
        slot.stream.read(buffer).unwrap_or_else(|_| {
            self.close(token);
            &[]
        })
    }

    /// The next request in what was read. `None` ends the turn.
    pub fn next_request(&mut self, token: Token, input: &mut &[u8]) -> Option<Message> {
        loop {
            let Slot { stream, role, .. } = &mut **self.slots.get_mut(&token)?;
            let max_bytes = match (&role, self.ledger.owner(token)) {
                (Role::Subscriber(_), _) => MAX_SUBSCRIPTION_BYTES,
                (Role::Asker(_), None) => MAX_STRANGER_BYTES,
                (Role::Asker(_), Some(_)) => codec::MAX_BYTES,
            };
            match (stream.next(input, max_bytes), role) {
                (Ok(Some(Event::Message(message))), Role::Asker(_)) => return Some(message),
                (Ok(Some(Event::Subscribe(topic))), Role::Subscriber(subscriber)) => {
                    if !subscriber.subscribe(topic) {
                        self.hang_up(token, "it subscribed to too many topics");
                    }
                }
                (Ok(Some(Event::Cancel(topic))), Role::Subscriber(it)) => it.cancel(&topic),
                (Ok(Some(_)), _) => {}
                (Ok(None), _) => {
                    self.settle(token);
                    return None;
                }
                // Health checks and port scans are not worth a warning.
                (Err(zmtp::Error::Foreign), _) => self.close(token),
                (Err(error), _) => self.hang_up(token, &error.to_string()),
            }
        }
    }

    pub fn asker(&mut self, token: Token) -> Option<&mut Asker> {
        match &mut self.slots.get_mut(&token)?.role {
            Role::Asker(asker) => Some(asker),
            Role::Subscriber(_) => None,
        }
    }

    /// Gives a connection the limits of the minion whose key was proved on it, or a stranger's.
    pub fn set_owner(&mut self, token: Token, owner: Option<&str>) {
        self.ledger.set_owner(token, owner);
        let surplus = owner.and_then(|id| {
            let mut tokens = self.ledger.too_many_of(id)?.iter().copied();
            tokens.find(|token| !self.shared.registry().is_route(id, *token))
        });
        if let Some(oldest) = surplus {
            self.hang_up(oldest, "its minion has too many connections");
        }
    }

    pub fn send(&mut self, token: Token, label: &[u8], body: Vec<u8>) {
        let Some(Slot { stream, .. }) = self.slots.get_mut(&token).map(Box::as_mut) else { return };
        let max_queued = self.ledger.owner(token).map_or(STRANGER_QUEUE, |_| MINION_QUEUE);
        if stream.queued_packets() >= max_queued || stream.queued_bytes() >= codec::MAX_BYTES {
            return self.hang_up(token, "it does not read what it is sent");
        }
        stream.send(Packet::message(Some(label), body));
        self.settle(token);
    }

    pub fn publish(&mut self, publish: &Publish) {
        let (mut blocked, max_queued) = (Vec::new(), self.shared.settings.publish_queue);
        for (token, slot) in &mut self.slots {
            if let Role::Subscriber(subscriber) = &mut slot.role {
                let keeps_up = subscriber.offer(publish, &mut slot.stream, max_queued);
                blocked.extend(slot.stream.is_blocked().then_some((*token, keeps_up)));
            }
        }
        for (token, keeps_up) in blocked {
            match keeps_up {
                true => self.settle(token),
                false => self.hang_up(token, "it does not read what is published"),
            }
        }
    }

    /// Brings the poller, the next check and the ledger into line with a connection's stream.
    fn settle(&mut self, token: Token) {
        let Some(slot) = self.slots.get_mut(&token) else { return };
        let Slot { stream, awaits_room, .. } = &mut **slot;
        if std::mem::replace(awaits_room, stream.is_blocked()) != stream.is_blocked() {
            let room = if stream.is_blocked() { EventFlags::OUT } else { EventFlags::empty() };
            let data = EventData::new_u64(token);
            if epoll::modify(&self.poller, stream.tcp(), data, EventFlags::IN | room).is_err() {
                return self.close(token);
            }
        }
        self.next_check = self.next_check.into_iter().chain(stream.expiry()).min();
        // Stock minions that only read are strangers, and their answers are no fault of theirs.
        let answers = self.ledger.owner(token).map_or(0, |_| stream.queued_bytes());
        self.ledger.set_held(token, stream.backlog() + answers);
        while let Some(largest) = self.ledger.overdrawn(token) {
            let why = match self.ledger.owner(largest) {
                Some(_) => "its minion's connections hold too much",
                None => "those who have not signed in have sent too much",
            };
            self.hang_up(largest, why);
        }
    }

    pub fn next_check(&self) -> Option<Instant> {
        self.next_check
    }

    /// Closes the connections whose greeting or heartbeat is overdue, if it is time to look.
    pub fn close_silent(&mut self, now: Instant) {
        if self.next_check.is_none_or(|time| now < time) {
            return;
        }
        let is_silent = |stream: &Stream| {
            // The master itself may have been held up.
            stream.expiry().is_some_and(|time| time <= now)
                && !(stream.is_ready() && stream.tcp().peek(&mut [0]).is_ok())
        };
        let silent = self.slots.iter().filter(|(_, slot)| is_silent(&slot.stream));
        for token in silent.map(|(token, _)| *token).collect::<Vec<_>>() {
            self.close(token);
        }
        let next = self.slots.values().filter_map(|slot| slot.stream.expiry()).min();
        self.next_check = next.map(|time| time.max(now + CHECK_INTERVAL));
    }

    pub fn askers(&self) -> impl Iterator<Item = &Asker> {
        self.slots.values().filter_map(|slot| match &slot.role {
            Role::Asker(asker) => Some(asker),
            Role::Subscriber(_) => None,
        })
    }

    fn hang_up(&mut self, token: Token, why: &str) {
        if let (Some(slot), Some(address)) = (self.slots.get(&token), self.ledger.close(token)) {
            self.warnings.warn(&format!("hung up on {address}: {why}"));
            slot.stream.reset_on_drop();
        }
        self.close(token);
    }

    fn close(&mut self, token: Token) {
        self.ledger.close(token);
        let Some(slot) = self.slots.remove(&token) else { return };
        // A child that is being started has a copy of the descriptor, which would keep it there.
        _ = epoll::delete(&self.poller, slot.stream.tcp());
        if let Role::Asker(mut asker) = slot.role {
            asker.connection.close();
            asker.channel.end(&self.shared);
            self.shared.registry().remove_waiter(token);
        }
    }

    pub fn shut_down(mut self) {
        self.askers().for_each(|asker| asker.connection.close());
        let deadline = Instant::now() + LINGER;
        loop {
            self.slots.retain(|_, slot| {
                slot.stream.flush();
                slot.stream.is_blocked()
            });
            if self.slots.is_empty() || Instant::now() >= deadline {
                return;
            }
            let sockets = self.slots.values().map(|slot| slot.stream.tcp());
            let mut items: Vec<_> = sockets.map(|tcp| PollFd::new(tcp, PollFlags::OUT)).collect();
            socket::wait(&mut items, Some(deadline));
        }
    }
}
