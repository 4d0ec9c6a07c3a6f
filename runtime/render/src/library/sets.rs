//! Salt's filters that combine lists. Where Salt gives a set, these give a list in the input's order.

use minijinja::Value;

use crate::error::{Result, check_list_size};
use crate::live::{Dict, List, ValueSet};
use crate::python::access;
use crate::python::call::{Call, Table};

pub const FILTERS: Table = &[
    ("unique", |call| unique(call.items("values")?)),
    ("union", |call| unique([call.items("lst1")?, call.items("lst2")?].concat())),
    ("intersect", |call| unique(sifted(&call.items("lst1")?, &call.items("lst2")?, true)?)),
    ("difference", |call| unique(sifted(&call.items("lst1")?, &call.items("lst2")?, false)?)),
    ("symmetric_difference", |call| {
        let (first, second) = (call.items("lst1")?, call.items("lst2")?);
        unique([sifted(&first, &second, false)?, sifted(&second, &first, false)?].concat())
    }),
    ("compare_lists", |call| {
        let (old, new) = (call.items("old")?, call.items("new")?);
        let changes = [("new", sifted(&new, &old, false)?), ("old", sifted(&old, &new, false)?)];
        let changes = changes.into_iter().filter(|(_, items)| !items.is_empty());
        Ok(Dict::of(changes.map(|(side, items)| (side.into(), List::of(items)))))
    }),
    ("zip", |call| zip(call, Iterator::min)),
    ("zip_longest", |call| zip(call, Iterator::max)),
    ("compress", |call| {
        let pairs = call.items("data")?.into_iter().zip(call.items("selectors")?);
        Ok(List::of(pairs.filter(|(_, selector)| selector.is_true()).map(|(item, _)| item)))
    }),
    ("product", |call| {
        let (pools, repeat) = (pools(call)?, call.size_or("repeat", 1)?);
        let length = pools.len().saturating_mul(repeat);
        arrangements(length, |place| &pools[place % pools.len()], |_, _| true)
    }),
    ("permutations", |call| {
        let items = call.items("iterable")?;
        arrangements(
            call.size_or("r", items.len())?,
            |_| &items,
            |taken, next| !taken.contains(&next),
        )
    }),
    ("combinations", |call| {
        let items = call.items("iterable")?;
        arrangements(call.size("r")?, |_| &items, |taken, next| taken.last() < Some(&next))
    }),
    ("combinations_with_replacement", |call| {
        let items = call.items("iterable")?;
        arrangements(call.size("r")?, |_| &items, |taken, next| taken.last() <= Some(&next))
    }),
];

fn unique(items: Vec<Value>) -> Result {
    let mut seen = ValueSet::default();
    let firsts = items.into_iter().map(|item| Ok(seen.insert(&item)?.then_some(item)));
    firsts.filter_map(Result::transpose).collect::<Result<Vec<_>>>().map(List::of)
}

/// The items that are in `other`, or those that are not.
fn sifted(items: &[Value], other: &[Value], shared: bool) -> Result<Vec<Value>> {
    ValueSet::of(other)?.select(items.to_vec(), shared)
}

fn pools(call: &mut Call) -> Result<Vec<Vec<Value>>> {
    let mut total = 0;
    let pool = |value: &Value| {
        let items = access::items(value)?;
        total += items.len();
        check_list_size(total).map(|()| items)
    };
    call.rest().iter().map(pool).collect()
}

fn zip(call: &mut Call, length: fn(std::vec::IntoIter<usize>) -> Option<usize>) -> Result {
    let (pools, filler) = (pools(call)?, Value::from(call.keyword("fillvalue")));
    let length = length(Vec::from_iter(pools.iter().map(Vec::len)).into_iter()).unwrap_or(0);
    crate::budget::check(length.saturating_mul(pools.len() * size_of::<Value>()))?;
    Ok(List::of((0..length).map(|index| {
        List::tuple(pools.iter().map(|pool| pool.get(index).unwrap_or(&filler).clone()))
    })))
}

/// Every tuple of `length` items, one from each place's pool, whose indexes `may_follow` each other.
fn arrangements<'p>(
    length: usize,
    pool: impl Fn(usize) -> &'p Vec<Value>,
    may_follow: fn(&[usize], usize) -> bool,
) -> Result {
    check_list_size(length)?;
    let (mut rows, mut made) = (vec![Vec::new()], 0);
    for place in 0..length {
        let mut longer = Vec::new();
        for taken in &rows {
            crate::budget::check(0)?;
            for next in (0..pool(place).len()).filter(|next| may_follow(taken, *next)) {
                made += place + 1;
                check_list_size(made)?;
                longer.push([taken.as_slice(), &[next]].concat());
            }
        }
        rows = longer;
    }
    Ok(List::of(rows.iter().map(|row| {
        List::tuple(row.iter().enumerate().map(|(place, index)| pool(place)[*index].clone()))
    })))
}
