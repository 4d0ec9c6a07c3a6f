//! `salt-minion`.

use std::ffi::OsString;
use std::process::ExitCode;

use saltern_core::config::Role;
use saltern_minion::Daemon;

use super::daemon;
use crate::wiring;

pub fn main(arguments: Vec<OsString>) -> ExitCode {
    daemon::main(Role::Minion, arguments, |config, process| {
        let surroundings = wiring::surroundings(&config);
        let minion = Daemon::start(config, surroundings)?;
        process.ready()?;
        process.on_signal(minion.stopper())?;
        Ok(minion.run(daemon::release_memory).map_or_else(
            |error| {
                tracing::error!("{error}");
                error.exit_code().into()
            },
            |()| ExitCode::SUCCESS,
        ))
    })
}
