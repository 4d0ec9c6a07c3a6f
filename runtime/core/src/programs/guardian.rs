//! A shell that outlives a daemon which is killed outright, and has its programs ended.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use rustix::fs::{MemfdFlags, memfd_create};

/// As `salt-unity`'s first argument, followed by process ids, it asks for [`super::stop_orphans`].
pub const ORPHANS_FLAG: &str = "--stop-orphans";

/// Its stdin ends with the daemon. Its stdout is the list.
const SCRIPT: &str = r#"read -r _; read -r pids <&1; [ -z "$pids" ] || exec "$0" "$1" $pids"#;

pub(super) struct Guardian {
    program: PathBuf,
    /// Started with the first program, so that a minion which runs none has no second process.
    watch: Option<(Child, File)>,
}

impl Guardian {
    pub fn new() -> io::Result<Self> {
        Ok(Self { program: std::env::current_exe()?, watch: None })
    }

    /// Starts the shell, unless it is running.
    pub fn prepare(&mut self) -> io::Result<()> {
        if self.watch.as_mut().is_some_and(|(shell, _)| matches!(shell.try_wait(), Ok(None))) {
            return Ok(());
        }
        let list = File::from(memfd_create("programs", MemfdFlags::CLOEXEC)?);
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", SCRIPT]).arg(&self.program).arg(ORPHANS_FLAG).process_group(0);
        shell.stdin(Stdio::piped()).stdout(list.try_clone()?).stderr(Stdio::null());
        self.watch = Some((shell.current_dir("/").spawn()?, list));
        Ok(())
    }

    pub fn tell(&self, pids: impl Iterator<Item = u32>) -> io::Result<()> {
        let line = Vec::from_iter(pids.map(|pid| pid.to_string())).join(" ") + "\n";
        self.watch.iter().try_for_each(|(_, list)| list.write_all_at(line.as_bytes(), 0))
    }
}
