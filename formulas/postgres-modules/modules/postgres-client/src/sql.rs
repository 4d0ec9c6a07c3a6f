//! Quoting, so that users' text stays text in a statement.

pub fn identifier(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// The `E` form reads the same whatever `standard_conforming_strings` is.
pub fn literal(text: &str) -> String {
    format!("E'{}'", text.replace('\\', "\\\\").replace('\'', "''"))
}

/// ` KEYWORD value`, or nothing if there is no value.
pub fn clause(keyword: &str, value: &Option<String>, quote: fn(&str) -> String) -> String {
    given(value).map(|value| format!(" {keyword} {}", quote(value))).unwrap_or_default()
}

/// An empty value, which a missing pillar key gives, counts as none.
pub fn given(value: &Option<String>) -> Option<&str> {
    value.as_deref().filter(|value| !value.is_empty())
}

/// Whether a value is asked for, and is not the one found.
pub fn differs(wanted: &Option<String>, found: &salt::Value) -> bool {
    given(wanted).is_some_and(|wanted| *found != wanted)
}

/// The items of lists that may also be written with commas.
pub fn items(lists: &[String]) -> impl Iterator<Item = &str> {
    lists.iter().flat_map(|list| list.split(',')).map(str::trim).filter(|item| !item.is_empty())
}
