//! Salt's filters for nested data.

use minijinja::Value;

use super::predicates;
use crate::error::{Result, bail, check_list_size};
use crate::live::{Dict, List, Live, Walk, as_text, equal, present};
use crate::python::call::{self, Arguments, Call, Table};
use crate::python::number::Number;
use crate::python::operators::{holds, sorted};
use crate::python::{access, print};

pub const FILTERS: Table = &[
    ("traverse", traverse),
    ("to_bool", |call| {
        let value = call.value("val")?;
        Ok(Value::from(match (as_text(&value), Number::of(&value)) {
            (Some(text), _) => ["yes", "1", "true"].contains(&text.to_lowercase().as_str()),
            (_, Some(number)) => matches!(number, Number::Int(1..)),
            _ => value.is_true(),
        }))
    }),
    ("is_list", predicates::is_list),
    ("is_iter", |call| Ok(is_collection(&call.value("thing")?).into())),
    ("sequence", |call| {
        call.any("data").map(|data| if is_collection(&data) { data } else { List::of([data]) })
    }),
    ("skip", |call| call.any("data").map(|_| "".into())),
    ("flatten", |call| {
        let (data, levels, keep_nulls) = (
            call.value("data")?,
            call.size_or("levels", usize::MAX)?,
            call.flag("preserve_nulls")?,
        );
        let mut flat = Vec::new();
        flatten(&data, levels, keep_nulls, &mut flat, &mut Walk::default())?;
        Ok(List::of(flat))
    }),
    ("exactly_one_true", |call| Ok((count_true(call)? == 1).into())),
    ("exactly_n_true", |call| Ok((count_true(call)? == call.size_or("amount", 1)?).into())),
    ("substring_in_list", |call| {
        let (part, items) = (call.value("string_to_search_for")?, call.items("list_to_search")?);
        items
            .iter()
            .try_fold(false, |found, item| Ok(found || holds("in", &part, item)?))
            .map(Value::from)
    }),
    ("sorted_ignorecase", |call| {
        sorted(call.items("to_sort")?, false, |item| Ok(print::text(item)?.to_lowercase().into()))
            .map(List::of)
    }),
    ("compare_dicts", compare_dicts),
    ("to_entries", |call| {
        let data = call.value("data")?;
        let entries = match List::view(&data) {
            Some(list) => (0..).map(Value::from).zip(list.items()).collect(),
            None => access::mapping(&data)?.entries(),
        };
        Ok(List::of(
            entries
                .into_iter()
                .map(|(key, value)| Dict::of([("key".into(), key), ("value".into(), value)])),
        ))
    }),
    ("from_entries", from_entries),
    ("method_call", |call| {
        let (owner, name, arguments) = (call.value("obj")?, call.text("f_name")?, call.remaining());
        access::bound_method(&owner, &name)
            .map_or(Ok(().into()), |method| call::call(call.state, &method, arguments))
    }),
    ("set_dict_key_value", |call| change_at_key(call, None)),
    ("update_dict_key_value", |call| change_at_key(call, Some(("update", Live::map())))),
    ("append_dict_key_value", |call| change_at_key(call, Some(("append", Live::list([]))))),
    ("extend_dict_key_value", |call| change_at_key(call, Some(("extend", Live::list([]))))),
    ("json_encode_list", encoded),
    ("json_encode_dict", encoded),
    ("json_decode_list", encoded),
    ("json_decode_dict", encoded),
];

fn is_collection(value: &Value) -> bool {
    List::view(value).is_some() || Dict::view(value).is_some()
}

fn count_true(call: &mut Call) -> Result<usize> {
    Ok(call.items("iterable")?.iter().filter(|item| item.is_true()).count())
}

fn traverse(call: &mut Call) -> Result {
    let (data, key, default) =
        (Live(call.value("data")?), call.value("key")?, call.given("default"));
    let delimiter = call.text_or("delimiter", ":")?;
    let found = match List::view(&key) {
        Some(parts) => parts
            .items()
            .into_iter()
            .try_fold(data, |data, part| data.step(&Live(part).to_string())),
        None => data.traverse(&print::text(&key)?, &delimiter),
    };
    Ok(found.map(|found| found.0).or(default).into())
}

fn flatten(
    data: &Value,
    levels: usize,
    keep_nulls: bool,
    flat: &mut Vec<Value>,
    walk: &mut Walk,
) -> Result<()> {
    for item in access::items(data)? {
        if is_collection(&item) && levels > 0 {
            walk.enter(&item, |walk| flatten(&item, levels - 1, keep_nulls, flat, walk))?;
        } else if keep_nulls || !(item.is_none() || matches!(as_text(&item), Some("None" | "null")))
        {
            flat.push(item);
        }
    }
    check_list_size(flat.len())
}

fn compare_dicts(call: &mut Call) -> Result {
    let (old, new) = (call.value("old")?, call.value("new")?);
    let (old, new, changes) = (access::mapping(&old)?, access::mapping(&new)?, Live::map());
    for key in [old.keys(), new.keys()].concat() {
        let sides = match (old.get(&key), new.get(&key)) {
            (Some(old), Some(new)) if equal(&old, &new)? => continue,
            (old, None) => [("new", None), ("old", old)],
            (old, new) => [("old", old), ("new", new)],
        };
        changes.insert(
            Live(key),
            Live(Dict::of(sides.map(|(side, value)| (side.into(), value.unwrap_or("".into()))))),
        );
    }
    Ok(changes.0)
}

fn from_entries(call: &mut Call) -> Result {
    let mut entries = Vec::new();
    for entry in call.items("entries")? {
        let fields = access::mapping(&entry)?.entries();
        let field = |name| {
            fields
                .iter()
                .find(|(key, _)| as_text(key).is_some_and(|key| key.eq_ignore_ascii_case(name)))
        };
        if let Some((_, key)) =
            ["key", "name"].into_iter().filter_map(field).find(|(_, key)| key.is_true())
        {
            entries.push((
                access::key(key.clone())?,
                field("value").map(|(_, value)| value.clone()).into(),
            ));
        }
    }
    Ok(Dict::of(entries))
}

/// Sets the entry under a key such as `a:b`, or calls a method on it, starting from an empty value.
fn change_at_key(call: &mut Call, method: Option<(&str, Live)>) -> Result {
    let (root, keys, value) = (call.value("in_dict")?, call.text("keys")?, call.any("value")?);
    let (delimiter, _) = (call.text_or("delimiter", ":")?, call.flag("ordered_dict")?);
    access::mapping(&root)?;
    let mut keys: Vec<_> = keys.split(&delimiter).collect();
    let last = keys.pop().unwrap_or_default();
    let parent = keys.into_iter().fold(Live(root.clone()), |parent, key| {
        let child = parent.get(key).filter(Live::is_map).unwrap_or_else(Live::map);
        parent.insert(key, &child);
        child
    });
    let Some((name, empty)) = method else {
        parent.insert(last, Live(value));
        return Ok(root);
    };
    let target = parent.get(last).filter(|target| !target.is_null()).unwrap_or(empty);
    let Some(method) = access::bound_method(&target.0, name) else {
        bail!("cannot {name}: '{last}' holds {}", target.kind())
    };
    call::call(call.state, &method, Arguments::default().after(value))?;
    parent.insert(last, target);
    Ok(root)
}

/// Despite their names, these four filters only turn text into bytes.
fn encoded(call: &mut Call) -> Result {
    fn encode(value: &Value, walk: &mut Walk) -> Result {
        walk.enter(value, |walk| match (Dict::view(present(value)?), List::view(value)) {
            (Some(dict), _) => {
                let entries = dict
                    .entries()
                    .into_iter()
                    .map(|(key, value)| Ok((encode(&key, walk)?, encode(&value, walk)?)));
                entries.collect::<Result<Vec<_>>>().map(Dict::of)
            }
            (_, Some(list)) => list
                .items()
                .iter()
                .map(|item| encode(item, walk))
                .collect::<Result<Vec<_>>>()
                .map(List::of),
            _ => Ok(value.as_bytes().map_or_else(|| value.clone(), Value::from)),
        })
    }
    encode(&call.value("data")?, &mut Walk::default())
}
