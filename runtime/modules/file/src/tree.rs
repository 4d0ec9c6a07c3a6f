//! Whole trees of files. Nothing here follows a link below the top.

use salt::fs::{self, Attributes, FileKind, Metadata};
use salt::prelude::*;

use crate::access::Access;
use crate::content::Content;
use crate::path;

pub struct Node {
    pub path: String,
    pub kind: FileKind,
}

/// All below `top`, each directory before what it holds.
pub fn walk(top: &str, max_depth: Option<usize>) -> Result<Vec<Node>> {
    let mut nodes = Vec::new();
    let mut pending = vec![(top.to_owned(), 1)];
    while let Some((directory, depth)) = pending.pop() {
        if max_depth.is_some_and(|limit| depth > limit) {
            continue;
        }
        for entry in fs::list_directory(&directory)? {
            let path = fs::join(&directory, &entry.name);
            if entry.kind == FileKind::Directory {
                pending.push((path.clone(), depth + 1));
            }
            nodes.push(Node { path, kind: entry.kind });
        }
    }
    Ok(nodes)
}

/// Removes anything but the root directory.
pub fn remove(path: &str) -> Result<()> {
    refuse_root(path)?;
    fs::remove_tree(path)
}

pub fn refuse_root(path: &str) -> Result<()> {
    ensure!(path::normalize(path) != "/", "Refusing to make \"/\" absent");
    Ok(())
}

/// Copies a file or a directory over what is there. `attributes` gives each copy's from its original's.
pub fn copy(from: &str, to: &str, attributes: &dyn Fn(&Metadata) -> Attributes) -> Result<()> {
    let top = fs::metadata(from)?.context(format_args!("No such file or directory '{from}'"))?;
    let mut nodes = Vec::new();
    if top.kind == FileKind::Directory {
        ensure!(!is_within(from, to)?, "cannot copy {from} into itself");
        nodes = walk(from, None)?;
    }
    copy_one(from, to, true, &top, attributes(&top))?;
    for node in nodes {
        let copy = fs::join(to, path::below(from, &node.path).unwrap_or_default());
        if let Some(found) = fs::symlink_metadata(&node.path)? {
            copy_one(&node.path, &copy, false, &found, attributes(&found))?;
        }
    }
    Ok(())
}

fn copy_one(
    from: &str,
    to: &str,
    follow: bool,
    found: &Metadata,
    attributes: Attributes,
) -> Result<()> {
    match found.kind {
        FileKind::File => Content::of_file(from, found).write(to, follow, attributes),
        FileKind::Directory if fs::is_directory(to)? => Ok(()),
        FileKind::Directory => fs::create_directory(to, attributes),
        FileKind::Symlink => {
            fs::create_symlink(to, &fs::read_link(from)?)?;
            fs::set_symlink_attributes(to, attributes)
        }
        _ => bail!("cannot copy {from}: it is not a file, a directory or a link"),
    }
}

/// Whether `inner` is `outer` or lies below it, once links are followed.
pub fn is_within(outer: &str, inner: &str) -> Result<bool> {
    let (outer, inner) = (fs::real_path(outer)?, fs::real_path(inner)?);
    Ok(outer == inner || path::below(&outer, &inner).is_some())
}

/// The owner and the mode of `found`.
pub fn same_attributes(found: &Metadata) -> Attributes {
    Access::default().attributes_over(found)
}

/// Renames, or from one file system to another copies and then removes.
pub fn relocate(from: &str, to: &str) -> Result<()> {
    let found =
        fs::symlink_metadata(from)?.context(format_args!("No such file or directory '{from}'"))?;
    match fs::rename(from, to) {
        Err(error) if error.message.to_lowercase().ends_with("cross-device link") => {}
        renamed => return renamed,
    }
    match found.kind {
        FileKind::Directory => copy(from, to, &same_attributes)?,
        _ => copy_one(from, to, false, &found, same_attributes(&found))?,
    }
    if found.kind != FileKind::Symlink {
        fs::set_times(to, found.accessed, found.modified)?;
    }
    remove(from)
}

/// Moves `from` to `to`, in place of whatever is there.
pub fn displace(from: &str, to: &str) -> Result<()> {
    make_way(from, to)?;
    relocate(from, to)
}

/// Removes what is at `to`, unless that would take `from` with it.
pub fn make_way(from: &str, to: &str) -> Result<()> {
    let Some(found) = fs::symlink_metadata(to)? else { return Ok(()) };
    let holds_source = match found.kind {
        FileKind::Symlink => path::normalize(from) == path::normalize(to),
        _ => is_within(to, from)?,
    };
    ensure!(!holds_source, "cannot replace {to}: that would remove {from}");
    remove(to)
}
