//! A package in memory, and which of a formula's files belong in it.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};

use crate::formula::{self, Formula};
use crate::hooks::{self, Hook};
use crate::modules::{self, Module};
use crate::paths::{CONFIG, DOCS, PILLAR, STATES};

/// In a package built from git: its URL, a space, and the commit.
pub const ORIGIN: &str = "ORIGIN";
pub const MAX_BYTES: u64 = 256 << 20;
pub const MAX_FILES: usize = 20_000;
const MAX_PATH_BYTES: usize = 1024;

#[derive(Clone, Debug)]
pub struct File {
    pub bytes: Vec<u8>,
    pub is_executable: bool,
}

/// Files by their paths below the folder of the FORMULA.
pub type Files = BTreeMap<String, File>;

/// Holds only regular files with safe paths, so writing it out cannot leave its folder.
#[derive(Debug)]
pub struct Package {
    pub formula: Formula,
    pub modules: Vec<Module>,
    pub hooks: Vec<Hook>,
    files: Files,
}

impl Package {
    /// Keeps the files that have a place, and checks them.
    pub fn new(mut files: Files) -> Result<Self> {
        let formula = formula_of(&files)?;
        files.retain(|path, _| destination(&formula, path).is_some());
        for path in files.keys() {
            check_path(path)?;
            let mut folders = path.match_indices('/').map(|(end, _)| &path[..end]);
            if let Some(folder) = folders.find(|folder| files.contains_key(*folder)) {
                bail!("{folder} is both a file and a folder");
            }
        }
        let hooks = hooks::parse(&files[formula::FILE_NAME].bytes, &formula)?;
        let mut package = Self { formula, modules: Vec::new(), hooks, files };
        package.modules = modules::find(package.served_files())?;
        Ok(package)
    }

    pub fn files(&self) -> &Files {
        &self.files
    }

    /// The URL and the commit in its `ORIGIN`, unless that is some other file of the same name.
    pub fn built_from(&self) -> Option<(String, String)> {
        let line = str::from_utf8(&self.files.get(ORIGIN)?.bytes).ok()?.trim_end();
        let (url, commit) = line.rsplit_once(' ')?;
        let is_commit = commit.len() >= 40 && hex::decode(commit).is_ok();
        (is_commit && !url.contains(char::is_control)).then(|| (url.into(), commit.into()))
    }

    /// Each file with its path in the installed package's folder.
    pub fn into_placed_files(self) -> impl Iterator<Item = (String, File)> {
        let Self { formula, files, .. } = self;
        files
            .into_iter()
            .filter_map(move |(path, file)| Some((destination(&formula, &path)?, file)))
    }

    /// Whether it has no states, modules or config.
    pub fn is_empty(&self) -> bool {
        let mut places = self.files.keys().filter_map(|path| destination(&self.formula, path));
        !places.any(|place| is_within(&place, STATES) || is_within(&place, CONFIG))
    }

    /// The files that get a `salt://` URL.
    pub fn served_files(&self) -> impl Iterator<Item = (&str, &File)> {
        let is_served =
            |path| destination(&self.formula, path).is_some_and(|to| to.starts_with(STATES));
        self.files
            .iter()
            .map(|(path, file)| (path.as_str(), file))
            .filter(move |(path, _)| is_served(path))
    }
}

pub fn formula_of(files: &Files) -> Result<Formula> {
    Formula::parse(&files.get(formula::FILE_NAME).context("it has no FORMULA")?.bytes)
}

/// Where a file of the formula is installed, if it is.
pub fn destination(formula: &Formula, path: &str) -> Option<String> {
    let top = path.split('/').next()?;
    let is_at_top = top == path;
    let is_doc = ["README", "LICENSE", "pillar.example"].iter().any(|start| top.starts_with(start));
    // A prefix, as in Salt: the consul formula also ships consul-template/.
    let is_state = top.starts_with('_') || top.starts_with(formula.top_level_dir());
    let listing = listing(formula, path);
    if path == formula::FILE_NAME || path == ORIGIN || listing == Listing::Doc {
        Some(format!("{DOCS}/{path}"))
    } else if listing == Listing::Absent || path == "top.sls" || is_at_top && path.ends_with(".spm")
    {
        None
    } else if path == "pillar.example" {
        Some(format!("{PILLAR}/{}.sls.orig", formula.key()))
    } else if is_doc && is_at_top {
        Some(format!("{DOCS}/{path}"))
    } else if formula.is_config() && !top.starts_with('_') {
        is_state.then(|| format!("{CONFIG}/{path}"))
    } else {
        is_state.then(|| format!("{STATES}/{path}"))
    }
}

#[derive(PartialEq)]
enum Listing {
    Absent,
    Plain,
    Doc,
}

/// A line of the FORMULA's `files`, without its tag, and whether the tag marks documentation.
pub fn listed_path(line: &str) -> (&str, bool) {
    let (path, is_doc) = match line.split_once('|') {
        Some(("c" | "d" | "g" | "l" | "r", path)) => (path, true),
        Some(("s" | "m", path)) => (path, false),
        _ => (line, false),
    };
    (path.trim_start_matches("./").trim_end_matches('/'), is_doc)
}

fn listing(formula: &Formula, path: &str) -> Listing {
    let lines = formula.files.iter().map(|line| listed_path(line));
    let nearest =
        lines.filter(|(listed, _)| is_within(path, listed)).max_by_key(|line| line.0.len());
    match nearest {
        Some((_, true)) => Listing::Doc,
        None if !formula.files.is_empty() => Listing::Absent,
        _ => Listing::Plain,
    }
}

pub fn is_within(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

pub fn check_path(path: &str) -> Result<()> {
    ensure!(path.len() <= MAX_PATH_BYTES, "a path is longer than {MAX_PATH_BYTES} bytes");
    let is_safe = !path.contains(char::is_control)
        && path.split('/').all(|name| !matches!(name, "" | "." | ".."));
    ensure!(is_safe, "the path {path:?} is not a plain path inside the package");
    Ok(())
}

/// Counts files before they are read, to refuse a package that is too large.
#[derive(Default)]
pub struct Budget {
    files: usize,
    bytes: u64,
}

impl Budget {
    pub fn spend(&mut self, bytes: u64) -> Result<()> {
        self.files += 1;
        self.bytes = self.bytes.saturating_add(bytes);
        ensure!(self.files <= MAX_FILES, "it has more than {MAX_FILES} files");
        ensure!(self.bytes <= MAX_BYTES, "it holds more than {} MiB", MAX_BYTES >> 20);
        Ok(())
    }
}
