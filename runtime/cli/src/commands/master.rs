//! `salt-master`: runs the master until it is told to stop.

use std::ffi::OsString;
use std::process::ExitCode;
use std::thread;
use std::time::Duration;

use saltern_core::config::Role;
use saltern_master::Daemon;

use super::daemon;
use crate::wiring;

/// How soon the system has the memory of a burst or a large return back.
const RELEASE_INTERVAL: Duration = Duration::from_secs(5);

pub fn main(arguments: Vec<OsString>) -> ExitCode {
    daemon::main(Role::Master, arguments, |config, mut process| {
        let surroundings = wiring::surroundings(&config);
        let master = Daemon::start(config, surroundings)?;
        thread::Builder::new().name("memory".into()).spawn(|| {
            loop {
                thread::sleep(RELEASE_INTERVAL);
                daemon::release_memory();
            }
        })?;
        process.ready()?;
        process.wait_for_signal();
        master.stop()?;
        Ok(ExitCode::SUCCESS)
    })
}
