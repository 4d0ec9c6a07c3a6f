//! Several masters. The daemon is a whole [`Minion`] to each, so that a job's files, pillar and
//! return are those of the master that sent it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use saltern_core::{CallError, Config};
use saltern_engine::{JobSpec, Refresh};
use saltern_value::map;
use saltern_wire::client::{HEAD_START, each_master};

use crate::minion::Minion;
use crate::order::Origin;

/// How often the choice of a master is looked at.
pub(crate) const STEERING_INTERVAL: Duration = Duration::from_millis(100);

/// What the minions of one daemon have in common.
pub(crate) struct Family {
    members: Vec<Weak<Minion>>,
    has_started: AtomicBool,
}

impl Family {
    pub fn unite(minions: &[Arc<Minion>]) {
        let members = minions.iter().map(Arc::downgrade).collect();
        let family = Arc::new(Self { members, has_started: AtomicBool::new(false) });
        minions.iter().for_each(|minion| _ = minion.family.set(family.clone()));
    }
}

/// A config for each master, in order of preference.
pub(crate) fn configs(config: &Config) -> Result<Vec<Config>> {
    let kind = config.get("master_type");
    if kind != "str" && kind != "failover" {
        bail!("`master_type: {kind}` is not supported\nhint: use str or failover");
    }
    let mut configs = each_master(config)?;
    if configs.len() == 1 {
        return Ok(configs);
    }
    let fails_back = config.flag("master_failback");
    ensure!(
        !fails_back || kind == "failover",
        "`master_failback` needs `master_type: failover`\nhint: without it, all masters are used at once"
    );
    if let Some(interval) = config.seconds("master_failback_interval")
        && fails_back
        && !interval.is_zero()
    {
        configs[0] = configs[0].with(map! { "recon_max" => interval.as_secs_f64() * 1000.0 });
    }
    Ok(configs.iter().map(|own| own.with(map! { "master_list" => config.get("master") })).collect())
}

/// The folder, under `cachedir`, of the returns that wait for a config's master. The first master's
/// is that of a sole one, so that adding or dropping others strands none of its returns.
pub(crate) fn outbox_name(config: &Config) -> String {
    let master = config.get("master");
    match config.list("master_list").first() {
        Some(first) if first != master => {
            format!("returns-{}", master.to_string().replace('/', "_"))
        }
        _ => "returns".into(),
    }
}

impl Minion {
    /// The daemon's minions, in the order of their masters.
    pub fn members(self: &Arc<Self>) -> Vec<Arc<Self>> {
        let of = |family: &Arc<Family>| family.members.iter().filter_map(Weak::upgrade).collect();
        self.family.get().map_or_else(|| vec![self.clone()], of)
    }

    /// The daemon's minions for its other masters.
    pub fn siblings(&self) -> Vec<Arc<Self>> {
        let members = self.family.get().into_iter().flat_map(|family| &family.members);
        members.filter_map(Weak::upgrade).filter(|it| !std::ptr::eq(&**it, self)).collect()
    }

    /// True once for the whole daemon.
    pub fn is_first_to_start(&self) -> bool {
        self.family.get().is_none_or(|family| !family.has_started.swap(true, Ordering::Relaxed))
    }

    /// Whether it has a job or a return of its master's in hand.
    fn owes_its_master(&self) -> bool {
        self.jobs.orders().iter().any(|order| order.origin == Origin::Master)
            || !self.resources.running().is_empty()
            || !self.outbox.jids().is_empty()
    }
}

/// Has these minions forget the machine's grains. Each tells its master when it next rests.
pub(crate) fn forget_grains(minions: &[Arc<Minion>]) -> Result<(), CallError> {
    for minion in minions {
        minion.engine.job(JobSpec::default())?.put_off(Refresh { machine: true, pillar: false });
        minion.note_activity();
    }
    Ok(())
}

/// Chooses the one master of `master_type: failover`.
pub(crate) struct Failover {
    fails_back: bool,
    current: Option<usize>,
    /// While there is none: how many are being tried, and when the last of them joined.
    trying: usize,
    joined: Instant,
}

impl Failover {
    pub fn new(config: &Config) -> Option<Self> {
        (config.get("master_type") == "failover").then(|| Self {
            fails_back: config.flag("master_failback"),
            current: None,
            trying: 1,
            joined: Instant::now(),
        })
    }

    /// Wakes the uplinks that are needed now, and lets the others rest.
    pub fn steer(&mut self, minions: &[Arc<Minion>]) {
        let is_up = |at: &usize| minions[*at].uplink.is_signed_in();
        let preferred = self.fails_back.then_some(0).into_iter().chain(self.current);
        let chosen = preferred.chain(0..minions.len()).find(is_up);
        if chosen != self.current {
            if let Some(at) = chosen {
                tracing::info!("the master is now {}", minions[at].engine.config().get("master"));
            }
            (self.current, self.trying, self.joined) = (chosen, 1, Instant::now());
        }
        let have_failed = || minions[..self.trying].iter().all(|it| it.uplink.has_failed());
        if chosen.is_none()
            && self.trying < minions.len()
            && (have_failed() || self.joined.elapsed() >= HEAD_START * 2)
        {
            (self.trying, self.joined) = (self.trying + 1, Instant::now());
        }
        for (at, minion) in minions.iter().enumerate() {
            let is_wanted = chosen.map_or(at < self.trying, |chosen| chosen == at)
                || (self.fails_back && at == 0)
                || minion.owes_its_master();
            minion.uplink.set_dormant(!is_wanted);
        }
    }
}
