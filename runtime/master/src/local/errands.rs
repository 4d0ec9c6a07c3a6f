//! Runners and wheel functions that the master runs for a caller, and the jobs that it may see.

use std::sync::Arc;

use anyhow::Result;
use saltern_core::{Arguments, CallError, ModuleKind, Reply};
use saltern_value::{Map, Value, map};

use super::Connection;
use crate::access::{self, Caller, Sight};
use crate::daemon::Master;
use crate::jobs::{Jid, RunnerJob, Service};
use crate::runners::{self, Note, Request};
use crate::support::{take_list, take_map};
use crate::wheel;

pub fn run(
    master: &Arc<Master>,
    connection: &mut Connection,
    mut request: Map,
    (caller, token): (&Caller, Option<&str>),
    service: Service,
) -> Result<()> {
    let function = request["fun"].to_string();
    let arguments = Arguments::new(take_list(&mut request, "arg"), take_map(&mut request, "kwarg"));
    access::admit_service(master, caller, service, (&function, &arguments))?;
    let only_shows = function == "state.event";
    let mut show = |note| {
        if let Some(token) = token.filter(|_| only_shows) {
            master.access.check_token(token).map_err(CallError::failed)?;
        }
        let sent = match note {
            Note::Started(jid) => connection.send(map! { "jid" => jid, "user" => &caller.user }),
            Note::Line(line) => connection.send(map! { "line" => line }),
            Note::Progress(data) => connection.send(map! { "progress" => data }),
        };
        // Any other goes on whether or not anybody waits for it.
        if only_shows { sent.map_err(CallError::failed) } else { Ok(()) }
    };
    let answer = perform(master, caller, (service, function), arguments, &mut show)?;
    let is_error = answer.is_err();
    let Reply { value, retcode } = answer.unwrap_or_else(as_reply);
    Ok(connection.send(map! { "return" => value, "retcode" => retcode, "is_error" => is_error })?)
}

fn as_reply(error: CallError) -> Reply {
    Reply { value: error.message.into(), retcode: 1 }
}

/// Runs a function as a job, and checks no rule. After the outer error there was no job.
pub fn perform(
    master: &Arc<Master>,
    caller: &Caller,
    (service, function): (Service, String),
    arguments: Arguments,
    show: &mut dyn FnMut(Note) -> Result<(), CallError>,
) -> Result<Result<Reply, CallError>> {
    // A function that does not exist leaves no record.
    match service {
        Service::Wheel => drop(wheel::describe(&function)?),
        Service::Runner => drop(runners::describe(&master.engine, ModuleKind::Runner, &function)?),
    }
    let recorded = runners::recorded_arguments(&function, &arguments).into();
    let job = RunnerJob::open(master, (service, &function), recorded, caller, None)?;
    let answer = show(Note::Started(job.jid.to_string())).and_then(|()| match service {
        Service::Wheel => wheel::call(master, &function, arguments)
            .map(Reply::from)
            .map_err(|error| CallError::failed(format!("{error:#}"))),
        Service::Runner => {
            let request = Request { function, arguments, jid: Some(job.jid) };
            runners::run_for(&master.engine, &caller.user, request, show)
        }
    });
    let Reply { value, retcode } = answer.clone().unwrap_or_else(as_reply);
    if let Err(error) = job.close(value, retcode == 0) {
        tracing::warn!("a {} job's return is not recorded: {error:#}", service.name());
    }
    Ok(answer)
}

pub fn list_jobs(master: &Master, caller: &Caller) -> Result<Map> {
    let (sight, store) = (Sight::of(master, caller), crate::jobs::Store::open(master.config())?);
    let shown = store.latest(usize::MAX, &|record| sight.shows_job(&record.load))?;
    let mut all = runners::consult(&master.engine, "jobs.list_jobs", Vec::new())?;
    let mut summary =
        |jid: Value| Some((jid.clone(), std::mem::take(all.as_map_mut()?.get_mut(&jid)?)));
    Ok(shown.into_iter().filter_map(|record| summary(record.jid.into())).collect())
}

/// Null for a job that the caller may not see, as for one that does not exist.
pub fn show_job(master: &Master, caller: &Caller, jid: &Value) -> Result<Value> {
    let record = Jid::from_value(jid).map(|jid| master.jobs.store().job(jid)).transpose()?;
    match record.flatten().filter(|record| Sight::of(master, caller).shows_job(&record.load)) {
        Some(job) => Ok(runners::consult(&master.engine, "jobs.list_job", vec![job.jid.into()])?),
        None => Ok(Value::Null),
    }
}
