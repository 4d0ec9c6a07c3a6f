//! One TCP connection to a master. It is never made again by ZeroMQ, since a new connection needs
//! a new handshake.

use std::net::SocketAddr;
use std::os::fd::RawFd;

use zmq::SocketEvent;

use super::session::Ending;
use super::settings::Settings;
use crate::socket::{Frames, Monitor, Monitored};
use crate::{codec, crypto};

const CONNECT_TIMEOUT_MILLISECONDS: i32 = 5_000;
const HEARTBEAT_MILLISECONDS: i32 = 10_000;
/// How long either end puts up with the other's silence.
const SILENCE_MILLISECONDS: i32 = 30_000;

pub struct Connection {
    monitored: Monitored,
    monitor: Monitor,
    descriptors: [RawFd; 2],
    is_up: bool,
}

impl Connection {
    pub fn open(
        context: &zmq::Context,
        kind: zmq::SocketType,
        address: SocketAddr,
        settings: &Settings,
    ) -> zmq::Result<Self> {
        let events =
            [SocketEvent::HANDSHAKE_SUCCEEDED, SocketEvent::DISCONNECTED, SocketEvent::CLOSED];
        let (monitored, monitor) = Monitored::new(context, kind, &events)?;
        let descriptors = [monitored.socket.get_fd()?, monitor.socket().get_fd()?];
        let connection = Self { monitored, monitor, descriptors, is_up: false };
        let socket = &connection.monitored.socket;
        socket.set_ipv6(address.is_ipv6())?;
        socket.set_reconnect_ivl(-1)?;
        socket.set_connect_timeout(CONNECT_TIMEOUT_MILLISECONDS)?;
        let asked = settings.alive_interval.and_then(|time| time.as_millis().try_into().ok());
        socket.set_heartbeat_ivl(HEARTBEAT_MILLISECONDS.min(asked.unwrap_or(i32::MAX)))?;
        socket.set_heartbeat_timeout(SILENCE_MILLISECONDS.min(asked.unwrap_or(i32::MAX)))?;
        socket.set_heartbeat_ttl(SILENCE_MILLISECONDS)?;
        socket.set_maxmsgsize(codec::MAX_BYTES as i64)?;
        // The uplink reads as fast as it can, and a full queue upsets ZeroMQ's heartbeats.
        socket.set_rcvhwm(0)?;
        match kind {
            zmq::SUB => socket.set_subscribe(b"")?,
            // Whoever could guess the routing id could take the connection's place.
            _ => socket.set_identity(crypto::nonce().as_bytes())?,
        }
        socket.connect(&format!("tcp://{address}"))?;
        Ok(connection)
    }

    pub fn is_up(&self) -> bool {
        self.is_up
    }

    /// They tell only of what comes after [`Self::has_news`] has said no. To wait on the sockets
    /// themselves would cost system calls for each idle one.
    pub fn poll_items(&self) -> [zmq::PollItem<'_>; 2] {
        self.descriptors.map(|descriptor| zmq::PollItem::from_fd(descriptor, zmq::POLLIN))
    }

    pub fn has_news(&self) -> bool {
        let sockets = [&self.monitored.socket, self.monitor.socket()];
        !sockets.iter().all(|it| it.get_events().is_ok_and(|events| !events.contains(zmq::POLLIN)))
    }

    pub fn send(&self, label: &[u8], body: Vec<u8>) -> Result<(), Ending> {
        let socket = &self.monitored.socket;
        (socket.send(label, zmq::DONTWAIT | zmq::SNDMORE))
            .and_then(|()| socket.send(body, zmq::DONTWAIT))
            .map_err(|_| self.lost())
    }

    /// The next message. The connection's end is reported once there are none left.
    pub fn receive(&mut self) -> Result<Option<Frames>, Ending> {
        if let Some(frames) = Frames::receive(&self.monitored.socket) {
            return Ok(Some(frames));
        }
        while let Some((event, _)) = self.monitor.event() {
            if event != SocketEvent::HANDSHAKE_SUCCEEDED {
                return Err(self.lost());
            }
            self.is_up = true;
        }
        Ok(None)
    }

    fn lost(&self) -> Ending {
        Ending::lost(if self.is_up { "the connection was closed" } else { "nothing answers there" })
    }
}
