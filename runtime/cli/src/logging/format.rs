//! Python's log formats, such as `[%(levelname)-8s] %(message)s`.

use std::cell::LazyCell;

use saltern_value::Value;
use tracing::{Level, Metadata};

pub struct Record<'a> {
    pub metadata: &'a Metadata<'a>,
    pub message: &'a str,
}

pub struct Format {
    pattern: String,
    date_pattern: String,
}

impl Format {
    pub fn new(pattern: &Value, date_pattern: &Value) -> Self {
        Self { pattern: pattern.to_string(), date_pattern: date_pattern.to_string() }
    }

    /// A field that we do not have, such as `jid`, is empty.
    pub fn line(&self, record: &Record<'_>) -> String {
        let now = LazyCell::new(saltern_core::clock::local_now);
        let Record { metadata, message } = record;
        let level =
            if *metadata.level() == Level::WARN { "WARNING" } else { metadata.level().as_str() };
        let field = |name: &str| match name {
            "message" | "msg" | "colormsg" => message.to_string(),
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
