//! Network interfaces: their links from `/sys`, joined with their addresses.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::net::IpAddr;

use salt::fs::{self, FileKind};
use salt::prelude::*;

use crate::Family;
use crate::addresses::Address;

const LINKS: &str = "/sys/class/net";
const IFF_UP: u32 = 1;

fn attribute(interface: &str, name: &str) -> Result<String> {
    Ok(fs::read_text(&format!("{LINKS}/{interface}/{name}"))?.trim().into())
}

/// The interfaces by their index.
fn names() -> Result<BTreeMap<u32, String>> {
    // The bonding driver keeps a plain file among them.
    let links = fs::list_directory(LINKS)?.into_iter().filter(|entry| entry.kind != FileKind::File);
    links.map(|link| Ok((attribute(&link.name, "ifindex")?.parse()?, link.name))).collect()
}

fn scope(address: IpAddr) -> &'static str {
    match address {
        _ if address.is_loopback() => "host",
        IpAddr::V6(address) if address.is_unicast_link_local() => "link",
        IpAddr::V6(address) if address.segments()[0] & 0xffc0 == 0xfec0 => "site",
        _ => "global",
    }
}

/// One interface's addresses, under `inet`, `inet6` and `secondary`.
fn grouped(addresses: impl IntoIterator<Item = Address>) -> Map {
    let (mut four, mut secondary, mut six) = (Vec::new(), Vec::new(), Vec::new());
    let mut networks = HashSet::new();
    for found in addresses {
        let (address, family) = (found.network.addr(), found.family());
        if family == Family::Six {
            six.push(map! {
                "address" => address.to_string(),
                "prefixlen" => found.network.prefix_len().to_string(),
                "scope" => scope(address),
            });
            continue;
        }
        // The kernel calls an address secondary when an earlier one is in the same network.
        let (list, mut details) = match networks.insert(found.network.trunc()) {
            true => (&mut four, Map::new()),
            false => (&mut secondary, map! { "type" => family.to_string() }),
        };
        details.extend(map! {
            "address" => address.to_string(),
            "netmask" => found.network.netmask().to_string(),
            "broadcast" => found.broadcast,
            "label" => found.label,
        });
        list.push(details);
    }
    let groups = [("inet", four), ("secondary", secondary), ("inet6", six)];
    groups.into_iter().filter(|(_, list)| !list.is_empty()).collect()
}

/// Every interface, with its state, hardware address and IP addresses.
#[salt::function]
pub fn interfaces() -> Result<Map> {
    let names = names()?;
    let mut addresses: HashMap<String, Vec<Address>> = HashMap::new();
    for address in Address::all()? {
        addresses.entry(address.interface().into()).or_default().push(address);
    }
    let described = names.iter().map(|(index, name)| {
        let flags = u32::from_str_radix(attribute(name, "flags")?.trim_start_matches("0x"), 16)?;
        let mut details = map! { "up" => flags & IFF_UP != 0 };
        match attribute(name, "iflink")?.parse::<u32>()? {
            parent if parent == *index => None,
            0 => details.insert("parent", "NONE"),
            parent => {
                details.insert("parent", names.get(&parent).unwrap_or(&format!("if{parent}")))
            }
        };
        let hardware = attribute(name, "address")?;
        if !hardware.is_empty() {
            details.insert("hwaddr", hardware);
        }
        details.extend(grouped(addresses.remove(name).unwrap_or_default()));
        Ok((name, details))
    });
    described.collect()
}

fn ensure_exists(interface: &str) -> Result<()> {
    let names = Vec::from_iter(names()?.into_values());
    ensure!(
        names.iter().any(|name| name == interface),
        "there is no interface '{interface}'\nhint: there are {}",
        names.join(", ")
    );
    Ok(())
}

/// An interface's primary IPv4 addresses, with their netmasks; empty text if it has none.
#[salt::function]
pub fn interface(
    /// The interface.
    iface: String,
) -> Result<Value> {
    ensure_exists(&iface)?;
    let own = Address::all()?.into_iter().filter(|address| address.interface() == iface);
    Ok(grouped(own).remove("inet").unwrap_or("".into()))
}

/// An interface's first IPv4 address, or empty text.
#[salt::function]
pub fn interface_ip(
    /// The interface.
    iface: String,
) -> Result<Value> {
    let addresses = interface(iface)?;
    let first = addresses.one_or_many().first().and_then(|first| first.get("address"));
    Ok(first.cloned().unwrap_or("".into()))
}

/// An interface's hardware address.
#[salt::function]
pub fn hw_addr(
    /// The interface.
    iface: String,
) -> Result<String> {
    ensure_exists(&iface)?;
    attribute(&iface, "address")
}
