//! The code cache: the machine code of modules that are not built in, and which file each came from.
//!
//! Machine code runs outside the sandbox's checks, so it comes only from [`crate::compiler`], and is
//! loaded only from files that no other user could have written.
//!
//! Code is named by its module and the hash of its component. Reading and hashing a large one would take
//! longer than the rest of a job, so a note for each `.wasm` path says what was there when it was last read.

mod prune;

use std::cell::Cell;
use std::fs::{File, Metadata};
use std::io::{self, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, anyhow, ensure};
use rustix::fs::{Mode, OFlags};
use rustix::process::geteuid;
use saltern_core::digest::Algorithm;
use saltern_core::disk::create_private;
use saltern_core::manifest::{self, Inspection};
use wasm_encoder::RawSection;
use wasmparser::{Parser, Payload};
use wasmtime::component::Component;

use crate::build::Settings;
use crate::compiler::{self, MAX_MODULE_BYTES};

const NOTE_FORMAT: u32 = 1;
/// From this size a module takes a second or more to compile, and the user is told.
const ANNOUNCED_BYTES: usize = 1 << 20;

thread_local! {
    static ANNOUNCES_ALL: Cell<bool> = const { Cell::new(false) };
}

/// For an install or a sync: a progress line names each module that `work` compiles, however small.
pub fn with_progress<T>(work: impl FnOnce() -> T) -> T {
    let before = ANNOUNCES_ALL.replace(true);
    let done = work();
    ANNOUNCES_ALL.set(before);
    done
}

pub(crate) struct Cache<'a> {
    settings: &'a Settings,
    path: &'a Path,
    directory: File,
}

impl<'a> Cache<'a> {
    pub fn open(settings: &'a Settings, path: &'a Path) -> Result<Self> {
        let open = || {
            create_private(path)?;
            check_private(File::open(path)?)
        };
        let directory =
            open().with_context(|| format!("cannot use the code cache {}", path.display()))?;
        Ok(Self { settings, path, directory })
    }

    /// Loads a `.wasm` file, whose manifest must name it as the file is named.
    pub fn load(&self, path: &Path) -> Result<(Inspection, Component)> {
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        let note = format!("{}.note", Algorithm::Sha256.hex(path.as_os_str().as_bytes()));
        let heading = heading(self.settings, &metadata);
        if let Some(loaded) = self.recall(&note, &heading, path) {
            return Ok(loaded);
        }
        ensure!(
            metadata.len() <= MAX_MODULE_BYTES,
            "it is larger than {} MiB",
            MAX_MODULE_BYTES >> 20
        );
        let is_settled = is_settled(&metadata);
        let mut wasm = Vec::with_capacity(metadata.len() as usize);
        file.take(MAX_MODULE_BYTES).read_to_end(&mut wasm)?;
        let inspection = inspect(&wasm, path)?;
        let name = &inspection.manifest.name;
        let key = format!("{name}-{}", self.settings.cache_key(&wasm));
        // A file that an interrupted write or a full disk spoiled is compiled again.
        let component = self.code(&key).or_else(|_| self.compile(&wasm, &key, name))?;
        if is_settled {
            let text = [heading.as_bytes(), key.as_bytes(), b"\n", &outline(&wasm)?].concat();
            // Without its note a module loads as it just did, so a full disk need not fail the job.
            if let Err(error) = self.store(&note, |mut file| Ok(file.write_all(&text)?)) {
                tracing::debug!("cannot note {} in the code cache: {error:#}", path.display());
            }
        }
        Ok((inspection, component))
    }

    fn recall(&self, note: &str, heading: &str, path: &Path) -> Option<(Inspection, Component)> {
        let mut text = Vec::new();
        self.entry(note).ok()?.read_to_end(&mut text).ok()?;
        let mut parts = text.strip_prefix(heading.as_bytes())?.splitn(2, |byte| *byte == b'\n');
        let (key, outline) = (str::from_utf8(parts.next()?).ok()?, parts.next()?);
        Some((inspect(outline, path).ok()?, self.code(key).ok()?))
    }

    fn entry(&self, name: &str) -> Result<File> {
        let flags = OFlags::NOFOLLOW | OFlags::CLOEXEC;
        let file = rustix::fs::openat(&self.directory, name, flags, Mode::empty())?;
        // A cache on a read-only disk still serves.
        check_private(file.into()).inspect(|file| drop(prune::mark_used(file)))
    }

    /// Maps the code into memory. Code that was compiled under other settings is an error.
    fn code(&self, key: &str) -> Result<Component> {
        let file = self.entry(key)?;
        let path = format!("/proc/self/fd/{}", file.as_raw_fd());
        // SAFETY: only this user can write the file, and only `compile` does: once, with the compiler's output.
        unsafe { Component::deserialize_file(&self.settings.0, path) }
            .map_err(|error| anyhow!("{error:#}"))
    }

    fn compile(&self, wasm: &[u8], key: &str, name: &str) -> Result<Component> {
        // Jobs that start together wait for one compiler. Where locks do not work, each runs its own.
        let turn = File::open(self.path)?;
        if turn.lock().is_ok()
            && let Ok(component) = self.code(key)
        {
            return Ok(component);
        }
        if ANNOUNCES_ALL.get() || wasm.len() >= ANNOUNCED_BYTES {
            let _ = writeln!(io::stderr(), "Compiling the module '{name}' for its first use...");
        }
        self.store(key, |code| compiler::compile_in_child(wasm, code))?;
        self.code(key)
    }

    fn store(&self, name: &str, write: impl FnOnce(&File) -> Result<()>) -> Result<()> {
        let file = tempfile::NamedTempFile::new_in(self.path)?;
        write(file.as_file())?;
        file.as_file().sync_all()?;
        file.persist(self.path.join(name))?;
        Ok(prune::prune(self.path, name)?)
    }
}

fn check_private(file: File) -> Result<File> {
    let metadata = file.metadata()?;
    ensure!(
        metadata.uid() == geteuid().as_raw() && metadata.mode() & 0o022 == 0,
        "another user can write to it"
    );
    Ok(file)
}

fn inspect(wasm: &[u8], path: &Path) -> Result<Inspection> {
    let inspection = manifest::inspect(wasm)?;
    let name = &inspection.manifest.name;
    ensure!(
        path.file_stem().is_some_and(|stem| stem == name.as_str()),
        "its manifest names it '{name}'\nhint: rename the file to {name}.wasm"
    );
    Ok(inspection)
}

/// A note's first line. Any write to the file changes it, since nobody can set a file's `ctime`.
fn heading(settings: &Settings, file: &Metadata) -> String {
    let version = (file.dev(), file.ino(), file.len(), file.ctime(), file.ctime_nsec());
    format!("{NOTE_FORMAT} {} {version:?}\n", settings.cache_key(&[]))
}

/// Whether the file system's clock has moved on since the file last changed, so that the next change
/// is sure to show in its `ctime`.
fn is_settled(file: &Metadata) -> bool {
    let tick = Duration::from_millis(if file.ctime_nsec() == 0 { 2000 } else { 20 });
    let changed = Duration::new(file.ctime().max(0) as u64, file.ctime_nsec() as u32);
    SystemTime::UNIX_EPOCH.elapsed().is_ok_and(|now| now > changed + tick)
}

/// The sections of a component that [`manifest::inspect`] reads.
fn outline(wasm: &[u8]) -> Result<Vec<u8>> {
    let (mut outline, mut depth) = (wasm_encoder::Component::new(), 0);
    for payload in Parser::new(0).parse_all(wasm) {
        let payload = payload?;
        match &payload {
            Payload::Version { .. } => depth += 1,
            Payload::End(_) => depth -= 1,
            Payload::CustomSection(section) if section.name() != manifest::SECTION => {}
            Payload::CustomSection(_)
            | Payload::ComponentImportSection(_)
            | Payload::ComponentExportSection(_) => {
                if let Some((id, range)) = payload.as_section().filter(|_| depth == 1) {
                    outline.section(&RawSection { id, data: &wasm[range] });
                }
            }
            _ => {}
        }
    }
    Ok(outline.finish())
}
