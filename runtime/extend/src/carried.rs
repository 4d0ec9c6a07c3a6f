//! The repository's files that the program carries with it.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

/// The folder of a project that holds the SDK.
pub const SDK_FOLDER: &str = ".salt-sdk";

const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/files.rs"));

/// Each file whose path starts with `prefix`, by the rest of its path.
pub fn below(prefix: &str) -> impl Iterator<Item = (&'static str, &'static str)> {
    FILES.iter().filter_map(move |(path, text)| Some((path.strip_prefix(prefix)?, *text)))
}

/// Copies folders such as `sdk/go/` and `wit/` to the same paths in a project's [`SDK_FOLDER`].
pub fn lay_sdk(project: &Path, parts: &[&str]) -> Result<()> {
    parts.iter().try_for_each(|part| {
        let folder = project.join(SDK_FOLDER).join(part);
        below(part).try_for_each(|(path, text)| write(&folder.join(path), text))
    })
}

/// Leaves a file that is already right alone, so that nothing is rebuilt for it.
pub fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    if fs::read(path).is_ok_and(|old| old == content.as_ref()) {
        return Ok(());
    }
    (path.parent().map_or(Ok(()), fs::create_dir_all))
        .and_then(|()| fs::write(path, content))
        .with_context(|| format!("cannot write {}", path.display()))
}
