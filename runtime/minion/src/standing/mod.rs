//! The minion's standing orders: its schedule and its beacons, from the config and the pillar.

mod desk;
mod files;

use std::sync::{Arc, Mutex, OnceLock, Weak};

use saltern_core::{CallError, Cancellation, Config};
use saltern_engine::schedule::{Entry, Launcher, Scheduler};
use saltern_value::{Map, Value, map};

pub(crate) use self::desk::Desk;
use crate::beacons::Beacons;
use crate::minion::Minion;
use crate::order::{Order, Origin};
use crate::{lock, worker};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Schedule,
    Beacons,
}

impl Kind {
    const ALL: [Self; 2] = [Self::Schedule, Self::Beacons];

    /// In the config and in the pillar.
    pub fn key(self) -> &'static str {
        match self {
            Self::Schedule => "schedule",
            Self::Beacons => "beacons",
        }
    }
}

/// The entries of one kind, by name.
#[derive(Clone, Default)]
pub(crate) struct Listing {
    /// From the config, and from the functions that change it.
    pub own: Map,
    pub pillar: Map,
}

impl Listing {
    pub fn all(&self) -> Map {
        self.pillar.iter().chain(&self.own).collect()
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.own.get(name).or(self.pillar.get(name))
    }
}

fn entries(value: &Value) -> Map {
    value.as_map().cloned().unwrap_or_default()
}

/// A null among `changes` removes that entry.
fn edited(mut entries: Map, changes: Map) -> Map {
    for (name, entry) in changes {
        match entry {
            Value::Null => entries.remove(&name),
            entry => entries.insert(name, entry),
        };
    }
    entries
}

#[derive(Default)]
struct Part {
    listing: Listing,
    /// What the pillar has under the key, which may be anything.
    of_pillar: Value,
    is_live: bool,
}

impl Minion {
    /// A daemon with several masters has one set of standing orders, which its first minion keeps.
    pub fn with_standing<T>(self: &Arc<Self>, work: impl FnOnce(&Standing, &Arc<Self>) -> T) -> T {
        let first = self.members().into_iter().next().unwrap_or_else(|| self.clone());
        work(&first.standing, &first)
    }

    /// See [`Standing::follow_pillar`].
    pub fn follow_pillar(self: &Arc<Self>, may_compile: bool) {
        self.with_standing(|standing, first| standing.follow_pillar(first, may_compile));
    }

    /// The minion whose master gives the standing orders their pillar, and hears what comes of them.
    pub fn spokesman(self: &Arc<Self>) -> Arc<Self> {
        let connected = self.members().into_iter().find(|minion| minion.uplink.is_signed_in());
        connected.unwrap_or_else(|| self.clone())
    }
}

pub(crate) struct Standing {
    parts: [Mutex<Part>; 2],
    scheduler: OnceLock<Arc<Scheduler>>,
    beacons: Beacons,
}

impl Standing {
    pub fn new(config: &Config) -> Self {
        let part = |kind: Kind| {
            files::warn_if_hidden(config, kind);
            let listing = Listing { own: entries(config.get(kind.key())), pillar: Map::new() };
            Mutex::new(Part { listing, ..Part::default() })
        };
        Self { parts: Kind::ALL.map(part), scheduler: OnceLock::new(), beacons: Beacons::default() }
    }

    fn part(&self, kind: Kind) -> std::sync::MutexGuard<'_, Part> {
        lock(&self.parts[kind as usize])
    }

    fn scheduler(&self, minion: &Arc<Minion>) -> &Arc<Scheduler> {
        self.scheduler.get_or_init(|| Scheduler::new(Jobs(Arc::downgrade(minion))))
    }

    fn apply(&self, minion: &Arc<Minion>, kind: Kind, part: &Part) {
        let entries = if part.is_live { part.listing.all() } else { Map::new() };
        match kind {
            Kind::Schedule => self.scheduler(minion).set(&entries),
            Kind::Beacons => self.beacons.set(minion, &entries),
        }
    }

    fn switch(&self, minion: &Arc<Minion>, kind: Kind, is_live: bool) {
        let mut part = self.part(kind);
        part.is_live = is_live;
        self.apply(minion, kind, &part);
    }

    /// Starts those that the config does not hold back until the master has answered.
    pub fn start_early(&self, minion: &Arc<Minion>) {
        let keys = ["scheduler_before_connect", "beacons_before_connect"];
        let early =
            Kind::ALL.into_iter().zip(keys).filter(|(_, key)| minion.engine.config().flag(key));
        early.for_each(|(kind, _)| self.switch(minion, kind, true));
    }

    pub fn start(&self, minion: &Arc<Minion>) {
        self.follow_pillar(minion, true);
        Kind::ALL.into_iter().for_each(|kind| self.switch(minion, kind, true));
    }

    pub fn close(&self, minion: &Arc<Minion>) {
        Kind::ALL.into_iter().for_each(|kind| self.switch(minion, kind, false));
    }

    /// Takes the entries of the pillar that the minion keeps. Under `file_client: local` it keeps
    /// none, and compiles one if `may_compile`. A pillar with errors takes no entry away.
    fn follow_pillar(&self, minion: &Arc<Minion>, may_compile: bool) {
        let spokesman = minion.spokesman();
        let compile = || minion.job(None, Cancellation::default())?.pillar()?.to_value();
        let compiled =
            (may_compile && minion.engine.upstream().is_none()).then(compile).and_then(|pillar| {
                pillar
                    .inspect_err(|error| tracing::error!("the pillar cannot be compiled: {error}"))
                    .ok()
            });
        for kind in Kind::ALL {
            let (mut part, kept) = (self.part(kind), spokesman.engine.last_pillar());
            let Some(pillar) = kept.as_deref().or(compiled.as_ref().and_then(Value::as_map)) else {
                return;
            };
            let given = &pillar[kind.key()];
            if *given == part.of_pillar
                || (pillar["_errors"].is_truthy() && !part.of_pillar.is_null())
            {
                continue;
            } else if given.is_truthy() && given.as_map().is_none() {
                tracing::error!(
                    "the pillar's `{}` must be a mapping, not {}",
                    kind.key(),
                    given.kind()
                );
            }
            (part.of_pillar, part.listing.pillar) = (given.clone(), entries(given));
            self.apply(minion, kind, &part);
        }
    }

    /// Answers a [`Desk`].
    pub fn answer(&self, minion: &Arc<Minion>, request: &Value) -> Result<Value, CallError> {
        let kind =
            if request["kind"] == Kind::Beacons.key() { Kind::Beacons } else { Kind::Schedule };
        let (config, name) = (minion.engine.config(), request["name"].to_string());
        let act = request["act"].as_str().unwrap_or_default();
        self.follow_pillar(minion, act == "reload");
        let mut part = self.part(kind);
        part.listing.own = match act {
            "edit" => {
                let own = edited(part.listing.own.clone(), entries(&request["changes"]));
                if request["persist"].is_truthy() {
                    files::save(config, kind, &own)?;
                }
                own
            }
            "reload" => files::read(config, kind)?,
            "run" | "next" if !part.is_live => {
                return Err(CallError::failed(
                    "the scheduler has not started: the minion is waiting for its master",
                ));
            }
            "run" => return self.scheduler(minion).run_now(&name).map(Value::from),
            "next" => {
                let time = self.scheduler(minion).next_time(&name)?;
                return Ok(time.map(|time| time.strftime("%Y-%m-%dT%H:%M:%S").to_string()).into());
            }
            _ => {
                let Listing { own, pillar } = part.listing.clone();
                return Ok(map! { "own" => own, "pillar" => pillar }.into());
            }
        };
        self.apply(minion, kind, &part);
        Ok(Value::Null)
    }
}

/// Runs the schedule's jobs as any others of the minion.
struct Jobs(Weak<Minion>);

impl Launcher for Jobs {
    fn running(&self, name: &str) -> usize {
        let is_meant = |order: &Order| order.is_scheduled() && order.load["schedule"] == name;
        let minions = self.0.upgrade().into_iter().flat_map(|minion| minion.members());
        minions.map(|minion| minion.jobs.count_unfinished(is_meant)).sum()
    }

    fn start(&self, entry: &Arc<Entry>) {
        let Some(minion) = self.0.upgrade() else { return };
        let mut load = entry.describe_run(minion.engine.config().id());
        load.insert("arg", entry.arguments.clone().into_list());
        let origin = Origin::Schedule { is_returned: entry.is_returned };
        worker::start(
            &minion.spokesman(),
            Order { origin, ..Order::from_config(load, entry.is_returned) },
        );
    }
}
