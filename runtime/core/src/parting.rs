//! What a command clears away when a signal ends it, since no destructor runs then.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError, RwLock, RwLockReadGuard};

use nix::sys::signal::Signal;

use crate::{lock, programs};

type Chore = Box<dyn FnOnce() + Send>;

static GATE: RwLock<()> = RwLock::new(());
static CHORES: Mutex<BTreeMap<u64, Chore>> = Mutex::new(BTreeMap::new());

/// Keeps [`clear_away`] waiting. Once that has begun, this never returns. It does not nest.
pub(crate) fn hold_off() -> RwLockReadGuard<'static, ()> {
    GATE.read().unwrap_or_else(PoisonError::into_inner)
}

/// A chore that is done when this is dropped, or else by [`clear_away`].
pub struct Cleanup(u64);

impl Cleanup {
    pub fn new(chore: impl FnOnce() + Send + 'static) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let number = NEXT.fetch_add(1, Ordering::Relaxed);
        lock(&CHORES).insert(number, Box::new(chore));
        Self(number)
    }

    pub(crate) fn call_off(&self) {
        lock(&CHORES).remove(&self.0);
    }
}

impl Drop for Cleanup {
    fn drop(&mut self) {
        let _gate = hold_off();
        let chore = lock(&CHORES).remove(&self.0);
        chore.into_iter().for_each(|chore| chore());
    }
}

/// Ends the programs that are being waited for, and removes temporary files. Any thread that goes
/// on to start or finish one of these stops there, so the caller must end the process.
pub fn clear_away(signal: Signal) {
    std::mem::forget(GATE.write());
    programs::stop_all(signal);
    std::mem::take(&mut *lock(&CHORES)).into_values().for_each(|chore| chore());
}
