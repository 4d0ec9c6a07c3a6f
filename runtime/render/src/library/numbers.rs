//! Filters that make or take numbers.

use minijinja::Value;

use crate::error::{Result, bail};
use crate::live::{List, as_text};
use crate::python::call::{Call, Table};
use crate::python::number::{Number, integer, parse_float, parse_int};
use crate::python::operators::{binary, negate};

pub const FILTERS: Table = &[
    ("int", |call| {
        let (value, default, base) =
            (call.value("value")?, call.given("default"), call.size_or("base", 10)?);
        let exact = match Number::of(&value) {
            Some(Number::Int(number)) => Some(number),
            _ => value.as_str().and_then(|text| parse_int(text, base.try_into().ok()?)),
        };
        let truncated =
            || float(&value).filter(|number| number.is_finite()).map(|number| number as i128);
        Ok(exact.or_else(truncated).map(integer).or(default).unwrap_or(0.into()))
    }),
    ("float", |call| {
        Ok(float(&call.value("value")?)
            .map(Value::from)
            .or(call.given("default"))
            .unwrap_or(0.0.into()))
    }),
    ("abs", |call| {
        let value = call.value("x")?;
        if Number::expect(&value)?.float() < 0.0 {
            negate(&value)
        } else {
            binary("+", &value, &0.into())
        }
    }),
    ("round", round),
    ("avg", |call| {
        let value = call.value("lst")?;
        let items = List::view(&value).map_or_else(|| vec![float(&value).into()], List::items);
        binary(
            "/",
            &items.iter().try_fold(0.into(), |sum, item| binary("+", &sum, item))?,
            &items.len().into(),
        )
    }),
    ("to_num", to_number),
    ("str_to_num", to_number),
    ("filesizeformat", file_size),
    ("human_to_bytes", human_to_bytes),
];

fn float(value: &Value) -> Option<f64> {
    value.as_str().map_or_else(|| Number::of(value).map(Number::float), parse_float)
}

fn to_number(call: &mut Call) -> Result {
    let value = call.value("text")?;
    Ok(match as_text(&value) {
        Some(text) => {
            parse_int(text, 10).map(integer).or(parse_float(text).map(Value::from)).unwrap_or(value)
        }
        None => match Number::expect(&value)? {
            Number::Int(number) => integer(number),
            Number::Float(number) => integer(number as i128),
        },
    })
}

fn round(call: &mut Call) -> Result {
    let number = Number::expect(&call.value("value")?)?;
    let precision = call.optional_int("precision")?.unwrap_or(0).clamp(-300, 300) as i32;
    let (scale, inverse) = (10_f64.powi(precision), 10_f64.powi(-precision));
    let coarse = || (number.float() / inverse).round_ties_even() * inverse;
    Ok(match (call.text_or("method", "common")?.as_str(), number) {
        ("ceil", _) => ((number.float() * scale).ceil() / scale + 0.0).into(),
        ("floor", _) => ((number.float() * scale).floor() / scale + 0.0).into(),
        ("common", Number::Int(_)) if precision < 0 => integer(coarse() as i128),
        ("common", Number::Int(whole)) => integer(whole),
        ("common", _) if precision < 0 => coarse().into(),
        // Printing rounds the exact binary value, as Python does; multiplying would not.
        ("common", Number::Float(number)) => {
            parse_float(&format!("{number:.*}", precision as usize)).into()
        }
        _ => bail!("round's method must be common, ceil or floor"),
    })
}

fn file_size(call: &mut Call) -> Result {
    let value = call.value("value")?;
    let bytes = float(&value).ok_or_else(|| call.wrong("value", "a number", &value))?;
    let (base, prefixes, unit) =
        if call.flag("binary")? { (1024_f64, "KMGTPEZY", "iB") } else { (1000.0, "kMGTPEZY", "B") };
    let power = (1..=8).take_while(|power| bytes >= base.powi(*power)).count();
    Ok(Value::from(match power {
        0 if bytes == 1.0 => "1 Byte".to_owned(),
        0 => format!("{} Bytes", bytes as i64),
        _ => {
            format!("{:.1} {}{unit}", bytes / base.powi(power as i32), &prefixes[power - 1..power])
        }
    }))
}

fn human_to_bytes(call: &mut Call) -> Result {
    let (size, default_unit) =
        (call.printed("size")?.to_lowercase(), call.text_or("default_unit", "b")?.to_lowercase());
    let (size, is_metric) = (size.trim(), call.flag("handle_metric")?);
    let (digits, unit) =
        size.split_at(size.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(size.len()));
    let unit = if unit.is_empty() { &default_unit } else { unit.trim_start() };
    let factor = match unit
        .split_at_checked(1)
        .and_then(|(prefix, rest)| Some(("bkmgtpezy".find(prefix)?, rest)))
    {
        Some((0, "")) => 1.0,
        Some((power @ 1.., "b")) if is_metric => 1000_f64.powi(power as i32),
        Some((power @ 1.., "" | "b" | "ib")) => 1024_f64.powi(power as i32),
        _ => 0.0,
    };
    Ok(integer((parse_float(digits).unwrap_or(0.0) * factor) as i128))
}
