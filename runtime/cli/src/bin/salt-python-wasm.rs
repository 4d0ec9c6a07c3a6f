//! Prints `salt_python.wasm`. It carries that file through `cargo install`, which installs only programs.

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

fn main() -> io::Result<ExitCode> {
    let mut out = io::stdout();
    if out.is_terminal() || std::env::args_os().len() > 1 {
        eprintln!(
            "usage: salt-python-wasm > salt_python.wasm\n\
             Prints the component that runs Python modules. The other commands run it when they need that."
        );
        return Ok(ExitCode::from(2));
    }
    out.write_all(&saltern_python::COMPONENT).and_then(|()| out.flush())?;
    Ok(ExitCode::SUCCESS)
}
