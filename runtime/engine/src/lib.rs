//! Loads modules and answers calls, with the grains, pillar and file roots that they work on.
//!
//! An [`Engine`] lives as long as its config. Each call from outside gets a [`Job`], which holds
//! one generation of packages and what no other job may see: module instances, compiled templates,
//! and the pillar and grains that templates change in place. Nothing is read or loaded before it
//! is asked for.
//!
//! It knows nothing of command lines, outputters, package repositories or the wire.

mod component;
mod device;
mod engine;
mod git;
mod grains;
mod job;
mod loader;
mod natives;
mod pillar;
mod python;
pub mod reactor;
pub mod resource;
pub mod roots;
pub mod schedule;
mod states;
mod store;
pub mod target;
#[cfg(test)]
mod tests;
pub mod top;

use saltern_core::lock;

pub use device::{Device, Driver, PillarReader};
pub use engine::{Engine, PackageFinder, PackageSource, Packages, Surroundings};
pub use git::Repositories;
pub use grains::SALT_VERSION;
pub use job::{Answer, Job, JobSpec, Overrides, Refresh, Relay, Subject, pillar_environments};
pub use loader::loose_folders;
pub use natives::sync::synced_folders;
pub use natives::{Call, Extension, Native, NativeModule, is_native_module};
pub use python::served_component;
pub use saltern_sandbox::denials;
pub use saltern_sandbox::replaced;
pub use states::StateRun;
pub use store::replace as replace_file;
