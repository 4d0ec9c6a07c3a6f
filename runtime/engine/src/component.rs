//! The components that have been loaded, kept across jobs for as long as their files are unchanged.

use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use saltern_core::config::Config;
use saltern_core::manifest::Builtin;
use saltern_core::{CallError, ModuleKind};
use saltern_sandbox::{Module, Sandbox};

use crate::lock;
use crate::roots::{Found, Version};

/// Only the latest version of a module is kept.
type Loaded = HashMap<(ModuleKind, String), (Version, Arc<Module>)>;

pub(crate) struct Components {
    sandbox: Sandbox,
    builtins: Mutex<HashMap<&'static str, Arc<Module>>>,
    files: Mutex<Loaded>,
    /// Held while a module of that name is loaded, so that jobs which want it together get one.
    turns: Mutex<HashMap<String, Arc<Mutex<()>>>>,
    python: Mutex<Option<(Version, Arc<Module>)>>,
}

impl Components {
    pub fn new(config: &Config) -> Self {
        let sandbox = Sandbox::new(config.module_limits(), config.cache_dir());
        Self {
            sandbox,
            builtins: Mutex::default(),
            files: Mutex::default(),
            turns: Mutex::default(),
            python: Mutex::default(),
        }
    }

    pub fn clear(&self) {
        lock(&self.builtins).clear();
        lock(&self.files).clear();
        lock(&self.python).take();
    }

    fn turn(&self, name: &str) -> Arc<Mutex<()>> {
        lock(&self.turns).entry(name.into()).or_default().clone()
    }

    pub fn load_builtin(
        &self,
        config: &Config,
        builtin: &'static Builtin,
    ) -> Result<Arc<Module>, CallError> {
        let known = || lock(&self.builtins).get(builtin.name).cloned();
        if let Some(module) = known() {
            return Ok(module);
        }
        let turn = self.turn(builtin.name);
        let _turn = lock(&turn);
        if let Some(module) = known() {
            return Ok(module);
        }
        let narrowed = config.module_permissions(builtin.name).cloned().unwrap_or_default();
        let module = self.sandbox.load_builtin(builtin, narrowed)?;
        Ok(lock(&self.builtins).entry(builtin.name).or_insert(module).clone())
    }

    /// The sandbox checks that the manifest names the module as its file is named.
    pub fn load_file(
        &self,
        config: &Config,
        kind: ModuleKind,
        name: &str,
        found: &Found,
    ) -> Result<Arc<Module>, CallError> {
        let (key, turn) = ((kind, name.to_owned()), self.turn(name));
        let _turn = lock(&turn);
        let known = lock(&self.files).get(&key).filter(|known| known.0 == found.version()).cloned();
        if let Some((_, module)) = known {
            return Ok(module);
        }
        let narrowed = config.module_permissions(name).cloned().unwrap_or_default();
        let (file, version) = found.named_file()?;
        let module = self.sandbox.load_file(&file, narrowed).map_err(|error| {
            CallError::failed(error.message.replace(&*file.to_string_lossy(), &found.to_string()))
        })?;
        if !module.kinds().contains(&kind) {
            return Err(CallError::failed(format!(
                "{found} has no {} functions\nhint: it belongs in {}",
                kind.name(),
                Vec::from_iter(module.kinds().iter().map(|kind| kind.folder())).join(" and "),
            )));
        }
        lock(&self.files).insert(key, (version, module.clone()));
        Ok(module)
    }

    /// The component that runs Python files. Jobs that need it together wait for one download.
    pub fn load_python(&self, found: &Found) -> Result<Arc<Module>, CallError> {
        let mut known = lock(&self.python);
        if let Some((_, module)) = known.as_ref().filter(|known| known.0 == found.version()) {
            return Ok(module.clone());
        }
        let (file, version) = found.named_file()?;
        Ok(known.insert((version, self.sandbox.load_python(&file)?)).1.clone())
    }

    /// Frees the module of a file that is gone.
    pub fn unload(&self, kind: ModuleKind, name: &str) {
        lock(&self.files).remove(&(kind, name.to_owned()));
    }
}
