use salt::prelude::*;

use crate::{Bmc, link};

/// Our names, each with the path of a Redfish property.
type Fields = &'static [(&'static str, &'static str)];

const IDENTITY: Fields = &[
    ("id", "Id"),
    ("name", "Name"),
    ("uuid", "UUID"),
    ("manufacturer", "Manufacturer"),
    ("model", "Model"),
    ("serial_number", "SerialNumber"),
    ("sku", "SKU"),
    ("asset_tag", "AssetTag"),
    ("bios_version", "BiosVersion"),
    ("processor_count", "ProcessorSummary/Count"),
    ("memory_gib", "MemorySummary/TotalSystemMemoryGiB"),
];
const CONDITION: Fields = &[("power_state", "PowerState"), ("health", "Status/Health")];
const ANY_PART: Fields = &[
    ("id", "Id"),
    ("manufacturer", "Manufacturer"),
    ("model", "Model"),
    ("serial_number", "SerialNumber"),
    ("health", "Status/Health"),
];
const PROCESSOR: Fields = &[("cores", "TotalCores"), ("threads", "TotalThreads")];
const MEMORY: Fields = &[("capacity_mib", "CapacityMiB"), ("type", "MemoryDeviceType")];
const INTERFACE: Fields = &[("mac", "MACAddress"), ("speed_mbps", "SpeedMbps")];
const DRIVE: Fields = &[("capacity_bytes", "CapacityBytes"), ("media", "MediaType")];

/// Those of the fields that the resource has.
fn pick(resource: &Value, tables: &[Fields]) -> Map {
    let at = |path: &str| path.split('/').fold(resource, |value, key| &value[key]);
    let fields = tables.iter().copied().flatten().map(|(name, path)| (*name, at(path)));
    fields.filter(|(_, value)| !value.is_null()).collect()
}

/// What does not change while the server runs.
pub fn identity(system: &Value) -> Map {
    pick(system, &[IDENTITY])
}

/// The members of a linked collection. A BMC may link one that it does not serve.
fn collection(bmc: &Bmc, reference: &Value) -> Result<Vec<Value>> {
    let Some(path) = link(reference) else { return Ok(Vec::new()) };
    let response = bmc.api.get(path)?;
    if matches!(response.status, 404 | 501) {
        return Ok(Vec::new());
    }
    bmc.members(response.successful()?.json()?)?.iter().map(|path| bmc.read(path)).collect()
}

fn drives(bmc: &Bmc, system: &Value) -> Result<Vec<Value>> {
    let controllers = collection(bmc, &system["Storage"])?;
    let references = controllers.iter().flat_map(|storage| storage["Drives"].one_or_many());
    references.filter_map(link).map(|path| bmc.read(path)).collect()
}

/// The server's identity, health, processors, memory, network interfaces and drives.
///
/// A list that the BMC fails to give, as some do while the server is off, is null, with the reason
/// under `errors`.
#[salt::function]
pub fn inventory(bmc: &mut Bmc) -> Result<Map> {
    let system = bmc.system()?;
    let (mut inventory, mut errors) = (pick(&system, &[IDENTITY, CONDITION]), Map::new());
    for (name, parts, fields) in [
        ("processors", collection(bmc, &system["Processors"]), PROCESSOR),
        ("memory", collection(bmc, &system["Memory"]), MEMORY),
        ("interfaces", collection(bmc, &system["EthernetInterfaces"]), INTERFACE),
        ("drives", drives(bmc, &system), DRIVE),
    ] {
        let listed = parts.map(|parts| {
            let fitted = parts.iter().filter(|part| part["Status"]["State"] != "Absent");
            Value::from_iter(fitted.map(|part| pick(part, &[ANY_PART, fields])))
        });
        inventory.insert(name, listed.map_err(|error| errors.insert(name, error.message)).ok());
    }
    if !errors.is_empty() {
        inventory.insert("errors", errors);
    }
    Ok(inventory)
}
