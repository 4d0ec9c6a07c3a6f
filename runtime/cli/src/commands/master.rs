//! `salt-master`: runs the master until it is told to stop.

use std::ffi::OsString;
use std::process::ExitCode;

use saltern_core::config::Role;
use saltern_master::Daemon;

use super::daemon;
use crate::wiring;

pub fn main(arguments: Vec<OsString>) -> ExitCode {
    daemon::main(Role::Master, arguments, |config, mut process| {
        let surroundings = wiring::surroundings(&config);
        let master = Daemon::start(config, surroundings)?;
        process.ready()?;
        process.wait_for_signal();
        master.stop()?;
        Ok(ExitCode::SUCCESS)
    })
}
