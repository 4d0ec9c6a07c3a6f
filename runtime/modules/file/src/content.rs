//! What a file should hold. One that is large is never in the module whole.

use salt::fs::{self, Attributes, Metadata, Replacement};
use salt::prelude::*;
use salt::{Reader, job};
use salt_fetch::Source;

use crate::diff;

/// How much of a large file is compared at a time.
const PIECE_BYTES: u32 = 256 << 10;
const MAX_DIFFED_BYTES: u64 = 4 << 20;
/// How much of a file decides whether it is text.
const SAMPLE_BYTES: usize = 512;
pub const PRIVATE: &str = "<diff withheld: the file is private; show_changes=True shows it>";

pub enum Content {
    Bytes(Vec<u8>),
    /// A file on this machine or in the file roots.
    Stored {
        source: Source,
        size: u64,
    },
}

impl Content {
    pub fn of_file(path: &str, found: &Metadata) -> Self {
        Self::Stored { source: Source::Local(path.into()), size: found.size }
    }

    fn size(&self) -> u64 {
        match self {
            Self::Bytes(bytes) => bytes.len() as u64,
            Self::Stored { size, .. } => *size,
        }
    }

    pub fn with_bytes<T>(&self, read: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
        match self {
            Self::Bytes(bytes) => read(bytes),
            Self::Stored { source: Source::Local(path), .. } => read(&fs::read(path)?),
            Self::Stored { source, .. } => read(&open(source)?.into_bytes()?),
        }
    }

    /// Whether the file at `path`, which was `found` there, holds this.
    pub fn is_in(&self, path: &str, found: &Metadata) -> Result<bool> {
        // Files in /proc and /sys state a size that is not theirs.
        if self.size() != found.size && !is_kernel_file(path) {
            return Ok(false);
        }
        let (source, file) = match self {
            Self::Stored { source, size } if *size > PIECE_BYTES.into() => {
                (open(source)?, fs::open(path)?)
            }
            Self::Bytes(bytes) if bytes.len() > PIECE_BYTES as usize => {
                return holds(&fs::open(path)?, bytes.chunks(PIECE_BYTES as usize).map(Ok));
            }
            _ => return self.with_bytes(|bytes| Ok(are_equal(&fs::read(path)?, bytes))),
        };
        let pieces = std::iter::repeat_with(|| source.next_bytes(PIECE_BYTES));
        holds(&file, pieces.take_while(|piece| !piece.as_ref().is_ok_and(Vec::is_empty)))
    }

    /// With `follow`, a link at `path` stays and the file that it leads to is replaced.
    pub fn write(&self, path: &str, follow: bool, attributes: Attributes) -> Result<()> {
        if is_kernel_file(path) {
            return self.with_bytes(|bytes| fs::write_in_place(path, bytes));
        }
        let begin = if follow { Replacement::new } else { Replacement::without_following };
        let file = begin(path, attributes)?;
        match self {
            Self::Bytes(bytes) => file.write(bytes)?,
            Self::Stored { source, .. } => file.copy_from(&open(source)?)?,
        }
        file.commit()
    }

    pub fn is_binary(&self) -> Result<bool> {
        Ok(match self {
            Self::Bytes(bytes) => looks_binary(bytes),
            Self::Stored { source, .. } => {
                looks_binary(&open(source)?.next_bytes(SAMPLE_BYTES as u32)?)
            }
        })
    }

    /// How this differs from `old`, for a state's changes.
    pub fn difference_from(&self, old: &Self, secrecy: Secrecy) -> Result<String> {
        if let Some(placeholder) = secrecy.placeholder()? {
            return Ok(placeholder.into());
        }
        let summary = match (old.is_binary()?, self.is_binary()?) {
            (true, true) => "Replace binary file",
            (true, false) => "Replace binary file with text file",
            (false, true) => "Replace text file with binary file",
            _ if old.size().max(self.size()) > MAX_DIFFED_BYTES => "Replace large file",
            _ => return Ok(diff::unified(&old.shown()?, &self.shown()?)),
        };
        Ok(summary.into())
    }

    fn shown(&self) -> Result<String> {
        self.with_bytes(|bytes| Ok(String::from_utf8_lossy(bytes).into()))
    }
}

/// Whether a diff may be shown.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Secrecy {
    Shown,
    Hidden,
    /// The content is a pillar value.
    Pillar,
    /// Only its owner may read the file.
    Private,
}

impl Secrecy {
    /// `modes` are those that the file has or gets.
    pub fn of(show_changes: Option<bool>, modes: impl IntoIterator<Item = u32>) -> Self {
        match show_changes {
            Some(false) => Self::Hidden,
            None if modes.into_iter().any(|mode| mode & 0o044 == 0) => Self::Private,
            _ => Self::Shown,
        }
    }

    /// What stands in place of the diff, if anything does.
    pub fn placeholder(self) -> Result<Option<&'static str>> {
        Ok(match self {
            _ if job::config("obfuscate_templates")? => Some("<Obfuscated Template>"),
            Self::Hidden => Some("<show_changes=False>"),
            Self::Pillar => Some("<contents_pillar>"),
            Self::Private => Some(PRIVATE),
            Self::Shown => None,
        })
    }
}

fn open(source: &Source) -> Result<Reader> {
    source.open(true)
}

/// Whether `file` is these pieces and no more. It is read only up to the first difference.
fn holds(file: &Reader, pieces: impl Iterator<Item = Result<impl AsRef<[u8]>>>) -> Result<bool> {
    for piece in pieces {
        let piece = piece?;
        if !are_equal(&file.next_bytes(piece.as_ref().len() as u32)?, piece.as_ref()) {
            return Ok(false);
        }
    }
    Ok(file.next_bytes(1)?.is_empty())
}

/// WebAssembly's `==` goes byte by byte, which is slower than the disk.
fn are_equal(a: &[u8], b: &[u8]) -> bool {
    let ((a, rest_of_a), (b, rest_of_b)) = (a.as_chunks(), b.as_chunks());
    let is_same =
        |(a, b): (&[u8; 16], &[u8; 16])| u128::from_ne_bytes(*a) == u128::from_ne_bytes(*b);
    a.len() == b.len() && a.iter().zip(b).all(is_same) && rest_of_a == rest_of_b
}

/// Such a file can be written but not replaced.
pub fn is_kernel_file(path: &str) -> bool {
    path.starts_with("/proc/") || path.starts_with("/sys/")
}

/// Salt's rule: a NUL near the start, or over 30% of bytes that are not printable.
pub fn looks_binary(bytes: &[u8]) -> bool {
    let sample = &bytes[..bytes.len().min(SAMPLE_BYTES)];
    let is_utf8 = str::from_utf8(sample).err().is_none_or(|error| error.error_len().is_none());
    let is_text = |byte: &&u8| {
        matches!(byte, b' '..=b'~' | b'\n' | b'\r' | b'\t' | 0x08 | 0x0c)
            || is_utf8 && **byte > 0x7f
    };
    sample.contains(&0)
        || (sample.len() - sample.iter().filter(is_text).count()) * 10 > sample.len() * 3
}
