//! Accepts, rejects, deletes and unpins keys: shows them, asks, acts, and tells the master.

use std::collections::HashSet;
use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use saltern_master::client::{Client, MasterDown};
use saltern_master::preserved;
use saltern_value::{Map, map};
use saltern_wire::keys::{KeyState, Pem, PublicKey};

use super::options::Change;
use super::{Keys, STATES, complain, matching};
use crate::output::say;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Act {
    Accept,
    Reject,
    Delete,
    Unpin,
}

impl Act {
    fn participle(self) -> &'static str {
        match self {
            Self::Accept => "accepted",
            Self::Reject => "rejected",
            Self::Delete => "deleted",
            Self::Unpin => "unpinned",
        }
    }
}

impl Change {
    pub fn asked(&self) -> Option<(Act, &str)> {
        let flags = [
            (Act::Accept, &self.accept, self.accept_all),
            (Act::Reject, &self.reject, self.reject_all),
            (Act::Delete, &self.delete, self.delete_all),
            (Act::Unpin, &self.unpin, false),
        ];
        (flags.into_iter())
            .find_map(|(act, glob, all)| Some((act, glob.as_deref().or(all.then_some("*"))?)))
    }

    fn reaches(&self, act: Act, state: KeyState) -> bool {
        match (act, state) {
            (Act::Delete, _) | (Act::Unpin, KeyState::Accepted) => true,
            (Act::Unpin, _) => false,
            (_, KeyState::Pending) => true,
            (_, KeyState::Denied) => self.include_denied,
            (Act::Accept, KeyState::Rejected) => self.include_rejected || self.include_all,
            (Act::Reject, KeyState::Accepted) => self.include_accepted || self.include_all,
            _ => false,
        }
    }

    /// Salt's words, which for a deletion name fewer states than were searched.
    fn searched(&self, act: Act) -> String {
        let others = [
            (KeyState::Accepted, "accepted"),
            (KeyState::Rejected, "rejected"),
            (KeyState::Denied, "denied"),
        ];
        let mut names = others.into_iter().filter(|(state, _)| self.reaches(act, *state));
        match (act, names.next(), names.next()) {
            (Act::Unpin, ..) => "pinned".into(),
            (Act::Delete, ..) | (_, None, _) => "unaccepted".into(),
            (_, Some((_, only)), None) => format!("unaccepted or {only}"),
            (_, Some((_, first)), Some((_, second))) => format!("unaccepted, {first} or {second}"),
        }
    }
}

/// A key as it was when the question was put.
struct Shown {
    state: KeyState,
    id: String,
    pem: Pem,
}

impl Keys<'_> {
    pub fn change(&self, act: Act, pattern: &str, flags: &Change) -> Result<ExitCode> {
        let (mut shown, mut groups) = (Vec::new(), Map::new());
        for state in STATES.into_iter().filter(|state| flags.reaches(act, *state)) {
            let ids =
                if act == Act::Unpin { self.folder.pinned() } else { self.folder.list(state) };
            let mut listed = Vec::new();
            for id in matching(ids?, pattern) {
                if let Some(pem) = self.folder.read(state, &id)? {
                    listed.push(id.clone());
                    shown.push(Shown { state, id, pem });
                }
            }
            if !listed.is_empty() {
                groups.insert(state.folder(), listed);
            }
        }
        if shown.is_empty() {
            say(&format!(
                "The key glob '{pattern}' does not match any {} keys.",
                flags.searched(act)
            ));
            return Ok(ExitCode::FAILURE);
        }
        let mut ids = HashSet::new();
        if let Some(twice) = shown.iter().find(|key| act == Act::Accept && !ids.insert(&key.id)) {
            bail!(
                "nothing was changed, since {} has two keys and only one can be accepted\n\
                 hint: delete both with -d, and let the true minion sign in again",
                twice.id
            );
        }
        say(&format!("The following keys are going to be {}:", act.participle()));
        self.print(groups)?;
        if !flags.yes && !confirm(matches!(act, Act::Accept | Act::Reject))? {
            return Ok(ExitCode::SUCCESS);
        }

        if matches!(act, Act::Delete | Act::Reject) {
            let is_kept = act == Act::Delete && self.config.flag("preserve_minions");
            let ids: Vec<_> = shown.iter().filter(|_| is_kept).map(|key| key.id.as_str()).collect();
            preserved::replace(self.config, &ids)?;
        }
        let mut status = ExitCode::SUCCESS;
        let mut changed: Vec<_> = shown.iter().collect();
        changed.retain(|key| {
            let outcome = self.apply(act, key, flags.rotate_aes_key);
            let context = || format!("the key for minion {} was not {}", key.id, act.participle());
            outcome.with_context(context).map_err(|error| status = complain(&error)).is_ok()
        });
        let told = self.tell_master(act, &changed);
        for key in changed {
            say(&format!("Key for minion {} {}.", key.id, act.participle()));
        }
        shown.iter().try_for_each(|key| self.folder.set_rotation(&key.id, None))?;
        told.context("the keys have changed, but the master could not be told").map(|()| status)
    }

    fn apply(&self, act: Act, key: &Shown, rotates: Option<bool>) -> Result<()> {
        let Shown { state, id, pem } = key;
        ensure!(
            self.folder.read(*state, id)?.as_ref() == Some(pem),
            "it changed after it was listed\nhint: check its fingerprint with salt-key -f"
        );
        self.folder.set_rotation(id, rotates)?;
        match act {
            Act::Accept => {
                pem.as_str().parse::<PublicKey>()?;
                // Anyone can replace a denied key, so the text that was checked goes, not the file.
                self.folder.write(KeyState::Accepted, id, pem)?;
                for other in [KeyState::Pending, KeyState::Rejected, *state] {
                    self.folder.delete(id, other)?;
                }
            }
            Act::Reject => {
                ensure!(
                    *state != KeyState::Denied || !self.folder.contains(KeyState::Accepted, id),
                    "that would remove the id's accepted key too\n\
                     hint: a denied key is already refused; --include-accepted rejects both"
                );
                self.folder.reject(id, *state)?;
            }
            Act::Delete => drop(self.folder.delete(id, *state)?),
            Act::Unpin => drop(self.folder.unpin(id)?),
        }
        Ok(())
    }

    fn tell_master(&self, act: Act, changed: &[&Shown]) -> Result<()> {
        let client = match Client::connect(self.config) {
            Err(error) if error.is::<MasterDown>() => return Ok(()),
            client => client?,
        };
        client.keys_changed()?;
        for Shown { id, pem, .. } in changed {
            let name = if act == Act::Delete { "delete" } else { act.participle() };
            let mut data = map! { "result" => true, "act" => name, "id" => id };
            if matches!(act, Act::Accept | Act::Reject) {
                data.insert("pub", pem.as_str());
            }
            client.fire("salt/key", data)?;
        }
        Ok(())
    }
}

fn confirm(by_default: bool) -> Result<bool> {
    print!("Proceed? [{}] ", if by_default { "n/Y" } else { "N/y" });
    io::stdout().flush()?;
    let mut answer = String::new();
    if io::stdin().read_line(&mut answer)? == 0 {
        say("");
        bail!("there was no answer, so nothing was changed\nhint: -y answers yes");
    }
    Ok(answer.trim().chars().next().map_or(by_default, |letter| matches!(letter, 'y' | 'Y')))
}
