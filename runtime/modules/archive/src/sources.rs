//! The files that go into a new archive.

use salt::prelude::*;
use salt::{fs, glob};

/// A list, or text with commas between its items.
pub fn items(value: &Value) -> Result<Vec<String>> {
    match value.as_str() {
        Some(text) => Ok(text.split(',').map(|item| item.trim().into()).collect()),
        None => Vec::from_value(value.clone()),
    }
}

/// The paths that `sources` names or matches. A relative one stays relative to `cwd`.
pub fn expand(sources: &Value, cwd: Option<&str>) -> Result<Vec<String>> {
    let mut paths = Vec::new();
    for source in items(sources)? {
        let matches = matching(&source, cwd.unwrap_or("/"))?;
        ensure!(!matches.is_empty(), "nothing matches {source}");
        paths.extend(matches);
    }
    Ok(paths)
}

fn matching(pattern: &str, cwd: &str) -> Result<Vec<String>> {
    let mut found = vec![String::new()];
    for part in pattern.split_inclusive('/') {
        let wanted = part.trim_end_matches('/');
        let mut longer = Vec::new();
        for start in found {
            let directory = fs::join(cwd, &start);
            if !glob::is_pattern(wanted) {
                longer.push(start + part);
            } else if fs::is_directory(&directory)? {
                let names = fs::list_directory(&directory)?.into_iter().map(|entry| entry.name);
                let visible = names.filter(|name| !name.starts_with('.') || part.starts_with('.'));
                let matches = visible.filter(|name| glob::matches(wanted, name));
                longer
                    .extend(matches.map(|name| format!("{start}{name}{}", &part[wanted.len()..])));
            }
        }
        found = longer;
    }
    let mut existing = Vec::new();
    for path in found {
        if !glob::is_pattern(pattern) || fs::symlink_metadata(&fs::join(cwd, &path))?.is_some() {
            existing.push(path);
        }
    }
    Ok(existing)
}
