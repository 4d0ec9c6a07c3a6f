//! Python's `pprint` layout: `repr()` with sorted keys, broken up where it passes 80 columns.

use std::fmt::Write;

use saltern_value::Value;

use super::lines_with_ends;

const WIDTH: usize = 80;

/// `step` is the indentation of each level.
pub fn format(value: &Value, step: usize) -> String {
    let mut layout = Layout { out: String::new(), step };
    layout.value(&sort_keys(value), 0, 0);
    layout.out
}

fn sort_keys(value: &Value) -> Value {
    match value {
        Value::List(items) => items.iter().map(sort_keys).collect(),
        Value::Map(map) => Value::Map(
            map.sorted().into_iter().map(|(key, value)| (key, sort_keys(value))).collect(),
        ),
        other => other.clone(),
    }
}

/// Whether a value's `repr()` is at most `room` characters, found without writing all of it.
fn fits(value: &Value, room: usize) -> bool {
    struct Room(usize);
    impl Write for Room {
        fn write_str(&mut self, text: &str) -> std::fmt::Result {
            self.0 = self.0.checked_sub(text.chars().count()).ok_or(std::fmt::Error)?;
            Ok(())
        }
    }
    write!(Room(room), "{value:?}").is_ok()
}

struct Layout {
    out: String,
    step: usize,
}

impl Layout {
    /// Writes a value that starts at `column` and is followed by `trailing` characters.
    fn value(&mut self, value: &Value, column: usize, trailing: usize) {
        let room = WIDTH.saturating_sub(column);
        match value {
            _ if fits(value, room.saturating_sub(trailing)) => self.repr(value),
            Value::List(items) if !items.is_empty() => {
                self.items(['[', ']'], items.iter().map(|item| (None, item)), column, trailing);
            }
            Value::Map(map) if !map.is_empty() => {
                let entries = map.iter().map(|(key, value)| (Some(key), value));
                self.items(['{', '}'], entries, column, trailing);
            }
            Value::Str(text) if !text.is_empty() => {
                let lines: Vec<_> = lines_with_ends(text).collect();
                for (number, line) in lines.iter().enumerate() {
                    let trailing = if number + 1 == lines.len() { trailing } else { 0 };
                    if number > 0 {
                        self.new_line(column);
                    }
                    self.fold(words(line), |text| text.concat().into(), column, trailing);
                }
            }
            Value::Bytes(bytes) if !bytes.is_empty() => {
                // Python keeps no room after a last group that is whole.
                let trailing = if bytes.len() % 4 == 0 { 0 } else { trailing };
                let groups = bytes.chunks(4).collect();
                self.fold(groups, |bytes| Value::Bytes(bytes.concat()), column, trailing);
            }
            _ => self.repr(value),
        }
    }

    fn items<'a>(
        &mut self,
        [open, close]: [char; 2],
        entries: impl ExactSizeIterator<Item = (Option<&'a Value>, &'a Value)>,
        column: usize,
        trailing: usize,
    ) {
        self.out.push(open);
        self.out.extend(std::iter::repeat_n(' ', self.step.saturating_sub(1)));
        let (column, count) = (column + self.step, entries.len());
        for (number, (key, value)) in entries.enumerate() {
            if number > 0 {
                self.out.push(',');
                self.new_line(column);
            }
            let label = key.map(|key| format!("{key:?}: ")).unwrap_or_default();
            self.out.push_str(&label);
            let trailing = if number + 1 == count { trailing + 1 } else { 1 };
            self.value(value, column + label.chars().count(), trailing);
        }
        self.out.push(close);
    }

    /// Writes `pieces` as literals, each with as many as fit a line.
    fn fold<T>(&mut self, pieces: Vec<T>, join: fn(&[T]) -> Value, column: usize, trailing: usize) {
        let mut start = 0;
        for end in 1..pieces.len() {
            let trailing = if end + 1 == pieces.len() { trailing } else { 0 };
            if !fits(&join(&pieces[start..=end]), WIDTH.saturating_sub(column + trailing)) {
                self.repr(&join(&pieces[start..end]));
                self.new_line(column);
                start = end;
            }
        }
        self.repr(&join(&pieces[start..]));
    }

    fn repr(&mut self, value: &Value) {
        write!(self.out, "{value:?}").expect("a String takes any text");
    }

    fn new_line(&mut self, column: usize) {
        self.out.push('\n');
        self.out.extend(std::iter::repeat_n(' ', column));
    }
}

/// Each word with the blanks after it.
fn words(mut line: &str) -> Vec<&str> {
    let mut words = Vec::new();
    while !line.is_empty() {
        let rest =
            line.trim_start_matches(|character: char| !character.is_whitespace()).trim_start();
        words.push(&line[..line.len() - rest.len()]);
        line = rest;
    }
    words
}
