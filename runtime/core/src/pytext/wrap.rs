//! Breaks text into lines where Python's `textwrap` would.

use super::is_word;

pub struct Wrapping {
    /// Above 0.
    pub width: usize,
    pub break_long_words: bool,
    pub break_on_hyphens: bool,
}

impl Wrapping {
    /// `textwrap.wrap` with its defaults, for which line breaks are blanks.
    pub fn fill(text: &str, width: usize) -> Vec<String> {
        let text = text.replace(|character: char| character.is_ascii_whitespace(), " ");
        let mut lines = Self { width, break_long_words: true, break_on_hyphens: true }.wrap(&text);
        lines.retain(|line| !line.is_empty());
        lines
    }

    /// Runs of space and of other characters; a hyphen between letters may also end one.
    fn chunks<'t>(&self, text: &'t [char]) -> Vec<&'t [char]> {
        let is_letter = |at: usize| text.get(at).is_some_and(|c| is_word(*c) && !c.is_numeric());
        let is_hyphen = |at: usize| text.get(at) == Some(&'-');
        let is_letter_beyond = |at: usize, next: fn(usize) -> usize| {
            is_letter(at) || (is_hyphen(at) && is_letter(next(at)))
        };
        let ends_at = |end: usize| {
            let after_hyphen = self.break_on_hyphens
                && end > 2
                && is_hyphen(end - 1)
                && is_letter(end - 2)
                && is_letter(end);
            end == text.len()
                || text[end].is_ascii_whitespace() != text[end - 1].is_ascii_whitespace()
                || (after_hyphen
                    && is_letter_beyond(end - 3, |at| at.wrapping_sub(1))
                    && is_letter_beyond(end + 1, |at| at + 1))
        };
        let mut start = 0;
        (1..=text.len())
            .filter(|end| ends_at(*end))
            .map(|end| &text[std::mem::replace(&mut start, end)..end])
            .collect()
    }

    /// An empty paragraph is one empty line.
    pub fn wrap(&self, paragraph: &str) -> Vec<String> {
        let characters: Vec<char> = paragraph.chars().collect();
        let (mut wrapped, mut line) = (Vec::new(), Vec::new());
        let finish = |line: &mut Vec<char>, wrapped: &mut Vec<String>| {
            let text = String::from_iter(line.drain(..));
            wrapped.extend(Some(text.trim_end().to_owned()).filter(|text| !text.is_empty()));
        };
        for mut chunk in self.chunks(&characters) {
            while !chunk.is_empty() {
                let room = self.width.saturating_sub(line.len());
                let taken = match chunk.len() {
                    _ if line.is_empty()
                        && !wrapped.is_empty()
                        && chunk[0].is_ascii_whitespace() =>
                    {
                        break;
                    }
                    length if length <= room => length,
                    length if length > self.width && self.break_long_words => {
                        self.cut(&chunk[..room])
                    }
                    length if line.is_empty() => length,
                    _ => 0,
                };
                line.extend(&chunk[..taken]);
                chunk = &chunk[taken..];
                if !chunk.is_empty() {
                    finish(&mut line, &mut wrapped);
                }
            }
        }
        finish(&mut line, &mut wrapped);
        wrapped.resize(wrapped.len().max(1), String::new());
        wrapped
    }

    /// How much of the start of a long word goes on this line.
    fn cut(&self, start: &[char]) -> usize {
        let hyphen = start
            .iter()
            .rposition(|c| *c == '-')
            .filter(|at| start[..*at].iter().any(|c| *c != '-'));
        hyphen.filter(|_| self.break_on_hyphens).map_or(start.len(), |at| at + 1)
    }
}
