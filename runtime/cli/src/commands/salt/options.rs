//! The command line of `salt`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::builder::NonEmptyStringValueParser;
use saltern_value::{Map, map};

use crate::commands::targeting::TargetOptions;
use crate::credentials::ExternalAuth;
use crate::logging::LogOptions;
use crate::output::OutputOptions;

// A Saltfile sets an option by its field's name, so these are Salt's.
/// Runs an execution function on the minions that a target matches
#[derive(clap::Parser)]
#[command(name = "salt")]
#[command(override_usage = "salt [OPTIONS] <TARGET> <FUNCTION> [ARGUMENTS]...")]
pub struct Options {
    /// The minions to run it on: a glob for their ids, unless a flag below says otherwise
    pub target: Option<String>,
    /// The function to run, such as state.apply, or several joined by commas
    pub function: Option<String>,
    /// Its arguments, each VALUE or KEY=VALUE, read as YAML
    #[arg(allow_negative_numbers = true)]
    pub arguments: Vec<String>,

    /// Read the config from this folder [default: $SALT_CONFIG_DIR, or /etc/salt]
    #[arg(short, long, value_name = "DIR")]
    pub config_dir: Option<PathBuf>,
    #[command(flatten)]
    common: crate::command_line::Common,
    /// Wait this long before asking a silent minion whether the job still runs [default: 5]
    #[arg(short, long, value_name = "SECONDS", allow_negative_numbers = true)]
    timeout: Option<i64>,
    /// List the minions that the target matches, and run nothing
    #[arg(long)]
    pub preview_target: bool,
    /// Run on this many of them, chosen at random
    #[arg(long, value_name = "COUNT")]
    pub subset: Option<NonZeroUsize>,
    /// Print the job's id and do not wait for returns
    #[arg(id = "async", long = "async")]
    pub detach: bool,
    /// Print the documentation of FUNCTION, of a module, or of everything
    #[arg(short, long, alias = "documentation", conflicts_with = "arguments")]
    pub doc: bool,
    /// Take these keywords' values as text, not as YAML
    #[arg(long, value_name = "KEYS", value_delimiter = ',')]
    pub no_parse: Vec<String>,
    /// What separates the arguments of several functions
    #[arg(long, value_name = "TEXT", default_value = ",")]
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    pub args_separator: String,
    /// Read further options and arguments from stdin, one a line
    #[arg(long)]
    args_stdin: bool,
    /// Keep this value with the job, to search for it by
    #[arg(long, value_name = "VALUE")]
    metadata: Option<String>,
    /// Have each minion fire salt/job/JID/start/ID when it takes the job
    #[arg(long)]
    start_event: bool,
    /// Print the master's config, with its defaults
    #[arg(long)]
    pub config_dump: bool,

    #[command(flatten)]
    pub targeting: TargetOptions,

    /// Run on this many minions at a time: a count, or a share such as 25%
    #[arg(short, long, alias = "batch-size", value_name = "SIZE", help_heading = "Batches")]
    batch: Option<String>,
    /// After a minion finishes, wait this long before starting another in its place
    #[arg(long, value_name = "SECONDS", help_heading = "Batches")]
    batch_wait: Option<f64>,
    /// Run in batches if the target matches at least this many minions
    #[arg(long, value_name = "COUNT", help_heading = "Batches")]
    batch_safe_limit: Option<usize>,
    /// The size of those batches [default: 8]
    #[arg(long, value_name = "SIZE", help_heading = "Batches")]
    batch_safe_size: Option<String>,
    /// Start no further minion after one fails
    #[arg(long, help_heading = "Batches")]
    failhard: bool,

    /// Print all returns as one document, once the last has come
    #[arg(id = "static", short, long = "static", help_heading = "Output")]
    is_static: bool,
    /// Show a progress bar and a summary in place of the returns
    #[arg(short, long, help_heading = "Output")]
    progress: bool,
    /// End with how many minions returned, failed and did not return
    #[arg(long = "summary", help_heading = "Output")]
    cli_summary: bool,
    /// Print the job's id first, and name the minions in the summary
    #[arg(short, long, help_heading = "Output")]
    verbose: bool,
    /// Print the job's id first
    #[arg(long, help_heading = "Output")]
    show_jid: bool,
    /// Leave out minions that did not return; they still fail the command
    #[arg(long = "hide-timeout", action = clap::ArgAction::SetFalse, help_heading = "Output")]
    show_timeout: bool,
    #[command(flatten)]
    output: OutputOptions,
    #[command(flatten)]
    pub log: LogOptions,
    #[command(flatten)]
    pub external_auth: ExternalAuth,

    // There is no traceback to show.
    #[arg(long, hide = true)]
    hard_crash: bool,

    // These are known only to be refused by name.
    #[arg(id = "return", long = "return", hide = true)]
    returner: Option<String>,
    #[arg(long = "return_config", hide = true)]
    return_config: Option<String>,
    #[arg(long = "return_kwargs", hide = true)]
    return_kwargs: Option<String>,
    #[arg(long, hide = true)]
    module_executors: Option<String>,
    #[arg(long, hide = true)]
    executor_opts: Option<String>,
}

impl Options {
    pub fn refuse_unsupported(&self) -> Result<()> {
        let flags = [
            ("--return", &self.returner),
            ("--return_config", &self.return_config),
            ("--return_kwargs", &self.return_kwargs),
            ("--module-executors", &self.module_executors),
            ("--executor-opts", &self.executor_opts),
        ];
        match flags.into_iter().find(|(_, value)| value.is_some()) {
            Some((flag, _)) => bail!("{flag} is not supported"),
            None => Ok(()),
        }
    }

    /// The config keys that the flags set. As in Salt, the master's config may set them too.
    pub fn settings(&self) -> Map {
        let mut settings = map! {
            "timeout" => self.timeout.filter(|seconds| *seconds > 0),
            "batch" => self.batch.as_ref(),
            "batch_wait" => self.batch_wait,
            "batch_safe_limit" => self.batch_safe_limit,
            "batch_safe_size" => self.batch_safe_size.as_ref(),
            "failhard" => self.failhard.then_some(true),
            "static" => self.is_static.then_some(true),
            "progress" => self.progress.then_some(true),
            "cli_summary" => self.cli_summary.then_some(true),
            "verbose" => self.verbose.then_some(true),
            "show_jid" => self.show_jid.then_some(true),
            "show_timeout" => (!self.show_timeout).then_some(false),
        };
        settings.extend(self.output.settings());
        settings.extend(self.log.settings());
        settings.retain(|_, value| !value.is_null());
        settings
    }

    /// The keys that the flags add to the job.
    pub fn job_options(&self) -> Map {
        let mut options = map! {
            "metadata" => self.metadata.as_deref().map(saltern_yaml::yamlify_arg),
            "start_event" => self.start_event.then_some(true),
        };
        options.retain(|_, value| !value.is_null());
        options
    }
}
