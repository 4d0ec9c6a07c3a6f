//! What the `file` and `cp` modules share about sources: where one is, and what hash it must have.
//!
//! It keeps no cache and writes nothing. Any other module gets a verified local copy of a source
//! from `cp.cache_file`.

mod checksum;
mod filter;
mod source;

pub use checksum::{Checksum, Names};
pub use filter::Filter;
pub use source::{Source, request};
