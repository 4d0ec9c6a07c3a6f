//! A package that has been read and checked, and is ready to be written.

use std::path::PathBuf;

use anyhow::Result;

use crate::contents::{Contents, Item, Member};
use crate::hooks::Hook;
use crate::package::{File, Package};
use crate::record::{FileRecord, Record, Source};
use crate::{archive, disk};

pub struct Arrival {
    pub record: Record,
    pub contents: Contents,
    pub hooks: Vec<Hook>,
}

impl Arrival {
    pub fn new(package: Package, source: Source, sha256: Option<String>) -> Self {
        let (formula, modules) = (package.formula.clone(), package.modules.clone());
        let (hooks, built_from) = (package.hooks.clone(), package.built_from());
        let item = |File { bytes, is_executable }| Item {
            bytes,
            mode: if is_executable { disk::EXECUTABLE } else { disk::PUBLIC },
        };
        let contents: Contents =
            package.into_placed_files().map(|(path, file)| (path, item(file))).collect();
        let files = contents.iter().map(|(path, item)| (path.clone(), FileRecord::of(item)));
        let record = Record {
            formula,
            modules,
            source,
            sha256,
            built_from,
            is_requested: true,
            files: files.collect(),
            folder: PathBuf::new(),
            shares_folder: false,
        };
        Self { record, contents, hooks }
    }

    /// Takes the bytes of the archive at `path`.
    pub fn of_file(path: &str, bytes: &[u8]) -> Result<Self> {
        let source = Source::UnsignedFile { path: std::path::absolute(path)? };
        Ok(Self::new(archive::read(bytes, path)?, source, Some(disk::sha256(bytes))))
    }

    pub fn member(&self) -> Member<'_> {
        (&self.record, Some(&self.contents))
    }
}
