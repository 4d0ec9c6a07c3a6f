//! What the modules of a set of packages may do, in the operator's words.

use std::collections::HashMap;
use std::fmt::Write;

use anyhow::Result;
use saltern_core::ModuleKind;
use saltern_core::manifest::{self, Manifest};
use saltern_core::permissions::{Consent, Permissions, Places};

use crate::package::Package;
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
    /// Reads the modules from each package, or else from its record's folder.
    pub fn new(
        builtins: Builtins,
        places: &'a Places,
        packages: &[(&Record, Option<&Package>)],
    ) -> Self {
        let packaged = packages.iter().map(|(record, package)| {
            let read = |(kind, name): (ModuleKind, &str)| {
                let path = modules::path_of(kind, name);
                let found = match package {
                    Some(package) => manifest::inspect(&package.files().get(&path)?.bytes),
                    None => manifest::inspect(
                        &std::fs::read(record.folder.join(STATES).join(path)).ok()?,
                    ),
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

    /// Writes what each module of `record` may do. Marks, and tells of, what is new since `earlier`.
    pub fn describe(
        &self,
        record: &Record,
        earlier: Option<&Self>,
        out: &mut String,
    ) -> Result<bool> {
        let mut is_wider = false;
        for (kind, name) in components(record) {
            let title = format!("  {} module {name}", kind.name());
            let Some(consent) = self.consent(record, kind, name) else {
                writeln!(out, "{title} cannot be read")?;
                continue;
            };
            let verdict = match consent.lines[..] {
                [] => "needs no permissions",
                _ if consent.is_full_control() => "has FULL CONTROL of the machine; it may:",
                _ => "may:",
            };
            writeln!(out, "{title} {verdict}")?;
            let agreed =
                earlier.map(|earlier| earlier.consent(record, kind, name).unwrap_or_default());
            for line in consent.lines.iter().map(ToString::to_string) {
                let is_new = agreed
                    .as_ref()
                    .is_some_and(|agreed| !agreed.lines.iter().any(|old| old.to_string() == line));
                writeln!(out, "    {line}{}", if is_new { "  NEW" } else { "" })?;
                is_wider |= is_new;
            }
        }
        for module in record.modules.iter().filter(|module| !module.is_wasm()) {
            writeln!(
                out,
                "  {} module {} is Python, which Saltern does not run",
                module.kind, module.name
            )?;
        }
        Ok(is_wider)
    }
}

fn components(record: &Record) -> impl Iterator<Item = (ModuleKind, &str)> {
    record.modules.iter().filter_map(|module| {
        let kind = ModuleKind::ALL.into_iter().find(|kind| module.is(*kind, &module.name))?;
        Some((kind, &*module.name))
    })
}
