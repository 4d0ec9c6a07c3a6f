//! The copies that `backup: minion` keeps of replaced files.

use salt::fs::{self, Attributes, Metadata};
use salt::prelude::*;
use salt::{job, system};

use crate::access::Access;
use crate::content::Content;

/// Copies a file to the minion's cache, if `backup` or else the config's `backup_mode` asks for it.
pub fn keep(path: &str, found: &Metadata, backup: &Value) -> Result<()> {
    let mode = if backup.is_truthy() { backup.clone() } else { job::config("backup_mode")? };
    if mode != "minion" && mode != "both" {
        return Ok(());
    }
    let now = system::now();
    let microseconds = (now.fract() * 1e6) as u32;
    let stamp = system::format_local_time(now, &format!("%a_%b_%d_%H:%M:%S_{microseconds:06}_%Y"))?;
    let cache: String = job::config("cachedir")?;
    let copy = format!("{cache}/file_backup{}_{stamp}", fs::real_path(path)?);
    // The original may owe its privacy to the directories above it.
    fs::create_directories(fs::parent(&copy).unwrap_or("/"), Attributes::mode(0o700))?;
    Content::of_file(path, found).write(&copy, false, Access::default().attributes_over(found))
}
