//! The programs that this process is waiting for, and how they end with their job or with it.
//!
//! What a finished program left behind is on no list, so a daemon that it started lives on.

mod family;
mod guardian;

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::io::{self, PipeReader};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Mutex, Weak};
use std::time::Duration;

use nix::sys::signal::Signal;
use nix::unistd::Pid;

pub use self::family::GRACE;
use self::family::{Census, Process};
use self::guardian::Guardian;
pub use self::guardian::ORPHANS_FLAG;
use crate::{lock, parting};

/// How long a Ctrl-C that has reached a program may take to be noticed here.
const SIGNAL_LAG: Duration = Duration::from_millis(500);

static LIST: Mutex<List> = Mutex::new(List { programs: BTreeMap::new(), guardian: None });

struct List {
    programs: BTreeMap<u32, Program>,
    guardian: Option<Guardian>,
}

#[derive(Clone, Default)]
struct Program {
    /// When it started, if it is in this process's group.
    shared_since: Option<u64>,
    is_spared: bool,
    outputs: Vec<Weak<PipeReader>>,
}

impl Program {
    /// Leaves its pipes to readers that outlive this process, so that it can still write.
    fn hand_over(&self) -> io::Result<()> {
        for pipe in self.outputs.iter().filter_map(Weak::upgrade) {
            let mut reader = Command::new("cat");
            reader.stdin(pipe.try_clone()?).stdout(Stdio::null()).stderr(Stdio::null());
            reader.current_dir("/").process_group(0).spawn()?;
        }
        Ok(())
    }
}

impl List {
    fn tell_guardian(&self) {
        let pids = self.programs.iter().filter(|(_, it)| !it.is_spared).map(|(pid, _)| *pid);
        self.guardian.as_ref().map(|guardian| guardian.tell(pids).inspect_err(warn_unguarded));
    }
}

fn warn_unguarded(error: &io::Error) {
    tracing::warn!("programs would outlive this process if it were killed: {error}");
}

fn as_pid(pid: u32) -> Pid {
    Pid::from_raw(pid.cast_signed())
}

/// Keeps a program on the list until it is dropped.
pub struct Listed(u32);

/// In a group of its own, a program can be killed with its children. Without, it can use the terminal.
/// `outputs` are the pipes that it writes to.
pub fn spawn(
    command: &mut Command,
    has_own_group: bool,
    outputs: Vec<Weak<PipeReader>>,
) -> io::Result<(Child, Listed)> {
    if has_own_group {
        command.process_group(0);
    }
    let _gate = parting::hold_off();
    lock(&LIST).guardian.as_mut().map(|guardian| guardian.prepare().inspect_err(warn_unguarded));
    let child = command.spawn()?;
    let pid = child.id();
    let shared = (!has_own_group).then(|| Process::read(as_pid(pid))).flatten();
    let mut list = lock(&LIST);
    let shared_since = shared.map(|it| it.started);
    list.programs.insert(pid, Program { shared_since, is_spared: false, outputs });
    list.tell_guardian();
    Ok((child, Listed(pid)))
}

impl Listed {
    /// Takes the program off the list. If a Ctrl-C has ended it, its job must not go on meanwhile.
    pub fn ended(self, status: ExitStatus) {
        let interrupt = Signal::SIGINT as i32;
        if (status.signal() == Some(interrupt) || status.code() == Some(128 + interrupt))
            && lock(&LIST).programs.get(&self.0).is_some_and(|it| it.shared_since.is_some())
        {
            std::thread::sleep(SIGNAL_LAG);
        }
    }

    /// Says whether the program has been ended, which only a daemon that is stopping does.
    pub fn stop(&self) -> bool {
        let list = lock(&LIST);
        let mut own = list.programs[&self.0].clone();
        own.is_spared |= list.guardian.is_none();
        drop(list);
        stop([(self.0, own)], Signal::SIGTERM) > 0
    }
}

impl Drop for Listed {
    fn drop(&mut self) {
        let _gate = parting::hold_off();
        let mut list = lock(&LIST);
        list.programs.remove(&self.0);
        list.tell_guardian();
    }
}

/// From now on programs end with this process, even if it is killed. It must be `salt-unity`.
pub fn guard() -> io::Result<()> {
    lock(&LIST).guardian = Some(Guardian::new()?);
    Ok(())
}

/// Leaves running the program that told this process to stop, which may mean to start it again.
/// A sender that is already gone may have been any program's.
pub fn spare_sender(sender: u32) {
    let (census, sender) = (Census::take(), as_pid(sender));
    let mut list = lock(&LIST);
    for (pid, program) in &mut list.programs {
        program.is_spared |= !census.has(sender) || census.family(as_pid(*pid), None).has(sender);
    }
    list.tell_guardian();
}

pub(crate) fn stop_all(signal: Signal) {
    let programs = lock(&LIST).programs.clone();
    stop(programs, signal);
}

/// Ends the programs of a process that was killed.
pub fn stop_orphans(pids: impl Iterator<Item = u32>) {
    // To `kill`, 0 and what wraps below it mean whole groups of processes.
    let pids = pids.filter(|pid| pid.cast_signed() > 1);
    stop(pids.map(|pid| (pid, Program::default())), Signal::SIGTERM);
}

/// Ends all but those that are spared or at work on packages or services, and counts them.
fn stop(programs: impl IntoIterator<Item = (u32, Program)>, signal: Signal) -> usize {
    let (census, mut doomed) = (LazyCell::new(Census::take), Vec::new());
    for (pid, program) in programs {
        let family = census.family(as_pid(pid), program.shared_since);
        if !program.is_spared && !family.is_delicate() {
            doomed.push(family);
        } else if let Err(error) = program.hand_over() {
            tracing::warn!("a program that is left running cannot write: cat: {error}");
        }
    }
    family::end(&doomed, signal);
    doomed.len()
}

/// Whether a process that has no handler for `signal` ends by it.
pub fn is_fatal(signal: Signal) -> bool {
    use Signal::*;
    !matches!(signal, SIGCHLD | SIGCONT | SIGSTOP | SIGTSTP | SIGTTIN | SIGTTOU | SIGURG | SIGWINCH)
}

/// Signals programs and all that they have started. After a fatal signal none of these is left.
pub fn signal_all(leaders: &[u32], signal: Signal) {
    let census = LazyCell::new(Census::take);
    let families = Vec::from_iter(leaders.iter().map(|pid| census.family(as_pid(*pid), None)));
    match is_fatal(signal) {
        true => family::end(&families, signal),
        false => families.iter().for_each(|family| family.signal(signal)),
    }
}
