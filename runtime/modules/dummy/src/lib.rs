//! A device that exists only in memory, with the packages, services and grains of Salt's.

mod pkg;
mod service;

use salt::prelude::*;
use salt::{Device, Discover, Driver, Operations, operations};

salt::proxy_module!(Dummy);
salt::resource_module!(Dummy);
salt::state_module!(
    pkg::installed as "pkg.installed",
    pkg::removed as "pkg.removed",
    service::running as "service.running",
    service::dead as "service.dead",
    service::mod_watch as "service.mod_watch",
);

struct Dummy {
    /// Only a resource has one.
    resource_id: Option<Value>,
    /// Versions by name.
    packages: Map,
    /// Whether each runs.
    services: Map,
}

impl Discover for Dummy {
    fn discover(settings: Value) -> Result<Vec<Device>> {
        let mut settings = Map::from_value(settings).context("the type's settings")?;
        let ids = settings.remove("resource_ids").unwrap_or_default();
        if let Some(key) = settings.keys().next() {
            bail!("there is no setting '{key}'\nhint: list the devices as `resource_ids: [ID]`");
        }
        let ids = Vec::<String>::from_value(ids).context("the setting 'resource_ids'")?;
        let device = |id: String| Device { settings: map! { "resource_id" => &id }, id };
        Ok(ids.into_iter().map(device).collect())
    }
}

impl Driver for Dummy {
    const QUERIES: Operations = operations![
        pkg::list_pkgs as "pkg.list_pkgs",
        pkg::version as "pkg.version",
        service::get_all as "service.get_all",
        service::get_all as "service.list",
        service::status as "service.status",
        service::status as "service.running",
        service::enabled as "service.enabled",
    ];
    const CHANGES: Operations = operations![
        pkg::install as "pkg.install",
        pkg::remove as "pkg.remove",
        pkg::upgrade as "pkg.upgrade",
        service::start as "service.start",
        service::stop as "service.stop",
        service::restart as "service.restart",
    ];

    fn connect(mut device: Device) -> Result<Self> {
        let asks_for = |key| device.settings[key].is_truthy();
        ensure!(!asks_for("raise_minion_error"), "Raising A MinionError.");
        ensure!(!asks_for("raise_commandexec_error"), "Raising A CommandExecutionError.");
        Ok(Self {
            resource_id: device.settings.remove("resource_id"),
            packages: map! {
                "coreutils" => "1.0", "apache" => "2.4", "tinc" => "1.4", "redbull" => "999.99",
            },
            services: map! { "apache" => true, "ntp" => true, "samba" => false },
        })
    }

    fn ping(&mut self) -> Result<()> {
        Ok(())
    }

    fn grains(&mut self) -> Result<Map> {
        let mut grains = map! {
            "dummy_grain_1" => "one", "dummy_grain_2" => "two", "dummy_grain_3" => "three",
        };
        if let Some(id) = &self.resource_id {
            grains.insert("resource_id", id.clone());
        }
        Ok(grains)
    }
}
