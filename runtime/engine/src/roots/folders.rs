//! Roots on this machine: the user's by environment, then the packages'.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use saltern_core::{CallError, config};
use walkdir::WalkDir;

use super::{ANY_ENVIRONMENT, Entry, Listing, Rules, is_plain, join, split};

/// The first root that has a path supplies it. A path that is not normalized names nothing.
#[derive(Clone)]
pub struct Folders {
    own: IndexMap<String, Vec<PathBuf>>,
    packages: Vec<PathBuf>,
    rules: Arc<Rules>,
    withheld: Arc<Withheld>,
}

/// Real paths that a master must not serve by accident.
#[derive(Default)]
pub struct Withheld {
    /// Served only by a root that lies inside them, and not through a link or from a root above.
    pub private: Vec<PathBuf>,
    /// A minion cannot make one a root by its choice of a name for `__env__`.
    pub pillar: Vec<PathBuf>,
}

/// A regular file in a root.
#[derive(Clone, Debug)]
pub struct OnDisk {
    /// What follows `salt://`.
    pub path: String,
    pub file: PathBuf,
    /// Which package has it, by its place in the search path.
    pub package: Option<usize>,
    pub stamp: Stamp,
}

/// What changes whenever a file's content does, unless that is twice in one tick of the clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stamp {
    inode: (u64, u64),
    pub size: u64,
    pub mode: u32,
    /// Seconds and nanoseconds.
    pub changed: (i64, i64),
}

impl From<&Metadata> for Stamp {
    fn from(facts: &Metadata) -> Self {
        Self {
            inode: (facts.dev(), facts.ino()),
            size: facts.size(),
            mode: facts.mode(),
            changed: (facts.ctime(), facts.ctime_nsec()),
        }
    }
}

impl OnDisk {
    /// The regular file at `path` in `folder`, if there is one.
    pub(crate) fn at(folder: &Path, path: &str) -> Option<Self> {
        let file = folder.join(path);
        let facts = file.metadata().ok().filter(Metadata::is_file)?;
        Some(Self { path: path.into(), file, package: None, stamp: (&facts).into() })
    }
}

struct Root {
    folder: PathBuf,
    package: Option<usize>,
}

impl Folders {
    pub(crate) fn new(own: &config::Roots, packages: Vec<PathBuf>, rules: Arc<Rules>) -> Self {
        Self { own: own.iter().cloned().collect(), packages, rules, withheld: Arc::default() }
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

    pub fn packages(&self) -> &[PathBuf] {
        &self.packages
    }

    /// The names in the config, `__env__` included.
    pub fn environments(&self) -> Vec<String> {
        self.own.keys().cloned().collect()
    }

    /// The roots in which to look for `path`.
    fn search_path(&self, saltenv: &str, path: &str) -> Vec<Root> {
        let own = match (self.own.get(saltenv), self.own.get(ANY_ENVIRONMENT)) {
            _ if !path.is_empty() && !is_plain(path) => return Vec::new(),
            (Some(folders), _) => folders.clone(),
            // The name becomes part of a path.
            (None, Some(patterns)) if is_plain(saltenv) => (patterns.iter())
                .filter_map(|pattern| self.dynamic_root(pattern, saltenv))
                .collect(),
            _ if saltenv == "base" => Vec::new(),
            _ => return Vec::new(),
        };
        let packages = (self.packages.iter().enumerate())
            .map(|(index, folder)| Root { folder: folder.clone(), package: Some(index) });
        own.into_iter().map(|folder| Root { folder, package: None }).chain(packages).collect()
    }

    fn dynamic_root(&self, pattern: &Path, saltenv: &str) -> Option<PathBuf> {
        let named = |name| PathBuf::from(pattern.to_string_lossy().replace(ANY_ENVIRONMENT, name));
        let folder = named(saltenv);
        let is_in =
            |name, pillar| named(name).canonicalize().is_ok_and(|it| it.starts_with(pillar));
        // If `base` is there too, the operator keeps states and pillar together.
        let is_pillar = self
            .withheld
            .pillar
            .iter()
            .any(|pillar| is_in(saltenv, pillar) && !is_in("base", pillar));
        (!is_pillar && self.withheld_around(&folder).next().is_none()).then_some(folder)
    }

    /// No folder is listed to find it.
    pub fn find(&self, saltenv: &str, path: &str) -> Option<OnDisk> {
        self.find_all(saltenv, path).next()
    }

    pub fn packages_with(&self, saltenv: &str, path: &str) -> Vec<usize> {
        self.find_all(saltenv, path).filter_map(|found| found.package).collect()
    }

    fn find_all(&self, saltenv: &str, path: &str) -> impl Iterator<Item = OnDisk> {
        self.search_path(saltenv, path).into_iter().filter_map(move |root| {
            let found = OnDisk::at(&root.folder, path)?;
            let is_served = self.serves(&root, path) && self.may_reach(&root, &found.file);
            is_served.then_some(OnDisk { package: root.package, ..found })
        })
    }

    pub fn has_folder(&self, saltenv: &str, path: &str) -> bool {
        self.search_path(saltenv, path).iter().any(|root| {
            let folder = root.folder.join(path);
            folder.is_dir() && self.serves(root, path) && self.may_reach(root, &folder)
        })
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
        self.withheld_around(path).any(|withheld| {
            let is_inside = |root: PathBuf| root != *withheld && root.starts_with(withheld);
            !(root.folder.canonicalize().is_ok_and(is_inside) && root.contains(path))
        })
    }

    fn withheld_around(&self, path: &Path) -> impl Iterator<Item = &PathBuf> {
        let real = (!self.withheld.private.is_empty()).then(|| path.canonicalize().ok()).flatten();
        let holds =
            move |withheld: &&PathBuf| real.as_ref().is_some_and(|real| real.starts_with(withheld));
        self.withheld.private.iter().filter(holds)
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
        for root in self.search_path(saltenv, folder) {
            let start = root.folder.join(folder);
            if !start.is_dir() {
                continue;
            } else if !self.may_reach(&root, &start) {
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
        for root in self.search_path(saltenv, folder) {
            self.walk(&root, folder, "", &mut entries)?;
        }
        Ok(entries)
    }

    /// The entries whose paths from the root start with `prefix`. Nothing else is walked.
    pub fn starting_with(&self, saltenv: &str, prefix: &str) -> Result<Listing, CallError> {
        let ((folder, first), mut entries) = (split(prefix), Listing::new());
        for root in self.search_path(saltenv, folder) {
            self.walk(&root, folder, first, &mut entries)?;
        }
        Ok(entries.into_iter().map(|(path, entry)| (join(folder, &path), entry)).collect())
    }

    /// Of the entries right inside `folder`, takes those whose names start with `first`.
    fn walk(
        &self,
        root: &Root,
        folder: &str,
        first: &str,
        entries: &mut Listing,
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
                Err(error) => match error.io_error() {
                    Some(cause) if cause.kind() == ErrorKind::NotFound => continue,
                    // Half a listing would make `clean: True` delete the other half.
                    cause => {
                        let at = error.path().and_then(|path| path.strip_prefix(&root.folder).ok());
                        return Err(CallError::failed(format!(
                            "cannot list salt://{}: {}",
                            at.unwrap_or(folder.as_ref()).display(),
                            cause.map(ToString::to_string).unwrap_or_default()
                        )));
                    }
                },
            };
            let below = |base: &Path| path.strip_prefix(base).unwrap_or(path).to_string_lossy();
            let may_be_withheld = is_link || is_folder || self.withholds_name(path);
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

    /// Spares most files of a walk the resolving of their paths.
    fn withholds_name(&self, path: &Path) -> bool {
        self.withheld.private.iter().any(|withheld| withheld.file_name() == path.file_name())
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
