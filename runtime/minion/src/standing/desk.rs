//! Where a job reads and changes the standing orders: at the daemon, or else in its config files.

use std::path::PathBuf;

use saltern_core::{CallError, Config, Job as _, Store};
use saltern_engine::Call;
use saltern_value::{Map, Value, map};

use super::{Kind, Listing, edited, entries, files};
use crate::control::Control;

pub(crate) struct Desk<'a> {
    call: &'a Call,
    kind: Kind,
    has_daemon: bool,
    /// As it was when the desk was opened.
    pub listing: Listing,
}

impl<'a> Desk<'a> {
    /// With `is_offline`, a running daemon is left out of it.
    pub fn open(call: &'a Call, kind: Kind, is_offline: bool) -> Result<Self, CallError> {
        let mut desk = Self { call, kind, has_daemon: false, listing: Listing::default() };
        let control: &Control = call.context();
        if !control.is_of_a_minion() {
            return Err(CallError::failed(format!(
                "{} needs a minion\nhint: a resource or a host over SSH has no daemon of its own",
                call.function()
            )));
        }
        let answer = if is_offline { None } else { desk.send("list", Map::new())? };
        desk.has_daemon = answer.is_some();
        desk.listing = match answer {
            Some(answer) => {
                Listing { own: entries(&answer["own"]), pillar: entries(&answer["pillar"]) }
            }
            None if is_offline => {
                Listing { own: files::read(desk.config(), kind)?, pillar: Map::new() }
            }
            None => Listing {
                own: files::read(desk.config(), kind)?,
                pillar: entries(&call.job.lookup(Store::Pillar, kind.key())?.unwrap_or_default()),
            },
        };
        Ok(desk)
    }

    fn config(&self) -> &Config {
        self.call.job.engine().config()
    }

    fn send(&self, act: &str, mut request: Map) -> Result<Option<Value>, CallError> {
        request.extend(map! { "ask" => "standing", "kind" => self.kind.key(), "act" => act });
        self.call.context::<Control>().ask(request)
    }

    /// For what only a running daemon can do.
    pub fn ask(&self, act: &str, request: Map) -> Result<Value, CallError> {
        self.send(act, request)?.ok_or_else(|| {
            CallError::failed(format!(
                "{} needs a running minion\nhint: start salt-minion",
                self.call.function()
            ))
        })
    }

    /// A null among `changes` removes that entry.
    pub fn edit(&self, changes: Map, persist: bool) -> Result<(), CallError> {
        if self.has_daemon || !persist {
            return self.ask("edit", map! { "changes" => changes, "persist" => persist }).map(drop);
        }
        files::save(
            self.config(),
            self.kind,
            &edited(files::read(self.config(), self.kind)?, changes),
        )
    }

    /// Why the entry cannot be changed here, if that is so.
    pub fn objection(&self, name: &str) -> Option<String> {
        (!self.listing.own.contains_key(name) && self.listing.pillar.contains_key(name))
            .then(|| format!("Cannot change {name}, because it is configured in pillar."))
    }

    pub fn file(&self) -> PathBuf {
        files::path(self.config(), self.kind)
    }

    /// What the config files have.
    pub fn saved(&self) -> Result<Map, CallError> {
        files::read(self.config(), self.kind)
    }
}
