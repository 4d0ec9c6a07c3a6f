//! What is done to the store now and then.

use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use saltern_core::Config;
use saltern_wire::server::Reach;

use super::changes::{self, Expiry};
use super::{Jid, store};
use crate::daemon::Master;

/// Removes the jobs that are past their retention, in steps that let returns in between.
pub fn expire(master: &Master) -> Result<()> {
    master.jobs.sweep();
    let Some(retention) = retention(master.config()) else { return Ok(()) };
    let before = Jid::from(Timestamp::now().saturating_sub(retention)?);
    let awaited: Vec<_> = master.jobs.all_live().iter().map(|live| live.jid).collect();
    let mut rest = Some(Jid(i64::MIN));
    while let Some(after) = rest {
        let step = Expiry { after, before, awaited: awaited.clone() };
        rest = master.jobs.ledger.apply(step, changes::expire)?;
    }
    Ok(())
}

/// `keep_jobs` is the older key, in hours. Zero keeps jobs for ever.
fn retention(config: &Config) -> Option<Duration> {
    const DAY: Duration = Duration::from_secs(86_400);
    // A negative time is no reason to delete jobs.
    if ["keep_jobs_seconds", "keep_jobs"]
        .iter()
        .any(|key| config.get(key).as_float().is_some_and(|time| time < 0.0))
    {
        return None;
    }
    let newer = config.seconds("keep_jobs_seconds").filter(|time| *time != DAY);
    let older = config.seconds("keep_jobs").map(|hours| hours * 3600);
    Some(newer.or(older).unwrap_or(DAY)).filter(|time| !time.is_zero())
}

/// The jobs of Saltern minions that have stayed away since the master started are lost, and so
/// are those of minions whose key is gone.
pub fn lose_absent(master: &Master) -> Result<()> {
    let latest = master.jobs.jids.next();
    let mut absent = master.jobs.ledger.apply((), changes::debtors)?;
    absent.retain(|id| {
        let resource = master.resources.get(id);
        let carrier = resource.as_ref().map_or(id, |resource| &resource.manager);
        *id != store::own_key(&master.id()) && master.server().reach(carrier) == Reach::Offline
    });
    master.jobs.ledger.note((absent, latest), changes::lose);
    Ok(())
}
