//! TCP and UDP. A host needs `connect` in the manifest.

use crate::Result;
use crate::wit::sockets;
pub use crate::wit::sockets::{InterfaceAddress, Protocol};

pub struct Connection(sockets::Connection);

impl Connection {
    /// `timeout` is the seconds that connecting, and each later call, may take.
    pub fn open(protocol: Protocol, host: &str, port: u16, timeout: f64) -> Result<Self> {
        Ok(Self(sockets::connect(protocol, host, port, timeout)?))
    }

    pub fn send(&self, bytes: impl AsRef<[u8]>) -> Result<()> {
        Ok(self.0.send(bytes.as_ref())?)
    }

    /// What has arrived, up to `limit` bytes, or one datagram; nothing at the end.
    pub fn receive(&self, limit: u32) -> Result<Vec<u8>> {
        Ok(self.0.receive(limit)?)
    }
}

/// The IP addresses of a name.
pub fn resolve(host: &str) -> Result<Vec<String>> {
    Ok(sockets::resolve(host)?)
}

/// The machine's own IP addresses.
pub fn local_addresses() -> Result<Vec<InterfaceAddress>> {
    Ok(sockets::local_addresses()?)
}
