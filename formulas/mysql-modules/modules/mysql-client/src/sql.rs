//! Quoting, so that users' text stays text in a statement.

pub fn identifier(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

pub fn literal(text: &str) -> String {
    format!("'{}'", text.replace('\\', "\\\\").replace('\'', "''").replace('\0', "\\0"))
}

/// An empty value, which a missing pillar key gives, counts as none.
pub fn given(value: &Option<String>) -> Option<&str> {
    value.as_deref().filter(|value| !value.is_empty())
}

/// Splits at each `separator` that is outside backticks and parentheses.
pub fn split_outside<'a>(text: &'a str, separator: &str) -> Vec<&'a str> {
    let (mut parts, mut start, mut is_quoted, mut is_nested) = (Vec::new(), 0, false, false);
    for (index, character) in text.char_indices() {
        match character {
            '`' => is_quoted = !is_quoted,
            '(' | ')' if !is_quoted => is_nested = character == '(',
            _ if is_quoted || is_nested || index < start => {}
            _ if text[index..].starts_with(separator) => {
                parts.push(&text[start..index]);
                start = index + separator.len();
            }
            _ => {}
        }
    }
    parts.push(&text[start..]);
    parts
}

/// The name that an identifier stands for, with or without backticks.
pub fn unquoted(name: &str) -> String {
    let inside = name.strip_prefix('`').and_then(|name| name.strip_suffix('`'));
    inside.map_or_else(|| name.into(), |inside| inside.replace("``", "`"))
}
