//! Patterns as Python's `fnmatch` reads them, which Salt uses for ids, requisites and file names.
//!
//! `*` matches any text, slashes included; `?` one character; `[a-z]` and `[!a-z]` one of a set. There
//! is no escape character and no malformed pattern: an unclosed `[` stands for itself.

/// Whether `text` could match anything but itself.
pub fn is_pattern(text: &str) -> bool {
    text.contains(['*', '?', '['])
}

pub fn matches(pattern: &str, text: &str) -> bool {
    let (mut pattern, mut text) = (pattern, text);
    // Only the latest star ever needs to take more, which bounds the time by the two lengths.
    let mut latest_star = None;
    loop {
        if let Some(after_star) = pattern.strip_prefix('*') {
            if after_star.is_empty() {
                return true;
            }
            pattern = after_star;
            latest_star = Some((pattern, text.chars()));
            continue;
        }
        let mut characters = text.chars();
        let Some(character) = characters.next() else { return pattern.is_empty() };
        if let Some(rest) = take(pattern, character) {
            (pattern, text) = (rest, characters.as_str());
        } else if let Some((after_star, untaken)) = &mut latest_star {
            untaken.next();
            (pattern, text) = (after_star, untaken.as_str());
        } else {
            return false;
        }
    }
}

/// The rest of `pattern`, if its first element accepts `character`.
fn take(pattern: &str, character: char) -> Option<&str> {
    let mut rest = pattern.chars();
    let first = rest.next()?;
    if first == '['
        && let Some((is_member, rest)) = take_set(rest.as_str(), character)
    {
        return is_member.then_some(rest);
    }
    (first == '?' || first == character).then_some(rest.as_str())
}

fn take_set(pattern: &str, character: char) -> Option<(bool, &str)> {
    let body = pattern.strip_prefix('!').unwrap_or(pattern);
    // A `]` that comes first is a member.
    let (end, _) = body.char_indices().skip(1).find(|(_, found)| *found == ']')?;
    let mut members = body[..end].chars();
    let mut is_member = false;
    while let Some(low) = members.next() {
        let mut high = low;
        let mut ahead = members.clone();
        if let (Some('-'), Some(last)) = (ahead.next(), ahead.next()) {
            (high, members) = (last, ahead);
        }
        is_member |= (low..=high).contains(&character);
    }
    Some((is_member != pattern.starts_with('!'), &body[end + 1..]))
}

#[cfg(test)]
mod tests {
    #[test]
    fn patterns_match_as_in_python() {
        let cases = [
            ("web*", "web/1", true),
            ("*.conf", "a.conf.bak", false),
            ("a*b*c", "abbbc", true),
            ("w?b", "wéb", true),
            ("web[1-3]", "web2", true),
            ("web[!1-3]", "web2", false),
            ("[]]", "]", true),
            ("[a-]", "-", true),
            ("a[b", "a[b", true),
            ("{a,b}\\", "{a,b}\\", true),
            ("", "a", false),
        ];
        for (pattern, text, expected) in cases {
            assert_eq!(super::matches(pattern, text), expected, "{pattern} on {text}");
        }
    }
}
