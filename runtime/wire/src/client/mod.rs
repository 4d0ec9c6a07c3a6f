//! The minion's end.
//!
//! One thread owns the sockets, signs in, and makes a new connection whenever one is lost. The
//! uplinks of a [`Switchboard`] share such threads.

mod direct;
mod masters;
mod requests;
mod session;
mod settings;
mod sockets;
mod stock;
mod supervisor;
mod switchboard;
mod trust;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError};
use saltern_core::memory::footprint_of_entries;
use saltern_core::{CallError, Config, Diagnostic, Upstream};
use saltern_value::{Map, Value};

pub use self::masters::{HEAD_START, each_master};
use self::requests::Request;
use self::settings::Settings;
pub use self::sockets::{HEARTBEAT_INTERVAL, MAX_SILENCE};
pub use self::supervisor::reconnect_pause;
use self::switchboard::Group;
pub use self::switchboard::Switchboard;
use crate::socket::Mailbox;

/// The most notices that may lie unread.
const MAX_NOTICES: usize = 10_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Takes jobs, and waits as long as need be for the master and for its key's acceptance.
    Daemon,
    /// Only asks, as salt-call does.
    Caller,
    /// As a daemon, for the minions of another master. It leaves room for a minion with its key.
    Syndic,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Notice {
    /// Comes first, and again after each `Lost`.
    SignedIn,
    Job(Map),
    /// The connection is gone, and the uplink is making another.
    Lost,
    /// The uplink has given up. Nothing follows.
    Fatal(Error),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The config or the key files are at fault.
    Setup,
    Unreachable,
    /// The key waits to be accepted.
    Pending,
    Rejected,
    /// The master's key is not the one that was expected.
    WrongMaster,
}

/// Why the minion is not signed in.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{diagnostic}")]
pub struct Error {
    pub kind: ErrorKind,
    pub diagnostic: Diagnostic,
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self { kind: ErrorKind::Setup, diagnostic }
    }
}

impl Error {
    fn new(kind: ErrorKind, message: impl ToString, hint: impl ToString) -> Self {
        Self { kind, diagnostic: Diagnostic::new(message).hint(hint) }
    }

    /// The code that Salt exits with.
    pub fn exit_code(&self) -> u8 {
        match self.kind {
            ErrorKind::Setup | ErrorKind::Unreachable => 1,
            ErrorKind::Pending => 2,
            ErrorKind::WrongMaster => 42,
            ErrorKind::Rejected => 77,
        }
    }
}

/// What an uplink and its thread have in common.
struct Shared {
    settings: Settings,
    /// `None` only wakes the thread.
    mailbox: Mailbox<Option<Request>>,
    is_signed_in: AtomicBool,
    is_saltern: AtomicBool,
    is_dormant: AtomicBool,
    /// An attempt to sign in has failed, since the last that succeeded or the last rest.
    has_failed: AtomicBool,
}

/// A connection to a master of either kind, kept signed in until it is dropped.
pub struct Uplink {
    shared: Arc<Shared>,
    notices: Receiver<Notice>,
    _group: Arc<Group>,
}

/// Refuses the settings with which a minion could not sign in to its one master, and changes nothing.
pub fn check_config(config: &Config) -> Result<(), Diagnostic> {
    Settings::read(config, Mode::Daemon)?;
    trust::algorithms(config).map(drop)
}

impl Uplink {
    /// A daemon's returns at once, and signs in behind. A caller's returns signed in, to the first
    /// of the config's masters that will have it.
    /// `grain` is asked only for the names in `autosign_grains`.
    pub fn connect(
        config: &Config,
        mode: Mode,
        grain: impl Fn(&str) -> Value,
    ) -> Result<Self, Error> {
        match mode {
            Mode::Caller => masters::first_to_answer(config, &grain),
            Mode::Daemon | Mode::Syndic => Self::open(config, mode, &grain, false),
        }
    }

    /// A daemon's uplink that makes no connection until [`Self::set_dormant`] lets it.
    pub fn dormant(config: &Config, grain: impl Fn(&str) -> Value) -> Result<Self, Error> {
        Self::open(config, Mode::Daemon, &grain, true)
    }

    fn open(
        config: &Config,
        mode: Mode,
        grain: &dyn Fn(&str) -> Value,
        is_dormant: bool,
    ) -> Result<Self, Error> {
        let (sender, notices) = crossbeam_channel::unbounded();
        let listener = move |notice| {
            (!matches!(notice, Notice::Job(_)) || sender.len() < MAX_NOTICES)
                && sender.send(notice).is_ok()
        };
        let mut uplink =
            Switchboard::default().link(config, mode, grain, Box::new(listener), is_dormant)?;
        uplink.notices = notices;
        Ok(uplink)
    }

    /// A dormant uplink hangs up, and stays away from its master.
    pub fn set_dormant(&self, is_dormant: bool) {
        if self.shared.is_dormant.swap(is_dormant, Ordering::Relaxed) != is_dormant {
            self.shared.has_failed.store(false, Ordering::Relaxed);
            self.shared.mailbox.post(None);
        }
    }

    /// Whether it has tried to sign in, and the master was away or did not let it.
    pub fn has_failed(&self) -> bool {
        self.shared.has_failed.load(Ordering::Relaxed)
    }

    pub fn notices(&self) -> Receiver<Notice> {
        self.notices.clone()
    }

    pub fn is_signed_in(&self) -> bool {
        self.shared.is_signed_in.load(Ordering::Relaxed)
    }

    /// As [`Upstream::request`], which waits `request_channel_timeout` for a lost master to come
    /// back, but giving up after `timeout` in all.
    pub fn request_within(
        &self,
        command: &str,
        fields: Map,
        timeout: Duration,
    ) -> Result<Value, CallError> {
        let send_by = Instant::now() + timeout.min(self.shared.settings.request_timeout);
        let (request, answer) = Request::new(command, fields, send_by, timeout);
        self.shared.mailbox.post(Some(request));
        answer.recv_timeout(timeout).unwrap_or_else(|error| {
            Err(CallError::failed(match error {
                RecvTimeoutError::Timeout => requests::unanswered(command),
                RecvTimeoutError::Disconnected => "the minion has left its master".into(),
            }))
        })
    }
}

impl Upstream for Uplink {
    /// When the connection is lost on the way, a request that only reads is sent again. Any other
    /// fails, and the master may or may not have carried it out.
    fn request(&self, command: &str, fields: Map) -> Result<Value, CallError> {
        let Settings { request_timeout, request_tries, .. } = self.shared.settings;
        // On a slow link a large one would otherwise be given up, and sent again, without end.
        let mebibytes = u32::try_from(footprint_of_entries(&fields) >> 20).unwrap_or(u32::MAX);
        let timeout = request_timeout.saturating_mul(request_tries.saturating_add(mebibytes));
        self.request_within(command, fields, timeout)
    }

    /// Of the master that it last signed in to.
    fn is_saltern(&self) -> bool {
        self.shared.is_saltern.load(Ordering::Relaxed)
    }
}

impl Drop for Uplink {
    fn drop(&mut self) {
        self.shared.mailbox.close();
    }
}
