//! The part of `saltutil` that works on the daemon: its jobs, its pillar and grains, and its key.

use nix::sys::signal::Signal;
use saltern_core::{CallError, Reply, secrets};
use saltern_engine::{Call, Native, Refresh};
use saltern_value::{Map, Value, glob, map};

use super::{control, master};

pub(super) const JOB_CONTROL: &[Native] = &[
    Native::data("saltutil.running()", "The daemon's other jobs that run or wait to.", |call| {
        Ok(other_jobs(call)?.into())
    }),
    Native::data(
        "saltutil.is_running(fun)",
        "Those jobs whose function matches the glob `fun`.",
        |call| {
            let is_meant = |name: &Value| glob::matches(&call.text("fun"), &name.to_string());
            let mut jobs = other_jobs(call)?;
            jobs.retain(|job| job["fun"].one_or_many().iter().any(is_meant));
            Ok(jobs.into())
        },
    ),
    Native::data(
        "saltutil.find_job(jid)",
        "That job if it runs or waits to, or else an empty mapping.",
        |call| Ok(named_job(call)?.unwrap_or(Map::new().into()).into()),
    ),
    Native::data(
        "saltutil.signal_job(jid, sig)",
        "Sends a signal to a job's programs. One that would end a process also ends the job.",
        |call| {
            let number = call.get("sig").as_int();
            signal_one(call, number.ok_or_else(|| call.wrong_type("sig", "a signal's number"))?)
        },
    )
    .changing(),
    Native::data("saltutil.term_job(jid)", "Ends a job, and sends its programs SIGTERM.", |call| {
        signal_one(call, Signal::SIGTERM as i64)
    })
    .changing(),
    Native::data("saltutil.kill_job(jid)", "Ends a job, and sends its programs SIGKILL.", |call| {
        signal_one(call, Signal::SIGKILL as i64)
    })
    .changing(),
    Native::data(
        "saltutil.term_all_jobs()",
        "As saltutil.term_job, for every other job.",
        |call| Ok(signal(call, other_jobs(call)?, Signal::SIGTERM as i64)?.into()),
    )
    .changing(),
    Native::data(
        "saltutil.kill_all_jobs()",
        "As saltutil.kill_job, for every other job.",
        |call| Ok(signal(call, other_jobs(call)?, Signal::SIGKILL as i64)?.into()),
    )
    .changing(),
];

pub(super) const FUNCTIONS: &[Native] = &[
    Native::data(
        "saltutil.refresh_pillar(wait=False, timeout=30, clean_cache=True)",
        "Has the pillar compiled again from fresh grains, for this job and later ones. It always waits.",
        |call| refresh(call, true),
    ),
    Native::data(
        "saltutil.refresh_grains(refresh_pillar=True, clean_pillar_cache=False)",
        "Has the grains gathered again and sent to the master, and the pillar compiled again unless `refresh_pillar` is False.",
        |call| {
            call.job.reread_grains();
            refresh(call, call.flag("refresh_pillar"))
        },
    ),
    Native::data(
        "saltutil.refresh_resources()",
        "Reads the daemon's resources from a fresh pillar, registers them with the master, and has \
         the grains and pillar of each renewed. It is false if no daemon runs.",
        |call| Ok(control(call).refresh_resources()?.into()),
    ),
    Native::data(
        "saltutil.revoke_auth(preserve_minion_cache=False)",
        "Has the master delete this minion's key.",
        |call| {
            let fields = map! { "preserve_minion_cache" => call.flag("preserve_minion_cache") };
            master(call)?.request("revoke_auth", fields).map(|_| true.into())
        },
    )
    .changing(),
    Native::data(
        "saltutil.keep_environ(environ)",
        "Sets variables for the daemon's later jobs, and says whether there is a daemon. None \
         removes one. This is how `update_minion` of environ.setenv works.",
        keep_environ,
    )
    .changing(),
];

fn other_jobs(call: &Call) -> Result<Vec<Value>, CallError> {
    let mut jobs = control(call).jobs()?;
    jobs.retain(|job| Some(job["jid"].to_string().as_str()) != call.job.jid());
    // A master stores this answer, and asks for it in `jobs.active`.
    for job in &mut jobs {
        if let Value::Map(job) = job {
            secrets::redact_arguments(job);
        }
    }
    Ok(jobs)
}

fn named_job(call: &Call) -> Result<Option<Value>, CallError> {
    Ok(other_jobs(call)?.into_iter().find(|job| job["jid"].to_string() == call.text("jid")))
}

fn signal_one(call: &Call, number: i64) -> Result<Reply, CallError> {
    Ok(signal(call, Vec::from_iter(named_job(call)?), number)?.pop().unwrap_or_default().into())
}

/// Gives a line for each job that was still there.
fn signal(call: &Call, jobs: Vec<Value>, number: i64) -> Result<Vec<String>, CallError> {
    let jids = jobs.iter().map(|job| job["jid"].to_string()).collect();
    let found = control(call).signal(jids, number)?;
    let pid = jobs.first().map_or(&Value::Null, |job| &job["pid"]);
    let line = |jid| format!("Signal {number} sent to job {jid} at pid {pid}");
    Ok(found.one_or_many().iter().map(line).collect())
}

fn refresh(call: &Call, pillar: bool) -> Result<Reply, CallError> {
    if pillar {
        call.job.refresh_pillar();
    }
    call.job.spread(Refresh { machine: true, pillar }).map(|()| true.into())
}

fn keep_environ(call: &Call) -> Result<Reply, CallError> {
    let variables = call.mapping("environ")?.to_value()?;
    let is_sound = |(name, value): (&Value, &Value)| {
        name.as_str().is_some_and(|name| !name.is_empty() && !name.contains(['=', '\0']))
            && (value.is_null() || value.as_str().is_some_and(|text| !text.contains('\0')))
    };
    if !variables.as_map().into_iter().flatten().all(is_sound) {
        return Err(CallError::invalid("`environ` must map names of variables to text or None"));
    }
    Ok(control(call).keep_variables(variables)?.into())
}
