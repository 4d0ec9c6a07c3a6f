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
        "Calls the function `name`, or `mine_function`, and keeps its result in the mine under `name`.",
        |call| {
            let positional = call.rest.iter().map(|value| value.to_value()).collect::<Result<_, _>>()?;
            let (name, arguments) = (call.text("name"), Arguments { positional, keywords: call.extra_map()? });
            let value = evaluate(call, &name, arguments)?;
            change(call, |mine| drop(mine.insert(name, value)))
        },
    )
    .changing(),
    Native::data(
        "mine.update(clear=False, mine_functions=None)",
        "Calls each of `mine_functions`, by default those of the config and pillar, and keeps the results. `clear` drops all else.",
        update,
    )
    .changing(),
    Native::data("mine.delete(fun)", "Drops one function's data.", |call| change(call, |mine| drop(mine.remove(call.text("fun").as_str())))).changing(),
    Native::data("mine.flush()", "Drops all data.", |call| change(call, |mine| mine.clear())).changing(),
];

fn record(call: &Call) -> Record {
    Record(call.job.engine().config().cache_dir().join("mine.json"))
}

fn change(call: &Call, edit: impl FnOnce(&mut Map)) -> Result<Reply, CallError> {
    record(call).change(edit).map(|()| true.into())
}

fn get(call: &Call) -> Result<Reply, CallError> {
    let is_wanted = !call.flag("exclude_minion")
        && targets::is_match(call, call.text("tgt_type").parse()?, &call.get("tgt"))?;
    let mine = if is_wanted { record(call).read()? } else { Map::new() };
    let of = |name: &str| mine.get(name).map(|value| map! { call.job.id() => value });
    let names: Vec<String> = match call.value("fun")? {
        Value::Str(one) if !one.contains(',') => return Ok(of(&one).unwrap_or_default().into()),
        Value::Str(several) => several.split(',').map(String::from).collect(),
        list => list.one_or_many().iter().map(Value::to_string).collect(),
    };
    Ok(Map::from_iter(names.iter().filter_map(|name| Some((name, of(name)?)))).into())
}

fn evaluate(call: &Call, name: &str, mut arguments: Arguments) -> Result<Value, CallError> {
    let function = arguments
        .keywords
        .remove("mine_function")
        .map_or(name.into(), |function| function.to_string());
    // These say which other minions may read the entry, and there are none.
    arguments.keywords.retain(|key, _| *key != "allow_tgt" && *key != "allow_tgt_type");
    Ok(call.job.call(&function, arguments, &call.scope)?.value)
}

fn update(call: &Call) -> Result<Reply, CallError> {
    let configured = || {
        config::joined(
            &call.job,
            "mine_functions",
            [Source::Config, Source::Master, Source::Pillar].into_iter(),
        )
    };
    let functions = if call.flag("mine_functions") {
        call.get("mine_functions")
    } else {
        configured()?.unwrap_or_default()
    };
    let functions: Map = match functions.to_value()? {
        none if !none.is_truthy() => return Ok(().into()),
        Value::Map(functions) => functions,
        names => names.one_or_many().iter().map(|name| (name, ())).collect(),
    };
    let (mut results, mut all_ran) = (Map::new(), true);
    for (name, definition) in functions {
        let (keywords, positional): (Vec<_>, Vec<_>) =
            definition.one_or_many().iter().cloned().partition(|item| item.as_map().is_some());
        let keywords = keywords.iter().filter_map(Value::as_map).flatten().collect();
        match evaluate(call, &name.to_string(), Arguments { positional, keywords }) {
            Ok(value) => drop(results.insert(name, value)),
            Err(error) => {
                tracing::error!("mine.update: {name} failed: {error}");
                all_ran = false;
            }
        }
    }
    change(call, |mine| {
        mine.retain(|_, _| !call.flag("clear"));
        mine.extend(results);
    })?;
    Ok(Reply { value: all_ran.into(), retcode: i32::from(!all_ran) })
}
