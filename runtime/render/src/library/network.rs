//! Salt's filters for IP addresses.

use std::net::IpAddr;

use ipnet::IpNet;
use minijinja::Value;

use crate::budget;
use crate::error::{Result, bail, check_list_size, error};
use crate::live::{Dict, List, as_text};
use crate::python::call::{Call, Table};
use crate::python::{access, print};

const PRIVATE: &str = "0.0.0.0/8 10.0.0.0/8 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24 \
    192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 240.0.0.0/4 ::/127 ::ffff:0:0/96 64:ff9b:1::/48 \
    100::/64 2001::/23 2001:db8::/32 2002::/16 fc00::/7 fe80::/10";
const RESERVED: &str =
    "240.0.0.0/4 ::/3 4000::/2 8000::/2 c000::/3 e000::/4 f000::/5 f800::/6 fe00::/9";

pub const FILTERS: Table = &[
    ("is_ip", |call| is_address(call, None)),
    ("is_ipv4", |call| is_address(call, Some(4))),
    ("is_ipv6", |call| is_address(call, Some(6))),
    ("ipaddr", |call| keep(call, None)),
    ("ipv4", |call| keep(call, Some(4))),
    ("ipv6", |call| keep(call, Some(6))),
    ("ip_host", |call| describe_each(call, |network| Ok(network.to_string().into()))),
    ("network_size", |call| describe_each(call, |network| Ok(size(network).into()))),
    ("network_hosts", |call| {
        describe_each(call, |network| {
            check_list_size(size(network).try_into().unwrap_or(usize::MAX))?;
            // Python leaves out the first address of an IPv6 network too.
            let skipped = usize::from(network.addr().is_ipv6() && size(network) > 2);
            Ok(List::of(network.hosts().skip(skipped).map(|host| host.to_string().into())))
        })
    }),
    ("ipwrap", |call| {
        let data = call.value("data")?;
        let wrap = |item: Value| match Address::parse(&item) {
            Some(address) if address.version() == 6 => format!("[{address}]").into(),
            _ => item,
        };
        Ok(List::view(&data).map_or_else(
            || wrap(data.clone()),
            |list| List::of(list.items().into_iter().map(wrap)),
        ))
    }),
    ("filter_by_networks", filter_by_networks),
    ("mac_str_to_bytes", |call| match hex::decode(call.text("mac_str")?.replace([':', '-'], "")) {
        Ok(octets) if octets.len() == 6 => Ok(Value::from_bytes(octets)),
        _ => bail!("mac_str_to_bytes needs a MAC address"),
    }),
];

/// An address, written with or without its network's prefix.
struct Address {
    network: IpNet,
    has_prefix: bool,
}

impl Address {
    fn parse(value: &Value) -> Option<Self> {
        let Some((address, prefix)) = as_text(value)?.split_once('/') else {
            return Some(Self {
                network: as_text(value)?.parse::<IpAddr>().ok()?.into(),
                has_prefix: false,
            });
        };
        let prefix =
            prefix.parse().ok().or_else(|| ipnet::ip_mask_to_prefix(prefix.parse().ok()?).ok())?;
        Some(Self { network: IpNet::new(address.parse().ok()?, prefix).ok()?, has_prefix: true })
    }

    fn version(&self) -> i64 {
        if self.network.addr().is_ipv4() { 4 } else { 6 }
    }

    fn is(&self, option: &str) -> Result<bool> {
        let address = self.network.addr();
        let within = |networks: &str| {
            networks
                .split(' ')
                .flat_map(str::parse::<IpNet>)
                .any(|network| network.contains(&address))
        };
        Ok(match option {
            "" => true,
            "global" | "public" => !within(PRIVATE),
            "private" => within(PRIVATE),
            "reserved" => within(RESERVED),
            "link-local" | "linklocal" | "link_local" | "ll" => within("169.254.0.0/16 fe80::/10"),
            "site-local" | "site_local" | "sl" => within("fec0::/10"),
            "loopback" | "lo" => address.is_loopback(),
            "multicast" => address.is_multicast(),
            "unspecified" => address.is_unspecified(),
            _ => bail!("'{option}' is not a kind of address"),
        })
    }
}

impl std::fmt::Display for Address {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.has_prefix { self.network.fmt(out) } else { self.network.addr().fmt(out) }
    }
}

fn size(network: IpNet) -> u128 {
    2_u128.saturating_pow((network.max_prefix_len() - network.prefix_len()).into())
}

/// The addresses in one value or a list that suit `options`, those of IPv4 first.
fn matching(value: &Value, options: &str, version: Option<i64>) -> Result<Vec<Address>> {
    let mut kept = Vec::new();
    for address in List::view(value)
        .map_or_else(|| vec![value.clone()], List::items)
        .iter()
        .filter_map(Address::parse)
    {
        budget::check(0)?;
        let suits = options
            .split(',')
            .map(|option| address.is(option.trim()))
            .collect::<Result<Vec<_>>>()?;
        if !suits.contains(&false) && version.is_none_or(|version| version == address.version()) {
            kept.push(address);
        }
    }
    kept.sort_by_key(Address::version);
    Ok(kept)
}

/// A list for a list, and one answer or `None` for one value.
fn shaped_like(input: &Value, mut answers: Vec<Value>) -> Value {
    if List::view(input).is_some() { List::of(answers) } else { answers.pop().into() }
}

fn is_address(call: &mut Call, version: Option<i64>) -> Result {
    let value = call.value("ip_addr")?;
    let found = matching(&value, &call.text_or("options", "")?, version)?;
    Ok((as_text(&value).is_some() && !found.is_empty()).into())
}

fn keep(call: &mut Call, version: Option<i64>) -> Result {
    let value = call.value("value")?;
    let found = matching(&value, &call.text_or("options", "")?, version)?;
    Ok(shaped_like(&value, found.iter().map(|address| address.to_string().into()).collect()))
}

fn describe_each(call: &mut Call, describe: fn(IpNet) -> Result) -> Result {
    let value = call.value("value")?;
    let found = matching(&value, &call.text_or("options", "")?, call.optional_int("version")?)?;
    let answers =
        found.iter().map(|address| describe(address.network)).collect::<Result<Vec<_>>>()?;
    Ok(if answers.is_empty() { ().into() } else { shaped_like(&value, answers) })
}

fn filter_by_networks(call: &mut Call) -> Result {
    let values = call.value("values")?;
    let Some(networks) = call.optional("networks")? else { return Ok(values) };
    let parse = |value: &Value| match Address::parse(value) {
        Some(address) => budget::check(0).map(|()| address.network),
        None => Err(error(format!("{} is not an address or a network", print::repr(value)?))),
    };
    let networks = access::items(&networks)?.iter().map(parse).collect::<Result<Vec<_>>>()?;
    let filter = |addresses: &Value| {
        let is_inside = |address: IpNet| networks.iter().any(|network| network.contains(&address));
        let kept = access::items(addresses)?
            .into_iter()
            .map(|address| Ok(is_inside(parse(&address)?).then_some(address)));
        kept.filter_map(Result::transpose).collect::<Result<Vec<_>>>().map(List::of)
    };
    let Some(interfaces) = Dict::view(&values) else { return filter(&values) };
    interfaces
        .entries()
        .into_iter()
        .map(|(name, addresses)| Ok((name, filter(&addresses)?)))
        .collect::<Result<Vec<_>>>()
        .map(Dict::of)
}
