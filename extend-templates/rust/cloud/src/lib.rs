use salt::prelude::*;
use salt::{Cloud, Device, Operations, operations};

salt::cloud_module!(Lab);

/// A real driver would keep the provider's endpoint and credentials here, and ask it.
struct Lab {
    location: String,
    machines: Map,
}

impl Cloud for Lab {
    const QUERIES: Operations = operations![list_nodes, avail_images, avail_sizes, avail_locations];
    const CHANGES: Operations = operations![create, destroy];

    fn connect(provider: Device) -> Result<Self> {
        let location = provider.settings["location"].as_str().unwrap_or("here");
        Ok(Self {
            location: location.into(),
            machines: Map::new(),
        })
    }
}

/// Lists the machines by name.
#[salt::function]
fn list_nodes(lab: &Lab) -> Map {
    lab.machines.clone()
}

/// Lists what a profile's `image` may be.
#[salt::function]
fn avail_images(_lab: &Lab) -> Map {
    map! { "debian" => map! { "id" => "debian" } }
}

/// Lists what a profile's `size` may be.
#[salt::function]
fn avail_sizes(_lab: &Lab) -> Map {
    map! { "small" => map! { "id" => "small" } }
}

/// Lists what `location` may be.
#[salt::function]
fn avail_locations(lab: &Lab) -> Map {
    map! { &lab.location => map! { "id" => &lab.location } }
}

/// Asks for a machine, and returns it without waiting for it to start.
#[salt::function]
fn create(
    lab: &mut Lab,
    name: String,
    /// The same when a request is repeated.
    token: String,
    /// The machine's profile, over its provider's config.
    settings: Map,
) -> Result<Value> {
    if let Some(machine) = lab.machines.get(name.as_str()) {
        ensure!(machine["id"] == *token, "{name} already exists");
        return Ok(machine.clone());
    }
    if settings["image"] != "debian" {
        // This kind of error tells salt-cloud that nothing was created.
        return Err(Error::invalid("the image must be debian"));
    }
    let machine = Value::from(map! {
        "id" => token,
        "image" => "debian",
        "size" => "small",
        "state" => "running",
        "private_ips" => Value::List(Vec::new()),
        "public_ips" => Value::from_iter(settings["ssh_host"].as_str()),
    });
    lab.machines.insert(name, machine.clone());
    Ok(machine)
}

/// Destroys a machine.
#[salt::function]
fn destroy(lab: &mut Lab, name: String) -> Result<bool> {
    let machine = lab.machines.remove(name.as_str());
    ensure!(machine.is_some(), "there is no machine {name}");
    Ok(true)
}
