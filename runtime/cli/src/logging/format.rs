//! Python's log formats, such as `[%(levelname)-8s] %(message)s`, and the format `json`.

use std::cell::LazyCell;

use saltern_value::{Value, json, map};
use tracing::{Level, Metadata};

use super::fields::{Fields, NAMES};
use crate::output::harmless;

pub struct Record<'a> {
    pub metadata: &'a Metadata<'a>,
    pub fields: &'a Fields,
}

impl Record<'_> {
    fn level(&self) -> &'static str {
        let level = *self.metadata.level();
        if level == Level::WARN { "WARNING" } else { level.as_str() }
    }

    /// In ASCII, so that no reader or terminal finds a line break or a command in it.
    fn to_json(&self) -> String {
        let mut object = map! {
            "time" => jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%S.%6fZ").to_string(),
            "level" => self.level().to_lowercase(),
            "logger" => self.metadata.target().replace("::", "."),
            "pid" => i64::from(std::process::id()),
            "message" => &self.fields.message,
        };
        object.extend(
            NAMES.iter().filter_map(|name| Some(((*name).into(), self.fields.get(name)?.into()))),
        );
        json::dump(&object.into(), json::Style { indent: None, sort_keys: false, ascii_only: true })
    }
}

pub struct Format {
    pattern: String,
    date_pattern: String,
}

impl Format {
    pub fn new(pattern: &Value, date_pattern: &Value) -> Self {
        Self { pattern: pattern.to_string(), date_pattern: date_pattern.to_string() }
    }

    /// A field that we do not have, such as `thread`, is empty.
    pub fn line(&self, record: &Record<'_>) -> String {
        if self.pattern.trim().eq_ignore_ascii_case("json") {
            return record.to_json() + "\n";
        }
        let now = LazyCell::new(saltern_core::clock::local_now);
        let (Record { metadata, fields }, level) = (record, record.level());
        let field = |name: &str| match name {
            "message" | "msg" | "colormsg" => harmless(&fields.message).to_string(),
            "jid" => {
                fields.get(name).map(|jid| format!("[JID: {}]", harmless(jid))).unwrap_or_default()
            }
            "levelname" => level.into(),
            "bracketlevel" | "colorlevel" => format!("[{level:<8}]"),
            "name" | "module" => metadata.target().replace("::", "."),
            "bracketname" | "colorname" => {
                format!("[{:<17}]", metadata.target().replace("::", "."))
            }
            "lineno" => metadata.line().unwrap_or_default().to_string(),
            "process" => std::process::id().to_string(),
            "bracketprocess" | "colorprocess" => format!("[{:>5}]", std::process::id()),
            "asctime" => jiff::fmt::strtime::format(&self.date_pattern, &*now).unwrap_or_default(),
            "msecs" => now.millisecond().to_string(),
            _ => String::new(),
        };
        fill(&self.pattern, field) + "\n"
    }
}

fn fill(pattern: &str, field: impl Fn(&str) -> String) -> String {
    let mut pieces = pattern.split("%(");
    let mut line = pieces.next().unwrap_or_default().replace("%%", "%");
    for piece in pieces {
        let (name, rest) = piece.split_once(')').unwrap_or((piece, ""));
        let (flags, rest) = rest.split_once(char::is_alphabetic).unwrap_or((rest, ""));
        let width = flags.trim_start_matches('-').split('.').next().unwrap_or_default();
        let (text, width) = (field(name), width.parse::<u8>().map_or(0, usize::from));
        line += &match flags.chars().next() {
            Some('-') => format!("{text:<width$}"),
            Some('0') => format!("{text:0>width$}"),
            _ => format!("{text:>width$}"),
        };
        line += &rest.replace("%%", "%");
    }
    line
}

#[cfg(test)]
mod tests {
    #[test]
    fn fields_are_padded_as_in_python() {
        let line = super::fill("100%% [%(a)-4s] %(b)03d|%(c)3s|%(d)s", str::to_uppercase);
        assert_eq!(line, "100% [A   ] 00B|  C|D");
    }
}
