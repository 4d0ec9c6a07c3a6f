//! Functions that search and edit the text of a file.

use salt::prelude::*;
use salt::{fs, job, regex};

use super::inspect::probe;
use crate::content::Content;
use crate::diff;
use crate::edit::block::{Block, Placement};
use crate::edit::comment::Commenting;
use crate::edit::line::Line;
use crate::edit::replace::{self, Flags, Reading, Replace};
use crate::edit::{Backup, Document, Edited};
use crate::path::Path;

/// Whether a regular expression matches anywhere in a file.
#[salt::function]
pub fn search(
    /// The file.
    path: Path,
    /// The expression, in Python's syntax.
    pattern: String,
    /// Flags such as `IGNORECASE`. The default is `MULTILINE`.
    #[default(8)]
    flags: Flags,
    /// Has no effect.
    _bufsize: Option<Value>,
    /// Answers `False` for a missing file.
    ignore_if_missing: bool,
    /// Adds `MULTILINE` to the flags.
    multiline: bool,
) -> Result<bool> {
    if ignore_if_missing && probe(&path, true)?.is_none() {
        return Ok(false);
    }
    let document = replace::open_for(&path.located()?, &pattern)?;
    let pattern = if multiline { format!("(?m){pattern}") } else { pattern };
    regex::is_match(&flags.on(&pattern), &document.text)
}

/// The text of a regular file, or none.
fn text_of(path: &Path) -> Result<Option<String>> {
    let is_file = probe(path, true)?.is_some_and(|found| found.kind == fs::FileKind::File);
    let bytes = is_file.then(|| fs::read(&path.located()?)).transpose()?;
    Ok(bytes.map(|bytes| {
        String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').replace("\r\n", "\n")
    }))
}

/// Whether a file holds some text. A missing file does not.
#[salt::function]
pub fn contains(
    /// The file.
    path: Path,
    /// The text. Blanks around it do not count.
    text: String,
) -> Result<bool> {
    Ok(text_of(&path)?.is_some_and(|whole| whole.contains(text.trim())))
}

/// Whether a regular expression matches in some line of a file. A missing file has no lines.
#[salt::function]
pub fn contains_regex(
    /// The file.
    path: Path,
    /// The expression, in Python's syntax.
    regex: String,
    /// Characters to strip from the start of each line first.
    #[default("")]
    lchar: String,
) -> Result<bool> {
    for line in text_of(&path)?.unwrap_or_default().split_inclusive('\n') {
        if regex::is_match(&regex, line.trim_start_matches(|letter| lchar.contains(letter)))? {
            return Ok(true);
        }
    }
    Ok(false)
}

#[derive(Arguments)]
pub struct Lines {
    /// The file.
    path: Path,
    /// The lines.
    lines: Rest,
    /// The lines, where one has `=` in it and so would be taken for a keyword.
    args: Vec<Value>,
}

impl Lines {
    fn given(&self) -> &[Value] {
        if self.args.is_empty() { &self.lines.0 } else { &self.args }
    }

    fn text(&self) -> String {
        self.given().iter().map(|line| format!("{line}\n")).collect()
    }

    fn report(&self, verb: &str) -> String {
        format!("{verb} {} lines to \"{}\"", self.given().len(), self.path)
    }
}

/// Makes some lines the whole of a file.
#[salt::function]
pub fn write(lines: Lines) -> Result<String> {
    Content::Bytes(lines.text().into()).write(
        &lines.path.located()?,
        true,
        fs::Attributes::KEEP,
    )?;
    Ok(lines.report("Wrote"))
}

/// Adds lines at the end of a file.
#[salt::function]
pub fn append(lines: Lines) -> Result<String> {
    let path = lines.path.located()?;
    // In place and without reading it whole, for this may be a large log that is being written.
    let (reader, mut last) = (fs::open(&path)?, None);
    while let Some(byte) = reader.next_bytes(1 << 20)?.last() {
        last = Some(*byte);
    }
    let line_end = if last.is_some_and(|byte| byte != b'\n') { "\n" } else { "" };
    fs::append(&path, format!("{line_end}{}", lines.text()))?;
    Ok(lines.report("Wrote"))
}

/// Adds lines at the start of a file, which is created if it is missing.
#[salt::function]
pub fn prepend(lines: Lines) -> Result<String> {
    let document = Document::open_or_new(&lines.path.located()?)?;
    let text = lines.text() + &document.text;
    document.edited(text).save(&Backup::NONE)?;
    Ok(lines.report("Prepended"))
}

fn conclude(edited: Edited, backup: &Backup, show_changes: bool, dry_run: bool) -> Result<Value> {
    let report = edited.report(show_changes);
    if !dry_run {
        edited.save(backup)?;
    }
    Ok(report)
}

/// Replaces what a regular expression matches in a file, and gives the diff.
#[salt::function]
pub fn replace(
    /// The file.
    path: Path,
    replace: Replace,
    /// Changes nothing.
    dry_run: bool,
    /// Only says whether the expression matches.
    search_only: bool,
    /// Gives the diff, and not just whether there is one.
    #[default(true)]
    show_changes: bool,
    /// Answers `False` for a missing file.
    ignore_if_missing: bool,
    /// Has no effect: a file with several names is changed in place, and any other is replaced.
    _preserve_inode: bool,
    reading: Reading,
) -> Result<Value> {
    if search_only || ignore_if_missing && probe(&path, true)?.is_none() {
        return search(path, replace.pattern, replace.flags, None, ignore_if_missing, false)
            .map(Value::from);
    }
    conclude(replace.edit(&path.located()?, &reading)?, &replace.backup, show_changes, dry_run)
}

/// Puts a line in its place in a file, replaces it, or deletes it. Gives the diff, or `False`.
#[salt::function]
pub fn line(
    /// The file.
    path: Path,
    line: Line,
) -> Result<Value> {
    if line.quiet && probe(&path, true)?.is_none() {
        return Ok(false.into());
    }
    let edited = line.edit(Document::open(&path.located()?)?)?;
    let show_changes = line.show_changes != Some(false) && edited.is_changed();
    conclude(edited, &line.backup()?, show_changes, job::is_dry_run())
}

/// Sets the text between two marker lines of a file, and gives the diff.
#[salt::function]
pub fn blockreplace(
    /// The file.
    path: Path,
    block: Block,
    /// Changes nothing.
    dry_run: bool,
    /// Gives the diff, and not just whether there is one.
    #[default(true)]
    show_changes: bool,
    mut placement: Placement,
) -> Result<Value> {
    placement.append_newline.get_or_insert(false);
    conclude(block.edit(&path.located()?, &placement)?, &block.backup, show_changes, dry_run)
}

/// Turns the lines that a regular expression matches into comments. Gives their diff, or `False`.
#[salt::function]
pub fn comment(
    /// The file.
    path: Path,
    commenting: Commenting,
) -> Result<Value> {
    toggle(&path, &commenting, true)
}

/// Takes the comment mark off the lines that a regular expression matches. Gives their diff, or `False`.
#[salt::function]
pub fn uncomment(
    /// The file.
    path: Path,
    commenting: Commenting,
) -> Result<Value> {
    toggle(&path, &commenting, false)
}

fn toggle(path: &Path, commenting: &Commenting, comments: bool) -> Result<Value> {
    let document = Document::open(&path.located()?)?;
    let lines = commenting.toggled(&document, comments)?;
    let (old, new): (String, String) =
        lines.iter().filter(|(old, new)| old != new).map(|(old, new)| (*old, new.as_str())).unzip();
    let text = lines.into_iter().map(|(_, new)| new).collect();
    document.edited(text).save(&commenting.backup)?;
    Ok(if old.is_empty() { false.into() } else { diff::unified(&old, &new).into() })
}
