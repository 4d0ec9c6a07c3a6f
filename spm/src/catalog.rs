//! Finding a package among the repositories. The first that has a name owns it.

use std::collections::HashMap;
use std::collections::hash_map::Entry as Slot;

use anyhow::{Context, Result, bail};
use saltern_core::suggest;

use crate::Spm;
use crate::package::Package;
use crate::record::{Record, Source};
use crate::repo::index::{Entry, Index};
use crate::repo::list::Repo;
use crate::repo::{Client, builtin};

/// The enabled repositories. Each is verified afresh, when it is first needed.
pub struct Catalog<'a> {
    spm: &'a Spm<'a>,
    repos: Vec<Repo>,
    clients: HashMap<String, Client>,
    builtin: Index,
}

/// A release that can be installed.
pub struct Offer {
    pub entry: Entry,
    pub source: Source,
}

impl<'a> Catalog<'a> {
    pub fn new(spm: &'a Spm<'a>) -> Result<Self> {
        Ok(Self {
            spm,
            repos: spm.enabled_repos()?,
            clients: HashMap::new(),
            builtin: builtin::index(spm.builtins.formulas)?,
        })
    }

    /// The latest release of `name` that has `version`, from `only` or else from the name's owner.
    pub fn find(&mut self, name: &str, version: Option<&str>, only: Option<&str>) -> Result<Offer> {
        let ranked = self.repos.iter().map(|repo| &*repo.name).chain([builtin::NAME]);
        let searched: Vec<String> =
            only.map_or_else(|| ranked.map(Into::into).collect(), |only| vec![only.into()]);
        let mut known = Vec::new();
        for repo in &searched {
            let (index, source) = self.open(repo)?;
            let releases = index.releases(name)?;
            let is_wanted = |entry: &&Entry| {
                version.is_none_or(|version| {
                    version == entry.formula.version || version == entry.formula.full_version()
                })
            };
            if let Some(entry) = releases.iter().rfind(is_wanted) {
                return Ok(Offer { entry: entry.clone(), source });
            }
            if let (Some(version), [_, ..]) = (version, releases) {
                let versions: Vec<_> =
                    releases.iter().map(|entry| entry.formula.full_version()).collect();
                bail!(
                    "{repo} has no version {version} of {name}\nhint: it has {}",
                    versions.join(", ")
                );
            }
            known.extend(index.keys().map(str::to_owned));
        }
        let hint = suggest::did_you_mean(crate::formula::key(name), known);
        bail!(
            "there is no package {name:?} in {}\nhint: {}",
            searched.join(", "),
            hint.as_deref()
                .unwrap_or("`spm search` lists the packages, and `spm repo add` adds a repository")
        )
    }

    /// The same, from the publisher that an installed package came from.
    pub fn find_again(&mut self, record: &Record, version: Option<&str>) -> Result<Offer> {
        let name = &record.formula.name;
        let pinned = match &record.source {
            Source::Repo { name, root, .. } => {
                let signed_alike =
                    self.repos.iter().filter(|repo| repo.settings.root.as_ref() == Some(root));
                signed_alike.min_by_key(|repo| repo.name != *name).map(|repo| repo.name.clone())
            }
            other => other.repo_name().map(Into::into),
        };
        let pinned = pinned.with_context(|| {
            format!(
                "{name} came from {}, which is not among the enabled repositories\n\
                 hint: `spm install {name} --repo REPO` takes it from another source",
                record.source
            )
        })?;
        self.find(name, version, Some(&pinned))
    }

    pub fn fetch(&mut self, offer: Offer) -> Result<(Record, Package)> {
        let (package, sha256) = match &offer.source {
            Source::Repo { name, .. } | Source::UnsignedRepo { name, .. } => {
                let wanted = [(&self.clients[name], &offer.entry)];
                let (package, sha256) = crate::repo::download(self.spm, &wanted)?.remove(0);
                (package, Some(sha256))
            }
            _ => (builtin::package(self.spm.builtins.formulas, &offer.entry.formula.name)?, None),
        };
        Ok((Record::new(&package, offer.source, sha256), package))
    }

    fn open(&mut self, name: &str) -> Result<(&Index, Source)> {
        if name == builtin::NAME {
            return Ok((&self.builtin, Source::Builtin));
        }
        let repo = crate::repos::named(&self.repos, name)?;
        let client = match self.clients.entry(name.into()) {
            Slot::Occupied(slot) => slot.into_mut(),
            Slot::Vacant(slot) => slot.insert(Client::refresh(self.spm, repo)?),
        };
        Ok((&client.index, repo.source()?))
    }
}
