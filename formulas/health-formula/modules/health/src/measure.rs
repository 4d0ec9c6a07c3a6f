//! The machine's figures.

use salt::fs;
use salt::prelude::*;
use salt::process::Command;

/// Read-only images are always full.
const DF: &str = "df -l -x squashfs -x iso9660 -x erofs --output=pcent,ipcent,target";

pub struct Disk {
    pub mount_point: String,
    /// In percent. Some file systems do not count one or the other.
    pub space: Option<u32>,
    pub inodes: Option<u32>,
}

pub fn disks() -> Result<Vec<Disk>> {
    // One file system that cannot be read fails `df`, which still lists the others.
    let output = Command::new(DF.split(' ')).output()?;
    let disks: Vec<_> = output.stdout_text().lines().skip(1).filter_map(disk).collect();
    ensure!(!disks.is_empty(), "df failed: {}", output.complaint());
    Ok(disks)
}

fn disk(line: &str) -> Option<Disk> {
    let (figures, mount_point) = line.split_at(line.find('/')?);
    let mut figures = figures.split_whitespace().map(|word| word.strip_suffix('%')?.parse().ok());
    Some(Disk { mount_point: mount_point.into(), space: figures.next()?, inodes: figures.next()? })
}

/// In percent, without the caches that the kernel would give up.
pub fn memory_used() -> Result<u32> {
    let text = fs::read_text("/proc/meminfo")?;
    let figure = |label: &str| -> Result<u64> {
        let rest = text.lines().find_map(|line| line.strip_prefix(label));
        let number = rest.and_then(|rest| rest.split_whitespace().next()?.parse().ok());
        number.context(format_args!("/proc/meminfo has no {label}"))
    };
    let (total, available) = (figure("MemTotal:")?, figure("MemAvailable:")?);
    Ok((total.saturating_sub(available) * 100).div_ceil(total.max(1)).try_into()?)
}

/// Over the last five minutes, for each processor.
pub fn load() -> Result<f64> {
    let text = fs::read_text("/proc/loadavg")?;
    let load: f64 = text.split(' ').nth(1).context("/proc/loadavg has no load")?.parse()?;
    let processors: f64 = Command::new(["nproc"]).run()?.trim().parse()?;
    Ok((load / processors * 100.0).round() / 100.0)
}
