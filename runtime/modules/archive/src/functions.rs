//! The functions that need no program.

use std::io::{self, BufReader, Cursor};

use salt::fs::{self, Attributes, FileKind};
use salt::prelude::*;
use salt::system;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, ZipWriter};

use crate::archive::{Archive, Format, Member};
use crate::decompress::BUFFER_BYTES;
use crate::listing::Listing;
use crate::origin::Origin;
use crate::programs::{NoTemplate, Unzipping};
use crate::sources;
use crate::write;

/// A new zip is put together in memory.
const MAX_ZIPPED_BYTES: u64 = 128 << 20;

#[derive(Arguments)]
pub struct Fetching {
    /// The environment of a `salt://` URL.
    saltenv: Option<String>,
    /// The hash that the archive must have, or the URL of a list of hashes.
    source_hash: Option<String>,
    /// Downloads again only if the server's ETag has changed.
    use_etag: bool,
}

impl Fetching {
    fn origin(&self, url: &str) -> Result<Origin> {
        Origin::new(url, self.source_hash.as_deref(), None, self.saltenv.as_deref(), self.use_etag)
    }
}

fn members(origin: &Origin, format: Format, clean: bool) -> Result<Vec<Member>> {
    let copy = origin.fetch()?;
    let members = Archive { path: &copy, format, password: None }.members();
    if clean {
        origin.discard(&copy)?;
    }
    members.context(format_args!("Unable to list contents of {}", origin.source))
}

/// The sorted names in a tar or a zip.
#[salt::function]
pub fn list(
    /// The archive's URL or path.
    name: String,
    /// The default comes from the file name.
    archive_format: Option<Format>,
    /// Not used: the archive itself tells how it is compressed.
    _options: Option<String>,
    /// How many leading directories to take from each name.
    strip_components: Option<usize>,
    /// Removes the cached copy afterwards.
    clean: bool,
    /// Gives directories, files and links apart, and those at the top.
    verbose: bool,
    fetching: Fetching,
) -> Result<Value> {
    let origin = fetching.origin(&name)?;
    let format = (archive_format.or_else(|| Format::guess(origin.source.file_name())))
        .context("Unable to guess archive format, please pass an 'archive_format' argument.")?;
    let members = members(&origin, format, clean)?;
    let listing = Listing::new(&members, format, strip_components.unwrap_or(0));
    Ok(if verbose { listing.verbose().into() } else { listing.names().into_iter().collect() })
}

/// Whether a zip needs a password.
#[salt::function]
pub fn is_encrypted(
    /// The archive's URL or path.
    name: String,
    /// Removes the cached copy afterwards.
    clean: bool,
    fetching: Fetching,
) -> Result<bool> {
    let members = members(&fetching.origin(&name)?, Format::Zip, clean)?;
    Ok(members.iter().any(|member| member.is_encrypted))
}

/// Extracts a zip, unless a member would land outside `dest`, and gives the members' names.
#[salt::function]
pub fn unzip(
    unzipping: Unzipping,
    /// Gives members the modes that the zip holds.
    #[default(true)]
    extract_perms: bool,
) -> Result<Vec<String>> {
    ensure!(unzipping.runas.is_none(), "'runas' is not supported\nhint: use archive.cmd_unzip");
    let archive = unzipping.archive();
    let (plan, mut options) = (archive.check_content())
        .and_then(|()| unzipping.checked_plan())
        .context(format_args!("Cannot extract {}", archive.path))?;
    options.drops_modes = !extract_perms;
    write::extract(&archive, &plan, &options, Attributes::KEEP)?;
    let names = plan.placed.into_iter().map(|item| item.member.name);
    Ok(unzipping.trim_output.cut_and_say_so(names.collect()))
}

/// Makes a zip, and gives the members' names. A link is stored as a link.
#[salt::function]
pub fn make_zip(
    /// The archive.
    zip_file: String,
    /// The files and directories to add, as a list or with commas. They may have wildcards.
    sources: Value,
    /// Not supported.
    _template: NoTemplate,
    /// The directory that names are relative to.
    cwd: Option<String>,
    /// Not supported: see `archive.cmd_zip`.
    runas: Option<String>,
    /// Not used: ZIP64 is written where it is needed.
    _zip64: bool,
) -> Result<Vec<String>> {
    ensure!(runas.is_none(), "'runas' is not supported\nhint: use archive.cmd_zip");
    let sources = sources::expand(&sources, cwd.as_deref())?;
    ensure!(
        cwd.is_some() || sources.iter().all(|source| source.starts_with('/')),
        "Relative paths require the 'cwd' parameter"
    );
    let cwd = cwd.as_deref().unwrap_or("/");
    ensure!(cwd.starts_with('/'), "cwd must be absolute");
    let mut files = walk(&sources, cwd)?;
    files.retain(|(path, _)| *path != zip_file);

    ensure!(
        files.iter().map(|(_, found)| found.size).sum::<u64>() <= MAX_ZIPPED_BYTES,
        "the sources are larger than {} MiB\nhint: use archive.cmd_zip",
        MAX_ZIPPED_BYTES >> 20
    );

    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    let mut names = Vec::new();
    for (path, found) in files {
        let below_cwd = path.strip_prefix(&fs::join(cwd, "")).unwrap_or(&path);
        let mut name = below_cwd.trim_matches('/').to_owned();
        let options = SimpleFileOptions::default()
            .compression_method(CompressionMethod::Deflated)
            .unix_permissions(found.mode)
            .last_modified_time(zip_time(found.modified).unwrap_or_default());
        match found.kind {
            FileKind::Directory if name.is_empty() => continue,
            FileKind::Directory => {
                name.push('/');
                writer.add_directory(&name, options)?;
            }
            FileKind::Symlink => writer.add_symlink(&name, fs::read_link(&path)?, options)?,
            _ => {
                writer.start_file(&name, options)?;
                io::copy(
                    &mut BufReader::with_capacity(BUFFER_BYTES, fs::open(&path)?),
                    &mut writer,
                )?;
            }
        }
        names.push(name);
    }
    fs::write(&zip_file, writer.finish()?.into_inner())?;
    Ok(names)
}

/// The sources and all below them, each directory before what it holds.
fn walk(sources: &[String], cwd: &str) -> Result<Vec<(String, fs::Metadata)>> {
    let mut pending: Vec<_> = sources.iter().rev().map(|source| fs::join(cwd, source)).collect();
    let mut files = Vec::new();
    while let Some(path) = pending.pop() {
        let found = fs::symlink_metadata(&path)?.context(format_args!("{path} does not exist"))?;
        if found.kind == FileKind::Directory {
            let entries = fs::list_directory(&path)?;
            pending.extend(entries.iter().rev().map(|entry| fs::join(&path, &entry.name)));
        }
        files.push((path, found));
    }
    Ok(files)
}

/// None for a time that a zip cannot hold.
fn zip_time(time: f64) -> Option<DateTime> {
    let text = system::format_local_time(time, "%Y %m %d %H %M %S").ok()?;
    let (year, rest) = text.split_once(' ')?;
    let rest: Vec<u8> = rest.split(' ').flat_map(str::parse).collect();
    let [month, day, hour, minute, second] = rest[..] else { return None };
    DateTime::from_date_and_time(year.parse().ok()?, month, day, hour, minute, second).ok()
}
