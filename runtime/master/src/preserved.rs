//! The minions whose data outlives their keys, at the request of `salt-key --preserve-minions`.
//! As in Salt, that lasts until the next removal of a key.

use std::collections::HashSet;
use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use saltern_core::Config;
use saltern_core::disk::write_private;

/// The file's first line. Each further line is an id.
const FORMAT: &str = "format 1";

fn path(config: &Config) -> PathBuf {
    config.cache_dir().join("preserved_minions")
}

/// Call it before the keys go: the master drops a minion's data as soon as it sees that.
pub fn replace(config: &Config, ids: &[&str]) -> Result<()> {
    let path = path(config);
    // A master that has never run has no data to keep.
    let is_needed = if ids.is_empty() { path.exists() } else { config.cache_dir().exists() };
    if !is_needed {
        return Ok(());
    }
    write_private(&path, [&[FORMAT], ids].concat().join("\n").as_bytes())
        .with_context(|| format!("cannot write {}", path.display()))
}

pub(crate) fn read(config: &Config) -> Result<HashSet<String>> {
    let path = path(config);
    let text = match fs::read_to_string(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(HashSet::new()),
        text => text.with_context(|| format!("cannot read {}", path.display()))?,
    };
    let mut lines = text.lines();
    if lines.next() != Some(FORMAT) {
        bail!("{} has a format that is not known\nhint: remove the file", path.display());
    }
    Ok(lines.map(String::from).collect())
}
