//! One connection's life: signing in, waiting for acceptance, and then serving either channel.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use rustix::event::PollFd;

use super::sockets::Connection;
use super::supervisor::{Supervisor, jittered};
use super::trust::{Attempt, Verdict};
use super::{Error, ErrorKind, Mode, direct, stock};
use crate::codec;
use crate::protocol::direct::{HINT, Hint, SEALED};
use crate::protocol::salt;
use crate::zmtp::Message;

/// The longest message from a master that has not let the minion in.
const MAX_UNTRUSTED_BYTES: usize = 64 << 10;

/// Why a connection is over.
pub enum Ending {
    /// Another should be made. `is_unwelcome` if that should not be soon.
    Lost {
        cause: String,
        is_unwelcome: bool,
    },
    Fatal(Error),
    /// The uplink was dropped.
    Closed,
}

impl Ending {
    pub fn lost(cause: impl ToString) -> Self {
        Self::Lost { cause: cause.to_string(), is_unwelcome: false }
    }

    fn unwelcome(cause: &str) -> Self {
        Self::Lost { cause: cause.into(), is_unwelcome: true }
    }
}

impl From<Error> for Ending {
    fn from(error: Error) -> Self {
        Self::Fatal(error)
    }
}

enum Channel {
    Direct(direct::Channel),
    Stock(stock::Channel),
}

pub struct Session {
    owner: Box<Supervisor>,
    address: SocketAddr,
    connection: Connection,
    channel: Option<Channel>,
    attempt: Option<Attempt>,
    /// When the sign-in that is under way must be complete.
    sign_in_by: Option<Instant>,
    next_attempt: Option<Instant>,
    acceptance_wait: Duration,
    /// Why requests fail while the master will not have the key.
    refusal: Option<String>,
    /// The master has said that its answer would be different now.
    should_retry: bool,
}

impl Session {
    pub fn new(owner: Box<Supervisor>, address: SocketAddr, connection: Connection) -> Self {
        Self {
            acceptance_wait: owner.settings().acceptance_wait,
            owner,
            address,
            connection,
            channel: None,
            attempt: None,
            sign_in_by: None,
            next_attempt: Some(Instant::now()),
            refusal: None,
            should_retry: false,
        }
    }

    pub fn close(self) -> (Box<Supervisor>, SocketAddr) {
        (self.owner, self.address)
    }

    pub fn add_poll_items<'a>(&'a self, items: &mut Vec<PollFd<'a>>) {
        items.push(self.owner.shared.mailbox.poll_item());
        items.extend(self.connections().map(Connection::poll_item));
    }

    fn connections(&self) -> impl Iterator<Item = &Connection> {
        let subscription = match &self.channel {
            Some(Channel::Stock(channel)) => channel.subscription.as_deref(),
            _ => None,
        };
        std::iter::once(&self.connection).chain(subscription)
    }

    pub fn deadline(&self) -> Option<Instant> {
        let deadlines = [self.sign_in_by, self.next_attempt, self.owner.requests.next_deadline()];
        deadlines.into_iter().chain(self.connections().map(Connection::deadline)).flatten().min()
    }

    pub fn step(&mut self) -> Result<(), Ending> {
        let max_bytes = self.channel.as_ref().map_or(MAX_UNTRUSTED_BYTES, |_| codec::MAX_BYTES);
        for message in self.connection.exchange(max_bytes)? {
            self.receive(message)?;
        }
        let has_expired = self.owner.collect_requests()?;
        if self.owner.is_dormant() {
            return Err(Ending::lost("the minion has turned to another master"));
        }
        let is_ready = match &mut self.channel {
            None => false,
            Some(Channel::Direct(channel)) => channel.is_ready(),
            // Its late answer could be taken for another request's.
            Some(Channel::Stock(_)) if has_expired => {
                return Err(Ending::lost("it left a request unanswered"));
            }
            Some(Channel::Stock(channel)) => {
                channel.receive_publishes(&mut self.owner)?;
                if self.attempt.is_none() && channel.needs_new_keys(&mut self.owner) {
                    self.next_attempt = Some(Instant::now());
                }
                if channel.is_ready() {
                    self.owner.signed_in(false);
                }
                channel.is_ready()
            }
        };
        let now = Instant::now();
        if is_ready && self.attempt.is_none() {
            self.sign_in_by = None;
        } else if self.sign_in_by.is_some_and(|deadline| deadline <= now) {
            return Err(Ending::unwelcome("it did not answer the sign-in"));
        }
        if self.next_attempt.take_if(|time| *time <= now).is_some() {
            self.knock();
        }
        match (&mut self.channel, &self.refusal) {
            (Some(Channel::Direct(channel)), _) if is_ready => {
                channel.send_queued(&mut self.owner, &mut self.connection);
            }
            (Some(Channel::Stock(channel)), _) if self.attempt.is_none() => {
                channel.send_queued(&mut self.owner, &mut self.connection);
            }
            (None, Some(refusal)) => self.owner.requests.fail_queued(refusal),
            _ => {}
        }
        Ok(())
    }

    fn knock(&mut self) {
        let (attempt, frame) = self.owner.identity.attempt();
        let settings = self.owner.settings();
        self.sign_in_by = Some(Instant::now() + settings.auth_timeout * settings.auth_tries);
        (self.attempt, self.should_retry) = (Some(attempt), false);
        self.connection.send(salt::DELIMITER, frame);
    }

    fn receive(&mut self, Message { label, mut body }: Message) -> Result<(), Ending> {
        match (label.as_deref().unwrap_or_default(), &mut self.channel) {
            (SEALED, Some(Channel::Direct(channel))) => channel.receive(&mut self.owner, &mut body),
            (HINT, _) => self.take_hint(Hint::read(&body)),
            (salt::DELIMITER, channel) => {
                let reply = salt::outer(&body).unwrap_or_default();
                match channel {
                    Some(Channel::Stock(channel)) if reply["enc"] != "clear" => {
                        channel.receive_reply(&mut self.owner, &reply);
                        Ok(())
                    }
                    _ => {
                        let attempt =
                            self.attempt.take().ok_or(Ending::lost("it spoke unasked"))?;
                        let verdict = self.owner.identity.judge(&attempt, &reply)?;
                        self.take_verdict(verdict)
                    }
                }
            }
            _ => Ok(()),
        }
    }

    fn take_hint(&mut self, hint: Hint) -> Result<(), Ending> {
        match hint {
            Hint::Retry if self.attempt.is_some() => self.should_retry = true,
            Hint::Retry if self.channel.is_none() => self.next_attempt = Some(Instant::now()),
            Hint::Retry => {}
            Hint::Revoked if self.channel.is_some() && self.attempt.is_none() => {
                return self.await_acceptance(self.pending("no longer accepts this minion's key"));
            }
            // The answer to the sign-in that is under way will say more.
            Hint::Revoked if self.attempt.is_some() => self.drop_channel("its key was deleted"),
            Hint::Revoked => {}
            Hint::Busy => return Err(Ending::unwelcome("it is too busy")),
            Hint::Replaced => {
                return Err(Ending::unwelcome("another minion has signed in with this id and key"));
            }
            Hint::Reset => return Err(Ending::lost("it ended the session")),
        }
        Ok(())
    }

    fn take_verdict(&mut self, verdict: Verdict) -> Result<(), Ending> {
        match (verdict, self.channel.take()) {
            (Verdict::Pending, _) => {
                return self.await_acceptance(self.pending("has not accepted this minion's key"));
            }
            (Verdict::Full, _) => {
                let message = "the master has no room for this minion";
                let hint = "see max_minions and max_pending_keys in its config";
                return self.await_acceptance(Error::new(ErrorKind::Pending, message, hint));
            }
            (Verdict::Rejected, _) => {
                let id = &self.owner.identity.id;
                let hint = format!("run `salt-key -d {id}` on the master, and start again");
                let message =
                    "the master has rejected this minion's key, or has another for its id";
                let error = Error::new(ErrorKind::Rejected, message, hint);
                if !self.owner.settings().retries_when_rejected {
                    return Err(error.into());
                }
                return self.await_acceptance(error);
            }
            (Verdict::Direct { session, lifetime }, old) => {
                let old = if let Some(Channel::Direct(old)) = old { Some(old) } else { None };
                let channel =
                    direct::Channel::start(old, &session, &self.owner, &mut self.connection);
                self.channel = Some(Channel::Direct(channel));
                // Between three quarters and all of it, so a fleet does not renew all at once.
                self.next_attempt =
                    Some(Instant::now() + lifetime * 5 / 8 + jittered(lifetime / 4));
            }
            (Verdict::Stock(grant), Some(Channel::Stock(mut channel))) => {
                channel.renew(grant, &mut self.owner)?;
                self.channel = Some(Channel::Stock(channel));
            }
            (Verdict::Stock(_), Some(Channel::Direct(_))) => {
                return Err(Ending::lost("it went back from direct delivery"));
            }
            (Verdict::Stock(grant), None) => {
                let channel = stock::Channel::start(grant, &self.owner, self.address)?;
                self.channel = Some(Channel::Stock(channel));
            }
        }
        (self.refusal, self.acceptance_wait) = (None, self.owner.settings().acceptance_wait);
        Ok(())
    }

    fn pending(&self, what: &str) -> Error {
        let hint = format!("run `salt-key -a {}` on the master", self.owner.identity.id);
        Error::new(ErrorKind::Pending, format!("the master {what}"), hint)
    }

    fn drop_channel(&mut self, cause: &str) {
        self.channel = None;
        self.owner.signed_out(cause);
    }

    /// Keeps the connection, on which our master says when its answer has changed.
    fn await_acceptance(&mut self, error: Error) -> Result<(), Ending> {
        if self.owner.settings().mode == Mode::Caller {
            return Err(error.into());
        }
        let message = error.diagnostic.message.clone();
        self.drop_channel(&message);
        self.owner.was_answered();
        self.owner.note_failure();
        if self.refusal.as_ref() != Some(&message) {
            tracing::error!("{error}");
        }
        let wait = if self.should_retry { Duration::ZERO } else { self.acceptance_wait };
        (self.sign_in_by, self.next_attempt) = (None, Some(Instant::now() + wait));
        self.acceptance_wait =
            (self.acceptance_wait * 2).min(self.owner.settings().acceptance_wait_max);
        (self.refusal, self.should_retry) = (Some(message), false);
        Ok(())
    }
}
