//! The beacons that hold a figure against a limit.

use std::cell::Cell;

use salt::prelude::*;
use salt::{fs, regex};

use crate::{settings, switch};

const SPANS: [&str; 3] = ["1m", "5m", "15m"];

thread_local! {
    static LAST_LOAD: Cell<Option<[f64; 3]>> = const { Cell::new(None) };
}

fn mount_points() -> Result<Vec<String>> {
    let mounts = fs::read("/proc/mounts")?;
    let mounts = String::from_utf8_lossy(&mounts);
    let mut points = Vec::from_iter(mounts.lines().filter_map(|line| {
        Some(
            line.split(' ')
                .nth(1)?
                .replace("\\040", " ")
                .replace("\\011", "\t")
                .replace("\\134", "\\"),
        )
    }));
    points.sort();
    points.dedup();
    Ok(points)
}

/// Of the space that ordinary users have, as `df` counts it.
fn percent_used(point: &str) -> Option<f64> {
    let usage = fs::file_system_usage(point).ok()?;
    let used = usage.total_bytes.saturating_sub(usage.free_bytes) as f64;
    Some((used / (used + usage.available_bytes as f64).max(1.0) * 1000.0).round() / 10.0)
}

/// An event for each file system that is at least as full as its limit.
#[salt::function]
pub fn diskusage(
    /// A list of `MOUNT POINT: 90%`. Each mount point is a regular expression.
    config: Vec<Map>,
    /// Only checks the config.
    validate: Option<bool>,
) -> Result<Vec<Map>> {
    let points = if validate == Some(true) { Vec::new() } else { mount_points()? };
    let mut events = Vec::new();
    for (mount, limit) in config.into_iter().flatten() {
        let limit: f64 = (limit.to_string().replace('%', "").trim().parse().ok())
            .context(format_args!("the limit of {mount} must be a percentage, not '{limit}'"))?;
        let pattern = format!("^(?:{mount})$");
        regex::is_match(&pattern, "")?;
        for point in &points {
            if regex::is_match(&pattern, point)?
                && let Some(used) = percent_used(point).filter(|used| *used >= limit)
            {
                events.push(map! { "diskusage" => used, "mount" => point });
            }
        }
    }
    Ok(events)
}

/// An event with the load averages, while one of them is outside its bounds.
#[salt::function]
pub fn load(
    /// A list with `averages`, which maps `1m`, `5m` or `15m` to `[LEAST, MOST]`, and optionally
    /// `onchangeonly` and `emitatstartup`.
    config: Vec<Map>,
    /// Only checks the config.
    validate: Option<bool>,
) -> Result<Vec<Map>> {
    let settings = settings(config);
    let on_change = switch(&settings, "onchangeonly", false)?;
    let at_startup = switch(&settings, "emitatstartup", true)?;
    let averages = settings["averages"].as_map().filter(|averages| !averages.is_empty());
    let mut bounds = Vec::new();
    for (span, given) in averages.context("it needs `averages`, a mapping")? {
        let at = SPANS.iter().position(|known| span == known);
        let pair = match given.one_or_many() {
            [least, most] => least.as_float().zip(most.as_float()),
            _ => None,
        };
        bounds.push((
            at.context(format_args!("'{span}' is none of 1m, 5m and 15m"))?,
            pair.context(format_args!("`{span}` must be a list of two numbers"))?,
        ));
    }
    if validate == Some(true) {
        return Ok(Vec::new());
    }
    let mut load = [0.0; 3];
    for (average, word) in load.iter_mut().zip(fs::read_text("/proc/loadavg")?.split(' ')) {
        *average = word.parse()?;
    }
    let last = LAST_LOAD.replace(Some(load));
    let is_news = bounds.into_iter().any(|(at, (least, most))| {
        let side = |load: [f64; 3]| (load[at] < least, load[at] > most);
        side(load) != (false, false)
            && (!on_change || last.map_or(at_startup, |last| side(last) != side(load)))
    });
    Ok(Vec::from_iter(is_news.then(|| SPANS.into_iter().zip(load).collect())))
}
