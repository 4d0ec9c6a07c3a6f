//! What the modules of a set of packages may do, in the operator's words.

use std::borrow::Cow;
use std::fmt::{self, Display, Formatter};

use saltern_core::manifest::{self, Manifest};
use saltern_core::permissions::{Consent, Permissions, Places};
use saltern_core::{ModuleKind, python};
use serde::Serialize;

use crate::contents::Member;
use crate::modules::Module;
use crate::paths::STATES;
use crate::record::Record;
use crate::{Builtins, modules};

const ANYTHING: &str = "do anything that root can  [full control]";

/// What a module asks for.
#[derive(PartialEq)]
enum Claim {
    Declared(Permissions),
    /// It is Python with no manifest. Consent to that holds for this code alone: the paths and the
    /// hashes of all that it could import.
    Everything(Vec<(String, String)>),
}

pub struct Powers<'a> {
    builtins: Builtins,
    places: &'a Places,
    /// By package, in the order in which they are searched. A module that cannot be read is left out.
    packaged: Vec<(String, Vec<(Module, Claim)>)>,
}

impl<'a> Powers<'a> {
    /// Reads the modules from each one's contents, or else from its record's folder.
    pub fn new(builtins: Builtins, places: &'a Places, packages: &[Member<'_>]) -> Self {
        let packaged = packages.iter().map(|member @ (record, _)| {
            let claims =
                record.modules.iter().filter_map(|it| Some((it.clone(), claim(member, it)?)));
            let mut claims = Vec::from_iter(claims);
            // A component hides Python of its name.
            claims.sort_by_key(|(module, _)| !module.is_wasm());
            (record.formula.key().to_owned(), claims)
        });
        Self { builtins, places, packaged: packaged.collect() }
    }

    fn lookup(&self, kind: ModuleKind, name: &str) -> Option<Permissions> {
        let claims = || self.packaged.iter().flat_map(|(_, claims)| claims);
        let kinds = kind.answered_by();
        // A driver that bears a built-in's name must not hide what the built-in lends.
        let packaged = if self.builtins.has_module(name) { &kinds[..1] } else { kinds };
        match packaged.iter().find_map(|kind| claims().find(|(module, _)| module.is(*kind, name))) {
            Some((_, Claim::Declared(permissions))) => Some(permissions.clone()),
            Some((_, Claim::Everything(_))) => None,
            None => {
                let mut builtins = self.builtins.modules.iter();
                let answers = |has: &[ModuleKind]| kinds.iter().any(|kind| has.contains(kind));
                let builtin =
                    builtins.find(|module| module.name == name && answers(module.kinds))?;
                Some(Manifest::parse(builtin.manifest).ok()?.permissions)
            }
        }
    }

    fn claim(&self, record: &Record, module: &Module) -> Option<&Claim> {
        let (_, claims) = self.packaged.iter().find(|(key, _)| key == record.formula.key())?;
        let is_same = |other: &Module| other.kind == module.kind && other.name == module.name;
        let exact = claims.iter().find(|(other, _)| other == module);
        exact.or_else(|| claims.iter().find(|(other, _)| is_same(other))).map(|(_, claim)| claim)
    }

    /// The lines that describe a claim, and whether they come to full control.
    fn lines(&self, claim: &Claim) -> (Vec<String>, bool) {
        let Claim::Declared(permissions) = claim else { return (vec![ANYTHING.into()], true) };
        let lookup = |kind, name: &str| self.lookup(kind, name);
        let consent = Consent::new(permissions, &lookup, self.places);
        (consent.lines.iter().map(ToString::to_string).collect(), consent.is_full_control())
    }

    /// What each module of `record` may do, and how that differs from `earlier`. A manifest counts
    /// as a difference only if `is_compared`.
    pub fn describe(
        &self,
        record: &Record,
        earlier: Option<&Self>,
        is_compared: bool,
    ) -> Vec<ModulePowers> {
        let without = |all: &[String], others: &[String]| {
            all.iter().filter(|line| !others.contains(line)).cloned().collect::<Vec<_>>()
        };
        let describe = |module: &Module| {
            let claim = self.claim(record, module);
            let old = earlier.and_then(|earlier| earlier.claim(record, module));
            let (now, full_control) = claim.map(|claim| self.lines(claim)).unwrap_or_default();
            let agreed = match earlier.filter(|_| is_compared) {
                Some(earlier) => old.map(|old| earlier.lines(old).0).unwrap_or_default(),
                None => now.clone(),
            };
            let gained = match (claim, old) {
                (Some(Claim::Everything(_)), _) if earlier.is_some() && claim != old => now.clone(),
                (_, Some(Claim::Everything(_))) => Vec::new(),
                _ => without(&now, &agreed),
            };
            let is_left_to_salt = !module.is_wasm() && module.python_manifest_path().is_none();
            ModulePowers {
                name: module.name.clone(),
                kind: module.kind.clone(),
                python: !module.is_wasm(),
                is_left_to_salt,
                is_template: module.is_template(),
                full_control: full_control || is_left_to_salt,
                gained,
                dropped: if now == [ANYTHING] { Vec::new() } else { without(&agreed, &now) },
                permissions: claim.map(|_| now),
            }
        };
        record.modules.iter().map(describe).collect()
    }
}

fn claim(&(record, contents): &Member<'_>, module: &Module) -> Option<Claim> {
    let read = |path: &str| match contents {
        Some(contents) => Some(Cow::from(&contents.get(path)?.bytes)),
        None => std::fs::read(record.folder.join(path)).ok().map(Cow::from),
    };
    if module.is_wasm() {
        let kind = ModuleKind::ALL.into_iter().find(|kind| module.is(*kind, &module.name))?;
        let wasm = read(&format!("{STATES}/{}", modules::path_of(kind, &module.name)))?;
        return Some(Claim::Declared(manifest::inspect(&wasm).ok()?.manifest.permissions));
    }
    let path = format!("{STATES}/{}", module.python_manifest_path()?);
    if record.files.contains_key(&path) {
        let yaml = read(&path)?;
        let manifest = python::declared_manifest(&module.name, str::from_utf8(&yaml).ok()?).ok()?;
        return Some(Claim::Declared(manifest.permissions));
    }
    let (start, own) = (format!("{STATES}/_"), format!("{STATES}/{}", module.name));
    let is_code = |path: &str| path == own || path.starts_with(&start) && path.ends_with(".py");
    let code = record.files.iter().filter(|(path, _)| is_code(path));
    Some(Claim::Everything(code.map(|(path, file)| (path.clone(), file.sha256.clone())).collect()))
}

#[derive(Serialize)]
pub struct ModulePowers {
    name: String,
    kind: String,
    python: bool,
    /// It is Python of a kind that Saltern does not run.
    #[serde(skip)]
    is_left_to_salt: bool,
    #[serde(skip)]
    is_template: bool,
    full_control: bool,
    /// Absent for a module that does not say.
    permissions: Option<Vec<String>>,
    pub gained: Vec<String>,
    dropped: Vec<String>,
}

impl Display for ModulePowers {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let verdict = match self.permissions.as_deref() {
            None if self.is_left_to_salt => {
                "is Python: Saltern does not run it, and Salt does unconfined"
            }
            None => "cannot be read",
            Some([line]) if line == ANYTHING => {
                "is Python with no manifest, so it has FULL CONTROL of the machine; it may:"
            }
            Some([]) => "needs no permissions",
            Some(_) if self.full_control => "has FULL CONTROL of the machine; it may:",
            Some(_) => "may:",
        };
        let noun = if self.is_template { " salt://" } else { " module " };
        writeln!(out, "  {}{noun}{} {verdict}", self.kind, self.name)?;
        for line in self.permissions.iter().flatten() {
            writeln!(out, "    {line}{}", if self.gained.contains(line) { "  NEW" } else { "" })?;
        }
        self.dropped.iter().try_for_each(|line| writeln!(out, "    no longer: {line}"))
    }
}
