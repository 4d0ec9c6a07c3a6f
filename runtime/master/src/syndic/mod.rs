//! Syndics: the upper master's side of them, and in [`relay`] the syndic itself.
//!
//! A syndic sees the jobs of others and answers in their name, so only the config makes a key one.
//! Saltern's is asked which ids a target means before a job is recorded. Salt's cannot be asked: it
//! is sent every job by broadcast, and says afterwards.

mod holdings;
mod policy;
pub mod relay;
mod requests;
mod survey;

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::Result;
use saltern_core::Config;

use self::holdings::Holdings;
pub(crate) use self::holdings::claim;
use self::holdings::held_by;
pub(crate) use self::policy::Policy;
pub(crate) use self::requests::{is_from_syndic, left, note_event, route};
pub use self::survey::Plan;
use self::survey::Questions;
pub(crate) use self::survey::{Way, extend, match_behind};
use crate::daemon::Master;
use crate::jobs::syndicated::Gatherings;
use crate::minions::Kind;
use crate::support::lock;

/// A syndic's first request to Saltern's master, and again when its minions change.
const ROSTER: &str = "_syndic_minions";
/// Its answer to a question about a target.
const MATCHED: &str = "_syndic_matched";
const RETURNS: &str = "_syndic_return";

pub(crate) struct Syndics {
    policy: Policy,
    /// `None` unless the config names a syndic.
    holdings: Option<Holdings>,
    /// Saltern's syndics that have signed in and been admitted.
    present: Mutex<BTreeSet<String>>,
    /// Keys that have acted as a syndic, and that the config does not name.
    unlisted: Mutex<BTreeSet<String>>,
    questions: Questions,
    pub gatherings: Gatherings,
    /// `syndic_wait`.
    pub patience: Duration,
    started: Instant,
}

impl Syndics {
    pub fn new(config: &Config) -> Result<Self> {
        let policy = Policy::read(config)?;
        Ok(Self {
            holdings: (!policy.is_empty()).then(|| Holdings::create(config)).transpose()?,
            policy,
            present: Mutex::default(),
            unlisted: Mutex::default(),
            questions: Questions::default(),
            gatherings: Gatherings::default(),
            patience: config.seconds("syndic_wait").unwrap_or(Duration::from_secs(5)),
            started: Instant::now(),
        })
    }

    fn is_present(&self, id: &str) -> bool {
        lock(&self.present).contains(id)
    }
}

/// Whether a key is a syndic's and no minion's. The two share one on the same machine, where a minion
/// shows itself by its start event, or by grains, which a stock syndic sends too.
pub(crate) fn is_syndic_alone(master: &Master, id: &str) -> bool {
    master.syndics.policy.lists(id)
        && master.server().reach(id) != saltern_wire::server::Reach::Direct
        && master.syndics.holdings.as_ref().is_some_and(|holdings| match holdings.is_stock(id) {
            Ok(true) => matches!(holdings.has_twin(id), Ok(false)),
            _ => matches!(master.minions.read(id, Kind::Grains, Some("id")), Ok(None)),
        })
}

/// Tells one running master from every other, so that a syndic cannot feed a master its own jobs.
fn instance(config: &Config) -> Option<String> {
    let socket = crate::local::socket_path(config).metadata().ok()?;
    Some(format!("{}.{}.{}", socket.ino(), socket.mtime(), socket.mtime_nsec()))
}
