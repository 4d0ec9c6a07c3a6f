//! Decides which component a module's name means: a built-in, or a file in a root or a package.

mod synced;

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, Mutex, Weak};

use foldhash::HashMap;
use saltern_core::config::Config;
use saltern_core::manifest::check_module_name;
use saltern_core::{CallError, ErrorKind, ModuleKind, python};
use saltern_sandbox::Module;
use saltern_value::Map;

use crate::engine::Trees;
use crate::python::{Load, Python, PythonFile};
use crate::roots::{Found, OnDisk};
use crate::{Engine, Job, lock};

/// A kind, a name, and the environments to look in.
type Wanted = (ModuleKind, String, Vec<String>);
type Choice = Result<Option<Arc<Module>>, CallError>;

/// One job's modules. Once found, a name keeps its meaning until [`Loader::forget`].
#[derive(Clone)]
pub(crate) struct Loader {
    engine: Arc<Engine>,
    trees: Arc<Trees>,
    view: Weak<Job>,
    known: Arc<Known>,
}

#[derive(Default)]
struct Known {
    python: Python,
    chosen: Mutex<HashMap<Wanted, Choice>>,
    /// Of the last sync: the environments under `modules`, and a hash under `modules.NAME`.
    synced: Mutex<Option<Arc<Map>>>,
}

impl Loader {
    pub fn new(engine: Arc<Engine>, trees: Arc<Trees>) -> Self {
        Self { engine, trees, view: Weak::new(), known: Arc::default() }
    }

    /// The same modules, for the view of the job that will hold the result.
    pub fn for_view(&self, view: &Weak<Job>) -> Self {
        Self { view: view.clone(), ..self.clone() }
    }

    fn job(&self) -> Arc<Job> {
        self.view.upgrade().expect("a loader is reached through its view")
    }

    pub fn python(&self) -> &Python {
        &self.known.python
    }

    pub fn find(&self, kind: ModuleKind, name: &str, environments: Vec<String>) -> Choice {
        let key = (kind, name.to_owned(), environments);
        if let Some(choice) = lock(&self.known.chosen).get(&key) {
            return choice.clone();
        }
        // A lost master is not remembered: it may come back, and each caller must learn of the loss.
        let choice = self.trees.files.unless_cut_off(|| self.choose(kind, name, &key.2))?;
        // A state may yet put a missing module in place, or what a `__virtual__` looks for.
        let is_missing =
            choice.as_ref().map_or_else(|it| it.kind == ErrorKind::NotFound, Option::is_none);
        if !is_missing || self.engine.natives().has_module(name) {
            lock(&self.known.chosen).insert(key, choice.clone());
        }
        choice
    }

    pub fn forget(&self) {
        lock(&self.known.chosen).clear();
        lock(&self.known.synced).take();
        self.known.python.forget();
        self.trees.files.forget();
    }

    pub fn is_disabled(&self, kind: ModuleKind, name: &str) -> bool {
        kind == ModuleKind::Execution
            && self.engine.config().list("disable_modules").iter().any(|disabled| disabled == name)
    }

    fn choose(&self, kind: ModuleKind, name: &str, environments: &[String]) -> Choice {
        let (config, components) = (self.engine.config(), &self.engine.components);
        if let (ModuleKind::Execution, Some(provider)) =
            (kind, config.get("providers")[name].as_str())
            && provider != name
        {
            match self.provider(provider, environments)? {
                Some(module) => return Ok(Some(module)),
                None => tracing::warn!(
                    "`providers` has no effect on {name}: there is no _modules/{provider}.wasm"
                ),
            }
        }

        let builtin = self.engine.surroundings.builtins.iter().find(|builtin| builtin.name == name);
        let builtin = builtin.filter(|builtin| builtin.kinds.contains(&kind));
        let load_builtin = || builtin.map(|it| components.load_builtin(config, it)).transpose();
        let has_own =
            builtin.is_some() || self.engine.natives().of_module(kind, name).next().is_some();
        if self.is_open(name) {
            return match self.custom(kind, name, environments) {
                Ok(mut layers) if !layers.is_empty() => {
                    // As in Salt, a file of another name adds to a built-in, and hides only its own functions.
                    if layers.iter().all(|layer| layer.manifest().name != name) {
                        layers.extend(load_builtin()?);
                    }
                    Module::merged(kind, layers).map(Some)
                }
                Err(error) if !has_own || error.kind != ErrorKind::NotFound => Err(error),
                _ => load_builtin(),
            };
        }
        // A master is not asked for a file that could not be used, and since this is only for a
        // warning, a root that cannot be read stops no built-in.
        let endings = ["wasm", "py"].into_iter().filter(|_| self.engine.upstream().is_none());
        let mut files = endings.map(|end| self.first(kind, &format!("{name}.{end}"), environments));
        match files.find_map(|file| file.ok()?).map(|file| name_is_taken(&file, name)) {
            Some(refusal) if !has_own => return Err(CallError::new(ErrorKind::NotFound, refusal)),
            Some(refusal) => tracing::warn!("{refusal}"),
            None => {}
        }
        load_builtin()
    }

    /// The files that take `name`. The user's own come before a package's, and then a component
    /// before Python. [`ErrorKind::NotFound`] says why one that claims the name has declined.
    fn custom(
        &self,
        kind: ModuleKind,
        name: &str,
        environments: &[String],
    ) -> Result<Vec<Arc<Module>>, CallError> {
        let component = self.file(kind, name, environments)?;
        let mut declined = Ok(Vec::new());
        for is_packaged in [false, true] {
            if let Some(file) = component.as_ref().filter(|file| file.is_packaged() == is_packaged)
            {
                return Ok(vec![self.engine.components.load_file(
                    self.engine.config(),
                    kind,
                    name,
                    file,
                )?]);
            }
            let mut files = self.python_files(kind, environments)?;
            files.retain(|file| file.found.is_packaged() == is_packaged);
            match self.job().python_modules(kind, name, &files) {
                Err(error) if error.kind == ErrorKind::NotFound => {
                    declined = declined.and(Err(error))
                }
                Ok(modules) if modules.is_empty() => {}
                found => return found,
            }
        }
        declined
    }

    /// The execution module in the file of that name, whatever name it takes itself.
    fn provider(&self, name: &str, environments: &[String]) -> Choice {
        let kind = ModuleKind::Execution;
        if let Some(file) = self.file(kind, name, environments)? {
            return self
                .engine
                .components
                .load_file(self.engine.config(), kind, name, &file)
                .map(Some);
        }
        let file =
            self.python_files(kind, environments)?.into_iter().find(|file| file.name == name);
        Ok(match file.map(|file| self.job().load_python(kind, &file)).transpose()? {
            Some(Load::Ready((module, _))) => Some(module),
            _ => None,
        })
    }

    fn python_files(
        &self,
        kind: ModuleKind,
        environments: &[String],
    ) -> Result<Vec<PythonFile>, CallError> {
        if !python::KINDS.contains(&kind) {
            return Ok(Vec::new());
        }
        let environments = self.with_synced(kind.folder(), environments);
        let mut files = self.job().python_files(kind.folder(), &environments)?;
        files.retain(|file| !self.is_disabled(kind, &file.name));
        Ok(files)
    }

    /// Whether a file may bear `name`. A built-in takes it for every kind, as permissions and the
    /// cache folder go by name alone.
    fn is_open(&self, name: &str) -> bool {
        let is_builtin =
            self.engine.surroundings.builtins.iter().any(|builtin| builtin.name == name);
        !(is_builtin || self.engine.natives().has_module(name))
            || self.engine.config().allows_override(name)
    }

    /// The file that may bear `name`: the user's own, or else that of the one package that has it.
    fn file(
        &self,
        kind: ModuleKind,
        name: &str,
        environments: &[String],
    ) -> Result<Option<Found>, CallError> {
        if check_module_name(name).is_err() {
            return Ok(None);
        }
        let Some(first) = self.first(kind, &format!("{name}.wasm"), environments)? else {
            return Ok(None);
        };
        if !first.is_packaged() || self.engine.config().allows_override(name) {
            return Ok(Some(first));
        }
        // Every environment has the same packages, and `base` always exists.
        for kind in ModuleKind::ALL {
            let path = format!("{}/{name}.wasm", kind.folder());
            let packages = self.trees.files.packages_with("base", &path)?;
            if packages.into_iter().any(|package| Some(package) != first.package) {
                return Err(CallError::failed(format!(
                    "two packages have a module named '{name}': {first}, and another's {path}\n\
                     hint: remove one, or list {name} under `module_overrides` in the config to use the first",
                )));
            }
        }
        Ok(Some(first))
    }

    /// A file of that name in the config's module folders, the user's roots, or else the packages.
    fn first(
        &self,
        kind: ModuleKind,
        file_name: &str,
        environments: &[String],
    ) -> Result<Option<Found>, CallError> {
        for folder in loose_folders(self.engine.config(), kind.folder()) {
            if let Some(loose) = OnDisk::at(folder, file_name)? {
                return Ok(Some(loose.into()));
            }
        }
        let (path, mut packaged) = (format!("{}/{file_name}", kind.folder()), None);
        for saltenv in self.with_synced(kind.folder(), environments) {
            match self.trees.files.find(&saltenv, &path)? {
                Some(own) if !own.is_packaged() => return Ok(Some(own)),
                other => packaged = packaged.or(other),
            }
        }
        Ok(packaged)
    }

    /// The names of the files in a folder such as `_modules` that have an ending, without it.
    pub fn file_names(
        &self,
        folder: &str,
        ending: &str,
        environments: &[String],
    ) -> Result<BTreeSet<String>, CallError> {
        let loose = loose_folders(self.engine.config(), folder).flat_map(std::fs::read_dir);
        let mut files = Vec::from_iter(
            loose.flatten().flatten().map(|entry| entry.file_name().to_string_lossy().into()),
        );
        for saltenv in self.with_synced(folder, environments) {
            files.extend(self.trees.files.names(&saltenv, folder)?);
        }
        Ok(files
            .iter()
            .filter_map(|file: &String| file.strip_suffix(ending))
            .map(String::from)
            .collect())
    }

    /// The names of all modules that are not native. A Python file is taken at its word, and not run.
    pub fn names(&self, kind: ModuleKind, environments: &[String]) -> BTreeSet<String> {
        let builtins = self.engine.surroundings.builtins.iter();
        let builtins = builtins.filter(|builtin| builtin.kinds.contains(&kind));
        let custom = || {
            let mut names = self.file_names(kind.folder(), ".wasm", environments)?;
            names.retain(|name| check_module_name(name).is_ok());
            for file in self.python_files(kind, environments)? {
                for name in self.job().python_names(&file)? {
                    // This may be the only word of it to whoever looks for one of its functions.
                    if self.check_claim(&name, &file.found) {
                        names.insert(name);
                    }
                }
            }
            Ok::<_, CallError>(names)
        };
        let custom = custom().inspect_err(|error| tracing::warn!("{error}")).unwrap_or_default();
        builtins.map(|builtin| builtin.name.into()).chain(custom).collect()
    }

    /// Corrects [`Self::names`] by running the Python files that claim a wanted name.
    pub fn settle_names(
        &self,
        kind: ModuleKind,
        environments: &[String],
        names: &mut BTreeSet<String>,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<(), CallError> {
        let mut claimed = BTreeSet::new();
        for file in self.python_files(kind, environments)? {
            let own = self.job().python_names(&file)?;
            if own.iter().any(|name| is_wanted(name)) {
                claimed.extend(own);
                if let Ok(Load::Ready((_, naming))) = self.job().load_python(kind, &file) {
                    claimed.extend(naming.names.iter().cloned());
                }
            }
        }
        claimed.retain(|name| self.is_open(name) && !self.is_disabled(kind, name));
        for name in claimed {
            match self.find(kind, &name, environments.into()) {
                Ok(Some(_)) if self.engine.device().is_none() => drop(names.insert(name)),
                Ok(Some(_)) => {}
                Ok(None) if self.engine.natives().has_module(&name) => {}
                Err(error) if error.kind != ErrorKind::NotFound => {
                    tracing::warn!("{error}");
                    names.remove(&name);
                }
                _ => drop(names.remove(&name)),
            }
        }
        Ok(())
    }

    /// Fetches and compiles a module, so that its first call is quick.
    pub fn prepare(&self, kind: ModuleKind, name: &str, file: &Found) -> Result<(), CallError> {
        if !self.is_open(name) {
            return Ok(());
        }
        self.engine.components.load_file(self.engine.config(), kind, name, file).map(drop)
    }

    /// Whether `file` can have the name that it claims. If not, a warning says so.
    pub fn check_claim(&self, name: &str, file: &Found) -> bool {
        let is_open = self.is_open(name);
        if !is_open {
            tracing::warn!("{}", name_is_taken(file, name));
        }
        is_open
    }
}

/// The folders that the config adds to one such as `_modules`.
pub fn loose_folders<'a>(
    config: &'a Config,
    folder: &str,
) -> impl Iterator<Item = &'a Path> + use<'a> {
    let key = match folder {
        "_states" => "states_dirs",
        "_runners" => "runner_dirs",
        python::GRAINS_FOLDER => "grains_dirs",
        python::UTILS_FOLDER => "utils_dirs",
        _ => "module_dirs",
    };
    config.list(key).iter().filter_map(|folder| folder.as_str().map(Path::new))
}

fn name_is_taken(file: &Found, name: &str) -> String {
    format!(
        "{file} is not loaded: '{name}' is the name of a built-in module\n\
         hint: rename it, or list {name} under `module_overrides` in the config"
    )
}
