//! `salt-syndic`.

use std::ffi::OsString;
use std::process::ExitCode;

use saltern_master::Syndic;

use super::daemon;

pub fn main(arguments: Vec<OsString>) -> ExitCode {
    daemon::syndic_main(arguments, |config, process| {
        let syndic = Syndic::start(&config, &saltern_minion::grain_for_sign_in)?;
        process.ready()?;
        process.on_signal(syndic.stopper())?;
        let Err(error) = syndic.run() else { return Ok(ExitCode::SUCCESS) };
        tracing::error!("{error}");
        Ok(error.exit_code().into())
    })
}
