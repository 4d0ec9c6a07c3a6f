//! The files of a package's folder, in memory.

use std::collections::{BTreeMap, HashSet};
use std::fs::{File, Permissions};
use std::io::{Read, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::Path;

use anyhow::{Context, Result};

use crate::disk;
use crate::paths::{PILLAR, STATES};
use crate::record::Record;

/// Regular files, by plain paths inside the folder.
pub type Contents = BTreeMap<String, Item>;

/// A package of some set, with its contents if they are yet to be written.
pub type Member<'a> = (&'a Record, Option<&'a Contents>);

#[derive(PartialEq)]
pub struct Item {
    pub bytes: Vec<u8>,
    pub mode: u32,
}

impl Item {
    /// Nothing, unless the path leads to a regular file.
    pub fn read(path: &Path) -> Result<Option<Self>> {
        let read = || -> std::io::Result<Self> {
            let (mut file, mut bytes) = (File::open(path)?, Vec::new());
            file.read_to_end(&mut bytes)?;
            Ok(Self { bytes, mode: file.metadata()?.permissions().mode() & 0o777 })
        };
        let item = path.is_file().then(read).transpose();
        item.with_context(|| format!("cannot read {}", path.display()))
    }
}

/// Fills a new folder. The caller syncs.
pub fn write(contents: &Contents, folder: &Path) -> Result<()> {
    for root in [STATES, PILLAR] {
        disk::create_folder(&folder.join(root))?;
    }
    let mut made = HashSet::new();
    for (path, Item { bytes, mode }) in contents {
        if let Some((parent, _)) = path.rsplit_once('/').filter(|(parent, _)| made.insert(*parent))
        {
            disk::create_folder(&folder.join(parent))?;
        }
        let mut file =
            File::options().write(true).create_new(true).mode(*mode).open(folder.join(path))?;
        file.write_all(bytes)?;
        file.set_permissions(Permissions::from_mode(*mode))?;
    }
    Ok(())
}
