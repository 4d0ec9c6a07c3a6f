//! The state `git.detached`.

use salt::job;
use salt::prelude::*;

use super::{Progress, check_head_is_kept, checkout_flag, has_checkout, is_commit_id};
use crate::remote::{Keys, Login, Remote};
use crate::repo::{Name, Repo, Utf8, Who};

#[derive(Arguments)]
pub struct Wanted {
    /// The remote branch, tag or commit.
    rev: Name,
    /// The directory of the clone.
    target: String,
    /// The remote's name.
    #[default("origin")]
    remote: Name,
    who: Who,
    /// Empties a `target` that is not a repository.
    force_clone: bool,
    /// Discards uncommitted changes that are in the way, and commits that are on no branch.
    force_checkout: bool,
    /// False uses only what has been fetched before.
    #[default(true)]
    fetch_remote: bool,
    /// Always discards uncommitted changes.
    hard_reset: bool,
    /// Updates the submodules too.
    submodules: bool,
    /// Only UTF-8.
    _output_encoding: Utf8,
    /// The environment of the running state.
    __env__: Option<String>,
}

/// Keeps a clone at a revision, on no branch.
#[salt::function]
pub fn detached(
    /// The repository's URL.
    name: String,
    wanted: Wanted,
    keys: Keys,
    login: Login,
) -> Result<Outcome> {
    let repo = Repo::at(&wanted.target, &wanted.who)?;
    let remote = Remote::new(&name, keys, login, wanted.__env__.clone())?;
    Ok(Progress::track(|progress| {
        wanted.reach(&repo, &remote, progress)?;
        Ok("Already checked out at correct revision".into())
    }))
}

impl Wanted {
    fn reach(&self, repo: &Repo, remote: &Remote, progress: &mut Progress) -> Result<()> {
        let (rev, remote_name) = (&self.rev.0, &self.remote.0);
        let is_new = !has_checkout(&repo.directory)?;
        let mut must_fetch = false;
        if is_new {
            progress.clone(repo, remote, &["--origin", remote_name], self.force_clone)?;
        } else {
            progress.point(repo, remote_name, &remote.url)?;
            must_fetch = self.fetch_remote && !(is_commit_id(rev) && repo.commit(rev)?.is_some());
        }
        let old = if is_new { None } else { repo.commit("HEAD")? };
        // A commit that the remote's rewritten history drops is no local work.
        let was_fetched =
            old.is_some() && !repo.has_own_commits("HEAD", &["--remotes", "--tags"])?;
        if must_fetch {
            let branches = format!("+refs/heads/*:refs/remotes/{remote_name}/*");
            let line = ["fetch", remote_name, &branches, "+refs/tags/*:refs/tags/*"];
            let fetch = || remote.run(repo, &line).context("Fetch failed");
            progress.step(format_args!("Remote '{remote_name}'"), "fetched", fetch)?;
        }
        if job::is_dry_run() && (is_new || must_fetch) {
            progress.is_uncertain = true;
            return Ok(());
        }
        let new = self.find(repo)?;
        if self.hard_reset && repo.has_edits()? {
            progress.step("Repository", "reset to HEAD", || repo.run(&["reset", "--hard"]))?;
            progress.changes.insert("forced update", true);
        }
        if old.as_ref() != Some(&new) {
            if !self.force_checkout && old.is_some() && !was_fetched {
                check_head_is_kept(repo, &new)?;
            }
            let line = ["checkout", checkout_flag(self.force_checkout), "--detach", &new, "--"];
            let done = format!("checked out at {}", repo.directory);
            progress.step(format_args!("Commit ID {new}"), done, || repo.run(&line))?;
            progress.changes.insert("HEAD", map! { "old" => old, "new" => new });
        }
        if self.submodules && !job::is_dry_run() {
            remote.update_submodules(repo)?;
        }
        Ok(())
    }

    fn find(&self, repo: &Repo) -> Result<String> {
        let (rev, remote) = (&self.rev.0, &self.remote.0);
        let names = [format!("refs/remotes/{remote}/{rev}"), format!("refs/tags/{rev}")];
        for name in names.iter().chain(is_commit_id(rev).then_some(rev)) {
            if let Some(id) = repo.commit(name)? {
                return Ok(id);
            }
        }
        bail!("Revision '{rev}' does not exist")
    }
}
