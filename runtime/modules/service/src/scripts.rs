//! Init scripts, and their links in the folders of the run levels.

use std::collections::BTreeSet;

use salt::fs::{self, FileKind};
use salt::prelude::*;
use salt::process::{self, Command};

use crate::entries;

const FOLDER: &str = "/etc/init.d";
const NOT_SERVICES: [&str; 2] = ["README", "functions"];

pub fn all() -> Result<BTreeSet<String>> {
    let files = entries(FOLDER)?.into_iter().filter(|entry| entry.kind != FileKind::Directory);
    let names = files.map(|entry| entry.name);
    Ok(names.filter(|name| !name.starts_with('.') && !NOT_SERVICES.contains(&&**name)).collect())
}

/// The script may be a link to anywhere, so it is not followed.
pub fn exists(name: &str) -> Result<bool> {
    Ok(all()?.contains(name))
}

pub fn command(name: &str, action: &str) -> Command {
    Command::new([&fs::join(FOLDER, name), action])
}

/// The current run level, or Debian's default where no init has set one.
fn run_level() -> Result<String> {
    let said = match process::which("runlevel") {
        Some(_) => Command::new(["runlevel"]).output()?.stdout_text(),
        None => String::new(),
    };
    let level = said.split_whitespace().nth(1).filter(|level| "12345".contains(level));
    Ok(level.unwrap_or("2").into())
}

pub fn enabled() -> Result<BTreeSet<String>> {
    let mut links = entries("/etc/rcS.d")?;
    links.extend(entries(&format!("/etc/rc{}.d", run_level()?))?);
    let started = links.iter().filter_map(|link| link.name.strip_prefix('S')?.get(2..));
    Ok(started.map(Into::into).collect())
}

pub fn set_enabled(name: &str, wanted: bool) -> Result<()> {
    if process::which("update-rc.d").is_none() {
        return Command::new(["chkconfig", name, if wanted { "on" } else { "off" }])
            .run()
            .map(drop);
    }
    // `enable` and `disable` only rename links, which a new script does not have yet.
    Command::new(["update-rc.d", name, "defaults"]).run()?;
    Command::new(["update-rc.d", name, if wanted { "enable" } else { "disable" }]).run().map(drop)
}
