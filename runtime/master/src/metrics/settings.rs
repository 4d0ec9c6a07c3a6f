//! The config's `metrics`, which has the form of Salt's.

use anyhow::{Context, Result, bail, ensure};
use saltern_core::Config;
use saltern_value::Value;

/// In milliseconds.
const BOUNDARIES: [u32; 14] =
    [1, 5, 10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10_000, 30_000, 60_000];

pub struct Settings {
    pub host: String,
    pub port: u16,
    pub boundaries: Vec<f64>,
}

impl Settings {
    /// `None` if metrics are off.
    pub fn read(config: &Config) -> Result<Option<Self>> {
        let metrics = config.get("metrics");
        let hint = "hint: write `metrics: {enabled: True, exporter: prometheus}`";
        ensure!(
            !metrics.is_truthy() || metrics.as_map().is_some(),
            "the config key 'metrics' must be a mapping\n{hint}"
        );
        match &metrics["enabled"] {
            Value::Bool(true) => {}
            Value::Bool(false) | Value::Null => return Ok(None),
            _ => bail!("`metrics: enabled` must be True or False"),
        }
        let exporter = &metrics["exporter"];
        ensure!(
            exporter.is_null() || exporter == "prometheus",
            "the metrics exporter '{exporter}' is not supported\n{hint}"
        );
        let listener = &metrics["prometheus"];
        ensure!(
            listener.is_null() || listener.as_map().is_some(),
            "`metrics: prometheus` must be a mapping with `host` and `port`"
        );
        let port = match &listener["port"] {
            Value::Null => Some(9464),
            port => port.to_string().parse().ok().filter(|port| *port > 0),
        };
        let boundaries = match &metrics["histogram_boundaries"]["salt.job.duration"] {
            Value::Null => Some(BOUNDARIES.map(f64::from).to_vec()),
            given => given.one_or_many().iter().map(Value::as_float).collect(),
        };
        let is_rising =
            |all: &Vec<f64>| all.is_sorted_by(|a, b| a < b) && all.iter().all(|it| it.is_finite());
        let host = Some(&listener["host"]).filter(|host| host.is_truthy());
        Ok(Some(Self {
            host: host.map_or("127.0.0.1".into(), Value::to_string),
            port: port.context("`metrics: prometheus: port` must be from 1 to 65535")?,
            boundaries: boundaries
                .filter(is_rising)
                .context("`metrics: histogram_boundaries` must be numbers that rise")?,
        }))
    }
}
