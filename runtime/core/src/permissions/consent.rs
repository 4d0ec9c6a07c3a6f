//! Permissions as an operator should read them before agreeing.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};
use std::path::Path;

use saltern_value::glob;

use super::{Capability, OWN_CACHE, Permissions, command};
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
        let mut consent = Self::default();
        consent.add(permissions, None, lookup, &mut BTreeSet::new());
        consent
    }

    pub fn is_full_control(&self) -> bool {
        self.lines.iter().any(|line| line.is_full_control)
    }

    fn add(
        &mut self,
        permissions: &Permissions,
        through: Option<&str>,
        lookup: Lookup<'_>,
        seen: &mut BTreeSet<(ModuleKind, String)>,
    ) {
        for (&capability, entries) in &permissions.0 {
            for entry in entries {
                let lender = lender(capability, entry);
                let lent = lender.as_ref().map(|(kind, module)| lookup(*kind, module));
                self.lines.push(ConsentLine {
                    act: format!("{} {entry}", capability.wording().1),
                    through: through.map(Into::into),
                    // What a native or absent module would lend is unknown, so it may be anything.
                    is_full_control: lent == Some(None) || equals_root(capability, entry),
                });
                if let (Some(lender), Some(Some(lent))) = (lender, lent)
                    && seen.insert(lender.clone())
                {
                    self.add(&lent, Some(&lender.1), lookup, seen);
                }
            }
        }
    }
}

/// The module whose powers a call grant lends. Arguments fixed to the letter lend only that one act.
fn lender(capability: Capability, entry: &str) -> Option<(ModuleKind, String)> {
    let kind = match capability {
        Capability::Call => ModuleKind::Execution,
        Capability::States => ModuleKind::State,
        _ => return None,
    };
    let words = command::words(entry);
    let function = words.first()?;
    let is_fixed = words.len() > 1 && !words.iter().any(|word| is_open(word));
    let is_harmless = kind == ModuleKind::Execution
        && HARMLESS_FUNCTIONS.iter().any(|known| glob::matches(known, function));
    let module = function.split('.').next()?;
    (!is_fixed && !is_harmless).then(|| (kind, module.into()))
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
