//! How every command says that its command line is wrong: the cause, then hints.

use std::process::ExitCode;

use clap::CommandFactory;
use clap::error::ErrorKind;

use crate::command_line::fail;

/// For a lack that the options' types cannot express.
pub fn lacking<Options: CommandFactory>(status: u8, cause: &str) -> ExitCode {
    let error = Options::command().error(ErrorKind::MissingRequiredArgument, cause);
    fail(status, &explain(&error))
}

/// clap's words, in the layout of any other error.
pub fn explain(error: &clap::Error) -> String {
    let text = error.to_string();
    let lines = text.lines().filter(|line| !line.is_empty()).map(|line| {
        if let Some(tip) = line.strip_prefix("  tip: ") {
            format!("hint: {tip}")
        } else if let Some(usage) = line.strip_prefix("Usage: ") {
            format!("hint: usage: {usage}")
        } else if line.starts_with("For more information") {
            "hint: --help says more".to_owned()
        } else {
            line.to_owned()
        }
    });
    lines.collect::<Vec<_>>().join("\n")
}
