//! The execution functions that change packages.

use salt::job;
use salt::prelude::*;

use crate::manager::{self, Manager, Options, Step};
use crate::targets::{Selection, names};
use crate::{apt, transaction};

/// Arguments of installing that Salt acts on.
pub const UNSUPPORTED: [&str; 5] = ["advisory_ids", "branch", "diff_attr", "pkg_verify", "beacon"];

/// Downloads the repositories' lists of packages.
#[salt::function]
pub fn refresh_db(
    /// apt: seconds for which the last refresh is good enough.
    cache_valid_time: Option<f64>,
    /// Whether a repository that cannot be reached is an error.
    failhard: bool,
    options: Options,
    _ignored: Extra,
) -> Result<Value> {
    manager::current()?.refresh(&Options { cache_valid_time, ..options }, failhard)
}

/// Answers a package's questions before it is installed.
pub fn preseed(manager: &dyn Manager, debconf: Option<&str>) -> Result<()> {
    if let Some(path) = debconf.filter(|_| manager.is_apt()) {
        ensure!(
            job::call("debconf.set_file", [path])?.is_truthy(),
            "cannot load the answers in {path}"
        );
    }
    Ok(())
}

fn download_flag(manager: &dyn Manager, is_wanted: bool) -> Option<String> {
    is_wanted.then(|| if manager.is_apt() { "--download-only" } else { "--downloadonly" }.into())
}

/// Installs packages, and gives the old and new version of each that changed.
#[salt::function]
pub fn install(
    /// The package, or several with commas between them.
    name: Option<String>,
    /// Whether to refresh the lists of packages first.
    refresh: bool,
    options: Options,
    selection: Selection,
    /// apt: a path or URL of answers for debconf.
    debconf: Option<String>,
    /// Whether to install again what is already there.
    reinstall: bool,
    /// Whether only to download the packages.
    downloadonly: bool,
    extra: Extra,
) -> Result<Map> {
    extra.refuse(&UNSUPPORTED)?;
    let manager = manager::current()?;
    let mut targets = selection.targets(manager, name.as_deref())?;
    targets.iter_mut().try_for_each(|target| target.fetch(manager, &options))?;
    manager.refresh_if(Some(refresh), &options)?;
    preseed(manager, debconf.as_deref())?;
    let flag = download_flag(manager, downloadonly);
    transaction::install(manager, &targets, reinstall, flag.as_slice(), &options)?.into_changes()
}

#[derive(Arguments)]
pub struct Removal {
    /// The package, or several with commas between them. `*` stands for any text.
    name: Option<String>,
    /// Packages in place of `name`.
    pkgs: Option<Vec<Value>>,
    /// The versions of `name` to remove. By default, any.
    version: Option<String>,
    options: Options,
}

impl Removal {
    fn perform(self, step: Step) -> Result<Map> {
        let manager = manager::current()?;
        let selection = Selection { version: self.version, pkgs: self.pkgs, sources: Vec::new() };
        let targets = selection.targets(manager, self.name.as_deref())?;
        transaction::remove(manager, &targets, step, &self.options)?.into_changes()
    }
}

/// Removes packages, and keeps their config files.
#[salt::function]
pub fn remove(removal: Removal, _ignored: Extra) -> Result<Map> {
    removal.perform(Step::Remove)
}

/// Removes packages, with their config files.
#[salt::function]
pub fn purge(removal: Removal, _ignored: Extra) -> Result<Map> {
    removal.perform(Step::Purge)
}

/// How to upgrade.
#[derive(Arguments)]
pub struct Upgrading {
    /// apt: whether packages may be added and removed.
    dist_upgrade: bool,
    /// apt: whether packages may be downgraded.
    allow_downgrades: bool,
    /// Whether only to download the packages.
    downloadonly: bool,
    /// Another name for `downloadonly`.
    download_only: bool,
    /// dnf: whether to upgrade only what has a security advisory.
    security: bool,
    /// dnf: packages to leave alone.
    exclude: Vec<String>,
}

impl Upgrading {
    pub fn step(&self) -> Step {
        if self.dist_upgrade { Step::FullUpgrade } else { Step::Upgrade }
    }

    /// Salt gives dnf every further argument as an option.
    pub fn flags(&self, manager: &dyn Manager, extra: &Extra) -> Result<Vec<String>> {
        let mut flags =
            Vec::from_iter(download_flag(manager, self.downloadonly || self.download_only));
        if manager.is_apt() {
            flags.extend(self.allow_downgrades.then(|| "--allow-downgrades".into()));
        } else {
            let keys = extra.0.keys().filter_map(Value::as_str);
            extra.refuse(
                &keys
                    .filter(|key| {
                        !["normalize", "obsoletes"].contains(key) && !key.starts_with("__")
                    })
                    .collect::<Vec<_>>(),
            )?;
            flags.extend(self.security.then(|| "--security".into()));
            flags.extend(self.exclude.iter().map(|name| format!("--exclude={name}")));
            flags.extend(
                (extra.0["obsoletes"].as_bool() == Some(false))
                    .then(|| "--setopt=obsoletes=0".into()),
            );
        }
        Ok(flags)
    }
}

/// Upgrades packages, and gives the old and new version of each that changed.
#[salt::function]
pub fn upgrade(
    /// Whether to refresh the lists of packages first.
    #[default(true)]
    refresh: bool,
    upgrading: Upgrading,
    /// The only package to upgrade.
    name: Option<String>,
    /// The only packages to upgrade.
    pkgs: Option<Vec<Value>>,
    options: Options,
    extra: Extra,
) -> Result<Map> {
    let manager = manager::current()?;
    let flags = upgrading.flags(manager, &extra)?;
    let targets =
        Selection { version: None, pkgs, sources: Vec::new() }.targets(manager, name.as_deref())?;
    manager.refresh_if(Some(refresh), &options)?;
    transaction::sweep(manager, upgrading.step(), &flags, &names(&targets), &options)?
        .into_changes()
}

/// Removes the packages that were installed only for others which are gone.
#[salt::function]
pub fn autoremove(
    /// apt: whether only to list them.
    list_only: bool,
    /// apt: whether to remove their config files too.
    purge: bool,
) -> Result<Value> {
    let (manager, options) = (manager::current()?, Options::default());
    if list_only {
        ensure!(manager.is_apt(), "'list_only' needs apt");
        return Ok(apt::rehearse("autoremove", "Remv ", &options)?.into_keys().collect());
    }
    let flag = (purge && manager.is_apt()).then(|| "--purge".into());
    Ok(transaction::sweep(manager, Step::Autoremove, flag.as_slice(), &[], &options)?
        .into_changes()?
        .into())
}
