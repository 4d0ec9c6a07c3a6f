//! Takes the WebAssembly that the author has compiled, from any language and with no SDK.

use std::fs;

use anyhow::{Context, Result, ensure};
use saltern_core::ModuleKind;
use saltern_core::manifest::{self, WIT_PACKAGE, WIT_VERSION};
use wasmparser::{Parser, Payload};

use super::{Language, Project};
use crate::component;
use crate::toolchain::Missing;

const FILE_NAME: &str = "module.wasm";

pub struct Other;

impl Language for Other {
    fn name(&self) -> &'static str {
        FILE_NAME
    }

    fn main_source(&self) -> &'static str {
        FILE_NAME
    }

    fn prepare(&self, _project: &Project) -> Result<()> {
        Ok(())
    }

    fn toolchain(&self, _missing: Missing) -> Result<String> {
        Ok("the author's own".into())
    }

    fn compile(&self, project: &Project) -> Result<Vec<u8>> {
        let read = || complete(fs::read(project.folder.join(FILE_NAME))?);
        read().with_context(|| format!("cannot use {FILE_NAME}"))
    }
}

/// Gives a core module the worlds that its exports name, unless its bindings have done so.
fn complete(mut wasm: Vec<u8>) -> Result<Vec<u8>> {
    let mut has_worlds = Parser::is_component(&wasm);
    ensure!(has_worlds || Parser::is_core_wasm(&wasm), "it is not WebAssembly");
    let mut exports = Vec::new();
    for payload in Parser::new(0).parse_all(&wasm) {
        match payload? {
            Payload::CustomSection(section) => {
                ensure!(
                    section.name() != manifest::SECTION,
                    "it has a manifest already\nhint: give it as the compiler wrote it"
                );
                has_worlds |= section.name().starts_with("component-type");
            }
            Payload::ExportSection(section) => {
                exports.extend(section.into_iter().flatten().map(|export| export.name));
            }
            _ => {}
        }
    }
    if has_worlds {
        return Ok(wasm);
    }
    let interface = |kind: ModuleKind| format!("{WIT_PACKAGE}/{}@", kind.interface());
    let is_exported =
        |kind: &ModuleKind| exports.iter().any(|name| name.contains(&interface(*kind)));
    let kinds = Vec::from_iter(ModuleKind::ALL.into_iter().filter(is_exported));
    ensure!(
        !kinds.is_empty(),
        "it exports nothing of {WIT_PACKAGE}\nhint: an export is named like {}{WIT_VERSION}#call",
        interface(ModuleKind::Execution)
    );
    component::embed_worlds(&mut wasm, &kinds)?;
    Ok(wasm)
}
