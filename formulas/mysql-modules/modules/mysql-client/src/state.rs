//! What the states have in common.

use salt::prelude::*;
use salt::{ErrorKind, job};

/// In a dry run, an earlier state may not yet have installed or started the server.
pub fn looked<T: Default>(found: Result<T>) -> Result<T> {
    match found {
        Err(error) if error.kind == ErrorKind::NotFound && job::is_dry_run() => {
            salt::log!(Warning, "the dry run assumes an empty MySQL server: {error}");
            Ok(T::default())
        }
        found => found,
    }
}

/// Makes a change that, as in Salt, only a real run lists: as `{name: word}`.
pub fn change(
    [would, did]: [String; 2],
    name: &str,
    word: &str,
    make: impl FnOnce() -> Result<bool>,
) -> Result<Outcome> {
    Change::new(Map::new()).would(would).did(did).apply_with(|outcome| {
        outcome.changes.insert(name, word);
        make().map(drop)
    })
}
