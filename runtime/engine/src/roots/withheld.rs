//! What a master must not serve by accident, wherever its roots and their links lead.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::ANY_ENVIRONMENT;

#[derive(Default)]
pub struct Withheld {
    /// Served only by a root that lies inside them, and not through a link or from a root above.
    private: Vec<PathBuf>,
    /// A minion cannot reach these by its choice of a name for `__env__`, which they may have too.
    pillar: Vec<PathBuf>,
}

impl Withheld {
    pub fn new(
        private: impl Iterator<Item = PathBuf>,
        pillar: impl Iterator<Item = PathBuf>,
    ) -> Self {
        let real = |path: PathBuf| real(&path);
        Self { private: private.map(real).collect(), pillar: pillar.map(real).collect() }
    }

    /// The private folders and files that `path` leads into.
    pub(super) fn around(&self, path: &Path) -> impl Iterator<Item = &PathBuf> {
        let real = (!self.private.is_empty()).then(|| path.canonicalize().ok()).flatten();
        self.private.iter().filter(move |it| real.as_ref().is_some_and(|real| real.starts_with(it)))
    }

    /// Spares most files of a walk the resolving of their paths.
    pub(super) fn has_name_of(&self, path: &Path) -> bool {
        self.private.iter().any(|withheld| withheld.file_name() == path.file_name())
    }

    /// The pillar roots that lie around or inside `root`. If they do so for the root of `base` too,
    /// the operator keeps states and pillar together.
    pub(super) fn pillar_near(&self, root: &Path, base: &Path) -> PillarRoots {
        let (root, base) = (real(root), real(base));
        let near = self.pillar.iter().filter(|it| overlaps(it, &root) && !overlaps(it, &base));
        PillarRoots(near.cloned().collect())
    }
}

#[derive(Default)]
pub(super) struct PillarRoots(Vec<PathBuf>);

impl PillarRoots {
    pub fn hold(&self, path: &Path) -> bool {
        self.0.iter().any(|pillar| {
            let path = real(path);
            overlaps(pillar, &path) && path.iter().count() >= pillar.iter().count()
        })
    }
}

/// `path` with the links resolved in as much of it as exists.
fn real(path: &Path) -> PathBuf {
    let resolve =
        |above: &Path| Some(above.canonicalize().ok()?.join(path.strip_prefix(above).ok()?));
    path.ancestors().find_map(resolve).unwrap_or_else(|| path.into())
}

/// Whether one starts with the other, where `__env__` in `pattern` stands for any name.
fn overlaps(pattern: &Path, path: &Path) -> bool {
    let fits = |(pattern, name): (&OsStr, &OsStr)| {
        let name = name.to_string_lossy();
        match pattern.to_string_lossy().split_once(ANY_ENVIRONMENT) {
            Some((before, after)) => name.starts_with(before) && name.ends_with(after),
            None => *pattern == *name,
        }
    };
    pattern.iter().zip(path).all(fits)
}
