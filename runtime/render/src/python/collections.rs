//! The methods of `dict`, `list` and `tuple`.

use std::sync::Arc;

use minijinja::Value;

use super::access::{self, key, tuples};
use super::call::{Call, Table};
use super::operators::{position, sorted};
use crate::error::{Result, bail, check_list_size, error};
use crate::live::{Dict, List, Live, equal};

fn owner<T: 'static>(call: &mut Call) -> Result<Arc<T>> {
    let owner = call.any("self")?;
    owner.downcast_object().ok_or_else(|| call.wrong("self", "its own type", &owner))
}

pub const DICT_METHODS: Table = &[
    ("get", |call| {
        let found = owner::<Dict>(call)?.get(&key(call.any("key")?)?);
        Ok(found.or(call.given("default")).into())
    }),
    ("items", |call| Ok(tuples(owner::<Dict>(call)?.entries()))),
    ("keys", |call| Ok(List::of(owner::<Dict>(call)?.keys()))),
    ("values", |call| {
        Ok(List::of(owner::<Dict>(call)?.entries().into_iter().map(|(_, value)| value)))
    }),
    ("update", |call| {
        let dict = owner::<Dict>(call)?;
        new_entries(call)?.into_iter().for_each(|(key, value)| dict.insert(key, value));
        Ok(().into())
    }),
    ("pop", |call| {
        let (dict, key) = (owner::<Dict>(call)?, key(call.any("key")?)?);
        let found = dict.remove(&key).or(call.given("default"));
        found.ok_or_else(|| error(format!("the mapping has no key {:?} to pop", Live(key))))
    }),
    ("popitem", |call| {
        let (dict, last) = (owner::<Dict>(call)?, call.flag_or("last", true)?);
        let index = if last { dict.lock().len().saturating_sub(1) } else { 0 };
        let key = dict.lock().get_index(index).map(|(key, _)| key.clone());
        let Some(key) = key else { bail!("popitem needs a mapping that is not empty") };
        Ok(List::tuple([key.clone(), dict.remove(&key).into()]))
    }),
    ("setdefault", |call| {
        let (dict, key) = (owner::<Dict>(call)?, key(call.any("key")?)?);
        let value = Value::from(dict.get(&key).or(call.given("default")));
        dict.insert(key, value.clone());
        Ok(value)
    }),
    ("copy", |call| Ok(Dict::of(owner::<Dict>(call)?.stored()))),
    ("clear", |call| {
        owner::<Dict>(call)?.lock().clear();
        Ok(().into())
    }),
    ("fromkeys", |call| {
        let (_, keys, value) =
            (call.any("self")?, call.items("iterable")?, Value::from(call.given("value")));
        let entries = keys.into_iter().map(|item| Ok((key(item)?, value.clone())));
        entries.collect::<Result<Vec<_>>>().map(Dict::of)
    }),
];

/// The entries that the arguments of `dict(...)` or `update(...)` stand for.
pub fn new_entries(call: &mut Call) -> Result<Vec<(Value, Value)>> {
    let mut entries = call.given("").map_or(Ok(Vec::new()), |other| access::pairs(&other))?;
    entries.extend(call.keywords().into_iter().map(|(name, value)| (name.into(), value)));
    Ok(entries)
}

pub const SEQUENCE_METHODS: Table = &[
    ("index", |call| {
        let (items, wanted) = (call.items("self")?, call.value("value")?);
        let start = call.size_or("start", 0)?.min(items.len());
        let found = position(&items[start..], &wanted)?.map(|index| Value::from(start + index));
        found.ok_or_else(|| error("index did not find the value in the list"))
    }),
    ("count", |call| {
        let (items, wanted) = (call.items("self")?, call.value("value")?);
        let matches = items.iter().map(|item| equal(item, &wanted).map(usize::from));
        matches.sum::<Result<usize>>().map(Value::from)
    }),
];

pub const LIST_METHODS: Table = &[
    ("append", |call| {
        let (list, item) = (owner::<List>(call)?, call.any("object")?);
        change(&list, |items| items.push(item))
    }),
    ("extend", |call| {
        let (list, more) = (owner::<List>(call)?, call.items("iterable")?);
        check_list_size(list.lock().len() + more.len())?;
        change(&list, |items| items.extend(more))
    }),
    ("insert", |call| {
        let (list, index, item) = (owner::<List>(call)?, call.int("index")?, call.any("object")?);
        change(&list, |items| {
            items.insert(from_end(index, items).clamp(0, items.len() as i64) as usize, item)
        })
    }),
    ("pop", |call| {
        let (list, index) = (owner::<List>(call)?, call.optional_int("index")?.unwrap_or(-1));
        let mut items = list.lock();
        match usize::try_from(from_end(index, &items)) {
            Ok(index) if index < items.len() => Ok(items.remove(index)),
            _ => bail!("pop found no item at {index} in a list of {}", items.len()),
        }
    }),
    ("remove", |call| {
        let list = owner::<List>(call)?;
        let mut kept = list.items();
        let Some(index) = position(&kept, &call.value("value")?)? else {
            bail!("remove did not find the value in the list");
        };
        kept.remove(index);
        change(&list, |items| *items = kept)
    }),
    ("sort", |call| {
        let list = owner::<List>(call)?;
        let ordered = sorted(list.items(), call.flag("reverse")?, |item| Ok(item.clone()))?;
        change(&list, |items| *items = ordered)
    }),
    ("reverse", |call| change(&*owner(call)?, |items| items.reverse())),
    ("clear", |call| change(&*owner(call)?, Vec::clear)),
    ("copy", |call| call.items("self").map(List::of)),
];

fn from_end(index: i64, items: &[Value]) -> i64 {
    if index < 0 { index + items.len() as i64 } else { index }
}

fn change(list: &List, change: impl FnOnce(&mut Vec<Value>)) -> Result {
    let mut items = list.lock();
    change(&mut items);
    check_list_size(items.len()).map(Value::from)
}
