//! `salt-api`: serves the REST interface until it is told to stop.

use std::ffi::OsString;
use std::process::ExitCode;

use saltern_api::Server;

use super::daemon;

pub fn main(arguments: Vec<OsString>) -> ExitCode {
    daemon::api_main(arguments, |config, mut process| {
        let server = Server::start(config)?;
        process.ready()?;
        process.wait_for_signal();
        server.stop()?;
        Ok(ExitCode::SUCCESS)
    })
}
