//! `salt-key` for a user who cannot touch the key folder: the master's wheel does the work.

use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use saltern_core::Arguments;
use saltern_master::client::Client;
use saltern_master::keyring::{Act, STATES, matching};
use saltern_value::{Map, Value, glob, map};
use saltern_wire::keys::KeyState;

use super::Keys;
use super::options::{Change, Listing, Show};
use crate::output::say;

impl Keys<'_> {
    pub fn show_through(&self, master: &Client, flags: &Show) -> Result<()> {
        let (function, pattern) = match flags.list.unwrap_or(Listing::All) {
            _ if flags.print.is_some() || flags.print_all => ("key.print", &flags.print),
            _ if flags.finger.is_some() || flags.finger_all => ("key.finger", &flags.finger),
            Listing::Pinned => bail!("only root and the master's user can list pins"),
            listing => {
                let mut groups = ask(master, "key.list_all", Map::new())?;
                groups.retain(|name, _| match listing {
                    Listing::Only(state) => name == state.folder(),
                    _ => name != "local",
                });
                return self.print(groups);
            }
        };
        let groups = ask(master, function, map! { "match" => pattern.as_deref().unwrap_or("*") })?;
        self.print_matches(groups, pattern.as_deref())
    }

    pub fn change_through(
        &self,
        master: &Client,
        (act, pattern): (Act, &str),
        flags: &Change,
    ) -> Result<ExitCode> {
        ensure!(
            act != Act::Unpin && flags.rotate_aes_key.is_none() && flags.preserve_minions.is_none(),
            "only root and the master's user can use --unpin, --rotate-aes-key and --preserve-minions"
        );
        let all = ask(master, "key.list_all", Map::new())?;
        let mut keys = Vec::new();
        for state in STATES.into_iter().filter(|state| flags.reaches(act, *state)) {
            let ids = all[state.folder()].one_or_many().iter().map(Value::to_string).collect();
            keys.extend(matching(ids, pattern).into_iter().map(|id| (state, id)));
        }
        if let Some(status) = self.stops_at_question(act, pattern, flags, &keys)? {
            return Ok(status);
        }
        for (state, id) in keys {
            let function = match act {
                Act::Accept => "key.accept",
                Act::Reject => "key.reject",
                _ => "key.delete",
            };
            let mut keywords = match state {
                _ if act == Act::Delete => Map::new(),
                KeyState::Pending => Map::new(),
                KeyState::Accepted => map! { "include_accepted" => true },
                KeyState::Rejected => map! { "include_rejected" => true },
                KeyState::Denied => map! { "include_denied" => true },
            };
            // As a glob, such an id would name other minions too.
            if glob::is_pattern(&id) || id.contains(',') || id.trim() != id {
                keywords.insert("match", map! { state.folder() => [&id] });
                ask(master, &format!("{function}_dict"), keywords)?;
            } else {
                keywords.insert("match", &id);
                ask(master, function, keywords)?;
            }
            say(&format!("Key for minion {id} {}.", act.participle()));
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn ask(master: &Client, function: &str, keywords: Map) -> Result<Map> {
    let outcome = master.wheel(function, Arguments::new([], keywords))?.wait()?;
    match outcome.value {
        Value::Map(groups) if outcome.retcode == 0 => Ok(groups),
        error => bail!("{error}"),
    }
}
