//! The files behind `salt://` and pillar: this machine's folders, or a master's.

mod folders;
mod found;
mod on_disk;
pub mod protocol;
mod remote;
mod rules;
mod withheld;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use saltern_core::{CallError, SaltUrl, SourceEntry, SourceKind};
use saltern_value::{Value, glob};

pub use folders::Folders;
pub use found::Found;
pub(crate) use found::Version;
pub use on_disk::{OnDisk, Stamp};
pub(crate) use remote::{CACHE_FOLDER, Remote};
pub(crate) use rules::Rules;
pub use withheld::Withheld;

/// The key whose roots serve every environment that has none of its own.
pub(crate) const ANY_ENVIRONMENT: &str = "__env__";

/// A tree of files in each environment. An error never means that a file is absent.
#[derive(Clone)]
pub struct Roots {
    tree: Tree,
    has_packages: bool,
}

#[derive(Clone)]
enum Tree {
    Local(Folders),
    Remote(Arc<Remote>),
}

/// Everything below a folder, by its path from there.
pub type Listing = BTreeMap<String, Entry>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub is_folder: bool,
    /// The target as written, if this is a link that makes sense wherever the tree is copied.
    pub link: Option<String>,
}

impl From<Folders> for Roots {
    fn from(folders: Folders) -> Self {
        Self { tree: Tree::Local(folders), has_packages: true }
    }
}

impl From<Remote> for Roots {
    fn from(remote: Remote) -> Self {
        Self { tree: Tree::Remote(remote.into()), has_packages: true }
    }
}

impl Roots {
    pub fn without_packages(&self) -> Self {
        let tree = match &self.tree {
            Tree::Local(folders) => Tree::Local(folders.without_packages()),
            remote => remote.clone(),
        };
        Self { tree, has_packages: false }
    }

    /// The folders, unless the files come from a master.
    pub fn folders(&self) -> Option<&Folders> {
        match &self.tree {
            Tree::Local(folders) => Some(folders),
            Tree::Remote(_) => None,
        }
    }

    fn remote(&self) -> Option<&Remote> {
        match &self.tree {
            Tree::Local(_) => None,
            Tree::Remote(remote) => Some(remote),
        }
    }

    fn configured_environments(&self) -> Result<Vec<String>, CallError> {
        match &self.tree {
            Tree::Local(folders) => folders.environments(),
            Tree::Remote(remote) => remote.environments(),
        }
    }

    /// `base`, then the other environments that the config names.
    pub fn environments(&self) -> Result<Vec<String>, CallError> {
        let mut names = self.configured_environments()?;
        names.retain(|name| !["base", ANY_ENVIRONMENT].contains(&name.as_str()));
        names.insert(0, "base".into());
        Ok(names)
    }

    pub(crate) fn is_only_base(&self) -> Result<bool, CallError> {
        Ok(self.configured_environments()?.iter().all(|name| name == "base"))
    }

    pub fn has_environment(&self, saltenv: &str) -> Result<bool, CallError> {
        let serves =
            |name: &String| name == saltenv || (name == ANY_ENVIRONMENT && is_plain(saltenv));
        Ok(saltenv == "base" || self.configured_environments()?.iter().any(serves))
    }

    /// The file at `path`, which may end in `?saltenv=NAME`. Its content is not fetched.
    pub fn find(&self, saltenv: &str, path: &str) -> Result<Option<Found>, CallError> {
        let (path, saltenv) = split_saltenv(path, saltenv);
        let Some(path) = normalize(path) else { return Ok(None) };
        let found = match &self.tree {
            Tree::Local(folders) => folders.find(saltenv, &path)?.map(Found::from),
            Tree::Remote(remote) => Found::on_master(remote, (saltenv.into(), path))?,
        };
        Ok(found.filter(|found| self.has_packages || !found.is_packaged()))
    }

    /// Every package that has the module at `path`, as [`Found::package`] numbers them.
    pub(crate) fn packages_with(&self, saltenv: &str, path: &str) -> Result<Vec<usize>, CallError> {
        Ok(match &self.tree {
            Tree::Local(folders) => folders.packages_with(saltenv, path)?,
            Tree::Remote(remote) => {
                let facts = remote.facts(&(saltenv.into(), path.into()))?;
                facts.map(|facts| facts.rivals.clone()).unwrap_or_default()
            }
        })
    }

    /// The file of an SLS name: `a.b` is `a/b.sls`, or else `a/b/init.sls`.
    pub fn find_sls(&self, saltenv: &str, sls: &str) -> Result<Option<Found>, CallError> {
        self.expect_sls(saltenv, sls);
        let [plain, init] = sls_paths(sls);
        // A package's `a.sls` must not hide the user's `a/init.sls`.
        Ok(match self.find(saltenv, &plain)? {
            Some(found) if !found.is_packaged() => Some(found),
            packaged => match self.find(saltenv, &init)? {
                Some(init) if !init.is_packaged() => Some(init),
                init => packaged.or(init),
            },
        })
    }

    pub fn has_folder(&self, saltenv: &str, path: &str) -> Result<bool, CallError> {
        let (path, saltenv) = split_saltenv(path, saltenv);
        let Some(path) = normalize(path) else { return Ok(false) };
        match &self.tree {
            Tree::Local(folders) => folders.has_folder(saltenv, &path),
            Tree::Remote(_) if path.is_empty() => self.has_environment(saltenv),
            Tree::Remote(remote) => remote.has_folder(&(saltenv.into(), path)),
        }
    }

    pub fn list(&self, saltenv: &str, folder: &str) -> Result<Listing, CallError> {
        let (folder, saltenv) = split_saltenv(folder, saltenv);
        let Some(folder) = normalize(folder) else { return Ok(Listing::new()) };
        match &self.tree {
            Tree::Local(folders) => folders.list(saltenv, &folder),
            Tree::Remote(remote) => remote.list(&(saltenv.into(), folder), self.has_packages),
        }
    }

    /// The entries whose paths from the root start with `prefix`.
    pub fn starting_with(&self, saltenv: &str, prefix: &str) -> Result<Listing, CallError> {
        let prefix = prefix.trim_matches('/');
        match &self.tree {
            Tree::Local(folders) => folders.starting_with(saltenv, prefix),
            Tree::Remote(remote) => remote.starting_with(saltenv, prefix),
        }
    }

    /// The names right inside a folder of modules, sorted.
    pub(crate) fn names(&self, saltenv: &str, folder: &str) -> Result<Vec<String>, CallError> {
        let key = (saltenv.into(), folder.into());
        match self.remote().map(|remote| remote.names(&key)).transpose()?.flatten() {
            Some(names) => Ok(names),
            None => {
                let paths = self.list(saltenv, folder)?.into_keys();
                Ok(paths.filter(|path| !path.contains('/')).collect())
            }
        }
    }

    /// [`Self::list`] as a module sees it, which will go on to read those files.
    pub fn list_sources(&self, saltenv: &str, folder: &str) -> Result<Vec<SourceEntry>, CallError> {
        self.expect_folder(saltenv, folder);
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
        self.sls_starting_with(saltenv, "")
    }

    /// The SLS names that a glob matches, sorted. Only folders that could hold one are walked.
    pub fn glob_sls(&self, saltenv: &str, pattern: &str) -> Result<Vec<String>, CallError> {
        let fixed = pattern.split(['*', '?', '[']).next().unwrap_or_default();
        let mut names = self.sls_starting_with(saltenv, &fixed.replace('.', "/"))?;
        names.retain(|name| glob::matches(pattern, name));
        names.iter().for_each(|name| self.expect_sls(saltenv, name));
        Ok(names)
    }

    /// What a glob matches; any other name as it is, whether or not there is such a file.
    pub fn expand_sls(&self, saltenv: &str, name: &str) -> Result<Vec<String>, CallError> {
        if glob::is_pattern(name) { self.glob_sls(saltenv, name) } else { Ok(vec![name.into()]) }
    }

    /// At least the SLS names whose paths start with `prefix`.
    fn sls_starting_with(&self, saltenv: &str, prefix: &str) -> Result<Vec<String>, CallError> {
        let (folder, listing) = match (&self.tree, split(prefix).0) {
            (Tree::Local(folders), _) => ("", folders.starting_with(saltenv, prefix)?),
            (Tree::Remote(_), folder) => (folder, self.list(saltenv, folder)?),
        };
        let files = listing.into_iter().filter(|(_, entry)| !entry.is_folder);
        let names = files.filter_map(|(path, _)| {
            let path = join(folder, &path);
            let stem = path.strip_suffix("/init.sls").or(path.strip_suffix(".sls"))?;
            Some(stem.replace('/', "."))
        });
        Ok(names.collect::<BTreeSet<_>>().into_iter().collect())
    }

    /// Has a master asked again about files that this job has seen. The packages stay the same.
    pub(crate) fn forget(&self) {
        self.remote().inspect(|remote| remote.forget());
    }

    /// Fails if the master was lost during `work`, which may have taken that for a missing module.
    pub(crate) fn unless_cut_off<T>(&self, work: impl FnOnce() -> T) -> Result<T, CallError> {
        match self.remote() {
            Some(remote) => remote.unless_cut_off(work),
            None => Ok(work()),
        }
    }
}

/// Hints of what the job will read, which go along with its next request to a master.
impl Roots {
    pub(crate) fn expect(&self, saltenv: &str, path: &str) {
        if let Some((remote, key)) = self.hint(saltenv, path) {
            remote.expect(key);
        }
    }

    /// Sends the hints now, and waits for the answer.
    pub(crate) fn look_ahead(&self) {
        self.remote().inspect(|remote| remote.look_ahead());
    }

    fn expect_folder(&self, saltenv: &str, path: &str) {
        if let Some((remote, key)) = self.hint(saltenv, path) {
            remote.expect_folder(key);
        }
    }

    fn hint(&self, saltenv: &str, path: &str) -> Option<(&Remote, protocol::Key)> {
        let (remote, (path, saltenv)) = (self.remote()?, split_saltenv(path, saltenv));
        Some((remote, (saltenv.into(), normalize(path)?)))
    }

    pub(crate) fn expect_sls(&self, saltenv: &str, sls: &str) {
        if self.remote().is_some() && !glob::is_pattern(sls) {
            sls_paths(sls).iter().for_each(|path| self.expect(saltenv, path));
        }
    }

    /// The sources that rendered states name.
    pub(crate) fn expect_sources(&self, saltenv: &str, states: &Value) {
        if self.remote().is_some() {
            self.expect_below(saltenv, states, false);
        }
    }

    fn expect_below(&self, saltenv: &str, value: &Value, is_recursed: bool) {
        match value {
            Value::Str(text) => match text.strip_prefix("salt://") {
                Some(path) if is_recursed => self.expect_folder(saltenv, path),
                Some(path) => self.expect(saltenv, path),
                None => {}
            },
            Value::List(items) => {
                let is_recursed = is_recursed || items.iter().any(|item| item == "recurse");
                items.iter().for_each(|item| self.expect_below(saltenv, item, is_recursed));
            }
            Value::Map(map) => map.iter().for_each(|(key, item)| {
                let is_recursed = key == "file.recurse" || (is_recursed && key == "source");
                self.expect_below(saltenv, item, is_recursed);
            }),
            _ => {}
        }
    }
}

fn sls_paths(sls: &str) -> [String; 2] {
    let stem = sls.replace('.', "/");
    [format!("{stem}.sls"), format!("{stem}/init.sls")]
}

/// The path of the top file, given the option `state_top`.
pub(crate) fn top_path(state_top: &Value) -> &str {
    state_top.as_str().unwrap_or("top.sls").trim_start_matches("salt://").trim_start_matches('/')
}

/// Takes `?saltenv=NAME` off a path, and gives the path and the environment that it means.
pub fn split_saltenv<'a>(path: &'a str, default: &'a str) -> (&'a str, &'a str) {
    let url = SaltUrl::without_scheme(path);
    (url.path, url.saltenv.unwrap_or(default))
}

/// `path` without empty, `.` and `..` segments, unless it is absolute or climbs out of its root.
pub fn normalize(path: &str) -> Option<String> {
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

/// Whether `path` names something below a folder, and has nothing that [`normalize`] would change.
pub fn is_plain(path: &str) -> bool {
    !path.contains('\0') && path.split('/').all(|segment| !["", ".", ".."].contains(&segment))
}

/// The path of `name` in `folder`, which is empty for the root.
pub fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.into() } else { format!("{folder}/{name}") }
}

/// The inverse of [`join`].
pub fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}
