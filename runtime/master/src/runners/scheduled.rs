//! The master's `schedule`, whose jobs are runners.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};

use saltern_core::{Reply, Scope};
use saltern_engine::schedule::{Entry, Launcher, Scheduler};
use saltern_value::map;

use super::Request;
use super::run::{Ended, Origin, Run};
use crate::daemon::Master;
use crate::support::lock;

/// The scheduler's thread keeps it for as long as a job has a time ahead.
pub(crate) fn start_schedule(master: &Arc<Master>) {
    if let Some(schedule) = master.config().get("schedule").as_map() {
        Scheduler::new(Runners { master: master.clone(), running: Arc::default() }).set(schedule);
    }
}

#[derive(Clone)]
struct Runners {
    master: Arc<Master>,
    running: Arc<Mutex<HashMap<String, usize>>>,
}

impl Runners {
    fn count(&self, name: &str, change: isize) {
        let mut running = lock(&self.running);
        let count = running.entry(name.into()).or_default();
        *count = count.saturating_add_signed(change);
    }

    fn run(&self, entry: &Entry) {
        let mut fields = entry.describe_run(self.master.config().id());
        let (function, arguments) = (entry.function.clone(), entry.arguments.clone());
        let request = Request { function, arguments, ..Request::default() };
        let perform = if entry.is_returned { Run::perform } else { Run::perform_unrecorded };
        let Ended { jid, answer } =
            perform(&self.master.engine, request, Origin::default(), &Scope::default());
        let Reply { value, retcode } = answer.unwrap_or_else(|error| {
            tracing::error!("the scheduled job '{}' failed: {error}", entry.name);
            Reply { value: error.message.into(), retcode: 1 }
        });
        if entry.is_returned {
            fields.extend(map! { "jid" => jid, "return" => value, "retcode" => retcode, "success" => retcode == 0 });
            crate::wheel::hide_keys(&mut fields);
            self.master.bus.fire("__schedule_return", || fields);
        }
    }
}

impl Launcher for Runners {
    fn running(&self, name: &str) -> usize {
        lock(&self.running).get(name).copied().unwrap_or_default()
    }

    fn start(&self, entry: &Arc<Entry>) {
        self.count(&entry.name, 1);
        let (runners, own) = (self.clone(), entry.clone());
        let thread =
            std::thread::Builder::new().name("runner".into()).stack_size(Scope::STACK_BYTES);
        let started = thread.spawn(move || {
            catch_unwind(AssertUnwindSafe(|| runners.run(&own))).ok();
            runners.count(&own.name, -1);
        });
        if let Err(error) = started {
            tracing::error!("cannot start the scheduled job '{}': {error}", entry.name);
            self.count(&entry.name, -1);
        }
    }
}
