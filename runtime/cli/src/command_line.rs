//! Parses a command line, with Salt's exit code for a bad one.

use std::ffi::OsString;
use std::io;
use std::process::ExitCode;

use clap::Parser;
use clap::error::ErrorKind;

use crate::saltfile;

/// `EX_USAGE`.
pub const EXIT_USAGE: u8 = 64;

/// The options, with those from stdin and the Saltfile; or else help or an error was printed.
pub fn parse<Options: Parser>(mut arguments: Vec<OsString>) -> Result<Options, ExitCode> {
    let mut parse = || {
        let mut command = Options::command().infer_long_args(true).args_override_self(true);
        if arguments.iter().take_while(|word| *word != "--").any(|word| word == "--args-stdin") {
            arguments.extend(io::read_to_string(io::stdin())?.lines().map(OsString::from));
        }
        let mut given = command.try_get_matches_from_mut(&arguments)?;
        let added = saltfile::flags(&command, &given)
            .map_err(|error| command.error(ErrorKind::Io, format!("{error:#}")))?;
        if !added.is_empty() {
            arguments.splice(1..1, added);
            given = command.try_get_matches_from_mut(&arguments)?;
        }
        Options::from_arg_matches_mut(&mut given)
    };
    parse().map_err(|error| {
        // A reader that has gone away needs no message.
        let _ = error.print();
        if error.use_stderr() { EXIT_USAGE.into() } else { ExitCode::SUCCESS }
    })
}
