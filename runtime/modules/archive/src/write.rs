//! Carries out a plan.

use std::collections::BTreeMap;
use std::io::Read;

use salt::fs::{self, Attributes, Replacement};
use salt::prelude::*;
use salt::{accounts, system};

use crate::archive::{Archive, Kind, Member};
use crate::decompress::BUFFER_BYTES;
use crate::options::Options;
use crate::plan::{Plan, ancestors};

/// `owner` is for the destination and its parents, where they are missing.
pub fn extract(
    archive: &Archive<'_>,
    plan: &Plan,
    options: &Options,
    owner: Attributes,
) -> Result<()> {
    let is_new = !fs::exists(&plan.root)?;
    fs::create_directories(&plan.root, owner)?;
    let mut stamps = Stamps::new(options);
    // A `./` member has no say over a destination such as /usr/local that was there before.
    let directories: BTreeMap<_, _> = (plan.placed.iter())
        .filter(|item| item.member.kind == Kind::Directory && (is_new || !item.path.is_empty()))
        .map(|item| (item.path.as_str(), &item.member))
        .collect();
    for path in plan.directories() {
        let mode = directories.get(path).and_then(|member| stamps.mode(member));
        let attributes =
            Attributes { mode: mode.map(|mode| mode & 0o755 | 0o700), ..Attributes::KEEP };
        fs::create_directories(&plan.absolute(path), attributes)?;
    }
    write_files(archive, plan, &mut stamps)?;
    // Links come after the files, so that no file is written through one.
    for item in &plan.placed {
        let (Kind::Symlink(target), path) = (&item.member.kind, plan.absolute(&item.path)) else {
            continue;
        };
        plan.check_inside(ancestors(&item.path).last().unwrap_or_default())?;
        if stamps.may_write(&path)? {
            fs::create_symlink(&path, target)?;
            let attributes = Attributes { mode: None, ..stamps.attributes(&item.member)? };
            fs::set_symlink_attributes(&path, attributes)?;
        }
    }
    // Directories come last, since one may be read-only and each write changes its time.
    for (path, member) in directories.into_iter().rev() {
        plan.check_inside(path)?;
        let path = plan.absolute(path);
        fs::set_attributes(&path, stamps.attributes(member)?)?;
        stamps.set_time(&path, member)?;
    }
    Ok(())
}

fn write_files(archive: &Archive<'_>, plan: &Plan, stamps: &mut Stamps<'_>) -> Result<()> {
    let mut pending = plan.placed.iter().peekable();
    let mut indices = 0..;
    let mut buffer = Vec::new();
    archive.visit(&mut |member, content| {
        let index = indices.next();
        let Some(item) = pending.next_if(|item| Some(item.index) == index) else { return Ok(()) };
        ensure!(member.name == item.member.name, "the archive changed while it was read");
        let path = plan.absolute(&item.path);
        match &item.member.kind {
            Kind::File if stamps.may_write(&path)? => {
                let file = Replacement::without_following(&path, stamps.attributes(&member)?)?;
                while content.take(BUFFER_BYTES as u64).read_to_end(&mut buffer)? > 0 {
                    file.write(&buffer)?;
                    buffer.clear();
                }
                file.commit()?;
                stamps.set_time(&path, &member)
            }
            Kind::HardLink(target) if *target != item.path && stamps.may_write(&path)? => {
                if fs::symlink_metadata(&path)?.is_some() {
                    fs::remove(&path)?;
                }
                fs::create_hard_link(&path, &plan.absolute(target))
            }
            _ => Ok(()),
        }
    })
}

/// The modes, owners and times that members get.
struct Stamps<'a> {
    options: &'a Options,
    keeps_owners: bool,
    now: f64,
    uids: BTreeMap<String, Option<u32>>,
    gids: BTreeMap<String, Option<u32>>,
}

impl<'a> Stamps<'a> {
    fn new(options: &'a Options) -> Self {
        let keeps_owners = accounts::own_ids().0 == 0 && !options.drops_owners;
        let (uids, gids) = Default::default();
        Self { options, keeps_owners, now: system::now(), uids, gids }
    }

    fn may_write(&self, path: &str) -> Result<bool> {
        Ok(!self.options.keeps_existing || fs::symlink_metadata(path)?.is_none())
    }

    fn mode(&self, member: &Member) -> Option<u32> {
        let mask = if self.options.masks_modes { 0o755 } else { 0o7777 };
        member.mode.filter(|_| !self.options.drops_modes).map(|mode| mode & mask)
    }

    fn attributes(&mut self, member: &Member) -> Result<Attributes> {
        let mode = self.mode(member);
        let Some(owner) = member.owner.as_ref().filter(|_| self.keeps_owners) else {
            return Ok(Attributes { mode, ..Attributes::KEEP });
        };
        let by_name = !self.options.numeric_owners;
        let uid = look_up(&mut self.uids, owner.user.as_ref().filter(|_| by_name), |name| {
            Ok(accounts::user(name)?.map(|user| user.uid))
        })?;
        let gid = look_up(&mut self.gids, owner.group.as_ref().filter(|_| by_name), |name| {
            Ok(accounts::group(name)?.map(|group| group.gid))
        })?;
        Ok(Attributes { mode, uid: uid.or(owner.uid), gid: gid.or(owner.gid) })
    }

    fn set_time(&self, path: &str, member: &Member) -> Result<()> {
        let modified = member.modified.filter(|_| !self.options.drops_times);
        modified.map_or(Ok(()), |modified| fs::set_times(path, self.now, modified as f64))
    }
}

fn look_up(
    known: &mut BTreeMap<String, Option<u32>>,
    name: Option<&String>,
    find: fn(&str) -> Result<Option<u32>>,
) -> Result<Option<u32>> {
    let Some(name) = name else { return Ok(None) };
    if !known.contains_key(name) {
        known.insert(name.clone(), find(name)?);
    }
    Ok(known[name])
}
