//! Counts the reactions of a lane that are running.

use std::sync::{Arc, Condvar, Mutex, PoisonError};

use crate::lock;

#[derive(Default)]
pub(super) struct Slots {
    taken: Mutex<usize>,
    is_freed: Condvar,
}

pub(super) struct Slot(Arc<Slots>);

impl Slots {
    /// Waits until fewer than `most` are taken.
    pub fn take(self: &Arc<Self>, most: usize) -> Slot {
        let waited = self.is_freed.wait_while(lock(&self.taken), |taken| *taken >= most);
        *waited.unwrap_or_else(PoisonError::into_inner) += 1;
        Slot(self.clone())
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        *lock(&self.0.taken) -= 1;
        self.0.is_freed.notify_one();
    }
}
