//! The files that name package repositories, for `pkg` and `pkgrepo`. An edit leaves the bytes of
//! everything else in a file as they are. Nothing here runs a package manager.

pub mod apt;
pub mod source;
pub mod yum;

use salt::prelude::*;
use salt::{fs, job};

#[derive(Clone, Copy, PartialEq)]
pub enum Family {
    Debian,
    RedHat,
}

pub fn family() -> Result<Family> {
    match job::grain::<Option<String>>("os_family")?.as_deref().unwrap_or("unknown") {
        "Debian" => Ok(Family::Debian),
        "RedHat" => Ok(Family::RedHat),
        other => bail!(
            "packages cannot be managed on the OS family {other}\nhint: Debian's and RedHat's are supported"
        ),
    }
}

/// The files with one of `endings` in a folder that need not exist.
fn files_in(folder: &str, endings: &[&str]) -> Result<Vec<String>> {
    let entries = if fs::is_directory(folder)? { fs::list_directory(folder)? } else { Vec::new() };
    let files = entries.iter().filter(|entry| {
        entry.kind != fs::FileKind::Directory && endings.iter().any(|end| entry.name.ends_with(end))
    });
    Ok(files.map(|entry| fs::join(folder, &entry.name)).collect())
}

/// A file's lines, each with an ending.
fn read_lines(path: &str) -> Result<Vec<Vec<u8>>> {
    let mut bytes = fs::read_if_exists(path)?.unwrap_or_default();
    if bytes.last().is_some_and(|last| *last != b'\n') {
        bytes.push(b'\n');
    }
    Ok(bytes.split_inclusive(|byte| *byte == b'\n').map(Into::into).collect())
}

fn text(line: &[u8]) -> String {
    String::from_utf8_lossy(line).trim_start_matches('\u{feff}').trim_end().into()
}
