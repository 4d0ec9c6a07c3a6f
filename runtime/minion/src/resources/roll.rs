//! From the pillar's declaration to the resources that the master knows.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

use nix::sys::resource::{Resource as Limit, getrlimit, setrlimit};
use saltern_core::{CallError, Upstream};
use saltern_engine::resource::ResourceType;
use saltern_value::{Map, Value, map};
use saltern_wire::keys::is_safe_id;

use super::Members;
use super::driver::DriverType;
use super::link::Trunk;
use super::member::Member;
use crate::minion::Minion;

/// A resource may hold a socket, or the pipes of a program.
const DESCRIPTORS_EACH: u64 = 8;

/// The types that have been loaded.
pub struct Roll {
    pub trunk: Arc<Trunk>,
    types: BTreeMap<String, Arc<dyn ResourceType>>,
}

impl Roll {
    pub fn new(trunk: Arc<Trunk>) -> Self {
        Self { trunk, types: BTreeMap::new() }
    }

    /// The resources that `declared` stands for. A type whose entry is at fault keeps those it had.
    pub fn read(
        &mut self,
        minion: &Minion,
        declared: &Map,
        earlier: &Members,
        faults: &mut Vec<String>,
    ) -> Members {
        let mut members = Members::new();
        for (kind, entry) in declared.iter().filter(|(_, entry)| entry.is_truthy()) {
            let kind = kind.to_string();
            let found = self.discover(minion, &kind, entry, earlier).unwrap_or_else(|error| {
                faults.push(format!("the resource type '{kind}': {error}"));
                earlier.values().filter(|member| member.link.kind == kind).cloned().collect()
            });
            for member in found {
                let id = member.id().to_owned();
                let fault = if !is_safe_id(&id) {
                    "it cannot be a minion's id, and so not a resource's"
                } else if id == minion.engine.config().id() {
                    "its manager has this id"
                } else if let Entry::Vacant(place) = members.entry(id.clone()) {
                    faults.extend(
                        member.resource().err().map(|error| format!("{kind}:{id}: {error}")),
                    );
                    place.insert(member);
                    continue;
                } else {
                    "another resource has this id"
                };
                faults.push(format!("{kind}:{} is left out: {fault}", id.escape_debug()));
            }
        }
        allow_descriptors(members.len());
        members
    }

    fn discover(
        &mut self,
        minion: &Minion,
        kind: &str,
        entry: &Value,
        earlier: &Members,
    ) -> Result<Vec<Arc<Member>>, CallError> {
        let implementation: &dyn ResourceType = &**match self.types.entry(kind.into()) {
            Entry::Occupied(loaded) => loaded.into_mut(),
            Entry::Vacant(place) => place.insert(load(minion, kind)?),
        };
        let found = implementation.discover(entry)?.into_iter().map(|declared| {
            let earlier = earlier.get(&declared.id);
            Member::open(&self.trunk, (kind, implementation), declared, earlier)
        });
        Ok(found.collect())
    }
}

fn load(minion: &Minion, kind: &str) -> Result<Arc<dyn ResourceType>, CallError> {
    let (engine, surroundings) = (&minion.engine, minion.engine.surroundings());
    match surroundings.resource_types.iter().find(|native| native.name == kind) {
        Some(native) => (native.load)(engine.config(), surroundings),
        None => Ok(Arc::new(DriverType { name: kind.into(), manager: engine.clone() })),
    }
}

/// The programs of jobs inherit the limit, so it is raised no further than it must be.
fn allow_descriptors(resources: usize) {
    let wanted = 512 + DESCRIPTORS_EACH * resources as u64;
    if let Ok((soft, hard)) = getrlimit(Limit::RLIMIT_NOFILE)
        && soft < wanted
        && let Err(error) = setrlimit(Limit::RLIMIT_NOFILE, wanted.min(hard), hard)
    {
        tracing::warn!("cannot raise the limit on open files: {error}");
    }
}

/// Tells the master of all resources, and gives its reason for each id that it refuses.
pub fn register(minion: &Minion, members: &Members) -> Result<Map, CallError> {
    let (mut by_type, mut grains) = (BTreeMap::<_, Vec<_>>::new(), Map::new());
    for (id, member) in members {
        let kind = &member.link.kind;
        by_type.entry(kind).or_default().push(id);
        if let Some(known) = member.link.known_grains() {
            grains.insert(format!("{kind}:{id}"), Map::clone(&known));
        }
    }
    let fields = map! { "resources" => by_type, "resource_grains" => grains };
    let answer = minion.uplink.request("_register_resources", fields)?;
    if let unnamed @ [first, ..] = answer["unnamed"].as_list().unwrap_or_default() {
        tracing::warn!(
            "{} resources, such as {first}, get no pillar: the master does not find their ids in \
             this minion's pillar, under the master's own `resource_pillar_key`",
            unnamed.len()
        );
    }
    Ok(answer["refused"].as_map().cloned().unwrap_or_default())
}
