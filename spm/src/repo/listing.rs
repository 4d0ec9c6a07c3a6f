//! Turning a folder of archives into TUF's targets.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use tough::TargetName;
use tough::schema::{Hashes, Target, Targets};

use super::index::{CUSTOM_KEY, Entry};
use crate::{archive, disk, parallel};

/// Every archive is hashed, and only those that `old` lacks are unpacked.
pub fn targets(
    folder: &Path,
    old: Option<&Targets>,
    force: bool,
) -> Result<HashMap<TargetName, Target>> {
    let mut paths = disk::list(folder)?;
    let holds_archives =
        |path: &Path| disk::list(path).is_ok_and(|inner| inner.iter().any(|path| is_archive(path)));
    if let Some(inner) = paths.iter().find(|path| !is_archive(path) && holds_archives(path)) {
        bail!(
            "{} has archives too\nhint: move them up; a repository is one flat folder",
            inner.display()
        );
    }
    paths.retain(|path| is_archive(path));
    let (mut targets, mut releases) = (HashMap::new(), HashMap::new());
    for (Entry { formula, .. }, target) in parallel::map(&paths, |path| list(path, old, force))? {
        let name = formula.archive_name();
        let release = (formula.key().to_owned(), formula.full_version());
        if let Some(twin) = releases.insert(release, name.clone()) {
            bail!("{twin} and {name} are the same release of the same package");
        }
        targets.insert(TargetName::new(name)?, target);
    }
    Ok(targets)
}

fn list(path: &Path, old: Option<&Targets>, force: bool) -> Result<(Entry, Target)> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let bytes = archive::load(path)?;
    let hashes = hashes(hex::decode(disk::sha256(&bytes))?);
    let target_name = TargetName::new(&*name)?;
    if let Some(old) = old.and_then(|old| old.targets.get(&target_name)) {
        if old.hashes != hashes {
            ensure!(
                force,
                "{name} differs from the archive that was published under that name\n\
                 hint: raise `release` in its FORMULA and build again, or sign it with --force"
            );
        } else if let Some(entry) = Entry::in_target(&name, old)? {
            return Ok((entry, old.clone()));
        }
    }
    let entry = Entry::of(&archive::read(&bytes, &name)?);
    let formula = &entry.formula;
    ensure!(
        formula.archive_name() == name,
        "{name} holds {formula}\nhint: rename it to {}",
        formula.archive_name()
    );
    let custom = [(CUSTOM_KEY.into(), serde_json::to_value(disk::versioned(&entry))?)].into();
    Ok((entry, Target { length: bytes.len() as u64, hashes, custom, _extra: HashMap::new() }))
}

fn is_archive(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "spm")
}

pub fn hashes(sha256: Vec<u8>) -> Hashes {
    Hashes { sha256: sha256.into(), _extra: HashMap::new() }
}
