//! The beacon that says whether services are running.

use std::cell::RefCell;
use std::collections::BTreeMap;

use salt::prelude::*;
use salt::{fs, job, system};

use crate::{settings, subjects, switch};

struct Seen {
    running: Value,
    /// When it came to be so, until that has been reported.
    since: Option<f64>,
}

thread_local! {
    static SEEN: RefCell<BTreeMap<String, Seen>> = const { RefCell::new(BTreeMap::new()) };
}

/// Whether a change has now lasted for `delay` seconds.
fn is_news(name: &str, running: &Value, at_startup: bool, delay: f64) -> bool {
    let now = system::now();
    SEEN.with_borrow_mut(|all| {
        let first = Seen { running: running.clone(), since: at_startup.then_some(now) };
        let seen = all.entry(name.into()).or_insert(first);
        if seen.running != *running {
            *seen = Seen { running: running.clone(), since: Some(now) };
        }
        seen.since.take_if(|since| (now - *since).abs() >= delay).is_some()
    })
}

/// An event for each service, with whether it is running.
#[salt::function]
pub fn service(
    /// A list with `services`, which maps each name to any of `onchangeonly`, `emitatstartup`,
    /// `delay`, `uncleanshutdown` and `is_running_state`.
    config: Vec<Map>,
    /// Only checks the config.
    validate: Option<bool>,
) -> Result<Vec<Map>> {
    let mut events = Vec::new();
    for (name, own) in subjects(&settings(config), "services")? {
        let on_change = switch(&own, "onchangeonly", false)?;
        let at_startup = switch(&own, "emitatstartup", true)?;
        let delay = own.get("delay").map_or(Some(0.0), Value::as_float);
        let delay = delay.context("`delay` must be a number of seconds")?;
        if validate == Some(true) {
            continue;
        }
        // One that cannot be asked about must not hide the others.
        let running = job::call("service.status", [&name]).unwrap_or_else(|error| {
            salt::log!(Debug, "the service {name} counts as stopped: {error}");
            false.into()
        });
        let is_wanted =
            own["is_running_state"].as_bool().is_none_or(|it| it == running.is_truthy());
        if (!on_change || is_news(&name, &running, at_startup, delay)) && is_wanted {
            let mut status = map! { "running" => &running };
            if let Some(file) = own["uncleanshutdown"].as_str().filter(|_| !running.is_truthy()) {
                status.insert("uncleanshutdown", fs::exists(file)?);
            }
            events.push(map! { &name => status, "service_name" => &name, "tag" => &name });
        }
    }
    Ok(events)
}
