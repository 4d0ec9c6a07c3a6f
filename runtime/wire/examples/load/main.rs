//! A load generator: thousands of minions in one process, for a master on this machine.

mod fleet;
mod minion;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use saltern_core::Config;
use saltern_core::config::Role;
use saltern_value::Map;
use saltern_wire::keys::{KeyFolder, KeyState, PrivateKey};
use saltern_wire::protocol::salt::TOKEN_WORD;

use self::fleet::Fleet;
use self::minion::{Credentials, Minion};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Accepts keys for many minions in a running master's pki folder, signs them all in at once on
/// loopback, prints a line that starts with `ready`, and answers test.ping until the master goes.
///
/// The keys stay accepted afterwards: give it a master that exists only to be measured.
#[derive(Parser)]
struct Options {
    /// The master's config folder
    #[arg(short, long)]
    config_dir: PathBuf,
    /// How many minions
    #[arg(short = 'n', long, default_value = "100")]
    count: std::num::NonZeroUsize,
    /// Speak as stock Salt does, with two connections each
    #[arg(long)]
    stock: bool,
    /// How many RSA keys they share
    #[arg(long, default_value = "4")]
    keys: std::num::NonZeroUsize,
    /// What their ids start with
    #[arg(long, default_value = "load")]
    prefix: String,
    /// Outlast the master: sign in again as a minion does, and print `ready` each time all are in
    #[arg(long)]
    reconnect: bool,
    /// For each line of input, have all ask for their pillars, whose key `id` must be their own,
    /// and then print `pillars`
    #[arg(long)]
    pillar: bool,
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
    let (folder, mut minions) = (KeyFolder::new(&config), Vec::new());
    for (number, credentials) in (1..=options.count.get()).zip(pool.iter().cycle()) {
        let id = format!("{}{number:05}", options.prefix);
        folder.write(KeyState::Accepted, &id, credentials.key.public().pem())?;
        minions.push(Minion::new(id, number, credentials, options.stock));
    }
    Fleet::new(minions, port, options)?.run()
}
