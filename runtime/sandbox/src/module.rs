//! Loads modules and reads what they offer.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Result, anyhow};
use saltern_core::config::ModuleLimits;
use saltern_core::manifest::{Builtin, Inspection, Manifest};
use saltern_core::permissions::{Capability, Grants, OWN_CACHE, Permissions};
use saltern_core::python::union;
use saltern_core::{CallError, Function, ModuleKind};
use wasmtime::component::{Component, HasSelf, InstancePre, Linker};

use crate::bindings::{self, wit::types::Signature};
use crate::build::Settings;
use crate::cache::Cache;
use crate::device::Operation;
use crate::host::{Guest, wasi};
use crate::instance::Instance;
use crate::limits::{Limits, Ticker};
use crate::python::{self, Role, Script};

/// Loads modules. Making one costs nothing until the first is loaded.
pub struct Sandbox {
    limits: Limits,
    cache_dir: PathBuf,
    runtime: OnceLock<Result<Runtime, String>>,
}

struct Runtime {
    settings: Settings,
    linker: Linker<Guest>,
    ticker: Arc<Ticker>,
}

/// A module that is ready to run. Keep it for as long as its file is unchanged.
pub struct Module {
    inspection: Inspection,
    pub(crate) grants: Arc<Grants>,
    pub(crate) is_builtin: bool,
    pub(crate) limits: Limits,
    pub(crate) ticker: Arc<Ticker>,
    pub(crate) own_cache: PathBuf,
    pub(crate) prepared: InstancePre<Guest>,
    /// The Python file that its instances run.
    pub(crate) script: Option<Script>,
    /// The modules that answer in its place, if it is [`Module::merged`].
    layers: Vec<Arc<Module>>,
    pub(crate) functions: [OnceLock<Result<Vec<Arc<Function>>, CallError>>; ModuleKind::ALL.len()],
    pub(crate) operations: [OnceLock<Result<Vec<Operation>, CallError>>; ModuleKind::ALL.len()],
}

impl Sandbox {
    /// Takes the config's `module_limits` and `cachedir`.
    pub fn new(limits: ModuleLimits, cache_dir: &Path) -> Self {
        let limits = Limits::new(limits);
        let cache_dir = std::path::absolute(cache_dir).unwrap_or_else(|_| cache_dir.into());
        Self { limits, cache_dir, runtime: OnceLock::new() }
    }

    /// `narrowed` is the module's entry in the config's `module_permissions`.
    pub fn load_builtin(
        &self,
        builtin: &'static Builtin,
        narrowed: Permissions,
    ) -> Result<Arc<Module>, CallError> {
        let load = || {
            let inspection = Inspection {
                manifest: Manifest::parse(builtin.manifest)?,
                kinds: builtin.kinds.into(),
            };
            // SAFETY: the bytes are part of this program, made by its build with the same settings.
            let component =
                unsafe { Component::deserialize(&self.runtime()?.settings.0, builtin.precompiled) };
            self.prepare(
                &self.runtime()?.linker,
                inspection,
                &component.map_err(|error| anyhow!("{error:#}"))?,
                narrowed,
                true,
            )
        };
        load().map_err(|error| {
            CallError::failed(format!(
                "cannot load the built-in module '{}': {error:#}",
                builtin.name
            ))
        })
    }

    /// Loads a `.wasm` file, whose manifest must name it as the file is named.
    pub fn load_file(&self, path: &Path, narrowed: Permissions) -> Result<Arc<Module>, CallError> {
        self.load_with(path, narrowed, |linker| Ok(Cow::Borrowed(linker)))
    }

    /// Loads the component that runs Python files. [`Module::running`] makes a module of each.
    pub fn load_python(&self, path: &Path) -> Result<Arc<Module>, CallError> {
        self.load_with(path, Permissions::default(), |linker| {
            let mut linker = linker.clone();
            python::link(&mut linker).map_err(|error| anyhow!("{error:#}"))?;
            Ok(Cow::Owned(linker))
        })
    }

    fn load_with(
        &self,
        path: &Path,
        narrowed: Permissions,
        extend: fn(&Linker<Guest>) -> Result<Cow<'_, Linker<Guest>>>,
    ) -> Result<Arc<Module>, CallError> {
        let load = || {
            let cache = self.cache_dir.join("compiled");
            let (inspection, component) =
                Cache::open(&self.runtime()?.settings, &cache)?.load(path)?;
            self.prepare(
                &*extend(&self.runtime()?.linker)?,
                inspection,
                &component,
                narrowed,
                false,
            )
        };
        load().map_err(|error| {
            CallError::failed(format!("cannot load the module {}: {error:#}", path.display()))
        })
    }

    fn runtime(&self) -> Result<&Runtime> {
        let start = || {
            let settings = Settings::new(env!("SALTERN_TARGET"))?;
            let mut linker = Linker::new(&settings.0);
            bindings::Host_::add_to_linker::<_, HasSelf<_>>(&mut linker, |guest| guest)
                .map_err(|error| anyhow!("{error:#}"))?;
            let ticker = Ticker::start(&settings.0)?.into();
            anyhow::Ok(Runtime { settings, linker, ticker })
        };
        let runtime = self.runtime.get_or_init(|| start().map_err(|error| format!("{error:#}")));
        runtime.as_ref().map_err(|error| anyhow!("{error}"))
    }

    fn prepare(
        &self,
        linker: &Linker<Guest>,
        inspection: Inspection,
        component: &Component,
        narrowed: Permissions,
        is_builtin: bool,
    ) -> Result<Arc<Module>> {
        let Manifest { name, permissions, .. } = &inspection.manifest;
        // A module that takes a built-in's name does not inherit what that one cached.
        let origin = if is_builtin { "builtin" } else { "added" };
        let with_wasi = if is_builtin { Ok(None) } else { wasi::link(linker, component) };
        let prepared = with_wasi
            .and_then(|with_wasi| with_wasi.as_ref().unwrap_or(linker).instantiate_pre(component));
        Ok(Arc::new(Module {
            prepared: prepared.map_err(|error| anyhow!("{error:#}"))?,
            grants: Arc::new(Grants::new(name, permissions.clone(), narrowed)),
            own_cache: self.cache_dir.join("modules").join(origin).join(name),
            limits: self.limits,
            ticker: self.runtime()?.ticker.clone(),
            script: None,
            layers: Vec::new(),
            functions: Default::default(),
            operations: Default::default(),
            is_builtin,
            inspection,
        }))
    }
}

impl Module {
    /// The Python component as the module of one file, which may always use its own cache folder.
    pub fn running(&self, script: Script, manifest: Manifest, narrowed: Permissions) -> Arc<Self> {
        let cache = BTreeMap::from([(Capability::Write, vec![OWN_CACHE.to_owned()])]);
        let cache = cache.try_into().expect("it is a valid entry");
        let grants = Grants::new(&manifest.name, union([&manifest.permissions, &cache]), narrowed);
        let grants = grants.configured_as(script.granted.clone());
        self.running_under(script, manifest, grants.into())
    }

    /// As [`Self::running`], with another module's grants in place of the manifest's.
    pub fn running_under(
        &self,
        script: Script,
        manifest: Manifest,
        grants: Arc<Grants>,
    ) -> Arc<Self> {
        let kinds = if let Role::Module(kind) = script.role { vec![kind] } else { Vec::new() };
        // A package's module does not inherit what one of the operator's cached.
        let origin = if script.granted.is_some() { "own" } else { "added" };
        let own_cache =
            self.own_cache.join(origin).join(format!("{}.py", manifest.name.replace('/', "%")));
        Arc::new(Self {
            grants,
            own_cache,
            script: Some(script),
            ..self.like(Inspection { manifest, kinds })
        })
    }

    /// One module with the functions of several. The first that has a function answers for it.
    pub fn merged(kind: ModuleKind, layers: Vec<Arc<Self>>) -> Result<Arc<Self>, CallError> {
        if let [only] = &layers[..] {
            return Ok(only.clone());
        }
        let mut functions = BTreeMap::new();
        for function in layers
            .iter()
            .map(|layer| layer.functions(kind))
            .collect::<Result<Vec<_>, _>>()?
            .concat()
        {
            functions.entry(function.name.clone()).or_insert(function);
        }
        let mut inspection = layers[0].inspection.clone();
        inspection.manifest.permissions =
            union(layers.iter().map(|layer| &layer.manifest().permissions));
        let first = layers[0].like(inspection);
        first.functions[kind as usize].get_or_init(|| Ok(functions.into_values().collect()));
        Ok(Arc::new(Self { layers, ..first }))
    }

    fn like(&self, inspection: Inspection) -> Self {
        Self {
            inspection,
            grants: self.grants.clone(),
            own_cache: self.own_cache.clone(),
            ticker: self.ticker.clone(),
            prepared: self.prepared.clone(),
            script: None,
            layers: Vec::new(),
            functions: Default::default(),
            operations: Default::default(),
            ..*self
        }
    }

    /// The module whose instance runs `function`.
    pub(crate) fn answering<'a>(
        self: &'a Arc<Self>,
        kind: ModuleKind,
        function: &str,
    ) -> &'a Arc<Self> {
        let has_it = |layer: &&Arc<Self>| {
            layer.functions(kind).is_ok_and(|all| all.iter().any(|known| known.name == function))
        };
        self.layers.iter().find(has_it).or(self.layers.first()).unwrap_or(self)
    }

    pub fn manifest(&self) -> &Manifest {
        &self.inspection.manifest
    }

    pub fn kinds(&self) -> &[ModuleKind] {
        &self.inspection.kinds
    }

    /// Its functions of one kind, as it describes them. They are asked for once.
    pub fn functions(self: &Arc<Self>, kind: ModuleKind) -> Result<&[Arc<Function>], CallError> {
        let describe = || match kind {
            _ if !self.kinds().contains(&kind) => Ok(Vec::new()),
            ModuleKind::Proxy | ModuleKind::Resource | ModuleKind::Cloud => {
                Ok(self.operations(kind)?.iter().map(|known| known.function.clone()).collect())
            }
            _ => {
                let signatures = Instance::describe::<Signature>(self, kind)?.into_iter();
                signatures.map(|signature| Ok(Arc::new(signature.try_into()?))).collect()
            }
        };
        self.functions[kind as usize].get_or_init(describe).as_deref().map_err(Clone::clone)
    }
}
