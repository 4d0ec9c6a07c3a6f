//! `install`, `upgrade`, `outdated` and `remove`: working out what is wanted.

use std::collections::HashMap;
use std::fmt::Write;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use serde_json::json;

use crate::arrival::Arrival;
use crate::catalog::Catalog;
use crate::plan::Plan;
use crate::platform::Platform;
use crate::record::{Record, Source};
use crate::requirement::{Requirement, refuse_range};
use crate::resolve::{self, Aim, Candidate, Situation, Wish};
use crate::{Spm, archive, formula, query};

/// What the operator agrees to in advance. None implies another.
#[derive(Clone, Copy, Default)]
pub struct Allow {
    /// To go on without a prompt.
    pub without_asking: bool,
    /// To check and show the change, and not to make it.
    pub only_showing: bool,
    /// Archives that nothing vouches for.
    pub unsigned: bool,
    /// Replacing or removing edited files, once they are copied aside.
    pub saving_edits: bool,
    /// A module that may do more than the one it replaces.
    pub new_permissions: bool,
    /// Files in Salt's config folder.
    pub config: bool,
    /// Running install hooks.
    pub hooks: bool,
    /// Installing a package without running its hooks.
    pub skipping_hooks: bool,
    /// A package for other OS families than this masterless machine's.
    pub other_os: bool,
}

pub struct Install<'a> {
    /// Each is a name, which may have a range after it, or a file.
    pub packages: &'a [String],
    pub repo: Option<&'a str>,
    /// Install what is installed again.
    pub force: bool,
}

/// Whether a word on the command line is an archive's path rather than a package's name.
pub fn is_file(word: &str) -> bool {
    word.ends_with(".spm") || word.contains('/')
}

impl Spm<'_> {
    pub fn install(&self, request: &Install<'_>, allow: Allow) -> Result<()> {
        let (paths, names): (Vec<_>, Vec<_>) =
            request.packages.iter().cloned().partition(|word| is_file(word));
        ensure!(
            request.repo.is_none() || !names.is_empty(),
            "--repo is for packages named on the command line, and there are only files"
        );
        let requirements = Requirement::parse_all(&names)?;
        let (store, installed) = self.begin(allow)?;
        let mut plan = Plan::new(&installed);
        let files = self.read_files(&paths, allow)?;
        let records: Vec<_> = files.iter().map(|file| file.record.clone()).collect();

        let mut wishes = Vec::new();
        for record in &records {
            wishes.push(Wish {
                requirement: Requirement::exactly(&record.formula),
                aim: Aim::File(record),
            });
        }
        for requirement in &requirements {
            if let Some(twin) = records.iter().find(|file| file.formula.key() == requirement.key())
            {
                bail!("{requirement} is named, and is also in the archive of {}", twin.formula);
            }
            let old = plan.installed(&requirement.name);
            let is_met = old.is_some_and(|old| requirement.is_met_by(&old.formula));
            let aim = match is_met && !request.force && request.repo.is_none() {
                true => Aim::Keep,
                false => Aim::Latest { repo: request.repo, afresh: request.force },
            };
            wishes.push(Wish { requirement: requirement.clone(), aim });
        }
        self.fulfil(&mut plan, &wishes, files, allow)?;

        let stays = |old: &&Record| {
            !plan.arrivals.iter().any(|new| new.record.formula.key() == old.formula.key())
        };
        let kept = requirements.iter().filter_map(|requirement| plan.installed(&requirement.name));
        let kept: Vec<_> = kept.filter(stays).collect();
        let mut preface = String::new();
        for Record { formula, source, .. } in &kept {
            writeln!(preface, "{formula} is already installed, from {source}")?;
        }
        self.apply(&plan, &store, allow, &preface)?;
        let mut promoted = kept.iter().filter(|record| !record.is_requested && !allow.only_showing);
        promoted.try_for_each(|record| store.mark(record, true))
    }

    fn read_files(&self, paths: &[String], allow: Allow) -> Result<Vec<Arrival>> {
        let mut files = Vec::<Arrival>::new();
        for path in paths {
            ensure!(
                allow.unsigned,
                "{path} is unsigned: nothing shows who made it, or that it is unchanged\n\
                 hint: pass --allow-unsigned to install it anyway, or publish it with `spm create_repo`"
            );
            let bytes = archive::load(Path::new(path))?;
            let file = Arrival::of_file(path, &bytes)?;
            self.cache().put(&bytes)?;
            match files.iter().find(|twin| twin.record.formula.key() == file.record.formula.key()) {
                None => files.push(file),
                Some(Arrival { record: twin, .. }) => ensure!(
                    twin.sha256 == file.record.sha256,
                    "{} and {} cannot both be installed",
                    twin.formula,
                    file.record.formula
                ),
            }
        }
        Ok(files)
    }

    /// Resolves, and adds to the plan what that calls for. `files` are those that `wishes` name.
    fn fulfil(
        &self,
        plan: &mut Plan<'_>,
        wishes: &[Wish<'_>],
        files: Vec<Arrival>,
        allow: Allow,
    ) -> Result<()> {
        let (catalog, platform) = (&Catalog::new(self)?, &Platform::new(self, allow.other_os));
        let situation = Situation { catalog, platform, installed: plan.installed.clone() };
        let resolution = resolve::resolve(&situation, wishes)?;
        resolution.held_back.iter().for_each(|note| self.console.note(note));
        let offers = resolution.chosen.iter().filter_map(|candidate| match candidate {
            Candidate::Offered(offer) => Some(*offer),
            _ => None,
        });
        let fetched = catalog.fetch(&offers.collect::<Vec<_>>())?;
        let by_key = |new: Arrival| (new.record.formula.key().to_owned(), new);
        let mut arrivals: HashMap<_, _> = fetched.into_iter().chain(files).map(by_key).collect();
        for key in resolution.chosen.iter().map(|candidate| candidate.formula().key()) {
            let Some(mut new) = arrivals.remove(key) else { continue };
            let is_asked_for = |wish: &Wish<'_>| {
                wish.requirement.key() == key && !matches!(wish.aim, Aim::Upgrade)
            };
            new.record.is_requested = wishes.iter().any(is_asked_for)
                || plan.installed(key).is_some_and(|old| old.is_requested);
            plan.arrivals.push(new);
        }
        Ok(())
    }

    /// With no names, upgrades every package that came from a repository.
    pub fn upgrade(&self, names: &[String], allow: Allow) -> Result<()> {
        let (store, installed) = self.begin(allow)?;
        let mut plan = Plan::new(&installed);
        let wishes = self.wishes_to_upgrade(&installed, names)?;
        self.fulfil(&mut plan, &wishes, Vec::new(), allow)?;
        self.apply(
            &plan,
            &store,
            allow,
            if plan.arrivals.is_empty() { "Nothing to upgrade" } else { "" },
        )
    }

    fn wishes_to_upgrade(
        &self,
        installed: &[Record],
        names: &[String],
    ) -> Result<Vec<Wish<'static>>> {
        let mut wishes = Vec::new();
        for Record { formula, source, .. } in select(installed, names)? {
            match source {
                Source::UnsignedFile { .. } if names.is_empty() => {
                    self.console.note(&format!("Skipping {formula}, which came from a file"))
                }
                Source::Adopted if names.is_empty() => self.console.note(&format!(
                    "Skipping {formula}, which Salt's spm installed; name it to take it from a repository"
                )),
                _ => wishes.push(Wish { requirement: Requirement::any(&formula.name), aim: Aim::Upgrade }),
            }
        }
        Ok(wishes)
    }

    /// The packages that have later releases, each with the one that `upgrade` would take.
    pub fn outdated(&self, names: &[String]) -> Result<()> {
        let (_store, installed) = self.begin(Allow { only_showing: true, ..Allow::default() })?;
        let (catalog, platform) = (&Catalog::new(self)?, &Platform::new(self, false));
        let situation = Situation { catalog, platform, installed: Plan::new(&installed).installed };
        let wishes = self.wishes_to_upgrade(&installed, names)?;
        let resolution = resolve::resolve(&situation, &wishes)?;
        let chosen = resolution.chosen.iter().map(|candidate| candidate.formula());
        let chosen: HashMap<_, _> = chosen.map(|formula| (formula.key(), formula)).collect();
        let (mut rows, mut data) = (Vec::new(), Vec::new());
        for key in wishes.iter().map(|wish| wish.requirement.key()) {
            let old = situation.installed[key];
            let mut offers = catalog.offers(key, catalog.home_of(old)?)?;
            offers.retain(|offer| offer.entry.formula.order() > old.formula.order());
            offers.retain(|offer| {
                !offer.entry.formula.is_prerelease() || old.formula.is_prerelease()
            });
            let Some(latest) = offers.last() else { continue };
            let repo = latest.source.repo_name().unwrap_or_default();
            let [now, next, latest] =
                [&old.formula, chosen[key], &latest.entry.formula].map(|it| it.full_version());
            let name = old.formula.name.clone();
            data.push(json!({
                "name": name,
                "installed": now,
                "upgrade": next,
                "latest": latest,
                "repository": repo,
            }));
            rows.push([name, now, next, latest, repo.into()]);
        }
        if !rows.is_empty() {
            rows.insert(
                0,
                ["Name", "Installed", "Upgrade", "Latest", "Repository"].map(String::from),
            );
        }
        self.console.report(&query::table(&rows), data.into());
        resolution.held_back.iter().for_each(|note| self.console.note(note));
        Ok(())
    }

    pub fn remove(&self, names: &[String], allow: Allow) -> Result<()> {
        ensure!(!names.is_empty(), "name the packages to remove");
        let (store, installed) = self.begin(allow)?;
        let mut plan = Plan::new(&installed);
        plan.removals = select(&installed, names)?;
        self.apply(&plan, &store, allow, "")
    }
}

/// The named packages in order of name, or all of them if none is named.
pub fn select<'a>(installed: &'a [Record], names: &[String]) -> Result<Vec<&'a Record>> {
    names.iter().try_for_each(|name| refuse_range(name))?;
    let is_named = |record: &Record, name: &str| record.formula.key() == formula::key(name);
    if let Some(name) =
        names.iter().find(|name| !installed.iter().any(|record| is_named(record, name)))
    {
        bail!("{name} is not installed\nhint: `spm list` shows what is");
    }
    let is_selected =
        |record: &&Record| names.is_empty() || names.iter().any(|name| is_named(record, name));
    let mut selected: Vec<_> = installed.iter().filter(is_selected).collect();
    selected.sort_by_key(|record| record.formula.key());
    Ok(selected)
}
