//! What becomes of a key that is offered for an id.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use saltern_core::{Config, Diagnostic};

use super::autosign::Autosign;
use crate::keys::{KeyFolder, KeyState};
use crate::protocol::handshake::Request;

/// How often a full folder is counted again.
const RECOUNT_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Decision {
    Accept,
    Pend,
    Reject,
    /// The id has another key.
    Deny,
    Full,
}

impl Decision {
    /// Its name in a `salt/auth` event.
    pub fn act(self) -> &'static str {
        match self {
            Self::Accept => "accept",
            Self::Pend => "pend",
            Self::Reject => "reject",
            Self::Deny => "denied",
            Self::Full => "full",
        }
    }
}

pub struct Admission {
    folder: KeyFolder,
    autosign: Autosign,
    /// The most keys that strangers can leave in each folder.
    max_keys: usize,
    /// Never less than the truth but for changes by hand, and when it was last counted.
    counts: HashMap<KeyState, (usize, Instant)>,
}

impl Admission {
    pub fn new(config: &Config, folder: KeyFolder, max_keys: usize) -> Self {
        Self { folder, autosign: Autosign::new(config), max_keys, counts: HashMap::new() }
    }

    /// Decides, and files the key accordingly.
    pub fn decide(&mut self, request: &Request) -> Result<Decision, Diagnostic> {
        let id = request.id.as_str();
        if self.folder.contains(KeyState::Rejected, id) {
            return Ok(Decision::Reject);
        }
        let [accepted, pending] =
            [KeyState::Accepted, KeyState::Pending].map(|state| self.folder.read(state, id));
        let (accepted, pending) = (accepted?, pending?);
        if accepted.as_ref() == Some(&request.key) {
            // The key was copied to the accepted ones, not moved.
            if pending == accepted {
                self.folder.delete(id, KeyState::Pending)?;
            }
            return Ok(Decision::Accept);
        }
        if accepted.is_none() && self.autosign.rejects(id)? {
            match pending {
                Some(_) => self.folder.reject(id, KeyState::Pending)?,
                None => _ = self.file(KeyState::Rejected, request)?,
            }
            return Ok(Decision::Reject);
        }
        if accepted.is_some() || pending.as_ref().is_some_and(|key| *key != request.key) {
            // The first is kept, so that the key an operator looked at is the one they accept.
            if !self.folder.contains(KeyState::Denied, id)
                && self.file(KeyState::Denied, request)?
            {
                tracing::error!("denied a key for {id}, which has another: it may be an impostor");
            }
            return Ok(Decision::Deny);
        }
        if self.autosign.accepts(&self.folder, id, &request.autosign_grains) {
            self.folder.write(KeyState::Accepted, id, &request.key)?;
            self.folder.delete(id, KeyState::Pending)?;
            return Ok(Decision::Accept);
        }
        let is_filed = pending.is_some() || self.file(KeyState::Pending, request)?;
        Ok(if is_filed { Decision::Pend } else { Decision::Full })
    }

    /// Files a key unless its folder is full.
    fn file(&mut self, state: KeyState, request: &Request) -> Result<bool, Diagnostic> {
        let is_fresh = |(count, counted): &(usize, Instant)| {
            *count < self.max_keys || counted.elapsed() < RECOUNT_INTERVAL
        };
        let (count, counted) = match self.counts.get(&state).copied().filter(is_fresh) {
            Some(known) => known,
            None => {
                let count = self.folder.list(state)?.len();
                if count >= self.max_keys {
                    tracing::warn!(
                        "{} has max_pending_keys keys: it takes no more",
                        state.folder()
                    );
                }
                (count, Instant::now())
            }
        };
        let has_room = count < self.max_keys;
        self.counts.insert(state, (count + usize::from(has_room), counted));
        if has_room {
            self.folder.write(state, &request.id, &request.key)?;
        }
        Ok(has_room)
    }
}
