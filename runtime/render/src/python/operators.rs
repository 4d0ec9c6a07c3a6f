//! Arithmetic, comparison and membership.

use std::cmp::Ordering;

use minijinja::{Error, Value};

use super::number::{self, Number};
use super::{access, format, print};
use crate::error::{Result, bail, check_list_size, check_text_size, error};
use crate::live::{Dict, List, Walk, as_text, defined, describe, equal, present, to_data};

pub fn binary(operator: &str, a: &Value, b: &Value) -> Result {
    match operator {
        "~" => joined_text(&print::shared(a)?, &print::shared(b)?),
        "==" | "!=" | "<" | "<=" | ">" | ">=" | "in" | "not in" => {
            holds(operator, a, b).map(Value::from)
        }
        _ => match (Number::of(present(a)?), Number::of(present(b)?)) {
            (Some(a), Some(b)) => arithmetic(operator, a, b),
            _ => on_sequences(operator, a, b),
        },
    }
}

/// Whether a comparison is true.
pub fn holds(operator: &str, a: &Value, b: &Value) -> Result<bool> {
    let is = |wanted: fn(Ordering) -> bool| Ok(compare(a, b)?.is_some_and(wanted));
    match operator {
        "==" => equal(a, b),
        "!=" => Ok(!equal(a, b)?),
        "<" => is(Ordering::is_lt),
        "<=" => is(Ordering::is_le),
        ">" => is(Ordering::is_gt),
        ">=" => is(Ordering::is_ge),
        "in" => contains(b, a),
        _ => Ok(!contains(b, a)?),
    }
}

fn joined_text(a: &str, b: &str) -> Result {
    check_text_size(a.len() + b.len())?;
    Ok([a, b].concat().into())
}

fn on_sequences(operator: &str, a: &Value, b: &Value) -> Result {
    match (operator, as_text(a), as_text(b)) {
        ("+", Some(a), Some(b)) => joined_text(a, b),
        ("+", ..) => match (List::view(a), List::view(b)) {
            (Some(first), Some(second)) => {
                check_list_size(access::length(a)? + access::length(b)?)?;
                let items = first.items().into_iter().chain(second.items());
                Ok(List::of_kind(items, first.is_tuple()))
            }
            _ => Err(unsupported(operator, a, b)),
        },
        ("%", Some(template), _) => format::percent(template, b).map(Value::from),
        ("*", ..) => match (number::index(a), number::index(b)) {
            (Some(count), _) => repeat(b, count),
            (_, Some(count)) => repeat(a, count),
            _ => Err(unsupported(operator, a, b)),
        },
        _ => Err(unsupported(operator, a, b)),
    }
}

fn unsupported(operator: &str, a: &Value, b: &Value) -> Error {
    error(format!("'{operator}' does not work on {} and {}", describe(a), describe(b)))
}

fn repeat(sequence: &Value, count: i64) -> Result {
    let count = count.max(0) as usize;
    if let Some(text) = as_text(sequence) {
        return repeat_text(text, count).map(Value::from);
    }
    let Some(list) = List::view(sequence) else {
        bail!("{} cannot be repeated", describe(sequence))
    };
    let items = list.items();
    let length = items.len().saturating_mul(count);
    check_list_size(length)?;
    Ok(List::of_kind(items.into_iter().cycle().take(length), list.is_tuple()))
}

pub fn repeat_text(text: &str, count: usize) -> Result<String> {
    check_text_size(text.len().saturating_mul(count))?;
    Ok(text.repeat(count))
}

fn arithmetic(operator: &str, a: Number, b: Number) -> Result {
    if matches!(operator, "/" | "//" | "%") && b.float() == 0.0 {
        bail!("division by zero");
    }
    match (a, b) {
        (Number::Int(a), Number::Int(b)) if operator != "/" && (operator != "**" || b >= 0) => {
            let result = on_integers(operator, a, b).map(number::integer);
            result.ok_or_else(|| error("the integer does not fit in 128 bits"))
        }
        _ => Ok(on_floats(operator, a.float(), b.float()).into()),
    }
}

fn on_integers(operator: &str, a: i128, b: i128) -> Option<i128> {
    // Python's remainder has the sign of the divisor.
    let remainder = || {
        a.checked_rem(b)
            .map(|rest| if rest != 0 && (rest < 0) != (b < 0) { rest + b } else { rest })
    };
    match operator {
        "+" => a.checked_add(b),
        "-" => a.checked_sub(b),
        "*" => a.checked_mul(b),
        "%" => remainder(),
        "//" => a.checked_sub(remainder()?)?.checked_div(b),
        _ => a.checked_pow(b.try_into().ok()?),
    }
}

fn on_floats(operator: &str, a: f64, b: f64) -> f64 {
    let remainder = || if a % b != 0.0 && (a < 0.0) != (b < 0.0) { a % b + b } else { a % b };
    match operator {
        "+" => a + b,
        "-" => a - b,
        "*" => a * b,
        "/" => a / b,
        "%" => remainder(),
        "//" => ((a - remainder()) / b).round(),
        _ => a.powf(b),
    }
}

pub fn negate(value: &Value) -> Result {
    arithmetic("*", Number::expect(value)?, Number::Int(-1))
}

fn contains(container: &Value, wanted: &Value) -> Result<bool> {
    crate::budget::check(0)?;
    if let Some(dict) = Dict::view(container) {
        Ok(dict.contains(&access::key(wanted.clone())?))
    } else if let Some(text) = as_text(container) {
        match as_text(defined(wanted)?) {
            Some(part) => Ok(text.contains(part)),
            None => bail!("only text can be looked for in text, not {}", describe(wanted)),
        }
    } else if let Some(salt) = crate::jinja::Salt::view(container) {
        Ok(as_text(defined(wanted)?).is_some_and(|name| salt.has(name)))
    } else {
        Ok(position(&access::items(container)?, wanted)?.is_some())
    }
}

pub fn position(items: &[Value], wanted: &Value) -> Result<Option<usize>> {
    for (index, item) in items.iter().enumerate() {
        if equal(item, wanted)? {
            return Ok(Some(index));
        }
    }
    Ok(None)
}

/// Python's order; `None` where a NaN is involved.
pub fn compare(a: &Value, b: &Value) -> Result<Option<Ordering>> {
    compare_within(a, b, &mut Walk::default())
}

fn compare_within(a: &Value, b: &Value, walk: &mut Walk) -> Result<Option<Ordering>> {
    if let (Some(a), Some(b)) = (List::view(a), List::view(b)) {
        let (a, b) = (a.items(), b.items());
        for (a, b) in a.iter().zip(&b) {
            if !equal(a, b)? {
                return walk.enter(a, |walk| compare_within(a, b, walk));
            }
        }
        return Ok(Some(a.len().cmp(&b.len())));
    }
    match (Number::of(present(a)?), Number::of(present(b)?)) {
        (Some(Number::Int(a)), Some(Number::Int(b))) => Ok(Some(a.cmp(&b))),
        (Some(a), Some(b)) => Ok(a.float().partial_cmp(&b.float())),
        _ if a.kind() == b.kind() && a.as_bytes().is_some() => {
            Ok(Some(a.as_bytes().cmp(&b.as_bytes())))
        }
        _ => bail!("{} and {} cannot be put in order", describe(a), describe(b)),
    }
}

/// `sorted(items, key=key, reverse=reverse)`.
pub fn sorted(
    items: Vec<Value>,
    reverse: bool,
    key: impl Fn(&Value) -> Result,
) -> Result<Vec<Value>> {
    if items.len() < 2 {
        return Ok(items);
    }
    let keyed = |item| key(&item).and_then(|key| Ok((to_data(&key)?, key, item)));
    let mut keyed = items.into_iter().map(keyed).collect::<Result<Vec<_>>>()?;
    // Sorting needs an order that cannot fail. What Python would refuse ends up side by side.
    keyed.sort_by(|a, b| {
        let ordering = saltern_value::python::order(&a.0, &b.0);
        if reverse { ordering.reverse() } else { ordering }
    });
    keyed.windows(2).try_for_each(|pair| compare(&pair[0].1, &pair[1].1).map(drop))?;
    Ok(keyed.into_iter().map(|(_, _, item)| item).collect())
}
