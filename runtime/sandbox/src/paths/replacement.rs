//! Replaces a file in one step: a reader sees the old content or the new, with its final mode and owner.

use std::fs::File;
use std::io::{self, Seek};
use std::os::fd::AsFd;
use std::path::Path;

use rustix::fs::{self, Mode, XattrFlags};
use rustix::io::Errno;
use saltern_core::disk::Draft;

use super::Place;
use super::operations::{OPEN, set_owner};
use crate::bindings::wit::files::{Attributes, FileKind};

/// These vouch for the old content, or give it powers that the new has not been granted.
const UNINHERITED_ATTRIBUTES: [&[u8]; 3] =
    [b"security.capability", b"security.ima", b"security.evm"];
const MAX_ATTRIBUTE_BYTES: usize = 64 << 10;

pub struct Replacement {
    place: Place,
    draft: Draft,
    is_in_place: bool,
    attributes: Attributes,
    replaces_file: bool,
}

impl Replacement {
    pub(crate) fn begin(
        place: Place,
        mut attributes: Attributes,
        umask: Option<u32>,
    ) -> io::Result<Self> {
        let existing = place.stat()?.filter(|found| found.kind != FileKind::Symlink);
        match &existing {
            Some(found) if found.kind == FileKind::File => {
                attributes.mode.get_or_insert(found.mode);
                attributes.uid.get_or_insert(found.uid);
                attributes.gid.get_or_insert(found.gid);
            }
            Some(found) if found.kind == FileKind::Directory => return Err(Errno::ISDIR.into()),
            Some(_) => return Err(io::Error::other("it is not a regular file")),
            None => attributes.mode = attributes.mode.or(umask.map(|umask| 0o666 & !umask)),
        }
        // With no mode asked for, the kernel works out the default from the umask and any ACL.
        let mode = if attributes.mode.is_some() { 0o600 } else { 0o666 };
        let (parent, name) = place.handle()?;
        let draft = Draft::in_folder(parent.try_clone_to_owned()?, name, mode)?;
        Ok(Self { place, draft, is_in_place: false, attributes, replaces_file: existing.is_some() })
    }

    pub(crate) fn path(&self) -> &Path {
        self.place.real_path()
    }

    pub(crate) fn file(&self) -> &File {
        self.draft.file()
    }

    pub(crate) fn commit(&mut self) -> io::Result<()> {
        set_owner(self.draft.file().as_fd(), self.attributes)?;
        if self.replaces_file {
            self.inherit_extended_attributes()?;
        }
        // After the owner, since changing that clears setuid.
        self.attributes
            .mode
            .map_or(Ok(()), |mode| fs::fchmod(self.draft.file(), Mode::from_raw_mode(mode)))?;
        if self.replaces_file {
            // A power cut must not leave an empty file where a good one was.
            self.draft.file().sync_all()?;
        }
        crate::replaced::note(self.path(), self.draft.file());
        match self.draft.replace_unsynced() {
            Ok(()) => self.is_in_place = true,
            Err(error) if error.kind() == io::ErrorKind::ResourceBusy => {
                self.overwrite_mount_point()?
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }

    /// Keeps ACLs and the SELinux label.
    fn inherit_extended_attributes(&self) -> io::Result<()> {
        let old = match self.place.open_with(OPEN, 0) {
            Ok(old) => old,
            // An old file that is gone, or that we may not read, has none to give.
            Err(error)
                if matches!(
                    error.kind(),
                    io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied
                ) =>
            {
                return Ok(());
            }
            Err(error) => return Err(error),
        };
        let mut names = Vec::with_capacity(MAX_ATTRIBUTE_BYTES);
        match fs::flistxattr(&old, rustix::buffer::spare_capacity(&mut names)) {
            Ok(_) | Err(Errno::NOTSUP) => {}
            Err(error) => return Err(error.into()),
        }
        for name in names
            .split(|byte| *byte == 0)
            .filter(|name| !name.is_empty() && !UNINHERITED_ATTRIBUTES.contains(name))
        {
            let mut value = Vec::with_capacity(MAX_ATTRIBUTE_BYTES);
            fs::fgetxattr(&old, name, rustix::buffer::spare_capacity(&mut value))?;
            match fs::fsetxattr(self.draft.file(), name, &value, XattrFlags::empty()) {
                // A file system mounted with one fixed label reports it and cannot store it.
                Ok(()) | Err(Errno::NOTSUP) => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }

    /// A file mounted on its own, as /etc/hosts is in a container, cannot be renamed over.
    fn overwrite_mount_point(&mut self) -> io::Result<()> {
        crate::replaced::forget(self.path());
        self.place.set_attributes(self.attributes)?;
        self.draft.file().rewind()?;
        io::copy(&mut self.draft.file(), &mut self.place.open_for_writing(false, None)?).map(drop)
    }
}

impl Drop for Replacement {
    fn drop(&mut self) {
        if !self.is_in_place {
            crate::replaced::forget(self.place.real_path());
        }
    }
}
