//! Salt's own file commands, with the replies that its master gives.

use std::io::Write;
use std::sync::Arc;

use flate2::Compression;
use flate2::write::GzEncoder;
use foldhash::HashSet;
use saltern_core::CallError;
use saltern_engine::roots::protocol::{Key, MAX_CONTENT_BYTES, as_number};
use saltern_engine::roots::{self, Listing, OnDisk, Stamp};
use saltern_value::{Map, Value, map};

use super::visits::Visits;
use super::{FileServer, View, contents};

const DEFAULT_PIECE_BYTES: u64 = 1 << 20;

#[derive(Clone, Copy)]
pub(super) enum Command {
    Environments,
    Files,
    Folders,
    EmptyFolders,
    Links,
    Hash,
    HashAndStat,
    Find,
    Serve,
}

impl Command {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "_file_envs" => Self::Environments,
            "_file_list" => Self::Files,
            "_dir_list" => Self::Folders,
            "_file_list_emptydirs" => Self::EmptyFolders,
            "_symlink_list" => Self::Links,
            "_file_hash" => Self::Hash,
            "_file_hash_and_stat" => Self::HashAndStat,
            "_file_find" => Self::Find,
            "_serve_file" => Self::Serve,
            _ => return None,
        })
    }

    /// A stock minion takes a refusal for an empty listing or for the end of a file, so it is given
    /// an answer that makes it fail.
    pub fn answer(self, server: &FileServer, id: &str, fields: &Map) -> Result<Value, CallError> {
        self.attempt(server, id, fields).or_else(|error| {
            tracing::warn!("A file request of {id} has failed: {error}");
            Ok(match self {
                _ if is_from_saltern(fields) => return Err(error),
                Self::Serve => broken_piece(fields).into(),
                // Anything but empty text has it go on to fetch the file.
                Self::Hash => Map::new().into(),
                _ => Value::Null,
            })
        })
    }

    fn attempt(self, server: &FileServer, id: &str, fields: &Map) -> Result<Value, CallError> {
        let generation = match fields.get("generation") {
            Some(name) => server.generations.named(name)?,
            None => server.visits.generation(&server.generations, id)?,
        };
        let request = Request { view: server.view(id, generation), visits: &server.visits, fields };
        let paths_of = |are_folders: bool| -> Result<Value, CallError> {
            let listing = request.listing()?;
            let entries = listing.iter().filter(|(_, entry)| entry.is_folder == are_folders);
            Ok(entries.map(|(path, _)| path).collect())
        };
        Ok(match self {
            Self::Environments => {
                let mut names = request.view.generation.folders.environments()?;
                // The packages are there whatever `file_roots` says.
                names.push("base".into());
                names.sort();
                names.dedup();
                names.into()
            }
            Self::Files => paths_of(false)?,
            Self::Folders => paths_of(true)?,
            Self::EmptyFolders => {
                let listing = request.listing()?;
                let parents = HashSet::from_iter(listing.keys().map(|path| roots::split(path).0));
                let folders = listing.iter().filter(|(_, entry)| entry.is_folder);
                folders
                    .map(|(path, _)| path.as_str())
                    .filter(|path| !parents.contains(path))
                    .collect()
            }
            Self::Links => {
                let listing = request.listing()?;
                let links = listing.iter().filter_map(|(path, it)| Some((path, it.link.as_ref()?)));
                Map::from_iter(links).into()
            }
            Self::Hash => request.hash_and_stat()?.0,
            Self::HashAndStat => <[Value; 2]>::from(request.hash_and_stat()?).into(),
            Self::Find => match request.find()? {
                Some((_, found)) => {
                    let (url, stat) = (format!("salt://{}", found.path), stat(found.stamp));
                    map! { "path" => url, "rel" => found.path, "stat" => stat, "back" => "roots" }
                        .into()
                }
                None => map! { "path" => "", "rel" => "" }.into(),
            },
            Self::Serve => request.serve()?.into(),
        })
    }
}

struct Request<'a> {
    view: View<'a>,
    visits: &'a Visits,
    fields: &'a Map,
}

impl Request<'_> {
    fn saltenv(&self) -> String {
        self.fields.get("saltenv").map_or("base".into(), Value::to_string)
    }

    fn listing(&self) -> Result<Arc<Listing>, CallError> {
        let saltenv = self.saltenv();
        match self.fields["prefix"].as_str().unwrap_or_default().trim_matches('/') {
            "" => self.visits.whole_listing(&self.view, &saltenv),
            prefix => Ok(self.view.folders(&saltenv).starting_with(&saltenv, prefix)?.into()),
        }
    }

    /// A path may end in `?saltenv=NAME`, unless it starts with a bar.
    fn key(&self) -> Option<Key> {
        let text = self.fields["path"].as_str()?;
        let (path, options) = match text.strip_prefix('|') {
            Some(path) => (path, ""),
            None => text.split_once('?').unwrap_or((text, "")),
        };
        let named = options.rsplit('&').find_map(|option| option.strip_prefix("saltenv="));
        let path = roots::normalize(path).filter(|_| !path.split('/').any(|name| name == ".."))?;
        Some((named.map_or_else(|| self.saltenv(), String::from), path))
    }

    fn find(&self) -> Result<Option<(Key, OnDisk)>, CallError> {
        let Some((saltenv, path)) = self.key() else { return Ok(None) };
        let folders = self.view.folders(&saltenv);
        let Some(found) = self.view.find(&(saltenv.clone(), path.clone()))? else {
            return Ok(None);
        };
        // The minion tries `a.sls` first, and a package's must not hide the user's `a/init.sls`.
        if let Some(stem) = path.strip_suffix(".sls")
            && found.package.is_some()
            && !is_from_saltern(self.fields)
            && let Some(init) = folders.find(&saltenv, &format!("{stem}/init.sls"))?
            && init.package.is_none()
        {
            return Ok(None);
        }
        Ok(Some(((saltenv, path), found)))
    }

    fn hash_and_stat(&self) -> Result<(Value, Value), CallError> {
        let Some((_, found)) = self.find()? else { return Ok(("".into(), Value::Null)) };
        let name = self.view.config.text("hash_type").unwrap_or("sha256");
        let (hash, stamp) =
            self.view.contents.hash(&found, name.parse().map_err(CallError::failed)?)?;
        Ok((map! { "hash_type" => name, "hsum" => hash }.into(), stat(stamp)))
    }

    fn serve(&self) -> Result<Map, CallError> {
        let Some(offset) = as_number::<u64>(&self.fields["loc"]) else {
            return Ok(map! { "data" => "", "dest" => "" });
        };
        let Some((key, found)) = self.find()? else {
            let is_cut_short = offset > 0 && !is_from_saltern(self.fields);
            return Ok(if is_cut_short {
                self.break_off()
            } else {
                map! { "data" => "", "dest" => "" }
            });
        };
        let lengths = [&self.fields["length"], self.view.config.get("file_buffer_size")];
        let length = lengths.into_iter().find_map(as_number).unwrap_or(DEFAULT_PIECE_BYTES);
        let (mut data, stamp) =
            contents::piece(&found, offset, length.clamp(1, MAX_CONTENT_BYTES))?;
        if !is_from_saltern(self.fields) {
            match self.visits.first_version(self.view.id, key, offset, stamp) {
                first if first == stamp => {}
                first if offset >= first.size => data.clear(),
                _ => return Ok(self.break_off()),
            }
        }
        let mut reply = map! { "dest" => found.path };
        if let Some(level @ 1..) =
            as_number::<u32>(&self.fields["gzip"]).filter(|_| !data.is_empty())
        {
            let mut packer = GzEncoder::new(Vec::new(), Compression::new(level.min(9)));
            data = packer
                .write_all(&data)
                .and_then(|()| packer.finish())
                .map_err(CallError::failed)?;
            reply.insert("gzip", level);
        }
        reply.insert("data", Value::Bytes(data));
        Ok(reply)
    }

    fn break_off(&self) -> Map {
        let path = &self.fields["path"];
        tracing::warn!("salt://{path} changed while {} was fetching it", self.view.id);
        broken_piece(self.fields)
    }
}

/// Such a minion checks the hash of what it has fetched.
fn is_from_saltern(fields: &Map) -> bool {
    fields.contains_key("length")
}

/// A stock minion checks no hash. A piece that it cannot unpack is the one answer that makes it
/// fail, with nothing put in its cache.
fn broken_piece(fields: &Map) -> Map {
    map! { "data" => "broken off", "dest" => &fields["path"], "gzip" => 1 }
}

/// As Python's `os.stat_result`. Minions read only the mode and the size, and are told no more.
fn stat(stamp: Stamp) -> Value {
    let (mode, size) = (u64::from(stamp.mode), stamp.size);
    [mode, 0, 0, 1, 0, 0, size, 0, 0, 0].into()
}
