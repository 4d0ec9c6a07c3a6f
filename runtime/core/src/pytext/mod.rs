//! Text laid out as Python's standard library does it, for output and templates that must equal Salt's.

pub mod pprint;
mod wrap;

pub use wrap::Wrapping;

/// Python's `splitlines(keepends=True)`.
pub fn lines_with_ends(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let end = match text.match_indices(ends_line).next() {
            Some((at, _)) if text[at..].starts_with("\r\n") => at + 2,
            Some((at, end)) => at + end.len(),
            None => text.len(),
        };
        let line;
        (line, text) = text.split_at(end);
        (end > 0).then_some(line)
    })
}

/// Python's `splitlines()`.
pub fn split_lines(text: &str) -> impl Iterator<Item = &str> {
    lines_with_ends(text).map(|line| line.trim_end_matches(ends_line))
}

fn ends_line(character: char) -> bool {
    matches!(character, '\n'..='\r' | '\x1c'..='\x1e' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

/// Whether `\w` matches it.
pub fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}
