//! `file.directory`.

use salt::fs::{self, Attributes, FileKind};
use salt::job;
use salt::prelude::*;
use salt_fetch::Filter;

use super::ListOrOff;
use super::clean::Strays;
use super::install::is_link;
use crate::access::{self, Access, Owner};
use crate::path::Path;
use crate::tree;

salt::choice! {
    enum Recurse {
        User = "user",
        Group = "group",
        Mode = "mode",
        IgnoreFiles = "ignore_files",
        IgnoreDirectories = "ignore_dirs",
        Silent = "silent",
    }
}

#[derive(Arguments)]
pub struct Descent {
    /// What applies to all below too: `user`, `group`, `mode`. With `ignore_files` or `ignore_dirs`
    /// it spares those, and with `silent` the changes name no paths.
    recurse: ListOrOff<Recurse>,
    /// How many levels down that goes.
    max_depth: Option<usize>,
    /// The mode of the files below. The default is the directory's.
    file_mode: Option<Mode>,
    /// Changes what links lead to, and not the links.
    follow_symlinks: bool,
    /// Leaves the owner and the mode of the directory itself alone.
    children_only: bool,
}

#[derive(Arguments)]
pub struct Obstacle {
    /// Removes a file or a link that is in the way, or at `backupname`.
    force: bool,
    /// Where to move a file that is in the way.
    backupname: Option<Path>,
    /// Accepts a link to a directory.
    #[default(true)]
    allow_symlink: bool,
}

/// Keeps a directory, with its owner and mode.
#[salt::function]
pub fn directory(
    /// The directory.
    name: Path,
    owner: Owner,
    /// Its mode.
    dir_mode: Option<Mode>,
    /// Another name for `dir_mode`.
    mode: Option<Mode>,
    /// Makes the missing directories above it, with the same owner and mode.
    makedirs: bool,
    descent: Descent,
    /// Removes all in it but what the required file states manage.
    clean: bool,
    /// What `clean` spares: globs, or `E@` and a regular expression, for relative paths.
    exclude_pat: Vec<String>,
    obstacle: Obstacle,
    /// The state's requisites around its path, which Saltern supplies.
    __path_reqs__: Map,
    _ignored: Extra,
) -> Result<Outcome> {
    ensure!(!clean || descent.max_depth.is_none(), "Cannot specify both max_depth and clean");
    let access = owner.with_mode(dir_mode.or(mode))?;
    let name =
        Some(name.absolute()?.trim_end_matches('/')).filter(|name| !name.is_empty()).unwrap_or("/");
    if let Some(outcome) = obstacle.replace(name, &access)? {
        return Ok(outcome);
    }
    if !fs::is_directory(name)? {
        return create(name, &access, makedirs, Map::new());
    }
    let corrections = descent.corrections(name, &access)?;
    let filter = Filter { exclude_pat, ..Filter::default() };
    let strays =
        if clean { Strays::find(name, &[], &__path_reqs__, &filter)? } else { Strays(Vec::new()) };
    correct(name, &corrections, &strays, &descent)
}

/// Keeps one directory of a `file.recurse`.
pub fn ensure(name: &str, access: &Access) -> Result<Outcome> {
    if !fs::is_directory(name)? {
        ensure!(!fs::exists(name)?, "Specified location {name} exists and is a file");
        return create(name, access, true, Map::new());
    }
    let descent = Descent {
        recurse: ListOrOff(Vec::new()),
        max_depth: None,
        file_mode: None,
        follow_symlinks: false,
        children_only: false,
    };
    correct(name, &descent.corrections(name, access)?, &Strays(Vec::new()), &descent)
}

fn create(name: &str, access: &Access, makedirs: bool, mut changes: Map) -> Result<Outcome> {
    let new = map! { name => map! { "directory" => "new" } };
    let would = forecast(&new);
    changes.extend(new);
    Change::new(changes).would(would).apply(|| {
        ensure!(
            makedirs || fs::is_directory(fs::parent(name).unwrap_or("/"))?,
            "No directory to create {name} in"
        );
        fs::create_directories(name, access.attributes())
    })
}

/// A path whose owner or mode is wrong.
struct Correction {
    path: String,
    attributes: Attributes,
    changes: Map,
}

fn correct(
    name: &str,
    corrections: &[Correction],
    strays: &Strays,
    descent: &Descent,
) -> Result<Outcome> {
    let mut changes: Map =
        corrections.iter().map(|each| (&each.path, each.changes.clone())).collect();
    changes.extend(
        strays
            .0
            .iter()
            .map(|path| (path.into(), map! { "removed" => "Removed due to clean" }.into())),
    );
    if changes.is_empty() {
        return Ok(Outcome::unchanged(format!("The directory {name} is in the correct state")));
    }
    let did = match (strays.0.is_empty(), descent.children_only) {
        (false, _) => format!("Files cleaned from directory {name}"),
        (true, true) => format!("Directory {name}/* updated"),
        (true, false) => format!("Directory {name} updated"),
    };
    let would = if job::is_dry_run() { forecast(&changes) } else { String::new() };
    Change::new(changes).would(would).did(did).apply_with(|outcome| {
        if descent.recurse.0.contains(&Recurse::Silent) {
            outcome.changes = map! { "recursion" => "Changes silenced" };
        }
        for Correction { path, attributes, changes } in corrections {
            access::set_attributes(path, descent.follow_symlinks, *attributes)?;
            outcome.changes.extend(changes.clone());
        }
        if !strays.0.is_empty() {
            strays.remove()?;
            outcome.changes.insert("removed", strays.outermost());
        }
        Ok(())
    })
}

fn forecast(changes: &Map) -> String {
    let lines = changes.iter().flat_map(|(path, changes)| {
        changes
            .as_map()
            .into_iter()
            .flatten()
            .map(move |(key, value)| format!("{path}: {key} - {value}\n"))
    });
    format!("The following files will be changed:\n{}", lines.collect::<String>())
}

impl Descent {
    fn corrections(&self, name: &str, access: &Access) -> Result<Vec<Correction>> {
        let asks = |what| self.recurse.0.contains(&what);
        ensure!(
            !(asks(Recurse::IgnoreFiles) && asks(Recurse::IgnoreDirectories)),
            "Must not specify \"recurse\" options \"ignore_files\" and \"ignore_dirs\" at the same time."
        );
        let for_directories = Access {
            user: access.user.clone().filter(|_| asks(Recurse::User)),
            group: access.group.clone().filter(|_| asks(Recurse::Group)),
            mode: access.mode.filter(|_| asks(Recurse::Mode)),
        };
        let for_files = for_directories
            .with_mode(self.file_mode.or(access.mode).filter(|_| asks(Recurse::Mode)));
        let mut corrections = Vec::new();
        if !self.children_only {
            corrections.extend(self.correction(name.into(), access)?);
        }
        let nodes =
            if self.recurse.0.is_empty() { Vec::new() } else { tree::walk(name, self.max_depth)? };
        for node in nodes {
            let is_directory = node.kind == FileKind::Directory
                || node.kind == FileKind::Symlink && fs::is_directory(&node.path)?;
            match is_directory {
                true if !asks(Recurse::IgnoreDirectories) => {
                    corrections.extend(self.correction(node.path, &for_directories)?)
                }
                false if !asks(Recurse::IgnoreFiles) => {
                    corrections.extend(self.correction(node.path, &for_files)?)
                }
                _ => {}
            }
        }
        Ok(corrections)
    }

    fn correction(&self, path: String, access: &Access) -> Result<Option<Correction>> {
        let changes =
            access::look(&path, self.follow_symlinks)?.map(|found| access.changes(&found));
        // With no mode to set, a new owner takes setuid off a file, as it should: a user may have made it.
        let attributes = access.attributes();
        Ok(changes.filter(|changes| !changes.is_empty()).map(|changes| Correction {
            path,
            attributes,
            changes,
        }))
    }
}

impl Obstacle {
    /// Puts a directory in place of what is in the way, if anything is.
    fn replace(&self, name: &str, access: &Access) -> Result<Option<Outcome>> {
        let is_file = fs::is_file(name)?;
        if !is_file && !((self.force || !self.allow_symlink) && is_link(name)?) {
            return Ok(None);
        }
        let (kind, tense) = (
            if is_file { "File" } else { "Symlink" },
            if job::is_dry_run() { "would be" } else { "was" },
        );
        let Some(backup) = &self.backupname else {
            ensure!(
                self.force,
                "Specified location {name} exists and is a {}",
                kind.to_lowercase()
            );
            if !job::is_dry_run() {
                fs::remove(name)?;
            }
            return create(
                name,
                access,
                false,
                map! { "forced" => format!("{kind} {tense} forcibly replaced") },
            )
            .map(Some);
        };
        let backup = backup.absolute()?;
        let mut changes = Map::new();
        let is_taken = fs::symlink_metadata(backup)?.is_some();
        if is_taken {
            ensure!(self.force, "File exists where the backup target {backup} should go");
            changes.insert(
                "forced",
                format!("Existing file at backup path {backup} would be removed"),
            );
        }
        changes.insert("backup", format!("{name} would be renamed to {backup}"));
        changes.insert(name, map! { "directory" => "new" });
        let change = Change::new(changes)
            .would(format!("{name} would be backed up and replaced with a new directory"));
        let replace = |outcome: &mut Outcome| {
            tree::displace(name, backup)?;
            *outcome = create(name, access, false, Map::new())?;
            Ok(())
        };
        change.apply_with(replace).map(Some)
    }
}
