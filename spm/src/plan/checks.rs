//! What rules a change out, whatever the operator answers.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;

use anyhow::{Context, Result, bail, ensure};
use saltern_core::config::Role;
use saltern_core::disk::Scratch;

use super::Plan;
use crate::Spm;
use crate::change::Allow;
use crate::modules::Module;
use crate::paths::STATES;
use crate::platform::Platform;
use crate::record::{Record, Source};
use crate::store::{Direction, config_links};

impl Spm<'_> {
    pub(super) fn check_plan(
        &self,
        plan: &Plan<'_>,
        platform: &Platform<'_>,
        allow: Allow,
    ) -> Result<()> {
        // What a rollback brings back was on this machine before.
        for new in plan.arrivals.iter().filter(|_| plan.direction == Direction::Forward) {
            if let Some(obstacle) = platform.obstacle(&new.record.formula)? {
                bail!("{} {obstacle}", new.record.formula);
            }
        }
        check_dependencies(plan)?;
        self.check_ownership(plan)?;
        if !allow.saving_edits {
            refuse_edits(plan)?;
        }
        self.check_linking(plan)
    }

    /// No two packages share a module's name, a `salt://` path or a config file.
    fn check_ownership(&self, plan: &Plan<'_>) -> Result<()> {
        let mut result = plan.result();
        // What is in place makes its claims first, and is not judged again.
        result.sort_by_key(|(_, contents)| contents.is_some());
        let (mut modules, mut paths, mut configs) =
            (HashMap::new(), HashMap::new(), HashMap::new());
        for (record, contents) in result {
            let (name, is_in_place) = (&*record.formula.name, contents.is_none());
            for Module { name: module, .. } in record.modules.iter().filter(|it| !it.is_nameless())
            {
                let owner = *modules.entry(module).or_insert(name);
                let taken_by = match self.builtins.has_module(module) {
                    // Salt's spm let it in.
                    _ if record.source == Source::Adopted => continue,
                    true => "a built-in module".to_owned(),
                    false if owner != name => format!("a module of the package {owner}"),
                    false => continue,
                };
                ensure!(
                    is_in_place || self.allows_override(module)?,
                    "{name} has a module `{module}`, which is the name of {taken_by}\n\
                     hint: to let it take that place, list `{module}` under `module_overrides` in the minion's config"
                );
            }
            let has_no_name = |path: &&str| Module::at(path).is_none_or(|it| it.is_nameless());
            for path in record.served_paths().filter(has_no_name) {
                // `a.sls` would hide `a/init.sls`.
                let claim =
                    path.strip_suffix("/init.sls").map_or(path.into(), |sls| format!("{sls}.sls"));
                let owner = *paths.entry(claim).or_insert(name);
                ensure!(
                    is_in_place || owner == name,
                    "{name} and {owner} both provide salt://{path}"
                );
            }
            for path in record.config_paths() {
                let owner = *configs.entry(path).or_insert(name);
                let place = self.config.config_dir().join(path);
                ensure!(
                    is_in_place || owner == name,
                    "{name} and {owner} both provide {}",
                    place.display()
                );
                if !is_in_place {
                    config_links::check_place(&self.paths, &place, name)?;
                }
            }
        }
        Ok(())
    }

    /// Each new module must load here. Those of built-in packages were built with this program.
    fn check_linking(&self, plan: &Plan<'_>) -> Result<()> {
        let mut checked = HashSet::new();
        for new in plan.arrivals.iter().filter(|new| new.record.source != Source::Builtin) {
            for (path, item) in &new.contents {
                let served = path.strip_prefix(STATES).and_then(|path| path.strip_prefix('/'));
                let Some(module) = served.and_then(Module::at).filter(Module::is_wasm) else {
                    continue;
                };
                // One component may be of several kinds.
                if !checked.insert(&item.bytes) {
                    continue;
                }
                let scratch = Scratch::new()?;
                let file = scratch.path().join(format!("{}.wasm", module.name));
                std::fs::write(&file, &item.bytes)
                    .with_context(|| format!("cannot write {}", file.display()))?;
                // A minion with another `root_dir` never sees these packages.
                let minion = (self.neighbour(Role::Minion).ok())
                    .filter(|minion| minion.root_dir() == self.config.root_dir());
                if let Err(error) =
                    (self.builtins.link)(minion.as_ref().unwrap_or(self.config), &file)
                {
                    let cause =
                        format!("{error:#}").replace(&*file.to_string_lossy(), &module.name);
                    bail!(
                        "{} cannot run on this machine: {cause}\n\
                         hint: name an earlier version, as NAME@VERSION, or upgrade Saltern",
                        new.record.formula
                    );
                }
            }
        }
        Ok(())
    }
}

/// Every package keeps what it needs. What one lacked already, as Salt's spm allows, it may lack.
fn check_dependencies(plan: &Plan<'_>) -> Result<()> {
    let result = plan.result();
    let after: HashMap<_, _> = result.iter().map(|(it, _)| (it.formula.key(), *it)).collect();
    for (record, contents) in &result {
        let may_lack = contents.is_none() || record.source == Source::Adopted;
        let required = match record.formula.required() {
            Err(_) if may_lack => continue,
            other => other.with_context(|| format!("cannot use {}", record.formula))?,
        };
        for needed in required {
            let meets =
                |found: Option<&Record>| found.is_some_and(|it| needed.is_met_by(&it.formula));
            let found = after.get(needed.key()).copied();
            if meets(found) || may_lack && !meets(plan.installed(&needed.name)) {
                continue;
            }
            let name = &record.formula.name;
            match found {
                Some(found) => bail!("{name} needs {needed}, which {} is not", found.formula),
                None if plan.order.is_empty() => {
                    bail!("{name} needs {needed}\nhint: remove both together")
                }
                None => bail!("{name} needs {needed}, which that set of packages lacks"),
            }
        }
    }
    Ok(())
}

fn refuse_edits(plan: &Plan<'_>) -> Result<()> {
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
