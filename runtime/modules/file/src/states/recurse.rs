//! `file.recurse`.

use std::collections::{BTreeMap, BTreeSet};

use salt::fs::{self, FileKind};
use salt::prelude::*;
use salt::{Verdict, job, sources};
use salt_fetch::{Filter, Source};

use super::clean::{self, Strays};
use super::directory;
use super::links::{Symlink, link_access};
use super::managed::{Recipe, UNSUPPORTED};
use crate::access::{FileMode, Owner};
use crate::path::{self, Path};
use crate::tree;

#[derive(Arguments)]
pub struct Selection {
    filter: Filter,
    /// How many levels of directories to copy. With 0, only the files at the top.
    maxdepth: Option<usize>,
    /// Copies empty directories too.
    include_empty: bool,
    /// Copies links as links, and not what they lead to.
    keep_symlinks: bool,
    /// Lays all the sources over each other, the first on top, in place of taking the first.
    merge: bool,
}

/// What the copy holds, by relative path.
#[derive(Default)]
struct Layout {
    files: BTreeMap<String, Source>,
    links: BTreeMap<String, String>,
    /// Those that hold a file, or are wanted though empty.
    directories: BTreeSet<String>,
    /// Those, and all above them.
    all_directories: BTreeSet<String>,
}

/// Keeps a directory equal to a folder of the file roots.
#[salt::function]
pub fn recurse(
    /// The directory.
    name: Path,
    /// The `salt://` folder. Of a list, the first that exists.
    source: Vec<String>,
    /// Removes what is not in the source, but for what the required file states manage.
    clean: bool,
    owner: Owner,
    /// The mode of the files, or `keep` for that of each source.
    file_mode: Option<FileMode>,
    /// The mode of directories made for links.
    sym_mode: Option<Mode>,
    /// Replaces what is in the way of a link.
    force_symlinks: bool,
    selection: Selection,
    /// The state's requisites around its path, which Saltern supplies.
    __path_reqs__: Map,
    mut recipe: Recipe,
) -> Result<Outcome> {
    ensure!(
        !recipe.extra.0.contains_key("mode"),
        "'mode' is not allowed in 'file.recurse'. Please use 'file_mode' and 'dir_mode'."
    );
    recipe.extra.refuse(UNSUPPORTED)?;
    recipe.install.makedirs = true;
    let for_directories = owner.with_mode(recipe.install.dir_mode)?;
    let for_files = for_directories.with_mode(file_mode.and_then(FileMode::exact));
    let name = name.absolute()?;
    let layout = selection.lay_out(&source).context("Recurse failed")?;
    if !fs::is_directory(name)? {
        ensure!(!fs::exists(name)?, "The path {name} exists and is not a directory");
        if !job::is_dry_run() {
            fs::create_directories(name, for_directories.attributes())?;
        }
    }
    let place = |relative: &str| path::normalize(&fs::join(name, relative));
    let mut report = Report::default();
    for path in layout.directories.iter().map(|relative| place(relative)) {
        if clean && fs::is_file(&path)? && !report.clear(&path, "Replaced file with a directory")? {
            continue;
        }
        report.add(&path, directory::ensure(&path, &for_directories));
    }
    for (relative, source) in &layout.files {
        let path = place(relative);
        let mut found = fs::metadata(&path)?;
        if clean
            && recipe.replace
            && found.take_if(|found| found.kind == FileKind::Directory).is_some()
            && !report.clear(&path, "Replaced directory with a new file")?
        {
            continue;
        }
        let outcome = recipe.skip(&path, found.as_ref()).transpose().unwrap_or_else(|| {
            recipe.apply_source(
                &path,
                &source.location().into(),
                for_files.clone(),
                file_mode,
                found.as_ref(),
            )
        });
        report.add(&path, outcome);
    }
    for (relative, target) in &layout.links {
        let name = &place(relative);
        let outcome = link_access(for_directories.with_mode(sym_mode)).and_then(|access| {
            Symlink {
                name,
                target,
                access: &access,
                force: force_symlinks,
                atomic: false,
                backup: None,
                makedirs: true,
            }
            .apply()
        });
        report.add(name, outcome);
    }
    let managed = layout.files.keys().chain(layout.links.keys()).chain(&layout.directories);
    let managed: Vec<_> = managed.map(|relative| place(relative)).collect();
    clean::remember_recursed(name, &managed);
    if clean {
        report.remove(&Strays::find(name, &managed, &__path_reqs__, &selection.filter)?)?;
    }
    Ok(report.into_outcome(name))
}

impl Selection {
    fn lay_out(&self, locations: &[String]) -> Result<Layout> {
        let (mut layout, mut is_found) = (Layout::default(), false);
        for location in locations {
            ensure!(
                location.starts_with("salt://"),
                "Invalid source '{location}' (must be a salt:// URI)"
            );
            let folder = Source::parse(location, None)?;
            let entries = sources::list_tree(folder.location())?;
            if entries.is_empty() && !is_empty_folder(&folder)? {
                continue;
            }
            self.add(&folder, entries, &mut layout)?;
            is_found = true;
            if !self.merge {
                break;
            }
        }
        ensure!(is_found, "none of the specified sources were found");
        Ok(layout)
    }

    fn add(&self, folder: &Source, entries: Vec<fs::Entry>, layout: &mut Layout) -> Result<()> {
        for fs::Entry { name, kind, target } in entries {
            let is_too_deep = self.maxdepth.is_some_and(|limit| name.matches('/').count() > limit);
            if is_too_deep || layout.is_taken(&name) || !self.filter.admits(&name)? {
                continue;
            }
            let source = folder.join(&name);
            let is_file =
                kind == FileKind::File || target.is_some() && source.metadata()?.is_some();
            match target {
                Some(target) if self.keep_symlinks => drop(layout.links.insert(name, target)),
                _ if is_file => {
                    layout.add_directory(path::dirname(&name));
                    layout.files.insert(name, source);
                }
                None if self.include_empty => layout.add_directory(&name),
                _ => {}
            }
        }
        Ok(())
    }
}

/// An empty listing does not say whether the folder is there.
fn is_empty_folder(folder: &Source) -> Result<bool> {
    let arguments = [Value::from(folder.path().trim_start_matches('/')), folder.saltenv().into()];
    Ok(job::call("slsutil.dir_exists", arguments)?.is_truthy())
}

impl Layout {
    fn add_directory(&mut self, relative: &str) {
        if self.directories.insert(relative.into()) {
            self.all_directories
                .extend(path::ancestors(relative).chain([relative]).map(String::from));
        }
    }

    /// Whether something is at this path already, or a file or a link is above it.
    fn is_taken(&self, relative: &str) -> bool {
        let is_leaf = |path: &str| self.files.contains_key(path) || self.links.contains_key(path);
        self.all_directories.contains(relative)
            || is_leaf(relative)
            || path::ancestors(relative).any(is_leaf)
    }
}

/// The outcomes of all the paths, as one.
#[derive(Default)]
struct Report {
    changes: Map,
    comments: Vec<String>,
    has_failed: bool,
    is_pending: bool,
}

impl Report {
    fn add(&mut self, path: &str, outcome: Result<Outcome>) {
        let Outcome { verdict, changes, comment, .. } = outcome.unwrap_or_else(Outcome::failed);
        self.has_failed |= verdict == Verdict::Failed;
        self.is_pending |= verdict == Verdict::Pending;
        if verdict != Verdict::Succeeded {
            self.comments.push(format!("#### {path} ####\n{comment}"));
        }
        if !changes.is_empty() {
            self.changes.insert(path, changes);
        }
    }

    /// Removes what is of the wrong kind, and says whether it is gone.
    fn clear(&mut self, path: &str, diff: &str) -> Result<bool> {
        let change = Change::new(map! { "diff" => diff }).would(format!("Replacing {path}"));
        self.add(path, Ok(change.apply(|| tree::remove(path))?));
        Ok(!job::is_dry_run())
    }

    fn remove(&mut self, strays: &Strays) -> Result<()> {
        if strays.0.is_empty() {
            return Ok(());
        }
        if job::is_dry_run() {
            self.is_pending = true;
            self.comments.push(format!("#### removed ####\n{}", strays.0.join("\n")));
        } else {
            strays.remove()?;
            self.changes.insert("removed", strays.outermost());
        }
        Ok(())
    }

    fn into_outcome(self, name: &str) -> Outcome {
        let comment = self.comments.join("\n\n");
        let outcome = match (self.has_failed, self.is_pending) {
            (true, _) => Outcome::failed(comment.trim()),
            (_, true) => Outcome::new(Verdict::Pending, comment.trim()),
            _ if self.changes.is_empty() => {
                Outcome::unchanged(format!("The directory {name} is in the correct state"))
            }
            _ => Outcome::unchanged(format!("Recursively updated {name}")),
        };
        outcome.with_changes(self.changes)
    }
}
