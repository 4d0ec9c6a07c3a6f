//! Installs Saltern on a host for good: its commands, and a minion with its config and keys.
//!
//! All that the host needs comes over the connection. A file that is in the way is kept aside.

mod args;

use std::time::Duration;

use saltern_core::config::{Config, Role};
use saltern_core::disk::Scratch;
use saltern_value::Map;
use saltern_yaml::Flow;

pub use self::args::BootstrapArgs;
use crate::{Error, Host, Run, quote};

/// Where the commands go unless the caller names another folder.
pub const BIN_DIR: &str = "/usr/local/bin";
pub(crate) const CONFIG_FILE: &str = "/etc/salt/minion";
/// Grains in the config would win over those that `grains.setval` writes here.
const GRAINS_FILE: &str = "/etc/salt/grains";
/// The first line of a file that may be replaced without keeping it.
const MARK: &str = "# Written by Saltern when it installed this minion.";
const PATIENCE: Duration = Duration::from_secs(300);

/// Runs a step of `steps.sh`. The host's settings say whether through sudo.
fn step(host: &Host, words: &[&str], failure: &str) -> Result<String, Error> {
    let (script, sudo) = (script(words), host.settings().sudo);
    host.run(Run { sudo, timeout: Some(PATIENCE), ..Run::new(&script) })?.or_fail(failure)
}

fn script(words: &[&str]) -> String {
    let call = Vec::from_iter(words.iter().map(|word| quote(word))).join(" ");
    format!("{}\n{call}", steps())
}

/// Defines the steps, and calls none.
pub(crate) fn steps() -> String {
    format!("mark={}\n{}", quote(MARK), include_str!("bootstrap/steps.sh"))
}

/// Puts `salt-unity` in `folder`, with `salt-call`, `salt-minion` and `spm` as links to it.
pub fn install_commands(host: &Host, folder: &str) -> Result<(), Error> {
    let program = host.put_program(host.settings().sudo)?;
    let failure = format!("cannot install the commands in {folder}");
    step(host, &["install_commands", &program, folder], &failure).map(drop)
}

/// A minion that is to be installed.
pub struct Minion {
    /// Each path with its text.
    files: [(&'static str, String); 2],
    config: Config,
    /// The config's default is of this machine.
    user: String,
}

impl Minion {
    /// Refuses a config with which the daemon would not start. `settings` must have its `id`.
    pub fn new(mut settings: Map) -> Result<Self, Error> {
        let grains = settings.remove("grains").unwrap_or_else(|| Map::new().into());
        let files = [(CONFIG_FILE, settings.clone().into()), (GRAINS_FILE, grains)];
        let files = files.map(|(path, data)| {
            (path, format!("{MARK}\n{}", saltern_yaml::dump(&data, Flow::Block.into())))
        });
        let empty = Scratch::new().map_err(Error::local)?;
        let config = Config::load(Role::Minion, Some(empty.path()), settings.clone());
        let config = config.map_err(Error::local)?;
        config.check_for_daemon().map_err(Error::local)?;
        if settings["root_dir"].as_str().is_some_and(|path| !path.starts_with('/')) {
            return Err(Error::local("the minion's root_dir must be an absolute path"));
        }
        let user = settings["user"].as_str().unwrap_or("root").into();
        Ok(Self { files, config, user })
    }

    /// With any `append_domain`.
    pub fn id(&self) -> &str {
        self.config.id()
    }

    fn path(&self, key: &str) -> String {
        self.config.path(key).unwrap_or_default().to_string_lossy().into()
    }

    /// The public key of the minion that the host already has: empty if that half is missing.
    pub fn installed_key(&self, host: &Host) -> Result<Option<String>, Error> {
        let said = step(host, &["show_key", &self.path("pki_dir")], "cannot look for a minion")?;
        Ok(said.strip_prefix("found\n").map(String::from))
    }

    /// Stops the host's minion, and writes the config, grains and keys. The old keys are deleted if
    /// `are_old_keys_ours`, and are otherwise kept aside.
    pub fn install(
        &self,
        host: &Host,
        (private_key, public_key): (&[u8], &str),
        are_old_keys_ours: bool,
    ) -> Result<(), Error> {
        let (pki_dir, sudo) = (self.path("pki_dir"), host.settings().sudo);
        let old_keys = if are_old_keys_ours { "delete" } else { "keep" };
        let words = ["make_room", CONFIG_FILE, &pki_dir, &self.path("pidfile"), old_keys];
        step(host, &words, "cannot make room for the minion")?;
        for (path, text) in &self.files {
            host.put_file(text.as_bytes(), path, 0o600, sudo)?;
        }
        // The public key first: it shows whose a private one is.
        host.put_file(
            format!("{public_key}\n").as_bytes(),
            &format!("{pki_dir}/minion.pub"),
            0o644,
            sudo,
        )?;
        host.put_file(private_key, &format!("{pki_dir}/minion.pem"), 0o400, sudo)
    }

    /// As a service where systemd runs, and otherwise in the background.
    pub fn start(&self, host: &Host) -> Result<(), Error> {
        let words = ["start_minion", BIN_DIR, CONFIG_FILE, &self.path("pki_dir"), &self.user];
        step(host, &words, "cannot start the minion").map(drop)
    }

    /// The last lines of its log.
    pub fn last_words(&self, host: &Host) -> Result<String, Error> {
        step(host, &["show_log", &self.path("log_file")], "cannot read the minion's log")
    }

    /// For `/bin/sh`: deletes the config and keys, and has the minion stop. It may run as the
    /// minion's own job.
    pub fn removal_script(&self) -> String {
        script(&["remove_minion", CONFIG_FILE, &self.path("pki_dir"), &self.path("pidfile")])
    }
}
