//! The outputter of minions that did not return: each id, and the reason in red.

use saltern_value::Value;

use super::page::{Color, Page};

pub fn fits(reason: &Value) -> bool {
    reason.as_str().is_some()
}

pub fn write(page: &mut Page, minion: &Value, reason: &Value) {
    page.paint(Color::Cyan, minion).append(":\n");
    for line in reason.as_str().unwrap_or_default().split('\n') {
        page.line(0, Color::Red, format_args!("    {line}"));
    }
}
