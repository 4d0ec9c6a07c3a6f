//! The outputter that draws each list as a table, with a row for each item.

use indexmap::IndexSet;
use saltern_value::Value;

use super::nested;
use super::page::{Color, Page};

/// A cell's lines break at the last blank before this many characters.
const CELL_WIDTH: usize = 50;

pub fn write(page: &mut Page, value: &Value, indent: usize) {
    match value {
        Value::Map(map) => {
            for (key, value) in map.sorted() {
                page.indent(indent).paint(Color::DarkGray, key).append(":\n");
                page.line(indent, Color::DarkGray, "----------");
                write(page, value, indent + 4);
            }
        }
        Value::List(items) if items.is_empty() => {}
        Value::List(items) => draw(page, &cells(items), indent),
        _ => nested::write(page, value, indent, false),
    }
}

/// The rows' text. Mappings get a first row that names every key found in any of them.
fn cells(items: &[Value]) -> Vec<Vec<String>> {
    let Some(maps) = items.iter().map(Value::as_map).collect::<Option<Vec<_>>>() else {
        let row = |item: &Value| match item {
            Value::List(cells) => cells.iter().map(Value::to_string).collect(),
            _ => vec![item.to_string()],
        };
        return items.iter().map(row).collect();
    };
    let mut keys: IndexSet<_> = maps.iter().flat_map(|map| map.keys()).collect();
    keys.sort_by_cached_key(|key| key.to_string());
    let rows = maps.iter().map(|map| {
        keys.iter().map(|key| map.get(*key).map(Value::to_string).unwrap_or_default()).collect()
    });
    std::iter::once(keys.iter().map(|key| label(key)).collect()).chain(rows).collect()
}

/// `mac_address` becomes `Mac Address`.
fn label(key: &Value) -> String {
    let mut label = String::new();
    for character in key.to_string().replace('_', " ").chars() {
        match label.ends_with(char::is_alphabetic) {
            true => label.extend(character.to_lowercase()),
            false => label.extend(character.to_uppercase()),
        }
    }
    label
}

fn draw(page: &mut Page, rows: &[Vec<String>], indent: usize) {
    let rows: Vec<Vec<_>> =
        rows.iter().map(|row| row.iter().map(|cell| wrap(cell)).collect()).collect();
    let mut widths = vec![0; rows.iter().map(Vec::len).max().unwrap_or_default()];
    for (column, lines) in rows.iter().flat_map(|row| row.iter().enumerate()) {
        let lengths = lines.iter().map(|line| line.chars().count());
        widths[column] = lengths.fold(widths[column], usize::max);
    }
    let rule = "-".repeat(widths.iter().map(|width| width + 3).sum::<usize>() + 1);
    page.line(indent, Color::LightGray, &rule);
    for row in rows {
        for number in 0..row.iter().map(Vec::len).max().unwrap_or_default() {
            let line = |column: usize| row.get(column)?.get(number).map(String::as_str);
            let parts: Vec<_> = (widths.iter().enumerate())
                .map(|(column, width)| center(line(column).unwrap_or_default(), *width))
                .collect();
            page.line(indent, Color::White, format_args!("| {} |", parts.join(" | ")));
        }
        page.line(indent, Color::LightGray, &rule);
    }
}

fn wrap(cell: &str) -> Vec<String> {
    let mut lines = Vec::new();
    for paragraph in cell.split('\n') {
        let mut words = paragraph.split(' ');
        let mut line = words.next().unwrap_or_default().to_owned();
        for word in words {
            if line.chars().count() + word.chars().count() >= CELL_WIDTH {
                lines.push(std::mem::take(&mut line));
            } else {
                line.push(' ');
            }
            line.push_str(word);
        }
        lines.push(line);
    }
    lines
}

/// As Python's `str.center`, which puts an odd blank on the left if the width is odd too.
fn center(text: &str, width: usize) -> String {
    let blanks = width - text.chars().count();
    let left = blanks / 2 + (blanks & width & 1);
    [&" ".repeat(left), text, &" ".repeat(blanks - left)].concat()
}
