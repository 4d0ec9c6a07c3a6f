//! The daemon's shared state, and its one loop: the master's notices, timers, and the end.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use crossbeam_channel::{Receiver, Sender, after, never, select, tick};
use saltern_core::{CallError, Cancellation, Config, Scope, Upstream};
use saltern_engine::reactor::Reactor;
use saltern_engine::{Engine, Extension, Job, JobSpec, Refresh, Relay, Surroundings};
use saltern_value::{Map, Value, map};
use saltern_wire::client::{Notice, Uplink};
use saltern_wire::local;

use crate::control::{self, Control};
use crate::jobs::Jobs;
use crate::masters::{self, Failover, Family, STEERING_INTERVAL};
use crate::order::{Order, Origin};
use crate::outbox::Outbox;
use crate::resources::Resources;
use crate::settings::Settings;
use crate::standing::Standing;
use crate::{SignInError, greeting, lock, natives, worker};

/// How long running jobs have to end when the daemon is told to stop.
pub(crate) const STOP_GRACE: Duration = Duration::from_secs(5);
/// After this long without a job, freed memory goes back to the system.
const SHORT_REST: Duration = Duration::from_millis(500);
/// After this much longer, so do the modules that were loaded.
const LONG_REST: Duration = Duration::from_secs(10);

/// What the daemon's threads share.
pub(crate) struct Minion {
    pub engine: Arc<Engine>,
    pub uplink: Arc<Uplink>,
    pub settings: Settings,
    pub jobs: Jobs,
    pub resources: Resources,
    /// Reached through [`Self::with_standing`].
    pub standing: Standing,
    pub outbox: Arc<Outbox>,
    /// What `update_minion` has changed in the environment of every later job.
    pub variables: Mutex<BTreeMap<String, Option<String>>>,
    /// Whether the start events were sent. It is held while they are.
    pub has_started: Mutex<bool>,
    /// Set if the daemon has several masters.
    pub family: OnceLock<Arc<Family>>,
    pub reactor: OnceLock<Arc<Reactor>>,
    activity: Sender<()>,
}

/// Something that a minion does at intervals, if it has one.
pub(crate) type Chore = (Option<Duration>, fn(&Arc<Minion>));

impl Minion {
    /// `engine` is given the daemon's own functions. `activity` is told when memory may be free.
    pub fn new(
        config: Config,
        uplink: Arc<Uplink>,
        activity: Sender<()>,
        engine: impl FnOnce(Config, Extension) -> Result<Arc<Engine>, CallError>,
    ) -> Result<Arc<Self>> {
        let settings = Settings::read(&config)?;
        let folder = config.cache_dir().join(masters::outbox_name(&config));
        let outbox = Outbox::open(folder.clone(), uplink.clone())
            .with_context(|| format!("cannot use {}", folder.display()))?;
        let control = Arc::new(Control::Within(OnceLock::new()));
        let minion = Arc::new(Minion {
            standing: Standing::new(&config),
            engine: engine(config, natives::extension(control.clone()))?,
            jobs: Jobs::new(settings.max_running, outbox.jids()),
            resources: Resources::default(),
            variables: Mutex::default(),
            has_started: Mutex::new(false),
            reactor: OnceLock::new(),
            family: OnceLock::new(),
            activity,
            uplink,
            settings,
            outbox,
        });
        if let Control::Within(place) = &*control {
            place.get_or_init(|| Arc::downgrade(&minion));
        }
        crate::reactor::start(&minion)?;
        Ok(minion)
    }

    /// Acts on word from the uplink without waiting. An error is the end of the minion.
    pub fn hear(self: &Arc<Self>, notice: Notice) -> Result<(), SignInError> {
        match notice {
            Notice::Job(load) => match Order::from_master(load) {
                Some(mut order) => {
                    if !self.resources.take(self, &mut order) {
                        worker::start(self, order);
                    }
                }
                None => tracing::warn!("the master sent a job that is not whole"),
            },
            Notice::SignedIn => {
                let minion = self.clone();
                crate::spawn("greeting", move || greeting::greet(&minion));
            }
            Notice::Lost => {}
            Notice::Fatal(error) => return Err(error),
        }
        Ok(())
    }

    /// The mine, the grains and the ping. None of them waits.
    pub fn chores(&self) -> [Chore; 3] {
        [
            (self.settings.mine_interval, Self::update_mine),
            (self.settings.grains_interval, |minion| {
                minion.in_background("grains refresh", |minion| {
                    minion.refresh(Refresh { machine: true, pillar: true })
                })
            }),
            (self.settings.ping_interval, |minion| {
                minion.in_background("ping", |minion| {
                    minion.fire("minion_ping", "ping".into(), Map::new())
                })
            }),
        ]
    }

    pub fn job(
        &self,
        jid: Option<String>,
        cancellation: Cancellation,
    ) -> Result<Arc<Job>, CallError> {
        let variables = lock(&self.variables).clone();
        let sender = self.engine.upstream().is_none().then(|| self.grains_sender());
        // The daemon's own sending of grains must not go round its minions.
        let may_set_grains = jid.is_some();
        let relay = match self.siblings() {
            siblings if siblings.is_empty() => sender,
            siblings => Some(Box::new(move |refresh: Refresh| {
                if refresh.machine || may_set_grains {
                    masters::forget_grains(&siblings)?;
                }
                sender.as_ref().map_or(Ok(false), |send| send(refresh))
            }) as Relay),
        };
        self.engine.job(JobSpec { jid, cancellation, variables, relay, ..JobSpec::default() })
    }

    /// Under `file_client: local` jobs have no master, which still targets by their grains.
    fn grains_sender(&self) -> Relay {
        let (engine, uplink) = (self.engine.clone(), self.uplink.clone());
        Box::new(move |_| {
            if uplink.is_signed_in() && uplink.is_saltern() {
                let grains = engine.job(JobSpec::default())?.grains()?.to_value()?;
                uplink.request("_grains", map! { "grains" => grains })?;
            }
            Ok(true)
        })
    }

    /// Sends an event of the daemon's own, which it does under `file_client: local` too.
    pub fn fire(&self, tag: &str, data: Value, mut fields: Map) -> Result<(), CallError> {
        fields.extend(map! { "tag" => tag, "data" => data, "pretag" => () });
        self.uplink.request("_minion_event", fields).map(drop)
    }

    /// If the master is away, it gets its part when it is back.
    pub fn refresh(self: &Arc<Self>, refresh: Refresh) -> Result<(), CallError> {
        let job = self.job(None, Cancellation::default())?;
        self.note_activity();
        if self.uplink.is_signed_in() {
            job.spread(refresh)?;
            self.resources.keep_up(self);
            self.follow_pillar(refresh.pillar);
            return Ok(());
        }
        job.put_off(refresh);
        Ok(())
    }

    /// Also makes up for a refresh of the pillar that the master has missed.
    pub fn send_grains(self: &Arc<Self>) -> Result<(), CallError> {
        self.refresh(Refresh { machine: false, pillar: false })
    }

    pub fn update_mine(self: &Arc<Self>) {
        let is_last_running = (self.jobs.orders().iter())
            .any(|order| order.origin != Origin::Master && order.function() == "mine.update");
        if self.uplink.is_signed_in() && !is_last_running {
            let load = map! { "fun" => "mine.update", "arg" => Value::List(Vec::new()) };
            worker::start(
                self,
                Order::from_config(load, self.engine.config().flag("mine_return_job")),
            );
        }
    }

    /// Says that memory may have been freed.
    pub fn note_activity(&self) {
        self.activity.try_send(()).ok();
    }

    pub fn in_background(
        self: &Arc<Self>,
        name: &'static str,
        work: fn(&Arc<Self>) -> Result<(), CallError>,
    ) {
        let minion = self.clone();
        crate::spawn(name, move || {
            if let Err(error) = work(&minion) {
                tracing::warn!("the {name} failed: {error}");
            }
        });
    }
}

/// A minion that has its keys and its socket, and is signing in.
pub struct Daemon {
    /// One for each master.
    minions: Vec<Arc<Minion>>,
    socket: PathBuf,
    activities: Vec<Receiver<()>>,
    stop: (Sender<()>, Receiver<()>),
}

impl Daemon {
    pub fn start(config: Config, surroundings: Surroundings) -> Result<Self> {
        Settings::read(&config)?;
        let configs = masters::configs(&config)?;
        let socket = control::socket_path(&config);
        let listener = local::bind(&socket).map_err(|error| match error.kind() {
            std::io::ErrorKind::AddrInUse => {
                anyhow!("the minion {} is already running", config.id())
            }
            _ => anyhow!("cannot listen at {}: {error}", socket.display()),
        })?;
        let (mut minions, mut activities) = (Vec::new(), Vec::new());
        for config in configs {
            let uplink = Uplink::dormant(&config, |name| crate::grain_for_sign_in(&config, name))?;
            let (uplink, mut surroundings) = (Arc::new(uplink), surroundings.clone());
            if config.get("file_client") != "local" {
                surroundings.upstream = Some(uplink.clone());
            }
            let (note, activity) = crossbeam_channel::bounded(1);
            minions.push(Minion::new(config, uplink, note, |config, extension| {
                Engine::new(config, Surroundings { extension: Some(extension), ..surroundings })
            })?);
            activities.push(activity);
        }
        if minions.len() > 1 {
            Family::unite(&minions);
        }
        minions[0].with_standing(Standing::start_early);
        let served = minions[0].clone();
        ensure!(
            crate::spawn("socket", move || control::serve(served, listener)),
            "cannot serve {}",
            socket.display()
        );
        Ok(Self { minions, socket, activities, stop: crossbeam_channel::bounded(1) })
    }

    /// Makes [`Self::run`] end, from any thread.
    pub fn stopper(&self) -> impl Fn() + Send + use<> {
        let stop = self.stop.0.clone();
        move || stop.try_send(()).unwrap_or_default()
    }

    /// Runs jobs until it is stopped, or every master turns it away for good. `release_memory` has
    /// the allocator give back what is free.
    pub fn run(self, release_memory: fn()) -> Result<(), SignInError> {
        let (failed, failures) = crossbeam_channel::unbounded();
        let ended = thread::scope(|scope| {
            let (_running, stop) = crossbeam_channel::bounded(0);
            for (minion, activity) in self.minions.iter().zip(&self.activities) {
                let (stop, failed) = (stop.clone(), &failed);
                let attend = move || {
                    let serve = || Self::serve(minion, activity, &stop, release_memory);
                    if let Err(error) =
                        catch_unwind(AssertUnwindSafe(serve)).unwrap_or_else(|_| Err(uplink_gone()))
                    {
                        failed.send((minion.engine.config().get("master"), error)).ok();
                    }
                    stop.recv().ok();
                    minion.with_standing(Standing::close);
                    let deadline = Instant::now() + STOP_GRACE;
                    minion.jobs.close(STOP_GRACE);
                    minion.resources.close(deadline);
                };
                let thread = thread::Builder::new().name("minion".into());
                thread.stack_size(Scope::STACK_BYTES).spawn_scoped(scope, attend).map_err(
                    |error| {
                        saltern_core::Diagnostic::new(format!("cannot start a thread: {error}"))
                    },
                )?;
            }
            self.steer(&failures)
        });
        std::fs::remove_file(&self.socket).ok();
        ended
    }

    /// Keeps the minion with the masters that it should have, while any is left.
    fn steer(&self, failures: &Receiver<(&Value, SignInError)>) -> Result<(), SignInError> {
        let mut left = self.minions.len();
        let mut failover = Failover::new(self.minions[0].engine.config()).filter(|_| left > 1);
        let steering = failover.as_ref().map_or_else(never, |_| tick(STEERING_INTERVAL));
        loop {
            match &mut failover {
                Some(failover) => failover.steer(&self.minions),
                None => self.minions.iter().for_each(|minion| minion.uplink.set_dormant(false)),
            }
            select! {
                recv(self.stop.1) -> _ => return Ok(()),
                recv(steering) -> _ => {}
                recv(failures) -> failure => {
                    let (master, error) = failure.map_err(|_| uplink_gone())?;
                    left -= 1;
                    if left == 0 {
                        return Err(error);
                    }
                    tracing::error!("the minion goes on without the master {master}: {error}");
                }
            }
        }
    }

    fn serve(
        minion: &Arc<Minion>,
        activity: &Receiver<()>,
        stop: &Receiver<()>,
        release_memory: fn(),
    ) -> Result<(), SignInError> {
        let notices = minion.uplink.notices();
        let [mine, grains, ping] =
            minion.chores().map(|(interval, chore)| (interval.map_or_else(never, tick), chore));
        let (mut short_rest, mut long_rest) = (never(), never());
        loop {
            select! {
                recv(stop) -> _ => return Ok(()),
                recv(notices) -> notice => minion.hear(notice.map_err(|_| uplink_gone())?)?,
                recv(mine.0) -> _ => mine.1(minion),
                recv(grains.0) -> _ => grains.1(minion),
                recv(ping.0) -> _ => ping.1(minion),
                recv(activity) -> _ => (short_rest, long_rest) = (after(SHORT_REST), after(LONG_REST)),
                recv(short_rest) -> _ => {
                    if minion.engine.has_unsent_grains() && minion.uplink.is_signed_in() {
                        minion.in_background("sending of grains", Minion::send_grains);
                    }
                    release_memory();
                }
                recv(long_rest) -> _ => {
                    minion.engine.unload_modules();
                    release_memory();
                }
            }
        }
    }
}

fn uplink_gone() -> SignInError {
    SignInError {
        kind: saltern_wire::client::ErrorKind::Unreachable,
        diagnostic: saltern_core::Diagnostic::new("the connection's thread has ended"),
    }
}
