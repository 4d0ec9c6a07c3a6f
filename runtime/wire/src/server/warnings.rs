//! Warnings that a stranger can cause as fast as they like.

use std::time::{Duration, Instant};

const INTERVAL: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Warnings {
    last: Option<Instant>,
}

impl Warnings {
    /// Logs it, unless another was logged a moment ago.
    pub fn warn(&mut self, message: &str) {
        if self.last.is_none_or(|last| last.elapsed() > INTERVAL) {
            self.last = Some(Instant::now());
            tracing::warn!("{message}");
        }
    }
}
