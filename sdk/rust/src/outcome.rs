//! What functions answer.

use std::fmt::Display;

pub use crate::wit::types::Verdict;
use crate::{Map, Result, Value, job};

/// A value with a return code, for a failure that still has something to show.
#[derive(Clone, Debug, PartialEq)]
pub struct Reply {
    pub value: Value,
    pub retcode: i32,
}

impl Reply {
    pub fn new(value: impl Into<Value>) -> Self {
        Self { value: value.into(), retcode: 0 }
    }

    pub fn with_retcode(self, retcode: i32) -> Self {
        Self { retcode, ..self }
    }
}

/// What a state did. Returning an error fails the state too, with the error as its comment.
#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    pub verdict: Verdict,
    pub changes: Map,
    pub comment: String,
    /// Further keys of the state's return, such as `warnings`.
    pub extra: Map,
}

impl Outcome {
    pub fn new(verdict: Verdict, comment: impl Display) -> Self {
        Self { verdict, changes: Map::new(), comment: comment.to_string(), extra: Map::new() }
    }

    /// All was already as described.
    pub fn unchanged(comment: impl Display) -> Self {
        Self::new(Verdict::Succeeded, comment)
    }

    pub fn failed(comment: impl Display) -> Self {
        Self::new(Verdict::Failed, comment)
    }

    pub fn with_changes(self, changes: Map) -> Self {
        Self { changes, ..self }
    }
}

/// A change that a state has found to be needed. One path serves the dry run and the real one:
///
/// ```no_run
/// # use salt::prelude::*;
/// # fn absent(name: String) -> Result<Outcome> {
/// Change::new(map! { "removed" => &name })
///     .would(format!("{name} would be removed"))
///     .did(format!("Removed {name}"))
///     .apply(|| salt::fs::remove(&name))
/// # }
/// ```
#[must_use]
pub struct Change {
    changes: Map,
    would: String,
    did: String,
}

impl Change {
    pub fn new(changes: Map) -> Self {
        Self { changes, would: String::new(), did: String::new() }
    }

    /// The comment of a dry run.
    pub fn would(self, comment: impl Display) -> Self {
        Self { would: comment.to_string(), ..self }
    }

    /// The comment of a real run.
    pub fn did(self, comment: impl Display) -> Self {
        Self { did: comment.to_string(), ..self }
    }

    /// Makes the change, unless this is a dry run.
    pub fn apply<T>(self, make: impl FnOnce() -> Result<T>) -> Result<Outcome> {
        self.apply_with(|_| make().map(drop))
    }

    /// As [`Self::apply`], for a change whose result is known only afterwards: `make` edits the outcome.
    pub fn apply_with(self, make: impl FnOnce(&mut Outcome) -> Result<()>) -> Result<Outcome> {
        if job::is_dry_run() {
            return Ok(Outcome::new(Verdict::Pending, self.would).with_changes(self.changes));
        }
        let mut outcome = Outcome::new(Verdict::Succeeded, self.did).with_changes(self.changes);
        make(&mut outcome)?;
        Ok(outcome)
    }
}
