//! The functions that change a repository without reaching another.

use std::collections::BTreeMap;

use salt::prelude::*;

use crate::remote::{Keys, Login, Remote, redact};
use crate::repo::{Layout, Name, Opts, Repo, Reporting, Who};

fn run<T: AsRef<str>>(
    repo: &Repo,
    mut line: Vec<String>,
    rest: impl IntoIterator<Item = T>,
) -> Result<String> {
    line.extend(rest.into_iter().map(|word| word.as_ref().into()));
    repo.run(&line)
}

/// Stages a file, and gives git's output.
#[salt::function]
pub fn add(
    /// A directory in the repository.
    cwd: String,
    /// The file or directory.
    filename: String,
    opts: Opts,
    who: Who,
    _reporting: Reporting,
) -> Result<String> {
    run(&Repo::around(&cwd, &who)?, opts.line("add"), ["--verbose", "--", &filename])
}

/// Removes a file and stages that, and gives git's output.
#[salt::function]
pub fn rm(
    /// A directory in the repository.
    cwd: String,
    /// The file or directory.
    filename: String,
    opts: Opts,
    who: Who,
    _reporting: Reporting,
) -> Result<String> {
    run(&Repo::around(&cwd, &who)?, opts.line("rm"), ["--", &filename])
}

/// Runs `git branch`.
#[salt::function]
pub fn branch(
    /// A directory in the repository.
    cwd: String,
    /// The branch.
    name: Option<Name>,
    opts: Opts,
    who: Who,
    _reporting: Reporting,
) -> Result<bool> {
    run(&Repo::around(&cwd, &who)?, opts.line("branch"), name).map(|_| true)
}

/// Runs `git checkout`, and gives its output.
#[salt::function]
pub fn checkout(
    /// A directory in the repository.
    cwd: String,
    /// The branch or revision.
    rev: Option<Name>,
    /// Discards uncommitted changes.
    force: bool,
    opts: Opts,
    who: Who,
    _reporting: Reporting,
) -> Result<String> {
    ensure!(
        rev.is_some() || opts.opts.0.iter().any(|word| word == "-b" || word == "-B"),
        "'rev' argument is required unless -b or -B in opts"
    );
    let mut line = opts.line("checkout");
    line.extend(force.then(|| "--force".into()).into_iter().chain(rev.map(|rev| rev.0)));
    let output = Repo::around(&cwd, &who)?.checked(&line)?;
    Ok((output.stderr_text() + &output.stdout_text()).trim_end().into())
}

/// Commits what is staged, and gives git's output.
#[salt::function]
pub fn commit(
    /// A directory in the repository.
    cwd: String,
    /// The commit's message.
    message: String,
    opts: Opts,
    who: Who,
    /// Commits this file alone.
    filename: Option<String>,
    _reporting: Reporting,
) -> Result<String> {
    let rest = ["-m", &message, "--"].into_iter().chain(filename.as_deref());
    run(&Repo::around(&cwd, &who)?, opts.line("commit"), rest)
}

/// Makes a repository, and gives git's output.
#[salt::function]
pub fn init(
    /// The directory.
    cwd: String,
    /// Makes one without a checkout.
    bare: bool,
    layout: Layout,
    opts: Opts,
    who: Who,
    _reporting: Reporting,
) -> Result<String> {
    Repo::around(&cwd, &who)?.init(opts.line("init"), &layout, bare)
}

/// Runs `git merge`, and gives its output.
#[salt::function]
pub fn merge(
    /// A directory in the repository.
    cwd: String,
    /// What to merge. The default is the upstream branch.
    rev: Option<Name>,
    opts: Opts,
    who: Who,
    keys: Keys,
    _reporting: Reporting,
) -> Result<String> {
    let mut line = opts.line("merge");
    line.extend(rev.map(|rev| rev.0));
    let output = Remote::configured(keys, None)?.run(&Repo::around(&cwd, &who)?, &line)?;
    Ok(output.stdout_text().trim_end().into())
}

/// Runs `git reset`, and gives its output.
#[salt::function]
pub fn reset(
    /// A directory in the repository.
    cwd: String,
    opts: Opts,
    who: Who,
    keys: Keys,
    _reporting: Reporting,
) -> Result<String> {
    let repo = Repo::around(&cwd, &who)?;
    let output = Remote::configured(keys, None)?.run(&repo, &opts.line("reset"))?;
    Ok(output.stdout_text().trim_end().into())
}

/// Sets a remote's URLs, and gives them. It refuses credentials, which git would keep in the clear.
#[salt::function]
pub fn remote_set(
    /// A directory in the repository.
    cwd: String,
    /// The URL.
    url: String,
    /// The remote's name.
    #[default("origin")]
    remote: Name,
    who: Who,
    login: Login,
    /// Another URL to push to.
    push_url: Option<String>,
    _reporting: Reporting,
) -> Result<Option<BTreeMap<String, String>>> {
    let plain = |url: &str, login| {
        let remote = Remote::new(url, Keys { identity: Vec::new() }, login, None)?;
        ensure!(
            !remote.has_credentials(),
            "git would keep the credentials of {} in the clear\n\
             hint: give them to git.latest or git.clone, or set up a credential helper",
            redact(url)
        );
        Ok(remote.url)
    };
    let url = plain(&url, login)?;
    let push_url = push_url.map(|url| plain(&url, Login::default())).transpose()?;
    let repo = Repo::around(&cwd, &who)?;
    repo.set_remote_url(&remote.0, &url)?;
    if let Some(push_url) = push_url {
        repo.run(&["remote", "set-url", "--push", "--", &remote.0, &push_url])?;
    }
    Ok(repo.remotes()?.remove(&remote.0))
}

/// Makes a tag, or with the option `-d` deletes one, and gives git's output.
#[salt::function]
pub fn tag(
    /// A directory in the repository.
    cwd: String,
    /// The tag.
    name: Name,
    /// The revision to tag.
    #[default("HEAD")]
    r#ref: Name,
    /// Makes an annotated tag with this message.
    message: Option<String>,
    opts: Opts,
    who: Who,
    _reporting: Reporting,
) -> Result<String> {
    let deletes = opts.opts.0.iter().any(|word| word == "-d" || word == "--delete");
    let message = message.into_iter().flat_map(|message| ["-m".into(), message]);
    let rest = message.chain([name.0]).chain((!deletes).then_some(r#ref.0));
    run(&Repo::around(&cwd, &who)?, opts.line("tag"), rest)
}
