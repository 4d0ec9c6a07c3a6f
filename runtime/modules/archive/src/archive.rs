//! Reads the members of a tar or zip file, as they are stored and with nothing checked.

use std::io::{self, Read};

use salt::fs;
use salt::prelude::*;
use tar::EntryType;
use zip::ZipArchive;
use zip::read::HasZipMetadata;
use zip::result::ZipError;

use crate::decompress;
use crate::seekable::Seekable;

const MAX_LINK_BYTES: u64 = 4096;
const TAR_ENDINGS: [&str; 12] = [
    ".tar",
    ".tar.gz",
    ".tgz",
    ".tar.bz2",
    ".tbz2",
    ".tbz",
    ".tar.xz",
    ".txz",
    ".tar.lzma",
    ".tlz",
    ".tar.zst",
    ".tzst",
];

salt::choice! { pub enum Format { Tar = "tar", Zip = "zip" } }

impl Format {
    pub fn guess(file_name: &str) -> Option<Self> {
        let name = file_name.to_ascii_lowercase();
        if TAR_ENDINGS.iter().any(|ending| name.ends_with(ending)) {
            Some(Self::Tar)
        } else {
            name.ends_with(".zip").then_some(Self::Zip)
        }
    }
}

#[derive(Clone, PartialEq, Eq)]
pub enum Kind {
    Directory,
    File,
    Symlink(String),
    HardLink(String),
    /// A device or a FIFO.
    Special,
}

#[derive(Clone)]
pub struct Owner {
    pub user: Option<String>,
    pub group: Option<String>,
    pub uid: Option<u32>,
    pub gid: Option<u32>,
}

#[derive(Clone)]
pub struct Member {
    /// A directory's ends in `/`.
    pub name: String,
    pub kind: Kind,
    pub mode: Option<u32>,
    pub owner: Option<Owner>,
    pub modified: Option<u64>,
    pub is_encrypted: bool,
}

pub struct Archive<'a> {
    pub path: &'a str,
    pub format: Format,
    pub password: Option<&'a str>,
}

pub type Visitor<'a> = &'a mut dyn FnMut(Member, &mut dyn Read) -> Result<()>;

impl Archive<'_> {
    pub fn members(&self) -> Result<Vec<Member>> {
        let mut members = Vec::new();
        self.visit(&mut |member, _| {
            members.push(member);
            Ok(())
        })?;
        Ok(members)
    }

    /// Fails on damage or a wrong password that [`Self::members`] does not meet.
    pub fn check_content(&self) -> Result<()> {
        if self.format == Format::Tar {
            return Ok(());
        }
        self.visit(&mut |member, content| {
            ensure!(
                !member.is_encrypted || self.password.is_some(),
                "the archive is password-protected, but no password was specified\n\
                 hint: set the 'password' argument"
            );
            io::copy(content, &mut io::sink()).map(drop).context(&member.name)
        })
    }

    pub fn visit(&self, visitor: Visitor<'_>) -> Result<()> {
        match self.format {
            Format::Tar => self.visit_tar(visitor),
            Format::Zip => self.visit_zip(visitor),
        }
    }

    fn visit_tar(&self, visitor: Visitor<'_>) -> Result<()> {
        const UNREADABLE: &str = "it is damaged, or is not a tar archive";
        let unreadable = |error: io::Error| {
            if error.kind() == io::ErrorKind::OutOfMemory {
                return decompress::dictionary_too_large();
            }
            // The library's messages quote the header, which may be any bytes.
            let cause: String = error.to_string().chars().take(80).collect();
            Error::failed(format!("{UNREADABLE}: {}", cause.escape_default()))
        };
        let content = decompress::open(fs::open(self.path).context(UNREADABLE)?);
        let mut archive = tar::Archive::new(content.map_err(unreadable)?);
        for entry in archive.entries()? {
            let mut entry = entry.map_err(unreadable)?;
            let header = entry.header();
            let mut name = text(&entry.path_bytes())?;
            let target = || text(&entry.link_name_bytes().unwrap_or_default());
            let kind = match header.entry_type() {
                EntryType::XGlobalHeader => continue,
                EntryType::Directory => Kind::Directory,
                EntryType::Symlink => Kind::Symlink(target()?),
                EntryType::Link => Kind::HardLink(target()?),
                EntryType::Char | EntryType::Block | EntryType::Fifo => Kind::Special,
                _ if name.ends_with('/') => Kind::Directory,
                EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => Kind::File,
                _ => Kind::Special,
            };
            if kind == Kind::Directory && !name.ends_with('/') {
                name.push('/');
            }
            let owner = Some(Owner {
                user: header.username().ok().flatten().map(Into::into),
                group: header.groupname().ok().flatten().map(Into::into),
                uid: header.uid().ok().and_then(|id| id.try_into().ok()),
                gid: header.gid().ok().and_then(|id| id.try_into().ok()),
            });
            let (mode, modified) = (header.mode().ok(), header.mtime().ok());
            let mut extensions = entry.pax_extensions()?.into_iter().flatten().flatten();
            ensure!(
                !extensions.any(|extension| extension.key_bytes().starts_with(b"GNU.sparse.")),
                "{name:?} is a sparse file in the pax format, which is not supported"
            );
            visitor(Member { name, kind, mode, owner, modified, is_encrypted: false }, &mut entry)?;
        }
        // The checksum of a compressed stream is at its very end.
        io::copy(&mut archive.into_inner(), &mut io::sink()).map_err(unreadable)?;
        Ok(())
    }

    fn visit_zip(&self, visitor: Visitor<'_>) -> Result<()> {
        // Or else the library searches the whole file backwards.
        ensure!(fs::open(self.path)?.next_bytes(2)? == b"PK", "it is not a ZIP file");
        let mut archive = ZipArchive::new(Seekable::open(self.path)?)?;
        for index in 0..archive.len() {
            let entry = archive.by_index_raw(index)?;
            let (name, is_encrypted) = (entry.name().to_owned(), entry.encrypted());
            let attributes = entry.get_metadata().external_attributes;
            let mode = Some(attributes >> 16).filter(|mode| *mode != 0);
            drop(entry);
            let mut content: Box<dyn Read> = match self.password {
                _ if !is_encrypted => Box::new(archive.by_index(index).context(&name)?),
                None => Box::new(io::empty()),
                Some(password) => match archive.by_index_decrypt(index, password.as_bytes()) {
                    Err(ZipError::InvalidPassword) => bail!("the password is wrong"),
                    other => Box::new(other.context(&name)?),
                },
            };
            let kind = if name.ends_with('/') {
                Kind::Directory
            } else if mode.is_some_and(|mode| mode & 0o170_000 == 0o120_000) {
                let mut target = Vec::new();
                content.by_ref().take(MAX_LINK_BYTES).read_to_end(&mut target)?;
                Kind::Symlink(text(&target)?)
            } else {
                Kind::File
            };
            let member = Member { name, kind, mode, owner: None, modified: None, is_encrypted };
            visitor(member, &mut content)?;
        }
        Ok(())
    }
}

fn text(name: &[u8]) -> Result<String> {
    String::from_utf8(name.into())
        .map_err(|_| Error::failed(format!("the name \"{}\" is not UTF-8", name.escape_ascii())))
}

/// What is left of a member's name without its first `count` parts.
pub fn strip(name: &str, count: usize) -> Option<&str> {
    name.splitn(count.saturating_add(1), '/').nth(count).filter(|rest| !rest.is_empty())
}
