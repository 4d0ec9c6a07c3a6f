//! The minion: takes jobs from a master, runs them, and sees that their returns arrive. It also
//! has what `salt-call` needs to reach that master and the running daemon.
//!
//! It knows nothing of the master's code, of command lines or of package repositories.

mod beacons;
mod caller;
mod control;
mod daemon;
mod greeting;
mod jobs;
mod masters;
mod minion;
mod natives;
mod order;
mod outbox;
mod proxy;
mod reactor;
pub mod report;
mod resources;
mod settings;
mod standing;
pub mod visit;
mod worker;

use std::sync::Arc;

use saltern_core::{CallError, Config, clock, lock};
use saltern_engine::{Engine, JobSpec, Surroundings};
use saltern_value::Value;
pub use saltern_wire::client::Error as SignInError;
use saltern_wire::client::{Mode, Uplink};

pub use caller::Caller;
pub use daemon::Daemon;
pub use proxy::Proxies;
pub use proxy::plan::{CONTROL_TYPE, configured_driver};

/// Each refuses some of the settings that would keep a minion from starting, and changes nothing.
pub const CONFIG_CHECKS: &[fn(&Config) -> anyhow::Result<()>] = &[
    |config| settings::Settings::read(config).map(drop),
    |config| {
        Ok(masters::configs(config)?.iter().try_for_each(saltern_wire::client::check_config)?)
    },
];

/// The execution function that an entry of `beacons` calls, or what is wrong with the entry.
pub fn beacon_function(name: &str, given: &Value) -> Result<String, String> {
    beacons::Plan::read(name, given).map(|plan| plan.function())
}

fn connect(config: &Config, mode: Mode) -> Result<Arc<Uplink>, SignInError> {
    Uplink::connect(config, mode, |name| grain_for_sign_in(config, name)).map(Arc::new)
}

/// One of this machine's grains, for `autosign_grains`.
pub fn grain_for_sign_in(config: &Config, name: &str) -> Value {
    autosign_grain(Engine::new(config.clone(), Surroundings::default()), name)
}

fn autosign_grain(engine: Result<Arc<Engine>, CallError>, name: &str) -> Value {
    let read =
        || engine?.job(JobSpec::default())?.grains()?.get(name).unwrap_or_default().to_value();
    read().unwrap_or_else(|error| {
        tracing::error!("a grain for `autosign_grains` cannot be read: {error}");
        Value::Null
    })
}

/// An id in a master's form, for a job that no master sent.
pub fn new_jid() -> String {
    clock::jid(jiff::Timestamp::now()).to_string()
}

/// Starts a thread that nobody joins.
fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> bool {
    let started = std::thread::Builder::new().name(name.into()).spawn(work);
    started.inspect_err(|error| tracing::error!("cannot start the {name} thread: {error}")).is_ok()
}
