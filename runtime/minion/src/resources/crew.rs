//! Threads for work on many resources, of which any may hang.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use saltern_core::Scope;

/// Starts `work` on every item, and returns before it has ended. An item that no thread has taken
/// within `patience` gets a new one, so quick work needs few and stuck work holds up nothing.
pub fn spread<T: Send + 'static>(
    items: impl IntoIterator<Item = T>,
    patience: Duration,
    work: impl Fn(T) + Send + Sync + 'static,
) {
    let (sender, receiver) = crossbeam_channel::bounded::<T>(0);
    let work = Arc::new(move |item| drop(catch_unwind(AssertUnwindSafe(|| work(item)))));
    for mut item in items {
        let mut wait = patience;
        while let Err(refused) = sender.send_timeout(item, wait) {
            item = refused.into_inner();
            let (receiver, work) = (receiver.clone(), work.clone());
            let thread =
                thread::Builder::new().name("resource".into()).stack_size(Scope::STACK_BYTES);
            if let Err(error) = thread.spawn(move || receiver.iter().for_each(|item| work(item))) {
                tracing::error!(
                    "cannot start a thread for a resource, which waits for one: {error}"
                );
            }
            wait = Duration::from_secs(1);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    #[test]
    fn stuck_and_panicking_items_hold_up_no_other() {
        let (gate, closed) = crossbeam_channel::bounded::<()>(0);
        let (done, finished) = crossbeam_channel::unbounded();
        super::spread(0..40, Duration::ZERO, move |item| match item {
            0..30 => closed.recv().unwrap_or_default(),
            30 => std::panic::resume_unwind(Box::new(())),
            _ => done.send(item).unwrap(),
        });
        assert_eq!(finished.iter().take(9).sum::<i32>(), (31..40).sum::<i32>());
        drop(gate);
    }
}
