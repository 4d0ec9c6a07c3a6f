//! `lock` and `sync`: writing the installed set down by hash, and installing exactly that.

use std::collections::HashSet;
use std::fmt::{self, Display, Formatter};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use crate::arrival::Arrival;
use crate::catalog::{Catalog, Offer};
use crate::change::Allow;
use crate::formula::{self, check_word};
use crate::generation::Installed;
use crate::plan::Plan;
use crate::record::{Record, Source};
use crate::repo::cache::{Cache, file_name};
use crate::repo::index::Entry;
use crate::{Spm, archive, counted, disk, parallel};

#[derive(Serialize, Deserialize)]
struct Lock {
    /// In search order.
    packages: Vec<Locked>,
}

#[derive(Serialize, Deserialize)]
struct Locked {
    name: String,
    version: String,
    release: String,
    /// Of the archive or, for a built-in package, of the list of its files' hashes.
    sha256: String,
    /// Otherwise it is only a dependency.
    requested: bool,
    source: Source,
}

impl Locked {
    fn of(record: &Record) -> Self {
        let Record { formula, sha256, source, is_requested, .. } = record;
        Self {
            name: formula.name.clone(),
            version: formula.version.clone(),
            release: formula.release.clone(),
            sha256: sha256.clone().unwrap_or_else(|| record.digest_of_files()),
            requested: *is_requested,
            source: source.clone(),
        }
    }

    fn is(&self, record: &Record) -> bool {
        let found = Self::of(record);
        found.sha256 == self.sha256 && found.to_string() == self.to_string()
    }

    /// These values become paths and the text of a prompt.
    fn check(&self) -> Result<()> {
        check_word("name", &self.name, "-_.")?;
        check_word("version", &self.version, "._")?;
        check_word("release", &self.release, "._")?;
        let is_hash = hex::decode(&self.sha256)
            .is_ok_and(|hash| hex::encode(&hash) == self.sha256 && hash.len() == 32);
        ensure!(is_hash, "the sha256 of {self} is not 64 lower-case hexadecimal digits");
        let is_fit =
            self.source != Source::Adopted && !self.source.to_string().contains(char::is_control);
        ensure!(is_fit, "the source of {self} is not one to install from");
        Ok(())
    }
}

impl Display for Locked {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, "{} {}-{}", self.name, self.version, self.release)
    }
}

impl Lock {
    fn load(path: &Path) -> Result<Self> {
        let json = disk::read(path)?;
        let lock: Self = disk::decode(disk::without_bom(&json), path)?;
        let mut keys = HashSet::new();
        let mut check = |locked: &Locked| {
            locked.check()?;
            ensure!(
                keys.insert(formula::key(&locked.name).to_owned()),
                "it has {} twice",
                locked.name
            );
            Ok(())
        };
        (lock.packages.iter().try_for_each(&mut check))
            .with_context(|| format!("cannot use {}", path.display()))?;
        Ok(lock)
    }
}

impl Spm<'_> {
    /// The same set always gives the same bytes.
    pub fn lock(&self, path: &Path, only_showing: bool) -> Result<()> {
        let installed = Installed::open(&self.paths)?;
        let records = self.records(&installed)?;
        if let Some(Record { formula, .. }) = records.iter().find(|it| it.source == Source::Adopted)
        {
            bail!(
                "{formula} was installed by Salt's spm, so no archive is known for it\n\
                 hint: `spm install --force {}` takes it from a repository",
                formula.name
            );
        }
        for record in &records {
            if !self.differences(record)?.is_empty() {
                let warning =
                    format!("warning: the lock leaves out the edits to {}", record.formula);
                self.console.note(&warning);
            }
        }
        let lock = Lock { packages: records.iter().map(Locked::of).collect() };
        if !only_showing {
            let json = serde_json::to_string_pretty(&disk::versioned(&lock))? + "\n";
            disk::replace(&std::path::absolute(path)?, json.as_bytes(), disk::PUBLIC)?;
        }
        let (done, count) = (if only_showing { "Would lock" } else { "Locked" }, records.len());
        let text = format!("{done} {} in {}", counted(count, "package"), path.display());
        self.console.report(&text, serde_json::to_value(disk::versioned(&lock))?);
        Ok(())
    }

    /// Makes the installed set that of the lock. A repository is asked only for what the cache lacks.
    pub fn sync(&self, path: &Path, is_offline: bool, allow: Allow) -> Result<()> {
        let lock = Lock::load(path)?;
        let (store, installed) = self.begin(allow)?;
        let mut plan = Plan::new(&installed);
        plan.order = lock.packages.iter().map(|locked| formula::key(&locked.name).into()).collect();
        let keys: HashSet<_> = plan.order.iter().map(String::as_str).collect();
        plan.removals = installed.iter().filter(|it| !keys.contains(it.formula.key())).collect();
        let (mut missing, mut kept) = (Vec::new(), Vec::new());
        for locked in &lock.packages {
            match plan.installed(&locked.name) {
                Some(record)
                    if locked.is(record)
                        && (record.source.is_verified() || !locked.source.is_verified())
                        && self.differences(record)?.is_empty() =>
                {
                    kept.push((record, locked.requested))
                }
                _ => missing.push(locked),
            }
        }
        plan.arrivals = self.obtain(&missing, is_offline, allow.unsigned)?;
        let is_in_step = plan.is_empty();
        self.apply(&plan, &store, allow, if is_in_step { "Nothing to change" } else { "" })?;
        kept.retain(|(record, is_requested)| {
            record.is_requested != *is_requested && !allow.only_showing
        });
        kept.iter().try_for_each(|(record, is_requested)| store.mark(record, *is_requested))
    }

    /// The lock's archives, obtained and verified as for `sync`, each with its name in a cache.
    pub fn locked_archives(
        &self,
        path: &Path,
        allows_unsigned: bool,
    ) -> Result<Vec<(String, Vec<u8>)>> {
        let (lock, cache) = (Lock::load(path)?, self.cache());
        let wanted = Vec::from_iter(&lock.packages);
        self.obtain(&wanted, false, allows_unsigned)?;
        let read = |locked: &Locked| {
            let bytes = match (cache.get(&locked.sha256), &locked.source) {
                (Some(bytes), _) => bytes,
                (None, Source::UnsignedFile { path }) => archive::load(path)?,
                (None, _) => bail!("{locked} has gone from the cache"),
            };
            Ok((file_name(&locked.sha256), bytes))
        };
        wanted.into_iter().filter(|locked| locked.source != Source::Builtin).map(read).collect()
    }

    /// Copies those of the lock's archives that `folder` has, undamaged, to the cache.
    pub fn cache_archives(&self, path: &Path, folder: &Path) -> Result<()> {
        ensure!(folder.is_dir(), "{} is not a folder", folder.display());
        let (lock, from, to) = (Lock::load(path)?, Cache::at(folder), self.cache());
        let mut found = lock.packages.iter().filter_map(|locked| from.get(&locked.sha256));
        found.try_for_each(|bytes| to.put(&bytes).map(drop))
    }

    fn obtain(
        &self,
        wanted: &[&Locked],
        is_offline: bool,
        allows_unsigned: bool,
    ) -> Result<Vec<Arrival>> {
        let (catalog, cache) = (Catalog::new(self)?, self.cache());
        for locked in wanted {
            let is_trusted =
                locked.source.is_verified() || catalog.publisher(&locked.source).is_some();
            ensure!(
                is_trusted || allows_unsigned,
                "the lock takes {locked} from {}\nhint: pass --allow-unsigned to install it anyway",
                locked.source
            );
        }
        let at_hand = parallel::map(wanted, |locked| {
            let bytes = match (cache.get(&locked.sha256), &locked.source) {
                // No archive is part of Saltern, whatever a lock says.
                (_, Source::Builtin) => return Ok(None),
                (Some(bytes), _) => bytes,
                (None, Source::UnsignedFile { path }) => archive::load(path)?,
                (None, _) => return Ok(None),
            };
            let package = archive::read(&bytes, locked)?;
            Ok(Some((package, disk::sha256(&bytes))))
        })?;

        let mut listed = Vec::new();
        for (locked, _) in wanted.iter().zip(&at_hand).filter(|(_, found)| found.is_none()) {
            ensure!(
                !is_offline || locked.source == Source::Builtin,
                "{locked} is not in the cache\nhint: sync without --offline, or copy the cache from a machine that has it"
            );
            let offer = find(&catalog, locked)?;
            // An unsigned index has no hashes, so the lock's is enforced in their place.
            listed.push((
                offer,
                Entry { sha256: Some(locked.sha256.clone()), ..offer.entry.clone() },
            ));
        }
        let offers: Vec<_> = listed.iter().map(|(offer, entry)| offer.with(entry)).collect();
        let mut fetched = catalog.fetch(&offers)?.into_iter();

        let arrivals = wanted.iter().zip(at_hand).filter_map(|(locked, found)| {
            let Some((package, sha256)) = found else { return fetched.next() };
            Some(Arrival::new(
                package,
                catalog.as_known_here(&locked.source, &locked.name),
                Some(sha256),
            ))
        });
        let mut arrivals: Vec<_> = arrivals.collect();
        for (new, locked) in arrivals.iter_mut().zip(wanted) {
            ensure!(locked.is(&new.record), differs(locked));
            new.record.is_requested = locked.requested;
        }
        Ok(arrivals)
    }
}

fn find<'a>(catalog: &'a Catalog<'a>, locked: &Locked) -> Result<Offer<'a>> {
    let mut repos = catalog.publishers(&locked.source).into_iter();
    let first = repos.next().with_context(|| {
        let source = &locked.source;
        let addition = match source {
            Source::Repo { name, url, root } => format!("{name} {url} --root {root}"),
            Source::UnsignedRepo { name, url } => format!("{name} {url} --allow-unsigned"),
            _ => "NAME URL".into(),
        };
        format!(
            "the lock takes {locked} from {source}, which is not among the enabled repositories\n\
             hint: if you trust it, `spm repo add {addition}`"
        )
    })?;
    // Repositories that share their keys, or mirror one another, have one root. The hash decides.
    let find = |repo| find_in(catalog, repo, locked);
    find(first).or_else(|error| repos.find_map(|repo| find(repo).ok()).ok_or(error))
}

fn find_in<'a>(catalog: &'a Catalog<'a>, repo: &str, locked: &Locked) -> Result<Offer<'a>> {
    let offers = catalog.offers(&locked.name, Some(repo))?;
    // Salt's index may spell a version wrongly, and has only one.
    let is_listed = |offer: &Offer<'_>| {
        !offer.source.is_verified() || offer.entry.formula.to_string() == locked.to_string()
    };
    let offer = offers
        .into_iter()
        .find(is_listed)
        .with_context(|| format!("{repo} no longer has {locked}"))?;
    ensure!(
        offer.entry.sha256.as_ref().is_none_or(|sha256| *sha256 == locked.sha256),
        differs(locked)
    );
    Ok(offer)
}

fn differs(locked: &Locked) -> String {
    format!(
        "{locked} from {} is not the one that was locked: its hash or its name differs\n\
         hint: if that is as it should be, install it and run `spm lock` again",
        locked.source
    )
}
