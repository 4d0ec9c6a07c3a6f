//! From a compiler's output to a module, and from a module to machine code.

use std::hash::{DefaultHasher, Hash, Hasher};

use anyhow::{Context, Result, anyhow};
use saltern_core::digest::Algorithm;
use saltern_core::manifest::{self, Manifest};
use wasm_encoder::{ComponentSection, CustomSection};

/// Wraps a core module that was built on the WIT bindings as a component, with its manifest.
pub fn package(core_module: &[u8], manifest_yaml: &str) -> Result<Vec<u8>> {
    Manifest::parse(manifest_yaml)?;
    let mut component = wit_component::ComponentEncoder::default()
        .validate(true)
        .module(core_module)
        .and_then(|mut encoder| encoder.encode())
        .context("cannot make a component of the built WebAssembly")?;
    CustomSection { name: manifest::SECTION.into(), data: manifest_yaml.as_bytes().into() }
        .append_to_component(&mut component);
    manifest::inspect(&component)?;
    Ok(component)
}

/// The settings that code is compiled with and run under, which must agree.
pub struct Settings(pub(crate) wasmtime::Engine);

impl Settings {
    /// For the baseline CPU of the Rust target `triple`, so that the code runs on any such machine.
    pub fn new(triple: &str) -> Result<Self> {
        let mut config = wasmtime::Config::new();
        config.epoch_interruption(true).native_unwind_info(false).generate_address_map(false);
        let engine = config.target(triple).and_then(|config| wasmtime::Engine::new(config));
        Ok(Self(
            engine.map_err(|error| anyhow!("cannot set up WebAssembly for {triple}: {error:#}"))?,
        ))
    }

    pub fn precompile(&self, component: &[u8]) -> Result<Vec<u8>> {
        self.0.precompile_component(component).map_err(|error| anyhow!("{error:#}"))
    }

    /// A name for what [`Self::precompile`] makes of `component`.
    pub fn cache_key(&self, component: &[u8]) -> String {
        let mut settings = DefaultHasher::new();
        self.0.precompile_compatibility_hash().hash(&mut settings);
        format!("{}-{:016x}", Algorithm::Sha256.hex(component), settings.finish())
    }
}
