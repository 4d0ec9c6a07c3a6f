//! The several names that one device goes by.

use salt::fs;
use salt::prelude::*;
use salt::process::{self, Command};

use crate::active::Mount;
use crate::{unescape, without_end_slash};

salt::choice! {
    pub enum Naming {
        Device = "device",
        Label = "label",
        Uuid = "uuid",
        PartLabel = "partlabel",
        PartUuid = "partuuid",
    }
}

/// A tag of a block device, such as its `UUID`.
pub fn tag(device: &str, tag: &str) -> Result<Option<String>> {
    if !device.starts_with('/') || process::which("blkid").is_none() {
        return Ok(None);
    }
    let output = Command::new(["blkid", "-o", "value", "-s", tag, device]).output()?;
    Ok(output.stdout_text().lines().next().map(String::from))
}

fn as_tag(name: &str) -> Option<(String, &str)> {
    let (tag, value) = name.split_once('=')?;
    let tag = tag.to_uppercase();
    let is_tag = matches!(tag.as_str(), "UUID" | "LABEL" | "PARTUUID" | "PARTLABEL");
    is_tag.then(|| (tag, value.trim_matches('"')))
}

/// What a name stands for, in a form that can be compared. A tag may be on several devices, or none.
pub fn resolve(name: &str) -> Result<Vec<String>> {
    let name = unescape(name);
    if let Some((tag, value)) = as_tag(&name) {
        let found =
            Command::new(["blkid", "-o", "device", "-t", &format!("{tag}={value}")]).output()?;
        found.stdout_text().lines().map(fs::real_path).collect()
    } else if name.starts_with('/') && !name.starts_with("//") {
        Ok(vec![fs::real_path(&name)?])
    } else {
        // FUSE's older form is `helper#source`.
        Ok(vec![without_end_slash(name.split_once('#').map_or(&name, |it| it.1)).into()])
    }
}

/// Whether `device` is what is mounted there, be it a device, an image or a bound folder.
pub fn is_source(device: &str, mount: &Mount, is_bind: bool) -> Result<bool> {
    if is_bind {
        let identity = |path| fs::metadata(path).map(|it| it.map(|it| (it.device, it.inode)));
        return Ok(identity(&unescape(device))? == identity(&mount.point)?);
    }
    if device == mount.device {
        return Ok(true);
    }
    let mut current = resolve(&mount.device)?;
    if let Some(number) = mount.device.strip_prefix("/dev/loop") {
        let image = fs::read_text_if_exists(&format!("/sys/block/loop{number}/loop/backing_file"))?;
        current.extend(image.map(|path| path.trim_end().into()));
    }
    Ok(resolve(device)?.iter().any(|wanted| current.contains(wanted)))
}

/// Gives a device another kind of name.
pub fn rename(name: &str, naming: Option<Naming>) -> Result<String> {
    let Some(naming) = naming else { return Ok(name.into()) };
    let wanted = naming.to_string().to_uppercase();
    if as_tag(name).map_or("DEVICE".into(), |(tag, _)| tag) == wanted {
        return Ok(name.into());
    }
    let renamed = match (&resolve(name)?[..], naming) {
        ([device], Naming::Device) => Some(device.clone()),
        ([device], _) => tag(device, &wanted)?.map(|value| format!("{wanted}={value}")),
        _ => None,
    };
    renamed.context(format_args!("Device {name} cannot be converted to {naming}"))
}

/// False for a local device that is plainly missing, which is no reason to unmount a working one.
pub fn may_exist(name: &str) -> Result<bool> {
    match resolve(name)?.first() {
        Some(path) if path.starts_with('/') && !path.starts_with("//") => fs::exists(path),
        found => Ok(found.is_some()),
    }
}
