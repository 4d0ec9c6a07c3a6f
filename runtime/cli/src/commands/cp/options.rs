//! The command line of `salt-cp`.

use std::path::PathBuf;

use saltern_value::{Map, map};

use crate::commands::targeting::TargetOptions;
use crate::logging::LogOptions;
use crate::output::OutputOptions;

// A Saltfile sets an option by its field's name, so these are Salt's.
/// Copies files and folders to the minions that a target matches
#[derive(clap::Parser)]
#[command(name = "salt-cp")]
#[command(override_usage = "salt-cp [OPTIONS] <TARGET> <SOURCE>... <DEST>")]
#[command(mut_arg("compound", |flag| flag.short(None)))]
pub struct Options {
    /// The minions to copy to: a glob for their ids, unless a flag below says otherwise
    pub target: Option<String>,
    /// Files and folders on this machine, then the absolute path of a file or folder on the minions
    #[arg(value_name = "PATH")]
    pub paths: Vec<String>,

    /// Make missing folders above DEST, and give a file that is replaced its source's mode
    #[arg(short = 'C', long)]
    pub chunked: bool,
    /// Read the config from this folder [default: $SALT_CONFIG_DIR, or /etc/salt]
    #[arg(short, long, value_name = "DIR")]
    pub config_dir: Option<PathBuf>,
    #[command(flatten)]
    common: crate::command_line::Common,
    /// Wait this long before asking a silent minion whether it is still copying [default: 5]
    #[arg(short, long, value_name = "SECONDS", allow_negative_numbers = true)]
    timeout: Option<i64>,

    #[command(flatten)]
    pub targeting: TargetOptions,
    #[command(flatten)]
    output: OutputOptions,
    #[command(flatten)]
    pub log: LogOptions,

    // Nothing is compressed, and there is no traceback to show.
    #[arg(short = 'n', long = "no-compression", action = clap::ArgAction::SetFalse, hide = true)]
    gzip: bool,
    #[arg(long, hide = true)]
    hard_crash: bool,
}

impl Options {
    /// The config keys that the flags set.
    pub fn settings(&self) -> Map {
        let mut settings = map! { "timeout" => self.timeout.filter(|seconds| *seconds > 0) };
        settings.extend(self.output.settings());
        settings.extend(self.log.settings());
        settings.retain(|_, value| !value.is_null());
        settings
    }
}
