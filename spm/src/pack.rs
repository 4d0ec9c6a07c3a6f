//! `spm build`: from a formula's folder to an archive.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use saltern_core::manifest;
use saltern_value::glob;
use walkdir::WalkDir;

use crate::formula::{self, Formula};
use crate::package::{self, Budget, File, Files, Package};
use crate::{Spm, archive, disk, modules};

/// Never packaged, at any depth.
const LITTER: &[&str] = &["CVS", ".hg", ".git", ".svn", "__pycache__", "*.swp", "*~"];
/// A module's project, whose folders a short `top_level_dir` such as `test` would otherwise match.
const PROJECT_FOLDERS: &[&str] = &["dist", "modules", "src", "target", "tests"];

impl Spm<'_> {
    /// Packs the formula or module project in `source`, and returns the archive's path.
    pub fn build(&self, source: &Path, out: Option<&Path>) -> Result<PathBuf> {
        let package =
            self.gather(source).with_context(|| format!("cannot build {}", source.display()))?;
        let path = out.unwrap_or(&self.settings.build_dir).join(package.formula.archive_name());
        disk::replace(&path, &archive::write(&package)?, disk::PUBLIC)?;
        self.console.print(&format!("Built package {}", path.display()));
        Ok(path)
    }

    fn gather(&self, source: &Path) -> Result<Package> {
        let source = &source.canonicalize()?;
        let Some(yaml) = disk::read_if_present(&source.join(formula::FILE_NAME))? else {
            bail!("it has no FORMULA\nhint: write that file, like this:\n{}", formula::EXAMPLE);
        };
        let formula = Formula::parse(&yaml)?;
        formula.required()?;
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
        let package = Package::new(gatherer.files)?;
        for listed in listed_paths(&formula) {
            ensure!(
                source.join(listed).exists(),
                "`files` in FORMULA names {listed}, which is not there"
            );
        }
        ensure!(
            package.served_files().next().is_some(),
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
        let is_litter = |name: &str| LITTER.iter().any(|pattern| glob::matches(pattern, name));
        let entries = WalkDir::new(top).follow_links(true).into_iter();
        for entry in entries.filter_entry(|entry| !is_litter(&entry.file_name().to_string_lossy()))
        {
            let entry = entry?;
            let relative = entry.path().strip_prefix(self.source)?;
            let path = relative.to_str().with_context(|| format!("{relative:?} is not UTF-8"))?;
            if entry.path_is_symlink() {
                let is_inside = entry.path().canonicalize()?.starts_with(self.source);
                ensure!(
                    is_inside,
                    "the link {path} leads outside the formula\nhint: copy its target in"
                );
            }
            if entry.file_type().is_dir() {
                self.budget.spend(0)?;
            } else if package::destination(self.formula, path).is_some()
                && !excluded.iter().any(|start| path.starts_with(start))
            {
                let file = self.read(entry.path())?;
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
            let file = File { is_executable: false, ..self.read(&path)? };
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

    fn read(&mut self, path: &Path) -> Result<File> {
        let metadata =
            path.metadata().with_context(|| format!("cannot read {}", path.display()))?;
        ensure!(metadata.is_file(), "{} is not a file, a folder or a link", path.display());
        self.budget.spend(metadata.len())?;
        Ok(File {
            bytes: disk::read(path)?,
            is_executable: metadata.permissions().mode() & 0o100 != 0,
        })
    }
}
