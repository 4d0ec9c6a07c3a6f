//! A program with all the processes that it has started, as `/proc` shows them.

use std::collections::HashMap;
use std::time::{Duration, Instant};
use std::{fs, thread};

use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::{Pid, getpgrp};

/// How long a process has to obey the signal that ends its job.
pub const GRACE: Duration = Duration::from_secs(2);
/// Cut short, these leave a package half installed or a service down, and the minion may be either.
const DELICATE: &str = "apt apt-get aptitude dpkg dnf dnf5 microdnf tdnf yum rpm zypper apk pacman \
                        systemctl service invoke-rc.d rc-service supervisorctl";

#[derive(Clone)]
pub(super) struct Process {
    pid: Pid,
    parent: Pid,
    group: Pid,
    /// In clock ticks since the boot. With `pid`, it names a process for good.
    pub started: u64,
    name: String,
    has_ended: bool,
}

impl Process {
    pub fn read(pid: Pid) -> Option<Self> {
        let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        // The name may hold anything.
        let (name, rest) = stat.split_once('(')?.1.rsplit_once(") ")?;
        let fields = Vec::from_iter(rest.split(' '));
        let id = |index: usize| fields.get(index)?.parse().ok().map(Pid::from_raw);
        let (started, has_ended) = (fields.get(19)?.parse().ok()?, fields[0] == "Z");
        Some(Self { pid, parent: id(1)?, group: id(2)?, started, name: name.into(), has_ended })
    }

    fn is_running(&self) -> bool {
        Self::read(self.pid).is_some_and(|now| now.started == self.started && !now.has_ended)
    }
}

/// Every running process at one moment. It is read before any signal is sent, since an orphan is
/// not known as a descendant.
pub(super) struct Census(HashMap<Pid, Process>);

pub(super) struct Family {
    leader: Pid,
    members: Vec<Process>,
}

impl Census {
    pub fn take() -> Self {
        let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
        let pids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        let all = pids.map(Pid::from_raw).filter_map(Process::read);
        Self(all.filter(|it| !it.has_ended).map(|it| (it.pid, it)).collect())
    }

    pub fn has(&self, pid: Pid) -> bool {
        self.0.contains_key(&pid)
    }

    /// The leader's process group, and its descendants in other groups, as under `su`.
    ///
    /// A leader in this process's own group gets a terminal's Ctrl-C as soon as we do. If it has
    /// died of that, its family is the group's orphans that are younger than `shared_since`.
    pub fn family(&self, leader: Pid, shared_since: Option<u64>) -> Family {
        let (own_group, since) = (getpgrp(), shared_since.filter(|_| !self.has(leader)));
        let is_orphan = |it: &Process| {
            since.is_some_and(|since| (it.started, it.pid) > (since, leader))
                && it.group == own_group
                && (it.parent.as_raw() == 1
                    || self.0.get(&it.parent).is_none_or(|parent| parent.group != own_group))
        };
        let members =
            self.with_descendants(|it| it.pid == leader || it.group == leader || is_orphan(it));
        Family { leader, members }
    }

    fn with_descendants(&self, is_root: impl Fn(&Process) -> bool) -> Vec<Process> {
        let is_member = |process: &&Process| {
            let line = std::iter::successors(Some(*process), |it| self.0.get(&it.parent));
            // Ids that were reused during the census could make a circle.
            line.take(self.0.len()).any(&is_root)
        };
        self.0.values().filter(is_member).cloned().collect()
    }
}

impl Family {
    pub fn has(&self, pid: Pid) -> bool {
        self.members.iter().any(|member| member.pid == pid)
    }

    pub fn is_delicate(&self) -> bool {
        self.members.iter().any(|member| DELICATE.split(' ').any(|name| name == member.name))
    }

    pub fn signal(&self, signal: Signal) {
        // Any of them may have ended by now.
        killpg(self.leader, signal).ok();
        for member in self.members.iter().filter(|member| member.group != self.leader) {
            kill(member.pid, signal).ok();
        }
    }
}

/// Sends `signal`, and kills whatever still runs after [`GRACE`].
pub(super) fn end(families: &[Family], signal: Signal) {
    families.iter().for_each(|family| family.signal(signal));
    let mut left = Vec::from_iter(families.iter().flat_map(|family| &family.members));
    let mut groups = Vec::from_iter(families.iter().map(|family| family.leader));
    let deadline = Instant::now() + GRACE;
    while !left.is_empty() && Instant::now() < deadline {
        thread::sleep(Duration::from_millis(5));
        left.retain(|member| member.is_running());
        // The id of an empty group is free for another.
        groups.retain(|group| killpg(*group, None).is_ok());
    }
    if !left.is_empty() {
        let is_left =
            |it: &Process| left.iter().any(|old| (old.pid, old.started) == (it.pid, it.started));
        for process in Census::take().with_descendants(is_left) {
            kill(process.pid, Signal::SIGKILL).ok();
        }
    }
    // For those that were started after the census.
    groups.into_iter().for_each(|group| _ = killpg(group, Signal::SIGKILL));
}
