//! The file of mail aliases. An edit touches only the lines of its alias.

use std::collections::BTreeSet;

use salt::prelude::*;
use salt::process::{self, Command};
use salt::{fs, job};
use salt_linefile::{Edit, LineFile, check_line};

salt::execution_module!(get_target, has_target, list_aliases, rm_alias, set_target);

struct Entry {
    alias: String,
    target: String,
    /// What ends its first line, with the blanks before the `#`.
    comment: String,
    /// The number of its first line, then of the indented ones that continue it.
    lines: Vec<usize>,
}

/// Where `is_wanted` first holds for the rest of `text`, outside double quotes.
fn find_unquoted(text: &str, is_wanted: fn(&str) -> bool) -> Option<usize> {
    let mut is_quoted = false;
    text.char_indices().find_map(|(place, letter)| {
        is_quoted ^= letter == '"';
        (!is_quoted && is_wanted(&text[place..])).then_some(place)
    })
}

fn split_comment(line: &str) -> (&str, &str) {
    let start = find_unquoted(line, |rest| rest.starts_with(" #") || rest.starts_with("\t#"));
    line.split_at(line[..start.unwrap_or(line.len())].trim_end().len())
}

fn split_alias(text: &str) -> Option<(&str, &str)> {
    let colon = find_unquoted(text, |rest| rest.starts_with(':'))?;
    Some((text[..colon].trim(), text[colon + 1..].trim()))
}

fn entries(file: &LineFile) -> Vec<Entry> {
    let mut entries: Vec<Entry> = Vec::new();
    for (number, line) in file.lines().enumerate() {
        let (text, comment) = split_comment(&line);
        if text.is_empty() || text.starts_with('#') {
            continue;
        } else if let Some(entry) = entries.last_mut().filter(|_| file.is_indented(number)) {
            entry.target.extend([if entry.target.is_empty() { "" } else { " " }, text]);
            entry.lines.push(number);
        } else if let Some((alias, target)) = split_alias(text) {
            let (alias, target, comment) = (alias.into(), target.into(), comment.into());
            entries.push(Entry { alias, target, comment, lines: vec![number] });
        }
    }
    entries
}

fn entries_for(file: &LineFile, alias: &str) -> Vec<Entry> {
    entries(file).into_iter().filter(|entry| entry.alias == alias).collect()
}

fn open() -> Result<LineFile> {
    LineFile::open(&job::call("config.option", ["aliases.file"])?.to_string())
}

/// The target as it is written, if the line for it would read back as this alias and target.
fn checked_target(alias: &str, target: Value) -> Result<String> {
    let targets = Vec::<String>::from_value(target).context("the argument 'target'")?;
    let target = Vec::from_iter(targets.iter().map(|target| target.trim())).join(", ");
    ensure!(!alias.is_empty(), "alias can not be an empty string");
    ensure!(!target.is_empty(), "target can not be an empty string");
    check_line("alias", alias)?;
    check_line("target", &target)?;
    let line = format!("{alias}: {target}");
    ensure!(
        !alias.starts_with('#') && split_alias(split_comment(&line).0) == Some((alias, &target)),
        "{line:?} is not a valid alias\nhint: put double quotes around text with `#`, or a name with `:`"
    );
    Ok(target)
}

/// Puts `line` in place of the entries, or at the end, and has the mail server read the file.
fn replace(mut file: LineFile, old: &[Entry], mut line: Option<String>) -> Result<()> {
    let before = fs::read_if_exists(file.path())?;
    let own: BTreeSet<_> = old.iter().flat_map(|entry| entry.lines.iter().copied()).collect();
    let mut numbers = 0..;
    file.edit(|_| match numbers.next().is_some_and(|number| own.contains(&number)) {
        true => line.take().map_or(Edit::Remove, Edit::Replace),
        false => Edit::Keep,
    });
    if let Some(line) = line {
        file.push(&line);
    }
    file.save()?;
    if process::which("newaliases").is_some()
        && let Err(error) = Command::new(["newaliases"]).run()
    {
        // With the edit left in, the next run would find nothing to do and the database stay old.
        before.map_or_else(|| fs::remove(file.path()), |bytes| fs::write(file.path(), bytes))?;
        return Err(error);
    }
    Ok(())
}

/// Each alias with its target.
#[salt::function]
fn list_aliases() -> Result<Map> {
    Ok(entries(&open()?).into_iter().map(|entry| (entry.alias, entry.target)).collect())
}

/// The target of an alias, or empty text.
#[salt::function]
fn get_target(
    /// The local address.
    alias: String,
) -> Result<String> {
    Ok(entries_for(&open()?, &alias).pop().map(|entry| entry.target).unwrap_or_default())
}

/// Whether an alias has exactly this target.
#[salt::function]
fn has_target(
    /// The local address.
    alias: String,
    /// Text, or a list.
    target: Value,
) -> Result<bool> {
    let target = checked_target(&alias, target)?;
    Ok(all_have(&entries_for(&open()?, &alias), &target))
}

fn all_have(entries: &[Entry], target: &str) -> bool {
    !entries.is_empty() && entries.iter().all(|entry| entry.target == target)
}

/// Adds an alias or replaces its target, then runs `newaliases` if that is installed.
#[salt::function]
fn set_target(
    /// The local address.
    alias: String,
    /// Text, or a list.
    target: Value,
) -> Result<bool> {
    let (target, file) = (checked_target(&alias, target)?, open()?);
    let old = entries_for(&file, &alias);
    if !all_have(&old, &target) {
        let comment = old.first().map_or("", |entry| &entry.comment);
        replace(file, &old, Some(format!("{alias}: {target}{comment}")))?;
    }
    Ok(true)
}

/// Removes an alias, then runs `newaliases` if that is installed.
#[salt::function]
fn rm_alias(
    /// The local address.
    alias: String,
) -> Result<bool> {
    let file = open()?;
    let old = entries_for(&file, &alias);
    if !old.is_empty() {
        replace(file, &old, None)?;
    }
    Ok(true)
}
