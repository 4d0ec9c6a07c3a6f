//! The repository's files that the program carries with it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use walkdir::WalkDir;

/// The folder of a project that holds the SDK.
pub const SDK_FOLDER: &str = ".salt-sdk";

const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/files.rs"));

/// Each file whose path starts with `prefix`, by the rest of its path.
pub fn below(prefix: &str) -> impl Iterator<Item = (&'static str, &'static str)> {
    FILES.iter().filter_map(move |(path, text)| Some((path.strip_prefix(prefix)?, *text)))
}

/// The files of an SDK, by their paths in [`SDK_FOLDER`].
pub type Sdk = BTreeMap<PathBuf, String>;

/// The files of folders such as `sdk/go/` and `wit/`.
pub fn sdk(parts: &[&str]) -> Sdk {
    let wanted = FILES.iter().filter(|(path, _)| parts.iter().any(|part| path.starts_with(part)));
    wanted.map(|&(path, text)| (path.into(), text.into())).collect()
}

/// Puts an SDK in a project, and removes what another release left, which a compiler would take up.
pub fn lay_sdk(project: &Path, sdk: &Sdk) -> Result<()> {
    let folder = project.join(SDK_FOLDER);
    // What a link leads to is the user's own. Builds keep their results beside these two folders.
    for own in ["sdk", "wit"].into_iter().filter(|_| !folder.is_symlink()) {
        let entries = WalkDir::new(folder.join(own)).follow_root_links(false).contents_first(true);
        for entry in entries.into_iter().flatten() {
            let path = entry.path();
            if entry.file_type().is_dir() {
                // Only an empty one goes.
                let _ = fs::remove_dir(path);
            } else if entry.file_type().is_file() && !sdk.contains_key(path.strip_prefix(&folder)?)
            {
                fs::remove_file(path)
                    .with_context(|| format!("cannot remove {}", path.display()))?;
            }
        }
    }
    sdk.iter().try_for_each(|(path, text)| write(&folder.join(path), text))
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
