//! Installing, removing and upgrading, and what came of it.

use std::collections::BTreeMap;

use salt::glob;
use salt::prelude::*;

use crate::database::{self, Database, difference, joined, old_and_new};
use crate::manager::{Manager, Options, Step};
use crate::targets::{Target, listed};

/// Even a failure may have changed packages.
pub struct Done {
    pub changes: Map,
    errors: Vec<String>,
    doing: &'static str,
}

impl Done {
    fn new(doing: &'static str) -> Self {
        Self { changes: Map::new(), errors: Vec::new(), doing }
    }

    pub fn failure(&self) -> Option<String> {
        let errors =
            self.errors.iter().map(|error| format!("\n    - {}", error.replace('\n', "\n      ")));
        let errors: String = errors.collect();
        (!errors.is_empty()).then(|| {
            format!(
                "Problem encountered {} package(s). Additional info follows:\n\nerrors:{errors}",
                self.doing
            )
        })
    }

    pub fn into_changes(self) -> Result<Map> {
        match self.failure() {
            Some(failure) if self.changes.is_empty() => bail!("{failure}"),
            Some(failure) => bail!("{failure}\nchanges: {}", Value::from(self.changes)),
            None => Ok(self.changes),
        }
    }

    /// Gives the changes to a state, and tells whether it may go on.
    pub fn report(self, outcome: &mut Outcome) -> bool {
        let failure = self.failure();
        if let Some(failure) = &failure {
            *outcome = Outcome::failed(failure);
        }
        outcome.changes = self.changes;
        failure.is_none()
    }
}

/// Takes each step with its arguments, and notes what changed.
fn perform(
    manager: &dyn Manager,
    steps: &BTreeMap<Step, Vec<String>>,
    flags: &[String],
    options: &Options,
    done: &mut Done,
) -> Result<()> {
    let old = manager.database()?;
    for (step, arguments) in steps {
        database::forget();
        done.errors.extend(manager.perform(*step, flags, arguments, options)?);
    }
    done.changes = difference(&old.installed, &manager.database()?.installed);
    Ok(())
}

/// The newest version that will do, for each target that asks for one. One that has none is an error.
pub fn choose_versions(
    manager: &'static dyn Manager,
    targets: &[Target],
    options: &Options,
) -> Result<Vec<Result<Option<String>, String>>> {
    let particular =
        targets.iter().filter(|target| target.version.is_some() && target.source.is_none());
    let names: Vec<_> = particular.map(|target| target.name.as_str()).collect();
    let available = if names.is_empty() {
        BTreeMap::new()
    } else {
        manager.sorted_available(&names, options)?
    };
    let choose = |target: &Target| {
        let Some(requirement) = target.requirement()? else { return Ok(Ok(None)) };
        let versions = available.get(&target.name).map_or(&[][..], Vec::as_slice);
        let accepts =
            |version: &&String| requirement.accepts(version, manager.order(), options.ignore_epoch);
        let chosen = versions.iter().find(accepts).map(String::as_str).or(requirement.exact());
        Ok(chosen.map(|version| Some(version.into())).ok_or_else(|| {
            let versions = if versions.is_empty() { "None".into() } else { listed(versions) };
            format!("No version matching '{target}' could be found (available: {versions})")
        }))
    };
    targets.iter().map(choose).collect()
}

/// Files among `targets` have been fetched.
pub fn install(
    manager: &'static dyn Manager,
    targets: &[Target],
    reinstall: bool,
    flags: &[String],
    options: &Options,
) -> Result<Done> {
    let (old, holds) = (manager.database()?, manager.holds()?);
    let mut done = Done::new("installing");
    let (held, free): (Vec<_>, Vec<_>) =
        targets.iter().cloned().partition(|target| holds.contains(&target.name));
    let (released, targets) = if manager.is_apt() || options.update_holds || held.is_empty() {
        (held, targets)
    } else {
        done.errors.push(format!(
            "The following package(s) could not be updated because they are being held: {}. Set 'update_holds' to True to temporarily unhold these packages so that they can be updated.",
            listed(held.iter().map(|target| &target.name))
        ));
        (Vec::new(), &free[..])
    };
    // dnf hides the other versions of a held package, so even choosing one needs it released.
    let attempt = released
        .iter()
        .try_for_each(|target| manager.set_hold(&target.name, false))
        .and_then(|()| install_free(manager, &old, targets, reinstall, flags, options, &mut done));
    for target in &released {
        done.errors.extend(manager.set_hold(&target.name, true).err().map(|error| error.message));
    }
    attempt.map(|()| done)
}

fn install_free(
    manager: &'static dyn Manager,
    old: &Database,
    targets: &[Target],
    reinstall: bool,
    flags: &[String],
    options: &Options,
    done: &mut Done,
) -> Result<()> {
    let (mut steps, mut reinstalled) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
    for (target, version) in targets.iter().zip(choose_versions(manager, targets, options)?) {
        let Ok(version) = version.map_err(|error| done.errors.push(error)) else { continue };
        let installed = old.versions(&target.name);
        let order =
            |other: &String| version.as_ref().map(|version| manager.order()(version, other));
        let step = if reinstall
            && installed.iter().any(|other| order(other).is_none_or(|order| order.is_eq()))
        {
            reinstalled.push(&target.name);
            Step::Reinstall
        } else if installed.first().and_then(order).is_some_and(|order| order.is_lt()) {
            Step::Downgrade
        } else {
            Step::Install
        };
        steps.entry(step).or_default().push(match (&target.source, &version) {
            (Some(path), _) => path.clone(),
            (None, Some(version)) => manager.pinned(&target.name, version),
            (None, None) => target.name.clone(),
        });
    }
    // Packages that depend on each other's exact versions must move together.
    if manager.is_apt() && steps.contains_key(&Step::Downgrade) {
        let others = steps.remove(&Step::Install).unwrap_or_default();
        steps.entry(Step::Downgrade).or_default().extend(others);
    }
    perform(manager, &steps, flags, options, done)?;
    let new = manager.database()?;
    for name in reinstalled.into_iter().filter(|_| done.errors.is_empty()) {
        done.changes
            .insert(name, old_and_new(joined(&old.installed, name), joined(&new.installed, name)));
    }
    Ok(())
}

/// The packages on the machine that `targets` stand for, each with the arguments that remove it.
pub fn removable(
    manager: &dyn Manager,
    targets: &[Target],
    step: Step,
    options: &Options,
) -> Result<BTreeMap<String, Vec<String>>> {
    let database = manager.database()?;
    let leftovers = (step == Step::Purge).then_some(&database.removed);
    let mut found = BTreeMap::new();
    for target in targets {
        let requirement = target.requirement()?;
        for list in [&database.installed, &database.broken].into_iter().chain(leftovers) {
            let matches: Vec<_> = match target.name.contains('*') {
                true => list.iter().filter(|(name, _)| glob::matches(&target.name, name)).collect(),
                false => list.get_key_value(&target.name).into_iter().collect(),
            };
            for (name, versions) in matches {
                let accepted = versions.iter().filter(|version| {
                    requirement.as_ref().is_none_or(|wanted| {
                        wanted.accepts(version, manager.order(), options.ignore_epoch)
                    })
                });
                let pinned: Vec<_> =
                    accepted.map(|version| manager.pinned(name, version)).collect();
                if !pinned.is_empty() {
                    found.insert(
                        name.clone(),
                        if versions.len() == 1 { vec![name.clone()] } else { pinned },
                    );
                }
            }
        }
    }
    Ok(found)
}

pub fn remove(
    manager: &dyn Manager,
    targets: &[Target],
    step: Step,
    options: &Options,
) -> Result<Done> {
    let (old, mut done) = (manager.database()?, Done::new("removing"));
    let arguments: Vec<_> =
        removable(manager, targets, step, options)?.into_values().flatten().collect();
    if arguments.is_empty() {
        return Ok(done);
    }
    perform(manager, &[(step, arguments)].into(), &[], options, &mut done)?;
    let new = manager.database()?;
    done.changes.extend(difference(&old.broken, &new.broken));
    if step == Step::Purge && manager.is_apt() {
        let removed = difference(&old.removed, &new.removed);
        if !removed.is_empty() || !done.changes.is_empty() {
            done.changes = map! { "removed" => removed, "installed" => done.changes };
        }
    }
    Ok(done)
}

/// Upgrades, or removes what nothing needs.
pub fn sweep(
    manager: &dyn Manager,
    step: Step,
    flags: &[String],
    names: &[&str],
    options: &Options,
) -> Result<Done> {
    let mut done = Done::new(if step == Step::Autoremove { "removing" } else { "upgrading" });
    let mut flags = flags.to_vec();
    // apt's `upgrade` would upgrade everything besides what is named.
    let step = if manager.is_apt() && !names.is_empty() {
        flags.push("--only-upgrade".into());
        Step::Install
    } else {
        step
    };
    let names = names.iter().map(|name| (*name).into()).collect();
    perform(manager, &[(step, names)].into(), &flags, options, &mut done)?;
    Ok(done)
}
