//! The `user` and `group` of `archive.extracted`.

use salt::fs::{self, Attributes, FileKind};
use salt::prelude::*;
use salt::{accounts, job};

pub struct Ownership {
    pub uid: Option<u32>,
    gid: Option<u32>,
    /// In a dry run, an earlier state may be yet to make the account.
    awaits_account: bool,
}

impl Ownership {
    pub fn resolve(user: Option<&str>, group: Option<&str>) -> Result<Self> {
        let mut awaits_account = false;
        let mut id = |kind, name: Option<&str>, find: fn(&str) -> Result<Option<u32>>| {
            let Some(name) = name.filter(|name| !name.is_empty()) else { return Ok(None) };
            let id = find(name)?.or(name.parse().ok());
            ensure!(id.is_some() || job::is_dry_run(), "{kind} {name} does not exist");
            awaits_account |= id.is_none();
            Ok(id)
        };
        let uid = id("User", user, |name| Ok(accounts::user(name)?.map(|user| user.uid)))?;
        let gid = id("Group", group, |name| Ok(accounts::group(name)?.map(|group| group.gid)))?;
        Ok(Self { uid, gid, awaits_account })
    }

    pub fn is_given(&self) -> bool {
        self.uid.is_some() || self.gid.is_some() || self.awaits_account
    }

    /// Gives away a path and, if `is_deep`, all below it, following no link. True if that changes
    /// anything, or would outside a dry run.
    pub fn enforce(&self, path: &str, is_deep: bool) -> Result<bool> {
        let mut differs = self.awaits_account;
        let mut pending = vec![path.to_owned()];
        while let Some(path) = pending.pop() {
            let Some(found) = fs::symlink_metadata(&path)? else { continue };
            let uid = self.uid.filter(|uid| *uid != found.uid);
            let gid = self.gid.filter(|gid| *gid != found.gid);
            if uid.is_some() || gid.is_some() {
                differs = true;
                if !job::is_dry_run() {
                    fs::set_symlink_attributes(&path, Attributes { mode: None, uid, gid })?;
                }
            }
            if is_deep && found.kind == FileKind::Directory {
                let entries = fs::list_directory(&path)?;
                pending.extend(entries.iter().map(|entry| fs::join(&path, &entry.name)));
            }
        }
        Ok(differs)
    }
}
