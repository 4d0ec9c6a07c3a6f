//! Permissions as an operator should read them before agreeing.

use std::collections::{BTreeSet, VecDeque};
use std::fmt::{self, Display, Formatter};
use std::path::Path;

use saltern_value::glob;

use super::{Capability, OWN_CACHE, Permissions, command, has_parent_segment};
use crate::ModuleKind;

/// Writing here, or to a folder above, leads to running code as root.
const PATHS_THAT_RUN_CODE: &[&str] = &[
    "/bin",
    "/boot",
    "/dev",
    "/etc/apt",
    "/etc/bash.bashrc",
    "/etc/cron",
    "/etc/default",
    "/etc/dnf",
    "/etc/dpkg",
    "/etc/environment",
    "/etc/group",
    "/etc/init",
    "/etc/ld.so",
    "/etc/logrotate",
    "/etc/modprobe",
    "/etc/pam",
    "/etc/passwd",
    "/etc/profile",
    "/etc/rc",
    "/etc/salt",
    "/etc/security",
    "/etc/shadow",
    "/etc/ssh",
    "/etc/sudoers",
    "/etc/sysconfig",
    "/etc/sysctl",
    "/etc/systemd",
    "/etc/udev",
    "/etc/yum",
    "/lib",
    "/opt/saltstack",
    "/proc",
    "/root",
    "/run/systemd",
    "/sbin",
    "/srv/pillar",
    "/srv/salt",
    "/srv/spm",
    "/sys",
    "/usr/bin",
    "/usr/lib",
    "/usr/local",
    "/usr/sbin",
    "/var/cache/salt",
    "/var/lib/dpkg",
    "/var/lib/rpm",
    "/var/lib/salt",
    "/var/run/systemd",
    "/var/spool/cron",
];
/// Reading here, or a folder above, gives keys that stand for root.
const PATHS_WITH_KEYS: &[&str] =
    &["/dev", "/etc/salt", "/etc/shadow", "/etc/ssh", "/proc/kcore", "/root", "/var/cache/salt"];
/// Programs that run whatever their arguments or their input say.
const INTERPRETERS: &[&str] = &[
    "*sh",
    "*awk",
    "busybox",
    "chroot",
    "crontab",
    "env",
    "lua*",
    "make",
    "nice",
    "node*",
    "nohup",
    "nsenter",
    "perl*",
    "php*",
    "python*",
    "ruby*",
    "runuser",
    "salt*",
    "sed",
    "setsid",
    "su",
    "sudo",
    "systemd-run",
    "timeout",
    "xargs",
];
/// Variables that choose what code a program loads.
const LOADER_VARIABLES: &[&str] =
    &["BASH_ENV", "LD_AUDIT", "LD_LIBRARY_PATH", "LD_PRELOAD", "PATH", "PERL5OPT", "PYTHONPATH"];
/// Native functions that only read grains or work on their arguments.
const HARMLESS_FUNCTIONS: &[&str] =
    &["grains.get", "grains.item", "grains.items", "log.*", "slsutil.merge", "slsutil.serialize"];

/// All that a module can do, itself and through the functions it may call.
#[derive(Debug, Default)]
pub struct Consent {
    pub lines: Vec<ConsentLine>,
}

#[derive(Debug)]
pub struct ConsentLine {
    /// Completes "The module may": "read /etc/nginx".
    pub act: String,
    /// The called module that lends this.
    pub through: Option<String>,
    /// This alone is as good as being root.
    pub is_full_control: bool,
}

/// Finds the permissions of another module; `None` for a native or unknown one.
pub type Lookup<'a> = &'a dyn Fn(ModuleKind, &str) -> Option<Permissions>;

impl Consent {
    pub fn new(permissions: &Permissions, lookup: Lookup<'_>) -> Self {
        let mut lines = Vec::new();
        let (mut seen_acts, mut seen_lenders) = (BTreeSet::new(), BTreeSet::new());
        let mut pending = VecDeque::from([(permissions.clone(), None)]);
        while let Some((permissions, through)) = pending.pop_front() {
            for (&capability, entries) in &permissions.0 {
                for entry in
                    entries.iter().filter(|entry| seen_acts.insert((capability, entry.to_string())))
                {
                    let mut is_full_control = equals_root(capability, entry);
                    if let Some(lender) = lender(capability, entry) {
                        match lookup(lender.0, &lender.1) {
                            Some(lent) if seen_lenders.insert(lender.clone()) => {
                                pending.push_back((lent, Some(lender.1)))
                            }
                            Some(_) => {}
                            // What a native or absent module would lend is unknown, so it may be anything.
                            None => is_full_control = true,
                        }
                    }
                    let act = format!("{} {entry}", capability.wording().1);
                    lines.push(ConsentLine { act, through: through.clone(), is_full_control });
                }
            }
        }
        Self { lines }
    }

    pub fn is_full_control(&self) -> bool {
        self.lines.iter().any(|line| line.is_full_control)
    }
}

/// The module whose powers a call grant lends, unless the grant is for one plain act.
fn lender(capability: Capability, entry: &str) -> Option<(ModuleKind, String)> {
    let kind = match capability {
        Capability::Call => ModuleKind::Execution,
        Capability::States => ModuleKind::State,
        _ => return None,
    };
    let words = command::words(entry);
    let (function, arguments) = words.split_first()?;
    let module = function.split('.').next()?;
    let is_fixed =
        !arguments.is_empty() && !words.iter().any(|word| is_open(word) || word.starts_with('-'));
    let is_plain = match module {
        "service" => is_fixed,
        "file" => {
            let is_risky = |word: &String| {
                [Capability::Read, Capability::Write].iter().any(|kind| equals_root(*kind, word))
            };
            is_fixed
                && !arguments
                    .iter()
                    .any(|word| has_parent_segment(word) || word.starts_with('~') || is_risky(word))
        }
        _ => {
            kind == ModuleKind::Execution
                && HARMLESS_FUNCTIONS.iter().any(|known| glob::matches(known, function))
        }
    };
    (!is_plain).then(|| (kind, module.into()))
}

fn is_open(word: &str) -> bool {
    glob::is_pattern(word) || word.ends_with(command::ANYTHING)
}

fn equals_root(capability: Capability, entry: &str) -> bool {
    let touches = |places: &[&str]| {
        let path: std::path::PathBuf = Path::new(entry).components().collect();
        let reaches = |place: &&str| {
            Path::new(place).starts_with(&path) || path.to_string_lossy().starts_with(place)
        };
        entry != OWN_CACHE && places.iter().any(reaches)
    };
    let words = command::words(entry);
    let first = words.first().map_or("", String::as_str);
    match capability {
        Capability::Read => touches(PATHS_WITH_KEYS),
        Capability::Write => touches(PATHS_THAT_RUN_CODE),
        Capability::Query | Capability::Run => {
            let program = first.rsplit('/').next().unwrap_or(first);
            words.iter().any(|word| is_open(word))
                || INTERPRETERS.iter().any(|name| glob::matches(name, program))
        }
        Capability::Call | Capability::States => {
            ["cmd.", "module.", "state."].iter().any(|module| first.starts_with(module))
        }
        Capability::Environment => {
            entry.starts_with("LD_")
                || LOADER_VARIABLES.iter().any(|name| glob::matches(entry, name))
        }
        _ => false,
    }
}

impl Display for ConsentLine {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        out.write_str(&self.act)?;
        if let Some(module) = &self.through {
            write!(out, " (through {module})")?;
        }
        out.write_str(if self.is_full_control { "  [full control]" } else { "" })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn consent(yaml: &str) -> Consent {
        let lookup = |_, module: &str| match module {
            "file" => serde_yaml::from_str("write: [/]").ok(),
            "service" => serde_yaml::from_str("run: [systemctl * *]").ok(),
            "status" => serde_yaml::from_str("{read: [/proc/uptime], call: [status.*]}").ok(),
            _ => None,
        };
        Consent::new(&serde_yaml::from_str(yaml).unwrap(), &lookup)
    }

    #[test]
    fn whatever_equals_root_is_full_control() {
        let narrow = [
            "read: [/etc/nginx]",
            "write: [$cache, /srv/www]",
            "query: [nginx -t]",
            "environment: [LANG]",
            "call: [service.reload nginx, file.touch /srv/www/up, status.uptime, grains.get]",
        ];
        let full = [
            "read: [/etc]",
            "read: [/etc/salt/pki]",
            "write: [/etc/cron.d/job]",
            "write: [/etc/./systemd/]",
            "run: [/bin/sh]",
            "query: [git ...]",
            "environment: ['*']",
            "call: [cmd.run id]",
            "call: [file.write]",
            "call: [file.write /etc/cron.d/job text]",
            "call: [file.write /srv/../etc/passwd text]",
            "call: [service.start]",
            "call: [user.add eve 0]",
            "call: ['*']",
            "states: [file.managed]",
        ];
        for yaml in narrow.into_iter().chain(full) {
            assert_eq!(consent(yaml).is_full_control(), full.contains(&yaml), "{yaml}");
        }
    }

    #[test]
    fn lent_powers_are_shown_once() {
        let lines: Vec<_> =
            consent("call: [status.*]").lines.iter().map(ToString::to_string).collect();
        assert_eq!(lines, ["call status.*", "read /proc/uptime (through status)"]);
    }
}
