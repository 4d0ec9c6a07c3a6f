//! What is remembered between a stock minion's requests, which name no job.
//!
//! A state run lasts from the minion's `_master_opts` to its return.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use foldhash::HashMap;
use saltern_core::CallError;
use saltern_engine::roots::protocol::Key;
use saltern_engine::roots::{Listing, Stamp};

use super::View;
use super::generations::{Generation, Generations};
use crate::support::lock;

/// A visit with no request for this long has ended, though no return came.
const IDLE: Duration = Duration::from_secs(60 * 60);
/// How many files one minion may be fetching at once and still be told of a change.
const DOWNLOADS: usize = 16;
/// A listing that took longer is reused by the state runs that were under way, for a while.
const SLOW_LISTING: Duration = Duration::from_millis(50);
const LISTING_KEPT: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(super) struct Visits {
    by_id: Mutex<HashMap<String, Visit>>,
    tidied: Mutex<Option<Instant>>,
    /// Of a whole environment. A stock minion asks for that again and again in a state run.
    listings: Mutex<Vec<KeptListing>>,
}

struct Visit {
    seen: Instant,
    run: Option<StateRun>,
    /// Each with the version that its first piece came from.
    downloads: VecDeque<(Key, Stamp)>,
}

struct StateRun {
    began: Instant,
    generation: Option<Arc<Generation>>,
}

struct KeptListing {
    /// The generation's name and the environment.
    key: Key,
    began: Instant,
    ended: Instant,
    entries: Arc<Listing>,
}

impl KeptListing {
    fn is_fresh(&self) -> bool {
        self.ended.elapsed() < LISTING_KEPT
    }
}

impl Visits {
    fn with<T>(&self, id: &str, work: impl FnOnce(&mut Visit) -> T) -> T {
        let (mut visits, mut tidied, now) = (lock(&self.by_id), lock(&self.tidied), Instant::now());
        if tidied.is_none_or(|tidied| now - tidied > IDLE) {
            visits.retain(|_, visit| now - visit.seen < IDLE);
            *tidied = Some(now);
        }
        let new = || Visit { seen: now, run: None, downloads: VecDeque::new() };
        let visit = visits.entry(id.into()).or_insert_with(new);
        if now - visit.seen > IDLE {
            *visit = new();
        }
        visit.seen = now;
        work(visit)
    }

    pub fn begin_state_run(&self, id: &str) {
        let run = StateRun { began: Instant::now(), generation: None };
        self.with(id, |visit| visit.run = Some(run));
    }

    /// Another job of the minion may still be fetching a file.
    pub fn end_state_run(&self, id: &str) {
        if let Some(visit) = lock(&self.by_id).get_mut(id) {
            visit.run = None;
        }
        lock(&self.listings).retain(KeptListing::is_fresh);
    }

    /// In a state run, the packages that its first request saw.
    pub fn generation(&self, all: &Generations, id: &str) -> Result<Arc<Generation>, CallError> {
        if let Some(kept) = self.with(id, |visit| visit.run.as_ref()?.generation.clone()) {
            return Ok(kept);
        }
        let current = all.current()?;
        Ok(self.with(id, |visit| match &mut visit.run {
            Some(run) => run.generation.get_or_insert(current).clone(),
            None => current,
        }))
    }

    /// The version with which this download began.
    pub fn first_version(&self, id: &str, key: Key, offset: u64, stamp: Stamp) -> Stamp {
        self.with(id, |Visit { downloads, .. }| {
            if offset > 0 {
                let known = downloads.iter().find(|(known, _)| *known == key);
                return known.map_or(stamp, |(_, first)| *first);
            }
            downloads.truncate(DOWNLOADS - 1);
            downloads.push_front((key, stamp));
            stamp
        })
    }

    pub fn whole_listing(&self, view: &View, saltenv: &str) -> Result<Arc<Listing>, CallError> {
        let (key, began) = ((view.generation.name.clone(), saltenv.to_owned()), Instant::now());
        let since = self.with(view.id, |visit| visit.run.as_ref().map_or(began, |run| run.began));
        let is_usable =
            |kept: &&KeptListing| kept.key == key && kept.began >= since && kept.is_fresh();
        if let Some(kept) = lock(&self.listings).iter().find(is_usable) {
            return Ok(kept.entries.clone());
        }
        let folders = view.folders(saltenv);
        let entries = Arc::new(folders.list(saltenv, "")?);
        let is_for_all = matches!(folders, Cow::Borrowed(_));
        if is_for_all && began.elapsed() > SLOW_LISTING {
            let mut listings = lock(&self.listings);
            listings.retain(|kept| kept.key != key && kept.is_fresh());
            let (ended, entries) = (Instant::now(), entries.clone());
            listings.push(KeptListing { key, began, ended, entries });
        }
        Ok(entries)
    }
}
