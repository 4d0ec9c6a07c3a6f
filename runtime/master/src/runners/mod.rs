//! Runners and orchestration: functions that run on the master's machine, with its config.
//!
//! A runner is a module like any other. What it may know of the fleet, or do to it, it asks of the
//! native module `master`, which answers only inside a run. A job that renders for a minion is no
//! run; its templates can start one with `saltutil.runner`, as in Salt.

mod events;
mod inbox;
mod minions;
mod nested;
mod parallel;
mod publish;
mod records;
mod resources;
mod run;

use std::sync::Arc;
use std::thread;
use std::time::Duration;

use saltern_core::ModuleKind::{Execution, Runner, State};
use saltern_core::{Arguments, CallError, ErrorKind, Reply, Scope};
use saltern_engine::{Call, Engine, Extension, NativeModule};
use saltern_value::{Map, Value};

use self::run::{Origin, Run, Runs};
use crate::jobs::Jid;
use crate::minions::Target;
use crate::support::seconds;

const MODULES: &[NativeModule] = &[
    (Execution, "master", events::FUNCTIONS),
    (Execution, "master", minions::FUNCTIONS),
    (Execution, "master", publish::FUNCTIONS),
    (Execution, "master", records::FUNCTIONS),
    (Execution, "master", resources::FUNCTIONS),
    (Execution, "saltutil", nested::FUNCTIONS),
    (Execution, "saltutil", publish::SALTUTIL),
    (State, "salt", parallel::STATES),
    (Runner, "doc", nested::DOC),
    (Runner, "resource", resources::RUNNERS),
    (Runner, "state", events::RUNNERS),
];

/// What an engine needs to run runners, and to let pillar templates call `saltutil.runner`.
pub fn extension() -> Extension {
    Extension { modules: MODULES, context: Arc::new(Runs::default()) }
}

#[derive(Default)]
pub struct Request {
    /// Such as `jobs.list_jobs`.
    pub function: String,
    pub arguments: Arguments,
    /// The id for its job, in place of a new one.
    pub jid: Option<Jid>,
}

/// What a runner has to show before it ends.
#[derive(Debug)]
pub enum Note {
    /// The master has recorded the job under this id.
    Started(String),
    Line(String),
    /// The data of a `salt/run/JID/progress` event.
    Progress(Value),
}

/// Runs a runner to its end, as a job of the master if that is up. `engine` has [`extension`].
pub fn run(engine: &Arc<Engine>, request: Request) -> Result<Reply, CallError> {
    run_watched(engine, request, &mut |_| Ok(()))
}

/// As [`run`], and the runner waits while `show` takes a note. After an error from `show`, its
/// next note fails.
pub fn run_watched(
    engine: &Arc<Engine>,
    request: Request,
    show: &mut dyn FnMut(Note) -> Result<(), CallError>,
) -> Result<Reply, CallError> {
    let crash = CallError::new(ErrorKind::Crashed, format!("{} crashed", request.function));
    thread::scope(|threads| {
        let (console, notes) = crossbeam_channel::bounded(0);
        let origin = Origin { console: Some(console), caller: None };
        let thread = spawn(threads, move || {
            Run::perform(engine, request, origin, &Scope::default()).answer
        })?;
        let shown = notes.into_iter().try_for_each(show);
        let answer = thread.join().unwrap_or(Err(crash));
        shown.and(answer)
    })
}

/// Starts a thread on which a runner can run.
fn spawn<'a, T: Send + 'a>(
    threads: &'a thread::Scope<'a, '_>,
    work: impl FnOnce() -> T + Send + 'a,
) -> Result<thread::ScopedJoinHandle<'a, T>, CallError> {
    let thread = thread::Builder::new().name("runner".into()).stack_size(Scope::STACK_BYTES);
    (thread.spawn_scoped(threads, work))
        .map_err(|error| CallError::failed(format!("cannot start a runner: {error}")))
}

fn failed(error: anyhow::Error) -> CallError {
    CallError::failed(format!("{error:#}"))
}

/// An argument that is a mapping, or is left out.
fn mapping(call: &Call, name: &str) -> Result<Map, CallError> {
    match call.value(name)? {
        Value::Map(map) => Ok(map),
        Value::Null => Ok(Map::new()),
        _ => Err(call.wrong_type(name, "a mapping")),
    }
}

/// An argument that is a number of seconds, or is left out.
fn duration(call: &Call, name: &str) -> Result<Option<Duration>, CallError> {
    let read =
        |value: Value| seconds(&value).ok_or_else(|| call.wrong_type(name, "a number of seconds"));
    Some(call.value(name)?).filter(|value| !value.is_null()).map(read).transpose()
}

/// The arguments `tgt` and `tgt_type`.
fn target(call: &Call) -> Result<Target, CallError> {
    Ok(Target::new(call.value("tgt")?, call.text("tgt_type").parse()?))
}
