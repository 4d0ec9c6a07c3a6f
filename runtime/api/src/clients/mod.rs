//! Salt's netapi clients: what each makes of a lowstate, and the shape of its answer.

mod errand;
mod local;

use saltern_core::Config;
use saltern_master::client::Client;
use saltern_value::Value;

pub use self::errand::{Errand, Kind};
use self::local::{Job, Way};
use crate::lowstate::Lowstate;
use crate::reply::{Failure, Result};

pub const NAMES: [&str; 8] = [
    "local",
    "local_async",
    "local_batch",
    "local_subset",
    "runner",
    "runner_async",
    "wheel",
    "wheel_async",
];

/// A lowstate that has been understood, and has not run yet.
pub enum Command {
    Job(Box<Job>),
    Errand(Errand),
}

impl Command {
    pub fn read(config: &Config, mut low: Lowstate) -> Result<Self> {
        let name = low.text("client")?.unwrap_or_else(|| "None".into());
        check_enabled(config, &name)?;
        let way = match name.as_str() {
            "local" => Way::AtOnce,
            "local_async" => Way::Detached,
            "local_batch" => Way::batches(config, &mut low)?,
            "local_subset" => Way::subset(&mut low)?,
            _ => {
                let kind = if name.starts_with("runner") { Kind::Runner } else { Kind::Wheel };
                return Errand::read(config, kind, name.ends_with("_async"), low).map(Self::Errand);
            }
        };
        Ok(Self::Job(Box::new(Job::read(config, way, low)?)))
    }

    /// Its items of the `return` list: one for each minion of a batch, and otherwise one.
    pub fn run(self, client: &Client) -> Result<Vec<Value>> {
        match self {
            Self::Job(job) => job.run(client),
            Self::Errand(errand) => Ok(vec![errand.run(client)?]),
        }
    }
}

pub fn check_enabled(config: &Config, name: &str) -> Result<()> {
    let message = if name == "ssh" {
        "Client not supported: 'ssh'. Use salt-ssh, or target ssh resources with 'local'.".into()
    } else if !NAMES.contains(&name) {
        format!("Invalid client specified: '{name}'")
    } else if !config.list("netapi_enable_clients").iter().any(|enabled| enabled == name) {
        format!(
            "Client disabled: '{name}'. Add to 'netapi_enable_clients' master config option to enable."
        )
    } else {
        return Ok(());
    };
    Err(Failure::invalid(message))
}
