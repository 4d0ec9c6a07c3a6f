//! gitfs: which environments a remote has, and the commit of each.

use std::sync::{Arc, Once};

use indexmap::IndexMap;
use saltern_core::CallError;

use super::mount::{Mount, below};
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
    /// Where the same repository holds pillar: in folders, or in whole branches.
    pillar_folders: Vec<String>,
    pillar_branches: Vec<String>,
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
        let (mut pillar_folders, mut pillar_branches) = (Vec::new(), Vec::new());
        for pillar in pillars.filter(|pillar| pillar.remote.is_same_repository(&remote)) {
            match pillar.remote.root.as_str() {
                "" => pillar_branches.extend(pillar.branch.clone()),
                folder => pillar_folders.push(folder.into()),
            }
        }
        Ok(Self {
            maps_names: !settings.flag("disable_saltenv_mapping", false)?,
            whitelist: settings.patterns("whitelist"),
            blacklist: settings.patterns("blacklist"),
            remote,
            mappings,
            pillar_folders,
            pillar_branches,
            has_warned: Once::new(),
        })
    }

    fn exposes(&self, saltenv: &str) -> bool {
        (self.whitelist.is_empty() || self.whitelist.match_name(saltenv))
            && !self.blacklist.match_name(saltenv)
    }

    fn may_serve(&self, name: &str) -> bool {
        let is_all_pillar =
            self.remote.root.is_empty() && self.pillar_branches.iter().any(|it| it == name);
        self.maps_names && !is_all_pillar
    }

    /// Whether a branch or tag is served under another name, and so not under its own. A default
    /// branch that stands in for `master` keeps its own too, as in Salt.
    fn is_renamed(&self, name: &str) -> bool {
        name == self.remote.base.as_deref().unwrap_or(USUAL_BASE)
            || self.mappings.values().any(|it| it.reference.as_deref() == Some(name))
    }

    pub fn environments(&self, refs: &Refs) -> Vec<String> {
        let kinds = [(RefType::Branch, &refs.branches), (RefType::Tag, &refs.tags)];
        let kinds = kinds.into_iter().filter(|(kind, _)| self.remote.ref_types.contains(kind));
        let named = kinds.flat_map(|(_, names)| names.keys());
        let named = named.filter(|name| self.may_serve(name) && !self.is_renamed(name));
        let mapped = self.mappings.iter().filter(|(_, it)| it.reference.is_some());
        let names = named.chain(mapped.map(|(name, _)| name)).map(String::as_str);
        names.chain(["base"]).filter(|name| self.exposes(name)).map(String::from).collect()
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
            None if !self.may_serve(saltenv) => None,
            None if self.is_renamed(saltenv) => match &remote.fallback {
                Some(fallback) => remote.mount(refs, fallback, true)?,
                None => None,
            },
            // By its id, a minion could name a commit of a branch that holds pillar.
            None => remote.mount(refs, saltenv, self.pillar_branches.is_empty())?,
        };
        Ok(mount.map(|mount| {
            let Mapping { root, mountpoint, .. } = mapping.cloned().unwrap_or_default();
            let root = root.unwrap_or(mount.root);
            let hidden = self.pillar_folders.iter().filter(|folder| below(folder, &root).is_none());
            let hidden: Arc<[String]> = hidden.cloned().collect();
            Mount { root, hidden, mountpoint: mountpoint.unwrap_or(mount.mountpoint), ..mount }
        }))
    }
}
