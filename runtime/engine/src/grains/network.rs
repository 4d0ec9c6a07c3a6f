//! Addresses, routes and names. Only `names`, `own_addresses` and `reverse_names` ask the resolver.

use std::collections::BTreeSet;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use dns_lookup::AddrInfoHints;
use indexmap::{IndexMap, IndexSet};
use nix::libc::{AI_CANONNAME, SOCK_STREAM};
use saltern_value::{Map, Value, map};

use super::{Grains, read};

pub(super) fn interfaces(_: &Grains) -> Map {
    let mut addresses: IndexMap<String, Vec<IpAddr>> = IndexMap::new();
    let mut hardware = Map::new();
    for entry in nix::ifaddrs::getifaddrs().into_iter().flatten() {
        // `eth0:1` is a label on an address of `eth0`.
        let name = entry.interface_name.split(':').next().unwrap_or_default();
        let known = addresses.entry(name.into()).or_default();
        let Some(address) = entry.address else { continue };
        known.extend(address.as_sockaddr_in().map(|address| IpAddr::from(address.ip())));
        known.extend(address.as_sockaddr_in6().map(|address| IpAddr::from(address.ip())));
        if let Some(bytes) =
            address.as_link_addr().filter(|link| link.halen() == 6).and_then(|link| link.addr())
        {
            hardware.insert(name, bytes.map(|byte| format!("{byte:02x}")).join(":"));
        }
    }
    let by_interface = |keep: fn(&IpAddr) -> bool| -> Map {
        addresses
            .iter()
            .map(|(name, all)| (name, texts(all.iter().copied().filter(keep))))
            .collect()
    };
    let sorted: BTreeSet<IpAddr> = addresses.values().flatten().copied().collect();
    map! {
        "ipv4" => texts(sorted.iter().copied().filter(IpAddr::is_ipv4)),
        "ipv6" => texts(sorted.iter().copied().filter(IpAddr::is_ipv6)),
        "ip_interfaces" => by_interface(|_| true),
        "ip4_interfaces" => by_interface(IpAddr::is_ipv4),
        "ip6_interfaces" => by_interface(IpAddr::is_ipv6),
        "hwaddr_interfaces" => hardware,
    }
}

pub(super) fn gateways(_: &Grains) -> Map {
    let table = |path| read(path).unwrap_or_default();
    gateways_from(&table("/proc/net/route"), &table("/proc/net/ipv6_route"))
}

/// A gateway is its address, true for a default route without one, or false.
fn gateways_from(version_4: &str, version_6: &str) -> Map {
    let four =
        version_4.lines().find_map(|line| match *line.split_whitespace().collect::<Vec<_>>() {
            [_, "00000000", gateway, _, _, _, _, "00000000", ..] => {
                Some(Ipv4Addr::from(u32::from_str_radix(gateway, 16).ok()?.to_ne_bytes()).into())
            }
            _ => None,
        });
    let six =
        version_6.lines().find_map(|line| match *line.split_whitespace().collect::<Vec<_>>() {
            // The kernel's own "unreachable" default route is on the loopback interface.
            [_, "00", _, _, gateway, .., interface] if interface != "lo" => {
                Some(Ipv6Addr::from(u128::from_str_radix(gateway, 16).ok()?).into())
            }
            _ => None,
        });
    let grain = |gateway: Option<IpAddr>| match gateway {
        Some(address) if !address.is_unspecified() => Value::from(address.to_string()),
        other => other.is_some().into(),
    };
    map! { "ip_gw" => four.or(six).is_some(), "ip4_gw" => grain(four), "ip6_gw" => grain(six) }
}

pub(super) fn resolver(_: &Grains) -> Map {
    let text = read("/run/systemd/resolve/resolv.conf").or_else(|| read("/etc/resolv.conf"));
    map! { "dns" => resolver_from(&text.unwrap_or_default()) }
}

fn resolver_from(text: &str) -> Map {
    let lines: Vec<Vec<&str>> = (text.lines())
        .map(|line| {
            line.split_whitespace().take_while(|word| !word.starts_with(['#', ';'])).collect()
        })
        .collect();
    let settings = |name: &'static str| {
        let named = lines
            .iter()
            .filter(move |words| words.len() > 1 && words[0].eq_ignore_ascii_case(name));
        named.map(|words| &words[1..])
    };
    let distinct =
        |name| Value::from_iter(settings(name).flatten().copied().collect::<IndexSet<_>>());
    let servers: IndexSet<IpAddr> =
        settings("nameserver").flat_map(|words| words[0].parse()).collect();
    map! {
        "nameservers" => texts(servers.iter().copied()),
        "ip4_nameservers" => texts(servers.iter().copied().filter(IpAddr::is_ipv4)),
        "ip6_nameservers" => texts(servers.iter().copied().filter(IpAddr::is_ipv6)),
        "sortlist" => distinct("sortlist"),
        "domain" => settings("domain").next_back().map_or("", |words| words[0]),
        "search" => settings("search").next_back().unwrap_or_default().to_vec(),
        "options" => distinct("options"),
    }
}

pub(super) fn names(grains: &Grains) -> Map {
    let hostname = grains.fact("localhost").to_string();
    let hints = AddrInfoHints { flags: AI_CANONNAME, socktype: SOCK_STREAM, ..Default::default() };
    let answers = dns_lookup::getaddrinfo(Some(&hostname), None, Some(hints));
    let fqdn = answers.into_iter().flatten().flatten().find_map(|answer| answer.canonname);
    let fqdn = fqdn.unwrap_or(hostname);
    let (host, domain) = fqdn.split_once('.').unwrap_or((&fqdn, ""));
    map! { "fqdn" => &fqdn, "host" => host, "domain" => domain }
}

pub(super) fn own_addresses(grains: &Grains) -> Map {
    let found = dns_lookup::lookup_host(&grains.fact("fqdn").to_string());
    let found: BTreeSet<IpAddr> = found.into_iter().flatten().collect();
    map! {
        "fqdn_ip4" => texts(found.iter().copied().filter(IpAddr::is_ipv4)),
        "fqdn_ip6" => texts(found.iter().copied().filter(IpAddr::is_ipv6)),
    }
}

pub(super) fn reverse_names(grains: &Grains) -> Map {
    /// Lookups that wait on a silent server do so side by side.
    const AT_ONCE: usize = 16;
    let addresses = ["ipv4", "ipv6"].into_iter().flat_map(|name| grains.fact(name).one_or_many());
    let addresses: Vec<IpAddr> = (addresses.filter_map(|address| address.as_str()?.parse().ok()))
        .filter(|address: &IpAddr| {
            !address.is_loopback() && grains.is_enabled("enable_fqdns_grains")
        })
        .collect();
    let mut names = BTreeSet::new();
    for batch in addresses.chunks(AT_ONCE) {
        std::thread::scope(|scope| {
            let lookups: Vec<_> = batch
                .iter()
                .map(|address| scope.spawn(|| dns_lookup::lookup_addr(address)))
                .collect();
            names.extend(lookups.into_iter().filter_map(|lookup| lookup.join().ok()?.ok()));
        });
    }
    names.retain(|name| name.parse::<IpAddr>().is_err());
    map! { "fqdns" => Value::from_iter(names) }
}

fn texts(addresses: impl Iterator<Item = IpAddr>) -> Value {
    addresses.map(|address| address.to_string()).collect()
}

#[cfg(test)]
mod tests {
    use saltern_value::{Value, map};

    #[test]
    fn default_routes_give_gateways() {
        let four = "Iface Destination Gateway Flags RefCnt Use Metric Mask MTU Window IRTT\n\
                    eth0 000200C0 00000000 0001 0 0 0 00FFFFFF 0 0 0\n\
                    eth0 00000000 010200C0 0003 0 0 0 00000000 0 0 0";
        let any = "0".repeat(32);
        let six = |interface| {
            format!("{any} 00 {any} 00 {any} 00000400 00000001 00000000 00000001 {interface}")
        };
        let expected =
            |six: bool| map! { "ip_gw" => true, "ip4_gw" => "192.0.2.1", "ip6_gw" => six };
        assert_eq!(super::gateways_from(four, &six("lo")), expected(false));
        assert_eq!(super::gateways_from(four, &six("wg0")), expected(true));
    }

    #[test]
    fn every_resolver_option_on_a_line_is_kept() {
        let dns =
            super::resolver_from("nameserver ::1 # local\nsearch a b\noptions edns0 trust-ad\n");
        assert_eq!(dns["ip6_nameservers"], Value::from(["::1"]));
        assert_eq!(dns["search"], Value::from(["a", "b"]));
        assert_eq!(dns["options"], Value::from(["edns0", "trust-ad"]));
    }
}
