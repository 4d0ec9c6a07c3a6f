//! The cloud driver with no cloud: a machine is any host that answers on SSH.
//!
//! It has no `list_nodes`, so salt-cloud lists what it has installed, and uninstalls on `destroy`.

use salt::prelude::*;
use salt::{Cloud, Device, Operations, operations};

salt::cloud_module!(Saltify);

struct Saltify;

impl Cloud for Saltify {
    const CHANGES: Operations = operations![create, destroy];

    fn connect(_provider: Device) -> Result<Self> {
        Ok(Self)
    }
}

/// Describes the host `ssh_host`, or else the host of that name.
#[salt::function]
fn create(_driver: &Saltify, name: String, _token: String, settings: Map) -> Result<Map> {
    for key in ["wake_on_lan_mac", "wol_sender_node", "shutdown_on_destroy"] {
        if settings[key].is_truthy() {
            return Err(Error::invalid(format!("the setting '{key}' is not supported")));
        }
    }
    let host = Option::<String>::from_value(settings["ssh_host"].clone());
    let host = host.context("the setting 'ssh_host'")?.filter(|host| !host.is_empty());
    Ok(map! {
        "id" => &name,
        "image" => &settings["profile"],
        "size" => "",
        "state" => "running",
        "private_ips" => Value::List(Vec::new()),
        "public_ips" => [host.unwrap_or(name)],
    })
}

/// Leaves the host running.
#[salt::function]
fn destroy(_driver: &Saltify, name: String) -> Map {
    map! { "Destroyed" => format!("{name} was destroyed.") }
}
