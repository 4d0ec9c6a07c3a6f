//! Writing that survives a crash, with modes that ignore the umask, and versioned JSON.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use saltern_core::digest::Algorithm;
use saltern_core::disk::{Draft, if_present};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// The version of everything that spm stores or publishes. New keys alone do not raise it.
pub const FORMAT: u32 = 1;

pub const PUBLIC: u32 = 0o644;
pub const PRIVATE: u32 = 0o600;
pub const EXECUTABLE: u32 = 0o755;

#[derive(Serialize)]
pub struct Versioned<'a, T> {
    format: u32,
    #[serde(flatten)]
    content: &'a T,
}

pub fn versioned<T>(content: &T) -> Versioned<'_, T> {
    Versioned { format: FORMAT, content }
}

pub fn check_format(format: u32, what: impl std::fmt::Display) -> Result<()> {
    ensure!(
        format == FORMAT,
        "{what} has format {format}, and this spm reads format {FORMAT}\nhint: upgrade Saltern"
    );
    Ok(())
}

pub fn decode<T: DeserializeOwned>(json: &[u8], origin: &Path) -> Result<T> {
    #[derive(Deserialize)]
    struct Header {
        format: u32,
    }
    let damaged = || format!("{} is damaged", origin.display());
    let header: Header = serde_json::from_slice(json).with_context(damaged)?;
    check_format(header.format, origin.display())?;
    serde_json::from_slice(json).with_context(damaged)
}

pub fn load<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    read_if_present(path)?.map(|json| decode(&json, path)).transpose()
}

pub fn save(path: &Path, content: &impl Serialize) -> Result<()> {
    replace(path, &serde_json::to_vec(&versioned(content))?, PUBLIC)
}

/// For a file that nothing refers to until the file system has been synced.
pub fn save_unsynced(path: &Path, content: &impl Serialize) -> Result<()> {
    path.parent().map(create_folder).transpose()?;
    (fs::write(path, serde_json::to_vec(&versioned(content))?))
        .and_then(|()| fs::set_permissions(path, Permissions::from_mode(PUBLIC)))
        .with_context(|| format!("cannot write {}", path.display()))
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

pub fn read_if_present(path: &Path) -> Result<Option<Vec<u8>>> {
    if_present(fs::read(path)).with_context(|| format!("cannot read {}", path.display()))
}

pub fn delete(path: &Path) -> Result<()> {
    let deleted = if_present(fs::remove_file(path));
    deleted.map(drop).with_context(|| format!("cannot delete {}", path.display()))
}

/// The entries of a folder in order; none if it is absent.
pub fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let listed = || -> io::Result<Vec<PathBuf>> {
        let entries = if_present(fs::read_dir(folder))?.into_iter().flatten();
        entries.map(|entry| Ok(entry?.path())).collect()
    };
    let mut paths = listed().with_context(|| format!("cannot read {}", folder.display()))?;
    paths.sort();
    Ok(paths)
}

/// Leaves the old content or the new, whatever happens.
pub fn replace(path: &Path, bytes: &[u8], mode: u32) -> Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    create_folder(folder)?;
    let write = || -> io::Result<()> {
        let mut draft = Draft::of(path)?;
        draft.write_all(bytes)?;
        draft.file().set_permissions(Permissions::from_mode(mode))?;
        draft.replace()
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

pub fn create_folder(path: &Path) -> Result<()> {
    create_folder_with_mode(path, EXECUTABLE)
}

/// Folders that exist keep their modes.
pub fn create_folder_with_mode(path: &Path, mode: u32) -> Result<()> {
    use std::os::unix::fs::DirBuilderExt;
    if path.as_os_str().is_empty() || path.is_dir() {
        return Ok(());
    }
    path.parent().map(create_folder).transpose()?;
    (fs::DirBuilder::new().recursive(true).mode(mode).create(path))
        .and_then(|()| fs::set_permissions(path, Permissions::from_mode(mode)))
        .with_context(|| format!("cannot create {}", path.display()))
}

/// Some editors start a text file with a byte order mark.
pub fn without_bom(text: &[u8]) -> &[u8] {
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)
}

pub fn sha256(bytes: &[u8]) -> String {
    Algorithm::Sha256.hex(bytes)
}
