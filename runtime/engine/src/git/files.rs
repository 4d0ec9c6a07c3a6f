//! gitfs: which environments a remote has, and the commit of each.

use std::sync::Once;

use indexmap::IndexMap;
use saltern_core::CallError;

use super::mount::Mount;
use super::overlap::{HINT, Overlap};
use super::pillar::PillarRemote;
use super::refs::{Refs, USUAL_BASE};
use super::remote::Remote;
use super::settings::{Mapping, Patterns, RefType, Settings};

pub(super) struct FileRemote {
    pub remote: Remote,
    mappings: IndexMap<String, Mapping>,
    maps_names: bool,
    whitelist: Patterns,
    blacklist: Patterns,
    overlap: Overlap,
    has_warned: Once,
}

impl FileRemote {
    pub fn new<'a>(
        mut remote: Remote,
        settings: &Settings,
        pillars: impl Iterator<Item = &'a PillarRemote>,
    ) -> Result<Self, String> {
        let mappings = settings.mappings()?;
        if let Some(base) = mappings.get("base").and_then(|base| base.reference.clone()) {
            remote.base = Some(base);
        }
        let served = mappings.values().filter_map(|it| it.root.as_ref()).chain([&remote.root]);
        let overlap = Overlap::new(&remote, &Vec::from_iter(served), pillars)?;
        Ok(Self {
            maps_names: !settings.flag("disable_saltenv_mapping", false)?,
            whitelist: settings.patterns("whitelist"),
            blacklist: settings.patterns("blacklist"),
            remote,
            mappings,
            overlap,
            has_warned: Once::new(),
        })
    }

    fn exposes(&self, saltenv: &str) -> bool {
        (self.whitelist.is_empty() || self.whitelist.match_name(saltenv))
            && !self.blacklist.match_name(saltenv)
    }

    /// Whether a branch or tag is served under another name, and so not under its own. A default
    /// branch that stands in for `master` keeps its own too, as in Salt.
    fn is_renamed(&self, name: &str) -> bool {
        name == self.remote.base.as_deref().unwrap_or(USUAL_BASE)
            || self.mappings.values().any(|it| it.reference.as_deref() == Some(name))
    }

    pub fn environments(&self, refs: &Refs) -> Result<Vec<String>, CallError> {
        let kinds = [(RefType::Branch, &refs.branches), (RefType::Tag, &refs.tags)];
        let kinds = kinds.into_iter().filter(|(kind, _)| self.remote.ref_types.contains(kind));
        let mut names = Vec::new();
        for (name, commit) in kinds.flat_map(|(_, names)| names) {
            if self.maps_names
                && !self.is_renamed(name)
                && !self.overlap.withholds(&self.remote, refs, commit)?
            {
                names.push(name.as_str());
            }
        }
        let mapped = self.mappings.iter().filter(|(_, it)| it.reference.is_some());
        names.extend(mapped.map(|(name, _)| name.as_str()).chain(["base"]));
        Ok(names.into_iter().filter(|name| self.exposes(name)).map(String::from).collect())
    }

    pub fn mount(&self, refs: &Refs, saltenv: &str) -> Result<Option<Mount>, CallError> {
        let (remote, mapping) = (&self.remote, self.mappings.get(saltenv));
        let configured = (remote.all_saltenvs.as_deref())
            .or(mapping.and_then(|mapping| mapping.reference.as_deref()))
            .or((saltenv == "base").then(|| remote.base(refs)));
        let mount = match configured {
            _ if !self.exposes(saltenv) => None,
            Some(name) => remote.mount(refs, name, true)?.or_else(|| {
                let warn =
                    || tracing::warn!("the git remote {} has no '{name}' to serve", remote.id);
                self.has_warned.call_once(warn);
                None
            }),
            None if !self.maps_names => None,
            None if self.is_renamed(saltenv) => match &remote.fallback {
                Some(fallback) => remote.mount(refs, fallback, true)?,
                None => None,
            },
            // By its id, a minion could name a commit of a branch that holds pillar.
            None => remote.mount(refs, saltenv, !self.overlap.has_whole_commits())?,
        };
        let Some(mount) = mount else { return Ok(None) };
        if self.overlap.withholds(remote, refs, &mount.commit)? {
            let Some(name) = configured else { return Ok(None) };
            return Err(CallError::failed(format!(
                "'{name}' of the git remote {} is also pillar, which all minions could read\n{HINT}",
                remote.id
            )));
        }
        let Mapping { root, mountpoint, .. } = mapping.cloned().unwrap_or_default();
        let (root, mountpoint) =
            (root.unwrap_or(mount.root), mountpoint.unwrap_or(mount.mountpoint));
        Ok(Some(Mount { hidden: self.overlap.hidden_folders(&root), root, mountpoint, ..mount }))
    }
}
