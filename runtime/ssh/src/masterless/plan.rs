//! From the provisioner's arguments to all that a host is sent and told.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use saltern_core::config::{Config, Role};
use saltern_core::disk::Scratch;
use saltern_value::{Map, map};
use saltern_yaml::Flow;

use super::archive::{self, Archive};
use super::places::Places;
use super::words;
use crate::bootstrap::{BootstrapArgs, CONFIG_FILE};

/// The arguments of Terraform's and Packer's provisioner, under its names.
pub struct Request {
    pub local_state_tree: PathBuf,
    pub local_pillar_roots: Option<PathBuf>,
    pub remote_state_tree: Option<String>,
    pub remote_pillar_roots: Option<String>,
    pub minion_config_file: Option<PathBuf>,
    pub custom_state: Option<String>,
    pub skip_bootstrap: bool,
    pub bootstrap_args: Vec<String>,
    pub temp_config_dir: Option<String>,
    pub log_level: Option<String>,
    pub salt_call_args: Vec<String>,
    pub salt_bin_dir: Option<String>,
    pub packages: Option<Packages>,
}

/// What `spm sync` needs on a host that reaches no repository.
pub struct Packages {
    pub lock: Vec<u8>,
    /// Each with the name of its file.
    pub archives: Vec<(String, Vec<u8>)>,
    pub flags: Vec<String>,
}

pub struct Plan {
    /// Of `bootstrap_args`, for the user to see.
    pub warning: Option<String>,
    pub(super) places: Places,
    pub(super) archive: File,
    pub(super) bootstraps: bool,
    pub(super) has_pillar: bool,
    /// Members of the archive, with their places on the host.
    pub(super) files: Vec<(&'static str, &'static str)>,
    /// Who `salt-call` runs as, by its config.
    pub(super) user: String,
    pub(super) spm_flags: Option<Vec<String>>,
    pub(super) function: Vec<String>,
    pub(super) flags: Vec<String>,
    /// Arguments for stdin, since every user of the host can read a command line.
    pub(super) secret_lines: String,
    /// The arguments of `ensure_minion` after the first.
    pub(super) daemon: Option<Vec<String>>,
}

impl Plan {
    pub fn new(request: &Request) -> Result<Self> {
        ensure!(
            request.minion_config_file.is_none()
                || request.remote_state_tree.is_none() && request.remote_pillar_roots.is_none(),
            "remote_state_tree and remote_pillar_roots cannot be used with minion_config_file\n\
             hint: the trees then go to /srv/salt and /srv/pillar, and the config names its roots"
        );
        let (places, bootstraps) = (Places::new(request)?, !request.skip_bootstrap);
        let given = if bootstraps { &*request.bootstrap_args } else { &[] };
        let args = BootstrapArgs::read(given).context("bootstrap_args")?;
        let (config_text, settings) = minion_config(request, &args)?.unzip();
        let mut settings = settings.unwrap_or_default();
        let user = settings["user"].as_str().unwrap_or("root").to_owned();
        let master = args.master.as_ref().map(|master| map! { "master" => master });
        settings.extend(master.clone().unwrap_or_default());

        let mut daemon = None;
        // Without a bootstrap, the host's salt-call may be one that knows other keys.
        if bootstraps {
            let empty = Scratch::new()?;
            let config = Config::load(Role::Minion, Some(empty.path()), settings);
            let config = config.context("the minion's config")?;
            if master.is_some() && !args.starts_no_daemon {
                config.check_for_daemon().context("the minion's config")?;
                let path = |key| config.path(key).unwrap_or_default().display().to_string();
                daemon = Some(words([CONFIG_FILE, &path("pki_dir"), &user, &path("pidfile")]));
            }
        }
        let (flags, secret_lines) = call_flags(request, &places)?;
        let function = match request.custom_state.as_deref().map(str::trim) {
            None | Some("highstate" | "state.highstate") => words(["state.highstate"]),
            Some(name) if name.starts_with('-') => bail!("custom_state cannot start with `-`"),
            Some(name) => words(["state.sls", name]),
        };

        let (mut archive, mut files) = (Archive::new()?, Vec::new());
        let master = master.map(|master| saltern_yaml::dump(&master.into(), Flow::Block.into()));
        for (name, path, mode, content) in [
            ("minion", CONFIG_FILE, 0o600, config_text),
            ("id", "/etc/salt/minion_id", 0o644, args.id.map(|id| id + "\n")),
            ("master", "/etc/salt/minion.d/99-master-address.conf", 0o644, master),
        ] {
            if let Some(content) = content {
                archive.add_file(name, mode, content.as_bytes())?;
                files.push((name, path));
            }
        }
        add_trees(&mut archive, request, &places)?;
        if let Some(packages) = &request.packages {
            archive.add_file("spm.lock", 0o600, &packages.lock)?;
            archive.add_folder(Path::new("packages"), 0o700)?;
            for (name, bytes) in &packages.archives {
                archive.add_file(&format!("packages/{name}"), 0o600, bytes)?;
            }
        }
        let spm_flags = |it: &Packages| [config_flag(&flags), it.flags.clone()].concat();
        Ok(Self {
            warning: args.warning,
            archive: archive.finish()?,
            has_pillar: request.local_pillar_roots.is_some(),
            spm_flags: request.packages.as_ref().map(spm_flags),
            places,
            bootstraps,
            files,
            user,
            function,
            flags,
            secret_lines,
            daemon,
        })
    }
}

/// Its text, and what that says.
fn minion_config(request: &Request, args: &BootstrapArgs) -> Result<Option<(String, Map)>> {
    let (name, text) = match (&request.minion_config_file, &args.config) {
        (None, None) => return Ok(None),
        (Some(_), Some(_)) => bail!("bootstrap_args: -j cannot be used with minion_config_file"),
        (None, Some(json)) => ("bootstrap_args: -j".into(), Ok(format!("{json}\n"))),
        (Some(path), None) => {
            (format!("minion_config_file {}", path.display()), saltern_core::text::read(path))
        }
    };
    let read = || {
        let text = text?;
        let value = saltern_yaml::load(&text)?;
        ensure!(value.is_null() || value.as_map().is_some(), "it is not a mapping");
        Ok(Some((text, value.as_map().cloned().unwrap_or_default())))
    };
    read().context(name)
}

fn add_trees(archive: &mut Archive, request: &Request, places: &Places) -> Result<()> {
    let folder = |name: &str, path: &Path| {
        let real = path.canonicalize().with_context(|| format!("{name} {}", path.display()))?;
        ensure!(real.is_dir(), "{name} {}: it is not a folder", path.display());
        Ok(real)
    };
    let states = folder("local_state_tree", &request.local_state_tree)?;
    let pillar = request.local_pillar_roots.as_ref().map(|it| folder("local_pillar_roots", it));
    let pillar = pillar.transpose()?;
    // The pillar and the config are often kept among the states, and so travel with them too.
    let nested = Path::new(&places.pillar).strip_prefix(&places.states).map(|it| states.join(it));
    let secrets = [pillar.clone(), nested.ok(), request.minion_config_file.clone()];
    let mut secrets = secrets.iter().flatten().flat_map(|path| path.canonicalize()).collect();
    // The pillar goes first, since its links may lead into the states.
    pillar.map_or(Ok(()), |pillar| archive.add_tree(archive::PILLAR, &pillar, &mut secrets))?;
    archive.add_tree(archive::STATES, &states, &mut secrets)
}

/// What follows the function on the command line, and what goes to stdin.
fn call_flags(request: &Request, places: &Places) -> Result<(Vec<String>, String)> {
    let level = request.log_level.as_deref().unwrap_or("info");
    let (mut flags, mut lines) = (words(["--retcode-passthrough", "-l", level]), String::new());
    if request.minion_config_file.is_none() {
        flags.push(format!("--file-root={}", places.states));
        flags.push(format!("--pillar-root={}", places.pillar));
    }
    let (secret, plain): (Vec<_>, Vec<_>) =
        request.salt_call_args.iter().partition(|word| word.starts_with("pillar="));
    for word in secret {
        ensure!(!word.contains(['\n', '\r']), "salt_call_args: `pillar=` must be on one line");
        lines += &format!("{word}\n");
    }
    flags.extend((!lines.is_empty()).then(|| "--args-stdin".into()));
    flags.extend(plain.into_iter().cloned());
    Ok((flags, lines))
}

/// Packages must land where `salt-call`'s config has it look for them.
fn config_flag(flags: &[String]) -> Vec<String> {
    let found = flags.iter().enumerate().rev().find_map(|(at, word)| match word.as_str() {
        "-c" | "--config-dir" => flags.get(at..at + 2),
        _ if word.starts_with("-c") || word.starts_with("--config-dir=") => flags.get(at..=at),
        _ => None,
    });
    found.unwrap_or_default().to_vec()
}
