//! Resources: targets with no key, for each of which one minion speaks.
//!
//! A pillar's top file matches on ids, so a minion's word never decides which ids it has: its own
//! pillar, as the master compiled it, does.

mod claims;
mod declaration;
mod registry;
mod requests;
pub(crate) mod stock;

use anyhow::Result;
use saltern_engine::target::Managed;
use saltern_wire::keys::KeyState;

pub(crate) use self::claims::register;
pub use self::registry::Registry;
pub(crate) use self::requests::serve;
use crate::daemon::Master;

/// Of one minion.
pub(crate) const MOST_RESOURCES: usize = 20_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Resource {
    pub id: String,
    /// Its type.
    pub kind: String,
    pub manager: String,
    /// The operator wrote this id in the manager's pillar. Only such a resource has a pillar, or
    /// anything else that is granted by id.
    pub is_named: bool,
}

impl Resource {
    pub fn managed(&self) -> Managed<'_> {
        Managed { kind: &self.kind, manager: &self.manager }
    }

    /// What its grains and pillar are kept under. No minion's id has a slash, so neither a minion
    /// that takes over the id nor another manager inherits them.
    pub fn data_key(&self) -> String {
        format!("{}/{}", self.manager, self.id)
    }
}

impl Master {
    /// A key takes its id from a resource at once, before the registry has heard of it.
    pub(crate) fn has_key(&self, id: &str) -> bool {
        self.accepted.folder.contains(KeyState::Accepted, id)
    }

    /// Drops the resources whose manager's key has gone, or whose id a key has taken.
    pub(crate) fn forget_orphans(&self) -> Result<()> {
        let dropped = self.resources.prune(&|| self.accepted.ids())?;
        dropped.iter().try_for_each(|resource| Ok(self.minions.forget(&resource.data_key())?))
    }
}
