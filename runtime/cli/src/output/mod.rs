//! Salt's outputters: a function's return as text.

mod highstate;
mod key;
mod nested;
mod no_return;
mod options;
mod page;
mod table;

use saltern_core::pytext::{pprint, split_lines};
use saltern_value::{Map, Value, json};
use saltern_yaml::Flow;

pub use self::options::{OutputOptions, Printer, say};
use self::page::Page;
pub use self::page::harmless;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
#[value(rename_all = "snake_case")]
pub enum Outputter {
    Nested,
    Highstate,
    Json,
    Yaml,
    #[value(alias = "text")]
    Txt,
    Raw,
    Pprint,
    Quiet,
    NewlineValuesOnly,
    Table,
    Key,
    NoReturn,
}

impl Outputter {
    /// The one that a function asked for by `name`, or else the default.
    pub fn named(name: Option<&str>) -> Self {
        name.and_then(|name| clap::ValueEnum::from_str(name, false).ok()).unwrap_or(Self::Nested)
    }
}

/// How output looks, apart from the choice of outputter.
pub struct Look<'a> {
    /// The config, for `output_indent`, `strip_colors` and the `state_*` keys.
    pub opts: &'a Map,
    pub is_colored: bool,
    /// The call failed, which turns nested output red.
    pub has_failed: bool,
}

/// `returns` maps each minion to its return. The text has no last newline, and may be empty.
pub fn format(outputter: Outputter, returns: &Value, look: &Look<'_>) -> String {
    let mut page = Page::new(look.is_colored, look.opts["strip_colors"] != Value::Bool(false));
    let by_minion = || returns.as_map().into_iter().flatten();
    // Negative means none at all.
    let indent = look.opts["output_indent"].as_int().map(|spaces| usize::try_from(spaces).ok());
    // A runner may return anything.
    let outputter = match (outputter, returns) {
        (_, Value::Map(_)) => outputter,
        (Outputter::Highstate | Outputter::NoReturn, _) => Outputter::Nested,
        (Outputter::Txt | Outputter::NewlineValuesOnly, Value::Str(text)) => {
            split_lines(text).for_each(|line| page.plain_line(line));
            return page.finish();
        }
        (Outputter::NewlineValuesOnly, _) => {
            returns.one_or_many().iter().for_each(|item| page.plain_line(item));
            return page.finish();
        }
        (Outputter::Txt, _) => Outputter::Pprint,
        _ => outputter,
    };
    match outputter {
        Outputter::Highstate if by_minion().all(|(_, value)| highstate::fits(value)) => {
            for (minion, value) in by_minion() {
                highstate::write(&mut page, minion, value, look.opts, 1);
            }
        }
        Outputter::Key if key::fits(returns) => key::write(&mut page, returns),
        Outputter::NoReturn if by_minion().all(|(_, value)| no_return::fits(value)) => {
            by_minion().for_each(|(minion, reason)| no_return::write(&mut page, minion, reason));
        }
        Outputter::Table => table::write(&mut page, returns, 0),
        Outputter::Nested | Outputter::Highstate | Outputter::Key | Outputter::NoReturn => {
            nested::write(&mut page, returns, 0, look.has_failed);
        }
        Outputter::Json => {
            let sort_keys = look.opts["output_indent"] == "pretty";
            let style =
                json::Style { indent: indent.unwrap_or(Some(4)), sort_keys, ascii_only: false };
            let shown = has_bytes(returns).then(|| bytes_as_repr(returns));
            return escape_controls(json::dump(shown.as_ref().unwrap_or(returns), style));
        }
        Outputter::Yaml => {
            let style = match indent.unwrap_or(Some(2)) {
                Some(indent) => saltern_yaml::Style { indent, ..Flow::Block.into() },
                None => Flow::Flow.into(),
            };
            page.absorb(saltern_yaml::dump(returns, style));
        }
        Outputter::Txt => {
            for (minion, value) in by_minion() {
                for line in split_lines(&value.to_string()) {
                    page.plain_line(format_args!("{minion}: {line}"));
                }
            }
        }
        Outputter::Raw => return returns.to_string(),
        Outputter::Pprint => return pprint::format(returns, indent.flatten().unwrap_or(1)),
        Outputter::Quiet => {}
        Outputter::NewlineValuesOnly => {
            for (_, value) in by_minion() {
                for item in value.as_list().unwrap_or(std::slice::from_ref(value)) {
                    page.plain_line(item);
                }
            }
        }
    }
    page.finish()
}

fn has_bytes(value: &Value) -> bool {
    match value {
        Value::Bytes(_) => true,
        Value::List(items) => items.iter().any(has_bytes),
        Value::Map(map) => map.values().any(has_bytes),
        _ => false,
    }
}

/// JSON has no bytes, and `b'\xff'` loses none of them.
fn bytes_as_repr(value: &Value) -> Value {
    match value {
        Value::Bytes(_) => value.to_string().into(),
        Value::List(items) => items.iter().map(bytes_as_repr).collect(),
        Value::Map(map) => {
            Value::Map(map.iter().map(|(key, value)| (key, bytes_as_repr(value))).collect())
        }
        other => other.clone(),
    }
}

/// JSON leaves DEL and the C1 controls as they are, and terminals act on them.
fn escape_controls(json: String) -> String {
    let is_control = |character| matches!(character, '\u{7f}'..='\u{9f}');
    if !page::may_have_controls(&json) || !json.contains(is_control) {
        return json;
    }
    let mut escaped = String::with_capacity(json.len());
    for character in json.chars() {
        match is_control(character) {
            true => escaped += &format!("\\u{:04x}", u32::from(character)),
            false => escaped.push(character),
        }
    }
    escaped
}

#[cfg(test)]
mod tests;
