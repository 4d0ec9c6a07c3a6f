//! Another repository's address, kept apart from the secrets that open it.

use percent_encoding::percent_decode_str;
use salt::fs::{self, Attributes, TemporaryDirectory};
use salt::prelude::*;
use salt::process::Output;
use salt::{accounts, sources};
use salt_fetch::Source;

use crate::repo::{Repo, expand_home};

/// It is given to git as a credential helper, and holds no secret itself.
const HELPER: &str = r#"!f() { if test "$1" = get; then printf "username=%s\npassword=%s\n" "$SALT_GIT_USERNAME" "$SALT_GIT_PASSWORD"; fi; }; f"#;

#[derive(Arguments, Default)]
pub struct Login {
    /// The user for HTTPS. It is not kept in the repository's config.
    https_user: Option<String>,
    /// The password for HTTPS. It is not kept in the repository's config.
    https_pass: Option<String>,
}

#[derive(Arguments)]
pub struct Keys {
    /// Private SSH keys to try in turn, as paths or `salt://` URLs.
    pub identity: Vec<String>,
}

pub struct Remote {
    /// A URL without credentials, or a remote's name.
    pub url: String,
    credentials: Option<Credentials>,
    identities: Vec<String>,
    saltenv: Option<String>,
}

struct Credentials {
    /// `SCHEME://HOST`: no other server, such as a submodule's, gets them.
    server: String,
    user: String,
    password: Option<String>,
}

impl Remote {
    pub fn new(url: &str, keys: Keys, login: Login, saltenv: Option<String>) -> Result<Self> {
        let url = url.trim();
        ensure!(!url.starts_with('-'), "a remote cannot start with '-'");
        ensure!(
            login.https_user.is_none() || url.starts_with("https://"),
            "Basic Auth only supported for HTTPS"
        );
        let identities = keys.identity;
        let mut remote = Self { url: url.into(), credentials: None, identities, saltenv };
        let Some((scheme @ ("http" | "https"), rest)) = url.split_once("://") else {
            return Ok(remote);
        };
        let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let (in_url, host) = authority.rsplit_once('@').unwrap_or(("", authority));
        let (user, password) = in_url.split_once(':').map_or((in_url, None), |(a, b)| (a, Some(b)));
        let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let user = login.https_user.unwrap_or_else(|| decode(user));
        let password = login.https_pass.or_else(|| password.map(decode));
        ensure!(
            !user.contains('\n') && !password.as_ref().is_some_and(|text| text.contains('\n')),
            "the user or the password has a newline in it"
        );
        let server = format!("{scheme}://{host}");
        remote.url = format!("{server}{path}");
        if !user.is_empty() || password.is_some() {
            remote.credentials = Some(Credentials { server, user, password });
        }
        Ok(remote)
    }

    /// For a function that reaches the remotes in a repository's config.
    pub fn configured(keys: Keys, saltenv: Option<String>) -> Result<Self> {
        Self::new("", keys, Login::default(), saltenv)
    }

    pub fn has_credentials(&self) -> bool {
        self.credentials.is_some()
    }

    /// Whether a key must be written out for another user, which a dry run forbids.
    pub fn lends_key(&self, repo: &Repo) -> bool {
        repo.user.is_some() && self.identities.iter().any(|key| key.starts_with("salt://"))
    }

    /// Runs a command that connects, with each key in turn until one works.
    pub fn run(&self, repo: &Repo, arguments: &[impl AsRef<str>]) -> Result<Output> {
        let repo = match &self.credentials {
            Some(credentials) => credentials.offer(repo.clone()),
            None => repo.clone(),
        };
        if self.identities.is_empty() {
            return repo.checked(arguments);
        }
        let mut errors = Vec::new();
        for identity in &self.identities {
            let attempt = self.key_file(identity, &repo).and_then(|(path, _holder)| {
                let ssh = format!("ssh -o IdentitiesOnly=yes -i {}", quote(&path));
                repo.clone().with("GIT_SSH_COMMAND", &ssh).checked(arguments)
            });
            match attempt {
                Ok(output) => return Ok(output),
                Err(error) => errors.push(format!("With the identity {identity}: {error}")),
            }
        }
        bail!("{}", errors.join("\n"))
    }

    fn key_file(
        &self,
        identity: &str,
        repo: &Repo,
    ) -> Result<(String, Option<TemporaryDirectory>)> {
        if !identity.starts_with("salt://") {
            let path = expand_home(identity, repo.user.as_deref())?;
            ensure!(fs::is_file(&path)?, "there is no such file");
            return Ok((path, None));
        }
        let url = Source::parse(identity, self.saltenv.as_deref())?;
        let key = sources::open(url.location())?.into_bytes()?;
        let (parent, uid, mode) = match &repo.user {
            None => (fs::cache_directory()?, None, 0o700),
            Some(name) => {
                let user =
                    accounts::user(name)?.context(format_args!("there is no user {name}"))?;
                ("/tmp".into(), Some(user.uid), 0o711)
            }
        };
        let holder = TemporaryDirectory::new_in(&parent, Attributes::mode(mode))?;
        let path = fs::join(holder.path(), "identity");
        fs::write_with(&path, key, Attributes { uid, ..Attributes::mode(0o600) })?;
        Ok((path, Some(holder)))
    }

    /// Runs an `ls-remote`, and gives each ref's id.
    pub fn list(&self, repo: &Repo, line: &[impl AsRef<str>]) -> Result<Map> {
        let listing = self.run(repo, line)?.stdout_text();
        Ok(listing
            .lines()
            .filter_map(|line| line.split_once('\t'))
            .map(|(id, name)| (name, id))
            .collect())
    }

    /// Clones into the repository's directory.
    pub fn clone_to(&self, repo: &Repo, line: &[impl AsRef<str>]) -> Result<()> {
        let line = line.iter().map(AsRef::as_ref).chain(["--", &self.url, &repo.directory]);
        self.run(&repo.outside(), &line.collect::<Vec<_>>()).map(drop)
    }

    pub fn update_submodules(&self, repo: &Repo) -> Result<()> {
        let line = ["submodule", "update", "--init", "--recursive"];
        self.run(repo, &line).map(drop).context("Failed to update submodules")
    }
}

impl Credentials {
    fn offer(&self, repo: Repo) -> Repo {
        // The empty helper drops the user's own, which could store the password.
        let reset = self.password.as_ref().map(|_| "");
        let setting = |helper| quote(&format!("credential.{}.helper={helper}", self.server));
        let settings: Vec<_> = reset.into_iter().chain([HELPER]).map(setting).collect();
        repo.with("GIT_CONFIG_PARAMETERS", &settings.join(" "))
            .with("SALT_GIT_USERNAME", &self.user)
            .with("SALT_GIT_PASSWORD", self.password.as_deref().unwrap_or_default())
    }
}

/// In single quotes, the only form that both a shell and git's settings take.
fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// Hides the credentials of every web address in a text.
pub fn redact(text: &str) -> String {
    let mut pieces = text.split("://");
    let mut redacted = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let authority = piece.split(['/', ' ', '\n']).next().unwrap_or_default();
        let is_web = redacted.ends_with("http") || redacted.ends_with("https");
        match authority.rfind('@').filter(|_| is_web) {
            Some(at) => redacted.extend(["://<redacted>", &piece[at..]]),
            None => redacted.extend(["://", piece]),
        }
    }
    redacted
}
