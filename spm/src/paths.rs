//! Where spm keeps things. All of it follows from `root_dir`, so every command finds the same.

use std::path::{Path, PathBuf};

/// In a package's folder: its file root, its pillar root, what is only for reading, and what
/// Salt's config folder links to.
pub const STATES: &str = "salt";
pub const PILLAR: &str = "pillar";
pub const DOCS: &str = "doc";
pub const CONFIG: &str = "conf";

#[derive(Clone, Debug)]
pub struct Paths {
    root: PathBuf,
}

impl Paths {
    pub fn new(root_dir: &Path) -> Self {
        Self { root: root_dir.into() }
    }

    pub fn store(&self) -> PathBuf {
        self.root.join("srv/spm")
    }

    pub fn current(&self) -> PathBuf {
        self.store().join("current")
    }

    pub fn generations(&self) -> PathBuf {
        self.store().join("generations")
    }

    pub fn packages(&self) -> PathBuf {
        self.store().join("packages")
    }

    pub fn history(&self) -> PathBuf {
        self.store().join("history")
    }

    pub fn pending_links(&self) -> PathBuf {
        self.store().join("pending-links.json")
    }

    pub fn saved_edits(&self) -> PathBuf {
        self.store().join("saved-edits")
    }

    pub fn lock(&self) -> PathBuf {
        self.root.join("var/lib/salt/spm/lock")
    }

    /// Not in the cache: without these a rolled-back repository would be believed.
    pub fn indexes(&self) -> PathBuf {
        self.root.join("var/lib/salt/spm/indexes")
    }

    pub fn signing_keys(&self) -> PathBuf {
        self.root.join("etc/salt/pki/spm")
    }
}
