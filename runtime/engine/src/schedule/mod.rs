//! The scheduler of a minion, a proxy or a master. What it means to start a job is its owner's business.

mod cron;
mod entry;
mod moment;
#[cfg(test)]
mod tests;
mod timetable;

use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use jiff::Zoned;
use rustix::time::{ClockId, clock_gettime};
use saltern_core::{CallError, clock};
use saltern_value::Map;

pub use self::entry::Entry;
pub use self::timetable::is_job;
use self::timetable::{Now, Timetable};
use crate::lock;

/// A wait notices neither a suspend nor a clock that is set.
const LONGEST_WAIT: Duration = Duration::from_secs(30);

/// Neither function may wait, or call the scheduler.
pub trait Launcher: Send + Sync {
    /// How many runs of the job of this name have not ended.
    fn running(&self, name: &str) -> usize;
    fn start(&self, entry: &Arc<Entry>);
}

/// It has a thread only while some job has a time ahead of it.
pub struct Scheduler {
    launcher: Box<dyn Launcher>,
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    timetable: Timetable,
    has_thread: bool,
}

fn now() -> Now {
    let steady = clock_gettime(ClockId::Boottime).try_into().unwrap_or_default();
    Now { wall: clock::local_now(), steady }
}

impl Scheduler {
    pub fn new(launcher: impl Launcher + 'static) -> Arc<Self> {
        let timetable = Timetable::new(|| getrandom::u64().unwrap_or_default());
        let state = Mutex::new(State { timetable, has_thread: false });
        Arc::new(Self { launcher: Box::new(launcher), state, changed: Condvar::new() })
    }

    /// Follows this schedule from now on. A job that cannot be read is logged and left out.
    pub fn set(self: &Arc<Self>, schedule: &Map) {
        let (mut state, now) = (lock(&self.state), now());
        for fault in state.timetable.set(schedule, &now) {
            tracing::error!("{fault}");
        }
        self.changed.notify_all();
        if !state.has_thread && state.timetable.wait(&now).is_some() {
            let (scheduler, thread) = (self.clone(), std::thread::Builder::new());
            match thread.name("scheduler".into()).spawn(move || scheduler.keep_time()) {
                Ok(_) => state.has_thread = true,
                Err(error) => tracing::error!("cannot start the scheduler: {error}"),
            }
        }
    }

    fn keep_time(&self) {
        let mut state = lock(&self.state);
        loop {
            for entry in state.timetable.take_due(&now()) {
                self.launch(&entry).unwrap_or_else(|reason| tracing::info!("{reason}"));
            }
            let Some(wait) = state.timetable.wait(&now()) else { break };
            let waited = self.changed.wait_timeout(state, wait.min(LONGEST_WAIT));
            state = waited.unwrap_or_else(PoisonError::into_inner).0;
        }
        state.has_thread = false;
    }

    fn launch(&self, entry: &Arc<Entry>) -> Result<(), CallError> {
        let Entry { name, max_running, .. } = &**entry;
        if self.launcher.running(name) >= *max_running {
            let reason = format!("it is running already, and its `maxrunning` is {max_running}");
            return Err(CallError::failed(format!("Job {name} was not started: {reason}.")));
        }
        self.launcher.start(entry);
        Ok(())
    }

    /// Starts a job out of turn, even a disabled one.
    pub fn run_now(&self, name: &str) -> Result<(), CallError> {
        let state = lock(&self.state);
        self.launch(&find(&state.timetable, name)?)
    }

    pub fn next_time(&self, name: &str) -> Result<Option<Zoned>, CallError> {
        let timetable = &lock(&self.state).timetable;
        find(timetable, name).map(|_| timetable.next_time(name, &now()))
    }
}

fn find(timetable: &Timetable, name: &str) -> Result<Arc<Entry>, CallError> {
    let entry = timetable
        .entry(name)
        .ok_or_else(|| CallError::failed(format!("Job {name} does not exist.")))?;
    entry.map_err(|fault| CallError::failed(format!("Job {name} cannot run: {fault}")))
}
