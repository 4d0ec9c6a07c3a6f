//! Mount options, and whether those of an active mount are the ones wanted.

use std::fmt::{self, Display, Formatter};

use salt::prelude::*;
use salt::{accounts, fs, json};

use crate::unescape;

/// Options that the kernel never shows, by the part before any `=`.
const INVISIBLE: &str = "_netdev actimeo auto backup-volfile-servers bg bind comment credentials \
    defaults delay_connect direct-io-mode fg group intr loop noauto nobootwait nofail nointr \
    nonempty nouser owner pass password password2 port private rbind reconnect remount retry \
    rprivate rshared rslave secret secretfile shared slave soft transform_symlinks users";

/// Flags that are in force unless the kernel shows their opposite.
const IMPLIED: [(&str, &str); 8] = [
    ("async", "sync"),
    ("atime", "noatime"),
    ("dev", "nodev"),
    ("diratime", "nodiratime"),
    ("exec", "noexec"),
    ("rw", "ro"),
    ("strictatime", "relatime"),
    ("suid", "nosuid"),
];

/// tmpfs leaves these out when it lists its options.
const TMPFS_DEFAULTS: [&str; 3] = ["mode=1777", "uid=0", "gid=0"];

/// Text with commas, or a list.
#[derive(Clone, Default, PartialEq)]
pub struct Options(pub Vec<String>);

impl FromValue for Options {
    fn type_name() -> String {
        "text with commas, or a list".into()
    }

    fn from_value(value: Value) -> Result<Self> {
        let given = Vec::<String>::from_value(value)?;
        let options = given.iter().flat_map(|text| text.split(',')).map(str::trim);
        Ok(Self(options.filter(|option| !option.is_empty()).map(unescape).collect()))
    }

    fn absent() -> Option<Value> {
        Some(Value::Null)
    }
}

impl Display for Options {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() { out.write_str("defaults") } else { out.write_str(&self.0.join(",")) }
    }
}

impl Options {
    pub fn has(&self, option: &str) -> bool {
        self.0.iter().any(|own| own == option)
    }

    pub fn is_bind(&self) -> bool {
        self.has("bind") || self.has("rbind")
    }

    /// Whether one of them is the opposite of `option`.
    pub fn contradicts(&self, option: &str) -> bool {
        IMPLIED
            .iter()
            .any(|&(on, off)| option == on && self.has(off) || option == off && self.has(on))
    }

    /// Those that `mount.mounted` last used at a mount point, less secrets and the like.
    pub fn remembered(point: &str) -> Result<Self> {
        let Some(text) = fs::read_text_if_exists(&memory_path(point)?)? else {
            return Ok(Self::default());
        };
        let memory = json::parse(&text).unwrap_or_default();
        let is_known = memory["format"].as_int() == Some(1);
        Self::from_value(if is_known { memory["options"].clone() } else { Value::Null })
    }

    /// The kernel cannot tell which options were asked for, so dropping one would go unnoticed.
    pub fn remember(&self, point: &str) -> Result<()> {
        let kept = Self(self.0.iter().filter(|option| !is_invisible(option)).cloned().collect());
        if kept == Self::remembered(point)? {
            return Ok(());
        }
        let memory = map! { "format" => 1, "options" => kept.0 };
        fs::write(&memory_path(point)?, json::dump(&memory.into(), json::Style::default()))
    }
}

fn memory_path(point: &str) -> Result<String> {
    Ok(fs::join(&fs::cache_directory()?, &salt::system::digest("sha256", point)?))
}

fn key_of(option: &str) -> &str {
    option.split_once('=').map_or(option, |(key, _)| key)
}

fn is_invisible(option: &str) -> bool {
    let key = key_of(option);
    option == "user"
        || key.starts_with("x-")
        || key.starts_with("X-")
        || INVISIBLE.split(' ').any(|it| it == key)
}

#[derive(Arguments)]
pub struct Comparison {
    /// Options that the kernel does not show, and so are not compared.
    extra_mount_invisible_options: Options,
    /// The same for `key=value` options, by key.
    extra_mount_invisible_keys: Options,
    /// The same for each type of file system: a mapping of types to keys.
    extra_mount_ignore_fs_keys: Map,
    /// A mapping of options to the form that the kernel shows them in.
    extra_mount_translate_options: Map,
    /// The same as `extra_mount_invisible_options`.
    hidden_opts: Options,
}

impl Comparison {
    /// The options that call for a remount: those not in force, and those no longer wanted.
    pub fn differences(
        &self,
        fstype: &str,
        wanted: &Options,
        shown: &[&str],
        remembered: &Options,
    ) -> Result<Vec<String>> {
        let mut differences = Vec::new();
        for option in wanted.0.iter().filter(|option| !self.ignores(fstype, option)) {
            let spelled = self.as_shown(fstype, option)?;
            let key = key_of(&spelled);
            let current = shown.iter().find(|other| key_of(other) == key);
            let is_in_force = match (IMPLIED.iter().find(|(on, _)| *on == spelled), current) {
                (Some((_, off)), _) => !shown.contains(off),
                (None, Some(current)) if !spelled.ends_with('%') => {
                    shown.contains(&spelled.as_str()) || self.as_shown(fstype, current)? == spelled
                }
                _ if fstype == "tmpfs" && TMPFS_DEFAULTS.iter().any(|it| key_of(it) == key) => {
                    TMPFS_DEFAULTS.contains(&spelled.as_str())
                }
                // A value that cannot be seen is taken to be the one last set.
                _ => key != spelled && remembered.has(option),
            };
            differences.extend((!is_in_force).then_some(spelled));
        }
        let is_dropped = |old: &&String| wanted.0.iter().all(|new| key_of(new) != key_of(old));
        differences.extend(remembered.0.iter().filter(is_dropped).cloned());
        differences.sort();
        Ok(differences)
    }

    fn ignores(&self, fstype: &str, option: &str) -> bool {
        let key = key_of(option);
        is_invisible(option)
            || self.extra_mount_invisible_options.has(option)
            || self.hidden_opts.has(option)
            || self.extra_mount_invisible_keys.has(key)
            || self.extra_mount_ignore_fs_keys[fstype].one_or_many().iter().any(|it| it == key)
            || (fstype, key) == ("ramfs", "size")
    }

    fn as_shown(&self, fstype: &str, option: &str) -> Result<String> {
        let option = self.extra_mount_translate_options[option].as_str().unwrap_or(option);
        let spelled = match option.split_once('=') {
            None if matches!(option, "tcp" | "udp") => Some(format!("proto={option}")),
            Some(("size", size)) => kibibytes(size).map(|size| format!("size={size}k")),
            Some(("mode", mode)) => {
                u32::from_str_radix(mode, 8).ok().map(|it| format!("mode={it:o}"))
            }
            Some(("uid", name)) => accounts::user(name)?.map(|user| format!("uid={}", user.uid)),
            Some(("gid", name)) => accounts::group(name)?.map(|group| format!("gid={}", group.gid)),
            Some(("user", name)) if fstype == "cifs" => Some(format!("username={name}")),
            Some(("nfsvers", version)) if fstype.starts_with("nfs") => {
                Some(format!("vers={version}"))
            }
            _ => None,
        };
        Ok(spelled.unwrap_or(option.into()))
    }
}

/// Rounded up to whole pages of 4 KiB, as the kernel does.
fn kibibytes(size: &str) -> Option<u64> {
    let digits = size.trim_end_matches(char::is_alphabetic);
    let unit = size[digits.len()..].to_lowercase();
    let power = ["", "k", "m", "g", "t"].iter().position(|known| *known == unit)?;
    Some(digits.parse::<u64>().ok()?.checked_mul(1 << (10 * power))?.div_ceil(4096) * 4)
}
