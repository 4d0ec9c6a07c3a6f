//! One request and its reply over UDP, which loses, repeats and delays datagrams.

use salt::net::{Connection, Protocol};
use salt::prelude::*;
use salt::{ErrorKind, system};

/// The most that one UDP datagram carries over IPv4.
pub const MAX_MESSAGE_BYTES: u32 = 65_507;
/// With the deadline, this ends a wait even if the clock is set back.
const MAX_STRAYS: usize = 1000;

pub struct Link {
    socket: Connection,
    peer: String,
    timeout: f64,
    retries: u32,
    last_id: i32,
}

pub fn random<const N: usize>() -> Result<[u8; N]> {
    system::random_bytes(N as u16).try_into().ok().context("there is no randomness")
}

impl Link {
    pub fn open(host: &str, port: u16, timeout: f64, retries: u32) -> Result<Self> {
        Ok(Self {
            socket: Connection::open(Protocol::Udp, host, port, timeout)?,
            peer: format!("{host} port {port}"),
            timeout,
            retries,
            last_id: i32::from_be_bytes(random()?),
        })
    }

    /// Ids start at random, so that a reply recorded earlier fits no request.
    pub fn next_id(&mut self) -> i32 {
        self.last_id = self.last_id.wrapping_add(1) & i32::MAX;
        self.last_id
    }

    /// Sends until `accept` takes a datagram for the reply. `hint` explains a silence.
    pub fn exchange<T>(
        &self,
        message: &[u8],
        hint: &str,
        mut accept: impl FnMut(&[u8]) -> Option<T>,
    ) -> Result<T> {
        let mut has_strays = false;
        for _ in 0..=self.retries {
            self.socket.send(message)?;
            let deadline = system::now() + self.timeout;
            for _ in 0..MAX_STRAYS {
                match self.socket.receive(MAX_MESSAGE_BYTES).map(|datagram| accept(&datagram)) {
                    Ok(Some(reply)) => return Ok(reply),
                    Ok(None) => has_strays = true,
                    Err(error) if error.kind == ErrorKind::TimedOut => break,
                    Err(error) => return Err(error),
                }
                if system::now() >= deadline {
                    break;
                }
            }
        }
        let Self { peer, timeout, retries, .. } = self;
        let (answer, hint) = match has_strays {
            true => {
                ("valid answer", "what came was malformed, not authentic or for another request")
            }
            false => ("answer", hint),
        };
        let tries = retries + 1;
        let message = format!("no {answer} from {peer} in {tries} × {timeout} s\nhint: {hint}");
        Err(Error::new(ErrorKind::TimedOut, message))
    }
}
