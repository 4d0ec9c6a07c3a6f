//! The container or hypervisor that the machine runs in, by Salt's names for them.

use std::os::unix::fs::MetadataExt;

use saltern_value::{Map, map};

use super::{Grains, exists, read};

/// The grains `virtual` and `virtual_subtype`.
type Kind = (&'static str, Option<&'static str>);

/// Text in the firmware's maker, product or BIOS name, with what it shows. The first match counts.
const HYPERVISORS: &[(&str, Kind)] = &[
    ("Amazon EC2", ("Nitro", Some("Amazon EC2"))),
    ("Google Compute Engine", ("gce", None)),
    ("VirtualBox", ("VirtualBox", None)),
    ("VMware", ("VMware", None)),
    ("Microsoft Corporation Virtual Machine", ("VirtualPC", None)),
    ("Parallels", ("Parallels", None)),
    ("BHYVE", ("bhyve", None)),
    ("RHEV Hypervisor", ("kvm", Some("rhev"))),
    ("oVirt", ("kvm", Some("ovirt"))),
    ("Nutanix AHV", ("kvm", Some("Nutanix AHV"))),
    ("HVM domU", ("xen", Some("Xen HVM DomU"))),
    ("QEMU", ("kvm", None)),
    ("KVM", ("kvm", None)),
    ("Bochs", ("kvm", None)),
    ("SeaBIOS", ("kvm", None)),
];

pub(super) fn detect(grains: &Grains) -> Map {
    let (kind, subtype) = container().or_else(|| hypervisor(grains)).unwrap_or(("physical", None));
    let is_docker = subtype == Some("Docker");
    let subtype = if is_chroot() && !is_docker { Some("chroot") } else { subtype };
    let kind = if kind == "physical" && subtype.is_some() { "virtual" } else { kind };
    let mut grains = map! { "virtual" => kind };
    grains.extend(subtype.map(|subtype| ("virtual_subtype".into(), subtype.into())));
    grains
}

fn container() -> Option<Kind> {
    let declared = read("/run/systemd/container").or_else(|| {
        let variables = read("/proc/1/environ")?;
        variables.split('\0').find_map(|entry| entry.strip_prefix("container=")).map(String::from)
    });
    let declared = declared.unwrap_or_default();
    let groups = read("/proc/1/cgroup").unwrap_or_default();
    let in_group = |names: &[&str]| names.iter().any(|name| groups.contains(name));
    Some(if declared.contains("lxc") || in_group(&[":/lxc/"]) {
        ("container", Some("LXC"))
    } else if declared == "systemd-nspawn" {
        ("systemd-nspawn", None)
    } else if declared == "podman" || exists("/run/.containerenv") {
        ("container", Some("Podman"))
    } else if in_group(&[":/kubepods/"]) {
        ("container", Some("kubernetes"))
    } else if declared == "docker"
        || exists("/.dockerenv")
        || in_group(&[":/docker/", ":/docker-ce/", ":/system.slice/docker"])
    {
        ("container", Some("Docker"))
    } else if exists("/proc/vz/veinfo") {
        (if exists("/proc/vz/version") { "openvzhn" } else { "openvzve" }, None)
    } else {
        return None;
    })
}

fn hypervisor(grains: &Grains) -> Option<Kind> {
    let names =
        ["manufacturer", "productname", "biosvendor"].map(|name| grains.fact(name).to_string());
    let firmware = names.join(" ");
    if let Some((_, kind)) = HYPERVISORS.iter().find(|(mark, _)| firmware.contains(mark)) {
        return Some(*kind);
    }
    if read("/sys/hypervisor/type").as_deref() == Some("xen") {
        let is_host = read("/proc/xen/capabilities").is_some_and(|text| text.contains("control_d"));
        return Some(("xen", Some(if is_host { "Xen Dom0" } else { "Xen PV DomU" })));
    }
    let clocks = read("/sys/devices/system/clocksource/clocksource0/available_clocksource")?;
    clocks.contains("kvm-clock").then_some(("kvm", None))
}

fn is_chroot() -> bool {
    let identity = |path| std::fs::metadata(path).map(|folder| (folder.dev(), folder.ino())).ok();
    identity("/proc/1/root/.").is_some_and(|root| Some(root) != identity("/"))
}
