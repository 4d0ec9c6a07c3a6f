//! The hidden command that runs on a host, for `salt-ssh` and the `ssh` type of resource.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Once;

use clap::Parser;

use crate::command_line::fail;
use crate::logging::ConsoleLog;
use crate::wiring;

#[derive(Parser)]
struct Options {
    folder: PathBuf,
    #[command(flatten)]
    log: ConsoleLog,
}

pub fn main(arguments: Vec<OsString>) -> ExitCode {
    // No Saltfile of the remote user's has a say.
    let (options, logging) = (Options::parse_from(arguments), Once::new());
    let served = saltern_ssh::serve(&options.folder, &|config| {
        logging.call_once(|| _ = options.log.start(config));
        wiring::surroundings(config)
    });
    served.map_or_else(|error| fail(1, &format!("error: {error}")), |()| ExitCode::SUCCESS)
}
