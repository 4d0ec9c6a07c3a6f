//! How a password gets to OpenSSH: it starts this program as its `SSH_ASKPASS`, which passes the
//! prompt to the process that has the password, over a socket that lasts for one login.

use std::io::{self, Write};
use std::net::Shutdown;
use std::os::unix::net::{UnixListener, UnixStream};
use std::os::unix::process::{CommandExt, parent_id};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::Duration;
use std::{env, fs};

use super::client::token;
use crate::Settings;

const SOCKET_VARIABLE: &str = "SALTERN_ASKPASS";

/// Does the whole work of a process that OpenSSH started for a prompt. For any other, `None`.
pub fn answer_if_asked() -> Option<ExitCode> {
    let socket = env::var_os(SOCKET_VARIABLE)?;
    let ask = || {
        let mut stream = UnixStream::connect(socket)?;
        write!(stream, "{} ", parent_id())?;
        stream.write_all(env::args_os().nth(1).unwrap_or_default().as_encoded_bytes())?;
        stream.shutdown(Shutdown::Write)?;
        io::copy(&mut stream, &mut io::stdout())
    };
    Some(if ask().is_ok_and(|length| length > 0) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

pub(super) struct Prompts {
    pub listener: UnixListener,
    path: PathBuf,
}

impl Prompts {
    pub fn listen(folder: &Path, ssh: &mut Command) -> io::Result<Self> {
        let path = folder.join(format!("ask-{}", token()));
        let prompts = Self { listener: UnixListener::bind(&path)?, path };
        prompts.listener.set_nonblocking(true)?;
        // After an upgrade, the new program at the same path will do.
        let program = env::current_exe()?;
        ssh.env("SSH_ASKPASS", program.to_string_lossy().trim_end_matches(" (deleted)"));
        ssh.env("SSH_ASKPASS_REQUIRE", "force").env(SOCKET_VARIABLE, &prompts.path);
        // Before 8.4, OpenSSH asks a program only if it has a display and no terminal.
        ssh.env("DISPLAY", env::var_os("DISPLAY").unwrap_or("none".into()));
        // SAFETY: setsid is async-signal-safe, and nothing is allocated.
        unsafe { ssh.pre_exec(|| Ok(nix::unistd::setsid().map(drop)?)) };
        Ok(prompts)
    }

    /// Answers the prompt that is waiting, if one is. `ssh` is the process that logs in.
    pub fn answer(&self, settings: &Settings, ssh: u32) -> io::Result<()> {
        let (mut stream, _) = self.listener.accept()?;
        stream.set_read_timeout(Some(Duration::from_secs(5)))?;
        let request = io::read_to_string(&mut stream)?;
        let (asker, prompt) = request.split_once(' ').unwrap_or_default();
        // The `ssh` to a jump host asks here too. Behind a wrapper, only the prompt tells them apart.
        let login = format!("{}@{}", settings.user, settings.address());
        let is_for_host = asker.parse() == Ok(ssh)
            || [format!("{login}'s "), format!("({login}) ")]
                .iter()
                .any(|it| prompt.starts_with(it));
        let secret = if prompt.starts_with("Enter passphrase for") {
            &settings.passphrase
        } else if is_for_host && prompt.to_lowercase().contains("password") {
            &settings.password
        } else {
            &None
        };
        secret.iter().try_for_each(|secret| writeln!(stream, "{}", secret.0))
    }
}

impl Drop for Prompts {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.path);
    }
}
