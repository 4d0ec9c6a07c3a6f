//! `salt-key`: shows, accepts and removes minions' keys. It works on the key folder itself, so the
//! master need not be running.

mod change;
mod generate;
mod options;
mod show;

use std::collections::HashSet;
use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use saltern_core::config::{Config, Role};
use saltern_value::{Value, glob};
use saltern_wire::keys::{KeyFolder, KeyState};

use self::options::Options;
use crate::output::{Outputter, Printer};
use crate::{command_line, user};

/// In the order of Salt's JSON.
const STATES: [KeyState; 4] =
    [KeyState::Pending, KeyState::Rejected, KeyState::Accepted, KeyState::Denied];

pub fn main(arguments: Vec<OsString>) -> ExitCode {
    command_line::run(arguments, |options| run(&options))
}

fn run(options: &Options) -> Result<ExitCode> {
    if options.versions_report {
        print!("{}", crate::version::report());
        return Ok(ExitCode::SUCCESS);
    }
    options.external_auth.refuse()?;
    let config = Config::load(Role::Master, options.config_dir.as_deref(), options.settings())?;
    // A pair made for a minion is the caller's own, and may go where the master's user cannot.
    if options.generate.gen_keys.is_none() {
        user::switch_to(config.text("user").unwrap_or_default())?;
    }
    options.log.start(&config)?;
    let keys =
        Keys { folder: KeyFolder::new(&config), printer: Printer::new(&config)?, config: &config };

    if let Some((act, pattern)) = options.change.asked() {
        ensure!(
            options.words.is_empty(),
            "nothing was changed, since '{}' belongs to no flag\n\
             hint: name keys after -a, -r or -d, in quotes and joined by commas",
            options.words.join(" ")
        );
        return keys.change(act, pattern, &options.change);
    }
    match &options.generate.gen_keys {
        Some(name) => keys.generate_pair(name, &options.generate.gen_keys_dir)?,
        None if options.generate.gen_signature => keys.sign_master_key(&options.generate)?,
        None => keys.show(&options.show)?,
    }
    Ok(ExitCode::SUCCESS)
}

struct Keys<'a> {
    config: &'a Config,
    folder: KeyFolder,
    printer: Printer<'a>,
}

impl Keys<'_> {
    fn print(&self, value: impl Into<Value>) -> Result<()> {
        self.printer.print(&value.into(), Outputter::Key, false)
    }
}

/// Those of `ids` that match one of the globs which commas separate, sorted without regard to case.
fn matching(mut ids: Vec<String>, pattern: &str) -> Vec<String> {
    let (globs, names): (HashSet<_>, _) =
        pattern.split(',').map(str::trim).partition(|part| glob::is_pattern(part));
    let is_named = |id: &str| id == pattern || names.contains(id);
    ids.retain(|id| is_named(id) || globs.iter().any(|part| glob::matches(part, id)));
    ids.sort_by_cached_key(|id| id.to_lowercase());
    ids
}

fn complain(error: &anyhow::Error) -> ExitCode {
    command_line::fail(1, &format!("error: {error:#}"))
}
