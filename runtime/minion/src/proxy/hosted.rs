//! One proxy: a minion whose engine stands for a device. At rest it has no thread.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use crossbeam_channel::Sender;
use saltern_core::{CallError, Cancellation, Cause, Config, Scope};
use saltern_engine::{Engine, Job, PillarReader, Refresh};
use saltern_wire::client::{Notice, Switchboard};

use super::plan::{Plan, Planner};
use super::{Event, Word};
use crate::daemon::STOP_GRACE;
use crate::minion::Minion;
use crate::settings::period;
use crate::standing::Standing;

/// How long drivers have to disconnect.
const FAREWELL: Duration = Duration::from_secs(3);
/// The most events that may lie unread. A stock master sends every job to every proxy.
const MAX_EVENTS: usize = 100_000;

/// What all proxies of a process are made from.
pub(super) struct Premises {
    /// It runs no job, and lends its modules.
    pub engine: Arc<Engine>,
    pub switchboard: Switchboard,
    pub events: Sender<Event>,
    pub activity: Sender<()>,
}

struct Timer {
    interval: Duration,
    next: Instant,
}

impl Timer {
    /// The first time is chosen at random, so that a thousand proxies do not act at once.
    fn new(interval: Duration) -> Self {
        let share = f64::from(RandomState::new().hash_one(()) as u16) / 65_536.0;
        Self { interval, next: Instant::now() + interval.mul_f64(share) }
    }

    fn is_due(&mut self, now: Instant) -> bool {
        let is_due = self.next <= now;
        if is_due {
            self.next = now + self.interval;
        }
        is_due
    }
}

pub(super) struct Hosted {
    pub minion: Arc<Minion>,
    /// Tells it from an earlier proxy of the same id, whose events may still come.
    pub number: u64,
    /// One for each of [`Minion::chores`].
    timers: [Option<Timer>; 3],
    keep_alive: Option<Timer>,
    is_always_alive: bool,
    is_being_tended: Arc<AtomicBool>,
    /// Ends the calls that no job made.
    leaving: Cancellation,
}

impl Hosted {
    pub fn start(config: Config, number: u64, premises: &mut Premises) -> Result<Self> {
        ensure!(
            config.get("file_client") != "local",
            "`file_client: local` is not supported for salt-proxy\nhint: its files and pillar come from the master"
        );
        let planner = Planner::new(&config, number == super::FIRST)?;
        let keep_alive = period(&config, "proxy_keep_alive_interval")?;
        let keep_alive = keep_alive.filter(|_| config.flag("proxy_keep_alive"));
        let (id, events) = (Arc::<str>::from(config.id()), premises.events.clone());
        let tell = move |word| events.send(Event::From { id: id.clone(), number, word }).is_ok();

        let (host, events, notify) = (&premises.engine, premises.events.clone(), tell.clone());
        let listener = move |notice| {
            (!matches!(notice, Notice::Job(_)) || events.len() < MAX_EVENTS)
                && notify(Word::Notice(notice))
        };
        let grain = |name: &str| {
            crate::autosign_grain(Ok(host.for_device(config.clone(), None, None)), name)
        };
        let uplink = Arc::new(premises.switchboard.connect(&config, grain, listener)?);
        let activity = premises.activity.clone();
        let minion = Minion::new(config, uplink.clone(), activity, |config, extension| {
            Ok(host.for_device(config, Some(uplink), Some(extension)))
        })?;
        // It has none for a job to wait for.
        minion.resources.put_off();
        if let Some(device) = minion.engine.device() {
            device.follow_pillar(reader(planner, tell));
        }
        Ok(Self {
            timers: minion.chores().map(|(interval, _)| interval.map(Timer::new)),
            keep_alive: keep_alive.map(Timer::new),
            is_always_alive: true,
            is_being_tended: Arc::default(),
            leaving: Cancellation::possible(),
            minion,
            number,
        })
    }

    pub fn adopt(&mut self, plan: &Plan) {
        self.is_always_alive = plan.is_always_alive;
        let interval = plan.mine_interval.or(self.minion.settings.mine_interval);
        if let [Some(mine), ..] = &mut self.timers
            && let Some(interval) = interval.filter(|interval| *interval != mine.interval)
        {
            *mine = Timer::new(interval);
        }
    }

    /// Starts whatever is due.
    pub fn tick(&mut self, now: Instant) {
        let minion = &self.minion;
        for (timer, (_, chore)) in self.timers.iter_mut().zip(minion.chores()) {
            if timer.as_mut().is_some_and(|timer| timer.is_due(now)) {
                chore(minion);
            }
        }
        let is_signed_in = minion.uplink.is_signed_in();
        if is_signed_in && minion.engine.has_unsent_grains() {
            // The pillar was compiled without the grains of a device that is now back.
            self.tend("refresh", |job| job.spread(Refresh { machine: false, pillar: true }));
        } else if !self.is_always_alive {
            let is_open = minion.engine.device().is_some_and(|device| device.is_connected());
            if is_open && minion.jobs.orders().is_empty() {
                self.tend("disconnection", Job::disconnect_device);
            }
        } else if self.keep_alive.as_mut().is_some_and(|timer| timer.is_due(now)) {
            self.tend("keep-alive", Job::keep_device_alive);
        }
    }

    /// Works with the device on a thread of its own, unless the last such work is still under way.
    fn tend(&self, name: &'static str, work: fn(&Job) -> Result<(), CallError>) {
        if self.is_being_tended.swap(true, Ordering::SeqCst) {
            return;
        }
        let (minion, leaving) = (self.minion.clone(), self.leaving.clone());
        let is_being_tended = self.is_being_tended.clone();
        let has_started = spawn_for_driver(name, move || {
            let done = minion.job(None, leaving.clone()).and_then(|job| work(&job));
            if let (Err(error), Ok(())) = (done, leaving.check()) {
                tracing::warn!("the {name} of '{}' failed: {error}", minion.engine.config().id());
            }
            is_being_tended.store(false, Ordering::SeqCst);
        });
        self.is_being_tended.fetch_and(has_started, Ordering::SeqCst);
    }
}

/// A pillar that cannot be compiled takes no working driver away.
fn reader(planner: Planner, tell: impl Fn(Word) -> bool + Send + Sync + 'static) -> PillarReader {
    let has_worked = AtomicBool::new(false);
    Box::new(move |pillar| {
        let plan = planner.read(pillar);
        let driver = plan.as_ref().map(|plan| plan.driver.clone()).map_err(Clone::clone);
        let had_worked = has_worked.fetch_or(plan.is_ok(), Ordering::SeqCst);
        let is_passing_fault = had_worked && pillar["_errors"].is_truthy();
        if is_passing_fault {
            tracing::warn!(
                "the pillar of '{}' has errors, so its `proxy` stays as it was",
                planner.id
            );
            return None;
        }
        tell(Word::Plan(plan));
        Some(driver)
    })
}

pub(super) fn spawn_for_driver(name: &str, work: impl FnOnce() + Send + 'static) -> bool {
    let started =
        thread::Builder::new().name(name.into()).stack_size(Scope::STACK_BYTES).spawn(work);
    started.inspect_err(|error| tracing::error!("cannot start the {name} thread: {error}")).is_ok()
}

/// Lets the proxies' jobs end, and then has their drivers disconnect. None waits for another.
pub(super) fn retire(proxies: Vec<Hosted>) {
    let on_each = |work: fn(&Minion)| {
        let (alive, all_ended) = crossbeam_channel::bounded::<()>(0);
        for Hosted { minion, .. } in &proxies {
            let (minion, alive) = (minion.clone(), alive.clone());
            spawn_for_driver("retirement", move || {
                work(&minion);
                drop(alive);
            });
        }
        all_ended
    };
    proxies.iter().for_each(|proxy| proxy.minion.with_standing(Standing::close));
    on_each(|minion| minion.jobs.close(STOP_GRACE)).recv().ok();
    let disconnect = |minion: &Minion| {
        let job = minion.job(None, Cancellation::default());
        if let Err(error) = job.and_then(|job| job.disconnect_device()) {
            let id = minion.engine.config().id();
            tracing::warn!("the driver of '{id}' did not disconnect: {error}");
        }
    };
    on_each(disconnect).recv_timeout(FAREWELL).ok();
    proxies.iter().for_each(|proxy| proxy.leaving.cancel(Cause::Shutdown));
}
