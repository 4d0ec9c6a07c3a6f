//! The two ports, and the watch on the key folder.

use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};
use std::time::Duration;

use nix::sys::inotify::{AddWatchFlags, InitFlags, Inotify};
use saltern_core::Diagnostic;
use socket2::{Domain, Socket, TcpKeepalive, Type};

use super::settings::Settings;
use crate::keys::KeyFolder;

/// The kernel finds the dead machines of peers that send no heartbeats.
const KEEPALIVE: TcpKeepalive = TcpKeepalive::new()
    .with_time(Duration::from_secs(30))
    .with_interval(Duration::from_secs(10))
    .with_retries(3);
/// No keepalive is sent while data waits to be acknowledged.
const MAX_UNACKNOWLEDGED: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ports {
    pub request: u16,
    pub publish: u16,
}

pub struct Sockets {
    pub requests: Socket,
    pub publishes: Socket,
    pub ports: Ports,
    pub watch: Option<Inotify>,
}

/// What has changed in the key folder.
pub enum Changed {
    Ids(Vec<String>),
    Anything,
}

impl Sockets {
    pub fn bind(settings: &Settings, folder: &KeyFolder) -> Result<Self, Diagnostic> {
        crate::socket::raise_descriptor_limit();
        crate::socket::withhold_descriptors();
        let bind = |port| listen(settings, port).map_err(|error| explain(settings, port, &error));
        let (requests, request) = bind(settings.request_port)?;
        let (publishes, publish) = bind(settings.publish_port)?;
        let watch = watch(folder).inspect_err(|error| {
            tracing::warn!("cannot watch the keys, so a change by hand shows at its use: {error}");
        });
        Ok(Self { requests, publishes, ports: Ports { request, publish }, watch: watch.ok() })
    }

    pub fn changed_keys(&self) -> Option<Changed> {
        let events = self.watch.as_ref()?.read_events().ok()?;
        // An event with no name is about a whole folder, or says that events were lost.
        let names: Option<Vec<_>> = events.into_iter().map(|event| event.name).collect();
        Some(names.map_or(Changed::Anything, |names| {
            Changed::Ids(names.into_iter().filter_map(|name| name.into_string().ok()).collect())
        }))
    }
}

/// Connections inherit the listener's options.
fn listen(settings: &Settings, port: u16) -> io::Result<(Socket, u16)> {
    let mut address = locate(&settings.interface, settings.uses_ipv6)?;
    address.set_port(port);
    let socket = Socket::new(Domain::for_address(address), Type::STREAM.nonblocking(), None)?;
    if address.is_ipv6() {
        socket.set_only_v6(false)?;
    }
    socket.set_reuse_address(true)?;
    socket.set_tcp_nodelay(true)?;
    socket.set_tcp_keepalive(&KEEPALIVE)?;
    socket.set_tcp_user_timeout(Some(MAX_UNACKNOWLEDGED))?;
    socket.bind(&address.into())?;
    socket.listen(settings.backlog)?;
    let port = socket.local_addr()?.as_socket().map_or(port, |bound| bound.port());
    Ok((socket, port))
}

/// As in ZeroMQ, `interface` may also be `*`, or a device such as `eth0`.
fn locate(interface: &str, uses_ipv6: bool) -> io::Result<SocketAddr> {
    let any: IpAddr =
        if uses_ipv6 { Ipv6Addr::UNSPECIFIED.into() } else { Ipv4Addr::UNSPECIFIED.into() };
    if let Some(address) = if interface == "*" { Some(any) } else { interface.parse().ok() } {
        return Ok((address, 0).into());
    }
    let devices = nix::ifaddrs::getifaddrs().into_iter().flatten();
    let mut addresses: Vec<SocketAddr> = devices
        .filter(|device| device.interface_name == interface)
        .filter_map(|device| {
            let address = device.address?;
            let v4 = address.as_sockaddr_in().map(|v4| (*v4).into());
            v4.or_else(|| address.as_sockaddr_in6().map(|v6| (*v6).into()))
        })
        .collect();
    if addresses.is_empty() {
        addresses.extend((interface, 0).to_socket_addrs()?);
    }
    let best = addresses.into_iter().min_by_key(|address| address.is_ipv6() != uses_ipv6);
    best.ok_or_else(|| ErrorKind::AddrNotAvailable.into())
}

fn explain(settings: &Settings, port: u16, error: &io::Error) -> Diagnostic {
    let address = match &settings.interface {
        interface if interface.contains(':') => format!("[{interface}]:{port}"),
        interface => format!("{interface}:{port}"),
    };
    let cause = match error.raw_os_error() {
        Some(code) => nix::errno::Errno::from_raw(code).desc().into(),
        None => error.to_string(),
    };
    Diagnostic::new(format!("cannot listen on {address}: {cause}")).hint(match error.kind() {
        ErrorKind::AddrInUse => "another master may be running",
        _ => "check interface, ret_port and publish_port in the master's config",
    })
}

fn watch(folder: &KeyFolder) -> nix::Result<Inotify> {
    let watch = Inotify::init(InitFlags::IN_NONBLOCK | InitFlags::IN_CLOEXEC)?;
    let changes = AddWatchFlags::IN_CLOSE_WRITE
        | AddWatchFlags::IN_MOVE
        | AddWatchFlags::IN_DELETE
        | AddWatchFlags::IN_MOVE_SELF;
    for path in folder.decisive_folders() {
        watch.add_watch(&path, changes)?;
    }
    Ok(watch)
}
