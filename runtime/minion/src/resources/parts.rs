//! The parts of jobs that resources have in hand, and the signals for them.

use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Instant;

use nix::sys::signal::Signal;
use saltern_core::{CallError, Cancellation, Cause, programs};
use saltern_value::{Map, Value};

use crate::order::Order;
use crate::outbox::{Outbox, Parcel};
use crate::report::Report;
use crate::worker::PATIENCE;
use crate::{lock, natives};

/// Each has a thread, so a device that hangs must not collect them without end.
const MAX_IN_HAND: usize = 32;
/// How many jids a resource remembers, so that a job that comes again is not run again.
const MAX_SEEN: usize = 32;

/// One job on one resource.
pub struct Part {
    pub id: String,
    pub order: Arc<Order>,
    pub cancellation: Cancellation,
    outbox: Arc<Outbox>,
    has_ended: AtomicBool,
    end: (Mutex<()>, Condvar),
}

impl Part {
    pub fn new(id: &str, order: Arc<Order>, outbox: Arc<Outbox>) -> Arc<Self> {
        let (has_ended, end) = Default::default();
        let cancellation = Cancellation::possible();
        Arc::new(Self { id: id.into(), order, cancellation, outbox, has_ended, end })
    }

    pub fn has_ended(&self) -> bool {
        self.has_ended.load(Ordering::SeqCst)
    }

    /// Its return with these fields, unless it has had one.
    pub fn finish(&self, fields: Map) -> Option<(Parcel, Map)> {
        let is_first = {
            let _waiters_held_off = lock(&self.end.0);
            !self.has_ended.swap(true, Ordering::SeqCst)
        };
        self.end.1.notify_all();
        is_first.then(|| Parcel::for_resource(&self.order, Some(&self.id), fields)).flatten()
    }

    fn wait_until(&self, deadline: Instant) {
        let time = deadline.saturating_duration_since(Instant::now());
        let waited = self.end.1.wait_timeout_while(lock(&self.end.0), time, |()| !self.has_ended());
        drop(waited.unwrap_or_else(PoisonError::into_inner));
    }
}

#[derive(Default)]
pub struct Parts {
    in_hand: Mutex<Vec<Arc<Part>>>,
    seen: Mutex<VecDeque<String>>,
}

impl Parts {
    /// Notes a jid, and says whether it is new here.
    pub fn is_first_time(&self, jid: &str) -> bool {
        let mut seen = lock(&self.seen);
        if seen.iter().any(|seen| seen == jid) {
            return false;
        }
        seen.truncate(MAX_SEEN - 1);
        seen.push_front(jid.into());
        true
    }

    pub fn admit(&self, part: &Arc<Part>) -> Result<(), CallError> {
        let mut in_hand = lock(&self.in_hand);
        if in_hand.len() >= MAX_IN_HAND && !natives::controls_jobs(part.order.function()) {
            return Err(CallError::failed(format!(
                "{MAX_IN_HAND} jobs are already waiting on this resource, so this one was not run"
            )));
        }
        in_hand.push(part.clone());
        Ok(())
    }

    /// Once its thread is free, which for a stuck one is later than its return.
    pub fn release(&self, part: &Arc<Part>) {
        lock(&self.in_hand).retain(|other| !Arc::ptr_eq(other, part));
    }

    pub fn running(&self) -> Vec<Arc<Part>> {
        lock(&self.in_hand).iter().filter(|part| !part.has_ended()).cloned().collect()
    }
}

/// The ids of the resources on which each job runs.
pub fn by_job(parts: &[Arc<Part>]) -> BTreeMap<&str, (&Order, Vec<&String>)> {
    let mut jobs = BTreeMap::new();
    for part in parts {
        let job = jobs.entry(part.order.jid.as_str()).or_insert((&*part.order, Vec::new()));
        job.1.push(&part.id);
    }
    jobs
}

/// The jobs, as `saltutil.running` shows them.
pub fn describe(parts: &[Arc<Part>]) -> Vec<Value> {
    let describe = |(order, ids): (&Order, Vec<&String>)| {
        // A list of all its targets in the answer of each would grow as their square.
        let is_listed = order.load["tgt_type"] == "list";
        let mut job =
            Map::from_iter(order.load.iter().filter(|(key, _)| !is_listed || *key != "tgt"));
        let ids = Value::from_iter(ids);
        job.extend(is_listed.then(|| ("tgt".into(), ids.clone())));
        job.insert("resource_ids", ids);
        job.insert("pid", std::process::id());
        Value::from(job)
    };
    by_job(parts).into_values().map(describe).collect()
}

/// As [`crate::jobs::Jobs::signal`], for those of `parts` that belong to these jobs.
pub fn signal(mut parts: Vec<Arc<Part>>, jids: &[Value], signal: Option<Signal>) -> Vec<Value> {
    parts.retain(|part| jids.iter().any(|jid| *jid == *part.order.jid));
    let leaders = || Vec::from_iter(parts.iter().flat_map(|part| part.cancellation.programs()));
    match signal {
        Some(signal) if programs::is_fatal(signal) => {
            let cause = Cause::Signal(signal as i32);
            parts.iter().for_each(|part| part.cancellation.cancel(cause));
            programs::signal_all(&leaders(), signal);
            end(&parts, cause);
        }
        Some(signal) => programs::signal_all(&leaders(), signal),
        None => {}
    }
    by_job(&parts).into_keys().map(Value::from).collect()
}

/// Waits for as long as they take.
pub fn await_all(parts: &[Arc<Part>]) {
    for part in parts {
        let waited = part.end.1.wait_while(lock(&part.end.0), |()| !part.has_ended());
        drop(waited.unwrap_or_else(PoisonError::into_inner));
    }
}

/// Gives the parts until `deadline` to end, and then stops them.
pub fn close(parts: &[Arc<Part>], deadline: Instant) {
    parts.iter().for_each(|part| part.wait_until(deadline));
    parts.iter().for_each(|part| part.cancellation.cancel(Cause::Shutdown));
    end(parts, Cause::Shutdown);
}

/// Returns for each cancelled part that is too stuck to word its own return.
fn end(parts: &[Arc<Part>], cause: Cause) {
    let deadline = Instant::now() + PATIENCE;
    for part in parts {
        part.wait_until(deadline);
        if let Some((parcel, _)) = part.finish(Report::error(cause).into_fields()) {
            part.outbox.post(parcel);
        }
    }
}
