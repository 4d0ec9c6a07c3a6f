//! Breaks a warning into lines where Python's `textwrap` would.

pub fn fill(text: &str, width: usize) -> Vec<String> {
    let blank_as_space =
        |character: char| if character.is_ascii_whitespace() { ' ' } else { character };
    let text: Vec<char> = text.trim().chars().map(blank_as_space).collect();
    let mut lines = Vec::new();
    let mut start = 0;
    while start < text.len() {
        let end = line_end(&text, start, width);
        lines.push(text[start..end].iter().collect::<String>().trim_end().to_owned());
        start = end + text[end..].iter().take_while(|character| **character == ' ').count();
    }
    lines
}

fn line_end(text: &[char], start: usize, width: usize) -> usize {
    let limit = start + width;
    if limit >= text.len() {
        return text.len();
    }
    let last_break = (start + 1..=limit).rev().find(|at| may_break(text, *at)).unwrap_or(start);
    let next_fits_a_line = (limit + 1..=last_break + width).any(|at| may_break(text, at));
    if next_fits_a_line {
        return last_break;
    }
    // A word too long for any line starts at once, and is cut after a hyphen if it has one.
    (last_break + 2..=limit).rev().find(|at| text[at - 1] == '-').unwrap_or(limit)
}

/// Whether a line may end before `text[at]`: beside a space, or after a hyphen between words.
fn may_break(text: &[char], at: usize) -> bool {
    let is_word = |pair: Option<&[char]>| {
        pair.is_some_and(|pair| pair.iter().all(|letter| letter.is_alphabetic() || *letter == '_'))
    };
    at >= text.len()
        || text[at] == ' '
        || text[at - 1] == ' '
        || text[at - 1] == '-'
            && at > 2
            && is_word(text.get(at - 3..at - 1))
            && is_word(text.get(at..at + 2))
}
