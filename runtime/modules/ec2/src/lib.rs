//! The cloud driver for Amazon EC2. A machine is an instance, named by its `Name` tag.

mod api;
mod instances;
mod launch;
mod signature;
mod xml;

use salt::prelude::*;
use salt::{Cloud, Device, Operations, operations};

use self::api::Api;
use self::instances::{Instance, filter};

salt::cloud_module!(Api);

impl Cloud for Api {
    const QUERIES: Operations = operations![
        list_nodes,
        list_nodes_full,
        show_instance,
        avail_images,
        avail_sizes,
        avail_locations
    ];
    const CHANGES: Operations = operations![create, destroy, start, stop, reboot];

    fn connect(provider: Device) -> Result<Self> {
        Self::new(&provider.settings)
    }
}

fn setting<T: FromValue>(settings: &Map, key: &str) -> Result<T> {
    T::from_value(settings[key].clone()).context(format!("the setting '{key}'"))
}

/// Lists the instances that are not terminated.
#[salt::function]
fn list_nodes(api: &Api) -> Result<Map> {
    instances::by_name(api, Instance::brief)
}

/// Lists them with all that EC2 says of each.
#[salt::function]
fn list_nodes_full(api: &Api) -> Result<Map> {
    instances::by_name(api, Instance::full)
}

/// Gives all that EC2 says of one instance, or null if it does not list it.
#[salt::function]
fn show_instance(api: &Api, _name: String, id: String) -> Result<Option<Map>> {
    Ok(instances::living(api, Some(filter("instance-id", &id)))?.first().map(Instance::full))
}

/// Lists images by id.
#[salt::function]
fn avail_images(
    api: &Api,
    /// An account's number, `self` or `amazon`.
    #[default("amazon")]
    owner: String,
) -> Result<Map> {
    let parameters = map! { "Owner" => [owner], "MaxResults" => 1000 };
    let shown = ["imageId", "name", "description", "architecture", "creationDate"];
    let entry = |image: &Value| {
        (image["imageId"].clone(), Map::from_iter(shown.map(|key| (key, &image[key]))))
    };
    Ok(Map::from_iter(api.list("DescribeImages", parameters, "imagesSet", entry)?))
}

/// Lists the region's types of instance.
#[salt::function]
fn avail_sizes(api: &Api) -> Result<Map> {
    let entry = |size: &Value| {
        let facts = map! {
            "id" => &size["instanceType"],
            "cores" => &size["vCpuInfo"]["defaultVCpus"],
            "ram" => format!("{} MiB", size["memoryInfo"]["sizeInMiB"]),
        };
        (size["instanceType"].clone(), facts)
    };
    let parameters = map! { "MaxResults" => 100 };
    Ok(Map::from_iter(api.list("DescribeInstanceTypes", parameters, "instanceTypeSet", entry)?))
}

/// Lists the regions.
#[salt::function]
fn avail_locations(api: &Api) -> Result<Map> {
    let entry = |region: &Value| {
        let name = &region["regionName"];
        (name.clone(), map! { "name" => name, "endpoint" => &region["regionEndpoint"] })
    };
    Ok(Map::from_iter(api.list("DescribeRegions", Map::new(), "regionInfo", entry)?))
}

/// Launches an instance, with `token` as its client token.
#[salt::function]
fn create(api: &Api, name: String, token: String, settings: Map) -> Result<Map> {
    let mut machine = launch::launch(api, &name, &token, &settings)?.brief();
    machine.insert("name", name);
    Ok(machine)
}

/// Terminates an instance.
#[salt::function]
fn destroy(api: &Api, _name: String, id: String) -> Result<Value> {
    change_state(api, "TerminateInstances", &id)
}

/// Starts a stopped instance.
#[salt::function]
fn start(api: &Api, _name: String, id: String) -> Result<Value> {
    change_state(api, "StartInstances", &id)
}

/// Stops an instance, and keeps its disks.
#[salt::function]
fn stop(api: &Api, _name: String, id: String) -> Result<Value> {
    change_state(api, "StopInstances", &id)
}

/// Reboots an instance.
#[salt::function]
fn reboot(api: &Api, _name: String, id: String) -> Result<Map> {
    api.call("RebootInstances", &map! { "InstanceId" => [id] })?;
    Ok(map! { "Reboot" => "Complete" })
}

fn change_state(api: &Api, action: &str, id: &str) -> Result<Value> {
    let reply = api.call(action, &map! { "InstanceId" => [id] })?;
    let change = xml::items(&reply["instancesSet"]).first().cloned();
    change.context(format!("{action}: the reply does not mention {id}"))
}
