//! The command line of `salt-ssh`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use saltern_engine::target::Matcher;
use saltern_value::{Map, map};

use crate::logging::LogOptions;
use crate::output::OutputOptions;

// A Saltfile sets an option by its field's name, so these are Salt's.
/// Runs an execution function or a shell command on hosts that have no minion
#[derive(clap::Parser)]
#[command(name = "salt-ssh")]
pub struct Options {
    /// A glob for the roster's ids, or [USER@]HOST
    #[arg(required_unless_present_any = ["list_hosts", "versions_report"])]
    pub target: Option<String>,
    /// The function and its arguments, or with -r a shell command
    #[arg(required_unless_present_any = ["list_hosts", "versions_report"])]
    #[arg(value_name = "FUNCTION", allow_negative_numbers = true)]
    pub words: Vec<String>,

    /// Read the config from this folder [default: $SALT_CONFIG_DIR, or /etc/salt]
    #[arg(short, long, value_name = "DIR")]
    pub config_dir: Option<PathBuf>,
    #[command(flatten)]
    common: crate::command_line::Common,
    /// Run a shell command, which needs nothing on the host
    #[arg(short, long = "raw", alias = "raw-shell")]
    pub raw_shell: bool,
    /// The kind of roster; only flat is supported
    #[arg(long, value_name = "KIND")]
    roster: Option<String>,
    /// Read the hosts from this file [default: roster in the config folder]
    #[arg(long, value_name = "FILE")]
    roster_file: Option<String>,
    /// Work on this many hosts at once [default: 25]
    #[arg(long = "max-procs", value_name = "COUNT")]
    ssh_max_procs: Option<u32>,
    /// Print the job's id
    #[arg(short, long)]
    pub verbose: bool,
    /// Print all returns together, after the last
    #[arg(id = "static", short, long = "static")]
    pub is_static: bool,
    /// Remove the program and its cache from each host afterwards
    #[arg(short = 'w', long = "wipe")]
    ssh_wipe: bool,
    /// Use a new folder on each host, and remove it afterwards
    #[arg(short = 'W', long)]
    rand_thin_dir: bool,
    /// Run each host's ssh_pre_flight script, even if it has had a job before
    #[arg(long = "pre-flight")]
    ssh_run_pre_flight: bool,
    /// Give the job this id
    #[arg(long)]
    pub jid: Option<String>,
    /// Take these keywords' values as text, not as YAML
    #[arg(long, value_name = "KEYS", value_delimiter = ',')]
    pub no_parse: Vec<String>,

    /// List the roster's hosts
    #[arg(short = 'H', long = "hosts", help_heading = "Target")]
    pub list_hosts: bool,
    /// The target is a regular expression for ids, such as 'web\d+'
    #[arg(short = 'E', long, group = "matcher", help_heading = "Target")]
    pcre: bool,
    /// The target is a list of ids, such as web1,web2
    #[arg(short = 'L', long, group = "matcher", help_heading = "Target")]
    list: bool,
    /// The target is one of the config's ssh_list_nodegroups
    #[arg(short = 'N', long, group = "matcher", help_heading = "Target")]
    nodegroup: bool,

    #[command(flatten)]
    pub login: Login,
    #[command(flatten)]
    output: OutputOptions,
    #[command(flatten)]
    pub log: LogOptions,
    #[arg(long, hide = true)]
    ssh_log_file: Option<String>,

    // These have nothing to act on: a host asks for the files that it needs, its grains are
    // gathered afresh, its program is verified each time, and no Python is sent.
    #[arg(long, hide = true)]
    extra_filerefs: Option<String>,
    #[arg(long = "refresh", alias = "refresh-cache", hide = true)]
    refresh_cache: bool,
    #[arg(short = 't', long, alias = "thin", hide = true)]
    regen_thin: bool,
    #[arg(long, hide = true)]
    relenv: bool,
    #[arg(long, hide = true)]
    thin_exclude_saltexts: bool,
    #[arg(long, hide = true)]
    python2_bin: Option<String>,
    #[arg(long, hide = true)]
    python3_bin: Option<String>,
    #[arg(long, hide = true)]
    delimiter: Option<String>,
    #[arg(long, hide = true)]
    hard_crash: bool,

    // These are known only to be refused by name.
    #[arg(short = 'G', long, group = "matcher", hide = true)]
    grain: bool,
    #[arg(short = 'P', long, group = "matcher", hide = true)]
    grain_pcre: bool,
    #[arg(short = 'R', long, hide = true)]
    range: bool,
    #[arg(long = "update-roster", hide = true)]
    ssh_update_roster: bool,
    #[arg(long = "thin-extra-modules", alias = "min-extra-modules", hide = true)]
    thin_extra_mods: Option<String>,
    #[arg(long = "scan-ports", alias = "scan-timeout", hide = true)]
    ssh_scan_ports: Option<String>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Login, where the roster does not say")]
pub struct Login {
    /// Log in as this user [default: root]
    #[arg(long = "user", value_name = "USER")]
    ssh_user: Option<String>,
    /// Use this private key [default: ssh/salt-ssh.rsa in pki_dir]
    #[arg(long = "priv", value_name = "FILE")]
    ssh_priv: Option<String>,
    /// That key's passphrase
    #[arg(long = "priv-passwd", value_name = "TEXT", allow_hyphen_values = true)]
    pub ssh_priv_passwd: Option<String>,
    /// The password, for the login and for sudo
    #[arg(long = "passwd", value_name = "TEXT", allow_hyphen_values = true)]
    pub ssh_passwd: Option<String>,
    /// Ask for that password on the terminal
    #[arg(long = "askpass")]
    pub ssh_askpass: bool,
    /// First add the public key to the user's authorized_keys
    #[arg(long = "key-deploy")]
    ssh_key_deploy: bool,
    /// Offer no key of the agent's
    #[arg(long = "identities-only")]
    ssh_identities_only: bool,
    /// Run as root through sudo
    #[arg(long = "sudo")]
    pub ssh_sudo: bool,
    /// Accept any host key, and record those that are new
    #[arg(short, long)]
    ignore_host_keys: bool,
    /// Accept any host key, and record none
    #[arg(long)]
    no_host_keys: bool,
    /// Pass this to ssh -o; may be repeated
    #[arg(long = "ssh-option", value_name = "OPTION")]
    ssh_options: Vec<String>,
    /// Pass each of these to ssh -R, separated by commas
    #[arg(long = "remote-port-forwards", value_name = "FORWARDS")]
    ssh_remote_port_forwards: Option<String>,
    /// Do not probe a silent connection
    #[arg(long = "disable-keepalive", action = clap::ArgAction::SetFalse)]
    ssh_keepalive: bool,
    /// Probe a silent connection this often [default: 60]
    #[arg(long = "keepalive-interval", value_name = "SECONDS")]
    ssh_keepalive_interval: Option<u32>,
    /// Give up after this many probes [default: 3]
    #[arg(long = "keepalive-count-max", value_name = "COUNT")]
    ssh_keepalive_count_max: Option<u32>,
}

impl Options {
    pub fn refuse_unsupported(&self) -> Result<()> {
        let flags = [
            ("--range", self.range),
            ("--update-roster", self.ssh_update_roster),
            ("--thin-extra-modules or --min-extra-modules", self.thin_extra_mods.is_some()),
            ("--scan-ports or --scan-timeout", self.ssh_scan_ports.is_some()),
        ];
        match flags.into_iter().find(|(_, is_given)| *is_given) {
            Some((flag, _)) => bail!("{flag} is not supported"),
            None => Ok(()),
        }
    }

    pub fn matcher(&self) -> Matcher {
        let flags = [
            (self.pcre, Matcher::Pcre),
            (self.list, Matcher::List),
            (self.nodegroup, Matcher::Nodegroup),
            (self.grain, Matcher::Grain),
            (self.grain_pcre, Matcher::GrainPcre),
        ];
        flags.iter().find(|(is_given, _)| *is_given).map_or(Matcher::Glob, |flag| flag.1)
    }

    /// The config keys that the flags set.
    pub fn settings(&self) -> Map {
        let (login, on) = (&self.login, |is_given: bool| is_given.then_some(true));
        let mut settings = map! {
            "__cli" => "salt-ssh",
            "roster" => self.roster.as_ref(),
            "roster_file" => self.roster_file.as_ref(),
            "ssh_max_procs" => self.ssh_max_procs,
            "ssh_wipe" => on(self.ssh_wipe),
            "rand_thin_dir" => on(self.rand_thin_dir),
            "ssh_run_pre_flight" => on(self.ssh_run_pre_flight),
            "ssh_log_file" => self.ssh_log_file.as_ref(),
            "ssh_user" => login.ssh_user.as_ref(),
            "ssh_priv" => login.ssh_priv.as_ref(),
            "ssh_priv_passwd" => login.ssh_priv_passwd.as_ref(),
            "ssh_passwd" => login.ssh_passwd.as_ref(),
            "ssh_key_deploy" => on(login.ssh_key_deploy),
            "ssh_identities_only" => on(login.ssh_identities_only),
            "ssh_sudo" => on(login.ssh_sudo),
            "ignore_host_keys" => on(login.ignore_host_keys),
            "no_host_keys" => on(login.no_host_keys),
            "ssh_options" => Some(login.ssh_options.clone()).filter(|given| !given.is_empty()),
            "ssh_remote_port_forwards" => login.ssh_remote_port_forwards.as_ref(),
            "ssh_keepalive" => (!login.ssh_keepalive).then_some(false),
            "ssh_keepalive_interval" => login.ssh_keepalive_interval,
            "ssh_keepalive_count_max" => login.ssh_keepalive_count_max,
        };
        settings.extend(self.output.settings());
        settings.extend(self.log.settings());
        settings.retain(|_, value| !value.is_null());
        settings
    }
}
