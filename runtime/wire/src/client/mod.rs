//! The minion's end.
#![allow(unused)]

use std::time::Duration;

use crossbeam_channel::Receiver;
use saltern_core::{CallError, Config, Diagnostic, Upstream};
use saltern_value::{Map, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Takes jobs, and waits as long as need be for the master and for its key's acceptance.
    Daemon,
    /// Only asks, as salt-call does.
    Caller,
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

impl Error {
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

/// A connection to a master of either kind, kept signed in until it is dropped.
pub struct Uplink {}

impl Uplink {
    /// A daemon's returns at once, and signs in behind; a caller's returns signed in.
    /// `grain` is asked only for the names in `autosign_grains`.
    pub fn connect(
        config: &Config,
        mode: Mode,
        grain: impl Fn(&str) -> Value,
    ) -> Result<Self, Error> {
        let diagnostic = Diagnostic::new("the client is not built yet");
        Err(Error { kind: ErrorKind::Setup, diagnostic })
    }

    pub fn notices(&self) -> Receiver<Notice> {
        crossbeam_channel::never()
    }

    pub fn is_signed_in(&self) -> bool {
        false
    }

    /// As [`Upstream::request`], which waits `request_channel_timeout` for a lost master to come
    /// back, but giving up after `timeout` in all.
    pub fn request_within(
        &self,
        command: &str,
        fields: Map,
        timeout: Duration,
    ) -> Result<Value, CallError> {
        Err(CallError::failed("not signed in"))
    }
}

impl Upstream for Uplink {
    fn request(&self, command: &str, fields: Map) -> Result<Value, CallError> {
        self.request_within(command, fields, Duration::ZERO)
    }

    fn is_saltern(&self) -> bool {
        false
    }
}
