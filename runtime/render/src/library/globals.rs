//! The functions that every template has.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use minijinja::Value;
use minijinja::value::Object;

use super::machine::forward;
use crate::error::{Result, bail, error};
use crate::jinja::visible_variables;
use crate::live::{Dict, List, Live, describe, present};
use crate::python::call::{Call, Callable, Table};
use crate::python::collections::new_entries;

/// As in Jinja's sandbox.
const LONGEST_RANGE: usize = 100_000;

pub const GLOBALS: Table = &[
    ("range", range),
    ("dict", |call| new_entries(call).map(Dict::of)),
    ("odict", |call| new_entries(call).map(Dict::of)),
    ("namespace", |call| Ok(Value::from_object(Namespace(Live(Dict::of(new_entries(call)?)))))),
    ("raise", |call| Err(error(call.printed("msg")?))),
    ("show_full_context", |call| Ok(visible_variables(call.state)?.0)),
    ("ifelse", |call| forward(call, "match.ifelse")),
    ("cycler", |call| match call.rest() {
        items if items.is_empty() => bail!("cycler needs at least one item"),
        items => Ok(Value::from_object(Cycler {
            items: Live(List::of(items)),
            position: AtomicUsize::new(0),
        })),
    }),
    ("joiner", |call| {
        let (separator, calls) = (call.text_or("sep", ", ")?, AtomicUsize::new(0));
        Ok(Callable::of("joiner", move |_| {
            Ok(if calls.fetch_add(1, Relaxed) == 0 { "" } else { &separator }.into())
        }))
    }),
];

fn range(call: &mut Call) -> Result {
    let first = call.int("start")?;
    let (start, stop) = call.optional_int("stop")?.map_or((0, first), |stop| (first, stop));
    let step = call.optional_int("step")?.unwrap_or(1);
    if step == 0 {
        bail!("a range's step cannot be zero");
    }
    let numbers = std::iter::successors(Some(start), |number| number.checked_add(step));
    let numbers =
        numbers.take_while(|number| if step > 0 { *number < stop } else { *number > stop });
    let numbers: Vec<_> = numbers.take(LONGEST_RANGE + 1).map(Value::from).collect();
    if numbers.len() > LONGEST_RANGE {
        bail!("a range may have at most {LONGEST_RANGE} items");
    }
    crate::budget::step(numbers.len())?;
    Ok(List::of(numbers))
}

#[derive(Debug)]
struct Namespace(Live);

impl Object for Namespace {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        self.0.get(Live(key.clone())).map(|value| value.0)
    }

    fn is_true(self: &Arc<Self>) -> bool {
        true
    }
}

/// `{% set owner.name = value %}`.
pub fn set_attribute(owner: &Value, name: &str, value: Value) -> Result<()> {
    let Some(Namespace(attributes)) = present(owner)?.downcast_object_ref() else {
        bail!("only a namespace's attribute can be set, and this is {}", describe(owner));
    };
    attributes.insert(name, Live(value));
    Ok(())
}

#[derive(Debug)]
struct Cycler {
    items: Live,
    position: AtomicUsize,
}

impl Cycler {
    fn at(&self, position: usize) -> Value {
        let items = self.items.items();
        items[position % items.len()].0.clone()
    }
}

impl Object for Cycler {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let cycler = self.clone();
        Some(match key.as_str()? {
            "current" => self.at(self.position.load(Relaxed)),
            "next" => {
                Callable::of("next", move |_| Ok(cycler.at(cycler.position.fetch_add(1, Relaxed))))
            }
            "reset" => Callable::of("reset", move |_| {
                cycler.position.store(0, Relaxed);
                Ok(().into())
            }),
            _ => return None,
        })
    }

    fn is_true(self: &Arc<Self>) -> bool {
        true
    }
}
