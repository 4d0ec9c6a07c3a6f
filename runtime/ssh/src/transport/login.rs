//! From nothing to a POSIX shell that waits for its script.
//!
//! The login shell gets one command, which means the same to all of them. It prints a mark on both
//! streams, and what came before the marks is the login's noise. Nothing is sent until then, so a
//! login script cannot swallow it, and a login that fails has run nothing.

use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::thread;
use std::time::Duration;

use saltern_core::Cancellation;

use super::askpass::Prompts;
use super::client::token;
use super::{Host, Patience, Session, quote};
use crate::{Error, Failure};

/// While many logins are under way, sshd drops some before it has greeted them.
const RETRY_MILLISECONDS: [u64; 4] = [100, 300, 800, 1800];

/// How OpenSSH names the other end of a `ProxyCommand` or a `ProxyJump`.
const PROXY: &str = "UNKNOWN port 65535";

/// A proxy that ends may have been refused a login, which must not be repeated.
fn was_dropped(error: &Error) -> bool {
    error.message.contains("_exchange_identification:") && !error.message.contains(PROXY)
}

fn waiting_shell(mark: &str) -> String {
    // The mark is in two halves, lest a shell that echoes its commands seem to have printed it.
    let (left, right) = mark.split_at(mark.len() / 2);
    let print = format!("echo {left}\"\"{right}");
    format!("/bin/sh -c '{print}; {print} >&2; read -r script && eval \"$script\"'")
}

/// Gives a command a controlling terminal, if the host has util-linux. With `ssh -t`, its streams
/// would go through that terminal, and be merged, echoed and altered.
fn with_terminal(command: &str) -> String {
    let inner = quote(&format!("{command} <&4 >&5 2>&6 4<&- 5>&- 6>&-"));
    format!(
        "script -V >/dev/null 2>&1 </dev/null || {command}; SHELL=/bin/sh; export SHELL; \
         exec script -qec {inner} /dev/null 4<&0 5>&1 6>&2 </dev/null >/dev/null"
    )
}

impl Host {
    pub(crate) fn log_in(&self, sudo: bool, cancellation: &Cancellation) -> Result<Session, Error> {
        let mut pauses = RETRY_MILLISECONDS.into_iter().map(Duration::from_millis);
        let mut session = loop {
            match (self.connect(cancellation), pauses.next()) {
                (Err(error), Some(pause)) if was_dropped(&error) => {
                    thread::sleep(pause);
                }
                (result, _) => break result?,
            }
        };
        if sudo {
            self.pass_sudo(&mut session, cancellation)?;
        }
        Ok(session)
    }

    fn connect(&self, cancellation: &Cancellation) -> Result<Session, Error> {
        let (client, settings) = (&self.client, &self.settings);
        let cancelled = |cause| Error::new(Failure::Cancelled, cause);
        let socket = self.socket()?;
        let is_shared = socket.as_ref().is_some_and(|socket| socket.exists());
        let turn = (!is_shared).then(|| client.logins(settings).enter(cancellation));
        let _turn = turn.transpose().map_err(cancelled)?;
        let pass = client.sessions.enter(cancellation).map_err(cancelled)?;

        let mark = token();
        let mut ssh = self.ssh(socket.as_deref());
        ssh.arg(format!("exec {}", waiting_shell(&mark)));
        tracing::debug!("{}: running {ssh:?}", self.name);
        let prompts = match self.may_be_asked() {
            true => Some(Prompts::listen(&client.folder()?.path, &mut ssh).map_err(|error| {
                Error::local(format!("cannot prepare to give ssh a password: {error}"))
            })?),
            false => {
                ssh.process_group(0);
                None
            }
        };
        let mut session = Session::spawn(ssh, pass)?;
        let patience = Patience::total(Some(settings.timeout), cancellation);
        while session.take_before(&mark).is_none() {
            if session.has_ended() {
                return Err(self.refusal(&session.last_words()));
            }
            let listener = prompts.as_ref().map(|prompts| prompts.listener.as_fd());
            if let Err(error) = session.exchange(&patience, listener) {
                session.kill_helpers();
                return Err(self.silence(error));
            }
            _ = prompts.as_ref().map(|prompts| prompts.answer(settings, session.pid()));
        }
        Ok(session)
    }

    /// A timeout where the host should have answered at once. Its connection is not used again.
    pub(crate) fn silence(&self, error: Error) -> Error {
        if error.kind != Failure::TimedOut {
            return error;
        }
        self.close();
        let (host, port) = (self.settings.address(), self.settings.port);
        let seconds = self.settings.timeout.as_secs_f32();
        let message = format!("ssh: host {host} port {port} did not answer in {seconds} seconds");
        Error::new(Failure::Unreachable, message)
    }

    fn refusal(&self, said: &str) -> Error {
        if said.contains("REMOTE HOST IDENTIFICATION HAS CHANGED") {
            Error::new(Failure::HostKey, said)
        } else if said.contains("Host key verification failed") {
            let hint = "add its key to known_hosts, or accept it with `ignore_host_keys` (-i)";
            Error::new(Failure::HostKey, format!("{said}\nhint: {hint}"))
        } else if said.contains("Permission denied (") || said.contains("authentication failures") {
            Error::new(Failure::Denied, said)
        } else if said.contains(PROXY) {
            let hint =
                "the jump host or proxy failed; with `ssh_control_persist: 0`, ssh shows why";
            Error::new(Failure::Unreachable, format!("{said}\nhint: {hint}"))
        } else if said.is_empty() {
            let message = format!("the login of {} ran no command", self.settings.user);
            Error::new(Failure::Unreachable, message + "\nhint: check that user's shell")
        } else {
            Error::new(Failure::Unreachable, said)
        }
    }

    /// The password is sent only when sudo asks, so that it never becomes a command's input.
    fn pass_sudo(&self, session: &mut Session, cancellation: &Cancellation) -> Result<(), Error> {
        let settings = &self.settings;
        let (mark, prompt) = (token(), token());
        let mut password = settings.sudo_password.as_ref().or(settings.password.as_ref());
        let asking = if password.is_some() { format!("-S -p {prompt}") } else { "-n".into() };
        let user = quote(settings.sudo_user.as_deref().unwrap_or("root"));
        let sudo = format!("exec sudo {asking} -H -u {user} -- {}", waiting_shell(&mark));
        session.start(&if settings.tty { with_terminal(&sudo) } else { sudo })?;
        let patience = Patience::total(Some(settings.timeout), cancellation);
        while session.take_before(&mark).is_none() {
            if session.take_prompt(&prompt) {
                let refused = || Error::new(Failure::Sudo, "sudo refused the password");
                session.send(format!("{}\n", password.take().ok_or_else(refused)?.0).as_bytes());
            } else if session.has_ended() {
                let said = session.last_words();
                let hint = if said.contains("password is required") {
                    "\nhint: set `passwd` or `sudo_passwd`, or allow NOPASSWD in sudoers"
                } else if said.contains("must have a tty") {
                    "\nhint: set `tty: true`, which needs util-linux's `script` on the host"
                } else {
                    ""
                };
                return Err(Error::new(Failure::Sudo, format!("cannot use sudo: {said}{hint}")));
            }
            session.exchange(&patience, None).map_err(|error| self.silence(error))?;
        }
        Ok(())
    }
}
