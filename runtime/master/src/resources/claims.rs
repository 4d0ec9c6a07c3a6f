//! `_register_resources`: which of the ids that a minion claims become its resources.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail, ensure};
use foldhash::{HashMap, HashSet};
use saltern_value::{Map, Value, map};
use saltern_wire::keys::is_safe_id;
use saltern_wire::server::Peer;

use super::declaration::{Declaration, Standing};
use super::registry::Claim;
use super::{MOST_RESOURCES, Resource};
use crate::daemon::Master;
use crate::minions::{Kind, PillarRequest, compile_pillar, own_grains};

const MOST_TYPES: usize = 256;

/// Answers with the reason for each id under `refused`, and those that get no pillar as `unnamed`.
pub fn register(master: &Master, peer: &Peer, fields: &Map) -> Result<Value> {
    let (manager, claims) = (&peer.id, read_claims(&fields["resources"])?);
    let mut refused = Map::new();
    let wanted = judge(master, manager, &claims, &mut refused)?;
    let abandoned = abandoned(master, manager, &wanted);
    let gives_way = |holder: &Resource, claimant: &Resource| {
        claimant.is_named && (!holder.is_named || abandoned.contains(&holder.id))
    };
    let has_claims = !claims.is_empty();
    let stock_claims = if peer.is_direct { BTreeSet::new() } else { claims };
    let outcome = master.resources.replace(manager, wanted, stock_claims, &gives_way)?;
    for resource in &outcome.dropped {
        master.minions.forget(&resource.data_key())?;
    }
    for holder in outcome.kept_by_others {
        refused.insert(&holder.id, format!("it is a resource of {}", holder.manager));
    }
    if let Some((id, reason)) = refused.iter().next() {
        let count = refused.len();
        tracing::warn!("refused {count} of the resources of {manager}, such as {id}: {reason}");
    }

    let mut unnamed = Vec::new();
    for resource in
        master.resources.ids_of(manager).iter().filter_map(|id| master.resources.get(id))
    {
        let given =
            &fields["resource_grains"][format!("{}:{}", resource.kind, resource.id).as_str()];
        let keep = |grains| master.minions.replace(&resource.data_key(), Kind::Grains, &grains);
        if given.as_map().is_some()
            && let Err(error) = own_grains(&resource.id, given).and_then(keep)
        {
            tracing::warn!("the grains of the resource {} are not kept: {error}", resource.id);
        }
        unnamed.extend((!resource.is_named).then(|| resource.id.clone()));
    }
    if (has_claims || !outcome.dropped.is_empty())
        && master.config().flag("minion_data_cache_events")
    {
        let data = || map! { "Resource cache refresh" => manager };
        master.bus.fire(&format!("resource/refresh/{manager}"), data);
    }
    Ok(map! { "refused" => refused, "unnamed" => unnamed }.into())
}

fn read_claims(by_type: &Value) -> Result<BTreeSet<Claim>> {
    let Some(by_type) = by_type.as_map() else { bail!("`resources` must map types to ids") };
    let count: usize = by_type.values().map(|ids| ids.one_or_many().len()).sum();
    ensure!(
        count <= MOST_RESOURCES && by_type.len() <= MOST_TYPES,
        "a minion may have at most {MOST_RESOURCES} resources, of {MOST_TYPES} types"
    );
    let mut claims = BTreeSet::new();
    for (kind, ids) in by_type {
        let named = ids.one_or_many().iter().map(|id| (kind.to_string(), id.to_string()));
        // No job can name the others, so it does not matter what a stock minion makes of them.
        claims.extend(named.filter(|(kind, id)| is_safe_id(kind) && is_safe_id(id)));
    }
    Ok(claims)
}

/// The claims that no key stands against, and that the manager's pillar bears out.
fn judge(
    master: &Master,
    manager: &str,
    claims: &BTreeSet<Claim>,
    refused: &mut Map,
) -> Result<BTreeMap<String, Resource>> {
    let mut wanted = BTreeMap::new();
    if claims.is_empty() {
        return Ok(wanted);
    }
    // The kept one has nothing of a `pillar=` that the minion chose.
    let pillar = match master.minions.read(manager, Kind::Pillar, None)? {
        Some(pillar) => pillar,
        None => fresh_pillar(master, manager)?,
    };
    let (key, mut declarations) = (master.config().resource_pillar_key(), HashMap::default());
    for (kind, id) in claims {
        let declaration =
            declarations.entry(kind).or_insert_with(|| Declaration::read(&pillar, key, kind));
        let reason = match declaration.standing(id) {
            _ if master.has_key(id) => "a minion has this id".into(),
            _ if kind.contains(':') || wanted.contains_key(id) => "its type is ambiguous".into(),
            None => format!("the pillar of {manager} does not name it under `{key}:{kind}`"),
            Some(standing) => {
                let (id, kind, manager) = (id.clone(), kind.clone(), manager.into());
                let is_named = standing == Standing::Named;
                wanted.insert(id.clone(), Resource { id, kind, manager, is_named });
                continue;
            }
        };
        refused.insert(id, Value::Str(reason));
    }
    Ok(wanted)
}

/// The wanted ids that another minion holds, though its pillar has ceased to name them. It may be
/// down for good, which is why its resources are being moved.
fn abandoned(
    master: &Master,
    manager: &str,
    wanted: &BTreeMap<String, Resource>,
) -> HashSet<String> {
    let (mut pillars, mut declarations) = (HashMap::default(), HashMap::default());
    let mut is_abandoned = |holder: &Resource| {
        let pillar = (pillars.entry(holder.manager.clone()))
            .or_insert_with(|| fresh_pillar(master, &holder.manager).ok());
        let Some(pillar) = pillar else { return false };
        let read =
            || Declaration::read(pillar, master.config().resource_pillar_key(), &holder.kind);
        let declaration = declarations.entry((holder.manager.clone(), holder.kind.clone()));
        declaration.or_insert_with(read).standing(&holder.id) != Some(Standing::Named)
    };
    (wanted.values().filter(|resource| resource.is_named))
        .filter_map(|resource| master.resources.get(&resource.id))
        .filter(|holder| holder.manager != manager && is_abandoned(holder))
        .map(|holder| holder.id.clone())
        .collect()
}

fn fresh_pillar(master: &Master, id: &str) -> Result<Map> {
    let grains = master.minions.read(id, Kind::Grains, None)?.unwrap_or_default();
    let request = PillarRequest { id: id.into(), grains, ..PillarRequest::default() };
    let pillar = compile_pillar(&master.engine, request)?;
    ensure!(!pillar.contains_key("_errors"), "the pillar of {id} has errors");
    Ok(pillar)
}
