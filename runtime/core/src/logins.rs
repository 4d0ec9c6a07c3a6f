//! Keeping logins out of messages.

/// `text` without the `user:password@` of any URL in it, even of one that is not valid.
pub fn hide(text: &str) -> String {
    let words = text.split_inclusive(char::is_whitespace).map(|word| {
        let Some((scheme, rest)) = word.split_once("://") else { return word.into() };
        match rest.rsplit_once('@') {
            Some((_, place)) if !rest.starts_with('/') => format!("{scheme}://{place}"),
            _ => word.into(),
        }
    });
    words.collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_logins_go() {
        for (text, hidden) in [
            ("at 'https://ada:p/s@s@host/a' now", "at 'https://host/a' now"),
            ("https://token@host http://a:b@c\n", "https://host http://c\n"),
            ("file:///srv/a@b git@host:a", "file:///srv/a@b git@host:a"),
        ] {
            assert_eq!(super::hide(text), hidden);
        }
    }
}
