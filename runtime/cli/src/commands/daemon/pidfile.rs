//! The file that names a running daemon, and keeps a second one from starting.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::PathBuf;

use anyhow::{Result, bail};
use saltern_core::disk::folder_of;

/// Locked while the daemon lives, so one that was left by a crash stands in nobody's way.
pub struct Pidfile {
    path: PathBuf,
    file: File,
}

impl Pidfile {
    pub fn claim(path: PathBuf, daemon: &str) -> Result<Self> {
        let mut open = File::options();
        open.read(true).write(true).create(true).mode(0o644).custom_flags(nix::libc::O_NOFOLLOW);
        let file = fs::create_dir_all(folder_of(&path)).and_then(|()| open.open(&path)).map_err(
            |error| {
                let hint = match error.kind() {
                    ErrorKind::PermissionDenied => "\nhint: run as root, or set `root_dir`",
                    _ => "",
                };
                anyhow::anyhow!("cannot write {}: {error}{hint}", path.display())
            },
        )?;
        let is_locked = match file.try_lock() {
            Err(TryLockError::WouldBlock) => true,
            locked => locked.map(|()| false)?,
        };
        let pid = io::read_to_string(&file).unwrap_or_default();
        if is_locked || pid.trim().parse().is_ok_and(|pid| is_stock_daemon(pid, daemon)) {
            bail!(
                "an instance is already running, as PID {}\nhint: its pidfile is {}",
                pid.trim(),
                path.display()
            );
        }
        file.set_len(0)?;
        file.write_all_at(std::process::id().to_string().as_bytes(), 0)?;
        Ok(Self { path, file })
    }
}

/// Salt does not lock its pidfile, and a stock minion beside this one would run each job again.
fn is_stock_daemon(pid: u32, daemon: &str) -> bool {
    let line = fs::read_to_string(format!("/proc/{pid}/cmdline")).unwrap_or_default();
    let mut names = line.split(['\0', ' ']).filter_map(|word| word.rsplit('/').next());
    names.next().is_some_and(|program| program.starts_with("python"))
        && names.next().and_then(|script| script.strip_prefix("salt-")) == Some(daemon)
}

impl Drop for Pidfile {
    fn drop(&mut self) {
        // Another user than root may not remove it, and an empty one names no process.
        let _ = fs::remove_file(&self.path).or_else(|_| self.file.set_len(0));
    }
}
