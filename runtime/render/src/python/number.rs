//! Python's `int` and `float`. A boolean is an integer, and integers have 128 bits.

use minijinja::Value;
use minijinja::value::ValueKind;

use crate::error::{Result, error};
use crate::live::{describe, present};

#[derive(Clone, Copy)]
pub enum Number {
    Int(i128),
    Float(f64),
}

impl Number {
    pub fn of(value: &Value) -> Option<Self> {
        match value.kind() {
            ValueKind::Bool => Some(Self::Int(value.is_true().into())),
            ValueKind::Number if value.is_integer() => value.clone().try_into().ok().map(Self::Int),
            ValueKind::Number => value.clone().try_into().ok().map(Self::Float),
            _ => None,
        }
    }

    pub fn expect(value: &Value) -> Result<Self> {
        Self::of(present(value)?)
            .ok_or_else(|| error(format!("{} is not a number", describe(value))))
    }

    pub fn float(self) -> f64 {
        match self {
            Self::Int(number) => number as f64,
            Self::Float(number) => number,
        }
    }
}

pub fn integer(number: i128) -> Value {
    i64::try_from(number).map_or_else(|_| number.into(), Value::from)
}

/// The value as an index or a count.
pub fn index(value: &Value) -> Option<i64> {
    match Number::of(value)? {
        Number::Int(number) => Some(number.clamp(i64::MIN.into(), i64::MAX.into()) as i64),
        Number::Float(_) => None,
    }
}

/// `int(text, base)`; a base of 0 is read from the prefix.
pub fn parse_int(text: &str, base: u32) -> Option<i128> {
    let text = text.trim().to_ascii_lowercase();
    let digits = text.strip_prefix(['-', '+']).unwrap_or(&text);
    let prefixed = [("0x", 16), ("0o", 8), ("0b", 2)]
        .into_iter()
        .filter(|(_, radix)| base == 0 || base == *radix)
        .find_map(|(prefix, radix)| Some((digits.strip_prefix(prefix)?, radix)));
    let (digits, radix) = prefixed.unwrap_or((digits, if base == 0 { 10 } else { base }));
    if !(2..=36).contains(&radix) || digits.starts_with(['-', '+']) {
        return None;
    }
    let number = i128::from_str_radix(&without_separators(digits)?, radix).ok()?;
    Some(if text.starts_with('-') { -number } else { number })
}

/// `float(text)`.
pub fn parse_float(text: &str) -> Option<f64> {
    without_separators(text.trim())?.parse().ok()
}

fn without_separators(digits: &str) -> Option<String> {
    digits.split('_').map(|group| (!group.is_empty()).then_some(group)).collect()
}
