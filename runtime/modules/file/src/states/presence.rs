//! States about whether a path is there.

use salt::fs::{self, FileKind};
use salt::prelude::*;

use crate::path::Path;
use crate::tree;

/// Removes a file, a link, or a directory with all in it.
#[salt::function]
pub fn absent(
    /// The path.
    name: Path,
    _ignored: Extra,
) -> Result<Outcome> {
    let name = name.absolute()?;
    tree::refuse_root(name)?;
    let Some(found) = fs::symlink_metadata(name)? else {
        return Ok(Outcome::unchanged(format!("File {name} is not present")));
    };
    let kind = if found.kind == FileKind::Directory { "Directory" } else { "File" };
    Change::new(map! { "removed" => name })
        .would(format!("{kind} {name} is set for removal"))
        .did(format!("Removed {} {name}", kind.to_lowercase()))
        .apply(|| tree::remove(name))
}

/// Fails unless a path exists.
#[salt::function]
pub fn exists(
    /// The path.
    name: Path,
    _ignored: Extra,
) -> Result<Outcome> {
    ensure!(fs::exists(&name.located()?)?, "Specified path {name} does not exist");
    Ok(Outcome::unchanged(format!("Path {name} exists")))
}

/// Fails if a path exists.
#[salt::function]
pub fn missing(
    /// The path.
    name: Path,
    _ignored: Extra,
) -> Result<Outcome> {
    ensure!(!fs::exists(&name.located()?)?, "Specified path {name} exists");
    Ok(Outcome::unchanged(format!("Path {name} is missing")))
}
