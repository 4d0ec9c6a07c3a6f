//! The cache that Salt's master left. Minions that stay up while the master is swapped do not
//! send their grains and mine again, and would drop out of every target that needs them.

use std::fs;
use std::path::Path;

use saltern_core::{CallError, Config, ErrorKind};
use saltern_value::Value;
use saltern_wire::codec;

use super::{Kind, Minions};

pub(super) fn import(config: &Config, minions: &Minions) -> Result<(), CallError> {
    let names = |folder: &str| {
        let entries = fs::read_dir(config.cache_dir().join(folder)).into_iter().flatten().flatten();
        entries.filter_map(|entry| Some((entry.file_name().into_string().ok()?, entry.path())))
    };
    let keep = |id: &str, kind, data: &Value| {
        match data.as_map().map(|data| minions.replace(id, kind, data)) {
            Some(Err(error)) if error.kind != ErrorKind::InvalidArguments => return Err(error),
            Some(Err(too_large)) => tracing::warn!("{too_large}"),
            _ => {}
        }
        Ok(())
    };
    // Salt 3007 and earlier have a folder for each minion.
    for (id, folder) in names("minions") {
        let data = read(&folder.join("data.p"));
        keep(&id, Kind::Grains, &data["grains"])?;
        keep(&id, Kind::Pillar, &data["pillar"])?;
        keep(&id, Kind::Mine, &read(&folder.join("mine.p")))?;
    }
    for kind in Kind::ALL {
        for (name, file) in names(kind.name()) {
            // `ID:PILLARENV.p` is no minion's own pillar.
            if let Some(id) = name.strip_suffix(".p").filter(|id| !id.contains(':')) {
                keep(id, kind, &read(&file))?;
            }
        }
    }
    Ok(())
}

/// It is only a cache, so a file that cannot be read counts as absent.
fn read(file: &Path) -> Value {
    fs::read(file).ok().and_then(|bytes| codec::decode(&bytes).ok()).unwrap_or_default()
}
