//! Compiles a module that is not built in, in a limited child process.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result, bail, ensure};
use rustix::process::{Resource, Rlimit, setrlimit};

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

pub(crate) fn compile_in_child(component: &[u8], code: &File) -> Result<()> {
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
