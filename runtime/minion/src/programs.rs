//! Signals the programs that a job runs.

use foldhash::HashMap;
use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::{Pid, getpgid};

/// Whether a process that has no handler for `signal` ends by it.
pub(crate) fn is_fatal(signal: Signal) -> bool {
    use Signal::*;
    !matches!(signal, SIGCHLD | SIGCONT | SIGSTOP | SIGTSTP | SIGTTIN | SIGTTOU | SIGURG | SIGWINCH)
}

/// Signals each leader's process group, and its descendants in other groups, as under `su`.
pub(crate) fn signal_all(leaders: &[u32], signal: Signal) {
    if leaders.is_empty() {
        return;
    }
    // Read first, since an orphan is no longer known as a descendant.
    let mut children = children_by_parent();
    for leader in leaders.iter().map(|pid| Pid::from_raw(*pid as i32)) {
        let mut family = vec![leader];
        // Any of them may have ended by now.
        killpg(leader, signal).ok();
        while let Some(pid) = family.pop() {
            family.extend(children.remove(&pid).unwrap_or_default());
            if getpgid(Some(pid)).is_ok_and(|group| group != leader) {
                kill(pid, signal).ok();
            }
        }
    }
}

fn children_by_parent() -> HashMap<Pid, Vec<Pid>> {
    let relation = |entry: std::fs::DirEntry| {
        let pid = entry.file_name().to_str()?.parse().ok()?;
        let stat = std::fs::read(entry.path().join("stat")).ok()?;
        // The state and the parent follow the program's name, which may hold anything.
        let parent = String::from_utf8_lossy(&stat).rsplit_once(") ")?.1.split(' ').nth(1)?.parse();
        Some((Pid::from_raw(parent.ok()?), Pid::from_raw(pid)))
    };
    let mut children = HashMap::<_, Vec<_>>::default();
    for (parent, pid) in
        std::fs::read_dir("/proc").into_iter().flatten().flatten().flat_map(relation)
    {
        children.entry(parent).or_default().push(pid);
    }
    children
}
