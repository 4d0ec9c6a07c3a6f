//! The jobs that the daemon has in hand, from their arrival until their returns are safe.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crossbeam_channel::Sender;
use nix::sys::signal::Signal;
use saltern_core::{CallError, Cancellation, Cause, programs};
use saltern_value::Value;

use crate::order::Order;
use crate::worker::{PATIENCE, Step};
use crate::{lock, natives};

/// How many jobs may wait for their turn.
const MAX_QUEUED: usize = 1000;
/// How many jids are remembered, so that a job that comes again is not run again.
const MAX_SEEN: usize = 1000;

/// Names a job in the table, in the order of arrival.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
pub(crate) struct Ticket(u64);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Phase {
    Matching,
    Queued,
    Running,
    Returning,
    /// Its return is on disk, and still on its way.
    Saved,
}

struct Entry {
    order: Arc<Order>,
    phase: Phase,
    cancellation: Cancellation,
    supervisor: Sender<Step>,
}

impl Entry {
    fn is_active(&self) -> bool {
        matches!(self.phase, Phase::Queued | Phase::Running)
    }

    fn cancel(&self, cause: Cause) {
        self.cancellation.cancel(cause);
        self.supervisor.send(Step::Cancelled(cause)).ok();
    }
}

#[derive(Default)]
struct Table {
    entries: BTreeMap<Ticket, Entry>,
    last: Ticket,
    seen: VecDeque<String>,
}

impl Table {
    fn in_phase(&self, phase: Phase) -> impl Iterator<Item = Ticket> {
        self.entries
            .iter()
            .filter(move |(_, entry)| entry.phase == phase)
            .map(|(ticket, _)| *ticket)
    }

    fn advance(&mut self, ticket: Ticket, phase: Phase) -> bool {
        let entry = self.entries.get_mut(&ticket).filter(|entry| entry.phase < phase);
        entry.map(|entry| entry.phase = phase).is_some()
    }
}

pub(crate) struct Jobs {
    table: Mutex<Table>,
    changed: Condvar,
    max_running: usize,
}

impl Jobs {
    /// `done` names the jobs that ran before the daemon started.
    pub fn new(max_running: usize, done: Vec<String>) -> Self {
        let table = Table { seen: done.into(), ..Table::default() };
        Self { table: table.into(), changed: Condvar::new(), max_running }
    }

    pub fn admit(
        &self,
        order: Arc<Order>,
        cancellation: Cancellation,
        supervisor: Sender<Step>,
    ) -> Ticket {
        let mut table = lock(&self.table);
        table.last.0 += 1;
        let ticket = table.last;
        let entry = Entry { order, phase: Phase::Matching, cancellation, supervisor };
        table.entries.insert(ticket, entry);
        ticket
    }

    /// Notes that a job is this minion's, and says whether it is here for the first time. One jid
    /// may come several times for other minions before it comes for this one.
    pub fn is_first_time(&self, jid: &str) -> bool {
        let mut table = lock(&self.table);
        let is_held = |entry: &Entry| entry.phase > Phase::Matching && entry.order.jid == jid;
        if table.seen.iter().any(|seen| seen == jid) || table.entries.values().any(is_held) {
            return false;
        }
        if table.seen.len() >= MAX_SEEN {
            table.seen.pop_front();
        }
        table.seen.push_back(jid.into());
        true
    }

    /// Waits until the job may run, and says whether it had to. One that controls other jobs never
    /// waits for them.
    pub fn take_turn(&self, ticket: Ticket, order: &Order) -> Result<bool, CallError> {
        let mut table = lock(&self.table);
        let is_exempt = natives::controls_jobs(order.function());
        if !is_exempt && table.in_phase(Phase::Queued).count() >= MAX_QUEUED {
            return Err(CallError::failed(format!(
                "{MAX_QUEUED} jobs are already waiting on this minion, so this one was not run"
            )));
        }
        table.advance(ticket, Phase::Queued);
        let must_wait = |table: &mut Table| {
            let is_live = |entry: &Entry| entry.cancellation.check().is_ok();
            !is_exempt
                && table.entries.get(&ticket).is_some_and(is_live)
                && (table.in_phase(Phase::Queued).next() != Some(ticket)
                    || table.in_phase(Phase::Running).count() >= self.max_running)
        };
        let has_to_wait = must_wait(&mut table);
        table = self.changed.wait_while(table, must_wait).unwrap_or_else(PoisonError::into_inner);
        table.advance(ticket, Phase::Running);
        self.changed.notify_all();
        Ok(has_to_wait)
    }

    /// Says whether the job had not yet come that far.
    pub fn advance(&self, ticket: Ticket, phase: Phase) -> bool {
        let has_moved = lock(&self.table).advance(ticket, phase);
        self.changed.notify_all();
        has_moved
    }

    pub fn remove(&self, ticket: Ticket) {
        lock(&self.table).entries.remove(&ticket);
        self.changed.notify_all();
    }

    pub fn orders(&self) -> Vec<Arc<Order>> {
        lock(&self.table).entries.values().map(|entry| entry.order.clone()).collect()
    }

    /// How many of the jobs that are meant have yet to give their result.
    pub fn count_unfinished(&self, is_meant: impl Fn(&Order) -> bool) -> usize {
        let is_counted = |entry: &&Entry| entry.phase < Phase::Returning && is_meant(&entry.order);
        lock(&self.table).entries.values().filter(is_counted).count()
    }

    /// The jobs that run or wait to, as `saltutil.running` shows them.
    pub fn describe(&self) -> Value {
        let describe = |entry: &Entry| {
            let mut job = entry.order.load.clone();
            job.insert("pid", std::process::id());
            if entry.phase == Phase::Queued {
                job.insert("queued", true);
            }
            job
        };
        lock(&self.table).entries.values().filter(|entry| entry.is_active()).map(describe).collect()
    }

    /// Signals the programs of these jobs. A fatal signal ends the jobs too, before this returns.
    /// Gives the jids that were found.
    pub fn signal(&self, jids: &[Value], signal: Option<Signal>) -> Value {
        let is_meant =
            |entry: &&Entry| entry.is_active() && jids.iter().any(|jid| *jid == *entry.order.jid);
        let fatal = signal.filter(|signal| programs::is_fatal(*signal));
        let table = lock(&self.table);
        let (mut found, mut leaders) = (Vec::new(), Vec::new());
        for entry in table.entries.values().filter(is_meant) {
            fatal.inspect(|signal| entry.cancel(Cause::Signal(*signal as i32)));
            found.push(entry.order.jid.clone());
            leaders.extend(entry.cancellation.programs());
        }
        drop(table);
        self.changed.notify_all();
        signal.inspect(|signal| programs::signal_all(&leaders, *signal));
        if fatal.is_some() {
            drop(self.wait_while_any(PATIENCE * 2, |entry| is_meant(&entry)));
        }
        found.into()
    }

    /// Gives running jobs `grace` to end, then stops them, and waits until each return is safe.
    pub fn close(&self, grace: Duration) {
        let cancel = |table: MutexGuard<'_, Table>, before: Phase| {
            let early = table.entries.values().filter(|entry| entry.phase < before);
            early.for_each(|entry| entry.cancel(Cause::Shutdown));
            self.changed.notify_all();
        };
        cancel(lock(&self.table), Phase::Running);
        cancel(
            self.wait_while_any(grace, |entry| entry.phase < Phase::Returning),
            Phase::Returning,
        );
        drop(self.wait_while_any(PATIENCE * 2, |entry| entry.phase < Phase::Saved));
    }

    fn wait_while_any(
        &self,
        limit: Duration,
        test: impl Fn(&Entry) -> bool,
    ) -> MutexGuard<'_, Table> {
        let holds = |table: &mut Table| table.entries.values().any(&test);
        let waited = self.changed.wait_timeout_while(lock(&self.table), limit, holds);
        waited.unwrap_or_else(PoisonError::into_inner).0
    }
}

#[cfg(test)]
mod tests {
    use super::{Jobs, MAX_SEEN};

    #[test]
    fn a_jid_is_new_once_until_it_is_forgotten() {
        let jobs = Jobs::new(1, vec!["kept".into()]);
        assert!(!jobs.is_first_time("kept"));
        assert!(jobs.is_first_time("new"));
        assert!(!jobs.is_first_time("new"));
        assert!((0..MAX_SEEN).all(|number| jobs.is_first_time(&number.to_string())));
        assert!(jobs.is_first_time("new"));
    }
}
