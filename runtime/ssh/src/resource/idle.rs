//! Sessions that wait for their host's next job. Each costs a process on both sides, so only the
//! most recent ones are kept, and not for long.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use saltern_core::lock;

const KEPT: Duration = Duration::from_secs(300);

pub(super) struct Idle<T> {
    room: usize,
    /// By the number of their host, oldest first.
    waiting: Mutex<VecDeque<(u64, Instant, T)>>,
}

impl<T: Send + 'static> Idle<T> {
    pub fn new(room: usize) -> Arc<Self> {
        let idle = Arc::new(Self { room, waiting: Mutex::default() });
        let watched = Arc::downgrade(&idle);
        // Without the thread, the limit on their number still holds.
        _ = thread::Builder::new().name("ssh-idle".into()).spawn(move || {
            loop {
                thread::sleep(KEPT / 5);
                let Some(idle) = watched.upgrade() else { break };
                lock(&idle.waiting).retain(|(_, since, _)| since.elapsed() < KEPT);
            }
        });
        idle
    }

    pub fn take(&self, host: u64) -> Option<T> {
        let mut waiting = lock(&self.waiting);
        let index = waiting.iter().position(|(owner, ..)| *owner == host)?;
        waiting.remove(index).map(|(.., session)| session)
    }

    /// A host keeps one, since sshd allows a connection only a few.
    pub fn keep(&self, host: u64, session: T) {
        let _other = self.take(host);
        let mut waiting = lock(&self.waiting);
        waiting.push_back((host, Instant::now(), session));
        let oldest = if waiting.len() > self.room { waiting.pop_front() } else { None };
        drop((waiting, oldest));
    }
}
