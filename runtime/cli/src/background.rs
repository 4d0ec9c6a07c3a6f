//! A command that goes on without its terminal: a daemon's `-d`, and `salt-run --async`.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result};
use nix::unistd;

/// Starts this command again and waits until it is ready, so that a failure to start is seen.
/// A fork would leave the other threads behind.
pub fn start(arguments: &[OsString]) -> Result<ExitCode> {
    let mut child = Command::new(std::env::current_exe()?)
        .arg0(&arguments[0])
        .arg("--in-background")
        .args(&arguments[1..])
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .spawn()?;
    if child.stdout.take().context("it has no output")?.read(&mut [0])? > 0 {
        return Ok(ExitCode::SUCCESS);
    }
    Ok(child.wait()?.code().map_or(ExitCode::FAILURE, |code| (code as u8).into()))
}

/// Tells [`start`] that this process is ready, and prints nothing more.
pub fn leave_terminal() -> Result<()> {
    io::stdout().write_all(b"\n")?;
    let null = File::options().write(true).open("/dev/null")?;
    unistd::dup2_stderr(&null)?;
    Ok(unistd::dup2_stdout(&null)?)
}
