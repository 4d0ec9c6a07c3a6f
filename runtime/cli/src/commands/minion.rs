//! `salt-minion`.

use std::ffi::OsString;
use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::ExitCode;

use saltern_core::config::{Config, Role};
use saltern_core::disk::{Draft, folder_of};
use saltern_minion::Daemon;

use super::daemon;
use crate::wiring;

pub fn main(arguments: Vec<OsString>) -> ExitCode {
    daemon::main(Role::Minion, arguments, |config, process| {
        keep_guessed_id(&config);
        let surroundings = wiring::surroundings(&config);
        let minion = Daemon::start(config, surroundings)?;
        process.ready()?;
        process.on_signal(minion.stopper())?;
        Ok(minion.run(daemon::release_memory).map_or_else(
            |error| {
                tracing::error!("{error}");
                error.exit_code().into()
            },
            |()| ExitCode::SUCCESS,
        ))
    })
}

/// Otherwise a new host name would make this another minion, which its master does not know.
fn keep_guessed_id(config: &Config) {
    let file = config.under_root("/etc/salt/minion_id");
    if !config.flag("minion_id_caching") || !config.origins("id").is_empty() || file.exists() {
        return;
    }
    let appended = config.text("append_domain").map(|domain| format!(".{domain}"));
    let id = appended.and_then(|end| config.id().strip_suffix(&end)).unwrap_or(config.id());
    if id != "localhost"
        && let Err(error) = save(&file, id)
    {
        tracing::warn!(
            "cannot save the id in {}: {error}\nhint: set `id`, or it follows the host's name",
            file.display()
        );
    }
}

fn save(file: &Path, id: &str) -> io::Result<()> {
    fs::create_dir_all(folder_of(file))?;
    let mut draft = Draft::of(file)?;
    draft.write_all(id.as_bytes())?;
    // Any user's salt-call reads it.
    draft.file().set_permissions(Permissions::from_mode(0o644))?;
    draft.replace()
}
