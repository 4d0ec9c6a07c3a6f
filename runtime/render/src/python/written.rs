//! How large a text could get once it is escaped or laid out, known before the memory is taken.

use saltern_value::Value as Data;

use crate::error::{MAX_TEXT_BYTES, Result, check_text_size};

/// As in `\u001b` and `&quot;`.
const LONGEST_ESCAPE: usize = 6;

/// Checks a text that is about to be quoted for JSON, YAML, Python, HTML or a shell.
pub fn check_quoted(text: &[u8]) -> Result<()> {
    check_text_size(quoted_size(text, 0))
}

/// Checks data that is about to be written with `indent` spaces for each level.
pub fn check_data(data: &Data, indent: usize) -> Result<()> {
    check_text_size(data_size(data, 0, indent))
}

fn data_size(data: &Data, margin: usize, indent: usize) -> usize {
    let inside = |item| data_size(item, margin + indent, indent);
    margin
        + match data {
            Data::Str(text) => quoted_size(text.as_bytes(), margin),
            Data::Bytes(bytes) => quoted_size(bytes, margin),
            Data::List(items) => margin + items.iter().map(inside).sum::<usize>(),
            Data::Map(map) => margin + map.keys().chain(map.values()).map(inside).sum::<usize>(),
            _ => 8,
        }
}

/// A writer may go on at the `margin` of a new line wherever the text has a newline or a space.
fn quoted_size(text: &[u8], margin: usize) -> usize {
    if text.len() > MAX_TEXT_BYTES {
        return text.len();
    }
    // With a wide margin, each word gets a line of its own.
    let fold = if margin > 40 { margin } else { 0 };
    let size = |byte: &u8| match byte {
        b'\n' => 2 + margin,
        b' ' => 1 + fold,
        b'\\' | b'\t' | b'\r' => 2,
        ..b' ' | 0x7f | b'"' | b'\'' | b'<' | b'>' | b'&' => LONGEST_ESCAPE,
        0x80.. => 3,
        _ => 1,
    };
    text.iter().map(size).sum()
}
