//! The paths that stand for root: the system's, and Salt's own wherever its config puts them.

use std::path::{Path, PathBuf};

use super::OWN_CACHE;
use crate::config::Config;

/// Some program that root runs takes code or config from nearly anywhere in these.
const SYSTEM: &[&str] = &[
    "/bin",
    "/boot",
    "/dev",
    "/efi",
    "/etc",
    "/home",
    "/lib",
    "/lib32",
    "/lib64",
    "/nix",
    "/opt",
    "/proc",
    "/root",
    "/run",
    "/sbin",
    "/snap",
    "/srv/formulas",
    "/srv/reactor",
    "/srv/salt",
    "/srv/spm",
    "/sys",
    "/usr",
    "/var",
];
/// Reading these gives keys or passwords that stand for root.
const KEYS: &[&str] = &[
    "/dev",
    "/etc/gshadow",
    "/etc/gshadow-",
    "/etc/krb5.keytab",
    "/etc/salt",
    "/etc/shadow",
    "/etc/shadow-",
    "/etc/ssh",
    "/home",
    "/proc/kcore",
    "/root",
    "/srv/pillar",
    "/var/backups",
    "/var/cache/salt",
];
/// The parts of both that hold plain data.
const DATA: &[&str] = &[
    "/dev/null",
    "/dev/urandom",
    "/dev/zero",
    "/etc/issue",
    "/etc/issue.net",
    "/etc/motd",
    "/var/log",
    "/var/tmp",
    "/var/www",
];
/// The names in a process's folder of `/proc` that lead to its memory or to any file.
const PROCESS_SECRETS: &[&str] = &["cwd", "environ", "fd", "map_files", "mem", "root", "task"];

/// This machine's. A path counts both as written and as where its links lead.
pub struct Places {
    code: Vec<PathBuf>,
    keys: Vec<PathBuf>,
    caches: Vec<PathBuf>,
}

impl Places {
    /// `configs` are those of the minion or master that would run a module.
    pub fn new<'a>(configs: impl IntoIterator<Item = &'a Config>) -> Self {
        let paths = |paths: &[&str]| Vec::from_iter(paths.iter().map(PathBuf::from));
        let (mut code, mut keys, mut caches) = (paths(SYSTEM), paths(KEYS), Vec::new());
        for config in configs {
            let private = [config.config_dir(), config.cache_dir()].map(Path::to_owned);
            let private = (private.into_iter().chain([config.under_root("/etc/salt")]))
                .chain(["pki_dir", "gpg_keydir"].iter().filter_map(|key| config.path(key)))
                .chain(config.pillar_roots().iter().flat_map(|(_, folders)| folders.clone()));
            keys.extend(private.flat_map(|path| spellings(&path)));

            let loose = ["module_dirs", "states_dirs", "runner_dirs"];
            let loose = loose.iter().flat_map(|key| config.list(key));
            let served = (config.file_roots().iter().flat_map(|(_, folders)| folders.clone()))
                .chain(loose.map(|folder| folder.to_string().into()))
                .chain(["/srv/spm", "/var/lib/salt"].map(|path| config.under_root(path)));
            code.extend(served.flat_map(|path| spellings(&path)));
            caches.extend(spellings(config.cache_dir()));
        }
        code.extend(keys.clone());
        Self { code, keys, caches }
    }

    pub(super) fn reading_equals_root(&self, path: &str) -> bool {
        path != OWN_CACHE
            && spellings(path.as_ref())
                .iter()
                .any(|path| touches(path, &self.keys) || is_process_secret(path))
    }

    pub(super) fn writing_equals_root(&self, path: &str) -> bool {
        path != OWN_CACHE && spellings(path.as_ref()).iter().any(|path| touches(path, &self.code))
    }

    /// Whether the manifest's `entry` is `path` or a folder above it.
    pub(super) fn covers(&self, entry: &str, path: &str) -> bool {
        let granted = match entry {
            OWN_CACHE => self.caches.clone(),
            _ => spellings(entry.as_ref()).into(),
        };
        let paths = spellings(&Path::new("/").join(path));
        paths.iter().any(|path| granted.iter().any(|granted| path.starts_with(granted)))
    }
}

/// Whether `path` is in one of the places, or above one.
fn touches(path: &Path, places: &[PathBuf]) -> bool {
    let data = DATA.iter().find(|data| path.starts_with(data));
    let counts = |place: &&PathBuf| data.is_none_or(|data| place.starts_with(data));
    places.iter().filter(counts).any(|place| path.starts_with(place) || place.starts_with(path))
}

fn is_process_secret(path: &Path) -> bool {
    let Ok(rest) = path.strip_prefix("/proc") else { return false };
    let mut names = rest.iter().map(|name| name.to_string_lossy());
    names.next().is_some_and(|name| name.ends_with("self") || name.parse::<u32>().is_ok())
        && names.next().is_none_or(|name| PROCESS_SECRETS.contains(&&*name))
}

/// A path as written, and with the links resolved in as much of it as exists.
fn spellings(path: &Path) -> [PathBuf; 2] {
    let written = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let real = written
        .ancestors()
        .find_map(|start| Some(start.canonicalize().ok()?.join(written.strip_prefix(start).ok()?)));
    [real.unwrap_or_else(|| written.clone()), written]
}
