//! `salt://` URLs.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SaltUrl<'a> {
    pub path: &'a str,
    pub saltenv: Option<&'a str>,
}

impl<'a> SaltUrl<'a> {
    /// Reads `salt://PATH` or `salt://PATH?saltenv=NAME`.
    pub fn parse(url: &'a str) -> Option<Self> {
        url.strip_prefix("salt://").map(|rest| Self::without_scheme(rest.trim_start_matches('/')))
    }

    pub fn without_scheme(text: &'a str) -> Self {
        match text.split_once("?saltenv=") {
            Some((path, saltenv)) => Self { path, saltenv: Some(saltenv) },
            None => Self { path: text, saltenv: None },
        }
    }
}
