//! Reads the files that users write: config, states, pillar, templates and their kin.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use serde::de::DeserializeOwned;

/// The largest such file. A file that is only copied has no limit.
pub const MAX_BYTES: u64 = 128 << 20;

/// A file's text, less the byte order mark that some editors put first.
///
/// The error is of the kind `InvalidData` if the content is at fault. The caller names the file.
pub fn read(path: impl AsRef<Path>) -> io::Result<String> {
    let text = read_verbatim(path)?;
    Ok(text.strip_prefix('\u{feff}').map(String::from).unwrap_or(text))
}

/// As [`read`], with the mark, for a template whose output should keep it.
pub fn read_verbatim(path: impl AsRef<Path>) -> io::Result<String> {
    let file = File::open(path)?;
    let (size, mut bytes) = (file.metadata()?.len(), Vec::new());
    if size <= MAX_BYTES {
        // A pipe or a device tells no size.
        bytes.reserve_exact(size as usize);
        file.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    }
    if size.max(bytes.len() as u64) > MAX_BYTES {
        let message = format!("it is larger than {} MiB, the limit for text", MAX_BYTES >> 20);
        return Err(io::Error::new(ErrorKind::InvalidData, message));
    }
    String::from_utf8(bytes).map_err(|error| not_utf8(error.as_bytes(), error.utf8_error()))
}

/// As [`read`], for a file that is in memory.
pub fn decode(bytes: &[u8]) -> io::Result<&str> {
    let text = str::from_utf8(bytes).map_err(|error| not_utf8(bytes, error))?;
    Ok(text.strip_prefix('\u{feff}').unwrap_or(text))
}

/// Reads YAML that has a fixed form, such as a FORMULA, from whoever wrote it.
pub fn parse_yaml<T: DeserializeOwned>(bytes: &[u8]) -> io::Result<T> {
    let text = decode(bytes)?;
    saltern_yaml::screen(text).map_err(|error| io::Error::new(ErrorKind::InvalidData, error))?;
    serde_yaml::from_str(text).map_err(|error| io::Error::new(ErrorKind::InvalidData, error))
}

fn not_utf8(bytes: &[u8], error: std::str::Utf8Error) -> io::Error {
    let line = bytes[..error.valid_up_to()].split(|&byte| byte == b'\n').count();
    let message = format!("line {line} is not valid UTF-8\nhint: save the file as UTF-8");
    io::Error::new(ErrorKind::InvalidData, message)
}
