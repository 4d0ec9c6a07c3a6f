//! systemd's units. All but [`Unit::load`] and [`running`] work while systemd is not running.

use std::collections::BTreeSet;

use salt::prelude::*;
use salt::process::{self, Command};
use salt::{fs, job};

use crate::entries;

const LOCAL_UNITS: &str = "/etc/systemd/system";
const RUNTIME_UNITS: &str = "/run/systemd/system";
const UNIT_FOLDERS: [&str; 5] = [
    LOCAL_UNITS,
    RUNTIME_UNITS,
    "/usr/local/lib/systemd/system",
    "/usr/lib/systemd/system",
    "/lib/systemd/system",
];
const UNIT_TYPES: [&str; 9] =
    ["service", "socket", "device", "mount", "automount", "swap", "target", "path", "timer"];

pub fn is_running() -> Result<bool> {
    fs::is_directory(RUNTIME_UNITS)
}

pub fn is_installed() -> bool {
    process::which("systemctl").is_some()
}

pub fn reload() -> Result<()> {
    Command::new(["systemctl", "daemon-reload"]).run().map(drop)
}

fn has_type(name: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(_, suffix)| UNIT_TYPES.contains(&suffix))
}

/// Salt's name for a unit: a service goes without its type.
fn short_name(unit: &str) -> Option<String> {
    has_type(unit).then(|| unit.strip_suffix(".service").unwrap_or(unit).into())
}

pub fn all() -> Result<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    for folder in UNIT_FOLDERS {
        names.extend(entries(folder)?.iter().filter_map(|entry| short_name(&entry.name)));
    }
    Ok(names)
}

fn listed(listing: &str, column: usize, state: &str) -> Result<BTreeSet<String>> {
    let table = Command::new(["systemctl", listing, "--full", "--plain", "--no-legend"]).run()?;
    let rows = table.lines().filter(|row| row.split_whitespace().nth(column) == Some(state));
    Ok(rows.filter_map(|row| short_name(row.split_whitespace().next()?)).collect())
}

/// The units whose files are `enabled`, `disabled` or `static`.
pub fn with_file_state(state: &str) -> Result<BTreeSet<String>> {
    listed("list-unit-files", 1, state)
}

pub fn running() -> Result<BTreeSet<String>> {
    listed("list-units", 3, "running")
}

/// A unit's full name.
pub struct Unit(String);

pub struct Status {
    pub is_known: bool,
    pub active_state: String,
}

impl Unit {
    pub fn new(name: &str) -> Self {
        Self(if has_type(name) { name.into() } else { format!("{name}.service") })
    }

    pub fn name(&self) -> &str {
        &self.0
    }

    pub fn command(&self, flag: Option<&str>, action: &str) -> Command {
        Command::new(["systemctl"]).args(flag).args([action, &self.0])
    }

    /// Whether it has a file, or is an instance of a template that has one.
    pub fn has_file(&self) -> Result<bool> {
        let template = (self.0.split_once('@').zip(self.0.rsplit_once('.')))
            .map(|((prefix, _), (_, suffix))| format!("{prefix}@.{suffix}"));
        for folder in UNIT_FOLDERS {
            for name in template.iter().chain([&self.0]) {
                if fs::symlink_metadata(&fs::join(folder, name))?.is_some() {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// All properties, unless some are named.
    pub fn properties(&self, names: &[&str]) -> Result<Map> {
        let selection = names.iter().map(|name| format!("--property={name}"));
        let said = Command::new(["systemctl", "show"]).args(selection).arg(&self.0).run()?;
        Ok(said.lines().filter_map(|line| line.split_once('=')).collect())
    }

    /// Asks systemd, after making it read the unit again if that has changed on disk.
    pub fn load(&self) -> Result<Status> {
        // A template is no unit until it is given an instance.
        if self.0.contains("@.") {
            return Ok(Status { is_known: self.has_file()?, active_state: "inactive".into() });
        }
        let ask = || self.properties(&["LoadState", "ActiveState", "NeedDaemonReload"]);
        let mut found = ask()?;
        let is_new = found["LoadState"] == "not-found"
            && (self.has_file()? || crate::scripts::exists(self.0.trim_end_matches(".service"))?);
        if (is_new || found["NeedDaemonReload"] == "yes") && !job::is_dry_run() {
            reload()?;
            found = ask()?;
        }
        let active_state = found["ActiveState"].to_string();
        // A unit whose file was removed is there for as long as it runs.
        let is_known = is_new || found["LoadState"] != "not-found" || active_state == "active";
        Ok(Status { is_known, active_state })
    }

    /// The unit that an alias stands for, which is the one that can be enabled.
    pub fn without_alias(&self) -> Result<Self> {
        for folder in UNIT_FOLDERS {
            let path = fs::join(folder, &self.0);
            if let Some(found) = fs::symlink_metadata(&path)? {
                let is_link = found.kind == fs::FileKind::Symlink;
                let target = if is_link { fs::read_link(&path)? } else { path };
                let name =
                    target.rsplit('/').next().filter(|name| has_type(name) && !name.contains("@."));
                return Ok(Self(name.unwrap_or(&self.0).into()));
            }
        }
        Ok(Self(self.0.clone()))
    }

    pub fn is_enabled(&self) -> Result<bool> {
        self.without_alias()?.command(None, "is-enabled").succeeds()
    }

    pub fn set_enabled(&self, wanted: bool) -> Result<()> {
        let action = if wanted { "enable" } else { "disable" };
        self.without_alias()?.command(None, action).run().map(drop)
    }

    pub fn is_masked(&self, runtime: bool) -> Result<bool> {
        let path = fs::join(if runtime { RUNTIME_UNITS } else { LOCAL_UNITS }, &self.0);
        let is_link = |found: fs::Metadata| found.kind == fs::FileKind::Symlink;
        Ok(fs::symlink_metadata(&path)?.is_some_and(is_link)
            && fs::read_link(&path)? == "/dev/null")
    }

    pub fn set_masked(&self, wanted: bool, runtime: bool) -> Result<()> {
        if self.is_masked(runtime)? != wanted {
            let action = if wanted { "mask" } else { "unmask" };
            self.command(runtime.then_some("--runtime"), action).run()?;
        }
        Ok(())
    }
}
