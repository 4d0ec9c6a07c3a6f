//! What a package manager must do, and what running any of them has in common.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use salt::prelude::*;
use salt::process::{self, Command};
use salt::{accounts, fs, job};
use salt_repositories::{Family, family};

use crate::apt::Apt;
use crate::database::{Database, Stamp, Versions};
use crate::dnf::Dnf;
use crate::version::Order;

/// How the package manager is to work. Each ignores what is meant for the other.
#[derive(Arguments, Default)]
pub struct Options {
    /// With apt, the release to prefer, such as `bookworm-backports`. With dnf, the only repository to use.
    pub fromrepo: Option<String>,
    /// Whether to accept packages without a good signature.
    pub skip_verify: bool,
    /// Another name for `fromrepo`.
    pub repo: Option<String>,
    /// Whether to compare versions without their epochs. By default that is so for `==` and `!=` with no epoch.
    pub ignore_epoch: Option<bool>,
    /// Environment variables for the package manager.
    pub env: Map,
    /// The environment of `salt://` sources.
    pub saltenv: Option<String>,
    /// apt: whether to install recommended packages too.
    pub install_recommends: Option<bool>,
    /// apt: whether only to upgrade, and install nothing new.
    pub only_upgrade: bool,
    /// apt: whether a package's config files replace those that were edited.
    pub force_conf_new: bool,
    /// apt: whether to go on even if that downgrades, removes essential packages or changes held ones.
    pub force_yes: bool,
    /// apt: seconds for which the last refresh is good enough.
    pub cache_valid_time: Option<f64>,
    /// dnf: repositories to use as well.
    pub enablerepo: Vec<String>,
    /// dnf: repositories not to use.
    pub disablerepo: Vec<String>,
    /// dnf: whose `exclude` settings to ignore: `all`, `main` or a repository.
    pub disableexcludes: Option<String>,
    /// dnf: settings, each as `NAME=VALUE`.
    pub setopt: Vec<String>,
    /// dnf: whether a held package may change its version. With apt, one that is named always may.
    pub update_holds: bool,
}

/// Formulas leave a text argument out by giving it as empty or false.
pub fn is_set(text: &str) -> bool {
    !text.is_empty() && text != "False"
}

impl Options {
    pub fn repository(&self) -> Option<&str> {
        [&self.fromrepo, &self.repo]
            .into_iter()
            .flatten()
            .map(String::as_str)
            .find(|name| is_set(name))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    Install,
    Downgrade,
    Reinstall,
    Remove,
    Purge,
    Autoremove,
    Upgrade,
    /// An upgrade that may add and remove packages.
    FullUpgrade,
}

pub trait Manager {
    fn database(&self) -> Result<Rc<Database>>;
    fn order(&self) -> Order;
    /// The name without an architecture, if that is the machine's own.
    fn normalize(&self, name: &str) -> Result<String>;
    /// Whether an installed package answers to this name.
    fn is_provided(&self, name: &str) -> Result<bool>;
    fn owner(&self, path: &str) -> Result<String>;
    fn files(&self, name: &str) -> Result<Vec<String>>;
    /// The name and version in a package file.
    fn inspect(&self, path: &str) -> Result<(String, String)>;

    /// The files, and folders of them, that name the repositories.
    fn repository_paths(&self) -> &'static [&'static str];
    fn download_lists(&self, options: &Options, is_strict: bool) -> Result<Value>;
    /// The version that installing each would give, for those that the repositories have.
    fn candidates(&self, names: &[&str], options: &Options) -> Result<BTreeMap<String, String>>;
    /// Every version in the repositories, of every package unless some are named.
    fn available(&self, names: &[&str], options: &Options) -> Result<Versions>;
    fn upgrades(
        &self,
        step: Step,
        flags: &[String],
        options: &Options,
    ) -> Result<BTreeMap<String, String>>;

    /// The argument for one version of a package.
    fn pinned(&self, name: &str, version: &str) -> String;
    /// Takes a step, and gives what was said if that failed. `flags` are the package manager's own.
    fn perform(
        &self,
        step: Step,
        flags: &[String],
        targets: &[String],
        options: &Options,
    ) -> Result<Option<String>>;

    fn holds(&self) -> Result<Vec<String>>;
    fn set_hold(&self, name: &str, is_held: bool) -> Result<()>;
    fn is_apt(&self) -> bool;
}

pub fn current() -> Result<&'static dyn Manager> {
    Ok(match family()? {
        Family::Debian => &Apt,
        Family::RedHat => &Dnf,
    })
}

/// Has the minion's environment, for its proxies, but for what would change which programs run or their words.
pub fn command(argv: impl IntoIterator<Item = impl AsRef<str>>, options: &Options) -> Command {
    let is_fixed = |name: &str| ["PATH", "HOME", "LANGUAGE", "LC_ALL"].contains(&name);
    let inherited = process::variables().into_iter().filter(|(name, _)| !is_fixed(name));
    let given = options.env.iter().map(|(name, value)| (name.to_string(), value.to_string()));
    inherited
        .chain(given)
        .fold(Command::new(argv), |command, (name, value)| command.variable(&name, &value))
}

/// Under systemd it gets a scope of its own, so that a package which restarts the minion does not kill it.
pub fn changing_command(program: &str, options: &Options) -> Result<Command> {
    let has_scope = fs::is_directory("/run/systemd/system")?
        && accounts::own_ids().0 == 0
        && job::config::<Option<bool>>("systemd.scope")?.unwrap_or(true);
    let scope: &[&str] = if has_scope { &["systemd-run", "--scope", "--quiet"] } else { &[] };
    Ok(command(scope, options).arg(program))
}

thread_local! {
    /// The repositories as they were at this job's last refresh.
    static REFRESHED: RefCell<Option<Stamp>> = const { RefCell::new(None) };
}

impl dyn Manager {
    fn repository_stamp(&self) -> Result<Stamp> {
        let mut files = Vec::new();
        for path in self.repository_paths() {
            if fs::symlink_metadata(path)?
                .is_some_and(|found| found.kind == fs::FileKind::Directory)
            {
                files.extend(
                    fs::list_directory(path)?.iter().map(|entry| fs::join(path, &entry.name)),
                );
            } else {
                files.push((*path).into());
            }
        }
        Stamp::of(&files)
    }

    pub fn refresh(&self, options: &Options, is_strict: bool) -> Result<Value> {
        let stamp = self.repository_stamp()?;
        // One failure is enough: the job's other states go on with the lists that there are.
        REFRESHED.set(Some(stamp));
        self.download_lists(options, is_strict)
    }

    /// Refreshes if `wanted` is true. If it is not set, that is once a job, and after each change of repositories.
    pub fn refresh_if(&self, wanted: Option<bool>, options: &Options) -> Result<()> {
        let is_due = match wanted {
            Some(wanted) => wanted,
            None => {
                let stamp = Some(self.repository_stamp()?);
                REFRESHED.with_borrow(|refreshed| *refreshed != stamp)
            }
        };
        if is_due {
            self.refresh(options, false)?;
        }
        Ok(())
    }

    /// The candidates that are newer than anything installed.
    pub fn newer(&self, names: &[&str], options: &Options) -> Result<BTreeMap<String, String>> {
        let (mut candidates, database) = (self.candidates(names, options)?, self.database()?);
        candidates.retain(|name, candidate| {
            database.versions(name).iter().all(|version| self.order()(version, candidate).is_lt())
        });
        Ok(candidates)
    }

    /// Newest first.
    pub fn sorted_available(&self, names: &[&str], options: &Options) -> Result<Versions> {
        let mut available = self.available(names, options)?;
        for versions in available.values_mut() {
            versions.sort_by(|left, right| self.order()(right, left));
            versions.dedup();
        }
        Ok(available)
    }
}
