//! A job for resources: which of them it means, and the way of each one's return.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError};
use saltern_core::{CallError, Cancellation, Upstream};
use saltern_value::{Map, Value, map};

use super::crew;
use super::member::Member;
use super::parts::Part;
use crate::minion::Minion;
use crate::order::{self, Order};
use crate::outbox::Parcel;
use crate::report::{self, Report};
use crate::worker::QUICK_JOB;

/// How many returns of one job are on their way at once.
const COURIERS: usize = 16;
/// How long a part waits for a busy thread before it gets its own.
const THREAD_WAIT: Duration = Duration::from_micros(100);

/// A part, with its resource or the reason that it cannot run.
type Work = (Arc<Part>, Result<Arc<Member>, CallError>);

/// `named` are the resources that Saltern's master means. A stock master leaves that to the minion.
pub fn start(minion: &Arc<Minion>, order: Order, named: Option<Value>) {
    let minion = minion.clone();
    crate::spawn("resources", move || {
        let order = Arc::new(order);
        match choose(&minion, &order, named) {
            Ok(work) if work.is_empty() => {}
            Ok(work) => run(&minion, &order, work),
            Err(error) => tracing::error!("job {} was run on no resource: {error}", order.jid),
        }
    });
}

fn choose(
    minion: &Arc<Minion>,
    order: &Arc<Order>,
    named: Option<Value>,
) -> Result<Vec<Work>, CallError> {
    let members = minion.resources.await_members();
    if members.is_empty() && named.is_none() {
        return Ok(Vec::new());
    }
    let target = order.target(&*minion.job(None, Cancellation::default())?)?;
    let verdict = |member: &Member| target.matches(member.id(), &*member.link);
    let (mut chosen, mut declined) = (Vec::new(), Vec::new());
    match named {
        None => {
            let matching = members.values().filter(|member| verdict(member) == Ok(Some(true)));
            chosen.extend(matching.map(|member| (member.id().to_owned(), Ok(member.clone()))));
        }
        // Where nothing here says otherwise, the master's data has decided it.
        Some(ids) => {
            for id in ids.one_or_many().iter().map(Value::to_string) {
                match members.get(&id).map(|member| (verdict(member), member)) {
                    Some((Ok(Some(false)), _)) => declined.push(id),
                    Some((verdict, member)) => chosen.push((id, verdict.map(|_| member.clone()))),
                    None => chosen.push((id, Err(minion.resources.absence(minion)))),
                }
            }
        }
    }
    tell(minion, order, "_job_declined", declined);
    chosen.retain(|(_, member)| member.iter().all(|member| member.parts.is_first_time(&order.jid)));
    let admit = |(id, member): (String, Result<Arc<Member>, CallError>)| {
        let part = Part::new(&id, order.clone(), minion.outbox.clone());
        let member = member.and_then(|member| member.parts.admit(&part).map(|()| member));
        (part, member)
    };
    Ok(chosen.into_iter().map(admit).collect())
}

/// Tells Saltern's master how these parts stand. If that is lost, `_jobs_held` makes up for it.
fn tell(minion: &Minion, order: &Order, command: &str, ids: Vec<String>) {
    if !ids.is_empty() && minion.uplink.is_signed_in() && minion.uplink.is_saltern() {
        minion.uplink.request(command, map! { "jid" => &order.jid, "resource_ids" => ids }).ok();
    }
}

fn run(minion: &Arc<Minion>, order: &Order, work: Vec<Work>) {
    tracing::info!(
        "running {} for job {} on {} resources",
        order.function(),
        order.jid,
        work.len()
    );
    let parts = Vec::from_iter(work.iter().map(|(part, _)| part.clone()));
    let (returns, waiting) = crossbeam_channel::unbounded();
    // Nothing is sent on it. It closes when the last return has gone.
    let (at_work, all_done) = crossbeam_channel::bounded::<()>(0);
    for _ in 0..COURIERS.min(parts.len()) {
        let (minion, waiting, at_work) = (minion.clone(), waiting.clone(), at_work.clone());
        crate::spawn("courier", move || {
            carry(&minion, &waiting);
            drop(at_work);
        });
    }
    drop(at_work);
    let (shared, for_crew) = (minion.clone(), minion.clone());
    let announce = all_done.clone();
    // Starting thousands of parts may take longer than the master waits for a sign.
    crate::spawn("supervisor", move || {
        if announce.recv_timeout(QUICK_JOB) == Err(RecvTimeoutError::Timeout) {
            let ids = parts.iter().map(|part| part.id.clone()).collect();
            tell(&shared, &parts[0].order, "_job_started", ids);
        }
    });
    crew::spread(work, THREAD_WAIT, move |(part, member): Work| {
        let fields = match &member {
            Ok(member) => perform(&for_crew, member, &part),
            Err(error) => Report::error(error).into_fields(),
        };
        let has_answered = fields["success"] == Value::Bool(true);
        let unsent = for_crew.resources.returning();
        if let Some(parcel) = part.finish(fields) {
            returns.send((parcel, unsent)).ok();
        }
        if let Ok(member) = member {
            member.parts.release(&part);
            if has_answered && !crate::natives::controls_jobs(part.order.function()) {
                member.catch_up(&for_crew);
            }
        }
    });
    all_done.recv().ok();
    // There is something left only if no courier could be started.
    carry(minion, &waiting);
    minion.note_activity();
}

fn perform(minion: &Minion, member: &Member, part: &Part) -> Map {
    let order = &part.order;
    let call = |function: &str, given: &Value| {
        member.call(minion, part, function, order::arguments(given))
    };
    let run = || report::run_each(order, minion.engine.config().flag("multifunc_ordered"), &call);
    catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|panic| Report::panic(&*panic).into_fields())
}

fn carry(minion: &Minion, returns: &Receiver<((Parcel, Map), Arc<()>)>) {
    for ((parcel, load), _unsent) in returns {
        if minion.outbox.send(load).is_err() {
            minion.outbox.post(parcel);
        }
    }
}
