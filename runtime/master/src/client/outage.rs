//! The failures that are the master's own, and say nothing of the request.

use std::path::PathBuf;

/// Nothing listens on the master's socket.
#[derive(Debug, thiserror::Error)]
#[error(
    "the master is not running: nothing listens on {}\n\
     hint: start salt-master, or name its config folder with -c",
    .0.display()
)]
pub struct MasterDown(pub(super) PathBuf);

/// The master did not see a request through. Find it in an error with `downcast_ref`.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Outage {
    pub kind: OutageKind,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutageKind {
    /// This account may not use its socket.
    Barred,
    /// The connection could not be made, or it ended before the answer.
    Broken,
    /// It serves as many commands as it can.
    Busy,
    /// It has the request, and says nothing.
    Silent,
}

impl OutageKind {
    pub(super) fn with(self, message: impl Into<String>) -> anyhow::Error {
        Outage { kind: self, message: message.into() }.into()
    }
}
