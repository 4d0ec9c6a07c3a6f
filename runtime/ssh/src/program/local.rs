//! The programs that this machine can send, and their hashes.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, OnceLock};

use saltern_core::digest::Algorithm;
use saltern_core::disk::Draft;
use saltern_core::lock;

use crate::transport::Folder;
use crate::{Error, Failure};

/// Still this program after an upgrade has replaced its file.
const OWN: &str = "/proc/self/exe";
/// More than the buffers on the way can hold.
const FIRST_PART_BYTES: u64 = 8 << 20;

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
    /// All after the first part, in a file with no name, and its length.
    compressed: OnceLock<Option<(File, u64)>>,
}

/// Many uploads read the one open file.
pub(super) struct Part<'a> {
    file: &'a File,
    start: u64,
    pub length: u64,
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
                let mut draft = Draft::of(&note)?;
                write!(draft, "{stamp}{hash}")?;
                draft.replace_unsynced()?;
                hash
            }
        };
        let program = Arc::new(Program { file, stamp, hash, size, compressed: OnceLock::new() });
        opened.insert(path.into(), program.clone());
        Ok(program)
    }
}

impl Program {
    pub fn first_part(&self) -> Part<'_> {
        Part { file: &self.file, start: 0, length: self.size.min(FIRST_PART_BYTES) }
    }

    pub fn rest(&self) -> Part<'_> {
        let start = self.first_part().length;
        Part { file: &self.file, start, length: self.size - start }
    }

    /// `None` if there is no `gzip` or no room here. The work is done once for all hosts.
    pub fn compressed_rest(&self, cache: &Folder) -> Option<Part<'_>> {
        let compress = || {
            let (mut input, output) = (self.file.try_clone()?, tempfile::tempfile_in(&cache.path)?);
            input.seek(SeekFrom::Start(self.rest().start))?;
            let mut gzip = Command::new("gzip");
            gzip.arg("-2").stdin(input).stdout(output.try_clone()?).stderr(Stdio::null());
            let (status, length) = (gzip.status()?, output.metadata()?.len());
            io::Result::Ok(status.success().then_some((output, length)))
        };
        let (file, length) = self.compressed.get_or_init(|| compress().ok()?).as_ref()?;
        Some(Part { file, start: 0, length: *length })
    }
}

impl Read for Part<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let room = self.length.min(buffer.len() as u64) as usize;
        let read = self.file.read_at(&mut buffer[..room], self.start)?;
        self.start += read as u64;
        self.length -= read as u64;
        Ok(read)
    }
}
