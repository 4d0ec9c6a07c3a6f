//! What the server knows of each accepted key: its sessions, its route, and the fleet key.
//!
//! The key folder is the truth. Every use of an entry first checks that its file is unchanged.

use std::collections::{BTreeMap, HashMap};
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use saltern_core::Diagnostic;

use super::link::{Connection, Link, Outbox, Task, Token};
use super::settings::Settings;
use super::stock::{self, Fleet};
use super::{Notice, Reach};
use crate::crypto::{KeyDigest, PublicKey};
use crate::keys::{KeyFolder, KeyState};
use crate::protocol::direct::Hint;

/// How long our minions have to come back after the master starts: this, and some for each.
const START_GRACE: Duration = Duration::from_secs(3);
const START_GRACE_PER_MINION: Duration = Duration::from_millis(2);
/// How long a minion has to sign in after it is told that its key is accepted.
const ACCEPT_GRACE: Duration = Duration::from_secs(30);

/// Changes whenever a file is written or replaced.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Stamp(u64, u64, i64, i64);

impl From<Metadata> for Stamp {
    fn from(file: Metadata) -> Self {
        Self(file.ino(), file.size(), file.ctime(), file.ctime_nsec())
    }
}

#[derive(Default)]
struct Minion {
    stamp: Option<Stamp>,
    key: KeyDigest,
    is_pinned: bool,
    route: Option<Arc<Link>>,
    /// A syndic shares its key with the minion on its machine.
    syndic_route: Option<Arc<Link>>,
    has_had_route: bool,
    /// The connections that were told of this key's acceptance, and when. A salt-call's may be
    /// among them, and be gone before the daemon's signs in.
    expected: Vec<(Arc<Connection>, Instant)>,
    stock_session: Option<Arc<stock::Session>>,
    /// It has made a request under a stock session, which a stranger's `_auth` cannot lead to.
    is_stock: bool,
    /// The last fleet key that was wrapped to it.
    fleet_generation: Option<u64>,
}

impl Minion {
    fn is_present(&self) -> bool {
        self.route.is_some() || (self.is_stock && self.stock_session.is_some())
    }
}

/// Why a stock sign-in was not granted.
pub enum Withheld {
    KeyChanged,
    Pinned,
}

pub struct Registry {
    folder: KeyFolder,
    outbox: Arc<Outbox>,
    minions: HashMap<String, Minion>,
    /// Connections that wait for a decision on a key, by id and token: one each at most.
    waiting: BTreeMap<(String, Token), (Arc<Connection>, KeyDigest)>,
    awaited_ids: HashMap<Token, String>,
    pub fleet: Fleet,
    arrivals_end: Instant,
    max_minions: usize,
    rotates_fleet_key: bool,
    session_lifetime: Duration,
}

impl Registry {
    pub fn new(
        folder: KeyFolder,
        settings: &Settings,
        outbox: Arc<Outbox>,
    ) -> Result<Self, Diagnostic> {
        let grace = START_GRACE + START_GRACE_PER_MINION * folder.pinned()?.len() as u32;
        Ok(Self {
            folder,
            outbox,
            minions: HashMap::new(),
            waiting: BTreeMap::new(),
            awaited_ids: HashMap::new(),
            fleet: Fleet::new(0),
            arrivals_end: Instant::now() + grace,
            max_minions: settings.max_minions,
            rotates_fleet_key: settings.rotates_fleet_key,
            session_lifetime: settings.session_lifetime,
        })
    }

    /// Every id that a change in the key folder could matter to.
    pub fn ids(&self) -> Vec<String> {
        self.minions.keys().chain(self.awaited_ids.values()).cloned().collect()
    }

    /// An id's entry, as its file is now.
    fn current(&mut self, id: &str) -> Option<&mut Minion> {
        let stamp = self.folder.metadata(KeyState::Accepted, id).map(Stamp::from);
        if self.minions.get(id).and_then(|minion| minion.stamp) != stamp && !self.reload(id) {
            return None;
        }
        self.minions.get_mut(id)
    }

    pub fn accepts(&mut self, id: &str, key: &KeyDigest) -> bool {
        self.current(id).is_some_and(|minion| minion.key == *key)
    }

    /// Reads an id's files again. False if they cannot be read, which changes nothing.
    fn reload(&mut self, id: &str) -> bool {
        let stamp = self.folder.metadata(KeyState::Accepted, id).map(Stamp::from);
        let key = match stamp.filter(|_| !self.folder.contains(KeyState::Rejected, id)) {
            None => None,
            Some(_) => match self.folder.read(KeyState::Accepted, id) {
                Ok(pem) => pem.map(|pem| pem.digest()),
                Err(error) => {
                    tracing::error!("{error}");
                    return false;
                }
            },
        };
        if self.minions.get(id).is_some_and(|minion| Some(minion.key) != key) {
            self.revoke(id);
        }
        if let Some(key) = key {
            let minion = self.minions.entry(id.into()).or_default();
            (minion.stamp, minion.key) = (stamp, key);
            minion.is_pinned = self.folder.is_pinned(id, &key);
        }
        true
    }

    fn revoke(&mut self, id: &str) {
        let Some(minion) = self.minions.remove(id) else { return };
        tracing::info!("the key of {id} is no longer accepted");
        if let Some(link) = minion.route {
            link.end(&self.outbox, Some(Hint::Revoked));
            self.outbox.post(Task::Notice(Notice::Disconnected(id.into())));
            self.add_waiter(id, link.connection.clone(), minion.key);
        }
        if let Some(link) = minion.syndic_route {
            link.end(&self.outbox, Some(Hint::Revoked));
            self.outbox.post(Task::Notice(Notice::SyndicLeft(id.into())));
            self.add_waiter(id, link.connection.clone(), minion.key);
        }
        let rotates = self.folder.rotation(id).unwrap_or(self.rotates_fleet_key);
        if rotates && minion.fleet_generation == Some(self.fleet.generation) {
            tracing::info!("making a new fleet key, as {id} had the old one");
            self.fleet = Fleet::new(self.fleet.generation + 1);
        }
    }

    /// Acts on whatever has happened to an id's files, and tells those who wait for a decision.
    pub fn recheck(&mut self, id: &str) {
        let range = (id.to_owned(), Token::MIN)..=(id.to_owned(), Token::MAX);
        if !self.minions.contains_key(id) && self.waiting.range(range.clone()).next().is_none() {
            return;
        }
        self.reload(id);
        let accepted = self.minions.get(id).map(|minion| minion.key);
        let is_rejected = accepted.is_none() && self.folder.contains(KeyState::Rejected, id);
        let is_decided =
            |_: &_, (_, key): &mut (_, KeyDigest)| is_rejected || accepted == Some(*key);
        for (_, (connection, _)) in self.waiting.extract_if(range, is_decided) {
            self.awaited_ids.remove(&connection.token);
            if let Some(minion) = self.minions.get_mut(id) {
                minion.expected.retain(|(earlier, _)| earlier.is_open());
                minion.expected.push((connection.clone(), Instant::now()));
            }
            self.outbox.post(Task::Hint(connection, Hint::Retry));
        }
    }

    /// Tells a connection when its key has been accepted or rejected.
    pub fn add_waiter(&mut self, id: &str, connection: Arc<Connection>, key: KeyDigest) {
        if connection.is_open() {
            self.remove_waiter(connection.token);
            self.awaited_ids.insert(connection.token, id.into());
            self.waiting.insert((id.into(), connection.token), (connection, key));
        }
    }

    pub fn remove_waiter(&mut self, token: Token) {
        if let Some(id) = self.awaited_ids.remove(&token) {
            self.waiting.remove(&(id, token));
        }
    }

    pub fn reach(&mut self, id: &str) -> Reach {
        if !self.minions.contains_key(id) {
            self.reload(id);
        }
        let Some(minion) = self.minions.get(id) else { return Reach::Offline };
        let is_expected = minion
            .expected
            .iter()
            .any(|(connection, told)| connection.is_open() && told.elapsed() < ACCEPT_GRACE);
        let may_come_back =
            minion.is_pinned && !minion.has_had_route && Instant::now() < self.arrivals_end;
        match minion {
            Minion { route: Some(_), .. } => Reach::Direct,
            Minion { is_stock: true, .. } => Reach::Stock,
            _ if is_expected || may_come_back => Reach::Arriving,
            Minion { is_pinned: true, .. } => Reach::Offline,
            _ => Reach::Unknown,
        }
    }

    pub fn route(&mut self, id: &str) -> Option<Arc<Link>> {
        self.current(id)?.route.clone()
    }

    pub fn syndic_route(&mut self, id: &str) -> Option<Arc<Link>> {
        self.current(id)?.syndic_route.clone()
    }

    /// Whether a connection is one on which an id gets jobs.
    pub fn is_route(&self, id: &str, token: Token) -> bool {
        let routes = self.minions.get(id).map(|minion| [&minion.route, &minion.syndic_route]);
        routes.into_iter().flatten().flatten().any(|link| link.connection.token == token)
    }

    pub fn set_syndic_route(&mut self, link: &Arc<Link>) {
        let id = &link.peer.id;
        self.remove_waiter(link.connection.token);
        let Some(minion) = self.minions.get_mut(id) else { return };
        if let Some(old) = minion.syndic_route.replace(link.clone()) {
            old.end(&self.outbox, Some(Hint::Replaced));
            self.outbox.post(Task::Notice(Notice::SyndicLeft(id.clone())));
        }
    }

    /// Whether `max_minions` lets this id in.
    pub fn has_room_for(&self, id: &str) -> bool {
        self.max_minions == 0
            || self.minions.len() < self.max_minions
            || self.minions.get(id).is_some_and(Minion::is_present)
            || self.minions.values().filter(|minion| minion.is_present()).count() < self.max_minions
    }

    /// Makes a daemon's link its minion's route, and pins its key to direct delivery.
    pub fn set_route(&mut self, link: &Arc<Link>) {
        let id = &link.peer.id;
        self.remove_waiter(link.connection.token);
        let Some(minion) = self.minions.get_mut(id) else { return };
        if let Some(old) = minion.route.replace(link.clone()) {
            tracing::info!("{id} has signed in on a new connection while its last was open");
            old.end(&self.outbox, Some(Hint::Replaced));
            self.outbox.post(Task::Notice(Notice::Disconnected(id.clone())));
        }
        if !minion.is_pinned
            && let Err(error) = self.folder.pin(id, &minion.key)
        {
            tracing::warn!("cannot pin {id} to direct delivery: {error}");
        }
        (minion.is_pinned, minion.has_had_route, minion.is_stock) = (true, true, false);
        (minion.expected, minion.stock_session) = (Vec::new(), None);
        self.outbox.post(Task::Notice(Notice::Connected(id.clone())));
    }

    /// Ends a link, and with it the route if it is one.
    pub fn end_link(&mut self, link: &Arc<Link>, hint: Option<Hint>) {
        link.end(&self.outbox, hint);
        let Some(minion) = self.minions.get_mut(&link.peer.id) else { return };
        if minion.route.take_if(|route| Arc::ptr_eq(route, link)).is_some() {
            self.outbox.post(Task::Notice(Notice::Disconnected(link.peer.id.clone())));
        }
        if minion.syndic_route.take_if(|route| Arc::ptr_eq(route, link)).is_some() {
            self.outbox.post(Task::Notice(Notice::SyndicLeft(link.peer.id.clone())));
        }
    }

    /// The session that answers a stock `_auth`, whose reply will also hold the fleet key. It is
    /// the one that the id already has, or a stranger's `_auth` could end that.
    pub fn grant_stock(
        &mut self,
        id: &str,
        key: &PublicKey,
    ) -> Result<Arc<stock::Session>, Withheld> {
        let (lifetime, generation) = (self.session_lifetime, self.fleet.generation);
        let minion = (self.reload(id).then(|| self.minions.get_mut(id)).flatten())
            .filter(|minion| minion.key == key.pem().digest())
            .ok_or(Withheld::KeyChanged)?;
        if minion.is_pinned || minion.route.is_some() {
            return Err(Withheld::Pinned);
        }
        minion.fleet_generation = Some(generation);
        minion.stock_session.take_if(|session| session.is_spent(lifetime));
        let new = || Arc::new(stock::Session::new(key.clone()));
        Ok(minion.stock_session.get_or_insert_with(new).clone())
    }

    pub fn stock_session(&mut self, id: &str) -> Option<Arc<stock::Session>> {
        let lifetime = self.session_lifetime;
        // Anybody can name any id here, so look at the disk only for one that has a session.
        self.minions.get(id)?.stock_session.as_ref()?;
        self.current(id)?.stock_session.clone().filter(|session| !session.is_spent(lifetime))
    }

    /// Notes that an id has used its stock session. False if `max_minions` leaves it no room.
    pub fn confirm_stock(&mut self, id: &str) -> bool {
        let has_room = self.has_room_for(id);
        let Some(minion) = self.minions.get_mut(id).filter(|_| has_room) else { return false };
        if !std::mem::replace(&mut minion.is_stock, true) {
            self.outbox.post(Task::Notice(Notice::KnownAsStock(id.into())));
        }
        true
    }

    /// Drops spent sessions, and looks at the keys of those who have the fleet key: one whose
    /// deletion the watch missed could otherwise read jobs for as long as it kept quiet.
    pub fn sweep(&mut self) {
        let mut holders = Vec::new();
        for (id, minion) in &mut self.minions {
            minion.stock_session.take_if(|session| session.is_spent(self.session_lifetime));
            if minion.fleet_generation == Some(self.fleet.generation) {
                holders.push(id.clone());
            }
        }
        holders.iter().for_each(|id| _ = self.current(id));
    }
}
