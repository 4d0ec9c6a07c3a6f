//! The master, as one resource sees it. A remote host is trusted less than its manager, so it can
//! ask for nothing in the manager's name, and never for its pillar.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use crossbeam_channel::{Receiver, Sender};
use saltern_core::{CallError, Upstream};
use saltern_engine::resource::UNAVAILABLE_PILLAR;
use saltern_engine::roots::protocol::{HAS_FOLDER, LIST, LOOK, STARTING_WITH};
use saltern_engine::target::{Facts, Managed};
use saltern_render::Live;
use saltern_value::{Map, Value, map};
use saltern_wire::client::Uplink;

use crate::lock;
use crate::report::BLACKOUT_KEYS;

/// What any master answers alike for all its minions.
const PUBLIC: [&str; 13] = [
    LOOK,
    LIST,
    STARTING_WITH,
    HAS_FOLDER,
    "_file_envs",
    "_file_list",
    "_dir_list",
    "_file_list_emptydirs",
    "_symlink_list",
    "_file_hash",
    "_file_hash_and_stat",
    "_file_find",
    "_serve_file",
];
/// What only Saltern's master can take for a resource's own.
const PERSONAL: [&str; 3] = ["_mine_get", "_minion_event", "_file_recv"];

/// More would take the connection's room for open requests from the returns.
const PILLARS_AT_ONCE: usize = 8;

/// What the links of one minion share.
pub struct Trunk {
    uplink: Arc<Uplink>,
    manager: String,
    pillar_turns: (Sender<()>, Receiver<()>),
    /// Told of grains that a stock master has yet to hear.
    news: Sender<()>,
    /// Whether the manager's pillar has more than its resources. Salt gives that to their states.
    pub has_pillar_to_miss: AtomicBool,
}

impl Trunk {
    pub fn new(uplink: Arc<Uplink>, manager: &str, news: Sender<()>) -> Arc<Self> {
        let pillar_turns = crossbeam_channel::bounded(PILLARS_AT_ONCE);
        let has_pillar_to_miss = false.into();
        Arc::new(Self { uplink, manager: manager.into(), pillar_turns, news, has_pillar_to_miss })
    }
}

pub struct Link {
    trunk: Arc<Trunk>,
    pub id: String,
    pub kind: String,
    grains: Mutex<Option<Arc<Map>>>,
    /// All that is kept here of its pillar.
    blackout: Mutex<Option<Map>>,
}

impl Link {
    pub fn new(trunk: Arc<Trunk>, kind: &str, id: &str) -> Arc<Self> {
        let (grains, blackout) = Default::default();
        Arc::new(Self { trunk, id: id.into(), kind: kind.into(), grains, blackout })
    }

    fn managed(&self) -> Managed<'_> {
        Managed { kind: &self.kind, manager: &self.trunk.manager }
    }

    /// As last reported.
    pub fn known_grains(&self) -> Option<Arc<Map>> {
        lock(&self.grains).clone()
    }

    /// Has the master keep the grains, and the pillar that they lead to, for targeting.
    pub fn report(&self, grains: Map, environments: &Map) -> Result<(), CallError> {
        let mut fields = environments.clone();
        fields.extend(map! { "grains" => grains, "one_off" => false });
        self.request("_pillar", fields).map(drop)
    }

    /// The pillar's keys on blackouts. A job does not wait for the resource's grains to learn them.
    pub fn blackout(&self, environments: &Map) -> Result<Map, CallError> {
        if let Some(known) = lock(&self.blackout).clone() {
            return Ok(known);
        }
        let mut fields = environments.clone();
        fields.extend(map! { "grains" => Map::new(), "lacks_grains" => true, "one_off" => true });
        let found = self.pillar(fields)?.as_map().map(blackout_in).unwrap_or_default();
        Ok(lock(&self.blackout).get_or_insert(found).clone())
    }

    pub fn forget_blackout(&self) {
        lock(&self.blackout).take();
    }

    fn note_grains(&self, grains: &Value) {
        let Some(mut grains) = grains.as_map().cloned() else { return };
        grains.insert("id", &self.id);
        let grains = Arc::new(grains);
        if lock(&self.grains).replace(grains.clone()) != Some(grains) && !self.is_saltern() {
            self.trunk.news.try_send(()).ok();
        }
    }

    /// A stock master has none for a resource.
    fn pillar(&self, fields: Map) -> Result<Value, CallError> {
        if !self.is_saltern() {
            let mut given = fields["pillar_override"].as_map().cloned().unwrap_or_default();
            if given.is_empty() && self.trunk.has_pillar_to_miss.load(Ordering::Relaxed) {
                let reason = format!(
                    "Salt's master has no pillar for the resource '{}', which does not see its manager's\n\
                     hint: give the values with pillar='{{...}}', or run Saltern's master",
                    self.id
                );
                given.insert(UNAVAILABLE_PILLAR, reason);
            }
            return Ok(given.into());
        }
        let (taken, freed) = &self.trunk.pillar_turns;
        taken.send(()).ok();
        let pillar = self.forward("_pillar", fields);
        freed.recv().ok();
        pillar
    }

    fn forward(&self, command: &str, mut fields: Map) -> Result<Value, CallError> {
        fields.remove("id");
        fields.insert("resource_id", &self.id);
        self.trunk.uplink.request(command, fields)
    }
}

pub fn blackout_in(pillar: &Map) -> Map {
    BLACKOUT_KEYS.into_iter().filter_map(|key| Some((key, pillar.get(key)?))).collect()
}

impl Upstream for Link {
    fn request(&self, command: &str, fields: Map) -> Result<Value, CallError> {
        match command {
            "_pillar" => {
                self.note_grains(&fields["grains"]);
                let is_own =
                    !fields["one_off"].is_truthy() && !fields["pillar_override"].is_truthy();
                let pillar = self.pillar(fields)?;
                if is_own {
                    *lock(&self.blackout) = pillar.as_map().map(blackout_in);
                }
                Ok(pillar)
            }
            "_grains" => {
                self.note_grains(&fields["grains"]);
                if self.is_saltern() { self.forward(command, fields) } else { Ok(true.into()) }
            }
            "_master_opts" => {
                let mut options = self.forward(command, Map::new())?;
                if let Value::Map(options) = &mut options {
                    options.extend(self.managed().to_options());
                }
                Ok(options)
            }
            "_master_tops" => Ok(Map::new().into()),
            _ if PUBLIC.contains(&command) => self.forward(command, fields),
            _ if PERSONAL.contains(&command) && self.is_saltern() => self.forward(command, fields),
            _ => Err(CallError::denied(format!(
                "the resource '{}' may not ask this master for {command}",
                self.id
            ))),
        }
    }

    fn is_saltern(&self) -> bool {
        self.trunk.uplink.is_saltern()
    }
}

impl Facts for Link {
    fn grains(&self, key: Option<&str>) -> Result<Option<Live>, CallError> {
        Ok(self.known_grains().map(|grains| match key {
            Some(key) => Map::from_iter(grains.get_key_value(key)).into(),
            None => Map::clone(&grains).into(),
        }))
    }

    /// Only the master keeps it.
    fn pillar(&self, _: Option<&str>) -> Result<Option<Live>, CallError> {
        Ok(None)
    }

    fn resource(&self) -> Option<Managed<'_>> {
        Some(self.managed())
    }
}
