//! `spm`: builds, publishes and installs packages.

mod machine;
mod options;
mod publishing;

use std::cell::Cell;
use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use saltern_core::config::{Config, Role};
use saltern_spm::{Allow, Console, Install, Spm};

pub use self::machine::BUILTINS;
use self::options::{Common, Listing, LocalVerb, Options, Verb};
use self::publishing::RepoVerb;
use crate::command_line;

/// `arguments` starts with the command's name.
pub fn main(arguments: Vec<OsString>) -> ExitCode {
    command_line::run(arguments, |options| run(options).map(|()| ExitCode::SUCCESS))
}

fn run(Options { verb, config_dir, out, common, log }: Options) -> Result<()> {
    ensure!(std::env::var_os(machine::IN_HOOK).is_none(), "an install hook cannot run spm");
    let is_build = matches!(verb, Verb::Publishing(publishing::Verb::Build { .. }));
    let format = out.filter(|word| !is_build || publishing::is_format(word));
    let format = format.map(|word| word.display().to_string());
    let prints_json = match format.as_deref() {
        None | Some("text" | "txt") => false,
        Some("json") => true,
        Some(other) => bail!("there is no output format {other:?}\nhint: use text or json"),
    };
    let config = Config::load(Role::Spm, config_dir.as_deref(), log.settings())?;
    log.start(&config)?;
    let terminal = Terminal { prints_json, failure: Cell::default() };
    let spm = Spm::new(&config, BUILTINS, &terminal)?;
    perform(&spm, verb, &common)?;
    let failure = terminal.failure.take().filter(|error| error.kind() != io::ErrorKind::BrokenPipe);
    failure.map_or(Ok(()), Err).context("cannot print the result")
}

/// The archives of a lock file, for a machine that is to `sync --archives` it.
pub fn locked_archives(
    config_dir: Option<&Path>,
    lock: &Path,
    allows_unsigned: bool,
) -> Result<Vec<(String, Vec<u8>)>> {
    let config = Config::load(Role::Spm, config_dir, Default::default())?;
    let terminal = Terminal { prints_json: false, failure: Cell::default() };
    Spm::new(&config, BUILTINS, &terminal)?.locked_archives(lock, allows_unsigned)
}

fn perform(spm: &Spm<'_>, verb: Verb, common: &Common) -> Result<()> {
    let Common { force, verbose, .. } = *common;
    // Salt's own verbs take it and ignore it, as in Salt.
    let may_seem_forced = matches!(
        verb,
        Verb::Upgrade { .. }
            | Verb::Sync { .. }
            | Verb::Rollback(_)
            | Verb::Publishing(publishing::Verb::Repo(
                RepoVerb::Renew(_) | RepoVerb::Rotate { .. }
            ))
    );
    ensure!(
        !(force && may_seem_forced),
        "--force is only for `install` and `create_repo`\nhint: leave it out; a refusal names its own flag"
    );
    match verb {
        Verb::Install(install) | Verb::Local(LocalVerb::Install(install)) => spm.install(
            &Install { packages: &install.packages, repo: install.repo.as_deref(), force },
            Allow { unsigned: install.allow_unsigned, ..install.arriving.allow(common) },
        ),
        Verb::Upgrade { packages, arriving } => spm.upgrade(&packages, arriving.allow(common)),
        Verb::Remove { packages, changing } => spm.remove(&packages, changing.allow(common)),
        Verb::Rollback(replacing) => spm.rollback(replacing.allow(common)),
        Verb::Lock { file, dry_run } => spm.lock(&file, dry_run),
        Verb::Sync { file, offline, archives, allow_unsigned, arriving } => {
            if let Some(folder) = archives {
                spm.cache_archives(&file, &folder)?;
            }
            spm.sync(&file, offline, Allow { unsigned: allow_unsigned, ..arriving.allow(common) })
        }
        Verb::List { what: None | Some(Listing::Packages) } if verbose => spm.list_details(),
        Verb::List { what: None | Some(Listing::Packages) } => spm.list(),
        Verb::Outdated { packages } => spm.outdated(&packages),
        Verb::Info { package } | Verb::Local(LocalVerb::Info { package }) => spm.info(&package),
        Verb::Files { package }
        | Verb::Local(LocalVerb::Files { package })
        | Verb::List { what: Some(Listing::Files { package }) } => spm.files(&package),
        Verb::Verify { packages } => spm.verify(&packages),
        Verb::Search { text } => spm.search(&text.unwrap_or_default()),
        Verb::List { what: Some(Listing::Repos) } => spm.list_repos(),
        Verb::Publishing(verb) => publishing::run(spm, verb, common),
    }
}

struct Terminal {
    /// Then nothing else goes to standard output.
    prints_json: bool,
    /// A result that cannot be printed fails the command, but must not keep its hooks from running.
    failure: Cell<Option<io::Error>>,
}

impl Console for Terminal {
    fn report(&self, text: &str, data: serde_json::Value) {
        let text = if self.prints_json { &format!("{data:#}") } else { text.trim_end() };
        if !text.is_empty()
            && let Err(error) = writeln!(io::stdout(), "{text}")
        {
            self.failure.set(Some(error));
        }
    }

    fn note(&self, text: &str) {
        let _ = writeln!(io::stderr(), "{text}");
    }

    fn progress(&self, name: &str, size: Option<u64>) -> Box<dyn FnMut(u64)> {
        publishing::progress(name, size)
    }

    fn confirm(&self, question: &str) -> bool {
        eprint!("{question} [y/N] ");
        let answer = io::stdin().lines().next().and_then(Result::ok);
        // Only a terminal echoes the end of the line.
        if answer.is_none() || !io::stdin().is_terminal() {
            eprintln!();
        }
        answer.is_some_and(|answer| matches!(&*answer.trim().to_lowercase(), "y" | "yes"))
    }
}
