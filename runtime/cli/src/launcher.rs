//! What each command's own program does: become the `salt-unity` beside it.

use std::env;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

pub fn main() -> ExitCode {
    let name = env!("CARGO_BIN_NAME");
    let error = match env::current_exe() {
        Ok(own) => Command::new(own.with_file_name("salt-unity"))
            .arg0(name)
            .args(env::args_os().skip(1))
            .exec(),
        Err(error) => error,
    };
    eprintln!("{name}: cannot start salt-unity: {error}\nhint: keep both programs in one folder");
    ExitCode::from(127)
}
