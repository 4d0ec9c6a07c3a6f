//! The data that Salt functions take and return: what Python's `None`, `bool`, `int`, `float`,
//! `str`, `bytes`, `list` and `dict` can hold.
//!
//! The host and every Rust module share this crate, so it does no I/O and knows nothing of either.

mod convert;
pub mod glob;
pub mod json;
mod map;
pub mod python;
mod serde_impls;
mod value;
pub mod wire;

pub use map::Map;
pub use value::Value;
