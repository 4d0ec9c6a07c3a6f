//! What a minion needs of a type of resource: machines and devices that have no minion of their own.
//!
//! The minion reads the pillar, matches targets, registers with the master and sends the returns.
//! It calls each resource on threads of that resource's own, so any method may block.

use std::sync::Arc;

use saltern_core::{Arguments, CallError, Cancellation, Config, Upstream};
use saltern_value::{Map, Value};

use crate::{Refresh, Surroundings};

/// The one key of a pillar that could not be had, with the reason. Reading that pillar is an error.
pub const UNAVAILABLE_PILLAR: &str = "_unavailable";

/// A type that is part of the program. Every other type is a driver component.
#[derive(Clone, Copy)]
pub struct NativeType {
    /// Its key under the pillar's `resources`.
    pub name: &'static str,
    /// Called once, when the pillar first names the type, with what the managing minion was given.
    pub load: Load,
}

pub type Load = fn(&Config, &Surroundings) -> Result<Arc<dyn ResourceType>, CallError>;

pub trait ResourceType: Send + Sync {
    /// The resources that this type's entry in the pillar stands for. It reaches none of them.
    fn discover(&self, entry: &Value) -> Result<Vec<Declared>, CallError>;

    /// Reaches nothing yet. An error, as for bad settings, is the answer to each of its jobs.
    ///
    /// `upstream` serves the files, and answers `_pillar` and the rest for this resource alone.
    /// A resource whose settings change is shut down and opened again.
    fn open(
        &self,
        declared: &Declared,
        upstream: Arc<dyn Upstream>,
    ) -> Result<Arc<dyn Resource>, CallError>;
}

#[derive(Clone, Debug, PartialEq)]
pub struct Declared {
    pub id: String,
    pub settings: Value,
}

/// Several jobs may call one resource at once.
pub trait Resource: Send + Sync {
    /// Runs one function there, and never on the managing host. The minion itself answers those
    /// that look at other jobs or signal them, and those that refresh grains and pillar.
    fn run(&self, task: Task<'_>) -> Result<Returned, CallError>;

    /// The resource's own grains. The minion asks in the background, and keeps them for targeting.
    fn grains(&self) -> Result<Map, CallError>;

    /// Forgets the grains or the pillar that it has kept, without waiting for anything.
    fn refresh(&self, refresh: Refresh);

    /// Succeeds if the resource answers now.
    fn ping(&self) -> Result<(), CallError>;

    /// Closes its connection. No job starts afterwards.
    fn shutdown(&self);
}

/// One function of a job.
pub struct Task<'a> {
    pub jid: &'a str,
    pub function: &'a str,
    pub arguments: Arguments,
    /// Set by `saltutil.kill_job`, which also signals each program listed in it.
    pub cancellation: &'a Cancellation,
}

/// What a function came to. A `retcode` other than 0 marks a failure.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Returned {
    pub value: Value,
    pub retcode: i32,
    /// The outputter that the function prefers, such as `highstate`.
    pub outputter: Option<String>,
}
