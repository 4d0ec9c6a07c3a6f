//! Private folders, and files that appear whole or not at all.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use saltern_core::disk::{self, Draft, if_present};
use saltern_core::{Config, Diagnostic};

pub fn failed(act: &str, path: &Path, cause: impl ToString) -> Diagnostic {
    Diagnostic::new(format!("cannot {act} {}: {}", path.display(), cause.to_string()))
}

pub fn io_failed(act: &str, path: &Path, error: io::Error) -> Diagnostic {
    let diagnostic = failed(act, path, &error);
    match error.kind() {
        ErrorKind::PermissionDenied => diagnostic.hint("run this as root or as the daemon's user"),
        _ => diagnostic,
    }
}

pub fn pki_dir(config: &Config) -> PathBuf {
    let usual = || config.under_root(format!("/etc/salt/pki/{}", config.role().name()));
    config.path("pki_dir").unwrap_or_else(usual)
}

pub fn read(path: &Path) -> Result<Option<String>, Diagnostic> {
    let bytes = if_present(fs::read(path)).map_err(|error| io_failed("read", path, error))?;
    Ok(bytes.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()))
}

pub fn remove(path: &Path) -> Result<bool, Diagnostic> {
    let removed = if_present(fs::remove_file(path));
    let removed = removed.map_err(|error| io_failed("remove", path, error))?;
    Ok(removed.map(|()| sync_name(path)).transpose()?.is_some())
}

/// Makes a folder if it is missing. Those above it are shared with other users' files.
pub fn make_folder(path: &Path) -> Result<(), Diagnostic> {
    let made = (path.parent().map_or(Ok(()), fs::create_dir_all))
        .and_then(|()| DirBuilder::new().mode(0o700).create(path))
        .and_then(|()| File::options().read(true).custom_flags(nix::libc::O_NOFOLLOW).open(path));
    match made {
        Ok(folder) => {
            inherit_owner(&folder, path);
            sync_name(path)?;
        }
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
        Err(error) => return Err(io_failed("create", path, error)),
    }
    Ok(())
}

/// Takes away what everybody may do with a file or folder that was made by other means.
pub fn hide_from_others(path: &Path) {
    if let Ok(mode) = fs::metadata(path).map(|metadata| metadata.mode())
        && mode & 0o007 != 0
        && let Err(error) = fs::set_permissions(path, Permissions::from_mode(mode & 0o7770))
    {
        tracing::warn!("{} is open to every user, and stays so: {error}", path.display());
    }
}

/// What root makes in a daemon's folder must stay usable by the daemon. Only root can do this.
fn inherit_owner(made: &File, path: &Path) {
    if let Some(Ok(folder)) = path.parent().map(fs::metadata)
        && folder.uid() != 0
    {
        _ = fchown(made, Some(folder.uid()), Some(folder.gid()));
    }
}

/// A hidden file of mode 0600 beside `path`.
fn draft(path: &Path, content: &[u8]) -> io::Result<Draft> {
    let mut draft = Draft::of(path)?;
    draft.write_all(content)?;
    inherit_owner(draft.file(), path);
    Ok(draft)
}

pub fn write(path: &Path, content: &[u8]) -> Result<(), Diagnostic> {
    draft(path, content)
        .and_then(|draft| draft.replace())
        .map_err(|error| io_failed("write", path, error))
}

/// For a file that does no harm if a power cut empties it.
pub fn write_unsynced(path: &Path, content: &[u8]) -> Result<(), Diagnostic> {
    draft(path, content)
        .and_then(|draft| draft.replace_unsynced())
        .map_err(|error| io_failed("write", path, error))
}

/// Has the coming or going of `path` outlast a power cut.
pub fn sync_name(path: &Path) -> Result<(), Diagnostic> {
    let folder = disk::folder_of(path);
    disk::sync_folder(folder).map_err(|error| io_failed("sync", folder, error))
}

/// Writes a read-only file through to the disk. Returns false if the name is taken.
pub fn write_once(path: &Path, content: &[u8]) -> Result<bool, Diagnostic> {
    let written = draft(path, content).and_then(|file| {
        file.file().set_permissions(Permissions::from_mode(0o400))?;
        file.create()
    });
    match written {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
        Err(error) => Err(io_failed("write", path, error)),
    }
}
