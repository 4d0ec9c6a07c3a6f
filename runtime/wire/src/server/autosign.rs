//! The operator's standing decisions on keys that nobody has looked at.

use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use saltern_core::pyregex::{Flags, Regex};
use saltern_core::{Config, Diagnostic};
use saltern_value::{Map, glob};

use crate::keys::{KeyFolder, is_safe_id};
use crate::socket::seconds;

pub struct Autosign {
    accepts_all: bool,
    accepted_ids: Option<Patterns>,
    rejected_ids: Option<Patterns>,
    grains_folder: Option<PathBuf>,
    /// Zero is for ever.
    stub_lifetime: Duration,
    /// The permission bits that make a file untrustworthy.
    forbidden_mode: u32,
}

impl Autosign {
    pub fn new(config: &Config) -> Self {
        let patterns = |key| config.path(key).map(|path| Patterns { path, read: None });
        Self {
            accepts_all: config.flag("auto_accept"),
            accepted_ids: patterns("autosign_file"),
            rejected_ids: patterns("autoreject_file"),
            grains_folder: config.path("autosign_grains_dir"),
            stub_lifetime: seconds(config, "autosign_timeout", 120.0) * 60,
            forbidden_mode: if config.flag("permissive_pki_access") { 0o002 } else { 0o022 },
        }
    }

    /// The file counts whoever can write to it, and one that cannot be read is an error: passing
    /// over it would let more minions in.
    pub fn rejects(&mut self, id: &str) -> Result<bool, Diagnostic> {
        self.rejected_ids.as_mut().map_or(Ok(false), |patterns| patterns.has(id))
    }

    /// Uses up the id's file in `minions_autosign`, if that is what decides.
    pub fn accepts(&mut self, folder: &KeyFolder, id: &str, grains: &Map) -> bool {
        let forbidden = self.forbidden_mode;
        self.accepts_all
            || (self.accepted_ids.as_mut()).is_some_and(|patterns| {
                is_trusted(&patterns.path, forbidden) && or_logged(patterns.has(id))
            })
            || self.has_listed_grain(grains)
            || folder.autosign_stub(id).is_ok_and(|stub| self.use_stub(&stub))
    }

    fn has_listed_grain(&self, grains: &Map) -> bool {
        let Some(folder) = &self.grains_folder else { return false };
        grains.iter().any(|(name, value)| {
            let file = name.as_str().filter(|name| is_safe_id(name)).map(|name| folder.join(name));
            file.is_some_and(|file| {
                is_trusted(&file, self.forbidden_mode)
                    && or_logged(entries(&file)).contains(&value.to_string())
            })
        })
    }

    fn use_stub(&self, stub: &Path) -> bool {
        let Ok(made) = fs::metadata(stub).and_then(|stub| stub.modified()) else { return false };
        let has_expired = !self.stub_lifetime.is_zero()
            && made.elapsed().is_ok_and(|age| age > self.stub_lifetime);
        fs::remove_file(stub).is_ok() && !has_expired
    }
}

/// A file of ids, globs and regular expressions, read again when it changes.
struct Patterns {
    path: PathBuf,
    read: Option<((SystemTime, u64), Vec<Pattern>)>,
}

struct Pattern {
    text: String,
    regex: Option<Regex>,
}

impl Patterns {
    fn has(&mut self, id: &str) -> Result<bool, Diagnostic> {
        let stamp = fs::metadata(&self.path).and_then(|file| Ok((file.modified()?, file.len())));
        let stamp = match stamp {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(false),
            other => other.map_err(|error| unreadable(&self.path, error))?,
        };
        self.read.take_if(|(old, _)| *old != stamp);
        let compile = |text: String| Pattern { regex: Regex::new(&text, Flags(0)).ok(), text };
        let (_, patterns) = match &mut self.read {
            Some(read) => read,
            none => none.insert((stamp, entries(&self.path)?.into_iter().map(compile).collect())),
        };
        Ok(patterns.iter().any(|Pattern { text, regex }| {
            glob::matches(text, id)
                || regex.as_ref().is_some_and(|regex| matches!(regex.match_whole(id), Ok(Some(_))))
        }))
    }
}

fn is_trusted(path: &Path, forbidden_mode: u32) -> bool {
    let Ok(file) = fs::metadata(path) else { return false };
    let is_private = file.mode() & forbidden_mode == 0;
    if !is_private {
        tracing::warn!("ignoring {}, which other users can write to", path.display());
    }
    is_private
}

/// A file's lines, less comments and blank ones, which an empty grain would match.
fn entries(path: &Path) -> Result<Vec<String>, Diagnostic> {
    let text = saltern_core::text::read(path).map_err(|error| unreadable(path, error))?;
    let lines = text.lines().map(str::trim);
    Ok(lines.filter(|line| !line.is_empty() && !line.starts_with('#')).map(String::from).collect())
}

fn unreadable(path: &Path, error: io::Error) -> Diagnostic {
    Diagnostic::new(format!("cannot read {}: {error}", path.display()))
}

/// A file that would accept keys accepts none while it cannot be read.
fn or_logged<T: Default>(result: Result<T, Diagnostic>) -> T {
    result.inspect_err(|error| tracing::error!("{error}")).unwrap_or_default()
}
