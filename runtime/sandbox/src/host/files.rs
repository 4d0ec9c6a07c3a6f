use std::io::{self, Read, Write};
use std::path::{Component, Path, PathBuf};

use saltern_core::CallError;
use saltern_core::disk::create_private;
use saltern_core::permissions::{Capability, OWN_CACHE};
use wasmtime::component::Resource;

use super::{Call, Guest, Reader, Result, rehearsal};
use crate::bindings::Error;
use crate::bindings::wit::files::{
    Attributes, Entry, FileKind, Host, HostReplacement, Metadata, Usage,
};
use crate::paths::{Links, Place, Replacement};

const SETUID_OR_SETGID: u32 = 0o6000;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    /// Metadata alone.
    Look,
    Read,
    Write,
}

impl Guest {
    /// Finds where a path leads, and checks that the module may go there.
    pub(super) fn locate(&self, path: &str, follow: bool, access: Access) -> Result<Place> {
        let Call { grants, scope, .. } = self.current()?;
        if !path.starts_with('/') || path.contains('\0') {
            return Err(Error::invalid(format!("{path:?} is not an absolute path")));
        }
        let place = Place::find(
            path.as_ref(),
            Links { follow_last: follow, follow_foreign: access == Access::Look },
        );
        let real = place.real_path();
        let capabilities: &[_] = match access {
            Access::Write => &[Capability::Write],
            _ => &[Capability::Read, Capability::Write],
        };
        grants.check(capabilities, &real.display(), &|entry| {
            self.granted_paths.covers(entry, real)
        })?;
        if access == Access::Write && scope.dry_run && !self.is_only_in_cache(&place) {
            grants.check_change(scope, &format_args!("write {}", real.display()))?;
        }
        if access == Access::Write {
            crate::replaced::forget(real);
        }
        Ok(place)
    }

    /// A hard link made in an earlier run could give a file of the machine a name in the cache.
    fn is_only_in_cache(&self, place: &Place) -> bool {
        let is_shared = |found: Metadata| found.kind != FileKind::Directory && found.links > 1;
        self.granted_paths.covers(OWN_CACHE, place.real_path())
            && (self.module.is_builtin || !place.stat().ok().flatten().is_some_and(is_shared))
    }

    /// Runs `operation` at `path`. `verb` completes "cannot".
    fn at<T>(
        &self,
        verb: &str,
        path: &str,
        follow: bool,
        access: Access,
        operation: impl FnOnce(Place) -> io::Result<T>,
    ) -> Result<T> {
        operation(self.locate(path, follow, access)?)
            .map_err(|error| Error::io(format_args!("{verb} {path}"), error))
    }

    fn may_write_anywhere(&self) -> bool {
        let covers_root = |entry: &str| self.granted_paths.covers(entry, "/".as_ref());
        self.current()
            .is_ok_and(|call| call.grants.check(&[Capability::Write], &"/", &covers_root).is_ok())
    }

    /// A setuid file of a module's own making would be a way out of its grants.
    fn check_mode(&self, place: &Place, mode: Option<u32>) -> Result<()> {
        if self.may_write_anywhere() {
            return Ok(());
        }
        let existing = place.stat().ok().flatten();
        let is_directory = existing.as_ref().is_some_and(|found| found.kind == FileKind::Directory);
        if !is_directory
            && mode
                .or(existing.map(|found| found.mode))
                .is_some_and(|mode| mode & SETUID_OR_SETGID != 0)
        {
            return Err(self.needs_whole_machine(format_args!(
                "write the setuid or setgid file {}",
                place.real_path().display()
            )));
        }
        Ok(())
    }

    /// Grants follow links, so a link that led out of this module's paths would widen a grant at its
    /// place. With no `..`, the link cannot be made to lead elsewhere by moving it.
    fn check_link_target(&self, link: &Place, target: &str) -> Result<()> {
        if self.may_write_anywhere() {
            return Ok(());
        }
        if Path::new(target).components().any(|part| part == Component::ParentDir) {
            return Err(self.needs_whole_machine(format_args!(
                "make a link with `..` in its target, {target}"
            )));
        }
        let destination = link.real_path().parent().unwrap_or("/".as_ref()).join(target);
        self.locate(&destination.to_string_lossy(), true, Access::Write).map(drop)
    }

    fn needs_whole_machine(&self, act: std::fmt::Arguments<'_>) -> Error {
        let module = &self.module.manifest().name;
        CallError::denied(format!(
            "module '{module}' may not {act}\nhint: that needs `write: [\"/\"]` in its manifest"
        ))
        .into()
    }

    /// Checks a second name for what is at `existing`, which for a link is like making a new one.
    fn locate_new_name(&self, existing: &Place, new_path: &str) -> Result<Place> {
        let new = self.locate(new_path, false, Access::Write)?;
        if let Ok(target) = existing.read_link() {
            self.check_link_target(&new, &target)?;
        }
        Ok(new)
    }

    /// Where a program may start. Many take code from their folder, as git does from `.git/config`,
    /// so a fixed command in a folder that the module fills would be any command.
    pub(super) fn locate_working_directory(&self, path: &str) -> Result<PathBuf> {
        let real = self.locate(path, true, Access::Read)?.into_real_path();
        let grants = &self.current()?.grants;
        let overlaps = |entry: &str| {
            self.granted_paths.covers(entry, &real) || self.granted_paths.lies_in(entry, &real)
        };
        let is_confined =
            !self.module.is_builtin && !self.may_write_anywhere() && !grants.has_open_command();
        if is_confined
            && real.parent().is_some()
            && grants.check(&[Capability::Write], &"", &overlaps).is_ok()
        {
            return Err(self.needs_whole_machine(format_args!(
                "start a program in {}, where it can write",
                real.display()
            )));
        }
        Ok(rehearsal::on_disk(&real).into())
    }

    fn umask(&self) -> Option<u32> {
        self.call.as_ref()?.scope.umask
    }
}

impl Host for Guest {
    fn stat(&mut self, path: String, follow: bool) -> Result<Option<Metadata>> {
        self.at("look at", &path, follow, Access::Look, Place::into_stat)
    }

    fn read(&mut self, path: String) -> Result<Vec<u8>> {
        let limit = self.module.limits.reply_bytes() as u64;
        self.at("read", &path, true, Access::Read, |place| {
            let (file, size) = place.open()?;
            let mut bytes = Vec::with_capacity(size.min(limit) as usize + 1);
            if size > limit || file.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
                return Err(io::Error::other(format!(
                    "it is larger than {} MB\nhint: the limit is `reply_mb` under `module_limits` in the config",
                    limit >> 20
                )));
            }
            Ok(bytes)
        })
    }

    fn open(&mut self, path: String) -> Result<Resource<Reader>> {
        let (file, _) = self.at("read", &path, true, Access::Read, |place| place.open())?;
        Ok(self.resources.push(Reader::file(path, file))?)
    }

    fn list_directory(&mut self, path: String) -> Result<Vec<Entry>> {
        self.at("list", &path, true, Access::Read, |place| place.list())
    }

    fn read_link(&mut self, path: String) -> Result<String> {
        self.at("read the link", &path, false, Access::Read, |place| place.read_link())
    }

    fn real_path(&mut self, path: String) -> Result<String> {
        self.at("resolve", &path, true, Access::Read, |place| {
            Ok(place.checked_real_path()?.to_string_lossy().into())
        })
    }

    fn file_system_usage(&mut self, path: String) -> Result<Usage> {
        self.at("measure", &path, true, Access::Look, |place| place.usage())
    }

    fn replace(
        &mut self,
        path: String,
        follow: bool,
        attributes: Attributes,
    ) -> Result<Resource<Replacement>> {
        let place = self.locate(&path, follow, Access::Write)?;
        self.check_mode(&place, attributes.mode)?;
        let replacement = Replacement::begin(place, attributes, self.umask())
            .map_err(|error| Error::io(format_args!("write {path}"), error))?;
        Ok(self.resources.push(replacement)?)
    }

    fn write_in_place(&mut self, path: String, bytes: Vec<u8>, append: bool) -> Result<()> {
        let place = self.locate(&path, true, Access::Write)?;
        self.check_mode(&place, None)?;
        let written = place
            .open_for_writing(append, self.umask())
            .and_then(|mut file| file.write_all(&bytes));
        written.map_err(|error| Error::io(format_args!("write {path}"), error))
    }

    fn create_directory(&mut self, path: String, attributes: Attributes) -> Result<()> {
        self.at("create the directory", &path, false, Access::Write, |place| {
            place.create_directory(attributes, self.umask())
        })
    }

    fn create_symlink(&mut self, path: String, target: String) -> Result<()> {
        let place = self.locate(&path, false, Access::Write)?;
        self.check_link_target(&place, &target)?;
        place
            .create_symlink(&target)
            .map_err(|error| Error::io(format_args!("create the link {path}"), error))
    }

    fn create_hard_link(&mut self, path: String, target: String) -> Result<()> {
        let existing = self.locate(&target, false, Access::Write)?;
        let new = self.locate_new_name(&existing, &path)?;
        existing
            .link_as(&new)
            .map_err(|error| Error::io(format_args!("link {path} to {target}"), error))
    }

    fn rename(&mut self, path: String, new_path: String) -> Result<()> {
        let existing = self.locate(&path, false, Access::Write)?;
        let new = self.locate_new_name(&existing, &new_path)?;
        existing
            .rename_to(&new)
            .map_err(|error| Error::io(format_args!("rename {path} to {new_path}"), error))
    }

    fn remove(&mut self, path: String) -> Result<()> {
        self.at("remove", &path, false, Access::Write, |place| place.remove())
    }

    fn remove_tree(&mut self, path: String) -> Result<()> {
        self.at("remove", &path, false, Access::Write, |place| place.remove_tree())
    }

    fn set_attributes(&mut self, path: String, follow: bool, attributes: Attributes) -> Result<()> {
        let place = self.locate(&path, follow, Access::Write)?;
        self.check_mode(&place, attributes.mode)?;
        place
            .set_attributes(attributes)
            .map_err(|error| Error::io(format_args!("set the mode or owner of {path}"), error))
    }

    fn set_times(&mut self, path: String, accessed: f64, modified: f64) -> Result<()> {
        self.at("set the times of", &path, true, Access::Write, |place| {
            place.set_times(accessed, modified)
        })
    }

    fn cache_directory(&mut self) -> Result<String> {
        let cache = self.granted_paths.own_cache();
        self.current()?.grants.check(&[Capability::Write], &OWN_CACHE, &|entry| {
            self.granted_paths.covers_own_cache(entry)
        })?;
        let created = rehearsal::resolved_on_disk(cache).and_then(create_private);
        created.map_err(|error| Error::io(format_args!("create {}", cache.display()), error))?;
        Ok(cache.to_string_lossy().into())
    }
}

impl Guest {
    /// A replacement may outlive the call that began it, and the next call may be a dry run.
    fn check_may_continue(&self, replacement: &Replacement) -> Result<()> {
        let Call { grants, scope, .. } = self.current()?;
        if scope.dry_run && !self.granted_paths.covers(OWN_CACHE, replacement.path()) {
            grants.check_change(scope, &format_args!("write {}", replacement.path().display()))?;
        }
        Ok(())
    }
}

impl HostReplacement for Guest {
    fn write(&mut self, replacement: Resource<Replacement>, bytes: Vec<u8>) -> Result<()> {
        let replacement = self.resources.get(&replacement)?;
        self.check_may_continue(replacement)?;
        replacement.file().write_all(&bytes).map_err(|error| {
            Error::io(format_args!("write {}", replacement.path().display()), error)
        })
    }

    fn copy_from(
        &mut self,
        replacement: Resource<Replacement>,
        source: Resource<Reader>,
    ) -> Result<()> {
        let replacement = self.resources.get(&replacement)?;
        self.check_may_continue(replacement)?;
        let file = replacement.file().try_clone().map_err(|error| {
            Error::io(format_args!("write {}", replacement.path().display()), error)
        })?;
        self.consume(&source, |source| source.copy_to(&file))
    }

    fn commit(&mut self, replacement: Resource<Replacement>) -> Result<()> {
        let mut replacement = self.resources.delete(replacement)?;
        self.check_may_continue(&replacement)?;
        replacement.commit().map_err(|error| {
            Error::io(format_args!("write {}", replacement.path().display()), error)
        })
    }

    fn drop(&mut self, replacement: Resource<Replacement>) -> wasmtime::Result<()> {
        Ok(self.resources.delete(replacement).map(drop)?)
    }
}
