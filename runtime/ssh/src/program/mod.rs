//! Puts Saltern's own program on a host, once, in a folder that is private to the user.

mod local;

use std::time::{Duration, Instant};

use saltern_core::Cancellation;

pub(crate) use self::local::Programs;
use crate::transport::{Patience, Session};
use crate::{Error, Failure, Host, Run, quote};

/// Starts each line that is meant for the other side.
pub(crate) const PREFIX: &str = "saltern: ";
/// For hashing on a slow machine, or waiting for another's upload to the same folder.
const CHECKING: Duration = Duration::from_secs(900);
/// About 130 Mbit/s. On a faster link, compressing takes longer than it saves.
const SLOW_FIRST_PART: Duration = Duration::from_millis(500);

/// A shell reads its script a byte at a time.
fn compact(script: &str) -> String {
    let lines = script.lines().map(str::trim).filter(|line| !line.starts_with('#'));
    Vec::from_iter(lines).join("\n")
}

/// A session whose script has got as far as a verified program.
pub(crate) struct Provided {
    pub session: Session,
    path: String,
    platform: String,
}

impl Provided {
    /// For a program that did not start as it should. By default, stderr has the cause.
    pub fn cannot_run(mut self, host: &Host, cause: Option<&str>) -> Error {
        let said = cause.map_or_else(|| self.session.last_words(), String::from);
        let place = host.client.programs.place(&self.platform);
        let message = format!(
            "Saltern's program cannot run on this host: {said}\n\
             hint: put a build of this version for its system libraries at {}; raw commands need none",
            place.display()
        );
        Error::new(Failure::Program, message)
    }
}

impl Host {
    /// The remote path of a verified `salt-unity`, which has been seen to run there. With `sudo`,
    /// it belongs to sudo's user.
    pub fn put_program(&self, sudo: bool) -> Result<String, Error> {
        let cancellation = Cancellation::default();
        let then = "\"$program\" call --version >/dev/null && say runs";
        let mut provided = self.provide(sudo, then, &cancellation)?;
        let patience = Patience::total(Some(self.settings().timeout), &cancellation);
        match next_word(&mut provided.session, &patience)? {
            Some(_) => Ok(provided.path),
            None => Err(provided.cannot_run(self, None)),
        }
    }

    /// Removes the private folder with all that is in it.
    pub fn wipe(&self, sudo: bool) -> Result<(), Error> {
        let mut script =
            self.with_folders("make=\nfind_folder \"$@\" || exit 0\nrm -rf \"$folder\"");
        if self.settings().thin_dir.is_some() {
            script += " && { rmdir \"$parent\" 2>/dev/null; :; }";
        }
        let output = self.run(Run { sudo, timeout: Some(CHECKING), ..Run::new(&script) })?;
        output.or_fail("cannot remove Saltern's folder").map(drop)
    }

    pub(crate) fn has_folder(&self, sudo: bool) -> Result<bool, Error> {
        let script = self.with_folders("make=\nfind_folder \"$@\"");
        let timeout = Some(self.settings().timeout);
        Ok(self.run(Run { sudo, timeout, ..Run::new(&script) })?.retcode == 0)
    }

    fn with_folders(&self, script: &str) -> String {
        let parents = self.settings().thin_dir.as_deref().map(quote);
        let parents = parents.as_deref().unwrap_or("/var/tmp \"$HOME\"");
        format!("set -- {parents}\n{}\n{script}", compact(include_str!("folder.sh")))
    }

    /// The script `then` goes on with `$program` and `$folder` set.
    pub(crate) fn provide(
        &self,
        sudo: bool,
        then: &str,
        cancellation: &Cancellation,
    ) -> Result<Provided, Error> {
        let mut session = self.log_in(sudo, cancellation)?;
        let script = format!("{}\n{then}", compact(include_str!("provide.sh")));
        session.start(&self.with_folders(&script))?;
        match self.converse(&mut session, cancellation).map_err(|error| self.silence(error))? {
            Some((path, platform)) => Ok(Provided { session, path, platform }),
            None => {
                let cause = match session.last_words() {
                    said if said.is_empty() => "the connection ended".into(),
                    said => said + "\nhint: `thin_dir` names another folder for it",
                };
                let message = format!("cannot put Saltern's program on this host: {cause}");
                Err(Error::new(Failure::Program, message))
            }
        }
    }

    /// This side of `provide.sh`. Gives the program's path and the platform, unless that fails.
    fn converse(
        &self,
        session: &mut Session,
        cancellation: &Cancellation,
    ) -> Result<Option<(String, String)>, Error> {
        let moving = Patience::while_moving(self.settings().timeout, cancellation);
        let slow = Patience::while_moving(CHECKING, cancellation);
        let said = next_word(session, &moving)?.unwrap_or_default();
        let Some(platform) = said.strip_prefix("platform ") else { return Ok(None) };
        let cache = self.client.folder()?;
        let program = self.client.programs.find(platform, cache)?;
        let (first, seconds) = (program.first_part().length, self.settings().timeout.as_secs());
        session.send(format!("{} {first} {}\n", program.hash, seconds.max(1)).as_bytes());
        let (mut patience, mut started) = (&moving, Instant::now());
        while let Some(said) = next_word(session, patience)? {
            match said.split_once(' ').unwrap_or((&said, "")) {
                ("checking", _) => patience = &slow,
                ("send", _) => {
                    tracing::info!("{}: sending the program, {} bytes", self.name(), program.size);
                    started = Instant::now();
                    session.send_all(&mut program.first_part(), &moving)?;
                }
                ("rest", gzip) => {
                    let is_slow = started.elapsed() > SLOW_FIRST_PART;
                    let pays = is_slow && !gzip.is_empty() && program.rest().length > 0;
                    let (form, mut rest) = (pays.then(|| program.compressed_rest(cache)).flatten())
                        .map_or(("plain", program.rest()), |rest| ("gzip", rest));
                    tracing::debug!("{}: the rest goes as {form}", self.name());
                    session.send(format!("{form} {}\n", rest.length).as_bytes());
                    session.send_all(&mut rest, &moving)?;
                }
                ("ready", path) => return Ok(Some((path.into(), platform.into()))),
                _ => break,
            }
        }
        Ok(None)
    }
}

/// What the script says next. A login script's background job may write in between.
pub(crate) fn next_word(
    session: &mut Session,
    patience: &Patience,
) -> Result<Option<String>, Error> {
    while let Some(line) = session.line(patience)? {
        if let Some((_, said)) = line.split_once(PREFIX) {
            return Ok(Some(said.into()));
        }
    }
    Ok(None)
}
