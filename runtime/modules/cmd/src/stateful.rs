//! Lets a command say whether it changed anything: in JSON, or in a last line of `name=value` words.

use salt::prelude::*;
use salt::{Verdict, json};

use crate::words;

#[derive(Default)]
pub struct Stateful {
    pub is_on: bool,
    /// The command that a dry run runs in place of the state's.
    pub test_name: Option<String>,
}

impl FromValue for Stateful {
    fn type_name() -> String {
        "true or false, or a list with `test_name`".into()
    }

    fn from_value(value: Value) -> Result<Self> {
        if !matches!(value, Value::List(_) | Value::Map(_)) {
            return Ok(Self { is_on: bool::from_value(value)?, test_name: None });
        }
        let is_on = value.is_truthy();
        let test_name = Map::from_value(value)?.remove("test_name").unwrap_or_default();
        Ok(Self { is_on, test_name: FromValue::from_value(test_name)? })
    }

    fn absent() -> Option<Value> {
        Some(false.into())
    }
}

/// Replaces the changes and comment of a command's outcome with those that it printed.
pub fn reinterpret(Outcome { verdict, changes: all, .. }: Outcome) -> Outcome {
    let text = |key: &str| all[key].as_str().unwrap_or_default();
    if text("stdout").is_empty() {
        return Outcome::new(verdict, text("stderr"));
    }
    let (mut report, earlier_lines) = match json::parse(text("stdout")) {
        Ok(Value::Map(report)) => (report, ""),
        Ok(_) => return Outcome::failed("script JSON output must be a JSON object (e.g., {})!"),
        Err(_) => {
            let stdout = text("stdout").trim_end();
            let (earlier_lines, last_line) = stdout.rsplit_once('\n').unwrap_or(("", stdout));
            let Some(report) = pairs(last_line) else {
                let comment = "Failed parsing script output! Stdout must be JSON or a line of name=value pairs.";
                return Outcome::failed(comment).with_changes(all);
            };
            (report, earlier_lines)
        }
    };
    let comment = report.remove("comment").map(|comment| comment.to_string()).unwrap_or_default();
    match report.get("changed").map(|word| word.to_string().to_lowercase()).as_deref() {
        None | Some("false" | "no" | "0") => Outcome::new(verdict, comment),
        Some("true" | "yes" | "1") => {
            for (key, value) in &all {
                report.entry(key.clone()).or_insert(value.clone());
            }
            report.insert("stdout", earlier_lines);
            Outcome::new(verdict, comment).with_changes(report)
        }
        Some(other) => {
            Outcome::new(Verdict::Failed, format!("Failed parsing boolean value: {other}"))
                .with_changes(all)
        }
    }
}

fn pairs(line: &str) -> Option<Map> {
    words::split(line).ok()?.iter().map(|word| word.split_once('=')).collect()
}
