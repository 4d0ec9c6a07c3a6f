//! A job from above: published below for its user and under its rules, and followed to its end.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use saltern_core::Upstream;
use saltern_value::{Map, Value, map};

use super::{FROM_MASTER, Upper};
use crate::client::{Order, Progress, Proof, Run, read_target};
use crate::jobs::{Jid, Store};
use crate::support::{self, lock, seconds};

/// The keys of a job that go down as they came, beside its target, function and arguments.
const PASSED_KEYS: [&str; 10] = [
    "jid",
    "only",
    "ret",
    "ret_config",
    "ret_kwargs",
    "metadata",
    "start_event",
    "module_executors",
    "executor_opts",
    "master_id",
];
const MOST_REMEMBERED: usize = 10_000;
/// Each takes a thread and a connection, here and in the master below. Further jobs run all the
/// same, and their returns go up as late ones do.
const MOST_FOLLOWED: usize = 256;

/// The jobs that this process has passed down, each with the minions that it still follows.
#[derive(Default)]
pub struct Handled(BTreeMap<Jid, Followed>);

#[derive(Default)]
struct Followed {
    running: BTreeSet<String>,
    given_up: BTreeSet<String>,
}

impl Handled {
    /// Whether a return is one that no follower of its job will see.
    pub fn is_late(&mut self, jid: Jid, id: &str) -> bool {
        self.0.get_mut(&jid).is_none_or(|job| job.given_up.remove(id))
    }

    fn begin(&mut self, jid: Jid, ids: &[String]) {
        if self.0.len() >= MOST_REMEMBERED {
            let ended = self.0.iter().find(|(_, job)| job.running.is_empty()).map(|(jid, _)| *jid);
            ended.and_then(|jid| self.0.remove(&jid));
        }
        self.0.insert(
            jid,
            Followed { running: ids.iter().cloned().collect(), ..Followed::default() },
        );
    }

    fn end(&mut self, jid: Jid, id: &str, may_return_late: bool) {
        if let Some(job) = self.0.get_mut(&jid) {
            job.running.remove(id);
            job.given_up.extend(may_return_late.then(|| id.into()));
        }
    }
}

/// Returns once the job is published, so that jobs go down in the order in which they came.
pub fn pass_down(upper: &Arc<Upper>, job: Map) {
    let admitted = job["only"].as_list().unwrap_or_default();
    let is_followed = Arc::strong_count(&upper.followers) <= MOST_FOLLOWED;
    let run = match publish(upper, &job, is_followed) {
        Ok(run) => run,
        Err(error) => return refuse(upper, &job, &format!("{error:#}")),
    };
    if upper.uplink.is_saltern() {
        let is_gone = |id: &&Value| run.minions.binary_search(&id.to_string()).is_err();
        let mut gone = Map::from_iter(admitted.iter().filter(is_gone).map(|id| (id, "declined")));
        // The master above would wait for ever for a running job that is lost unseen.
        let running = if is_followed { run.minions.clone() } else { Vec::new() };
        if !is_followed {
            gone.extend(run.offline.iter().map(|id| (id.into(), "offline".into())));
        }
        report(upper, &job, map! { "running" => running, "absent" => gone });
    } else if !run.minions.is_empty() {
        let mut data = Map::from_iter(
            ["jid", "tgt", "tgt_type", "user", "fun", "arg"].map(|key| (key, &job[key])),
        );
        data.insert("minions", run.minions.clone());
        saltern_core::secrets::redact_arguments(&mut data);
        announce(upper, &job, "new", data);
    }
    let Some(jid) = run.jid.as_deref().and_then(Jid::parse).filter(|_| is_followed) else { return };
    lock(&upper.handled).begin(jid, &run.minions);
    let (upper, seat) = (upper.clone(), upper.followers.clone());
    if let Err(error) = support::thread("job").spawn(move || (follow(&upper, &job, jid, run), seat))
    {
        tracing::error!("cannot follow job {jid}: {error}");
    }
}

fn publish(upper: &Upper, job: &Map, is_followed: bool) -> Result<Run> {
    ensure!(
        upper.uplink.is_saltern() || job.contains_key("auth_list"),
        "the master above does not say what the job's user may do\n\
         hint: set `order_masters: True` in its config"
    );
    let arguments = job["arg"].as_list().context("the job is not whole")?.to_vec();
    let mut order = Order::new(&upper.config, read_target(job)?, &job["fun"], arguments);
    order.timeout = seconds(&job["to"]).unwrap_or(order.timeout);
    order.detach = !is_followed;
    order.options = PASSED_KEYS.iter().filter_map(|key| job.get_key_value(*key)).collect();
    order.options.insert(FROM_MASTER, &upper.name);
    let user = job["user"].as_str().unwrap_or("root").to_owned();
    // Saltern's master has judged the job, and named the only minions that it may run on.
    let is_judged = upper.uplink.is_saltern() || asks_after_own_job(upper, job);
    let rules = job["auth_list"].as_list().filter(|_| !is_judged).map(<[Value]>::to_vec);
    // The answer may be overtaken by the event of a return.
    Jid::from_value(&job["jid"]).filter(|_| is_followed).into_iter().for_each(|jid| {
        lock(&upper.handled).0.entry(jid).or_default();
    });
    let run = upper.client.acting_for(Proof::Vouched { user, rules }).publish(order);
    if !run.as_ref().is_ok_and(|run| run.jid.is_some())
        && let Some(jid) = Jid::from_value(&job["jid"])
    {
        let mut handled = lock(&upper.handled);
        if handled.0.get(&jid).is_some_and(|job| job.running.is_empty()) {
            handled.0.remove(&jid);
        }
    }
    run
}

/// Salt's `salt` command polls with `find_job` in its user's name, which no rule need allow.
fn asks_after_own_job(upper: &Upper, job: &Map) -> bool {
    let asked = || {
        let jid = Jid::from_value(job["arg"].one_or_many().first()?)?;
        Store::open(&upper.config).ok()?.job(jid).ok()?
    };
    job["fun"] == "saltutil.find_job" && asked().is_some_and(|it| it.load["user"] == job["user"])
}

fn refuse(upper: &Upper, job: &Map, reason: &str) {
    tracing::warn!("job {} from {} was not passed down: {reason}", job["jid"], upper.name);
    for id in job["only"].as_list().unwrap_or_default() {
        let value = format!("ERROR: the syndic {} did not pass the job down: {reason}", upper.id);
        report_return(upper, job, &id.to_string(), map! { "return" => value, "retcode" => 1 });
    }
    // Salt's command takes any such event for a refusal of its user.
    if !upper.uplink.is_saltern() && reason.starts_with("Authorization error") {
        let error = map! { "name" => "AuthorizationError", "message" => reason };
        announce(upper, job, "error", map! { "jid" => &job["jid"], "error" => error });
    }
}

fn follow(upper: &Upper, job: &Map, jid: Jid, mut run: Run) {
    let end = |progress: Progress| {
        let id = progress.id().to_owned();
        let may_return_late = matches!(progress, Progress::Lost(_) | Progress::Silent(_));
        lock(&upper.handled).end(jid, &id, may_return_late);
        let fields = progress.into_map();
        match fields.get("absent") {
            None => report_return(upper, job, &id, fields),
            Some(how) if upper.uplink.is_saltern() => {
                report(upper, job, map! { "absent" => map! { id => how } });
            }
            Some(_) => {}
        }
    };
    if let Err(error) = run.try_for_each(|progress| progress.map(end)) {
        tracing::warn!("lost sight of job {jid}: {error:#}");
        let running = lock(&upper.handled).0.get(&jid).map(|job| job.running.clone());
        running.into_iter().flatten().map(Progress::Lost).for_each(end);
    }
}

/// Sends the returns that the master above lacks, and says which of the rest are still to come.
pub fn catch_up(upper: &Upper, owed: &Value) -> Result<()> {
    let store = Store::open(&upper.config)?;
    for (jid, ids) in owed.as_map().into_iter().flatten() {
        let Some(job) = Jid::from_value(jid).map(|jid| store.job(jid)).transpose()?.flatten()
        else {
            continue;
        };
        if job.load[FROM_MASTER] != *upper.name {
            continue;
        }
        for id in ids.one_or_many().iter().map(Value::to_string) {
            if let Some(reply) = store.reply(job.jid, &id)? {
                report_return(upper, &job.load, &id, reply);
            }
        }
        // Under the lock, so that this cannot come after the word that a minion is lost.
        if let Some(followed) = lock(&upper.handled).0.get(&job.jid) {
            report(upper, &job.load, map! { "running" => Value::from_iter(&followed.running) });
        }
    }
    Ok(())
}

pub fn report_return(upper: &Upper, job: &Map, id: &str, mut reply: Map) {
    let success = !reply["retcode"].is_truthy();
    reply.retain(|key, value| {
        key == "return"
            || (!value.is_null() && ["retcode", "success", "out"].iter().any(|it| key == it))
    });
    reply.entry("success".into()).or_insert(success.into());
    if !upper.uplink.is_saltern() {
        reply.insert("fun_args", &job["arg"]);
    }
    report(upper, job, map! { "return" => map! { id => reply } });
}

fn report(upper: &Upper, job: &Map, mut fields: Map) {
    fields.extend(map! { "id" => &upper.id, "jid" => &job["jid"], "fun" => &job["fun"] });
    fields.extend(job.get("master_id").map(|id| ("master_id".into(), id.clone())));
    upper.reports.post(fields.into());
}

/// A stock master learns of a job's targets, or of its refusal, by an event.
fn announce(upper: &Upper, job: &Map, stage: &str, data: Map) {
    let tag = format!("salt/job/{}/{stage}", job["jid"]);
    upper.events.post(map! { "tag" => tag, "data" => data }.into());
}
