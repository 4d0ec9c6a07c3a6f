//! `file.append` and `file.prepend`.

use salt::prelude::*;
use salt::{fs, job};

use crate::access::Access;
use crate::diff;
use crate::edit::{Backup, Document};
use crate::origin::Verification;
use crate::path::{self, Path};
use crate::template::Template;

/// Text that comes from files.
#[derive(Arguments)]
pub struct Pieces {
    /// A file with the text. It is a Jinja template unless `template` is `False`.
    source: Option<Value>,
    /// The hash of a web source.
    source_hash: Option<Value>,
    /// Several such files.
    sources: Vec<Value>,
    /// Their hashes.
    source_hashes: Vec<Value>,
    template: Template,
}

impl Pieces {
    pub fn texts(mut self, destination: &str) -> Result<Vec<String>> {
        if let Some(source) = self.source.filter(Value::is_truthy) {
            ensure!(self.sources.is_empty(), "source and sources are mutually exclusive");
            ensure!(
                self.source_hashes.is_empty(),
                "source_hash and source_hashes are mutually exclusive"
            );
            (self.sources, self.source_hashes) = (vec![source], Vec::from_iter(self.source_hash));
        }
        self.template.template.get_or_insert("jinja".into());
        let mut hashes = self.source_hashes.into_iter();
        let text = |source: &Value| {
            let verification = Verification::if_given(hashes.next());
            let fetched = verification.choose(source, destination)?.fetch()?;
            ensure!(
                fetched.source.metadata()?.is_some(),
                "Failed to load template file {}",
                fetched.source
            );
            match self.template.is_wanted() {
                true => self.template.render(&fetched.source, Map::new()),
                false => Ok(String::from_utf8(fetched.source.open(true)?.into_bytes()?)?),
            }
        };
        self.sources.iter().map(text).collect()
    }
}

#[derive(Arguments)]
pub struct Addition {
    /// The file, which is created if it is missing.
    name: Path,
    /// The text, or a list of texts that are each added if missing.
    text: Option<Value>,
    /// Makes the missing directories above the file.
    makedirs: bool,
    pieces: Pieces,
    /// Shows the diff. By default it does, unless only its owner may read the file.
    show_changes: Option<bool>,
}

/// Adds text at the end of a file, unless the file has it somewhere.
#[salt::function]
pub fn append(
    addition: Addition,
    /// Takes lines that differ only in blanks as equal.
    #[default(true)]
    ignore_whitespace: bool,
) -> Result<Outcome> {
    let has = if ignore_whitespace { has_words } else { has_lines };
    addition.apply(End::Bottom, |text, chunks| {
        lines_of(chunks.iter().filter(|chunk| !has(text, chunk)))
    })
}

/// Adds text at the start of a file, unless the file has it somewhere.
#[salt::function]
pub fn prepend(
    addition: Addition,
    /// Adds it unless the file starts with it.
    header: bool,
) -> Result<Outcome> {
    addition.apply(End::Top, |text, chunks| {
        let lines = lines_of(chunks.iter().filter(|chunk| header || !has_words(text, chunk)));
        if header && text.lines().take(lines.lines().count()).eq(lines.lines()) {
            String::new()
        } else {
            lines
        }
    })
}

#[derive(PartialEq)]
enum End {
    Top,
    Bottom,
}

impl Addition {
    /// `missing` gives the lines to add, from the file's text and the wanted chunks.
    fn apply(self, end: End, missing: impl Fn(&str, &[String]) -> String) -> Result<Outcome> {
        let name = self.name.absolute()?;
        let document = Document::open_or_new(name)?;
        if !document.exists() && job::is_dry_run() {
            return Change::new(map! { "new" => name })
                .would(format!("File {name} is set to be created"))
                .apply(|| Ok(()));
        }
        let mut chunks = self.pieces.texts(name)?;
        if chunks.is_empty() {
            let text =
                self.text.context("there is no text to add\nhint: give `text` or `source`")?;
            chunks = text.one_or_many().iter().map(Value::to_string).collect();
        }
        let lines = missing(&document.text, &chunks);
        if lines.is_empty() && document.exists() {
            return Ok(Outcome::unchanged(format!("File {name} is in correct state")));
        }
        let (verb, text) = match end {
            End::Top => ("Prepended", format!("{lines}{}", document.text)),
            End::Bottom => ("Appended", document.terminated() + &lines),
        };
        let diff = match document.secrecy(self.show_changes).placeholder()? {
            Some(placeholder) => placeholder.into(),
            None if end == End::Top => diff::unified(&document.text, &text),
            None => diff::unified_by_bare_lines(&document.text, &text),
        };
        Change::new(if lines.is_empty() {
            map! { "new" => name }
        } else {
            map! { "diff" => diff }
        })
        .would(format!("File {name} is set to be updated"))
        .did(format!("{verb} {} lines", lines.lines().count()))
        .apply(|| {
            if self.makedirs {
                Access::default().make_parents(name)?;
            }
            ensure!(fs::is_directory(path::dirname(name))?, "{name}: file not found");
            document.edited(text).save(&Backup::NONE)
        })
    }
}

fn lines_of<'a>(chunks: impl Iterator<Item = &'a String>) -> String {
    chunks.flat_map(|chunk| chunk.lines()).flat_map(|line| [line, "\n"]).collect()
}

/// Whether some whole lines of `text` are the words of `chunk`, however they are spaced.
fn has_words(text: &str, chunk: &str) -> bool {
    let is_at = |rest: &str| {
        let after = chunk
            .split_whitespace()
            .try_fold(rest, |rest, word| rest.trim_start().strip_prefix(word));
        after.is_some_and(|after| {
            after.lines().next().is_none_or(|rest_of_line| rest_of_line.trim().is_empty())
        })
    };
    let mut start = 0;
    chunk.trim().is_empty()
        || text.split_inclusive('\n').any(|line| {
            start += line.len();
            !line.trim().is_empty() && is_at(&text[start - line.len()..])
        })
}

/// Whether some whole lines of `text` are exactly those of `chunk`.
fn has_lines(text: &str, chunk: &str) -> bool {
    let framed =
        |text: &str| text.lines().fold("\n".to_owned(), |framed, line| framed + line + "\n");
    framed(text).contains(&framed(chunk))
}
