//! Commands on a host, through OpenSSH's client and its shared connections.

pub mod askpass;
mod client;
mod gate;
mod login;
mod options;
mod session;
mod shell;

use std::io::Read;
use std::sync::Arc;
use std::time::Duration;

use nix::libc::{SIGINT, SIGTERM};
use saltern_core::{Cancellation, Cause};

pub(crate) use self::client::Folder;
pub use self::client::{Client, token};
pub(crate) use self::session::{Patience, Session};
pub(crate) use self::shell::Shell;
use crate::program::{PREFIX, next_word};
use crate::{Error, Failure, Settings};

/// What earlier commands left in the background has been orphaned, and is not listed.
const DESCENDANTS: &str = r#"descendants() {
  for file in $(grep -ls "^PPid:[[:space:]]*$1\$" /proc/[0-9]*/status); do
    file=${file%/status}; echo "${file#/proc/}"; descendants "${file#/proc/}"
  done
}"#;

/// One word for a POSIX shell.
pub fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// The script for a command as a user typed it, which may be for bash if that is the login shell.
pub fn typed(command: &str) -> String {
    let bash = r#"case $SHELL in */bash) exec "$SHELL" --norc "$@";; esac"#;
    format!("set -- -c {}; {bash}; exec /bin/sh \"$@\"", quote(command))
}

/// Closing a channel ends no process. The host waits a little longer, so this side notices first.
fn limited(script: &str, timeout: Option<Duration>) -> String {
    let Some(timeout) = timeout else { return script.into() };
    format!(
        "set -- /bin/sh -c {}\n\
         command -v timeout >/dev/null && exec timeout -s KILL {} \"$@\"\nexec \"$@\"",
        quote(script),
        timeout.as_secs() + 2,
    )
}

/// Many threads may use one at once.
#[derive(Clone)]
pub struct Host {
    pub(crate) client: Arc<Client>,
    name: String,
    settings: Settings,
    /// As they were when it was made, so that its connection keeps one name.
    login_files: String,
}

/// A command to run.
#[derive(Default)]
pub struct Run<'a> {
    /// For `/bin/sh`, whatever the login shell is. It is in no argv on this machine.
    pub script: &'a str,
    pub sudo: bool,
    pub stdin: Option<&'a mut dyn Read>,
    /// Counted from the login. The command is then killed, if the host has `timeout`.
    pub timeout: Option<Duration>,
    pub cancellation: Cancellation,
    /// Takes the output as it arrives, in place of [`Output`].
    pub watch: Option<&'a mut Watcher<'a>>,
}

pub type Watcher<'a> = dyn FnMut(Stream, &[u8]) + 'a;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
}

/// What a command printed, without what the login did.
#[derive(Clone, Debug, Default)]
pub struct Output {
    pub stdout: String,
    pub stderr: String,
    pub retcode: i32,
}

impl<'a> Run<'a> {
    pub fn new(script: &'a str) -> Self {
        Self { script, ..Self::default() }
    }
}

impl Output {
    /// Its stdout, or an error that starts with `failure`, such as "cannot write /etc/motd".
    pub fn or_fail(self, failure: &str) -> Result<String, Error> {
        let cause = match self.stderr.trim() {
            _ if self.retcode == 0 => return Ok(self.stdout),
            "" => format!("exit status {}", self.retcode),
            said => said.into(),
        };
        Err(Error::new(Failure::Remote, format!("{failure}: {cause}")))
    }
}

impl Host {
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn run(&self, run: Run<'_>) -> Result<Output, Error> {
        let Run { script, sudo, stdin, timeout, cancellation, watch } = run;
        let mut session = self.log_in(sudo, &cancellation)?;
        let patience = Patience::total(timeout, &cancellation);
        let (script, mut pid) = (limited(script, timeout), None::<u32>);
        if cancellation.is_possible() {
            session.start(&format!("echo \"{PREFIX}$$\"\n{script}"))?;
            // Not cancelled, or the command would run and nobody could end it.
            let never = Cancellation::default();
            let said =
                next_word(&mut session, &Patience::total(Some(self.settings.timeout), &never));
            pid = said.map_err(|error| self.silence(error))?.and_then(|pid| pid.parse().ok());
        } else {
            session.start(&script)?;
        }
        let sent = stdin.map_or(Ok(()), |stdin| session.send_all(stdin, &patience));
        sent.and_then(|()| session.finish(&patience, watch)).inspect_err(|_| {
            if let Some(pid) = pid {
                self.pass_on_signal(&cancellation, &format!("{pid} $(descendants {pid})"), sudo);
            }
        })
    }

    /// If a signal has ended a job, sends it to `processes` through a session of its own.
    fn pass_on_signal(&self, job: &Cancellation, processes: &str, sudo: bool) {
        let Err(Cause::Signal(signal)) = job.check() else { return };
        // What a shell starts in the background ignores SIGINT.
        let signal = if signal == SIGINT { SIGTERM } else { signal };
        let script = format!("{DESCENDANTS}\nkill -{signal} {processes}");
        let run = Run { sudo, timeout: Some(self.settings.timeout), ..Run::new(&script) };
        if let Err(error) = self.run(run) {
            tracing::warn!("{}: cannot signal the command: {error}", self.name);
        }
    }

    /// Replaces a file, whole or not at all. Nobody else can read it before it has its mode.
    pub fn put_file(&self, content: &[u8], path: &str, mode: u32, sudo: bool) -> Result<(), Error> {
        let script = format!(
            "set -e; path={}\n\
             if [ -d \"$path\" ]; then echo 'it is a folder' >&2; exit 1; fi\n\
             mkdir -p -- \"$(dirname -- \"$path\")\"\n\
             draft=$(mktemp -- \"$path.XXXXXX\"); trap 'rm -f -- \"$draft\"' EXIT\n\
             cat >\"$draft\"; [ $(wc -c <\"$draft\") -eq {} ]\n\
             chmod {mode:o} -- \"$draft\"; mv -f -- \"$draft\" \"$path\"",
            quote(path),
            content.len(),
        );
        let output = self.run(Run { sudo, stdin: Some(&mut &*content), ..Run::new(&script) })?;
        output.or_fail(&format!("cannot write {path}")).map(drop)
    }

    /// Ends the shared connection once its commands have. The next command logs in again.
    pub fn close(&self) {
        if let Some(mut stop) = self.stop_command() {
            _ = stop.status();
        }
    }
}
