//! Provisions a host with no master: sends it states and pillar, and runs `salt-call --local` there.
//!
//! A [`Plan`] is checked and packed before any host is contacted. On the host nothing is replaced
//! until all has arrived, and what is replaced is kept aside.

mod archive;
mod places;
mod plan;

use std::io::Seek;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

pub use self::plan::{Packages, Plan, Request};
use crate::bootstrap::{self, BIN_DIR};
use crate::{Failure, Host, Run, Stream, quote};

const RETRY: Duration = Duration::from_secs(1);
/// sshd often starts before a new machine has its keys. More attempts could have us locked out.
const REFUSALS: usize = 5;
const RETRY_AFTER_REFUSAL: Duration = Duration::from_secs(4);

/// Takes the host's output as it arrives.
pub type Show<'a> = &'a dyn Fn(Stream, &[u8]);

/// Returns once a command has run on the host, through sudo if its settings say so.
pub fn wait_for(host: &Host, limit: Duration, show: Show<'_>) -> Result<()> {
    let (settings, start, mut refusals) = (host.settings(), Instant::now(), 0);
    note(show, &format!("Waiting for SSH at {} port {}", settings.host, settings.port));
    loop {
        let Err(error) = host.run(Run { sudo: settings.sudo, ..Run::new("true") }) else {
            return Ok(());
        };
        // The transport's hints name the fields of a roster.
        let cause = error.message.split("\nhint: ").next().unwrap_or_default();
        let pause = match error.kind {
            Failure::Unreachable => RETRY,
            Failure::Denied if settings.password.is_none() && refusals < REFUSALS => {
                refusals += 1;
                RETRY_AFTER_REFUSAL
            }
            Failure::HostKey => bail!(
                "{cause}\nhint: give the key with --host-key, or trust that of a new machine \
                 with --host-key-policy accept-new"
            ),
            Failure::Sudo if !error.message.contains("requiretty") => {
                bail!("{cause}\nhint: set SALT_MASTERLESS_SUDO_PASSWORD, or pass --disable-sudo")
            }
            _ => return Err(error.into()),
        };
        let left = limit.saturating_sub(start.elapsed());
        ensure!(!left.is_zero(), "there was no SSH login in {} s: {error}", limit.as_secs());
        sleep(pause.min(left));
    }
}

fn note(show: Show<'_>, text: &str) {
    show(Stream::Stderr, format!("{text}\n").as_bytes());
}

/// A call of `steps.sh`, which builds on the steps of a bootstrap.
fn script(calls: &[Vec<String>]) -> String {
    let line = |call: &Vec<String>| Vec::from_iter(call.iter().map(|word| quote(word))).join(" ");
    let calls = Vec::from_iter(calls.iter().map(line)).join("\n");
    format!("{}\n{}\n{calls}", bootstrap::steps(), include_str!("steps.sh"))
}

fn words<'a>(words: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    words.into_iter().map(String::from).collect()
}

impl Plan {
    /// Gives the exit status of `salt-call`. It is an error if that did not run to its end.
    pub fn apply(&self, host: &Host, show: Show<'_>) -> Result<u8> {
        self.survey(host)?;
        if let Some(folder) = self.install_dir() {
            note(show, &format!("Installing Saltern in {folder}"));
            bootstrap::install_commands(host, folder)?;
        }
        note(show, "Sending the files");
        let mut archive = &self.archive;
        archive.rewind()?;
        let status = run(host, &self.deliveries(), &mut archive, show)?;
        ensure!(status == 0, "cannot put the files in place, so no state was applied");

        note(show, &format!("Running salt-call --local {}", self.function.join(" ")));
        let mut call = words(["exec", &self.command("salt-call"), "--local"]);
        call.extend(self.function.iter().chain(&self.flags).cloned());
        let status = run(host, &[call], &mut self.secret_lines.as_bytes(), show)?;
        // A bad command line, no such user, a shell's own statuses, and a lost connection.
        ensure!(
            !matches!(status, 64 | 67 | 126..),
            "salt-call did not run the states to their end: exit status {status}"
        );
        if let Some(daemon) = &self.daemon {
            note(show, "Starting the minion");
            let mut call = words(["ensure_minion", self.install_dir().unwrap_or(BIN_DIR)]);
            call.extend(daemon.iter().cloned());
            ensure!(run(host, &[call], &mut &b""[..], show)? == 0, "cannot start the minion");
        }
        Ok(status as u8)
    }

    fn install_dir(&self) -> Option<&str> {
        self.bootstraps.then(|| self.places.bin.as_deref().unwrap_or(BIN_DIR))
    }

    fn command(&self, name: &str) -> String {
        let folder = self.install_dir().or(self.places.bin.as_deref());
        folder.map_or(name.into(), |folder| format!("{folder}/{name}"))
    }

    /// What only the host can tell, before anything on it changes.
    fn survey(&self, host: &Host) -> Result<()> {
        let mut calls = vec![words(["need", "tar", "install tar on the host"])];
        if !self.bootstraps {
            let hint = "leave out --skip-bootstrap, or name its folder with --salt-bin-dir";
            let names = ["salt-call"].into_iter().chain(self.spm_flags.as_ref().map(|_| "spm"));
            calls.extend(names.map(|name| words(["need", &self.command(name), hint])));
        }
        let places = &self.places;
        let user = &host.settings().user;
        calls.push(words(["resolve", user, &places.states, &places.pillar, &places.temp]));
        let output = host.run(Run { sudo: host.settings().sudo, ..Run::new(&script(&calls)) })?;
        let said = output.or_fail("cannot provision the host")?;
        let [home, states, pillar, temp] = Vec::from_iter(said.lines())[..] else {
            bail!("cannot tell where the remote folders lead: the host said {said:?}");
        };
        places.check_resolved(home, [states, pillar, temp]).context("on the host")
    }

    /// The config comes first, as spm reads it; the trees come last, in case spm refuses.
    fn deliveries(&self) -> Vec<Vec<String>> {
        let mut calls = vec![words(["receive", &self.places.temp])];
        calls.extend(self.files.iter().map(|(name, path)| words(["replace", name, path])));
        if let Some(flags) = &self.spm_flags {
            calls.push([words(["sync_packages", &self.command("spm")]), flags.clone()].concat());
        }
        calls.push(words(["replace", archive::STATES, &self.places.states]));
        if self.has_pillar {
            calls.push(words(["replace_pillar", archive::PILLAR, &self.places.pillar, &self.user]));
        }
        calls
    }
}

fn run(
    host: &Host,
    calls: &[Vec<String>],
    stdin: &mut dyn std::io::Read,
    show: Show<'_>,
) -> Result<i32> {
    let (script, mut watch) = (script(calls), |stream, bytes: &[u8]| show(stream, bytes));
    let run = Run { sudo: host.settings().sudo, ..Run::new(&script) };
    Ok(host.run(Run { stdin: Some(stdin), watch: Some(&mut watch), ..run })?.retcode)
}
