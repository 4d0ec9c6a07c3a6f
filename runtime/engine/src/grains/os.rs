//! The kernel, the distribution and its init system.

use std::collections::HashMap;
use std::io::Read;
use std::process::Command;

use saltern_value::{Map, Value, map};

use super::{Grains, exists, fields, program, read};

/// The `os` grain, by the first ten letters of a name that does not simply lose its "Linux".
const OS_NAMES: &[(&str, &str)] = &[
    ("alibabaclo", "Alinux"),
    ("almalinux", "AlmaLinux"),
    ("almalinuxk", "AlmaLinux"),
    ("amazonami", "Amazon"),
    ("archarm", "Arch ARM"),
    ("cloudlinux", "CloudLinux"),
    ("cloudserve", "CloudLinux"),
    ("enterprise", "OEL"),
    ("fedoraremi", "Fedora"),
    ("linuxmint", "Mint"),
    ("oracleserv", "OEL"),
    ("pop!_os", "Pop"),
    ("redhatente", "RedHat"),
    ("scientific", "ScientificLinux"),
    ("sles", "SUSE"),
    ("univention", "Univention"),
];

/// Each `os_family` with the values of `os` in it. Any other system is a family of its own.
const FAMILIES: &[(&str, &str)] = &[
    (
        "Debian",
        "antiX,AstraLinuxCE,AstraLinuxSE,Cumulus,Deepin,Devuan,elementary,elementary OS,Kali,\
         KDE neon,Linaro,Mendel,Mint,OSMC,Parrot OS,Pop,Raspbian,Trisquel,TurnKey,Ubuntu,Univention",
    ),
    (
        "RedHat",
        "Alinux,AlmaLinux,ALT,Amazon,CentOS,CentOS Stream,CloudLinux,Fedora,OEL,openEuler,Rocky,\
         Sangoma,ScientificLinux,Virtuozzo,VMware Photon OS,XCP-ng,XenServer",
    ),
    ("Suse", "SLED,SLES_SAP,SUSE,openSUSE,openSUSE Leap,openSUSE Tumbleweed"),
    ("Arch", "Arch ARM,EndeavourOS,Manjaro,Manjaro ARM"),
];

pub(super) fn kernel(_: &Grains) -> Map {
    let uname = rustix::system::uname();
    map! {
        "kernel" => uname.sysname().to_string_lossy(),
        "nodename" => uname.nodename().to_string_lossy(),
        "localhost" => uname.nodename().to_string_lossy(),
        "kernelrelease" => uname.release().to_string_lossy(),
        "kernelversion" => uname.version().to_string_lossy(),
        "cpuarch" => uname.machine().to_string_lossy(),
        "ps" => "ps -efHww",
    }
}

pub(super) fn distribution(_: &Grains) -> Map {
    distribution_from(&|path| read(path))
}

fn distribution_from(read: &dyn Fn(&str) -> Option<String>) -> Map {
    let release = read("/etc/os-release").or_else(|| read("/usr/lib/os-release"));
    let release = assignments(&release.unwrap_or_default());
    let field = |key: &str| release.get(key).map(String::as_str);
    let full_name = field("NAME").unwrap_or("Linux").trim();
    let os = short_name(full_name);

    let lsb_file = assignments(&read("/etc/lsb-release").unwrap_or_default());
    let lsb = |key: &str| lsb_file.get(key).map(String::as_str).filter(|value| !value.is_empty());
    let (lsb_id, mut version, mut codename) = match lsb("DISTRIB_ID") {
        Some(id) => (id, lsb("DISTRIB_RELEASE"), lsb("DISTRIB_CODENAME")),
        None => {
            (full_name, field("VERSION_ID"), field("VERSION_CODENAME").or(field("PRETTY_NAME")))
        }
    };
    if ["Rocky", "AlmaLinux"].contains(&os.as_str()) {
        codename = codename.map(|text| in_brackets(text).unwrap_or(text));
    }
    // Only `/etc/centos-release` has the minor version of CentOS Linux.
    if full_name == "CentOS Linux" && lsb("DISTRIB_ID").is_none() {
        version = None;
    }
    let number_in = |text: String| {
        let number = text.split(' ').find(|word| word.starts_with(|c: char| c.is_ascii_digit()));
        number.map(String::from)
    };
    let osrelease = (version.map(String::from))
        .or_else(|| read("/etc/centos-release").and_then(number_in))
        .or_else(|| field("VERSION_ID").map(String::from))
        .or_else(|| read("/etc/debian_version"))
        .unwrap_or_default();
    let oscodename = (codename.filter(|name| !name.is_empty() && !name.contains("Red Hat")))
        .or(field("VERSION_CODENAME"))
        .or_else(|| in_brackets(field("VERSION")?));
    let family = FAMILIES.iter().find(|(_, members)| members.split(',').any(|name| name == os));

    let mut grains = map! {
        "os" => &os,
        "os_family" => family.map_or(os.as_str(), |(family, _)| family),
        "osfullname" => full_name,
        "oscodename" => oscodename.unwrap_or_default(),
        "osrelease" => &osrelease,
        "lsb_distrib_id" => lsb_id,
    };
    let optional = [
        ("lsb_distrib_release", version),
        ("lsb_distrib_codename", codename),
        ("lsb_distrib_description", lsb("DISTRIB_DESCRIPTION")),
    ];
    grains.extend(
        optional.into_iter().filter_map(|(name, value)| Some((name.into(), value?.into()))),
    );
    if !osrelease.is_empty() {
        let parts: Vec<Value> = (osrelease.split('.'))
            .map(|part| part.parse::<u32>().map_or_else(|_| part.into(), Value::from))
            .collect();
        let name = match os.as_str() {
            "Debian" | "Raspbian" | "AlmaLinux" => &os,
            _ => full_name,
        };
        let finger = match os.as_str() {
            "Ubuntu" | "Pop" | "NixOS" => format!("{name}-{osrelease}"),
            _ => format!("{name}-{}", parts[0]),
        };
        grains.insert("osfinger", finger);
        if let Some(major) = parts[0].as_int() {
            grains.insert("osmajorrelease", major);
        }
        grains.insert("osrelease_info", parts);
    }
    grains
}

/// The variables that a file such as `/etc/os-release` sets.
fn assignments(text: &str) -> HashMap<String, String> {
    let unquote = |value: &str| shlex::split(value).map_or(value.into(), |words| words.join(" "));
    fields(text, '=').map(|(key, value)| (key.into(), unquote(value))).collect()
}

fn in_brackets(text: &str) -> Option<&str> {
    Some(text.split_once('(')?.1.split_once(')')?.0)
}

fn short_name(full_name: &str) -> String {
    let name = full_name.replace(" GNU/Linux", "").replace(" Linux", "").replace("/Linux", "");
    let key: String = name.to_lowercase().chars().filter(|c| *c != ' ').take(10).collect();
    OS_NAMES.iter().find(|(known, _)| *known == key).map_or(name, |(_, os)| (*os).into())
}

/// The package manager's name for the architecture.
pub(super) fn architecture(grains: &Grains) -> Map {
    let debian = (grains.fact("os_family") == "Debian").then(dpkg_architecture).flatten();
    map! { "osarch" => debian.map_or(grains.fact("cpuarch").clone(), Value::from) }
}

/// dpkg's native architecture is the one that it was built for, which may not be the kernel's.
fn dpkg_architecture() -> Option<&'static str> {
    let mut header = [0; 20];
    std::fs::File::open("/usr/bin/dpkg").ok()?.read_exact(&mut header).ok()?;
    // The `e_machine` field of an ELF header.
    Some(match u16::from_ne_bytes([header[18], header[19]]) {
        3 => "i386",
        21 => "ppc64el",
        22 => "s390x",
        40 => "armhf",
        62 => "amd64",
        183 => "arm64",
        243 => "riscv64",
        _ => return None,
    })
}

pub(super) fn init(_: &Grains) -> Map {
    map! { "init" => init_system().unwrap_or("unknown") }
}

fn init_system() -> Option<&'static str> {
    if exists("/run/systemd/system") {
        return Some("systemd");
    }
    let command = read("/proc/1/cmdline")?;
    let words: Vec<_> = command.split(['\0', ' ']).collect();
    let first = if words[0].contains('/') { Some(words[0].into()) } else { program(words[0]) };
    if let Some(init) = first.filter(|path| path.to_string_lossy().ends_with("bin/init")) {
        let content = read(init)?.to_lowercase();
        return ["upstart", "sysvinit", "systemd"].into_iter().find(|name| content.contains(name));
    }
    let runs =
        |name: &&str| program(name).is_some_and(|path| words.iter().any(|word| path == **word));
    let is_runit = words == ["runit"] || words.contains(&"/sbin/my_init");
    ["supervisord", "dumb-init", "tini"].into_iter().find(runs).or(is_runit.then_some("runit"))
}

pub(super) fn has_systemd() -> bool {
    program("systemctl").is_some() && program("localectl").is_some()
}

/// The one grain that takes running a program: no file lists systemd's features.
pub(super) fn systemd(_: &Grains) -> Map {
    let systemctl = program("systemctl").unwrap_or_default();
    let output = Command::new(systemctl).arg("--version").env_clear().output();
    let output = output.map(|output| output.stdout).unwrap_or_default();
    let output = String::from_utf8_lossy(&output);
    let version = output.strip_prefix("systemd ").and_then(|rest| rest.split_whitespace().next());
    let features = version.and(output.lines().nth(1));
    map! { "systemd" => map! {
        "version" => version.unwrap_or("UNDEFINED"),
        "features" => features.unwrap_or_default(),
    } }
}

pub(super) fn settings(_: &Grains) -> Map {
    let mut grains = map! { "transactional" => program("transactional-update").is_some() };
    if program("selinuxenabled").is_some() {
        let mode = match read("/sys/fs/selinux/enforce").as_deref() {
            Some("1") => "Enforcing",
            Some(_) => "Permissive",
            None => "Disabled",
        };
        grains.insert("selinux", map! { "enabled" => mode != "Disabled", "enforced" => mode });
    }
    if let Some(id) = read("/etc/machine-id").or_else(|| read("/var/lib/dbus/machine-id")) {
        grains.insert("machine_id", id);
    }
    grains
}

pub(super) fn boot_parameters(_: &Grains) -> Map {
    let words = read("/proc/cmdline").and_then(|line| shlex::split(&line)).unwrap_or_default();
    let pairs = words.iter().map(|word| match word.split_once('=') {
        Some((name, value)) => [Some(name), Some(value)],
        None => [Some(word.as_str()), None],
    });
    map! { "kernelparams" => Value::from_iter(pairs) }
}

#[cfg(test)]
mod tests {
    /// Each system's files, and the grains that stock Salt gives on them.
    #[test]
    fn distributions_get_stock_salts_grains() {
        let systems = saltern_yaml::load(include_str!("distributions.yaml")).unwrap();
        for (name, system) in systems.as_map().unwrap() {
            let read = |path: &str| system["files"][path].as_str().map(|text| text.trim().into());
            assert_eq!(Some(&super::distribution_from(&read)), system["grains"].as_map(), "{name}");
        }
    }
}
