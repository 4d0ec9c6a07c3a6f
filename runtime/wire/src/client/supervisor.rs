//! An uplink's life: it finds the master, and makes one connection after another. Nothing here
//! waits, except for a name's lookup.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use rustix::event::PollFd;
use saltern_value::Map;

use super::requests::Requests;
use super::session::{Ending, Session};
use super::settings::Settings;
use super::sockets::Connection;
use super::trust::Identity;
use super::{Error, ErrorKind, Mode, Notice, Shared};
use crate::crypto::{self, SharedKey};
use crate::zmtp::SocketType;

const SHORTEST_WAIT: Duration = Duration::from_millis(40);
/// A session that ends sooner than this does not count as the end of an outage.
const SETTLING_TIME: Duration = Duration::from_secs(1);

/// From half of a time to one and a half.
pub fn jittered(time: Duration) -> Duration {
    time.mul_f64(0.5 + f64::from(u16::from_le_bytes(crypto::random())) / 65_536.0)
}

/// The wait before the next connection. It is in proportion to the outage: a restart is over
/// quickly, and a long one costs little.
pub fn reconnect_pause(outage: Duration, longest: Duration) -> Duration {
    jittered((outage / 5).min(longest).max(SHORTEST_WAIT))
}

/// Takes a notice, and says whether it had room.
pub type Listener = Box<dyn Fn(Notice) -> bool + Send>;

/// A supervisor, and what it is doing.
pub enum Link {
    PausedUntil(Instant, Box<Supervisor>),
    Connected(Box<Session>),
}

impl Link {
    pub fn new(owner: Supervisor) -> Self {
        let delay = owner.settings().startup_delay;
        Self::PausedUntil(Instant::now() + jittered(delay).saturating_sub(delay / 2), owner.into())
    }

    pub fn add_poll_items<'a>(&'a self, items: &mut Vec<PollFd<'a>>) {
        match self {
            Self::PausedUntil(_, owner) => items.push(owner.shared.mailbox.poll_item()),
            Self::Connected(session) => session.add_poll_items(items),
        }
    }

    /// When it has something to do even if none of its items is ready.
    pub fn deadline(&self) -> Option<Instant> {
        match self {
            Self::PausedUntil(_, owner) if owner.is_dormant() => owner.requests.next_deadline(),
            Self::PausedUntil(end, owner) => {
                Some(owner.requests.next_deadline().map_or(*end, |next| next.min(*end)))
            }
            Self::Connected(session) => session.deadline(),
        }
    }

    /// Does what is due. `None` once the uplink is dropped or has given up.
    pub fn step(self) -> Option<Self> {
        let (mut owner, pause) = match self {
            Self::Connected(mut session) => {
                let Err(ending) = session.step() else { return Some(Self::Connected(session)) };
                let (mut owner, address) = session.close();
                let pause = owner.recover(address, ending);
                (owner, pause)
            }
            Self::PausedUntil(end, mut owner) => match owner.collect_requests() {
                Err(ending) => (owner, Err(ending)),
                Ok(_) if owner.is_dormant() => {
                    (owner.outage_start, owner.failures) = (None, 0);
                    (owner, Ok(Duration::ZERO))
                }
                Ok(_) if Instant::now() < end => return Some(Self::PausedUntil(end, owner)),
                Ok(_) => match owner.dial() {
                    Ok((address, connection)) => {
                        return Some(Self::Connected(
                            Session::new(owner, address, connection).into(),
                        ));
                    }
                    Err(pause) => (owner, pause),
                },
            },
        };
        match pause {
            Ok(pause) => Some(Self::PausedUntil(Instant::now() + pause, owner)),
            Err(ending) => {
                owner.end(ending);
                None
            }
        }
    }
}

/// How long to wait before the next connection, or why there will be none.
type Pause = Result<Duration, Ending>;

pub struct Supervisor {
    pub shared: Arc<Shared>,
    pub identity: Identity,
    pub requests: Requests,
    /// The newest serial from a stock master, and the fleet key that it counts under.
    pub last_publish: Option<(SharedKey, i64)>,
    listener: Listener,
    outage_start: Option<Instant>,
    failures: usize,
    failed_lookups: u32,
    /// Since when the master has been heard on this connection.
    answered: Option<Instant>,
    has_signed_in: bool,
}

impl Supervisor {
    pub fn new(shared: Arc<Shared>, identity: Identity, listener: Listener) -> Self {
        Self {
            shared,
            identity,
            requests: Requests::default(),
            last_publish: None,
            listener,
            outage_start: None,
            failures: 0,
            failed_lookups: 0,
            answered: None,
            has_signed_in: false,
        }
    }

    pub fn settings(&self) -> &Settings {
        &self.shared.settings
    }

    pub fn is_dormant(&self) -> bool {
        self.shared.is_dormant.load(Ordering::Relaxed)
    }

    pub fn note_failure(&self) {
        self.shared.has_failed.store(true, Ordering::Relaxed);
    }

    fn end(&mut self, ending: Ending) {
        self.note_failure();
        self.shared.is_signed_in.store(false, Ordering::Relaxed);
        self.requests.queued.extend(self.shared.mailbox.close().into_iter().flatten());
        if let Ending::Fatal(error) = ending {
            self.requests.recall(false, &error.diagnostic.message);
            self.requests.fail_queued(&error.diagnostic.message);
            self.notify(Notice::Fatal(error));
        }
    }

    /// Looks the name up anew for each connection, as the master may have moved.
    fn dial(&mut self) -> Result<(SocketAddr, Connection), Pause> {
        self.outage_start.get_or_insert_with(Instant::now);
        let addresses = self.settings().resolve().map_err(|cause| self.await_name(&cause))?;
        self.failed_lookups = 0;
        let address = addresses[self.failures % addresses.len()];
        match Connection::open(SocketType::Dealer, address, self.settings()) {
            Ok(connection) => Ok((address, connection)),
            Err(error) => Err(self.recover(address, Ending::lost(error))),
        }
    }

    fn recover(&mut self, address: SocketAddr, ending: Ending) -> Pause {
        let Ending::Lost { cause, is_unwelcome } = ending else { return Err(ending) };
        self.signed_out(&cause);
        if self.is_dormant() {
            return Ok(Duration::ZERO);
        }
        self.note_failure();
        if self.answered.take().is_some_and(|since| since.elapsed() > SETTLING_TIME) {
            (self.outage_start, self.failures) = (None, 0);
        }
        let outage = self.outage_start.get_or_insert_with(Instant::now).elapsed();
        self.failures += 1;
        let message = format!("cannot reach the master at {address}: {cause}");
        let settings = self.settings();
        let is_impatient = settings.mode == Mode::Caller && !self.has_signed_in;
        if is_impatient && outage >= settings.auth_timeout {
            let hint = "check that it is running, and master and master_port in this config";
            return Err(Error::new(ErrorKind::Unreachable, message, hint).into());
        }
        if !is_impatient && (self.failures == 1 || is_unwelcome) {
            tracing::warn!("{message}; trying until it answers");
        }
        let outage = if is_unwelcome && !is_impatient { Duration::MAX } else { outage };
        Ok(reconnect_pause(outage, settings.reconnect_wait_max))
    }

    fn await_name(&mut self, cause: &str) -> Pause {
        self.note_failure();
        let settings = self.settings();
        let message = format!("cannot find the master '{}': {cause}", settings.host);
        let is_last = settings.mode == Mode::Caller
            || (!self.has_signed_in
                && settings.dns_retries.is_some_and(|most| self.failed_lookups >= most));
        if is_last {
            let hint = "set master in the minion's config, or use --local";
            return Err(Error::new(ErrorKind::Unreachable, message, hint).into());
        }
        let pause = settings.dns_wait.max(Duration::from_secs(1));
        tracing::error!("{message}; trying again in {} seconds", pause.as_secs());
        self.failed_lookups += 1;
        Ok(pause)
    }

    /// Takes in new requests and gives up on old ones. Returns whether any of those was in flight.
    pub fn collect_requests(&mut self) -> Result<bool, Ending> {
        let posted = self.shared.mailbox.take().ok_or(Ending::Closed)?;
        self.requests.queued.extend(posted.into_iter().flatten());
        Ok(self.requests.expire())
    }

    pub fn was_answered(&mut self) {
        self.answered.get_or_insert_with(Instant::now);
    }

    pub fn signed_in(&mut self, is_saltern: bool) {
        self.shared.is_saltern.store(is_saltern, Ordering::Relaxed);
        if !self.shared.is_signed_in.swap(true, Ordering::Relaxed) {
            tracing::info!("signed in to the master");
            self.was_answered();
            self.has_signed_in = true;
            self.shared.has_failed.store(false, Ordering::Relaxed);
            self.notify(Notice::SignedIn);
        }
    }

    pub fn signed_out(&mut self, cause: &str) {
        if self.shared.is_signed_in.swap(false, Ordering::Relaxed) {
            self.notify(Notice::Lost);
        }
        self.requests.recall(false, cause);
    }

    pub fn last_serial(&self, fleet: &SharedKey) -> i64 {
        let last = self.last_publish.as_ref().filter(|(key, _)| key.is_same_as(fleet));
        last.map_or(0, |(_, serial)| *serial)
    }

    /// Hanging up, rather than dropping the job, lets the master find out that it is lost.
    pub fn take_job(&mut self, job: Map) -> Result<(), Ending> {
        // A stock master's first job can overtake the word that the subscription is up.
        if !self.shared.is_signed_in.load(Ordering::Relaxed) {
            self.signed_in(false);
        }
        self.notify(Notice::Job(job)).then_some(()).ok_or(Ending::lost("too many jobs are waiting"))
    }

    fn notify(&self, notice: Notice) -> bool {
        (self.listener)(notice)
    }
}
