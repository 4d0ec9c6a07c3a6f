use std::cell::Cell;

use salt::prelude::*;
use salt::{Verdict, job};

use super::{Installing, Packages};
use crate::changes::{UNSUPPORTED, preseed};
use crate::database::old_and_new;
use crate::manager::{self, Manager, Options};
use crate::targets::{Target, listed, names};
use crate::{apt, holds, transaction};

/// A list this long is given as a count.
const LONG_LIST: usize = 20;

#[derive(Arguments)]
pub struct Keeping {
    /// Whether a version newer than the one named will do.
    allow_updates: bool,
    /// Whether to install the packages again even if they are there.
    reinstall: bool,
    /// Whether the packages are to be held at their versions. By default that stays as it is.
    hold: Option<bool>,
}

struct Survey<'s> {
    manager: &'static dyn Manager,
    options: &'s Options,
    allow_updates: bool,
    refresh: Cell<Option<bool>>,
}

impl Survey<'_> {
    /// At most once for the state.
    fn refresh(&self) -> Result<()> {
        self.manager.refresh_if(self.refresh.replace(Some(false)), self.options)
    }

    /// Replaces `latest` with the version that it now means.
    fn pin_latest(&self, targets: &mut [Target]) -> Result<()> {
        let is_latest = |target: &Target| target.version.as_deref() == Some("latest");
        let latest: Vec<_> = targets.iter().filter(|target| is_latest(target)).cloned().collect();
        if latest.is_empty() {
            return Ok(());
        }
        self.refresh()?;
        let (newer, database) =
            (self.manager.newer(&names(&latest), self.options)?, self.manager.database()?);
        for target in targets.iter_mut().filter(|target| is_latest(target)) {
            target.version =
                newer.get(&target.name).or(database.versions(&target.name).last()).cloned();
        }
        Ok(())
    }

    fn is_met(&self, target: &Target) -> Result<bool> {
        let (manager, database) = (self.manager, self.manager.database()?);
        let installed = database.versions(&target.name);
        let Some(mut requirement) = target.requirement()? else {
            return Ok(!installed.is_empty()
                || target.source.is_none() && self.is_met_virtually(&target.name)?);
        };
        if self.allow_updates && target.source.is_none() {
            requirement = requirement.or_newer();
        }
        Ok(installed.iter().any(|version| {
            requirement.accepts(version, manager.order(), self.options.ignore_epoch)
        }))
    }

    /// Another package that provides the name will do only if no package has it as its own.
    fn is_met_virtually(&self, name: &str) -> Result<bool> {
        if !self.manager.is_provided(name)? {
            return Ok(false);
        }
        if !job::is_dry_run() {
            self.refresh()?;
        }
        Ok(!self.manager.candidates(&[name], self.options)?.contains_key(name))
    }

    /// Those that are met, and those that are not.
    fn divide(&self, targets: &[Target]) -> Result<(Vec<Target>, Vec<Target>)> {
        let (mut met, mut unmet) = (Vec::new(), Vec::new());
        for target in targets {
            if self.is_met(target)? { &mut met } else { &mut unmet }.push(target.clone());
        }
        Ok((met, unmet))
    }

    /// From the lists as they are, since a dry run's result does not depend on them.
    fn predict(&self, targets: &[Target]) -> Result<Map> {
        let (manager, database) = (self.manager, self.manager.database()?);
        // The repository may be one that an earlier state would add.
        let candidates = manager.candidates(&names(targets), self.options).unwrap_or_default();
        let chosen =
            transaction::choose_versions(manager, targets, self.options).unwrap_or_default();
        let predictions = targets.iter().enumerate().map(|(index, target)| {
            let new = match chosen.get(index).filter(|_| target.source.is_none()) {
                Some(Ok(version)) => version.as_ref().or(candidates.get(&target.name)),
                _ => None,
            };
            let old = database.versions(&target.name).join(",");
            (&target.name, old_and_new(old, new.map_or("installed", String::as_str)))
        });
        Ok(predictions.collect())
    }
}

/// Keeps packages installed, at any version or at those that are named.
#[salt::function]
pub fn installed(
    packages: Packages,
    installing: Installing,
    keeping: Keeping,
    extra: Extra,
) -> Result<Outcome> {
    extra.refuse(&UNSUPPORTED)?;
    extra.refuse(&["downloadonly"])?;
    let (manager, options) = (manager::current()?, &packages.options);
    let mut targets = packages.selection.targets(manager, Some(&packages.name))?;
    if targets.is_empty() {
        return Ok(Outcome::unchanged("No packages to install provided"));
    }
    let survey = Survey {
        manager,
        options,
        allow_updates: keeping.allow_updates,
        refresh: installing.refresh.into(),
    };
    survey.pin_latest(&mut targets)?;
    let database = manager.database()?;
    // A file that is not needed to reach a verdict may be one that an earlier state would make.
    for target in targets
        .iter_mut()
        .filter(|target| !job::is_dry_run() || !database.versions(&target.name).is_empty())
    {
        target.fetch(manager, options)?;
    }
    let (met, unmet) = survey.divide(&targets)?;
    let mut outcome = if unmet.is_empty() && !keeping.reinstall {
        let has_versions =
            targets.iter().any(|target| target.version.is_some() && target.source.is_none());
        let detail = if has_versions { " and are at the desired version" } else { "" };
        let end = if keeping.hold.is_some() { "." } else { "" };
        Outcome::unchanged(format!("All specified packages are already installed{detail}{end}"))
    } else {
        let (kept, again) = if keeping.reinstall { (Vec::new(), met) } else { (met, Vec::new()) };
        install(&survey, &unmet, &again, &kept, installing.debconf.as_deref())?
    };
    if outcome.verdict == Verdict::Succeeded {
        keep_selected(manager, &targets, &mut outcome)?;
        if let Some(is_held) = keeping.hold {
            hold(manager, &targets, is_held, &mut outcome)?;
        }
    }
    Ok(outcome)
}

fn install(
    survey: &Survey,
    unmet: &[Target],
    again: &[Target],
    kept: &[Target],
    debconf: Option<&str>,
) -> Result<Outcome> {
    let (manager, targets) = (survey.manager, [unmet, again].concat());
    let mut would = Vec::new();
    if !unmet.is_empty() {
        would.push(format!(
            "The following packages would be installed/updated: {}",
            listed(names(unmet))
        ));
    }
    if !again.is_empty() {
        would.push(format!("The following packages would be reinstalled: {}", listed(again)));
    }
    let predicted = if job::is_dry_run() { survey.predict(&targets)? } else { Map::new() };
    Change::new(predicted).would(would.join("\n")).apply_with(|outcome| {
        survey.refresh().context("An error was encountered while installing package(s)")?;
        preseed(manager, debconf)?;
        if !transaction::install(manager, &targets, !again.is_empty(), &[], survey.options)?
            .report(outcome)
        {
            return Ok(());
        }
        let (installed, failed) = survey.divide(unmet)?;
        let mut lines = Vec::new();
        if !failed.is_empty() {
            outcome.verdict = Verdict::Failed;
            lines.push(format!(
                "The following packages failed to install/update: {}",
                listed(&failed)
            ));
        }
        match (listed(&installed), installed.len()) {
            (_, 0) => {}
            (list, _) if list.len() < LONG_LIST => {
                lines.push(format!("The following packages were installed/updated: {list}"))
            }
            (_, 1) => lines.push("1 targeted package was installed/updated.".into()),
            (_, count) => lines.push(format!("{count} targeted packages were installed/updated.")),
        }
        match kept.len() {
            0 => {}
            1..=LONG_LIST => lines
                .push(format!("The following packages were already installed: {}", listed(kept))),
            count => lines.push(format!("{count} targeted packages were already installed")),
        }
        lines.extend(again.iter().map(|target| format!("Package {target} was reinstalled.")));
        outcome.comment = lines.join("\n");
        Ok(())
    })
}

fn add(outcome: &mut Outcome, verdict: Verdict, comment: &str) {
    if outcome.verdict != Verdict::Failed && verdict != Verdict::Succeeded {
        outcome.verdict = verdict;
    }
    outcome.comment += &format!("\n{comment}");
}

/// Takes back a mark that has dpkg purge a package later.
fn keep_selected(manager: &dyn Manager, targets: &[Target], outcome: &mut Outcome) -> Result<()> {
    let database = manager.database()?;
    for name in names(targets) {
        if database.selections.get(name).is_some_and(|selection| selection == "purge")
            && database.installed.contains_key(name)
        {
            let selected = Change::new(old_and_new("purge", "install"))
                .would(format!("Package {name} would no longer be marked to be purged."))
                .did(format!("Package {name} is no longer marked to be purged."))
                .apply(|| apt::select_for_install(name))?;
            add(outcome, selected.verdict, &selected.comment);
            outcome.changes.insert(name, selected.changes);
        }
    }
    Ok(())
}

fn hold(
    manager: &dyn Manager,
    targets: &[Target],
    is_held: bool,
    outcome: &mut Outcome,
) -> Result<()> {
    for (name, held) in holds::set(manager, &names(targets), is_held)? {
        add(outcome, held.verdict, &held.comment);
        if held.changes.is_empty() {
            continue;
        }
        // A new version and a new hold share one entry, a line each.
        let both = |key: &str| {
            let version = outcome.changes[name.as_str()][key].as_str().unwrap_or_default();
            format!("{version}\n{}", held.changes[key]).trim_start().to_owned()
        };
        let entry = old_and_new(both("old"), both("new"));
        outcome.changes.insert(name, entry);
    }
    Ok(())
}
