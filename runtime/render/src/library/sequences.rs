//! Jinja's filters for lists and mappings. Where Jinja gives a generator, these give a list.

use std::cmp::Ordering;

use minijinja::{State, Value};

use super::{Kind, by_name, hashing};
use crate::error::{Result, bail, check_list_size, check_text_size};
use crate::jinja::Render;
use crate::live::{List, Missing, Undefined, as_text, defined, equal};
use crate::python::call::{self, Call, Table};
use crate::python::operators::{binary, compare, sorted};
use crate::python::{access, print, strings};

pub const FILTERS: Table = &[
    ("length", |call| Ok(access::length(&call.any("obj")?)?.into())),
    ("count", |call| Ok(access::length(&call.any("obj")?)?.into())),
    ("list", |call| call.items("value").map(List::of)),
    ("first", |call| pick(call, |_| Ok(0))),
    ("last", |call| pick(call, |length| Ok(length - 1))),
    ("random", |call| pick(call, hashing::random_below)),
    ("join", |call| {
        let (items, separator) = (call.items("value")?, call.given("d").unwrap_or("".into()));
        let path = call.optional("attribute")?;
        let parts =
            items.iter().map(|item| print::shared(&follow(call.state, item, path.as_ref())?));
        strings::join(parts, &print::shared(&separator)?)
    }),
    ("reverse", |call| {
        let value = call.value("value")?;
        match as_text(&value) {
            Some(text) => Ok(text.chars().rev().collect::<String>().into()),
            None => Ok(List::of(access::items(&value)?.into_iter().rev())),
        }
    }),
    ("sort", sort),
    ("dictsort", sort_entries),
    ("items", |call| match call.any("value")? {
        value if Undefined::view(&value).is_some() => Ok(List::of([])),
        value => Ok(access::tuples(access::mapping(&value)?.entries())),
    }),
    ("select", |call| select(call, false, true)),
    ("reject", |call| select(call, false, false)),
    ("selectattr", |call| select(call, true, true)),
    ("rejectattr", |call| select(call, true, false)),
    ("map", map),
    ("groupby", group_by),
    ("sum", |call| {
        let (items, path, start) =
            (call.items("iterable")?, call.optional("attribute")?, call.optional("start")?);
        items.iter().try_fold(start.unwrap_or(0.into()), |sum, item| {
            binary("+", &sum, &follow(call.state, item, path.as_ref())?)
        })
    }),
    ("min", |call| extreme(call, Ordering::Less)),
    ("max", |call| extreme(call, Ordering::Greater)),
    ("batch", batch),
    ("slice", slice),
];

fn pick(call: &mut Call, index: fn(usize) -> Result<usize>) -> Result {
    let items = call.any("seq")?;
    let items = if List::view(&items).is_some() { items } else { List::of(access::items(&items)?) };
    match access::length(&items)? {
        0 => Render::undefined(
            call.state,
            Missing::Because(format!("{} was given an empty list", call.name)),
            None,
        ),
        length => items.get_item_by_index(index(length)?),
    }
}

/// What an `attribute` argument such as `address.0` names in an item.
fn follow(state: &mut State, item: &Value, path: Option<&Value>) -> Result {
    crate::budget::check(0)?;
    let Some(path) = path else { return Ok(item.clone()) };
    print::text(path)?.split('.').try_fold(item.clone(), |owner, part| {
        let key = part.parse::<i64>().map_or_else(|_| part.into(), Value::from);
        match access::item(&owner, &key)? {
            Some(found) => Ok(found),
            None => Render::undefined(state, Missing::Member { owner, key }, None),
        }
    })
}

fn follow_or(state: &mut State, item: &Value, path: &Value, default: Option<&Value>) -> Result {
    match (follow(state, item, Some(path)), default) {
        (Ok(found), _) if Undefined::view(&found).is_none() => Ok(found),
        (_, Some(default)) => Ok(default.clone()),
        (missing, None) => missing,
    }
}

fn folded(key: Value, case_sensitive: bool) -> Value {
    as_text(&key).filter(|_| !case_sensitive).map(|text| text.to_lowercase().into()).unwrap_or(key)
}

/// Sorts `(key, item)` pairs, and gives them back.
fn by_key(pairs: Vec<(Value, Value)>, reverse: bool) -> Result<Vec<(Value, Value)>> {
    let indexes = (0..pairs.len()).map(Value::from).collect();
    let pair = |index: &Value| pairs[index.as_usize().unwrap_or_default()].clone();
    Ok(sorted(indexes, reverse, |index| Ok(pair(index).0))?.iter().map(pair).collect())
}

fn sort(call: &mut Call) -> Result {
    let (items, reverse, case_sensitive) =
        (call.items("value")?, call.flag("reverse")?, call.flag("case_sensitive")?);
    let paths: Vec<_> = match call.optional("attribute")? {
        Some(paths) => {
            print::text(&paths)?.split(',').map(|path| Some(Value::from(path))).collect()
        }
        None => vec![None],
    };
    let keyed = items.into_iter().map(|item| {
        let keys = paths
            .iter()
            .map(|path| Ok(folded(follow(call.state, &item, path.as_ref())?, case_sensitive)));
        Ok((List::of(keys.collect::<Result<Vec<_>>>()?), item))
    });
    Ok(List::of(by_key(keyed.collect::<Result<_>>()?, reverse)?.into_iter().map(|(_, item)| item)))
}

fn sort_entries(call: &mut Call) -> Result {
    let (entries, case_sensitive) = (call.entries("value")?, call.flag("case_sensitive")?);
    let part = match call.text_or("by", "key")?.as_str() {
        "key" => 0,
        "value" => 1,
        _ => bail!("dictsort sorts by 'key' or by 'value'"),
    };
    let entries = entries.into_iter().map(|(key, value)| List::tuple([key, value])).collect();
    sorted(entries, call.flag("reverse")?, |entry| {
        Ok(folded(entry.get_item_by_index(part)?, case_sensitive))
    })
    .map(List::of)
}

/// The input of `map` and `select`, for which anything false has no items.
fn items_if_any(call: &mut Call) -> Result<Vec<Value>> {
    let value = call.value("value")?;
    if value.is_true() { access::items(&value) } else { Ok(Vec::new()) }
}

fn select(call: &mut Call, by_attribute: bool, wanted: bool) -> Result {
    let items = items_if_any(call)?;
    let path = by_attribute.then(|| call.value("attribute")).transpose()?;
    let name = call.optional_text("test")?;
    let (test, arguments) =
        (name.as_ref().map(|name| by_name(Kind::Test, name)).transpose()?, call.remaining());
    let mut kept = Vec::new();
    for item in items {
        let mut verdict = follow(call.state, &item, path.as_ref())?;
        if let Some((test, name)) = test.zip(name.as_ref()) {
            verdict = call::run(call.state, name, arguments.clone().after(verdict), test)?;
        }
        if defined(&verdict)?.is_true() == wanted {
            kept.push(item);
        }
    }
    Ok(List::of(kept))
}

fn map(call: &mut Call) -> Result {
    let items = items_if_any(call)?.into_iter();
    let mapped: Result<Vec<_>> = match call.optional_text("filter")? {
        Some(name) => {
            let (filter, arguments) = (by_name(Kind::Filter, &name)?, call.remaining());
            let mut bytes = 0;
            let apply = |item| {
                let mapped = call::run(call.state, &name, arguments.clone().after(item), filter)?;
                bytes += mapped.as_bytes().map_or(0, <[u8]>::len);
                check_text_size(bytes).map(|()| mapped)
            };
            items.map(apply).collect()
        }
        None => {
            let (path, default) = (call.value("attribute")?, call.optional("default")?);
            items.map(|item| follow_or(call.state, &item, &path, default.as_ref())).collect()
        }
    };
    mapped.map(List::of)
}

fn group_by(call: &mut Call) -> Result {
    let (items, path, default) =
        (call.items("value")?, call.value("attribute")?, call.optional("default")?);
    let case_sensitive = call.flag("case_sensitive")?;
    let mut key_of = |item: &Value| follow_or(call.state, item, &path, default.as_ref());
    let keyed = items.into_iter().map(|item| Ok((folded(key_of(&item)?, case_sensitive), item)));
    let keyed = by_key(keyed.collect::<Result<_>>()?, false)?;
    let groups = keyed.chunk_by(|a, b| equal(&a.0, &b.0).unwrap_or(false));
    let groups = groups.map(|group| {
        Ok(List::tuple([key_of(&group[0].1)?, List::of(group.iter().map(|pair| pair.1.clone()))]))
    });
    groups.collect::<Result<Vec<_>>>().map(List::of)
}

fn extreme(call: &mut Call, wanted: Ordering) -> Result {
    let mut items = call.items("obj")?.into_iter();
    let Some(first) = items.next() else { bail!("{} was given an empty list", call.name) };
    items.try_fold(first, |best, item| {
        Ok(if compare(&item, &best)? == Some(wanted) { item } else { best })
    })
}

fn parts_and_filler(call: &mut Call, name: &str) -> Result<(Vec<Value>, usize, Option<Value>)> {
    let (items, count) = (call.items("value")?, call.size(name)?);
    if count == 0 {
        bail!("{} needs a number above 0", call.name);
    }
    check_list_size(count)?;
    Ok((items, count, call.optional("fill_with")?))
}

fn batch(call: &mut Call) -> Result {
    let (items, size, filler) = parts_and_filler(call, "linecount")?;
    Ok(List::of(
        items
            .chunks(size)
            .map(|row| List::of(row.iter().chain(filler.iter().cycle()).take(size).cloned())),
    ))
}

fn slice(call: &mut Call) -> Result {
    let (items, count, filler) = parts_and_filler(call, "slices")?;
    let (size, longer, mut items) = (items.len() / count, items.len() % count, items.into_iter());
    Ok(List::of((0..count).map(|index| {
        let filler = filler.clone().filter(|_| index >= longer);
        List::of(items.by_ref().take(size + usize::from(index < longer)).chain(filler))
    })))
}
