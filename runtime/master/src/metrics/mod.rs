//! What the master counts for Prometheus. No label takes more than a fixed number of values.

mod page;
mod server;
mod settings;

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use anyhow::Result;
use saltern_core::Config;
use saltern_value::Value;

pub use self::server::start;
pub(crate) use self::settings::Settings;
use crate::support::lock;

/// So many functions get a label of their own, in the order in which they are first published.
const MOST_FUNCTIONS: usize = 100;
const LONGEST_NAME: usize = 64;
const OTHER: &str = "other";
/// No one return can add more, so that no minion can make the counter overflow.
const MOST_DENIALS_AT_ONCE: i64 = 1_000_000;

pub struct Metrics {
    /// `None` if they are off.
    settings: Option<Settings>,
    functions: Mutex<BTreeMap<String, Tally>>,
    denials_on_minions: AtomicU64,
}

#[derive(Clone, Default)]
struct Tally {
    published: u64,
    succeeded: u64,
    failed: u64,
    /// For each boundary, and then for infinity, the returns that took no longer.
    within: Vec<u64>,
    milliseconds: f64,
}

impl Metrics {
    pub fn new(config: &Config) -> Result<Self> {
        Ok(Self {
            settings: Settings::read(config)?,
            functions: Mutex::default(),
            denials_on_minions: 0.into(),
        })
    }

    pub fn published(&self, function: &Value) {
        self.count(function, true, |tally, _| tally.published += 1);
    }

    /// A job that the minion began by itself has no `latency`.
    pub fn returned(&self, function: &Value, is_success: bool, latency: Option<Duration>) {
        self.count(function, false, |tally, boundaries| {
            *if is_success { &mut tally.succeeded } else { &mut tally.failed } += 1;
            let Some(milliseconds) = latency.map(|time| time.as_secs_f64() * 1000.0) else {
                return;
            };
            let first = boundaries.partition_point(|boundary| *boundary < milliseconds);
            tally.within[first..].iter_mut().for_each(|count| *count += 1);
            tally.milliseconds += milliseconds;
        });
    }

    pub fn denied_on_minion(&self, count: &Value) {
        let count = count.as_int().unwrap_or(0).clamp(0, MOST_DENIALS_AT_ONCE);
        self.denials_on_minions.fetch_add(count.unsigned_abs(), Ordering::Relaxed);
    }

    /// What a minion says can only choose among the labels, and never `may_add` one.
    fn count(&self, function: &Value, may_add: bool, change: impl FnOnce(&mut Tally, &[f64])) {
        let Some(Settings { boundaries, .. }) = &self.settings else { return };
        let mut functions = lock(&self.functions);
        let is_name = |name: &str| {
            name.len() <= LONGEST_NAME
                && name.chars().all(|it| it.is_ascii_alphanumeric() || "_.".contains(it))
        };
        let has_room = may_add && functions.len() < MOST_FUNCTIONS;
        let name = function
            .as_str()
            .filter(|name| functions.contains_key(*name) || (has_room && is_name(name)));
        let tally = functions.entry(name.unwrap_or(OTHER).into()).or_default();
        tally.within.resize(boundaries.len() + 1, 0);
        change(tally, boundaries);
    }
}
