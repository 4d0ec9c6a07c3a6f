//! The config files in which the schedule and the beacons are saved, as Salt saves them.

use std::path::{Path, PathBuf};

use saltern_core::config::{Role, read_files};
use saltern_core::{CallError, Config};
use saltern_value::{Map, map};
use saltern_yaml::Flow;

use super::{Kind, entries};

pub(super) fn path(config: &Config, kind: Kind) -> PathBuf {
    let folder = match config.role() {
        Role::Proxy => Path::new("proxy.d").join(config.id()),
        _ => config
            .text("default_include")
            .and_then(|pattern| Path::new(pattern).parent())
            .unwrap_or(Path::new("minion.d"))
            .into(),
    };
    let name = if kind == Kind::Schedule { "_schedule.conf" } else { "beacons.conf" };
    config.config_dir().join(folder).join(name)
}

/// What a minion would find in its config if it started now.
pub(super) fn read(config: &Config, kind: Kind) -> Result<Map, CallError> {
    if config.role() == Role::Proxy {
        let overrides = map! { "id" => config.id() };
        return Ok(entries(
            Config::load(Role::Proxy, Some(config.config_dir()), overrides)?.get(kind.key()),
        ));
    }
    let main = Path::new(config.text("conf_file").unwrap_or_default());
    Ok(entries(&read_files(main, "minion.d/*.conf")?.0[kind.key()]))
}

/// Only its user may read a new file, since a job's arguments may be secrets.
pub(super) fn save(config: &Config, kind: Kind, own: &Map) -> Result<(), CallError> {
    let text = saltern_yaml::dump(&map! { kind.key() => own.clone() }.into(), Flow::Block.into());
    let file = path(config, kind);
    (file.parent().map_or(Ok(()), std::fs::create_dir_all))
        .and_then(|()| saltern_engine::replace_file(&file, text.as_bytes(), 0o600))
        .map_err(|error| CallError::failed(format!("cannot write {}: {error}", file.display())))
}

/// An included file's key replaces the main file's, so an edit there would do nothing.
pub(super) fn warn_if_hidden(config: &Config, kind: Kind) {
    let (key, saved) = (kind.key(), path(config, kind));
    let main = config.text("conf_file").unwrap_or_default();
    if config.origins(key).len() > 1 && saved.exists() {
        let given =
            std::fs::read_to_string(main).ok().and_then(|text| saltern_yaml::load(&text).ok());
        let given = entries(&given.unwrap_or_default()[key]);
        for (name, _) in
            given.iter().filter(|(name, entry)| config.get(key)[&*name.to_string()] != **entry)
        {
            tracing::warn!(
                "'{name}' under `{key}` in {main} has no effect: {} replaces that key",
                saved.display()
            );
        }
    }
}
