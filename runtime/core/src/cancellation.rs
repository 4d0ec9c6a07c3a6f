//! Stops a job from outside.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock};
use std::time::Duration;

use crate::{CallError, ErrorKind, lock};

/// Shared by a job's calls and whoever may stop it. The default one can never be cancelled.
#[derive(Clone, Debug, Default)]
pub struct Cancellation(Option<Arc<Shared>>);

#[derive(Debug, Default)]
struct Shared {
    cause: OnceLock<Cause>,
    /// The process ids of the programs that the job is waiting for.
    programs: Mutex<Vec<u32>>,
    cancelled: Condvar,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Cause {
    #[error("The job was killed by signal {0}")]
    Signal(i32),
    /// The job's programs may go on, since one of them may be restarting or upgrading the daemon.
    #[error("The minion was stopped before the job ended")]
    Shutdown,
}

impl From<Cause> for CallError {
    fn from(cause: Cause) -> Self {
        Self::new(ErrorKind::Failed, cause)
    }
}

impl Shared {
    fn programs(&self) -> MutexGuard<'_, Vec<u32>> {
        lock(&self.programs)
    }
}

impl Cancellation {
    pub fn possible() -> Self {
        Self(Some(Arc::default()))
    }

    pub fn is_possible(&self) -> bool {
        self.0.is_some()
    }

    /// The first cause stays.
    pub fn cancel(&self, cause: Cause) {
        if let Some(shared) = &self.0 {
            let _sleepers_held_off = shared.programs();
            shared.cause.get_or_init(|| cause);
            shared.cancelled.notify_all();
        }
    }

    pub fn check(&self) -> Result<(), Cause> {
        self.0.as_ref().and_then(|shared| shared.cause.get().copied()).map_or(Ok(()), Err)
    }

    pub fn sleep(&self, duration: Duration) -> Result<(), Cause> {
        match &self.0 {
            None => std::thread::sleep(duration),
            Some(shared) => {
                drop(shared.cancelled.wait_timeout_while(shared.programs(), duration, |_| {
                    shared.cause.get().is_none()
                }))
            }
        }
        self.check()
    }

    /// Lists `pid` among [`Self::programs`] while `wait` runs.
    pub fn with_program<T>(&self, pid: u32, wait: impl FnOnce() -> T) -> T {
        self.0.iter().for_each(|shared| shared.programs().push(pid));
        let ended = wait();
        self.0.iter().for_each(|shared| shared.programs().retain(|other| *other != pid));
        ended
    }

    /// Each leads a process group.
    pub fn programs(&self) -> Vec<u32> {
        self.0.as_ref().map(|shared| shared.programs().clone()).unwrap_or_default()
    }
}
