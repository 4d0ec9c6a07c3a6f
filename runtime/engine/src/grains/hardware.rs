//! Processors, memory, firmware and devices, as `/proc` and `/sys` show them.

use std::path::Path;

use saltern_value::{Map, Value, map};

use super::{Grains, exists, fields, folder, read};

/// Each grain with its file in `/sys/class/dmi/id`.
const FIRMWARE_FILES: [(&str, &str); 8] = [
    ("biosversion", "bios_version"),
    ("biosvendor", "bios_vendor"),
    ("biosreleasedate", "bios_date"),
    ("boardname", "board_name"),
    ("productname", "product_name"),
    ("manufacturer", "sys_vendor"),
    ("uuid", "product_uuid"),
    ("serialnumber", "product_serial"),
];
const GPU_VENDORS: [&str; 7] = ["nvidia", "amd", "ati", "intel", "vmware", "matrox", "aspeed"];
/// The PCI classes of VGA, 3D and other display controllers, and of accelerators.
const GPU_CLASSES: [&str; 4] = ["0x0300", "0x0302", "0x0380", "0x1200"];

pub(super) fn processors(_: &Grains) -> Map {
    let info = read("/proc/cpuinfo").unwrap_or_default();
    let last = |keys: &[&str]| fields(&info, ':').filter(|(key, _)| keys.contains(key)).last();
    let flags = last(&["flags", "Features"]).map_or("", |(_, flags)| flags);
    map! {
        "num_cpus" => fields(&info, ':').filter(|(key, _)| *key == "processor").count(),
        "cpu_model" => last(&["vendor_id", "model name", "cpu"]).map_or("Unknown", |(_, name)| name),
        "cpu_flags" => Value::from_iter(flags.split_whitespace()),
    }
}

pub(super) fn memory(_: &Grains) -> Map {
    let info = read("/proc/meminfo").unwrap_or_default();
    let mebibytes = |name: &str| {
        let (_, size) = fields(&info, ':').find(|(key, _)| *key == name)?;
        Some(size.split(' ').next()?.parse::<u64>().ok()? / 1024)
    };
    map! {
        "mem_total" => mebibytes("MemTotal").unwrap_or(0),
        "swap_total" => mebibytes("SwapTotal").unwrap_or(0),
    }
}

pub(super) fn efi(_: &Grains) -> Map {
    let is_secure = |path: &Path| {
        file_name(path).starts_with("SecureBoot-")
            && std::fs::read(path).is_ok_and(|bytes| bytes.last() == Some(&1))
    };
    map! {
        "efi" => exists("/sys/firmware/efi/efivars") || exists("/sys/firmware/efi/vars"),
        "efi-secure-boot" => folder("/sys/firmware/efi/efivars").iter().any(|path| is_secure(path)),
    }
}

pub(super) fn firmware(_: &Grains) -> Map {
    let mut grains = Map::new();
    if let Some(model) = read("/proc/device-tree/model") {
        let (maker, product) = model.split_once(',').unzip();
        grains.extend(maker.map(|maker| ("manufacturer".into(), maker.into())));
        grains.insert("productname", product.unwrap_or(&model));
    }
    if let Some(serial) = read("/proc/device-tree/serial-number") {
        grains.insert("serialnumber", serial);
    }
    for (grain, file) in FIRMWARE_FILES {
        if let Some(text) = read(format!("/sys/class/dmi/id/{file}")) {
            grains.insert(grain, if grain == "uuid" { text.to_lowercase() } else { text });
        }
    }
    grains
}

pub(super) fn devices(grains: &Grains) -> Map {
    let mut drives = folder("/sys/block");
    drives
        .retain(|path| path.read_link().is_ok_and(|link| !link.starts_with("../devices/virtual")));
    let with_rotation = |flag: &str| {
        let matching = drives
            .iter()
            .filter(|path| read(path.join("queue/rotational")).as_deref() == Some(flag));
        Value::from_iter(matching.map(|path| file_name(path)))
    };
    let gpus = if grains.is_enabled("enable_gpu_grains") { gpus() } else { Vec::new() };
    map! {
        "disks" => with_rotation("1"),
        "ssds" => with_rotation("0"),
        "fibre_channel_host" => exists("/sys/class/fc_host"),
        "num_gpus" => gpus.len(),
        "gpus" => gpus,
    }
}

/// Names come from the list that `lspci` uses; without it Salt knows no GPUs either.
fn gpus() -> Vec<Map> {
    let mut devices = folder("/sys/bus/pci/devices");
    devices.retain(|path| {
        let class = read(path.join("class")).unwrap_or_default();
        GPU_CLASSES.iter().any(|known| class.starts_with(known))
    });
    let lists = ["/usr/share/misc/pci.ids", "/usr/share/hwdata/pci.ids"];
    let Some(list) = devices.first().and_then(|_| lists.iter().find_map(read)) else {
        return Vec::new();
    };
    let describe = |path: &Path| {
        let id = |file: &str| Some(read(path.join(file))?.trim_start_matches("0x").to_owned());
        let (vendor, device) = (id("vendor")?, id("device")?);
        let mut lines = list.lines().skip_while(|line| !line.starts_with(&vendor));
        let vendor_name = lines.next().unwrap_or_default().to_lowercase();
        let words: Vec<_> = vendor_name.split(|c: char| !c.is_alphanumeric()).collect();
        let model = (lines.take_while(|line| line.starts_with(['\t', '#'])))
            .find_map(|line| line.strip_prefix('\t')?.strip_prefix(&device));
        Some(map! {
            "vendor" => GPU_VENDORS.into_iter().find(|name| words.contains(name)).unwrap_or("unknown"),
            "model" => model.map_or(format!("Device {device}"), |model| model.trim().into()),
        })
    };
    devices.iter().filter_map(|path| describe(path)).collect()
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
