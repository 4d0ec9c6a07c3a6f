//! Turns a profile into one instance.

use base64::prelude::{BASE64_STANDARD, Engine};
use salt::prelude::*;

use crate::api::{Api, Cause, Fault};
use crate::instances::{self, Instance, filter};
use crate::setting;
use crate::xml::items;

/// Salt's driver acts on these.
const UNSUPPORTED: [&str; 6] = [
    "spot_config",
    "image_name",
    "subnetname",
    "allocate_new_eip",
    "associate_eip",
    "userdata_template",
];

/// The error is of the kind `InvalidArguments` if no instance can have been made.
pub fn launch(api: &Api, name: &str, token: &str, settings: &Map) -> Result<Instance> {
    let mut parameters = parameters(api, name, settings).map_err(Error::invalid)?;
    parameters.insert("ClientToken", token);
    let mut is_in_doubt = false;
    let launched = api.persist(|| {
        // Not every cloud with this API honours the token.
        let named = instances::living(api, Some(filter("tag:Name", name)))?;
        if let Some(found) = named.into_iter().find(|found| found.name() == name) {
            let taken = || Error::failed(format!("{name} already exists, as {}", found.id()));
            return if found.0["clientToken"] == token { Ok(found.0) } else { Err(taken().into()) };
        }
        let reply = api.send("RunInstances", &parameters);
        is_in_doubt |=
            !matches!(reply, Err(Fault { cause: Cause::Refused | Cause::Throttled, .. }));
        let instance = items(&reply?["instancesSet"]).first().cloned();
        Ok(instance.context("RunInstances: the reply has no instance")?)
    });
    launched.map(Instance).map_err(|error| if is_in_doubt { error } else { Error::invalid(error) })
}

fn parameters(api: &Api, name: &str, settings: &Map) -> Result<Map> {
    if let Some(key) = UNSUPPORTED.iter().find(|key| settings[key].is_truthy()) {
        bail!("the setting '{key}' is not supported");
    }
    let text = |key| setting::<Option<String>>(settings, key);
    let flag = |key| setting::<Option<bool>>(settings, key);
    let required = |key| text(key)?.context(format!("the profile needs the setting '{key}'"));
    let image = required("image")?;

    let mut tags = setting::<Map>(settings, "tag")?;
    tags.insert("Name", name);
    let tags = tags.iter().map(|(key, value)| map! { "Key" => key, "Value" => value.to_string() });
    let profile = text("iam_profile")?.map(|profile| match profile.starts_with("arn:") {
        true => map! { "Arn" => profile },
        false => map! { "Name" => profile },
    });

    let mut parameters = map! {
        "ImageId" => &image,
        "InstanceType" => required("size")?,
        "MinCount" => 1,
        "MaxCount" => 1,
        "KeyName" => text("keyname")?,
        "BlockDeviceMapping" => block_devices(api, &image, settings)?,
        "IamInstanceProfile" => profile,
        "EbsOptimized" => flag("ebs_optimized")?,
        "DisableApiTermination" => flag("termination_protection")?,
        "UserData" => text("userdata")?.map(|text| BASE64_STANDARD.encode(text)),
        "Placement" => map! {
            "AvailabilityZone" => text("availability_zone")?,
            "Tenancy" => text("tenancy")?,
            "GroupName" => text("placementgroup")?,
        },
        // Tagged as it is made, so that no instance is ever without its name.
        "TagSpecification" => [map! { "ResourceType" => "instance", "Tag" => Value::from_iter(tags) }],
    };
    parameters.extend(network(api, settings)?);
    Ok(parameters)
}

/// EC2 refuses a subnet or groups beside interfaces, so they go to each one that has none.
fn network(api: &Api, settings: &Map) -> Result<Map> {
    let place = |own: &Map| -> Result<Map> {
        let subnet = setting::<Option<String>>(own, "SubnetId")?;
        let subnet = subnet.or(setting(settings, "subnetid")?);
        let mut groups = setting::<Vec<String>>(own, "SecurityGroupId")?;
        if groups.is_empty() {
            groups = setting(settings, "securitygroupid")?;
            for key in ["securitygroup", "securitygroupname"] {
                for group in setting::<Vec<String>>(settings, key)? {
                    groups.push(group_id(api, &group, subnet.as_deref())?);
                }
            }
        }
        Ok(map! { "SubnetId" => subnet, "SecurityGroupId" => groups })
    };
    let mut interfaces = setting::<Vec<Map>>(settings, "network_interfaces")?;
    if interfaces.is_empty() {
        return place(&Map::new());
    }
    for interface in &mut interfaces {
        let is_salts = |key: &String| key == "SubnetName" || key.starts_with(char::is_lowercase);
        if let Some(key) = interface.keys().map(Value::to_string).find(is_salts) {
            bail!("'{key}' in the setting 'network_interfaces' is not supported");
        }
        if !interface.contains_key("NetworkInterfaceId") {
            let placed = place(interface)?;
            interface.extend(placed);
        }
    }
    Ok(map! { "NetworkInterface" => interfaces })
}

/// An entry of `volumes`, as a disk that is made with the instance and outlives it.
fn volume(entry: &Map) -> Result<Map> {
    ensure!(entry["device"].is_truthy(), "each of the setting 'volumes' needs its 'device'");
    let mut disk = map! { "Ebs.DeleteOnTermination" => false };
    if entry["snapshot"].is_null() {
        disk.insert("Ebs.VolumeSize", 10);
    }
    for (key, value) in entry {
        let field = match key.as_str() {
            Some("device") => "DeviceName",
            Some("size") => "Ebs.VolumeSize",
            Some("type") => "Ebs.VolumeType",
            Some("iops") => "Ebs.Iops",
            Some("snapshot") => "Ebs.SnapshotId",
            Some("encrypted") => "Ebs.Encrypted",
            Some("kmskeyid") => "Ebs.KmsKeyId",
            _ => bail!("'{key}' in the setting 'volumes' is not supported"),
        };
        disk.insert(field, value);
    }
    Ok(disk)
}

/// A name is unique only within a VPC.
fn group_id(api: &Api, name: &str, subnet: Option<&str>) -> Result<String> {
    let mut filters = vec![filter("group-name", name)];
    let vpcs = match subnet {
        Some(subnet) => api.call("DescribeSubnets", &map! { "SubnetId" => [subnet] })?["subnetSet"].clone(),
        None => api.call("DescribeVpcs", &map! { "Filter" => [filter("is-default", "true")] })?["vpcSet"].clone(),
    };
    filters.extend(items(&vpcs).first().map(|vpc| filter("vpc-id", &vpc["vpcId"].to_string())));
    let (parameters, id) =
        (map! { "Filter" => filters }, |group: &Value| group["groupId"].to_string());
    match &api.list("DescribeSecurityGroups", parameters, "securityGroupInfo", id)?[..] {
        [only] => Ok(only.clone()),
        [] => bail!("there is no security group '{name}'"),
        _ => bail!("several security groups are named '{name}'\nhint: give `securitygroupid`"),
    }
}

/// The profile's disks, and those of the image that are to be kept or deleted otherwise than it says.
fn block_devices(api: &Api, image: &str, settings: &Map) -> Result<Vec<Map>> {
    let mut devices = setting::<Vec<Map>>(settings, "block_device_mappings")?;
    for entry in setting::<Vec<Map>>(settings, "volumes")? {
        devices.push(volume(&entry)?);
    }
    let deletes_root = setting::<Option<bool>>(settings, "del_root_vol_on_destroy")?;
    let deletes_all = setting::<bool>(settings, "del_all_vols_on_destroy")?;
    if deletes_root.is_none() && !deletes_all {
        return Ok(devices);
    }
    let images = api.call("DescribeImages", &map! { "ImageId" => [image] })?;
    let image =
        items(&images["imagesSet"]).first().context(format!("there is no image {image}"))?;
    let root = &image["rootDeviceName"];
    let volumes = items(&image["blockDeviceMapping"]).iter().filter(|disk| !disk["ebs"].is_null());
    for disk in volumes.filter(|disk| deletes_all || disk["deviceName"] == *root) {
        let (name, size) = (&disk["deviceName"], &disk["ebs"]["volumeSize"]);
        if !devices.iter().any(|device| device["DeviceName"] == *name) {
            devices.push(map! { "DeviceName" => name, "Ebs.VolumeSize" => size });
        }
    }
    for device in &mut devices {
        let is_volume = !device.contains_key("VirtualName") && !device.contains_key("NoDevice");
        let of_root = deletes_root.filter(|_| device["DeviceName"] == *root);
        if let Some(deletes) = of_root.or(deletes_all.then_some(true)).filter(|_| is_volume) {
            device
                .get_mut("Ebs")
                .and_then(Value::as_map_mut)
                .map(|ebs| ebs.remove("DeleteOnTermination"));
            device.insert("Ebs.DeleteOnTermination", deletes);
        }
    }
    Ok(devices)
}
