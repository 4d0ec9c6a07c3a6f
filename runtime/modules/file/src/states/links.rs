//! `file.symlink` and `file.hardlink`.

use salt::fs::{self, FileKind, Metadata};
use salt::prelude::*;
use salt::{Verdict, job};

use crate::access::{self, Access, Owner};
use crate::path::{self, Path};
use crate::tree;

/// Keeps a symbolic link.
#[salt::function]
pub fn symlink(
    /// The link.
    name: Path,
    /// Where it points.
    target: String,
    /// Removes a file or a directory that is in the way, or at `backupname`.
    force: bool,
    /// Where to move what is in the way: an absolute path, or a name in the same directory.
    backupname: Option<String>,
    /// Makes the missing directories above the link.
    makedirs: bool,
    mut owner: Owner,
    /// The mode of those directories.
    mode: Option<Mode>,
    /// Replaces a file that is in the way. A link is always made in one step.
    atomic: bool,
    /// Keeps the owner and the group of an existing link, unless they are given.
    inherit_user_and_group: bool,
    /// Fails if `backupname` is on another file system.
    disallow_copy_and_unlink: bool,
    _ignored: Extra,
) -> Result<Outcome> {
    let name = name.absolute()?;
    if let Some(found) = fs::symlink_metadata(name)?
        .filter(|found| inherit_user_and_group && found.kind == FileKind::Symlink)
    {
        owner.user = owner.user.or(owner.owner.take()).or(Some(access::user_name(found.uid)?));
        owner.group = owner.group.or(Some(access::group_name(found.gid)?));
    }
    let access = link_access(owner.unchecked(mode)?)?;
    let backup = backupname.map(|backup| backup_path(name, backup)).transpose()?;
    if let Some(backup) = backup.as_deref().filter(|_| disallow_copy_and_unlink) {
        let device =
            |path| Ok::<_, Error>(fs::metadata(path::dirname(path))?.map(|found| found.device));
        ensure!(
            device(name)? == device(backup)?,
            "the backup {backup} is on another file system than {name}"
        );
    }
    Symlink { name, target: &target, access: &access, force, atomic, backup, makedirs }.apply()
}

/// A link always gets an owner and a group, and they must exist even in a dry run.
pub fn link_access(access: Access) -> Result<Access> {
    let access = access.with_default_accounts()?;
    let missing = access.missing("does not exist");
    ensure!(
        missing.is_empty(),
        "{}{}",
        missing.join(". "),
        if missing.len() > 1 { "." } else { "" }
    );
    Ok(access)
}

fn backup_path(name: &str, backup: String) -> Result<String> {
    ensure!(
        backup.starts_with('/') || !backup.is_empty() && !backup.contains('/'),
        "Backupname must be an absolute path or a file name: {backup}"
    );
    Ok(fs::join(path::dirname(&path::normalize(name)), &backup))
}

pub struct Symlink<'a> {
    pub name: &'a str,
    pub target: &'a str,
    /// Its mode is for the directories above.
    pub access: &'a Access,
    pub force: bool,
    pub atomic: bool,
    pub backup: Option<String>,
    pub makedirs: bool,
}

impl Symlink<'_> {
    pub fn apply(&self) -> Result<Outcome> {
        let Self { name, target, .. } = *self;
        let found = fs::symlink_metadata(name)?;
        let (changes, would) = match &found {
            None => (
                map! { "new" => name },
                format!(
                    "Symlink {name} to {target} is set for creation{}",
                    self.parent_forecast()?
                ),
            ),
            Some(found) if found.kind != FileKind::Symlink => {
                self.check_replaceable(found)?;
                let would = format!(
                    "The file or directory {name} is set for removal to make way for a new symlink targeting {target}"
                );
                (Map::new(), would)
            }
            Some(found) if path::normalize(&fs::read_link(name)?) == path::normalize(target) => {
                return self.apply_owner(found);
            }
            Some(_) => (
                map! { "change" => name },
                format!("Link {name} target is set to be changed to {target}"),
            ),
        };
        Change::new(changes)
            .would(would)
            .did(format!("Created new symlink {name} -> {target}"))
            .apply_with(|outcome| {
                outcome.changes = map! { "new" => name };
                match (found.map(|found| found.kind), &self.backup) {
                    (None, _) if self.makedirs => self.access.make_parents(name)?,
                    (None, _) => {
                        let parent = path::dirname(name);
                        ensure!(
                            fs::is_directory(parent)?,
                            "Directory {parent} for symlink is not present"
                        );
                    }
                    (Some(FileKind::Symlink), _) => {}
                    (Some(_), Some(backup)) => tree::displace(name, backup)?,
                    (Some(FileKind::Directory), None) => tree::remove(name)?,
                    (Some(_), None) => {}
                }
                fs::create_symlink(name, target)?;
                fs::set_symlink_attributes(name, self.access.attributes())
            })
    }

    fn parent_forecast(&self) -> Result<String> {
        let parent = path::dirname(self.name);
        Ok(match (fs::is_directory(parent)?, self.makedirs) {
            (true, _) => String::new(),
            (false, true) => format!("\n{parent} will be created"),
            (false, false) => format!("\nDirectory {parent} for symlink is not present"),
        })
    }

    fn check_replaceable(&self, found: &Metadata) -> Result<()> {
        let Self { name, target, force, atomic, .. } = *self;
        if let Some(backup) = &self.backup {
            ensure!(
                force || fs::symlink_metadata(backup)?.is_none(),
                "Symlink & backup dest exists and Force not set. {name} -> {target} - backup: {backup}"
            );
            return Ok(());
        }
        if force || atomic && found.kind != FileKind::Directory {
            let destination = fs::join(path::dirname(name), target);
            ensure!(
                !tree::is_within(name, &destination)?,
                "cannot replace {name}: that would remove the link's target"
            );
            return Ok(());
        }
        match found.kind {
            _ if job::is_dry_run() => bail!(
                "File or directory exists where the symlink {name} should be. Did you mean to use force?"
            ),
            FileKind::File => bail!("File exists where the symlink {name} should be"),
            FileKind::Directory => bail!("Directory exists where the symlink {name} should be"),
            _ => bail!("File system entry exists where the symlink {name} should be"),
        }
    }

    fn apply_owner(&self, found: &Metadata) -> Result<Outcome> {
        let Self { name, access, .. } = *self;
        let owner = owner_label(access);
        if access.changes(found).is_empty() {
            return Ok(Outcome::unchanged(match job::is_dry_run() {
                true => format!("The symlink {name} is present"),
                false => format!("Symlink {name} is present and owned by {owner}"),
            }));
        }
        let old = format!("{}:{}", access::user_name(found.uid)?, access::group_name(found.gid)?);
        Change::new(map! { "ownership" => &old })
            .would(format!("The symlink {name} is present, but the ownership of the symlink would be changed from {old} to {owner}"))
            .did(format!("Set ownership of symlink {name} to {owner}"))
            .apply_with(|outcome| {
                outcome.changes = map! { "ownership" => &owner };
                fs::set_symlink_attributes(name, access.attributes())
            })
    }
}

fn owner_label(access: &Access) -> String {
    let accounts = [&access.user, &access.group].into_iter().flatten();
    accounts.map(|account| account.written.to_string()).collect::<Vec<_>>().join(":")
}

/// Keeps a hard link.
#[salt::function]
pub fn hardlink(
    /// The link.
    name: Path,
    /// The file that it is another name of.
    target: Path,
    /// Replaces a file that is in the way.
    force: bool,
    /// Makes the missing directories above the link, with `user`, `group` and `dir_mode`.
    makedirs: bool,
    owner: Owner,
    /// The mode of those directories.
    dir_mode: Option<Mode>,
    _ignored: Extra,
) -> Result<Outcome> {
    let access = link_access(owner.unchecked(dir_mode)?)?;
    let name = name.absolute()?;
    ensure!(target.starts_with('/'), "Specified target {target} is not an absolute path");
    let original = fs::symlink_metadata(&target)?
        .context(format_args!("Target {target} for hard link does not exist"))?;
    ensure!(original.kind != FileKind::Directory, "Unable to hard link from directory {target}");
    let found = fs::symlink_metadata(name)?;
    let (key, would, did) = match &found {
        None => (
            "new",
            format!("Hard link {name} to {target} is set for creation"),
            format!("Created new hard link {name} -> {target}"),
        ),
        Some(found) if found.kind == FileKind::Directory => {
            bail!("Unable to hard link to directory {name}")
        }
        Some(found) if (found.device, found.inode) == (original.device, original.inode) => {
            return Ok(Outcome::unchanged(match job::is_dry_run() {
                true => format!("The hard link {name} is presently targetting {target}"),
                false => format!("Target of hard link {name} is already pointing to {target}"),
            }));
        }
        Some(found) if found.links > 1 => (
            "change",
            format!("Link {name} target is set to be changed to {target}"),
            format!("Set target of hard link {name} -> {target}"),
        ),
        Some(_) => {
            ensure!(force, "File exists where the hard link {name} should be");
            let would = format!(
                "The file or directory {name} is set for removal to make way for a new hard link targeting {target}"
            );
            ("new", would, format!("Created new hard link {name} -> {target}"))
        }
    };
    let mut outcome = Change::new(map! { key => name }).would(would).did(did).apply(|| {
        let parent = path::dirname(name);
        if makedirs {
            access.make_parents(name)?;
        }
        ensure!(fs::is_directory(parent)?, "Directory {parent} for hard link is not present");
        // Made aside, so that a failure leaves what was there.
        let staging = fs::TemporaryDirectory::new_in(parent, fs::Attributes::KEEP)?;
        let staged = fs::join(staging.path(), "link");
        fs::create_hard_link(&staged, &target)?;
        fs::rename(&staged, name)
    })?;
    if outcome.verdict == Verdict::Succeeded {
        let forced = found
            .filter(|found| found.links == 1)
            .map(|_| ("forced", "File for hard link was forcibly replaced"));
        outcome.changes = forced.into_iter().chain([("new", name)]).collect();
    }
    Ok(outcome)
}
