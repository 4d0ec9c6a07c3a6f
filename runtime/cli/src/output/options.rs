//! The flags and config keys that choose how a command prints, and the printing itself.

use std::env;
use std::fs::{File, OpenOptions};
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, anyhow, ensure};
use clap::ValueEnum;
use clap::builder::BoolishValueParser;
use saltern_core::Config;
use saltern_value::{Map, Value};

use super::{Look, Outputter, harmless, highstate};

const STATE_OUTPUTS: [&str; 10] = [
    "full",
    "terse",
    "mixed",
    "changes",
    "filter",
    "full_id",
    "terse_id",
    "mixed_id",
    "changes_id",
    "filter_id",
];
const MAX_INDENT: i64 = 100;

// Each field has the name of its config key, which is also its name in a Saltfile.
#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub struct OutputOptions {
    /// Print with this outputter
    #[arg(long = "out", alias = "output", value_name = "OUTPUTTER")]
    output: Option<Outputter>,
    /// Indent json, yaml and pprint by this much; a negative number gives one line
    #[arg(long = "out-indent", alias = "output-indent", value_name = "SPACES")]
    #[arg(allow_negative_numbers = true)]
    output_indent: Option<i64>,
    /// Write the output to this file
    #[arg(long = "out-file", alias = "output-file", value_name = "FILE")]
    output_file: Option<PathBuf>,
    /// Add to that file instead of replacing it
    #[arg(long = "out-file-append", alias = "output-file-append")]
    output_file_append: bool,
    /// Never use colour
    #[arg(long, alias = "no-colour")]
    no_color: bool,
    /// Use colour even in a pipe or a file
    #[arg(long, alias = "force-colour")]
    force_color: bool,
    /// How much to show of each state
    #[arg(long, alias = "state_output", value_name = "MODE")]
    #[arg(value_parser = STATE_OUTPUTS, ignore_case = true)]
    state_output: Option<String>,
    /// Whether to show states that succeeded without changes
    #[arg(long, alias = "state_verbose", value_name = "True|False")]
    #[arg(value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    state_verbose: Option<bool>,
    /// Show only states that changed or failed
    #[arg(long = "output-diff")]
    state_output_diff: bool,
}

impl OutputOptions {
    /// The config keys that the flags set, with null for those not given.
    pub fn settings(&self) -> Map {
        let name = self.output.and_then(|outputter| outputter.to_possible_value());
        saltern_value::map! {
            "output" => name.as_ref().map(|name| name.get_name()),
            "output_indent" => self.output_indent,
            "output_file" => self.output_file.as_ref().map(|path| path.to_string_lossy()),
            "output_file_append" => self.output_file_append.then_some(true),
            "no_color" => self.no_color.then_some(true),
            "force_color" => self.force_color.then_some(true),
            "state_output" => self.state_output.as_ref(),
            "state_verbose" => self.state_verbose,
            "state_output_diff" => self.state_output_diff.then_some(true),
        }
    }
}

pub struct Printer<'a> {
    config: &'a Config,
    chosen: Option<Outputter>,
    file: Option<File>,
    /// The file's old text goes when there is first something to replace it.
    must_empty_file: AtomicBool,
    is_colored: bool,
}

impl<'a> Printer<'a> {
    /// Finds any fault in the output settings before the work, whose result would be lost after.
    pub fn new(config: &'a Config) -> Result<Self> {
        let choose = |name| {
            Outputter::from_str(name, false).map_err(|_| {
                anyhow!(
                    "the outputter '{name}' is not supported\nhint: --help lists the outputters"
                )
            })
        };
        let chosen = config.text("output").map(choose).transpose()?;
        let indent = config.get("output_indent").as_int().unwrap_or_default();
        ensure!(indent <= MAX_INDENT, "the output's indentation may be at most {MAX_INDENT}");
        let open = |path| {
            // A return may hold secrets.
            let file = OpenOptions::new().create(true).append(true).mode(0o600).open(path);
            file.with_context(|| format!("cannot write to {path}"))
        };
        let file = config.text("output_file").map(open).transpose()?;
        let must_empty_file = (!config.flag("output_file_append")).into();
        let is_colored = is_colored(config, file.is_some());
        Ok(Self { config, chosen, file, must_empty_file, is_colored })
    }

    /// Prints minions' `returns` with the chosen outputter, or else the `usual` one.
    pub fn print(&self, returns: &Value, usual: Outputter, has_failed: bool) -> Result<()> {
        let has_states =
            || returns.as_map().is_some_and(|map| map.values().any(highstate::is_state_run));
        let chosen = self.chosen.filter(|chosen| *chosen != Outputter::Highstate || has_states());
        let look = Look { opts: self.config.opts(), is_colored: self.is_colored, has_failed };
        self.print_text(super::format(chosen.unwrap_or(usual), returns, &look))
    }

    /// Ends the text with a newline, unless it is empty.
    pub fn print_text(&self, mut text: String) -> Result<()> {
        if !text.is_empty() {
            text.push('\n');
        }
        let written = match &self.file {
            Some(file) => self.write_file(file, &text),
            None => io::stdout().write_all(text.as_bytes()),
        };
        match written {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
            other => other.context("cannot write the output"),
        }
    }

    fn write_file(&self, mut file: &File, text: &str) -> io::Result<()> {
        if self.must_empty_file.swap(false, Ordering::Relaxed) && file.metadata()?.is_file() {
            file.set_len(0)?;
        }
        file.write_all(text.as_bytes())
    }
}

/// Prints a line that is no return, and so never goes to `--out-file`.
pub fn say(text: &str) {
    // The work goes on if the reader has gone, as a run in batches must.
    let _ = writeln!(io::stdout(), "{}", harmless(text));
}

fn is_colored(config: &Config, has_file: bool) -> bool {
    let is_terminal = || {
        let is_refused = env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
        !has_file && !is_refused && io::stdout().is_terminal()
    };
    config.flag("force_color")
        || !config.flag("no_color") && config.get("color").as_bool().unwrap_or_else(is_terminal)
}
