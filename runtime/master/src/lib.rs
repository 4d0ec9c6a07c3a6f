//! The master: publishes jobs, keeps their returns, and serves minions their files and pillar.
//!
//! It knows nothing of the minion's code, of command lines or of package repositories.

mod accepted;
pub mod batch;
pub mod client;
mod daemon;
mod database;
mod events;
pub mod files;
pub mod jobs;
mod local;
pub mod minions;
mod pattern;
mod pool;
pub mod preserved;
mod requests;
pub mod resources;
pub mod runners;
mod support;

pub use daemon::Daemon;
