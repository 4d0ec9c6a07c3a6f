//! The `pillar` execution module.

use saltern_core::{CallError, Reply};
use saltern_render::Live;
use saltern_value::{Map, Value};

use super::{Call, Native, lookup};
use crate::Overrides;

/// What stands for text that is not shown.
const MASK: &str = "**********";

pub(super) const FUNCTIONS: &[Native] = &[
    Native::live(
        "pillar.get(key, default='', merge=False, merge_nested_lists=None, delimiter=':', pillarenv=None, saltenv=None, unmask=None)",
        "The value under `key`, such as `nginx:port`, or else `default`. With `merge` it is laid \
         over a copy of `default`. On the command line, text is masked unless `unmask` is True.",
        get,
    ),
    Native::live(
        "pillar.fetch(key, default='', merge=False, merge_nested_lists=None, delimiter=':', pillarenv=None, saltenv=None, unmask=None)",
        "The same as pillar.get.",
        get,
    ),
    Native::live(
        "pillar.item(*args, default=None, delimiter=None, pillarenv=None, saltenv=None, unmask=None)",
        "The named values, each under its key, masked as by pillar.get.",
        |call| shown(call, item(call)?),
    ),
    Native::live(
        "pillar.items(*args, pillar=None, pillar_enc=None, pillarenv=None, saltenv=None, unmask=None)",
        "The whole pillar, newly compiled and masked as by pillar.get. `pillar` is merged over it.",
        |call| shown(call, items(call)?),
    )
    .failing_if(lists_errors),
    Native::live(
        "pillar.data(*args, pillar=None, pillar_enc=None, pillarenv=None, saltenv=None, unmask=None)",
        "The same as pillar.items.",
        |call| shown(call, items(call)?),
    )
    .failing_if(lists_errors),
    Native::live(
        "pillar.ls(*args, pillar=None, pillar_enc=None, pillarenv=None, saltenv=None, unmask=None)",
        "The top-level keys.",
        |call| Ok(Live::list(items(call)?.keys())),
    )
    .failing_if(lists_errors),
    Native::data(
        "pillar.obfuscate(*args, pillar=None, pillar_enc=None, pillarenv=None, saltenv=None, unmask=None)",
        "As pillar.items, with each value replaced by the name of its type.",
        |call| {
            Ok(map_leaves(items(call)?.to_value()?, &|leaf| {
                format!("<{}>", leaf.python_type()).into()
            })
            .into())
        },
    )
    .failing_if(lists_errors),
    Native::live(
        "pillar.raw(key=None, unmask=True)",
        "The pillar, or one top-level key of it, not masked.",
        |call| {
            let pillar = call.job.pillar()?;
            shown(
                call,
                if call.flag("key") {
                    pillar.get(call.get("key")).unwrap_or_else(Live::map)
                } else {
                    pillar
                },
            )
        },
    )
    .failing_if(lists_errors),
    Native::live(
        "pillar.keys(key, delimiter=':', unmask=None)",
        "The keys of the mapping under `key`.",
        |call| match lookup::traverse(call, &call.job.pillar()?) {
            Some(mapping) if mapping.is_map() => Ok(Live::list(mapping.keys())),
            Some(_) => Err(CallError::failed(format!(
                "Pillar value in key {} is not a dict",
                call.text("key")
            ))),
            None => Err(not_found(call)),
        },
    ),
    Native::live(
        "pillar.filter_by(lookup_dict, pillar, merge=None, default='default', base=None)",
        "As grains.filter_by, choosing by the value under the key `pillar`.",
        |call| lookup::filter_by(call, find(call, &call.job.pillar()?, &call.text("pillar"), ":")?),
    ),
    Native::data(
        "pillar.file_exists(path, saltenv=None)",
        "Whether the pillar roots of `saltenv`, or of any environment, have this file.",
        file_exists,
    ),
];

/// Whether a pillar, or the list of its keys, has `_errors`.
fn lists_errors(pillar: &Value) -> bool {
    pillar["_errors"].is_truthy()
        || pillar.as_list().is_some_and(|keys| keys.iter().any(|key| key == "_errors"))
}

fn not_found(call: &Call) -> CallError {
    CallError::failed(format!("Pillar key not found: {}", call.text("key")))
}

/// A new pillar, for the environments and with the override that the call names.
fn compiled(call: &Call) -> Result<Live, CallError> {
    call.refuse("pillar_enc")?;
    let named = ["pillarenv", "saltenv"]
        .into_iter()
        .filter_map(|key| Some((key, call.optional_text(key)?)));
    let pillar = match call.value("pillar")? {
        Value::Map(pillar) => pillar,
        Value::Null => Map::new(),
        _ => return Err(call.wrong_type("pillar", "a mapping")),
    };
    call.job.with(Overrides { options: named.collect(), pillar })?.pillar()
}

/// The job's pillar, unless the call asks for another.
fn current(call: &Call) -> Result<Live, CallError> {
    let asks_for_another = ["pillarenv", "saltenv", "pillar"].iter().any(|name| call.flag(name));
    if asks_for_another { compiled(call) } else { call.job.pillar() }
}

/// The value under a key. On the command line, one that is missing from a pillar with errors is an
/// error too: the broken file may have it, and a script would take the default for the answer.
fn find(call: &Call, pillar: &Live, key: &str, delimiter: &str) -> Result<Option<Live>, CallError> {
    let found = pillar.traverse(key, delimiter);
    if found.is_none()
        && call.scope.depth == 1
        && let Some(errors) = pillar.get("_errors").filter(Live::is_truthy)
    {
        let errors = Vec::from_iter(errors.items().iter().map(Live::to_string)).join("\n");
        return Err(CallError::failed(format!(
            "'{key}' is not in the pillar, which has errors:\n{errors}"
        )));
    }
    Ok(found)
}

fn item(call: &Call) -> Result<Live, CallError> {
    let default = Some(call.get("default")).filter(|default| !default.is_null());
    let (pillar, delimiter) = (current(call)?, lookup::delimiter(call));
    for key in &call.rest {
        find(call, &pillar, &key.to_string(), &delimiter)?;
    }
    Ok(lookup::each_key(call, &pillar, &default.unwrap_or("".into())))
}

fn items(call: &Call) -> Result<Live, CallError> {
    if call.rest.is_empty() { compiled(call) } else { item(call) }
}

fn get(call: &Call) -> Result<Live, CallError> {
    let (options, default) = (call.job.options(), call.get("default"));
    let value = match find(call, &current(call)?, &call.text("key"), &lookup::delimiter(call))? {
        None if !call.was_given("default") && options["pillar_raise_on_missing"].is_truthy() => {
            return Err(not_found(call));
        }
        None if call.flag("merge") => default.deep_copy()?,
        None => default,
        Some(found) if !call.flag("merge") => found,
        Some(found)
            if (found.is_map() && default.is_map()) || (found.is_list() && default.is_list()) =>
        {
            let merge_lists = match call.get("merge_nested_lists") {
                unset if unset.is_null() => options["pillar_merge_lists"].is_truthy(),
                flag => flag.is_truthy(),
            };
            // Under one key, two lists join by the same rule as lists inside mappings.
            let merged = Live::from_iter([("", default.deep_copy()?)]);
            merged.update(&Live::from_iter([("", &found)]), merge_lists || found.is_list())?;
            merged.get("").unwrap_or_default()
        }
        Some(found) => {
            tracing::error!(
                "pillar.get: '{}' is {} and the default is {}, so they are not merged",
                call.text("key"),
                found.kind(),
                default.kind()
            );
            found
        }
    };
    shown(call, value)
}

/// Masks text on its way to the user's screen and the job cache. Templates and modules get it all.
fn shown(call: &Call, value: Live) -> Result<Live, CallError> {
    let unmask = call.get("unmask");
    let is_masked = if unmask.is_null() { call.scope.depth == 1 } else { !unmask.is_truthy() };
    if !is_masked {
        return Ok(value);
    }
    let masked = Live::from(map_leaves(value.to_value()?, &|leaf| match leaf {
        Value::Str(_) | Value::Bytes(_) if leaf.is_truthy() => MASK.into(),
        other => other,
    }));
    // These are messages, and say what is wrong.
    if let Some(errors) = value.get("_errors") {
        masked.insert("_errors", errors);
    }
    Ok(masked)
}

fn map_leaves(value: Value, change: &dyn Fn(Value) -> Value) -> Value {
    match value {
        Value::List(items) => items.into_iter().map(|item| map_leaves(item, change)).collect(),
        Value::Map(map) => {
            Value::Map(map.into_iter().map(|(key, item)| (key, map_leaves(item, change))).collect())
        }
        leaf => change(leaf),
    }
}

fn file_exists(call: &Call) -> Result<Reply, CallError> {
    let roots = call.job.pillar_files();
    let named = call.optional_text("saltenv");
    for saltenv in named.map_or_else(|| roots.environments(), |saltenv| Ok(vec![saltenv]))? {
        if roots.find(&saltenv, &call.text("path"))?.is_some() {
            return Ok(true.into());
        }
    }
    Ok(false.into())
}
