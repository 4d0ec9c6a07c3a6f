//! The resources that this minion manages: machines and devices with no minion of their own.
//!
//! They follow the minion's pillar. Nothing here waits for a resource without a limit, except on
//! a thread that works for that resource alone.

mod crew;
mod dispatch;
mod driver;
mod link;
mod member;
pub mod parts;
mod roll;

use std::collections::BTreeMap;
use std::sync::{Arc, Condvar, Mutex, PoisonError, Weak};
use std::thread;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError};
use saltern_core::{CallError, Cancellation, Job as _, Scope, Store, Upstream};
use saltern_engine::Refresh;
use saltern_value::{Map, Value};

use self::link::Trunk;
use self::member::Member;
use self::parts::Part;
use self::roll::Roll;
use crate::lock;
use crate::minion::Minion;
use crate::order::Order;

/// A refresh waits for grains until none have come for the first time, and the second at most.
const REFRESH_WAIT: [Duration; 2] = [Duration::from_secs(2), Duration::from_secs(20)];
const START_WAIT: [Duration; 2] = [Duration::from_millis(300), Duration::from_secs(1)];
/// How long the minion's start, and the returns of its first jobs, wait for the registration.
const LONGEST_START: Duration = Duration::from_secs(2);
/// How long a job for resources waits for them to be read from the pillar.
const LONGEST_READING: Duration = Duration::from_secs(60);
/// How long work in the background waits for a busy thread before it gets its own.
const THREAD_WAIT: Duration = Duration::from_millis(5);
/// How often a resource that was down is asked for its grains.
const RETRY_INTERVAL: Duration = Duration::from_secs(60);
/// The least time between two reports of grains to a stock master, which takes only all at once.
const NEWS_INTERVAL: Duration = Duration::from_secs(1);
const SHUTDOWN_WAIT: Duration = Duration::from_secs(3);
const NAMED_FAULTS: usize = 20;

type Members = BTreeMap<String, Arc<Member>>;

#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
enum Stage {
    #[default]
    Unread,
    /// The first refresh has its resources, and has yet to register them.
    Read,
    Started,
}

#[derive(Default)]
struct State {
    stage: Stage,
    members: Arc<Members>,
    /// Those that have left while their jobs run.
    leaving: Vec<Weak<Member>>,
    /// The manager's pillar that was last read, and its keys on blackouts.
    pillar: Option<Weak<Map>>,
    blackout: Option<Arc<Map>>,
    faults: Vec<String>,
    /// The master has heard that there are none.
    is_clear: bool,
    is_unregistered: bool,
}

#[derive(Default)]
pub(crate) struct Resources {
    state: Mutex<State>,
    advanced: Condvar,
    /// Held for a refresh or a registration. It is made when there is first a use for it.
    roll: Mutex<Option<Roll>>,
    /// Each return that is neither with the master nor on disk holds a copy.
    returning: Arc<()>,
}

impl Resources {
    /// Reads and registers them, and waits a moment for that. It fails only if there are none.
    pub fn start(&self, minion: &Arc<Minion>) -> Result<(), CallError> {
        if self.declaration(minion).is_ok_and(|declared| declared.is_empty()) {
            self.advance(Stage::Started);
            // This clears what an earlier minion with this id may have registered.
            roll::register(minion, &Members::new())?;
            lock(&self.state).is_clear = true;
            return Ok(());
        }
        minion.in_background("start of the resources", |minion| {
            minion.resources.renew(minion, false, START_WAIT)
        });
        self.await_stage(Stage::Started, LONGEST_START);
        Ok(())
    }

    /// For a start-up that has failed before it came to them: no job is to wait for it.
    pub fn put_off(&self) {
        self.advance(Stage::Started);
    }

    /// After a job of the minion, which may have refreshed its pillar. Whoever has that job's return
    /// can target the resources.
    pub fn keep_up(&self, minion: &Arc<Minion>) {
        self.await_stage(Stage::Started, LONGEST_START);
        let state = lock(&self.state);
        let pillars = state.pillar.as_ref().zip(minion.engine.last_pillar());
        let is_behind = pillars.is_some_and(|(read, now)| read.as_ptr() != Arc::as_ptr(&now));
        drop(state);
        if is_behind {
            self.follow(minion);
        }
    }

    /// Brings them and the master's registry into line with the pillar as it is.
    pub fn follow(&self, minion: &Arc<Minion>) {
        if lock(&self.state).stage == Stage::Started
            && let Err(error) = self.renew(minion, false, REFRESH_WAIT)
        {
            tracing::error!("{error}");
        }
    }

    /// As [`Self::follow`], with a new pillar, and new grains and pillar for each resource.
    pub fn refresh(&self, minion: &Arc<Minion>) -> Result<(), CallError> {
        minion
            .job(None, Cancellation::default())?
            .spread(Refresh { machine: false, pillar: true })?;
        self.renew(minion, true, REFRESH_WAIT)
    }

    /// Gives a job from the master to the resources that it means. Says whether that was all of it.
    pub fn take(&self, minion: &Arc<Minion>, order: &mut Order) -> bool {
        let named = order.load.remove("resource_ids");
        let is_theirs = named.is_some();
        let may_have_any = || {
            let state = lock(&self.state);
            state.stage == Stage::Unread || !state.members.is_empty()
        };
        if is_theirs || (!minion.uplink.is_saltern() && may_have_any()) {
            dispatch::start(minion, order.clone(), named);
        }
        is_theirs
    }

    pub fn running(&self) -> Vec<Arc<Part>> {
        let state = lock(&self.state);
        let members =
            state.members.values().cloned().chain(state.leaving.iter().filter_map(Weak::upgrade));
        let mut parts = Vec::from_iter(members.flat_map(|member| member.parts.running()));
        // One that was opened again shares its parts with its earlier self.
        parts.sort_by(|a, b| (&a.id, &a.order.jid).cmp(&(&b.id, &b.order.jid)));
        parts.dedup_by(|a, b| Arc::ptr_eq(a, b));
        parts
    }

    /// Lets jobs run until `deadline`, and then stops them and closes every connection.
    pub fn close(&self, deadline: Instant) {
        parts::close(&self.running(), deadline);
        let members = std::mem::take(&mut lock(&self.state).members);
        let closed = on_each(members.values().cloned().collect(), shut_down);
        let end = Instant::now() + SHUTDOWN_WAIT;
        while closed.recv_deadline(end).is_ok() {}
        while Arc::strong_count(&self.returning) > 1 && Instant::now() < end {
            thread::sleep(THREAD_WAIT);
        }
    }

    fn returning(&self) -> Arc<()> {
        self.returning.clone()
    }

    fn blackout(&self) -> Option<Arc<Map>> {
        lock(&self.state).blackout.clone()
    }

    fn members(&self) -> Arc<Members> {
        lock(&self.state).members.clone()
    }

    fn await_members(&self) -> Arc<Members> {
        self.await_stage(Stage::Read, LONGEST_READING);
        self.members()
    }

    /// The answer for a resource that the master still has, and this minion has not.
    fn absence(&self, minion: &Minion) -> CallError {
        let faults = summary(&lock(&self.state).faults).map(|text| format!("\n{text}"));
        let id = minion.engine.config().id();
        CallError::failed(format!(
            "the minion {id} does not have this resource now{}",
            faults.unwrap_or_default()
        ))
    }

    fn advance(&self, stage: Stage) {
        let mut state = lock(&self.state);
        if state.stage < stage {
            state.stage = stage;
            self.advanced.notify_all();
        }
    }

    fn await_stage(&self, stage: Stage, limit: Duration) {
        let waited =
            self.advanced.wait_timeout_while(lock(&self.state), limit, |state| state.stage < stage);
        drop(waited.unwrap_or_else(PoisonError::into_inner));
    }

    /// The pillar's entry for each type. A proxy manages none.
    fn declaration(&self, minion: &Minion) -> Result<Map, CallError> {
        if minion.engine.device().is_some() {
            return Ok(Map::new());
        }
        let (job, key) = (
            minion.job(None, Cancellation::default())?,
            minion.engine.config().resource_pillar_key(),
        );
        let kept = job.kept_pillar()?;
        if let Some(pillar) = &kept {
            let mut state = lock(&self.state);
            (state.pillar, state.blackout) =
                (Some(Arc::downgrade(pillar)), Some(link::blackout_in(pillar).into()));
        }
        let read = |key| match &kept {
            Some(pillar) => Ok(pillar[key].clone()),
            None => job.lookup(Store::Pillar, key).map(Option::unwrap_or_default),
        };
        match read(key)? {
            _ if read("_errors")?.is_truthy() => {
                Err(CallError::failed("the pillar has errors, so the resources stay as they were"))
            }
            Value::Map(declared) => Ok(declared),
            // The key may be the user's own, from before Salt gave it a meaning.
            _ => Ok(Map::new()),
        }
    }

    /// Drivers need a job's stack, which the caller may not have.
    fn renew(
        &self,
        minion: &Arc<Minion>,
        is_thorough: bool,
        [lull, longest]: [Duration; 2],
    ) -> Result<(), CallError> {
        let outcome = thread::scope(|threads| {
            let thread =
                thread::Builder::new().name("resources".into()).stack_size(Scope::STACK_BYTES);
            let thread = thread
                .spawn_scoped(threads, || self.reconcile(minion))
                .map_err(CallError::failed)?;
            thread
                .join()
                .unwrap_or_else(|_| Err(CallError::failed("the refresh of the resources crashed")))
        });
        let members = self.members();
        if is_thorough {
            members
                .values()
                .for_each(|member| member.forget(Refresh { machine: true, pillar: true }));
        }
        let (learnt, end) = (learn(minion, &members), Instant::now() + longest);
        let mut has_news = false;
        while learnt.recv_deadline(end.min(Instant::now() + lull)).is_ok() {
            has_news = true;
        }
        let sent = if has_news && !minion.uplink.is_saltern() {
            self.register_again(minion)
        } else {
            Ok(())
        };
        self.advance(Stage::Started);
        outcome.and(sent)
    }

    fn reconcile(&self, minion: &Arc<Minion>) -> Result<(), CallError> {
        let mut roll = lock(&self.roll);
        let declared = self.declaration(minion).inspect_err(|error| {
            lock(&self.state).faults = vec![error.to_string()];
        })?;
        if declared.is_empty() && lock(&self.state).is_clear {
            return Ok(());
        }
        let roll = roll.get_or_insert_with(|| {
            let (news, heard) = crossbeam_channel::bounded(1);
            let watched = Arc::downgrade(minion);
            crate::spawn("resources", move || tend(&watched, &heard));
            Roll::new(Trunk::new(minion.uplink.clone(), minion.engine.config().id(), news))
        });
        let has_more = minion.engine.last_pillar().is_some_and(|pillar| pillar.len() > 1);
        roll.trunk.has_pillar_to_miss.store(has_more, std::sync::atomic::Ordering::Relaxed);
        let mut faults = Vec::new();
        self.install(roll.read(minion, &declared, &self.members(), &mut faults));
        self.advance(Stage::Read);
        match self.register(minion) {
            Ok(refusals) => faults.extend(refusals),
            Err(error) => {
                faults.push(format!("the master has not registered the resources: {error}"))
            }
        }
        let outcome = summary(&faults).map_or(Ok(()), |text| Err(CallError::failed(text)));
        lock(&self.state).faults = faults;
        outcome
    }

    fn install(&self, members: Members) {
        let mut state = lock(&self.state);
        let earlier = std::mem::replace(&mut state.members, members.into());
        let stays = |member: &&Arc<Member>| {
            state.members.get(member.id()).is_some_and(|now| Arc::ptr_eq(now, member))
        };
        let gone = Vec::from_iter(earlier.values().filter(|member| !stays(member)).cloned());
        state.leaving.retain(|member| member.strong_count() > 0);
        state.leaving.extend(gone.iter().map(Arc::downgrade));
        drop(state);
        on_each(gone, |member| {
            parts::await_all(&member.parts.running());
            shut_down(member);
        });
    }

    /// Drops those that the master refuses, and gives its reasons. The caller holds the roll.
    fn register(&self, minion: &Minion) -> Result<Vec<String>, CallError> {
        let members = self.members();
        let refused = roll::register(minion, &members);
        let mut state = lock(&self.state);
        (state.is_unregistered, state.is_clear) =
            (refused.is_err(), refused.is_ok() && members.is_empty());
        drop(state);
        let refused = refused?;
        let mut granted = Members::clone(&members);
        granted.retain(|id, _| !refused.contains_key(id.as_str()));
        self.install(granted);
        Ok(refused
            .iter()
            .map(|(id, why)| format!("the master refuses the resource {id}: {why}"))
            .collect())
    }

    fn register_again(&self, minion: &Minion) -> Result<(), CallError> {
        let _turn = lock(&self.roll);
        self.register(minion)?.iter().for_each(|refusal| tracing::error!("{refusal}"));
        Ok(())
    }
}

/// Retries what has failed, and passes new grains on to a stock master.
fn tend(minion: &Weak<Minion>, news: &Receiver<()>) {
    loop {
        let heard = news.recv_timeout(RETRY_INTERVAL);
        thread::sleep(NEWS_INTERVAL);
        let Some(minion) =
            minion.upgrade().filter(|_| heard != Err(RecvTimeoutError::Disconnected))
        else {
            return;
        };
        // Signing in again renews everything.
        if !minion.uplink.is_signed_in() {
            continue;
        }
        let resources = &minion.resources;
        let is_due = heard.is_ok() || lock(&resources.state).is_unregistered;
        if is_due && let Err(error) = resources.register_again(&minion) {
            tracing::warn!("the master has not registered the resources: {error}");
        }
        if heard.is_err() {
            learn(&minion, &resources.members());
        }
    }
}

fn learn(minion: &Arc<Minion>, members: &Members) -> Receiver<()> {
    let unknown = members.values().filter(|member| member.is_to_be_learnt()).cloned().collect();
    let minion = minion.clone();
    on_each(unknown, move |member| {
        member.catch_up(&minion);
        minion.note_activity();
    })
}

fn shut_down(member: &Member) {
    member.resource().iter().for_each(|resource| resource.shutdown());
}

/// Works in the background. The channel tells of each one's end, and closes after the last.
fn on_each(
    members: Vec<Arc<Member>>,
    work: impl Fn(&Member) + Send + Sync + 'static,
) -> Receiver<()> {
    let (done, ended) = crossbeam_channel::unbounded();
    if !members.is_empty() {
        crate::spawn("resources", move || {
            crew::spread(members, THREAD_WAIT, move |member| {
                work(&member);
                done.send(()).ok();
            });
        });
    }
    ended
}

fn summary(faults: &[String]) -> Option<String> {
    let mut lines = faults[..faults.len().min(NAMED_FAULTS)].join("\n");
    if faults.len() > NAMED_FAULTS {
        lines += &format!("\nand {} more", faults.len() - NAMED_FAULTS);
    }
    (!faults.is_empty()).then_some(lines)
}
