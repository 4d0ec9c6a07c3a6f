//! Tries a connection.

use salt::ErrorKind;
use salt::net::{self, Connection, Protocol};
use salt::prelude::*;

salt::choice! { pub enum Transport { Tcp = "tcp", Udp = "udp" } }
salt::choice! { pub enum Version { Four = "ipv4", Six = "ipv6" } }

/// None if the network said no. The sandbox's refusal says nothing of the network, so it is an error.
fn attempt<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind, ErrorKind::Denied | ErrorKind::InvalidArguments) => {
            Err(error)
        }
        other => Ok(other.ok()),
    }
}

fn reach(transport: Transport, address: &str, port: u16, timeout: f64) -> Result<()> {
    if transport == Transport::Tcp {
        return Connection::open(Protocol::Tcp, address, port, timeout).map(drop);
    }
    let connection = Connection::open(Protocol::Udp, address, port, timeout)?;
    connection.send("\n")?;
    connection.receive(1).map(drop)
}

/// Tries to connect to a port, and gives `result` and `comment`.
#[salt::function]
pub fn connect(
    /// The name or the address.
    host: String,
    /// The port.
    port: u16,
    /// The protocol. Over UDP, the port must answer a datagram.
    #[default("tcp")]
    proto: Transport,
    /// How many seconds to wait.
    #[default(5)]
    timeout: f64,
    /// Uses only an address of this family.
    family: Option<Version>,
    /// Ignored.
    _others: Extra,
) -> Result<Map> {
    let answer = |result: bool, what: String| {
        Ok(map! { "result" => result, "comment" => format!("{what} on {proto} port {port}") })
    };
    let fits = |address: &String| {
        family.is_none_or(|family| address.contains(':') == (family == Version::Six))
    };
    let Some(address) = attempt(net::resolve(&host))?.into_iter().flatten().find(fits) else {
        return answer(false, format!("Unable to resolve host {host}"));
    };
    match attempt(reach(proto, &address, port, timeout))? {
        Some(()) => answer(true, format!("Successfully connected to {host} ({address})")),
        None => answer(false, format!("Unable to connect to {host} ({address})")),
    }
}
