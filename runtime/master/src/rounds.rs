//! What the master does every `loop_interval`.

use std::collections::BTreeSet;
use std::thread;
use std::time::Duration;

use anyhow::Result;
use saltern_value::{Value, map};
use saltern_wire::server::Reach;

use crate::daemon::Master;
use crate::jobs;

pub fn run(master: &Master) {
    let interval = master.config().seconds("loop_interval").filter(|time| !time.is_zero());
    let mut present = BTreeSet::new();
    let report = |outcome: Result<()>| outcome.unwrap_or_else(|error| tracing::error!("{error:#}"));
    loop {
        report(jobs::expire(master));
        thread::sleep(interval.unwrap_or(Duration::from_secs(60)));
        report(jobs::lose_absent(master));
        report(master.forget_strangers());
        if master.config().flag("presence_events") {
            report(announce_presence(master, &mut present));
        }
    }
}

/// A stock minion holds no connection that says who it is, so only Saltern's are present.
fn announce_presence(master: &Master, before: &mut BTreeSet<String>) -> Result<()> {
    let accepted = master.accepted.ids()?;
    let connected = accepted.iter().filter(|id| master.server().reach(id) == Reach::Direct);
    let now: BTreeSet<_> = connected.cloned().collect();
    if now != *before {
        master.bus.fire("salt/presence/change", || {
            map! {
                "new" => Value::from_iter(now.difference(before)),
                "lost" => Value::from_iter(before.difference(&now)),
            }
        });
    }
    master.bus.fire("salt/presence/present", || map! { "present" => Value::from_iter(&now) });
    *before = now;
    Ok(())
}
