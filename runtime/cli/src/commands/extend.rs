//! `salt-extend`

use std::ffi::OsString;
use std::process::ExitCode;

/// `arguments` starts with the command's name.
pub fn main(arguments: Vec<OsString>) -> ExitCode {
    eprintln!("{}: this build lacks the command", arguments[0].display());
    ExitCode::FAILURE
}
