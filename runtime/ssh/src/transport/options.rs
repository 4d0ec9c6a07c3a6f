//! The command line of `ssh`.

use std::env;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use nix::unistd::{User, geteuid};
use saltern_core::digest::Algorithm;

use super::Host;
use crate::{Error, HostKeys, Settings};

/// A path in an option, where OpenSSH splits at blanks and expands `%`.
fn path_option(name: &str, path: &Path) -> String {
    let path = path.to_string_lossy().replace('\\', r"\\").replace('"', "\\\"").replace('%', "%%");
    format!("{name}=\"{path}\"")
}

/// Changes with any of the files that decide whether a login succeeds.
pub(super) fn login_files_stamp(settings: &Settings) -> String {
    let mut files = Vec::from_iter(settings.key.iter().cloned());
    if settings.host_keys == HostKeys::Checked {
        files.extend(["~/.ssh/known_hosts", "/etc/ssh/ssh_known_hosts"].map(PathBuf::from));
        files.extend(settings.known_hosts_file.clone());
    }
    for (name, value) in settings.options.iter().filter_map(|it| it.trim().split_once(['=', ' '])) {
        let name = name.to_lowercase();
        // Without the check, a first login writes to known_hosts.
        let counts = settings.host_keys == HostKeys::Checked || !name.contains("knownhosts");
        if counts && (name.ends_with("file") || name == "revokedhostkeys") {
            let paths = shlex::split(value.trim_start_matches(['=', ' '])).unwrap_or_default();
            files.extend(paths.into_iter().map(PathBuf::from));
        }
    }
    files.extend(["~/.ssh/config", "/etc/ssh/ssh_config"].map(PathBuf::from));
    // OpenSSH does not go by $HOME.
    let home = User::from_uid(geteuid()).ok().flatten().map(|user| user.dir).unwrap_or_default();
    let stamp = |file: PathBuf| {
        let found = file.strip_prefix("~").map_or(file.clone(), |rest| home.join(rest)).metadata();
        found
            .ok()
            .filter(|file| file.is_file())
            .map(|file| (file.ino(), file.len(), file.ctime(), file.ctime_nsec()))
    };
    format!("{:?}", Vec::from_iter(files.into_iter().map(stamp)))
}

impl Host {
    /// Where the shared connection listens, if there is to be one. A login must not stand in for
    /// one that might fail, so all that decides a login goes into the name.
    pub(super) fn socket(&self) -> Result<Option<PathBuf>, Error> {
        let settings = &self.settings;
        // A forward would stay open for as long as the connection.
        if self.client.persist_seconds == Some(0) || !settings.remote_forwards.is_empty() {
            return Ok(None);
        }
        let folder = self.client.folder()?;
        let secrets = [&settings.password, &settings.passphrase];
        let secrets = secrets.map(|secret| secret.as_ref().map(|secret| &secret.0));
        let login = Settings { sudo: false, sudo_user: None, thin_dir: None, ..settings.clone() };
        let around = (&self.login_files, env::var_os("SSH_AUTH_SOCK"));
        let identity = format!("{:?}", (&folder.salt, &self.name, login, secrets, around));
        Ok(Some(folder.path.join(&Algorithm::Sha256.hex(identity.as_bytes())[..24])))
    }

    /// All but the remote command. OpenSSH takes the first value that it is given for an option.
    pub(super) fn ssh(&self, socket: Option<&Path>) -> Command {
        let settings = &self.settings;
        let mut options = Vec::from(
            ["RemoteCommand=none", "PermitLocalCommand=no", "ForwardX11=no"].map(String::from),
        );
        match socket {
            Some(socket) => options.extend([
                "ControlMaster=auto".into(),
                path_option("ControlPath", socket),
                format!("ControlPersist={}", self.client.persist_seconds.unwrap_or(1)),
            ]),
            None => options.push("ControlPath=none".into()),
        }
        options.extend(settings.options.iter().cloned());
        options.push(format!("ConnectTimeout={}", settings.timeout.as_secs_f64().ceil()));
        let (interval, count) = settings.keepalive.unwrap_or((0, 3));
        options.push(format!("ServerAliveInterval={interval}"));
        options.push(format!("ServerAliveCountMax={count}"));
        options.extend(self.host_key_options());
        options.extend(self.login_options());

        let mut ssh = Command::new("ssh");
        ssh.arg("-T").args(options.iter().flat_map(|option| ["-o", option]));
        ssh.args(settings.remote_forwards.iter().flat_map(|forward| ["-R", forward]));
        ssh.args(["-p", &settings.port.to_string(), "-l", &settings.user]);
        ssh.args(["--", settings.address()]);
        ssh
    }

    fn host_key_options(&self) -> Vec<String> {
        let (checking, file) = match self.settings.host_keys {
            HostKeys::Checked => ("yes", self.settings.known_hosts_file.as_deref()),
            HostKeys::AcceptNew => ("accept-new", self.settings.known_hosts_file.as_deref()),
            HostKeys::Ignored => ("no", self.settings.known_hosts_file.as_deref()),
            HostKeys::Unrecorded => ("no", Some(Path::new("/dev/null"))),
        };
        let file = file.map(|file| path_option("UserKnownHostsFile", file));
        [format!("StrictHostKeyChecking={checking}")].into_iter().chain(file).collect()
    }

    fn login_options(&self) -> Vec<String> {
        let settings = &self.settings;
        let mut options = vec!["GSSAPIAuthentication=no", "NumberOfPasswordPrompts=1"];
        options.push(if self.may_be_asked() { "BatchMode=no" } else { "BatchMode=yes" });
        if settings.password.is_none() {
            options.extend(["PasswordAuthentication=no", "KbdInteractiveAuthentication=no"]);
        }
        if settings.identities_only {
            options.push("IdentitiesOnly=yes");
        }
        let key = settings.key.as_ref().map(|key| path_option("IdentityFile", key));
        options.into_iter().map(String::from).chain(key).collect()
    }

    pub(super) fn may_be_asked(&self) -> bool {
        self.settings.password.is_some() || self.settings.passphrase.is_some()
    }

    pub(super) fn stop_command(&self) -> Option<Command> {
        let socket = self.socket().ok()?.filter(|socket| socket.exists())?;
        let mut ssh = Command::new("ssh");
        ssh.args(["-F", "/dev/null", "-O", "stop", "-o", &path_option("ControlPath", &socket)]);
        ssh.args(["-o", "ConnectTimeout=5", "host"])
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        Some(ssh)
    }
}
