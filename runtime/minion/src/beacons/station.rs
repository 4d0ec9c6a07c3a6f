//! The life of one beacon: call, send, rest.

use std::sync::Arc;
use std::time::{Duration, Instant};

use saltern_core::{Arguments, CallError, Cancellation, ErrorKind, ModuleKind, Scope, Upstream};
use saltern_engine::Job;
use saltern_value::{Map, Value, map};

use super::{Plan, muffler};
use crate::minion::Minion;

/// How many seconds a function that declares `wait` may wait for news.
const LONGEST_WAIT: i64 = 10;
const SHORTEST_ROUND: Duration = Duration::from_millis(10);
/// The most events that are taken from one call, and that may go out without a rest.
const MAX_EVENTS: usize = 1000;
/// The rest that an event costs once those are spent.
const EVENT_COST: Duration = Duration::from_millis(10);
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

struct Station<'a> {
    minion: &'a Arc<Minion>,
    plan: &'a Plan,
    leaving: &'a Cancellation,
    /// It holds the module's instance. With it goes whether the function can wait for news.
    job: Option<(Arc<Job>, bool)>,
}

pub(super) fn run(minion: &Arc<Minion>, plan: &Plan, leaving: &Cancellation) {
    let mut station = Station { minion, plan, leaving, job: None };
    if plan.spares_state_runs {
        saltern_engine::replaced::keep_record();
    }
    let usual = minion.engine.config().seconds("loop_interval").filter(|time| !time.is_zero());
    let (mut pause, mut last_fault, mut paid_until) = (FIRST_PAUSE, None, Instant::now());
    loop {
        let began = Instant::now();
        let rest = match station.look().and_then(|events| station.send(events)) {
            Ok(_) if plan.runs_once => return,
            Ok(count) => {
                (pause, last_fault) = (FIRST_PAUSE, None);
                let now = Instant::now();
                paid_until = paid_until.max(now) + EVENT_COST * count as u32;
                let debt = (paid_until - now).saturating_sub(EVENT_COST * MAX_EVENTS as u32);
                let round = if station.waits() {
                    SHORTEST_ROUND
                } else {
                    plan.interval.or(usual).unwrap_or(FIRST_PAUSE)
                };
                round.max(SHORTEST_ROUND).saturating_sub(now - began).max(debt)
            }
            Err(_) if leaving.check().is_err() => return,
            Err(fault) => {
                // A new job finds the module anew, which may have been put right.
                if matches!(fault.kind, ErrorKind::Crashed | ErrorKind::NotFound) {
                    station.job = None;
                }
                if last_fault.replace(fault.clone()).as_ref() != Some(&fault) {
                    tracing::error!(
                        "the beacon '{}' failed, and will be tried again: {fault}",
                        plan.name
                    );
                }
                let next = (pause * 2).min(LONGEST_PAUSE);
                std::mem::replace(&mut pause, next).max(plan.interval.unwrap_or_default())
            }
        };
        if leaving.sleep(rest).is_err() {
            return;
        }
    }
}

impl Station<'_> {
    fn waits(&self) -> bool {
        self.plan.interval.is_none() && self.job.as_ref().is_some_and(|(_, can_wait)| *can_wait)
    }

    fn look(&mut self) -> Result<Vec<Map>, CallError> {
        let (plan, function) = (self.plan, self.plan.function());
        let (job, can_wait) = match self.job.clone() {
            Some(kept) => kept,
            None => {
                let job = self.minion.spokesman().job(None, self.leaving.clone())?;
                let described =
                    job.describe(ModuleKind::Execution, &function, &Scope::default())?;
                self.job.insert((job, described.declares("wait"))).clone()
            }
        };
        let state_run = || plan.spares_state_runs.then(|| job.engine().last_state_run()).flatten();
        // One that can wait gathers news all the time, so its news is sorted and not put off.
        if !can_wait && state_run().is_some_and(|run| run.ended.is_none()) {
            return Ok(Vec::new());
        }
        let mut events = self.call(&job, self.waits())?;
        let Some(run) = (!events.is_empty() && can_wait).then(state_run).flatten() else {
            return Ok(events);
        };
        // A reaction could not run states before then.
        let ended = muffler::await_end(job.engine(), &run, self.leaving)?;
        let is_news = |event: &Map| !muffler::is_of_run(event, run.started, ended);
        events.retain(is_news);
        // What has gathered meanwhile may tell of the same edits.
        let later = self.call(&job, false)?;
        let is_same = |a: &Map, b: &Map| {
            a.iter().all(|(key, value)| key == "_when" || b.get(key) == Some(value))
        };
        events.retain(|event| !later.iter().any(|other| is_same(event, other) && is_news(other)));
        events.extend(later.into_iter().filter(is_news));
        Ok(events)
    }

    fn call(&self, job: &Job, may_wait: bool) -> Result<Vec<Map>, CallError> {
        let (plan, function) = (self.plan, self.plan.function());
        let wait = Map::from_iter(may_wait.then_some(("wait", LONGEST_WAIT)));
        let answer =
            job.run_on_this_thread(&function, Arguments::new([plan.config.clone().into()], wait))?;
        let events = answer.reply.value.one_or_many();
        if events.len() > MAX_EVENTS {
            let (name, count) = (&plan.name, events.len());
            tracing::warn!(
                "the beacon '{name}' gave {count} events at once, and {MAX_EVENTS} are sent"
            );
        }
        let events: Option<_> =
            events.iter().take(MAX_EVENTS).map(|event| event.as_map().cloned()).collect();
        events
            .ok_or_else(|| CallError::failed(format!("{function} must return a list of mappings")))
    }

    /// Gives their number. While the master is away they wait, and so does the beacon.
    fn send(&self, events: Vec<Map>) -> Result<usize, CallError> {
        let (id, count) = (self.minion.engine.config().id(), events.len());
        if count == 0 {
            return Ok(0);
        }
        let events = Value::from_iter(events.into_iter().map(|mut data| {
            let ending = data.remove("tag").map(|tag| tag.to_string()).unwrap_or_default();
            data.remove("_when");
            data.entry("id".into()).or_insert(id.into());
            let tag = format!("salt/beacon/{id}/{}/{ending}", self.plan.name);
            map! { "tag" => tag, "data" => data, "beacon_name" => &self.plan.module }
        }));
        for event in events.one_or_many() {
            self.minion.spokesman().fire_here(&event["tag"].to_string(), &event["data"], None);
        }
        loop {
            let uplink = &self.minion.spokesman().uplink;
            if uplink.is_signed_in() {
                match uplink.request("_minion_event", map! { "events" => &events, "pretag" => () })
                {
                    Err(_) if !uplink.is_signed_in() => {}
                    sent => return sent.map(|_| count),
                }
            }
            self.leaving.sleep(FIRST_PAUSE)?;
        }
    }
}
