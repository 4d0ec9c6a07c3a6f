//! Runs modules as WebAssembly components, and answers their host calls within their permissions
//! and limits. No other crate names wasmtime.
//!
//! It knows nothing of how modules are found, of templates or of states: a module reaches those
//! through [`saltern_core::Job`].
//!
//! A process has one [`Sandbox`], which loads each [`Module`] once. A job has one [`Instances`],
//! through which it calls them, and a device has one [`Connection`].
//! Calls need a thread with [`saltern_core::Scope::STACK_BYTES`] of stack.

pub mod build;

#[cfg(feature = "host")]
mod bindings;
#[cfg(feature = "host")]
mod cache;
#[cfg(feature = "host")]
mod cloud;
#[cfg(feature = "host")]
pub mod compiler;
#[cfg(feature = "host")]
mod device;
#[cfg(feature = "host")]
mod host;
#[cfg(feature = "host")]
mod instance;
#[cfg(feature = "host")]
mod limits;
#[cfg(feature = "host")]
mod module;
#[cfg(feature = "host")]
mod paths;
#[cfg(feature = "host")]
pub mod python;
#[cfg(feature = "host")]
pub mod replaced;

#[cfg(feature = "host")]
pub use {
    bindings::denials,
    cache::with_progress,
    cloud::Provider,
    device::{Connection, Device, Operation},
    host::rehearsal,
    instance::Instances,
    module::{Module, Sandbox},
};
