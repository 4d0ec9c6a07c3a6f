use salt::Verdict;
use salt::prelude::*;

use super::Packages;
use crate::database::old_and_new;
use crate::manager::{self, Step};
use crate::targets::{listed, names};
use crate::transaction::{self, removable};

/// Keeps packages off the machine, but for their config files. With a version, only that one is removed.
#[salt::function]
pub fn removed(packages: Packages, extra: Extra) -> Result<Outcome> {
    extra.refuse(&["beacon"])?;
    remove(&packages, Step::Remove)
}

/// Keeps packages off the machine, with their config files. With a version, only that one is removed.
#[salt::function]
pub fn purged(packages: Packages, _ignored: Extra) -> Result<Outcome> {
    remove(&packages, Step::Purge)
}

pub fn remove(packages: &Packages, step: Step) -> Result<Outcome> {
    let (manager, options) = (manager::current()?, &packages.options);
    let targets = packages.selection.targets(manager, Some(&packages.name))?;
    let present = removable(manager, &targets, step, options)?;
    let verb = if step == Step::Purge { "purge" } else { "remove" };
    if present.is_empty() {
        let database = manager.database()?;
        return Ok(Outcome::unchanged(if step == Step::Purge {
            "None of the targeted packages are installed or partially installed"
        } else if targets.iter().any(|target| database.installed.contains_key(&target.name)) {
            "All specified packages (matching specified versions) are already absent"
        } else {
            "All specified packages are already absent"
        }));
    }
    let mut absent = names(&targets);
    absent.retain(|name| !present.contains_key(*name) && !name.contains('*'));
    absent.sort_unstable();
    let list = listed(present.keys());
    Change::new(present.keys().map(|name| (name, old_and_new("", format!("{verb}d")))).collect())
        .would(format!("The following packages will be {verb}d: {list}."))
        .did(match listed(absent).as_str() {
            "" => format!("All targeted packages were {verb}d."),
            absent => format!("The following packages were not installed: {absent} The following packages were {verb}d: {list}."),
        })
        .apply_with(|outcome| {
            if transaction::remove(manager, &targets, step, options)?.report(outcome) {
                let left = listed(removable(manager, &targets, step, options)?.keys());
                if !left.is_empty() {
                    outcome.verdict = Verdict::Failed;
                    outcome.comment = format!("The following packages failed to {verb}: {left}.");
                }
            }
            Ok(())
        })
}
