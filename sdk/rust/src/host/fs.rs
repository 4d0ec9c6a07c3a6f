//! The machine's files, by absolute path. Looking needs `read` in the manifest, and changing `write`.

use crate::error::if_found;
use crate::wit::files;
pub use crate::wit::files::{Attributes, Entry, FileKind, Metadata, Usage};
use crate::{Context, ErrorKind, Reader, Result, system};

/// How much is passed to the host at once.
const PIECE_BYTES: usize = 1 << 20;

impl Attributes {
    /// Keeps what is there, or takes the system's defaults.
    pub const KEEP: Self = Self { mode: None, uid: None, gid: None };

    pub const fn mode(mode: u32) -> Self {
        Self { mode: Some(mode), ..Self::KEEP }
    }
}

/// What a path leads to, if anything.
pub fn metadata(path: &str) -> Result<Option<Metadata>> {
    Ok(files::stat(path, true)?)
}

/// As [`metadata`], but of a link itself.
pub fn symlink_metadata(path: &str) -> Result<Option<Metadata>> {
    Ok(files::stat(path, false)?)
}

pub fn exists(path: &str) -> Result<bool> {
    Ok(metadata(path)?.is_some())
}

pub fn is_file(path: &str) -> Result<bool> {
    Ok(metadata(path)?.is_some_and(|found| found.kind == FileKind::File))
}

pub fn is_directory(path: &str) -> Result<bool> {
    Ok(metadata(path)?.is_some_and(|found| found.kind == FileKind::Directory))
}

pub fn read(path: &str) -> Result<Vec<u8>> {
    Ok(files::read(path)?)
}

/// Fails on a file that is not UTF-8.
pub fn read_text(path: &str) -> Result<String> {
    String::from_utf8(read(path)?).context(format_args!("cannot read {path} as text"))
}

pub fn read_if_exists(path: &str) -> Result<Option<Vec<u8>>> {
    if_found(read(path))
}

pub fn read_text_if_exists(path: &str) -> Result<Option<String>> {
    if_found(read_text(path))
}

pub fn open(path: &str) -> Result<Reader> {
    Ok(Reader(files::open(path)?))
}

/// Sorted by name.
pub fn list_directory(path: &str) -> Result<Vec<Entry>> {
    Ok(files::list_directory(path)?)
}

pub fn read_link(path: &str) -> Result<String> {
    Ok(files::read_link(path)?)
}

/// The path with every link followed. Its end need not exist.
pub fn real_path(path: &str) -> Result<String> {
    Ok(files::real_path(path)?)
}

pub fn file_system_usage(path: &str) -> Result<Usage> {
    Ok(files::file_system_usage(path)?)
}

/// Creates or replaces a file in one step. An existing one keeps its mode and owner.
pub fn write(path: &str, contents: impl AsRef<[u8]>) -> Result<()> {
    write_with(path, contents, Attributes::KEEP)
}

pub fn write_with(path: &str, contents: impl AsRef<[u8]>, attributes: Attributes) -> Result<()> {
    let file = Replacement::new(path, attributes)?;
    file.write(contents.as_ref())?;
    file.commit()
}

/// Overwrites a file where it lies, as those in `/proc` and `/sys` need.
pub fn write_in_place(path: &str, contents: impl AsRef<[u8]>) -> Result<()> {
    Ok(files::write_in_place(path, contents.as_ref(), false)?)
}

pub fn append(path: &str, contents: impl AsRef<[u8]>) -> Result<()> {
    Ok(files::write_in_place(path, contents.as_ref(), true)?)
}

/// A file's new content, written in pieces and out of sight until it is committed.
#[must_use = "nothing changes until it is committed"]
pub struct Replacement(files::Replacement);

impl Replacement {
    /// If `path` is a link, this replaces the file that it leads to.
    pub fn new(path: &str, attributes: Attributes) -> Result<Self> {
        Ok(Self(files::replace(path, true, attributes)?))
    }

    /// If `path` is a link, this replaces the link.
    pub fn without_following(path: &str, attributes: Attributes) -> Result<Self> {
        Ok(Self(files::replace(path, false, attributes)?))
    }

    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        Ok(bytes.chunks(PIECE_BYTES).try_for_each(|piece| self.0.write(piece))?)
    }

    /// The bytes do not pass through the module, so their size does not matter.
    pub fn copy_from(&self, source: &Reader) -> Result<()> {
        Ok(self.0.copy_from(&source.0)?)
    }

    pub fn commit(self) -> Result<()> {
        Ok(files::Replacement::commit(self.0)?)
    }
}

/// Fails if something is there, or the parent is not.
pub fn create_directory(path: &str, attributes: Attributes) -> Result<()> {
    Ok(files::create_directory(path, attributes)?)
}

/// Makes a directory and its missing parents, each with `attributes`.
pub fn create_directories(path: &str, attributes: Attributes) -> Result<()> {
    if is_directory(path)? {
        return Ok(());
    }
    if let Some(parent) = parent(path) {
        create_directories(parent, attributes)?;
    }
    match create_directory(path, attributes) {
        // A parallel state may have made it meanwhile.
        Err(error) if error.kind == ErrorKind::AlreadyExists && is_directory(path)? => Ok(()),
        other => other,
    }
}

/// Makes `path` a link to `target` in one step, in place of any file or link there.
pub fn create_symlink(path: &str, target: &str) -> Result<()> {
    Ok(files::create_symlink(path, target)?)
}

pub fn create_hard_link(path: &str, target: &str) -> Result<()> {
    Ok(files::create_hard_link(path, target)?)
}

/// Within one file system.
pub fn rename(path: &str, new_path: &str) -> Result<()> {
    Ok(files::rename(path, new_path)?)
}

/// Removes a file, a link or an empty directory.
pub fn remove(path: &str) -> Result<()> {
    Ok(files::remove(path)?)
}

/// Removes anything, with all below it. It follows no link and stops at a mounted file system.
pub fn remove_tree(path: &str) -> Result<()> {
    Ok(files::remove_tree(path)?)
}

pub fn set_attributes(path: &str, attributes: Attributes) -> Result<()> {
    Ok(files::set_attributes(path, true, attributes)?)
}

/// As [`set_attributes`], but of a link itself, which has an owner and no mode.
pub fn set_symlink_attributes(path: &str, attributes: Attributes) -> Result<()> {
    Ok(files::set_attributes(path, false, attributes)?)
}

/// In seconds since 1970.
pub fn set_times(path: &str, accessed: f64, modified: f64) -> Result<()> {
    Ok(files::set_times(path, accessed, modified)?)
}

/// A private directory that lasts between jobs, and that a dry run may write. Needs `write: [$cache]`.
pub fn cache_directory() -> Result<String> {
    Ok(files::cache_directory()?)
}

/// The directory that holds `path`, unless that is `/`.
pub fn parent(path: &str) -> Option<&str> {
    std::path::Path::new(path).parent()?.to_str()
}

/// `name` inside `directory`, or `name` alone if it is absolute.
pub fn join(directory: &str, name: &str) -> String {
    if name.starts_with('/') {
        name.into()
    } else {
        format!("{}/{name}", directory.trim_end_matches('/'))
    }
}

/// A directory with a random name, removed with its content when this is dropped.
pub struct TemporaryDirectory(String);

impl TemporaryDirectory {
    /// Unless `attributes` has a mode, only its owner can enter it.
    pub fn new_in(parent: &str, attributes: Attributes) -> Result<Self> {
        let suffix: String =
            system::random_bytes(8).iter().map(|byte| format!("{byte:02x}")).collect();
        let path = join(parent, &format!(".saltern-{suffix}"));
        create_directory(
            &path,
            Attributes { mode: attributes.mode.or(Some(0o700)), ..attributes },
        )?;
        Ok(Self(path))
    }

    pub fn path(&self) -> &str {
        &self.0
    }
}

impl Drop for TemporaryDirectory {
    fn drop(&mut self) {
        if let Err(error) = if_found(remove_tree(&self.0)) {
            crate::log!(Warning, "{error}");
        }
    }
}
