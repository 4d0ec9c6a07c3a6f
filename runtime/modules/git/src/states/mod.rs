//! The states, and what those that work in several steps share.

pub mod config;
pub mod detached;
pub mod latest;
mod revision;
pub mod simple;
mod update;

use std::fmt::Display;

use salt::prelude::*;
use salt::{Verdict, fs, job};

use crate::remote::{Remote, redact};
use crate::repo::Repo;

/// The steps taken so far, or in a dry run the steps that would be. A failure keeps them in view.
#[derive(Default)]
struct Progress {
    steps: Vec<String>,
    changes: Map,
    /// A dry run cannot tell what would change.
    is_uncertain: bool,
}

impl Progress {
    /// `work` gives the comment for when nothing changes.
    fn track(work: impl FnOnce(&mut Self) -> Result<String>) -> Outcome {
        let mut progress = Self::default();
        let result = work(&mut progress);
        let Self { steps, changes, is_uncertain } = progress;
        let told = steps.join(". ") + if steps.len() > 1 { "." } else { "" };
        let noting = |comment: String, heading| match told.is_empty() {
            true => comment,
            false => format!("{comment}\n\n{heading}: {told}"),
        };
        let is_changed = is_uncertain || !changes.is_empty();
        let outcome = match (result, job::is_dry_run()) {
            (Err(error), true) => return Outcome::failed(error),
            (Err(error), false) => Outcome::failed(noting(error.message, "Changes already made")),
            (Ok(_), true) if is_changed => Outcome::new(Verdict::Pending, &told),
            (Ok(_), false) if is_changed => Outcome::new(Verdict::Succeeded, &told),
            (Ok(same), true) => Outcome::unchanged(noting(same, "Changes that would be made")),
            (Ok(same), false) => Outcome::unchanged(noting(same, "Changes made")),
        };
        outcome.with_changes(changes)
    }

    /// Takes a step, unless this is a dry run. It is told as "SUBJECT was DONE".
    fn step<T>(
        &mut self,
        subject: impl Display,
        done: impl Display,
        take: impl FnOnce() -> Result<T>,
    ) -> Result<()> {
        let tense = if job::is_dry_run() { "would be" } else { take().map(|_| "was")? };
        self.steps.push(format!("{subject} {tense} {done}"));
        Ok(())
    }

    /// Clones into a directory that is missing or empty, or that `force_clone` lets it empty.
    fn clone(&mut self, repo: &Repo, remote: &Remote, options: &[&str], force: bool) -> Result<()> {
        let target = &repo.directory;
        ensure!(
            !fs::is_file(target)?,
            "Target '{target}' exists and is a regular file, cannot proceed"
        );
        if force && fs::is_directory(target)? {
            self.step(format_args!("Target directory {target}"), "emptied", || {
                // Nothing is removed for the sake of a repository that is not there.
                remote.run(&repo.outside(), &["ls-remote", &remote.url, "HEAD"])?;
                empty(target)
            })?;
            self.changes.insert("forced clone", true);
        } else {
            ensure!(
                is_vacant(target)?,
                "Target '{target}' exists, is non-empty and is not a git repository\n\
                 hint: 'force_clone' removes what is in it"
            );
        }
        self.step(
            format_args!("Repository {}", remote.url),
            format_args!("cloned to {target}"),
            || remote.clone_to(repo, &[&["clone"], options].concat()).context("Clone failed"),
        )
    }

    /// Gives a remote its URL. True if the repository had no such remote.
    fn point(&mut self, repo: &Repo, name: &str, url: &str) -> Result<bool> {
        let old = repo.remote_url(name)?;
        if old.as_deref() != Some(url) {
            let done = match &old {
                Some(old) => format!("changed from {} to {url}", redact(old)),
                None => format!("set to {url}"),
            };
            self.step(format_args!("Remote '{name}'"), done, || repo.set_remote_url(name, url))?;
        }
        Ok(old.is_none())
    }
}

fn has_checkout(directory: &str) -> Result<bool> {
    Ok(fs::is_directory(directory)? && fs::exists(&fs::join(directory, ".git"))?)
}

fn has_bare_repository(directory: &str) -> Result<bool> {
    Ok(fs::is_directory(directory)?
        && fs::is_file(&fs::join(directory, "HEAD"))?
        && fs::is_directory(&fs::join(directory, "refs"))?)
}

fn is_vacant(directory: &str) -> Result<bool> {
    Ok(!fs::exists(directory)? || fs::list_directory(directory)?.is_empty())
}

fn empty(directory: &str) -> Result<()> {
    ensure!(fs::real_path(directory)? != "/", "the root directory cannot be emptied");
    let entries = fs::list_directory(directory)?;
    entries.iter().try_for_each(|entry| fs::remove_tree(&fs::join(directory, &entry.name)))
}

/// Fails if checking out `next` would leave commits that only a detached HEAD leads to.
fn check_head_is_kept(repo: &Repo, next: &str) -> Result<()> {
    let others = ["--branches", "--tags", "--remotes", next];
    ensure!(
        repo.branch()?.is_some() || !repo.has_own_commits("HEAD", &others)?,
        "The detached HEAD of {} has commits that are on no branch\n\
         hint: put them on a branch, or let a state's 'force_checkout' leave them behind",
        repo.directory
    );
    Ok(())
}

/// Git overwrites ignored files unless it is told not to.
fn checkout_flag(force: bool) -> &'static str {
    if force { "--force" } else { "--no-overwrite-ignore" }
}

fn short(id: &str) -> &str {
    id.get(..7).unwrap_or(id)
}

fn is_commit_id(revision: &str) -> bool {
    (4..=64).contains(&revision.len()) && revision.bytes().all(|byte| byte.is_ascii_hexdigit())
}
