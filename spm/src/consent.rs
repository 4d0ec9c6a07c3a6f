//! What the modules of a set of packages may do, in the operator's words.

use std::collections::HashMap;
use std::fmt::{self, Display, Formatter};

use saltern_core::ModuleKind;
use saltern_core::manifest::{self, Manifest};
use saltern_core::permissions::{Consent, Permissions, Places};
use serde::Serialize;

use crate::contents::Member;
use crate::paths::STATES;
use crate::record::Record;
use crate::{Builtins, modules};

/// The permissions of a package's components, by kind and name.
type Components = HashMap<(ModuleKind, String), Permissions>;

pub struct Powers<'a> {
    builtins: Builtins,
    places: &'a Places,
    /// With each package's key, in the order in which they are searched.
    packaged: Vec<(String, Components)>,
}

impl<'a> Powers<'a> {
    /// Reads the modules from each one's contents, or else from its record's folder.
    pub fn new(builtins: Builtins, places: &'a Places, packages: &[Member<'_>]) -> Self {
        let packaged = packages.iter().map(|(record, contents)| {
            let read = |(kind, name): (ModuleKind, &str)| {
                let path = format!("{STATES}/{}", modules::path_of(kind, name));
                let found = match contents {
                    Some(contents) => manifest::inspect(&contents.get(&path)?.bytes),
                    None => manifest::inspect(&std::fs::read(record.folder.join(path)).ok()?),
                };
                Some(((kind, name.to_owned()), found.ok()?.manifest.permissions))
            };
            (record.formula.key().to_owned(), components(record).filter_map(read).collect())
        });
        Self { builtins, places, packaged: packaged.collect() }
    }

    fn lookup(&self, kind: ModuleKind, name: &str) -> Option<Permissions> {
        let key = (kind, name.to_owned());
        self.packaged.iter().find_map(|(_, modules)| modules.get(&key).cloned()).or_else(|| {
            let mut builtins = self.builtins.modules.iter();
            let builtin =
                builtins.find(|module| module.name == name && module.kinds.contains(&kind))?;
            Some(Manifest::parse(builtin.manifest).ok()?.permissions)
        })
    }

    fn consent(&self, record: &Record, kind: ModuleKind, name: &str) -> Option<Consent> {
        let (_, modules) = self.packaged.iter().find(|(key, _)| key == record.formula.key())?;
        let lookup = |kind, name: &str| self.lookup(kind, name);
        Some(Consent::new(modules.get(&(kind, name.into()))?, &lookup, self.places))
    }

    /// What each module of `record` may do, and how that differs from `earlier`.
    pub fn describe(&self, record: &Record, earlier: Option<&Self>) -> Vec<ModulePowers> {
        let lines = |consent: &Consent| consent.lines.iter().map(ToString::to_string).collect();
        let without = |all: &[String], others: &[String]| {
            all.iter().filter(|line| !others.contains(line)).cloned().collect()
        };
        let sandboxed = components(record).map(|(kind, name)| {
            let consent = self.consent(record, kind, name);
            let permissions: Option<Vec<String>> = consent.as_ref().map(lines);
            let now = permissions.as_deref().unwrap_or_default();
            let agreed: Vec<String> = earlier.map_or(now.into(), |earlier| {
                lines(&earlier.consent(record, kind, name).unwrap_or_default())
            });
            ModulePowers {
                name: name.into(),
                kind: kind.name().into(),
                python: false,
                full_control: consent.is_some_and(|consent| consent.is_full_control()),
                gained: without(now, &agreed),
                dropped: without(&agreed, now),
                permissions,
            }
        });
        let python = record.modules.iter().filter(|module| !module.is_wasm());
        let python = python.map(|module| ModulePowers {
            name: module.name.clone(),
            kind: module.kind.clone(),
            python: true,
            full_control: true,
            ..ModulePowers::default()
        });
        sandboxed.chain(python).collect()
    }
}

#[derive(Default, Serialize)]
pub struct ModulePowers {
    name: String,
    kind: String,
    python: bool,
    full_control: bool,
    /// Absent for a module that does not say.
    permissions: Option<Vec<String>>,
    pub gained: Vec<String>,
    dropped: Vec<String>,
}

impl Display for ModulePowers {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let verdict = match self.permissions.as_deref() {
            None if self.python => "is Python: Saltern does not run it, and Salt does unconfined",
            None => "cannot be read",
            Some([]) => "needs no permissions",
            Some(_) if self.full_control => "has FULL CONTROL of the machine; it may:",
            Some(_) => "may:",
        };
        writeln!(out, "  {} module {} {verdict}", self.kind, self.name)?;
        for line in self.permissions.iter().flatten() {
            writeln!(out, "    {line}{}", if self.gained.contains(line) { "  NEW" } else { "" })?;
        }
        self.dropped.iter().try_for_each(|line| writeln!(out, "    no longer: {line}"))
    }
}

fn components(record: &Record) -> impl Iterator<Item = (ModuleKind, &str)> {
    record.modules.iter().filter_map(|module| {
        let kind = ModuleKind::ALL.into_iter().find(|kind| module.is(*kind, &module.name))?;
        Some((kind, &*module.name))
    })
}
