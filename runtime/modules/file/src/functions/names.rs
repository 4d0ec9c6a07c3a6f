//! Functions of a path's text alone.

use salt::prelude::*;

use crate::path;

/// The part of a path before its last slash.
#[salt::function]
pub fn dirname(
    /// The path.
    path: String,
) -> String {
    path::dirname(&path).into()
}

/// The part of a path after its last slash.
#[salt::function]
pub fn basename(
    /// The path.
    path: String,
) -> String {
    path::basename(&path).into()
}

/// A path without `.`, `..` and doubled slashes.
#[salt::function]
pub fn normpath(
    /// The path.
    path: String,
) -> String {
    path::normalize(&path)
}

/// Joins parts into a path. An absolute part starts afresh.
#[salt::function]
pub fn join(
    /// The parts.
    args: Rest<String>,
) -> String {
    args.0.into_iter().fold(String::new(), |path, part| match () {
        () if part.starts_with('/') => part,
        () if path.is_empty() || path.ends_with('/') => path + &part,
        () => format!("{path}/{part}"),
    })
}
