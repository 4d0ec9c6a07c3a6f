//! The `.spm` file: a bzip2 tar with everything under one folder, as in Salt.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use bzip2::Compression;
use bzip2::read::MultiBzDecoder;
use bzip2::write::BzEncoder;
use tar::{EntryType, Header};

use crate::disk;
use crate::package::{self, Budget, File, Files, MAX_BYTES, Package};

/// Holds the format's version. Salt's own packages lack it, and are format 1.
const FORMAT_FILE: &str = ".spm-format";
/// Room for the headers and padding of the largest package.
pub const MAX_ARCHIVE_BYTES: u64 = MAX_BYTES + (64 << 20);
/// tar fills its last record, which is usually 10 KiB.
const MAX_PADDING_BYTES: u64 = 4 << 20;

/// The same package always gives the same bytes: no time, owner or umask gets in.
pub fn write(package: &Package) -> Result<Vec<u8>> {
    let mut tar = tar::Builder::new(BzEncoder::new(Vec::new(), Compression::best()));
    let format = File { bytes: format!("{}\n", disk::FORMAT).into(), is_executable: false };
    let files = package.files().iter().map(|(path, file)| (path.as_str(), file));
    for (path, file) in [(FORMAT_FILE, &format)].into_iter().chain(files) {
        let mut header = Header::new_gnu();
        header.set_entry_type(EntryType::Regular);
        header.set_size(file.bytes.len() as u64);
        header.set_mode(if file.is_executable { disk::EXECUTABLE } else { disk::PUBLIC });
        header.set_uid(0);
        header.set_gid(0);
        header.set_mtime(0);
        tar.append_data(&mut header, format!("{}/{path}", package.formula.name), &*file.bytes)?;
    }
    Ok(tar.into_inner()?.finish()?)
}

/// The bytes of an archive on disk.
pub fn load(path: &Path) -> Result<Vec<u8>> {
    let metadata = path.metadata().with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(metadata.is_file(), "{} is not a file", path.display());
    ensure!(metadata.len() <= MAX_ARCHIVE_BYTES, "{} is too large for a package", path.display());
    disk::read(path)
}

pub fn read(archive: &[u8], origin: impl std::fmt::Display) -> Result<Package> {
    unpack(archive)
        .and_then(Package::new)
        .with_context(|| format!("cannot use the package {origin}"))
}

fn unpack(archive: &[u8]) -> Result<Files> {
    let damaged = "it is not a whole bzip2 tar archive";
    let mut tar = tar::Archive::new(MultiBzDecoder::new(archive).take(MAX_ARCHIVE_BYTES));
    let (mut files, mut links, mut budget) = (Files::new(), Vec::new(), Budget::default());
    let mut only_top = None;
    for entry in tar.entries()? {
        let mut entry = entry.context(damaged)?;
        budget.spend(entry.size())?;
        let kind = entry.header().entry_type();
        if kind.is_pax_global_extensions() {
            continue;
        }
        let full = String::from_utf8(entry.path_bytes().into()).context("a path is not UTF-8")?;
        let full = full.trim_end_matches('/');
        package::check_path(full)?;
        let (top, path) = full.split_once('/').unwrap_or((full, ""));
        ensure!(
            only_top.get_or_insert_with(|| top.to_owned()) == top,
            "{full} is outside its folder"
        );
        match kind {
            EntryType::Directory => {}
            // Salt starts its archives with a stray copy of FORMULA, named like the folder.
            EntryType::Regular if path.is_empty() => {}
            EntryType::Regular => {
                let mut bytes = Vec::new();
                entry.read_to_end(&mut bytes).context(damaged)?;
                ensure!(bytes.len() as u64 == entry.size(), damaged);
                let is_executable = entry.header().mode()? & 0o100 != 0;
                // Salt packs a file again if `files` names both it and its folder.
                let is_clear = files.get(path).is_none_or(|earlier| earlier.bytes == bytes);
                ensure!(is_clear, "it has {path} twice");
                files.insert(path.into(), File { bytes, is_executable });
            }
            EntryType::Symlink | EntryType::Link => {
                let target = entry.link_name_bytes().unwrap_or_default();
                let from = if kind.is_symlink() { full } else { "" };
                let target = resolve(from, &String::from_utf8_lossy(&target), top);
                links.push((
                    path.to_owned(),
                    target.with_context(|| format!("the link {path} leads outside it"))?,
                ));
            }
            _ => bail!("{path} is not a file, a folder or a link"),
        }
    }
    // Only the end of the stream has its checksum.
    let mut rest = tar.into_inner().take(MAX_PADDING_BYTES);
    std::io::copy(&mut rest, &mut std::io::sink()).context(damaged)?;
    ensure!(rest.limit() > 0 && rest.get_ref().limit() > 0, "it goes on after its last file");
    if let Some(format) = files.remove(FORMAT_FILE) {
        let format = String::from_utf8_lossy(&format.bytes).trim().parse().context(FORMAT_FILE)?;
        disk::check_format(format, "it")?;
    }
    copy_links(&mut files, links, &mut budget)?;
    Ok(files)
}

/// The path below `top` that a link at `from` names.
fn resolve(from: &str, target: &str, top: &str) -> Option<String> {
    let mut names: Vec<_> = from.split('/').collect();
    names.pop();
    for name in target.split('/') {
        match name {
            "" | "." => {}
            ".." => drop(names.pop()?),
            _ => names.push(name),
        }
    }
    (!target.starts_with('/') && names.first() == Some(&top)).then(|| names[1..].join("/"))
}

/// Turns links into copies, so that nothing installed is a link.
fn copy_links(
    files: &mut Files,
    mut links: Vec<(String, String)>,
    budget: &mut Budget,
) -> Result<()> {
    const MAX_CHAIN: usize = 8;
    if links.is_empty() {
        return Ok(());
    }
    let formula = package::formula_of(files)?;
    links.retain(|(link, _)| package::destination(&formula, link).is_some());
    for _ in 0..MAX_CHAIN {
        // A link waits for the links that it leads to, or that lie in the folder it leads to.
        let pending: std::collections::BTreeSet<_> =
            links.iter().map(|(link, _)| link.clone()).collect();
        let (waiting, ready): (Vec<_>, Vec<_>) = links.into_iter().partition(|(_, target)| {
            pending.contains(target) || pending.range(below(target)).next().is_some()
        });
        for (link, target) in ready {
            let mut copies = Vec::new();
            for (path, file) in
                files.get_key_value(&target).into_iter().chain(files.range(below(&target)))
            {
                budget.spend(file.bytes.len() as u64)?;
                copies.push((format!("{link}{}", &path[target.len()..]), file.clone()));
            }
            ensure!(!copies.is_empty(), "the link {link} leads to no file of the package");
            for (path, file) in copies {
                ensure!(files.insert(path.clone(), file).is_none(), "it has {path} twice");
            }
        }
        links = waiting;
    }
    links.first().map_or(Ok(()), |(link, _)| bail!("the link {link} leads round in a circle"))
}

/// All paths inside a folder: `0` is the character after `/`.
fn below(folder: &str) -> std::ops::Range<String> {
    format!("{folder}/")..format!("{folder}0")
}
