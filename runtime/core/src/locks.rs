//! Locks that outlive a panic.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// One job's or request's panic must not stop the rest, so this is for data that a panic cannot
/// leave half changed.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
