//! A command's configuration: its files, the defaults, and the paths that follow from them.
//!
//! Loading only reads. It creates nothing, needs no privilege and never waits on the network.

mod files;
mod git;
mod identity;
mod keys;
mod modules;
mod survey;

use std::collections::{BTreeMap, HashMap};
use std::env;
use std::path::{self, Path, PathBuf};
use std::time::Duration;

use saltern_value::{Map, Value, glob};

use self::files::Settings;
pub use self::files::expand;
pub use self::identity::{account_name, current_user};
pub use self::modules::ModuleLimits;
pub use self::survey::{Survey, Verdict};
use crate::permissions::Permissions;
use crate::{Diagnostic, Location};

pub const DEFAULT_CONFIG_DIR: &str = "/etc/salt";

/// Keys whose path, given or default, lies under `root_dir`.
const ROOTED_KEYS: [&str; 15] = [
    "cachedir",
    "extension_modules",
    "log_file",
    "pidfile",
    "pki_dir",
    "sock_dir",
    "formula_path",
    "pillar_path",
    "reactor_path",
    "spm_build_dir",
    "spm_cache_dir",
    "spm_db",
    "spm_logfile",
    "spm_repos_config",
    "spm_share_dir",
];

/// Whose config it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Minion,
    /// A minion that stands for a device. Its id comes with the overrides.
    Proxy,
    Master,
    Spm,
}

impl Role {
    /// Also the name of its main config file.
    pub fn name(self) -> &'static str {
        match self {
            Self::Minion => "minion",
            Self::Proxy => "proxy",
            Self::Master => "master",
            Self::Spm => "spm",
        }
    }

    /// The variable that names its main config file.
    fn variable(self) -> &'static str {
        match self {
            Self::Minion => "SALT_MINION_CONFIG",
            Self::Proxy => "SALT_PROXY_CONFIG",
            Self::Master => "SALT_MASTER_CONFIG",
            Self::Spm => "SPM_CONFIG",
        }
    }

    fn read(self, main: &Path, blank: Settings) -> Result<Settings, Diagnostic> {
        let folder_key = if self == Self::Spm { "spm_default_include" } else { "default_include" };
        blank.read(main, folder_key, &format!("{}.d/*.conf", self.name()))
    }
}

/// Environments, in the config's order, each with its absolute folders.
pub type Roots = Vec<(String, Vec<PathBuf>)>;

#[derive(Clone, Debug)]
pub struct Config {
    role: Role,
    opts: Map,
    config_dir: PathBuf,
    root_dir: PathBuf,
    file_roots: Roots,
    pillar_roots: Roots,
    git_settings: Map,
    module_limits: ModuleLimits,
    module_permissions: HashMap<String, Permissions>,
    python_permissions: BTreeMap<String, Permissions>,
    origins: HashMap<String, Vec<Location>>,
    warnings: Vec<String>,
    daemon_verdicts: Vec<Result<String, Diagnostic>>,
}

impl Config {
    /// Reads the config in `config_dir`, or else in `$SALT_CONFIG_DIR` or `/etc/salt`. A missing
    /// file counts as an empty one. `overrides`, from the command line, replace the files' keys,
    /// except that a list goes in front of theirs.
    pub fn load(role: Role, config_dir: Option<&Path>, overrides: Map) -> Result<Self, Diagnostic> {
        Self::read(role, config_dir, overrides, false)
    }

    /// As [`Self::load`], from those of the files that this process may read.
    pub fn load_readable(
        role: Role,
        config_dir: Option<&Path>,
        overrides: Map,
    ) -> Result<Self, Diagnostic> {
        Self::read(role, config_dir, overrides, true)
    }

    fn read(
        role: Role,
        config_dir: Option<&Path>,
        overrides: Map,
        skips_denied: bool,
    ) -> Result<Self, Diagnostic> {
        let blank = Settings { skips_denied, ..Settings::default() };
        let (config_dir, settings) = Self::gather(role, config_dir, overrides, blank)?;
        Self::from_settings(role, config_dir, settings)
    }

    /// The main file's folder, and what the files and `overrides` say.
    fn gather(
        role: Role,
        config_dir: Option<&Path>,
        overrides: Map,
        blank: Settings,
    ) -> Result<(PathBuf, Settings), Diagnostic> {
        let variable = |name| env::var_os(name).filter(|path| !path.is_empty()).map(PathBuf::from);
        let named_dir = config_dir.map(Path::to_owned).or_else(|| variable("SALT_CONFIG_DIR"));
        let named_file = variable(role.variable()).filter(|_| named_dir.is_none());
        let folder = absolute(named_dir.as_deref().unwrap_or(Path::new(DEFAULT_CONFIG_DIR)))?;
        let main = absolute(&named_file.unwrap_or_else(|| folder.join(role.name())))?;

        let mut settings = role.read(&main, blank)?;
        if let (Role::Proxy, Some(id)) = (role, overrides["id"].as_str()) {
            settings.add_folder(&main, &Path::new("proxy.d").join(id))?;
        }
        if named_dir.is_some() && !folder.is_dir() {
            settings
                .warnings
                .push(format!("the config folder {} does not exist", folder.display()));
        }
        for (key, mut value) in overrides {
            if let (Value::List(items), Some(configured)) = (&mut value, settings.values.get(&key))
            {
                items.extend_from_slice(configured.one_or_many());
            }
            settings.origins.remove(&key.to_string());
            settings.values.insert(key, value);
        }
        // Packages must land where the minion or master beside spm will look for them.
        for neighbour in [Role::Minion, Role::Master] {
            if role == Role::Spm && settings.values["root_dir"].is_null() {
                let theirs = neighbour.read(&folder.join(neighbour.name()), Settings::default())?;
                settings.values.insert("root_dir", &theirs.values["root_dir"]);
            }
        }
        settings.values.insert("conf_file", text(&main));
        Ok((main.parent().unwrap_or(&folder).into(), settings))
    }

    fn from_settings(
        role: Role,
        config_dir: PathBuf,
        settings: Settings,
    ) -> Result<Self, Diagnostic> {
        let Settings { values, origins, mut warnings, .. } = settings;
        let place = |key: &str, error: Diagnostic| match origins.get(key).and_then(|all| all.last())
        {
            Some(origin) => error.at(origin.clone()),
            None => error,
        };
        let invalid = |key: &'static str| {
            move |cause: String| place(key, Diagnostic::new(format!("invalid {key}: {cause}")))
        };
        let has_own = ["file_roots", "pillar_roots"].map(|key| !values[key].is_null());
        let mut opts = keys::defaults(role);
        let mut daemon_verdicts = Vec::new();
        for (key, value) in values {
            let name = key.to_string();
            let value = keys::unquote(&name, value);
            warnings.extend(keys::check(&name, &value).map_err(|error| place(&name, error))?);
            let verdict = keys::check_for_daemon(&name, &value);
            daemon_verdicts.extend(verdict.map_err(|error| place(&name, error)).transpose());
            // A key with nothing after it is what remains when its entries are commented out.
            if !value.is_null() || !opts.contains_key(&key) {
                opts.insert(key, value);
            }
        }

        let root_dir = opts["root_dir"].as_str().filter(|path| !path.is_empty()).unwrap_or("/");
        let root_dir = absolute(Path::new(root_dir))?;
        let roots = |key, is_own: bool| {
            read_roots(&opts[key], (!is_own).then_some(&root_dir)).map_err(invalid(key))
        };
        let mut config = Self {
            file_roots: roots("file_roots", has_own[0])?,
            pillar_roots: roots("pillar_roots", has_own[1])?,
            module_limits: modules::limits(&opts["module_limits"])
                .map_err(invalid("module_limits"))?,
            module_permissions: modules::permissions(&opts["module_permissions"])
                .map_err(invalid("module_permissions"))?,
            python_permissions: modules::permissions(&opts["python_permissions"])
                .map_err(invalid("python_permissions"))?,
            git_settings: git::take_settings(&mut opts),
            role,
            opts,
            config_dir,
            root_dir,
            origins,
            warnings,
            daemon_verdicts,
        };
        config.derive_opts()?;
        Ok(config)
    }

    /// Puts what was worked out into `opts`, where templates and modules see it.
    fn derive_opts(&mut self) -> Result<(), Diagnostic> {
        let mut id = identity::minion_id(&self.opts, &self.under_root("/etc/salt/minion_id"))?;
        // So that a master's own pillar is not that of the minion beside it.
        if self.role == Role::Master && !self.opts["id"].is_truthy() {
            id += "_master";
        }
        for key in self.list("append_minionid_config_dirs").to_vec() {
            if let (Some("pki_dir" | "cachedir" | "extension_modules"), Some(Value::Str(folder))) =
                (key.as_str(), self.opts.get_mut(&key))
                && !folder.is_empty()
            {
                *folder = format!("{folder}/{id}");
            }
        }
        if self.list("append_minionid_config_dirs").iter().any(|key| key == "pidfile")
            && let Some((folder, name)) =
                self.text("pidfile").and_then(|path| path.rsplit_once('/'))
        {
            self.opts.insert("pidfile", format!("{folder}/salt/{id}/{name}"));
        }
        if self.text("extension_modules").is_none() {
            self.opts.insert("extension_modules", format!("{}/extmods", self.opts["cachedir"]));
        }
        for key in ROOTED_KEYS {
            // A log may go to a URL.
            if let Some(path) = self.text(key).filter(|path| !path.contains("://")) {
                self.opts.insert(key, text(&self.under_root(path)));
            }
        }
        if self.text("user").is_none() {
            self.opts.insert("user", current_user());
        }
        if self.opts["saltenv"].is_null() {
            self.opts.insert("saltenv", self.opts["environment"].clone());
        }
        for (key, roots) in [("file_roots", &self.file_roots), ("pillar_roots", &self.pillar_roots)]
        {
            let folders =
                |paths: &[PathBuf]| paths.iter().map(|path| text(path)).collect::<Value>();
            let roots: Map = roots.iter().map(|(name, paths)| (name, folders(paths))).collect();
            self.opts.insert(key, roots);
        }
        self.opts.insert("hash_type", self.opts["hash_type"].to_string().to_lowercase());
        self.opts.insert("id", id);
        self.opts.insert("root_dir", text(&self.root_dir));
        self.opts.insert("config_dir", text(&self.config_dir));
        let is_minion = matches!(self.role, Role::Minion | Role::Proxy);
        self.opts.insert("__role", if is_minion { "minion" } else { "master" });
        Ok(())
    }

    /// The config of a resource that this minion manages: the same settings with another id and
    /// cache folder, and without the minion's grains or the user's own keys, which may be secrets.
    pub fn for_resource(&self, id: &str) -> Self {
        let mut config = self.clone();
        let is_derived = |key: &str| key.starts_with("__") || key == "config_dir";
        let is_kept = |key: &str| keys::is_known(key) && !key.ends_with("password");
        config
            .opts
            .retain(|key, _| key.as_str().is_some_and(|key| is_kept(key) || is_derived(key)));
        let folder = format!("{}.d", id.replace('%', "%25").replace('/', "%2F"));
        config.opts.insert("cachedir", text(&self.cache_dir().join("resources").join(folder)));
        config.opts.insert("grains", Map::new());
        config.opts.insert("id", id);
        config
    }

    /// The same config with other values for these keys, from which nothing may be derived.
    pub fn with(&self, settings: Map) -> Self {
        let mut config = self.clone();
        config.opts.extend(settings);
        config
    }

    pub fn role(&self) -> Role {
        self.role
    }

    /// Every key, defaults included: a template's `opts`.
    pub fn opts(&self) -> &Map {
        &self.opts
    }

    /// A top-level key's value, or null.
    pub fn get(&self, key: &str) -> &Value {
        &self.opts[key]
    }

    pub fn flag(&self, key: &str) -> bool {
        self.get(key).is_truthy()
    }

    /// Each place where the files set a top-level key, in the order that they were read.
    pub fn origins(&self, key: &str) -> &[Location] {
        self.origins.get(key).map_or(&[], Vec::as_slice)
    }

    /// A key's text, unless it is empty.
    pub fn text(&self, key: &str) -> Option<&str> {
        self.get(key).as_str().filter(|text| !text.is_empty())
    }

    /// A key's length of time, unless it is not set or is negative.
    pub fn seconds(&self, key: &str) -> Option<Duration> {
        crate::clock::seconds(self.get(key))
    }

    /// The key of a minion's pillar under which its resources are declared.
    pub fn resource_pillar_key(&self) -> &str {
        self.text("resource_pillar_key").unwrap_or("resources")
    }

    /// A key's items, where one may stand without a list.
    pub fn list(&self, key: &str) -> &[Value] {
        if self.flag(key) { self.get(key).one_or_many() } else { &[] }
    }

    /// The path under a key such as `pki_dir` or `spm_db`, under `root_dir`.
    pub fn path(&self, key: &str) -> Option<PathBuf> {
        self.text(key).map(|path| self.under_root(path))
    }

    pub fn id(&self) -> &str {
        self.text("id").unwrap_or_default()
    }

    pub fn root_dir(&self) -> &Path {
        &self.root_dir
    }

    pub fn config_dir(&self) -> &Path {
        &self.config_dir
    }

    /// `cachedir`, which may not exist yet.
    pub fn cache_dir(&self) -> &Path {
        self.text("cachedir").map_or(&self.root_dir, Path::new)
    }

    /// The user's own roots. Installed packages are not among them.
    pub fn file_roots(&self) -> &Roots {
        &self.file_roots
    }

    pub fn pillar_roots(&self) -> &Roots {
        &self.pillar_roots
    }

    /// The keys of gitfs and the external pillar, with the credentials that [`Self::opts`] lacks.
    pub fn git_settings(&self) -> &Map {
        &self.git_settings
    }

    /// `path` moved under `root_dir`, unless it is there already.
    pub fn under_root(&self, path: impl AsRef<Path>) -> PathBuf {
        under(&self.root_dir, path.as_ref())
    }

    pub fn module_limits(&self) -> ModuleLimits {
        self.module_limits
    }

    /// The operator's narrowing of a module's permissions.
    pub fn module_permissions(&self, module: &str) -> Option<&Permissions> {
        self.module_permissions.get(module)
    }

    /// What the operator grants a Python file of theirs, under its name or a glob.
    pub fn python_permissions(&self, name: &str) -> impl Iterator<Item = &Permissions> {
        let applies = move |key: &str| key == name || glob::matches(key, name);
        self.python_permissions.iter().filter(move |(key, _)| applies(key)).map(|entry| entry.1)
    }

    /// Whether a module of this name may take the place of a built-in one or a package's.
    pub fn allows_override(&self, module: &str) -> bool {
        self.list("module_overrides").iter().any(|name| name == module)
    }

    /// For the command to log, which it can only do once it has its config.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Refuses a setting that a daemon would have to ignore, or gives its further warnings.
    pub fn check_for_daemon(&self) -> Result<Vec<String>, Diagnostic> {
        self.daemon_verdicts.iter().cloned().collect()
    }
}

/// What a file of no role says, such as `cloud.providers`, with those that `folder_pattern` and its
/// `include` name. Also gives the warnings.
pub fn read_files(main: &Path, folder_pattern: &str) -> Result<(Map, Vec<String>), Diagnostic> {
    let Settings { values, warnings, .. } =
        Settings::default().read(main, "default_include", folder_pattern)?;
    for (key, value) in &values {
        keys::refuse_sdb(&key.to_string(), value)?;
    }
    Ok((values, warnings))
}

/// As in Salt, roots that the user wrote stay where they are; only defaults get a `root_dir`.
fn read_roots(setting: &Value, root_dir: Option<&PathBuf>) -> Result<Roots, String> {
    let environments = setting.as_map().ok_or("it must map each environment to its folders")?;
    let mut roots = Roots::new();
    for (name, folders) in environments {
        let mut paths = Vec::new();
        for folder in folders.one_or_many() {
            let folder = (folder.as_str().filter(|folder| !folder.is_empty()))
                .ok_or_else(|| format!("{folder:?}, under '{name}', is not a path"))?;
            let full = |path| absolute(Path::new(path)).map_err(|error| error.message);
            match root_dir {
                Some(root_dir) => paths.push(under(root_dir, Path::new(folder))),
                None if glob::is_pattern(folder) => {
                    paths.extend(files::expand(&full(".")?, folder))
                }
                None => paths.push(full(folder)?),
            }
        }
        roots.push((name.to_string(), paths));
    }
    Ok(roots)
}

fn under(root_dir: &Path, path: &Path) -> PathBuf {
    if path.starts_with(root_dir) {
        return path.into();
    }
    root_dir.join(path.strip_prefix("/").unwrap_or(path))
}

fn absolute(path: &Path) -> Result<PathBuf, Diagnostic> {
    let path = path::absolute(path).map_err(|error| {
        Diagnostic::new(format!("cannot resolve '{}': {error}", path.display()))
    })?;
    Ok(path.components().collect())
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}
