//! What happens to files. A path needs `read` or `write` in the manifest.

use crate::Result;
use crate::wit::watches;
pub use crate::wit::watches::{Change, ChangeKind};

/// Gathers changes for as long as it is kept, also between calls.
pub struct Watcher(watches::Watcher);

impl Watcher {
    pub fn new() -> Result<Self> {
        Ok(Self(watches::new_watcher()?))
    }

    /// Watches a file, or a directory and its entries.
    pub fn add(&self, path: &str, kinds: &[ChangeKind]) -> Result<()> {
        Ok(self.0.add(path, kinds)?)
    }

    /// Some of the changes that have gathered, oldest first, waiting up to `timeout` seconds for one.
    pub fn take(&self, timeout: f64) -> Result<Vec<Change>> {
        Ok(self.0.take(timeout)?)
    }
}
