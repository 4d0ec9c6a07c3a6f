//! The command line of `salt-call`.

use std::path::{self, PathBuf};

use anyhow::{Result, bail};
use saltern_core::Arguments;
use saltern_value::{Map, Value, map};

use crate::commands::daemon::proxy_id;
use crate::logging::LogOptions;
use crate::output::OutputOptions;

// A Saltfile sets an option by its field's name, so these are Salt's.
/// Runs an execution function on this machine
#[derive(clap::Parser)]
#[command(name = "salt-call")]
pub struct Options {
    /// The function to run, such as state.apply
    #[arg(required_unless_present_any = ["grains_run", "doc", "versions_report"])]
    pub function: Option<String>,
    /// Its arguments, each VALUE or KEY=VALUE, read as YAML
    #[arg(allow_negative_numbers = true)]
    pub arguments: Vec<String>,

    /// Use this machine's own files and pillar, without a master
    #[arg(long)]
    local: bool,
    /// Read the config from this folder [default: $SALT_CONFIG_DIR, or /etc/salt]
    #[arg(short, long, value_name = "DIR")]
    pub config_dir: Option<PathBuf>,
    #[command(flatten)]
    common: crate::command_line::Common,
    /// Use this folder as the base file root; may be repeated
    #[arg(long, value_name = "DIR")]
    file_root: Vec<String>,
    /// Use this folder as the base pillar root; may be repeated
    #[arg(long, value_name = "DIR")]
    pillar_root: Vec<String>,
    /// Also load execution modules from this folder; may be repeated
    #[arg(short, long, value_name = "DIR", value_delimiter = ',')]
    module_dirs: Vec<PathBuf>,
    /// Also load state modules from this folder; may be repeated
    #[arg(long, value_name = "DIR")]
    states_dir: Vec<PathBuf>,
    /// Keep the cache in this folder
    #[arg(long, value_name = "DIR")]
    cachedir: Option<PathBuf>,
    /// Use this minion id
    #[arg(long)]
    id: Option<String>,
    /// Run the function on the device of this proxy minion
    #[arg(long, value_name = "ID", conflicts_with = "id", value_parser = proxy_id)]
    pub proxyid: Option<String>,
    /// Run as this user
    #[arg(long = "priv", value_name = "USER")]
    user: Option<String>,
    /// Print the grains
    #[arg(short, long = "grains", conflicts_with = "function")]
    grains_run: bool,
    /// Print the documentation of the functions whose names start with FUNCTION
    #[arg(short, long, alias = "documentation", conflicts_with = "arguments")]
    pub doc: bool,
    /// Take these keywords' values as text, not as YAML
    #[arg(long, value_name = "KEYS", value_delimiter = ',')]
    no_parse: Vec<String>,
    /// Read further options and arguments from stdin, one a line
    #[arg(long)]
    args_stdin: bool,
    /// Exit with the function's own return code instead of 1
    #[arg(long)]
    retcode_passthrough: bool,
    /// Print the job's id, function and return code beside its return
    #[arg(long = "metadata")]
    pub print_metadata: bool,
    /// Add this value to that metadata
    #[arg(long = "set-metadata", value_name = "VALUE")]
    pub metadata: Option<String>,
    /// Use this master
    #[arg(long, value_name = "HOST")]
    master: Option<String>,
    /// Wait this long for the master to answer a sign-in
    #[arg(short = 't', long = "timeout", value_name = "SECONDS")]
    auth_timeout: Option<u64>,
    /// Do not send the return to the master
    #[arg(long)]
    pub no_return_event: bool,

    #[command(flatten)]
    output: OutputOptions,
    #[command(flatten)]
    pub log: LogOptions,

    // These have nothing to act on: grains are gathered afresh and only when used, and there is
    // no traceback to show.
    #[arg(long, hide = true)]
    skip_grains: bool,
    #[arg(long, hide = true)]
    refresh_grains_cache: bool,
    #[arg(long, hide = true)]
    hard_crash: bool,

    // These are known only to be refused by name.
    #[arg(id = "return", long = "return", hide = true)]
    returner: Option<String>,
    #[arg(long, hide = true)]
    module_executors: Option<String>,
    #[arg(short, long = "resources", hide = true)]
    resources_dispatch: bool,
}

impl Options {
    pub fn refuse_unsupported(&self) -> Result<()> {
        let flags = [
            ("--return", self.returner.is_some()),
            ("--module-executors", self.module_executors.is_some()),
            ("--resources", self.resources_dispatch),
        ];
        match flags.into_iter().find(|(_, is_given)| *is_given) {
            Some((flag, _)) => bail!("{flag} is not supported"),
            None => Ok(()),
        }
    }

    /// The config keys that the flags set.
    pub fn settings(&self) -> Result<Map> {
        let base =
            |folders: &[String]| (!folders.is_empty()).then(|| map! { "base" => folders.to_vec() });
        let list = |items: Vec<Value>| (!items.is_empty()).then_some(items);
        let mut settings = map! {
            "__cli" => "salt-call",
            "fun" => self.function.as_ref(),
            "local" => self.local.then_some(true),
            "file_client" => self.local.then_some("local"),
            "file_roots" => base(&self.file_root),
            "pillar_roots" => base(&self.pillar_root),
            "states_dirs" => list(absolute(&self.states_dir)?),
            "module_dirs" => list(absolute(&self.module_dirs)?),
            "cachedir" => absolute(self.cachedir.as_slice())?.pop(),
            "master" => self.master.as_ref(),
            "auth_timeout" => self.auth_timeout,
            "id" => self.id.as_ref().or(self.proxyid.as_ref()),
            "user" => self.user.as_ref(),
            "retcode_passthrough" => self.retcode_passthrough.then_some(true),
        };
        settings.extend(self.output.settings());
        settings.extend(self.log.settings());
        settings.retain(|_, value| !value.is_null());
        Ok(settings)
    }

    pub fn typed_arguments(&self) -> Arguments {
        crate::command_line::typed_arguments(&self.arguments, &self.no_parse)
    }
}

fn absolute(paths: &[PathBuf]) -> Result<Vec<Value>> {
    paths.iter().map(|path| Ok(path::absolute(path)?.to_string_lossy().into())).collect()
}
