//! The thread that bounds what ZeroMQ holds before the routing thread sees any of it.
//!
//! ZeroMQ limits one frame, but not the frames of a message, the topics of a subscriber or the
//! number of connections. So this compares what the kernel has received on each connection with
//! what has been delivered, and hangs up on those that are too far ahead. It cannot be part of the
//! routing thread, which a stream of subscriptions keeps inside ZeroMQ.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet};
use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{io, thread};

use nix::sys::resource::{Resource, getrlimit};
use zmq::SocketEvent;

use super::sockets::Ports;
use super::tcp::{Tap, Tcp};
use super::warnings::Warnings;
use crate::codec;
use crate::keys::{KeyFolder, KeyState};
use crate::socket::{Mailbox, Monitor, wait};

/// The rest between looks while there is traffic.
const PAUSE: Duration = Duration::from_millis(10);
/// How often all are looked at: traffic may go unannounced while a peer does not read.
const SWEEP_INTERVAL: Duration = Duration::from_secs(5);
const RECOUNT_INTERVAL: Duration = Duration::from_secs(1);

/// Room for a peer's greeting and topics, which are never delivered. Nor are heartbeats, but those
/// count: an allowance for them would let a slow message grow for ever.
const GREETING_BYTES: u64 = 512;

const MAX_SUBSCRIBER_BYTES: u64 = 4 << 10;
/// A stock minion's first request on a connection may be the largest message.
const MAX_STRANGER_BYTES: u64 = codec::MAX_BYTES as u64 + (4 << 10);
/// Saltern's minion sends its next request without waiting.
const MAX_MINION_BYTES: u64 = 2 * MAX_STRANGER_BYTES;
/// For all strangers together: in bytes sent, and again in the memory that those take.
const STRANGERS_BUDGET: u64 = 128 << 20;
/// The most memory that a byte can take, as part of a tiny frame or a topic.
const WORST_INFLATION: u64 = 512;
/// The memory that a connection may take for its own queues.
const CONNECTION_BYTES: u64 = 64 << 10;

/// Connections that may be strangers: these, one for each pending key, and some for each accepted.
const SPARE_STRANGERS: usize = 256;
const STRANGERS_PER_KEY: usize = 4;
/// Descriptors kept for the master's own use, unless that is over a quarter of them.
const RESERVED_DESCRIPTORS: usize = 512;

/// What the routing thread tells of the request port's descriptors.
pub enum Report {
    Event(SocketEvent, i32),
    Delivered { descriptor: i32, bytes: usize, is_authenticated: bool },
}

/// Stops the thread when it is dropped.
pub struct Watchdog(Arc<Mailbox<Report>>);

impl Watchdog {
    pub fn start(
        ports: Ports,
        subscribers: Monitor,
        folder: KeyFolder,
        max_pending_keys: usize,
    ) -> io::Result<Self> {
        let reports = Arc::new(Mailbox::new()?);
        let descriptors = getrlimit(Resource::RLIMIT_NOFILE)?.0 as usize;
        let ledger = Ledger {
            tap: Tap::new()?,
            ports,
            folder,
            max_pending_keys,
            max_connections: descriptors - RESERVED_DESCRIPTORS.min(descriptors / 4),
            accepted_keys: None,
            accounts: HashMap::new(),
            strangers: HashSet::new(),
            backlogs: HashMap::new(),
            least_heap: None,
            warnings: Warnings::default(),
        };
        let watchdog = Self(reports.clone());
        let thread = thread::Builder::new().name("watchdog".into());
        thread.spawn(move || ledger.run(&reports, &subscribers))?;
        Ok(watchdog)
    }

    pub fn report(&self, report: Report) {
        self.0.post(report);
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        self.0.close();
    }
}

/// A port and a descriptor. Word of the two ports comes by different ways, and so in any order.
type Token = u64;

fn token(port: u16, descriptor: i32) -> Token {
    u64::from(port) << 32 | descriptor as u64
}

struct Account {
    tcp: Tcp,
    max_backlog: u64,
    /// How much of what was received is known to be out of ZeroMQ's hands.
    settled: u64,
    opened: Instant,
}

impl Account {
    /// The bytes that ZeroMQ may be holding, or `None` if the connection is over.
    fn backlog(&mut self) -> Option<u64> {
        let received = self.tcp.received()?;
        self.settled = self.settled.min(received);
        Some(received.saturating_sub(self.settled + GREETING_BYTES))
    }
}

struct Ledger {
    tap: Tap,
    ports: Ports,
    folder: KeyFolder,
    max_pending_keys: usize,
    max_connections: usize,
    /// How many there were, and when.
    accepted_keys: Option<(usize, Instant)>,
    accounts: HashMap<Token, Account>,
    /// Those on which nobody has proved to have an accepted key, as no subscriber can.
    strangers: HashSet<Token>,
    /// Of the strangers that have one.
    backlogs: HashMap<Token, u64>,
    /// The smallest that the heap has been since the backlogs became large enough to matter.
    least_heap: Option<i32>,
    warnings: Warnings,
}

impl Ledger {
    fn run(mut self, mailbox: &Mailbox<Report>, subscribers: &Monitor) {
        let mut next_sweep = Instant::now() + SWEEP_INTERVAL;
        while let Some(reports) = mailbox.take() {
            let mut due: HashSet<_> =
                reports.into_iter().map(|report| self.take_report(report)).collect();
            while let Some((event, descriptor)) = subscribers.event() {
                due.insert(self.take_event(self.ports.publish, event, descriptor));
            }
            due.extend(self.tap.active(self.accounts.len()));
            let now = Instant::now();
            if now >= next_sweep {
                next_sweep = now + SWEEP_INTERVAL;
                due.extend(self.accounts.keys());
            }
            due.into_iter().for_each(|token| self.look_at(token));
            self.limit_backlogs();
            self.limit_connections();
            thread::sleep(PAUSE);
            let mut items = [mailbox.poll_item(), subscribers.poll_item(), self.tap.poll_item()];
            wait(&mut items, (!self.accounts.is_empty()).then_some(next_sweep));
        }
    }

    fn take_report(&mut self, report: Report) -> Token {
        match report {
            Report::Event(event, descriptor) => {
                self.take_event(self.ports.request, event, descriptor)
            }
            Report::Delivered { descriptor, bytes, is_authenticated } => {
                let token = token(self.ports.request, descriptor);
                match self.accounts.get_mut(&token) {
                    // All that it has sent so far is let off: it may have many requests queued.
                    Some(account) if is_authenticated => {
                        (account.max_backlog, account.settled) = (MAX_MINION_BYTES, u64::MAX);
                        self.strangers.remove(&token);
                    }
                    Some(account) => account.settled = account.settled.saturating_add(bytes as u64),
                    None => {}
                }
                token
            }
        }
    }

    fn take_event(&mut self, port: u16, event: SocketEvent, descriptor: i32) -> Token {
        let token = token(port, descriptor);
        self.forget(token);
        if event == SocketEvent::ACCEPTED
            && let Some(tcp) = Tcp::new(descriptor, port)
        {
            self.tap.follow(&tcp, token);
            let max_backlog =
                if port == self.ports.publish { MAX_SUBSCRIBER_BYTES } else { MAX_STRANGER_BYTES };
            let account = Account { tcp, max_backlog, settled: 0, opened: Instant::now() };
            self.accounts.insert(token, account);
            self.strangers.insert(token);
        }
        token
    }

    fn forget(&mut self, token: Token) -> Option<Account> {
        self.strangers.remove(&token);
        self.backlogs.remove(&token);
        self.accounts.remove(&token)
    }

    fn hang_up(&mut self, token: Token, why: &str) {
        if let Some(Account { tcp, .. }) = self.forget(token) {
            self.warnings.warn(&format!("hung up on {}: {why}", tcp.address()));
            self.tap.hang_up(&tcp);
        }
    }

    fn look_at(&mut self, token: Token) {
        let Some(account) = self.accounts.get_mut(&token) else { return };
        match account.backlog() {
            None => _ = self.forget(token),
            Some(bytes) if bytes > account.max_backlog => self.hang_up(token, "it sent too much"),
            Some(bytes) if bytes > 0 && self.strangers.contains(&token) => {
                self.backlogs.insert(token, bytes);
            }
            Some(_) => _ = self.backlogs.remove(&token),
        }
    }

    /// Hangs up on the strangers with the largest backlogs, until the rest fit the budget.
    fn limit_backlogs(&mut self) {
        let mut total: u64 = self.backlogs.values().sum();
        let most_memory = STRANGERS_BUDGET + CONNECTION_BYTES * self.accounts.len() as u64;
        let harmless = most_memory / WORST_INFLATION;
        if total <= harmless {
            self.least_heap = None;
            return;
        }
        let budget = if self.heap_growth() > most_memory { harmless } else { STRANGERS_BUDGET };
        if total <= budget {
            return;
        }
        let mut largest: BinaryHeap<_> =
            self.backlogs.iter().map(|(token, bytes)| (*bytes, *token)).collect();
        while total > budget
            && let Some((bytes, token)) = largest.pop()
        {
            total -= bytes;
            self.hang_up(token, "those who have not signed in have sent too much");
        }
    }

    /// Of the C library's small blocks, which is where ZeroMQ puts small frames. A count of bytes
    /// cannot tell those from one large frame.
    fn heap_growth(&mut self) -> u64 {
        // SAFETY: it only reads the allocator's counters, under the allocator's locks.
        let heap = unsafe { nix::libc::mallinfo() }.uordblks;
        // The counter wraps around.
        let growth = u64::try_from(heap.wrapping_sub(*self.least_heap.get_or_insert(heap)));
        growth.inspect_err(|_| self.least_heap = Some(heap)).unwrap_or(0)
    }

    /// Hangs up on surplus strangers: each time the oldest of the address that has the most.
    fn limit_connections(&mut self) {
        let unexplained = (self.strangers.len())
            .saturating_sub(SPARE_STRANGERS.saturating_add(self.max_pending_keys));
        let allowed = if unexplained > 0 { STRANGERS_PER_KEY * self.accepted_keys() } else { 0 };
        let surplus = (unexplained.saturating_sub(allowed))
            .max(self.accounts.len().saturating_sub(self.max_connections));
        if surplus == 0 {
            return;
        }
        let mut strangers: Vec<_> = self.strangers.iter().copied().collect();
        strangers.sort_by_cached_key(|token| Reverse(self.accounts[token].opened));
        let mut counts = HashMap::<IpAddr, usize>::new();
        let rank = |token| {
            let newer = counts.entry(self.accounts[&token].tcp.address()).or_default();
            *newer += 1;
            (*newer, token)
        };
        let mut ranked: BinaryHeap<_> = strangers.into_iter().map(rank).collect();
        for (_, token) in std::iter::from_fn(|| ranked.pop()).take(surplus) {
            self.hang_up(token, "there are too many connections that have not signed in");
        }
    }

    fn accepted_keys(&mut self) -> usize {
        let known = self.accepted_keys;
        if known.is_none_or(|(_, counted)| counted.elapsed() > RECOUNT_INTERVAL)
            && let Ok(ids) = self.folder.list(KeyState::Accepted)
        {
            self.accepted_keys = Some((ids.len(), Instant::now()));
        }
        self.accepted_keys.map_or(0, |(count, _)| count)
    }
}
