//! The config keys that only the daemon acts on.

use std::time::Duration;

use anyhow::{Result, bail};
use saltern_core::Config;
use saltern_value::{Map, Value, map};

/// How many jobs run at once when `process_count_max` sets no limit.
const MAX_RUNNING: usize = 256;

pub(crate) struct Settings {
    pub max_running: usize,
    pub mine_interval: Option<Duration>,
    pub grains_interval: Option<Duration>,
    pub ping_interval: Option<Duration>,
    /// The `fun` and `arg` of `startup_states`.
    pub startup_job: Option<Map>,
}

impl Settings {
    pub fn read(config: &Config) -> Result<Self> {
        if config.get("master_type") == "disable" {
            bail!("with `master_type: disable` a minion has nothing to do\nhint: use salt-call");
        }
        let limit =
            config.get("process_count_max").as_int().and_then(|limit| limit.try_into().ok());
        Ok(Self {
            max_running: limit.filter(|limit| *limit > 0).unwrap_or(MAX_RUNNING),
            mine_interval: period(config, "mine_interval")?.filter(|_| config.flag("mine_enabled")),
            grains_interval: period(config, "grains_refresh_every")?,
            ping_interval: period(config, "ping_interval")?,
            startup_job: startup_job(config)?,
        })
    }
}

/// A key in minutes. `None` for zero.
pub(crate) fn period(config: &Config, key: &str) -> Result<Option<Duration>> {
    match config.seconds(key) {
        _ if !config.flag(key) => Ok(None),
        Some(minutes) => Ok(Some((minutes * 60).max(Duration::from_secs(1)))),
        None => bail!("the config key '{key}' must be a number that is not negative"),
    }
}

fn startup_job(config: &Config) -> Result<Option<Map>> {
    let (function, argument) = match config.get("startup_states") {
        unset if !unset.is_truthy() => return Ok(None),
        kind if kind == "highstate" => ("state.highstate", None),
        kind if kind == "sls" => ("state.sls", Some(config.get("sls_list"))),
        kind if kind == "top" => ("state.top", Some(config.get("top_file"))),
        other => bail!(
            "the config key 'startup_states' cannot be '{other}'\nhint: use highstate, sls or top"
        ),
    };
    Ok(Some(map! { "fun" => function, "arg" => Value::from_iter(argument) }))
}
