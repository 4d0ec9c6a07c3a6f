//! Threads that start when there is work and end when there is none.

use std::collections::VecDeque;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use foldhash::HashMap;
use saltern_core::Scope;

use crate::support::lock;

const IDLE_LIFE: Duration = Duration::from_secs(10);

/// Past this, only an owner's first task is taken: a fleet of any size may ask all at once.
const QUEUE: usize = 1 << 14;

/// One owner's share of the threads and of the queue, so that it cannot crowd the others out.
const THREADS_PER_OWNER: usize = 4;
const QUEUE_PER_OWNER: usize = 256;
const QUEUED_BYTES_PER_OWNER: usize = 64 << 20;

/// A task that is turned away or that panics is dropped, which is how it learns of it.
type Task = Box<dyn FnOnce() + Send>;

pub struct Pool {
    name: &'static str,
    most_threads: usize,
    state: Mutex<State>,
    has_work: Condvar,
}

#[derive(Default)]
struct State {
    ready: VecDeque<(String, Task)>,
    owners: HashMap<String, Share>,
    queued: usize,
    threads: usize,
    idle: usize,
}

#[derive(Default)]
struct Share {
    /// How many of the owner's tasks are ready or running.
    active: usize,
    /// Each with the bytes that it holds.
    later: VecDeque<(usize, Task)>,
}

impl Pool {
    pub fn new(name: &'static str, most_threads: usize) -> Arc<Self> {
        Arc::new(Self { name, most_threads, state: Mutex::default(), has_work: Condvar::new() })
    }

    /// Never blocks. False if too much is waiting already.
    pub fn submit(
        self: &Arc<Self>,
        owner: &str,
        bytes: usize,
        task: impl FnOnce() + Send + 'static,
    ) -> bool {
        let mut state = lock(&self.state);
        let has_its_share = state.owners.get(owner).is_some_and(|Share { later, .. }| {
            state.queued >= QUEUE
                || later.len() >= QUEUE_PER_OWNER
                || later.iter().map(|(bytes, _)| bytes).sum::<usize>() >= QUEUED_BYTES_PER_OWNER
        });
        if has_its_share {
            return false;
        }
        state.queued += 1;
        let share = state.owners.entry(owner.into()).or_default();
        if share.active >= THREADS_PER_OWNER {
            share.later.push_back((bytes, Box::new(task)));
            return true;
        }
        share.active += 1;
        state.ready.push_back((owner.into(), Box::new(task)));
        if state.ready.len() > state.idle && state.threads < self.most_threads {
            let pool = self.clone();
            let thread =
                thread::Builder::new().name(self.name.into()).stack_size(Scope::STACK_BYTES);
            match thread.spawn(move || pool.work()) {
                Ok(_) => state.threads += 1,
                Err(error) => tracing::error!("cannot start a thread for {}: {error}", self.name),
            }
        }
        self.has_work.notify_one();
        true
    }

    fn work(&self) {
        let mut state = lock(&self.state);
        loop {
            state.idle += 1;
            let waited =
                self.has_work.wait_timeout_while(state, IDLE_LIFE, |state| state.ready.is_empty());
            state = waited.unwrap_or_else(PoisonError::into_inner).0;
            state.idle -= 1;
            let Some((owner, task)) = state.ready.pop_front() else { break };
            state.queued -= 1;
            drop(state);
            if panic::catch_unwind(AssertUnwindSafe(task)).is_err() {
                tracing::error!("a request of {owner} ended in an internal error");
            }
            state = lock(&self.state);
            state.finish(owner);
        }
        state.threads -= 1;
    }
}

impl State {
    fn finish(&mut self, owner: String) {
        let Some(share) = self.owners.get_mut(&owner) else { return };
        if let Some((_, task)) = share.later.pop_front() {
            self.ready.push_back((owner, task));
        } else if share.active > 1 {
            share.active -= 1;
        } else {
            self.owners.remove(&owner);
        }
    }
}

#[cfg(test)]
mod tests {
    use crossbeam_channel::{bounded, unbounded};

    use super::*;

    #[test]
    fn a_full_queue_still_takes_a_first_task_from_everyone() {
        let pool = Pool::new("test", 1);
        let (_gate, closed) = bounded::<()>(0);
        let submit = |owner: usize| {
            let closed = closed.clone();
            pool.submit(&owner.to_string(), 0, move || _ = closed.recv())
        };
        assert!((0..2 * QUEUE).all(submit));
        assert!(!submit(0));
    }

    #[test]
    fn one_owners_stuck_or_panicking_tasks_leave_room_for_the_others() {
        let pool = Pool::new("test", 2 * THREADS_PER_OWNER + 1);
        let (gate, closed) = bounded::<()>(0);
        let (done, finished) = unbounded();
        let stuck = || {
            let (closed, done) = (closed.clone(), done.clone());
            move || done.send(closed.recv().map_or("stuck", |()| "")).unwrap()
        };
        let taken = (0..1000).filter(|_| pool.submit("slow", 0, stuck())).count();
        assert_eq!(taken, THREADS_PER_OWNER + QUEUE_PER_OWNER);
        let large = (0..1000).filter(|_| pool.submit("large", 32 << 20, stuck())).count();
        assert_eq!(large, THREADS_PER_OWNER + 2);

        assert!(pool.submit("broken", 0, || panic::resume_unwind(Box::new(()))));
        assert!(pool.submit("other", 0, move || done.send("other").unwrap()));
        assert_eq!(finished.recv(), Ok("other"));
        drop(gate);
        assert_eq!(finished.iter().count(), taken + large);
    }
}
