//! Turning lines into comments, and back.

use salt::prelude::*;
use salt::regex;

use super::{Backup, Document};

#[derive(Arguments)]
pub struct Commenting {
    /// A regular expression for the start of the lines, without the comment mark.
    pub regex: String,
    /// The comment mark.
    #[default("#")]
    char: String,
    /// Keeps the old text in a file with this added to its name. `False` keeps none.
    pub backup: Backup,
}

impl Commenting {
    /// The expression without its flags and its anchors.
    pub fn bare(&self) -> &str {
        let body = self.parts().1;
        body.strip_suffix('$').filter(|rest| !rest.ends_with('\\')).unwrap_or(body)
    }

    /// The expression's leading flags, and the rest without its `^`.
    fn parts(&self) -> (&str, &str) {
        let letters = self
            .regex
            .strip_prefix("(?")
            .and_then(|rest| rest.split_once(')'))
            .map(|(letters, _)| letters);
        let letters =
            letters.filter(|letters| letters.bytes().all(|letter| letter.is_ascii_alphabetic()));
        let (flags, body) =
            self.regex.split_at(letters.map_or(0, |letters| letters.len() + "(?)".len()));
        (flags, body.trim_start_matches('^'))
    }

    fn after(&self, lead: &str) -> String {
        let (flags, body) = self.parts();
        format!("{flags}(?m){lead}(?:{body})")
    }

    /// Each line of a document, and what it becomes.
    pub fn toggled<'a>(
        &self,
        document: &'a Document,
        comments: bool,
    ) -> Result<Vec<(&'a str, String)>> {
        let mark = self.char.as_str();
        ensure!(!mark.is_empty(), "the comment mark is empty");
        let pattern = self.after(&if comments {
            "\\A".into()
        } else {
            format!("\\A{}\\s*", regex::escape(mark))
        });
        let toggle = |line: &'a str| {
            let new = match line.trim_start().starts_with(mark) != comments
                && regex::is_match(&pattern, line)?
            {
                true if comments => format!("{mark}{line}"),
                true => line.trim_start_matches(mark).into(),
                false => line.into(),
            };
            Ok((line, new))
        };
        document.lines().map(toggle).collect()
    }

    /// Whether some line is as it would be once toggled.
    pub fn is_done(&self, document: &Document, comments: bool) -> Result<bool> {
        let lead = if comments { regex::escape(&self.char) } else { "^".into() };
        regex::is_match(&self.after(&format!("{lead}[ \\t]*")), &document.text)
    }
}
