//! The command line of `salt-masterless`.

use std::env::{self, VarError};
use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::builder::{BoolishValueParser, PossibleValue, PossibleValuesParser};
use clap::{Arg, ArgAction};
use saltern_core::disk::Scratch;
use saltern_ssh::{HostKeys, Secret, Settings};

/// A template can write `--flag=${var.flag}`.
fn with_optional_value(option: Arg) -> Arg {
    if !matches!(option.get_action(), ArgAction::SetTrue) {
        return option;
    }
    let option = option.action(ArgAction::Set).value_parser(BoolishValueParser::new());
    let option = option.num_args(0..=1).require_equals(true).value_name("BOOL").required(false);
    let option = option.default_value("false").default_missing_value("true");
    option.hide_default_value(true).hide_possible_values(true)
}

fn levels() -> PossibleValuesParser {
    let levels = crate::logging::LEVELS.map(PossibleValue::new);
    PossibleValuesParser::new(levels.into_iter().chain([PossibleValue::new("").hide(true)]))
}

// Optional values are text with an empty default, as an empty one is a Terraform variable not set.
/// Sends states and pillar to a machine over SSH, and applies them there with no master
#[derive(clap::Parser)]
#[command(name = "salt-masterless", version = crate::version::short())]
#[command(mut_args = with_optional_value, after_help = "Each `-` in a flag's name may be a `_`.")]
pub struct Options {
    /// The folder of states to send
    #[arg(long, alias = "local_state_tree", value_name = "DIR")]
    pub local_state_tree: PathBuf,
    /// The folder of pillar to send
    #[arg(long, alias = "local_pillar_roots", value_name = "DIR")]
    pub local_pillar_roots: Option<String>,
    /// Where the states go [default: /srv/salt]
    #[arg(long, alias = "remote_state_tree", value_name = "DIR")]
    pub remote_state_tree: Option<String>,
    /// Where the pillar goes [default: /srv/pillar]
    #[arg(long, alias = "remote_pillar_roots", value_name = "DIR")]
    pub remote_pillar_roots: Option<String>,
    /// A file to become /etc/salt/minion; not with the two --remote flags
    #[arg(long, aliases = ["minion_config_file", "minion_config"], value_name = "FILE")]
    pub minion_config_file: Option<String>,
    /// Apply these SLS files, separated by commas [default: the highstate]
    #[arg(long, alias = "custom_state", value_name = "SLS")]
    pub custom_state: Option<String>,
    /// Use the salt-call that the host has
    #[arg(long, alias = "skip_bootstrap")]
    pub skip_bootstrap: bool,
    /// Options as for Salt's bootstrap script, such as '-X -i web1'
    #[arg(long, alias = "bootstrap_args", value_name = "ARGS", allow_hyphen_values = true)]
    pub bootstrap_args: Option<String>,
    /// Do everything as the user who logs in
    #[arg(long, alias = "disable_sudo")]
    pub disable_sudo: bool,
    /// Where files wait on the host until all have arrived [default: /tmp/salt]
    #[arg(long, alias = "temp_config_dir", value_name = "DIR")]
    pub temp_config_dir: Option<String>,
    /// Exit with 0 although states failed
    #[arg(long, alias = "no_exit_on_failure")]
    pub no_exit_on_failure: bool,
    /// What salt-call logs [default: info]
    #[arg(short, long, alias = "log_level", value_name = "LEVEL", value_parser = levels())]
    pub log_level: Option<String>,
    /// Further arguments for salt-call
    #[arg(long, alias = "salt_call_args", value_name = "ARGS", allow_hyphen_values = true)]
    #[arg(env = "SALT_MASTERLESS_SALT_CALL_ARGS", hide_env_values = true)]
    pub salt_call_args: Option<String>,
    /// The folder of salt-call on the host [default: /usr/local/bin, or PATH with no bootstrap]
    #[arg(long, alias = "salt_bin_dir", value_name = "DIR")]
    pub salt_bin_dir: Option<String>,
    /// Install the packages of this lock file on the host
    #[arg(long, alias = "spm_lockfile", value_name = "FILE")]
    pub spm_lockfile: Option<String>,
    /// Further flags for `spm sync` on the host, such as --allow-hooks
    #[arg(long, alias = "spm_args", value_name = "ARGS", allow_hyphen_values = true)]
    pub spm_args: Option<String>,
    /// Read the config from this folder [default: $SALT_CONFIG_DIR, or /etc/salt]
    #[arg(short, long, alias = "config_dir", value_name = "DIR")]
    pub config_dir: Option<PathBuf>,
    /// Take further options from this file [default: ./Saltfile, or ~/.salt/Saltfile]
    #[arg(long, value_name = "FILE", env = "SALT_SALTFILE", hide_env = true)]
    saltfile: Option<PathBuf>,
    #[command(flatten)]
    pub connection: Connection,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Connection")]
pub struct Connection {
    /// The machine's name or address
    #[arg(long)]
    host: String,
    /// Log in as this user, with any password in $SALT_MASTERLESS_PASSWORD
    #[arg(long, default_value = "root")]
    user: String,
    /// sshd's port
    #[arg(long, default_value_t = 22)]
    port: u16,
    /// Log in with this key [default: the agent's, and OpenSSH's usual ones]
    #[arg(long, aliases = ["private_key", "key", "priv"], value_name = "FILE")]
    private_key: Option<String>,
    /// The host's public key, such as 'ssh-ed25519 AAAA...'; no other is accepted
    #[arg(long, alias = "host_key", value_name = "KEY")]
    host_key: Option<String>,
    /// What to do about a host key that is not known
    #[arg(long, alias = "host_key_policy", value_name = "POLICY", default_value = "check")]
    host_key_policy: Policy,
    /// Look host keys up, and record them, in this file
    #[arg(long, alias = "known_hosts_file", value_name = "FILE")]
    known_hosts_file: Option<String>,
    /// Pass this to ssh -o; may be repeated
    #[arg(long, alias = "ssh_option", value_name = "OPTION")]
    ssh_option: Vec<String>,
    /// Wait this long for SSH to come up
    #[arg(long, value_name = "SECONDS", default_value_t = 300)]
    timeout: u64,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Policy {
    /// Refuse it
    Check,
    /// Record it, and refuse a changed one
    #[value(alias = "accept_new")]
    AcceptNew,
    /// Accept any key, and record none
    Ignore,
}

pub fn given(value: &Option<String>) -> Option<String> {
    value.clone().filter(|text| !text.trim().is_empty())
}

/// Split as by a shell, with nothing expanded.
pub fn split(name: &str, text: &Option<String>) -> Result<Vec<String>> {
    shlex::split(text.as_deref().unwrap_or_default())
        .with_context(|| format!("{name} has a quote that is not closed"))
}

fn secret(variable: &str) -> Result<Option<Secret>> {
    match env::var(variable) {
        Err(VarError::NotUnicode(_)) => anyhow::bail!("{variable} is not UTF-8"),
        found => Ok(found.ok().filter(|text| !text.is_empty()).map(Secret::from)),
    }
}

impl Connection {
    pub fn patience(&self) -> Duration {
        Duration::from_secs(self.timeout)
    }

    /// With a file that must last as long as they are used.
    pub fn settings(&self, disable_sudo: bool) -> Result<(Settings, Option<Scratch>)> {
        let key = given(&self.private_key).map(PathBuf::from);
        // The value is not shown, as it may be the key itself.
        ensure!(
            key.as_ref().is_none_or(|path| path.starts_with("~") || path.exists()),
            "private_key does not name a file"
        );
        let mut settings = Settings {
            user: self.user.clone(),
            port: self.port,
            identities_only: key.is_some(),
            key,
            password: secret("SALT_MASTERLESS_PASSWORD")?,
            passphrase: secret("SALT_MASTERLESS_KEY_PASSPHRASE")?,
            sudo_password: secret("SALT_MASTERLESS_SUDO_PASSWORD")?,
            sudo: !disable_sudo && self.user != "root",
            host_keys: match self.host_key_policy {
                Policy::Check => HostKeys::Checked,
                Policy::AcceptNew => HostKeys::AcceptNew,
                Policy::Ignore => HostKeys::Unrecorded,
            },
            known_hosts_file: given(&self.known_hosts_file).map(PathBuf::from),
            options: self.ssh_option.clone(),
            ..Settings::new(&self.host)
        };
        let Some(host_key) = given(&self.host_key) else { return Ok((settings, None)) };
        ensure!(
            self.host_key_policy == Policy::Check && settings.known_hosts_file.is_none(),
            "host_key cannot be used with host_key_policy or known_hosts_file"
        );
        let scratch = Scratch::new()?;
        let known_hosts = scratch.path().join("known_hosts");
        let mut file = std::fs::File::create(&known_hosts)?;
        for line in host_key.lines().map(str::trim).filter(|line| !line.is_empty()) {
            let is_key = line.split_whitespace().nth(1).is_some_and(|it| it.starts_with("AAAA"));
            ensure!(is_key, "host_key must be a public key's text, such as 'ssh-ed25519 AAAA...'");
            writeln!(file, "* {line}")?;
        }
        settings.known_hosts_file = Some(known_hosts);
        settings
            .options
            .extend(["GlobalKnownHostsFile=/dev/null", "UpdateHostKeys=no"].map(Into::into));
        Ok((settings, Some(scratch)))
    }
}
