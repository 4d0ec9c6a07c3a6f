//! The boot override: a device that the server starts from in place of its usual order.

use salt::job;
use salt::prelude::*;

use crate::{Bmc, allowed, choose};

/// The device that stands for no override.
const NONE: &str = "None";
/// For a BMC that does not list its own.
const STANDARD_DEVICES: &str = "None Pxe Floppy Cd Usb Hdd BiosSetup Utilities Diags UefiShell \
    UefiTarget SDCard UefiHttp RemoteDrive UefiBootNext Recovery";

salt::choice! {
    pub enum Firmware { Uefi = "UEFI", Legacy = "Legacy" }
}

fn devices(boot: &Value) -> Vec<String> {
    let standard = || STANDARD_DEVICES.split(' ').map(String::from).collect();
    let mut devices = allowed(boot, "BootSourceOverrideTarget").unwrap_or_else(standard);
    if !devices.iter().any(|device| device == NONE) {
        devices.push(NONE.into());
    }
    devices
}

/// The boot override: its `device`, whether it is `persistent`, its `mode`, and the `allowed` devices.
#[salt::function]
pub fn boot_device(bmc: &mut Bmc) -> Result<Map> {
    let boot = &bmc.system()?["Boot"];
    let enabled = &boot["BootSourceOverrideEnabled"];
    let device = boot["BootSourceOverrideTarget"].as_str().filter(|_| enabled != "Disabled");
    let device = device.unwrap_or(NONE);
    Ok(map! {
        "device" => device,
        "persistent" => device != NONE && enabled == "Continuous",
        "mode" => &boot["BootSourceOverrideMode"],
        "allowed" => devices(boot),
    })
}

/// Sets the device that the server next starts from. It does not restart the server.
#[salt::function]
pub fn set_boot_device(
    bmc: &mut Bmc,
    /// Such as `Pxe`, `Hdd` or `Cd`. `None` ends the override.
    device: Value,
    /// Holds for every start, and not only for the next.
    persistent: bool,
    /// The firmware's mode; as it is, unless given.
    mode: Option<Firmware>,
) -> Result<bool> {
    let response = bmc.fetch_system()?;
    let (system, etag) = (response.json()?, response.etag);
    let device = choose("boot device", &device.to_string(), &devices(&system["Boot"]))?;
    let mut boot = match device.as_str() {
        NONE => map! { "BootSourceOverrideEnabled" => "Disabled" },
        _ => map! {
            "BootSourceOverrideEnabled" => if persistent { "Continuous" } else { "Once" },
            "BootSourceOverrideTarget" => device,
        },
    };
    if let Some(mode) = mode {
        boot.insert("BootSourceOverrideMode", mode.to_string());
    }
    let (path, body) = (bmc.system_path()?, map! { "Boot" => boot }.into());
    bmc.api.send("PATCH", &path, Some(&body), etag.as_deref())?.successful().map(|_| true)
}

/// Keeps the device that a server starts from. It does not restart the server.
#[salt::function]
pub fn boots_from(
    /// The device, such as `Pxe`, `Hdd` or `Cd`. `None` ends the override.
    name: Value,
    /// False holds for one start, so each run after a start sets it again.
    #[default(true)]
    persistent: bool,
    /// The firmware's mode; as it is, unless given.
    mode: Option<Firmware>,
) -> Result<Outcome> {
    let current = || job::call_with("redfish.boot_device", Vec::new(), &Map::new());
    let old = current()?.value;
    let allowed = Vec::from_value(old["allowed"].clone())?;
    let device = choose("boot device", &name.to_string(), &allowed)?;
    let mut wanted = map! { "device" => &device, "persistent" => persistent && device != NONE };
    if let Some(mode) = mode {
        wanted.insert("mode", mode.to_string());
    }
    let differences = |old: &Value, new: &Value| {
        let keys = wanted.keys().filter_map(Value::as_str).filter(|key| old[*key] != new[*key]);
        Map::from_iter(keys.map(|key| (key, map! { "old" => &old[key], "new" => &new[key] })))
    };
    let goal = Value::from(wanted.clone());
    let due = differences(&old, &goal);
    if due.is_empty() {
        return Ok(Outcome::unchanged(format!("The boot device is already {device}")));
    }
    Change::new(due)
        .would(format!("The boot device would be set to {device}"))
        .did(format!("The boot device was set to {device}"))
        .apply_with(|outcome| {
            job::call_with("redfish.set_boot_device", Vec::new(), &wanted)?;
            let new = current()?.value;
            let left = Vec::from_iter(differences(&new, &goal).keys().map(Value::to_string));
            if !left.is_empty() {
                let left = left.join(", ");
                let comment = format!("The BMC took the change, but still differs in: {left}");
                *outcome = Outcome::failed(comment).with_changes(differences(&old, &new));
            }
            Ok(())
        })
}
