//! What `salt-cloud` does: has drivers create and destroy machines, and makes minions of them.
//!
//! Work that changes something comes in two steps, so that the caller can ask in between: a
//! [`Creation`] or a [`Selection`] is worked out, and then carried out. A machine is written in the
//! ledger before its provider is asked for it, so no failure can lose one.
//!
//! It knows nothing of command lines, outputters or signals, and speaks no provider's API.

mod catalog;
mod config;
mod create;
mod crew;
mod destroy;
mod driver;
mod fleet;
mod install;
mod ledger;
mod machine;
mod map;
mod plan;
mod preflight;
mod query;
mod selection;

use std::sync::Arc;

use anyhow::Result;
use saltern_core::{Cancellation, Config, Scope};
use saltern_engine::{Engine, Job, JobSpec};
use saltern_value::{Map, Value};

pub use self::catalog::Catalog;
pub use self::config::load;
use self::fleet::Fleet;
use self::ledger::Ledger;
pub use self::machine::{Machine, UNSUPPORTED as UNSUPPORTED_SETTINGS};
pub use self::plan::Creation;
pub use self::query::Detail;
pub use self::selection::Selection;

pub struct Cloud {
    catalog: Catalog,
    job: Arc<Job>,
    fleet: Fleet,
    ledger: Ledger,
    ssh: Arc<saltern_ssh::Client>,
    /// Ends waits, and keeps further machines from being begun.
    cancellation: Cancellation,
    /// Tells the user of a step as it happens.
    say: fn(&str),
}

/// What a command prints.
#[derive(Default)]
pub struct Report {
    /// In the shape that Salt gives it.
    pub data: Map,
    /// The failures that `data` has no place for.
    pub errors: Vec<String>,
    has_failed_machine: bool,
}

impl Cloud {
    /// `engine` has the config that [`load`] gave with `catalog`.
    pub fn new(
        engine: &Arc<Engine>,
        catalog: Catalog,
        cancellation: Cancellation,
        say: fn(&str),
    ) -> Result<Self> {
        let (fleet, ledger) = (Fleet::new(engine.config()), Ledger::new(engine.config()));
        let (job, ssh) =
            (engine.job(JobSpec::default())?, saltern_ssh::Client::new(engine.config()));
        Ok(Self { catalog, job, fleet, ledger, ssh, cancellation, say })
    }

    fn config(&self) -> &Config {
        self.job.engine().config()
    }

    /// For a call that changes nothing, and so may be cut short.
    fn interruptible(&self) -> Scope {
        Scope { cancellation: self.cancellation.clone(), ..Scope::default() }
    }
}

impl Report {
    pub fn has_failed(&self) -> bool {
        self.has_failed_machine || !self.errors.is_empty()
    }

    /// Sets the value under a path of keys.
    fn put(&mut self, path: &[&str], value: impl Into<Value>) {
        let nest = |inner: Value, key: &&str| Map::from_iter([(*key, inner)]).into();
        if let Value::Map(entry) = path.iter().rev().fold(value.into(), nest) {
            catalog::merge(&mut self.data, &entry);
        }
    }

    fn fail(&mut self, path: &[&str], error: &anyhow::Error) {
        self.has_failed_machine = true;
        self.put(&[path, &["Error"]].concat(), format!("{error:#}"));
    }
}
