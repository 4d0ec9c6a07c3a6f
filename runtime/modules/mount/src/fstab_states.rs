//! The states for an entry of fstab.

use salt::prelude::*;
use salt::{Verdict, job};

use crate::devices::{self, Naming};
use crate::fstab::{Entry, Fstab, Location, Matching, Status};
use crate::options::Options;
use crate::programs::Request;
use crate::{active, without_end_slash};

#[derive(Arguments)]
pub struct Wanted {
    /// The device.
    name: String,
    /// The mount point.
    fs_file: String,
    /// The type of file system.
    fs_vfstype: String,
    /// The mount options.
    #[default("defaults")]
    fs_mntops: Options,
    /// The fifth field of the entry.
    #[default(0)]
    fs_freq: u32,
    /// The sixth field of the entry: the order of checks at boot.
    #[default(0)]
    fs_passno: u32,
    /// How the entry names the device, if not as `name` does.
    mount_by: Option<Naming>,
    location: Location,
    /// Mounts a new entry.
    #[default(true)]
    mount: bool,
    matching: Matching,
    /// Leaves a matching entry as it is.
    not_change: bool,
}

/// Keeps an entry in fstab.
#[salt::function]
pub fn fstab_present(
    wanted: Wanted,
    /// Has no effect on Linux.
    _fs_mount: bool,
) -> Result<Outcome> {
    let (name, point, config) =
        (&wanted.name, without_end_slash(&wanted.fs_file), &wanted.location.config);
    let device = devices::rename(name, wanted.mount_by)?;
    let numbers = [wanted.fs_freq, wanted.fs_passno];
    let entry = Entry::new(point, &device, &wanted.fs_vfstype, &wanted.fs_mntops, numbers)?;
    let mut fstab = Fstab::open(&wanted.location)?;
    let status = fstab.set(&entry, &wanted.matching.match_on, wanted.not_change)?;
    let (would, did) = match status {
        Status::Present => {
            let verb = if job::is_dry_run() { "is" } else { "was" };
            return Ok(Outcome::unchanged(format!("{point} entry {verb} already in {config}.")));
        }
        Status::New => ("written", "added"),
        Status::Change => ("updated", "updated"),
    };
    // A swap area has no mount point.
    let mounts = wanted.mount && status == Status::New && point.starts_with('/');
    let plan = if mounts { format!("\nWill mount {name} on {point}") } else { String::new() };
    Change::new(Map::new())
        .would(format!("{point} entry will be {would} in {config}.{plan}"))
        .did(format!("{point} entry {did} in {config}."))
        .apply_with(|outcome| {
            fstab.save()?;
            outcome.changes = map! { "persist" => status.to_string() };
            if !mounts {
                return Ok(());
            }
            let request = Request {
                name: point.into(),
                device: Some(device.clone()),
                mkmnt: false,
                fstype: Some(wanted.fs_vfstype.clone()),
                opts: wanted.fs_mntops.clone(),
                user: None,
            };
            let is_mounted = match active::at(point)? {
                Some(current) => devices::is_source(&device, &current, request.opts.is_bind())?,
                None => false,
            };
            outcome.comment += &match if is_mounted { Ok(()) } else { request.mount() } {
                Ok(()) => format!("\nMounted {name} on {point}"),
                Err(error) => {
                    outcome.verdict = Verdict::Failed;
                    format!("\nError while mounting: {error}")
                }
            };
            Ok(())
        })
}

/// Keeps an entry out of fstab.
#[salt::function]
pub fn fstab_absent(
    /// The device.
    name: String,
    /// The mount point.
    fs_file: String,
    /// How the entry names the device, if not as `name` does.
    mount_by: Option<Naming>,
    location: Location,
) -> Result<Outcome> {
    let (point, config) = (without_end_slash(&fs_file), &location.config);
    let mut fstab = Fstab::open(&location)?;
    let is_listed = fstab.entries().any(|entry| entry.is_for(point, None));
    if !(is_listed && fstab.remove(point, Some(&devices::rename(&name, mount_by)?))) {
        return Ok(Outcome::unchanged(format!("{point} entry is already missing in {config}.")));
    }
    Change::new(Map::new())
        .would(format!("{point} entry will be removed from {config}."))
        .did(format!("{point} entry removed from {config}."))
        .apply_with(|outcome| {
            outcome.changes = map! { "persist" => "removed" };
            fstab.save()
        })
}
