//! The one thread that connects the minions and waits for all their sockets.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::convert::Infallible;
use std::io::{Read, Write, stdin};
use std::net::{Ipv4Addr, SocketAddr};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use rustix::buffer::spare_capacity;
use rustix::event::epoll::{self, EventData, EventFlags};
use saltern_wire::client::{HEARTBEAT_INTERVAL, MAX_SILENCE, reconnect_pause};
use saltern_wire::zmtp::{Packet, Stream};

use crate::minion::{Common, Lost, Minion};
use crate::{Options, Result};

const TICK: Duration = Duration::from_millis(100);
/// A minion's `recon_max`.
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
/// Any other token is a minion's place.
const INPUT: u64 = u64::MAX;

pub struct Fleet<'a> {
    minions: Vec<Minion<'a>>,
    master: SocketAddr,
    options: &'a Options,
    poller: OwnedFd,
    common: Common,
    /// When each minion that has no connection makes one.
    away: BinaryHeap<Reverse<(Instant, usize)>>,
    /// Since when some have not been signed in.
    outage: Option<Instant>,
    /// Lines of input for which pillars are still to be asked.
    rounds: usize,
    round_start: Option<Instant>,
}

impl<'a> Fleet<'a> {
    pub fn new(minions: Vec<Minion<'a>>, port: u16, options: &'a Options) -> Result<Self> {
        let now = Instant::now();
        Ok(Self {
            away: (0..minions.len()).map(|place| Reverse((now, place))).collect(),
            minions,
            master: (Ipv4Addr::LOCALHOST, port).into(),
            options,
            poller: epoll::create(epoll::CreateFlags::CLOEXEC)?,
            common: Common::default(),
            outage: Some(now),
            rounds: 0,
            round_start: None,
        })
    }

    pub fn run(mut self) -> Result<Infallible> {
        // Input may be a file, which epoll does not take.
        let (bell, lines) = UnixStream::pair()?;
        epoll::add(&self.poller, &lines, EventData::new_u64(INPUT), EventFlags::IN)?;
        if self.options.pillar {
            let mut bell = bell.try_clone()?;
            std::thread::spawn(move || stdin().lines().try_for_each(|_| bell.write_all(&[0])));
        }
        let (mut events, mut buffer) = (Vec::with_capacity(256), vec![0; 64 << 10]);
        let (start, mut pings) = (Instant::now(), 0);
        loop {
            let now = Instant::now();
            while let Some(Reverse((_, place))) =
                self.away.peek().copied().filter(|it| it.0.0 <= now)
            {
                self.away.pop();
                let connected = self.minions[place].connect(self.master);
                self.follow(place, connected)?;
            }
            let next = self.away.peek().map_or(TICK, |Reverse((time, _))| *time - now).min(TICK);
            _ = epoll::wait(&self.poller, spare_capacity(&mut events), Some(&next.try_into()?));
            for token in events.drain(..).map(|event| event.data.u64()) {
                if token == INPUT {
                    self.rounds += (&lines).read(&mut buffer)?;
                } else {
                    let served = self.minions[token as usize].serve(&mut buffer, &mut self.common);
                    self.follow(token as usize, served)?;
                }
            }
            self.report()?;
            // Spread evenly, as those of real minions are.
            let count = self.minions.len();
            let due =
                (start.elapsed().div_duration_f64(HEARTBEAT_INTERVAL) * count as f64) as usize;
            while !self.options.stock && pings < due {
                let ping = |stream: &mut Stream| stream.send_heartbeat(Packet::ping(MAX_SILENCE));
                self.minions[pings % count].streams().for_each(ping);
                self.follow(pings % count, Ok(()))?;
                pings += 1;
            }
        }
    }

    /// Acts on what came of a minion's turn.
    fn follow(&mut self, place: usize, outcome: Result<()>) -> Result<()> {
        let minion = &mut self.minions[place];
        match outcome {
            Ok(()) => minion.watch(&self.poller, place as u64),
            Err(error) if self.options.reconnect && error.is::<Lost>() => {
                let now = Instant::now();
                let pause = reconnect_pause(minion.hang_up(&mut self.common), LONGEST_PAUSE);
                self.away.push(Reverse((now + pause, place)));
                self.outage.get_or_insert(now);
                Ok(())
            }
            Err(error) => Err(format!("{}: {error}", minion.id).into()),
        }
    }

    fn report(&mut self) -> Result<()> {
        let count = self.minions.len();
        if let Some(start) = self.outage.take_if(|_| self.common.signed_in == count) {
            println!("ready: {count} minions signed in in {:.1?}", start.elapsed());
        }
        if let Some(start) = self.round_start.take_if(|_| self.common.pillars == count) {
            println!("pillars: {count} minions had theirs in {:.1?}", start.elapsed());
        }
        if self.rounds > 0 && self.outage.is_none() && self.round_start.is_none() {
            (self.round_start, self.common.pillars) = (Some(Instant::now()), 0);
            self.rounds -= 1;
            for place in 0..count {
                self.minions[place].ask_for_pillar();
                self.follow(place, Ok(()))?;
            }
        }
        Ok(())
    }
}
