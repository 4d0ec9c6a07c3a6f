//! The `mine` execution module. Without a master, the mine holds this minion's own data alone.

use saltern_core::{Arguments, CallError, Job as _, Reply};
use saltern_value::{Map, Value, map};

use super::config::{self, Source};
use super::{Call, Native, targets};
use crate::store::Record;

pub(super) const FUNCTIONS: &[Native] = &[
    Native::data(
        "mine.get(tgt, fun, tgt_type='glob', exclude_minion=False)",
        "What the mine holds under `fun`, by the id of each minion that `tgt` matches.",
        get,
    ),
    Native::data(
        "mine.send(name, *args, **kwargs)",
        "Calls the function `name`, or `mine_function`, and keeps its result in the mine under \
         `name`. With `allow_tgt` and `allow_tgt_type`, only those minions may read it.",
        |call| {
            let positional = call.rest.iter().map(|value| value.to_value()).collect::<Result<_, _>>()?;
            let entry = Entry::new(call.text("name"), Arguments { positional, keywords: call.extra_map()? });
            store(call, map! { &entry.name => entry.evaluate(call)? }, false)
        },
    )
    .changing(),
    Native::data(
        "mine.update(clear=False, mine_functions=None)",
        "Calls each of `mine_functions`, by default those of the config and pillar, and keeps the results. `clear` drops all else.",
        update,
    )
    .changing(),
    Native::data("mine.delete(fun)", "Drops one function's data.", |call| {
        let name = call.text("fun");
        change(call, "_mine_delete", map! { "fun" => &name }, |mine| drop(mine.remove(name.as_str())))
    })
    .changing(),
    Native::data("mine.flush()", "Drops all data.", |call| change(call, "_mine_flush", Map::new(), |mine| mine.clear())).changing(),
    Native::data("mine.valid()", "Those of the `mine_functions` of the config and pillar that exist.", valid),
];

fn record(call: &Call) -> Record {
    Record(call.job.engine().config().cache_dir().join("mine.json"))
}

/// Sends `command` to the master, or without one makes the same `edit` to this minion's own mine.
fn change(
    call: &Call,
    command: &str,
    fields: Map,
    edit: impl FnOnce(&mut Map),
) -> Result<Reply, CallError> {
    match call.job.engine().upstream() {
        Some(upstream) => drop(upstream.request(command, fields)?),
        None => record(call).change(edit)?,
    }
    Ok(true.into())
}

fn store(call: &Call, results: Map, clear: bool) -> Result<Reply, CallError> {
    // A stock master stores nothing when it is told to clear, so it is told to flush first.
    let upstream = call.job.engine().upstream();
    let stock = upstream.filter(|upstream| clear && !upstream.is_saltern());
    stock.map(|upstream| upstream.request("_mine_flush", Map::new())).transpose()?;
    let fields = map! { "data" => results.clone(), "clear" => clear && stock.is_none() };
    change(call, "_mine", fields, |mine| {
        mine.retain(|_, _| !clear);
        mine.extend(results);
    })
}

fn get(call: &Call) -> Result<Reply, CallError> {
    let names: Vec<String> = match call.value("fun")? {
        Value::Str(names) => names.split(',').map(String::from).collect(),
        list => list.one_or_many().iter().map(Value::to_string).collect(),
    };
    let mut by_name = match call.job.engine().upstream() {
        Some(upstream) => {
            let fields = map! {
                "tgt" => call.value("tgt")?,
                "tgt_type" => call.text("tgt_type"),
                "fun" => names.clone(),
            };
            match upstream.request("_mine_get", fields)? {
                Value::Map(by_name) => by_name,
                // An empty answer would have a template write a config without its peers.
                _ => return Err(CallError::failed("the master could not read the mine")),
            }
        }
        None => own_entries(call, &names)?,
    };
    if call.flag("exclude_minion") {
        by_name.retain(|_, by_id| {
            by_id.as_map_mut().map(|by_id| by_id.remove(call.job.id()));
            by_id.is_truthy()
        });
    }
    Ok(match (call.get("fun").is_list(), &names[..]) {
        (false, [one]) => by_name.remove(one.as_str()).unwrap_or(Map::new().into()).into(),
        _ => by_name.into(),
    })
}

fn own_entries(call: &Call, names: &[String]) -> Result<Map, CallError> {
    let is_wanted = targets::is_match(call, call.text("tgt_type").parse()?, &call.get("tgt"))?;
    let mine = if is_wanted { record(call).read()? } else { Map::new() };
    let of = |name: &str| mine.get(name).map(|value| map! { call.job.id() => value });
    Ok(names.iter().filter_map(|name| Some((name, of(name)?))).collect())
}

/// One name in the mine, and the call that gives its value.
struct Entry {
    name: String,
    function: Option<String>,
    arguments: Arguments,
    /// `allow_tgt` and `allow_tgt_type`, where they are given.
    readers: Map,
}

impl Entry {
    fn new(name: String, mut arguments: Arguments) -> Self {
        let mut take = |key: &str| arguments.keywords.remove(key).filter(Value::is_truthy);
        let function = take("mine_function").map(|function| function.to_string());
        let readers = ["allow_tgt", "allow_tgt_type"].into_iter();
        let readers = readers.filter_map(|key| Some((key, take(key)?))).collect();
        Self { name, function, arguments, readers }
    }

    /// From an item of `mine_functions`.
    fn defined(name: &Value, definition: &Value) -> Self {
        let (keywords, positional): (Vec<_>, Vec<_>) =
            definition.one_or_many().iter().cloned().partition(|item| item.as_map().is_some());
        let keywords = keywords.iter().filter_map(Value::as_map).flatten().collect();
        Self::new(name.to_string(), Arguments { positional, keywords })
    }

    fn function(&self) -> &str {
        self.function.as_ref().unwrap_or(&self.name)
    }

    fn evaluate(&self, call: &Call) -> Result<Value, CallError> {
        let value = call.job.call(self.function(), self.arguments.clone(), &call.scope)?.value;
        if call.job.engine().upstream().is_none() || !self.readers.contains_key("allow_tgt") {
            return Ok(value);
        }
        let mut guarded = map! { "__data__" => value, "__saltmine_acl__" => 1 };
        guarded.extend(self.readers.clone());
        Ok(guarded.into())
    }
}

/// The argument `mine_functions`, or else those of the config and the pillar.
fn definitions(call: &Call) -> Result<Map, CallError> {
    let sources = [Source::Config, Source::Master, Source::Pillar].into_iter();
    let functions = match call.flag("mine_functions") {
        true => call.get("mine_functions"),
        false => config::joined(&call.job, "mine_functions", sources)?.unwrap_or_default(),
    };
    Ok(match functions.to_value()? {
        Value::Map(functions) => functions,
        none if !none.is_truthy() => Map::new(),
        names => names.one_or_many().iter().map(|name| (name, ())).collect(),
    })
}

fn update(call: &Call) -> Result<Reply, CallError> {
    let definitions = definitions(call)?;
    if definitions.is_empty() {
        return Ok(().into());
    }
    let (mut results, mut all_ran) = (Map::new(), true);
    for (name, definition) in definitions {
        match Entry::defined(&name, &definition).evaluate(call) {
            Ok(value) => drop(results.insert(name, value)),
            Err(error) => {
                tracing::error!("mine.update: {name} failed: {error}");
                all_ran = false;
            }
        }
    }
    call.scope.cancellation.check()?;
    store(call, results, call.flag("clear"))?;
    Ok(Reply { value: all_ran.into(), retcode: i32::from(!all_ran) })
}

fn valid(call: &Call) -> Result<Reply, CallError> {
    let definitions = definitions(call)?;
    if definitions.is_empty() {
        return Ok(().into());
    }
    let describe = |(name, definition): (Value, Value)| {
        let entry = Entry::defined(&name, &definition);
        call.job.has_function(entry.function()).then_some(())?;
        let Some(function) = entry.function else { return Some((name, definition)) };
        let Arguments { mut positional, keywords } = entry.arguments;
        positional.extend(keywords.into_iter().map(|(key, value)| map! { key => value }.into()));
        Some((name, map! { function => positional }.into()))
    };
    Ok(Map::from_iter(definitions.into_iter().filter_map(describe)).into())
}
