use std::io::{self, Read, Write};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpStream, ToSocketAddrs, UdpSocket};
use std::time::{Duration, Instant};

use nix::sys::socket::SockaddrStorage;
use wasmtime::component::Resource;

use super::{Guest, Result, rehearsal};
use crate::bindings::Error;
use crate::bindings::wit::sockets::{Host, HostConnection, InterfaceAddress, Protocol};

const MAX_RECEIVE_BYTES: u32 = 1 << 20;

pub struct Connection {
    /// For error messages.
    peer: String,
    timeout_seconds: f64,
    socket: Socket,
}

enum Socket {
    Tcp(TcpStream),
    Udp(UdpSocket),
}

impl Socket {
    fn connect(protocol: Protocol, address: SocketAddr, timeout: Duration) -> io::Result<Self> {
        if protocol == Protocol::Tcp {
            return TcpStream::connect_timeout(&address, timeout).map(Self::Tcp);
        }
        let any: IpAddr = if address.is_ipv4() {
            Ipv4Addr::UNSPECIFIED.into()
        } else {
            Ipv6Addr::UNSPECIFIED.into()
        };
        let socket = UdpSocket::bind((any, 0))?;
        socket.connect(address).map(|()| Self::Udp(socket))
    }

    fn send(&mut self, mut bytes: &[u8], timeout: Duration) -> io::Result<()> {
        let stream = match self {
            Self::Tcp(stream) => stream,
            Self::Udp(socket) => return socket.send(bytes).map(drop),
        };
        let deadline = Instant::now() + timeout;
        while !bytes.is_empty() {
            let left =
                deadline.checked_duration_since(Instant::now()).ok_or(io::ErrorKind::TimedOut)?;
            stream.set_write_timeout(Some(left))?;
            bytes = &bytes[stream.write(bytes)?..];
        }
        Ok(())
    }

    fn receive(&mut self, buffer: &mut [u8], timeout: Duration) -> io::Result<usize> {
        match self {
            Self::Tcp(stream) => {
                stream.set_read_timeout(Some(timeout)).and_then(|()| stream.read(buffer))
            }
            Self::Udp(socket) => {
                socket.set_read_timeout(Some(timeout)).and_then(|()| socket.recv(buffer))
            }
        }
    }
}

/// A host as it stands in a URL, and so in a manifest.
fn bracketed(host: &str) -> String {
    if host.contains(':') { format!("[{host}]") } else { host.into() }
}

fn ip_of(address: Option<SockaddrStorage>) -> Option<IpAddr> {
    let address = address?;
    (address.as_sockaddr_in().map(|address| address.ip().into()))
        .or_else(|| address.as_sockaddr_in6().map(|address| address.ip().into()))
}

impl Host for Guest {
    fn connect(
        &mut self,
        protocol: Protocol,
        host: String,
        port: u16,
        timeout_seconds: f64,
    ) -> Result<Resource<Connection>> {
        self.current()?.grants.check_connect(&bracketed(&host), Some(port))?;
        let peer = format!("{}:{port}", bracketed(&host));
        rehearsal::check_network(format_args!("connect to {peer}"))?;
        let failed = |error| Error::io(format_args!("connect to {peer}"), error);
        let mut socket = Err(io::ErrorKind::AddrNotAvailable.into());
        for address in (host.as_str(), port).to_socket_addrs().map_err(failed)? {
            socket = Socket::connect(protocol, address, self.timeout(timeout_seconds)?);
            if socket.is_ok() {
                break;
            }
        }
        let socket = socket.map_err(failed)?;
        Ok(self.resources.push(Connection { peer, timeout_seconds, socket })?)
    }

    fn resolve(&mut self, host: String) -> Result<Vec<String>> {
        // A name that is looked up leaves the machine, so it needs a grant, for whatever port.
        self.current()?.grants.check_connect(&bracketed(&host), None)?;
        rehearsal::check_network(format_args!("resolve {host}"))?;
        let addresses = (host.as_str(), 0)
            .to_socket_addrs()
            .map_err(|error| Error::io(format_args!("resolve {host}"), error))?;
        Ok(addresses.map(|address| address.ip().to_string()).collect())
    }

    fn local_addresses(&mut self) -> Result<Vec<InterfaceAddress>> {
        self.current()?;
        let interfaces = nix::ifaddrs::getifaddrs()
            .map_err(|error| Error::io("list network interfaces", error))?;
        let addresses = interfaces.filter_map(|interface| {
            let prefix_length = match ip_of(interface.netmask)? {
                IpAddr::V4(mask) => mask.to_bits().count_ones(),
                IpAddr::V6(mask) => mask.to_bits().count_ones(),
            };
            Some(InterfaceAddress {
                address: ip_of(interface.address)?.to_string(),
                prefix_length: prefix_length as u8,
                broadcast: ip_of(interface.broadcast).map(|address| address.to_string()),
                name: interface.interface_name,
            })
        });
        Ok(addresses.collect())
    }
}

impl HostConnection for Guest {
    fn send(&mut self, connection: Resource<Connection>, bytes: Vec<u8>) -> Result<()> {
        let (call, open) = (self.current()?, self.resources.get(&connection)?);
        call.grants.check_change(&call.scope, &format_args!("send to {}", open.peer))?;
        let timeout = self.timeout(open.timeout_seconds)?;
        let Connection { peer, socket, .. } = self.resources.get_mut(&connection)?;
        socket
            .send(&bytes, timeout)
            .map_err(|error| Error::io(format_args!("send to {peer}"), error))
    }

    fn receive(&mut self, connection: Resource<Connection>, limit: u32) -> Result<Vec<u8>> {
        let timeout = self.timeout(self.resources.get(&connection)?.timeout_seconds)?;
        let Connection { peer, socket, .. } = self.resources.get_mut(&connection)?;
        let mut bytes = vec![0; limit.min(MAX_RECEIVE_BYTES) as usize];
        let count = socket
            .receive(&mut bytes, timeout)
            .map_err(|error| Error::io(format_args!("receive from {peer}"), error))?;
        bytes.truncate(count);
        Ok(bytes)
    }

    fn drop(&mut self, connection: Resource<Connection>) -> wasmtime::Result<()> {
        Ok(self.resources.delete(connection).map(drop)?)
    }
}
