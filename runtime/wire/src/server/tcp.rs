//! ZeroMQ's connections as the kernel sees them.
//!
//! ZeroMQ owns the descriptors and may close one at any moment, after which its number may stand
//! for anything. So each use is checked against the connection's two addresses.

use std::io;
use std::mem::ManuallyDrop;
use std::net::{IpAddr, Shutdown, SocketAddr, TcpStream};
use std::os::fd::{AsFd, AsRawFd, FromRawFd, OwnedFd, RawFd};

use nix::libc;
use nix::sys::socket::{setsockopt, sockopt};
use rustix::event::{Timespec, epoll};
use rustix::io::{DupFlags, dup3};
use zmq::PollItem;

/// How many active connections are fetched from the kernel at once.
const ACTIVITY_BATCH: usize = 256;

pub struct Tcp {
    descriptor: RawFd,
    local: SocketAddr,
    peer: SocketAddr,
}

fn borrow(descriptor: RawFd) -> ManuallyDrop<TcpStream> {
    // SAFETY: it is never closed, read or written, and a stale number only makes calls fail.
    ManuallyDrop::new(unsafe { TcpStream::from_raw_fd(descriptor) })
}

impl Tcp {
    /// `None` if the descriptor is no longer a connection to that port.
    pub fn new(descriptor: RawFd, port: u16) -> Option<Self> {
        let stream = borrow(descriptor);
        let (local, peer) = (stream.local_addr().ok()?, stream.peer_addr().ok()?);
        (local.port() == port).then_some(Self { descriptor, local, peer })
    }

    pub fn address(&self) -> IpAddr {
        self.peer.ip()
    }

    fn is_at(&self, descriptor: RawFd) -> bool {
        Self::new(descriptor, self.local.port())
            .is_some_and(|found| (found.local, found.peer) == (self.local, self.peer))
    }

    /// All the bytes that the peer has sent, or `None` if the connection is over.
    pub fn received(&self) -> Option<u64> {
        let mut length = size_of::<libc::tcp_info>() as libc::socklen_t;
        // SAFETY: the structure is all integers, and the kernel writes at most `length` bytes.
        let (result, info) = unsafe {
            let mut info: libc::tcp_info = std::mem::zeroed();
            let (level, place) = (libc::IPPROTO_TCP, (&raw mut info).cast());
            (libc::getsockopt(self.descriptor, level, libc::TCP_INFO, place, &mut length), info)
        };
        (result == 0 && self.is_at(self.descriptor)).then_some(info.tcpi_bytes_received)
    }
}

/// Tells which connections have had traffic, and ends them.
pub struct Tap {
    epoll: OwnedFd,
    /// Kept, so that a connection can be ended when no descriptor is free.
    spare: OwnedFd,
}

impl Tap {
    pub fn new() -> io::Result<Self> {
        let epoll = epoll::create(epoll::CreateFlags::CLOEXEC)?;
        Ok(Self { spare: epoll.try_clone()?, epoll })
    }

    /// It lasts until ZeroMQ closes the connection.
    pub fn follow(&self, tcp: &Tcp, token: u64) {
        // With `IN` alone, the kernel would withdraw the event once ZeroMQ had read the bytes.
        let flags = epoll::EventFlags::IN | epoll::EventFlags::OUT | epoll::EventFlags::ET;
        let stream = borrow(tcp.descriptor);
        _ = epoll::add(&self.epoll, stream.as_fd(), epoll::EventData::new_u64(token), flags);
    }

    pub fn poll_item(&self) -> PollItem<'_> {
        PollItem::from_fd(self.epoll.as_raw_fd(), zmq::POLLIN)
    }

    /// The tokens of those with traffic since the last call. Stops soon after `enough`.
    pub fn active(&self, enough: usize) -> Vec<u64> {
        let (mut tokens, mut events) = (Vec::new(), Vec::with_capacity(ACTIVITY_BATCH));
        loop {
            let room = rustix::buffer::spare_capacity(&mut events);
            let count = epoll::wait(&self.epoll, room, Some(&Timespec::default())).unwrap_or(0);
            tokens.extend(events.drain(..).map(|event| event.data.u64()));
            if count < ACTIVITY_BATCH || tokens.len() >= enough {
                return tokens;
            }
        }
    }

    /// ZeroMQ sees the end, and frees what it held.
    pub fn hang_up(&mut self, tcp: &Tcp) {
        // The copy cannot change its meaning between the second check and the shutdown.
        if tcp.is_at(tcp.descriptor)
            && dup3(borrow(tcp.descriptor).as_fd(), &mut self.spare, DupFlags::CLOEXEC).is_ok()
        {
            if tcp.is_at(self.spare.as_raw_fd()) {
                // Without a reset, a peer that waits to send would wait for minutes.
                let at_once = libc::linger { l_onoff: 1, l_linger: 0 };
                _ = setsockopt(&self.spare, sockopt::Linger, &at_once);
                _ = borrow(self.spare.as_raw_fd()).shutdown(Shutdown::Both);
            }
            _ = dup3(&self.epoll, &mut self.spare, DupFlags::CLOEXEC);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::{Read, Write};
    use std::net::TcpListener;

    use super::*;

    #[test]
    fn a_reused_descriptor_is_left_alone() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let pair = || (TcpStream::connect(address).unwrap(), listener.accept().unwrap().0);
        let ((_first, old), (mut second, mut new)) = (pair(), pair());
        let (mut tap, mut number) = (Tap::new().unwrap(), OwnedFd::from(old));
        let stale = Tcp::new(number.as_raw_fd(), address.port()).unwrap();
        dup3(&new, &mut number, DupFlags::CLOEXEC).unwrap();
        assert_eq!(stale.received(), None);
        tap.hang_up(&stale);
        new.write_all(b"still here").unwrap();

        tap.hang_up(&Tcp::new(number.as_raw_fd(), address.port()).unwrap());
        let mut heard = String::new();
        second.read_to_string(&mut heard).unwrap();
        assert_eq!(heard, "still here");
    }
}
