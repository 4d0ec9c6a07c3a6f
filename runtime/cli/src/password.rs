//! Passwords that the user types, or gave on the command line.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use saltern_core::programs;

/// Reads a line from the terminal without showing it.
pub fn ask(prompt: &str) -> Result<String> {
    let terminal = File::open("/dev/tty").context("there is no terminal to ask for a password")?;
    // The shell restores the terminal even if an interrupt ends this process.
    let script = "trap 'stty echo; echo >&2' EXIT; trap 'exit 130' INT TERM HUP; stty -echo; \
                  printf %s \"$1\" >&2; IFS= read -r line && printf %s \"$line\"";
    let mut shell = Command::new("/bin/sh");
    let shell = shell.args(["-c", script, "sh", prompt]).stdin(terminal).stderr(Stdio::inherit());
    let (shell, listed) = programs::spawn(shell.stdout(Stdio::piped()), false, Vec::new())?;
    let typed = shell.wait_with_output()?;
    listed.ended(typed.status);
    ensure!(typed.status.success(), "no password was given");
    Ok(String::from_utf8(typed.stdout)?)
}

/// Overwrites a secret in this process's argv, which every user of the machine can read.
pub fn hide_from_ps(secret: &str) -> Option<()> {
    const ARG_START_AFTER_NAME: usize = 45;
    let status = fs::read_to_string("/proc/self/stat").ok()?;
    let field = status.rsplit_once(") ")?.1.split(' ').nth(ARG_START_AFTER_NAME)?;
    let mut end: u64 = field.parse().ok()?;
    let memory = File::options().write(true).open("/proc/self/mem").ok()?;
    for word in fs::read("/proc/self/cmdline").ok()?.split(|byte| *byte == 0) {
        end += word.len() as u64;
        if word.strip_suffix(secret.as_bytes()).is_some_and(|flag| matches!(flag, [] | [.., b'=']))
        {
            memory.write_all_at(&vec![b'*'; secret.len()], end - secret.len() as u64).ok()?;
        }
        end += 1;
    }
    Some(())
}
