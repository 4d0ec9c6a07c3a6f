//! The master: publishes jobs, keeps their returns, and serves minions their files and pillar.
//!
//! It knows nothing of the minion's code, of command lines or of package repositories.

mod accepted;
mod access;
pub mod batch;
pub mod client;
mod daemon;
mod database;
mod events;
pub mod files;
pub mod jobs;
pub mod keyring;
mod local;
mod metrics;
pub mod minions;
mod pattern;
mod pool;
pub mod preserved;
mod reactor;
mod requests;
pub mod resources;
mod rounds;
pub mod runners;
mod support;
mod syndic;
mod wheel;

pub use access::pam;
pub use daemon::Daemon;
pub use syndic::relay::Syndic;
pub use wheel::describe as describe_wheel;

/// Each refuses some of the settings that would keep a master from working, and changes nothing.
pub const CONFIG_CHECKS: &[fn(&saltern_core::Config) -> anyhow::Result<()>] = &[
    |config| Ok(saltern_wire::server::check_config(config)?),
    |config| Ok(access::Policy::read(config).map(drop)?),
    |config| metrics::Settings::read(config).map(drop),
    syndic::Policy::check,
];
