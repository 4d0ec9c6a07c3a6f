//! The states that keep packages at their newest versions.

use std::collections::BTreeMap;

use salt::Verdict;
use salt::prelude::*;

use super::{Installing, Packages};
use crate::changes::{UNSUPPORTED, Upgrading, preseed};
use crate::database::{Database, joined, old_and_new};
use crate::manager::{self, Options};
use crate::targets::{Selection, Target, listed, names};
use crate::transaction;

/// A list longer than this is given as a count.
const SHORT_LIST: usize = 10;

fn predicted(database: &Database, upgrades: &BTreeMap<String, String>) -> Map {
    upgrades
        .iter()
        .map(|(name, new)| (name, old_and_new(joined(&database.installed, name), new)))
        .collect()
}

/// Keeps packages installed at the newest versions that the repositories have.
#[salt::function]
pub fn latest(packages: Packages, installing: Installing, extra: Extra) -> Result<Outcome> {
    extra.refuse(&UNSUPPORTED)?;
    ensure!(packages.selection.sources.is_empty(), "The \"sources\" parameter is not supported.");
    let (manager, options) = (manager::current()?, &packages.options);
    let targets = packages.selection.targets(manager, Some(&packages.name))?;
    let mut names = names(&targets);
    names.sort_unstable();
    if names.is_empty() {
        return Ok(Outcome::unchanged("No packages to install provided"));
    }
    let mut newer = (manager
        .refresh_if(installing.refresh, options)
        .and_then(|()| manager.newer(&names, options)))
    .context(
        "An error was encountered while checking the newest available version of package(s)",
    )?;
    let database = manager.database()?;
    newer.retain(|name, _| {
        names.contains(&name.as_str())
            && (!options.only_upgrade || database.installed.contains_key(name))
    });
    let current: Vec<_> = names.iter().copied().filter(|name| !newer.contains_key(*name)).collect();
    let unknown =
        current.iter().filter(|name| database.versions(name).is_empty() && !options.only_upgrade);
    let problems: Vec<_> =
        unknown.map(|name| format!("No information found for '{name}'.")).collect();
    ensure!(problems.is_empty(), "{}", problems.join(" "));
    if newer.is_empty() {
        return Ok(Outcome::unchanged(match names[..] {
            [name] => format!("Package {name} is already up-to-date"),
            _ if names.len() > SHORT_LIST => {
                format!("All {} packages are up-to-date.", names.len())
            }
            _ => format!("All packages are up-to-date ({}).", listed(&names)),
        }));
    }
    let about_current = |verb: &str, list: String| match current.len() {
        0 => None,
        1..=SHORT_LIST => Some(format!("The following packages {verb} already up-to-date: {list}")),
        count => Some(format!("{count} packages {verb} already up-to-date")),
    };
    let mut would = vec![format!(
        "The following packages would be installed/upgraded: {}",
        listed(newer.keys())
    )];
    let with_versions =
        current.iter().map(|name| format!("{name} ({})", joined(&database.installed, name)));
    would.extend(about_current("are", listed(with_versions)));
    Change::new(predicted(&database, &newer)).would(would.join("\n")).apply_with(|outcome| {
        preseed(manager, installing.debconf.as_deref())?;
        let targets: Vec<_> = newer
            .keys()
            .map(|name| Target { name: name.clone(), version: None, source: None })
            .collect();
        if !transaction::install(manager, &targets, false, &[], options)?.report(outcome) {
            return Ok(());
        }
        let now = manager.database()?;
        let (upgraded, failed): (Vec<_>, Vec<_>) =
            newer.keys().partition(|name| now.versions(name).contains(&newer[*name]));
        let mut sentences = Vec::new();
        if !failed.is_empty() {
            outcome.verdict = Verdict::Failed;
            sentences.push(format!("The following packages failed to update: {}", listed(failed)));
        }
        if !upgraded.is_empty() {
            sentences.push(format!(
                "The following packages were successfully installed/upgraded: {}",
                listed(upgraded)
            ));
        }
        sentences.extend(about_current("were", listed(&current)));
        outcome.comment = sentences.join(" ");
        Ok(())
    })
}

/// Keeps every installed package at its newest version.
#[salt::function]
pub fn uptodate(
    /// Not used.
    _name: Value,
    /// Whether to refresh the lists of packages first.
    refresh: bool,
    /// The only packages to upgrade.
    pkgs: Option<Vec<Value>>,
    upgrading: Upgrading,
    options: Options,
    extra: Extra,
) -> Result<Outcome> {
    let manager = manager::current()?;
    let (flags, is_limited) = (upgrading.flags(manager, &extra)?, pkgs.is_some());
    let targets = Selection { version: None, pkgs, sources: Vec::new() }.targets(manager, None)?;
    manager.refresh_if(Some(refresh), &options)?;
    let mut upgrades = manager.upgrades(upgrading.step(), &flags, &options)?;
    upgrades.retain(|name, _| !is_limited || targets.iter().any(|target| target.name == *name));
    if upgrades.is_empty() {
        return Ok(Outcome::unchanged("System is already up-to-date"));
    }
    let only: Vec<_> = upgrades.keys().map(String::as_str).filter(|_| is_limited).collect();
    Change::new(predicted(&*manager.database()?, &upgrades))
        .would("System update will be performed")
        .did("Upgrade ran successfully")
        .apply_with(|outcome| {
            if transaction::sweep(manager, upgrading.step(), &flags, &only, &options)?
                .report(outcome)
            {
                let missed =
                    listed(only.iter().filter(|name| !outcome.changes.contains_key(**name)));
                if !missed.is_empty() {
                    outcome.verdict = Verdict::Failed;
                    outcome.comment =
                        format!("The following package(s) failed to update: {missed}");
                }
            }
            Ok(())
        })
}
