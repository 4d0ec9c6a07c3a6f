//! Roots on this machine: the user's folders and git remotes by environment, then the packages'.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use saltern_core::{CallError, config};
use walkdir::WalkDir;

use super::on_disk::{OnDisk, look_at, means_absent, unreadable};
use super::withheld::{PillarRoots, Withheld};
use super::{ANY_ENVIRONMENT, Entry, Listing, Rules, is_plain, join, split};
use crate::git::{Backend, Mount, PillarTree, Snapshot};

/// The first root that has a path supplies it. A path that is not normalized names nothing.
///
/// What cannot be read is an error: a later root, or the next source in a list, must not stand in.
#[derive(Clone)]
pub struct Folders {
    own: IndexMap<String, Vec<PathBuf>>,
    git: Git,
    /// In the order that they are searched.
    backends: Vec<Backend>,
    packages: Vec<PathBuf>,
    rules: Arc<Rules>,
    withheld: Arc<Withheld>,
}

#[derive(Clone)]
enum Git {
    None,
    Files(Arc<Snapshot>),
    Pillar(Arc<PillarTree>),
}

/// One place in the search path.
enum Source {
    Folder(Root),
    Commit(Mount),
}

struct Root {
    folder: PathBuf,
    package: Option<usize>,
    hidden: PillarRoots,
}

impl Folders {
    pub(crate) fn new(own: &config::Roots, packages: Vec<PathBuf>, rules: Arc<Rules>) -> Self {
        let (own, backends) = (own.iter().cloned().collect(), vec![Backend::Roots]);
        Self { own, git: Git::None, backends, packages, rules, withheld: Arc::default() }
    }

    pub(crate) fn with_git(self, snapshot: Arc<Snapshot>, backends: Vec<Backend>) -> Self {
        Self { git: Git::Files(snapshot), backends, ..self }
    }

    pub(crate) fn with_backends(&self, backends: &[Backend]) -> Self {
        Self { backends: backends.into(), ..self.clone() }
    }

    /// A tree of the git pillar in place of the user's folders.
    pub(crate) fn with_pillar_tree(&self, tree: PillarTree) -> Self {
        Self { git: Git::Pillar(tree.into()), backends: vec![Backend::Git], ..self.clone() }
    }

    /// It is the same for the same packages and commits.
    pub fn version(&self) -> Result<String, CallError> {
        let commits = match &self.git {
            Git::Files(snapshot) => snapshot.version()?,
            _ => String::new(),
        };
        Ok(format!("{:?}{commits}", self.packages))
    }

    /// One folder as one environment, with nothing ignored and no link followed out of it.
    pub fn only(saltenv: &str, folder: PathBuf) -> Self {
        Self::new(&vec![(saltenv.into(), vec![folder])], Vec::new(), Arc::default())
    }

    pub fn without_packages(&self) -> Self {
        Self { packages: Vec::new(), ..self.clone() }
    }

    pub fn withholding(&self, withheld: Arc<Withheld>) -> Self {
        Self { withheld, ..self.clone() }
    }

    pub(crate) fn top_path(&self) -> &str {
        &self.rules.top
    }

    /// The names in the config, `__env__` included, and those that git has.
    pub fn environments(&self) -> Result<Vec<String>, CallError> {
        let mut names = IndexSet::new();
        for backend in &self.backends {
            match (backend, &self.git) {
                (Backend::Roots, _) => names.extend(self.own.keys().cloned()),
                (Backend::Git, Git::Files(snapshot)) => names.extend(snapshot.environments()?),
                (Backend::Git, Git::Pillar(tree)) => names.extend([tree.environment.clone()]),
                (Backend::Git, Git::None) => {}
            }
        }
        Ok(names.into_iter().collect())
    }

    /// Where to look for `path`.
    fn search_path(&self, saltenv: &str, path: &str) -> Result<Vec<Source>, CallError> {
        let (mut sources, mut is_known) = (Vec::new(), saltenv == "base");
        if !path.is_empty() && !is_plain(path) {
            return Ok(sources);
        }
        for backend in &self.backends {
            match (backend, &self.git) {
                (Backend::Roots, _) => {
                    let roots = self.own_roots(saltenv);
                    is_known |= roots.is_some();
                    sources.extend(roots.into_iter().flatten().map(Source::Folder));
                }
                (Backend::Git, Git::Files(snapshot)) => {
                    sources.extend(snapshot.mounts(saltenv)?.into_iter().map(Source::Commit));
                }
                (Backend::Git, Git::Pillar(tree)) if tree.environment == saltenv => {
                    sources.extend(tree.mounts.iter().cloned().map(Source::Commit));
                }
                (Backend::Git, _) => {}
            }
        }
        if is_known || !sources.is_empty() {
            let packages = self.packages.iter().enumerate();
            sources
                .extend(packages.map(|(at, folder)| Source::Folder(Root::new(folder, Some(at)))));
        }
        Ok(sources)
    }

    fn own_roots(&self, saltenv: &str) -> Option<Vec<Root>> {
        Some(match (self.own.get(saltenv), self.own.get(ANY_ENVIRONMENT)) {
            (Some(folders), _) => folders.iter().map(|folder| Root::new(folder, None)).collect(),
            // The name becomes part of a path.
            (None, Some(patterns)) if is_plain(saltenv) => (patterns.iter())
                .filter_map(|pattern| self.dynamic_root(pattern, saltenv))
                .collect(),
            _ => return None,
        })
    }

    fn dynamic_root(&self, pattern: &Path, saltenv: &str) -> Option<Root> {
        let named = |name| PathBuf::from(pattern.to_string_lossy().replace(ANY_ENVIRONMENT, name));
        let folder = named(saltenv);
        let hidden = self.withheld.pillar_near(&folder, &named("base"));
        let is_private = self.withheld.around(&folder).next().is_some();
        (!is_private).then_some(Root { folder, package: None, hidden })
    }

    /// No folder is listed to find it.
    pub fn find(&self, saltenv: &str, path: &str) -> Result<Option<OnDisk>, CallError> {
        self.find_all(saltenv, path)?.next().transpose()
    }

    pub fn packages_with(&self, saltenv: &str, path: &str) -> Result<Vec<usize>, CallError> {
        self.find_all(saltenv, path)?.filter_map(|it| it.map(|it| it.package).transpose()).collect()
    }

    fn find_all(
        &self,
        saltenv: &str,
        path: &str,
    ) -> Result<impl Iterator<Item = Result<OnDisk, CallError>>, CallError> {
        Ok(self.search_path(saltenv, path)?.into_iter().filter_map(move |source| {
            let root = match source {
                Source::Folder(root) => root,
                Source::Commit(mount) => return mount.find(path, &self.rules).transpose(),
            };
            let found = OnDisk::at(&root.folder, path).transpose()?;
            let is_served = self.serves(&root, path)
                && found.as_ref().ok().is_none_or(|found| self.may_reach(&root, &found.file));
            is_served.then(|| found.map(|found| OnDisk { package: root.package, ..found }))
        }))
    }

    pub fn has_folder(&self, saltenv: &str, path: &str) -> Result<bool, CallError> {
        for source in self.search_path(saltenv, path)? {
            let has_it = match source {
                Source::Commit(mount) => mount.has_folder(path, &self.rules)?,
                Source::Folder(root) => {
                    self.serves(&root, path)
                        && root.folder_at(path)?.is_some_and(|it| self.may_reach(&root, &it))
                }
            };
            if has_it {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn serves(&self, root: &Root, path: &str) -> bool {
        let is_packaged_top =
            root.package.is_some() && (path == "top.sls" || path == self.rules.top);
        let is_ignored_link = self.rules.ignore_symlinks && root.folder.join(path).is_symlink();
        !is_packaged_top && !is_ignored_link && !self.rules.ignores(path)
    }

    /// The user's own links may lead anywhere; a package's stay inside the package.
    fn may_reach(&self, root: &Root, path: &Path) -> bool {
        ((self.rules.follow_symlinks && root.package.is_none()) || root.contains(path))
            && !self.withholds(root, path)
    }

    fn withholds(&self, root: &Root, path: &Path) -> bool {
        let is_withheld = |withheld: &PathBuf| {
            let is_inside = |root: PathBuf| root != *withheld && root.starts_with(withheld);
            !(root.folder.canonicalize().is_ok_and(is_inside) && root.contains(path))
        };
        root.hidden.hold(path) || self.withheld.around(path).any(is_withheld)
    }

    /// Each name in `folder`, with whether it is a folder: nothing is served below any other name.
    /// None if there are more than `limit`, or they cannot all be read.
    pub fn names(
        &self,
        saltenv: &str,
        folder: &str,
        limit: usize,
    ) -> Option<BTreeMap<String, bool>> {
        let (mut names, mut count) = (BTreeMap::new(), 0);
        for source in self.search_path(saltenv, folder).ok()? {
            let root = match source {
                Source::Folder(root) => root,
                Source::Commit(mount) => {
                    for (name, is_folder) in mount.names(folder, &self.rules).ok()? {
                        count = Some(count + 1).filter(|count| *count <= limit)?;
                        *names.entry(name).or_default() |= is_folder;
                    }
                    continue;
                }
            };
            let Some(start) = root.folder_at(folder).ok()? else { continue };
            if !self.may_reach(&root, &start) {
                return None;
            }
            for entry in start.read_dir().ok()? {
                count += 1;
                let entry = entry.ok().filter(|_| count <= limit)?;
                let (kind, name) = (entry.file_type().ok()?, entry.file_name());
                let is_folder = kind.is_dir() || (kind.is_symlink() && entry.path().is_dir());
                let name = name.to_string_lossy().into_owned();
                if is_folder || self.serves(&root, &join(folder, &name)) {
                    *names.entry(name).or_default() |= is_folder;
                }
            }
        }
        Some(names)
    }

    pub fn list(&self, saltenv: &str, folder: &str) -> Result<Listing, CallError> {
        let mut entries = Listing::new();
        for source in self.search_path(saltenv, folder)? {
            self.walk(&source, folder, "", &mut entries)?;
        }
        Ok(entries)
    }

    /// The entries whose paths from the root start with `prefix`. Nothing else is walked.
    pub fn starting_with(&self, saltenv: &str, prefix: &str) -> Result<Listing, CallError> {
        let ((folder, first), mut entries) = (split(prefix), Listing::new());
        for source in self.search_path(saltenv, folder)? {
            self.walk(&source, folder, first, &mut entries)?;
        }
        Ok(entries.into_iter().map(|(path, entry)| (join(folder, &path), entry)).collect())
    }

    /// Of the entries right inside `folder`, takes those whose names start with `first`.
    fn walk(
        &self,
        source: &Source,
        folder: &str,
        first: &str,
        entries: &mut Listing,
    ) -> Result<(), CallError> {
        let root = match source {
            Source::Folder(root) => root,
            Source::Commit(mount) => return mount.walk(folder, first, &self.rules, entries),
        };
        let Some(start) = root.folder_at(folder)?.filter(|start| self.may_reach(root, start))
        else {
            return Ok(());
        };
        let mut walk = WalkDir::new(&start).min_depth(1).follow_links(true).into_iter();
        while let Some(step) = walk.next() {
            let (path, is_link, is_folder) = match &step {
                Ok(entry) => (entry.path(), entry.path_is_symlink(), entry.file_type().is_dir()),
                Err(error) => match self.unfollowed_link(root, &start, first, error)? {
                    Some(path) => (path, true, path.is_dir()),
                    None => continue,
                },
            };
            let below = |base: &Path| path.strip_prefix(base).unwrap_or(path).to_string_lossy();
            let may_be_withheld = is_link || is_folder || self.withheld.has_name_of(path);
            let is_left_out = !below(&start).starts_with(first)
                || (may_be_withheld && self.withholds(root, path));
            let is_followed =
                !is_link || (self.rules.follow_symlinks && self.may_reach(root, path));
            if is_folder && (is_left_out || !is_followed) && step.is_ok() {
                walk.skip_current_dir();
            }
            if is_left_out || !self.serves(root, &below(&root.folder)) {
                continue;
            }
            let stays_link = is_link && (!is_followed || !path.exists() || root.contains(path));
            let link = stays_link.then(|| path.read_link().ok()).flatten();
            let link = link.map(|target| target.to_string_lossy().into_owned());
            entries.entry(below(&start).into_owned()).or_insert(Entry { is_folder, link });
        }
        Ok(())
    }

    /// The link at which a walk has stopped, if it dangles, leads to a folder above it, or is not
    /// to be followed. Any other gap is an error: with half a listing, `clean: True` would delete
    /// the other half.
    fn unfollowed_link<'a>(
        &self,
        root: &Root,
        start: &Path,
        first: &str,
        error: &'a walkdir::Error,
    ) -> Result<Option<&'a Path>, CallError> {
        let link = error.path().filter(|path| *path != start && path.is_symlink());
        let Some(cause) = error.io_error().filter(|cause| !means_absent(cause)) else {
            return Ok(link);
        };
        let place = error.path().unwrap_or(start);
        let below = |base: &Path| place.strip_prefix(base).unwrap_or(place).to_string_lossy();
        let is_wanted = place == start || below(start).starts_with(first);
        let is_followed = link.is_none() || (self.rules.follow_symlinks && root.package.is_none());
        if is_wanted && is_followed && (place == start || self.serves(root, &below(&root.folder))) {
            return Err(unreadable(below(&root.folder), cause));
        }
        Ok(link)
    }
}

impl Root {
    fn new(folder: &Path, package: Option<usize>) -> Self {
        Self { folder: folder.into(), package, hidden: PillarRoots::default() }
    }

    fn folder_at(&self, path: &str) -> Result<Option<PathBuf>, CallError> {
        let folder = self.folder.join(path);
        Ok(look_at(&folder, path)?.is_some_and(|facts| facts.is_dir()).then_some(folder))
    }

    fn contains(&self, path: &Path) -> bool {
        match (self.folder.canonicalize(), path.canonicalize()) {
            (Ok(root), Ok(path)) => path.starts_with(root),
            _ => false,
        }
    }
}
