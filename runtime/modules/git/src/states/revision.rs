//! What `rev` means on the remote.

use salt::prelude::*;

use super::{Progress, is_commit_id, short};
use crate::repo::Repo;

#[derive(PartialEq, Eq)]
pub enum Kind {
    Head,
    Branch,
    Tag,
    Commit,
}

pub struct Revision {
    pub kind: Kind,
    pub name: String,
    /// Short, if the user gave it so.
    pub id: String,
    /// The branch as the clone knows it, such as `origin/main`.
    pub upstream: Option<String>,
}

impl Revision {
    /// None for the HEAD of a repository that is empty.
    pub fn find(name: &str, remote: &str, refs: &Map) -> Result<Option<Self>> {
        let id = |full: String| refs.get(full.as_str()).map(Value::to_string);
        let tag = || id(format!("refs/tags/{name}^{{}}")).or(id(format!("refs/tags/{name}")));
        let (kind, id) = if name == "HEAD" {
            let Some(id) = id(name.into()) else {
                ensure!(refs.is_empty(), "The remote has no HEAD\nhint: name a branch in 'rev'");
                return Ok(None);
            };
            (Kind::Head, id)
        } else if let Some(id) = id(format!("refs/heads/{name}")) {
            (Kind::Branch, id)
        } else if let Some(id) = tag() {
            (Kind::Tag, id)
        } else if is_commit_id(name) {
            (Kind::Commit, name.to_lowercase())
        } else {
            bail!("No revision matching '{name}' exists in the remote repository");
        };
        let upstream = (kind == Kind::Branch).then(|| format!("{remote}/{name}"));
        Ok(Some(Self { kind, name: name.into(), id, upstream }))
    }

    pub fn is(&self, id: Option<&str>) -> bool {
        id.is_some_and(|id| id.starts_with(&self.id))
    }

    pub fn location(&self) -> String {
        let id = short(&self.id);
        match self.kind {
            Kind::Head => format!("remote HEAD ({id})"),
            Kind::Commit => id.into(),
            _ => format!("{} ({id})", self.upstream.as_ref().unwrap_or(&self.name)),
        }
    }

    /// Makes a local branch track this revision if it is a branch, and nothing if it is fixed.
    pub(super) fn track(&self, repo: &Repo, branch: &str, progress: &mut Progress) -> Result<()> {
        let full = format!("refs/heads/{branch}");
        let old = repo.run(&["for-each-ref", "--format=%(upstream:short)", &full])?;
        match &self.upstream {
            Some(new) if *new != old => {
                let verb = if old.is_empty() { "set" } else { "updated" };
                progress.step("Tracking branch", format_args!("{verb} to {new}"), || {
                    // A shallow clone knows only one branch of its remote.
                    let remote = &new[..new.len() - self.name.len() - 1];
                    let line =
                        ["branch", "--set-upstream-to", &format!("refs/remotes/{new}"), branch];
                    repo.run(&line).or_else(|_| {
                        repo.run(&["remote", "set-branches", "--add", remote, &self.name])?;
                        repo.run(&line)
                    })
                })
            }
            None if self.kind != Kind::Head && !old.is_empty() => {
                let unset = || repo.run(&["branch", "--unset-upstream", branch]);
                progress.step("Tracking branch", "unset", unset)
            }
            _ => Ok(()),
        }
    }
}
