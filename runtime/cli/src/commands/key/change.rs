//! Accepts, rejects, deletes and unpins keys: shows them, asks, acts, and tells the master.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use saltern_master::client::{Client, MasterDown};
use saltern_master::keyring::{Act, Listed, STATES, matching};
use saltern_master::preserved;
use saltern_value::{Map, Value};
use saltern_wire::keys::KeyState;

use super::options::Change;
use super::{Keys, complain};
use crate::output::say;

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

    pub fn reaches(&self, act: Act, state: KeyState) -> bool {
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

impl Keys<'_> {
    pub fn change(&self, act: Act, pattern: &str, flags: &Change) -> Result<ExitCode> {
        let mut shown = Vec::new();
        for state in STATES.into_iter().filter(|state| flags.reaches(act, *state)) {
            let ids =
                if act == Act::Unpin { self.folder.pinned() } else { self.folder.list(state) };
            shown.extend(Listed::read(&self.folder, state, matching(ids?, pattern))?);
        }
        let named = Vec::from_iter(shown.iter().map(|key| (key.state, key.id.clone())));
        if let Some(status) = self.stops_at_question(act, pattern, flags, &named)? {
            return Ok(status);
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

    /// Shows the keys and asks. Gives the exit status unless the change is to be made.
    pub fn stops_at_question(
        &self,
        act: Act,
        pattern: &str,
        flags: &Change,
        keys: &[(KeyState, String)],
    ) -> Result<Option<ExitCode>> {
        if keys.is_empty() {
            say(&format!(
                "The key glob '{pattern}' does not match any {} keys.",
                flags.searched(act)
            ));
            return Ok(Some(ExitCode::FAILURE));
        }
        act.check(keys.iter().map(|(_, id)| id))?;
        say(&format!("The following keys are going to be {}:", act.participle()));
        let groups = keys.chunk_by(|a, b| a.0 == b.0);
        self.print(Map::from_iter(
            groups
                .map(|keys| (keys[0].0.folder(), Value::from_iter(keys.iter().map(|(_, id)| id)))),
        ))?;
        let is_agreed = flags.yes || confirm(matches!(act, Act::Accept | Act::Reject))?;
        Ok((!is_agreed).then_some(ExitCode::SUCCESS))
    }

    fn apply(&self, act: Act, key: &Listed, rotates: Option<bool>) -> Result<()> {
        self.folder.set_rotation(&key.id, rotates)?;
        key.apply(&self.folder, act)
    }

    fn tell_master(&self, act: Act, changed: &[&Listed]) -> Result<()> {
        let client = match Client::connect(self.config) {
            Err(error) if error.is::<MasterDown>() => return Ok(()),
            client => client?,
        };
        client.keys_changed()?;
        changed.iter().try_for_each(|key| client.fire("salt/key", key.event(act)))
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
