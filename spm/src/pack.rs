//! `spm build`: from a formula's folder to an archive.

use std::ffi::OsStr;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use saltern_core::logins;
use saltern_core::manifest;
use saltern_value::glob;
use serde_yaml::Mapping;
use walkdir::WalkDir;

use crate::formula::{self, Formula};
use crate::package::{self, Budget, File, Files, Package};
use crate::repo::formula_as_text;
use crate::{Spm, archive, disk, git, modules};

/// Never packaged, at any depth.
const LITTER: &[&str] = &["CVS", ".hg", ".git", ".svn", "__pycache__", "*.swp", "*~"];
/// A module's project, whose folders a short `top_level_dir` such as `test` would otherwise match.
const PROJECT_FOLDERS: &[&str] = &["dist", "modules", "src", "target", "tests"];
const LISTS_OF_NAMES: [&str; 5] = ["dependencies", "optional", "recommended", "os", "os_family"];
const CLONE_HINT: &str = "hint: clone the repository yourself, and build from that folder";
const LFS_POINTER: &[u8] = b"version https://git-lfs.github.com/spec/";

pub struct Build<'a> {
    /// A folder, or a git repository's URL.
    pub source: &'a str,
    /// With this, a folder is read as a git repository too.
    pub revision: Option<&'a str>,
    /// To use as the FORMULA, in place of the source's own.
    pub formula: Option<&'a Path>,
    pub out: Option<&'a Path>,
}

impl Spm<'_> {
    /// Packs a formula or a module's project, and returns the archive's path.
    pub fn build(&self, request: &Build<'_>) -> Result<PathBuf> {
        let package = match request.revision.is_some() || git::is_url(request.source) {
            true => self.gather_commit(request),
            false => self.gather(request, Path::new(request.source), Files::new()),
        };
        let package =
            package.with_context(|| format!("cannot build {}", logins::hide(request.source)))?;
        let out = request.out.unwrap_or(&self.settings.build_dir);
        let path = out.join(package.formula.archive_name());
        disk::replace(&path, &archive::write(&package)?, disk::PUBLIC)?;
        let data = serde_json::json!({ "path": path.to_string_lossy() });
        self.console.report(&format!("Built package {}", path.display()), data);
        Ok(path)
    }

    fn gather_commit(&self, request: &Build<'_>) -> Result<Package> {
        let export = git::Export::new(request.source, request.revision.unwrap_or("HEAD"))?;
        let (url, commit) = (logins::hide(request.source), &export.commit);
        let origin = File { bytes: format!("{url} {commit}\n").into(), is_executable: false };
        let extra = [(package::ORIGIN.into(), origin)].into();
        let package = self.gather(request, &export.folder(), extra)?;
        let is_needed = |path: &&String| package::destination(&package.formula, path).is_some();
        if let Some(path) = export.submodules.iter().find(is_needed) {
            bail!("{path} is a submodule, which spm does not fetch\n{CLONE_HINT}");
        }
        let is_pointer = |(_, file): &(_, &File)| file.bytes.starts_with(LFS_POINTER);
        if let Some((path, _)) = package.files().iter().find(is_pointer) {
            bail!("{path} is kept in Git LFS, which spm does not fetch\n{CLONE_HINT}");
        }
        self.console.note(&format!("From commit {commit}"));
        Ok(package)
    }

    /// `extra` is packed too, in place of the source's files of the same paths.
    fn gather(&self, request: &Build<'_>, source: &Path, mut extra: Files) -> Result<Package> {
        let source = &source.canonicalize()?;
        ensure!(source.is_dir(), "it is not a folder");
        let own = source.join(formula::FILE_NAME);
        let yaml = match request.formula {
            Some(given) => disk::read(given)?,
            None if own.symlink_metadata().is_ok() => {
                read(source, &own, &mut Budget::default())?.bytes
            }
            None => bail!(missing_formula(request.source, source)),
        };
        let formula = Formula::parse(&yaml)?;
        formula.required()?;
        let bytes = without_lists(yaml, &formula)?;
        extra.insert(formula::FILE_NAME.into(), File { bytes, is_executable: false });
        let projects = projects(source)?;
        let mut gatherer =
            Gatherer { source, formula: &formula, files: Files::new(), budget: Budget::default() };
        let mut left_out = Vec::new();
        for top in disk::list(source)? {
            let name = top.file_name().unwrap_or_default().to_string_lossy();
            let is_excluded =
                self.settings.build_exclude.iter().any(|start| name.starts_with(start))
                    || !projects.is_empty() && PROJECT_FOLDERS.contains(&&*name);
            let is_wanted = package::destination(&formula, &name).is_some()
                || listed_paths(&formula).any(|listed| package::is_within(listed, &name));
            if is_wanted && !is_excluded {
                gatherer.add_tree(&top, &self.settings.build_exclude)?;
            } else if !name.starts_with('.') {
                left_out.push(name.into_owned());
            }
        }
        for project in &projects {
            gatherer.add_built_modules(project)?;
        }
        gatherer.files.extend(extra);
        let package = Package::new(gatherer.files)?;
        for listed in listed_paths(&formula) {
            ensure!(
                source.join(listed).exists(),
                "`files` in FORMULA names {listed}, which is not there"
            );
        }
        // One that is only its hooks or dependencies, rather than one with a wrong `top_level_dir`.
        let is_bare = !package.hooks.is_empty() || !formula.dependencies.is_empty();
        ensure!(
            !package.is_empty() || is_bare && left_out.is_empty(),
            "it has no states in {}/ and no modules\n\
             hint: name the folder of the states as `top_level_dir` in FORMULA",
            formula.top_level_dir()
        );
        if !left_out.is_empty() {
            self.console.note(&format!("Left out: {}", left_out.join(", ")));
        }
        Ok(package)
    }
}

/// Salt's spm crashes on a list of names, so a FORMULA that has one is packed with commas instead.
fn without_lists(yaml: Vec<u8>, formula: &Formula) -> Result<Vec<u8>> {
    let mut keys: Mapping = saltern_core::text::parse_yaml(&yaml)?;
    let count = keys.len();
    keys.retain(|key, value| {
        !(value.is_sequence() && LISTS_OF_NAMES.iter().any(|name| key == name))
    });
    if keys.len() == count {
        return Ok(yaml);
    }
    keys.extend(formula_as_text(formula)?.into_iter().map(|(key, text)| (key.into(), text.into())));
    Ok(serde_yaml::to_string(&keys)?.into())
}

/// Shows a FORMULA that would do for the folder, as far as its name and its files tell.
fn missing_formula(source: &str, folder: &Path) -> String {
    let last_name = |path: &Path| path.file_name().map(|name| name.to_string_lossy().into_owned());
    let has_states = |inner: &PathBuf| {
        let is_sls = |path: &PathBuf| path.extension().is_some_and(|end| end == "sls");
        disk::list(inner).is_ok_and(|files| files.iter().any(is_sls))
    };
    let folders = disk::list(folder).unwrap_or_default().into_iter().filter(has_states);
    let folders: Vec<_> = folders.filter_map(|inner| last_name(&inner)).collect();
    let project = last_name(Path::new(source)).unwrap_or_default();
    let project = formula::key(project.trim_end_matches(".git"));
    let name = folders.iter().find(|name| *name == project).or(folders.first());
    let name = name.filter(|name| formula::check_word("name", name, "-_.").is_ok());
    format!(
        "it has no FORMULA\nhint: write that file, or another to name with --formula, like this:\n{}",
        formula::EXAMPLE.replace("NAME", name.map_or("NAME", String::as_str))
    )
}

/// The modules' projects: the formula's folder itself, or those in its `modules` folder.
fn projects(source: &Path) -> Result<Vec<PathBuf>> {
    let modules = source.join("modules");
    let mut folders = if modules.is_dir() { disk::list(&modules)? } else { Vec::new() };
    folders.push(source.into());
    let has_dist = |folder: &Path| wasm_files(folder).is_ok_and(|built| !built.is_empty());
    folders.retain(|folder| folder.join(manifest::FILE_NAME).is_file() || has_dist(folder));
    Ok(folders)
}

fn wasm_files(project: &Path) -> Result<Vec<PathBuf>> {
    let mut built = disk::list(&project.join("dist"))?;
    built.retain(|path| path.extension().is_some_and(|extension| extension == "wasm"));
    Ok(built)
}

fn listed_paths(formula: &Formula) -> impl Iterator<Item = &str> {
    formula.files.iter().map(|line| package::listed_path(line).0)
}

struct Gatherer<'a> {
    source: &'a Path,
    formula: &'a Formula,
    files: Files,
    budget: Budget,
}

impl Gatherer<'_> {
    fn add_tree(&mut self, top: &Path, excluded: &[String]) -> Result<()> {
        let entries = WalkDir::new(top).follow_links(true).into_iter();
        for entry in entries.filter_entry(|entry| !is_litter(entry.file_name())) {
            let entry = entry?;
            let relative = entry.path().strip_prefix(self.source)?;
            let path = relative.to_str().with_context(|| format!("{relative:?} is not UTF-8"))?;
            if entry.path_is_symlink() {
                check_link(self.source, entry.path())?;
            }
            if entry.file_type().is_dir() {
                self.budget.spend(0)?;
            } else if package::destination(self.formula, path).is_some()
                && !excluded.iter().any(|start| path.starts_with(start))
            {
                let file = read(self.source, entry.path(), &mut self.budget)?;
                self.files.insert(path.into(), file);
            }
        }
        Ok(())
    }

    /// Each component in `dist/` goes in the folder of each of its kinds.
    fn add_built_modules(&mut self, project: &Path) -> Result<()> {
        let built = wasm_files(project)?;
        ensure!(
            !built.is_empty(),
            "its module is not built\nhint: run `salt-extend build {}` first",
            project.display()
        );
        for path in built {
            let file = File { is_executable: false, ..read(self.source, &path, &mut self.budget)? };
            let found =
                manifest::inspect(&file.bytes).with_context(|| path.display().to_string())?;
            for kind in found.kinds {
                let place = modules::path_of(kind, &found.manifest.name);
                ensure!(
                    package::destination(self.formula, &place).is_some(),
                    "`files` in FORMULA leaves out {place}"
                );
                let earlier = self.files.insert(place.clone(), file.clone());
                ensure!(
                    earlier.is_none_or(|earlier| earlier.bytes == file.bytes),
                    "{} and another file are both {place}\nhint: delete the older one",
                    path.display()
                );
            }
        }
        Ok(())
    }
}

fn is_litter(name: &OsStr) -> bool {
    LITTER.iter().any(|pattern| glob::matches(pattern, &name.to_string_lossy()))
}

/// A formula from a stranger must not have the builder's own files, such as `.git/config`, packed.
fn check_link(source: &Path, path: &Path) -> Result<()> {
    let link = path.strip_prefix(source)?.display();
    let target = path.canonicalize().with_context(|| format!("cannot follow the link {link}"))?;
    ensure!(
        target.strip_prefix(source).is_ok_and(|inside| !inside.iter().any(is_litter)),
        "the link {link} leads outside the formula\nhint: copy its target in"
    );
    Ok(())
}

fn read(source: &Path, path: &Path, budget: &mut Budget) -> Result<File> {
    check_link(source, path)?;
    let metadata = path.metadata().with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(metadata.is_file(), "{} is not a file, a folder or a link", path.display());
    budget.spend(metadata.len())?;
    Ok(File { bytes: disk::read(path)?, is_executable: metadata.permissions().mode() & 0o100 != 0 })
}
