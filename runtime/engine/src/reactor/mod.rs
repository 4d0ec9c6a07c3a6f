//! The reactor: renders the files that an event's tag selects, and has a daemon carry them out.
//!
//! A master and a minion each have one. It knows nothing of where events come from.

mod causes;
mod files;
mod lanes;
mod reach;
mod reaction;
mod routes;
mod slots;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;
use std::{io, thread};

use saltern_core::{CallError, Config, Diagnostic, Scope, memory};
use saltern_value::{Map, Value, map};

pub use self::causes::Cause;
use self::lanes::{Lanes, Pushed, Waiting};
pub use self::reaction::{Kind, Reaction};
use self::routes::Routes;
use self::slots::Slots;
use crate::{Job, lock};

/// In an event on its way to a bus: the job that sent it. No reader sees it.
pub const SENDING_JOB: &str = "__jid";

/// How long a reaction that still runs holds back the next one of its event.
const PATIENCE: Duration = Duration::from_secs(2);

/// The daemon that a reactor works for.
pub trait Performer: Send + Sync {
    /// A job to render in.
    fn job(&self) -> Result<Arc<Job>, CallError>;

    /// Returns when the function has ended, or a job for minions is sent. It must tell `cause` of
    /// the job that it starts.
    fn perform(&self, reaction: Reaction, cause: &Cause) -> Result<(), CallError>;
}

pub struct Reactor {
    performer: Box<dyn Performer>,
    routes: Mutex<Routes>,
    lanes: Mutex<Lanes>,
    most_running: usize,
    most_waiting: usize,
    pub counts: Counts,
}

#[derive(Default)]
pub struct Counts {
    pub succeeded: AtomicU64,
    /// Reactions, and files that gave none because of a fault.
    pub failed: AtomicU64,
    /// Reactions that had set themselves off too often.
    pub looped: AtomicU64,
    /// Events that found their queue full.
    pub dropped: AtomicU64,
}

fn count(counter: &AtomicU64) {
    counter.fetch_add(1, Ordering::Relaxed);
}

/// The options of `reactor` under `engines`, if it is there. It is the only engine.
pub fn engine_options(config: &Config) -> Result<Option<Map>, Diagnostic> {
    let mut found = None;
    for entry in config.list("engines") {
        let named = entry.as_map().cloned().unwrap_or_else(|| map! { entry => () });
        for (name, options) in named {
            if name != "reactor" {
                return Err(Diagnostic::new(format!("the engine '{name}' is not supported")).hint(
                    "remove it from the config key 'engines', which may hold only `reactor`",
                ));
            }
            found = Some(options.as_map().cloned().unwrap_or_default());
        }
    }
    Ok(found)
}

/// The paths, URLs and globs of the files that the config's `reactor` names.
pub fn configured_files(config: &Config) -> Result<Vec<String>, Diagnostic> {
    let routes = Routes::read(config.get("reactor"))?.list();
    let lists = routes.one_or_many().iter().filter_map(Value::as_map).flat_map(|it| it.values());
    Ok(lists.flat_map(Value::one_or_many).map(Value::to_string).collect())
}

pub use self::files::{File, find as find_files};

impl Reactor {
    pub fn new(config: &Config, performer: Box<dyn Performer>) -> Result<Arc<Self>, Diagnostic> {
        let options = engine_options(config)?.unwrap_or_default();
        let limit = |name: &str| {
            let key = format!("reactor_{name}");
            let number = options.get(name).unwrap_or(config.get(&key)).as_int();
            (number.and_then(|number| usize::try_from(number).ok()).filter(|number| *number > 0))
                .ok_or_else(|| {
                    Diagnostic::new(format!(
                        "the config key '{key}' must be a whole number above 0"
                    ))
                })
        };
        let routes = Routes::read(config.get("reactor")).map_err(|fault| {
            match config.origins("reactor").last().filter(|_| fault.location.is_none()) {
                Some(origin) => fault.at(origin.clone()),
                None => fault,
            }
        })?;
        Ok(Arc::new(Self {
            performer,
            routes: routes.into(),
            lanes: Mutex::default(),
            most_running: limit("worker_threads")?,
            most_waiting: limit("worker_hwm")?,
            counts: Counts::default(),
        }))
    }

    /// What reacts to a tag, for [`Self::hear`].
    pub fn files_for(&self, tag: &str) -> Vec<String> {
        lock(&self.routes).files_for(tag)
    }

    /// Never waits. `jid` is of the job that the event came from.
    pub fn hear(self: &Arc<Self>, files: Vec<String>, tag: &str, data: Map, jid: Option<String>) {
        if files.is_empty() {
            return;
        }
        let event = Value::from(map! { "tag" => tag, "data" => data });
        let waiting = Waiting { bytes: memory::footprint(&event), files, event, jid };
        let pushed = lock(&self.lanes).push(waiting, self.most_waiting);
        match pushed {
            Pushed::Queued => {}
            Pushed::First(name, slots) => {
                let (reactor, lane) = (self.clone(), name.clone());
                if let Err(error) = spawn(move || reactor.work(&lane, &slots)) {
                    tracing::error!(tag, "the reactor cannot start a thread: {error}");
                    lock(&self.lanes).lose_thread(&name);
                }
            }
            Pushed::Dropped(in_a_row) => {
                count(&self.counts.dropped);
                // A flood of events must not become one of log records.
                if in_a_row.is_power_of_two() {
                    tracing::error!(
                        tag,
                        "the reactor's queue is full, and it has dropped {in_a_row} events, the last {tag:.200}\n\
                         hint: see reactor_worker_hwm and reactor_worker_threads"
                    );
                }
            }
        }
    }

    /// How many events wait.
    pub fn waiting(&self) -> usize {
        lock(&self.lanes).waiting()
    }

    /// In the form of the config's `reactor`.
    pub fn list(&self) -> Value {
        lock(&self.routes).list()
    }

    /// Until the daemon ends. False if the pattern has files already.
    pub fn add(&self, pattern: &str, files: &Value) -> Result<bool, Diagnostic> {
        lock(&self.routes).add(pattern, files)
    }

    /// False if the pattern has no files.
    pub fn delete(&self, pattern: &str) -> bool {
        lock(&self.routes).delete(pattern)
    }

    fn work(self: &Arc<Self>, lane: &[String], slots: &Arc<Slots>) {
        let next = || lock(&self.lanes).pop(lane);
        for waiting in std::iter::from_fn(next) {
            if catch_unwind(AssertUnwindSafe(|| self.react(&waiting, slots))).is_err() {
                self.fail(&waiting.event, "an internal error");
            }
        }
    }

    fn fail(&self, event: &Value, fault: impl std::fmt::Display) {
        count(&self.counts.failed);
        let (tag, minion) =
            (event["tag"].as_str().unwrap_or_default(), event["data"]["id"].as_str());
        tracing::error!(tag, minion, "reacting to {tag:.200}: {fault}");
    }

    /// A file with a fault does not stop the others.
    fn render(&self, Waiting { files, event, .. }: &Waiting) -> Vec<Reaction> {
        let Ok(job) = self.performer.job().inspect_err(|error| self.fail(event, error)) else {
            return Vec::new();
        };
        let mut reactions = Vec::new();
        for reference in files {
            for file in files::find(&job, reference)
                .inspect_err(|fault| self.fail(event, fault))
                .unwrap_or_default()
            {
                match file.reactions(&job, event) {
                    Ok(more) => reactions.extend(more),
                    Err(fault) => self.fail(event, fault),
                }
            }
        }
        reactions.sort_by_key(|reaction| reaction.order);
        reactions
    }

    fn react(self: &Arc<Self>, waiting: &Waiting, slots: &Arc<Slots>) {
        let reactions = self.render(waiting);
        let cause = waiting.jid.as_deref().and_then(Cause::of).unwrap_or_default();
        let Waiting { event, .. } = waiting;
        let about = Value::from(
            map! { "tag" => &event["tag"], "data" => map! { "id" => &event["data"]["id"] } },
        );
        let mut running: Option<mpsc::Receiver<()>> = None;
        for reaction in reactions {
            let Some(cause) = cause.through(&reaction.place.file) else {
                count(&self.counts.looped);
                let (id, place) = (&reaction.id, &reaction.place);
                tracing::error!(
                    "the reaction '{id:.200}' keeps setting itself off, and is stopped\n  --> {place}"
                );
                continue;
            };
            if let Some(previous) = running.take() {
                previous.recv_timeout(PATIENCE).ok();
            }
            if reaction.kind == Kind::Local {
                self.perform(reaction, &cause, &about);
                continue;
            }
            let (slot, (end, ended)) = (slots.take(self.most_running), mpsc::channel::<()>());
            let (reactor, its_event) = (self.clone(), about.clone());
            let started = spawn(move || {
                reactor.perform(reaction, &cause, &its_event);
                drop((slot, end));
            });
            running = started.inspect_err(|error| self.fail(&about, error)).ok().map(|()| ended);
        }
    }

    fn perform(&self, reaction: Reaction, cause: &Cause, event: &Value) {
        let (id, place) = (reaction.id.clone(), reaction.place.clone());
        let (tag, function) = (event["tag"].as_str(), reaction.function.as_str());
        tracing::info!(tag, function, "running the reaction '{id:.200}' of {place}");
        match self.performer.perform(reaction, cause) {
            Ok(()) => count(&self.counts.succeeded),
            Err(error) => {
                self.fail(event, format!("the reaction '{id:.200}' at {place} failed: {error}"))
            }
        }
    }
}

fn spawn(work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    thread::Builder::new()
        .name("reactor".into())
        .stack_size(Scope::STACK_BYTES)
        .spawn(work)
        .map(drop)
}
