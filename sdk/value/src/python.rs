//! Values as Python prints and orders them, which Salt's output and templates show.

use std::cmp::Ordering;
use std::fmt::{self, Debug, Display, Formatter, Write};

use crate::{Map, Value};

impl Display for Value {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Str(text) => out.pad(text),
            other => Debug::fmt(other, out),
        }
    }
}

impl Debug for Value {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => out.write_str("None"),
            Self::Bool(flag) => out.write_str(if *flag { "True" } else { "False" }),
            Self::Int(number) => write!(out, "{number}"),
            Self::BigInt(digits) => out.write_str(digits),
            Self::Float(number) => out.write_str(&float_repr(*number)),
            Self::Str(text) => write_str_repr(out, text),
            Self::Bytes(bytes) => {
                out.write_char('b')?;
                write_quoted(out, bytes.iter().copied().map(char::from), |_| false)
            }
            Self::List(items) => {
                out.write_char('[')?;
                for (index, item) in items.iter().enumerate() {
                    write!(out, "{}{item:?}", if index > 0 { ", " } else { "" })?;
                }
                out.write_char(']')
            }
            Self::Map(map) => Debug::fmt(map, out),
        }
    }
}

impl Debug for Map {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        out.write_char('{')?;
        for (index, (key, value)) in self.iter().enumerate() {
            write!(out, "{}{key:?}: {value:?}", if index > 0 { ", " } else { "" })?;
        }
        out.write_char('}')
    }
}

/// A float as Python writes it: `1.0`, `1e+16`, `1e-05`, `nan`.
pub fn float_repr(number: f64) -> String {
    // Rust turns to an exponent at the same sizes; only the spelling differs.
    let text = format!("{number:?}");
    match text.split_once('e') {
        Some((digits, exponent)) => match exponent.strip_prefix('-') {
            Some(exponent) => format!("{digits}e-{exponent:0>2}"),
            None => format!("{digits}e+{exponent:0>2}"),
        },
        None => text.to_ascii_lowercase(),
    }
}

/// Writes text as Python's `repr()` does, quotes included.
pub fn write_str_repr(out: &mut dyn Write, text: &str) -> fmt::Result {
    write_quoted(out, text.chars(), is_printable)
}

fn is_printable(character: char) -> bool {
    // `str::escape_debug` hides what Python hides, and also a combining mark that comes first.
    format!("a{character}").escape_debug().count() == 2
}

fn write_quoted(
    out: &mut dyn Write,
    characters: impl Iterator<Item = char> + Clone,
    shows_non_ascii: fn(char) -> bool,
) -> fmt::Result {
    let has = |wanted| characters.clone().any(|character| character == wanted);
    let quote = if has('\'') && !has('"') { '"' } else { '\'' };
    out.write_char(quote)?;
    for character in characters {
        match character {
            '\n' => out.write_str("\\n")?,
            '\r' => out.write_str("\\r")?,
            '\t' => out.write_str("\\t")?,
            _ if character == quote || character == '\\' => write!(out, "\\{character}")?,
            ' '..='~' => out.write_char(character)?,
            '\u{80}'.. if shows_non_ascii(character) => out.write_char(character)?,
            ..='\u{ff}' => write!(out, "\\x{:02x}", u32::from(character))?,
            '\u{100}'..='\u{ffff}' => write!(out, "\\u{:04x}", u32::from(character))?,
            _ => write!(out, "\\U{:08x}", u32::from(character))?,
        }
    }
    out.write_char(quote)
}

/// Python's order for values it can compare. Others are grouped by type, so any list can be sorted.
pub fn order(a: &Value, b: &Value) -> Ordering {
    fn group(value: &Value) -> u8 {
        match value {
            Value::Null => 0,
            Value::Bool(_) | Value::Int(_) | Value::BigInt(_) | Value::Float(_) => 1,
            Value::Str(_) => 2,
            Value::Bytes(_) => 3,
            Value::List(_) => 4,
            Value::Map(_) => 5,
        }
    }
    // The exact integer breaks ties between neighbours that round to one float.
    fn number(value: &Value) -> (f64, i64) {
        let float = value.as_bool().map(f64::from).or(value.as_float()).unwrap_or_default() + 0.0;
        (float, value.as_int().unwrap_or(float as i64))
    }
    match (a, b) {
        (Value::Str(a), Value::Str(b)) => a.cmp(b),
        (Value::Bytes(a), Value::Bytes(b)) => a.cmp(b),
        (Value::List(a), Value::List(b)) => (a.iter().zip(b))
            .map(|(a, b)| order(a, b))
            .find(|ordering| ordering.is_ne())
            .unwrap_or(a.len().cmp(&b.len())),
        _ => group(a).cmp(&group(b)).then_with(|| {
            let (a, b) = (number(a), number(b));
            a.0.total_cmp(&b.0).then(a.1.cmp(&b.1))
        }),
    }
}

#[cfg(test)]
mod tests {
    use crate::{Value, map};

    #[test]
    fn values_print_as_in_python() {
        let cases = [
            (
                Value::from([1.0, 1e16, 1.5e-5, 1e15, f64::NAN]),
                "[1.0, 1e+16, 1.5e-05, 1000000000000000.0, nan]",
            ),
            (map! { "a" => (), 2 => true }.into(), "{'a': None, 2: True}"),
            ("it's".into(), r#""it's""#),
            ("'\"\\\n\u{1}".into(), r#"'\'"\\\n\x01'"#),
            ("e\u{301}\u{a0}\u{200b}".into(), "'e\u{301}\\xa0\\u200b'"),
            (Value::Bytes(b"a\xe9".to_vec()), r"b'a\xe9'"),
        ];
        for (value, repr) in cases {
            assert_eq!(format!("{value:?}"), repr);
        }
    }

    #[test]
    fn keys_of_mixed_types_sort() {
        let map = map! { "b" => 0, 10 => 0, "a" => 0, 2.5 => 0, () => 0 };
        let keys: Value = map.sorted().into_iter().map(|(key, _)| key).collect();
        assert_eq!(keys.to_string(), "[None, 2.5, 10, 'a', 'b']");
    }
}
