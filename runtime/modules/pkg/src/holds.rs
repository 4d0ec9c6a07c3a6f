//! Holds, which keep a package at its version.

use std::collections::BTreeMap;

use salt::prelude::*;
use salt::{Verdict, glob};

use crate::database::{self, old_and_new};
use crate::dnf;
use crate::manager::{self, Manager};
use crate::targets::{Selection, names};

/// Holds or releases each package, and gives what came of it.
pub fn set(manager: &dyn Manager, names: &[&str], is_held: bool) -> Result<Vec<(String, Outcome)>> {
    let holds = manager.holds()?;
    let [already, would, did] = match (is_held, manager.is_apt()) {
        (true, _) => ["is already set to be held", "is set to be held", "is now being held"],
        (false, true) => {
            ["is already set not to be held", "is set not to be held", "is no longer being held"]
        }
        (false, false) => ["is not being held", "is set to be unheld", "is no longer held"],
    };
    let settle = |name: &str| {
        if holds.iter().any(|held| held == name) == is_held {
            return Ok(Outcome::unchanged(format!("Package {name} {already}.")));
        }
        let free = if manager.is_apt() { "install" } else { "" };
        Change::new(Map::new())
            .would(format!("Package {name} {would}."))
            .did(format!("Package {name} {did}."))
            .apply_with(|outcome| {
                database::forget();
                manager.set_hold(name, is_held)?;
                // dnf succeeds even if there is no such package.
                ensure!(
                    !is_held || manager.holds()?.iter().any(|held| held == name),
                    "there is no such package"
                );
                outcome.changes =
                    if is_held { old_and_new(free, "hold") } else { old_and_new("hold", free) };
                Ok(())
            })
    };
    let outcomes = names.iter().map(|name| {
        let failed = |error| {
            let aim = if is_held { "held" } else { "unheld" };
            Outcome::failed(format!("Package {name} was unable to be {aim}: {error}"))
        };
        ((*name).into(), settle(name).unwrap_or_else(failed))
    });
    Ok(outcomes.collect())
}

/// In the shape of a state's return.
pub fn described(name: &str, outcome: Outcome) -> Map {
    let result =
        (outcome.verdict != Verdict::Pending).then_some(outcome.verdict == Verdict::Succeeded);
    map! { "name" => name, "changes" => outcome.changes, "result" => result, "comment" => outcome.comment }
}

#[derive(Arguments)]
pub struct Packages {
    /// The package.
    name: Option<String>,
    selection: Selection,
}

impl Packages {
    fn set(self, is_held: bool) -> Result<Reply> {
        let manager = manager::current()?;
        let targets = self.selection.targets(manager, self.name.as_deref())?;
        ensure!(!targets.is_empty(), "One of name, pkgs, or sources must be specified.");
        let outcomes = set(manager, &names(&targets), is_held)?;
        let has_failed = outcomes.iter().any(|(_, outcome)| outcome.verdict == Verdict::Failed);
        let answers =
            outcomes.into_iter().map(|(name, outcome)| (name.clone(), described(&name, outcome)));
        Ok(Reply::new(answers.collect::<Map>()).with_retcode(has_failed.into()))
    }
}

/// Keeps packages at their versions. dnf needs its versionlock plugin for that.
#[salt::function]
pub fn hold(packages: Packages, _ignored: Extra) -> Result<Reply> {
    packages.set(true)
}

/// Lets held packages change again.
#[salt::function]
pub fn unhold(packages: Packages, _ignored: Extra) -> Result<Reply> {
    packages.set(false)
}

/// Lists the packages that are held.
#[salt::function]
pub fn list_holds(
    /// dnf: whether to give each with its version.
    #[default(true)]
    full: bool,
) -> Result<Vec<String>> {
    let manager = manager::current()?;
    if full && !manager.is_apt() {
        return Ok(dnf::locks()?.into_iter().map(|(_, entry)| entry).collect());
    }
    manager.holds()
}

/// dpkg's packages, listed under `install`, `hold`, `deinstall` or `purge`.
#[salt::function]
pub fn get_selections(
    /// The packages, as a pattern.
    #[default("*")]
    pattern: String,
    /// The only list to give.
    state: Option<String>,
) -> Result<BTreeMap<String, Vec<String>>> {
    let manager = manager::current()?;
    ensure!(manager.is_apt(), "only dpkg has selections");
    let mut lists: BTreeMap<_, _> = state.iter().map(|state| (state.clone(), Vec::new())).collect();
    for (name, selection) in &manager.database()?.selections {
        if glob::matches(&pattern, name) && state.as_ref().is_none_or(|state| state == selection) {
            lists.entry(selection.clone()).or_default().push(name.clone());
        }
    }
    Ok(lists)
}
