//! Finds the optional component that runs Python: on this machine, or else at the master.

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use saltern_core::CallError;
use saltern_core::config::Config;
use saltern_sandbox::Module;

use crate::roots::protocol::Key;
use crate::roots::{Found, OnDisk};
use crate::{Job, lock, store};

const FILE_NAME: &str = "salt_python.wasm";
/// A program that prints that file. `cargo install` installs nothing but programs.
const CARRIER: &str = "salt-python-wasm";
/// From the program's folder.
const FOLDERS: [&str; 3] = [".", "../lib/saltern", "../share/saltern"];
/// The environment in which a master serves that one file.
const ENVIRONMENT: &str = "saltern:python";

fn on_this_machine(config: &Config) -> Result<Option<OnDisk>, CallError> {
    if let Some(path) = config.text("python_component").map(Path::new) {
        let is_named = path.file_name().is_some_and(|name| name == FILE_NAME);
        let folder = path.parent().filter(|_| is_named).unwrap_or(path);
        return OnDisk::at(folder, FILE_NAME)?.map(Some).ok_or_else(|| {
            CallError::failed(format!(
                "cannot find {FILE_NAME} at {}\nhint: set `python_component` to that file or its folder",
                path.display()
            ))
        });
    }
    let program = std::env::current_exe().unwrap_or_default();
    let folders = FOLDERS.iter().filter_map(|folder| Some(program.parent()?.join(folder)));
    let folders = folders.map(|folder| PathBuf::from_iter(folder.components()));
    let placed = folders.filter_map(|folder| OnDisk::at(&folder, FILE_NAME).transpose()).next();
    let carrier = || OnDisk::at(program.parent()?, CARRIER).transpose();
    placed.or_else(|| carrier().map(|carrier| unpacked(config, &carrier?))?.transpose()).transpose()
}

/// The copy in the cache, made again if the carrier has changed. One built without Python prints nothing.
fn unpacked(config: &Config, carrier: &OnDisk) -> Result<Option<OnDisk>, CallError> {
    let folder = config.cache_dir().join("python/v1");
    let (file, source) = (folder.join(FILE_NAME), folder.join("source"));
    let stamp = format!("{:?}", carrier.stamp);
    let unpack = || {
        std::fs::create_dir_all(&folder)?;
        let _alone = store::lock_folder_of(&file)?;
        if !file.exists() || !std::fs::read_to_string(&source).is_ok_and(|old| old == stamp) {
            let output = Command::new(&carrier.file).stdin(Stdio::null()).output()?;
            if !output.status.success() {
                return Err(io::Error::other(output.status.to_string()));
            }
            store::replace(&file, &output.stdout, 0o644)?;
            store::replace(&source, stamp.as_bytes(), 0o644)?;
        }
        Ok(())
    };
    unpack().map_err(|error: io::Error| {
        let (from, to) = (carrier.file.display(), folder.display());
        CallError::failed(format!("cannot unpack {from} into {to}: {error}"))
    })?;
    Ok(OnDisk::at(&folder, FILE_NAME)?.filter(|copy| copy.stamp.size > 0))
}

/// For a master: its answer for `key`, if that is how a minion asks for the component.
pub fn served_component(config: &Config, key: &Key) -> Option<Result<Option<OnDisk>, CallError>> {
    (key.0 == ENVIRONMENT && key.1 == FILE_NAME).then(|| on_this_machine(config))
}

impl Job {
    /// Compiled on this machine, once. `user` is the file that needs it.
    pub(crate) fn python_component(&self, user: &dyn Display) -> Result<Arc<Module>, CallError> {
        let mut known = lock(&self.python().component);
        if let Some(component) = &*known {
            return Ok(component.clone());
        }
        let has_own_master = self.engine().upstream().is_some_and(|master| master.is_saltern());
        let found = match on_this_machine(self.engine().config())? {
            None if has_own_master => self.files().find(ENVIRONMENT, FILE_NAME)?,
            local => local.map(Found::from),
        };
        let found = found.ok_or_else(|| {
            let (who, place) = match has_own_master {
                true => ("neither this machine nor its master has", " on the master"),
                false => ("this machine does not have", ""),
            };
            CallError::failed(format!(
                "{user} is Python, and {who} the component that runs it\n\
                 hint: `cargo build --release` makes target/release/{FILE_NAME} where python3 has venv and pip; \
                 put it beside salt-unity{place}, or name it as `python_component` in the config"
            ))
        })?;
        Ok(known.insert(self.engine().components.load_python(&found)?).clone())
    }
}
