//! One service, whatever manages it.

use salt::job;
use salt::prelude::*;
use salt::process::{self, Output};

use crate::scripts;
use crate::systemd::{self, Unit};

/// How systemd is to act. Init scripts have no use for these.
#[derive(Arguments, Default)]
pub struct Manner {
    /// Whether not to wait for systemd to finish. By default only stopping or restarting the minion does not wait.
    pub no_block: Option<bool>,
    /// Whether to unmask the unit first.
    pub unmask: bool,
    /// Whether to remove a mask that lasts until the next boot first.
    pub unmask_runtime: bool,
}

pub enum Manager {
    Systemd(systemd::Status),
    Script,
    /// systemd is installed and not running, and there is no script to use in its place.
    OfflineSystemd,
    Nothing,
}

pub struct Service {
    pub name: String,
    pub manager: Manager,
    unit: Unit,
}

/// systemd's own way to say that this is an image being built, where nothing must start.
fn is_declared_offline() -> bool {
    let is_set = |value: String| bool::from_value(value.into()).unwrap_or(false);
    process::variables().into_iter().any(|(name, value)| name == "SYSTEMD_OFFLINE" && is_set(value))
}

impl Service {
    pub fn find(name: &str) -> Result<Self> {
        let name = name.trim();
        let is_plain = !name.is_empty() && !name.starts_with(['-', '.']) && !name.contains('/');
        ensure!(is_plain, "{name:?} is not the name of a service");
        let unit = Unit::new(name);
        let script = name.strip_suffix(".service").unwrap_or(name);
        let (name, manager) = if systemd::is_running()? {
            (name, Manager::Systemd(unit.load()?))
        } else if scripts::exists(script)? && !is_declared_offline() {
            (script, Manager::Script)
        } else if systemd::is_installed() {
            (name, Manager::OfflineSystemd)
        } else {
            (name, Manager::Nothing)
        };
        Ok(Self { name: name.into(), manager, unit })
    }

    pub fn unit(&self) -> Result<&Unit> {
        ensure!(systemd::is_installed(), "Service masking not available on this minion");
        Ok(&self.unit)
    }

    pub fn is_available(&self) -> Result<bool> {
        match &self.manager {
            Manager::Systemd(status) => Ok(status.is_known),
            Manager::Script => Ok(true),
            Manager::OfflineSystemd => Ok(self.unit.has_file()? || scripts::exists(&self.name)?),
            Manager::Nothing => Ok(false),
        }
    }

    /// Under systemd, this is as it was when the service was found.
    pub fn is_running(&self, signature: Option<&str>) -> Result<bool> {
        match (&self.manager, signature.filter(|signature| !signature.is_empty())) {
            (Manager::Systemd(status), _) => {
                Ok(["active", "reloading", "refreshing"].contains(&status.active_state.as_str()))
            }
            (_, Some(signature)) => Ok(job::call("status.pid", [signature])?.is_truthy()),
            (Manager::Script, None) => scripts::command(&self.name, "status").succeeds(),
            (_, None) => Ok(false),
        }
    }

    /// A unit that is starting, or waiting to start again after a crash, is neither running nor dead.
    pub fn is_dead(&self, signature: Option<&str>) -> Result<bool> {
        let is_starting = matches!(&self.manager, Manager::Systemd(status) if status.active_state == "activating");
        Ok(!is_starting && !self.is_running(signature)?)
    }

    pub fn is_enabled(&self) -> Result<bool> {
        match self.manager {
            Manager::Script => Ok(scripts::enabled()?.contains(&self.name)),
            Manager::Systemd(_) | Manager::OfflineSystemd => self.unit.is_enabled(),
            Manager::Nothing => Ok(false),
        }
    }

    pub fn set_enabled(&self, wanted: bool) -> Result<()> {
        match self.manager {
            Manager::Script => scripts::set_enabled(&self.name, wanted),
            Manager::Systemd(_) | Manager::OfflineSystemd => self.unit.set_enabled(wanted),
            Manager::Nothing => bail!("{}", self.not_available()),
        }
    }

    pub fn not_available(&self) -> String {
        format!("The named service {} is not available", self.name)
    }

    pub fn unmask(&self, manner: &Manner) -> Result<()> {
        for (is_wanted, runtime) in [(manner.unmask, false), (manner.unmask_runtime, true)] {
            if is_wanted {
                self.unit.set_masked(false, runtime)?;
            }
        }
        Ok(())
    }

    pub fn waits_for(&self, action: &str, manner: &Manner) -> bool {
        // The minion cannot wait for its own end.
        let ends_minion =
            self.unit.name() == "salt-minion.service" && ["stop", "restart"].contains(&action);
        !matches!(self.manager, Manager::Systemd(_)) || !manner.no_block.unwrap_or(ends_minion)
    }

    /// Does `start`, `stop`, `restart`, `reload` or `force-reload`.
    pub fn act(&self, action: &str, manner: &Manner) -> Result<Output> {
        if action != "stop" {
            self.unmask(manner)?;
        }
        match self.manager {
            Manager::Systemd(_) => {
                let flag = (!self.waits_for(action, manner)).then_some("--no-block");
                self.unit.command(flag, action).output()
            }
            Manager::Script => scripts::command(&self.name, action).merge_errors(true).output(),
            Manager::OfflineSystemd if self.is_available()? => {
                bail!("cannot {action} {} while systemd is not running", self.name)
            }
            _ => bail!("{}", self.not_available()),
        }
    }
}
