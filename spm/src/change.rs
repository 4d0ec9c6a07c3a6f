//! `install`, `upgrade` and `remove`: working out what is wanted.

use anyhow::{Context, Result, bail, ensure};

use crate::catalog::Catalog;
use crate::plan::Plan;
use crate::record::Record;
use crate::store::Store;
use crate::{Spm, formula, query};

/// What the operator agrees to in advance. None implies another.
#[derive(Clone, Copy, Default)]
pub struct Allow {
    /// To go on without a prompt.
    pub without_asking: bool,
    /// Archives given as files.
    pub unsigned: bool,
    /// Replacing or removing edited files, once they are copied aside.
    pub saving_edits: bool,
    /// A module that may do more than the one it replaces.
    pub new_permissions: bool,
}

pub struct Install<'a> {
    /// Each is `NAME`, `NAME@VERSION` or a file.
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
        let store = Store::lock(&self.paths, self.console)?;
        let mut plan = Plan::new(store.records()?);
        let mut catalog = Catalog::new(self)?;
        for word in request.packages {
            if is_file(word) {
                ensure!(
                    allow.unsigned,
                    "{word} is unsigned: nothing shows who made it, or that it is unchanged\n\
                     hint: pass --allow-unsigned to install it anyway, or publish it with `spm create_repo`"
                );
                let (record, package) = query::read_file(word)?;
                plan.add(record, package)?;
                continue;
            }
            let (name, version) = word
                .split_once('@')
                .map_or((&**word, None), |(name, version)| (name, Some(version)));
            let old = plan.installed(name);
            let is_settled = !request.force && version.is_none() && request.repo.is_none();
            if let Some(old) = old.filter(|_| is_settled) {
                self.already_installed(old);
                continue;
            }
            let offer = match (old, request.repo) {
                (Some(old), None) => catalog.find_again(old, version)?,
                _ => catalog.find(name, version, request.repo)?,
            };
            let is_same = |old: &&Record| {
                old.source.is_same_publisher(&offer.source)
                    && old.formula.order() == offer.entry.formula.order()
            };
            if let Some(old) = old.filter(is_same).filter(|_| !request.force) {
                self.already_installed(old);
                continue;
            }
            let (record, package) = catalog.fetch(offer)?;
            plan.add(record, package)?;
        }
        add_dependencies(&mut plan, &mut catalog)?;
        self.apply(&plan, &store, allow)
    }

    fn already_installed(&self, record: &Record) {
        self.console
            .print(&format!("{} is already installed, from {}", record.formula, record.source));
    }

    /// With no names, upgrades every package that came from a repository.
    pub fn upgrade(&self, names: &[String], allow: Allow) -> Result<()> {
        let store = Store::lock(&self.paths, self.console)?;
        let installed = store.records()?;
        let mut plan = Plan::new(installed.clone());
        let mut catalog = Catalog::new(self)?;
        for old in select(&installed, names)? {
            if names.is_empty() && old.source.repo_name().is_none() {
                self.console.note(&format!("Skipping {}, which came from a file", old.formula));
                continue;
            }
            let offer = catalog.find_again(old, None)?;
            if offer.entry.formula.order() > old.formula.order() {
                let (record, package) = catalog.fetch(offer)?;
                plan.add(Record { is_requested: old.is_requested, ..record }, package)?;
            }
        }
        if plan.is_empty() {
            self.console.print("Nothing to upgrade");
        }
        add_dependencies(&mut plan, &mut catalog)?;
        self.apply(&plan, &store, allow)
    }

    pub fn remove(&self, names: &[String], allow: Allow) -> Result<()> {
        ensure!(!names.is_empty(), "name the packages to remove");
        let store = Store::lock(&self.paths, self.console)?;
        let installed = store.records()?;
        let mut plan = Plan::new(installed.clone());
        select(&installed, names)?.into_iter().for_each(|record| plan.remove(record));
        for (record, _) in plan.result() {
            if let Some(needed) =
                record.formula.dependencies.iter().find(|name| !plan.will_have(name))
            {
                bail!("{} needs {needed}\nhint: remove both together", record.formula.name);
            }
        }
        self.apply(&plan, &store, allow)
    }
}

fn add_dependencies(plan: &mut Plan, catalog: &mut Catalog<'_>) -> Result<()> {
    let mut next = 0;
    while let Some(formula) = plan.arrivals.get(next).map(|(record, _)| record.formula.clone()) {
        for name in formula.required()? {
            if !plan.will_have(name) {
                let offer = catalog
                    .find(name, None, None)
                    .with_context(|| format!("{formula} needs {name}"))?;
                let (record, package) = catalog.fetch(offer)?;
                plan.add(Record { is_requested: false, ..record }, package)?;
            }
        }
        next += 1;
    }
    Ok(())
}

/// The named packages in order of name, or all of them if none is named.
pub fn select<'a>(installed: &'a [Record], names: &[String]) -> Result<Vec<&'a Record>> {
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
