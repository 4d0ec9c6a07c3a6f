use std::any::Any;
use std::fmt::{self, Display, Formatter};

use crate::wit::types;
pub use crate::wit::types::ErrorKind;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a function failed. `?` makes one of any Rust error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub kind: ErrorKind,
    /// Shown to the user: the cause, then perhaps a line that starts with `hint:`.
    pub message: String,
}

/// Returns a formatted error.
#[macro_export]
macro_rules! bail {
    ($($message:tt)*) => {
        return Err($crate::Error::failed(format!($($message)*)))
    };
}

/// Returns a formatted error unless a condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            $crate::bail!($($message)*);
        }
    };
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self { kind, message: message.to_string() }
    }

    pub fn failed(message: impl Display) -> Self {
        Self::new(ErrorKind::Failed, message)
    }

    /// The caller's arguments are at fault.
    pub fn invalid(message: impl Display) -> Self {
        Self::new(ErrorKind::InvalidArguments, message)
    }
}

impl Display for Error {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        out.write_str(&self.message)
    }
}

impl<E: std::error::Error + 'static> From<E> for Error {
    fn from(error: E) -> Self {
        match (&error as &dyn Any).downcast_ref::<types::Error>() {
            Some(from_host) => Self::new(from_host.kind, &from_host.message),
            None => Self::failed(error),
        }
    }
}

impl From<Error> for types::Error {
    fn from(Error { kind, message }: Error) -> Self {
        Self { kind, message }
    }
}

/// Says what was being done when something failed or was absent.
pub trait Context<T> {
    fn context(self, doing: impl Display) -> Result<T>;
}

impl<T, E: Into<Error>> Context<T> for Result<T, E> {
    fn context(self, doing: impl Display) -> Result<T> {
        self.map_err(Into::into)
            .map_err(|error| Error::new(error.kind, format_args!("{doing}: {error}")))
    }
}

impl<T> Context<T> for Option<T> {
    fn context(self, message: impl Display) -> Result<T> {
        self.ok_or_else(|| Error::failed(message))
    }
}

/// Turns "not found" into `None`.
pub(crate) fn if_found<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.kind == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}
