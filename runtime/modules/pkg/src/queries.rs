//! The execution functions that only look.

use std::collections::{BTreeMap, BTreeSet};

use salt::glob;
use salt::prelude::*;

use crate::database::Versions;
use crate::manager::{self, Options, Step};
use crate::targets::checked_name;
use crate::version::without_epoch;

/// The answer alone for one name, and a mapping for several.
fn one_or_many(answers: Map) -> Value {
    match answers.len() {
        0 => "".into(),
        1 => answers.into_iter().next().map(|(_, answer)| answer).into(),
        _ => answers.into(),
    }
}

fn shown(versions: &[String], as_list: bool) -> Value {
    if as_list { versions.iter().collect() } else { versions.join(",").into() }
}

/// The installed version of a package, or empty text. For several, or a pattern, a mapping of those.
#[salt::function]
pub fn version(
    /// The packages. `*` stands for any text.
    names: Rest<String>,
    /// Whether to give a list of versions instead of text.
    versions_as_list: bool,
    _ignored: Extra,
) -> Result<Value> {
    let manager = manager::current()?;
    let (database, mut answers) = (manager.database()?, Map::new());
    for name in &names.0 {
        if name.contains('*') {
            for (found, versions) in
                database.installed.iter().filter(|(found, _)| glob::matches(name, found))
            {
                answers.insert(found, shown(versions, versions_as_list));
            }
        } else {
            answers.insert(
                name,
                shown(database.versions(&manager.normalize(name)?), versions_as_list),
            );
        }
    }
    let is_mapping = names.0.is_empty() || names.0.iter().any(|name| name.contains('*'));
    Ok(if is_mapping { answers.into() } else { one_or_many(answers) })
}

/// The version that a package could be installed or upgraded to, or empty text. For several, a mapping of those.
#[salt::function]
pub fn latest_version(
    /// The packages.
    names: Rest<String>,
    /// Whether to refresh the lists of packages first. By default, once a job.
    refresh: Option<bool>,
    /// apt: whether to give the version even if it is installed.
    show_installed: bool,
    options: Options,
    _ignored: Extra,
) -> Result<Value> {
    let manager = manager::current()?;
    let checked =
        names.0.iter().map(|name| checked_name(manager, name)).collect::<Result<Vec<_>>>()?;
    let checked: Vec<_> = checked.iter().map(String::as_str).collect();
    if checked.is_empty() {
        return Ok("".into());
    }
    manager.refresh_if(refresh, &options)?;
    let found = if show_installed {
        manager.candidates(&checked, &options)
    } else {
        manager.newer(&checked, &options)
    }?;
    let versions = checked.iter().map(|name| found.get(*name).cloned().unwrap_or_default());
    Ok(one_or_many(names.0.iter().zip(versions).collect()))
}

/// Whether a newer version of a package can be installed.
#[salt::function]
pub fn upgrade_available(
    /// The package.
    name: String,
    /// Whether to refresh the lists of packages first. By default, once a job.
    refresh: Option<bool>,
    options: Options,
    ignored: Extra,
) -> Result<bool> {
    Ok(latest_version(Rest(vec![name]), refresh, false, options, ignored)?.is_truthy())
}

/// A mapping of each installed package to its version.
#[salt::function]
pub fn list_pkgs(
    /// Whether to give lists of versions instead of text.
    versions_as_list: bool,
    /// apt: whether to list instead those of which only config files are left.
    removed: bool,
    /// apt: whether to list only those that are marked to be purged.
    purge_desired: bool,
    extra: Extra,
) -> Result<Map> {
    extra.refuse(&["attr"])?;
    let database = manager::current()?.database()?;
    let list = if removed { &database.removed } else { &database.installed };
    let is_wanted = |name: &String| {
        !purge_desired
            || database.selections.get(name).is_some_and(|selection| selection == "purge")
    };
    let wanted = list.iter().filter(|(name, _)| is_wanted(name));
    Ok(wanted.map(|(name, versions)| (name, shown(versions, versions_as_list))).collect())
}

/// A mapping of packages to the versions that the repositories have, newest first.
#[salt::function]
pub fn list_repo_pkgs(
    /// The packages, or patterns. By default, all.
    names: Rest<String>,
    options: Options,
    extra: Extra,
) -> Result<Value> {
    extra.refuse(&["byrepo", "cacheonly"])?;
    let manager = manager::current()?;
    let names =
        names.0.iter().map(|name| checked_name(manager, name)).collect::<Result<Vec<_>>>()?;
    let names: Vec<_> = names.iter().map(String::as_str).collect();
    Ok(manager.sorted_available(&names, &options)?.into())
}

/// A mapping of each package that can be upgraded to its new version.
#[salt::function]
pub fn list_upgrades(
    /// Whether to refresh the lists of packages first.
    #[default(true)]
    refresh: bool,
    /// apt: whether to count upgrades that add or remove packages.
    #[default(true)]
    dist_upgrade: bool,
    options: Options,
    _ignored: Extra,
) -> Result<BTreeMap<String, String>> {
    let manager = manager::current()?;
    manager.refresh_if(Some(refresh), &options)?;
    manager.upgrades(if dist_upgrade { Step::FullUpgrade } else { Step::Upgrade }, &[], &options)
}

/// -1, 0 or 1, as the first version is older than, equal to or newer than the second.
#[salt::function]
pub fn version_cmp(
    /// The first version.
    pkg1: String,
    /// The second version.
    pkg2: String,
    /// Whether to leave their epochs out.
    ignore_epoch: bool,
    _ignored: Extra,
) -> Result<i32> {
    let [left, right] = [&pkg1, &pkg2]
        .map(|version| if ignore_epoch { without_epoch(version) } else { version }.trim());
    // Empty text is how `pkg.version` says "not installed", which is older than anything.
    let order = if left.is_empty() || right.is_empty() {
        left.cmp(right)
    } else {
        manager::current()?.order()(left, right)
    };
    Ok(order as i32)
}

/// A package's name without its architecture, if that is the machine's own.
#[salt::function]
pub fn normalize_name(
    /// The name.
    name: String,
) -> Result<String> {
    manager::current()?.normalize(&name)
}

/// The package that a file belongs to, or empty text. For several, a mapping of those.
#[salt::function]
pub fn owner(
    /// The files.
    paths: Rest<String>,
    _ignored: Extra,
) -> Result<Value> {
    let manager = manager::current()?;
    let owners = paths.0.iter().map(|path| Ok((path, manager.owner(path)?)));
    owners.collect::<Result<_>>().map(one_or_many)
}

fn files_of(mut names: Vec<String>) -> Result<Versions> {
    let manager = manager::current()?;
    if names.is_empty() {
        names = manager.database()?.installed.keys().cloned().collect();
    }
    names
        .into_iter()
        .map(|name| Ok((name.clone(), manager.files(&checked_name(manager, &name)?)?)))
        .collect()
}

/// The files of installed packages, as one list under `files`.
#[salt::function]
pub fn file_list(
    /// The packages. By default, all.
    packages: Rest<String>,
    _ignored: Extra,
) -> Result<Map> {
    let files: BTreeSet<_> = files_of(packages.0)?.into_values().flatten().collect();
    Ok(map! { "errors" => Value::List(Vec::new()), "files" => Value::from_iter(files) })
}

/// The files of installed packages, as a list for each under `packages`.
#[salt::function]
pub fn file_dict(
    /// The packages. By default, all.
    packages: Rest<String>,
    _ignored: Extra,
) -> Result<Map> {
    Ok(map! { "errors" => Value::List(Vec::new()), "packages" => files_of(packages.0)? })
}
