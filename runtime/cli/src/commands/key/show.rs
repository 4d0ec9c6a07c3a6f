//! Lists of ids, public keys and fingerprints.

use std::fs;

use anyhow::{Context, Result, ensure};
use saltern_value::{Map, map};
use saltern_wire::keys::{self, KeyState, Pem};

use super::options::{Listing, Show};
use super::{Keys, STATES, matching};

impl Keys<'_> {
    pub fn show(&self, flags: &Show) -> Result<()> {
        let (groups, pattern) = if flags.print.is_some() || flags.print_all {
            let text = |pem: &Pem| Ok(pem.as_str().into());
            (self.describe(flags.print.as_deref().unwrap_or("*"), text)?, &flags.print)
        } else if flags.finger.is_some() || flags.finger_all {
            (self.fingerprints(flags.finger.as_deref().unwrap_or("*"))?, &flags.finger)
        } else {
            (self.list(flags.list.unwrap_or(Listing::All))?, &None)
        };
        if let Some(pattern) = pattern {
            ensure!(!groups.is_empty(), "the key glob '{pattern}' does not match any keys");
        }
        self.print(groups)
    }

    fn list(&self, listing: Listing) -> Result<Map> {
        let group = |state: KeyState| Ok((state.folder(), matching(self.folder.list(state)?, "*")));
        match listing {
            Listing::All => STATES.into_iter().map(group).collect(),
            Listing::Only(state) => [state].into_iter().map(group).collect(),
            Listing::Pinned => {
                Ok(map! { KeyState::Accepted.folder() => matching(self.folder.pinned()?, "*") })
            }
        }
    }

    /// For each state that has a match, each id and what `detail` says of its key.
    fn describe(&self, pattern: &str, detail: impl Fn(&Pem) -> Result<String>) -> Result<Map> {
        let mut groups = Map::new();
        for state in STATES {
            let mut details = Map::new();
            for id in matching(self.folder.list(state)?, pattern) {
                if let Some(pem) = self.folder.read(state, &id)? {
                    details.insert(id, detail(&pem)?);
                }
            }
            groups.insert(state.folder(), details);
        }
        groups.retain(|_, details| details.is_truthy());
        Ok(groups)
    }

    fn fingerprints(&self, pattern: &str) -> Result<Map> {
        let fingerprint = |pem: &Pem| Ok(keys::fingerprint(self.config, pem)?);
        let mut groups = self.describe(pattern, fingerprint)?;
        let mut own = Map::new();
        for name in matching(self.own_key_files()?, pattern) {
            if let Some(pem) = keys::read_pem(&self.folder.root().join(&name))? {
                own.insert(name, fingerprint(&pem)?);
            }
        }
        if !own.is_empty() {
            groups.insert("local", own);
        }
        Ok(groups)
    }

    fn own_key_files(&self) -> Result<Vec<String>> {
        let root = self.folder.root();
        if !root.exists() {
            return Ok(Vec::new());
        }
        let entries =
            fs::read_dir(root).with_context(|| format!("cannot list {}", root.display()))?;
        let names = entries.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
        Ok(names.filter(|name| name.ends_with(".pem") || name.ends_with(".pub")).collect())
    }
}
