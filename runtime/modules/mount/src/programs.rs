//! Runs `mount` and `umount`.

use salt::prelude::*;
use salt::process::Command;
use salt::{accounts, fs};

use crate::options::Options;
use crate::{active, devices, unescape};

#[derive(Arguments, Clone)]
pub struct Request {
    /// The mount point.
    pub name: String,
    /// What to mount. Without it, the entry in /etc/fstab says.
    pub device: Option<String>,
    /// Makes the mount point if it is missing.
    pub mkmnt: bool,
    /// The type of file system.
    pub fstype: Option<String>,
    /// The mount options.
    #[default("defaults")]
    pub opts: Options,
    /// The user to run `mount` as, who also owns a new mount point.
    pub user: Option<String>,
}

salt::choice! {
    pub enum Utility { Mount = "mount" }
}

/// A failure is an error in the program's own words.
pub fn run(command: Command) -> Result<()> {
    let output = command.output()?;
    ensure!(output.succeeded(), "{}", output.complaint());
    Ok(())
}

pub fn check_mount_point(name: &str) -> Result<()> {
    ensure!(name.starts_with('/'), "the mount point {name:?} is not an absolute path");
    Ok(())
}

impl Request {
    pub fn make_mount_point(&self) -> Result<()> {
        let mut attributes = fs::Attributes::KEEP;
        if let Some(user) = &self.user {
            let found = accounts::user(user)?.context(format_args!("there is no user {user}"))?;
            attributes.uid = Some(found.uid);
        }
        fs::create_directories(&self.name, attributes)
    }

    pub fn mount(&self) -> Result<()> {
        check_mount_point(&self.name)?;
        if self.mkmnt && !fs::exists(&self.name)? {
            self.make_mount_point()?;
        }
        self.run_with(&self.opts.to_string())
    }

    /// Mounts it afresh if it is not mounted.
    pub fn remount(&self) -> Result<()> {
        if active::at(&self.name)?.is_none() {
            return self.mount();
        }
        ensure!(self.device.is_some(), "the argument 'device' is missing");
        self.run_with(&format!("{},remount", self.opts))
    }

    fn run_with(&self, options: &str) -> Result<()> {
        let mut command = Command::new(["mount"]).user(self.user.as_deref());
        if let Some(device) = &self.device {
            let fstype = self.fstype.as_ref().filter(|fstype| !fstype.is_empty());
            command = command.args(["-o", options]).option("-t", fstype).arg(unescape(device));
        }
        run(command.arg(&self.name))
    }
}

/// Mounts a file system.
#[salt::function]
pub fn mount(
    request: Request,
    /// Only `mount` is supported.
    _util: Option<Utility>,
) -> Result<bool> {
    request.mount().map(|()| true)
}

/// Applies options to a mounted file system, or mounts it.
#[salt::function]
pub fn remount(request: Request) -> Result<bool> {
    request.remount().map(|()| true)
}

/// Unmounts a file system.
#[salt::function]
pub fn umount(
    /// The mount point.
    name: String,
    /// Fails unless this is what is mounted there.
    device: Option<String>,
    /// The user to run `umount` as.
    user: Option<String>,
    /// Only `mount` is supported.
    _util: Option<Utility>,
    /// Detaches it even while it is in use.
    lazy: bool,
) -> Result<bool> {
    let mount =
        active::at(&name)?.context(format_args!("{name} does not have anything mounted"))?;
    if let Some(device) = device {
        let is_it = devices::is_source(&device, &mount, false)?
            || device.starts_with('/') && devices::is_source(&device, &mount, true)?;
        ensure!(is_it, "{name} has {} mounted, not {device}", mount.device);
    }
    run(Command::new(["umount"]).flag("-l", lazy).arg(&mount.point).user(user.as_deref()))?;
    Ok(true)
}
