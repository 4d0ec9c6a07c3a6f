//! Carrying a plan out, from the checks to the report.

use std::fmt::Write;

use anyhow::{Context, Result};
use serde_json::json;

use super::Plan;
use super::prompt::Review;
use crate::Spm;
use crate::change::Allow;
use crate::generation::Installed;
use crate::platform::Platform;
use crate::record::Record;
use crate::store::Store;

impl Spm<'_> {
    /// Takes the lock, and gives what is installed.
    pub(crate) fn begin(&self, allow: Allow) -> Result<(Store<'_>, Vec<Record>)> {
        let store = Store::lock(&self.paths, self.console)?;
        if !allow.only_showing {
            store.recover(self)?;
        }
        Ok((store, self.records(&Installed::open(&self.paths)?)?))
    }

    /// `preface` starts the report.
    pub(crate) fn apply(
        &self,
        plan: &Plan<'_>,
        store: &Store<'_>,
        allow: Allow,
        preface: &str,
    ) -> Result<()> {
        if plan.is_empty() {
            return self.report(plan, &[], allow, preface);
        }
        let platform = Platform::new(self, allow.other_os);
        self.check_plan(plan, &platform, allow)?;
        let reviews = self.review(plan, &platform)?;
        self.show(plan, &reviews)?;
        if allow.only_showing {
            return self.report(plan, &reviews, allow, preface);
        }
        self.get_consent(&reviews, allow)?;
        self.run_hooks(plan, allow, true).context("no package was changed")?;
        let result = plan.result();
        store.commit(self, &result, plan.direction)?;
        let installed = result.iter().filter_map(|(record, _)| record.sha256.as_deref());
        if let Err(error) = self.cache().trim(installed) {
            self.console.note(&format!("warning: {error:#}"));
        }
        self.report(plan, &reviews, allow, preface)?;
        self.run_hooks(plan, allow, false).map_err(|error| {
            anyhow::anyhow!(
                "{error:#}\nhint: the packages are installed; `spm rollback` undoes that"
            )
        })
    }

    fn run_hooks(&self, plan: &Plan<'_>, allow: Allow, is_before: bool) -> Result<()> {
        let mut due = plan.arrivals_in_order_of_need().into_iter().flat_map(|new| {
            let hooks = new.hooks.iter().filter(|hook| hook.runs_first() == is_before);
            hooks.map(|hook| (hook, format!("the hook {} of {}", hook.key, new.record.formula)))
        });
        while let Some((hook, name)) = due.next() {
            if allow.skipping_hooks {
                self.console.note(&format!("Skipping {name}"));
                continue;
            }
            self.console.note(&format!("Running {name}"));
            if let Err(error) = (self.builtins.run_hook)(self.config.config_dir(), hook) {
                // Their packages may be installed by now, and then no later command runs them.
                due.for_each(|(_, name)| {
                    self.console.note(&format!("warning: {name} did not run"))
                });
                return Err(error.context(format!("{name} failed")));
            }
        }
        Ok(())
    }

    fn report(
        &self,
        plan: &Plan<'_>,
        reviews: &[Review<'_>],
        allow: Allow,
        preface: &str,
    ) -> Result<()> {
        let mut text = preface.to_owned();
        let (installed, removed) = match allow.only_showing {
            true => ("Would install", "Would remove"),
            false => ("Installed", "Removed"),
        };
        for Record { formula, source, .. } in plan.arrivals.iter().map(|new| &new.record) {
            writeln!(text, "{installed} {formula} from {source}")?;
        }
        for record in &plan.removals {
            writeln!(text, "{removed} {}", record.formula)?;
        }
        let data = json!({
            "dry_run": allow.only_showing,
            "installed": reviews.iter().map(Review::to_json).collect::<Vec<_>>(),
            "removed": plan.removals.iter().map(|record| record.to_json()).collect::<Vec<_>>(),
        });
        self.console.report(&text, data);
        Ok(())
    }
}
