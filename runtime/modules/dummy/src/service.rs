use salt::job;
use salt::prelude::*;

use crate::Dummy;

#[derive(Arguments)]
pub struct Service {
    /// The service.
    name: String,
    /// Not used: the device has no processes.
    _sig: Option<String>,
}

/// The names of the services.
#[salt::function]
pub fn get_all(device: &Dummy) -> Value {
    device.services.keys().cloned().collect()
}

/// Whether a service runs.
#[salt::function]
pub fn status(device: &Dummy, service: Service) -> bool {
    device.services[service.name.as_str()].is_truthy()
}

/// Whether a service starts at boot, as only `redbull` does.
#[salt::function]
pub fn enabled(_device: &Dummy, service: Service) -> bool {
    service.name == "redbull"
}

/// Starts a service, which need not have existed.
#[salt::function]
pub fn start(device: &mut Dummy, service: Service) -> &'static str {
    device.services.insert(service.name, true);
    "running"
}

/// Stops a service.
#[salt::function]
pub fn stop(device: &mut Dummy, service: Service) -> &'static str {
    device.services.insert(service.name, false);
    "stopped"
}

/// Restarts a service, which changes nothing.
#[salt::function]
pub fn restart(_device: &Dummy, _service: Service) -> bool {
    true
}

fn runs(name: &str) -> Result<bool> {
    Ok(job::call("service.status", [name])?.is_truthy())
}

/// Keeps a dummy device's service running.
#[salt::function]
pub fn running(service: Service) -> Result<Outcome> {
    let name = service.name;
    if runs(&name)? {
        return Ok(Outcome::unchanged(format!("The service {name} is already running")));
    }
    Change::new(map! { &name => true })
        .would(format!("Service {name} is set to start"))
        .did(format!("Started service {name}"))
        .apply(|| job::call("service.start", [&name]))
}

/// Keeps a dummy device's service stopped.
#[salt::function]
pub fn dead(service: Service) -> Result<Outcome> {
    let name = service.name;
    if !runs(&name)? {
        return Ok(Outcome::unchanged(format!("The service {name} is already dead")));
    }
    Change::new(map! { &name => true })
        .would(format!("Service {name} is set to be killed"))
        .did(format!("Service {name} was killed"))
        .apply(|| job::call("service.stop", [&name]))
}

/// Restarts a dummy device's running service when something that it watches has changed.
#[salt::function]
pub fn mod_watch(
    service: Service,
    /// The function of the state that watches.
    sfun: String,
) -> Result<Outcome> {
    if sfun == "dead" {
        return dead(service);
    }
    Change::new(map! { &service.name => true })
        .would("Service is set to be restarted")
        .did("Service restarted")
        .apply(|| job::call("service.restart", [&service.name]))
}
