//! Finds instances, and describes them as salt-cloud's machines.

use salt::prelude::*;

use crate::api::Api;
use crate::xml::items;

/// The logins of the common images.
const USERS: [&str; 6] = ["ec2-user", "ubuntu", "admin", "fedora", "centos", "root"];

/// An item of an `instancesSet`.
pub struct Instance(pub Value);

impl Instance {
    pub fn id(&self) -> String {
        self.0["instanceId"].to_string()
    }

    /// Its `Name` tag, or else its id.
    pub fn name(&self) -> String {
        let tag = items(&self.0["tagSet"]).iter().find(|tag| tag["key"] == "Name");
        tag.and_then(|tag| tag["value"].as_str()).map_or_else(|| self.id(), String::from)
    }

    /// EC2 goes on listing an instance for a while after its end.
    fn has_ended(&self) -> bool {
        matches!(self.0["instanceState"]["name"].as_str(), Some("shutting-down" | "terminated"))
    }

    pub fn brief(&self) -> Map {
        let state = &self.0["instanceState"]["name"];
        map! {
            "id" => self.id(),
            "name" => self.name(),
            "image" => &self.0["imageId"],
            "size" => &self.0["instanceType"],
            "state" => if self.has_ended() { "terminated".into() } else { state.clone() },
            "private_ips" => Value::from_iter(self.0["privateIpAddress"].as_str()),
            "public_ips" => Value::from_iter(self.0["ipAddress"].as_str()),
        }
    }

    pub fn full(&self) -> Map {
        let mut machine = self.brief();
        machine.insert("ssh_username", USERS);
        machine.extend(self.0.as_map().cloned().unwrap_or_default());
        machine
    }
}

pub fn filter(name: &str, value: &str) -> Map {
    let literal = value.replace('\\', r"\\").replace('*', r"\*").replace('?', r"\?");
    map! { "Name" => name, "Value" => [literal] }
}

/// The instances that have not ended, oldest first.
pub fn living(api: &Api, filter: Option<Map>) -> Result<Vec<Instance>> {
    let parameters = map! { "MaxResults" => 100, "Filter" => Value::from_iter(filter) };
    let of_reservation = |reservation: &Value| items(&reservation["instancesSet"]).to_vec();
    let reserved = api.list("DescribeInstances", parameters, "reservationSet", of_reservation)?;
    let mut instances = Vec::from_iter(reserved.into_iter().flatten().map(Instance));
    instances.retain(|instance| !instance.has_ended());
    instances.sort_by_cached_key(|instance| (instance.0["launchTime"].to_string(), instance.id()));
    Ok(instances)
}

/// Every instance by name. Of those that share one, all but the oldest go by their ids.
pub fn by_name(api: &Api, describe: fn(&Instance) -> Map) -> Result<Map> {
    let mut machines = Map::new();
    for instance in living(api, None)? {
        let name = instance.name();
        let is_taken = machines.contains_key(name.as_str());
        machines.insert(if is_taken { instance.id() } else { name }, describe(&instance));
    }
    Ok(machines)
}
