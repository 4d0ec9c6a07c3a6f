//! Why nothing could be run on a host. A command that ran and failed is no error.

use saltern_core::CallError;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    /// The settings, or something on this machine.
    Local,
    /// No login came about, though a later attempt may succeed.
    Unreachable,
    /// The host's key is unknown or has changed.
    HostKey,
    /// The host refused the key or the password.
    Denied,
    Sudo,
    /// A command began and did not end in time.
    TimedOut,
    Cancelled,
    /// Saltern's program cannot be put on the host, or cannot run there.
    Program,
    /// Anything else that went wrong after the login.
    Remote,
}

/// The message is complete without the kind, and holds no secret.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: Failure,
    pub message: String,
}

impl Error {
    pub fn new(kind: Failure, message: impl ToString) -> Self {
        Self { kind, message: message.to_string() }
    }

    pub(crate) fn local(message: impl ToString) -> Self {
        Self::new(Failure::Local, message)
    }
}

impl From<Error> for CallError {
    fn from(error: Error) -> Self {
        Self::failed(error)
    }
}
