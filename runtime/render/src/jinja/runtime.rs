//! The filters that a rewritten template calls in place of minijinja's own operations.

use std::sync::Arc;

use minijinja::value::{Enumerator, Object, ObjectRepr};
use minijinja::{Environment, Error, ErrorKind, Output, State, Value};

use super::blame::Moved;
use super::render::{Render, running};
use super::{Salt, guarded, imports, macros};
use crate::budget;
use crate::error::{Place, Result, bail, check_list_size};
use crate::library::{self, Kind};
use crate::live::{Dict, List, Missing, Undefined, as_text, defined, to_data};
use crate::python::call::{self, Arguments};
use crate::python::{access, operators, print};

pub fn install(environment: &mut Environment) {
    macro_rules! filters {
        ($($name:literal => $filter:expr,)*) => {
            $(environment.add_filter($name, $filter);)*
        };
    }
    environment.set_formatter(write);
    filters! {
        "__var" => variable,
        "__attr" => attribute,
        "__item" => item,
        "__slice" => access::slice,
        "__set" => library::set_attribute,
        "__defined" => |value: &Value| defined(value).cloned(),
        "__is_missing" => |value: &Value| value.is_undefined(),
        "__nothing" => nothing,
        "__not" => |value: &Value| defined(value).map(|value| !value.is_true()),
        "__negate" => operators::negate,
        "__op" => |a: &Value, operator: &str, b: &Value| operators::binary(operator, a, b),
        "__chain" => chain,
        "__list" => |items: &Value| budget::check(0).and(items.try_iter().map(List::of)),
        "__tuple" => |items: &Value| budget::check(0).and(items.try_iter().map(List::tuple)),
        "__dict" => dict,
        "__iterate" => iterate,
        "__step" => |_: &Value| budget::step(1),
        "__escape" => library::escape,
        "__own" => guarded::own,
        "__data" => guarded::data,
        "__builtin" => builtin,
        "__unknown" => unknown,
        "__call" => call_value,
        "__method" => call_method,
        "__macro" => macros::define,
        "__find" => imports::find,
        "__import" => imports::import,
        "__keep" => imports::keep,
        "__as_module" => imports::as_module,
        "__export" => imports::export,
        "__leave" => leave,
        "__staying" => staying,
        "__arrive" => arrive,
    }
}

fn write(out: &mut Output, state: &mut State, value: &Value) -> Result<()> {
    let printed;
    let text = match as_text(value) {
        Some(text) => text,
        None => {
            printed = print::output(value)?;
            &printed
        }
    };
    Render::of(state)?.count_output(text.len())?;
    Ok(out.write_str(text)?)
}

fn variable(state: &mut State, name: &Value, value: &Value, line: usize) -> Result {
    budget::step(1)?;
    match value.is_undefined() {
        true => Render::undefined(state, Missing::Variable(name.clone()), Some(line)),
        false => Ok(value.clone()),
    }
}

fn attribute(state: &mut State, owner: &Value, name: &Value, line: usize) -> Result {
    access::attribute(owner, name)?.map_or_else(|| no_member(state, owner, name, Some(line)), Ok)
}

fn item(state: &mut State, owner: &Value, key: &Value, line: usize) -> Result {
    access::item(owner, key)?.map_or_else(|| no_member(state, owner, key, Some(line)), Ok)
}

fn no_member(state: &mut State, owner: &Value, key: &Value, line: Option<usize>) -> Result {
    Render::undefined(state, Missing::Member { owner: owner.clone(), key: key.clone() }, line)
}

fn nothing(_: &Value) -> Value {
    let missing = Missing::Because("an inline if was false and has no else".into());
    Value::from_object(Undefined { missing, place: None, is_strict: false })
}

/// `a < b <= c`, given as `a` and then operators and operands in turn.
fn chain(first: &Value, links: &[Value]) -> Result<bool> {
    let mut left = first;
    for [operator, right] in links.as_chunks().0 {
        if !operators::holds(operator.as_str().unwrap_or_default(), left, right)? {
            return Ok(false);
        }
        left = right;
    }
    Ok(true)
}

fn dict(keys_and_values: &Value) -> Result {
    budget::check(0)?;
    let mut parts = keys_and_values.try_iter()?;
    let entries = std::iter::from_fn(|| parts.next().zip(parts.next()));
    let entries = entries.map(|(key, value)| Ok((access::key(key)?, value)));
    entries.collect::<Result<Vec<_>>>().map(Dict::of)
}

fn iterate(value: &Value) -> Result {
    match value.downcast_object() {
        Some(list) => Ok(Value::from_object(Cursor { list, index: 0 })),
        None => iterate(&List::of(access::items(value)?)),
    }
}

/// Walks a list as Python does, which also reaches what is appended on the way.
#[derive(Debug)]
struct Cursor {
    list: Arc<List>,
    index: usize,
}

impl Iterator for Cursor {
    type Item = Value;

    fn next(&mut self) -> Option<Value> {
        let item = self.list.lock().get(self.index).cloned()?;
        self.index += 1;
        // The loop fails on an item that is an error.
        Some(budget::step(1).map_or_else(Value::from, |()| item))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let left = self.list.lock().len().saturating_sub(self.index);
        (left, Some(left))
    }
}

impl Object for Cursor {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Iterable
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Iter(Box::new(Self { list: self.list.clone(), index: 0 }))
    }
}

/// Sorts the values of a call by its shape, which comes first.
fn arguments(shape_and_values: &[Value]) -> Result<Arguments> {
    let mut arguments = Arguments::default();
    let Some((shape, values)) = shape_and_values.split_first() else { return Ok(arguments) };
    for (role, value) in shape.as_str().unwrap_or_default().split(',').zip(values) {
        match role {
            "" => arguments.positional.push_back(value.clone()),
            "*" => {
                let items = access::items(value)?;
                check_list_size(arguments.positional.len() + items.len())?;
                arguments.positional.extend(items);
            }
            "**" => {
                for (name, value) in access::mapping(value)?.entries() {
                    let Some(name) = as_text(&name) else { bail!("the keys of ** must be text") };
                    arguments.keywords.push((name.to_owned(), value));
                }
            }
            name => arguments.keywords.push((name.to_owned(), value.clone())),
        }
    }
    Ok(arguments)
}

/// Places an error at the line where its call begins. minijinja would name the last argument's.
fn at_line(state: &mut State, line: usize, call: impl FnOnce(&mut State) -> Result) -> Result {
    call(state).map_err(|error| {
        let place = Place { template: running(state), line: Some(line) };
        Error::from(ErrorKind::EvalBlock).with_source(Moved { place, error })
    })
}

fn builtin(state: &mut State, input: Value, number: usize, line: usize, rest: &[Value]) -> Result {
    let (name, builtin) = library::by_number(number);
    if let Some(watch) = &Render::of(state)?.watch {
        return at_line(state, line, |state| {
            guarded::filter(state, watch, (name, builtin), input, arguments(rest)?)
        });
    }
    at_line(state, line, |state| call::run(state, name, arguments(rest)?.after(input), builtin))
}

fn unknown(_: &Value, is_test: bool, name: &str, _: &[Value]) -> Result {
    Err(library::unknown(if is_test { Kind::Test } else { Kind::Filter }, name))
}

fn call_value(state: &mut State, callee: &Value, line: usize, rest: &[Value]) -> Result {
    at_line(state, line, |state| invoke(state, callee, arguments(rest)?))
}

fn call_method(
    state: &mut State,
    owner: &Value,
    name: &Value,
    line: usize,
    rest: &[Value],
) -> Result {
    at_line(state, line, |state| invoke_method(state, owner, name, arguments(rest)?))
}

fn invoke(state: &mut State, callee: &Value, arguments: Arguments) -> Result {
    if let Some(Undefined { missing: Missing::Member { owner, key }, .. }) = Undefined::view(callee)
        && let (Some(salt), Some(name)) = (Salt::view(owner), as_text(key))
    {
        return call::call(state, &salt.function(name), arguments);
    }
    call::call(state, callee, arguments)
}

fn invoke_method(
    state: &mut State,
    owner: &Value,
    name: &Value,
    mut arguments: Arguments,
) -> Result {
    let text = name.as_str().unwrap_or_default();
    if let Some(method) = access::method(owner, text) {
        return call::run(state, text, arguments.after(owner.clone()), method);
    }
    let callee = match access::attribute(owner, name)? {
        Some(callee) => callee,
        // Only `loop` has these. minijinja's would panic on no values, and compares without a limit.
        None if matches!(text, "cycle" | "changed") && !arguments.positional.is_empty() => {
            let values = arguments.positional.make_contiguous();
            values.iter().try_for_each(|value| to_data(value).map(drop))?;
            return owner.call_method(state, text, values);
        }
        None => no_member(state, owner, name, None)?,
    };
    invoke(state, &callee, arguments)
}

fn leave(state: &mut State, how: Value) -> Result<()> {
    Render::of(state)?.progress().leaving = Some(how);
    Ok(())
}

fn staying(state: &mut State, _: &Value) -> Result<bool> {
    Ok(Render::of(state)?.progress().leaving.is_none())
}

fn arrive(state: &mut State, how: Value) -> Result<bool> {
    Ok(Render::of(state)?.progress().leaving.take_if(|leaving| *leaving == how).is_some())
}
