//! The folders behind `salt://` and pillar: the user's roots by environment, then the packages'.

use std::collections::{BTreeMap, BTreeSet};
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use saltern_core::pyregex::{Flags, Regex};
use saltern_core::{CallError, SaltUrl, SourceEntry, SourceKind, config};
use saltern_value::{Map, Value, glob};
use walkdir::WalkDir;

/// The key whose roots serve every environment that has none of its own.
const ANY_ENVIRONMENT: &str = "__env__";

/// A tree of files in each environment. The first root that has a path supplies it.
#[derive(Clone)]
pub struct Roots {
    own: IndexMap<String, Vec<PathBuf>>,
    packages: Vec<PathBuf>,
    rules: Arc<Rules>,
}

/// The config's say over which files are served.
pub(crate) struct Rules {
    follow_symlinks: bool,
    ignore_symlinks: bool,
    ignored_globs: Vec<String>,
    ignored_regexes: Vec<Regex>,
    /// The path of the top file.
    top: String,
}

/// A file that a root holds.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Found {
    /// What follows `salt://`.
    pub path: String,
    /// Where it is on this machine.
    pub file: PathBuf,
    pub is_packaged: bool,
    /// Its inode, size and time of change: an equal `Found` has the same content.
    stamp: (u64, u64, i64, i64),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub is_folder: bool,
    /// The target as written, if this is a link that makes sense wherever the tree is copied.
    pub link: Option<String>,
}

struct Root {
    folder: PathBuf,
    is_package: bool,
}

impl Rules {
    pub(crate) fn new(config: &Map) -> Result<Self, CallError> {
        let texts = |key: &str| config[key].one_or_many().iter().map(Value::to_string);
        let compile = |pattern: String| {
            Regex::new(&pattern, Flags::NONE)
                .map_err(|error| CallError::failed(format!("`file_ignore_regex`: {error}")))
        };
        let top = config["state_top"].as_str().unwrap_or("top.sls");
        Ok(Self {
            follow_symlinks: config.get("fileserver_followsymlinks").is_none_or(Value::is_truthy),
            ignore_symlinks: config["fileserver_ignoresymlinks"].is_truthy(),
            ignored_globs: texts("file_ignore_glob").collect(),
            ignored_regexes: texts("file_ignore_regex").map(compile).collect::<Result<_, _>>()?,
            top: top.trim_start_matches("salt://").trim_start_matches('/').into(),
        })
    }

    fn ignores(&self, path: &str) -> bool {
        self.ignored_globs.iter().any(|pattern| glob::matches(pattern, path))
            || self.ignored_regexes.iter().any(|regex| !matches!(regex.search(path), Ok(None)))
    }
}

impl Roots {
    pub(crate) fn new(own: &config::Roots, packages: Vec<PathBuf>, rules: Arc<Rules>) -> Self {
        Self { own: own.iter().cloned().collect(), packages, rules }
    }

    pub fn without_packages(&self) -> Self {
        Self { own: self.own.clone(), packages: Vec::new(), rules: self.rules.clone() }
    }

    /// `base`, then the other environments that the config names.
    pub fn environments(&self) -> Vec<String> {
        let others =
            self.own.keys().filter(|name| !["base", ANY_ENVIRONMENT].contains(&name.as_str()));
        std::iter::once("base".into()).chain(others.cloned()).collect()
    }

    pub fn has_environment(&self, saltenv: &str) -> bool {
        saltenv == "base" || self.own.contains_key(saltenv) || self.is_dynamic(saltenv)
    }

    /// The path of the top file.
    pub fn top_path(&self) -> &str {
        &self.rules.top
    }

    fn is_dynamic(&self, saltenv: &str) -> bool {
        // The name becomes part of a path.
        self.own.contains_key(ANY_ENVIRONMENT)
            && normalize(saltenv).is_some_and(|name| name == saltenv)
    }

    fn search_path(&self, saltenv: &str) -> Vec<Root> {
        let own = match self.own.get(saltenv) {
            Some(folders) => folders.clone(),
            None if self.is_dynamic(saltenv) => (self.own[ANY_ENVIRONMENT].iter())
                .map(|folder| folder.to_string_lossy().replace(ANY_ENVIRONMENT, saltenv).into())
                .collect(),
            None if saltenv == "base" => Vec::new(),
            None => return Vec::new(),
        };
        let packages =
            (self.packages.iter()).map(|folder| Root { folder: folder.clone(), is_package: true });
        own.into_iter().map(|folder| Root { folder, is_package: false }).chain(packages).collect()
    }

    /// The file at `path`, which may end in `?saltenv=NAME`. No folder is listed to find it.
    pub fn find(&self, saltenv: &str, path: &str) -> Option<Found> {
        self.find_all(saltenv, path).next()
    }

    /// As [`Self::find`], followed by the files that it hides in later roots.
    pub fn find_all(&self, saltenv: &str, path: &str) -> impl Iterator<Item = Found> {
        let (path, saltenv) = split_saltenv(path, saltenv);
        let path = normalize(path);
        self.search_path(saltenv).into_iter().filter_map(move |root| {
            let path = path.as_ref()?;
            let found = Found::at(&root.folder, path)?;
            let is_served = self.serves(&root, path) && self.may_reach(&root, &found.file);
            is_served.then_some(Found { is_packaged: root.is_package, ..found })
        })
    }

    /// The file of an SLS name: `a.b` is `a/b.sls`, or else `a/b/init.sls`.
    pub fn find_sls(&self, saltenv: &str, sls: &str) -> Option<Found> {
        let stem = sls.replace('.', "/");
        // A package's `a.sls` must not hide the user's `a/init.sls`.
        match self.find(saltenv, &format!("{stem}.sls")) {
            Some(found) if !found.is_packaged => Some(found),
            packaged => match self.find(saltenv, &format!("{stem}/init.sls")) {
                Some(init) if !init.is_packaged => Some(init),
                init => packaged.or(init),
            },
        }
    }

    pub fn has_folder(&self, saltenv: &str, path: &str) -> bool {
        normalize(path).is_some_and(|path| {
            self.search_path(saltenv).iter().any(|root| {
                let folder = root.folder.join(&path);
                folder.is_dir() && self.serves(root, &path) && self.may_reach(root, &folder)
            })
        })
    }

    fn serves(&self, root: &Root, path: &str) -> bool {
        let is_packaged_top = root.is_package && (path == "top.sls" || path == self.rules.top);
        let is_ignored_link = self.rules.ignore_symlinks && root.folder.join(path).is_symlink();
        !is_packaged_top && !is_ignored_link && !self.rules.ignores(path)
    }

    /// The user's own links may lead anywhere; a package's stay inside the package.
    fn may_reach(&self, root: &Root, path: &Path) -> bool {
        (self.rules.follow_symlinks && !root.is_package) || root.contains(path)
    }

    /// Everything below `folder`, by its path from there.
    pub fn list(&self, saltenv: &str, folder: &str) -> Result<BTreeMap<String, Entry>, CallError> {
        let (folder, saltenv) = split_saltenv(folder, saltenv);
        let mut entries = BTreeMap::new();
        let Some(folder) = normalize(folder) else { return Ok(entries) };
        for root in self.search_path(saltenv) {
            self.walk(&root, &folder, &mut entries)?;
        }
        Ok(entries)
    }

    fn walk(
        &self,
        root: &Root,
        folder: &str,
        entries: &mut BTreeMap<String, Entry>,
    ) -> Result<(), CallError> {
        let start = root.folder.join(folder);
        if !start.is_dir() || !self.may_reach(root, &start) {
            return Ok(());
        }
        let mut walk = WalkDir::new(&start).min_depth(1).follow_links(true).into_iter();
        while let Some(step) = walk.next() {
            let (path, is_link, is_folder) = match &step {
                Ok(entry) => (entry.path(), entry.path_is_symlink(), entry.file_type().is_dir()),
                // A link that dangles or leads to a folder above it.
                Err(error) if error.path().is_some_and(Path::is_symlink) => {
                    let path = error.path().unwrap_or(&start);
                    (path, true, path.is_dir())
                }
                Err(error)
                    if error.io_error().is_some_and(|io| io.kind() == ErrorKind::NotFound) =>
                {
                    continue;
                }
                // Half a listing would make `clean: True` delete the other half.
                Err(error) => {
                    return Err(CallError::failed(format!("cannot list salt://{folder}: {error}")));
                }
            };
            let is_followed =
                !is_link || (self.rules.follow_symlinks && self.may_reach(root, path));
            if is_folder && !is_followed && step.is_ok() {
                walk.skip_current_dir();
            }
            let below = |base: &Path| path.strip_prefix(base).unwrap_or(path).to_string_lossy();
            if !self.serves(root, &below(&root.folder)) {
                continue;
            }
            let stays_link = is_link && (!is_followed || !path.exists() || root.contains(path));
            let link = stays_link.then(|| path.read_link().ok()).flatten();
            let link = link.map(|target| target.to_string_lossy().into_owned());
            entries.entry(below(&start).into_owned()).or_insert(Entry { is_folder, link });
        }
        Ok(())
    }

    /// [`Self::list`] as a module sees it.
    pub fn list_sources(&self, saltenv: &str, folder: &str) -> Result<Vec<SourceEntry>, CallError> {
        let sources = self.list(saltenv, folder)?.into_iter().map(|(path, entry)| {
            let kind = match entry {
                Entry { link: Some(target), .. } => SourceKind::Symlink(target),
                Entry { is_folder: true, .. } => SourceKind::Directory,
                _ => SourceKind::File,
            };
            SourceEntry { path, kind }
        });
        Ok(sources.collect())
    }

    /// Every SLS name, sorted. This walks the whole environment.
    pub fn list_sls(&self, saltenv: &str) -> Result<Vec<String>, CallError> {
        self.sls_below(saltenv, "")
    }

    /// The SLS names that a glob matches, sorted. Only folders that could hold one are walked.
    pub fn glob_sls(&self, saltenv: &str, pattern: &str) -> Result<Vec<String>, CallError> {
        let fixed = pattern.split(['*', '?', '[']).next().unwrap_or_default();
        let folder = fixed.rsplit_once('.').map_or("", |(folder, _)| folder).replace('.', "/");
        let mut names = self.sls_below(saltenv, &folder)?;
        names.retain(|name| glob::matches(pattern, name));
        Ok(names)
    }

    /// What a glob matches; any other name as it is, whether or not there is such a file.
    pub fn expand_sls(&self, saltenv: &str, name: &str) -> Result<Vec<String>, CallError> {
        if glob::is_pattern(name) { self.glob_sls(saltenv, name) } else { Ok(vec![name.into()]) }
    }

    fn sls_below(&self, saltenv: &str, folder: &str) -> Result<Vec<String>, CallError> {
        let files = self.list(saltenv, folder)?.into_iter().filter(|(_, entry)| !entry.is_folder);
        let names = files.filter_map(|(path, _)| {
            let path = if folder.is_empty() { path } else { format!("{folder}/{path}") };
            let stem = path.strip_suffix("/init.sls").or(path.strip_suffix(".sls"))?;
            Some(stem.replace('/', "."))
        });
        Ok(names.collect::<BTreeSet<_>>().into_iter().collect())
    }
}

impl Root {
    fn contains(&self, path: &Path) -> bool {
        match (self.folder.canonicalize(), path.canonicalize()) {
            (Ok(root), Ok(path)) => path.starts_with(root),
            _ => false,
        }
    }
}

impl Found {
    /// The regular file at `path` in `folder`, if there is one.
    pub(crate) fn at(folder: &Path, path: &str) -> Option<Self> {
        let file = folder.join(path);
        let facts = file.metadata().ok().filter(|facts| facts.is_file())?;
        let stamp = (facts.ino(), facts.size(), facts.ctime(), facts.ctime_nsec());
        Some(Self { path: path.into(), file, is_packaged: false, stamp })
    }

    pub fn url(&self) -> String {
        format!("salt://{}", self.path)
    }

    pub fn read_text(&self) -> Result<String, CallError> {
        let file = self.file.display();
        let bytes = std::fs::read(&self.file)
            .map_err(|error| CallError::failed(format!("cannot read {file}: {error}")))?;
        String::from_utf8(bytes).map_err(|error| {
            let before = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            let line = before.split(|&byte| byte == b'\n').count();
            CallError::failed(format!(
                "cannot read {file}: line {line} is not valid UTF-8\nhint: save the file as UTF-8"
            ))
        })
    }
}

/// Takes `?saltenv=NAME` off a path, and gives the path and the environment that it means.
pub fn split_saltenv<'a>(path: &'a str, default: &'a str) -> (&'a str, &'a str) {
    let url = SaltUrl::without_scheme(path);
    (url.path, url.saltenv.unwrap_or(default))
}

/// `path` without empty, `.` and `..` segments, unless it is absolute or climbs out of its root.
pub(crate) fn normalize(path: &str) -> Option<String> {
    if path.starts_with('/') || path.contains('\0') {
        return None;
    }
    let mut segments = Vec::new();
    for segment in path.split('/') {
        match segment {
            "" | "." => {}
            ".." => drop(segments.pop()?),
            name => segments.push(name),
        }
    }
    Some(segments.join("/"))
}
