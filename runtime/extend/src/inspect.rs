//! What a built module says of itself.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use saltern_core::manifest::{self, Builtin, Manifest, WIT_PACKAGE};
use saltern_core::permissions::{Consent, ConsentLine, Places};
use saltern_core::{Function, ModuleKind};
use saltern_sandbox::compiler::MAX_MODULE_BYTES;
use wasmparser::{Parser, Payload};

use crate::{Built, DRIVERS, Workbench};

/// Its interface version, permissions and functions, as text. The module is run with no permissions.
pub fn inspect(path: &Path, builtins: &'static [Builtin]) -> Result<String> {
    let read = || {
        let facts = path.metadata()?;
        ensure!(facts.is_file(), "it is not a file\nhint: a built module is FOLDER/dist/NAME.wasm");
        ensure!(
            facts.len() <= MAX_MODULE_BYTES,
            "it is larger than {} MiB",
            MAX_MODULE_BYTES >> 20
        );
        let wasm = fs::read(path)?;
        Ok((manifest::inspect(&wasm)?, wasm))
    };
    let (inspection, wasm) = read().with_context(|| path.display().to_string())?;
    let bench = Workbench::new(&Built { path: path.into(), inspection }, builtins)?;
    let module = bench.module();
    let Manifest { name, summary, permissions, .. } = module.manifest();
    let version = interface_version(&wasm).unwrap_or_default();
    let mut text =
        format!("name: {name}\nsummary: {summary}\ninterface: {WIT_PACKAGE}@{version}\n");

    let lent = |kind: ModuleKind, lender: &str| {
        if lender == name {
            return Some(permissions.clone());
        }
        let mut builtins = builtins.iter();
        let answers = |has: &[ModuleKind]| kind.answered_by().iter().any(|kind| has.contains(kind));
        let builtin = builtins.find(|builtin| builtin.name == lender && answers(builtin.kinds))?;
        Some(Manifest::parse(builtin.manifest).ok()?.permissions)
    };
    let consent = Consent::new(permissions, &lent, &Places::new([bench.config()]));
    text += if consent.lines.is_empty() { "permissions: none\n" } else { "permissions:\n" };
    let (own, borrowed): (Vec<_>, Vec<_>) =
        consent.lines.iter().partition(|line| line.through.is_none());
    own.iter().try_for_each(|line| writeln!(text, "  {line}"))?;
    let lenders = BTreeSet::from_iter(borrowed.iter().filter_map(|line| line.through.as_deref()));
    if !lenders.is_empty() {
        let line = ConsentLine {
            act: format!("use the permissions of {}", Vec::from_iter(lenders).join(", ")),
            through: None,
            is_full_control: borrowed.iter().any(|line| line.is_full_control),
        };
        writeln!(text, "  {line}")?;
    }

    for kind in ModuleKind::ALL.into_iter().filter(|kind| module.kinds().contains(kind)) {
        writeln!(text, "{} functions:", kind.name())?;
        if DRIVERS.contains(&kind) {
            for operation in module.operations(kind)? {
                text += &entry(
                    "",
                    &operation.function,
                    if operation.is_query { "  [query]" } else { "" },
                );
            }
        } else {
            for function in module.functions(kind)? {
                text += &entry(&format!("{name}."), function, "");
            }
        }
    }
    Ok(text)
}

fn entry(prefix: &str, function: &Function, note: &str) -> String {
    let parameters = Vec::from_iter(function.parameters.iter().map(ToString::to_string));
    let summary = function.doc.lines().next().map(|line| format!("      {line}\n"));
    let (name, summary) = (&function.name, summary.unwrap_or_default());
    format!("  {prefix}{name}({}){note}\n{summary}", parameters.join(", "))
}

/// That of the interface it exports. A component's own exports come after any nested one's.
fn interface_version(wasm: &[u8]) -> Option<&str> {
    let exports = Parser::new(0).parse_all(wasm).flatten().filter_map(|payload| match payload {
        Payload::ComponentExportSection(exports) => Some(exports),
        _ => None,
    });
    let names = exports.flatten().flatten().map(|export| export.name.name);
    names.filter_map(|name| Some(name.strip_prefix(WIT_PACKAGE)?.split_once('@')?.1)).last()
}
