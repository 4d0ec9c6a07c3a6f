//! The uplink's thread: it finds the master, and makes one connection after another.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use crossbeam_channel::Sender;
use saltern_value::Map;

use super::requests::Requests;
use super::session::{Ending, Session};
use super::settings::Settings;
use super::trust::Identity;
use super::{Error, ErrorKind, Mode, Notice, Shared};
use crate::crypto::{self, SharedKey};
use crate::socket::wait;

const SHORTEST_WAIT: Duration = Duration::from_millis(40);
/// The most notices that may lie unread.
const MAX_NOTICES: usize = 10_000;
/// A session that ends sooner than this does not count as the end of an outage.
const SETTLING_TIME: Duration = Duration::from_secs(1);

/// From half of a time to one and a half.
pub fn jittered(time: Duration) -> Duration {
    time.mul_f64(0.5 + f64::from(u16::from_le_bytes(crypto::random())) / 65_536.0)
}

pub struct Supervisor {
    pub shared: Arc<Shared>,
    pub identity: Identity,
    pub context: zmq::Context,
    pub requests: Requests,
    /// The newest serial from a stock master, and the fleet key that it counts under.
    pub last_publish: Option<(SharedKey, i64)>,
    notices: Sender<Notice>,
    /// Since when the master has been heard on this connection.
    answered: Option<Instant>,
    has_signed_in: bool,
}

impl Supervisor {
    pub fn new(
        shared: Arc<Shared>,
        identity: Identity,
        context: zmq::Context,
        notices: Sender<Notice>,
    ) -> Self {
        Self {
            shared,
            identity,
            context,
            requests: Requests::default(),
            last_publish: None,
            notices,
            answered: None,
            has_signed_in: false,
        }
    }

    pub fn settings(&self) -> &Settings {
        &self.shared.settings
    }

    pub fn run(mut self) {
        let Err(ending) = self.keep_connected();
        self.shared.is_signed_in.store(false, Ordering::Relaxed);
        self.requests.queued.extend(self.shared.mailbox.close());
        if let Ending::Fatal(error) = ending {
            self.requests.recall(false, &error.diagnostic.message);
            self.requests.fail_queued(&error.diagnostic.message);
            _ = self.notices.send(Notice::Fatal(error));
        }
    }

    fn keep_connected(&mut self) -> Result<std::convert::Infallible, Ending> {
        let delay = self.settings().startup_delay;
        self.pause(jittered(delay).saturating_sub(delay / 2))?;
        let (mut outage_start, mut failures) = (Instant::now(), 0);
        loop {
            let addresses = self.resolve()?;
            let address = addresses[failures % addresses.len()];
            let (cause, is_unwelcome) = match Session::run(self, address) {
                Ending::Lost { cause, is_unwelcome } => (cause, is_unwelcome),
                ending => return Err(ending),
            };
            self.signed_out(&cause);
            let answered = self.answered.take();
            if answered.is_some_and(|since| since.elapsed() > SETTLING_TIME) {
                (outage_start, failures) = (Instant::now(), 0);
            }
            let message = format!("cannot reach the master at {address}: {cause}");
            let settings = self.settings();
            let is_impatient = settings.mode == Mode::Caller && !self.has_signed_in;
            if is_impatient && outage_start.elapsed() >= settings.auth_timeout {
                let hint = "check that it is running, and master and master_port in this config";
                return Err(Error::new(ErrorKind::Unreachable, message, hint).into());
            }
            if !is_impatient && (failures == 0 || is_unwelcome) {
                tracing::warn!("{message}; trying until it answers");
            }
            failures += 1;
            // In proportion to the outage: a restart is over quickly, and a long one costs little.
            let longest = settings.reconnect_wait_max;
            let pause = match is_unwelcome && !is_impatient {
                true => longest,
                false => (outage_start.elapsed() / 5).min(longest),
            };
            self.pause(jittered(pause.max(SHORTEST_WAIT)))?;
        }
    }

    /// Looks the name up anew for each connection, as the master may have moved.
    fn resolve(&mut self) -> Result<Vec<SocketAddr>, Ending> {
        let mut retries = 0;
        loop {
            let settings = self.settings();
            let message = match settings.resolve() {
                Ok(addresses) => return Ok(addresses),
                Err(cause) => format!("cannot find the master '{}': {cause}", settings.host),
            };
            let is_last = settings.mode == Mode::Caller
                || (!self.has_signed_in
                    && settings.dns_retries.is_some_and(|most| retries >= most));
            if is_last {
                let hint = "set master in the minion's config, or use --local";
                return Err(Error::new(ErrorKind::Unreachable, message, hint).into());
            }
            let pause = settings.dns_wait.max(Duration::from_secs(1));
            tracing::error!("{message}; trying again in {} seconds", pause.as_secs());
            retries += 1;
            self.pause(pause)?;
        }
    }

    fn pause(&mut self, time: Duration) -> Result<(), Ending> {
        let end = Instant::now() + time;
        while Instant::now() < end {
            let deadline = self.requests.next_deadline().map_or(end, |next| next.min(end));
            wait(&mut [self.shared.mailbox.poll_item()], Some(deadline));
            self.collect_requests()?;
        }
        Ok(())
    }

    /// Takes in new requests and gives up on old ones. Returns whether any of those was in flight.
    pub fn collect_requests(&mut self) -> Result<bool, Ending> {
        self.requests.queued.extend(self.shared.mailbox.take().ok_or(Ending::Closed)?);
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
        let is_job = matches!(notice, Notice::Job(_));
        (!is_job || self.notices.len() < MAX_NOTICES) && self.notices.send(notice).is_ok()
    }
}
