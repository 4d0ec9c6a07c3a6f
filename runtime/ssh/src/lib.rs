//! Machines that are reached over SSH: commands and files through OpenSSH's client, and jobs
//! through a copy of this program on the other side.
//!
//! A [`Client`] makes a [`Host`] from its [`Settings`]. Nothing connects before it is needed.
//!
//! It knows nothing of command lines or outputters, and starts no daemon.

pub mod bootstrap;
mod error;
mod jobs;
pub mod masterless;
mod program;
mod resource;
pub mod roster;
mod settings;
mod transport;

pub use error::{Error, Failure};
pub use jobs::{SERVE_FLAG, serve};
pub use resource::RESOURCE_TYPE;
pub use settings::{HostKeys, Secret, Settings};
pub use transport::{Client, Host, Output, Run, Stream, Watcher, askpass, quote, token, typed};
