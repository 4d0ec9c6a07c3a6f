use std::collections::BTreeSet;

use salt::glob;
use salt::prelude::*;

use crate::service::{Manager, Manner, Service};
use crate::systemd::Unit;
use crate::{scripts, systemd};

/// An init script's failure is `False`; systemd's is an error with its reason.
fn act(name: &str, action: &str, manner: &Manner) -> Result<bool> {
    let service = Service::find(name)?;
    let is_systemd = matches!(service.manager, Manager::Systemd(_));
    if !is_systemd && !service.is_available()? {
        return Ok(false);
    }
    let output = service.act(action, manner)?;
    ensure!(output.succeeded() || !is_systemd || action == "stop", "{}", output.complaint());
    if !output.succeeded() {
        salt::log!(Error, "cannot {action} {name}: {}", output.complaint());
    }
    Ok(output.succeeded())
}

/// Starts a service.
#[salt::function]
pub fn start(
    /// The service.
    name: String,
    manner: Manner,
) -> Result<bool> {
    act(&name, "start", &manner)
}

/// Stops a service.
#[salt::function]
pub fn stop(
    /// The service.
    name: String,
    /// Whether not to wait for systemd to finish.
    no_block: Option<bool>,
) -> Result<bool> {
    act(&name, "stop", &Manner { no_block, ..Manner::default() })
}

/// Restarts a service.
#[salt::function]
pub fn restart(
    /// The service.
    name: String,
    manner: Manner,
) -> Result<bool> {
    act(&name, "restart", &manner)
}

/// Makes a service read its config again.
#[salt::function]
pub fn reload(
    /// The service.
    name: String,
    manner: Manner,
) -> Result<bool> {
    act(&name, "reload", &manner)
}

/// Reloads a service, or restarts one that cannot reload.
#[salt::function]
pub fn force_reload(
    /// The service.
    name: String,
    manner: Manner,
) -> Result<bool> {
    act(&name, "force-reload", &manner)
}

/// Whether a service is running. For a pattern, a mapping of that for each match.
#[salt::function]
pub fn status(
    /// The service, or a pattern such as `salt*`.
    name: String,
    /// Without systemd, a pattern to look for among the processes instead of asking the init script.
    sig: Option<String>,
) -> Result<Value> {
    let is_running = |name: &str| Service::find(name)?.is_running(sig.as_deref());
    if !glob::is_pattern(&name) {
        return Ok(is_running(&name)?.into());
    }
    let matches = all()?.into_iter().filter(|found| glob::matches(&name, found));
    let answers = matches.map(|found| Ok((found.clone(), is_running(&found)?)));
    Ok(answers.collect::<Result<Map>>()?.into())
}

/// Whether a service exists.
#[salt::function]
pub fn available(
    /// The service.
    name: String,
) -> Result<bool> {
    Service::find(&name)?.is_available()
}

/// Whether there is no such service.
#[salt::function]
pub fn missing(
    /// The service.
    name: String,
) -> Result<bool> {
    Ok(!available(name)?)
}

/// Makes a service start at boot.
#[salt::function]
pub fn enable(
    /// The service.
    name: String,
    manner: Manner,
    extra: Extra,
) -> Result<bool> {
    extra.refuse(&["root"])?;
    let service = Service::find(&name)?;
    service.unmask(&manner)?;
    service.set_enabled(true).map(|()| true)
}

/// Keeps a service from starting at boot.
#[salt::function]
pub fn disable(
    /// The service.
    name: String,
    extra: Extra,
) -> Result<bool> {
    extra.refuse(&["root"])?;
    Service::find(&name)?.set_enabled(false).map(|()| true)
}

/// Whether a service starts at boot.
#[salt::function]
pub fn enabled(
    /// The service.
    name: String,
    extra: Extra,
) -> Result<bool> {
    extra.refuse(&["root"])?;
    Service::find(&name)?.is_enabled()
}

/// Whether a service does not start at boot.
#[salt::function]
pub fn disabled(
    /// The service.
    name: String,
) -> Result<bool> {
    Ok(!Service::find(&name)?.is_enabled()?)
}

/// A systemd unit's mask.
#[derive(Arguments)]
pub struct Mask {
    /// The unit.
    pub name: String,
    /// Whether this is the mask that lasts only until the next boot.
    pub runtime: bool,
}

impl Mask {
    pub fn is_set(&self) -> Result<bool> {
        Service::find(&self.name)?.unit()?.is_masked(self.runtime)
    }

    pub fn set(&self, wanted: bool) -> Result<bool> {
        Service::find(&self.name)?.unit()?.set_masked(wanted, self.runtime).map(|()| true)
    }
}

/// Masks a systemd unit, so that nothing can start it.
#[salt::function]
pub fn mask(mask: Mask) -> Result<bool> {
    mask.set(true)
}

/// Removes a systemd unit's mask.
#[salt::function]
pub fn unmask(mask: Mask) -> Result<bool> {
    mask.set(false)
}

/// Whether a systemd unit is masked.
#[salt::function]
pub fn masked(mask: Mask) -> Result<bool> {
    mask.is_set()
}

fn all() -> Result<BTreeSet<String>> {
    let mut names = scripts::all()?;
    if systemd::is_running()? {
        names.extend(systemd::all()?);
    }
    Ok(names)
}

/// Lists every service.
#[salt::function]
pub fn get_all() -> Result<Value> {
    Ok(all()?.into_iter().collect())
}

fn with_boot_setting(is_enabled: bool) -> Result<Value> {
    let (mut names, enabled) = (scripts::all()?, scripts::enabled()?);
    names.retain(|name| enabled.contains(name) == is_enabled);
    if systemd::is_running()? {
        // A unit hides the script of the same name.
        names = &names - &systemd::all()?;
        names.extend(systemd::with_file_state(if is_enabled { "enabled" } else { "disabled" })?);
    }
    Ok(names.into_iter().collect())
}

/// Lists the services that start at boot.
#[salt::function]
pub fn get_enabled() -> Result<Value> {
    with_boot_setting(true)
}

/// Lists the services that could start at boot, and do not.
#[salt::function]
pub fn get_disabled() -> Result<Value> {
    with_boot_setting(false)
}

/// Lists the systemd units that cannot be enabled or disabled.
#[salt::function]
pub fn get_static() -> Result<Value> {
    Ok(systemd::with_file_state("static")?.into_iter().collect())
}

/// Lists the systemd units that are running.
#[salt::function]
pub fn get_running() -> Result<Value> {
    Ok(systemd::running()?.into_iter().collect())
}

/// A systemd unit's properties.
#[salt::function]
pub fn show(
    /// The unit.
    name: String,
) -> Result<Map> {
    let structured = |(key, value): (Value, Value)| {
        let text = value.to_string();
        let value = match text.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) {
            Some(fields) => {
                let pairs = fields.split(" ; ").filter_map(|field| field.trim().split_once('='));
                pairs.collect::<Map>().into()
            }
            None if key == "Before" || key == "After" || key == "Wants" => {
                text.split_whitespace().collect()
            }
            None => value,
        };
        (key, value)
    };
    Ok(Unit::new(&name).properties(&[])?.into_iter().map(structured).collect())
}

/// Makes systemd read its unit files again.
#[salt::function]
pub fn systemctl_reload() -> Result<bool> {
    // A systemd that is not running has nothing to forget.
    if !offline()? {
        systemd::reload()?;
    }
    Ok(true)
}

/// Whether systemd is installed and not running.
#[salt::function]
pub fn offline() -> Result<bool> {
    Ok(systemd::is_installed() && !systemd::is_running()?)
}
