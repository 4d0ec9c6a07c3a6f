//! What a master's pillars share if they overlap in time: compiled templates and parsed targets.
//!
//! It holds no minion's data, and does not outlast them.

use std::sync::{Arc, Mutex, Weak};

use saltern_render::Compiled;

use crate::lock;
use crate::target::Parsed;

/// Bounds what builds up of texts that are made for one minion, on a master with no pause.
const MOST_JOBS: usize = 256;

#[derive(Default)]
pub(super) struct Groundwork {
    pub templates: Arc<Compiled>,
    pub targets: Parsed,
}

/// With how many jobs have had it.
#[derive(Default)]
pub(crate) struct LatestGroundwork(Mutex<(Weak<Groundwork>, usize)>);

impl LatestGroundwork {
    pub(super) fn join(&self) -> Arc<Groundwork> {
        let (latest, jobs) = &mut *lock(&self.0);
        *jobs += 1;
        latest.upgrade().filter(|_| *jobs <= MOST_JOBS).unwrap_or_else(|| {
            let groundwork = Arc::default();
            (*latest, *jobs) = (Arc::downgrade(&groundwork), 1);
            groundwork
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_shared_by_so_many_jobs_and_goes_with_the_last() {
        let latest = LatestGroundwork::default();
        let jobs = Vec::from_iter((0..=MOST_JOBS).map(|_| latest.join()));
        assert_eq!([&jobs[0], &jobs[MOST_JOBS]].map(Arc::strong_count), [MOST_JOBS, 1]);
        let last = Arc::downgrade(&jobs[MOST_JOBS]);
        drop(jobs);
        assert!(last.upgrade().is_none());
    }
}
