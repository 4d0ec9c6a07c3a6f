//! The outputter of `salt-key`: ids under a heading for each state of a key.

use saltern_value::Value;

use super::page::{Color, Page};

/// The folder's name, its heading, and the colours of that and of the ids.
const GROUPS: [(&str, &str, Color, Color); 5] = [
    ("local", "Local Keys:", Color::LightMagenta, Color::Magenta),
    ("minions", "Accepted Keys:", Color::LightGreen, Color::Green),
    ("minions_denied", "Denied Keys:", Color::LightMagenta, Color::Magenta),
    ("minions_pre", "Unaccepted Keys:", Color::LightRed, Color::Red),
    ("minions_rejected", "Rejected Keys:", Color::LightBlue, Color::Blue),
];

/// Whether this maps only folders of keys, each to its ids or to something about each id.
pub fn fits(value: &Value) -> bool {
    let is_group = |(folder, ids): (&Value, &Value)| {
        GROUPS.iter().any(|(known, ..)| folder == known)
            && matches!(ids, Value::List(_) | Value::Map(_))
    };
    value.as_map().is_some_and(|groups| groups.iter().all(is_group))
}

pub fn write(page: &mut Page, groups: &Value) {
    for (folder, heading, heading_color, color) in GROUPS {
        let Some(group) = groups.get(folder) else { continue };
        page.line(0, heading_color, heading);
        if let Value::Map(details) = group {
            for (id, detail) in details.sorted() {
                page.line(0, color, format_args!("{id}:  {detail}"));
            }
        } else {
            let mut ids: Vec<_> = group.one_or_many().iter().map(Value::to_string).collect();
            ids.sort();
            ids.iter().for_each(|id| page.line(0, color, id));
        }
    }
}
