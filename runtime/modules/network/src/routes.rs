//! The kernel's routing tables.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::IpNet;
use salt::fs;
use salt::prelude::*;

use crate::Family;

const RTF_REJECT: u32 = 0x200;
const RTF_ANYCAST: u32 = 0x10_0000;

pub struct Route {
    destination: IpNet,
    gateway: IpAddr,
    flags: u32,
    interface: String,
}

impl Route {
    /// None for the heading.
    fn parse(line: &str, family: Family) -> Option<Self> {
        let number = |hex| u32::from_str_radix(hex, 16).ok();
        // The kernel prints network byte order as a number of its own, little-endian, kind.
        let four = |hex| Some(IpAddr::from(Ipv4Addr::from(number(hex)?.to_le_bytes())));
        let six = |hex| Some(IpAddr::from(Ipv6Addr::from(u128::from_str_radix(hex, 16).ok()?)));
        let (destination, gateway, flags, interface) =
            match (family, &Vec::from_iter(line.split_whitespace())[..]) {
                (Family::Four, &[interface, to, via, flags, _, _, _, mask, ..]) => {
                    (IpNet::with_netmask(four(to)?, four(mask)?), four(via)?, flags, interface)
                }
                (Family::Six, &[to, length, _, _, via, .., flags, interface]) => {
                    (IpNet::new(six(to)?, number(length)? as u8), six(via)?, flags, interface)
                }
                _ => return None,
            };
        let (destination, flags) = (destination.ok()?, number(flags)?);
        Some(Self { destination, gateway, flags, interface: interface.into() })
    }

    fn leads_somewhere(&self) -> bool {
        self.flags & (RTF_REJECT | RTF_ANYCAST) == 0
            && self.interface != "*"
            && !matches!(self.destination, IpNet::V6(network) if network.addr().is_multicast())
    }
}

impl From<Route> for Value {
    fn from(route: Route) -> Self {
        let (family, destination, netmask) = match route.destination {
            IpNet::V4(to) => (Family::Four, to.addr().to_string(), to.netmask().to_string()),
            IpNet::V6(to) => (Family::Six, to.to_string(), String::new()),
        };
        Self::from(map! {
            "addr_family" => family.to_string(),
            "destination" => destination,
            "gateway" => route.gateway.to_string(),
            "netmask" => netmask,
            "flags" => if route.gateway.is_unspecified() { "U" } else { "UG" },
            "interface" => route.interface,
        })
    }
}

/// The machine's routes.
#[salt::function]
pub fn routes(
    /// Only those of this family.
    family: Option<Family>,
) -> Result<Vec<Route>> {
    let mut routes = Vec::new();
    for (own, path) in [(Family::Four, "/proc/net/route"), (Family::Six, "/proc/net/ipv6_route")] {
        if family.is_none_or(|wanted| wanted == own) {
            let table = fs::read_text_if_exists(path)?.unwrap_or_default();
            routes.extend(table.lines().filter_map(|line| Route::parse(line, own)));
        }
    }
    routes.retain(Route::leads_somewhere);
    Ok(routes)
}

/// The machine's default routes.
#[salt::function]
pub fn default_route(
    /// Only those of this family.
    family: Option<Family>,
) -> Result<Vec<Route>> {
    Ok(routes(family)?.into_iter().filter(|route| route.destination.prefix_len() == 0).collect())
}
