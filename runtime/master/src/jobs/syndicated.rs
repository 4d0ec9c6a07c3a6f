//! A job's targets behind syndics: sending it to them, and taking the syndics' word on each.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use anyhow::Result;
use rusqlite::Connection;
use saltern_engine::target::{Expression, Matcher};
use saltern_value::{Map, Value, map};
use saltern_wire::server::Reach;

use super::changes::{self, NewReturn, Parts};
use super::following::FIND_JOB;
use super::watch::Stage;
use super::{Jid, Live, Status, Store, reports};
use crate::client::{Progress, read_target, target_fields};
use crate::daemon::Master;
use crate::minions::{Resolved, Target};
use crate::support::{lock, take_map};
use crate::syndic::{Plan, Way, claim};

/// In a job's record: the stock syndics that were sent it without a list of targets.
pub(super) const UNSURVEYED: &str = "stock_syndics";
/// Of the returns that one syndic is asked for when it signs in.
const MOST_OWED: usize = 20_000;

/// The jobs whose commands wait to hear their targets from stock syndics.
#[derive(Default)]
pub struct Gatherings {
    by_job: Mutex<BTreeMap<Jid, Gathering>>,
    has_changed: Condvar,
}

struct Gathering {
    awaited: BTreeSet<String>,
    targets: BTreeSet<String>,
}

/// Gives a job its id. One from a master above keeps the id that it has there, so that `find_job`
/// and `kill_job` find it, and goes only to the targets that were admitted there.
pub(super) fn adopt(master: &Master, options: &mut Map, resolved: &mut Resolved) -> Jid {
    if let Some(only) = options.remove("only").filter(|only| !only.is_null()) {
        let only = BTreeSet::from_iter(only.one_or_many().iter().map(Value::to_string));
        resolved.ids.retain(|id| only.contains(id));
        resolved.resources.retain(|resource| only.contains(&resource.id));
        resolved.syndics.ways.retain(|id, _| only.contains(id));
        resolved.syndics.unsurveyed.clear();
    }
    let given = options.remove("jid").as_ref().and_then(Jid::from_value);
    given.map_or_else(|| master.jobs.jids.next(), |jid| master.jobs.jids.take(jid))
}

/// The store already has the targets as sent. Gives all of the job's targets: if `is_followed`,
/// with those that stock syndics name within `syndic_wait`.
pub(super) fn send(
    master: &Master,
    live: &Live,
    plan: &Plan,
    targets: Vec<String>,
    (timeout, is_followed): (Duration, bool),
) -> Vec<String> {
    let (mut by_syndic, mut stock) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
    for id in &targets {
        match plan.ways.get(id) {
            Some(Way::Through(syndic)) => by_syndic.entry(syndic).or_default().push(id.clone()),
            Some(Way::Stock) => stock.push(id.clone()),
            Some(Way::Cut) | None => {}
        }
    }
    for (syndic, ids) in by_syndic {
        live.change(|watch, now| ids.iter().for_each(|id| watch.enter(id, Stage::Delivered, now)));
        let mut job = live.job.clone();
        job.extend(map! { "only" => ids.clone(), "to" => timeout.as_secs_f64() });
        if job["tgt_type"] == "list" {
            job.insert("tgt", ids.clone());
        }
        if !master.server().deliver_to_syndic(syndic, &job) {
            settle(master, live.jid, ids.into_iter().map(Progress::Offline));
        }
    }
    if stock.is_empty() && plan.unsurveyed.is_empty() {
        return targets;
    }

    live.change(|watch, now| stock.iter().for_each(|id| watch.enter(id, Stage::Broadcast, now)));
    let Gatherings { by_job, has_changed } = &master.syndics.gatherings;
    let awaited = plan.unsurveyed.iter().filter(|_| is_followed).cloned().collect();
    lock(by_job).insert(live.jid, Gathering { awaited, targets: targets.into_iter().collect() });
    let mut patience = master.syndics.patience;
    if let Err(error) = broadcast(master, live, plan, &stock, timeout) {
        tracing::error!("cannot send job {} to the stock syndics: {error:#}", live.jid);
        settle(master, live.jid, stock.into_iter().map(Progress::Offline));
        patience = Duration::ZERO;
    }
    let waited = has_changed
        .wait_timeout_while(lock(by_job), patience, |all| !all[&live.jid].awaited.is_empty());
    let gathered = waited.unwrap_or_else(PoisonError::into_inner).0.remove(&live.jid);
    gathered.into_iter().flat_map(|gathering| gathering.targets).collect()
}

/// This master's own stock minions hear it too, and must not take it for theirs.
fn broadcast(
    master: &Master,
    live: &Live,
    plan: &Plan,
    known: &[String],
    timeout: Duration,
) -> Result<()> {
    let asked = read_target(&live.job)?;
    let nodegroups = master.config().get("nodegroups");
    let expression =
        Expression::parse(asked.kind, &asked.expression, &asked.delimiter, nodegroups)?;
    let accepted = master.accepted.ids()?;
    let may_listen = |id: &&String| {
        matches!(master.server().reach(id), Reach::Stock | Reach::Unknown)
            && !crate::syndic::is_syndic_alone(master, id)
    };
    let listeners = BTreeSet::from_iter(accepted.iter().filter(may_listen).map(String::as_str));
    let target = match expression.listed() {
        _ if plan.unsurveyed.is_empty() => Target::new(Value::from_iter(known), Matcher::List),
        Some(ids) => {
            let is_behind = |id: &&String| !listeners.contains(id.as_str());
            Target::new(Value::from_iter(ids.iter().filter(is_behind)), Matcher::List)
        }
        // Salt's syndic does not pass a delimiter on.
        None if listeners.is_empty() && asked.delimiter == ":" => asked,
        None => {
            let mut words = [vec!["(".into()], expression.words(), vec![")".into()]].concat();
            if !listeners.is_empty() {
                let list = format!("L@{}", Vec::from_iter(listeners).join(","));
                words.extend(["and".into(), "not".into(), list]);
            }
            Target::new(words, Matcher::Compound)
        }
    };
    let mut job = live.job.clone();
    job.remove("delimiter");
    job.extend(target_fields(target));
    job.insert("to", timeout.as_secs().max(2));
    Ok(master.server().broadcast(&job)?)
}

fn settle(master: &Master, jid: Jid, endings: impl IntoIterator<Item = Progress>) {
    let (live, ledger) = (master.jobs.live(jid), &master.jobs.ledger);
    for ending in endings {
        let id = ending.id().to_owned();
        match ending {
            Progress::Declined(_) => ledger.note(vec![(jid, id)], changes::decline),
            Progress::Offline(_) => {
                ledger.note((jid, vec![id], Status::Offline), changes::set_status)
            }
            Progress::Lost(_) => ledger.note((jid, vec![id], Status::Lost), changes::set_status),
            _ => {}
        }
        live.iter().for_each(|live| live.change(|watch, _| watch.settle(ending.clone())));
    }
}

/// The syndic of these minions is gone. Their jobs are lost until it says otherwise.
pub fn left(master: &Master, ids: Vec<String>) {
    for live in master.jobs.all_live() {
        live.change(|watch, now| ids.iter().for_each(|id| watch.left(id, now)));
    }
    master.jobs.ledger.note((ids, master.jobs.jids.next()), changes::lose);
}

/// For each job, those of these minions that were sent it and have not returned.
pub fn owed(master: &Master, ids: &BTreeSet<String>) -> Result<Map> {
    // It reads every target that is stored, which no return should wait for.
    master.jobs.flush()?;
    let parts = Store::open(master.config())?.unreturned()?;
    let mut by_job = BTreeMap::new();
    for (jid, id) in parts.into_iter().filter(|(_, id)| ids.contains(id)).take(MOST_OWED) {
        by_job.entry(jid).or_insert_with(Vec::new).push(id);
    }
    Ok(by_job.into_iter().collect())
}

/// A stock syndic's word on which minions a job matched.
pub fn take_targets(master: &Master, syndic: &str, jid: Jid, ids: Vec<String>) -> Result<()> {
    let claims = claim(master, syndic, ids)?;
    claims.complaint(syndic).iter().for_each(|complaint| tracing::warn!("{complaint}"));
    let record = master.jobs.store().job(jid)?;
    record.map_or(Ok(()), |job| enlist(master, syndic, jid, &job.load, &claims.granted))?;
    let Gatherings { by_job, has_changed } = &master.syndics.gatherings;
    lock(by_job).get_mut(&jid).map(|gathering| gathering.awaited.remove(syndic));
    has_changed.notify_all();
    Ok(())
}

/// Makes these minions targets, if their syndic was left to find the job's targets.
fn enlist(
    master: &Master,
    syndic: &str,
    jid: Jid,
    job: &Map,
    ids: &BTreeSet<String>,
) -> Result<()> {
    fn add(db: &Connection, parts: &Parts) -> rusqlite::Result<()> {
        let mut add = db.prepare_cached("INSERT OR IGNORE INTO targets VALUES (?, ?, 'sent')")?;
        parts.iter().try_for_each(|(jid, id)| add.execute((jid, id)).map(drop))
    }
    if !job[UNSURVEYED].one_or_many().iter().any(|name| name == syndic) {
        return Ok(());
    }
    master.jobs.ledger.apply(ids.iter().map(|id| (jid, id.clone())).collect(), add)?;
    let mut by_job = lock(&master.syndics.gatherings.by_job);
    if let (Some(gathering), Some(live)) = (by_job.get_mut(&jid), master.jobs.live(jid)) {
        for id in ids.iter().filter(|id| gathering.targets.insert(id.to_string())) {
            live.change(|watch, now| watch.add(id, Stage::Broadcast, now));
        }
    }
    Ok(())
}

/// A `_syndic_return`. Each report is of one job, with `return` by id. Saltern's syndic also says
/// which minions are `running`, and which are `absent` and how.
pub fn take_reports(master: &Arc<Master>, syndic: &str, loads: Vec<Value>) -> Result<()> {
    let (stored, outcomes) = crossbeam_channel::unbounded();
    let mut last_job = None;
    for load in loads {
        let Value::Map(mut load) = load else { continue };
        let Some(jid) = Jid::from_value(&load["jid"]) else { continue };
        let [returns, absent] = ["return", "absent"].map(|key| take_map(&mut load, key));
        let running = load["running"].as_list().unwrap_or_default();
        let named = returns.keys().chain(absent.keys()).chain(running).map(Value::to_string);
        let claims = claim(master, syndic, named)?;
        claims.complaint(syndic).iter().for_each(|complaint| tracing::warn!("{complaint}"));
        let granted = |id: &Value| Some(id.to_string()).filter(|id| claims.granted.contains(id));

        let record = master.jobs.store().job_again(jid, &mut last_job)?;
        record
            .iter()
            .try_for_each(|job| enlist(master, syndic, jid, &job.load, &claims.granted))?;
        set_running(master, running.iter().filter_map(granted).map(|id| (jid, id)).collect());
        let endings = absent.iter().filter_map(|(id, how)| {
            Progress::from_map(map! { "id" => granted(id)?, "absent" => how.as_str()? }).ok()
        });
        settle(master, jid, endings);
        for (id, reply) in returns {
            let (Some(id), Value::Map(mut reply)) = (granted(&id), reply) else { continue };
            let mut fields = map! { "cmd" => "_return", "id" => &id, "jid" => jid };
            let job = record.map_or(&load, |record| &record.load);
            fields.extend(map! { "fun" => &job["fun"], "fun_args" => &job["arg"] });
            fields.extend(map! { "user" => &job["user"], "out" => &load["out"] });
            fields.retain(|_, value| !value.is_null());
            saltern_core::secrets::redact_arguments(&mut fields);
            for key in ["return", "retcode", "success", "out"] {
                fields.extend(reply.remove(key).map(|value| (key.into(), value)));
            }
            if record.is_none() {
                take_unbidden(master, syndic, id, fields);
                continue;
            }
            let new =
                NewReturn { jid, id, fields, unbidden: None, is_kept: master.jobs.keeps_returns };
            let (master_then, stored) = (master.clone(), stored.clone());
            master.jobs.ledger.submit(new, changes::add_return, move |new, receipt| {
                _ = stored.send(reports::receive(&master_then, new, receipt));
            });
        }
    }
    drop(stored);
    let receipts = outcomes.into_iter().collect::<Result<Vec<_>>>()?;
    // The answer lets the syndic forget them.
    if receipts.is_empty() { Ok(()) } else { master.jobs.flush() }
}

/// The return of a job that began below, or the answer to the master's own `find_job`.
fn take_unbidden(master: &Master, syndic: &str, id: String, fields: Map) {
    if fields["fun"] == FIND_JOB {
        let asked = Jid::from_value(&fields["return"]["jid"]);
        return set_running(master, asked.map(|jid| (jid, id)).into_iter().collect());
    }
    master.bus.fire(&format!("syndic/{syndic}/salt/job/{}/ret/{id}", fields["jid"]), || fields);
}

fn set_running(master: &Master, parts: Parts) {
    let Some((jid, _)) = parts.first() else { return };
    if let Some(live) = master.jobs.live(*jid) {
        live.change(|watch, now| parts.iter().for_each(|(_, id)| watch.running(id, now)));
    }
    master.jobs.ledger.note(parts, changes::set_running);
}
