//! One file in a root on this machine, and how its absence is told from a failure to see it.

use std::fmt::Display;
use std::fs::{File, Metadata};
use std::io::{self, BufRead, BufReader};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::io::Errno;
use saltern_core::{CallError, python};

/// A regular file in a root.
#[derive(Clone, Debug)]
pub struct OnDisk {
    /// What follows `salt://`.
    pub path: String,
    pub file: PathBuf,
    /// Which package has it, by its place in the search path.
    pub package: Option<usize>,
    pub stamp: Stamp,
}

/// What changes whenever a file's content does, unless that is twice in one tick of the clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stamp {
    inode: (u64, u64),
    pub size: u64,
    pub mode: u32,
    /// Seconds and nanoseconds.
    pub changed: (i64, i64),
}

impl From<&Metadata> for Stamp {
    fn from(facts: &Metadata) -> Self {
        Self {
            inode: (facts.dev(), facts.ino()),
            size: facts.size(),
            mode: facts.mode(),
            changed: (facts.ctime(), facts.ctime_nsec()),
        }
    }
}

impl OnDisk {
    /// The regular file at `path` in `folder`, if there is one.
    pub(crate) fn at(folder: &Path, path: &str) -> Result<Option<Self>, CallError> {
        let file = folder.join(path);
        let facts = look_at(&file, path)?.filter(Metadata::is_file);
        Ok(facts.map(|facts| Self {
            path: path.into(),
            file,
            package: None,
            stamp: (&facts).into(),
        }))
    }

    /// For a package's Python file, the manifest that spm showed. It is read from the package
    /// itself: were it hidden or ignored in the roots, the file would seem to have full control.
    pub fn approved_manifest(&self) -> Result<Option<String>, CallError> {
        if self.package.is_none() {
            return Ok(None);
        }
        let module = python::module_at(&self.path);
        let path = module.map(|(folder, name)| python::manifest_path(folder, name));
        let path = path.or_else(|| python::template_manifest_path(&self.path));
        let root = self.file.ancestors().nth(self.path.split('/').count());
        let (Some(path), Some(root)) = (path, root) else { return Ok(None) };
        match std::fs::read_to_string(root.join(&path)) {
            Err(error) if means_absent(&error) => {
                let had_consent = module.is_some() || self.is_python_sls()?;
                Ok(had_consent.then(|| python::FULL_CONTROL.into()))
            }
            read => read.map(Some).map_err(|error| unreadable(path, error)),
        }
    }

    fn is_python_sls(&self) -> Result<bool, CallError> {
        let mut line = Vec::new();
        (File::open(&self.file).and_then(|file| BufReader::new(file).read_until(b'\n', &mut line)))
            .map_err(|error| unreadable(&self.path, error))?;
        Ok(python::is_python_sls(&self.path, &line))
    }
}

/// Whether this says that nothing is there, and not that it is out of sight.
pub(super) fn means_absent(error: &io::Error) -> bool {
    let absent = [Errno::NOENT, Errno::NOTDIR, Errno::LOOP, Errno::NAMETOOLONG];
    Errno::from_io_error(error).is_some_and(|number| absent.contains(&number))
}

pub(super) fn look_at(place: &Path, path: &str) -> Result<Option<Metadata>, CallError> {
    match place.metadata() {
        Ok(facts) => Ok(Some(facts)),
        Err(error) if means_absent(&error) => Ok(None),
        Err(error) => Err(unreadable(path, error)),
    }
}

/// It names no folder, as a master's are not a minion's to know.
pub(super) fn unreadable(path: impl Display, cause: impl Display) -> CallError {
    CallError::failed(format!(
        "cannot read '{path}' in the roots: {cause}\n\
         hint: let Salt's user read it, or hide it with `file_ignore_glob`"
    ))
}
