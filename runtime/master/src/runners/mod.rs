//! Runners and orchestration: functions that run on the master's machine, with its config.
//!
//! A runner is a module like any other. What it may know of the fleet, or do to it, it asks of the
//! native module `master`, which answers only inside a run. A job that renders for a minion is no
//! run; its templates can start one with `saltutil.runner`, as in Salt.

mod access;
mod events;
mod inbox;
mod minions;
mod nested;
mod parallel;
mod publish;
mod reactor;
mod records;
mod resources;
mod run;
mod scheduled;

use std::sync::Arc;
use std::thread;
use std::time::Duration;

use saltern_core::ModuleKind::{Execution, Runner, State};
use saltern_core::{Arguments, CallError, ErrorKind, Function, ModuleKind, Reply, Scope};
use saltern_engine::{Call, Engine, Extension, JobSpec, NativeModule};
use saltern_value::{Map, Value};

use self::run::{Origin, Run, Runs};
pub(crate) use self::scheduled::start_schedule;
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
    (Execution, "saltutil", access::SALTUTIL),
    (State, "salt", access::STATES),
    (Runner, "auth", access::RUNNERS),
    (State, "salt", parallel::STATES),
    (Runner, "doc", nested::DOC),
    (Runner, "reactor", reactor::RUNNERS),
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
    watch(show, |origin| Run::perform(engine, request, origin, &Scope::default()).answer)
}

/// As [`run_watched`], for a job that the master has allowed and recorded under the request's id.
/// What the runner asks of the master is in the user's name.
pub(crate) fn run_for(
    engine: &Arc<Engine>,
    user: &str,
    request: Request,
    show: &mut dyn FnMut(Note) -> Result<(), CallError>,
) -> Result<Reply, CallError> {
    watch(show, |origin| {
        let (jid, user) = (request.jid.map(|jid| jid.to_string()), Some(user.into()));
        Run::call(engine, jid, request, Origin { user, ..origin }, &Scope::default())
    })
}

/// Runs a runner for the master's own ends, and leaves no record.
pub(crate) fn consult(
    engine: &Arc<Engine>,
    function: &str,
    positional: Vec<Value>,
) -> Result<Value, CallError> {
    let arguments = Arguments::new(positional, Map::new());
    let request = Request { function: function.into(), arguments, jid: None };
    let run = |origin| Run::call(engine, None, request, origin, &Scope::default());
    Ok(watch(&mut |_| Ok(()), run)?.value)
}

/// A function's parameters, or the error that calling it would give. Any thread may ask.
pub(crate) fn describe(
    engine: &Arc<Engine>,
    kind: ModuleKind,
    function: &str,
) -> Result<Function, CallError> {
    let describe = |_| engine.job(JobSpec::default())?.describe(kind, function, &Scope::default());
    watch(&mut |_| Ok(()), describe).map(Arc::unwrap_or_clone)
}

/// A runner's `fun_args`, in its record and its events.
pub(crate) fn recorded_arguments(function: &str, arguments: &Arguments) -> Vec<Value> {
    if function == access::DELETE_TOKEN {
        return vec!["REDACTED".into()];
    }
    let keywords = Some(Value::from(arguments.keywords.clone())).filter(Value::is_truthy);
    arguments.positional.iter().cloned().chain(keywords).collect()
}

/// Does the work on a thread on which a runner can run, and shows its notes on this one.
fn watch<T: Send>(
    show: &mut dyn FnMut(Note) -> Result<(), CallError>,
    work: impl FnOnce(Origin) -> Result<T, CallError> + Send,
) -> Result<T, CallError> {
    thread::scope(|threads| {
        let (console, notes) = crossbeam_channel::bounded(0);
        let origin = Origin { console: Some(console), ..Origin::default() };
        let thread = spawn(threads, move || work(origin))?;
        let shown = notes.into_iter().try_for_each(show);
        let crash = |_| Err(CallError::new(ErrorKind::Crashed, "the runner crashed"));
        shown.and(thread.join().unwrap_or_else(crash))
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
