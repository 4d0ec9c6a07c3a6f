//! The native functions that send a job to minions and gather its returns.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use saltern_core::{Arguments, CallError, Reply};
use saltern_engine::reactor::Cause;
use saltern_engine::{Call, Native};
use saltern_value::{Map, Value, map};

use super::run::{Run, client};
use super::{duration, failed, target};
use crate::batch::{self, Batch, Plan, Step};
use crate::client::{Client, Order, Progress};

/// The functions that take `test=True`, and whose one positional argument cannot undo it.
const STATE_FUNCTIONS: [&str; 4] = ["state.apply", "state.highstate", "state.sls", "state.top"];

macro_rules! signature {
    ($name:literal) => {
        concat!(
            $name,
            "(fun, tgt, arg=None, kwarg=None, tgt_type='glob', timeout=None, \
             gather_job_timeout=None, batch=None, subset=None, failhard=False)"
        )
    };
}

pub(super) const FUNCTIONS: &[Native] = &[
    Native::data(
        signature!("master.publish"),
        "Runs a function on minions, and gives the `jid` and an entry for each of `minions`. An \
         entry's `status` is returned (with `return` and `retcode`), offline, lost, silent, \
         unknown (no such key) or halted (by `failhard`). The return code is 0 if there are \
         minions and all succeeded.",
        |call| publish(call, arguments(call)?),
    )
    .changing(),
    Native::data(
        signature!("master.apply"),
        "As master.publish, for state.apply, state.highstate, state.sls and state.top. It works in \
         a dry run too, and then sends `test=True` whatever it is given.",
        apply,
    ),
];

pub(super) const SALTUTIL: &[Native] = &[Native::data(
    "saltutil.cmd(tgt, fun, arg=None, timeout=None, tgt_type='glob', ret='', kwarg=None, \
     ssh=False, batch=None, subset=None, failhard=False, expect_minions=False)",
    "In a runner or an orchestration, runs a function on minions and gives each one's `ret`, \
     `retcode` and `jid`. With `expect_minions`, one that does not return has `failed`.",
    cmd,
)
.changing()];

fn cmd(call: &Call) -> Result<Reply, CallError> {
    ["ret", "ssh"].iter().try_for_each(|name| call.refuse(name))?;
    let Reply { value: run, retcode } = publish(call, arguments(call)?)?;
    let describe = |entry: &Value| match entry.get("return") {
        Some(value) => {
            Some(map! { "ret" => value, "retcode" => &entry["retcode"], "jid" => &run["jid"] })
        }
        None => call.flag("expect_minions").then(|| map! { "failed" => true }),
    };
    let minions = run["minions"].as_map().into_iter().flatten();
    let minions = minions.filter_map(|(id, entry)| Some((id, describe(entry)?)));
    Ok(Reply { value: Map::from_iter(minions).into(), retcode })
}

fn arguments(call: &Call) -> Result<Arguments, CallError> {
    Ok(Arguments::new(call.value("arg")?.one_or_many().to_vec(), call.optional_map("kwarg")?))
}

fn apply(call: &Call) -> Result<Reply, CallError> {
    let (function, mut arguments) = (call.value("fun")?, arguments(call)?);
    // A minion reads `KEY=VALUE` in a positional argument as a keyword.
    let is_name = |word: &Value| {
        word.as_str().is_some_and(|word| saltern_yaml::split_keyword(word).is_none())
    };
    let most = usize::from(function != "state.highstate");
    if !STATE_FUNCTIONS.iter().any(|known| function == *known)
        || arguments.positional.len() > most
        || !arguments.positional.iter().all(is_name)
    {
        return Err(CallError::invalid(format!(
            "master.apply takes one of {}, and in `arg` at most the names of its files",
            STATE_FUNCTIONS.join(", ")
        )));
    }
    if call.scope.dry_run {
        arguments.keywords.retain(|key, _| !key.to_string().eq_ignore_ascii_case("test"));
        arguments.keywords.insert("test", true);
    }
    publish(call, arguments)
}

fn publish(call: &Call, arguments: Arguments) -> Result<Reply, CallError> {
    let (client, started) = (client(call)?, Instant::now());
    let config = call.job.engine().config();
    let mut order = Order::new(config, target(call)?, call.value("fun")?, arguments.into_list());
    order.timeout = duration(call, "timeout")?.unwrap_or(order.timeout);
    order.gather_timeout = duration(call, "gather_job_timeout")?.unwrap_or(order.gather_timeout);
    // A subset that a template worked out as 0 must not become the whole target.
    if let subset = call.value("subset")?
        && !matches!(subset, Value::Null | Value::Bool(false))
    {
        let count = subset.as_int().and_then(|count| count.try_into().ok());
        let count = count.filter(|count| *count > 0).ok_or_else(|| {
            CallError::invalid(format!("`subset` must be an integer from 1 up, not {subset}"))
        })?;
        order.target = batch::subset(&client, &order, count).map_err(failed)?;
    }
    let mut gathered = Gathered::default();
    match call.optional_text("batch") {
        Some(size) => size.parse().and_then(|size| {
            let plan = Plan { size, wait: Duration::ZERO, failhard: call.flag("failhard") };
            gathered.in_batches(&client, order, plan)
        }),
        None => gathered.at_once(&client, order, call.job.jid().unwrap_or_default()),
    }
    .map_err(failed)?;

    let Gathered { jid, minions } = gathered;
    let is_reached =
        |entry: &Map| ["returned", "lost", "silent"].iter().any(|is| entry["status"] == *is);
    let reached = minions.iter().filter(|(_, entry)| is_reached(entry)).map(|(id, _)| id);
    Run::of(call)?.with_callers().for_each(|run| run.inboxes.note_job(reached.clone(), started));
    let is_success =
        !minions.is_empty() && minions.values().all(|entry| entry["retcode"] == Value::Int(0));
    Ok(Reply {
        value: map! { "jid" => jid, "minions" => minions }.into(),
        retcode: (!is_success).into(),
    })
}

#[derive(Default)]
struct Gathered {
    /// `None` for batches, which are several jobs.
    jid: Option<String>,
    minions: BTreeMap<String, Map>,
}

impl Gathered {
    fn at_once(&mut self, client: &Client, order: Order, parent: &str) -> anyhow::Result<()> {
        let mut run = client.publish(order)?;
        self.jid = run.jid.clone();
        run.jid.iter().for_each(|jid| Cause::pass_on(parent, jid));
        run.missing.drain(..).for_each(|id| self.absent(id, "unknown"));
        run.try_for_each(|progress| progress.map(|progress| self.settle(progress)))
    }

    fn in_batches(&mut self, client: &Client, order: Order, plan: Plan) -> anyhow::Result<()> {
        for step in Batch::start(client, order, plan)? {
            match step? {
                Step::Skipped(progress) | Step::Settled { progress, .. } => self.settle(progress),
                Step::Halted(ids) => ids.into_iter().for_each(|id| self.absent(id, "halted")),
                Step::Started { .. } => {}
            }
        }
        Ok(())
    }

    fn settle(&mut self, progress: Progress) {
        match progress {
            Progress::Returned { id, value, retcode, .. } => {
                let entry =
                    map! { "status" => "returned", "return" => value, "retcode" => retcode };
                self.minions.insert(id, entry);
            }
            Progress::Offline(id) => self.absent(id, "offline"),
            Progress::Lost(id) => self.absent(id, "lost"),
            Progress::Silent(id) => self.absent(id, "silent"),
            Progress::Declined(_) => {}
        }
    }

    fn absent(&mut self, id: String, status: &str) {
        self.minions.insert(id, map! { "status" => status });
    }
}
