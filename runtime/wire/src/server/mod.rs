//! The master's end.
//!
//! One routing thread owns the sockets and checks every message. A second does the handshakes,
//! which are all the RSA work that a stranger can cause.

mod admission;
mod autosign;
mod connections;
mod direct;
mod gate;
mod headcount;
mod ledger;
mod link;
mod registry;
mod responder;
mod router;
mod settings;
mod sockets;
mod stock;
mod subscriber;
mod warnings;

use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::{self, JoinHandle};

use saltern_core::{Config, Diagnostic};
use saltern_value::Map;

use self::connections::Connections;
use self::gate::Gate;
use self::headcount::Headcount;
use self::link::{Link, Outbox, Task};
use self::registry::Registry;
pub use self::responder::Responder;
use self::router::Router;
use self::settings::Settings;
pub use self::sockets::Ports;
use self::sockets::Sockets;
use self::subscriber::Publish;
use crate::codec;
use crate::keys::{KeyFolder, MasterKeys};
use crate::protocol::direct::{Kind, MAX_BODY_BYTES};
use crate::socket::lock;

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
    /// A minion that was [`Reach::Unknown`] has proved to be a stock one. An `Auth` proves nothing.
    KnownAsStock(String),
    /// The connection on which this id said that it is a syndic is gone.
    SyndicLeft(String),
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
    /// An accepted key that has never used direct delivery, and has made no request since the
    /// master started. A stock minion makes one only when it has a job to return.
    Unknown,
}

/// What the server's threads have in common.
struct Shared {
    settings: Settings,
    keys: MasterKeys,
    ports: Ports,
    registry: Mutex<Registry>,
    outbox: Arc<Outbox>,
}

impl Shared {
    fn registry(&self) -> MutexGuard<'_, Registry> {
        lock(&self.registry)
    }

    fn recheck_keys(&self) {
        let ids = self.registry().ids();
        // A lock for each, so that requests are served in between.
        ids.iter().for_each(|id| self.registry().recheck(id));
    }
}

/// Listens on both ports until it is dropped.
pub struct Server {
    shared: Arc<Shared>,
    /// Held from taking a serial to queueing its publish: minions drop those out of order.
    publishing: Mutex<()>,
    router: Option<JoinHandle<()>>,
}

impl Server {
    /// Also raises the process's limit on open files as far as it may go.
    pub fn start(config: &Config, handler: Arc<dyn Handler>) -> Result<Self, Diagnostic> {
        let failed = |error| Diagnostic::new(format!("cannot start the master: {error}"));
        let settings = Settings::read(config)?;
        let keys = MasterKeys::load(config)?;
        let folder = KeyFolder::new(config);
        let sockets = Sockets::bind(&settings, &folder)?;
        let outbox = Arc::new(Outbox::new().map_err(failed)?);
        let registry = Mutex::new(Registry::new(folder.clone(), &settings, outbox.clone())?);
        let shared = Arc::new(Shared { settings, keys, ports: sockets.ports, registry, outbox });
        let connections =
            Connections::new(shared.clone(), Headcount::new(folder.clone())).map_err(failed)?;
        let gate = Gate::start(config, folder, shared.clone()).map_err(failed)?;
        let router =
            Router::new(shared.clone(), sockets, connections, gate, handler).map_err(failed)?;
        let router = thread::Builder::new().name("router".into()).spawn(|| router.run());
        Ok(Self { shared, publishing: Mutex::new(()), router: Some(router.map_err(failed)?) })
    }

    /// The ports in use: the system picks any that the config sets to 0.
    pub fn ports(&self) -> Ports {
        self.shared.ports
    }

    pub fn reach(&self, id: &str) -> Reach {
        self.shared.registry().reach(id)
    }

    /// Sends a job to one of our daemons. False if it is not connected, or the job is too large.
    pub fn deliver(&self, id: &str, job: &Map) -> bool {
        let route = self.shared.registry().route(id);
        route.is_some_and(|link| self.send_job(&link, job))
    }

    /// Whether an id has a connection on which it says that it is a syndic, which any may say.
    pub fn has_syndic(&self, id: &str) -> bool {
        self.shared.registry().syndic_route(id).is_some()
    }

    /// As [`Self::deliver`], on that connection.
    pub fn deliver_to_syndic(&self, id: &str, job: &Map) -> bool {
        let route = self.shared.registry().syndic_route(id);
        route.is_some_and(|link| self.send_job(&link, job))
    }

    fn send_job(&self, link: &Arc<Link>, job: &Map) -> bool {
        let packed = codec::encode_map(job);
        if packed.len() > MAX_BODY_BYTES {
            tracing::error!("cannot send a job to {}: {}", link.peer.id, codec::Error::TooLarge);
            return false;
        }
        link.send(&self.shared.outbox, Kind::Job, 0, &packed);
        true
    }

    /// Publishes a job under the fleet key, which every stock minion can read.
    pub fn broadcast(&self, job: &Map) -> Result<(), Diagnostic> {
        let _in_order = lock(&self.publishing);
        let frame = stock::publish_frame(&self.shared, job)?;
        let Settings { uses_topics, has_syndics, .. } = self.shared.settings;
        let topics = uses_topics.then(|| stock::topics(job, has_syndics));
        self.shared.outbox.post(Task::Publish(Publish::new(topics, frame)));
        Ok(())
    }

    /// Waits until the answers given so far are with the socket. A [`Handler`] must not call it.
    pub fn flush(&self) {
        let (mark, passed) = crossbeam_channel::bounded(0);
        self.shared.outbox.post(Task::Mark(mark));
        _ = passed.recv();
    }

    /// Brings sessions into line with the key folder before it returns.
    pub fn keys_changed(&self) {
        self.shared.recheck_keys();
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.shared.outbox.post(Task::Stop);
        // A handler may hold the last reference.
        let is_another =
            |router: &mut JoinHandle<()>| router.thread().id() != thread::current().id();
        if let Some(router) = self.router.take_if(is_another) {
            _ = router.join();
        }
    }
}

/// Refuses the settings that would keep a server from starting.
pub fn check_config(config: &Config) -> Result<(), saltern_core::Diagnostic> {
    Settings::read(config).map(drop)
}
