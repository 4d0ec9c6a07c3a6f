//! Reads a repository's objects as they are asked for. Nothing is checked out, so no attribute,
//! filter or submodule has any effect, and no link is made on this machine.
//!
//! A file is kept as `files/ID/MODE/NAME`, once for all the commits that have it.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Stdio};
use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use saltern_core::lock;

use super::access::cannot_run;
use super::mirror::git_in;
use crate::roots::{Stamp, is_plain};

/// The most folders, and the most links, that are remembered.
const REMEMBERED: usize = 20_000;
const MAX_LINK_BYTES: u64 = 4096;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Folder,
    File { mode: u32 },
    Link,
}

#[derive(Clone)]
pub(super) struct Object {
    pub kind: Kind,
    pub id: Arc<str>,
}

pub(super) type Folder = BTreeMap<String, Object>;

pub(super) struct Objects {
    mirror: PathBuf,
    reader: Mutex<Option<Reader>>,
    folders: Mutex<HashMap<Arc<str>, Arc<Folder>>>,
    links: Mutex<HashMap<Arc<str>, Arc<str>>>,
}

/// A `git cat-file --batch`.
struct Reader {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Drop for Reader {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

/// Is given an object's full id and its content.
type Consumer<'a, T> = &'a mut dyn FnMut(&str, &mut dyn Read) -> io::Result<T>;

impl Reader {
    fn read<T>(&mut self, name: &str, consume: Consumer<T>) -> io::Result<Option<T>> {
        self.child
            .stdin
            .as_ref()
            .expect("it is piped")
            .write_all(format!("{name}\n").as_bytes())?;
        let mut header = String::new();
        self.output.read_line(&mut header)?;
        let (id, size) = match Vec::from_iter(header.split_whitespace())[..] {
            [id, _, size] => (id, size.parse().map_err(io::Error::other)?),
            [_, "missing" | "ambiguous"] => return Ok(None),
            _ => return Err(io::Error::other("git has stopped")),
        };
        let mut content = (&mut self.output).take(size);
        let result = consume(id, &mut content)?;
        io::copy(&mut content, &mut io::sink())?;
        // Without this line end, the content was cut short.
        self.output.read_exact(&mut [0])?;
        Ok(Some(result))
    }
}

impl Objects {
    pub fn new(mirror: PathBuf) -> Self {
        Self {
            mirror,
            reader: Mutex::default(),
            folders: Mutex::default(),
            links: Mutex::default(),
        }
    }

    /// Lets go of packs that git may have deleted, unless a file is being read.
    pub fn renew(&self) {
        if let Ok(mut reader) = self.reader.try_lock() {
            reader.take();
        }
    }

    /// `name` is hexadecimal, with at most a suffix of ours.
    fn read<T>(&self, name: &str, consume: Consumer<T>) -> io::Result<Option<T>> {
        let mut slot = lock(&self.reader);
        let mut reader = match slot
            .take()
            .and_then(|mut it| matches!(it.child.try_wait(), Ok(None)).then_some(it))
        {
            Some(reader) => reader,
            None => {
                let mut git = git_in(&self.mirror);
                git.args(["cat-file", "--batch"]).stdin(Stdio::piped()).stderr(Stdio::null());
                let mut child = git.stdout(Stdio::piped()).spawn().map_err(cannot_run)?;
                Reader { output: BufReader::new(child.stdout.take().expect("it is piped")), child }
            }
        };
        let result = reader.read(name, consume)?;
        *slot = Some(reader);
        Ok(result)
    }

    fn require<T>(&self, name: &str, consume: Consumer<T>) -> io::Result<T> {
        self.read(name, consume)?.ok_or_else(|| io::Error::other(format!("it lacks {name}")))
    }

    /// The commit whose id starts with `start`, if that is enough of an id.
    pub fn commit(&self, start: &str) -> io::Result<Option<String>> {
        if !is_commit_id(start) {
            return Ok(None);
        }
        let found = self.read(&format!("{start}^{{commit}}"), &mut |id, _| Ok(id.to_owned()))?;
        // Git would also take a tag of that name.
        Ok(found.filter(|id| id.starts_with(&start.to_lowercase())))
    }

    /// The entries of a tree, or of a commit's.
    pub fn folder(&self, id: &Arc<str>) -> io::Result<Arc<Folder>> {
        remember(&self.folders, id, || {
            self.require(&format!("{id}^{{tree}}"), &mut |id, content| {
                let mut bytes = Vec::new();
                content.read_to_end(&mut bytes)?;
                let folder = parse_tree(&bytes, id.len() / 2);
                folder.map(Arc::new).ok_or_else(|| io::Error::other(format!("{id} is damaged")))
            })
        })
    }

    pub fn link_target(&self, id: &Arc<str>) -> io::Result<Arc<str>> {
        remember(&self.links, id, || {
            self.require(id, &mut |_, content| {
                let mut bytes = Vec::new();
                content.take(MAX_LINK_BYTES).read_to_end(&mut bytes)?;
                Ok(String::from_utf8_lossy(&bytes).into())
            })
        })
    }

    /// A file on this machine with that content, mode and name.
    pub fn file(&self, id: &str, mode: u32, name: &str) -> io::Result<(PathBuf, Stamp)> {
        let folder = self.mirror.join(format!("files/{id}/{mode:o}"));
        let path = folder.join(name);
        if let Ok(facts) = path.metadata() {
            return Ok((path, Stamp::from(&facts)));
        }
        fs::create_dir_all(&folder)?;
        let mut file = tempfile::NamedTempFile::new_in(&folder)?;
        self.require(id, &mut |_, content| io::copy(content, file.as_file_mut()))?;
        file.as_file().set_permissions(Permissions::from_mode(mode))?;
        // After a power cut, half a file would be served for ever.
        file.as_file().sync_data()?;
        match file.persist_noclobber(&path) {
            Err(lost) if lost.error.kind() != io::ErrorKind::AlreadyExists => Err(lost.error),
            _ => path.metadata().map(|facts| (path.clone(), Stamp::from(&facts))),
        }
    }

    /// The ids of the files that are kept.
    pub fn stored(&self) -> io::Result<Vec<String>> {
        let folder = self.mirror.join("files");
        fs::create_dir_all(&folder)?;
        folder.read_dir()?.map(|entry| Ok(entry?.file_name().to_string_lossy().into())).collect()
    }

    pub fn remove(&self, id: &str) -> io::Result<()> {
        fs::remove_dir_all(self.mirror.join("files").join(id))
    }
}

fn is_commit_id(text: &str) -> bool {
    (7..=64).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn remember<T: Clone>(
    memory: &Mutex<HashMap<Arc<str>, T>>,
    id: &Arc<str>,
    read: impl FnOnce() -> io::Result<T>,
) -> io::Result<T> {
    if let Some(known) = lock(memory).get(id) {
        return Ok(known.clone());
    }
    let (value, mut memory) = (read()?, lock(memory));
    if memory.len() >= REMEMBERED {
        memory.clear();
    }
    memory.insert(id.clone(), value.clone());
    Ok(value)
}

/// It leaves out submodules, and names that no URL could have or that git would not check out.
fn parse_tree(mut bytes: &[u8], id_length: usize) -> Option<Folder> {
    let mut folder = Folder::new();
    while !bytes.is_empty() {
        let (label, rest) = bytes.split_at(bytes.iter().position(|&byte| byte == 0)?);
        let (id, rest) = rest[1..].split_at_checked(id_length)?;
        bytes = rest;
        let Ok(label) = str::from_utf8(label) else { continue };
        let (mode, name) = label.split_once(' ')?;
        let mode = u32::from_str_radix(mode, 8).ok()?;
        let kind = match mode >> 12 {
            0o04 => Kind::Folder,
            0o10 => Kind::File { mode: if mode & 0o100 == 0 { 0o644 } else { 0o755 } },
            0o12 => Kind::Link,
            _ => continue,
        };
        if is_plain(name) && !name.contains('/') && !name.eq_ignore_ascii_case(".git") {
            folder.insert(name.into(), Object { kind, id: hex::encode(id).into() });
        }
    }
    Some(folder)
}
