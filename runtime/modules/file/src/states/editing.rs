//! States that change some lines of a file and leave the rest.

use salt::fs;
use salt::job;
use salt::prelude::*;

use super::accumulated;
use super::adding::Pieces;
use crate::access::Owner;
use crate::edit::block::{Block, Placement};
use crate::edit::comment::Commenting;
use crate::edit::key_value::Settings;
use crate::edit::line::Line;
use crate::edit::replace::{Reading, Replace};
use crate::edit::{Backup, Document, Edited};
use crate::path::Path;

const NO_CHANGES: &str = "No changes needed to be made";
const MADE: &str = "Changes were made";

fn conclude(
    edited: Edited,
    backup: &Backup,
    show_changes: Option<bool>,
    would: &str,
) -> Result<Outcome> {
    if !edited.is_changed() {
        return Ok(Outcome::unchanged(NO_CHANGES));
    }
    Change::new(map! { "diff" => edited.report_of_state(show_changes) })
        .would(would)
        .did(MADE)
        .apply(|| edited.save(backup))
}

/// Replaces what a regular expression matches in a file.
#[salt::function]
pub fn replace(
    /// The file.
    name: Path,
    replace: Replace,
    /// Shows the diff. By default it does, unless only its owner may read the file.
    show_changes: Option<bool>,
    /// Accepts a missing file.
    ignore_if_missing: bool,
    reading: Reading,
) -> Result<Outcome> {
    let name = name.absolute()?;
    if ignore_if_missing && !fs::exists(name)? {
        return Ok(Outcome::unchanged(NO_CHANGES));
    }
    conclude(
        replace.edit(name, &reading)?,
        &replace.backup,
        show_changes,
        "Changes would have been made",
    )
}

/// Puts a line in its place in a file, replaces it, or deletes it.
#[salt::function]
pub fn line(
    /// The file.
    name: Path,
    line: Line,
    /// Creates a missing file.
    create: bool,
    owner: Owner,
    /// The file's mode.
    file_mode: Option<Mode>,
) -> Result<Outcome> {
    let name = name.absolute()?;
    let edited =
        line.edit(if create { Document::open_or_new(name)? } else { Document::open(name)? })?;
    let access = owner.with_mode(file_mode)?;
    let found = fs::metadata(name)?;
    let mut changes = match (edited.is_changed(), &found) {
        (true, _) => map! { "diff" => edited.report_of_state(line.show_changes) },
        (false, None) => map! { "new" => name },
        (false, Some(_)) => Map::new(),
    };
    let access_changes = found.map(|found| access.changes(&found)).unwrap_or_default();
    let corrected = found.filter(|_| !access_changes.is_empty());
    changes.extend(access_changes);
    if changes.is_empty() {
        return Ok(Outcome::unchanged(NO_CHANGES));
    }
    Change::new(changes).would("Changes would be made").did(MADE).apply(|| {
        if let Some(found) = corrected {
            fs::set_attributes(name, access.attributes_over(&found))?;
        }
        edited.save_with(&line.backup()?, access.attributes())
    })
}

/// Keeps the text between two marker lines of a file.
///
/// The text is `content`, then that of the file's accumulators, then that of the sources.
#[salt::function]
pub fn blockreplace(
    /// The file.
    name: Path,
    mut block: Block,
    pieces: Pieces,
    /// Shows the diff. By default it does, unless only its owner may read the file.
    show_changes: Option<bool>,
    placement: Placement,
    /// The state's ID, which Saltern supplies.
    __id__: Option<String>,
) -> Result<Outcome> {
    let name = name.absolute()?;
    ensure!(fs::exists(name)?, "{name}: file not found");
    for text in accumulated::for_state(name, &__id__.unwrap_or_default())? {
        block.content.extend([if block.content.is_empty() { "" } else { "\n" }, &text]);
    }
    block.content.extend(pieces.texts(name)?);
    let edited = block.edit(name, &placement).context("Encountered error managing block")?;
    conclude(edited, &block.backup, show_changes, "Changes would be made")
}

/// Turns the lines that a regular expression matches into comments.
#[salt::function]
pub fn comment(
    /// The file.
    name: Path,
    commenting: Commenting,
    /// Accepts a file with no such line.
    ignore_missing: bool,
) -> Result<Outcome> {
    match toggle(&name, &commenting, true)? {
        Some(outcome) => Ok(outcome),
        None if ignore_missing => {
            Ok(Outcome::unchanged("Pattern not found and ignore_missing set to True"))
        }
        None => bail!("{}: Pattern not found", commenting.bare()),
    }
}

/// Takes the comment mark off the lines that a regular expression matches.
#[salt::function]
pub fn uncomment(
    /// The file.
    name: Path,
    commenting: Commenting,
) -> Result<Outcome> {
    toggle(&name, &commenting, false)?
        .context(format_args!("{}: Pattern not found", commenting.regex))
}

/// None if the file has no such line, in either form.
fn toggle(name: &Path, commenting: &Commenting, comments: bool) -> Result<Option<Outcome>> {
    let verb = if comments { "Commented" } else { "Uncommented" };
    let document = Document::open(name.absolute()?)?;
    let text: String =
        commenting.toggled(&document, comments)?.into_iter().map(|(_, new)| new).collect();
    if text == document.text {
        let is_done = commenting.is_done(&document, comments)?;
        return Ok(
            is_done.then(|| Outcome::unchanged(format!("Pattern already {}", verb.to_lowercase())))
        );
    }
    let edited = document.edited(text);
    let changes = if job::is_dry_run() {
        map! { &**name => "updated" }
    } else {
        map! { "diff" => edited.report_of_state(None) }
    };
    let change = Change::new(changes)
        .would(format!("File {name} is set to be updated"))
        .did(format!("{verb} lines successfully"));
    change.apply(|| edited.save(&commenting.backup)).map(Some)
}

/// Keeps the values of some keys in a file of `KEY=VALUE` lines.
#[salt::function]
pub fn keyvalue(
    /// The file.
    name: Path,
    mut settings: Settings,
    /// Has no effect.
    _search_only: bool,
    /// Shows the diff. By default it does, unless only its owner may read the file.
    show_changes: Option<bool>,
    /// Accepts a missing file.
    ignore_if_missing: bool,
    /// Creates a missing file.
    create_if_missing: bool,
) -> Result<Outcome> {
    let document = Document::open_or_new(name.absolute()?)?;
    if !document.exists() && !create_if_missing {
        ensure!(ignore_if_missing, "unable to open {name}");
        return Ok(Outcome::unchanged(format!("unable to open {name}")));
    }
    settings.append_if_not_found |= !document.exists();
    let revision = settings.revise(&document)?;
    if revision.diff.is_empty() {
        return Ok(Outcome::unchanged(""));
    }
    let (changed, pruned) = (revision.changed, revision.pruned);
    let diff =
        document.secrecy(show_changes).placeholder()?.map_or(revision.diff.concat(), String::from);
    Change::new(map! { "diff" => diff })
        .would(format!(
            "File {name} is set to be changed ({changed} lines modified, {pruned} deleted)"
        ))
        .did(format!("Changed {changed}, deleted {pruned} lines"))
        .apply(|| document.edited(revision.text).save(&Backup::NONE))
}
