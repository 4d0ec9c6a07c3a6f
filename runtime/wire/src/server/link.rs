//! Connections, the sessions of direct delivery on them, and the routing thread's work list.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use super::subscriber::Publish;
use super::{Notice, Peer};
use crate::crypto::{KeyDigest, SharedKey};
use crate::protocol::direct::{Direction, Hint, Kind, Sequence};
use crate::socket::{Mailbox, lock};

pub type Outbox = Mailbox<Task>;
/// Stands for a connection. A later one has a higher token, and none is used twice.
pub type Token = u64;

/// What any thread can ask of the routing thread.
pub enum Task {
    /// A frame in Salt's form.
    Reply(Arc<Connection>, Vec<u8>),
    Sealed(Arc<Link>, Vec<u8>),
    Hint(Arc<Connection>, Hint),
    /// The end of a handshake: the reply, if there is one, and the session that it offers.
    Handshake {
        connection: Arc<Connection>,
        reply: Option<Vec<u8>>,
        offer: Option<Box<Offer>>,
    },
    Publish(Publish),
    Notice(Notice),
    /// Dropped once all before it is done.
    Mark(crossbeam_channel::Sender<()>),
    Stop,
}

/// One TCP connection to the request port. It says nothing of who is at the other end.
pub struct Connection {
    pub token: Token,
    /// Requests that the handler has yet to answer.
    pub unanswered: AtomicUsize,
    is_open: AtomicBool,
}

impl Connection {
    pub fn new(token: Token) -> Self {
        Self { token, unanswered: 0.into(), is_open: true.into() }
    }

    pub fn is_open(&self) -> bool {
        self.is_open.load(Ordering::Relaxed)
    }

    pub fn close(&self) {
        self.is_open.store(false, Ordering::Relaxed);
    }
}

/// A session key that was wrapped to an accepted key. It changes nothing until a hello uses it.
pub struct Offer {
    pub id: String,
    pub key: KeyDigest,
    pub session: SharedKey,
}

/// A session whose minion has proved that it has its private key.
pub struct Link {
    pub peer: Peer,
    pub key: KeyDigest,
    pub connection: Arc<Connection>,
    outgoing: Mutex<Sequence>,
    has_ended: AtomicBool,
}

impl Link {
    pub fn new(offer: &Offer, is_daemon: bool, connection: Arc<Connection>) -> Self {
        Self {
            peer: Peer { id: offer.id.clone(), is_direct: true, is_daemon },
            key: offer.key,
            connection,
            outgoing: Mutex::new(Sequence::new(&offer.session, Direction::ToMinion)),
            has_ended: false.into(),
        }
    }

    pub fn send(self: &Arc<Self>, outbox: &Outbox, kind: Kind, number: u64, packed: &[u8]) {
        let mut outgoing = lock(&self.outgoing);
        if !self.has_ended() {
            outbox.post(Task::Sealed(self.clone(), outgoing.seal(kind, number, packed)));
        }
    }

    /// Answers a hello, and seals under its key from here on.
    pub fn welcome(self: &Arc<Self>, outbox: &Outbox, session: &SharedKey) {
        let mut outgoing = lock(&self.outgoing);
        *outgoing = Sequence::new(session, Direction::ToMinion);
        outbox.post(Task::Sealed(self.clone(), outgoing.seal(Kind::Welcome, 0, &[])));
    }

    pub fn has_ended(&self) -> bool {
        self.has_ended.load(Ordering::Relaxed)
    }

    /// Nothing more is queued or accepted, and the minion is told why.
    pub fn end(&self, outbox: &Outbox, hint: Option<Hint>) {
        if let (false, Some(hint)) = (self.has_ended.swap(true, Ordering::Relaxed), hint) {
            outbox.post(Task::Hint(self.connection.clone(), hint));
        }
    }
}
