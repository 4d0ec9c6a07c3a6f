//! A job's threads. The worker runs it and sends its return. A job that is not quick also gets a
//! supervisor, which keeps the time, so that a worker which is stuck cannot cost the job its return.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, LazyLock, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender};
use saltern_core::{CallError, Cancellation, Cause, Job as _, Scope, Upstream, lock};
use saltern_engine::Job;
use saltern_value::{Map, map};

use crate::jobs::{Phase, Ticket};
use crate::minion::Minion;
use crate::order::{Order, Origin};
use crate::outbox::Parcel;
use crate::report::{self, Report};

/// A job that takes longer than this is announced to the master.
pub(crate) const QUICK_JOB: Duration = Duration::from_millis(100);
/// A return that takes longer than this to be acknowledged is written to disk.
const QUICK_RETURN: Duration = Duration::from_millis(500);
/// How long a cancelled job has to word its own return. It outlasts what its programs are given.
pub(crate) const PATIENCE: Duration = Duration::from_secs(3);

/// What a supervisor is told.
pub(crate) enum Step {
    Accepted(Instant),
    Cancelled(Cause),
    Sending(Parcel),
    /// With whether the master has all that it is owed.
    Ended(bool),
}

#[derive(Clone)]
struct Work {
    minion: Arc<Minion>,
    order: Arc<Order>,
    ticket: Ticket,
    cancellation: Cancellation,
    supervisor: Sender<Step>,
}

/// The supervision of a job, which whoever comes first takes on: a thread of its own, or else the
/// worker once it has nothing left to wait for.
#[derive(Clone)]
struct Duty(Arc<Mutex<Option<Charge>>>);

type Charge = (Work, Receiver<Step>);

impl Duty {
    fn perform(&self) {
        let open = lock(&self.0).take();
        if let Some((work, steps)) = open {
            work.supervise(&steps);
        }
    }

    /// Has it get a thread if it is still open after [`QUICK_JOB`]. Says whether that is seen to.
    fn schedule(&self) -> bool {
        static WAITING: LazyLock<Sender<(Instant, Duty)>> = LazyLock::new(|| {
            let (sender, waiting) = crossbeam_channel::unbounded::<(Instant, Duty)>();
            crate::spawn("clock", move || {
                for (due, duty) in waiting {
                    thread::sleep(due.saturating_duration_since(Instant::now()));
                    if lock(&duty.0).is_some() && !duty.delegate() {
                        duty.schedule();
                    }
                }
            });
            sender
        });
        WAITING.send((Instant::now() + QUICK_JOB, self.clone())).is_ok() || self.delegate()
    }

    fn delegate(&self) -> bool {
        let duty = self.clone();
        crate::spawn("supervisor", move || duty.perform())
    }
}

pub(crate) fn start(minion: &Arc<Minion>, order: Order) {
    let (order, cancellation) = (Arc::new(order), Cancellation::possible());
    let (supervisor, steps) = crossbeam_channel::unbounded();
    let ticket = minion.jobs.admit(order.clone(), cancellation.clone(), supervisor.clone());
    let work = Work { minion: minion.clone(), order, ticket, cancellation, supervisor };
    let duty = Duty(Mutex::new(Some((work.clone(), steps))).into());
    if !duty.schedule() {
        work.give_up(Report::error("the minion cannot start a thread for this job"));
        return minion.jobs.remove(ticket);
    }
    let worker = thread::Builder::new().name("job".into()).stack_size(Scope::STACK_BYTES);
    let (worked, left) = (work.clone(), duty.clone());
    let run = move || {
        worked.run_and_return();
        left.perform();
    };
    if let Err(error) = worker.spawn(run) {
        work.give_up(Report::error(format!("the minion cannot start this job: {error}")));
        work.tell(Step::Ended(true));
        duty.perform();
    }
}

impl Work {
    /// A supervisor that has given up hears nothing.
    fn tell(&self, step: Step) {
        self.supervisor.send(step).ok();
    }

    fn run_and_return(&self) {
        let (jid, minion) = (&self.order.jid, self.minion.engine.config().id());
        let _span =
            tracing::error_span!("job", jid, minion, function = %self.order.function()).entered();
        let fields = catch_unwind(AssertUnwindSafe(|| self.run()))
            .unwrap_or_else(|panic| Some(Report::panic(&*panic).into_fields()));
        if !self.minion.jobs.advance(self.ticket, Phase::Returning) {
            return;
        }
        let Some((parcel, load)) = fields.and_then(|fields| Parcel::new(&self.order, fields))
        else {
            return self.tell(Step::Ended(true));
        };
        self.tell(Step::Sending(parcel));
        self.tell(Step::Ended(self.minion.outbox.send(load).is_ok()));
    }

    /// `None` if the job is not this minion's, or has been here before.
    fn run(&self) -> Option<Map> {
        let jid = &self.order.jid;
        let job = match self.accept() {
            Ok(Some(job)) => job,
            Ok(None) => {
                self.notify("_job_declined");
                return None;
            }
            Err(error) => {
                tracing::error!("job {jid} was not run: {error}");
                // A stock master sends every job to every minion, so this may be another's.
                return self.minion.uplink.is_saltern().then(|| Report::error(error).into_fields());
            }
        };
        if self.order.origin == Origin::Master && !self.minion.jobs.is_first_time(jid) {
            tracing::warn!("job {jid} came again, and is not run again");
            return None;
        }
        self.tell(Step::Accepted(Instant::now()));
        // The jobs ahead of it may have changed the grains, the pillar or the environment.
        let turn = self.minion.jobs.take_turn(self.ticket, &self.order);
        let job = match turn.and_then(|waited| if waited { self.new_job() } else { Ok(job) }) {
            Ok(job) => job,
            Err(error) => return Some(Report::error(error).into_fields()),
        };
        let load = &self.order.load;
        tracing::info!("running {} for job {jid}", self.order.function());
        if load["ret"].is_truthy() {
            tracing::error!("job {jid} names the returner {}, which is not supported", load["ret"]);
        }
        if load["start_event"].is_truthy() {
            self.fire_start_event(&job);
        }
        let mut fields = report::run(&job, &self.order);
        if self.order.return_jid().is_some() && self.minion.uplink.is_saltern() {
            fields.extend(report::new_denials());
        }
        if self.order.is_scheduled() && !fields["success"].is_truthy() {
            // Its return may go nowhere, but may also hold secrets.
            let (name, function) = (&load["schedule"], load["fun"].to_string());
            let verb = if job.has_function(&function) { "failed" } else { "is not available" };
            tracing::warn!("{function} of the scheduled job '{name}' {verb}");
        }
        self.minion.resources.keep_up(&self.minion);
        self.minion.follow_pillar(*self.order.function() == "saltutil.refresh_pillar");
        Some(fields)
    }

    fn new_job(&self) -> Result<Arc<Job>, CallError> {
        let job = self.minion.job(Some(self.order.jid.clone()), self.cancellation.clone())?;
        if job.options()["grains_refresh_pre_exec"].is_truthy() {
            job.refresh_grains();
        }
        Ok(job)
    }

    fn accept(&self) -> Result<Option<Arc<Job>>, CallError> {
        let job = self.new_job()?;
        Ok(self.order.is_for(&job)?.then_some(job))
    }

    fn fire_start_event(&self, job: &Job) {
        let keys = ["jid", "fun", "tgt", "tgt_type", "user", "master_id", "metadata"];
        let mut data = map! { "id" => job.id() };
        data.extend(Map::from_iter(
            keys.iter().filter_map(|key| self.order.load.get_key_value(*key)),
        ));
        let tag = format!("salt/job/{}/start/{}", self.order.jid, job.id());
        if let Err(error) = self.minion.fire(&tag, data.into(), Map::new()) {
            tracing::warn!("cannot send the event {tag}: {error}");
        }
    }

    /// Tells Saltern's master how the job stands. If that is lost, `_jobs_held` makes up for it.
    fn notify(&self, command: &str) {
        let uplink = &self.minion.uplink;
        if self.order.origin == Origin::Master && uplink.is_signed_in() && uplink.is_saltern() {
            uplink.request_within(command, map! { "jid" => &self.order.jid }, QUICK_RETURN).ok();
        }
    }

    /// Returns for the worker, unless that has begun to. Says whether it did.
    fn give_up(&self, report: Report) -> bool {
        let is_ours = self.minion.jobs.advance(self.ticket, Phase::Returning);
        if is_ours && let Some((parcel, _)) = Parcel::new(&self.order, report.into_fields()) {
            self.minion.outbox.post(parcel);
        }
        is_ours
    }

    fn supervise(&self, steps: &Receiver<Step>) {
        if let Some(parcel) = self.await_return(steps) {
            self.await_receipt(parcel, steps);
        }
        self.minion.jobs.remove(self.ticket);
        self.minion.note_activity();
    }

    fn await_return(&self, steps: &Receiver<Step>) -> Option<Parcel> {
        let (mut deadline, mut cancelled) = (None, None);
        loop {
            let step =
                deadline.map_or_else(|| steps.recv().ok(), |at| steps.recv_deadline(at).ok());
            deadline = match (step, cancelled) {
                (Some(Step::Sending(parcel)), _) => return Some(parcel),
                (Some(Step::Ended(_)), _) => return None,
                (Some(_), Some(_)) => deadline,
                (Some(Step::Accepted(at)), None) => Some(at + QUICK_JOB),
                (Some(Step::Cancelled(cause)), None) => {
                    cancelled = Some(cause);
                    Some(Instant::now() + PATIENCE)
                }
                (None, None) => {
                    self.notify("_job_started");
                    None
                }
                (None, Some(cause)) if self.give_up(Report::error(cause)) => return None,
                (None, Some(_)) => None,
            };
        }
    }

    fn await_receipt(&self, mut parcel: Parcel, steps: &Receiver<Step>) {
        let outbox = &self.minion.outbox;
        let mut deadline = Some(Instant::now() + QUICK_RETURN);
        loop {
            match deadline.map_or_else(|| steps.recv().ok(), |at| steps.recv_deadline(at).ok()) {
                Some(Step::Ended(true)) => return parcel.discard(),
                Some(Step::Ended(false)) => return outbox.post(parcel),
                Some(_) => {}
                None => {
                    outbox.save(&mut parcel);
                    self.minion.jobs.advance(self.ticket, Phase::Saved);
                    deadline = None;
                }
            }
        }
    }
}
