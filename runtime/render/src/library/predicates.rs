//! The tests: what can follow `is`.

use minijinja::Value;
use minijinja::value::ValueKind;

use super::{Kind, number_of, salt_text};
use crate::error::Result;
use crate::live::{Dict, List, Undefined, as_text, defined, type_name};
use crate::python::access::is_iterable;
use crate::python::call::{Call, Callable, Table};
use crate::python::number::Number;
use crate::python::operators::{binary, holds};
use crate::python::strings::is_cased_as;

pub const TESTS: Table = &[
    ("defined", |call| is(call, |value| Undefined::view(value).is_none())),
    ("undefined", |call| is(call, |value| Undefined::view(value).is_some())),
    ("none", |call| is(call, Value::is_none)),
    ("string", |call| is(call, |value| as_text(value).is_some())),
    ("mapping", |call| is(call, |value| Dict::view(value).is_some())),
    ("list", is_list),
    ("sequence", |call| is(call, is_iterable)),
    ("iterable", |call| Ok(is_iterable(defined(&call.any("value")?)?).into())),
    ("number", |call| is(call, |value| value.is_number() || Number::of(value).is_some())),
    ("integer", |call| is(call, Value::is_integer)),
    ("float", |call| is(call, |value| type_name(value) == "float")),
    ("boolean", |call| is(call, |value| value.kind() == ValueKind::Bool)),
    ("true", |call| is(call, |value| value.kind() == ValueKind::Bool && value.is_true())),
    ("false", |call| is(call, |value| value.kind() == ValueKind::Bool && !value.is_true())),
    ("callable", |call| is(call, |value| Callable::view(value).is_some())),
    ("escaped", |call| is(call, Value::is_safe)),
    ("sameas", |call| {
        Ok(minijinja::tests::is_sameas(&call.any("value")?, &call.any("other")?).into())
    }),
    ("lower", |call| Ok(is_cased_as(&call.printed("value")?, str::to_lowercase).into())),
    ("upper", |call| Ok(is_cased_as(&call.printed("value")?, str::to_uppercase).into())),
    ("odd", |call| leaves(&call.value("value")?, &2.into(), 1)),
    ("even", |call| leaves(&call.value("value")?, &2.into(), 0)),
    ("divisibleby", |call| leaves(&call.value("value")?, &call.value("num")?, 0)),
    ("filter", |call| Ok(number_of(Kind::Filter, &call.printed("value")?).is_some().into())),
    ("test", |call| Ok(number_of(Kind::Test, &call.printed("value")?).is_some().into())),
    ("match", |call| Ok((!salt_text::groups(call, true)?.is_none()).into())),
    ("in", |call| Ok(holds("in", &call.any("value")?, &call.any("seq")?)?.into())),
    ("==", |call| compare(call, "==")),
    ("eq", |call| compare(call, "==")),
    ("equalto", |call| compare(call, "==")),
    ("!=", |call| compare(call, "!=")),
    ("ne", |call| compare(call, "!=")),
    ("<", |call| compare(call, "<")),
    ("lt", |call| compare(call, "<")),
    ("lessthan", |call| compare(call, "<")),
    ("<=", |call| compare(call, "<=")),
    ("le", |call| compare(call, "<=")),
    (">", |call| compare(call, ">")),
    ("gt", |call| compare(call, ">")),
    ("greaterthan", |call| compare(call, ">")),
    (">=", |call| compare(call, ">=")),
    ("ge", |call| compare(call, ">=")),
];

fn is(call: &mut Call, test: fn(&Value) -> bool) -> Result {
    Ok(test(&call.any("value")?).into())
}

pub fn is_list(call: &mut Call) -> Result {
    is(call, |value| List::view(value).is_some_and(|list| !list.is_tuple()))
}

fn compare(call: &mut Call, operator: &str) -> Result {
    Ok(holds(operator, &call.any("value")?, &call.any("other")?)?.into())
}

fn leaves(value: &Value, divisor: &Value, remainder: i64) -> Result {
    binary("==", &binary("%", value, divisor)?, &remainder.into())
}
