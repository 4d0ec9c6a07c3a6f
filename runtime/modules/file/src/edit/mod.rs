//! Edits of a file's text, each the same for its state and for its execution function.

pub mod block;
pub mod comment;
mod document;
pub mod key_value;
pub mod line;
pub mod replace;

pub use document::{Backup, Document, Edited};
