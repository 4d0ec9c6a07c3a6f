//! Makes a minion of a machine: waits for SSH, installs, and sees it answer.

use std::ops::Deref;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use saltern_core::digest::Algorithm;
use saltern_ssh::bootstrap::{self, BootstrapArgs, Minion};
use saltern_ssh::{Failure, Host, HostKeys, Run, Settings};
use saltern_value::{Map, Value, map};
use saltern_wire::keys::{Pem, PrivateKey, is_safe_id};

use crate::catalog::merge;
use crate::create::Work;
use crate::preflight::Preflight;
use crate::{Machine, driver};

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
    minion: Minion,
    master: Master,
    /// Of `script_args`.
    warning: Option<String>,
    preflight: Preflight,
    /// All but the host and the user.
    login: Settings,
    sudo: Option<bool>,
    /// The field of the driver's description that has the address.
    interface: String,
    key_bits: u16,
    replaces_minion: bool,
    is_removed_on_destroy: bool,
    address_timeout: Duration,
    ssh_timeout: Duration,
    answer_timeout: Duration,
    delay: Duration,
    /// How often a login may be refused: sshd may start before its keys are in place.
    refusals: u16,
}

/// A host whose shared connection ends with it.
pub(crate) struct Login(Host);

impl Deref for Login {
    type Target = Host;

    fn deref(&self) -> &Host {
        &self.0
    }
}

impl Drop for Login {
    fn drop(&mut self) {
        self.0.close();
    }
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

impl Work<'_> {
    pub fn install(&mut self, install: &Install) -> Result<()> {
        let (fleet, minion, id) = (&self.cloud.fleet, &install.minion, install.minion_id());
        // An earlier run may have given up just too soon.
        if self.task.node.is_some()
            && self.record.minion_id.as_deref() == Some(id)
            && self.answers(id)?
        {
            return Ok(());
        }
        let host = self.log_in(install)?;
        let Settings { host: address, port, .. } = host.settings();
        let _turn = self.cloud.ledger.take_turn(address, *port)?;
        let is_ours = minion.installed_key(&host)?.map(|key| self.record.owns(&Pem::new(&key)));
        ensure!(
            is_ours != Some(false) || install.replaces_minion,
            "{address} already has a minion, which is left as it is\n\
             hint: `force_minion_config: True` replaces it"
        );
        self.say("installing the minion");
        install.warning.iter().for_each(|warning| self.say(&format!("script_args: {warning}")));
        self.announce("deploying", "executing deploy script");
        install.preflight.run(&host, &self.cloud.cancellation)?;
        bootstrap::install_commands(&host, bootstrap::BIN_DIR)?;
        self.cloud.check_not_interrupted()?;

        let key = PrivateKey::generate(install.key_bits.into())?;
        let public = key.public().pem();
        if let Some(earlier) =
            self.record.minion_id.replace(id.into()).filter(|earlier| earlier != id)
            && fleet.accepted_key(&earlier)?.is_some_and(|key| self.record.owns(&key))
        {
            fleet.delete_key(&earlier)?;
        }
        self.record.keys.push(public.as_str().into());
        self.record.removal = install.is_removed_on_destroy.then(|| minion.removal_script());
        self.save()?;
        minion.install(&host, (&key.to_pem(None)?, public.as_str()), is_ours == Some(true))?;
        if install.master == Master::Elsewhere {
            minion.start(&host)?;
            self.extra.insert("fingerprint", public.fingerprint(Algorithm::Sha256));
            self.say(&format!("the minion '{id}' is started; accept its key at its master"));
            return Ok(());
        }
        fleet.accept(id, public, &self.record)?;
        if let Err(error) = minion.start(&host) {
            fleet.delete_key(id)?;
            return Err(error.into());
        }
        if install.master == Master::Stopped {
            self.extra.insert("answered", false);
            self.say(&format!(
                "the minion '{id}' is started and its key accepted, \
                 but it was not seen to answer: Saltern's master is not running"
            ));
            return Ok(());
        }

        if self.wait(install.answer_timeout, |work| Ok(work.answers(id)?.then_some(())))?.is_none()
        {
            let log = minion.last_words(&host).unwrap_or_default();
            let log = if log.trim().is_empty() { log } else { format!("\nits log ends:\n{log}") };
            bail!(
                "the minion did not answer in {} s{}\n\
                 hint: the machine must reach this master at the `master` of its `minion` setting; \
                 if that is another master, set `local_master: False`",
                install.answer_timeout.as_secs(),
                log.trim_end()
            );
        }
        self.say(&format!("the minion '{id}' answers"));
        Ok(())
    }

    fn answers(&self, id: &str) -> Result<bool> {
        let fleet = &self.cloud.fleet;
        Ok(fleet.is_connected(id)? && fleet.run(id, "test.ping", Vec::new()).is_ok())
    }

    pub fn log_in(&mut self, install: &Install) -> Result<Login> {
        let address = self.address(install)?;
        let named =
            [&self.task.machine.settings["ssh_username"], &self.record.node["ssh_username"]];
        let named = named.into_iter().find(|users| users.is_truthy()).cloned();
        let users = named.unwrap_or("root".into());
        // A provider gives an old address to a new machine, whose key must not meet the old one's.
        let own_file =
            self.cloud.ledger.known_hosts(self.name()).filter(|_| self.task.has_inventory);
        let host = |user: &Value| {
            let settings = Settings {
                host: address.clone(),
                user: user.to_string(),
                sudo: install.sudo.unwrap_or(*user != "root"),
                known_hosts_file: install.login.known_hosts_file.clone().or(own_file.clone()),
                ..install.login.clone()
            };
            self.cloud.ssh.host(self.name(), settings)
        };
        let hosts = users.one_or_many().iter().map(host).collect::<Result<Vec<_>, _>>()?;

        _ = self.cloud.cancellation.sleep(install.delay);
        self.say(&format!("waiting for SSH at {address}"));
        let (mut refusals, mut last_error) = (0, String::new());
        let login = self.wait(install.ssh_timeout, |work| {
            for host in &hosts {
                let (host, cancellation) = (Login(host.clone()), work.cloud.cancellation.clone());
                let sudo = host.settings().sudo;
                let Err(error) = host.run(Run { sudo, cancellation, ..Run::new("true") }) else {
                    return Ok(Some(host));
                };
                work.cloud.check_not_interrupted()?;
                last_error = error.to_string();
                match error.kind {
                    Failure::Denied | Failure::Sudo => {}
                    Failure::Unreachable => return Ok(None),
                    _ => return Err(error.into()),
                }
            }
            refusals += 1;
            ensure!(refusals < install.refusals, "cannot log in: {last_error}");
            Ok(None)
        })?;
        let seconds = install.ssh_timeout.as_secs();
        login.with_context(|| format!("there was no SSH login in {seconds} s: {last_error}"))
    }

    fn address(&mut self, install: &Install) -> Result<String> {
        let (task, interface) = (self.task, &*install.interface);
        let address = |node: &Value| {
            // A host that ran before has only the one.
            let listed =
                node[if task.has_inventory { interface } else { "public_ips" }].one_or_many();
            task.machine.text("ssh_host").or(listed.first().map(Value::to_string))
        };
        if !task.has_inventory {
            return address(&self.record.node).context("it needs the setting 'ssh_host'");
        }
        let mut has_said = false;
        let found = self.wait(install.address_timeout, |work| {
            let now = work.driver.look_at(&task.machine.name, &work.record.node);
            work.cloud.check_not_interrupted()?;
            if let Some(now) = now? {
                work.record.node = driver::brief(&now);
            }
            let (node, state) =
                (&work.record.node, work.record.node["state"].to_string().to_lowercase());
            ensure!(!matches!(&*state, "stopped" | "stopping" | "terminated"), "it is {state}");
            let found = address(node);
            if found.is_none() && !std::mem::replace(&mut has_said, true) {
                work.say(&format!("waiting for an address in its {interface}"));
            }
            Ok(found)
        })?;
        found.with_context(|| {
            format!(
                "it had no address in its {interface} after {} s\n\
                 hint: `ssh_interface` chooses public_ips or private_ips",
                install.address_timeout.as_secs()
            )
        })
    }

    /// Tries until there is an answer, or gives none once the time is up.
    fn wait<T>(
        &mut self,
        timeout: Duration,
        mut attempt: impl FnMut(&mut Self) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        let (deadline, mut pause) = (Instant::now() + timeout, Duration::from_millis(100));
        loop {
            self.cloud.check_not_interrupted()?;
            let (answer, left) =
                (attempt(self)?, deadline.saturating_duration_since(Instant::now()));
            if answer.is_some() || left.is_zero() {
                return Ok(answer);
            }
            _ = self.cloud.cancellation.sleep(pause.min(left));
            pause = (pause * 2).min(Duration::from_secs(5));
        }
    }
}
