//! Write Saltern modules in Rust.
//!
//! ```
//! salt::execution_module!(hello);
//!
//! /// Greets someone.
//! #[salt::function]
//! fn hello(
//!     /// Whom to greet.
//!     #[default("world")]
//!     who: String,
//! ) -> String {
//!     format!("Hello, {who}")
//! }
//! # fn main() { assert_eq!(hello("Ada".into()), "Hello, Ada"); }
//! ```
//!
//! A module has no operating system: `std::fs`, `std::process`, `std::net`, `std::time` and
//! `println!` do not work. It reaches the machine through [`fs`], [`process`], [`http`], [`net`],
//! [`system`] and [`log!`], and Salt through [`job`] and [`sources`], as far as its manifest allows.

// The macros name this crate from outside, and its own tests use them.
#[cfg(test)]
extern crate self as salt;

#[doc(hidden)]
pub mod binding;
#[doc(hidden)]
pub mod driver;
mod error;
#[doc(hidden)]
pub mod export;
mod from_value;
mod host;
mod outcome;
#[doc(hidden)]
pub mod wit;

pub use binding::{Extra, Rest};
pub use driver::{Cloud, Device, Discover, Driver, Operations};
pub use error::{Context, Error, ErrorKind, Result};
pub use from_value::{FromValue, Mode};
pub use host::stream::Reader;
pub use host::{accounts, fs, http, job, log, net, process, regex, sources, system, watch};
pub use outcome::{Change, Outcome, Reply, Verdict};
/// Makes a struct's fields parameters, in order, of any function that takes the struct.
///
/// Fields take doc comments and `#[default(VALUE)]` as parameters do, and may be such structs too.
pub use salt_sdk_macros::Arguments;
/// Lets a function be listed in [`execution_module!`], [`state_module!`], [`runner_module!`] or
/// [`operations!`].
///
/// Its doc comment and those of its parameters become `sys.doc`. Each parameter is given by position
/// or by name, and is of a type with [`FromValue`], a struct with [`Arguments`], [`Rest`] or [`Extra`].
/// One is optional if it has `#[default(VALUE)]`, which null also stands for, or is an `Option`, a
/// `bool`, a `Vec` or a [`Map`]. One named `_name` is accepted as `name`, and not used.
///
/// It returns anything that converts to a [`Value`], a [`Reply`], or for a state an [`Outcome`]; or a
/// [`Result`] of one.
pub use salt_sdk_macros::function;
/// Lists a [`Driver`]'s operations, each named in full: `operations![install as "pkg.install"]`.
pub use salt_sdk_macros::function_table as operations;
pub use saltern_value::{Map, Value, glob, json, map, python};

/// What nearly every module uses.
pub mod prelude {
    pub use crate::{
        Arguments, Change, Context, Error, Extra, FromValue, Map, Mode, Outcome, Reply, Rest,
        Result, Value, bail, ensure, map,
    };
}
