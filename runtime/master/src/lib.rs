//! The master: publishes jobs, keeps their returns, and serves minions their files and pillar.
//!
//! It knows nothing of the minion's code, of command lines or of package repositories.

pub mod files;
pub mod runners;
