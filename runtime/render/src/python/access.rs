//! `a.b`, `a[b]`, `a[b:c]` and iteration.

use minijinja::Value;
use minijinja::value::ValueKind;

use super::call::{self, Builtin, Callable};
use super::{collections, number, strings};
use crate::budget;
use crate::error::{Result, bail, check_list_size, error};
use crate::live::{Dict, List, Undefined, as_text, defined, describe, is_hashable, present};

pub fn method(owner: &Value, name: &str) -> Option<Builtin> {
    let table = match owner.kind() {
        ValueKind::String => strings::METHODS,
        ValueKind::Bytes => strings::BYTES_METHODS,
        ValueKind::Seq if List::view(owner)?.is_tuple() => collections::SEQUENCE_METHODS,
        ValueKind::Seq => {
            return call::find(collections::LIST_METHODS, name)
                .or_else(|| call::find(collections::SEQUENCE_METHODS, name));
        }
        _ => Dict::view(owner).map(|_| collections::DICT_METHODS)?,
    };
    call::find(table, name)
}

pub fn bound_method(owner: &Value, name: &str) -> Option<Value> {
    let (method, owner) = (method(owner, name)?, owner.clone());
    Some(Callable::of(name, move |call| {
        let arguments = call.remaining().after(owner.clone());
        call::run(call.state, call.name, arguments, method)
    }))
}

/// `owner.name`: a method, or else a member.
pub fn attribute(owner: &Value, name: &Value) -> Result<Option<Value>> {
    match as_text(name).and_then(|name| bound_method(owner, name)) {
        Some(method) => Ok(Some(method)),
        None => member(owner, name),
    }
}

/// `owner[key]`: a member, or else a method.
pub fn item(owner: &Value, key: &Value) -> Result<Option<Value>> {
    Ok(member(owner, defined(key)?)?.or_else(|| bound_method(owner, as_text(key)?)))
}

fn member(owner: &Value, key: &Value) -> Result<Option<Value>> {
    if let Some(dict) = Dict::view(present(owner)?) {
        return Ok(dict.get(key));
    }
    let key = match owner.kind() {
        // The pairs that `groupby` makes have names too.
        ValueKind::Seq
            if List::view(owner).is_some_and(List::is_tuple)
                && let Some(name) = as_text(key) =>
        {
            ["grouper", "list"].iter().position(|part| *part == name).map(Value::from)
        }
        ValueKind::Seq | ValueKind::String | ValueKind::Bytes => {
            number::index(key).map(Value::from)
        }
        _ => as_text(key).map(|_| key.clone()),
    };
    Ok(key.map(|key| owner.get_item(&key)).transpose()?.filter(|found| !found.is_undefined()))
}

pub fn slice(owner: &Value, start: &Value, stop: &Value, step: &Value) -> Result {
    budget::check(0)?;
    let bound = |value: &Value| match number::index(present(value)?) {
        None if !value.is_none() => bail!("a slice needs integers, not {}", describe(value)),
        index => Ok(index),
    };
    let (start, stop, step) = (bound(start)?, bound(stop)?, bound(step)?.unwrap_or(1));
    if step == 0 {
        bail!("a slice's step cannot be zero");
    } else if let Some(text) = as_text(owner).filter(|text| text.is_ascii()) {
        String::from_utf8(sliced(text.as_bytes(), start, stop, step))
            .map(Value::from)
            .map_err(error)
    } else if let Some(text) = as_text(owner) {
        budget::check(text.len() * size_of::<char>())?;
        let characters: Vec<char> = text.chars().collect();
        Ok(String::from_iter(sliced(&characters, start, stop, step)).into())
    } else if let Some(bytes) = owner.as_bytes() {
        Ok(Value::from_bytes(sliced(bytes, start, stop, step)))
    } else if let Some(list) = List::view(present(owner)?) {
        let items = sliced(&list.lock(), start, stop, step);
        Ok(List::of_kind(items, list.is_tuple()))
    } else {
        bail!("{} cannot be sliced", describe(owner))
    }
}

fn sliced<T: Clone>(items: &[T], start: Option<i64>, stop: Option<i64>, step: i64) -> Vec<T> {
    let length = items.len() as i64;
    // Going backwards, a bound is the place just after the item that it names.
    let shift = i64::from(step < 0);
    let place = |index: i64| {
        let index = if index < 0 { index + length } else { index };
        index.saturating_add(shift).clamp(0, length) as usize
    };
    let (low, high) = if step < 0 { (stop, start) } else { (start, stop) };
    let part = items.get(low.map_or(0, place)..high.map_or(items.len(), place)).unwrap_or_default();
    let stride = step.unsigned_abs() as usize;
    match step {
        ..0 => part.iter().rev().step_by(stride).cloned().collect(),
        _ => part.iter().step_by(stride).cloned().collect(),
    }
}

/// What a `for` would visit.
pub fn items(value: &Value) -> Result<Vec<Value>> {
    budget::check(0)?;
    if let Some(list) = List::view(value) {
        Ok(list.items())
    } else if let Some(dict) = Dict::view(value) {
        Ok(dict.keys())
    } else if let Some(bytes) = value.as_bytes() {
        check_list_size(bytes.len())?;
        Ok(match as_text(value) {
            Some(text) => text.chars().map(Value::from).collect(),
            None => bytes.iter().map(Value::from).collect(),
        })
    } else if Undefined::view(defined(value)?).is_some() {
        Ok(Vec::new())
    } else {
        bail!("{} is not iterable", describe(value))
    }
}

pub fn is_iterable(value: &Value) -> bool {
    List::view(value).is_some() || Dict::view(value).is_some() || value.as_bytes().is_some()
}

pub fn length(value: &Value) -> Result<usize> {
    match Undefined::view(defined(value)?) {
        Some(_) => Ok(0),
        None => (value.len().filter(|_| is_iterable(value)))
            .ok_or_else(|| error(format!("{} has no length", describe(value)))),
    }
}

pub fn mapping(value: &Value) -> Result<&Dict> {
    Dict::view(present(value)?)
        .ok_or_else(|| error(format!("{} is not a mapping", describe(value))))
}

/// The value, if a mapping can have it as a key.
pub fn key(value: Value) -> Result {
    if !is_hashable(present(&value)?) {
        bail!("{} cannot be a mapping's key", describe(&value));
    }
    Ok(value)
}

/// The entries that `dict(value)` would have.
pub fn pairs(value: &Value) -> Result<Vec<(Value, Value)>> {
    if let Some(dict) = Dict::view(value) {
        return Ok(dict.stored());
    }
    let pair = |item: &Value| match <[Value; 2]>::try_from(items(item)?) {
        Ok([first, second]) => Ok((key(first)?, second)),
        Err(parts) => bail!("a mapping is made of pairs, not of items of length {}", parts.len()),
    };
    items(value)?.iter().map(pair).collect()
}

/// Entries as `items()` gives them.
pub fn tuples(entries: Vec<(Value, Value)>) -> Value {
    List::of(entries.into_iter().map(|(key, value)| List::tuple([key, value])))
}
