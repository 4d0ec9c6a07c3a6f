//! Which minion takes a job to each of its resources, as the registry had it when the job began.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;

use super::Jid;
use crate::daemon::Master;
use crate::resources::Resource;

pub struct Carriers {
    resources: HashMap<String, Arc<Resource>>,
    by_manager: HashMap<String, Vec<String>>,
}

impl Carriers {
    pub fn new(resources: Vec<Arc<Resource>>) -> Self {
        let mut by_manager = HashMap::<_, Vec<_>>::default();
        for resource in &resources {
            by_manager.entry(resource.manager.clone()).or_default().push(resource.id.clone());
        }
        let resources = resources.into_iter().map(|resource| (resource.id.clone(), resource));
        Self { resources: resources.collect(), by_manager }
    }

    pub fn resource(&self, id: &str) -> Option<&Resource> {
        self.resources.get(id).map(Arc::as_ref)
    }

    /// The minion that a target is reached through, which for a minion is itself.
    pub fn of<'a>(&'a self, id: &'a str) -> &'a str {
        self.resource(id).map_or(id, |resource| &resource.manager)
    }

    pub fn of_all(&self, ids: &[String]) -> Vec<String> {
        BTreeSet::from_iter(ids.iter().map(|id| self.of(id)))
            .into_iter()
            .map(String::from)
            .collect()
    }

    /// A minion, and the job's resources that it manages.
    pub fn behind<'a>(&'a self, minion: &'a str) -> impl Iterator<Item = &'a str> {
        let resources = self.by_manager.get(minion).into_iter().flatten().map(String::as_str);
        self.resource(minion).is_none().then_some(minion).into_iter().chain(resources)
    }
}

/// Whether `sender` may say how a job stands on the resource `id`. A job that is waited for goes by
/// its own carriers, since it may be the very one that has changed the registry.
pub fn speaks_for(master: &Master, sender: &str, jid: Jid, id: &str) -> bool {
    let is_senders = |resource: &Resource| resource.manager == sender;
    let is_manager = match master.jobs.live(jid) {
        Some(live) => live.carriers.resource(id).is_some_and(is_senders),
        None => master.resources.get(id).as_deref().is_some_and(is_senders),
    };
    is_manager && !master.has_key(id)
}
