//! Decides which component a module's name means: a built-in, or a file in a root or a package.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use saltern_core::manifest::check_module_name;
use saltern_core::{CallError, ErrorKind, ModuleKind};
use saltern_sandbox::Module;

use crate::engine::Trees;
use crate::roots::Found;
use crate::{Engine, lock};

/// A kind, a name, and the environments to look in.
type Wanted = (ModuleKind, String, Vec<String>);
type Choice = Result<Option<Arc<Module>>, CallError>;

/// One job's modules. Once found, a name keeps its meaning until [`Loader::forget`].
pub(crate) struct Loader {
    engine: Arc<Engine>,
    trees: Arc<Trees>,
    chosen: Mutex<HashMap<Wanted, Choice>>,
}

impl Loader {
    pub fn new(engine: Arc<Engine>, trees: Arc<Trees>) -> Self {
        Self { engine, trees, chosen: Mutex::default() }
    }

    pub fn find(&self, kind: ModuleKind, name: &str, environments: Vec<String>) -> Choice {
        let key = (kind, name.to_owned(), environments);
        if let Some(choice) = lock(&self.chosen).get(&key) {
            return choice.clone();
        }
        let choice = self.choose(kind, name, &key.2);
        // A state may yet put a missing module in place.
        if !matches!(choice, Ok(None)) || self.engine.natives().has_module(name) {
            lock(&self.chosen).insert(key, choice.clone());
        }
        choice
    }

    pub fn forget(&self) {
        lock(&self.chosen).clear();
    }

    pub fn is_disabled(&self, kind: ModuleKind, name: &str) -> bool {
        kind == ModuleKind::Execution
            && self.engine.config().list("disable_modules").iter().any(|disabled| disabled == name)
    }

    fn choose(&self, kind: ModuleKind, name: &str, environments: &[String]) -> Choice {
        if check_module_name(name).is_err() {
            return Ok(None);
        }
        let (config, components) = (self.engine.config(), &self.engine.components);
        if let (ModuleKind::Execution, Some(provider)) =
            (kind, config.get("providers")[name].as_str())
            && provider != name
        {
            match self.file(kind, provider, environments)? {
                Some(file) => return components.load_file(config, kind, provider, &file).map(Some),
                None => tracing::warn!(
                    "`providers` has no effect on {name}: there is no _modules/{provider}.wasm"
                ),
            }
        }

        let builtin = self.engine.surroundings.builtins.iter().find(|builtin| builtin.name == name);
        let python =
            || self.candidates(kind, &format!("{name}.py"), environments).into_iter().next();
        // The name is taken for every kind, as permissions and the cache folder go by name alone.
        let is_taken = builtin.is_some() || self.engine.natives().has_module(name);
        let builtin = builtin.filter(|builtin| builtin.kinds.contains(&kind));
        let refusal = match self.file(kind, name, environments)? {
            Some(file) if !is_taken || config.allows_override(name) => {
                return components.load_file(config, kind, name, &file).map(Some);
            }
            Some(file) => Some(format!(
                "{} is not loaded: '{name}' is the name of a built-in module\n\
                 hint: rename it, or list {name} under `module_overrides` in the config",
                file.file.display()
            )),
            None => python().map(|file| {
                format!(
                    "{} is a Python module, which is not supported\n\
                 hint: `salt-extend {} {name}` starts a WebAssembly module to take its place",
                    file.file.display(),
                    if kind == ModuleKind::Execution { "module" } else { kind.name() },
                )
            }),
        };
        match (builtin, refusal) {
            (None, Some(refusal))
                if self.engine.natives().of_module(kind, name).next().is_none() =>
            {
                Err(CallError::new(ErrorKind::NotFound, refusal))
            }
            (builtin, refusal) => {
                refusal.inspect(|refusal| tracing::warn!("{refusal}"));
                builtin.map(|builtin| components.load_builtin(config, builtin)).transpose()
            }
        }
    }

    /// The file that may bear `name`: the user's own, or else that of the one package that has it.
    fn file(
        &self,
        kind: ModuleKind,
        name: &str,
        environments: &[String],
    ) -> Result<Option<Found>, CallError> {
        let file_name = format!("{name}.wasm");
        let Some(first) = self.candidates(kind, &file_name, environments).into_iter().next() else {
            return Ok(None);
        };
        if !first.is_packaged || self.engine.config().allows_override(name) {
            return Ok(Some(first));
        }
        let root_of = |found: &Found| found.file.ancestors().nth(2).map(Path::to_owned);
        let all = ModuleKind::ALL
            .into_iter()
            .flat_map(|kind| self.candidates(kind, &file_name, environments));
        match all.filter(|found| found.is_packaged).find(|found| root_of(found) != root_of(&first))
        {
            Some(rival) => Err(CallError::failed(format!(
                "two packages have a module named '{name}': {} and {}\n\
                 hint: remove one, or list {name} under `module_overrides` in the config to use the first",
                first.file.display(),
                rival.file.display()
            ))),
            None => Ok(Some(first)),
        }
    }

    /// Files of that name in the config's module folders, the user's roots, then the packages.
    fn candidates(&self, kind: ModuleKind, file_name: &str, environments: &[String]) -> Vec<Found> {
        let path = format!("{}/{file_name}", kind.folder());
        let loose = self.module_folders(kind).filter_map(|folder| Found::at(folder, file_name));
        let served =
            environments.iter().flat_map(|saltenv| self.trees.files.find_all(saltenv, &path));
        let mut candidates: Vec<_> = loose.chain(served).collect();
        candidates.sort_by_key(|found| found.is_packaged);
        candidates
    }

    fn module_folders(&self, kind: ModuleKind) -> impl Iterator<Item = &Path> {
        let key = match kind {
            ModuleKind::State => "states_dirs",
            ModuleKind::Runner => "runner_dirs",
            _ => "module_dirs",
        };
        self.engine.config().list(key).iter().filter_map(|folder| folder.as_str().map(Path::new))
    }

    /// The names of the modules that are files.
    pub fn custom_names(&self, kind: ModuleKind, environments: &[String]) -> BTreeSet<String> {
        let loose = self.module_folders(kind).flat_map(std::fs::read_dir).flatten().flatten();
        let loose = loose.map(|entry| entry.file_name().to_string_lossy().into_owned());
        let served =
            environments.iter().flat_map(|saltenv| self.trees.files.list(saltenv, kind.folder()));
        let files = loose.chain(served.flat_map(|entries| entries.into_keys()));
        let names = files.filter_map(|file| file.strip_suffix(".wasm").map(String::from));
        names.filter(|name| check_module_name(name).is_ok()).collect()
    }

    /// The names of all modules that are components.
    pub fn names(&self, kind: ModuleKind, environments: &[String]) -> BTreeSet<String> {
        let builtins = self
            .engine
            .surroundings
            .builtins
            .iter()
            .filter(|builtin| builtin.kinds.contains(&kind));
        builtins
            .map(|builtin| builtin.name.into())
            .chain(self.custom_names(kind, environments))
            .collect()
    }
}
