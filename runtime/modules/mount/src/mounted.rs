//! The states that mount and unmount.

use salt::prelude::*;
use salt::{Verdict, fs, job, regex};

use crate::active::{self, Mount};
use crate::fstab::{Entry, Fstab, Location, Matching, Numbers, Status, Subject};
use crate::options::{Comparison, Options};
use crate::programs::{Request, check_mount_point, umount};
use crate::{devices, without_end_slash};

#[derive(Arguments)]
pub struct Mounted {
    subject: Subject,
    /// Makes the mount point if it is missing.
    mkmnt: bool,
    /// The mount options.
    #[default("defaults")]
    opts: Options,
    numbers: Numbers,
    location: Location,
    /// Keeps an entry in fstab too.
    #[default(true)]
    persist: bool,
    /// False leaves it mounted or not, as it is.
    #[default(true)]
    mount: bool,
    /// The user to run `mount` as.
    user: Option<String>,
    matching: Matching,
    /// Patterns for other names that the device may be mounted under.
    device_name_regex: Vec<String>,
    comparison: Comparison,
    /// Lets the fstab entry of a bind mount keep options that it has from its source's mount.
    #[default(true)]
    bind_mount_copy_active_opts: bool,
}

/// Runs steps that note their changes as they go, so that a failure still reports what was done.
pub fn in_steps(steps: impl FnOnce(&mut Outcome) -> Result<()>) -> Outcome {
    let mut outcome = Outcome::unchanged("");
    match steps(&mut outcome) {
        Ok(()) => outcome,
        Err(error) => Outcome::failed(error).with_changes(outcome.changes),
    }
}

/// In a dry run, notes what would happen and answers true.
pub fn is_deferred(outcome: &mut Outcome, would: String) -> bool {
    if job::is_dry_run() {
        (outcome.verdict, outcome.comment) = (Verdict::Pending, would);
    }
    job::is_dry_run()
}

/// Saves fstab and notes how it changed.
pub fn persist(outcome: &mut Outcome, fstab: &Fstab, status: Status) -> Result<()> {
    let (change, sentence) = match status {
        Status::Present => return Ok(()),
        Status::New => ("new", ". Added new entry to the fstab."),
        Status::Change => ("update", ". Updated the entry in the fstab."),
    };
    fstab.save()?;
    outcome.changes.insert("persist", change);
    outcome.comment += sentence;
    Ok(())
}

/// Keeps a file system mounted, with its options, and in fstab.
#[salt::function]
pub fn mounted(state: Mounted, _extra: Extra) -> Result<Outcome> {
    let Subject { name, device, fstype } = &state.subject;
    for (what, text) in [("name", name), ("device", device), ("fstype", fstype)] {
        ensure!(!text.is_empty(), "Must provide {what} to mount.mounted");
    }
    check_mount_point(name)?;
    let request = Request {
        name: without_end_slash(name).into(),
        device: Some(device.clone()),
        mkmnt: state.mkmnt,
        fstype: Some(fstype.clone()),
        opts: state.opts.clone(),
        user: state.user.clone(),
    };
    Ok(in_steps(|outcome| {
        match (active::at(&request.name)?, state.mount) {
            (Some(current), true) => state.correct(&request, &current, outcome)?,
            (None, true) => attach(&request, outcome)?,
            (None, false) => prepare(&request, outcome)?,
            (Some(_), false) => {}
        }
        if state.persist && !(state.mount && outcome.verdict == Verdict::Pending) {
            let was_settled = is_settled(outcome);
            state.record(&request.name, outcome)?;
            if was_settled && !is_settled(outcome) {
                // A change to fstab alone does not stand in for the remount that a watch asks for.
                outcome.extra.insert("force_mod_watch", true);
            }
        }
        Ok(())
    }))
}

fn is_settled(outcome: &Outcome) -> bool {
    outcome.changes.is_empty() && outcome.verdict != Verdict::Pending
}

fn attach(request: &Request, outcome: &mut Outcome) -> Result<()> {
    let (name, exists) = (&request.name, fs::exists(&request.name)?);
    let would = match (exists, request.mkmnt) {
        (true, _) => "would be mounted",
        (false, true) => "would be created and mounted",
        (false, false) => "does not exist and would not be created",
    };
    if is_deferred(outcome, format!("{name} {would}")) {
        return Ok(());
    }
    ensure!(exists || request.mkmnt, "Mount directory is not present");
    request.mount()?;
    // With `nofail`, mount succeeds though the device is missing.
    let Some(mount) = active::at(name)? else {
        outcome.comment = format!("{name} not mounted");
        return Ok(());
    };
    outcome.comment = "Target was successfully mounted".into();
    outcome.changes.insert("mount", true);
    request.opts.remember(&mount.point)
}

/// What `mount: False` leaves to do.
fn prepare(request: &Request, outcome: &mut Outcome) -> Result<()> {
    let name = &request.name;
    if fs::exists(name)? {
        let verb = if job::is_dry_run() { "would not be" } else { "not" };
        outcome.comment = format!("{name} {verb} mounted");
    } else if !request.mkmnt {
        if !is_deferred(
            outcome,
            format!("{name} does not exist and would neither be created nor mounted"),
        ) {
            outcome.comment = format!("{name} not present and not mounted");
        }
    } else if !is_deferred(outcome, format!("{name} would be created, but not mounted")) {
        request.make_mount_point()?;
        outcome.comment = format!("{name} was created, not mounted");
    }
    Ok(())
}

impl Mounted {
    /// Brings what is mounted already into line.
    fn correct(&self, request: &Request, current: &Mount, outcome: &mut Outcome) -> Result<()> {
        let Subject { device, fstype, .. } = &self.subject;
        let unmount = |lazy| umount(current.point.clone(), None, self.user.clone(), None, lazy);
        if devices::is_source(device, current, self.opts.is_bind())? {
            outcome.comment = "Target was already mounted".into();
        } else if self.tolerates(&current.device)? {
            outcome.comment = format!(
                "An umount will not be forced because device matched device_name_regex: {}",
                current.device
            );
        } else {
            let would = "An umount would have been forced because devices do not match.  Watched:";
            if is_deferred(outcome, format!("{would} {device}")) {
                return Ok(());
            }
            ensure!(devices::may_exist(device)?, "Unable to find device {device}");
            unmount(false).context("Unable to unmount")?;
            let reason = format!("Wanted: {device}, current: {}", current.device);
            outcome
                .changes
                .insert("umount", format!("Forced unmount because devices don't match. {reason}"));
            return attach(request, outcome);
        }

        let remembered = Options::remembered(&current.point)?;
        let differences =
            self.comparison.differences(fstype, &self.opts, &current.shown(), &remembered)?;
        let reason = format!("because options ({}) changed", differences.join(","));
        if !differences.is_empty()
            && !is_deferred(outcome, format!("Remount would be forced {reason}"))
        {
            // These cannot change their options while they are mounted.
            if matches!(fstype.as_str(), "nfs" | "nfs4" | "cvfs") || fstype.starts_with("fuse") {
                let was_busy = unmount(false).is_err();
                if was_busy {
                    unmount(true).context(format_args!("Unable to unmount {}", current.point))?;
                }
                let how = if was_busy { "a lazy unmount" } else { "unmount" };
                outcome.changes.insert("umount", format!("Forced {how} and mount {reason}"));
                request.mount()?;
            } else {
                request.remount()?;
                outcome.changes.insert("umount", format!("Forced remount {reason}"));
            }
            self.warn_if_unapplied(&current.point, outcome)?;
        }
        if job::is_dry_run() { Ok(()) } else { self.opts.remember(&current.point) }
    }

    /// A remount succeeds even where it ignores an option, as tmpfs does its `mode`.
    fn warn_if_unapplied(&self, point: &str, outcome: &mut Outcome) -> Result<()> {
        let Some(mount) = active::at(point)? else { return Ok(()) };
        let fstype = &self.subject.fstype;
        let left = self.comparison.differences(fstype, &self.opts, &mount.shown(), &self.opts)?;
        if !left.is_empty() {
            let warning = format!(
                "The kernel still does not show the options ({}). Unmount {point} to apply them, or \
                 list them in hidden_opts if it never shows them.",
                left.join(",")
            );
            outcome.extra.insert("warnings", [warning]);
        }
        Ok(())
    }

    fn tolerates(&self, device: &str) -> Result<bool> {
        for pattern in &self.device_name_regex {
            if regex::search(pattern, device)?.is_some_and(|found| found.range().start == 0) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn record(&self, name: &str, outcome: &mut Outcome) -> Result<()> {
        let Subject { device, fstype, .. } = &self.subject;
        let mut fstab = Fstab::open(&self.location)?;
        let numbers = [self.numbers.dump, self.numbers.pass_num];
        let entry =
            Entry::new(name, device, fstype, &self.options_to_record(name, &fstab)?, numbers)?;
        let status = fstab.set(&entry, &self.matching.match_on, false)?;
        let need = "needs to be written to the fstab in order to be made persistent.";
        let would = match (status, self.mount) {
            (Status::Present, _) if job::is_dry_run() => return Ok(()),
            (Status::Present, _) => {
                outcome.comment += ". Entry already exists in the fstab.";
                return Ok(());
            }
            (Status::New, true) => format!("{name} is mounted, but {need}"),
            (Status::New, false) => format!("{name} {need}"),
            (Status::Change, true) => {
                format!("{name} is mounted, but its fstab entry must be updated.")
            }
            (Status::Change, false) => format!("The {name} fstab entry must be updated."),
        };
        if is_deferred(outcome, format!("{}. {would}", outcome.comment)) {
            return Ok(());
        }
        persist(outcome, &fstab, status)
    }

    fn options_to_record(&self, name: &str, fstab: &Fstab) -> Result<Options> {
        let (device, mut options) = (&self.subject.device, self.opts.clone());
        if self.bind_mount_copy_active_opts
            && options.is_bind()
            && let Some(old) = fstab.entries().find(|entry| entry.is_for(name, Some(device)))
            && let Some(source) = active::holding(device)?
        {
            let inherited = old.options.split(',').filter(|option| {
                source.shown().contains(option)
                    && !self.opts.has(option)
                    && !self.opts.contradicts(option)
            });
            options.0.extend(inherited.map(String::from));
        }
        Ok(options)
    }
}

/// Keeps a mount point unmounted.
#[salt::function]
pub fn unmounted(
    /// The mount point.
    name: String,
    /// Acts only on this device.
    device: Option<String>,
    location: Location,
    /// Removes its entry from fstab too.
    persist: bool,
    /// The user to run `umount` as.
    user: Option<String>,
    _extra: Extra,
) -> Result<Outcome> {
    ensure!(!name.is_empty(), "Must provide name to mount.unmounted");
    Ok(in_steps(|outcome| {
        outcome.comment = "Target was already unmounted".into();
        if let Some(current) = active::at(&name)? {
            if is_deferred(outcome, format!("Mount point {name} is mounted but should not be")) {
                return Ok(());
            }
            umount(name.clone(), device.clone(), user, None, false)?;
            outcome.comment = "Target was successfully unmounted".into();
            outcome.changes.insert("umount", true);
            Options::default().remember(&current.point)?;
        }
        if !persist {
            return Ok(());
        }
        let mut fstab = Fstab::open(&location)?;
        let would = format!(
            "Mount point {name} is unmounted but needs to be purged from {} to be made persistent",
            location.config
        );
        if !fstab.remove(&name, device.as_deref()) {
            let other = device.filter(|_| fstab.entries().any(|entry| entry.is_for(&name, None)));
            let which = other.map(|device| format!(" for device {device}")).unwrap_or_default();
            outcome.comment += &format!(". fstab entry{which} not found");
        } else if !is_deferred(outcome, would) {
            fstab.save()?;
            outcome.comment += ". Removed target from fstab";
            outcome.changes.insert("persist", "purged");
        }
        Ok(())
    }))
}

/// Remounts the file system of a `mounted` state when something that it watches has changed.
#[salt::function]
pub fn mod_watch(
    request: Request,
    /// The watching state's function.
    sfun: String,
    /// False for a state that leaves mounting to others.
    #[default(true)]
    mount: bool,
    _extra: Extra,
) -> Result<Outcome> {
    let name = &request.name;
    if sfun != "mounted" {
        return Ok(Outcome::unchanged(format!("Watch not supported in {sfun} at this time")));
    } else if !mount && active::at(name)?.is_none() {
        return Ok(Outcome::unchanged(format!("{name} not mounted")));
    }
    Change::new(Map::new())
        .would(format!("{name} would be remounted"))
        .did(format!("{name} remounted"))
        .apply(|| request.remount().context(format_args!("{name} failed to remount")))
}
