//! YAML as Salt reads and writes it: YAML 1.1 on libyaml, with Salt's own rules for numbers, dates
//! and duplicate keys.
//!
//! It turns text into values and back, and knows nothing of files, templates or states.

mod arguments;
mod dump;
mod emitter;
mod load;
mod parser;
mod scalar;
mod screen;

pub use arguments::{parse_arguments, split_keyword, yamlify_arg};
pub use dump::{Flow, Style, dump};
pub use load::{Document, MAX_DEPTH, MAX_VALUES, load, load_document};
pub use screen::screen;

/// Why a text is not YAML that Salt would read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message} (line {line}, column {column})")]
pub struct Error {
    /// Without the position.
    pub message: String,
    /// Counted from 1.
    pub line: usize,
    /// Counted from 1.
    pub column: usize,
}
