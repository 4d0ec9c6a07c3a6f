//! Plain JSON, laid out as Python's `json` module does it.

use std::fmt::Write;

use crate::Value;
use crate::python::float_repr;

/// The options of Python's `json.dumps`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Style {
    /// Spaces for each level, with an item a line. `None` keeps everything on one line.
    pub indent: Option<usize>,
    pub sort_keys: bool,
    /// Writes every character beyond ASCII as an escape.
    pub ascii_only: bool,
}

/// Reads JSON nested less than 128 deep, keeping the order of keys.
pub fn parse(text: &str) -> Result<Value, serde_json::Error> {
    serde_json::from_str(text)
}

/// Writes JSON. Keys become text, and bytes are read as UTF-8.
pub fn dump(value: &Value, style: Style) -> String {
    let mut writer = Writer { out: String::new(), style };
    writer.value(value, 0);
    writer.out
}

struct Writer {
    out: String,
    style: Style,
}

impl Writer {
    fn value(&mut self, value: &Value, depth: usize) {
        match value {
            Value::Str(text) => self.string(text),
            Value::Bytes(bytes) => self.string(&String::from_utf8_lossy(bytes)),
            Value::List(items) => {
                self.container(['[', ']'], items.iter().map(|item| (None, item)), depth);
            }
            Value::Map(map) => {
                let entries =
                    if self.style.sort_keys { map.sorted() } else { map.iter().collect() };
                let entries = entries.into_iter().map(|(key, value)| (Some(key), value));
                self.container(['{', '}'], entries, depth);
            }
            scalar => self.out.push_str(&literal(scalar)),
        }
    }

    fn container<'a>(
        &mut self,
        [open, close]: [char; 2],
        entries: impl Iterator<Item = (Option<&'a Value>, &'a Value)>,
        depth: usize,
    ) {
        self.out.push(open);
        let mut is_empty = true;
        for (key, value) in entries {
            if !is_empty {
                self.out.push_str(if self.style.indent.is_some() { "," } else { ", " });
            }
            is_empty = false;
            self.new_line(depth + 1);
            if let Some(key) = key {
                match key {
                    Value::Str(_) | Value::Bytes(_) => self.value(key, depth),
                    other => self.string(&literal(other)),
                }
                self.out.push_str(": ");
            }
            self.value(value, depth + 1);
        }
        if !is_empty {
            self.new_line(depth);
        }
        self.out.push(close);
    }

    fn new_line(&mut self, depth: usize) {
        if let Some(indent) = self.style.indent {
            self.out.push('\n');
            self.out.extend(std::iter::repeat_n(' ', indent * depth));
        }
    }

    fn string(&mut self, text: &str) {
        let quoted = serde_json::to_string(text).expect("text is always valid JSON");
        if !self.style.ascii_only {
            return self.out.push_str(&quoted);
        }
        for unit in quoted.encode_utf16() {
            match u8::try_from(unit) {
                Ok(byte @ ..0x7f) => self.out.push(byte.into()),
                _ => write!(self.out, "\\u{unit:04x}").expect("a String takes any text"),
            }
        }
    }
}

fn literal(scalar: &Value) -> String {
    match scalar {
        Value::Null => "null".into(),
        Value::Bool(flag) => flag.to_string(),
        Value::Float(number) => {
            float_repr(*number).replace("nan", "NaN").replace("inf", "Infinity")
        }
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::map;

    #[test]
    fn layouts_match_python() {
        let value = map! { "b" => [1.0, f64::NAN], "a" => map! {}, 1 => "é😀" }.into();
        assert_eq!(dump(&value, Style::default()), r#"{"b": [1.0, NaN], "a": {}, "1": "é😀"}"#);
        assert_eq!(
            dump(&value, Style { indent: Some(1), sort_keys: true, ascii_only: true }),
            "{\n \"1\": \"\\u00e9\\ud83d\\ude00\",\n \"a\": {},\n \"b\": [\n  1.0,\n  NaN\n ]\n}"
        );
    }
}
