//! Which reactions led to a job, so that one which sets itself off comes to an end.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use crate::lock;

/// How often a reaction may run in one chain of causes.
const LONGEST_LOOP: usize = 10;
/// How many repeats all the chains from one event may have, since a job for many minions forks.
const MOST_REPEATS: usize = 1000;
const REMEMBERED_JOBS: usize = 20_000;

/// By jid, so the oldest is first. A runner reaches this from any engine of the process.
static CAUSES: Mutex<BTreeMap<String, Cause>> = Mutex::new(BTreeMap::new());

#[derive(Clone, Default)]
pub struct Cause {
    /// The reactions so far, each by its file.
    chain: Vec<Arc<str>>,
    repeats: Arc<AtomicUsize>,
}

impl Cause {
    pub(super) fn of(jid: &str) -> Option<Self> {
        lock(&CAUSES).get(jid).cloned()
    }

    /// The cause of what a reaction in `file` starts. `None` if it has come round too often.
    pub(super) fn through(&self, file: &str) -> Option<Self> {
        let rounds = self.chain.iter().filter(|earlier| ***earlier == *file).count();
        if rounds >= LONGEST_LOOP
            || (rounds > 0 && self.repeats.fetch_add(1, Ordering::Relaxed) >= MOST_REPEATS)
        {
            return None;
        }
        let mut next = self.clone();
        next.chain.push(file.into());
        Some(next)
    }

    /// Makes this the cause of the job's events.
    pub fn starts(&self, jid: &str) {
        let mut causes = lock(&CAUSES);
        causes.insert(jid.into(), self.clone());
        if causes.len() > REMEMBERED_JOBS {
            causes.pop_first();
        }
    }

    /// If a reaction led to the job `parent`, it has led to `child` too.
    pub fn pass_on(parent: &str, child: &str) {
        if let Some(cause) = Self::of(parent) {
            cause.starts(child);
        }
    }
}
