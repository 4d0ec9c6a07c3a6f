//! What every part of Saltern shares: calls and their errors, config, diagnostics, module
//! manifests, and the [`Job`] trait through which a module reaches back into the engine.
//!
//! It knows nothing of templates, states or WebAssembly beyond reading a manifest.

mod call;
mod cancellation;
pub mod clock;
pub mod config;
mod diagnostic;
pub mod digest;
pub mod disk;
pub mod git;
mod job;
mod locks;
pub mod logins;
pub mod manifest;
pub mod memory;
pub mod parting;
pub mod permissions;
pub mod programs;
pub mod pyregex;
pub mod pytext;
pub mod python;
pub mod secrets;
mod signature;
pub mod suggest;
pub mod text;
mod upstream;
mod url;

pub use call::{Arguments, CallError, ErrorKind, Outcome, Reply, Scope};
pub use cancellation::{Cancellation, Cause};
pub use config::Config;
pub use diagnostic::{Diagnostic, Location};
pub use job::{Job, RenderRequest, SourceEntry, SourceKind, Store, Template};
pub use locks::lock;
pub use signature::{Function, ModuleKind, Parameter, ParameterKind};
pub use upstream::Upstream;
pub use url::SaltUrl;
