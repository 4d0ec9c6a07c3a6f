//! Salt's own Python files: which are there, what each may do, and which name each takes.
//!
//! Nothing here runs, and the component is not looked for, until a job needs such a file.

mod component;
mod files;
mod grains;
mod names;
mod origin;
mod template;

use std::cell::RefCell;
use std::fmt::Display;
use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use saltern_core::config::Config;
use saltern_core::manifest::Manifest;
use saltern_core::permissions::Permissions;
use saltern_core::python::Granted;
use saltern_core::{CallError, ErrorKind, ModuleKind, Scope, python};
use saltern_sandbox::Module;
use saltern_sandbox::python::{Naming, Role, Script, Virtual};

pub use self::component::served_component;
pub(crate) use self::files::PythonFile;
use self::origin::{Contexts, Sources};
pub(crate) use self::template::Author;
use crate::roots::{Found, Version};
use crate::{Job, lock};

thread_local! {
    /// The files whose top level or `__virtual__` is running, each with the loader that wants it.
    static LOADING: RefCell<Vec<(*const Python, ModuleKind, Version)>> = const { RefCell::new(Vec::new()) };
}

/// A module, and the names that it took.
type Named = (Arc<Module>, Arc<Naming>);

/// Those that a function may prefer. The others leave out the minion's id, so a master ignores them.
const OUTPUTTERS: [&str; 7] = ["highstate", "json", "nested", "pprint", "raw", "txt", "yaml"];

/// What one job knows of Python.
#[derive(Default)]
pub(crate) struct Python {
    component: Mutex<Option<Arc<Module>>>,
    sources: Mutex<HashMap<Version, Arc<[u8]>>>,
    /// A file that declined is asked again, since a state may have installed what it lacked.
    loaded: Mutex<HashMap<(ModuleKind, String, Version), Named>>,
    contexts: Arc<Contexts>,
}

impl Python {
    pub fn forget(&self) {
        lock(&self.loaded).clear();
    }

    /// What `__outputter__` names for an execution function that the job has called.
    pub fn outputter(&self, function: &str) -> Option<&'static str> {
        let ((module, name), loaded) = (function.split_once('.')?, lock(&self.loaded));
        let (_, wanted) = (loaded.iter())
            .filter(|((kind, ..), (_, it))| *kind == ModuleKind::Execution && it.has(module))
            .find_map(|(_, (_, it))| it.outputters.iter().find(|(of, _)| of == name))?;
        let known = OUTPUTTERS.into_iter().find(|known| known == wanted);
        if known.is_none() {
            let all = OUTPUTTERS.join(", ");
            tracing::warn!(
                "The outputter '{wanted}' of {function} is not used: a module may name {all}"
            );
        }
        known
    }
}

/// What a file has become.
pub(crate) enum Load {
    Ready(Named),
    /// With the reason that its `__virtual__` gave.
    Declined(String),
    /// It is asking for itself.
    Unfinished,
}

impl Job {
    fn python(&self) -> &Python {
        self.loader().python()
    }

    /// The modules that take `name`, in order, all from one origin. Only a file that could take it is
    /// run. If none does, the error is the reason of the first that claims the name.
    pub(crate) fn python_modules(
        &self,
        kind: ModuleKind,
        name: &str,
        files: &[PythonFile],
    ) -> Result<Vec<Arc<Module>>, CallError> {
        let (mut claimants, mut others) = (Vec::new(), Vec::new());
        for file in files {
            let source = self.python_source(file)?;
            let text = String::from_utf8_lossy(&source);
            if file.name == name || names::declared(&text).contains(&name) {
                claimants.push(file);
            } else if names::may_compute(&text, name) {
                others.push(file);
            }
        }
        claimants.sort_by_key(|file| file.name != name);
        let (mut takers, mut refusal) = (Vec::new(), None);
        for file in claimants {
            match self.load_python(kind, file) {
                Ok(Load::Ready((module, taken))) if taken.has(name) => takers.push((module, file)),
                Ok(Load::Declined(reason)) => drop(refusal.get_or_insert(declined(name, &reason))),
                Err(error) => drop(refusal.get_or_insert(error)),
                Ok(_) => {}
            }
        }
        if takers.is_empty() {
            takers.extend(others.into_iter().find_map(|file| match self.load_python(kind, file) {
                Ok(Load::Ready((module, taken))) if taken.has(name) => Some((module, file)),
                _ => None,
            }));
        }
        let Some(&(_, first)) = takers.first() else { return refusal.map_or(Ok(Vec::new()), Err) };
        let is_rival = |file: &PythonFile| file.found.package != first.found.package;
        if let Some((_, rival)) = takers.iter().find(|(_, file)| is_rival(file))
            && !self.engine().config().allows_override(name)
        {
            return Err(CallError::failed(format!(
                "two packages have a module named '{name}': {} and {}\n\
                 hint: remove one, or list {name} under `module_overrides` in the config to use the first",
                first.found, rival.found,
            )));
        }
        takers.retain(|(_, file)| !is_rival(file));
        Ok(takers.into_iter().map(|(module, _)| module).collect())
    }

    /// The names that a file says it may take. It is not run.
    pub(crate) fn python_names(&self, file: &PythonFile) -> Result<Vec<String>, CallError> {
        let source = self.python_source(file)?;
        let text = String::from_utf8_lossy(&source);
        let declared = Vec::from_iter(names::declared(&text).into_iter().map(String::from));
        Ok(if declared.is_empty() { vec![file.name.clone()] } else { declared })
    }

    pub(crate) fn load_python(
        &self,
        kind: ModuleKind,
        file: &PythonFile,
    ) -> Result<Load, CallError> {
        let key = (kind, file.name.clone(), file.found.version());
        if let Some(named) = lock(&self.python().loaded).get(&key) {
            return Ok(Load::Ready(named.clone()));
        }
        let running = (std::ptr::from_ref(self.python()), kind, file.found.version());
        if LOADING.with_borrow(|loading| loading.contains(&running)) {
            return Ok(Load::Unfinished);
        }
        let module = self.python_module(Role::Module(kind), file)?;
        // The job keeps the answer for every caller, so it owes nothing to this one's scope.
        let depth = LOADING.with_borrow(|loading| 2 * loading.len() as u32);
        let dry_run = self.options()["test"].is_truthy();
        let scope = Scope { dry_run, depth, ..self.first_scope() }.enter(&file.name)?;
        LOADING.with_borrow_mut(|loading| loading.push(running));
        let decision = self.instances().load_script(&module, self.handle(), &scope);
        LOADING.with_borrow_mut(Vec::pop);
        match decision {
            Ok(Virtual::Declined(reason)) => Ok(Load::Declined(reason)),
            Ok(Virtual::Named(name)) => {
                let mut loaded = lock(&self.python().loaded);
                Ok(Load::Ready(loaded.entry(key).or_insert((module, name)).clone()))
            }
            Err(error) => Err(CallError::failed(format!("cannot load {}:\n{error}", file.found))),
        }
    }

    /// A package's file gets what was approved at its install, and the operator's what the config adds.
    fn python_module(&self, role: Role, file: &PythonFile) -> Result<Arc<Module>, CallError> {
        let config = self.engine().config();
        let names = [vec![file.name.clone()], self.python_names(file)?].concat();
        let (manifest, granted) = if file.found.is_packaged() {
            let unknown = || cannot_load(&file.found, "its permissions are not known");
            (approved(&file.name, &file.found)?.ok_or_else(unknown)?, None)
        } else {
            operators(config, &names)
        };
        let narrowed = names.iter().find_map(|name| config.module_permissions(name));
        let script = Script {
            role,
            path: file.path.clone(),
            source: self.python_source(file)?,
            origin: Arc::new(Sources::new(self, &file.saltenv, file.found.package)),
            granted,
        };
        let component = self.python_component(&file.found)?;
        Ok(component.running(script, manifest, narrowed.cloned().unwrap_or_default()))
    }

    fn python_source(&self, file: &PythonFile) -> Result<Arc<[u8]>, CallError> {
        let version = file.found.version();
        if let Some(source) = lock(&self.python().sources).get(&version) {
            return Ok(source.clone());
        }
        let source: Arc<[u8]> = file.found.read()?.into();
        lock(&self.python().sources).insert(version, source.clone());
        Ok(source)
    }
}

/// What was agreed to for a package's file when it was installed.
fn approved(name: &str, file: &Found) -> Result<Option<Manifest>, CallError> {
    let read = |yaml: String| python::declared_manifest(name, &yaml);
    file.approved_manifest()?.map(read).transpose().map_err(|error| cannot_load(file, error))
}

fn cannot_load(file: &Found, reason: impl Display) -> CallError {
    CallError::failed(format!("cannot load {file}: {reason}"))
}

/// What a file of the operator's may do. The config may know it by any of `names`.
fn operators(config: &Config, names: &[String]) -> (Manifest, Option<Arc<Granted>>) {
    let entries = names.iter().flat_map(|name| config.python_permissions(name));
    let permissions: Permissions = python::union(entries);
    let manifest = python::operators_manifest(&names[0], &permissions);
    let new_in = (!config.flag("python_permissions")).then(|| config.get("conf_file").to_string());
    (manifest, Some(Granted { new_in, permissions }.into()))
}

fn declined(name: &str, reason: &str) -> CallError {
    let separator = if reason.is_empty() { "" } else { ": " };
    let message = format!("'{name}' __virtual__ returned False{separator}{reason}");
    CallError::new(ErrorKind::NotFound, message)
}
