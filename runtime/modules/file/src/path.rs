//! Paths as users write them, and Python's rules for taking them apart.

use std::fmt::{self, Display, Formatter};
use std::ops::Deref;

use salt::prelude::*;
use salt::{accounts, fs};

/// An argument that names a file. A leading `~` or `~USER` stands for a home directory.
#[derive(Clone, Debug)]
pub struct Path(String);

impl Path {
    /// The path of a state, which must not depend on where Saltern was started.
    pub fn absolute(&self) -> Result<&str> {
        ensure!(self.starts_with('/'), "Specified file {self} is not an absolute path");
        Ok(self)
    }

    /// The path from the root, for a function that takes a relative one too.
    pub fn located(&self) -> Result<String> {
        ensure!(!self.is_empty(), "the path is empty");
        if self.starts_with('/') {
            return Ok(self.0.clone());
        }
        Ok(fs::join(&fs::real_path("/proc/self/cwd")?, self))
    }
}

impl FromValue for Path {
    fn type_name() -> String {
        "a path".into()
    }

    fn from_value(value: Value) -> Result<Self> {
        let text = String::from_value(value)?;
        let Some(rest) = text.strip_prefix('~') else { return Ok(Self(text)) };
        let (name, below) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let user = match name {
            "" => accounts::user_by_id(accounts::own_ids().0)?,
            name => accounts::user(name)?,
        };
        Ok(Self(user.map(|user| user.home + below).unwrap_or(text)))
    }
}

impl Deref for Path {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Display for Path {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        out.write_str(self)
    }
}

/// All before the last slash.
pub fn dirname(path: &str) -> &str {
    let head = &path[..path.rfind('/').map_or(0, |slash| slash + 1)];
    Some(head.trim_end_matches('/')).filter(|trimmed| !trimmed.is_empty()).unwrap_or(head)
}

/// All after the last slash.
pub fn basename(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or_default()
}

/// Takes out `.`, `..` and doubled slashes, without looking at the disk.
pub fn normalize(path: &str) -> String {
    let is_absolute = path.starts_with('/');
    let mut parts = Vec::new();
    for part in path.split('/').filter(|part| !matches!(*part, "" | ".")) {
        let is_spent =
            part == ".." && (parts.pop_if(|last| *last != "..").is_some() || is_absolute);
        if !is_spent {
            parts.push(part);
        }
    }
    match (is_absolute, parts.join("/")) {
        (true, relative) => format!("/{relative}"),
        (false, relative) if relative.is_empty() => ".".into(),
        (false, relative) => relative,
    }
}

/// The directories above a path, nearest first.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(fs::parent(path), |path| fs::parent(path))
}

/// `path` relative to `directory`, if it lies below it.
pub fn below<'a>(directory: &str, path: &'a str) -> Option<&'a str> {
    path.strip_prefix(directory.trim_end_matches('/'))?.strip_prefix('/')
}
