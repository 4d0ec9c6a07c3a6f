//! Lists of ids, public keys and fingerprints.

use anyhow::{Result, ensure};
use saltern_master::keyring::{self, STATES, matching};
use saltern_value::{Map, map};
use saltern_wire::keys::{KeyState, Pem};

use super::Keys;
use super::options::{Listing, Show};

impl Keys<'_> {
    pub fn show(&self, flags: &Show) -> Result<()> {
        let (groups, pattern) = if flags.print.is_some() || flags.print_all {
            let text = |pem: &Pem| pem.as_str().into();
            (
                keyring::describe(&self.folder, flags.print.as_deref().unwrap_or("*"), &text)?,
                &flags.print,
            )
        } else if flags.finger.is_some() || flags.finger_all {
            let hash = self.config.text("hash_type").unwrap_or("sha256");
            (
                keyring::fingerprints(&self.folder, flags.finger.as_deref().unwrap_or("*"), hash)?,
                &flags.finger,
            )
        } else {
            (self.list(flags.list.unwrap_or(Listing::All))?, &None)
        };
        self.print_matches(groups, pattern.as_deref())
    }

    pub fn print_matches(&self, groups: Map, pattern: Option<&str>) -> Result<()> {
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
}
