//! A remote of the config, and which of its commits a name means.

use std::sync::Arc;

use saltern_core::{CallError, logins};

use super::mirror::Mirror;
use super::mount::Mount;
use super::refs::Refs;
use super::settings::{RefType, Settings};
use crate::roots::normalize;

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
        place(&self.mirror.access.url) == place(&other.mirror.access.url)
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

/// A repository's host and path, which are the same by any protocol, user or port.
fn place(url: &str) -> (String, String) {
    let (authority, path) = match url.split_once("://") {
        Some((_, rest)) => rest.split_once('/').unwrap_or((rest, "")),
        None => url.split_once(':').filter(|(host, _)| !host.contains('/')).unwrap_or(("", url)),
    };
    let host = authority.rsplit('@').next().and_then(|host| host.split(':').next());
    let path = path.trim_matches('/').trim_end_matches(".git");
    (host.unwrap_or_default().to_lowercase(), normalize(path).unwrap_or(path.into()).to_lowercase())
}

#[cfg(test)]
mod tests {
    use super::place;

    #[test]
    fn a_repository_is_known_by_any_of_its_urls() {
        for url in ["git@example.org:ops/salt.git", "ssh://git@Example.org:2222/ops/salt/"] {
            assert_eq!(place(url), place("https://example.org/ops/salt"));
        }
        assert_eq!(place("file:///srv/salt/.git"), place("/srv//salt/"));
        assert_ne!(place("example.org:a/salt"), place("example.org:b/salt"));
    }
}
