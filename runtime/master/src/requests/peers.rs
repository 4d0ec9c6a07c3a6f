//! Jobs and runners that a minion asks for, under `peer` and `peer_run`.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use saltern_core::Arguments;
use saltern_engine::target::Matcher;
use saltern_value::{Map, Value, map};

use super::grants::Grants;
use crate::client::{Order, Progress, read_target};
use crate::daemon::Master;
use crate::jobs::{self, Jid, Published, Publisher};
use crate::minions::Target;
use crate::pattern::{self, Fit};
use crate::runners;
use crate::support::seconds;

/// A job is held for an absent minion this long, and takes up the master's memory meanwhile.
const LONGEST_TIMEOUT: Duration = Duration::from_secs(3600);

/// A `minion_pub`. The minion fetches the returns with [`returns`].
pub fn publish(master: &Arc<Master>, id: &str, fields: &Map) -> Result<Value> {
    let job = start(master, id, order(master, fields)?)?;
    Ok(map! { "jid" => job.jid(), "minions" => job.minions }.into())
}

/// A `minion_publish`: the returns that come within the timeout.
pub fn publish_and_wait(master: &Arc<Master>, id: &str, fields: &Map) -> Result<Value> {
    let order = order(master, fields)?;
    let end = Instant::now() + order.timeout;
    let mut returns = Map::new();
    let Some(following) = start(master, id, order)?.following else { return Ok(returns.into()) };
    let is_full = fields["form"] == "full";
    while let Some(progress) = following.next(end.saturating_duration_since(Instant::now()))? {
        if let Progress::Returned { id, value, retcode, .. } = progress {
            let full = |value| map! { "id" => &id, "jid" => following.jid(), "ret" => value, "retcode" => retcode };
            returns.insert(&id, if is_full { full(value).into() } else { value });
        }
    }
    returns.extend(is_full.then(|| ("__jid__".into(), following.jid().into())));
    Ok(returns.into())
}

/// A `pub_ret`: the returns so far of a job that this minion published, and of no other.
pub fn returns(master: &Master, id: &str, fields: &Map) -> Result<Value> {
    let store = master.jobs.store();
    let job = Jid::from_value(&fields["jid"]).map(|jid| store.job(jid)).transpose()?.flatten();
    let Some(job) = job.filter(|job| job.load["publisher"] == id) else {
        return Ok(Map::new().into());
    };
    let shown = |(id, mut reply): (String, Map)| {
        let mut shown = map! { "ret" => reply.remove("return") };
        shown.extend(reply.remove("out").map(|out| ("out".into(), out)));
        (id, shown)
    };
    Ok(Map::from_iter(store.returns(job.jid)?.into_iter().map(shown)).into())
}

/// A `minion_runner`.
pub fn run(master: &Master, id: &str, fields: &Map) -> Result<Value> {
    let function = fields["fun"].to_string();
    let arguments = typed(fields["arg"].one_or_many(), &fields["no_parse"]);
    check(master, "peer_run", id, (&function, &arguments), &|_| false)?;
    Ok(runners::run(&master.engine, runners::Request { function, arguments, jid: None })?.value)
}

/// A request's functions are separated by commas, and then each has one text of arguments.
fn order(master: &Master, fields: &Map) -> Result<Order> {
    let (names, given) = (fields["fun"].to_string(), fields["arg"].one_or_many());
    let parse = |words: &[Value]| typed(words, &fields["no_parse"]).into_list();
    let (function, arguments) = if names.contains(',') {
        let words = |index| {
            let text = given.get(index).map(Value::to_string).unwrap_or_default();
            Value::List(parse(&Vec::from_iter(text.split_whitespace().map(Value::from))))
        };
        (names.split(',').collect(), (0..names.split(',').count()).map(words).collect())
    } else {
        (Value::from(names), parse(given))
    };
    let mut order = Order::new(master.config(), read_target(fields)?, function, arguments);
    let asked = seconds(&fields["timeout"]).or(seconds(&fields["tmo"]));
    ensure!(
        asked.is_none_or(|asked| asked <= LONGEST_TIMEOUT),
        "a minion's job may have a timeout of at most {} s",
        LONGEST_TIMEOUT.as_secs()
    );
    order.timeout = asked.unwrap_or(order.timeout);
    order.options.extend(fields.get("ret").map(|ret| ("ret".into(), ret.clone())));
    Ok(order)
}

fn start(master: &Arc<Master>, id: &str, order: Order) -> Result<Published> {
    let calls: Vec<_> = match &order.function {
        Value::List(names) => {
            names.iter().zip(order.arguments.iter().map(Value::one_or_many)).collect()
        }
        name => vec![(name, order.arguments.as_slice())],
    };
    let calls = Vec::from_iter(
        calls.into_iter().map(|(name, given)| (name.to_string(), split(given.iter().cloned()))),
    );
    let check_all = |covers: &dyn Fn(&Value) -> bool| {
        calls.iter().try_for_each(|(name, arguments)| {
            ensure!(!name.starts_with("publish."), "a minion may not publish {name:.200}");
            crate::access::check_function(master, name)?;
            check(master, "peer", id, (name, arguments), covers)
        })
    };
    // A minion that may run this nowhere has no target resolved for it.
    check_all(&|_| true)?;
    let resolved =
        master.minions.resolve_for_minion(&order.target, &master.accepted.ids()?, &[])?;
    check_all(&|target| {
        let within = master.minions.resolve(&Target::new(target, Matcher::Compound), &resolved.ids);
        within.is_ok_and(|within| within.ids.len() == resolved.ids.len())
    })?;
    let user = master.config().get("user").to_string();
    jobs::publish(master, order, resolved, Publisher { user, minion: Some(id.into()) })
}

/// Fails unless the config's `key` allows the call.
fn check(
    master: &Master,
    key: &str,
    id: &str,
    (function, arguments): (&str, &Arguments),
    covers: &dyn Fn(&Value) -> bool,
) -> Result<()> {
    let allows =
        |fit| Grants::of(id, master.config().get(key), fit).allow(function, arguments, covers);
    if allows(Fit::Whole) {
        return Ok(());
    }
    let hint = if allows(Fit::Start) { format!("\n{}", pattern::HINT) } else { String::new() };
    let message =
        format!("the master's `{key}` does not allow this call of {function:.200} by {id}{hint}");
    tracing::warn!("{message}");
    Err(anyhow!(message))
}

/// Reads each text as a command line's word.
fn typed(words: &[Value], no_parse: &Value) -> Arguments {
    split(words.iter().flat_map(|word| {
        let Some(text) = word.as_str() else { return vec![word.clone()] };
        let (positional, mut keywords) = saltern_yaml::parse_arguments([text]);
        if let Some((key, raw)) = saltern_yaml::split_keyword(text)
            && no_parse.one_or_many().iter().any(|name| name == key)
        {
            keywords.insert(key, raw);
        }
        Arguments { positional, keywords }.into_list()
    }))
}

/// Every marked mapping counts as keywords, so that none gets past a grant as a positional value.
fn split(values: impl Iterator<Item = Value>) -> Arguments {
    let mut arguments = Arguments::default();
    for value in values {
        match value {
            Value::Map(mut keywords) if keywords.contains_key("__kwarg__") => {
                keywords.remove("__kwarg__");
                arguments.keywords.extend(keywords);
            }
            value => arguments.positional.push(value),
        }
    }
    arguments
}
