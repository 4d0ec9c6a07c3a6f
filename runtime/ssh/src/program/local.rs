//! The programs that this machine can send, and their hashes.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use saltern_core::digest::Algorithm;
use saltern_core::lock;
use tempfile::NamedTempFile;

use crate::transport::Folder;
use crate::{Error, Failure};

/// Still this program after an upgrade has replaced its file.
const OWN: &str = "/proc/self/exe";

pub(crate) struct Programs {
    /// Has a folder for each platform that the operator supplies a program for.
    supplied: PathBuf,
    opened: Mutex<HashMap<PathBuf, Arc<Program>>>,
}

pub(super) struct Program {
    file: File,
    stamp: String,
    pub hash: String,
    pub size: u64,
}

fn stamp(file: &fs::Metadata) -> String {
    format!("{:?}", (file.dev(), file.ino(), file.len(), file.ctime(), file.ctime_nsec()))
}

impl Programs {
    pub fn new(config_dir: &Path) -> Self {
        Self { supplied: config_dir.join("ssh-programs"), opened: Mutex::default() }
    }

    /// `platform` is the host's word: `Linux aarch64`, or `Linux x86_64 musl`.
    pub(super) fn place(&self, platform: &str) -> PathBuf {
        let name = platform.strip_prefix("Linux ").unwrap_or(platform);
        let name = name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-");
        self.supplied.join(name).join("salt-unity")
    }

    pub(super) fn find(&self, platform: &str, cache: &Folder) -> Result<Arc<Program>, Error> {
        let machine = platform.strip_suffix(" musl").unwrap_or(platform);
        let is_like_this = machine.strip_prefix("Linux ") == Some(std::env::consts::ARCH);
        let supplied = [platform, machine].map(|platform| self.place(platform));
        let path = supplied.into_iter().find(|path| path.exists());
        let path = path.or(is_like_this.then(|| OWN.into())).ok_or_else(|| {
            let message = format!(
                "Saltern has no program for this host's architecture, {platform}\n\
                 hint: put a build for it at {}; raw commands need none",
                self.place(platform).display()
            );
            Error::new(Failure::Program, message)
        })?;
        self.open(&path, cache)
            .map_err(|error| Error::local(format!("cannot read {}: {error}", path.display())))
    }

    fn open(&self, path: &Path, cache: &Folder) -> io::Result<Arc<Program>> {
        let mut opened = lock(&self.opened);
        let mut file = File::open(path)?;
        let metadata = file.metadata()?;
        let (stamp, size) = (stamp(&metadata), metadata.len());
        if let Some(program) = opened.get(path).filter(|program| program.stamp == stamp) {
            return Ok(program.clone());
        }
        let name = Algorithm::Sha256.hex(path.as_os_str().as_encoded_bytes());
        let note = cache.path.join(format!("hash-{}", &name[..16]));
        let noted = fs::read_to_string(&note).unwrap_or_default();
        let hash = match noted.strip_prefix(&stamp).filter(|hash| hash.len() == 64) {
            Some(hash) => hash.into(),
            None => {
                let hash = Algorithm::Sha256.hex_of_stream(&mut file)?;
                let mut draft = NamedTempFile::new_in(&cache.path)?;
                write!(draft, "{stamp}{hash}")?;
                draft.persist(note)?;
                hash
            }
        };
        let program = Arc::new(Program { file, stamp, hash, size });
        opened.insert(path.into(), program.clone());
        Ok(program)
    }
}

impl Program {
    /// Many uploads read the one open file.
    pub fn reader(&self) -> impl Read {
        struct At<'a>(&'a File, u64);
        impl Read for At<'_> {
            fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
                self.0.read_at(buffer, self.1).inspect(|length| self.1 += *length as u64)
            }
        }
        At(&self.file, 0).take(self.size)
    }
}
