//! A remote of the config, and which of its commits a name means.

use std::sync::Arc;

use saltern_core::{CallError, logins};

use super::mirror::Mirror;
use super::mount::Mount;
use super::refs::Refs;
use super::settings::{RefType, Settings};

pub(super) struct Remote {
    /// As the config has it, without a login.
    pub id: String,
    pub name: Option<String>,
    pub mirror: Arc<Mirror>,
    pub base: Option<String>,
    pub all_saltenvs: Option<String>,
    pub fallback: Option<String>,
    pub ref_types: Vec<RefType>,
    pub root: String,
    pub mountpoint: String,
}

impl Remote {
    pub fn new(settings: &Settings, mirror: Arc<Mirror>) -> Result<Self, String> {
        Ok(Self {
            id: logins::hide(&settings.id),
            name: settings.text("name"),
            mirror,
            base: settings.text("base"),
            all_saltenvs: settings.text("all_saltenvs"),
            fallback: settings.text("fallback"),
            ref_types: settings.ref_types()?,
            root: settings.folder("root")?,
            mountpoint: settings.folder("mountpoint")?,
        })
    }

    /// Whether a runner's argument means this one.
    pub fn is_called(&self, name: &str) -> bool {
        self.name.as_deref() == Some(name) || logins::hide(name) == self.mirror.access.shown_url()
    }

    pub fn is_same_repository(&self, other: &Self) -> bool {
        let [own, other] = [self, other].map(|remote| remote.mirror.access.shown_url());
        fn bare(url: &str) -> &str {
            url.trim_start_matches("file://")
                .trim_end_matches('/')
                .trim_end_matches(".git")
                .trim_end_matches('/')
        }
        bare(&own) == bare(&other)
    }

    pub fn base<'a>(&'a self, refs: &'a Refs) -> &'a str {
        self.base.as_deref().unwrap_or_else(|| refs.implied_base())
    }

    /// The commit of `name`, or else of the fallback. A minion may have chosen the name, which is
    /// only ever compared with those in `refs`, unless it `may_be_id`.
    pub fn mount(
        &self,
        refs: &Refs,
        name: &str,
        may_be_id: bool,
    ) -> Result<Option<Mount>, CallError> {
        let fallback = self.fallback.as_deref().map(|name| (name, true));
        for (name, may_be_id) in [(name, may_be_id)].into_iter().chain(fallback) {
            for ref_type in &self.ref_types {
                let commit = match ref_type {
                    RefType::Branch => refs.branches.get(name).cloned(),
                    RefType::Tag => refs.tags.get(name).cloned(),
                    RefType::Commit if may_be_id => self
                        .mirror
                        .objects
                        .commit(name)
                        .map_err(|it| self.mirror.unreadable(&it))?,
                    RefType::Commit => None,
                };
                if let Some(commit) = commit {
                    return Ok(Some(Mount {
                        mirror: self.mirror.clone(),
                        commit: commit.into(),
                        root: self.root.clone(),
                        mountpoint: self.mountpoint.clone(),
                        hidden: Arc::default(),
                    }));
                }
            }
        }
        Ok(None)
    }
}
