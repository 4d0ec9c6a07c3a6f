//! Reads and checks what a machine's settings say of its install.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use saltern_ssh::bootstrap::{BootstrapArgs, Minion};
use saltern_ssh::{HostKeys, Settings};
use saltern_value::{Map, map};
use saltern_wire::keys::is_safe_id;

use crate::Machine;
use crate::catalog::merge;
use crate::preflight::Preflight;

/// Where the minion's master is, as seen from this machine.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Master {
    Running,
    /// The key can be accepted, but nothing can be asked of the minion.
    Stopped,
    Elsewhere,
}

/// A machine's settings for its install, all checked.
pub(crate) struct Install {
    pub(super) minion: Minion,
    pub(super) master: Master,
    /// Of `script_args`.
    pub(super) warning: Option<String>,
    pub(super) preflight: Preflight,
    /// All but the host and the user.
    pub(super) login: Settings,
    pub(super) sudo: Option<bool>,
    /// The field of the driver's description that has the address.
    pub(super) interface: String,
    pub(super) key_bits: u16,
    pub(super) replaces_minion: bool,
    pub(super) is_removed_on_destroy: bool,
    pub(super) address_timeout: Duration,
    pub(super) ssh_timeout: Duration,
    pub(super) answer_timeout: Duration,
    pub(super) delay: Duration,
    /// How often a login may be refused: sshd may start before its keys are in place.
    pub(super) refusals: u16,
}

impl Install {
    /// `is_new` is for a machine that has yet to boot, and so is given longer.
    pub fn new(
        machine: &Machine,
        is_new: bool,
        master: Master,
        master_finger: Option<String>,
    ) -> Result<Self> {
        let args = script_args(machine).context("the setting 'script_args'")?;
        let mut config = minion_config(machine, master_finger)?;
        config.extend(args.master.map(|address| ("master".into(), address.into())));
        let minion = Minion::new(config).context("the setting 'minion'")?;
        ensure!(is_safe_id(minion.id()), "{:?} cannot be a minion's id", minion.id());
        let key = ["key_filename", "ssh_keyfile", "ssh_key_file", "private_key"]
            .map(|key| machine.text(key));
        let key = key.into_iter().flatten().next();
        if let Some(key) = &key {
            ensure!(Path::new(key).is_file(), "the SSH key {key} does not exist");
        }
        let interface = machine.text("ssh_interface").unwrap_or("public_ips".into());
        ensure!(
            matches!(&*interface, "public_ips" | "private_ips"),
            "the setting 'ssh_interface' must be public_ips or private_ips"
        );
        let key_bits = machine.number("keysize", 2048)?;
        ensure!(
            (2048..=8192).contains(&key_bits),
            "the setting 'keysize' must be from 2048 to 8192"
        );
        let login = Settings {
            port: machine.number("ssh_port", 22)?,
            identities_only: key.is_some(),
            key: key.map(Into::into),
            password: machine.text("password").map(Into::into),
            sudo_password: machine.text("sudo_password").map(Into::into),
            host_keys: HostKeys::AcceptNew,
            known_hosts_file: machine.text("known_hosts_file").map(Into::into),
            timeout: machine.seconds("ssh_timeout", 30)?.max(Duration::from_secs(1)),
            thin_dir: machine.text("tmp_dir").or(machine.text("thin_dir")),
            ..Settings::new("")
        };
        Ok(Self {
            sudo: machine.text("sudo").map(|_| machine.flag("sudo", false)).transpose()?,
            replaces_minion: machine.flag("force_minion_config", false)?,
            is_removed_on_destroy: !is_new && machine.flag("remove_config_on_destroy", true)?,
            address_timeout: machine.seconds("wait_for_ip_timeout", 600)?,
            ssh_timeout: machine.seconds("ssh_connect_timeout", if is_new { 900 } else { 15 })?,
            answer_timeout: machine.seconds("wait_for_minion_timeout", 90)?,
            delay: machine.seconds("bootstrap_delay", 0)?,
            refusals: machine.number("wait_for_passwd_maxtries", if is_new { 15 } else { 1 })?,
            warning: args.warning,
            preflight: Preflight::new(machine)?,
            minion,
            master,
            login,
            interface,
            key_bits,
        })
    }

    pub fn minion_id(&self) -> &str {
        self.minion.id()
    }
}

fn script_args(machine: &Machine) -> Result<BootstrapArgs> {
    let words = shlex::split(&machine.text("script_args").unwrap_or_default());
    let words = words.context("it has a quote that is not closed")?;
    let args = BootstrapArgs::read(&words)?;
    for (flag, is_given, hint) in [
        ("-i", args.id.is_some(), "set `id` under `minion`"),
        ("-j", args.config.is_some(), "put the config under `minion`"),
        ("-X", args.starts_no_daemon, "`deploy: False` installs nothing"),
    ] {
        ensure!(!is_given, "{flag} is not supported\nhint: {hint}");
    }
    Ok(args)
}

fn minion_config(machine: &Machine, master_finger: Option<String>) -> Result<Map> {
    let mut config = map! { "id" => &machine.name, "master" => "salt" };
    let own = machine.mapping("minion")?;
    // The fingerprint of another hash would not match.
    let is_sha256 = own["hash_type"].as_str().is_none_or(|hash| hash == "sha256");
    let finger = machine.text("master_finger").or(master_finger.filter(|_| is_sha256));
    config.extend(finger.map(|finger| ("master_finger".into(), finger.into())));
    if machine.flag("use_fqdn", false)? {
        config.extend(machine.text("domain").map(|domain| ("append_domain".into(), domain.into())));
    }
    config.extend(own.into_iter().filter(|(_, value)| !value.is_null()));
    ensure!(
        config["grains"].is_null() || config["grains"].as_map().is_some(),
        "the minion's grains must be a mapping"
    );
    let mut grains = machine.mapping("grains")?;
    let origin = ["driver", "provider", "profile"].map(|key| (key, &machine.settings[key]));
    grains.insert("salt-cloud", Map::from_iter(origin));
    merge(&mut config, &map! { "grains" => grains });
    Ok(config)
}
