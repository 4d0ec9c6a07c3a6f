//! The state `git.latest`: its arguments, and the first clone.

use salt::job;
use salt::prelude::*;

use super::revision::{Kind, Revision};
use super::update::Update;
use super::{Progress, has_bare_repository, has_checkout};
use crate::remote::{Keys, Login, Remote};
use crate::repo::{Name, Repo, Utf8, Who};

salt::choice! {
    pub enum Reset { Never = "false", Always = "true", OnRemoteChanges = "remote-changes" }
}

#[derive(Arguments)]
pub struct Wanted {
    /// The directory of the clone.
    target: String,
    /// The remote branch, tag or commit.
    #[default("HEAD")]
    rev: Name,
    /// The local branch to put it on. The default is the one that is checked out.
    pub branch: Option<Name>,
    who: Who,
    /// False only fetches.
    #[default(true)]
    pub update_head: bool,
    /// Discards uncommitted changes in order to change branch.
    pub force_checkout: bool,
    /// Empties a `target` that is not a repository.
    force_clone: bool,
    /// Fetches branches whose history was rewritten.
    pub force_fetch: bool,
    /// Discards local commits and uncommitted changes; for `remote-changes`, only if `rev` differs.
    #[default(false)]
    pub force_reset: Reset,
    /// Updates the submodules too.
    pub submodules: bool,
    /// Keeps a repository without a checkout.
    bare: bool,
    /// Keeps a bare copy of every ref.
    mirror: bool,
    /// The remote's name.
    #[default("origin")]
    pub remote: Name,
    /// Fetches every tag.
    #[default(true)]
    pub fetch_tags: bool,
    /// Deletes tags that the remote lacks, unless that would lose a commit.
    #[default(true)]
    pub sync_tags: bool,
    /// Clones only this many commits. `rev` must be a branch or a tag.
    depth: Option<u32>,
    /// A pattern for the branches to fetch.
    #[default("*")]
    pub refspec_branch: String,
    /// A pattern for the tags to fetch.
    #[default("*")]
    pub refspec_tag: String,
    /// Only UTF-8.
    _output_encoding: Utf8,
    /// The environment of the running state.
    __env__: Option<String>,
}

/// Keeps a clone at the newest commit of a branch, or at a tag or a commit.
///
/// It only moves forwards and keeps local work, unless an option that starts with `force_` is given.
#[salt::function]
pub fn latest(
    /// The repository's URL.
    name: String,
    wanted: Wanted,
    keys: Keys,
    login: Login,
) -> Result<Outcome> {
    let repo = Repo::at(&wanted.target, &wanted.who)?;
    let remote = Remote::new(&name, keys, login, wanted.__env__.clone())?;
    let is_bare = wanted.bare || wanted.mirror;
    ensure!(
        !is_bare || wanted.rev.0 == "HEAD",
        "'rev' is not compatible with the 'mirror' and 'bare' arguments"
    );
    Ok(Progress::track(|progress| {
        let target = &repo.directory;
        let up_to_date = format!("Repository {target} is up-to-date");
        if job::is_dry_run() && remote.lends_key(&repo) {
            progress.is_uncertain = true;
            return progress
                .step(&remote.url, "checked for changes", || Ok(()))
                .map(|()| up_to_date);
        }
        let refs = (remote.list(&repo.outside(), &["ls-remote", &remote.url]))
            .context("Failed to check remote refs")?;
        let revision = match is_bare {
            true => None,
            false => Revision::find(&wanted.rev.0, &wanted.remote.0, &refs)?,
        };
        let is_named = |revision: &Revision| matches!(revision.kind, Kind::Branch | Kind::Tag);
        ensure!(
            wanted.depth.is_none() || revision.as_ref().is_some_and(is_named),
            "When 'depth' is used, 'rev' must be set to the name of a branch or tag on the remote \
             repository"
        );
        if !(if is_bare { has_bare_repository(target)? } else { has_checkout(target)? }) {
            return wanted.first_clone(&repo, &remote, revision, progress).map(|()| up_to_date);
        }
        let head = repo.commit("HEAD")?;
        ensure!(
            is_bare || revision.is_some() || head.is_none(),
            "Remote repository is empty, cannot update from a non-empty to an empty repository"
        );
        if progress.point(&repo, &wanted.remote.0, &remote.url)? {
            progress.changes.insert("new", format!("{} => {}", remote.url, wanted.remote.0));
        }
        let update = Update { wanted: &wanted, repo: &repo, remote: &remote, refs: &refs, head };
        match revision {
            Some(revision) => Ok(up_to_date + update.checkout(&revision, progress)?),
            None if is_bare => update.bare(wanted.mirror, progress).map(|()| up_to_date),
            None => Ok(up_to_date),
        }
    }))
}

impl Wanted {
    fn first_clone(
        &self,
        repo: &Repo,
        remote: &Remote,
        revision: Option<Revision>,
        progress: &mut Progress,
    ) -> Result<()> {
        let depth = self.depth.map(|depth| depth.to_string());
        let mut options = Vec::new();
        options.extend(self.mirror.then_some("--mirror").or(self.bare.then_some("--bare")));
        if self.remote.0 != "origin" {
            options.extend(["--origin", &self.remote.0]);
        }
        options.extend(depth.iter().flat_map(|depth| ["--depth", depth, "--branch", &self.rev.0]));
        progress.clone(repo, remote, &options, self.force_clone)?;
        progress.changes.insert("new", format!("{} => {}", remote.url, repo.directory));
        if job::is_dry_run() {
            return Ok(());
        }
        if let Some(revision) = revision {
            let id = (repo.commit(&revision.id)?)
                .context(format_args!("Revision '{}' does not exist in clone", revision.name))?;
            if let Some(Name(branch)) = &self.branch {
                let done = format!("checked out, with {} as a starting point", revision.location());
                let checkout = || repo.run(&["checkout", "-B", branch, &id, "--"]);
                progress.step(format_args!("Branch '{branch}'"), done, checkout)?;
            } else if !revision.is(repo.commit("HEAD")?.as_deref()) {
                let done = format!("reset to {}", revision.location());
                progress.step("Repository", done, || repo.run(&["reset", "--hard", &id, "--"]))?;
            }
            if let Some(branch) = repo.branch()? {
                revision.track(repo, &branch, progress)?;
            }
            if self.submodules {
                remote.update_submodules(repo)?;
            }
        }
        if let Some(new) = repo.commit("HEAD")? {
            progress.changes.insert("revision", map! { "old" => (), "new" => new });
        }
        Ok(())
    }
}
