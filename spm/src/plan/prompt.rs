//! Telling the operator what a change brings, and getting each consent that it needs.

use std::fmt::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use saltern_core::ModuleKind;
use serde_json::{Value as Json, json};

use super::Plan;
use crate::Spm;
use crate::arrival::Arrival;
use crate::change::Allow;
use crate::consent::{ModulePowers, Powers};
use crate::paths::PILLAR;
use crate::platform::Platform;
use crate::record::{Edit, Record};
use crate::store::config_links;

const RIGHTS: &str = "The sandbox confines modules only. A package's states and templates run \
                      with the minion's full rights, usually as root.";
const MASTER_RIGHTS: &str = "Its reactors, orchestration and pillar run with the master's.";

/// What one arriving package would do.
pub struct Review<'a> {
    new: &'a Arrival,
    old: Option<&'a Record>,
    modules: Vec<ModulePowers>,
    on_master: Vec<String>,
    config_files: Vec<PathBuf>,
    other_os: Option<String>,
}

impl Spm<'_> {
    pub(super) fn review<'a>(
        &self,
        plan: &'a Plan<'_>,
        platform: &Platform<'_>,
    ) -> Result<Vec<Review<'a>>> {
        let has_modules = plan.arrivals.iter().any(|new| !new.record.modules.is_empty());
        let places = has_modules.then(|| self.places());
        let powers = places.as_ref().map(|places| {
            let before: Vec<_> = plan.before.iter().map(|record| (record, None)).collect();
            [before, plan.result()].map(|members| Powers::new(self.builtins, places, &members))
        });
        let replaces_any = plan.departures().next().is_some();
        let review = |new: &'a Arrival| {
            let record = &new.record;
            let old = plan.installed(&record.formula.name);
            // A new version could otherwise put its wider module in a new dependency.
            let is_compared = old.is_some() || replaces_any && !record.is_requested;
            let describe = |[before, after]: &[Powers<'_>; 2]| {
                after.describe(record, Some(before), is_compared)
            };
            let config_files =
                record.config_paths().map(|path| self.config.config_dir().join(path));
            Ok(Review {
                new,
                old,
                modules: powers.as_ref().map(describe).unwrap_or_default(),
                on_master: on_master(record),
                config_files: config_files.collect(),
                other_os: platform.mismatch(&record.formula)?,
            })
        };
        plan.arrivals.iter().map(review).collect()
    }

    pub(super) fn show(&self, plan: &Plan<'_>, reviews: &[Review<'_>]) -> Result<()> {
        let mut text = String::new();
        reviews.iter().try_for_each(|review| review.write(&mut text))?;
        for record in &plan.removals {
            writeln!(text, "Remove {}", record.formula)?;
        }
        for record in plan.departures() {
            let broken = config_links::broken(self.config.config_dir(), record);
            for (place, _) in broken.filter(|(_, edit)| *edit == Edit::Changed) {
                writeln!(text, "Keep {}, which is no longer spm's link", place.display())?;
            }
        }
        if !plan.moves_packages() {
            writeln!(text, "Keep the same packages, and search them in the recorded order")?;
        }
        if !reviews.is_empty() {
            writeln!(text, "{RIGHTS}")?;
        }
        if reviews.iter().any(|review| !review.on_master.is_empty()) {
            writeln!(text, "{MASTER_RIGHTS}")?;
        }
        self.console.note(text.trim_end());
        Ok(())
    }

    /// Asks for whatever the flags have not agreed to. `-y` agrees to the change alone.
    pub(super) fn get_consent(&self, reviews: &[Review<'_>], allow: Allow) -> Result<()> {
        let any = |has: fn(&Review<'_>) -> bool| reviews.iter().any(has);
        let matters = [
            (
                any(|it| it.modules.iter().any(|module| !module.gained.is_empty()))
                    && !allow.new_permissions,
                "modules ask for the permissions marked NEW",
                "Grant the permissions marked NEW?",
                "--allow-new-permissions",
            ),
            (
                any(|it| !it.config_files.is_empty()) && !allow.config,
                "the files marked CONFIG would change Salt's own settings",
                "Add the files marked CONFIG to Salt's own settings?",
                "--allow-config",
            ),
            (
                any(|it| !it.new.hooks.is_empty()) && !allow.hooks && !allow.skipping_hooks,
                "the states marked HOOK would be applied now",
                "Apply the states marked HOOK now?",
                "--allow-hooks or --skip-hooks",
            ),
        ];
        let mut open = matters.iter().filter(|(is_open, ..)| *is_open);
        if allow.without_asking {
            let refusals = open.map(|(_, fact, _, flag)| {
                format!("{fact}, and -y does not agree to that\nhint: pass {flag} too")
            });
            let refusals: Vec<_> = refusals.collect();
            ensure!(refusals.is_empty(), refusals.join("\n"));
            return Ok(());
        }
        ensure!(
            self.console.confirm("Proceed?"),
            "nothing was changed\nhint: answer y, or pass -y"
        );
        open.try_for_each(|(_, _, question, flag)| {
            ensure!(
                self.console.confirm(question),
                "nothing was changed\nhint: answer y, or pass {flag}"
            );
            Ok(())
        })
    }
}

impl Review<'_> {
    fn write(&self, text: &mut String) -> std::fmt::Result {
        let Record { formula, source, is_requested, .. } = &self.new.record;
        match self.old {
            Some(old) if old.formula.order() > formula.order() => {
                write!(text, "Replace {} with the earlier {formula}", old.formula)?
            }
            Some(old) => write!(text, "Replace {} with {formula}", old.formula)?,
            None if *is_requested => write!(text, "Install {formula}")?,
            None => write!(text, "Install {formula}, as a dependency")?,
        }
        writeln!(text, ": {}\n  from {source}", formula.headline())?;
        if let Some(old) = self.old.filter(|old| !old.source.is_same_publisher(source)) {
            writeln!(text, "  it came from {} until now", old.source)?;
        }
        self.other_os.iter().try_for_each(|mismatch| writeln!(text, "  it is {mismatch}"))?;
        self.modules.iter().try_for_each(|module| write!(text, "{module}"))?;
        if !self.on_master.is_empty() {
            writeln!(text, "  for the master, which runs none of them until you name it:")?;
            self.on_master.iter().try_for_each(|part| writeln!(text, "    {part}"))?;
        }
        for path in &self.config_files {
            writeln!(text, "  the CONFIG file {}", path.display())?;
        }
        self.new.hooks.iter().try_for_each(|hook| write!(text, "{hook}"))?;
        for (label, names) in
            [("recommended", &formula.recommended), ("optional", &formula.optional)]
        {
            if !names.is_empty() {
                writeln!(text, "  {label}: {}", names.join(", "))?;
            }
        }
        Ok(())
    }

    pub fn to_json(&self) -> Json {
        let mut data = self.new.record.to_json();
        data["replaces"] = self.old.map(Record::to_json).into();
        data["modules"] = json!(self.modules);
        data["on_master"] = json!(self.on_master);
        data["config_files"] =
            self.config_files.iter().map(|path| path.to_string_lossy()).collect();
        data["hooks"] = json!(self.new.hooks);
        data
    }
}

/// The parts of a package that are meant to run on the master. An SLS does not say what it is for,
/// so the usual names of folders decide.
fn on_master(record: &Record) -> Vec<String> {
    let runners =
        record.modules.iter().filter(|module| module.is(ModuleKind::Runner, &module.name));
    let mut parts: Vec<_> =
        runners.map(|module| format!("runner module {}", module.name)).collect();
    for path in record.served_paths() {
        let Some(sls) = path.strip_suffix(".sls") else { continue };
        let is_in =
            |names: &[&str]| sls.split('/').any(|it| names.contains(&it.trim_start_matches('_')));
        if is_in(&["orch", "orchestrate", "orchestration"]) {
            parts.push(format!("orchestration salt://{path}"));
        } else if is_in(&["reactor", "reactors"]) || record.formula.name.ends_with("-reactor") {
            parts.push(format!("reactor salt://{path}"));
        }
    }
    parts.extend(record.paths_in(PILLAR).map(|path| format!("pillar example {path}")));
    parts
}
