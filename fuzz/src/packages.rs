//! What a package brings.

use std::io::Write;

use bzip2::Compression;
use bzip2::write::BzEncoder;
use saltern_core::manifest::{self, Manifest};
use saltern_core::permissions::{Consent, Places};
use tar::{EntryType, Header};

pub fn formula(input: &[u8]) {
    _ = saltern_spm::check_formula(input);
}

/// A manifest with what the operator is shown of it, or a component that holds one.
pub fn manifest(input: &[u8]) {
    _ = manifest::inspect(input);
    if let Ok(Ok(manifest)) = str::from_utf8(input).map(Manifest::parse) {
        let permissions = &manifest.permissions;
        Consent::new(permissions, &|_, _| Some(permissions.clone()), &Places::new([]));
    }
}

/// Checksums would stop any changed archive at the door, so the input describes one: entries with
/// a line of `===` between them, each a line with its type's letter and its path, then its
/// content or the link's target.
pub fn archive(input: &[u8]) {
    let mut tar = Vec::new();
    for entry in String::from_utf8_lossy(input).split("\n===\n") {
        let (head, body) = entry.split_once('\n').unwrap_or((entry, ""));
        let Some((&letter, path)) = head.as_bytes().split_first() else { continue };
        let (mut header, kind) = (Header::new_gnu(), EntryType::new(letter));
        let is_link = kind.is_symlink() || kind.is_hard_link();
        let (target, content) = if is_link { (body, "") } else { ("", body) };
        let fields = header.as_old_mut();
        fields.name.iter_mut().zip(path).for_each(|(place, byte)| *place = *byte);
        fields.linkname.iter_mut().zip(target.bytes()).for_each(|(place, byte)| *place = byte);
        header.set_entry_type(kind);
        header.set_mode(0o644);
        header.set_size(content.len() as u64);
        header.set_cksum();
        tar.extend(header.as_bytes().iter().chain(content.as_bytes()));
        tar.resize(tar.len().next_multiple_of(512), 0);
    }
    let mut packed = BzEncoder::new(Vec::new(), Compression::fast());
    packed.write_all(&tar).expect("memory takes any write");
    _ = saltern_spm::check_archive(&packed.finish().expect("memory takes any write"));
}
