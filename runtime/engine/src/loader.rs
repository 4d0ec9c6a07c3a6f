//! Decides which component a module's name means: a built-in, or a file in a root or a package.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use saltern_core::manifest::check_module_name;
use saltern_core::{CallError, ErrorKind, ModuleKind};
use saltern_sandbox::Module;
use saltern_value::{Map, Value};

use crate::engine::Trees;
use crate::roots::{Found, OnDisk};
use crate::store::Record;
use crate::{Engine, lock};

/// A kind, a name, and the environments to look in.
type Wanted = (ModuleKind, String, Vec<String>);
type Choice = Result<Option<Arc<Module>>, CallError>;

/// One job's modules. Once found, a name keeps its meaning until [`Loader::forget`].
pub(crate) struct Loader {
    engine: Arc<Engine>,
    trees: Arc<Trees>,
    chosen: Mutex<HashMap<Wanted, Choice>>,
    /// Of the last sync: the environments under `modules`, and a hash under `modules.NAME`.
    synced: Mutex<Option<Arc<Map>>>,
}

impl Loader {
    pub fn new(engine: Arc<Engine>, trees: Arc<Trees>) -> Self {
        Self { engine, trees, chosen: Mutex::default(), synced: Mutex::default() }
    }

    pub fn find(&self, kind: ModuleKind, name: &str, environments: Vec<String>) -> Choice {
        let key = (kind, name.to_owned(), environments);
        if let Some(choice) = lock(&self.chosen).get(&key) {
            return choice.clone();
        }
        // A lost master is not remembered: it may come back, and each caller must learn of the loss.
        let choice = self.trees.files.unless_cut_off(|| self.choose(kind, name, &key.2))?;
        // A state may yet put a missing module in place.
        if !matches!(choice, Ok(None)) || self.engine.natives().has_module(name) {
            lock(&self.chosen).insert(key, choice.clone());
        }
        choice
    }

    pub fn forget(&self) {
        lock(&self.chosen).clear();
        lock(&self.synced).take();
        self.trees.files.forget();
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
        let builtin = builtin.filter(|builtin| builtin.kinds.contains(&kind));
        let python = || {
            Ok::<_, CallError>(self.first(kind, &format!("{name}.py"), environments)?.map(|file| {
                format!(
                    "{file} is a Python module, which is not supported\n\
                     hint: `salt-extend {} {name}` starts a WebAssembly module to take its place",
                    if kind == ModuleKind::Execution { "module" } else { kind.name() },
                )
            }))
        };
        let refusal = if self.is_open(name) {
            match self.file(kind, name, environments)? {
                Some(file) => return components.load_file(config, kind, name, &file).map(Some),
                None => python()?,
            }
        } else if self.engine.upstream().is_none() {
            // This is only for a warning, so a root that cannot be read stops no built-in.
            let file = self.file(kind, name, environments).ok().flatten();
            file.map(|file| name_is_taken(&file, name)).or_else(|| python().ok()?)
        } else {
            // A master is not asked for a file that could not be used.
            None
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
        for folder in self.module_folders(kind) {
            if let Some(loose) = OnDisk::at(folder, file_name)? {
                return Ok(Some(loose.into()));
            }
        }
        let (path, mut packaged) = (format!("{}/{file_name}", kind.folder()), None);
        for saltenv in self.with_synced(kind, environments) {
            match self.trees.files.find(&saltenv, &path)? {
                Some(own) if !own.is_packaged() => return Ok(Some(own)),
                other => packaged = packaged.or(other),
            }
        }
        Ok(packaged)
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
    pub fn custom_names(
        &self,
        kind: ModuleKind,
        environments: &[String],
    ) -> Result<BTreeSet<String>, CallError> {
        let loose = self.module_folders(kind).flat_map(std::fs::read_dir).flatten().flatten();
        let mut files =
            Vec::from_iter(loose.map(|entry| entry.file_name().to_string_lossy().into()));
        for saltenv in self.with_synced(kind, environments) {
            files.extend(self.trees.files.names(&saltenv, kind.folder())?);
        }
        let names = files.iter().filter_map(|file: &String| file.strip_suffix(".wasm"));
        Ok(names.filter(|name| check_module_name(name).is_ok()).map(String::from).collect())
    }

    /// The names of all modules that are components.
    pub fn names(&self, kind: ModuleKind, environments: &[String]) -> BTreeSet<String> {
        let builtins = self.engine.surroundings.builtins.iter();
        let builtins = builtins.filter(|builtin| builtin.kinds.contains(&kind));
        let custom = self.custom_names(kind, environments);
        let custom = custom.inspect_err(|error| tracing::warn!("{error}")).unwrap_or_default();
        builtins.map(|builtin| builtin.name.into()).chain(custom).collect()
    }

    fn record(&self) -> Record {
        Record(self.engine.config().cache_dir().join("synced.json"))
    }

    /// A record that cannot be read only loses the modules of other environments.
    fn synced(&self) -> Arc<Map> {
        let read = || self.record().read().unwrap_or_default().into();
        lock(&self.synced).get_or_insert_with(read).clone()
    }

    /// `environments`, then the others of the last sync.
    fn with_synced(&self, kind: ModuleKind, environments: &[String]) -> Vec<String> {
        let synced = self.synced();
        let others = synced[word(kind)].one_or_many().iter().map(Value::to_string);
        let others = others.filter(|saltenv| !environments.contains(saltenv));
        environments.iter().cloned().chain(others).collect()
    }

    /// Fetches and compiles a module, so that its first call is quick.
    pub fn prepare(&self, kind: ModuleKind, name: &str, file: &Found) -> Result<(), CallError> {
        if !self.is_open(name) {
            return Ok(());
        }
        self.engine.components.load_file(self.engine.config(), kind, name, file).map(drop)
    }

    /// Notes that these are all the modules of a kind, and gives those that are new or changed.
    pub fn record_sync(
        &self,
        kind: ModuleKind,
        environments: &[String],
        modules: &BTreeMap<String, Found>,
    ) -> Result<Vec<String>, CallError> {
        let (word, mut now) = (word(kind), Map::new());
        for (name, file) in modules {
            if !self.is_open(name) {
                tracing::warn!("{}", name_is_taken(file, name));
            }
            now.insert(format!("{word}.{name}"), file.hash()?);
        }
        let before = self.synced();
        let changed = now.iter().filter(|(key, hash)| before.get(*key) != Some(hash));
        let changed = changed.map(|(key, _)| key.to_string()).collect();
        if !modules.is_empty() {
            now.insert(
                word,
                Value::from_iter(environments.iter().collect::<indexmap::IndexSet<_>>()),
            );
        }
        let is_of_kind =
            |key: &Value| key.as_str().and_then(|key| key.split('.').next()) == Some(word);
        let before = Map::from_iter(before.iter().filter(|(key, _)| is_of_kind(key)));
        if before != now {
            for gone in
                before.keys().filter(|key| !now.contains_key(*key)).filter_map(Value::as_str)
            {
                self.engine.components.unload(kind, gone.rsplit('.').next().unwrap_or(gone));
            }
            self.record().change(|entries| {
                entries.retain(|key, _| !is_of_kind(key));
                entries.extend(now);
            })?;
            lock(&self.synced).take();
        }
        Ok(changed)
    }
}

/// As in `sync_modules`.
fn word(kind: ModuleKind) -> &'static str {
    kind.folder().trim_start_matches('_')
}

fn name_is_taken(file: &Found, name: &str) -> String {
    format!(
        "{file} is not loaded: '{name}' is the name of a built-in module\n\
         hint: rename it, or list {name} under `module_overrides` in the config"
    )
}
