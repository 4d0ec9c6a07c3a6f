//! What the states have in common.

use salt::prelude::*;
use salt::{ErrorKind, job};

/// In a dry run, an earlier state may not yet have made the server or the database to look in.
pub fn looked<T: Default>(found: Result<T>) -> Result<T> {
    match found {
        Err(error) if error.kind == ErrorKind::NotFound && job::is_dry_run() => {
            salt::log!(Warning, "the dry run assumes an empty PostgreSQL server: {error}");
            Ok(T::default())
        }
        found => found,
    }
}

/// Makes a change that, as in Salt, only a real run lists: as `{name: word}`.
pub fn report<T>(
    change: Change,
    name: &str,
    word: impl Into<Value>,
    make: impl FnOnce() -> Result<T>,
) -> Result<Outcome> {
    change.apply_with(|outcome| {
        outcome.changes.insert(name, word);
        make().map(drop)
    })
}

pub fn change(would: String, did: String) -> Change {
    Change::new(Map::new()).would(would).did(did)
}

/// `kind` is capitalized.
pub fn create(kind: &str, name: &str, make: impl FnOnce() -> Result<bool>) -> Result<Outcome> {
    let noun = kind.to_lowercase();
    let would = format!("{kind} {name} is set to be created");
    let change = change(would, format!("The {noun} {name} has been created"));
    report(change, name, "Present", || make().context(format!("Failed to create {noun} {name}")))
}

pub fn already_present(kind: &str, name: &str) -> Result<Outcome> {
    Ok(Outcome::unchanged(format!("{kind} {name} is already present")))
}

pub fn remove<T>(
    kind: &str,
    name: &str,
    found: Result<Option<T>>,
    drop: impl FnOnce() -> Result<bool>,
) -> Result<Outcome> {
    let what = format!("{kind} {name}");
    if looked(found)?.is_none() {
        return Ok(Outcome::unchanged(format!("{what} is not present, so it cannot be removed")));
    }
    let change = change(format!("{what} is set to be removed"), format!("{what} has been removed"));
    report(change, name, "Absent", || drop().context(format!("{what} failed to be removed")))
}
