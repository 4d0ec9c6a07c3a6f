//! What a proxy's `proxy` mapping asks for, whether it is in the config or in the pillar.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Result, ensure};
use saltern_core::{CallError, Config, ModuleKind};
use saltern_engine::Driver;
use saltern_value::{Map, Value};
use saltern_wire::keys::is_safe_id;

/// The type of a proxy that only hosts others.
pub const CONTROL_TYPE: &str = "deltaproxy";
/// These are for the proxy, and not for its driver.
const OWN_KEYS: [&str; 5] =
    ["proxytype", "ids", "parallel_startup", "always_alive", "multiprocessing"];

pub(super) struct Plan {
    pub driver: Option<Driver>,
    /// The other proxies that this process is to host.
    pub ids: BTreeSet<String>,
    /// The connection stays open between jobs.
    pub is_always_alive: bool,
    pub mine_interval: Option<Duration>,
}

/// The part of a proxy's config that bears on its plan.
pub(super) struct Planner {
    pub id: String,
    /// It takes the place of the pillar's.
    configured: Value,
    is_first: bool,
    is_delta: bool,
    is_always_alive: bool,
    takes_mine_from_pillar: bool,
}

/// The driver that a config's `proxy` names, if it has that key and needs one.
pub fn configured_driver(config: &Config) -> Result<Option<String>> {
    let planner = Planner::new(config, true)?;
    let plan = config.flag("proxy").then(|| planner.read(&Map::new())).transpose()?;
    Ok(plan.and_then(|plan| plan.driver).map(|driver| driver.name))
}

impl Planner {
    /// `is_first` for the proxy that the process was started for.
    pub fn new(config: &Config, is_first: bool) -> Result<Self> {
        let metaproxy = config.get("metaproxy");
        ensure!(
            metaproxy == "proxy" || metaproxy == CONTROL_TYPE,
            "there is no metaproxy '{metaproxy}'\nhint: use proxy or deltaproxy"
        );
        for (key, default) in
            [("proxy_merge_grains_in_module", true), ("proxy_merge_pillar_in_opts", false)]
        {
            ensure!(
                config.flag(key) == default,
                "the config key '{key}' is not supported\nhint: remove it"
            );
        }
        Ok(Self {
            id: config.id().into(),
            configured: if is_first { config.get("proxy").clone() } else { Value::Null },
            is_first,
            is_delta: metaproxy == CONTROL_TYPE,
            is_always_alive: config.flag("proxy_always_alive"),
            takes_mine_from_pillar: config.flag("proxy_mines_pillar"),
        })
    }

    pub fn read(&self, pillar: &Map) -> Result<Plan, CallError> {
        let id = &self.id;
        let invalid = |cause: &str| CallError::invalid(format!("the proxy '{id}' {cause}"));
        let given = if self.configured.is_null() { &pillar["proxy"] } else { &self.configured };
        let mut settings = match given {
            Value::Map(settings) => settings.clone(),
            Value::Null if pillar["_errors"].is_truthy() => {
                let errors = pillar["_errors"].one_or_many().iter().map(Value::to_string);
                let errors = Vec::from_iter(errors).join("; ");
                return Err(invalid(&format!("has a pillar that cannot be compiled: {errors}")));
            }
            Value::Null => {
                return Err(invalid(
                    "has no `proxy` key in its pillar or its config\n\
                     hint: give it a pillar such as `proxy: {proxytype: dummy}`",
                ));
            }
            other => {
                return Err(invalid(&format!("has {} as `proxy`, not a mapping", other.kind())));
            }
        };
        let name = settings["proxytype"].as_str().map(String::from);
        let name = name.ok_or_else(|| invalid("names no `proxytype` under `proxy`"))?;
        let is_control = name == CONTROL_TYPE;
        let mut ids = BTreeSet::new();
        if self.is_first && (self.is_delta || is_control) && !settings["ids"].is_null() {
            for item in settings["ids"].one_or_many() {
                if !matches!(item, Value::Str(_) | Value::Int(_)) || !is_safe_id(&item.to_string())
                {
                    return Err(invalid(&format!("has {item:?} under `ids`, which is no id")));
                }
                ids.insert(item.to_string());
            }
            ids.remove(id);
        } else if self.is_first && settings["ids"].is_truthy() {
            return Err(invalid("has `ids`\nhint: set `metaproxy: deltaproxy` in its config"));
        }
        let is_always_alive =
            settings.get("always_alive").map_or(self.is_always_alive, Value::is_truthy);
        settings.retain(|key, _| !OWN_KEYS.iter().any(|own| key == own));
        let minutes = saltern_core::clock::seconds(&pillar["mine_interval"]);
        let minutes = minutes.filter(|minutes| self.takes_mine_from_pillar && !minutes.is_zero());
        Ok(Plan {
            driver: (!is_control).then_some(Driver { kind: ModuleKind::Proxy, name, settings }),
            ids,
            is_always_alive,
            mine_interval: minutes.map(|minutes| (minutes * 60).max(Duration::from_secs(1))),
        })
    }
}
