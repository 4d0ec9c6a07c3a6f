//! Permissions as an operator should read them before agreeing.

use std::collections::{BTreeSet, VecDeque};
use std::fmt::{self, Display, Formatter};

use saltern_value::glob;

use super::command::{self, is_open};
use super::{Capability, Permissions, Places, has_parent_segment};
use crate::ModuleKind;

/// Programs that do whatever their arguments or their input say.
const INTERPRETERS: &str = "*sh *awk at batch busybox chpasswd chroot cpio crontab dc dd doas docker \
    ed env ex expect flock gdb ionice ld*.so* lua* make mariadb mysql newusers nice node* nohup \
    nsenter patch perl* php* pkexec podman psql python* ruby* runuser salt* script sed setpriv \
    setsid sftp sqlite3 stdbuf su sudo systemd-run tar taskset tee time timeout unshare vi vim* xargs";
/// Any other variable may make some program load code or run a command.
const HARMLESS_VARIABLES: &[&str] =
    &["COLUMNS", "DEBIAN_FRONTEND", "LANG", "LANGUAGE", "LC_*", "NO_COLOR", "TERM", "TZ"];
/// Functions and states of `file` that reach nothing but the path that they are given first.
const PLAIN_FILE_FUNCTIONS: &str = "absent append directory directory_exists exists file_exists \
    get_hash missing mkdir read remove stats touch write";
/// Native functions that only read grains or work on their arguments.
const HARMLESS_FUNCTIONS: &[&str] =
    &["grains.get", "grains.item", "grains.items", "log.*", "slsutil.merge", "slsutil.serialize"];
/// Modules that do whatever they are told. A daemon adds functions to `publish` and the rest that no
/// component of the same name can hide.
const OPEN_MODULES: &[&str] =
    &["cmd.", "module.", "state.", "publish.", "saltutil.", "schedule.", "beacons.", "beacon."];
/// What the master's native functions give a runner, and whether that is as good as being root:
/// jobs, events and pillars hold the fleet's secrets. One that is not listed counts as such too.
const MASTER_FUNCTIONS: &[(&str, &str, bool)] = &[
    ("master.apply", "applies states on minions", true),
    ("master.clear_cache", "changes which minions a target matches", true),
    ("master.compile_pillar", "reads any minion's pillar", true),
    ("master.delete_keys", "locks minions out", true),
    ("master.fire", "sends events in the master's name", true),
    ("master.grains", "reads every minion's grains", false),
    ("master.job", "reads any job's arguments and returns", true),
    ("master.jobs", "reads every job's arguments", true),
    ("master.listen", "collects events", true),
    ("master.mine", "reads the whole mine", false),
    ("master.mine_get", "reads the whole mine", false),
    ("master.next_event", "reads every event, job returns included", true),
    ("master.pillar", "reads every minion's pillar", true),
    ("master.pillar_top", "renders the pillar's top files for any minion", true),
    ("master.presence", "sees which minions are connected", false),
    ("master.print", "writes to the terminal", false),
    ("master.progress", "reports its progress", false),
    ("master.publish", "runs functions on minions", true),
    ("master.targets", "lists minions", false),
    ("master.wait_for_events", "watches any event's data", true),
];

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
    pub fn new(permissions: &Permissions, lookup: Lookup<'_>, places: &Places) -> Self {
        let mut lines = Vec::new();
        let (mut seen_acts, mut seen_lenders) = (BTreeSet::new(), BTreeSet::new());
        let mut pending = VecDeque::from([(permissions.clone(), None)]);
        while let Some((permissions, through)) = pending.pop_front() {
            for (&capability, entries) in &permissions.0 {
                for entry in entries {
                    let mut is_full_control = equals_root(capability, entry, &permissions, places);
                    if !seen_acts.insert((capability, entry.to_string(), is_full_control)) {
                        continue;
                    }
                    let mut act = format!("{} {entry}", capability.wording().1);
                    if capability == Capability::Connect && entry.starts_with(super::OWN_DEVICE) {
                        act = "connect to the device that it drives".into();
                    }
                    if let Some((meaning, equals_root)) = on_master(capability, entry) {
                        act += &format!(", which {meaning}");
                        is_full_control = equals_root;
                    } else if let Some(lender) = lender(capability, entry, places) {
                        match lookup(lender.0, &lender.1) {
                            Some(lent) if seen_lenders.insert(lender.clone()) => {
                                pending.push_back((lent, Some(lender.1)))
                            }
                            Some(_) => {}
                            // What a native or absent module would lend is unknown, so it may be anything.
                            None => is_full_control = true,
                        }
                    }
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

/// What a grant of the master's native functions means. A module named `master` cannot stand in
/// for them.
fn on_master(capability: Capability, entry: &str) -> Option<(&'static str, bool)> {
    let function = command::words(entry).into_iter().next()?;
    let known = MASTER_FUNCTIONS.iter().find(|(name, ..)| *name == function);
    (capability == Capability::Call && function.starts_with("master."))
        .then(|| known.map_or(("acts on the whole fleet", true), |known| (known.1, known.2)))
}

/// The module whose powers a call grant lends, unless the grant is for one plain act.
fn lender(capability: Capability, entry: &str, places: &Places) -> Option<(ModuleKind, String)> {
    let kind = match capability {
        Capability::Call => ModuleKind::Execution,
        Capability::States => ModuleKind::State,
        _ => return None,
    };
    let words = command::words(entry);
    let (function, arguments) = words.split_first()?;
    let (module, name) = function.split_once('.').unwrap_or((function, ""));
    let is_fixed =
        !arguments.is_empty() && !words.iter().any(|word| is_open(word) || word.starts_with('-'));
    let is_plain = match module {
        "service" => is_fixed,
        "file" => {
            is_fixed
                && PLAIN_FILE_FUNCTIONS.split(' ').any(|plain| plain == name)
                && arguments[0].starts_with('/')
                && !has_parent_segment(&arguments[0])
                && !places.writing_equals_root(&arguments[0])
        }
        _ => {
            kind == ModuleKind::Execution
                && HARMLESS_FUNCTIONS.iter().any(|known| glob::matches(known, function))
        }
    };
    (!is_plain).then(|| (kind, module.into()))
}

/// Whether `entry` is as good as root to a module that has all of `held`.
fn equals_root(capability: Capability, entry: &str, held: &Permissions, places: &Places) -> bool {
    match capability {
        Capability::Read => places.reading_equals_root(entry),
        Capability::Write => places.writing_equals_root(entry),
        Capability::Query | Capability::Run => {
            command_equals_root(&command::words(entry), held, places)
        }
        Capability::Call | Capability::States => {
            let function = command::words(entry).into_iter().next().unwrap_or_default();
            OPEN_MODULES.iter().any(|module| function.starts_with(module))
        }
        // On a master these are as `master.fire`: a job's return or a minion's start can be forged.
        Capability::Events => {
            let fixed = entry.split(['*', '?', '[']).next().unwrap_or_default();
            let may_be = |own: &str| own.starts_with(fixed) && fixed != entry;
            ["salt/", "minion_start"].iter().any(|own| entry.starts_with(own) || may_be(own))
        }
        // `*` sets variables for the whole job, and so for other modules' programs.
        Capability::Environment => {
            let runs_programs = [Capability::Query, Capability::Run]
                .iter()
                .any(|kind| !held.entries(*kind).is_empty());
            entry == "*"
                || runs_programs
                    && !HARMLESS_VARIABLES.iter().any(|name| glob::matches(name, entry))
        }
        _ => false,
    }
}

fn command_equals_root(words: &[String], held: &Permissions, places: &Places) -> bool {
    let Some((program, arguments)) = words.split_first() else { return false };
    let name = program.rsplit('/').next().unwrap_or(program);
    let is_writable =
        |path: &str| held.entries(Capability::Write).iter().any(|entry| places.covers(entry, path));
    // A path may follow an option: `--file=/a`, `-f/a`.
    let names_a_way_in = |word: &String| {
        let path = word.rsplit('=').next().unwrap_or(word);
        let path = if path.starts_with('-') { path.get(2..).unwrap_or("") } else { path };
        let is_risky = path.starts_with('/') && places.writing_equals_root(path);
        is_risky || has_parent_segment(path) || path.contains('/') && is_writable(path)
    };
    words.iter().any(|word| is_open(word))
        || INTERPRETERS.split(' ').any(|pattern| glob::matches(pattern, name))
        || program.contains('/')
            && (!program.starts_with('/') || has_parent_segment(program) || is_writable(program))
        || arguments.iter().any(names_a_way_in)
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
            "master" | "publish" | "saltutil" => Some(Permissions::default()),
            "status" => serde_yaml::from_str("{read: [/proc/uptime], call: [status.*]}").ok(),
            _ => None,
        };
        Consent::new(&serde_yaml::from_str(yaml).unwrap(), &lookup, &Places::new([]))
    }

    #[test]
    fn whatever_equals_root_is_full_control() {
        let narrow = [
            "read: [/etc/nginx]",
            "write: [$cache, /srv/www]",
            "query: [nginx -t]",
            "read: [/proc/uptime, /proc/self/mounts, /dev/null]",
            "write: [/var/www/app, /var/log/app, /etc/motd]",
            "{environment: [LANG, LC_*], write: [/srv/www], run: [/usr/sbin/nginx -s reload]}",
            "environment: [http_proxy]",
            "events: [app/*, salt, salty/*]",
            "call: [master.targets, master.grains, master.presence]",
            "call: [service.reload nginx, file.touch /srv/www/up, status.uptime, grains.get]",
        ];
        let full = [
            "read: [/etc]",
            "read: [/etc/salt/pki]",
            "write: [/etc/cron.d/job]",
            "write: [/etc/./systemd/]",
            "read: [/proc/1/environ]",
            "read: [/proc/4194303/root/etc]",
            "write: [/etc/update-motd.d]",
            "write: [/etc/nginx]",
            "write: [/usr/share]",
            "write: [/home/ada]",
            "write: [/var/run/salt]",
            "run: [/bin/sh]",
            "run: [chpasswd]",
            "run: [./tool]",
            "query: [cat /etc/shadow]",
            "run: [curl -o/etc/cron.d/job example.com]",
            "{write: [/srv/www], run: [/srv/www/tool]}",
            "{write: [/srv/www], query: [nginx -t -c srv/www/conf]}",
            "{environment: [GIT_PAGER], query: [git log]}",
            "call: [file.set_mode /srv/www/tool 4755]",
            "call: [file.touch etc/nologin]",
            "query: [git ...]",
            "environment: ['*']",
            "call: [cmd.run id]",
            "call: [file.write]",
            "call: [file.write /etc/cron.d/job text]",
            "call: [file.write /srv/../etc/passwd text]",
            "call: [service.start]",
            "call: [user.add eve 0]",
            "call: ['*']",
            "call: [master.publish test.ping *]",
            "call: [master.pillar]",
            "call: [master.*]",
            "call: ['m*.publish']",
            "call: [saltutil.runner]",
            "call: [publish.publish]",
            "read: [/srv/pillar/db.sls]",
            "events: ['*']",
            "events: ['s?lt/*']",
            "events: [salt/minion/web/start]",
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
