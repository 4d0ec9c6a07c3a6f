//! Sends a job to its targets, and to nobody else unless one of them is a stock minion.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Result, bail, ensure};
use saltern_value::{Map, Value, map};
use saltern_wire::server::Reach;

use super::carriers::Carriers;
use super::changes::{self, NewJob};
use super::following::FIND_JOB;
use super::watch::{Stage, Watch};
use super::{Following, Live, Status, reports, syndicated};
use crate::client::{Order, Progress, target_fields};
use crate::daemon::Master;
use crate::minions::Resolved;
use crate::resources::{Resource, stock};
use crate::syndic::Way;

/// The user of the master's own jobs, by which their returns are known. No account has this name.
pub(super) const OWN_USER: &str = "saltern:master";

/// Past this many ids in a list, each minion is sent its own alone.
const LONGEST_LIST: usize = 64;

/// Who asked for a job.
pub struct Publisher {
    pub user: String,
    /// The minion that did, under `peer`.
    pub minion: Option<String>,
}

pub struct Published {
    /// `None` if no minion matched.
    pub following: Option<Following>,
    pub minions: Vec<String>,
    pub missing: Vec<String>,
    pub offline: Vec<String>,
}

impl Published {
    pub fn jid(&self) -> Value {
        self.following.as_ref().map(Following::jid).into()
    }
}

/// Nothing is sent unless the job could be recorded.
pub fn publish(
    master: &Arc<Master>,
    order: Order,
    mut resolved: Resolved,
    publisher: Publisher,
) -> Result<Published> {
    let Order { target, function, arguments, mut options, timeout, gather_timeout, detach, .. } =
        order;
    let jid = syndicated::adopt(master, &mut options, &mut resolved);
    let Resolved { ids: minions, resources, mut missing, for_minions, syndics, .. } = resolved;
    let names = function.one_or_many();
    ensure!(
        !names.is_empty() && names.iter().all(|name| name.as_str().is_some()),
        "a job needs the name of a function"
    );
    if let Some(refusal) = &syndics.refusal {
        bail!("no job was sent: {refusal}");
    }
    if minions.is_empty() && syndics.unsurveyed.is_empty() {
        return Ok(Published { following: None, minions, missing, offline: Vec::new() });
    }

    let mut job = map! { "ret" => "" };
    job.extend(options);
    job.extend(
        map! { "fun" => function, "arg" => arguments, "jid" => jid, "user" => publisher.user },
    );
    let mut load = job.clone();
    saltern_core::secrets::redact_arguments(&mut load);
    load.extend(target_fields(target));
    load.extend(publisher.minion.map(|id| ("publisher".into(), id.into())));
    if !syndics.unsurveyed.is_empty() {
        load.insert(syndicated::UNSURVEYED, syndics.unsurveyed.clone());
    }
    job.extend(target_fields(for_minions));

    let carriers = Carriers::new(resources);
    let (behind, own): (Vec<_>, Vec<_>) =
        minions.iter().cloned().partition(|id| syndics.ways.contains_key(id));
    let (cut_off, behind) = behind.into_iter().partition(|id| syndics.ways[id] == Way::Cut);
    let mut routes = Routes::find(master, &carriers, &own);
    routes.offline.extend::<Vec<_>>(cut_off);
    let statuses = [
        (&behind, Status::Sent),
        (&routes.direct, Status::Sent),
        (&routes.stock, Status::Sent),
        (&routes.held, Status::Offline),
        (&routes.offline, Status::Offline),
    ];
    let targets = (statuses.into_iter())
        .flat_map(|(ids, status)| ids.iter().map(move |id| (id.clone(), status)))
        .collect();
    let record = NewJob { jid, load: load.clone(), targets };
    master
        .jobs
        .ledger
        .apply(record, changes::add_job)
        .inspect_err(|error| tracing::error!("{error}"))?;
    let (user, function) = (&load["user"], &load["fun"]);
    tracing::info!(%jid, %function, %user, "User {user} Published command {function} with jid {jid}");
    master.metrics.published(function);
    master.bus.fire(&format!("salt/job/{jid}/new"), || {
        let keys = ["jid", "tgt_type", "tgt", "user", "fun", "arg"];
        let mut data = Map::from_iter(keys.map(|key| (key, &load[key])));
        data.extend(map! { "minions" => minions.clone(), "missing" => missing.clone() });
        data
    });
    master.bus.fire(&format!("salt/job/{jid}/publish"), || load);

    let now = Instant::now();
    let mut watch = Watch::new(timeout, gather_timeout, now);
    if routes.has_unknown {
        watch.keep_waking(now);
    }
    // The stage of a target that is sent the job at once is set by `send`.
    minions.iter().for_each(|id| watch.add(id, Stage::Arrived, now));
    routes.held.iter().for_each(|id| watch.enter(id, Stage::Held, now));
    routes.offline.iter().for_each(|id| watch.settle(Progress::Offline(id.clone())));
    let live =
        Arc::new(Live { jid, job, carriers, watch: watch.into(), has_changed: Default::default() });
    master.jobs.register(live.clone());
    let following = Following::new(master.clone(), live.clone());

    send(master, &live, routes.direct, routes.stock);
    if routes.has_unknown {
        wake_stock_minions(master, &live);
    }
    catch_up(master, &live, &routes.held);
    let minions = syndicated::send(master, &live, &syndics, minions, (timeout, !detach));
    missing.retain(|id| minions.binary_search(id).is_err());
    Ok(Published { following: Some(following), minions, missing, offline: routes.offline })
}

#[derive(Default)]
struct Routes {
    direct: Vec<String>,
    stock: Vec<String>,
    held: Vec<String>,
    offline: Vec<String>,
    has_unknown: bool,
}

impl Routes {
    fn find(master: &Master, carriers: &Carriers, ids: &[String]) -> Self {
        let mut routes = Self::default();
        for id in ids {
            let reach = master.server().reach(carriers.of(id));
            routes.has_unknown |= reach == Reach::Unknown;
            let route = match reach {
                Reach::Direct => &mut routes.direct,
                Reach::Stock => &mut routes.stock,
                Reach::Arriving | Reach::Unknown => &mut routes.held,
                Reach::Offline => &mut routes.offline,
            };
            route.push(id.clone());
        }
        routes
    }
}

/// The store already has these targets as sent, since a return may come at any moment.
fn send(master: &Arc<Master>, live: &Live, direct: Vec<String>, stock: Vec<String>) {
    live.change(|watch, now| {
        direct.iter().for_each(|id| watch.enter(id, Stage::Delivered, now));
        stock.iter().for_each(|id| watch.enter(id, Stage::Broadcast, now));
    });
    let (resources, mut unsent): (Vec<_>, Vec<_>) =
        direct.into_iter().partition(|id| live.carriers.resource(id).is_some());
    // A long list sent to each of its members would cost the square of its length.
    let is_long =
        live.job["tgt_type"] == "list" && live.job["tgt"].one_or_many().len() > LONGEST_LIST;
    let mut job = Cow::Borrowed(&live.job);
    unsent.retain(|id| {
        if is_long {
            job.to_mut().insert("tgt", Value::from_iter([id]));
        }
        !master.server().deliver(id, &job)
    });
    unsent.extend(deliver_to_resources(master, live, resources));
    if !stock.is_empty() && !send_to_stock(master, live, &stock) {
        unsent.extend(stock);
    }
    if !unsent.is_empty() {
        master.jobs.ledger.note((live.jid, unsent.clone(), Status::Offline), changes::set_status);
        give_up(live, unsent);
    }
}

/// Each manager is sent one job, and runs it on no resource that it does not name. Gives the
/// resources that were not reached.
fn deliver_to_resources(master: &Master, live: &Live, ids: Vec<String>) -> Vec<String> {
    let mut by_manager = BTreeMap::<_, Vec<_>>::new();
    ids.iter().for_each(|id| by_manager.entry(live.carriers.of(id)).or_default().push(id));
    let is_list = live.job["tgt_type"] == "list";
    by_manager.retain(|manager, ids| {
        let ids = Value::from_iter(ids.iter().copied());
        let mut job = Map::from_iter(live.job.iter().filter(|(key, _)| *key != "tgt"));
        job.insert("tgt", if is_list { &ids } else { &live.job["tgt"] });
        job.insert("resource_ids", ids);
        !master.server().deliver(manager, &job)
    });
    by_manager.into_values().flatten().cloned().collect()
}

fn send_to_stock(master: &Arc<Master>, live: &Live, ids: &[String]) -> bool {
    let resources: Vec<&Resource> =
        ids.iter().filter_map(|id| live.carriers.resource(id)).collect();
    let minions = ids.iter().filter(|id| live.carriers.resource(id).is_none()).cloned();
    let plan =
        stock::plan(&master.resources, &live.job["fun"], &Vec::from_iter(minions), &resources);
    for (id, reason) in &plan.withheld {
        reports::withhold(master, live, id, reason);
    }
    broadcast(master, live.job.clone(), plan)
}

fn give_up(live: &Live, ids: Vec<String>) {
    live.change(|watch, _| ids.into_iter().for_each(|id| watch.settle(Progress::Offline(id))));
}

/// Every stock minion can read it, and those in the plan run it.
fn broadcast(master: &Master, mut job: Map, plan: stock::Plan) -> bool {
    job.remove("delimiter");
    plan.broadcasts.into_iter().all(|target| {
        job.extend(target_fields(target));
        master.server().broadcast(&job).inspect_err(|error| tracing::error!("{error}")).is_ok()
    })
}

/// Asks the minions of these targets whether the job runs, in a job of the master's own, which is
/// neither stored nor announced.
pub(super) fn ask_stock(master: &Master, live: &Live, ids: &[String]) {
    let job = map! {
        "fun" => FIND_JOB,
        "arg" => [live.jid],
        "jid" => master.jobs.jids.next(),
        "ret" => "",
        "user" => OWN_USER,
    };
    let plan = stock::plan(&master.resources, &job["fun"], &live.carriers.of_all(ids), &[]);
    broadcast(master, job, plan);
}

/// Asks the held targets a harmless question. Only an answer shows that one is a stock minion, for
/// which the job itself may be broadcast.
pub(super) fn wake_stock_minions(master: &Master, live: &Live) {
    let held = live.change(|watch, _| watch.held());
    ask_stock(master, live, &held);
}

/// Sends the minion the jobs that are held for it. It does not block.
pub fn signed_in(master: &Arc<Master>, id: &str) {
    let mut due = Vec::new();
    for live in master.jobs.all_live() {
        let mut arrived = Vec::new();
        live.change_behind(id, |watch, id, now| {
            arrived.extend(watch.signed_in(id, now).then(|| id.to_owned()))
        });
        due.extend((!arrived.is_empty()).then_some((live, arrived)));
    }
    if due.is_empty() {
        return;
    }
    let (for_worker, jobs) =
        (master.clone(), Vec::from_iter(due.iter().map(|(live, _)| live.clone())));
    if !master.quick.submit(id, 0, move || jobs.iter().for_each(|live| release(&for_worker, live)))
    {
        for (live, ids) in due {
            live.change(|watch, now| ids.iter().for_each(|id| watch.enter(id, Stage::Held, now)));
        }
    }
}

/// A minion that signed in just before its hold began found nothing held for it.
fn catch_up(master: &Arc<Master>, live: &Live, held: &[String]) {
    let is_here = |id: &&String| matches!(master.server().reach(id), Reach::Direct | Reach::Stock);
    live.carriers.of_all(held).iter().filter(is_here).for_each(|id| signed_in(master, id));
}

/// Minions that sign in together share one broadcast.
fn release(master: &Arc<Master>, live: &Live) {
    let routes =
        Routes::find(master, &live.carriers, &live.change(|watch, _| watch.take_arrivals()));
    let reached = [routes.direct.as_slice(), &routes.stock].concat();
    give_up(live, routes.offline);
    live.change(|watch, now| routes.held.iter().for_each(|id| watch.enter(id, Stage::Held, now)));
    catch_up(master, live, &routes.held);
    if reached.is_empty() {
        return;
    }
    match master.jobs.ledger.apply((live.jid, reached.clone(), Status::Sent), changes::set_status) {
        Ok(()) => send(master, live, routes.direct, routes.stock),
        Err(error) => {
            tracing::error!("{error}");
            give_up(live, reached);
        }
    }
}
