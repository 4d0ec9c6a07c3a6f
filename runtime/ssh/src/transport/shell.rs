//! A session that runs one command after another, which spares each the cost of a login shell.

use std::time::Duration;

use saltern_core::Cancellation;

use super::client::token;
use super::{Host, Output, Patience, Session, limited, typed};
use crate::program::{PREFIX, next_word};
use crate::{Error, Failure};

/// Each command's output goes through a `cat`, so that its end is the end of all that the command
/// left in the background, as with `ssh`, and none of it reaches the next command's.
const SCRIPT: &str = r#"exec 3>&1
while read -r script; do
  case $script in
  '') status=0 ;;
  ping) /bin/sh -c true </dev/null; status=$? ;;
  *) status=$({ {
    { (eval "$script") </dev/null 2>&5 3>&- 4>&- 5>&-; echo $? >&4; } | cat >&3
  } 5>&1 | cat >&2; } 4>&1) ;;
  esac
  echo "$mark"; echo "$mark" >&2; echo "$status"
done"#;

pub(crate) struct Shell {
    host: Host,
    /// Its process on the host.
    pid: Option<u32>,
    session: Session,
    mark: String,
}

impl Shell {
    pub fn open(host: &Host, cancellation: &Cancellation) -> Result<Self, Error> {
        let (mut session, mark) = (host.log_in(host.settings.sudo, cancellation)?, token());
        session.start(&format!("mark={mark}; echo \"{PREFIX}$$\"\n{SCRIPT}"))?;
        let patience = Patience::total(Some(host.settings.timeout), cancellation);
        let pid = next_word(&mut session, &patience).map_err(|error| host.silence(error))?;
        Ok(Self { host: host.clone(), pid: pid.and_then(|pid| pid.parse().ok()), session, mark })
    }

    /// Whether it is still there. It runs nothing, so another can then take its place.
    pub fn answers(&mut self, patience: &Patience) -> Result<bool, Error> {
        self.session.send(b"\n");
        Ok(self.session.output_before(&self.mark, patience)?.is_some())
    }

    /// Has the host start a program, and no more than that.
    pub fn ping(&mut self, patience: &Patience) -> Result<Output, Error> {
        self.session.send(b"ping\n");
        self.output(patience)
    }

    /// `command` is as a user typed it.
    pub fn run(
        &mut self,
        command: &str,
        timeout: Option<Duration>,
        cancellation: &Cancellation,
    ) -> Result<Output, Error> {
        self.session.start(&limited(&typed(command), timeout))?;
        self.output(&Patience::total(timeout, cancellation)).inspect_err(|_| {
            if let Some(pid) = self.pid {
                let processes = format!("$(descendants {pid})");
                self.host.pass_on_signal(cancellation, &processes, self.host.settings.sudo);
            }
        })
    }

    fn output(&mut self, patience: &Patience) -> Result<Output, Error> {
        self.session.output_before(&self.mark, patience)?.ok_or_else(|| {
            let said = self.session.last_words();
            let message = format!("the connection ended before the command did\n{said}");
            Error::new(Failure::Remote, message.trim_end())
        })
    }
}
