//! `salt-key`: shows, accepts and removes minions' keys. It works on the key folder itself, so the
//! master need not be running.

mod change;
mod generate;
mod options;
mod remote;
mod show;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use saltern_core::Config;
use saltern_value::Value;
use saltern_wire::keys::KeyFolder;

use self::options::Options;
use crate::output::{Outputter, Printer};
use crate::{command_line, user};

pub fn main(arguments: Vec<OsString>) -> ExitCode {
    command_line::run(arguments, |options| run(&options))
}

fn run(options: &Options) -> Result<ExitCode> {
    let config =
        options.external_auth.load_config(options.config_dir.as_deref(), options.settings())?;
    // A pair made for a minion is the caller's own, and may go where the master's user cannot.
    let is_limited = options.external_auth.is_limited(&config);
    if options.generate.gen_keys.is_none() && !is_limited {
        user::switch_to(config.text("user").unwrap_or_default())?;
    }
    options.log.start(&config)?;
    let keys =
        Keys { folder: KeyFolder::new(&config), printer: Printer::new(&config)?, config: &config };
    let master = || options.external_auth.connect(&config);

    if let Some((act, pattern)) = options.change.asked() {
        ensure!(
            options.words.is_empty(),
            "nothing was changed, since '{}' belongs to no flag\n\
             hint: name keys after -a, -r or -d, in quotes and joined by commas",
            options.words.join(" ")
        );
        return match is_limited {
            true => keys.change_through(&master()?, (act, pattern), &options.change),
            false => keys.change(act, pattern, &options.change),
        };
    }
    match &options.generate.gen_keys {
        Some(name) => keys.generate_pair(name, &options.generate.gen_keys_dir)?,
        None if options.generate.gen_signature => keys.sign_master_key(&options.generate)?,
        None if is_limited => keys.show_through(&master()?, &options.show)?,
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

fn complain(error: &anyhow::Error) -> ExitCode {
    command_line::fail(1, &format!("error: {error:#}"))
}
