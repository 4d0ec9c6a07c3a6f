//! Connects to a provider's driver, and checks what it says of machines.

use anyhow::{Context, Result, ensure};
use saltern_core::Scope;
use saltern_sandbox::Device;
use saltern_value::{Map, Value, map};
use serde::{Deserialize, Serialize};
use url::Url;

use crate::Cloud;
use crate::catalog::Provider;

/// A provider in one location: what one connection reaches.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Site {
    pub alias: String,
    pub driver: String,
    pub location: Option<String>,
}

impl Site {
    /// In the provider's own location, unless one is given.
    pub fn new(provider: &Provider, location: Option<&str>) -> Self {
        let location = location.or(provider.settings["location"].as_str()).map(String::from);
        Self { alias: provider.alias.clone(), driver: provider.driver.clone(), location }
    }

    pub fn label(&self) -> String {
        format!("{}:{}", self.alias, self.driver)
    }
}

pub(crate) struct Driver<'a> {
    pub connection: saltern_sandbox::Provider,
    cloud: &'a Cloud,
    site: Site,
}

impl Cloud {
    pub(crate) fn driver(&self, site: &Site) -> Result<Driver<'_>> {
        let mut settings = self.catalog.provider(&site.label())?.settings.clone();
        settings.extend(site.location.iter().map(|place| ("location".into(), place.into())));
        if site.driver == "ec2" {
            add_ec2_endpoint(&mut settings)?;
        }
        let module = self.job.cloud_driver(&site.driver)?;
        let provider = Device { id: site.alias.clone(), settings };
        let connection = saltern_sandbox::Provider::open(&module, &provider, self.job.clone())?;
        Ok(Driver { connection, cloud: self, site: site.clone() })
    }
}

/// A driver may reach only the endpoint that it is given, so it cannot work that out itself.
fn add_ec2_endpoint(settings: &mut Map) -> Result<()> {
    let region = settings["location"].as_str().unwrap_or("us-east-1").to_owned();
    ensure!(
        !region.is_empty() && region.chars().all(|one| one.is_ascii_alphanumeric() || one == '-'),
        "the location {region:?} is not a region's name"
    );
    let usual_domain = if region.starts_with("cn-") { "amazonaws.com.cn" } else { "amazonaws.com" };
    let domain = settings["service_url"].as_str().unwrap_or(usual_domain);
    let endpoint = match &settings["endpoint"] {
        Value::Null => format!("https://ec2.{region}.{domain}"),
        given if given.to_string().contains("://") => given.to_string(),
        given => format!("https://{given}"),
    };
    let endpoint = Url::parse(&endpoint).context("the setting 'endpoint'")?;
    settings.extend(map! { "endpoint" => endpoint.as_str(), "location" => region });
    Ok(())
}

impl Driver<'_> {
    pub fn has(&self, operation: &str) -> Result<bool> {
        Ok(self.connection.operation(operation)?.is_some())
    }

    /// Without one, it only takes over hosts that already run, and the ledger lists those.
    pub fn has_inventory(&self) -> Result<bool> {
        self.has("list_nodes")
    }

    pub fn query(&mut self, operation: &str, keywords: Map) -> Result<Value> {
        Ok(self.connection.call(operation, keywords, &self.cloud.interruptible())?)
    }

    /// The machines by name. `is_full` asks for all that the driver knows of them.
    pub fn nodes(&mut self, is_full: bool) -> Result<Map> {
        if !self.has_inventory()? {
            return self.cloud.recorded_nodes(&self.site, is_full);
        }
        let is_full = is_full && self.has("list_nodes_full")?;
        let operation = if is_full { "list_nodes_full" } else { "list_nodes" };
        let nodes = self.query(operation, Map::new())?;
        let nodes = nodes.as_map().with_context(|| format!("{operation} must return a mapping"))?;
        nodes.iter().map(|(name, node)| Ok((name.to_string(), checked(operation, node)?))).collect()
    }

    /// A machine as it is now, or nothing while its provider does not list it.
    pub fn look_at(&mut self, name: &str, node: &Value) -> Result<Option<Value>> {
        if !self.has("show_instance")? {
            return Ok(self.nodes(false)?.remove(name).filter(|now| now["id"] == node["id"]));
        }
        let now = self.query("show_instance", self.naming("show_instance", name, node)?)?;
        (!now.is_null()).then(|| checked("show_instance", &now)).transpose()
    }

    /// Runs an operation on one machine. Nothing cuts it short, so its outcome is known.
    pub fn act(
        &mut self,
        operation: &str,
        name: &str,
        node: &Value,
        mut keywords: Map,
    ) -> Result<Value> {
        keywords.extend(self.naming(operation, name, node)?);
        Ok(self.connection.call(operation, keywords, &Scope::default())?)
    }

    fn naming(&self, operation: &str, name: &str, node: &Value) -> Result<Map> {
        let mut keywords = map! { "name" => name };
        if self.connection.require(operation)?.declares("id") {
            keywords.insert("id", &node["id"]);
        }
        Ok(keywords)
    }
}

/// Without the further fields that a driver may know.
pub(crate) fn brief(node: &Value) -> Value {
    let fields =
        ["id", "name", "image", "size", "state", "private_ips", "public_ips", "ssh_username"];
    Map::from_iter(fields.into_iter().filter_map(|field| Some((field, node.get(field)?)))).into()
}

pub(crate) fn checked(operation: &str, node: &Value) -> Result<Value> {
    ensure!(
        !node["id"].is_null(),
        "{operation} must describe a machine as a mapping with its `id`"
    );
    Ok(node.clone())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_endpoint_of_ec2_follows_the_region() {
        for (mut settings, endpoint) in [
            (map! {}, "https://ec2.us-east-1.amazonaws.com/"),
            (map! { "location" => "eu-west-1" }, "https://ec2.eu-west-1.amazonaws.com/"),
            (map! { "location" => "cn-north-1" }, "https://ec2.cn-north-1.amazonaws.com.cn/"),
            (map! { "service_url" => "cloud.example" }, "https://ec2.us-east-1.cloud.example/"),
            (map! { "endpoint" => "cloud.example:8773/ec2" }, "https://cloud.example:8773/ec2"),
        ] {
            add_ec2_endpoint(&mut settings).unwrap();
            assert_eq!(settings["endpoint"], endpoint);
        }
    }
}
