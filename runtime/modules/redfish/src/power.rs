use salt::prelude::*;
use salt::{job, system};

use crate::{Bmc, allowed, choose};

const POLL_SECONDS: f64 = 1.0;

/// The server's power: `On`, `Off`, `PoweringOn`, `PoweringOff` or `Paused`.
#[salt::function]
pub fn power_state(bmc: &mut Bmc) -> Result<String> {
    let state = bmc.system()?["PowerState"].as_str().map(String::from);
    state.context("the BMC does not tell the system's power")
}

/// Asks for a reset of any type that the BMC has, and does not wait for it.
#[salt::function]
pub fn reset(
    bmc: &mut Bmc,
    /// Such as `PowerCycle` or `Nmi`.
    r#type: String,
) -> Result<bool> {
    let system = bmc.system()?;
    let action = &system["Actions"]["#ComputerSystem.Reset"];
    let target = action["target"].as_str().context("the BMC cannot reset the system")?;
    let kind = match allowed(action, "ResetType") {
        Some(allowed) => choose("reset type", &r#type, &allowed)?,
        None => r#type,
    };
    let body = map! { "ResetType" => kind }.into();
    bmc.api.send("POST", target, Some(&body), None)?.successful().map(|_| true)
}

/// Powers the server on, unless it is on. It does not wait.
#[salt::function]
pub fn power_on(bmc: &mut Bmc) -> Result<bool> {
    Ok(power_state(bmc)? == "On" || reset(bmc, "On".into())?)
}

/// Shuts the server down, unless it is off. It does not wait.
#[salt::function]
pub fn power_off(
    bmc: &mut Bmc,
    /// Cuts the power without asking the operating system.
    force: bool,
) -> Result<bool> {
    let kind = if force { "ForceOff" } else { "GracefulShutdown" };
    Ok(power_state(bmc)? == "Off" || reset(bmc, kind.into())?)
}

/// Restarts the server. It does not wait.
#[salt::function]
pub fn reboot(
    bmc: &mut Bmc,
    /// Resets it without asking the operating system.
    force: bool,
) -> Result<bool> {
    reset(bmc, if force { "ForceRestart" } else { "GracefulRestart" }.into())
}

#[derive(Arguments)]
pub struct Wait {
    /// Not used.
    _name: Option<String>,
    /// The seconds to wait for the power to change.
    #[default(300)]
    timeout: u32,
}

/// `ask` is told whether the server is already on its way.
fn reach(wanted: &str, wait: &Wait, ask: impl FnOnce(bool) -> Result<()>) -> Result<Outcome> {
    let state = || job::call_with("redfish.power_state", Vec::new(), &Map::new());
    let (old, word) = (state()?.value, wanted.to_lowercase());
    if old == wanted {
        return Ok(Outcome::unchanged(format!("The server is already {word}")));
    }
    let changes = |new: &Value| map! { "power_state" => map! { "old" => &old, "new" => new } };
    Change::new(changes(&wanted.into()))
        .would(format!("The server would be powered {word}"))
        .did(format!("The server was powered {word}"))
        .apply_with(|outcome| {
            ask(old == format!("Powering{wanted}").as_str())?;
            let deadline = system::now() + f64::from(wait.timeout);
            loop {
                // A BMC may not answer for a while when the power changes.
                let problem = match state() {
                    Ok(now) if now.value == wanted => return Ok(()),
                    Ok(now) => format!("it is {}", now.value),
                    Err(error) => error.message,
                };
                if system::now() >= deadline {
                    let seconds = wait.timeout;
                    *outcome = Outcome::failed(format!(
                        "The server was asked to power {word}, but after {seconds} s: {problem}"
                    ));
                    return Ok(());
                }
                system::sleep(POLL_SECONDS)?;
            }
        })
}

/// Keeps a server on.
#[salt::function]
pub fn powered_on(wait: Wait) -> Result<Outcome> {
    reach("On", &wait, |is_under_way| match is_under_way {
        true => Ok(()),
        false => job::call_with("redfish.power_on", Vec::new(), &Map::new()).map(drop),
    })
}

/// Keeps a server off.
#[salt::function]
pub fn powered_off(
    wait: Wait,
    /// Cuts the power without asking the operating system.
    force: bool,
) -> Result<Outcome> {
    reach("Off", &wait, |is_under_way| match is_under_way && !force {
        true => Ok(()),
        false => job::call("redfish.power_off", [force]).map(drop),
    })
}
