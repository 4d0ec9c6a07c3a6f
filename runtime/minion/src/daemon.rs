//! The daemon: a [`Minion`] and a loop for each master, the choice among them, and the end.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use crossbeam_channel::{Receiver, Sender, after, never, select, tick};
use saltern_core::{Config, Scope};
use saltern_engine::{Engine, Surroundings};
use saltern_value::Value;
use saltern_wire::client::Uplink;
use saltern_wire::local;

use crate::masters::{self, Failover, Family, STEERING_INTERVAL};
use crate::minion::Minion;
use crate::settings::Settings;
use crate::standing::Standing;
use crate::{SignInError, control};

/// How long running jobs have to end when the daemon is told to stop.
pub(crate) const STOP_GRACE: Duration = Duration::from_secs(5);
/// After this long without a job, freed memory goes back to the system.
const SHORT_REST: Duration = Duration::from_millis(500);
/// After this long, so do the modules that were loaded, which take a millisecond to load again.
const LONG_REST: Duration = Duration::from_secs(3);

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
