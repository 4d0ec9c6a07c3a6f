//! Bounds how many connections are open, and how long one may go without reading.

use std::collections::HashMap;
use std::future::{Ready, ready};
use std::io;
use std::net::IpAddr;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll};
use std::time::Duration;

use axum_server::accept::Accept;
use nix::sys::socket::{setsockopt, sockopt};
use saltern_core::lock;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;

const MOST_CONNECTIONS: usize = 1024;
/// So that one machine cannot take them all.
const MOST_FROM_ONE_ADDRESS: usize = 512;
/// The kernel ends a connection whose peer has taken nothing that was sent for this long.
const STALL: Duration = Duration::from_secs(60);

#[derive(Clone, Default)]
pub struct Gate(Arc<Mutex<Counts>>);

#[derive(Default)]
struct Counts {
    total: usize,
    by_address: HashMap<IpAddr, usize>,
}

/// A connection that is counted while it lives.
pub struct Counted {
    stream: TcpStream,
    address: IpAddr,
    gate: Gate,
}

impl Gate {
    fn admit(&self, stream: TcpStream) -> io::Result<Counted> {
        let address = stream.peer_addr()?.ip();
        stream.set_nodelay(true)?;
        setsockopt(&stream, sockopt::TcpUserTimeout, &(STALL.as_millis() as u32))?;
        // A quiet event stream shows in no other way that its reader's machine has gone.
        setsockopt(&stream, sockopt::KeepAlive, &true)?;
        setsockopt(&stream, sockopt::TcpKeepIdle, &(STALL.as_secs() as u32))?;
        let mut counts = lock(&self.0);
        let own = counts.by_address.get(&address).copied().unwrap_or(0);
        if counts.total >= MOST_CONNECTIONS || own >= MOST_FROM_ONE_ADDRESS {
            tracing::info!("closed a connection from {address}: too many are open");
            return Err(io::ErrorKind::ConnectionRefused.into());
        }
        counts.total += 1;
        counts.by_address.insert(address, own + 1);
        Ok(Counted { stream, address, gate: self.clone() })
    }
}

impl<Service> Accept<TcpStream, Service> for Gate {
    type Stream = Counted;
    type Service = Service;
    type Future = Ready<io::Result<(Counted, Service)>>;

    fn accept(&self, stream: TcpStream, service: Service) -> Self::Future {
        ready(self.admit(stream).map(|counted| (counted, service)))
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        let mut counts = lock(&self.gate.0);
        counts.total -= 1;
        if let Some(own @ 2..) = counts.by_address.remove(&self.address) {
            counts.by_address.insert(self.address, own - 1);
        }
    }
}

impl AsyncRead for Counted {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(context, buffer)
    }
}

impl AsyncWrite for Counted {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(context, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
