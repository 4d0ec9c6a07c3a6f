//! Remembers what the `gpg` renderer decrypted, and the pillar's secrets, to keep them out of results.

use std::sync::{Mutex, MutexGuard};

use foldhash::HashSet;
use saltern_core::{Diagnostic, lock, secrets};
use saltern_value::{Map, Value};

/// Anything shorter would be found in most files by chance.
const MIN_CHARACTERS: usize = 4;
const WITHHELD: &str = "<diff withheld: it holds a secret>";
/// How the hint starts that quotes a line with its values filled in.
pub(crate) const RENDERED_AS: &str = "the line was rendered as: ";

/// Kept line by line, since a diff puts a mark before each.
#[derive(Default)]
pub struct Secrets(Mutex<HashSet<String>>);

impl Secrets {
    pub(crate) fn remember_text(&self, text: &str) {
        let lines =
            text.lines().map(str::trim).filter(|line| line.chars().count() >= MIN_CHARACTERS);
        self.lines().extend(lines.map(Into::into));
    }

    pub fn remember(&self, data: &Value) {
        match data {
            Value::List(items) => items.iter().for_each(|item| self.remember(item)),
            Value::Map(map) => map.values().for_each(|value| self.remember(value)),
            Value::Null | Value::Bool(_) => {}
            scalar => self.remember_text(&scalar.to_string()),
        }
    }

    /// Replaces each diff in `changes` that shows a secret. All of the diff goes, since its other
    /// lines may hold the secret that this one replaces. `prepare` runs before each is judged.
    pub fn withhold_diffs(&self, changes: &mut Map, prepare: &dyn Fn()) {
        let mut pending = Vec::from_iter(changes.iter_mut().map(|(key, it)| (key == "diff", it)));
        while let Some((is_named_so, value)) = pending.pop() {
            let is_diff = match value.as_str() {
                // A summary such as `New file` has one line.
                Some(text) => text.starts_with("--- ") || (is_named_so && text.contains('\n')),
                None => is_named_so,
            };
            if is_diff {
                prepare();
                if self.are_in(value) {
                    *value = WITHHELD.into();
                }
                continue;
            }
            match value {
                Value::List(items) => pending.extend(items.iter_mut().map(|it| (false, it))),
                Value::Map(map) => {
                    pending.extend(map.iter_mut().map(|(key, it)| (key == "diff", it)));
                }
                _ => {}
            }
        }
    }

    /// For changes that list settings by name, with no diff. A setting's former value goes too.
    pub fn withhold_settings(&self, changes: &mut Map) {
        secrets::redact_entries(changes);
        let mut pending = Vec::from_iter(changes.values_mut());
        while let Some(value) = pending.pop() {
            if value.as_map().is_some_and(|section| !section.contains_key("after")) {
                if let Value::Map(section) = value {
                    pending.extend(section.values_mut());
                }
            } else if self.are_in(value) {
                *value = secrets::REDACTED.into();
            }
        }
    }

    /// A password with a quote or a colon in it is a common cause of an error in YAML.
    pub fn withhold_line(&self, error: Diagnostic) -> Diagnostic {
        match error.hint.as_deref().and_then(|hint| hint.strip_prefix(RENDERED_AS)) {
            Some(line) if self.are_in(&line.into()) => {
                error.hint("the rendered line holds a secret; write such a value with `| json`")
            }
            _ => error,
        }
    }

    fn are_in(&self, diff: &Value) -> bool {
        match diff {
            Value::List(items) => items.iter().any(|item| self.are_in(item)),
            Value::Map(map) => map.values().any(|value| self.are_in(value)),
            scalar => {
                let text = scalar.to_string();
                secrets::has_private_key(&text) || self.lines().iter().any(|it| text.contains(it))
            }
        }
    }

    fn lines(&self) -> MutexGuard<'_, HashSet<String>> {
        lock(&self.0)
    }
}
