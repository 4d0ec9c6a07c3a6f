//! Errors inside a render, before they are given a file and a line.

use std::fmt;

use minijinja::{Error, ErrorKind, Value};
use saltern_core::CallError;

use crate::budget;

pub type Result<T = Value> = std::result::Result<T, Error>;

/// The largest text a template may build or write.
pub const MAX_TEXT_BYTES: usize = 256 << 20;
/// The longest list a template may build.
pub const MAX_ITEMS: usize = 4_000_000;

pub fn error(message: impl ToString) -> Error {
    Error::new(ErrorKind::InvalidOperation, message.to_string())
}

macro_rules! bail {
    ($($message:tt)*) => {
        return Err($crate::error::error(format_args!($($message)*)))
    };
}
pub(crate) use bail;

pub fn call_error(error: Error) -> CallError {
    CallError::failed(error.detail().unwrap_or_default())
}

/// Checks a text that is about to be made.
pub fn check_text_size(bytes: usize) -> Result<()> {
    if bytes > MAX_TEXT_BYTES {
        bail!("the template makes more than {} MiB of text", MAX_TEXT_BYTES >> 20);
    }
    budget::check(bytes)
}

/// Adds to a text. The limit is checked before any memory is taken, and none is taken beyond it.
pub fn append(text: &mut String, more: &str) -> Result<()> {
    let length = text.len() + more.len();
    if length > text.capacity().min(MAX_TEXT_BYTES) {
        check_text_size(length)?;
        text.reserve_exact((text.capacity() * 2).clamp(length, MAX_TEXT_BYTES) - text.len());
    }
    text.push_str(more);
    Ok(())
}

pub fn check_list_size(items: usize) -> Result<()> {
    if items > MAX_ITEMS {
        bail!("the template makes a list of more than {MAX_ITEMS} items");
    }
    budget::check(0)
}

/// A line of one of the job's templates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub template: usize,
    pub line: Option<usize>,
}

/// Attached to an error as its source: where the fault began, if not where it showed.
#[derive(Debug, Default)]
pub struct Cause {
    pub place: Option<Place>,
    pub hint: Option<String>,
}

impl fmt::Display for Cause {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.hint.as_deref().unwrap_or_default())
    }
}

impl std::error::Error for Cause {}
