//! The kernel's table of mounts.

use std::collections::HashMap;

use salt::fs;
use salt::prelude::*;
use salt::process::Command;

use crate::{devices, escape, unescape, without_end_slash};

pub struct Mount {
    /// The id, the parent's id, `major:minor` and the root within the file system.
    identity: [String; 4],
    pub point: String,
    pub device: String,
    fstype: String,
    options: Vec<String>,
    super_options: Vec<String>,
}

impl Mount {
    fn parse(line: &str) -> Option<Self> {
        let (own, shared) = line.split_once(" - ")?;
        let (own, shared) = (Vec::from_iter(own.split(' ')), Vec::from_iter(shared.split(' ')));
        let (
            &[id, parent, numbers, root, point, options, ..],
            &[fstype, device, super_options, ..],
        ) = (&own[..], &shared[..])
        else {
            return None;
        };
        let list = |options: &str| options.split(',').map(unescape).collect();
        Some(Self {
            identity: [id, parent, numbers, root].map(String::from),
            point: unescape(point),
            device: unescape(device),
            fstype: fstype.into(),
            options: list(options),
            super_options: list(super_options),
        })
    }

    /// The options in force. Either the mount or its file system can make it read-only.
    pub fn shown(&self) -> Vec<&str> {
        let all = || self.options.iter().chain(&self.super_options).map(String::as_str);
        let mut shown = vec![if all().any(|option| option == "ro") { "ro" } else { "rw" }];
        shown.extend(all().filter(|option| !matches!(*option, "ro" | "rw")));
        shown
    }
}

fn table() -> Result<Vec<Mount>> {
    let text = fs::read("/proc/self/mountinfo")?;
    Ok(String::from_utf8_lossy(&text).lines().filter_map(Mount::parse).collect())
}

/// The topmost mount at a path.
pub fn at(path: &str) -> Result<Option<Mount>> {
    let mut table = table()?;
    let find = |path: &str| table.iter().rposition(|mount| mount.point == path);
    // The name as given comes first, since looking into a dead network mount would hang.
    let index = match find(without_end_slash(path)) {
        None if path.starts_with('/') => find(&fs::real_path(path)?),
        found => found,
    };
    Ok(index.map(|index| table.swap_remove(index)))
}

/// The mount that a path lies in.
pub fn holding(path: &str) -> Result<Option<Mount>> {
    let path = fs::real_path(path)?;
    let above =
        table()?.into_iter().filter(|it| std::path::Path::new(&path).starts_with(&it.point));
    Ok(above.max_by_key(|mount| mount.point.len()))
}

/// What is mounted, by mount point.
#[salt::function]
pub fn active(
    /// Adds ids, UUIDs and labels, and gives the file system's own options apart as `superopts`.
    extended: bool,
) -> Result<Map> {
    let listing = Command::new(["mount", "-l"]).run()?;
    let listed = listing.lines().filter_map(|line| line.split_once(" type ")?.0.split_once(" on "));
    let listed: HashMap<_, _> = listed.map(|(device, point)| (point, device)).collect();
    let mut mounts = Map::new();
    for mount in table()? {
        let alt_device = listed.get(mount.point.as_str()).copied();
        let details = if extended {
            let [id, parent, numbers, root] = &mount.identity;
            let (major, minor) = numbers.split_once(':').unwrap_or_default();
            map! {
                "mountid" => id,
                "parentid" => parent,
                "major" => major,
                "minor" => minor,
                "root" => root,
                "opts" => mount.options,
                "fstype" => mount.fstype,
                "device" => mount.device.replace(' ', "\\ "),
                "alt_device" => alt_device,
                "superopts" => mount.super_options,
                "device_uuid" => devices::tag(&mount.device, "UUID")?.map(|it| it.to_lowercase()),
                "device_label" => devices::tag(&mount.device, "LABEL")?,
            }
        } else {
            map! {
                "device" => escape(&mount.device),
                "alt_device" => alt_device,
                "fstype" => &mount.fstype,
                "opts" => mount.shown(),
            }
        };
        mounts.insert(escape(&mount.point), details);
    }
    Ok(mounts)
}

/// Whether something is mounted at a path.
#[salt::function]
pub fn is_mounted(
    /// The mount point.
    name: String,
) -> Result<bool> {
    Ok(at(&unescape(&name))?.is_some())
}

/// The mount point that a path lies under.
#[salt::function]
pub fn get_mount_from_path(
    /// The path.
    path: String,
) -> Result<String> {
    Ok(holding(&path)?.map_or("/".into(), |mount| mount.point))
}

/// The device that a path lies on.
#[salt::function]
pub fn get_device_from_path(
    /// The path.
    path: String,
) -> Result<Option<String>> {
    Ok(holding(&path)?.map(|mount| mount.device))
}
