//! Calculations that need nothing of the machine.

use std::net::{IpAddr, Ipv4Addr};

use ipnet::IpNet;
use salt::prelude::*;

/// What IANA's special-purpose registries list as not globally reachable, and the exceptions.
const PRIVATE: &str = "0.0.0.0/8 10.0.0.0/8 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 \
    192.0.2.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 240.0.0.0/4 \
    ::/127 64:ff9b:1::/48 100::/64 2001::/23 2001:db8::/32 2002::/16 fc00::/7 fe80::/10";
const PUBLIC: &str = "192.0.0.9/32 192.0.0.10/32 2001:1::1/128 2001:1::2/128 2001:3::/32 \
    2001:4:112::/48 2001:20::/28 2001:30::/28";

/// The zone in `fe80::1%eth0` is no part of the address.
fn parse_address(text: &str) -> Result<IpAddr> {
    let bare = text.split_once('%').map_or(text, |(address, _)| address);
    bare.parse().map_err(|_| Error::invalid(format!("'{text}' is not an IP address")))
}

/// An address, perhaps with a prefix length, a netmask or a host mask after a slash.
fn parse_network(text: &str) -> Result<IpNet> {
    let Some((address, mask)) = text.split_once('/') else {
        return parse_address(text).map(IpNet::from);
    };
    let address = parse_address(address)?;
    let length = mask.parse().ok().or_else(|| {
        let mask = mask.parse::<Ipv4Addr>().ok().filter(|_| address.is_ipv4())?;
        ipnet::ipv4_mask_to_prefix(mask).or(ipnet::ipv4_mask_to_prefix(!mask)).ok()
    });
    (length.and_then(|length| IpNet::new(address, length).ok()))
        .ok_or_else(|| Error::invalid(format!("'{mask}' is not a netmask for {address}")))
}

/// Whether any of the addresses is in `cidr`. Nothing is in what is not a network.
pub fn contains_any(cidr: &str, addresses: &[IpAddr]) -> bool {
    let network = parse_network(cidr).ok().filter(|network| *network == network.trunc());
    if network.is_none() {
        salt::log::write(salt::log::Level::Error, &format!("Invalid CIDR '{cidr}'"));
    }
    network.is_some_and(|network| addresses.iter().any(|address| network.contains(address)))
}

pub fn is_private_address(address: IpAddr) -> bool {
    let is_among = |networks: &str| {
        let mut networks = networks.split(' ').flat_map(str::parse::<IpNet>);
        networks.any(|network| network.contains(&address.to_canonical()))
    };
    is_among(PRIVATE) && !is_among(PUBLIC)
}

/// Whether an address is in a network.
#[salt::function]
pub fn ip_in_subnet(
    /// The address, or several of which one will do.
    ip_addr: Vec<String>,
    /// The network, such as `10.0.0.0/8`.
    cidr: String,
) -> Result<bool> {
    let addresses = ip_addr.iter().map(|text| parse_address(text)).collect::<Result<Vec<_>>>()?;
    Ok(contains_any(&cidr, &addresses))
}

/// The network that an address is in, such as `10.1.0.0/16`.
#[salt::function]
pub fn calc_net(
    /// The address, perhaps with `/` and its netmask.
    ip_addr: String,
    /// The netmask or the prefix length.
    netmask: Option<String>,
) -> Result<String> {
    let text = netmask.map(|netmask| format!("{ip_addr}/{netmask}")).unwrap_or(ip_addr);
    Ok(parse_network(&text)?.trunc().to_string())
}

/// A network's own address, netmask and broadcast address.
#[salt::function]
pub fn convert_cidr(
    /// The network, such as `10.0.0.0/8`.
    cidr: String,
) -> Result<Map> {
    let network = parse_network(&cidr)?;
    Ok(map! {
        "network" => network.network().to_string(),
        "netmask" => network.netmask().to_string(),
        "broadcast" => network.broadcast().to_string(),
    })
}

/// Whether an address is one of those set aside from the internet.
#[salt::function]
pub fn is_private(
    /// The address.
    ip_addr: String,
) -> Result<bool> {
    parse_address(&ip_addr).map(is_private_address)
}

/// Whether an address is a loopback address.
#[salt::function]
pub fn is_loopback(
    /// The address.
    ip_addr: String,
) -> Result<bool> {
    Ok(parse_address(&ip_addr)?.to_canonical().is_loopback())
}

/// The name of an address's PTR record.
#[salt::function]
pub fn reverse_ip(
    /// The address.
    ip_addr: String,
) -> Result<String> {
    Ok(match parse_address(&ip_addr)? {
        IpAddr::V4(address) => {
            format!("{}.in-addr.arpa", Ipv4Addr::from_bits(address.to_bits().swap_bytes()))
        }
        IpAddr::V6(address) => {
            let digits = format!("{:032x}", address.to_bits());
            digits.chars().rev().flat_map(|digit| [digit, '.']).collect::<String>() + "ip6.arpa"
        }
    })
}

/// An IPv4 address in hexadecimal.
#[salt::function]
pub fn iphexval(
    /// The address.
    ip: String,
) -> Result<String> {
    Ok(format!("{:08X}", ip.parse::<Ipv4Addr>().context(&ip)?.to_bits()))
}
