//! `salt-proxy`.

use std::ffi::OsString;
use std::process::ExitCode;

use saltern_core::config::Role;
use saltern_minion::{Proxies, SignInError};

use super::daemon;
use crate::wiring;

pub fn main(arguments: Vec<OsString>) -> ExitCode {
    daemon::main(Role::Proxy, arguments, |config, process| {
        let surroundings = wiring::surroundings(&config);
        let proxies = Proxies::start(config, surroundings)?;
        process.ready()?;
        process.on_signal(proxies.stopper())?;
        let Err(error) = proxies.run(daemon::release_memory) else { return Ok(ExitCode::SUCCESS) };
        tracing::error!("{error}");
        Ok(error.downcast_ref().map_or(1, SignInError::exit_code).into())
    })
}
