//! One run of a runner: its job's record, and what its native functions share.

use std::cell::Cell;
use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use crossbeam_channel::Sender;
use saltern_core::{CallError, ModuleKind, Reply, Scope};
use saltern_engine::reactor::Cause;
use saltern_engine::{Answer, Call, Engine, JobSpec};

use super::inbox::Inboxes;
use super::{Note, Request, failed};
use crate::client::{Client, MasterDown, Proof, RunnerJob};
use crate::jobs::Jid;
use crate::support::lock;

/// How deep runs may nest. A pillar starts its own count of calls, so [`Scope`] does not stop one
/// that asks a runner for itself.
const MAX_NESTING: u32 = 8;

thread_local! {
    static NESTING: Cell<u32> = const { Cell::new(0) };
}

/// The runs of one engine that have not ended.
#[derive(Default)]
pub(super) struct Runs {
    by_jid: Mutex<HashMap<String, Arc<Run>>>,
    unrecorded: AtomicU64,
}

impl Runs {
    /// In the form of Salt's `unique_jid`, so that it is never one that the master gave.
    fn own_jid(&self) -> String {
        let number = self.unrecorded.fetch_add(1, Ordering::Relaxed);
        format!("{}_{number}", Jid::from(jiff::Timestamp::now()))
    }
}

pub(super) struct Run {
    pub jid: String,
    /// `None` if nobody watches.
    pub console: Option<Sender<Note>>,
    pub inboxes: Inboxes,
    /// Whom the master runs it for, unless that is the process's own account.
    pub user: Option<String>,
    /// The run that started this one.
    caller: Option<Arc<Run>>,
    nesting: u32,
}

/// Who starts a run.
#[derive(Default)]
pub(super) struct Origin {
    pub console: Option<Sender<Note>>,
    pub caller: Option<Arc<Run>>,
    pub user: Option<String>,
}

pub(super) struct Ended {
    pub jid: Option<String>,
    pub answer: Result<Reply, CallError>,
}

/// Keeps a run among the [`Runs`] until it is dropped.
struct Listed<'a> {
    runs: &'a Runs,
    jid: String,
    earlier_nesting: u32,
}

impl Drop for Listed<'_> {
    fn drop(&mut self) {
        lock(&self.runs.by_jid).remove(&self.jid);
        NESTING.set(self.earlier_nesting);
    }
}

impl Run {
    /// The run that a native function was called in.
    pub fn of(call: &Call) -> Result<Arc<Self>, CallError> {
        let runs = lock(&call.context::<Runs>().by_jid);
        call.job.jid().and_then(|jid| runs.get(jid).cloned()).ok_or_else(|| {
            CallError::denied(format!(
                "{} works only in a runner or an orchestration\n\
                 hint: saltutil.runner calls a runner",
                call.function()
            ))
        })
    }

    /// Runs a runner on this thread, and has the master record it if the master is up.
    pub fn perform(engine: &Arc<Engine>, request: Request, origin: Origin, scope: &Scope) -> Ended {
        let record = match open_record(engine, &request, origin.user.as_deref()) {
            Ok(Some(record)) => record,
            Ok(None) => return Self::perform_unrecorded(engine, request, origin, scope),
            Err(error) => return Ended { jid: None, answer: Err(error) },
        };
        let jid = record.jid.clone();
        if let Some(console) = &origin.console {
            console.send(Note::Started(jid.clone())).ok();
        }
        let answer = Self::call(engine, Some(jid.clone()), request, origin, scope);
        let closed = match &answer {
            Ok(reply) => record.close(reply.value.clone(), reply.retcode == 0),
            Err(error) => record.close(error.to_string().into(), false),
        };
        if let Err(error) = closed {
            tracing::warn!("the return of job {jid} is not recorded: {error:#}");
        }
        Ended { jid: Some(jid), answer }
    }

    pub fn perform_unrecorded(
        engine: &Arc<Engine>,
        request: Request,
        origin: Origin,
        scope: &Scope,
    ) -> Ended {
        Ended { jid: None, answer: Self::call(engine, None, request, origin, scope) }
    }

    pub fn call(
        engine: &Arc<Engine>,
        jid: Option<String>,
        Request { function, arguments, .. }: Request,
        Origin { console, caller, user }: Origin,
        scope: &Scope,
    ) -> Result<Reply, CallError> {
        // The caller may be on another thread, and a pillar on this one has no caller.
        let nesting = NESTING.get().max(caller.as_ref().map_or(0, |caller| caller.nesting)) + 1;
        if nesting > MAX_NESTING {
            let message = format!("runners are nested more than {MAX_NESTING} deep at {function}");
            return Err(CallError::failed(message));
        }
        let runs: &Runs = engine.context().ok_or_else(|| CallError::failed("this is no master"))?;
        let jid = jid.unwrap_or_else(|| runs.own_jid());
        caller.iter().for_each(|caller| Cause::pass_on(&caller.jid, &jid));
        let _span = tracing::error_span!("job", jid, function, user).entered();
        let run =
            Self { jid: jid.clone(), console, inboxes: Inboxes::default(), user, caller, nesting };
        lock(&runs.by_jid).insert(jid.clone(), run.into());
        let _listed = Listed { runs, jid: jid.clone(), earlier_nesting: NESTING.replace(nesting) };

        let job = engine.job(JobSpec { jid: Some(jid), ..JobSpec::default() })?;
        let answer =
            Answer { reply: job.call_runner(&function, arguments, scope)?, outputter: None };
        // As in Salt, a runner may also put its code in what it returns.
        let own = answer.reply.value["retcode"].as_int().and_then(|code| code.try_into().ok());
        let retcode = Some(answer.retcode()).filter(|code| *code != 0).or(own).unwrap_or(0);
        Ok(Reply { retcode, ..answer.reply })
    }

    /// This run, and those that it is a part of.
    pub fn with_callers(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |run| run.caller.as_deref())
    }

    /// Fails once the watcher has gone.
    pub fn show(&self, note: Note) -> Result<(), CallError> {
        let sent = self.console.as_ref().map_or(Ok(()), |console| console.send(note));
        sent.map_err(|_| CallError::failed("the output is closed"))
    }
}

/// A function that does not exist leaves no record.
fn open_record(
    engine: &Arc<Engine>,
    request: &Request,
    user: Option<&str>,
) -> Result<Option<RunnerJob>, CallError> {
    let client = match connect(engine, user) {
        Err(error) if error.is::<MasterDown>() => return Ok(None),
        client => client.map_err(failed)?,
    };
    engine.job(JobSpec::default())?.describe(
        ModuleKind::Runner,
        &request.function,
        &Scope::default(),
    )?;
    let arguments = super::recorded_arguments(&request.function, &request.arguments);
    client.open_runner(&request.function, arguments, request.jid).map(Some).map_err(failed)
}

/// The master, for a native function that is called in a run.
pub(super) fn client(call: &Call) -> Result<Client, CallError> {
    connect(call.job.engine(), Run::of(call)?.user.as_deref()).map_err(failed)
}

fn connect(engine: &Engine, user: Option<&str>) -> anyhow::Result<Client> {
    let client = Client::connect(engine.config())?;
    Ok(match user {
        Some(user) => client.acting_for(Proof::Vouched { user: user.into(), rules: None }),
        None => client,
    })
}
