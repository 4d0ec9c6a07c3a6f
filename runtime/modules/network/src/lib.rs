//! Shows the machine's interfaces, addresses and routes, as the kernel has them. It changes nothing.

mod addresses;
mod calculate;
mod connect;
mod interfaces;
mod routes;

use salt::prelude::*;
use salt::{fs, job};

salt::execution_module!(
    addresses::ip_addrs,
    addresses::ip_addrs as "ipaddrs",
    addresses::ip_addrs6,
    addresses::ip_addrs6 as "ipaddrs6",
    addresses::ip_networks,
    addresses::ip_networks6,
    addresses::subnets,
    addresses::subnets6,
    addresses::in_subnet,
    calculate::ip_in_subnet,
    calculate::calc_net,
    calculate::convert_cidr,
    calculate::is_private,
    calculate::is_loopback,
    calculate::reverse_ip,
    calculate::iphexval,
    connect::connect,
    interfaces::interfaces,
    interfaces::interface,
    interfaces::interface_ip,
    interfaces::hw_addr,
    interfaces::hw_addr as "hwaddr",
    routes::routes,
    routes::default_route,
    get_hostname,
    get_fqdn,
);

salt::choice! { pub enum Family { Four = "inet", Six = "inet6" } }

/// The machine's host name.
#[salt::function]
fn get_hostname() -> Result<String> {
    Ok(fs::read_text("/proc/sys/kernel/hostname")?.trim().into())
}

/// The machine's name with its domain, as in the `fqdn` grain.
#[salt::function]
fn get_fqdn() -> Result<String> {
    job::grain("fqdn")
}
