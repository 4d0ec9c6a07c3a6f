//! The native functions over the minions' keys, and over what the master keeps of each minion.

use std::sync::Arc;

use saltern_core::{CallError, Reply};
use saltern_engine::{Call, Native};
use saltern_value::{Map, Value};
use saltern_wire::keys::{KeyFolder, KeyState};

use super::run::{Run, client};
use super::{failed, target};
use crate::client::Presence;
use crate::minions::{Kind, Minions, PillarRequest, Resolved, compile_pillar, pillar_job};
use crate::resources::{Registry, Resource};

pub(super) const FUNCTIONS: &[Native] = &[
    Native::data(
        "master.targets(tgt, tgt_type='glob')",
        "The ids of the accepted minions and the resources that a target matches.",
        |call| Ok(targeted(call)?.1.ids.into()),
    ),
    Native::data(
        "master.presence()",
        "For each accepted minion, whether it is connected, or None where only a job would show it.",
        presence,
    ),
    Native::data(
        "master.grains(tgt, tgt_type='glob')",
        "The grains that minions last reported, by id.",
        |call| cached(call, Kind::Grains),
    ),
    Native::data(
        "master.pillar(tgt, tgt_type='glob')",
        "The pillar that minions were last given, by id.",
        |call| cached(call, Kind::Pillar),
    ),
    Native::data(
        "master.mine(tgt, tgt_type='glob')",
        "All that minions have put in the mine, by id.",
        |call| cached(call, Kind::Mine),
    ),
    Native::data(
        "master.mine_get(tgt, fun, tgt_type='glob')",
        "The mine's entries named `fun`, by id. For several names, that under each name.",
        mine_get,
    ),
    Native::data(
        "master.clear_cache(tgt, tgt_type='glob', grains=False, pillar=False, mine=False, mine_function=None)",
        "Forgets minions' grains, pillar, mine, or one entry of the mine.",
        clear_cache,
    )
    .changing(),
    Native::data(
        "master.compile_pillar(id, grains=None, saltenv=None, pillarenv=None)",
        "Compiles a minion's pillar, with `grains` over those that it last reported.",
        |call| Ok(compile_pillar(call.job.engine(), pillar_request(call)?)?.into()),
    ),
    Native::data(
        "master.pillar_top(id, saltenv=None)",
        "The pillar's top files, rendered for a minion and merged.",
        |call| {
            let job = pillar_job(call.job.engine(), pillar_request(call)?)?;
            Ok(job.pillar_top(&call.scope)?.into_value().into())
        },
    ),
    Native::data(
        "master.delete_keys(ids)",
        "Deletes the keys of accepted minions.",
        delete_keys,
    )
    .changing(),
];

fn open(call: &Call) -> Result<Minions, CallError> {
    Run::of(call)?;
    Minions::open(call.job.engine().config()).map_err(failed)
}

fn targeted(call: &Call) -> Result<(Minions, Resolved), CallError> {
    let minions = open(call)?;
    let accepted = KeyFolder::new(call.job.engine().config()).list(KeyState::Accepted)?;
    let resolved = matching(call, &minions, &accepted, &registry(call)?.in_force(&accepted))?;
    Ok((minions, resolved))
}

fn registry(call: &Call) -> Result<Registry, CallError> {
    Registry::open(call.job.engine().config()).map_err(failed)
}

/// By what a pattern matches, a module that may only list minions could spell out their pillar.
fn matching(
    call: &Call,
    minions: &Minions,
    ids: &[String],
    resources: &[Arc<Resource>],
) -> Result<Resolved, CallError> {
    let resolved = match call.scope.has_foreign_caller {
        true => minions.resolve_for_minion(&target(call)?, ids, resources)?,
        false => minions.resolve_with(&target(call)?, ids, resources)?,
    };
    if let Some(warning) = resolved.warning() {
        tracing::warn!("{warning}");
    }
    Ok(resolved)
}

fn presence(call: &Call) -> Result<Reply, CallError> {
    let is_connected = |presence| match presence {
        Presence::Connected => Some(true),
        Presence::Offline => Some(false),
        Presence::Arriving | Presence::Stock | Presence::Unknown => None,
    };
    let minions = client(call)?.presence().map_err(failed)?.into_iter();
    Ok(Map::from_iter(minions.map(|(id, presence)| (id, is_connected(presence)))).into())
}

/// As in Salt, only the mine lists a minion of which there is nothing.
fn cached(call: &Call, kind: Kind) -> Result<Reply, CallError> {
    let ((minions, resolved), mut found) = (targeted(call)?, Map::new());
    for id in &resolved.ids {
        let data = minions.read(&resolved.data_key(id), kind, None)?.unwrap_or_default();
        if kind == Kind::Mine || !data.is_empty() {
            found.insert(id, data);
        }
    }
    Ok(found.into())
}

/// Each minion's pillar may ask for this, so the key folder is not listed.
fn mine_get(call: &Call) -> Result<Reply, CallError> {
    let minions = open(call)?;
    let ids = matching(call, &minions, &minions.ids(Kind::Mine)?, &[])?.ids;
    let names: Vec<String> = match call.value("fun")? {
        Value::List(names) => names.iter().map(Value::to_string).collect(),
        name if name.to_string().contains(',') => {
            name.to_string().split(',').map(String::from).collect()
        }
        name => return Ok(minions.mine_entries(&ids, &name.to_string())?.into()),
    };
    let mut by_name = Map::new();
    for name in names {
        by_name.insert(&name, minions.mine_entries(&ids, &name)?);
    }
    by_name.retain(|_, entries| entries.is_truthy());
    Ok(by_name.into())
}

fn clear_cache(call: &Call) -> Result<Reply, CallError> {
    let (minions, resolved) = targeted(call)?;
    for key in resolved.ids.iter().map(|id| resolved.data_key(id)) {
        for kind in Kind::ALL.into_iter().filter(|kind| call.flag(kind.name())) {
            minions.clear(&key, kind)?;
        }
        if let Some(name) = call.optional_text("mine_function") {
            minions.remove(&key, Kind::Mine, &name)?;
        }
    }
    Ok(resolved.ids.into())
}

fn pillar_request(call: &Call) -> Result<PillarRequest, CallError> {
    let id = call.text("id");
    let (minions, keys) = (open(call)?, KeyFolder::new(call.job.engine().config()));
    let resource =
        if keys.contains(KeyState::Accepted, &id) { None } else { registry(call)?.get(&id) };
    let key = resource.as_ref().map_or(id.clone(), |resource| resource.data_key());
    let mut grains = minions.read(&key, Kind::Grains, None)?.unwrap_or_default();
    grains.extend(call.optional_map("grains")?);
    let [saltenv, pillarenv] = ["saltenv", "pillarenv"].map(|name| call.optional_text(name));
    Ok(PillarRequest { id, grains, saltenv, pillarenv, resource, ..PillarRequest::default() })
}

fn delete_keys(call: &Call) -> Result<Reply, CallError> {
    let (client, keys) = (client(call)?, KeyFolder::new(call.job.engine().config()));
    let deleted = (call.value("ids")?.one_or_many().iter())
        .try_for_each(|id| keys.delete(&id.to_string(), KeyState::Accepted).map(drop));
    client.keys_changed().map_err(failed)?;
    Ok(deleted.map(|()| true)?.into())
}
