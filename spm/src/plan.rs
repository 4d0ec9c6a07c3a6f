//! One change to the installed set: checked, shown, agreed to, and then made whole or not at all.

use std::collections::HashMap;
use std::fmt::Write;

use anyhow::{Result, bail, ensure};

use crate::change::Allow;
use crate::consent::Powers;
use crate::modules::Module;
use crate::package::Package;
use crate::record::Record;
use crate::store::Store;
use crate::{Spm, formula};

const RIGHTS: &str = "The sandbox confines modules only. A package's states and templates run \
                      with the minion's full rights, usually as root.";

pub struct Plan {
    before: Vec<Record>,
    pub arrivals: Vec<(Record, Package)>,
    removals: Vec<Record>,
}

impl Plan {
    pub fn new(installed: Vec<Record>) -> Self {
        Self { before: installed, arrivals: Vec::new(), removals: Vec::new() }
    }

    pub fn installed(&self, name: &str) -> Option<&Record> {
        self.before.iter().find(|record| record.formula.key() == formula::key(name))
    }

    fn arrival(&self, name: &str) -> Option<&(Record, Package)> {
        self.arrivals.iter().find(|(record, _)| record.formula.key() == formula::key(name))
    }

    fn removes(&self, name: &str) -> bool {
        self.removals.iter().any(|record| record.formula.key() == formula::key(name))
    }

    pub fn will_have(&self, name: &str) -> bool {
        self.arrival(name).is_some() || self.installed(name).is_some() && !self.removes(name)
    }

    pub fn is_empty(&self) -> bool {
        self.arrivals.is_empty() && self.removals.is_empty()
    }

    pub fn add(&mut self, record: Record, package: Package) -> Result<()> {
        match self.arrival(&record.formula.name) {
            None => self.arrivals.push((record, package)),
            Some((twin, _)) => ensure!(
                twin.sha256 == record.sha256,
                "{} and {} cannot both be installed",
                twin.formula,
                record.formula
            ),
        }
        Ok(())
    }

    pub fn remove(&mut self, record: &Record) {
        self.removals.push(record.clone());
    }

    /// The set afterwards, each with its package if that is yet to be written. New packages come
    /// first, so one that is allowed to override a module does.
    pub fn result(&self) -> Vec<(&Record, Option<&Package>)> {
        let fresh = self
            .arrivals
            .iter()
            .filter(|(record, _)| self.installed(&record.formula.name).is_none());
        let kept = self.before.iter().filter(|old| !self.removes(&old.formula.name));
        let kept = kept.map(|old| {
            self.arrival(&old.formula.name)
                .map_or((old, None), |(new, package)| (new, Some(package)))
        });
        fresh.rev().map(|(record, package)| (record, Some(package))).chain(kept).collect()
    }

    /// The installed packages whose folders go.
    fn departures(&self) -> impl Iterator<Item = &Record> {
        let replaced =
            self.arrivals.iter().filter_map(|(new, _)| self.installed(&new.formula.name));
        replaced.chain(&self.removals)
    }
}

impl Spm<'_> {
    pub(crate) fn apply(&self, plan: &Plan, store: &Store<'_>, allow: Allow) -> Result<()> {
        if plan.is_empty() {
            return Ok(());
        }
        self.check_ownership(plan)?;
        if !allow.saving_edits {
            refuse_edits(plan)?;
        }
        let is_wider = self.show(plan)?;
        ensure!(
            !is_wider || allow.new_permissions || !allow.without_asking,
            "modules ask for the permissions marked NEW, and -y does not agree to those\n\
             hint: pass --allow-new-permissions too"
        );
        ensure!(
            allow.without_asking || self.console.confirm("Proceed?"),
            "nothing was changed\nhint: answer y, or pass -y"
        );
        for old in plan.departures() {
            store.save_edits(old)?;
        }
        store.commit(&plan.result())?;
        for (record, _) in &plan.arrivals {
            self.console.print(&format!("Installed {} from {}", record.formula, record.source));
        }
        for record in &plan.removals {
            self.console.print(&format!("Removed {}", record.formula));
        }
        Ok(())
    }

    /// No two packages share a module's name or a `salt://` path.
    fn check_ownership(&self, plan: &Plan) -> Result<()> {
        let mut result = plan.result();
        // What is in place makes its claims first, and is not judged again.
        result.sort_by_key(|(_, package)| package.is_some());
        let (mut modules, mut paths) = (HashMap::new(), HashMap::new());
        for (record, package) in result {
            let name = &*record.formula.name;
            for Module { name: module, .. } in &record.modules {
                let owner = *modules.entry(module).or_insert(name);
                let taken_by = match self.builtins.has_module(module) {
                    true => "a built-in module".to_owned(),
                    false if owner != name => format!("a module of the package {owner}"),
                    false => continue,
                };
                ensure!(
                    package.is_none() || self.allows_override(module)?,
                    "{name} has a module `{module}`, which is the name of {taken_by}\n\
                     hint: to let it take that place, list `{module}` under `module_overrides` in the minion's config"
                );
            }
            for path in record.served_paths().filter(|path| Module::at(path).is_none()) {
                // `a.sls` would hide `a/init.sls`.
                let claim =
                    path.strip_suffix("/init.sls").map_or(path.into(), |sls| format!("{sls}.sls"));
                let owner = *paths.entry(claim).or_insert(name);
                ensure!(
                    package.is_none() || owner == name,
                    "{name} and {owner} both provide salt://{path}"
                );
            }
        }
        Ok(())
    }

    /// Tells the operator what will happen. Says whether a replaced package gains permissions.
    fn show(&self, plan: &Plan) -> Result<bool> {
        let before: Vec<_> = plan.before.iter().map(|record| (record, None)).collect();
        let places = self.places();
        let before = Powers::new(self.builtins, &places, &before);
        let after = Powers::new(self.builtins, &places, &plan.result());
        let replaces_any = plan.departures().next().is_some();
        let (mut text, mut is_wider) = (String::new(), false);
        for (record, _) in &plan.arrivals {
            let Record { formula, source, .. } = record;
            let old = plan.installed(&formula.name);
            match old {
                Some(old) => writeln!(
                    text,
                    "Replace {} with {formula}: {}",
                    old.formula,
                    formula.headline()
                )?,
                None if record.is_requested => {
                    writeln!(text, "Install {formula}: {}", formula.headline())?
                }
                None => {
                    writeln!(text, "Install {formula}, as a dependency: {}", formula.headline())?
                }
            }
            writeln!(text, "  from {source}")?;
            if let Some(old) = old.filter(|old| !old.source.is_same_publisher(source)) {
                writeln!(text, "  it came from {} until now", old.source)?;
            }
            // A new version could otherwise put its wider module in a new dependency.
            let is_compared = old.is_some() || replaces_any && !record.is_requested;
            is_wider |= after.describe(record, is_compared.then_some(&before), &mut text)?;
            for (label, names) in
                [("recommended", &formula.recommended), ("optional", &formula.optional)]
            {
                if !names.is_empty() {
                    writeln!(text, "  {label}: {}", names.join(", "))?;
                }
            }
        }
        for record in &plan.removals {
            writeln!(text, "Remove {}", record.formula)?;
        }
        if !plan.arrivals.is_empty() {
            text.push_str(RIGHTS);
        }
        self.console.note(text.trim_end());
        Ok(is_wider)
    }
}

fn refuse_edits(plan: &Plan) -> Result<()> {
    let mut listing = String::new();
    for record in plan.departures() {
        for (path, edit) in record.edits_to_keep()? {
            writeln!(listing, "  {edit:<7} {}", path.display())?;
        }
    }
    if !listing.is_empty() {
        bail!(
            "these edits would be lost:\n{listing}hint: pass --save-edits to copy them aside first"
        );
    }
    Ok(())
}
