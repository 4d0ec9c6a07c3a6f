//! The config's `user`: whom a command runs as.

use std::env;
use std::ffi::CString;

use anyhow::{Context, Result};
use nix::sys::stat::{Mode, umask};
use nix::unistd::{self, User};
use saltern_core::Config;
use saltern_core::disk::create_private_in_shared;

/// The exit code for a user who does not exist or cannot be assumed.
pub const EXIT_NO_USER: u8 = 67;

/// Becomes `name` for good. Call it before the command starts any thread.
pub fn switch_to(name: &str) -> Result<()> {
    if name == saltern_core::config::current_user() {
        return Ok(());
    }
    let user = User::from_name(name)?.with_context(|| format!("there is no user '{name}'"))?;
    if user.uid == unistd::geteuid() {
        return Ok(());
    }
    unistd::initgroups(&CString::new(name)?, user.gid)
        .and_then(|()| unistd::setgid(user.gid))
        .and_then(|()| unistd::setuid(user.uid))
        .with_context(|| format!("cannot run as the user '{name}'"))?;
    // SAFETY: the only other thread is the first, which does nothing but wait for this one.
    unsafe {
        env::set_var("HOME", &user.dir);
        env::set_var("USER", name);
        env::set_var("LOGNAME", name);
    }
    Ok(())
}

/// Makes the folders that `name` could not make for itself under /etc and /var.
pub fn make_folders_for(name: &str, config: &Config) -> Result<()> {
    if !unistd::geteuid().is_root() || name == saltern_core::config::current_user() {
        return Ok(());
    }
    let user = User::from_name(name)?.with_context(|| format!("there is no user '{name}'"))?;
    let log_folder = config.path("log_file").and_then(|file| Some(file.parent()?.to_owned()));
    let folders = ["pki_dir", "cachedir", "sock_dir"].map(|key| config.path(key));
    for folder in folders.into_iter().chain([log_folder]).flatten().filter(|path| !path.exists()) {
        create_private_in_shared(&folder)
            .and_then(|()| Ok(unistd::chown(&folder, Some(user.uid), Some(user.gid))?))
            .with_context(|| format!("cannot make {} for {name}", folder.display()))?;
    }
    Ok(())
}

/// Under a umask of 0, as some container tools set, any user could add a file to `minion.d` or
/// rewrite one that a state made.
pub fn tighten_umask() {
    umask(umask(Mode::S_IRWXO) | Mode::S_IWOTH);
}
