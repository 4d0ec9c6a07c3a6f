//! From what a language's compiler gives to a module.

use anyhow::{Context, Result};
use saltern_core::ModuleKind;
use saltern_core::manifest;
use wasi_preview1_component_adapter_provider::{
    WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME, WASI_SNAPSHOT_PREVIEW1_REACTOR_ADAPTER,
};
use wasm_encoder::{ComponentSection, CustomSection};
use wit_component::{ComponentEncoder, StringEncoding};
use wit_parser::{PackageId, Resolve, SourceMap};

use crate::carried;

/// The carried `wit/` as one file, which must start with the package's name.
pub fn wit_text() -> String {
    let mut files = Vec::from_iter(carried::below("wit/").map(|(_, text)| text));
    files.sort_by_key(|text| !text.lines().any(|line| line.starts_with("package ")));
    files.join("\n")
}

/// The same, parsed.
pub fn wit() -> Result<(Resolve, PackageId)> {
    let mut sources = SourceMap::new();
    sources.push("salt.wit".as_ref(), wit_text());
    let mut resolve = Resolve::default();
    let group = sources.parse().map_err(|(_, error)| error)?;
    let package = resolve.push_group(group)?;
    Ok((resolve, package))
}

/// Says in a core module which worlds it is of, for a compiler whose bindings do not.
pub fn embed_worlds(core_module: &mut Vec<u8>, kinds: &[ModuleKind]) -> Result<()> {
    let (resolve, package) = wit()?;
    for kind in kinds {
        let world = resolve.packages[package].worlds[kind.name()];
        wit_component::embed_component_metadata(
            core_module,
            &resolve,
            world,
            StringEncoding::UTF8,
        )?;
    }
    Ok(())
}

/// Adds the manifest to a component. A core module is made one first, with WASI 0.1 adapted.
pub fn package(mut wasm: Vec<u8>, manifest_yaml: &str) -> Result<Vec<u8>> {
    if !wasmparser::Parser::is_component(&wasm) {
        let encode = || {
            (ComponentEncoder::default().validate(true).module(&wasm)?)
                .adapter(
                    WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME,
                    WASI_SNAPSHOT_PREVIEW1_REACTOR_ADAPTER,
                )?
                .encode()
        };
        wasm = encode().context("cannot make a component of the built WebAssembly")?;
    }
    CustomSection { name: manifest::SECTION.into(), data: manifest_yaml.as_bytes().into() }
        .append_to_component(&mut wasm);
    Ok(wasm)
}
