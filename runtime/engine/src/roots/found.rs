//! A file that the roots hold, wherever it is.

use std::fmt::{self, Display, Formatter};
use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;

use saltern_core::CallError;
use saltern_core::digest::Algorithm;

use super::protocol::Key;
use super::{OnDisk, Remote, Stamp};

/// It prints as its path on this machine, or as its URL if it is a master's.
#[derive(Clone)]
pub struct Found {
    /// What follows `salt://`.
    pub path: String,
    /// Which package has it, by its place in the search path.
    pub package: Option<usize>,
    place: Place,
}

#[derive(Clone)]
enum Place {
    Disk { file: PathBuf, stamp: Stamp },
    Master { remote: Arc<Remote>, key: Key, hash: String },
}

/// Files with equal versions have the same content.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Version {
    Stamp(Stamp),
    Hash(String),
}

impl From<OnDisk> for Found {
    fn from(OnDisk { path, file, package, stamp }: OnDisk) -> Self {
        Self { path, package, place: Place::Disk { file, stamp } }
    }
}

impl Found {
    pub(super) fn on_master(remote: &Arc<Remote>, key: Key) -> Result<Option<Self>, CallError> {
        Ok(remote.facts(&key)?.map(|facts| Self {
            path: key.1.clone(),
            package: facts.package,
            place: Place::Master { remote: remote.clone(), key, hash: facts.hash.clone() },
        }))
    }

    pub fn is_packaged(&self) -> bool {
        self.package.is_some()
    }

    pub fn url(&self) -> String {
        format!("salt://{}", self.path)
    }

    pub(crate) fn version(&self) -> Version {
        match &self.place {
            Place::Disk { stamp, .. } => Version::Stamp(*stamp),
            Place::Master { hash, .. } => Version::Hash(hash.clone()),
        }
    }

    /// The version that [`Self::file`] has. A master's may have changed since it was found.
    pub(crate) fn fetched_version(&self) -> Result<Version, CallError> {
        match &self.place {
            Place::Disk { .. } => Ok(self.version()),
            Place::Master { remote, key, .. } => Ok(Version::Hash(remote.copy(key)?.hash)),
        }
    }

    /// A file on this machine with its content and mode. A master's is fetched, unless it is cached.
    pub fn file(&self) -> Result<PathBuf, CallError> {
        match &self.place {
            Place::Disk { file, .. } => Ok(file.clone()),
            Place::Master { remote, key, .. } => Ok(remote.copy(key)?.file),
        }
    }

    /// As [`Self::file`], under its own name, with the version that was there when it was fetched.
    pub(crate) fn named_file(&self) -> Result<(PathBuf, Version), CallError> {
        match &self.place {
            Place::Disk { file, .. } => Ok((file.clone(), self.version())),
            Place::Master { remote, key, .. } => {
                let copy = remote.copy(key)?;
                let named = copy.named(super::split(&self.path).1);
                Ok((named.map_err(|error| self.unreadable(&error))?, Version::Hash(copy.hash)))
            }
        }
    }

    /// A hash of its content, which a master has told without sending that.
    pub(crate) fn hash(&self) -> Result<String, CallError> {
        match &self.place {
            Place::Disk { file, .. } => File::open(file)
                .and_then(|mut file| Algorithm::Sha256.hex_of_stream(&mut file))
                .map_err(|error| self.unreadable(&error)),
            Place::Master { hash, .. } => Ok(hash.clone()),
        }
    }

    /// What was approved for a package's Python file, if spm knew it as one.
    pub(crate) fn approved_manifest(&self) -> Result<Option<String>, CallError> {
        match &self.place {
            Place::Disk { file, stamp } => {
                let (path, file) = (self.path.clone(), file.clone());
                OnDisk { path, file, package: self.package, stamp: *stamp }.approved_manifest()
            }
            Place::Master { remote, key, .. } => {
                Ok(remote.facts(key)?.and_then(|it| it.approved.clone()))
            }
        }
    }

    pub(crate) fn read(&self) -> Result<Vec<u8>, CallError> {
        std::fs::read(self.file()?).map_err(|error| self.unreadable(&error))
    }

    pub fn read_text(&self) -> Result<String, CallError> {
        saltern_core::text::read_verbatim(self.file()?).map_err(|error| self.unreadable(&error))
    }

    fn unreadable(&self, reason: &dyn Display) -> CallError {
        CallError::failed(format!("cannot read {self}: {reason}"))
    }
}

impl Display for Found {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match &self.place {
            Place::Disk { file, .. } => file.display().fmt(out),
            Place::Master { .. } => out.write_str(&self.url()),
        }
    }
}
