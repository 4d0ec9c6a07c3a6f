//! Finding a package among the repositories. The first that has a name owns it.

use std::cell::OnceCell;

use anyhow::{Context, Result, anyhow};
use saltern_core::suggest;

use crate::arrival::Arrival;
use crate::record::{Record, Source};
use crate::repo::index::{Entry, Index, Verified};
use crate::repo::list::Repo;
use crate::repo::{self, Client, builtin};
use crate::{Spm, formula};

/// The enabled repositories. Each is verified afresh, when it is first needed.
pub struct Catalog<'a> {
    spm: &'a Spm<'a>,
    repos: Vec<Repo>,
    /// One for each of `repos`.
    clients: Vec<OnceCell<(Client, Source)>>,
    builtin: OnceCell<Index>,
}

/// A release that can be installed.
#[derive(Clone, Copy)]
pub struct Offer<'a> {
    pub entry: &'a Entry,
    pub source: &'a Source,
    /// Absent for a built-in package.
    client: Option<&'a Client>,
}

impl<'a> Offer<'a> {
    /// The same release, with more known of it.
    pub fn with(self, entry: &'a Entry) -> Self {
        Self { entry, ..self }
    }
}

impl<'a> Catalog<'a> {
    pub fn new(spm: &'a Spm<'a>) -> Result<Self> {
        let repos = spm.enabled_repos()?;
        let clients = repos.iter().map(|_| OnceCell::new()).collect();
        Ok(Self { spm, repos, clients, builtin: OnceCell::new() })
    }

    /// The repositories to search, in order.
    pub fn searched<'b>(&'b self, only: Option<&'b str>) -> Vec<&'b str> {
        let ranked = self.repos.iter().map(|repo| &*repo.name).chain([builtin::NAME]);
        only.map_or_else(|| ranked.collect(), |only| vec![only])
    }

    /// The releases of `name`, oldest first, from `only` or else from the name's owner.
    pub fn offers(&self, name: &str, only: Option<&str>) -> Result<Vec<Offer<'_>>> {
        for repo in self.searched(only) {
            let (index, source, client) = self.open(repo)?;
            if index.has(name) {
                let releases = index.releases(name)?.iter();
                return Ok(releases.map(|entry| Offer { entry, source, client }).collect());
            }
        }
        Ok(Vec::new())
    }

    /// The error for a name that has no offers.
    pub fn unknown(&self, name: &str, only: Option<&str>) -> anyhow::Error {
        let searched = self.searched(only);
        let indexes = searched.iter().filter_map(|repo| self.open(repo).ok());
        let hint = suggest::did_you_mean(formula::key(name), indexes.flat_map(|it| it.0.keys()));
        anyhow!(
            "there is no package {name:?} in {}\nhint: {}",
            searched.join(", "),
            hint.as_deref()
                .unwrap_or("`spm search` lists the packages, and `spm repo add` adds a repository")
        )
    }

    /// The enabled repository of the publisher that a package came from.
    pub fn publisher(&self, source: &Source) -> Option<&str> {
        self.publishers(source).first().copied()
    }

    /// All such repositories, with the one of the same name first.
    pub fn publishers(&self, source: &Source) -> Vec<&str> {
        if *source == Source::Builtin {
            return vec![builtin::NAME];
        }
        self.enabled_twins(source).into_iter().map(|(repo, _)| &*repo.name).collect()
    }

    /// A package's source under the name and URL that it has on this machine, if it has any.
    ///
    /// Among several, the stored indexes tell which has the package, so no network is needed.
    pub fn as_known_here(&self, source: &Source, package: &str) -> Source {
        let twins = self.enabled_twins(source);
        let has_it = |(repo, _): &&(&Repo, Source)| {
            let stored = Verified::load(&self.spm.paths, repo).ok().flatten();
            stored.is_some_and(|stored| stored.index.has(package))
        };
        let twin = twins.iter().filter(|_| twins.len() > 1).find(has_it).or(twins.first());
        twin.map_or(source, |(_, twin)| twin).clone()
    }

    fn enabled_twins(&self, source: &Source) -> Vec<(&Repo, Source)> {
        let sources = self.repos.iter().filter_map(|repo| Some((repo, repo.source().ok()?)));
        let mut alike: Vec<_> = sources.filter(|(_, it)| it.is_same_publisher(source)).collect();
        alike.sort_by_key(|(repo, _)| Some(&*repo.name) != source.repo_name());
        alike
    }

    /// Where the other releases of an installed package are. An adopted one has no publisher yet.
    pub fn home_of(&self, Record { formula, source, .. }: &Record) -> Result<Option<&str>> {
        if *source == Source::Adopted {
            return Ok(None);
        }
        self.publisher(source).map(Some).with_context(|| {
            format!(
                "{0} came from {source}, which is not among the enabled repositories\n\
                 hint: `spm install {0} --repo REPO` takes it from another source",
                formula.name
            )
        })
    }

    /// Downloads and unpacks several at a time, and keeps their order.
    pub fn fetch(&self, offers: &[Offer<'_>]) -> Result<Vec<Arrival>> {
        let remote: Vec<_> = offers.iter().filter_map(|it| Some((it.client?, it.entry))).collect();
        let mut downloads = repo::download(self.spm, &remote)?.into_iter();
        let arrive = |offer: &Offer<'_>| {
            let (package, sha256) = match offer.client.and_then(|_| downloads.next()) {
                Some((package, sha256)) => (package, Some(sha256)),
                None => {
                    (builtin::package(self.spm.builtins.formulas, &offer.entry.formula.name)?, None)
                }
            };
            Ok(Arrival::new(package, offer.source.clone(), sha256))
        };
        offers.iter().map(arrive).collect()
    }

    fn open(&self, name: &str) -> Result<(&Index, &Source, Option<&Client>)> {
        if name == builtin::NAME {
            let index = filled(&self.builtin, || builtin::index(self.spm.builtins.formulas))?;
            return Ok((index, &Source::Builtin, None));
        }
        let repo = crate::repos::named(&self.repos, name)?;
        let cell = &self.clients[self.repos.iter().take_while(|other| other.name != name).count()];
        let (client, source) =
            filled(cell, || Ok((Client::refresh(self.spm, repo)?, repo.source()?)))?;
        Ok((&client.index, source, Some(client)))
    }
}

/// `OnceCell::get_or_init`, for a value that may fail to come.
pub fn filled<T>(cell: &OnceCell<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}
