//! A minion as one master sees it: what its threads share, and what it does of its own accord.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use anyhow::{Context, Result};
use crossbeam_channel::Sender;
use saltern_core::{CallError, Cancellation, Config, Upstream};
use saltern_engine::reactor::Reactor;
use saltern_engine::{Engine, Extension, Job, JobSpec, Refresh, Relay};
use saltern_value::{Map, Value, map};
use saltern_wire::client::{Notice, Uplink};

use crate::control::Control;
use crate::jobs::Jobs;
use crate::masters::{self, Family};
use crate::order::{Order, Origin};
use crate::outbox::Outbox;
use crate::resources::Resources;
use crate::settings::Settings;
use crate::standing::Standing;
use crate::{SignInError, greeting, lock, natives, worker};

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
                // Under failover, the other masters are not even dialled.
                if minion.uplink.is_signed_in() {
                    minion.in_background("ping", |minion| {
                        minion.fire("minion_ping", "ping".into(), Map::new())
                    })
                }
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
