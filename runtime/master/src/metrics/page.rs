//! The metrics in Prometheus's text format. Where Salt has the same one, the name is Salt's.

use std::fmt::Display;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::Result;
use saltern_wire::server::Reach;

use crate::daemon::Master;
use crate::support::lock;

#[derive(Default)]
struct Page {
    text: String,
    family: &'static str,
}

impl Page {
    fn family(&mut self, name: &'static str, kind: &str, help: &str) -> &mut Self {
        self.family = name;
        self.text += &format!("# HELP {name} {help}\n# TYPE {name} {kind}\n");
        self
    }

    /// `labels` follows the family's name. No value in it needs an escape.
    fn sample(&mut self, labels: impl Display, value: impl Display) -> &mut Self {
        self.text += &format!("{}{labels} {value}\n", self.family);
        self
    }
}

fn read(counter: &AtomicU64) -> u64 {
    counter.load(Ordering::Relaxed)
}

pub fn write(master: &Master, boundaries: &[f64]) -> Result<String> {
    let mut page = Page::default();
    minions(master, &mut page)?;
    jobs(master, boundaries, &mut page);
    page.family(
        "salt_sandbox_denials_total",
        "counter",
        "Requests of modules that the sandbox refused.",
    )
    .sample(r#"{where="master"}"#, saltern_engine::denials())
    .sample(r#"{where="minions"}"#, read(&master.metrics.denials_on_minions));
    page.family("salt_events_fired_total", "counter", "Events on the bus.")
        .sample("", read(&master.bus.fired));
    page.family(
        "salt_events_missed_total",
        "counter",
        "Events dropped for readers that had fallen behind.",
    )
    .sample("", read(&master.bus.missed));

    let reactor = master.bus.reactor.wait();
    page.family("salt_reactor_queue_depth", "gauge", "Events that wait for the reactor.")
        .sample("", reactor.waiting());
    page.family(
        "salt_reactor_dropped_total",
        "counter",
        "Events that found the reactor's queue full.",
    )
    .sample("", read(&reactor.counts.dropped));
    page.family("salt_reactor_reactions_total", "counter", "Reactions that have ended.")
        .sample(r#"{outcome="succeeded"}"#, read(&reactor.counts.succeeded))
        .sample(r#"{outcome="failed"}"#, read(&reactor.counts.failed))
        .sample(r#"{outcome="looped"}"#, read(&reactor.counts.looped));
    Ok(page.text)
}

fn minions(master: &Master, page: &mut Page) -> Result<()> {
    let reaches = Vec::from_iter(master.accepted.ids()?.iter().map(|id| master.server().reach(id)));
    let count = |wanted| reaches.iter().filter(|reach| **reach == wanted).count();
    page.family(
        "salt_master_connected_minions_count",
        "gauge",
        "Saltern minions that are connected.",
    )
    .sample("", count(Reach::Direct));
    page.family(
        "salt_master_stock_minions",
        "gauge",
        "Stock minions that have signed in, up or not.",
    )
    .sample("", count(Reach::Stock));
    page.family("salt_master_accepted_minions", "gauge", "Minions with an accepted key.")
        .sample("", reaches.len());
    Ok(())
}

fn jobs(master: &Master, boundaries: &[f64], page: &mut Page) {
    let functions = lock(&master.metrics.functions).clone();
    page.family("salt_jobs_published_total", "counter", "Jobs sent to minions.");
    for (name, tally) in &functions {
        page.sample(format_args!(r#"{{fun="{name}"}}"#), tally.published);
    }
    page.family("salt_jobs_completed_total", "counter", "Returns from minions.");
    for (name, tally) in &functions {
        page.sample(format_args!(r#"{{fun="{name}",success="true"}}"#), tally.succeeded);
        page.sample(format_args!(r#"{{fun="{name}",success="false"}}"#), tally.failed);
    }
    page.family(
        "salt_job_duration_milliseconds",
        "histogram",
        "Time from a job's start to each of its returns.",
    );
    for (name, tally) in &functions {
        let limits = boundaries.iter().map(f64::to_string).chain(["+Inf".into()]);
        for (limit, count) in limits.zip(&tally.within) {
            page.sample(format_args!(r#"_bucket{{fun="{name}",le="{limit}"}}"#), count);
        }
        page.sample(format_args!(r#"_sum{{fun="{name}"}}"#), tally.milliseconds);
        page.sample(format_args!(r#"_count{{fun="{name}"}}"#), tally.within[boundaries.len()]);
    }
}
