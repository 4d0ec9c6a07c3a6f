//! `git.latest` on a clone that is already there.

use std::collections::BTreeSet;

use salt::prelude::*;
use salt::{glob, job};

use super::latest::{Reset, Wanted};
use super::revision::{Kind, Revision};
use super::{Progress, check_head_is_kept, checkout_flag, short};
use crate::remote::Remote;
use crate::repo::Repo;

pub struct Update<'a> {
    pub wanted: &'a Wanted,
    pub repo: &'a Repo,
    pub remote: &'a Remote,
    /// The remote's.
    pub refs: &'a Map,
    /// The commit that the clone was at to begin with.
    pub head: Option<String>,
}

impl Update<'_> {
    pub(super) fn bare(&self, is_mirror: bool, progress: &mut Progress) -> Result<()> {
        let Wanted { refspec_branch: branches, refspec_tag: tags, .. } = self.wanted;
        let mut patterns = vec![format!("refs/heads/{branches}")];
        patterns.extend(self.wanted.fetch_tags.then(|| format!("refs/tags/{tags}")));
        let (patterns, force) =
            if is_mirror { (vec!["refs/*".into()], "+") } else { (patterns, "") };
        let own = self.repo.run(&["for-each-ref", "--format=%(refname) %(objectname)"])?;
        let own: BTreeSet<_> = own.lines().collect();
        let is_stale = self.refs.iter().any(|(name, id)| {
            let name = name.to_string();
            patterns.iter().any(|pattern| glob::matches(pattern, &name))
                && !name.ends_with("^{}")
                && !own.contains(format!("{name} {id}").as_str())
        });
        if is_stale {
            let refspecs = patterns.iter().map(|pattern| format!("{force}{pattern}:{pattern}"));
            self.fetch(refspecs.collect(), progress)?;
            let foreseen = self.refs["HEAD"].as_str().map(Into::into);
            self.report_revision(foreseen, progress)?;
        }
        Ok(())
    }

    /// Gives what to add to the comment if the clone is up to date.
    pub(super) fn checkout(&self, revision: &Revision, progress: &mut Progress) -> Result<&str> {
        let Self { wanted, repo, .. } = self;
        let current = repo.branch()?;
        let switch_to = wanted.branch.as_ref().map(AsRef::as_ref);
        let switch_to = switch_to.filter(|branch| Some(*branch) != current.as_deref());
        let is_there = revision.is(self.head.as_deref());
        let has_edits = repo.has_edits()?;
        if is_there && has_edits && switch_to.is_none() && wanted.force_reset != Reset::Always {
            return Ok(", but with uncommitted changes. Set 'force_reset' to True to purge \
                       uncommitted changes.");
        }
        self.synchronize(revision, progress)?;
        if !is_there && !wanted.update_head && switch_to.is_none() {
            return Ok(", except for its HEAD, since update_head=False");
        }

        let base = match switch_to {
            Some(branch) => repo.commit(&format!("refs/heads/{branch}"))?,
            None => self.head.clone(),
        };
        // It is unknown only in a dry run, which does not fetch.
        let goal = repo.commit(&revision.id)?;
        let diverges = match (&base, &goal) {
            (Some(base), Some(goal)) => repo.has_own_commits(base, &[goal])?,
            _ => false,
        };
        ensure!(
            switch_to.is_none() || !has_edits || wanted.force_checkout,
            "Local branch '{}' has uncommitted changes. Set 'force_checkout' to True to discard \
             them and proceed.",
            current.as_deref().unwrap_or("HEAD")
        );
        let must_reset = diverges || has_edits && switch_to.is_none();
        ensure!(
            !must_reset || wanted.force_reset != Reset::Never,
            "Repository would be updated to {}, but {}. Set 'force_reset' to True to force this \
             update.",
            short(&revision.id),
            if diverges {
                "this is not a fast-forward merge"
            } else {
                "there are uncommitted changes"
            }
        );

        if let Some(branch) = switch_to {
            self.switch(branch, base.is_none().then_some(revision), progress)?;
        }
        let (id, location) = (revision.id.as_str(), revision.location());
        if must_reset {
            let reset = || repo.run(&["reset", "--hard", id, "--"]);
            progress.step("Repository", format_args!("hard-reset to {location}"), reset)?;
            progress.changes.insert("forced update", true);
        } else if !revision.is(base.as_deref()) && (base.is_some() || switch_to.is_none()) {
            let verb = if goal.is_some() { "fast-forwarded" } else { "updated" };
            progress.step("Repository", format_args!("{verb} to {location}"), || {
                match wanted.force_reset {
                    Reset::Never => repo.run(&["merge", "--ff-only", "--no-overwrite-ignore", id]),
                    _ => repo.run(&["reset", "--hard", id, "--"]),
                }
            })?;
        }
        self.report_revision(goal.or_else(|| Some(id.into())), progress)?;
        if let Some(branch) = switch_to.or(current.as_deref()) {
            revision.track(repo, branch, progress)?;
        }
        if wanted.submodules && !job::is_dry_run() {
            self.remote.update_submodules(repo)?;
        }
        Ok("")
    }

    /// Checks out a branch, which is new if it is given a start.
    fn switch(
        &self,
        branch: &str,
        start: Option<&Revision>,
        progress: &mut Progress,
    ) -> Result<()> {
        let force = self.wanted.force_checkout;
        let flag = checkout_flag(force);
        if !force && self.head.is_some() {
            check_head_is_kept(self.repo, "--branches")?;
        }
        progress.step(format_args!("Branch '{branch}'"), "checked out", || match start {
            Some(start) => self.repo.run(&["checkout", flag, "-b", branch, &start.id, "--"]),
            None => self.repo.run(&["checkout", flag, branch, "--"]),
        })
    }

    fn report_revision(&self, foreseen: Option<String>, progress: &mut Progress) -> Result<()> {
        let new = if job::is_dry_run() { foreseen } else { self.repo.commit("HEAD")? };
        if new != self.head {
            progress.changes.insert("revision", map! { "old" => self.head.clone(), "new" => new });
        }
        Ok(())
    }

    /// Fetches if the clone lacks the revision or a tag, and deletes the tags that the remote lacks.
    fn synchronize(&self, revision: &Revision, progress: &mut Progress) -> Result<()> {
        let Self { wanted, repo, .. } = self;
        let Revision { name, id, .. } = revision;
        let known = repo.commit(&match (&revision.kind, &revision.upstream) {
            (_, Some(upstream)) => format!("refs/remotes/{upstream}"),
            (Kind::Tag, _) => format!("refs/tags/{name}"),
            _ => id.clone(),
        })?;
        if let Some(known) =
            known.as_ref().filter(|known| revision.kind == Kind::Tag && *known != id)
        {
            ensure!(
                wanted.force_reset != Reset::Never || repo.commit(id)?.is_none(),
                "'{name}' is a tag, but the remote SHA1 for this tag ({}) doesn't match the local \
                 SHA1 ({}). Set 'force_reset' to True to force this update.",
                short(id),
                short(known)
            );
        }
        let own_tags = repo.refs("tags")?;
        let own_tags: BTreeSet<_> = own_tags.iter().map(String::as_str).collect();
        let tags = self.refs.keys().filter_map(|name| name.as_str()?.strip_prefix("refs/tags/"));
        let tags: BTreeSet<_> = tags.filter(|tag| !tag.ends_with("^{}")).collect();
        let is_wanted = |tag: &&str| wanted.fetch_tags && glob::matches(&wanted.refspec_tag, tag);
        let new_tags: Vec<_> = tags.difference(&own_tags).copied().filter(is_wanted).collect();

        if !revision.is(known.as_deref()) || !new_tags.is_empty() {
            let (branches, remote) = (&wanted.refspec_branch, &wanted.remote.0);
            let mut refspecs =
                vec![format!("refs/heads/{branches}:refs/remotes/{remote}/{branches}")];
            let named = (revision.kind == Kind::Tag).then_some(name);
            let patterns =
                wanted.fetch_tags.then_some(&wanted.refspec_tag).into_iter().chain(named);
            refspecs.extend(patterns.map(|tag| format!("+refs/tags/{tag}:refs/tags/{tag}")));
            self.fetch(refspecs, progress)?;
            ensure!(
                job::is_dry_run() || repo.commit(id)?.is_some(),
                "Fetch did not successfully retrieve rev '{name}' from {}",
                self.remote.url
            );
        }
        // Salt's dry run says nothing of tags.
        if job::is_dry_run() {
            return Ok(());
        }
        if !new_tags.is_empty() {
            progress.changes.insert("new_tags", new_tags);
        }
        if wanted.sync_tags {
            self.delete_tags(own_tags.difference(&tags).copied(), progress)?;
        }
        Ok(())
    }

    fn delete_tags<'t>(
        &self,
        tags: impl Iterator<Item = &'t str>,
        progress: &mut Progress,
    ) -> Result<()> {
        let mut deleted = Vec::new();
        for tag in tags {
            let (full, others) = (format!("refs/tags/{tag}"), ["--branches", "--remotes"]);
            if self.wanted.force_reset != Reset::Never
                || !self.repo.has_own_commits(&full, &others)?
            {
                let delete = || self.repo.run(&["tag", "--delete", "--", tag]);
                progress.step(format_args!("Tag '{tag}'"), "removed", delete)?;
                deleted.push(tag);
            }
        }
        if !deleted.is_empty() {
            progress.changes.insert("deleted_tags", deleted);
        }
        Ok(())
    }

    fn fetch(&self, refspecs: Vec<String>, progress: &mut Progress) -> Result<()> {
        let name = &self.wanted.remote.0;
        let mut line = vec!["fetch"];
        line.extend(self.wanted.force_fetch.then_some("--force"));
        line.extend([name].into_iter().chain(&refspecs).map(String::as_str));
        progress.step(format_args!("Remote '{name}'"), "fetched", || {
            self.remote.run(self.repo, &line).map_err(|error| {
                let hint = "\nhint: 'force_fetch' accepts history that was rewritten";
                let hint = if error.message.contains("[rejected]") { hint } else { "" };
                Error::failed(format!("Fetch failed: {error}{hint}"))
            })
        })
    }
}
