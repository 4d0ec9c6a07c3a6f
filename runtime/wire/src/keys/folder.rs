//! The minions' public keys on a master: a folder for each state, and a file for each id.

use std::fs;
use std::path::{Path, PathBuf};

use saltern_core::disk::if_present;
use saltern_core::{Config, Diagnostic};

use super::files::{self, io_failed};
use crate::crypto::{KeyDigest, Pem};

const MAX_ID_BYTES: usize = 255;
/// Holds a file for each key that has used direct delivery.
const PINS: &str = "minions_direct";
const PIN_FORMAT: u32 = 1;
/// Holds a file for each key that is being removed under `salt-key --rotate-aes-key`.
const ROTATIONS: &str = "minions_rotation";
const ROTATION_FORMAT: u32 = 1;
const AUTOSIGN: &str = "minions_autosign";

/// Whether an id can be a file's name, and be printed, without harm.
pub fn is_safe_id(id: &str) -> bool {
    (1..=MAX_ID_BYTES).contains(&id.len())
        && !id.starts_with('.')
        && !id.chars().any(|letter| matches!(letter, '/' | '\\') || letter.is_control())
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum KeyState {
    Accepted,
    /// Offered for an id that already had another key.
    Denied,
    Pending,
    Rejected,
}

impl KeyState {
    /// In the order in which `salt-key` prints them.
    pub const ALL: [Self; 4] = [Self::Accepted, Self::Denied, Self::Pending, Self::Rejected];

    /// The name of its folder, which is also its key in `salt-key`'s data.
    pub fn folder(self) -> &'static str {
        match self {
            Self::Accepted => "minions",
            Self::Denied => "minions_denied",
            Self::Pending => "minions_pre",
            Self::Rejected => "minions_rejected",
        }
    }
}

#[derive(Clone, Debug)]
pub struct KeyFolder {
    root: PathBuf,
}

impl KeyFolder {
    /// The config's `pki_dir`. Nothing is created until it is needed.
    pub fn new(config: &Config) -> Self {
        Self { root: files::pki_dir(config) }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Makes the folders that are missing.
    pub fn create(&self) -> Result<(), Diagnostic> {
        files::make_folder(&self.root)?;
        files::hide_from_others(&self.root);
        let mut names = KeyState::ALL.map(KeyState::folder).into_iter().chain([AUTOSIGN, PINS]);
        names.try_for_each(|name| files::make_folder(&self.root.join(name)))
    }

    /// The ids in a state, sorted.
    pub fn list(&self, state: KeyState) -> Result<Vec<String>, Diagnostic> {
        self.names_in(state.folder())
    }

    fn names_in(&self, name: &str) -> Result<Vec<String>, Diagnostic> {
        let folder = self.root.join(name);
        let failed = |error| io_failed("list", &folder, error);
        let mut ids = Vec::new();
        for entry in if_present(fs::read_dir(&folder)).map_err(failed)?.into_iter().flatten() {
            let entry = entry.map_err(failed)?;
            if entry.file_type().is_ok_and(|kind| kind.is_file()) {
                ids.extend(entry.file_name().into_string().ok().filter(|id| is_safe_id(id)));
            }
        }
        ids.sort_unstable();
        Ok(ids)
    }

    pub fn contains(&self, state: KeyState, id: &str) -> bool {
        self.metadata(state, id).is_some()
    }

    /// As in Salt, a link is not a key.
    pub(crate) fn metadata(&self, state: KeyState, id: &str) -> Option<fs::Metadata> {
        self.file(state.folder(), id).ok()?.symlink_metadata().ok().filter(fs::Metadata::is_file)
    }

    pub fn read(&self, state: KeyState, id: &str) -> Result<Option<Pem>, Diagnostic> {
        let path = self.file(state.folder(), id)?;
        if path.is_symlink() { Ok(None) } else { super::read_pem(&path) }
    }

    /// Files a key, in place of any other that the id has in that state.
    pub fn write(&self, state: KeyState, id: &str, key: &Pem) -> Result<(), Diagnostic> {
        files::write(&self.place_for(state.folder(), id)?, format!("{}\n", key.as_str()).as_bytes())
    }

    /// Moves a key to the accepted ones. A denied key takes the place of the id's other key.
    pub fn accept(&self, id: &str, from: KeyState) -> Result<(), Diagnostic> {
        self.transfer(id, from, KeyState::Accepted)
    }

    pub fn reject(&self, id: &str, from: KeyState) -> Result<(), Diagnostic> {
        self.transfer(id, from, KeyState::Rejected)
    }

    fn transfer(&self, id: &str, from: KeyState, to: KeyState) -> Result<(), Diagnostic> {
        let source = self.file(from.folder(), id)?;
        if to == KeyState::Accepted
            && let Some(pem) = self.read(from, id)?
        {
            let key = pem.as_str().parse::<super::PublicKey>();
            key.map_err(|cause| files::failed("accept", &source, cause))?;
        }
        let place = self.place_for(to.folder(), id)?;
        fs::rename(&source, &place).map_err(|error| io_failed("move", &source, error))?;
        files::sync_name(&place)?;
        // An id is in one of these states at most.
        for other in [KeyState::Accepted, KeyState::Pending, KeyState::Rejected] {
            if other != to {
                self.delete(id, other)?;
            }
        }
        Ok(())
    }

    /// Returns whether there was such a key. An accepted key's pin goes with it.
    pub fn delete(&self, id: &str, state: KeyState) -> Result<bool, Diagnostic> {
        let was_there = files::remove(&self.file(state.folder(), id)?)?;
        if state == KeyState::Accepted {
            self.unpin(id)?;
        }
        Ok(was_there)
    }

    /// The ids that have a pin, sorted: those that stock Salt may not sign in as.
    pub fn pinned(&self) -> Result<Vec<String>, Diagnostic> {
        self.names_in(PINS)
    }

    /// Lets an id's key be used by stock Salt again. Returns whether it was pinned.
    pub fn unpin(&self, id: &str) -> Result<bool, Diagnostic> {
        files::remove(&self.file(PINS, id)?)
    }

    pub(crate) fn pin(&self, id: &str, key: &KeyDigest) -> Result<(), Diagnostic> {
        let line = format!("{PIN_FORMAT} {}\n", hex::encode(key));
        files::write_unsynced(&self.place_for(PINS, id)?, line.as_bytes())
    }

    /// A pin that cannot be understood holds: only one that names another key does not.
    pub(crate) fn is_pinned(&self, id: &str, key: &KeyDigest) -> bool {
        match self.file(PINS, id).and_then(|path| files::read(&path)) {
            Ok(None) => false,
            Ok(Some(line)) => (line.trim().strip_prefix(&format!("{PIN_FORMAT} ")))
                .is_none_or(|digest| digest == hex::encode(key)),
            Err(_) => true,
        }
    }

    /// Overrides `rotate_aes_key` for the removal of an id's key, until it is cleared with `None`.
    pub fn set_rotation(&self, id: &str, rotates: Option<bool>) -> Result<(), Diagnostic> {
        let path = self.file(ROTATIONS, id)?;
        let Some(rotates) = rotates else { return files::remove(&path).map(drop) };
        files::make_folder(&self.root.join(ROTATIONS))?;
        files::write(&path, format!("{ROTATION_FORMAT} {rotates}\n").as_bytes())
    }

    pub(crate) fn rotation(&self, id: &str) -> Option<bool> {
        let line = files::read(&self.file(ROTATIONS, id).ok()?).ok()??;
        line.trim().strip_prefix(&format!("{ROTATION_FORMAT} "))?.parse().ok()
    }

    /// The folders in which a change alters who may sign in, and how.
    pub(crate) fn decisive_folders(&self) -> [PathBuf; 3] {
        [KeyState::Accepted.folder(), KeyState::Rejected.folder(), PINS]
            .map(|name| self.root.join(name))
    }

    /// The file whose presence lets an id be accepted once without being asked about.
    pub(crate) fn autosign_stub(&self, id: &str) -> Result<PathBuf, Diagnostic> {
        self.file(AUTOSIGN, id)
    }

    fn file(&self, folder: &str, id: &str) -> Result<PathBuf, Diagnostic> {
        if !is_safe_id(id) {
            return Err(unsafe_id(id));
        }
        Ok(self.root.join(folder).join(id))
    }

    fn place_for(&self, folder: &str, id: &str) -> Result<PathBuf, Diagnostic> {
        if !self.root.join(folder).is_dir() {
            self.create()?;
        }
        self.file(folder, id)
    }
}

pub(super) fn unsafe_id(id: &str) -> Diagnostic {
    Diagnostic::new(format!("{id:?} cannot be a minion's id")).hint(format!(
        "an id has 1 to {MAX_ID_BYTES} bytes, no slash or control character, and no dot first"
    ))
}
