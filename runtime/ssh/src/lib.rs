//! Machines that are reached over SSH: commands and files through OpenSSH's client, and jobs
//! through a copy of this program on the other side.
//!
//! A [`Client`] makes a [`Host`] from its [`Settings`]. Nothing connects before it is needed.
//!
//! It knows nothing of command lines, outputters or the daemons.

mod error;
mod program;
mod settings;
mod transport;

pub use error::{Error, Failure};
pub use settings::{HostKeys, Secret, Settings};
pub use transport::{Client, Host, Output, Run, Stream, Watcher, askpass, quote};
