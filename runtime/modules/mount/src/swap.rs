//! Swap devices and files.

use salt::fs;
use salt::prelude::*;
use salt::process::Command;

use crate::fstab::{Entry, Field, Fstab, Location};
use crate::mounted::{self, in_steps, is_deferred};
use crate::options::Options;
use crate::{devices, programs};

/// The active swap areas, each with its `type`, `size`, `used` and `priority`.
#[salt::function]
pub fn swaps() -> Result<Map> {
    let table = fs::read_text("/proc/swaps")?;
    let areas = table.lines().skip(1).filter_map(|line| {
        let mut fields = line.split_whitespace();
        let name = fields.next()?;
        Some((name, Map::from_iter(["type", "size", "used", "priority"].into_iter().zip(fields))))
    });
    Ok(areas.collect())
}

fn is_same(wanted: &[String], other: &str) -> Result<bool> {
    Ok(devices::resolve(other)?.iter().any(|device| wanted.contains(device)))
}

/// What `swaps` shows for an area, under any of its names.
fn statistics(name: &str) -> Result<Option<Map>> {
    let wanted = devices::resolve(name)?;
    for (area, statistics) in swaps()? {
        if is_same(&wanted, &area.to_string())? {
            return Map::from_value(statistics).map(Some);
        }
    }
    Ok(None)
}

fn activate(name: &str, priority: Option<u32>) -> Result<Map> {
    let failure = format!("Swap {name} failed to activate");
    programs::run(Command::new(["swapon"]).option("-p", priority).arg(name)).context(&failure)?;
    statistics(name)?.context(failure)
}

/// Turns on a swap area. Answers with its `stats`, and whether it is `new`.
#[salt::function]
pub fn swapon(
    /// The device or file.
    name: String,
    /// Higher ones are used first.
    priority: Option<u32>,
) -> Result<Map> {
    Ok(match statistics(&name)? {
        Some(statistics) => map! { "stats" => statistics, "new" => false },
        None => map! { "stats" => activate(&name, priority)?, "new" => true },
    })
}

/// Turns off a swap area. Null if it was not on.
#[salt::function]
pub fn swapoff(
    /// The device or file.
    name: String,
) -> Result<Option<bool>> {
    if statistics(&name)?.is_none() {
        return Ok(None);
    }
    programs::run(Command::new(["swapoff", &name])).map(|()| Some(true))
}

/// Keeps a swap area on.
#[salt::function]
pub fn swap(
    /// The device or file, on which `mkswap` has been run.
    name: String,
    /// Adds it to fstab too, unless it is there under any name.
    #[default(true)]
    persist: bool,
    location: Location,
) -> Result<Outcome> {
    Ok(in_steps(|outcome| {
        if statistics(&name)?.is_some() {
            outcome.comment = format!("Swap {name} already active");
        } else if is_deferred(outcome, format!("Swap {name} is set to be activated")) {
            return Ok(());
        } else {
            outcome.changes = activate(&name, None)?;
            outcome.comment = format!("Swap {name} activated");
        }
        if !persist {
            return Ok(());
        }
        let (mut fstab, wanted) = (Fstab::open(&location)?, devices::resolve(&name)?);
        for entry in fstab.entries().filter(|entry| entry.fstype == "swap") {
            if is_same(&wanted, &entry.device)? {
                return Ok(());
            }
        }
        if is_deferred(
            outcome,
            format!("Swap {name} is set to be added to the fstab and to be activated"),
        ) {
            return Ok(());
        }
        let entry = Entry::new("none", &name, "swap", &Options::default(), [0, 0])?;
        let status = fstab.set(&entry, &[Field::Device], false)?;
        mounted::persist(outcome, &fstab, status)
    }))
}
