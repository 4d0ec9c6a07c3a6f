//! Runs git in one directory as one user, and the arguments that most functions share.

use std::collections::BTreeMap;

use salt::prelude::*;
use salt::process::{self, Command, Output};
use salt::{accounts, fs};

use crate::remote::redact;

#[derive(Arguments)]
pub struct Who {
    /// The user to run git as.
    pub user: Option<String>,
    /// Not used: it is for Windows.
    _password: Option<String>,
}

#[derive(Arguments)]
pub struct Opts {
    /// Further options for git's subcommand, as text or a list.
    pub opts: Words,
    /// Options for git itself, such as `-c KEY=VALUE`.
    git_opts: Words,
}

impl Opts {
    pub fn line(&self, subcommand: &str) -> Vec<String> {
        [&self.git_opts.0[..], &[subcommand.into()], &self.opts.0].concat()
    }
}

#[derive(Arguments)]
pub struct Reporting {
    /// Not used: a failure is always an error.
    _ignore_retcode: bool,
    /// Only UTF-8.
    _output_encoding: Utf8,
}

pub struct Words(pub Vec<String>);

impl FromValue for Words {
    fn type_name() -> String {
        Vec::<String>::type_name()
    }

    fn from_value(value: Value) -> Result<Self> {
        match value.as_str() {
            Some(text) => shlex::split(text).context("has unbalanced quotes"),
            None => Vec::from_value(value),
        }
        .map(Self)
    }

    fn absent() -> Option<Value> {
        Some(Value::Null)
    }
}

/// A list, or text with commas between its items.
pub struct Commas(pub Vec<String>);

impl FromValue for Commas {
    fn type_name() -> String {
        "a list, or text with commas".into()
    }

    fn from_value(value: Value) -> Result<Self> {
        match value.as_str() {
            Some(text) => Ok(Self(text.split(',').map(Into::into).collect())),
            None => Vec::from_value(value).map(Self),
        }
    }
}

pub struct Utf8;

impl FromValue for Utf8 {
    fn type_name() -> String {
        "utf-8".into()
    }

    fn from_value(value: Value) -> Result<Self> {
        let name = value.to_string().to_lowercase();
        ensure!(matches!(name.as_str(), "none" | "utf-8" | "utf8"), "can only be utf-8");
        Ok(Self)
    }

    fn absent() -> Option<Value> {
        Some(Value::Null)
    }
}

/// A revision, a ref or a remote: text that git cannot take for an option.
#[derive(Clone)]
pub struct Name(pub String);

impl FromValue for Name {
    fn type_name() -> String {
        String::type_name()
    }

    fn from_value(value: Value) -> Result<Self> {
        let name = String::from_value(value)?.trim().to_owned();
        ensure!(!name.is_empty() && !name.starts_with('-'), "cannot be empty or start with '-'");
        Ok(Self(name))
    }
}

impl AsRef<str> for Name {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

#[derive(Clone)]
pub struct Repo {
    pub directory: String,
    pub user: Option<String>,
    variables: Vec<(String, String)>,
}

impl Repo {
    /// The repository that `directory` is in.
    pub fn around(directory: &str, who: &Who) -> Result<Self> {
        let user = who.user.clone().filter(|user| !user.is_empty());
        let directory = expand_home(directory, user.as_deref())?;
        ensure!(directory.starts_with('/'), "'{directory}' is not an absolute path");
        let repo = Self { directory, user, variables: process::variables() };
        Ok(repo.with("GIT_TERMINAL_PROMPT", "0").with("GIT_OPTIONAL_LOCKS", "0"))
    }

    /// The repository in `directory` itself. If that is damaged, one above it is left alone.
    pub fn at(directory: &str, who: &Who) -> Result<Self> {
        let repo = Self::around(directory, who)?;
        let real = fs::real_path(&repo.directory)?;
        Ok(repo.with("GIT_CEILING_DIRECTORIES", fs::parent(&real).unwrap_or("/")))
    }

    /// For commands that need no repository, or make one.
    pub fn outside(&self) -> Self {
        Self { directory: "/".into(), ..self.clone() }
    }

    pub fn with(mut self, name: &str, value: &str) -> Self {
        self.variables.retain(|(other, _)| other != name);
        self.variables.push((name.into(), value.into()));
        self
    }

    pub fn output(&self, arguments: &[impl AsRef<str>]) -> Result<Output> {
        let command = Command::new(["git"]).args(arguments).directory(self.directory.as_str());
        let set =
            |command: Command, (name, value): &(String, String)| command.variable(name, value);
        self.variables.iter().fold(command, set).user(self.user.as_deref()).output()
    }

    pub fn checked(&self, arguments: &[impl AsRef<str>]) -> Result<Output> {
        let output = self.output(arguments)?;
        if output.succeeded() { Ok(output) } else { Err(failure(arguments, &output)) }
    }

    /// Standard output, without its last newline.
    pub fn run(&self, arguments: &[impl AsRef<str>]) -> Result<String> {
        Ok(self.checked(arguments)?.stdout_text().trim_end().into())
    }

    /// As [`Self::run`], for a command whose status 1 means "no" or "there is none".
    pub fn ask(&self, arguments: &[impl AsRef<str>]) -> Result<Option<String>> {
        let output = self.output(arguments)?;
        match output.status {
            0 => Ok(Some(output.stdout_text().trim_end_matches('\n').into())),
            1 => Ok(None),
            _ => Err(failure(arguments, &output)),
        }
    }

    /// The full id of a commit, if the repository has it.
    pub fn commit(&self, revision: &str) -> Result<Option<String>> {
        self.ask(&["rev-parse", "--quiet", "--verify", &format!("{revision}^{{commit}}")])
    }

    /// None if HEAD is detached.
    pub fn branch(&self) -> Result<Option<String>> {
        let full = self.ask(&["symbolic-ref", "--quiet", "HEAD"])?;
        Ok(full.and_then(|full| full.strip_prefix("refs/heads/").map(Into::into)))
    }

    /// The names below `refs/KIND/`.
    pub fn refs(&self, kind: &str) -> Result<Vec<String>> {
        let pattern = format!("refs/{kind}/");
        let names = self.run(&["for-each-ref", "--format=%(refname:strip=2)", &pattern])?;
        Ok(names.lines().map(Into::into).collect())
    }

    /// Each remote's `fetch` and `push` URL.
    pub fn remotes(&self) -> Result<BTreeMap<String, BTreeMap<String, String>>> {
        let mut remotes = BTreeMap::<_, BTreeMap<_, _>>::new();
        for line in self.run(&["remote", "--verbose"])?.lines() {
            let Some((name, rest)) = line.split_once('\t') else { continue };
            for purpose in ["fetch", "push"] {
                if let Some((url, _)) = rest.rsplit_once(&format!(" ({purpose})")) {
                    remotes.entry(name.into()).or_default().insert(purpose.into(), url.into());
                }
            }
        }
        Ok(remotes)
    }

    /// A remote's URL as the config has it, before any `insteadOf`.
    pub fn remote_url(&self, remote: &str) -> Result<Option<String>> {
        let key = format!("remote.{remote}.url");
        let urls = self.ask(&["config", "--null", "--local", "--get-all", "--", &key])?;
        Ok(urls.and_then(|urls| urls.split('\0').next().map(Into::into)))
    }

    pub fn set_remote_url(&self, remote: &str, url: &str) -> Result<()> {
        let verb = if self.remote_url(remote)?.is_some() { "set-url" } else { "add" };
        self.run(&["remote", verb, "--", remote, url]).map(drop)
    }

    pub fn has_edits(&self) -> Result<bool> {
        Ok(!self.run(&["status", "--porcelain", "--untracked-files=no"])?.is_empty())
    }

    /// Whether `revision` has a commit that none of `others` has.
    pub fn has_own_commits(&self, revision: &str, others: &[&str]) -> Result<bool> {
        let line = [&["rev-list", "--max-count=1", revision, "--not"], others, &["--"]].concat();
        Ok(!self.run(&line)?.is_empty())
    }

    pub fn init(&self, mut line: Vec<String>, layout: &Layout, bare: bool) -> Result<String> {
        line.extend(bare.then(|| "--bare".into()));
        line.extend(layout.template.iter().map(|path| format!("--template={path}")));
        line.extend(
            layout.separate_git_dir.iter().map(|path| format!("--separate-git-dir={path}")),
        );
        line.extend(layout.shared.iter().map(|shared| match shared {
            Value::Int(octal_digits) => format!("--shared=0{octal_digits}"),
            word => format!("--shared={word}").to_lowercase(),
        }));
        line.extend(["--".into(), self.directory.clone()]);
        self.outside().run(&line)
    }
}

#[derive(Arguments)]
pub struct Layout {
    /// A directory whose files start off the repository's own.
    pub template: Option<String>,
    /// Where to keep the repository, in place of `.git`.
    pub separate_git_dir: Option<String>,
    /// Who else may write: `group`, `all`, `umask` or a mode.
    shared: Option<Value>,
}

pub fn failure(arguments: &[impl AsRef<str>], output: &Output) -> Error {
    let line = arguments.iter().map(AsRef::as_ref).collect::<Vec<_>>().join(" ");
    Error::failed(redact(&format!("Command 'git {line}' failed: {}", output.complaint())))
}

pub fn expand_home(path: &str, user: Option<&str>) -> Result<String> {
    let Some(rest) = path.strip_prefix('~') else { return Ok(path.into()) };
    let (named, below) = rest.split_once('/').unwrap_or((rest, ""));
    let account = match Some(named).filter(|name| !name.is_empty()).or(user) {
        Some(name) => accounts::user(name)?,
        None => accounts::user_by_id(accounts::own_ids().0)?,
    };
    Ok(fs::join(&account.context(format_args!("there is no home for {path}"))?.home, below))
}
