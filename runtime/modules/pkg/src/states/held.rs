use salt::Verdict;
use salt::prelude::*;

use crate::holds;
use crate::manager::{self, Manager};
use crate::targets::{Selection, names};

/// Keeps packages held at the versions that they have.
#[salt::function]
pub fn held(
    /// The package.
    name: String,
    selection: Selection,
    /// Whether to release every other package.
    replace: bool,
    _ignored: Extra,
) -> Result<Outcome> {
    let manager = manager::current()?;
    let targets = selection.targets(manager, Some(&name))?;
    if targets.is_empty() && !replace {
        return Ok(Outcome::unchanged("No packages to be held provided"));
    }
    let (wanted, holds) = (names(&targets), manager.holds()?);
    let others = holds.iter().map(String::as_str).filter(|name| replace && !wanted.contains(name));
    settle(manager, &wanted, &others.collect::<Vec<_>>())
}

/// Keeps packages free to change their versions.
#[salt::function]
pub fn unheld(
    /// The package.
    name: String,
    selection: Selection,
    /// Whether to release every package.
    all: bool,
    _ignored: Extra,
) -> Result<Outcome> {
    let manager = manager::current()?;
    if all {
        return settle(
            manager,
            &[],
            &manager.holds()?.iter().map(String::as_str).collect::<Vec<_>>(),
        );
    }
    let targets = selection.targets(manager, Some(&name))?;
    if targets.is_empty() {
        return Ok(Outcome::unchanged("No packages to be unheld provided"));
    }
    settle(manager, &[], &names(&targets))
}

fn settle(manager: &dyn Manager, to_hold: &[&str], to_release: &[&str]) -> Result<Outcome> {
    let (mut outcome, mut lines) = (Outcome::unchanged("No changes made"), Vec::new());
    for (names, is_held, word) in [(to_hold, true, "held"), (to_release, false, "unheld")] {
        for (name, one) in holds::set(manager, names, is_held)? {
            lines.push(match one.verdict {
                Verdict::Succeeded if one.changes.is_empty() => continue,
                Verdict::Succeeded if is_held => format!("Package {name} is now being held"),
                Verdict::Pending => format!("The following package would be {word}: {name}"),
                _ => one.comment.clone(),
            });
            match one.verdict {
                Verdict::Succeeded => {
                    drop(outcome.changes.insert(&name, holds::described(&name, one)))
                }
                verdict => outcome.verdict = verdict,
            }
        }
    }
    if !lines.is_empty() {
        outcome.comment = lines.join("\n");
    }
    Ok(outcome)
}
