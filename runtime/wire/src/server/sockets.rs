//! The two ports, and the watch on the key folder.

use std::os::fd::{AsFd, AsRawFd};

use nix::sys::inotify::{AddWatchFlags, InitFlags, Inotify};
use saltern_core::Diagnostic;
use zmq::{PollItem, SocketEvent};

use super::settings::Settings;
use super::watchdog::Watchdog;
use crate::codec;
use crate::keys::KeyFolder;
use crate::socket::{Monitor, Monitored};

/// Messages that ZeroMQ reads ahead on each connection.
const READ_AHEAD: i32 = 8;
/// Messages that may wait for a peer that does not read.
const SEND_QUEUE: i32 = 1000;
/// A subscriber sends only its topics.
const MAX_SUBSCRIPTION_BYTES: i64 = 1024;
const LINGER_MILLISECONDS: i32 = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ports {
    pub request: u16,
    pub publish: u16,
}

/// Each socket comes before whatever hears its events, so that it is dropped first.
pub struct Sockets {
    pub requests: Monitored,
    pub publisher: Monitored,
    pub connections: Monitor,
    pub watchdog: Watchdog,
    pub ports: Ports,
    watch: Option<Inotify>,
}

/// What has changed in the key folder.
pub enum Changed {
    Ids(Vec<String>),
    Anything,
}

impl Sockets {
    pub fn bind(settings: &Settings, folder: &KeyFolder) -> Result<Self, Diagnostic> {
        crate::socket::raise_descriptor_limit();
        let [(connections, requests), (subscribers, publisher)] = open(settings)
            .map_err(|error| Diagnostic::new(format!("cannot open a socket: {error}")))?;
        let ports = Ports {
            request: listen(&requests.socket, &settings.interface, settings.request_port)?,
            publish: listen(&publisher.socket, &settings.interface, settings.publish_port)?,
        };
        let watch = watch(folder).inspect_err(|error| {
            tracing::warn!("cannot watch the keys, so a change by hand shows at its use: {error}");
        });
        let watchdog =
            Watchdog::start(ports, subscribers, folder.clone(), settings.max_pending_keys)
                .map_err(|error| Diagnostic::new(format!("cannot watch the ports: {error}")))?;
        Ok(Self { requests, publisher, connections, watchdog, ports, watch: watch.ok() })
    }

    /// The watch comes last. The publisher has nothing to read, but ZeroMQ clears away its dead
    /// connections only when it is polled.
    pub fn poll_items(&self) -> impl Iterator<Item = PollItem<'_>> {
        let watch = self.watch.as_ref().map(|watch| watch.as_fd().as_raw_fd());
        [self.requests.poll_item(), self.connections.poll_item(), self.publisher.poll_item()]
            .into_iter()
            .chain(watch.map(|descriptor| PollItem::from_fd(descriptor, zmq::POLLIN)))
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

fn open(settings: &Settings) -> zmq::Result<[(Monitor, Monitored); 2]> {
    let context = crate::socket::context()?;
    let events = [SocketEvent::ACCEPTED, SocketEvent::DISCONNECTED];
    let (requests, connections) = Monitored::new(&context, zmq::ROUTER, &events)?;
    requests.socket.set_router_mandatory(true)?;
    // A stock minion comes back under the routing id that it had.
    requests.socket.set_router_handover(true)?;
    requests.socket.set_maxmsgsize(codec::MAX_BYTES as i64)?;
    requests.socket.set_rcvhwm(READ_AHEAD)?;
    requests.socket.set_sndhwm(SEND_QUEUE)?;
    let (publisher, subscribers) = Monitored::new(&context, zmq::PUB, &events)?;
    publisher.socket.set_maxmsgsize(MAX_SUBSCRIPTION_BYTES)?;
    publisher.socket.set_sndhwm(settings.publish_queue)?;
    for socket in [&requests.socket, &publisher.socket] {
        socket.set_ipv6(settings.uses_ipv6)?;
        socket.set_backlog(settings.backlog)?;
        socket.set_linger(LINGER_MILLISECONDS)?;
        // The kernel finds dead peers. ZeroMQ 4.3.4 can abort if it sends a heartbeat to a peer
        // that filled its queue and left, so only minions send those.
        socket.set_tcp_keepalive(1)?;
        socket.set_tcp_keepalive_idle(30)?;
        socket.set_tcp_keepalive_intvl(10)?;
        socket.set_tcp_keepalive_cnt(3)?;
    }
    Ok([(connections, requests), (subscribers, publisher)])
}

fn listen(socket: &zmq::Socket, interface: &str, port: u16) -> Result<u16, Diagnostic> {
    let address = match interface.contains(':') {
        true => format!("[{interface}]:{port}"),
        false => format!("{interface}:{port}"),
    };
    socket.bind(&format!("tcp://{address}")).map_err(|error| {
        Diagnostic::new(format!("cannot listen on {address}: {error}")).hint(match error {
            zmq::Error::EADDRINUSE => "another master may be running",
            _ => "check interface, ret_port and publish_port in the master's config",
        })
    })?;
    let endpoint = socket.get_last_endpoint().ok().and_then(Result::ok).unwrap_or_default();
    Ok(endpoint.rsplit_once(':').and_then(|(_, port)| port.parse().ok()).unwrap_or(port))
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
