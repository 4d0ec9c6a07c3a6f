//! What is known of one installed package, and how its files have changed since.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use saltern_core::digest::Algorithm;
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use crate::contents::Item;
use crate::disk;
use crate::formula::Formula;
use crate::modules::Module;
use crate::paths::{CONFIG, STATES};
use crate::repo::builtin;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Source {
    Repo {
        name: String,
        url: String,
        root: String,
    },
    UnsignedRepo {
        name: String,
        url: String,
    },
    Builtin,
    UnsignedFile {
        path: PathBuf,
    },
    /// Salt's own spm installed it, and kept no word of where from.
    Adopted,
}

impl Source {
    pub fn repo_name(&self) -> Option<&str> {
        match self {
            Self::Repo { name, .. } | Self::UnsignedRepo { name, .. } => Some(name),
            Self::Builtin => Some(builtin::NAME),
            Self::UnsignedFile { .. } | Self::Adopted => None,
        }
    }

    /// Whether anything shows who made its packages.
    pub fn is_verified(&self) -> bool {
        matches!(self, Self::Repo { .. } | Self::Builtin)
    }

    /// A repository may move, but one with another root is another publisher.
    pub fn is_same_publisher(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Repo { root, .. }, Self::Repo { root: other, .. }) => root == other,
            (Self::UnsignedRepo { url, .. }, Self::UnsignedRepo { url: other, .. }) => url == other,
            _ => self == other,
        }
    }
}

impl Display for Source {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Repo { name, url, .. } => write!(out, "{name} ({url}, signed)"),
            Self::UnsignedRepo { name, url } => write!(out, "{name} ({url}, UNSIGNED)"),
            Self::Builtin => write!(out, "{} (part of Saltern)", builtin::NAME),
            Self::UnsignedFile { path } => write!(out, "{} (UNSIGNED)", path.display()),
            Self::Adopted => write!(out, "Salt's spm (UNVERIFIED)"),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    pub formula: Formula,
    pub modules: Vec<Module>,
    pub source: Source,
    /// Of the archive, which a built-in package lacks.
    pub sha256: Option<String>,
    /// The git URL and the commit that its builder named.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub built_from: Option<(String, String)>,
    /// Otherwise it came as a dependency.
    pub is_requested: bool,
    /// By their paths in `folder`.
    pub files: BTreeMap<String, FileRecord>,
    #[serde(skip)]
    pub folder: PathBuf,
    /// It lies where Salt's spm put it, in a folder that holds other packages too.
    #[serde(skip)]
    pub shares_folder: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileRecord {
    /// Empty if the file had been edited before it was adopted.
    pub sha256: String,
    pub is_executable: bool,
}

impl FileRecord {
    pub fn of(item: &Item) -> Self {
        Self { sha256: disk::sha256(&item.bytes), is_executable: item.mode & 0o100 != 0 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Edit {
    Changed,
    Added,
    Missing,
}

impl Display for Edit {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::Changed => "changed",
            Self::Added => "added",
            Self::Missing => "missing",
        })
    }
}

impl Record {
    /// Beside the folder, so a package whose folder was deleted can still be repaired or removed.
    pub fn path(folder: &Path) -> PathBuf {
        folder.with_added_extension("json")
    }

    pub fn load(folder: &Path) -> Result<Option<Self>> {
        let record: Option<Self> = disk::load(&Self::path(folder))?;
        Ok(record.map(|record| Self { folder: folder.into(), ..record }))
    }

    /// The `salt://` paths of its files.
    pub fn served_paths(&self) -> impl Iterator<Item = &str> {
        self.paths_in(STATES)
    }

    /// The paths of its files in Salt's config folder.
    pub fn config_paths(&self) -> impl Iterator<Item = &str> {
        self.paths_in(CONFIG)
    }

    pub fn paths_in(&self, root: &'static str) -> impl Iterator<Item = &str> {
        self.files.keys().filter_map(move |path| path.strip_prefix(root)?.strip_prefix('/'))
    }

    /// A hash of its files' names, modes and hashes, to stand for an archive that it lacks.
    pub fn digest_of_files(&self) -> String {
        let line = |(path, file): (&String, &FileRecord)| {
            format!("{} {} {path}\n", file.sha256, u8::from(file.is_executable))
        };
        disk::sha256(self.files.iter().map(line).collect::<String>().as_bytes())
    }

    /// How reports name it to programs.
    pub fn to_json(&self) -> serde_json::Value {
        let Formula { name, version, release, summary, .. } = &self.formula;
        serde_json::json!({
            "name": name,
            "version": version,
            "release": release,
            "summary": summary,
            "source": self.source,
            "verified": self.source.is_verified(),
            "sha256": self.sha256,
            "requested": self.is_requested,
        })
    }

    /// How the folder differs from what was installed.
    pub fn edits(&self) -> Result<BTreeMap<PathBuf, Edit>> {
        let mut edits: BTreeMap<_, _> =
            self.files.keys().map(|path| (self.folder.join(path), Edit::Missing)).collect();
        if !self.folder.exists() {
            return Ok(edits);
        }
        if self.shares_folder {
            for (path, recorded) in &self.files {
                let path = self.folder.join(path);
                match path.is_file().then(|| measure(&path)).transpose()? {
                    Some(found) if found == *recorded => edits.remove(&path),
                    Some(_) => edits.insert(path, Edit::Changed),
                    None => None,
                };
            }
            return Ok(edits);
        }
        for entry in WalkDir::new(&self.folder).min_depth(1) {
            let entry = entry?;
            if entry.file_type().is_dir() {
                continue;
            }
            let relative = entry.path().strip_prefix(&self.folder)?.to_str();
            match relative.and_then(|path| self.files.get(path)) {
                None => edits.insert(entry.into_path(), Edit::Added),
                Some(recorded)
                    if entry.file_type().is_file() && *recorded == measure(entry.path())? =>
                {
                    edits.remove(entry.path())
                }
                Some(_) => edits.insert(entry.into_path(), Edit::Changed),
            };
        }
        Ok(edits)
    }

    /// The edits that deleting the folder would lose.
    pub fn edits_to_keep(&self) -> Result<BTreeMap<PathBuf, Edit>> {
        let mut edits = self.edits()?;
        edits.retain(|_, edit| *edit != Edit::Missing);
        Ok(edits)
    }
}

fn measure(path: &Path) -> Result<FileRecord> {
    let measure = || -> std::io::Result<_> {
        let mut file = fs::File::open(path)?;
        let is_executable = file.metadata()?.permissions().mode() & 0o100 != 0;
        Ok(FileRecord { sha256: Algorithm::Sha256.hex_of_stream(&mut file)?, is_executable })
    };
    measure().with_context(|| format!("cannot read {}", path.display()))
}
