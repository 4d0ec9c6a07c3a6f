//! How to reach one host and log in.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use saltern_value::{Map, Value};

use crate::Error;

/// A password or passphrase, which cannot be printed by accident.
#[derive(Clone, PartialEq, Eq)]
pub struct Secret(pub(crate) String);

impl<T: Into<String>> From<T> for Secret {
    fn from(text: T) -> Self {
        Self(text.into())
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("******")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HostKeys {
    /// The key must be known.
    Checked,
    /// An unknown key is recorded, and a changed one is refused.
    AcceptNew,
    /// `ignore_host_keys`: any key will do, and an unknown one is recorded.
    Ignored,
    /// `no_host_keys`: any key will do, and none is recorded.
    Unrecorded,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    pub host: String,
    pub user: String,
    pub port: u16,
    /// It is tried before the password. Without one, OpenSSH's agent and usual keys are.
    pub key: Option<PathBuf>,
    pub passphrase: Option<Secret>,
    pub password: Option<Secret>,
    /// Whether jobs run through sudo. A [`crate::Run`] says so for itself.
    pub sudo: bool,
    pub sudo_user: Option<String>,
    /// `password` serves if there is none.
    pub sudo_password: Option<Secret>,
    /// Whether sudo is given a terminal, for `requiretty`.
    pub tty: bool,
    /// How long a login may take, and how long a transfer may stand still.
    pub timeout: Duration,
    pub identities_only: bool,
    pub host_keys: HostKeys,
    pub known_hosts_file: Option<PathBuf>,
    /// Each as after `ssh -o`. They win over what the other settings imply.
    pub options: Vec<String>,
    /// The seconds between probes, and how many may go unanswered.
    pub keepalive: Option<(u32, u32)>,
    /// Each as after `ssh -R`.
    pub remote_forwards: Vec<String>,
    /// The remote folder in which the user's private one is made.
    pub thin_dir: Option<String>,
}

impl Settings {
    /// Root on port 22, with the host's key checked.
    pub fn new(host: impl Into<String>) -> Self {
        Self {
            host: host.into(),
            user: "root".into(),
            port: 22,
            key: None,
            passphrase: None,
            password: None,
            sudo: false,
            sudo_user: None,
            sudo_password: None,
            tty: false,
            timeout: Duration::from_secs(30),
            identities_only: false,
            host_keys: HostKeys::Checked,
            known_hosts_file: None,
            options: Vec::new(),
            keepalive: Some((60, 3)),
            remote_forwards: Vec::new(),
            thin_dir: None,
        }
    }

    /// From an entry of a roster or of `resources:ssh:hosts`.
    pub fn read(entry: &Map) -> Result<Self, Error> {
        let entry = Entry(entry);
        let usual = Self::new(entry.text("host")?.ok_or(Error::local("`host` is required"))?);
        let host_keys = match (entry.flag("no_host_keys")?, entry.flag("ignore_host_keys")?) {
            (Some(true), _) => HostKeys::Unrecorded,
            (_, Some(true)) => HostKeys::Ignored,
            _ => HostKeys::Checked,
        };
        let keepalive = (
            entry.number("keepalive_interval")?.unwrap_or(60),
            entry.number("keepalive_count_max")?.unwrap_or(3),
        );
        let timeout = entry.number("timeout")?.map(|seconds| {
            let timeout = Duration::try_from_secs_f32(seconds).ok();
            timeout.filter(|_| seconds > 0.0 && seconds < 1e9).ok_or(wrong("timeout", "above 0"))
        });
        let forwards = entry.list("remote_port_forwards")?.join(",");
        let forwards = forwards.split(',').map(str::trim).filter(|forward| !forward.is_empty());
        let settings = Self {
            user: entry.text("user")?.unwrap_or(usual.user),
            port: entry.number("port")?.unwrap_or(usual.port),
            key: entry.text("priv")?.filter(|key| key != "agent-forwarding").map(PathBuf::from),
            passphrase: entry.text("priv_passwd")?.map(Secret),
            password: entry.text("passwd")?.map(Secret),
            sudo: entry.flag("sudo")?.unwrap_or(false),
            sudo_user: entry.text("sudo_user")?,
            sudo_password: entry.text("sudo_passwd")?.map(Secret),
            tty: entry.flag("tty")?.unwrap_or(false),
            timeout: timeout.transpose()?.unwrap_or(usual.timeout),
            identities_only: entry.flag("identities_only")?.unwrap_or(false),
            host_keys,
            known_hosts_file: entry.text("known_hosts_file")?.map(PathBuf::from),
            options: entry.list("ssh_options")?.into_iter().map(unquoted).collect(),
            keepalive: entry.flag("keepalive")?.unwrap_or(true).then_some(keepalive),
            remote_forwards: forwards.map(String::from).collect(),
            thin_dir: entry.text("thin_dir")?,
            host: usual.host,
        };
        settings.check().map(|()| settings)
    }

    /// OpenSSH puts the host and the user into the shell commands of `ProxyCommand` and `Match`.
    pub(crate) fn check(&self) -> Result<(), Error> {
        let is_name = |text: &str, marks: &str| {
            !text.is_empty()
                && !text.starts_with('-')
                && text.chars().all(|c| c.is_alphanumeric() || marks.contains(c))
        };
        if !is_name(self.address(), "._-:%") {
            return Err(Error::local(format!("{:?} is not a host's name or address", self.host)));
        }
        for user in [&self.user].into_iter().chain(&self.sudo_user) {
            if !is_name(user.strip_suffix('$').unwrap_or(user), "._-@+\\") {
                return Err(Error::local(format!("{user:?} is not a user's name")));
            }
        }
        if self.port == 0 {
            return Err(wrong("port", "from 1 to 65535"));
        }
        if self.secrets().any(|secret| secret.0.contains(['\n', '\r', '\0'])) {
            return Err(Error::local("a password or passphrase cannot hold a line break"));
        }
        Ok(())
    }

    /// The host without the brackets of an IPv6 address.
    pub(crate) fn address(&self) -> &str {
        self.host.trim().trim_matches(['[', ']'])
    }

    pub(crate) fn secrets(&self) -> impl Iterator<Item = &Secret> {
        [&self.password, &self.passphrase, &self.sudo_password].into_iter().flatten()
    }
}

/// Salt splits an option as a shell would, so rosters have `ProxyCommand="ssh -W %h:%p gate"`.
fn unquoted(option: String) -> String {
    match shlex::split(&option).as_deref() {
        Some([word]) => word.clone(),
        _ => option,
    }
}

fn wrong(key: &str, wanted: &str) -> Error {
    Error::local(format!("`{key}` must be {wanted}"))
}

struct Entry<'a>(&'a Map);

impl Entry<'_> {
    fn text(&self, key: &str) -> Result<Option<String>, Error> {
        match &self.0[key] {
            Value::Null | Value::Bool(false) => Ok(None),
            Value::List(_) | Value::Map(_) | Value::Bool(true) => Err(wrong(key, "text")),
            value => Ok(Some(value.to_string()).filter(|text| !text.is_empty())),
        }
    }

    fn number<T: std::str::FromStr>(&self, key: &str) -> Result<Option<T>, Error> {
        let parse = |text: String| {
            let wanted = format!("a number within its range, not '{text}'");
            text.trim().parse().map_err(|_| wrong(key, &wanted))
        };
        self.text(key)?.map(parse).transpose()
    }

    /// As text, `no_host_keys: 'False'` must not turn the check off.
    fn flag(&self, key: &str) -> Result<Option<bool>, Error> {
        match self.0[key].to_string().to_lowercase().as_str() {
            "none" => Ok(None),
            "true" | "yes" | "1" => Ok(Some(true)),
            "false" | "no" | "0" | "" => Ok(Some(false)),
            _ => Err(wrong(key, "True or False")),
        }
    }

    fn list(&self, key: &str) -> Result<Vec<String>, Error> {
        let items = if self.0[key].is_truthy() { self.0[key].one_or_many() } else { &[] };
        let text = |item: &Value| item.as_str().map(String::from);
        items.iter().map(text).collect::<Option<_>>().ok_or_else(|| wrong(key, "a list of texts"))
    }
}
