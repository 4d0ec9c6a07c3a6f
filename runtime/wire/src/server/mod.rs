//! The master's end.
#![allow(unused)]

use std::sync::Arc;

use saltern_core::{Config, Diagnostic};
use saltern_value::{Map, Value};

/// The sender of an authenticated request.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Peer {
    pub id: String,
    /// It is Saltern's, not stock Salt's.
    pub is_direct: bool,
    /// It is Saltern's daemon, not a salt-call. Stock Salt does not say, and counts as false.
    pub is_daemon: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Notice {
    /// The data of a `salt/auth` event. `act` is `accept`, `pend`, `reject`, `denied` or `full`.
    Auth { id: String, act: &'static str, result: bool, key: String },
    /// One of our daemons has signed in. A job delivered from now on may cross its `_jobs_held`.
    Connected(String),
    /// Always comes between two `Connected` of one id.
    Disconnected(String),
}

/// What a master does with its minions. Both methods run on the one routing thread, with no lock
/// held: they may call the [`Server`], and must not block.
pub trait Handler: Send + Sync {
    /// `fields` has the sender's `id`, checked, and none of `cmd`, `nonce`, `tok` and `ts`.
    fn request(&self, peer: Peer, command: &str, fields: Map, reply: Responder);
    fn notice(&self, notice: Notice);
}

/// How a job can get to a minion.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// By [`Server::deliver`].
    Direct,
    /// One of ours that is not connected, or an id with no accepted key.
    Offline,
    /// One of ours that should sign in within moments: it was just accepted, or the master has
    /// just started. [`Notice::Connected`] tells when it has.
    Arriving,
    /// By [`Server::broadcast`].
    Stock,
    /// An accepted key that has never used direct delivery, and has not signed in since the master
    /// started. A stock minion signs in again only when it hears a broadcast.
    Unknown,
}

/// Answers one request, from any thread. Dropping it refuses the request.
pub struct Responder {}

impl Responder {
    pub fn send(self, value: Value) {}

    pub fn refuse(self, reason: impl ToString) {}
}

/// Listens on both ports until it is dropped.
pub struct Server {}

impl Server {
    pub fn start(config: &Config, handler: Arc<dyn Handler>) -> Result<Self, Diagnostic> {
        Err(Diagnostic::new("the server is not built yet"))
    }

    pub fn reach(&self, id: &str) -> Reach {
        Reach::Offline
    }

    /// Sends a job to one of our daemons. False if it is not connected, or the job is too large.
    pub fn deliver(&self, id: &str, job: &Map) -> bool {
        false
    }

    /// Publishes a job under the fleet key, which every stock minion can read.
    pub fn broadcast(&self, job: &Map) -> Result<(), Diagnostic> {
        Ok(())
    }

    /// Brings sessions into line with the key folder before it returns.
    pub fn keys_changed(&self) {}
}
