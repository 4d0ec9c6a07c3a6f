//! Jinja and renderer pipelines as Salt runs them.
//!
//! A job makes one [`Renderer`], which compiles each template once, and gives every render a
//! [`Host`], through which the template reaches files, functions, pillar and grains. Data crosses
//! as [`Live`] values, whose lists and mappings alias as Python's do.
//!
//! It knows nothing of file roots, modules or states, and no other crate names minijinja.

mod budget;
mod error;
mod gpg;
mod guard;
mod host;
mod jinja;
mod library;
mod live;
mod options;
mod python;
mod renderer;
mod secrets;
mod stateconf;
mod stateconf_options;

pub use budget::under_one_memory_limit;
pub use guard::Guard;
pub use host::{Host, PythonTemplate};
pub use jinja::{FunctionUse, Import, Sketch, Survey};
pub use live::{Live, LiveArguments, MergeStrategy};
pub use renderer::{Compiled, Renderer, Request};
pub use secrets::Secrets;
