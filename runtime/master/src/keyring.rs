//! What `salt-key` and the wheel both do with minions' keys.

use std::collections::HashSet;
use std::fs;

use anyhow::{Context, Result, bail, ensure};
use saltern_value::{Map, glob, map};
use saltern_wire::keys::{self, KeyFolder, KeyState, Pem, PublicKey};

/// In the order of Salt's JSON.
pub const STATES: [KeyState; 4] =
    [KeyState::Pending, KeyState::Rejected, KeyState::Accepted, KeyState::Denied];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Act {
    Accept,
    Reject,
    Delete,
    Unpin,
}

impl Act {
    pub fn participle(self) -> &'static str {
        match self {
            Self::Accept => "accepted",
            Self::Reject => "rejected",
            Self::Delete => "deleted",
            Self::Unpin => "unpinned",
        }
    }

    /// Fails unless it can be done to all of them together.
    pub fn check<'a>(self, mut ids: impl Iterator<Item = &'a String>) -> Result<()> {
        let mut seen = HashSet::new();
        match ids.find(|id| self == Self::Accept && !seen.insert(*id)) {
            None => Ok(()),
            Some(twice) => bail!(
                "nothing was changed, since {twice} has two keys and only one can be accepted\n\
                 hint: delete both with -d, and let the true minion sign in again"
            ),
        }
    }
}

/// A key as it was when it was chosen.
pub struct Listed {
    pub state: KeyState,
    pub id: String,
    pub pem: Pem,
}

impl Listed {
    /// Leaves out the ids that have no key in that state.
    pub fn read(folder: &KeyFolder, state: KeyState, ids: Vec<String>) -> Result<Vec<Self>> {
        let mut listed = Vec::new();
        for id in ids {
            listed.extend(folder.read(state, &id)?.map(|pem| Self { state, id, pem }));
        }
        Ok(listed)
    }

    pub fn apply(&self, folder: &KeyFolder, act: Act) -> Result<()> {
        let Self { state, id, pem } = self;
        ensure!(
            folder.read(*state, id)?.as_ref() == Some(pem),
            "it changed after it was listed\nhint: check its fingerprint with salt-key -f"
        );
        match act {
            Act::Accept => {
                pem.as_str().parse::<PublicKey>()?;
                // Anyone can replace a denied key, so the text that was checked goes, not the file.
                folder.write(KeyState::Accepted, id, pem)?;
                for other in [KeyState::Pending, KeyState::Rejected, *state] {
                    folder.delete(id, other)?;
                }
            }
            Act::Reject => {
                ensure!(
                    *state != KeyState::Denied || !folder.contains(KeyState::Accepted, id),
                    "that would remove the id's accepted key too\n\
                     hint: a denied key is already refused; --include-accepted rejects both"
                );
                folder.reject(id, *state)?;
            }
            Act::Delete => drop(folder.delete(id, *state)?),
            Act::Unpin => drop(folder.unpin(id)?),
        }
        Ok(())
    }

    /// The data of the `salt/key` event.
    pub fn event(&self, act: Act) -> Map {
        let name = if act == Act::Delete { "delete" } else { act.participle() };
        let mut data = map! { "result" => true, "act" => name, "id" => &self.id };
        if matches!(act, Act::Accept | Act::Reject) {
            data.insert("pub", self.pem.as_str());
        }
        data
    }
}

/// Those of `ids` that match one of the globs which commas separate, sorted without regard to case.
pub fn matching(mut ids: Vec<String>, pattern: &str) -> Vec<String> {
    let (globs, names): (HashSet<_>, _) =
        pattern.split(',').map(str::trim).partition(|part| glob::is_pattern(part));
    let is_named = |id: &str| id == pattern || names.contains(id);
    ids.retain(|id| is_named(id) || globs.iter().any(|part| glob::matches(part, id)));
    ids.sort_by_cached_key(|id| id.to_lowercase());
    ids
}

/// For each state that has a match, each id and what `detail` says of its key.
pub fn describe(folder: &KeyFolder, pattern: &str, detail: &dyn Fn(&Pem) -> String) -> Result<Map> {
    let mut groups = Map::new();
    for state in STATES {
        let keys = Listed::read(folder, state, matching(folder.list(state)?, pattern))?;
        groups.insert(
            state.folder(),
            Map::from_iter(keys.iter().map(|it| (&it.id, detail(&it.pem)))),
        );
    }
    groups.retain(|_, details| details.is_truthy());
    Ok(groups)
}

/// As [`describe`], with the master's own keys under `local`.
pub fn fingerprints(folder: &KeyFolder, pattern: &str, hash_type: &str) -> Result<Map> {
    let hash = hash_type.parse().map_err(anyhow::Error::msg)?;
    let mut groups = describe(folder, pattern, &|pem| pem.fingerprint(hash))?;
    let mut own = Map::new();
    for name in matching(own_files(folder)?, pattern) {
        if let Some(pem) = keys::read_pem(&folder.root().join(&name))? {
            own.insert(name, pem.fingerprint(hash));
        }
    }
    if !own.is_empty() {
        groups.insert("local", own);
    }
    Ok(groups)
}

pub fn own_files(folder: &KeyFolder) -> Result<Vec<String>> {
    let root = folder.root();
    if !root.exists() {
        return Ok(Vec::new());
    }
    let entries = fs::read_dir(root).with_context(|| format!("cannot list {}", root.display()))?;
    let names = entries.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
    Ok(names.filter(|name| name.ends_with(".pem") || name.ends_with(".pub")).collect())
}
