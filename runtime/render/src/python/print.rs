//! `str()` and `repr()`, and the variant of them that `{{ }}` uses.

use std::fmt::Write;
use std::sync::Arc;

use minijinja::Value;
use saltern_value::python::write_str_repr;

use super::call::Callable;
use super::written::check_quoted;
use crate::error::{Result, bail, check_text_size};
use crate::jinja::Module;
use crate::live::{Dict, List, Undefined, Walk, as_text, defined, describe, present, to_data};

pub fn text(value: &Value) -> Result<String> {
    top_level(value, false)
}

/// As [`text`], without copying a value that is text already, which may be near the limit.
pub fn shared(value: &Value) -> Result<Arc<str>> {
    as_text(value).and_then(|_| value.to_str()).map_or_else(|| text(value).map(Arc::from), Ok)
}

/// What `{{ value }}` writes. Salt quotes a mapping's multi-line values so that YAML reads them back.
pub fn output(value: &Value) -> Result<String> {
    top_level(value, true)
}

pub fn repr(value: &Value) -> Result<String> {
    Printer::default().print(value)
}

fn top_level(value: &Value, for_yaml: bool) -> Result<String> {
    if let Some(text) = as_text(value) {
        Ok(text.to_owned())
    } else if let Some(module) = Module::view(value) {
        Ok(module.text())
    } else if Undefined::view(defined(value)?).is_some() {
        Ok(String::new())
    } else {
        Printer { for_yaml, ..Printer::default() }.print(value)
    }
}

#[derive(Default)]
struct Printer {
    out: String,
    for_yaml: bool,
}

impl Printer {
    fn print(mut self, value: &Value) -> Result<String> {
        self.value(value, &mut Walk::default())?;
        Ok(self.out)
    }

    fn value(&mut self, value: &Value, walk: &mut Walk) -> Result<()> {
        walk.enter(value, |walk| {
            if let Some(text) = as_text(value) {
                check_quoted(text.as_bytes())?;
                check_text_size(self.out.len() + text.len())?;
                write_str_repr(&mut self.out, text)?;
            } else if let Some(dict) = Dict::view(value) {
                self.dict(dict, walk)?;
            } else if let Some(list) = List::view(value) {
                self.list(list, walk)?;
            } else if let Some(callable) = Callable::view(value) {
                bail!("'{0}' is a function and cannot be printed; for a key of that name, write ['{0}']", callable.name);
            } else if present(value)?.as_object().is_some() {
                bail!("{} cannot be printed", describe(value));
            } else {
                check_quoted(value.as_bytes().unwrap_or_default())?;
                write!(self.out, "{:?}", to_data(value)?)?;
            }
            Ok(())
        })
    }

    fn dict(&mut self, dict: &Dict, walk: &mut Walk) -> Result<()> {
        self.out.push('{');
        for (index, (key, value)) in dict.entries().iter().enumerate() {
            self.out += if index > 0 { ", " } else { "" };
            self.value(key, walk)?;
            self.out += ": ";
            match as_text(value).filter(|text| self.for_yaml && text.contains(['\n', '\r', '\t'])) {
                Some(text) => {
                    check_quoted(text.as_bytes())?;
                    walk.enter(value, |_| Ok(self.out.write_str(&double_quoted(text, true))?))?
                }
                None => self.value(value, walk)?,
            }
        }
        self.out.push('}');
        Ok(())
    }

    fn list(&mut self, list: &List, walk: &mut Walk) -> Result<()> {
        let items = list.items();
        self.out.push(if list.is_tuple() { '(' } else { '[' });
        for (index, item) in items.iter().enumerate() {
            self.out += if index > 0 { ", " } else { "" };
            self.value(item, walk)?;
        }
        self.out += match (list.is_tuple(), items.len()) {
            (false, _) => "]",
            (true, 1) => ",)",
            (true, _) => ")",
        };
        Ok(())
    }
}

/// A YAML double-quoted scalar on one line.
pub fn double_quoted(text: &str, allow_unicode: bool) -> String {
    const ESCAPED: &str = "\0\x07\x08\t\n\x0b\x0c\r\x1b\"\\\u{85}\u{2028}\u{2029}\u{a0}";
    const LETTERS: &[u8] = b"0abtnvfre\"\\NLP_";
    let mut quoted = String::from('"');
    for character in text.chars() {
        let shown =
            allow_unicode && matches!(character, '\u{a1}'..='\u{fefe}' | '\u{ff00}'..='\u{fffd}');
        let code = u32::from(character);
        _ = match ESCAPED.chars().position(|escaped| escaped == character) {
            Some(index) => write!(quoted, "\\{}", char::from(LETTERS[index])),
            None if shown || matches!(character, ' '..='~') => quoted.write_char(character),
            None if code <= 0xff => write!(quoted, "\\x{code:02X}"),
            None if code <= 0xffff => write!(quoted, "\\u{code:04X}"),
            None => write!(quoted, "\\U{code:08X}"),
        };
    }
    quoted + "\""
}
