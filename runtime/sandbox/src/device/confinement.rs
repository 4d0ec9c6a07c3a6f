//! What a driver may reach: its own device, and nothing that a job knows of any other.

use std::path::PathBuf;
use std::sync::Arc;

use reqwest::Url;
use saltern_core::permissions::{Address, Grants};
use saltern_core::{
    Arguments, CallError, Job, Outcome, RenderRequest, Reply, Scope, SourceEntry, Store,
};
use saltern_value::{Map, Value};

use crate::Module;

pub(crate) struct Confinement(Arc<Grants>);

impl Confinement {
    pub fn new(module: &Module, settings: &Map) -> Result<Self, CallError> {
        Ok(Self(module.grants.for_driver(address(settings)?).into()))
    }

    /// The job as the driver sees it.
    pub fn around(&self, job: Arc<dyn Job>) -> Arc<dyn Job> {
        Arc::new(Confined { job, grants: self.0.clone() })
    }
}

/// What `$device` means. A message never quotes a URL, which may hold a password.
fn address(settings: &Map) -> Result<Option<Address>, CallError> {
    let invalid = |key: &str, wanted: &str| {
        CallError::invalid(format!("the setting `{key}` is not {wanted}"))
    };
    let port = Some(&settings["port"]).filter(|port| !port.is_null());
    let port = port.map(|port| port.to_string().trim().parse::<u16>()).transpose();
    let port = port.map_err(|_| invalid("port", "a number from 0 to 65535"))?;
    let given = |key| Some((key, settings[key].as_str().map(str::trim)?));
    let Some((key, text)) = ["url", "endpoint", "host"].into_iter().find_map(given) else {
        return Ok(None);
    };
    if key == "host" && !text.contains("://") {
        return Ok(Some(Address { host: text.into(), port }));
    }
    let url =
        Url::parse(&if text.contains("://") { text.into() } else { format!("https://{text}") });
    let url = url.map_err(|error| invalid(key, &format!("a URL: {error}")))?;
    let host = url.host_str().ok_or_else(|| invalid(key, "a URL with a host"))?;
    Ok(Some(Address { host: host.into(), port: url.port_or_known_default().or(port) }))
}

struct Confined {
    job: Arc<dyn Job>,
    grants: Arc<Grants>,
}

impl Confined {
    fn refuse<T>(&self, act: &str) -> Result<T, CallError> {
        Err(CallError::denied(format!(
            "the driver '{}' may not {act}\nhint: a driver has only its device and that device's settings",
            self.grants.module()
        )))
    }
}

impl Job for Confined {
    fn call(&self, function: &str, _: Arguments, _: &Scope) -> Result<Reply, CallError> {
        self.refuse(&format!("call {function}"))
    }

    fn call_state(&self, function: &str, _: Map, _: &Scope) -> Result<Outcome, CallError> {
        self.refuse(&format!("apply the state {function}"))
    }

    fn has_function(&self, _: &str) -> bool {
        false
    }

    fn lookup(&self, store: Store, _: &str) -> Result<Option<Value>, CallError> {
        self.refuse(match store {
            Store::Grains => "see the grains",
            Store::Pillar => "see the pillar",
            Store::Config => "see the config",
        })
    }

    fn source_file(&self, saltenv: &str, path: &str) -> Result<Option<PathBuf>, CallError> {
        self.job.source_file(saltenv, path)
    }

    fn list_sources(&self, saltenv: &str, path: &str) -> Result<Vec<SourceEntry>, CallError> {
        self.job.list_sources(saltenv, path)
    }

    fn render(&self, _: RenderRequest, _: &Arc<Grants>, _: &Scope) -> Result<Value, CallError> {
        self.refuse("render a template")
    }

    fn send_event(&self, tag: &str, data: Value) -> Result<(), CallError> {
        self.job.send_event(tag, data)
    }

    fn confine(&self, _: &Arc<Grants>) -> Arc<Grants> {
        self.grants.clone()
    }
}

#[cfg(test)]
mod tests {
    use saltern_value::map;

    #[test]
    fn settings_name_one_address() {
        for (settings, expected) in [
            (map! { "host" => "sw1" }, Some(("sw1", None))),
            (map! { "host" => " sw1 ", "port" => "161" }, Some(("sw1", Some(161)))),
            (map! { "host" => "sw1", "url" => "https://a:b@bmc/x" }, Some(("bmc", Some(443)))),
            (map! { "url" => "http://[::1]:8000" }, Some(("[::1]", Some(8000)))),
            (map! { "endpoint" => "ec2.example.com" }, Some(("ec2.example.com", Some(443)))),
            (map! { "user" => "admin" }, None),
        ] {
            let found = super::address(&settings).unwrap();
            assert_eq!(found.as_ref().map(|found| (found.host.as_str(), found.port)), expected);
        }
        assert!(super::address(&map! { "host" => "sw1", "port" => 70000 }).is_err());
    }
}
