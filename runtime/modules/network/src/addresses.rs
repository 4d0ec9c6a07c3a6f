//! The machine's addresses, and the networks that they are in.

use std::collections::BTreeSet;
use std::net::IpAddr;

use ipnet::IpNet;
use salt::prelude::*;
use salt::{glob, net};

use crate::Family;
use crate::calculate::{contains_any, is_private_address};

pub struct Address {
    /// The interface, or a label such as `eth0:1`.
    pub label: String,
    pub network: IpNet,
    pub broadcast: Option<String>,
}

impl Address {
    pub fn all() -> Result<Vec<Self>> {
        let addresses = net::local_addresses()?.into_iter().map(|found| {
            Ok(Self {
                network: IpNet::new(found.address.parse()?, found.prefix_length)?,
                // Where none is set, the C library gives the address itself.
                broadcast: found.broadcast.filter(|broadcast| *broadcast != found.address),
                label: found.name,
            })
        });
        addresses.collect()
    }

    pub fn interface(&self) -> &str {
        self.label.split_once(':').map_or(&self.label, |(interface, _)| interface)
    }

    pub fn family(&self) -> Family {
        if self.network.addr().is_ipv4() { Family::Four } else { Family::Six }
    }
}

#[derive(Arguments, Default)]
pub struct Selection {
    /// Only these interfaces: names or globs, in a list or with commas between.
    interface: Vec<String>,
    /// Includes loopback addresses.
    include_loopback: bool,
}

impl Selection {
    fn find(&self, family: Family) -> Result<impl Iterator<Item = IpNet>> {
        let is_wanted = move |address: &Address| {
            let mut patterns = self.interface.iter().flat_map(|patterns| patterns.split(','));
            address.family() == family
                && (self.include_loopback || !address.network.addr().is_loopback())
                && (self.interface.is_empty()
                    || patterns.any(|pattern| glob::matches(pattern.trim(), address.interface())))
        };
        Ok(Address::all()?.into_iter().filter(is_wanted).map(|address| address.network))
    }

    fn addresses(&self, family: Family, cidr: Option<&str>) -> Result<BTreeSet<IpAddr>> {
        let cidr = cidr.filter(|cidr| !cidr.is_empty());
        let all = self.find(family)?.map(|network| network.addr());
        Ok(all.filter(|address| cidr.is_none_or(|cidr| contains_any(cidr, &[*address]))).collect())
    }

    fn networks(&self, family: Family, verbose: bool) -> Result<Value> {
        let networks: BTreeSet<_> = self.find(family)?.map(|network| network.trunc()).collect();
        if !verbose {
            return Ok(texts(networks));
        }
        let described = networks.into_iter().map(|network| {
            let size = 1u128.checked_shl((network.max_prefix_len() - network.prefix_len()).into());
            let details = map! {
                "address" => network.addr().to_string(),
                "netmask" => network.netmask().to_string(),
                "num_addresses" => size.and_then(|size| Value::parse_integer(&size.to_string())),
                "prefixlen" => i64::from(network.prefix_len()),
            };
            (network.to_string(), details)
        });
        Ok(Map::from_iter(described).into())
    }
}

fn texts(items: impl IntoIterator<Item = impl ToString>) -> Value {
    items.into_iter().map(|item| item.to_string()).collect()
}

salt::choice! { pub enum Reach { Public = "public", Private = "private" } }

/// The machine's IPv4 addresses, in order.
#[salt::function]
pub fn ip_addrs(
    selection: Selection,
    /// Only those in this network.
    cidr: Option<String>,
    /// Only those of this kind.
    r#type: Option<Reach>,
) -> Result<Value> {
    let mut addresses = selection.addresses(Family::Four, cidr.as_deref())?;
    if let Some(reach) = r#type {
        addresses.retain(|address| is_private_address(*address) == (reach == Reach::Private));
    }
    Ok(texts(addresses))
}

/// The machine's IPv6 addresses, in order.
#[salt::function]
pub fn ip_addrs6(
    selection: Selection,
    /// Only those in this network.
    cidr: Option<String>,
) -> Result<Value> {
    selection.addresses(Family::Six, cidr.as_deref()).map(texts)
}

/// The IPv4 networks that the machine is in.
#[salt::function]
pub fn ip_networks(
    selection: Selection,
    /// Gives each with its address, netmask and size.
    verbose: bool,
) -> Result<Value> {
    selection.networks(Family::Four, verbose)
}

/// The IPv6 networks that the machine is in.
#[salt::function]
pub fn ip_networks6(
    selection: Selection,
    /// Gives each with its address, netmask and size.
    verbose: bool,
) -> Result<Value> {
    selection.networks(Family::Six, verbose)
}

/// The IPv4 networks that the machine is in, without loopback.
#[salt::function]
pub fn subnets(
    /// Only those of these interfaces.
    interfaces: Vec<String>,
) -> Result<Value> {
    Selection { interface: interfaces, include_loopback: false }.networks(Family::Four, false)
}

/// The IPv6 networks that the machine is in, without loopback.
#[salt::function]
pub fn subnets6() -> Result<Value> {
    Selection::default().networks(Family::Six, false)
}

/// Whether the machine has an address in a network. Loopback addresses do not count.
#[salt::function]
pub fn in_subnet(
    /// The network, such as `10.0.0.0/8`.
    cidr: String,
) -> Result<bool> {
    let all = Address::all()?.into_iter().map(|address| address.network.addr());
    Ok(contains_any(&cidr, &Vec::from_iter(all.filter(|address| !address.is_loopback()))))
}
