//! Keeping the text between two marker lines.

use salt::prelude::*;
use salt::regex;

use super::{Backup, Document, Edited};

#[derive(Arguments)]
pub struct Block {
    /// Text in the line above the block.
    #[default("#-- start managed zone --")]
    marker_start: String,
    /// Text in the line below the block.
    #[default("#-- end managed zone --")]
    marker_end: String,
    /// The block's text.
    #[default("")]
    pub content: String,
    /// Adds a missing block at the end of the file.
    append_if_not_found: bool,
    /// Adds a missing block at the start of the file.
    prepend_if_not_found: bool,
    /// Keeps the old text in a file with this added to its name. `False` keeps none.
    pub backup: Backup,
}

#[derive(Arguments)]
pub struct Placement {
    /// Adds a line break after the content. A state's default is to add one if it has none.
    pub append_newline: Option<bool>,
    /// Adds a missing block above the first line that this regular expression matches.
    insert_before_match: Option<String>,
    /// Adds a missing block below the first line that this regular expression matches.
    insert_after_match: Option<String>,
}

impl Block {
    pub fn edit(&self, path: &str, placement: &Placement) -> Result<Edited> {
        let Self { marker_start, marker_end, .. } = self;
        let [before, after] = [&placement.insert_before_match, &placement.insert_after_match]
            .map(|pattern| pattern.as_deref().filter(|pattern| !pattern.is_empty()));
        let places = [
            self.append_if_not_found,
            self.prepend_if_not_found,
            before.is_some(),
            after.is_some(),
        ];
        ensure!(
            places.into_iter().filter(|is_asked| *is_asked).count() <= 1,
            "Only one of append_if_not_found, prepend_if_not_found, insert_before_match, and insert_after_match is permitted"
        );
        ensure!(!marker_start.is_empty() && !marker_end.is_empty(), "a marker is empty");
        let mut body = self.content.replace("\r\n", "\n");
        ensure!(
            !body.contains(marker_end),
            "the content has marker_end in it, which would end the block early"
        );
        if placement.append_newline.unwrap_or(!body.ends_with('\n')) {
            body.push('\n');
        }
        let document = Document::open(path)?;
        if let Some(text) = self.refill(&document, &body)? {
            return Ok(document.edited(text));
        }
        let mut text =
            if self.prepend_if_not_found { document.text.clone() } else { document.terminated() };
        let offset = match before.or(after) {
            _ if self.prepend_if_not_found => Some(0),
            _ if self.append_if_not_found => Some(text.len()),
            Some(pattern) => first_match(&text, pattern)?
                .map(|line| if before.is_some() { line.start } else { line.end }),
            None => None,
        };
        let offset = offset.context("Cannot edit marked block. Markers were not found in file.")?;
        text.insert_str(offset, &format!("{marker_start}\n{body}{marker_end}\n"));
        Ok(document.edited(text))
    }

    /// The text with `body` in every block, if there is a block.
    fn refill(&self, document: &Document, body: &str) -> Result<Option<String>> {
        let (mut text, mut is_found) = (String::new(), false);
        let mut lines = document.lines();
        while let Some(line) = lines.next() {
            text.push_str(line);
            if !line.contains(&self.marker_start) {
                continue;
            }
            // A second start means that an end was lost, and that what lies between is not ours.
            let is_own = |line: &str| body.lines().any(|own| own == line.trim_end_matches('\n'));
            let next = lines.find(|line| {
                line.contains(&self.marker_end)
                    || line.contains(&self.marker_start) && !is_own(line)
            });
            let end = next.and_then(|line| Some(&line[line.find(&self.marker_end)?..]));
            text.extend([
                body,
                end.context("Unterminated marked block. End of file reached before marker_end.")?,
            ]);
            is_found = true;
        }
        Ok(is_found.then_some(text))
    }
}

/// Where the first line that `pattern` matches lies.
fn first_match(text: &str, pattern: &str) -> Result<Option<std::ops::Range<usize>>> {
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        if regex::is_match(pattern, line)? {
            return Ok(Some(start..start + line.len()));
        }
        start += line.len();
    }
    Ok(None)
}
