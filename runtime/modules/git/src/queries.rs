//! The functions that only look at a repository.

use std::collections::BTreeMap;

use salt::fs;
use salt::prelude::*;
use salt::process::Command;

use crate::remote::redact;
use crate::repo::{Commas, Name, Opts, Repo, Reporting, Utf8, Who};

/// The branch that is checked out, or `HEAD` if there is none.
#[salt::function]
pub fn current_branch(
    /// A directory in the repository.
    cwd: String,
    who: Who,
    _reporting: Reporting,
) -> Result<String> {
    Ok(Repo::around(&cwd, &who)?.branch()?.unwrap_or_else(|| "HEAD".into()))
}

/// Names a commit after the nearest annotated tag, or else by its short id.
#[salt::function]
pub fn describe(
    /// A directory in the repository.
    cwd: String,
    /// The commit.
    #[default("HEAD")]
    rev: Name,
    who: Who,
    _reporting: Reporting,
) -> Result<String> {
    Repo::around(&cwd, &who)?.run(&["describe", "--always", &rev.0])
}

/// The output of `git diff`.
#[salt::function]
pub fn diff(
    /// A directory in the repository.
    cwd: String,
    /// The revision to compare from.
    item1: Option<Name>,
    /// The revision to compare to.
    item2: Option<Name>,
    opts: Opts,
    who: Who,
    /// Compares two paths, which need not be in a repository.
    no_index: bool,
    /// Compares what is staged.
    cached: bool,
    /// The only paths to compare.
    paths: Option<Commas>,
    /// Only UTF-8.
    _output_encoding: Utf8,
) -> Result<String> {
    let mut line = opts.line("diff");
    line.extend(no_index.then(|| "--no-index".into()));
    line.extend(cached.then(|| "--cached".into()));
    line.extend(item1.into_iter().chain(item2).map(|item| item.0));
    line.extend(paths.into_iter().flat_map(|paths| [vec!["--".into()], paths.0].concat()));
    let output = Repo::around(&cwd, &who)?.output(&line)?;
    ensure!(
        output.succeeded() || output.status == 1 && !output.stdout.is_empty(),
        "{}",
        crate::repo::failure(&line, &output)
    );
    Ok(output.stdout_text().trim_end().into())
}

/// Whether a directory is in a checkout that `git worktree add` made.
#[salt::function]
pub fn is_worktree(
    /// A directory in the repository.
    cwd: String,
    who: Who,
    /// Only UTF-8.
    _output_encoding: Utf8,
) -> Result<bool> {
    let repo = Repo::around(&cwd, &who)?;
    if !fs::is_directory(&repo.directory)? {
        return Ok(false);
    }
    let output = repo.output(&["rev-parse", "--absolute-git-dir"])?;
    Ok(output.succeeded() && fs::is_file(&fs::join(output.stdout_text().trim_end(), "commondir"))?)
}

/// The names of the branches.
#[salt::function]
pub fn list_branches(
    /// A directory in the repository.
    cwd: String,
    /// Those of the remotes, in place of the local ones.
    remote: bool,
    who: Who,
    _reporting: Reporting,
) -> Result<Vec<String>> {
    Repo::around(&cwd, &who)?.refs(if remote { "remotes" } else { "heads" })
}

/// The names of the tags.
#[salt::function]
pub fn list_tags(
    /// A directory in the repository.
    cwd: String,
    who: Who,
    _reporting: Reporting,
) -> Result<Vec<String>> {
    Repo::around(&cwd, &who)?.refs("tags")
}

/// The `fetch` and `push` URLs of each remote.
#[salt::function]
pub fn remotes(
    /// A directory in the repository.
    cwd: String,
    who: Who,
    /// Hides users and passwords.
    #[default(true)]
    redact_auth: bool,
    _reporting: Reporting,
) -> Result<BTreeMap<String, BTreeMap<String, String>>> {
    let mut remotes = Repo::around(&cwd, &who)?.remotes()?;
    if redact_auth {
        remotes.values_mut().flat_map(BTreeMap::values_mut).for_each(|url| *url = redact(url));
    }
    Ok(remotes)
}

/// The `fetch` and `push` URLs of one remote.
#[salt::function]
pub fn remote_get(
    /// A directory in the repository.
    cwd: String,
    /// The remote's name.
    #[default("origin")]
    remote: String,
    who: Who,
    /// Hides users and passwords.
    #[default(true)]
    redact_auth: bool,
    reporting: Reporting,
) -> Result<BTreeMap<String, String>> {
    (remotes(cwd.clone(), who, redact_auth, reporting)?.remove(&remote))
        .context(format_args!("Remote '{remote}' not present in git checkout located at {cwd}"))
}

/// The output of `git rev-parse`.
#[salt::function]
pub fn rev_parse(
    /// A directory in the repository.
    cwd: String,
    /// The revision.
    rev: Option<Name>,
    opts: Opts,
    who: Who,
    _reporting: Reporting,
) -> Result<String> {
    let mut line = opts.line("rev-parse");
    line.extend(rev.map(|rev| rev.0));
    Repo::around(&cwd, &who)?.run(&line)
}

/// The id of a revision.
#[salt::function]
pub fn revision(
    /// A directory in the repository.
    cwd: String,
    /// The revision.
    #[default("HEAD")]
    rev: Name,
    /// Gives a short id.
    short: bool,
    who: Who,
    _reporting: Reporting,
) -> Result<String> {
    let form = if short { "--short" } else { "--verify" };
    Repo::around(&cwd, &who)?.run(&["rev-parse", form, &rev.0])
}

/// The files that are `modified`, `new`, `deleted` or `untracked`; others go by git's letters.
#[salt::function]
pub fn status(
    /// A directory in the repository.
    cwd: String,
    who: Who,
    _reporting: Reporting,
) -> Result<BTreeMap<String, Vec<String>>> {
    let output = Repo::around(&cwd, &who)?.run(&["status", "-z", "--porcelain"])?;
    let mut files = BTreeMap::<String, Vec<String>>::new();
    let mut records = output.split('\0');
    while let Some((letters, path)) = records.next().and_then(|record| record.split_at_checked(3)) {
        if letters.contains(['R', 'C']) {
            // The path that it was renamed or copied from.
            records.next();
        }
        let state = match letters.trim() {
            "M" => "modified",
            "A" => "new",
            "D" => "deleted",
            "??" => "untracked",
            other => other,
        };
        files.entry(state.into()).or_default().push(path.into());
    }
    Ok(files)
}

/// The version of git.
#[salt::function]
pub fn version(
    /// Gives a list of its parts.
    versioninfo: bool,
) -> Result<Value> {
    let output = Command::new(["git", "--version"]).run()?;
    let version = output.split_whitespace().nth(2).context("git gave no version")?;
    let part = |part: &str| Value::parse_integer(part).unwrap_or_else(|| part.into());
    Ok(if versioninfo { version.split('.').map(part).collect() } else { version.into() })
}
