//! Beacons: execution functions that the daemon calls again and again, and whose results are events.
//!
//! Each has a thread and a job of its own, so that it keeps its memory and can hold up no other.

mod muffler;
mod station;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use saltern_core::{Cancellation, Cause, Scope, clock};
use saltern_value::{Map, Value, map};

use crate::lock;
use crate::minion::Minion;

/// The functions of the module `beacon`.
pub(crate) const BUILT_IN: [&str; 4] = ["diskusage", "inotify", "load", "service"];

/// One beacon's config, parted into what is for the minion and what is for the function.
pub(crate) struct Plan {
    pub name: String,
    pub module: String,
    pub config: Vec<Value>,
    pub is_enabled: bool,
    interval: Option<Duration>,
    spares_state_runs: bool,
    runs_once: bool,
}

impl Plan {
    pub fn read(name: &str, given: &Value) -> Result<Self, String> {
        let (mut config, mut common) = (Vec::new(), Map::new());
        for item in given.one_or_many() {
            let item = item.as_map().ok_or("its config must be a list of mappings")?;
            for (key, value) in item {
                match key.as_str() {
                    Some(
                        "beacon_module"
                        | "disable_during_state_run"
                        | "enabled"
                        | "interval"
                        | "run_once",
                    ) => {
                        common.insert(key, value);
                    }
                    _ => config.push(map! { key => value }.into()),
                }
            }
        }
        let interval = Some(&common["interval"]).filter(|given| given.is_truthy()).map(|given| {
            let number = given.as_str().map_or(given.clone(), saltern_yaml::yamlify_arg);
            clock::seconds(&number).ok_or("`interval` must be a number of seconds")
        });
        Ok(Self {
            name: name.into(),
            module: common["beacon_module"].as_str().unwrap_or(name).into(),
            config,
            is_enabled: common.get("enabled").is_none_or(Value::is_truthy),
            interval: interval.transpose()?,
            spares_state_runs: common["disable_during_state_run"].is_truthy(),
            runs_once: common["run_once"].is_truthy(),
        })
    }

    pub fn function(&self) -> String {
        match BUILT_IN.contains(&&*self.module) {
            true => format!("beacon.{}", self.module),
            false => format!("{}.beacon", self.module),
        }
    }
}

/// Its thread ends once this is dropped.
struct Running {
    given: Value,
    leaving: Cancellation,
}

impl Drop for Running {
    fn drop(&mut self) {
        self.leaving.cancel(Cause::Shutdown);
    }
}

#[derive(Default)]
pub(crate) struct Beacons(Mutex<BTreeMap<String, Running>>);

impl Beacons {
    /// Runs these from now on. One whose config is unchanged is not disturbed.
    pub fn set(&self, minion: &Arc<Minion>, beacons: &Map) {
        let mut running = lock(&self.0);
        let is_on = beacons.get("enabled").is_none_or(Value::is_truthy);
        running.retain(|name, beacon| is_on && beacons.get(name.as_str()) == Some(&beacon.given));
        for (name, given) in beacons.iter().filter(|(name, _)| is_on && *name != "enabled") {
            running.entry(name.to_string()).or_insert_with_key(|name| {
                let leaving = Cancellation::possible();
                if let Err(fault) = start(minion, name, given, leaving.clone()) {
                    tracing::error!("the beacon '{name}' will not run: {fault}");
                }
                Running { given: given.clone(), leaving }
            });
        }
    }
}

fn start(
    minion: &Arc<Minion>,
    name: &str,
    given: &Value,
    leaving: Cancellation,
) -> Result<(), String> {
    let (plan, minion) = (Plan::read(name, given)?, minion.clone());
    if plan.is_enabled {
        let thread =
            std::thread::Builder::new().name("beacon".into()).stack_size(Scope::STACK_BYTES);
        thread
            .spawn(move || station::run(&minion, &plan, &leaving))
            .map_err(|error| error.to_string())?;
    }
    Ok(())
}
