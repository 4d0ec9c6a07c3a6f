//! The command line of `salt-cloud`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use saltern_cloud::Detail;
use saltern_value::{Map, map};

use crate::logging::LogOptions;
use crate::output::OutputOptions;

// A Saltfile sets an option by its field's name, so these are Salt's.
/// Creates machines and makes minions of them, or lists or destroys them
#[derive(clap::Parser)]
#[command(name = "salt-cloud")]
pub struct Options {
    /// The machines' names; for -a and -f, also KEY=VALUE arguments
    pub names: Vec<String>,

    /// Create the named machines from this profile
    #[arg(short, long, conflicts_with_all = ["map", "listing", "query_kind", "function"])]
    pub profile: Option<String>,
    /// Create the machines of this map file; or with -Q, -F, -S, -d or -a, act on those
    #[arg(short, long, value_name = "FILE", conflicts_with_all = ["listing", "function"])]
    pub map: Option<String>,
    /// Destroy the machines, and remove their keys
    #[arg(short, long, conflicts_with_all = ["listing", "query_kind", "action", "function"])]
    pub destroy: bool,
    /// Run this operation of the driver on each machine, such as reboot
    #[arg(short, long, conflicts_with_all = ["listing", "query_kind", "function"])]
    pub action: Option<String>,
    /// Run this operation of the driver at a provider
    #[arg(short, long, num_args = 2, value_names = ["FUNCTION", "PROVIDER"], action = clap::ArgAction::Set)]
    #[arg(conflicts_with_all = ["listing", "query_kind"])]
    pub function: Option<Vec<String>>,
    /// Work on several machines at once
    #[arg(short = 'P', long)]
    parallel: bool,
    /// Answer yes to the confirmation
    #[arg(short = 'y', long)]
    pub assume_yes: bool,
    /// Use this location in place of the config's
    #[arg(short = 'L', long)]
    location: Option<String>,
    /// Create the machines, and install nothing
    #[arg(long)]
    no_deploy: bool,
    /// Options as for Salt's bootstrap script, for machines whose settings have none
    #[arg(long, value_name = "ARGS", allow_hyphen_values = true)]
    script_args: Option<String>,

    /// List the machines
    #[arg(short = 'Q', long, group = "query_kind", conflicts_with = "listing")]
    query: bool,
    /// List the machines with all that is known of them
    #[arg(short = 'F', long, group = "query_kind", conflicts_with = "listing")]
    full_query: bool,
    /// List the machines with the fields of query.selection in the config
    #[arg(short = 'S', long, group = "query_kind", conflicts_with = "listing")]
    select_query: bool,
    /// List the providers
    #[arg(long, group = "listing", conflicts_with = "names")]
    pub list_providers: bool,
    /// List the profiles of a provider, or of all
    #[arg(long, value_name = "PROVIDER", group = "listing", conflicts_with = "names")]
    pub list_profiles: Option<String>,
    /// List the images of a provider, or of all
    #[arg(long, value_name = "PROVIDER", group = "listing", conflicts_with = "names")]
    list_images: Option<String>,
    /// List the sizes of a provider, or of all
    #[arg(long, value_name = "PROVIDER", group = "listing", conflicts_with = "names")]
    list_sizes: Option<String>,
    /// List the locations of a provider, or of all
    #[arg(long, value_name = "PROVIDER", group = "listing", conflicts_with = "names")]
    list_locations: Option<String>,

    /// Read the config from this folder [default: $SALT_CONFIG_DIR, or /etc/salt]
    #[arg(short, long, value_name = "DIR")]
    pub config_dir: Option<PathBuf>,
    #[command(flatten)]
    common: crate::command_line::Common,

    #[command(flatten)]
    output: OutputOptions,
    #[command(flatten)]
    pub log: LogOptions,

    // There is no traceback to show, and no deploy folder to keep.
    #[arg(long, hide = true)]
    hard_crash: bool,
    #[arg(short, long, hide = true)]
    keep_tmp: bool,
    // Known only to be refused by name.
    #[arg(short = 'H', long, hide = true)]
    hard: bool,
    #[arg(short, long, hide = true)]
    update_bootstrap: bool,
    #[arg(short, long, hide = true)]
    bootstrap: Option<String>,
    #[arg(long, hide = true)]
    show_deploy_args: bool,
    #[arg(long, hide = true)]
    set_password: bool,
}

impl Options {
    pub fn refuse_unsupported(&self) -> Result<()> {
        let own_program = "salt-cloud installs its own program, and runs no bootstrap script";
        let flags = [
            ("--hard", self.hard, "destroy machines by name, with -d"),
            ("--update-bootstrap", self.update_bootstrap, own_program),
            ("--show-deploy-args", self.show_deploy_args, own_program),
            ("--bootstrap", self.bootstrap.is_some(), "use a profile of the saltify driver"),
            ("--set-password", self.set_password, "write the password in the provider's config"),
        ];
        match flags.into_iter().find(|(_, is_given, _)| *is_given) {
            Some((flag, _, hint)) => bail!("{flag} is not supported\nhint: {hint}"),
            None => Ok(()),
        }
    }

    /// The keys of the `cloud` config that the flags set.
    pub fn settings(&self) -> Map {
        let mut settings = map! {
            "parallel" => self.parallel.then_some(true),
            "no_deploy" => self.no_deploy.then_some(true),
            "script_args" => self.script_args.as_ref(),
            "location" => self.location.as_ref(),
        };
        settings.extend(self.output.settings());
        settings.extend(self.log.settings());
        settings.retain(|_, value| !value.is_null());
        settings
    }

    pub fn detail(&self) -> Option<Detail> {
        let flags = [
            (self.query, Detail::Brief),
            (self.full_query, Detail::Full),
            (self.select_query, Detail::Selected),
        ];
        flags.into_iter().find_map(|(is_given, detail)| is_given.then_some(detail))
    }

    /// The driver's operation that a `--list-` flag stands for, and the providers to ask.
    pub fn offers(&self) -> Option<(&'static str, &str)> {
        let flags = [
            ("avail_images", &self.list_images),
            ("avail_sizes", &self.list_sizes),
            ("avail_locations", &self.list_locations),
        ];
        flags.into_iter().find_map(|(operation, word)| Some((operation, word.as_deref()?)))
    }
}
