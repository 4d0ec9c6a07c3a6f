use std::io::{self, Read, Write};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpStream, ToSocketAddrs, UdpSocket};
use std::os::fd::AsRawFd;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::sys::socket::{MsgFlags, SockaddrStorage, recv};
use saltern_core::Cancellation;
use wasmtime::component::Resource;

use super::{Guest, Result, rehearsal};
use crate::bindings::Error;
use crate::bindings::wit::sockets::{Host, HostConnection, InterfaceAddress, Protocol};

const MAX_RECEIVE_BYTES: u32 = 1 << 20;
/// How often a wait on the network looks whether its job was killed.
pub(super) const GLANCE: Duration = Duration::from_millis(100);

pub struct Connection {
    /// For error messages.
    peer: String,
    host: String,
    port: u16,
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

    fn send(&mut self, mut bytes: &[u8], wait: &Wait) -> io::Result<()> {
        let stream = match self {
            Self::Tcp(stream) => stream,
            Self::Udp(socket) => return socket.send(bytes).map(drop),
        };
        while !bytes.is_empty() {
            let write =
                |slice| stream.set_write_timeout(Some(slice)).and_then(|()| stream.write(bytes));
            bytes = &bytes[wait.in_slices(write)?..];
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

/// A wait that ends at its deadline, or when its job is killed.
struct Wait {
    deadline: Instant,
    cancellation: Cancellation,
}

impl Wait {
    fn in_slices<T>(&self, mut attempt: impl FnMut(Duration) -> io::Result<T>) -> io::Result<T> {
        use io::ErrorKind::{Interrupted, TimedOut, WouldBlock};
        loop {
            self.cancellation.check().map_err(io::Error::other)?;
            let left = self.deadline.saturating_duration_since(Instant::now());
            match attempt(left.clamp(Duration::from_micros(1), GLANCE)) {
                Err(error) if [WouldBlock, Interrupted].contains(&error.kind()) => {}
                ended => return ended,
            }
            if Instant::now() >= self.deadline {
                return Err(TimedOut.into());
            }
        }
    }
}

/// Does `work`, which cannot be interrupted, on a thread that a killed job leaves behind.
fn unless_killed<T: Send + 'static>(
    cancellation: &Cancellation,
    work: impl FnOnce() -> T + Send + 'static,
) -> io::Result<T> {
    if !cancellation.is_possible() {
        return Ok(work());
    }
    let (done, answer) = mpsc::sync_channel(1);
    std::thread::Builder::new().name("network".into()).spawn(move || done.send(work()).is_ok())?;
    loop {
        match answer.recv_timeout(GLANCE) {
            Err(RecvTimeoutError::Timeout) => cancellation.check().map_err(io::Error::other)?,
            ended => return ended.map_err(io::Error::other),
        }
    }
}

impl Guest {
    fn wait_on(&self, connection: &Resource<Connection>) -> Result<Wait> {
        let timeout = self.timeout(self.resources.get(connection)?.timeout_seconds)?;
        let cancellation = self.current()?.scope.cancellation.clone();
        Ok(Wait { deadline: Instant::now() + timeout, cancellation })
    }

    /// Whether the other end has closed or reset a TCP connection that the module holds.
    pub fn has_closed_socket(&mut self) -> bool {
        let is_closed = |open: &mut Connection| match &open.socket {
            Socket::Tcp(stream) => matches!(
                recv(stream.as_raw_fd(), &mut [0], MsgFlags::MSG_PEEK | MsgFlags::MSG_DONTWAIT),
                Ok(0) | Err(Errno::ECONNRESET | Errno::ETIMEDOUT | Errno::EPIPE)
            ),
            Socket::Udp(_) => false,
        };
        self.resources.iter_mut().filter_map(|resource| resource.downcast_mut()).any(is_closed)
    }
}

/// A host as it stands in a URL, and so in a manifest.
fn bracketed(host: &str) -> String {
    if host.contains(':') { format!("[{host}]") } else { host.into() }
}

fn is_timeout<T>(ended: &io::Result<T>) -> bool {
    ended.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::TimedOut)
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
        let (name, timeout) = (host.clone(), self.timeout(timeout_seconds)?);
        let connect = move || {
            let mut socket = Err(io::ErrorKind::AddrNotAvailable.into());
            for address in (name.as_str(), port).to_socket_addrs()? {
                socket = socket.or_else(|_| Socket::connect(protocol, address, timeout));
            }
            socket
        };
        let socket = match protocol == Protocol::Udp && host.parse::<IpAddr>().is_ok() {
            true => connect(),
            false => unless_killed(&self.current()?.scope.cancellation, connect).map_err(failed)?,
        };
        let socket = socket.map_err(failed)?;
        Ok(self.resources.push(Connection { peer, host, port, timeout_seconds, socket })?)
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
        self.current()?.grants.check_host(&"list network interfaces")?;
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
        let to = (open.host.as_str(), Some(open.port));
        call.grants.check_send(to, &call.scope, &format_args!("send to {}", open.peer))?;
        let wait = self.wait_on(&connection)?;
        let Connection { peer, socket, .. } = self.resources.get_mut(&connection)?;
        let sent = socket.send(&bytes, &wait);
        self.has_timed_out |= is_timeout(&sent);
        sent.map_err(|error| Error::io(format_args!("send to {peer}"), error))
    }

    fn receive(&mut self, connection: Resource<Connection>, limit: u32) -> Result<Vec<u8>> {
        let wait = self.wait_on(&connection)?;
        let Connection { peer, socket, .. } = self.resources.get_mut(&connection)?;
        let mut bytes = vec![0; limit.min(MAX_RECEIVE_BYTES) as usize];
        let count = wait.in_slices(|slice| socket.receive(&mut bytes, slice));
        self.has_timed_out |= is_timeout(&count);
        let count = count.map_err(|error| Error::io(format_args!("receive from {peer}"), error))?;
        bytes.truncate(count);
        Ok(bytes)
    }

    fn drop(&mut self, connection: Resource<Connection>) -> wasmtime::Result<()> {
        Ok(self.resources.delete(connection).map(drop)?)
    }
}
