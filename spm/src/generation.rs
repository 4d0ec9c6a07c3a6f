//! The set of installed packages, as a reader sees it.
//!
//! Each package has a folder that spm never changes. A generation is a small file that lists such
//! folders, and the link `current` names one generation, so replacing that link is the only step
//! of a change that a reader can see. A reader locks its generation, which keeps those folders.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use nix::errno::Errno;
use nix::fcntl::{FcntlArg, fcntl};
use nix::libc;
use serde::{Deserialize, Serialize};

use crate::disk;
use crate::paths::{PILLAR, Paths, STATES};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Generation {
    /// Names in the packages folder.
    pub folders: Vec<String>,
    /// The entry of the history that `rollback` returns to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub previous: Option<u64>,
    /// In an entry of the history: those of `folders` that the next change replaced or removed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub left: Vec<String>,
}

/// One generation of installed packages. Its files stay as they are until this is dropped.
#[derive(Debug, Default)]
pub struct Installed {
    /// To search after the user's own `file_roots`, in every environment.
    pub file_roots: Vec<PathBuf>,
    /// To search after the user's own `pillar_roots`, in every environment.
    pub pillar_roots: Vec<PathBuf>,
    pub(crate) folders: Vec<PathBuf>,
    _lock: Option<File>,
}

impl Installed {
    pub(crate) fn open(paths: &Paths) -> Result<Self> {
        let mut installed = Self::of_current_generation(paths)?;
        // Salt's spm puts all its packages in these two.
        let shared = |root| Some(paths.store().join(root)).filter(|folder| folder.is_dir());
        installed.file_roots.extend(shared(STATES));
        installed.pillar_roots.extend(shared(PILLAR));
        Ok(installed)
    }

    fn of_current_generation(paths: &Paths) -> Result<Self> {
        let link = paths.current();
        let held = hold(&link).with_context(|| format!("cannot read {}", link.display()))?;
        let Some((file, bytes)) = held else { return Ok(Self::default()) };
        let generation: Generation = disk::decode(&bytes, &link)?;
        let packages = paths.packages();
        let folders: Vec<_> = generation.folders.iter().map(|name| packages.join(name)).collect();
        Ok(Self {
            file_roots: folders.iter().map(|folder| folder.join(STATES)).collect(),
            pillar_roots: folders.iter().map(|folder| folder.join(PILLAR)).collect(),
            folders,
            _lock: Some(file),
        })
    }
}

fn hold(link: &Path) -> io::Result<Option<(File, Vec<u8>)>> {
    loop {
        let before = match link.read_link() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            other => other?,
        };
        let mut file = match File::open(link) {
            Err(_) if link.read_link()? != before => continue,
            other => other?,
        };
        fcntl(&file, FcntlArg::F_OFD_SETLKW(&whole_file(libc::F_RDLCK)))?;
        // Otherwise it was replaced and collected between the opening and the locking.
        if file.metadata()?.nlink() > 0 {
            let mut bytes = Vec::new();
            file.read_to_end(&mut bytes)?;
            return Ok(Some((file, bytes)));
        }
    }
}

/// Deletes a generation's file unless a reader holds it.
pub(crate) fn delete_if_unused(path: &Path) -> io::Result<bool> {
    let file = File::options().write(true).open(path)?;
    match fcntl(&file, FcntlArg::F_OFD_SETLK(&whole_file(libc::F_WRLCK))) {
        Err(Errno::EAGAIN | Errno::EACCES) => return Ok(false),
        other => other?,
    };
    std::fs::remove_file(path).map(|()| true)
}

/// Unlike with `flock`, only who may write a file can lock it this way against readers.
fn whole_file(kind: libc::c_int) -> libc::flock {
    libc::flock { l_type: kind as _, l_whence: 0, l_start: 0, l_len: 0, l_pid: 0 }
}
