//! A host, with what its jobs run under.

use std::sync::Arc;

use saltern_core::{Config, Upstream};
use saltern_engine::resource::{Returned, Task};
use saltern_value::{Map, Value, map};

use super::Agent;
use crate::{Client, Error, Host, Settings};

/// The keys of this side's config that hold for a host's jobs too.
const INHERITED: [&str; 12] = [
    "enable_fqdns_grains",
    "module_limits",
    "module_overrides",
    "module_permissions",
    "pillar_merge_lists",
    "pillar_source_merging_strategy",
    "pillarenv",
    "pillarenv_from_saltenv",
    "python_permissions",
    "saltenv",
    "state_aggregate",
    "test",
];

pub(crate) struct Machine {
    pub host: Host,
    /// The remote program's config.
    pub(super) options: Map,
    /// Shell commands that set up the remote program's process.
    pub(super) preamble: String,
}

impl Machine {
    /// From an entry of a roster or of `resources:ssh:hosts`.
    pub fn new(
        client: &Arc<Client>,
        config: &Config,
        id: &str,
        entry: &Map,
    ) -> Result<Self, Error> {
        if entry["winrm"].is_truthy() {
            return Err(Error::local("`winrm` is not supported"));
        }
        let mapping = |key: &str, value: &Value| match value {
            Value::Map(mapping) => Ok(mapping.clone()),
            Value::Null => Ok(Map::new()),
            _ => Err(Error::local(format!("`{key}` must be a mapping"))),
        };
        let mut options = Map::from_iter(INHERITED.map(|key| (key, config.get(key))));
        options.retain(|_, value| !value.is_null());
        options.extend(mapping("ssh_minion_opts", config.get("ssh_minion_opts"))?);
        options.extend(mapping("minion_opts", &entry["minion_opts"])?);
        for key in ["grains", "mine_functions"] {
            let mut merged = mapping(key, &options[key])?;
            merged.extend(mapping(key, &entry[key])?);
            options.insert(key, merged);
        }
        options.extend(map! { "id" => id });
        let host = client.host(id, Settings::read(entry)?)?;
        Ok(Self { host, options, preamble: preamble(entry)? })
    }

    /// Runs one function in a session of its own. `upstream` is trusted to serve this host alone.
    pub fn run(&self, task: &Task, upstream: &dyn Upstream) -> Result<Returned, Error> {
        Agent::start(self, task.cancellation)?.run(self, task, upstream, None)
    }
}

fn preamble(entry: &Map) -> Result<String, Error> {
    let mut script = String::new();
    if entry["set_path"].is_truthy() {
        // It is usually of the form `$PATH:/opt/bin`.
        let path = entry["set_path"].to_string().replace("${PATH}", "$PATH");
        let parts = Vec::from_iter(path.split("$PATH").map(crate::quote));
        script += &format!("PATH={}; export PATH\n", parts.join("\"$PATH\""));
    }
    if !entry["cmd_umask"].is_null() {
        let digits = entry["cmd_umask"].to_string();
        let mask = u16::from_str_radix(&digits, 8).ok().filter(|mask| *mask <= 0o777);
        let mask = mask.ok_or_else(|| Error::local("`cmd_umask` must be octal, such as 022"))?;
        script += &format!("umask {mask:03o}\n");
    }
    Ok(script)
}
