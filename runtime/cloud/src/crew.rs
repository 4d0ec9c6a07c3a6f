//! Works on several machines at once, under `-P`.

use std::sync::Mutex;
use std::thread;

use saltern_core::{Scope, lock};

use crate::Cloud;

const USUAL_POOL_SIZE: usize = 32;

impl Cloud {
    /// The results, in the order of `items`.
    pub(crate) fn each<T: Sync, R: Send>(
        &self,
        items: &[T],
        work: impl Fn(&T) -> R + Sync,
    ) -> Vec<R> {
        let main = &self.catalog.main;
        let pool_size = main["pool_size"].as_int().and_then(|size| usize::try_from(size).ok());
        let width =
            if main["parallel"].is_truthy() { pool_size.unwrap_or(USUAL_POOL_SIZE) } else { 1 };
        let (waiting, done) = (Mutex::new(items.iter().enumerate()), Mutex::new(Vec::new()));
        let next = || lock(&waiting).next();
        let serve = || {
            while let Some((index, item)) = next() {
                let result = work(item);
                lock(&done).push((index, result));
            }
        };
        thread::scope(|threads| {
            for _ in 1..width.min(items.len()) {
                let helper = thread::Builder::new().stack_size(Scope::STACK_BYTES);
                // Fewer threads do the same work.
                drop(helper.spawn_scoped(threads, serve));
            }
            serve();
        });
        let mut done = std::mem::take(&mut *lock(&done));
        done.sort_by_key(|(index, _)| *index);
        done.into_iter().map(|(_, result)| result).collect()
    }
}
