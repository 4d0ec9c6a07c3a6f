//! Waits for a job's targets to settle, on the thread of whoever asked for it.

use std::sync::{Arc, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::watch::Report;
use super::{Jid, Live, dispatch};
use crate::client::Progress;
use crate::daemon::Master;
use crate::support::lock;

/// What tells whether a stock minion still runs a job.
pub(super) const FIND_JOB: &str = "saltutil.find_job";

/// Dropping it leaves the job running, and held for as long as it would have been.
pub struct Following {
    master: Arc<Master>,
    live: Arc<Live>,
}

impl Following {
    pub(super) fn new(master: Arc<Master>, live: Arc<Live>) -> Self {
        Self { master, live }
    }

    pub fn jid(&self) -> Jid {
        self.live.jid
    }

    /// Whether every target has been reported.
    pub fn is_finished(&self) -> bool {
        lock(&self.live.watch).is_finished()
    }

    /// The next target to settle, if one does within `patience`.
    pub fn next(&self, patience: Duration) -> Result<Option<Progress>> {
        let end = Instant::now() + patience;
        let mut watch = lock(&self.live.watch);
        loop {
            let now = Instant::now();
            if watch.is_time_to_wake(now) {
                drop(watch);
                dispatch::wake_stock_minions(&self.master, &self.live);
                watch = lock(&self.live.watch);
            }
            let to_ask = watch.look(now);
            if !to_ask.is_empty() {
                drop(watch);
                dispatch::ask_stock(&self.master, &self.live, &to_ask);
                watch = lock(&self.live.watch);
            }
            match watch.take_report() {
                Some(Report::Ready(progress)) => return Ok(Some(progress)),
                Some(Report::Stored(id)) => {
                    drop(watch);
                    let reply = self.master.jobs.store().reply(self.jid(), &id)?;
                    let reply = reply.with_context(|| format!("the return of {id} is gone"))?;
                    return Ok(Some(Progress::returned(id, reply)));
                }
                None if now >= end || watch.is_finished() => return Ok(None),
                None => {}
            }
            let until = watch.next_look().map_or(end, |look| look.min(end));
            let waited =
                self.live.has_changed.wait_timeout(watch, until.saturating_duration_since(now));
            watch = waited.unwrap_or_else(PoisonError::into_inner).0;
        }
    }
}

impl Drop for Following {
    fn drop(&mut self) {
        let is_needed = self.live.change(|watch, now| {
            watch.abandon();
            watch.is_needed(now)
        });
        if !is_needed {
            lock(&self.master.jobs.live).remove(&self.live.jid);
        }
    }
}
