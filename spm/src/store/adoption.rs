//! What Salt's own spm installed: rows in its SQLite database, and files in `/srv/spm/salt` and
//! `/srv/spm/pillar`. Such a package stays where it is until it is replaced or removed.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rusqlite::{Connection, OpenFlags};
use saltern_core::digest::Algorithm;

use crate::contents::{Contents, Item};
use crate::formula::Formula;
use crate::modules::Module;
use crate::package::{check_path, is_within};
use crate::paths::{PILLAR, STATES};
use crate::record::{FileRecord, Record, Source};
use crate::{Spm, disk};

struct Listed {
    formula: Formula,
    /// The SHA-1 of each file, by its path in the store. That of a folder is empty.
    sums: BTreeMap<String, String>,
}

/// The packages in the database, but for those that one of `own` has replaced.
pub fn records(spm: &Spm<'_>, own: &[Record]) -> Result<Vec<Record>> {
    let mut keys: HashSet<_> = own.iter().map(|record| record.formula.key().to_owned()).collect();
    let mut records = Vec::new();
    for listed in list(spm)? {
        if let Err(error) = listed.formula.check() {
            let name = &listed.formula.name;
            spm.console.note(&format!("warning: cannot adopt {name:?} from Salt's spm: {error}"));
        } else if keys.insert(listed.formula.key().to_owned()) {
            records.push(record(listed, spm.paths.store())?);
        }
    }
    Ok(records)
}

fn record(Listed { formula, sums }: Listed, folder: PathBuf) -> Result<Record> {
    let mut files = BTreeMap::new();
    for (path, sum) in sums.into_iter().filter(|(_, sum)| !sum.is_empty()) {
        let item = Item::read(&folder.join(&path))?;
        let unchanged = item.filter(|item| Algorithm::Sha1.hex(&item.bytes) == sum);
        let unknown = FileRecord { sha256: String::new(), is_executable: false };
        files.insert(path, unchanged.as_ref().map_or(unknown, FileRecord::of));
    }
    let mut record = Record {
        formula,
        modules: Vec::new(),
        source: Source::Adopted,
        sha256: None,
        built_from: None,
        is_requested: true,
        files,
        folder,
        shares_folder: true,
    };
    record.modules = record.served_paths().filter_map(Module::at).collect();
    Ok(record)
}

/// Its files as they are now.
pub fn copy(record: &Record) -> Result<Contents> {
    let read = |path: &String| {
        let item = Item::read(&record.folder.join(path)).transpose()?;
        Some(item.map(|item| (path.clone(), item)))
    };
    record.files.keys().filter_map(read).collect()
}

/// Deletes the originals of the packages that have been copied into folders of their own, and then
/// their rows, so that it can be run again after a crash.
pub fn release(spm: &Spm<'_>, own: impl FnOnce() -> Result<Vec<Record>>) -> Result<()> {
    let listed = list(spm)?;
    let own = if listed.is_empty() { Vec::new() } else { own()? };
    let copy_of = |listed: &Listed| {
        let mut adopted = own.iter().filter(|record| record.source == Source::Adopted);
        adopted.find(|record| record.formula.name == listed.formula.name)
    };
    let others = listed.iter().filter(|listed| copy_of(listed).is_none());
    let still_used: HashSet<_> = others.flat_map(|listed| listed.sums.keys()).collect();
    let (store, database) = (spm.paths.store(), &spm.settings.stock_database);
    for (listed, copy) in listed.iter().filter_map(|listed| Some((listed, copy_of(listed)?))) {
        // Backwards, so that a folder comes after what it holds.
        for path in listed.sums.keys().rev().filter(|path| !still_used.contains(path)) {
            let original = store.join(path);
            let is_dangling = original.is_symlink() && !original.exists();
            let item = Item::read(&original)?;
            if is_dangling || item.is_some() && item == Item::read(&copy.folder.join(path))? {
                disk::delete(&original)?;
            }
            // Those that hold the operator's own files stay.
            let folders = Path::new(path).ancestors().filter(|it| it.components().count() > 1);
            folders.for_each(|folder| drop(fs::remove_dir(store.join(folder))));
        }
        nix::unistd::syncfs(fs::File::open(&store)?)?;
        forget(database, &listed.formula.name)
            .with_context(|| format!("cannot write {}", database.display()))?;
    }
    Ok(())
}

fn forget(database: &Path, name: &str) -> Result<()> {
    let mut database = Connection::open(database)?;
    let transaction = database.transaction()?;
    transaction.execute("DELETE FROM files WHERE package = ?", [name])?;
    transaction.execute("DELETE FROM packages WHERE package = ?", [name])?;
    Ok(transaction.commit()?)
}

fn list(spm: &Spm<'_>) -> Result<Vec<Listed>> {
    let path = &spm.settings.stock_database;
    if !path.metadata().is_ok_and(|metadata| metadata.len() > 0) {
        return Ok(Vec::new());
    }
    read(path, &spm.paths.store()).map_err(|error| {
        anyhow::anyhow!(
            "cannot read {}, where Salt's spm lists its packages: {error}\n\
             hint: move it away to go on without them",
            path.display()
        )
    })
}

fn read(path: &Path, store: &Path) -> Result<Vec<Listed>> {
    // Writing is how SQLite undoes a transaction that was cut short. It does without if it must.
    let database = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    let text = |row: &rusqlite::Row<'_>, column: &str| -> Result<String> {
        Ok(row.get::<_, Option<String>>(column)?.unwrap_or_default())
    };
    // `install -f` adds rows beside the old ones, so the last of each counts.
    let mut packages = BTreeMap::new();
    let mut query = database.prepare("SELECT * FROM packages ORDER BY rowid")?;
    let mut rows = query.query([])?;
    while let Some(row) = rows.next()? {
        let name = text(row, "package")?;
        let mut keys = serde_json::json!({ "name": name });
        for key in
            ["version", "release", "summary", "description", "dependencies", "os", "os_family"]
        {
            keys[key] = text(row, key)?.into();
        }
        packages
            .insert(name, Listed { formula: serde_json::from_value(keys)?, sums: BTreeMap::new() });
    }
    let mut query = database.prepare("SELECT package, path, sum FROM files ORDER BY rowid")?;
    let mut rows = query.query([])?;
    while let Some(row) = rows.next()? {
        let path = PathBuf::from(text(row, "path")?);
        let inside = path.strip_prefix(store).ok().and_then(Path::to_str).filter(|path| {
            check_path(path).is_ok() && [STATES, PILLAR].iter().any(|root| is_within(path, root))
        });
        if let (Some(path), Some(listed)) = (inside, packages.get_mut(&text(row, "package")?)) {
            listed.sums.insert(path.into(), text(row, "sum")?);
        }
    }
    Ok(packages.into_values().collect())
}
