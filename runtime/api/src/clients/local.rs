//! The clients that run a function on minions.

use saltern_core::{Arguments, Config};
use saltern_master::batch::{self, Batch, Plan, Step};
use saltern_master::client::{Client, Order, Progress};
use saltern_master::minions::Target;
use saltern_value::{Map, Value, map};

use crate::lowstate::{Lowstate, missing};
use crate::reply::{Failure, Result};

/// Keys that Salt acts on. It ignores those that it does not know, and so does this.
const UNSUPPORTED: [&str; 7] =
    ["ret", "ret_config", "ret_kwargs", "jid", "module_executors", "executor_opts", "raw"];

pub enum Way {
    AtOnce,
    Detached,
    Batches(Plan),
    Subset(usize),
}

impl Way {
    pub fn batches(config: &Config, low: &mut Lowstate) -> Result<Self> {
        Ok(Self::Batches(Plan {
            size: low.text("batch")?.as_deref().unwrap_or("10%").parse()?,
            wait: low.seconds("batch_wait")?.unwrap_or_default(),
            failhard: low.flag("failhard")?.unwrap_or(config.flag("failhard")),
        }))
    }

    pub fn subset(low: &mut Lowstate) -> Result<Self> {
        Ok(Self::Subset(low.count("sub")?.or(low.count("subset")?).unwrap_or(3)))
    }
}

pub struct Job {
    order: Order,
    way: Way,
    is_full_return: bool,
}

impl Job {
    pub fn read(config: &Config, way: Way, mut low: Lowstate) -> Result<Self> {
        let is_set = |key: &&str| low.take(key).is_some_and(|value| value.is_truthy());
        if let Some(key) = UNSUPPORTED.into_iter().find(is_set) {
            return Err(Failure::invalid(format!("The lowstate key '{key}' is not supported")));
        }
        let target = target(&mut low)?;
        let function = low.take("fun").ok_or_else(|| missing("fun"))?;
        let positional = low.list("arg").into_iter().map(job_id_as_text);
        let arguments = Arguments::new(positional, low.mapping("kwarg")?).into_list();
        let mut order = Order::new(config, target, function, arguments);
        order.timeout = low.seconds("timeout")?.unwrap_or(order.timeout);
        order.gather_timeout = low.seconds("gather_job_timeout")?.unwrap_or(order.gather_timeout);
        order.detach = matches!(way, Way::Detached);
        order.options = map! {
            "metadata" => low.take("metadata"),
            "start_event" => low.flag("start_event")?.filter(|is_wanted| *is_wanted),
        };
        order.options.retain(|_, value| !value.is_null());
        Ok(Self { order, way, is_full_return: low.flag("full_return")?.unwrap_or(false) })
    }

    pub fn run(self, client: &Client) -> Result<Vec<Value>> {
        let Self { mut order, way, is_full_return } = self;
        match way {
            Way::Batches(plan) => return in_batches(client, order, plan),
            Way::Subset(count) => order.target = batch::subset(client, &order, count)?,
            Way::AtOnce | Way::Detached => {}
        }
        let mut run = client.publish(order)?;
        let mut answer = Map::new();
        match run.jid.clone() {
            None => {}
            Some(jid) if matches!(way, Way::Detached) => {
                answer = map! { "jid" => jid, "minions" => run.minions };
            }
            Some(jid) => {
                let missing = std::mem::take(&mut run.missing).into_iter().map(Progress::Silent);
                for progress in run.chain(missing.map(Ok)) {
                    answer.extend(entry(progress?, Some(&jid), is_full_return));
                }
            }
        }
        Ok(vec![answer.into()])
    }
}

fn target(low: &mut Lowstate) -> Result<Target> {
    let kind = low.text("tgt_type")?.unwrap_or_else(|| "glob".into());
    let expression = match low.take("tgt").ok_or_else(|| missing("tgt"))? {
        Value::List(items) => items.iter().map(Value::to_string).collect(),
        ids if kind == "list" => ids.to_string().split(',').map(str::trim).collect(),
        one => Value::from(one.to_string()),
    };
    Ok(Target {
        expression,
        kind: kind.parse().map_err(Failure::invalid)?,
        delimiter: low.text("delimiter")?.unwrap_or_else(|| ":".into()),
    })
}

/// A job id is text, although it is all digits.
pub fn job_id_as_text(value: Value) -> Value {
    match value {
        Value::BigInt(digits) if digits.len() == 20 => digits.to_string().into(),
        other => other,
    }
}

fn in_batches(client: &Client, order: Order, plan: Plan) -> Result<Vec<Value>> {
    let mut returns = Vec::new();
    for step in Batch::start(client, order, plan)? {
        let entry = match step? {
            Step::Skipped(absent) => entry(absent, None, false),
            Step::Settled { jid, progress } => entry(progress, Some(&jid), false),
            Step::Started { .. } | Step::Halted(_) => None,
        };
        returns.extend(entry.map(|entry| Value::from(Map::from_iter([entry]))));
    }
    Ok(returns)
}

/// A minion's id with its return, or with why there is none. Without a `jid` it was sent no job.
fn entry(progress: Progress, jid: Option<&str>, is_full: bool) -> Option<(Value, Value)> {
    let absent = |id, cause: &str| {
        let hint = jid.map(|jid| format!("\nA late return will be under /jobs/{jid}"));
        let hint = hint.filter(|_| cause != "Not connected").unwrap_or_default();
        let text = format!("Minion did not return. [{cause}]{hint}");
        (id, Value::from(text), 1, Some("no_return".to_owned()))
    };
    let (id, value, retcode, out) = match progress {
        Progress::Returned { id, value, retcode, out } => (id, value, retcode, out),
        Progress::Offline(id) => absent(id, "Not connected"),
        Progress::Lost(id) => absent(id, "Connection lost"),
        Progress::Silent(id) => absent(id, "No response"),
        Progress::Declined(_) => return None,
    };
    if !is_full {
        return Some((id.into(), value));
    }
    let mut full = map! { "ret" => value, "retcode" => retcode, "jid" => jid };
    full.extend(out.map(|out| ("out".into(), out.into())));
    Some((id.into(), full.into()))
}
