//! The default outputter: an indented tree with sorted keys.

use saltern_core::pytext::split_lines;
use saltern_value::{Map, Value};

use super::page::{Color, Page};

pub fn write(page: &mut Page, value: &Value, indent: usize, has_failed: bool) {
    Tree { page, has_failed }.value(value, indent, "");
}

struct Tree<'a> {
    page: &'a mut Page,
    has_failed: bool,
}

impl Tree<'_> {
    fn value(&mut self, value: &Value, indent: usize, bullet: &str) {
        match value {
            Value::Str(text) => self.text(text, indent, bullet),
            Value::Bytes(bytes) => match str::from_utf8(bytes) {
                Ok(text) => self.text(text, indent, bullet),
                Err(_) => self.text(&value.to_string(), indent, bullet),
            },
            Value::List(items) => self.list(items, indent),
            Value::Map(map) => self.map(map, indent),
            _ => self.page.line(indent, Color::LightYellow, format_args!("{bullet}{value}")),
        }
    }

    fn text(&mut self, text: &str, indent: usize, bullet: &str) {
        let blank = " ".repeat(bullet.len());
        for (number, line) in split_lines(text).enumerate() {
            let bullet = if number == 0 { bullet } else { &blank };
            self.page.indent(indent).color(Color::Green).append(bullet).write(line);
            self.page.end_color().append("\n");
        }
    }

    fn list(&mut self, items: &[Value], indent: usize) {
        for item in items {
            if let Value::List(_) | Value::Map(_) = item {
                self.page.line(indent, self.unless_failed(Color::Green), "|_");
                self.value(item, indent + 2, "");
            } else {
                self.value(item, indent, "- ");
            }
        }
    }

    fn map(&mut self, map: &Map, indent: usize) {
        let color = self.unless_failed(Color::Cyan);
        if indent > 0 {
            self.page.line(indent, color, "----------");
        }
        let mut entries = map.sorted();
        let is_number = |key: &Value| key.as_float().is_some() || key.as_bool().is_some();
        if !map.keys().all(|key| key.as_str().is_some()) && !map.keys().all(is_number) {
            entries.sort_by_cached_key(|(key, _)| key.to_string());
        }
        for (key, value) in entries {
            self.page.indent(indent).paint(color, key).append(":\n");
            self.value(value, indent + 4, "");
        }
    }

    fn unless_failed(&self, color: Color) -> Color {
        if self.has_failed { Color::Red } else { color }
    }
}
