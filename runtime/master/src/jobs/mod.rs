//! Jobs: sending them, following each target, and the store that records both.

mod carriers;
mod changes;
mod dispatch;
mod flusher;
mod following;
mod jid;
mod ledger;
mod reports;
mod runner;
mod store;
pub(crate) mod syndicated;
mod upkeep;
mod watch;

use std::collections::BTreeMap;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::Instant;

use anyhow::Result;
use saltern_core::Config;
use saltern_value::Map;

use self::carriers::Carriers;
pub(crate) use self::dispatch::{Published, Publisher, publish, signed_in};
use self::flusher::Flusher;
pub(crate) use self::following::Following;
pub use self::jid::Jid;
use self::jid::Jids;
use self::ledger::Ledger;
pub(crate) use self::reports::{connected, declined, held, left, returned, started};
pub(crate) use self::runner::{RunnerJob, Service};
pub use self::store::{Record, Status, Store};
pub(crate) use self::upkeep::{expire, lose_absent};
use self::watch::Watch;
use crate::support::lock;

/// How many live jobs may build up between two sweeps for those that nobody needs any more.
const SWEEP_EVERY: usize = 64;

pub(crate) struct Jobs {
    jids: Jids,
    /// This job and older ones were sent before the master last started.
    latest_inherited: Option<Jid>,
    ledger: Ledger,
    flusher: Flusher,
    store: Mutex<Store>,
    keeps_returns: bool,
    live: Mutex<BTreeMap<Jid, Arc<Live>>>,
}

/// A job that a command waits for, or that is held for a minion.
struct Live {
    jid: Jid,
    /// What a Saltern minion is sent.
    job: Map,
    carriers: Carriers,
    watch: Mutex<Watch>,
    has_changed: Condvar,
}

impl Live {
    fn change<T>(&self, change: impl FnOnce(&mut Watch, Instant) -> T) -> T {
        let outcome = change(&mut lock(&self.watch), Instant::now());
        self.has_changed.notify_one();
        outcome
    }

    /// Changes a minion and each of its resources together.
    fn change_behind(&self, minion: &str, mut change: impl FnMut(&mut Watch, &str, Instant)) {
        self.change(|watch, now| {
            self.carriers.behind(minion).for_each(|id| change(watch, id, now))
        });
    }
}

impl Jobs {
    pub fn start(config: &Config) -> Result<Self> {
        let db = store::FORMAT.create(config)?;
        let latest_inherited = changes::latest_jid(&db)?;
        if let Some(latest) = latest_inherited {
            // A runner's result comes over a connection, and those went with the last master.
            changes::lose(&db, &(vec![store::own_key(config.id())], latest))?;
        }
        Ok(Self {
            jids: Jids::after(latest_inherited),
            latest_inherited,
            ledger: Ledger::start(db)?,
            flusher: Flusher::start(&store::FORMAT.path(config))?,
            store: Store::open(config)?.into(),
            keeps_returns: config.flag("job_cache"),
            live: Mutex::default(),
        })
    }

    pub fn store(&self) -> MutexGuard<'_, Store> {
        lock(&self.store)
    }

    /// Waits until all that was submitted so far is stored and acknowledged.
    pub fn flush(&self) -> Result<()> {
        self.ledger.apply((), |_, ()| Ok(()))?;
        let (done, synced) = crossbeam_channel::bounded(1);
        self.flusher.after_sync(move |outcome| drop(done.send(outcome)));
        synced.recv()?
    }

    fn register(&self, job: Arc<Live>) {
        let mut live = lock(&self.live);
        live.insert(job.jid, job);
        if live.len().is_multiple_of(SWEEP_EVERY) {
            drop(live);
            self.sweep();
        }
    }

    fn sweep(&self) {
        let now = Instant::now();
        lock(&self.live).retain(|_, job| lock(&job.watch).is_needed(now));
    }

    fn live(&self, jid: Jid) -> Option<Arc<Live>> {
        lock(&self.live).get(&jid).cloned()
    }

    /// Oldest first.
    fn all_live(&self) -> Vec<Arc<Live>> {
        lock(&self.live).values().cloned().collect()
    }
}
