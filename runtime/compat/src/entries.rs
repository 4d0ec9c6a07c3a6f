//! Scheduled jobs, beacons, mine functions and proxies, which a config or a pillar may declare.

use saltern_core::config::Role;
use saltern_core::{ModuleKind, Scope};
use saltern_engine::schedule;

use crate::Check;
use crate::catalog::{Side, Source};
use crate::config::Written;
use crate::outline::{Node, is_computed};
use crate::probe::UNSUPPORTED;
use crate::report::Place;

const KEYS: [&str; 4] = ["schedule", "beacons", "mine_functions", "proxy"];

impl Check {
    pub(crate) fn config_entries(&mut self, written: &Written) {
        let is_master = written.config.role() == Role::Master;
        let side = if is_master { Side::Master } else { Side::Minion };
        for (place, node) in KEYS.into_iter().flat_map(|key| written.nodes(key)) {
            self.entries(node, &Source { place, saltenv: "base".into(), side });
        }
        for (module, provider) in written.config.get("providers").as_map().into_iter().flatten() {
            let name = provider.to_string();
            let all = self.catalog.master.module_names(ModuleKind::Execution, &Scope::default());
            if provider != module && (!all.contains(&name) || self.catalog.is_built_in(&name)) {
                let place = written.place("providers", Some(&module.to_string()));
                let problem =
                    format!("`providers` has no effect on {module}: there is no _modules/{name}");
                self.report.warning(&place, problem, "remove it: the built-in module is used");
            }
        }
    }

    /// `node` is a top-level key. `source` says whose daemon would act on it.
    pub(crate) fn entries(&mut self, node: &Node, source: &Source) {
        match node.name() {
            "schedule" => node.entries().for_each(|job| self.scheduled_job(job, source)),
            "beacons" => node.entries().for_each(|beacon| self.beacon(beacon, source)),
            "mine_functions" => {
                let source = Source { side: Side::Minion, ..source.clone() };
                for entry in node.entries() {
                    let named = entry.entry("mine_function").and_then(Node::text);
                    self.function(
                        ModuleKind::Execution,
                        named.unwrap_or(entry.name()),
                        &source,
                        entry.line,
                    );
                }
            }
            "proxy" => {
                let Some(kind) = node.entry("proxytype") else { return };
                if let Some(name) = kind.text().filter(|name| *name != saltern_minion::CONTROL_TYPE)
                {
                    self.driver(ModuleKind::Proxy, name, &source.place.at(kind.line));
                }
            }
            _ => {}
        }
    }

    pub(crate) fn driver(&mut self, kind: ModuleKind, name: &str, place: &Place) {
        let known = self.catalog.master.module_names(kind, &Scope::default());
        if !is_computed(name) && !known.contains(name) {
            let (kind, known) = (kind.name(), Vec::from_iter(known).join(", "));
            let fix =
                format!("use one of {known}, or start your own with `salt-extend {kind} {name}`");
            self.report.error(place, format!("there is no {kind} driver '{name}'"), &fix);
        }
    }

    fn scheduled_job(&mut self, job: &Node, source: &Source) {
        // A pillar may use the same key for data of its own.
        if !schedule::is_job(job.name()) || job.children.is_empty() {
            return;
        }
        let mut given = job.to_value().as_map().cloned().unwrap_or_default();
        let function = loop {
            let reason = match schedule::Entry::read(job.name(), &given.clone().into()) {
                Ok(entry) => break entry.function,
                Err(reason) => reason,
            };
            let is_named = |key: &&Node| {
                let quoted = [format!("'{}'", key.name()), format!("`{}`", key.name())];
                given.contains_key(key.name()) && quoted.iter().any(|it| reason.contains(it))
            };
            let key = job.entries().find(is_named);
            let is_certain = match key {
                Some(key) => {
                    !is_computed(key.name()) && (!key.has_gaps() || reason.contains(UNSUPPORTED))
                }
                None => !job.has_gaps(),
            };
            if is_certain {
                let place = source.place.at(key.unwrap_or(job).line);
                let problem = format!("the scheduled job '{}' would not run: {reason}", job.name());
                self.report.error(&place, problem, "correct it, or remove it");
            }
            let Some(key) = key else { return };
            given.remove(key.name());
        };
        let line = job.entries().find(|it| it.text() == Some(&function)).unwrap_or(job).line;
        let is_runner = source.side == Side::Master;
        self.function(
            if is_runner { ModuleKind::Runner } else { ModuleKind::Execution },
            &function,
            source,
            line,
        );
    }

    fn beacon(&mut self, beacon: &Node, source: &Source) {
        if beacon.children.is_empty() || is_computed(beacon.name()) {
            return;
        }
        let (name, place) = (beacon.name(), source.place.at(beacon.line));
        let source = Source { side: Side::Minion, ..source.clone() };
        match saltern_minion::beacon_function(name, &beacon.to_value()) {
            Ok(function) if is_computed(&function) => {}
            Ok(function)
                if self.catalog.find(ModuleKind::Execution, &function, &source).is_ok() => {}
            Ok(function) => {
                let fix = format!("remove it, or supply the function {function} in _modules");
                self.report.error(&place, format!("the beacon '{name}' is not available"), &fix);
            }
            Err(_) if beacon.has_gaps() => {}
            Err(reason) => {
                self.report.error(
                    &place,
                    format!("the beacon '{name}' would not run: {reason}"),
                    "correct it",
                );
            }
        }
    }
}
