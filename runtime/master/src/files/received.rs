//! Takes what minions send with `cp.push`, each into its own `CACHEDIR/minions/ID/files`.

use std::fs::{self, File};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use saltern_core::Config;
use saltern_core::digest::Algorithm;
use saltern_core::disk::create_private;
use saltern_engine::roots::is_plain;
use saltern_engine::roots::protocol::{as_bytes, as_number};
use saltern_value::{Map, Value};

use super::is_name;

const DEFAULT_MAX_MEBIBYTES: f64 = 100.0;
/// A piece of any other length is the last, though files in `/sys` announce more than they hold.
const PIECES_ARE_MULTIPLES_OF: usize = 4096;

/// Salt's answer is only whether the piece was stored.
pub(super) fn receive(config: &Config, id: &str, fields: &Map) -> bool {
    let stored = store(config, id, fields);
    stored.inspect_err(|error| tracing::warn!("A file from {id} is refused: {error:#}")).is_ok()
}

fn store(config: &Config, id: &str, fields: &Map) -> Result<()> {
    ensure!(config.flag("file_recv"), "`file_recv` is off");
    let names = fields["path"].as_list().unwrap_or_default().iter().map(Value::as_str);
    let path = names.collect::<Option<Vec<_>>>().unwrap_or_default().join("/");
    ensure!(is_name(id) && is_plain(&path), "{path:?} is not a path below its folder");
    let offset: u64 = as_number(&fields["loc"]).context("it has no offset")?;
    let piece = as_bytes(&fields["data"]).context("it has no content")?;
    let (end, size) = (offset + piece.len() as u64, as_number(&fields["size"]).unwrap_or(0));
    let limit = config.get("file_recv_max_size").as_float().unwrap_or(DEFAULT_MAX_MEBIBYTES);

    let own = config.cache_dir().join("minions").join(id);
    let whole = own.join("files").join(&path);
    let draft = own.join("incoming").join(Algorithm::Sha256.hex(path.as_bytes()));
    let is_too_large = end.max(size) as f64 > limit * f64::from(1 << 20);
    if is_too_large && draft.exists() {
        fs::remove_file(&draft)?;
    }
    ensure!(!is_too_large, "{path:?} is larger than `file_recv_max_size`, {limit} MiB");

    // A file that has outgrown its announced size is already in place.
    let is_draft = offset == 0 || draft.exists();
    if offset == 0 {
        create_folder_of(&draft)?;
    }
    let mut options = File::options();
    options.write(true).create(offset == 0).truncate(offset == 0).mode(0o600);
    let file = options.open(if is_draft { &draft } else { &whole })?;
    let length = file.metadata()?.len();
    // A minion sends a piece again if the answer was lost.
    ensure!(length == offset || length == end, "a piece of {path:?} is out of order");
    file.write_all_at(piece, offset)?;
    if is_draft && (end >= size || piece.is_empty() || piece.len() % PIECES_ARE_MULTIPLES_OF != 0) {
        let placed = file
            .sync_data()
            .and_then(|()| create_folder_of(&whole))
            .and_then(|()| fs::rename(&draft, &whole));
        placed
            .inspect_err(|_| drop(fs::remove_file(&draft)))
            .with_context(|| format!("{path:?}"))?;
    }
    Ok(())
}

fn create_folder_of(file: &Path) -> std::io::Result<()> {
    create_private(file.parent().unwrap_or(file))
}
