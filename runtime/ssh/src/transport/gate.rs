//! Limits how many do something at once.

use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use saltern_core::{Cancellation, Cause, lock};

const RECHECK: Duration = Duration::from_millis(250);

pub(super) struct Gate {
    pub room: usize,
    /// A pass that is older than this no longer counts, so one that hangs holds nobody up.
    lease: Duration,
    passes: Mutex<Vec<Instant>>,
    returned: Condvar,
}

pub(super) struct Pass(Arc<Gate>, Instant);

impl Gate {
    pub fn new(room: usize, lease: Duration) -> Arc<Self> {
        Arc::new(Self { room, lease, passes: Mutex::default(), returned: Condvar::new() })
    }

    pub fn enter(self: &Arc<Self>, cancellation: &Cancellation) -> Result<Pass, Cause> {
        let mut passes = lock(&self.passes);
        loop {
            let now = Instant::now();
            if passes.iter().filter(|given| now - **given < self.lease).count() < self.room {
                passes.push(now);
                return Ok(Pass(self.clone(), now));
            }
            cancellation.check()?;
            let waited = self.returned.wait_timeout(passes, RECHECK);
            passes = waited.unwrap_or_else(PoisonError::into_inner).0;
        }
    }
}

impl Drop for Pass {
    fn drop(&mut self) {
        let mut passes = lock(&self.0.passes);
        if let Some(index) = passes.iter().position(|given| *given == self.1) {
            passes.swap_remove(index);
        }
        self.0.returned.notify_one();
    }
}
