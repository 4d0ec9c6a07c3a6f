//! Parses a command line, with Salt's exit code for a bad one.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use clap::error::ErrorKind;
use saltern_core::Arguments;

use crate::commands::usage;
use crate::output::harmless;
use crate::{manuals, saltfile};

/// `EX_USAGE`.
pub const EXIT_USAGE: u8 = 64;

// The options of every command that Salt has. Parsing acts on them all.
#[derive(clap::Args)]
#[command(version = crate::version::short(), disable_version_flag = true)]
pub struct Common {
    /// Take further options from this file [default: ./Saltfile, or ~/.salt/Saltfile]
    #[arg(long, value_name = "FILE", env = "SALT_SALTFILE", hide_env = true)]
    saltfile: Option<PathBuf>,
    /// Print version
    #[arg(long, action = clap::ArgAction::Version)]
    version: (),
    /// Print the versions that a bug report needs
    #[arg(short = 'V', long)]
    versions_report: bool,
}

/// The whole of a command whose errors exit with 1.
pub fn run<Options: Parser>(
    arguments: Vec<OsString>,
    work: impl FnOnce(Options) -> anyhow::Result<ExitCode>,
) -> ExitCode {
    match parse(arguments) {
        Ok(options) => work(options).unwrap_or_else(|error| fail(1, &format!("error: {error:#}"))),
        Err(exit) => exit,
    }
}

pub fn fail(status: u8, message: &str) -> ExitCode {
    eprintln!("{}", harmless(message.trim_end()));
    status.into()
}

/// The options, with those from stdin and the Saltfile; or else help, a version or an error was printed.
pub fn parse<Options: Parser>(mut arguments: Vec<OsString>) -> Result<Options, ExitCode> {
    let mut parse = || {
        let mut command = Options::command().infer_long_args(true).args_override_self(true);
        if manuals::are_asked_for(&arguments) {
            return manuals::write(command, &arguments).map(|()| None);
        }
        if arguments.iter().take_while(|word| *word != "--").any(|word| word == "--args-stdin") {
            arguments.extend(io::read_to_string(io::stdin())?.lines().map(OsString::from));
        }
        let mut given = command.try_get_matches_from_mut(&arguments)?;
        let added = saltfile::flags(&command, &given)
            .map_err(|error| clap::Error::raw(ErrorKind::Io, format!("{error:#}")))?;
        if !added.is_empty() {
            arguments.splice(1..1, added);
            given = command.try_get_matches_from_mut(&arguments)?;
        }
        if let Ok(Some(true)) = given.try_get_one("versions_report") {
            print!("{}", crate::version::report());
            return Ok(None);
        }
        Options::from_arg_matches_mut(&mut given).map(Some)
    };
    let parsed = parse().map_err(|error| {
        if error.use_stderr() {
            return fail(EXIT_USAGE, &usage::explain(&error));
        }
        // A reader that has gone away needs no message.
        let _ = error.print();
        ExitCode::SUCCESS
    });
    parsed?.ok_or(ExitCode::SUCCESS)
}

/// A function's arguments, read as YAML but for the keywords in `no_parse`. Those with a secret
/// are taken out of the process list.
pub fn typed_arguments(words: &[String], no_parse: &[String]) -> Arguments {
    for (_, text) in words.iter().filter_map(|word| saltern_core::secrets::keyword(word)) {
        crate::password::hide_from_ps(text);
    }
    let (positional, mut keywords) = saltern_yaml::parse_arguments(words);
    for (key, text) in words.iter().filter_map(|word| saltern_yaml::split_keyword(word)) {
        if no_parse.iter().any(|name| name == key) {
            keywords.insert(key, text);
        }
    }
    Arguments { positional, keywords }
}
