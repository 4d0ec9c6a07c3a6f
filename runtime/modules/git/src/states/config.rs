//! The states for a repository's or a user's config.

use salt::prelude::*;
use salt::{fs, job};

use crate::config::{Config, Values};
use crate::repo::{Utf8, Who};

#[derive(Arguments)]
pub struct Place {
    /// A directory in the repository.
    repo: Option<String>,
    who: Who,
    /// Only UTF-8.
    _output_encoding: Utf8,
    /// The user's config, in place of a repository's.
    global: bool,
}

impl Place {
    /// None in a dry run, where an earlier state may be yet to make the repository.
    fn config(&self) -> Result<Option<Config>> {
        let repo = self.repo.as_deref().filter(|_| !self.global);
        ensure!(
            self.global || repo.is_some(),
            "Non-global config options require the 'repo' argument to be set"
        );
        let config = Config::new(repo, &self.who, self.global)?;
        let absolute = repo.filter(|repo| repo.starts_with('/') && job::is_dry_run());
        Ok(absolute.map_or(Ok(true), fs::exists)?.then_some(config))
    }
}

/// Keeps a key at a value, or at several.
#[salt::function]
pub fn config_set(
    /// The key.
    name: String,
    values: Values,
    place: Place,
) -> Result<Outcome> {
    let single = values.value.as_ref().map(|value| format!("'{value}'"));
    let new = values.into_list()?;
    let shown = single.unwrap_or_else(|| Value::from(new.clone()).to_string());
    let key = format!("{}'{name}'", if place.global { "Global key " } else { "" });
    let config = place.config()?;
    let old = config.as_ref().map_or(Ok(None), |config| config.values(&name))?;
    if old.as_ref() == Some(&new) {
        return Ok(Outcome::unchanged(format!("{key} is already set to {shown}")));
    }
    let verb = if old.is_none() { "added as" } else { "set to" };
    let difference = map! { "old" => old, "new" => new.clone() };
    Change::new(difference.clone())
        .would(format!("{key} would be {verb} {shown}"))
        .did(format!("{key} was {verb} {shown}"))
        .apply_with(|outcome| {
            outcome.changes = map! { &name => difference };
            config.iter().try_for_each(|config| config.set(&name, &new, false))
        })
}

/// Keeps keys unset.
#[salt::function]
pub fn config_unset(
    /// A regular expression for whole keys.
    name: String,
    /// An expression for the values to remove.
    value_regex: Option<String>,
    place: Place,
    /// Allows removing several values of one key.
    all: bool,
) -> Result<Outcome> {
    const NONE: &str = "No matching keys are set";
    let Some(config) = place.config()? else { return Ok(Outcome::unchanged(NONE)) };
    let keys = format!("^({})$", name.trim_start_matches('^').trim_end_matches('$'));
    let found = config.matching(&keys, value_regex.as_deref())?;
    if found.is_empty() {
        return Ok(Outcome::unchanged(NONE));
    }
    if let Some((key, _)) = found.iter().find(|(_, values)| values.len() > 1 && !all) {
        bail!("Several values of {key} match\nhint: set 'all' to True to remove them all");
    }
    Change::new(found.clone().into_iter().collect())
        .would(format!("{} key(s) would have value(s) unset", found.len()))
        .did("Value(s) successfully unset")
        .apply(|| found.keys().try_for_each(|key| config.unset(key, value_regex.as_deref(), all)))
}
