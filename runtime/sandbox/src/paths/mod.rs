//! Works on files through directory handles, so that what was checked is what is touched.
//!
//! A path is resolved once, to a [`Place`]: its open parent directory and a name. Every operation
//! acts on that pair and follows no link, so swapping a link in afterwards gains nothing.

mod operations;
mod place;
mod replacement;

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use saltern_core::permissions::OWN_CACHE;

pub(crate) use place::{Links, Place};
pub use replacement::Replacement;

/// Where the `read` and `write` entries of one module really lead.
pub(crate) struct GrantedPaths {
    own_cache: PathBuf,
    resolved: RefCell<HashMap<String, Option<PathBuf>>>,
}

impl GrantedPaths {
    pub fn new(own_cache: PathBuf) -> Self {
        Self { own_cache, resolved: RefCell::default() }
    }

    /// Whether the manifest's `entry` is `real` or a folder above it.
    pub fn covers(&self, entry: &str, real: &Path) -> bool {
        let granted = if entry == OWN_CACHE { &self.own_cache } else { Path::new(entry) };
        if real.starts_with(granted) {
            return true;
        }
        // The entry may pass through a link, as /var/run does.
        let mut resolved = self.resolved.borrow_mut();
        let resolved = resolved.entry(entry.into()).or_insert_with(|| {
            Place::find(granted, Links { follow_last: true, follow_foreign: false })
                .checked_real_path()
                .ok()
        });
        resolved.as_ref().is_some_and(|granted| real.starts_with(granted))
    }

    pub fn covers_own_cache(&self, entry: &str) -> bool {
        entry == OWN_CACHE || self.own_cache.starts_with(entry)
    }
}
