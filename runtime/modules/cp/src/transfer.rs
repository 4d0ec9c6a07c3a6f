//! Files that a stock master's `salt-cp` sends in jobs, and files that go to the master.

use std::io::Read;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::read::MultiGzDecoder;
use salt::fs::{self, Attributes, FileKind};
use salt::prelude::*;
use salt::{glob, job};

const PIECE_BYTES: u64 = 1 << 20;
/// The most that one compressed chunk may hold.
const MAX_CHUNK_BYTES: u64 = 64 << 20;

fn bytes(value: Value) -> Vec<u8> {
    match value {
        Value::Bytes(bytes) => bytes,
        text => text.to_string().into(),
    }
}

fn failure(value: impl Into<Value>) -> Reply {
    Reply::new(value).with_retcode(1)
}

/// For stock Salt's `salt-cp`: writes whole files, and says of each path whether it was written.
#[salt::function]
pub fn recv(
    /// Each file's content, by its path on the master.
    files: Map,
    /// A folder, or the path of the one file.
    dest: String,
) -> Result<Reply> {
    let is_folder = fs::is_directory(&dest)?;
    if !is_folder && (dest.ends_with('/') || !fs::is_directory(fs::parent(&dest).unwrap_or("/"))?) {
        return Ok(failure("Destination unavailable"));
    }
    ensure!(
        is_folder || files.len() < 2,
        "{dest} is not a folder, so it cannot take several files"
    );
    let mut written = Map::new();
    for (path, content) in files {
        let path = path.to_string();
        let name = path.rsplit('/').next().unwrap_or_default();
        let path = if is_folder { fs::join(&dest, name) } else { dest.clone() };
        let outcome = fs::write(&path, bytes(content));
        written.insert(path, outcome.inspect_err(|error| salt::log!(Error, "{error}")).is_ok());
    }
    Ok(if written.values().all(Value::is_truthy) { Reply::new(written) } else { failure(written) })
}

/// For stock Salt's `salt-cp --chunked`: writes part of a file, or makes a folder.
#[salt::function]
pub fn recv_chunked(
    /// The file or folder. Missing folders above it are made.
    dest: String,
    /// The part, in base 64; or `None` for a folder.
    chunk: Value,
    /// Adds to the file, and does not replace it.
    append: bool,
    /// The part was packed with gzip.
    #[default(true)]
    compressed: bool,
    /// The mode of a file that is replaced, as the number that `stat` gives.
    mode: Option<u32>,
) -> Result<Reply> {
    let write = || {
        if chunk.is_null() {
            ensure!(!fs::is_file(&dest)?, "Path exists and is a file");
            return fs::create_directories(&dest, Attributes::KEEP);
        }
        let mut part = STANDARD.decode(bytes(chunk)).context("the chunk is not base 64")?;
        if compressed {
            let packed = std::mem::take(&mut part);
            let mut unpacker = MultiGzDecoder::new(&packed[..]).take(MAX_CHUNK_BYTES + 1);
            unpacker.read_to_end(&mut part).context("cannot unpack the chunk")?;
            ensure!(part.len() as u64 <= MAX_CHUNK_BYTES, "the chunk holds more than 64 MiB");
        }
        if append {
            return fs::append(&dest, part);
        }
        fs::create_directories(fs::parent(&dest).unwrap_or("/"), Attributes::KEEP)?;
        fs::write_with(&dest, part, mode.map_or(Attributes::KEEP, Attributes::mode))
    };
    Ok(write().map_or_else(|error| failure(error.message), |()| Reply::new(true)))
}

/// Sends a file to the master, which keeps it in `minions/ID/files` of its cache if `file_recv` is on.
#[salt::function]
pub fn push(
    /// The file's absolute path.
    path: String,
    /// Names it by this path on the master, even if that is a link here.
    keep_symlinks: bool,
    /// The path to give it on the master.
    upload_path: Option<String>,
    /// Removes the file once it is sent.
    remove_source: bool,
) -> Reply {
    conclude(|| {
        check_absolute(&path)?;
        let path = if keep_symlinks { path } else { fs::real_path(&path)? };
        send(&path, upload_path.as_deref().filter(|name| !name.is_empty()).unwrap_or(&path))?;
        if remove_source { fs::remove(&path) } else { Ok(()) }
    })
}

/// Sends the files below a folder to the master, as `cp.push` does.
#[salt::function]
pub fn push_dir(
    /// The folder's absolute path.
    path: String,
    /// Sends only the files whose names match this.
    glob: Option<String>,
    /// The path to give the folder on the master.
    upload_path: Option<String>,
) -> Reply {
    conclude(|| {
        check_absolute(&path)?;
        let path = fs::real_path(&path)?;
        let target = upload_path.as_deref().filter(|name| !name.is_empty()).unwrap_or(&path);
        if fs::is_file(&path)? {
            return send(&path, target);
        }
        let mut files = files_below(&path)?;
        let admits = |name: &str| glob.as_ref().is_none_or(|pattern| glob::matches(pattern, name));
        files.retain(|file| admits(file.rsplit('/').next().unwrap_or(file)));
        ensure!(!files.is_empty(), "{path} has no files to push");
        files.iter().try_for_each(|file| send(&fs::join(&path, file), &fs::join(target, file)))
    })
}

/// The paths from `folder` of the regular files below it. A link to a folder is not followed.
pub fn files_below(folder: &str) -> Result<Vec<String>> {
    let (mut files, mut folders) = (Vec::new(), vec![String::new()]);
    while let Some(below) = folders.pop() {
        for entry in fs::list_directory(&fs::join(folder, &below))? {
            let path = format!("{below}{}", entry.name);
            if entry.kind == FileKind::Directory {
                folders.push(path + "/");
            } else if fs::is_file(&fs::join(folder, &path))? {
                files.push(path);
            }
        }
    }
    files.sort();
    Ok(files)
}

/// Salt's answer is `True` or `False`, so the reason goes to the log.
fn conclude(work: impl FnOnce() -> Result<()>) -> Reply {
    let outcome = work().inspect_err(|error| salt::log!(Error, "cp.push failed: {error}"));
    outcome.map_or(failure(false), |()| Reply::new(true))
}

fn check_absolute(path: &str) -> Result<()> {
    ensure!(path.starts_with('/') && !path.contains("../"), "{path} is not an absolute path");
    Ok(())
}

fn send(path: &str, name: &str) -> Result<()> {
    let found = fs::metadata(path)?.filter(|found| found.kind == FileKind::File);
    let size = found.context(format_args!("{path} is not a file"))?.size;
    ensure!(!name.split('/').any(|part| part == ".."), "{name} has `..` in it");
    let (mut reader, mut offset) = (fs::open(path)?, 0);
    loop {
        let mut piece = Vec::new();
        let length = (&mut reader).take(PIECE_BYTES).read_to_end(&mut piece).context(path)? as u64;
        // What the file held in the end is its size, whatever it was at first.
        let is_last = length < PIECE_BYTES;
        let size = if is_last { offset + length } else { size.max(offset + length) };
        let arguments = [name.into(), offset.into(), size.into(), Value::Bytes(piece)];
        ensure!(
            job::call("cp.push_piece", arguments)?.is_truthy(),
            "the master refused {path}\n\
             hint: its config needs `file_recv: true`, and `file_recv_max_size` may be too low"
        );
        if is_last {
            return Ok(());
        }
        offset += length;
    }
}
