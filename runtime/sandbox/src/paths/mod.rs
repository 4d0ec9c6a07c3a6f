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

    pub fn own_cache(&self) -> &Path {
        &self.own_cache
    }

    /// Whether the manifest's `entry` is `real` or a folder above it.
    pub fn covers(&self, entry: &str, real: &Path) -> bool {
        self.either_spelling(entry, |granted| real.starts_with(granted))
    }

    /// Whether the manifest's `entry` is in the folder `real`.
    pub fn lies_in(&self, entry: &str, real: &Path) -> bool {
        self.either_spelling(entry, |granted| granted.starts_with(real))
    }

    fn either_spelling(&self, entry: &str, test: impl Fn(&Path) -> bool) -> bool {
        let granted = if entry == OWN_CACHE { &self.own_cache } else { Path::new(entry) };
        if test(granted) {
            return true;
        }
        // The entry may pass through a link, as /var/run does. A link in place of the cache is the
        // module's own work, and would let it write elsewhere in a dry run.
        let links = Links { follow_last: entry != OWN_CACHE, follow_foreign: false };
        let mut resolved = self.resolved.borrow_mut();
        let resolved = resolved
            .entry(entry.into())
            .or_insert_with(|| Place::find(granted, links).checked_real_path().ok());
        resolved.as_deref().is_some_and(test)
    }

    pub fn covers_own_cache(&self, entry: &str) -> bool {
        entry == OWN_CACHE || self.own_cache.starts_with(entry)
    }
}
