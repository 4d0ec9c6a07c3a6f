//! Remembers what the `gpg` renderer decrypted, to keep it out of diffs.

use std::sync::{Mutex, MutexGuard, PoisonError};

use foldhash::HashSet;
use saltern_value::Value;

/// Anything shorter would be found in most files by chance.
const MIN_CHARACTERS: usize = 4;
const WITHHELD: &str = "<diff withheld: it holds a decrypted value>";

/// Kept line by line, since a diff puts a mark before each.
#[derive(Default)]
pub struct Secrets(Mutex<HashSet<String>>);

impl Secrets {
    pub(crate) fn remember_text(&self, text: &str) {
        let lines =
            text.lines().map(str::trim).filter(|line| line.chars().count() >= MIN_CHARACTERS);
        self.lines().extend(lines.map(Into::into));
    }

    pub(crate) fn remember(&self, data: &Value) {
        match data {
            Value::List(items) => items.iter().for_each(|item| self.remember(item)),
            Value::Map(map) => map.values().for_each(|value| self.remember(value)),
            Value::Null | Value::Bool(_) => {}
            scalar => self.remember_text(&scalar.to_string()),
        }
    }

    /// Replaces each unified diff in `value` that shows a secret. All of the diff goes, since its
    /// other lines may hold the secret that this one replaces.
    pub fn withhold_diffs(&self, value: &mut Value) {
        match value {
            Value::List(items) => items.iter_mut().for_each(|item| self.withhold_diffs(item)),
            Value::Map(map) => map.values_mut().for_each(|value| self.withhold_diffs(value)),
            Value::Str(text)
                if text.starts_with("--- ")
                    && self.lines().iter().any(|line| text.contains(line)) =>
            {
                *text = WITHHELD.into();
            }
            _ => {}
        }
    }

    fn lines(&self) -> MutexGuard<'_, HashSet<String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
