//! What a repository offers, and the last verified copy of that.
//!
//! The copy is a file of lines: JSON for what was verified, and then for each package its key and
//! its releases as JSON, with tabs between them. A line is parsed when its package is first asked
//! for, so a command takes about as long with 20,000 releases as with 20.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use tough::schema::{Target, Targets};

use super::expiry::Term;
use super::list::Repo;
use crate::disk;
use crate::formula::{self, Formula};
use crate::modules::Module;
use crate::package::Package;
use crate::paths::Paths;

/// The key in a TUF target's `custom` that describes a package. Other targets are not packages.
pub const CUSTOM_KEY: &str = "spm";

/// One release of a package.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub formula: Formula,
    pub modules: Vec<Module>,
    /// Of the archive, in a signed repository.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sha256: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub size: Option<u64>,
    /// The archive's name, in an unsigned repository.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
}

impl Entry {
    pub fn new(formula: Formula, modules: Vec<Module>) -> Self {
        let formula = Formula { files: Vec::new(), ..formula };
        Self { formula, modules, sha256: None, size: None, file: None }
    }

    pub fn of(package: &Package) -> Self {
        Self::new(package.formula.clone(), package.modules.clone())
    }

    pub fn in_target(name: &str, target: &Target) -> Result<Option<Self>> {
        let Some(custom) = target.custom.get(CUSTOM_KEY) else { return Ok(None) };
        disk::check_format(u32::deserialize(&custom["format"])?, "it")?;
        let Self { formula, modules, .. } = Self::deserialize(custom)?;
        formula.check()?;
        ensure!(formula.archive_name() == name, "it describes {formula}");
        let sha256 = Some(hex::encode(&target.hashes.sha256));
        Ok(Some(Self { formula, modules, sha256, size: Some(target.length), file: None }))
    }

    pub fn file_name(&self) -> String {
        self.file.clone().unwrap_or_else(|| self.formula.archive_name())
    }
}

#[derive(Debug, Default)]
pub struct Index {
    packages: BTreeMap<String, Releases>,
    /// The stored copy, if it came from one.
    text: String,
    path: PathBuf,
}

#[derive(Debug, Default)]
struct Releases {
    /// Oldest first.
    parsed: OnceLock<Vec<Entry>>,
    /// Where they are in the text.
    json: Range<usize>,
}

impl Index {
    pub fn new(entries: Vec<Entry>) -> Self {
        let mut by_key = BTreeMap::<String, Vec<Entry>>::new();
        for entry in entries {
            by_key.entry(entry.formula.key().into()).or_default().push(entry);
        }
        let packages = by_key.into_iter().map(|(key, mut entries)| {
            entries.sort_by(|Entry { formula: a, .. }, Entry { formula: b, .. }| {
                a.order().cmp(&b.order()).then_with(|| a.name.cmp(&b.name))
            });
            (key, Releases { parsed: entries.into(), json: 0..0 })
        });
        Self { packages: packages.collect(), ..Self::default() }
    }

    pub fn of_targets(targets: &Targets) -> Result<Self> {
        let entries = targets.targets.iter().filter_map(|(name, target)| {
            let entry = Entry::in_target(name.raw(), target);
            entry.with_context(|| format!("cannot read the entry of {:?}", name.raw())).transpose()
        });
        entries.collect::<Result<_>>().map(Self::new)
    }

    /// Each package's name without `-formula`, in order. This parses nothing.
    pub fn keys(&self) -> impl ExactSizeIterator<Item = &str> {
        self.packages.keys().map(String::as_str)
    }

    pub fn has(&self, name: &str) -> bool {
        self.packages.contains_key(formula::key(name))
    }

    /// The releases of a package, oldest first.
    pub fn releases(&self, name: &str) -> Result<&[Entry]> {
        self.packages.get(formula::key(name)).map_or(Ok(&[]), |releases| self.parse(releases))
    }

    /// The latest release of each package. This parses no other.
    pub fn latest(&self) -> Result<Vec<Entry>> {
        let latest = |releases: &Releases| match releases.parsed.get() {
            Some(entries) => entries.last().cloned().map(Ok),
            None => self.stored(releases).next_back().map(|json| self.entry(json)),
        };
        self.packages.values().filter_map(latest).collect()
    }

    fn parse<'a>(&self, releases: &'a Releases) -> Result<&'a [Entry]> {
        if let Some(entries) = releases.parsed.get() {
            return Ok(entries);
        }
        let entries = self.stored(releases).map(|json| self.entry(json)).collect::<Result<_>>()?;
        Ok(releases.parsed.get_or_init(|| entries))
    }

    fn stored(&self, releases: &Releases) -> impl DoubleEndedIterator<Item = &str> {
        self.text[releases.json.clone()].split('\t')
    }

    fn entry(&self, json: &str) -> Result<Entry> {
        serde_json::from_str(json).ok().with_context(|| damaged(&self.path))
    }
}

fn damaged(path: &Path) -> String {
    format!("{} is damaged\nhint: delete it, and run `spm update_repo`", path.display())
}

/// What was last verified of a repository, or just fetched from an unsigned one.
pub struct Verified {
    /// TUF's files by name: the root to trust, and the versions not to go back from.
    pub metadata: BTreeMap<String, String>,
    /// Without it, the index is verified again before anything is installed.
    pub term: Option<Term>,
    pub index: Index,
}

#[derive(Serialize, Deserialize)]
struct Header {
    metadata: BTreeMap<String, String>,
    term: Option<Term>,
    /// The count of lines after this one. A package that went missing could be taken from the
    /// next repository.
    packages: usize,
}

impl Verified {
    pub fn unsigned(index: Index) -> Self {
        Self { metadata: BTreeMap::new(), term: None, index }
    }

    /// By the pin, so that trust in one root is never taken for trust in another.
    fn path(paths: &Paths, repo: &Repo) -> PathBuf {
        let trusted = match &repo.settings.root {
            Some(root) => root.trim_start_matches("sha256:").to_owned(),
            None => format!("unsigned-{}", &disk::sha256(repo.settings.url.as_bytes())[..16]),
        };
        paths.indexes().join(format!("{}.{trusted}.index", repo.name))
    }

    pub fn load(paths: &Paths, repo: &Repo) -> Result<Option<Self>> {
        if repo.trust().is_err() {
            return Ok(None);
        }
        let path = Self::path(paths, repo);
        disk::read_if_present(&path)?.map(|bytes| Self::parse(bytes, path)).transpose()
    }

    fn parse(bytes: Vec<u8>, path: PathBuf) -> Result<Self> {
        let text = String::from_utf8(bytes).ok().with_context(|| damaged(&path))?;
        let mut lines = text.split_inclusive('\n');
        let first = lines.next().unwrap_or_default();
        let Header { metadata, term, packages: count } = disk::decode(first.as_bytes(), &path)?;
        let (mut packages, mut end) = (BTreeMap::new(), first.len());
        for line in lines {
            let (key, json) = line.split_once('\t').with_context(|| damaged(&path))?;
            end += line.len();
            packages.insert(
                key.into(),
                Releases { parsed: OnceLock::new(), json: end - json.len()..end },
            );
        }
        ensure!(packages.len() == count, damaged(&path));
        Ok(Self { metadata, term, index: Index { packages, text, path } })
    }

    pub fn save(&self, paths: &Paths, repo: &Repo) -> Result<()> {
        let Self { metadata, term, index } = self;
        let packages = index.packages.len();
        let header = Header { metadata: metadata.clone(), term: *term, packages };
        let mut bytes = serde_json::to_vec(&disk::versioned(&header))?;
        for (key, releases) in &index.packages {
            bytes.extend(format!("\n{key}").bytes());
            for entry in index.parse(releases)? {
                bytes.push(b'\t');
                serde_json::to_writer(&mut bytes, entry)?;
            }
        }
        bytes.push(b'\n');
        disk::replace(&Self::path(paths, repo), &bytes, disk::PUBLIC)
    }

    pub fn forget(paths: &Paths, repo: &Repo) -> Result<()> {
        disk::delete(&Self::path(paths, repo))
    }
}
