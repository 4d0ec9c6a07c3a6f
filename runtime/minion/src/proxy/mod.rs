//! `salt-proxy`: minions that stand for devices, any number of them on one loop.
//!
//! The first is the one that the process was started for. Its pillar may list others.

mod hosted;
pub(crate) mod plan;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use crossbeam_channel::{Receiver, Sender, select, tick};
use foldhash::HashMap;
use nix::sys::resource::{Resource, getrlimit};
use saltern_core::config::Role;
use saltern_core::{CallError, Cancellation, Config, Upstream};
use saltern_engine::{Engine, JobSpec, Surroundings};
use saltern_value::{Map, map};
use saltern_wire::client::{Notice, Switchboard};
use saltern_wire::keys::MinionKeys;

use self::hosted::{Hosted, Premises};
use self::plan::{Plan, Planner};

/// The number of the first proxy.
const FIRST: u64 = 0;
/// How often timers are looked at.
const TICK: Duration = Duration::from_millis(500);

enum Event {
    From {
        id: Arc<str>,
        number: u64,
        word: Word,
    },
    /// A listed id has its config and its key, or cannot have them.
    Prepared(String, Result<Box<Config>>),
    Stop(Result<()>),
}

enum Word {
    Notice(Notice),
    /// Its pillar has come.
    Plan(Result<Plan, CallError>),
}

/// A process's proxies. The first has its key, and is signing in.
pub struct Proxies {
    premises: Premises,
    events: Receiver<Event>,
    activity: Receiver<()>,
    hosted: HashMap<String, Hosted>,
    last_number: u64,
    /// The first proxy's `ids`, once it has a plan.
    listed: Option<BTreeSet<String>>,
    /// The ids that wait for a key, and the queue of those that no thread has taken yet.
    preparing: BTreeSet<String>,
    queue: (Sender<String>, Receiver<String>),
}

impl Proxies {
    pub fn start(config: Config, surroundings: Surroundings) -> Result<Self> {
        let (sender, events) = crossbeam_channel::unbounded();
        let (note, activity) = crossbeam_channel::bounded(1);
        let mut premises = Premises {
            engine: Engine::new(config.clone(), surroundings)?,
            switchboard: Switchboard::for_many(),
            events: sender,
            activity: note,
        };
        let first = (config.id().to_owned(), Hosted::start(config, FIRST, &mut premises)?);
        Ok(Self {
            premises,
            events,
            activity,
            hosted: HashMap::from_iter([first]),
            last_number: FIRST,
            listed: None,
            preparing: BTreeSet::new(),
            queue: crossbeam_channel::unbounded(),
        })
    }

    /// Makes [`Self::run`] end, from any thread.
    pub fn stopper(&self) -> impl Fn() + Send + use<> {
        let events = self.premises.events.clone();
        move || drop(events.send(Event::Stop(Ok(()))))
    }

    /// Runs jobs until it is stopped, or the first proxy cannot go on. The error is a
    /// [`crate::SignInError`] if the master is the cause.
    pub fn run(mut self, release_memory: fn()) -> Result<()> {
        let (ticks, mut has_worked) = (tick(TICK), false);
        let ended = loop {
            select! {
                recv(self.events) -> event => match event? {
                    Event::From { id, number, word } => self.hear(&id, number, word),
                    Event::Prepared(id, config) => self.host(id, config),
                    Event::Stop(ended) => break ended,
                },
                recv(ticks) -> _ => {
                    let now = Instant::now();
                    self.hosted.values_mut().for_each(|proxy| proxy.tick(now));
                    // Once a tick has passed without work.
                    let is_working = self.activity.try_recv().is_ok();
                    if std::mem::replace(&mut has_worked, is_working) && !is_working {
                        release_memory();
                    }
                }
            }
        };
        hosted::retire(self.hosted.into_values().collect());
        ended
    }

    fn stop(&self, error: anyhow::Error) {
        self.premises.events.send(Event::Stop(Err(error))).ok();
    }

    fn hear(&mut self, id: &str, number: u64, word: Word) {
        let Some(proxy) = self.hosted.get_mut(id).filter(|proxy| proxy.number == number) else {
            return;
        };
        let is_starting = number == FIRST && self.listed.is_none();
        match word {
            Word::Notice(notice) => match proxy.minion.hear(notice) {
                Ok(()) => {}
                Err(error) if number == FIRST => self.stop(error.into()),
                Err(error) => {
                    tracing::error!(
                        "the proxy '{id}' is left out until the next pillar refresh: {error}"
                    );
                    self.dismiss(|other| other == id);
                }
            },
            Word::Plan(Err(error)) if is_starting => self.stop(error.into()),
            Word::Plan(Err(error)) => tracing::error!("{error}"),
            Word::Plan(Ok(plan)) => {
                proxy.adopt(&plan);
                if is_starting {
                    check_driver(proxy, self.premises.events.clone());
                }
                if number == FIRST {
                    self.follow(plan.ids);
                }
            }
        }
    }

    /// Starts and ends proxies until these are the ones beside the first.
    fn follow(&mut self, ids: BTreeSet<String>) {
        self.dismiss(|id| !ids.contains(id));
        let is_new = |id: &&String| !self.hosted.contains_key(*id) && !self.preparing.contains(*id);
        let new = Vec::from_iter(ids.iter().filter(is_new).cloned());
        self.listed = Some(ids);
        if new.is_empty() {
            return;
        }
        tracing::info!("starting {} proxies; those without a key take longer", new.len());
        let threads = std::thread::available_parallelism().map_or(1, usize::from).min(new.len());
        self.preparing.extend(new.iter().cloned());
        new.into_iter().for_each(|id| self.queue.0.send(id).unwrap_or_default());
        for _ in 0..threads {
            let (queue, events) = (self.queue.1.clone(), self.premises.events.clone());
            let engine = self.premises.engine.clone();
            crate::spawn("keys", move || {
                for id in queue.try_iter() {
                    let config = prepare(engine.config(), &id);
                    events.send(Event::Prepared(id, config)).ok();
                }
            });
        }
    }

    fn dismiss(&mut self, is_gone: impl Fn(&str) -> bool) {
        let gone = self.hosted.extract_if(|id, proxy| proxy.number != FIRST && is_gone(id));
        let gone = Vec::from_iter(gone.map(|(_, proxy)| proxy));
        if !gone.is_empty() {
            tracing::info!("ending {} proxies", gone.len());
            crate::spawn("dismissal", move || hosted::retire(gone));
        }
    }

    /// A process that ran out of descriptors would fail the jobs of all its proxies.
    fn check_room(&self) -> Result<()> {
        const SPARE: u64 = 256;
        let first = self.hosted.get(self.premises.engine.config().id());
        let each =
            if first.is_some_and(|first| first.minion.uplink.is_saltern()) { 12 } else { 19 };
        let (limit, _) = getrlimit(Resource::RLIMIT_NOFILE)?;
        let wanted = each * (self.listed.as_ref().map_or(0, BTreeSet::len) as u64 + 1) + SPARE;
        ensure!(
            each * (self.hosted.len() as u64 + 1) + SPARE <= limit,
            "the process may open only {limit} files\nhint: raise that limit to {wanted}, as with LimitNOFILE"
        );
        Ok(())
    }

    fn host(&mut self, id: String, config: Result<Box<Config>>) {
        self.preparing.remove(&id);
        if self.listed.as_ref().is_some_and(|listed| listed.contains(&id)) {
            self.last_number += 1;
            let number = self.last_number;
            let config = self.check_room().and(config);
            match config.and_then(|config| Hosted::start(*config, number, &mut self.premises)) {
                Ok(proxy) => drop(self.hosted.insert(id, proxy)),
                Err(error) => tracing::error!("the proxy '{id}' cannot start: {error:#}"),
            }
        }
    }
}

/// The engine of a `salt-call` that stands for a proxy's device, with a connection of its own.
pub(crate) fn engine_for_call(config: Config, surroundings: Surroundings) -> Result<Arc<Engine>> {
    let planner = Planner::new(&config, true)?;
    let Surroundings { upstream, extension, .. } = surroundings.clone();
    let engine = Engine::new(config.clone(), surroundings)?.for_device(config, upstream, extension);
    let read = move |pillar: &Map| planner.read(pillar).map(|plan| plan.driver);
    let (job, device) = (engine.job(JobSpec::default())?, engine.device().context("no device")?);
    if engine.upstream().is_some() {
        device.follow_pillar(Box::new(move |pillar| Some(read(pillar))));
    } else {
        device.drive(read(job.pillar()?.to_value()?.as_map().unwrap_or(&Map::new())));
    }
    job.check_driver()?;
    Ok(engine)
}

/// Ends the process if the first proxy names a driver that cannot be loaded.
fn check_driver(proxy: &Hosted, events: Sender<Event>) {
    let minion = proxy.minion.clone();
    hosted::spawn_for_driver("driver check", move || {
        let checked = minion.job(None, Cancellation::default()).and_then(|job| job.check_driver());
        if let (Err(error), true) = (checked, minion.uplink.is_signed_in()) {
            events.send(Event::Stop(Err(anyhow!(error)))).ok();
        }
    });
}

/// Reads the config of a further proxy, and makes its key, which takes a tenth of a second.
fn prepare(first: &Config, id: &str) -> Result<Box<Config>> {
    let inherited = ["__cli", "user", "root_dir"].map(|key| (key, first.get(key)));
    let mut overrides = Map::from_iter(inherited);
    overrides.extend(map! { "id" => id });
    let folder = first.config_dir();
    let is_usual_file = first.text("conf_file") == folder.join(Role::Proxy.name()).to_str();
    let config = Config::load(Role::Proxy, is_usual_file.then_some(folder), overrides)?;
    config.check_for_daemon()?;
    MinionKeys::load(&config)?;
    Ok(config.into())
}
