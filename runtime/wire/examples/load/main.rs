//! A load generator: thousands of minions in one process, for a master on this machine.

mod minion;
mod zmtp;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::Parser;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use rustix::buffer::spare_capacity;
use rustix::event::{Timespec, epoll};
use saltern_core::Config;
use saltern_core::config::Role;
use saltern_value::Map;
use saltern_wire::keys::{KeyFolder, KeyState, PrivateKey};
use saltern_wire::protocol::salt::TOKEN_WORD;

use self::minion::{Credentials, Minion, Publish};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// How many sign in at once.
const WAVE: usize = 50;
const HEARTBEAT: Duration = Duration::from_secs(10);
const TICK: Timespec = Timespec { tv_sec: 0, tv_nsec: 100_000_000 };

/// Accepts keys for many minions in a running master's pki folder, signs them in on loopback,
/// prints a line that starts with `ready`, and answers test.ping until the master goes.
///
/// The keys stay accepted afterwards: give it a master that exists only to be measured.
#[derive(Parser)]
struct Options {
    /// The master's config folder
    #[arg(short, long)]
    config_dir: PathBuf,
    /// How many minions
    #[arg(short = 'n', long, default_value_t = 100)]
    count: usize,
    /// Speak as stock Salt does, with two connections each
    #[arg(long)]
    stock: bool,
    /// How many RSA keys they share
    #[arg(long, default_value = "4")]
    keys: std::num::NonZeroUsize,
    /// What their ids start with
    #[arg(long, default_value = "load")]
    prefix: String,
}

fn main() -> ExitCode {
    let Err(error) = run(&Options::parse());
    eprintln!("load: {error}");
    ExitCode::FAILURE
}

fn run(options: &Options) -> Result<std::convert::Infallible> {
    let (_, most) = getrlimit(Resource::RLIMIT_NOFILE)?;
    setrlimit(Resource::RLIMIT_NOFILE, most, most)?;
    let config = Config::load(Role::Master, Some(&options.config_dir), Map::new())?;
    let port = config.get("ret_port").to_string().parse()?;
    let pool = (0..options.keys.get()).map(|_| {
        let key = PrivateKey::generate(2048)?;
        Ok(Credentials { token: key.sign_x931(TOKEN_WORD)?, key })
    });
    let pool = pool.collect::<Result<Vec<_>>>()?;
    let ids = (1..=options.count).map(|number| format!("{}{number:05}", options.prefix));
    let members: Vec<_> = ids.zip(pool.iter().cycle()).collect();
    let folder = KeyFolder::new(&config);
    for (id, credentials) in &members {
        folder.write(KeyState::Accepted, id, credentials.key.public().pem())?;
    }

    let (start, mut minions) = (Instant::now(), Vec::new());
    for wave in members.chunks(WAVE) {
        let knock =
            |(id, own): &(String, &Credentials)| Minion::knock(port, id, &own.key, options.stock);
        let streams = wave.iter().map(knock).collect::<Result<Vec<_>>>()?;
        let first = minions.len();
        for ((id, credentials), stream) in wave.iter().zip(streams) {
            minions.push(Minion::sign_in(id, stream, credentials)?);
        }
        minions[first..].iter_mut().try_for_each(Minion::await_answer)?;
    }
    println!("ready: {} minions signed in in {:.1?}", minions.len(), start.elapsed());
    serve(&mut minions, !options.stock)
}

fn serve(minions: &mut [Minion], has_heartbeats: bool) -> Result<std::convert::Infallible> {
    let poller = epoll::create(epoll::CreateFlags::CLOEXEC)?;
    for (index, minion) in minions.iter().enumerate() {
        for (port, stream) in [&minion.requests].into_iter().chain(&minion.subscription).enumerate()
        {
            let data = epoll::EventData::new_u64((index * 2 + port) as u64);
            epoll::add(&poller, stream.tcp(), data, epoll::EventFlags::IN)?;
        }
    }
    let (mut events, mut last_publish) = (Vec::with_capacity(1024), Publish::default());
    let (start, mut pings) = (Instant::now(), 0);
    loop {
        match epoll::wait(&poller, spare_capacity(&mut events), Some(&TICK)) {
            Err(rustix::io::Errno::INTR) => continue,
            other => other?,
        };
        for event in events.drain(..) {
            let data = event.data.u64() as usize;
            let (minion, is_publish) = (&mut minions[data / 2], data % 2 == 1);
            let mut has_more = true;
            while has_more && is_publish {
                minion.hear_publish(&mut last_publish)?;
                has_more = minion.subscription.as_ref().is_some_and(zmtp::Stream::has_buffered);
            }
            while has_more {
                minion.hear_master()?;
                has_more = minion.requests.has_buffered();
            }
        }
        // Spread evenly, as those of real minions are.
        let due = (start.elapsed().div_duration_f64(HEARTBEAT) * minions.len() as f64) as usize;
        while has_heartbeats && pings < due {
            minions[pings % minions.len()].requests.ping()?;
            pings += 1;
        }
    }
}
