//! Talks to a remote. Its secrets reach git in the environment, which only our own user can read.

use std::fs;
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use saltern_core::{git, logins};

use super::settings::Settings;

const REFSPECS: [&str; 2] = ["+refs/heads/*:refs/remotes/origin/*", "+refs/tags/*:refs/tags/*"];
const HELPER: &str = r#"!f() { printf 'username=%s\npassword=%s\n' "$SALTERN_GIT_USER" "$SALTERN_GIT_PASSWORD"; }; f"#;
/// It answers no other question, such as whether to trust an unknown host.
const ASKPASS: &str = r#"#!/bin/sh
case $1 in "Enter passphrase"*) printf '%s\n' "$SALTERN_GIT_PASSPHRASE" ;; *) exit 1 ;; esac
"#;
const MAX_COMPLAINT_BYTES: usize = 4096;

#[derive(Clone, PartialEq)]
pub(super) struct Access {
    /// It holds no secret.
    pub url: String,
    pub refspecs: Vec<String>,
    pub key: Option<PathBuf>,
    pub asks_for_depth: bool,
    login: Option<(String, String)>,
    passphrase: Option<String>,
    proxy: Option<String>,
    verifies_tls: bool,
}

impl Access {
    pub fn new(written: &str, settings: &Settings) -> Result<Self, String> {
        if !git::may_be_url(written) {
            return Err("it is not the URL of a git repository".into());
        }
        let (mut url, mut login) = (written.to_owned(), None);
        let (scheme, rest) = written.split_once("://").unwrap_or_default();
        let is_web = ["http", "https"].contains(&scheme);
        let authority = rest.split('/').next().unwrap_or_default();
        if let Some((inline, _)) = authority.rsplit_once('@') {
            let (user, password) = inline.split_once(':').unwrap_or((inline, ""));
            let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
            let place = &rest[inline.len() + 1..];
            url = if is_web {
                format!("{scheme}://{place}")
            } else {
                format!("{scheme}://{user}@{place}")
            };
            login = is_web.then(|| (decode(user), decode(password)));
        } else if authority.contains(':') && rest.contains('@') && !has_port(authority) {
            return Err("its password has a /\nhint: write that as %2F".into());
        }
        if is_web && login.as_ref().is_none_or(|(_, password)| password.is_empty()) {
            let user = login.clone().map(|(user, _)| user).or(settings.text("user"));
            match (user, settings.text("password")) {
                (_, None) if login.is_some() => {}
                (None, None) => {}
                (Some(_), Some(_))
                    if scheme == "http" && !settings.flag("insecure_auth", false)? =>
                {
                    return Err("its password would be sent in the clear\n\
                                hint: use https, or set `insecure_auth: True`"
                        .into());
                }
                (Some(user), Some(password)) => login = Some((user, password)),
                _ => return Err("it needs both `user` and `password`".into()),
            }
        }
        if login.iter().any(|(user, password)| format!("{user}{password}").contains(['\n', '\0'])) {
            return Err("its user or password has a line break".into());
        }
        let mut refspecs = settings.list("refspecs");
        if refspecs.is_empty() {
            refspecs = REFSPECS.map(String::from).into();
        }
        Ok(Self {
            url,
            refspecs,
            login,
            key: settings.text("privkey").map(PathBuf::from),
            asks_for_depth: settings.text("depth").is_some_and(|depth| depth != "0"),
            passphrase: settings.text("passphrase"),
            proxy: settings.text("proxy"),
            verifies_tls: settings.flag("ssl_verify", true)?,
        })
    }

    pub fn shown_url(&self) -> String {
        logins::hide(&self.url)
    }

    /// The repository's folder, if it is on this machine.
    pub fn local_path(&self) -> Option<&Path> {
        Some(Path::new(self.url.trim_start_matches("file://"))).filter(|path| path.is_absolute())
    }

    /// Gives `git` the means to log in. It may put a helper in `folder`.
    pub fn apply(&self, git: &mut Command, folder: &Path) -> io::Result<()> {
        git.env("GIT_TERMINAL_PROMPT", "0").env_remove("GIT_ASKPASS");
        // With these, git would write the login among its complaints.
        git.env_remove("GIT_CURL_VERBOSE").env_remove("GIT_TRACE_CURL");
        git.env("SSH_ASKPASS", "false").env("SSH_ASKPASS_REQUIRE", "force");
        if !self.verifies_tls {
            git.env("GIT_SSL_NO_VERIFY", "1");
        }
        if let Some(proxy) = &self.proxy {
            git.env("http_proxy", proxy).env("https_proxy", proxy);
            git.env_remove("no_proxy").env_remove("NO_PROXY");
        }
        if let Some((user, password)) = &self.login {
            // No other helper may store it, and no host that we are redirected to may have it.
            let site = Vec::from_iter(self.url.split('/').take(3)).join("/");
            git.args(["-c", "credential.helper=", "-c"]);
            git.arg(format!("credential.{site}.helper={HELPER}"));
            git.env("SALTERN_GIT_USER", user).env("SALTERN_GIT_PASSWORD", password);
        }
        if let Some(key) = &self.key {
            git.env("GIT_SSH_COMMAND", r#"ssh -o IdentitiesOnly=yes -i "$SALTERN_GIT_KEY""#);
            git.env("SALTERN_GIT_KEY", key);
        }
        if let Some(passphrase) = &self.passphrase {
            let askpass = folder.join("askpass");
            fs::File::create(&askpass)?.write_all(ASKPASS.as_bytes())?;
            fs::set_permissions(&askpass, fs::Permissions::from_mode(0o700))?;
            git.env("SSH_ASKPASS", askpass).env("SALTERN_GIT_PASSPHRASE", passphrase);
        }
        Ok(())
    }
}

fn has_port(authority: &str) -> bool {
    authority.ends_with(']')
        || authority.rsplit(':').next().is_some_and(|port| port.parse::<u16>().is_ok())
}

/// A process group that ends when this is dropped, or when our process ends in any way.
struct Group(Child);

impl Group {
    fn new() -> io::Result<Self> {
        let mut leader = Command::new("/bin/sh");
        leader.args(["-c", "read -r line; kill -s TERM 0"]).process_group(0);
        leader.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().map(Self)
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // Waiting closes its input.
        let _ = self.0.wait();
    }
}

pub(super) fn cannot_run(error: io::Error) -> io::Error {
    io::Error::other(format!("cannot run git: {error}\nhint: install it"))
}

/// Runs `git` and gives its output, unless it reports no progress for as long as `patience`.
pub(super) fn watch(git: &mut Command, patience: Duration) -> io::Result<String> {
    let (group, mut output) = (Group::new()?, tempfile::tempfile()?);
    git.process_group(group.0.id().cast_signed()).stdout(output.try_clone()?);
    let mut child = git.stderr(Stdio::piped()).spawn().map_err(cannot_run)?;
    let (mut stderr, (sender, pieces)) =
        (child.stderr.take().expect("it is piped"), mpsc::channel());
    thread::Builder::new().spawn(move || {
        let mut piece = [0; 1024];
        while let Ok(length @ 1..) = stderr.read(&mut piece)
            && sender.send(piece[..length].to_vec()).is_ok()
        {}
    })?;
    let mut said = Vec::new();
    let has_hung = loop {
        match pieces.recv_timeout(patience) {
            Ok(piece) => said.extend(piece),
            // A shared ssh connection outlives git, and keeps the pipe open.
            Err(RecvTimeoutError::Timeout) => break child.try_wait()?.is_none(),
            Err(RecvTimeoutError::Disconnected) => break false,
        }
        said.drain(..said.len().saturating_sub(MAX_COMPLAINT_BYTES));
    };
    if has_hung {
        drop(group);
        child.kill().and_then(|()| child.wait())?;
        return Err(io::Error::other(format!("it was silent for {} seconds", patience.as_secs())));
    } else if !child.wait()?.success() {
        return Err(io::Error::other(git::complaint(&said)));
    }
    io::Seek::rewind(&mut output)?;
    let mut bytes = Vec::new();
    output.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into())
}
