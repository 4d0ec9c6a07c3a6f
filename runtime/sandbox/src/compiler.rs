//! Compiles a module that is not built in, once, in a limited child process, into a private cache.
//!
//! Machine code runs outside the sandbox's checks, so it comes only from this compiler, and is
//! loaded only from files that no other user could have written.

use std::fs::{DirBuilder, File};
use std::io::{self, Read, Seek, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result, anyhow, bail, ensure};
use rustix::fs::{Mode, OFlags};
use rustix::process::{Resource, Rlimit, geteuid, setrlimit};
use wasmtime::component::Component;

use crate::build::Settings;

/// The program runs [`main`] when it is started under this name.
pub const PROGRAM_NAME: &str = "salt-compile-module";
/// The largest module that is loaded.
pub const MAX_MODULE_BYTES: u64 = 128 << 20;

const MAX_CPU_SECONDS: u64 = 300;
const MAX_DATA_BYTES: u64 = 4 << 30;

/// Reads a component from standard input and writes its machine code to standard output.
pub fn main() -> ExitCode {
    let compile = || -> Result<()> {
        for (resource, limit) in [
            (Resource::Cpu, MAX_CPU_SECONDS),
            (Resource::Data, MAX_DATA_BYTES),
            (Resource::Core, 0),
        ] {
            let limit =
                rustix::process::getrlimit(resource).maximum.map_or(limit, |hard| hard.min(limit));
            setrlimit(resource, Rlimit { current: Some(limit), maximum: Some(limit) })?;
        }
        let mut component = Vec::new();
        io::stdin().read_to_end(&mut component)?;
        let code = Settings::new(env!("SALTERN_TARGET"))?.precompile(&component)?;
        io::stdout().write_all(&code)?;
        Ok(io::stdout().flush()?)
    };
    compile().map_or_else(
        |error| {
            eprintln!("{error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

pub(crate) fn load(settings: &Settings, component: &[u8], cache: &Path) -> Result<Component> {
    let directory = open_private_directory(cache)
        .with_context(|| format!("cannot use the code cache {}", cache.display()))?;
    let name = settings.cache_key(component);
    let cached =
        rustix::fs::openat(&directory, &name, OFlags::NOFOLLOW | OFlags::CLOEXEC, Mode::empty());
    // A file that an interrupted write or a full disk spoiled is compiled again.
    if let Ok(component) =
        cached.map_err(Into::into).and_then(|file| deserialize(settings, file.into()))
    {
        return Ok(component);
    }
    let code = tempfile::NamedTempFile::new_in(cache)?;
    compile_in_child(component, code.as_file())?;
    code.as_file().sync_all()?;
    deserialize(settings, code.persist(cache.join(name))?)
}

fn open_private_directory(path: &Path) -> Result<File> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)?;
    let directory = File::open(path)?;
    check_private(&directory)?;
    Ok(directory)
}

fn check_private(file: &File) -> Result<()> {
    let metadata = file.metadata()?;
    ensure!(
        metadata.uid() == geteuid().as_raw() && metadata.mode() & 0o022 == 0,
        "another user can write to it"
    );
    Ok(())
}

fn deserialize(settings: &Settings, file: File) -> Result<Component> {
    check_private(&file)?;
    let path = format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(&file));
    // SAFETY: only this user can write the file, and only `load` does: once, with the compiler's output.
    unsafe { Component::deserialize_file(&settings.0, path) }.map_err(|error| anyhow!("{error:#}"))
}

fn compile_in_child(component: &[u8], code: &File) -> Result<()> {
    let mut input =
        File::from(rustix::fs::memfd_create("module", rustix::fs::MemfdFlags::CLOEXEC)?);
    input.write_all(component)?;
    input.rewind()?;
    let output = Command::new("/proc/self/exe")
        .arg0(PROGRAM_NAME)
        .env_clear()
        .stdin(input)
        .stdout(code.try_clone()?)
        .stderr(Stdio::piped())
        .output()
        .context("cannot start the compiler")?;
    if output.status.signal().is_some() {
        bail!(
            "compiling it took more than {MAX_CPU_SECONDS} s or {} GiB ({})",
            MAX_DATA_BYTES >> 30,
            output.status
        );
    }
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(())
}
