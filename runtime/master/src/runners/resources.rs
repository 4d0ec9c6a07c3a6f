//! The `resource` runner.

use std::sync::Arc;

use saltern_core::{CallError, Reply};
use saltern_engine::target::Matcher;
use saltern_engine::{Call, Native};
use saltern_value::{Map, Value, map};
use saltern_wire::keys::{KeyFolder, KeyState};

use super::failed;
use super::run::{Run, client};
use crate::client::{Order, Progress};
use crate::minions::{Kind, Minions, Target};
use crate::resources::{Registry, Resource};

pub(super) const FUNCTIONS: &[Native] =
    &[Native::data("master.resources()", "The ids of all resources.", |call| {
        Ok(Value::from_iter(registered(call)?.iter().map(|resource| &resource.id)).into())
    })];

pub(super) const RUNNERS: &[Native] = &[
    Native::data(
        "resource.list(type=None, minion=None)",
        "Each resource's `type` and managing `minion`, by id. The arguments narrow it.",
        list,
    ),
    Native::data(
        "resource.list_grains()",
        "The names and the number of each resource's grains, by `TYPE:ID`.",
        list_grains,
    ),
    Native::data(
        "resource.show_grains(type, id)",
        "The grains that the master has of one resource, or None.",
        show_grains,
    ),
    Native::data(
        "resource.refresh(minion)",
        "Runs saltutil.refresh_resources on a minion, and waits for it.",
        refresh,
    )
    .changing(),
];

fn registered(call: &Call) -> Result<Vec<Arc<Resource>>, CallError> {
    Run::of(call)?;
    let config = call.job.engine().config();
    let accepted = KeyFolder::new(config).list(KeyState::Accepted)?;
    Ok(Registry::open(config).map_err(failed)?.in_force(&accepted))
}

fn list(call: &Call) -> Result<Reply, CallError> {
    let fits = |name, text: &String| call.optional_text(name).is_none_or(|only| only == *text);
    let mut resources = registered(call)?;
    resources.retain(|resource| fits("type", &resource.kind) && fits("minion", &resource.manager));
    let describe = |resource: &Arc<Resource>| {
        let mut entry = map! { "type" => &resource.kind, "minion" => &resource.manager };
        entry.extend((!resource.is_named).then(|| ("pillar".into(), false.into())));
        (resource.id.clone(), entry)
    };
    Ok(Map::from_iter(resources.iter().map(describe)).into())
}

fn list_grains(call: &Call) -> Result<Reply, CallError> {
    let (minions, mut summary) =
        (Minions::open(call.job.engine().config()).map_err(failed)?, Map::new());
    for resource in registered(call)? {
        if let Some(grains) = minions.read(&resource.data_key(), Kind::Grains, None)? {
            let names = Value::from_iter(grains.keys());
            let entry = map! { "grain_keys" => names, "grain_count" => grains.len() };
            summary.insert(format!("{}:{}", resource.kind, resource.id), entry);
        }
    }
    Ok(summary.into())
}

fn show_grains(call: &Call) -> Result<Reply, CallError> {
    let (kind, id) = (call.text("type"), call.text("id"));
    let is_meant = |resource: &Arc<Resource>| resource.kind == kind && resource.id == id;
    let Some(resource) = registered(call)?.into_iter().find(is_meant) else {
        return Ok(Reply::default());
    };
    let minions = Minions::open(call.job.engine().config()).map_err(failed)?;
    Ok(minions.read(&resource.data_key(), Kind::Grains, None)?.into())
}

fn refresh(call: &Call) -> Result<Reply, CallError> {
    let minion = call.text("minion");
    let target = Target::new(Value::from_iter([&minion]), Matcher::List);
    let function = Value::from("saltutil.refresh_resources");
    let order = Order::new(call.job.engine().config(), target, function, Vec::new());
    match client(call)?.publish(order).map_err(failed)?.next().transpose().map_err(failed)? {
        Some(Progress::Returned { retcode: 0, .. }) => Ok(true.into()),
        Some(Progress::Returned { value, .. }) => {
            Err(CallError::failed(format!("{minion}: {value}")))
        }
        Some(_) => Err(CallError::failed(format!("the minion {minion} did not answer"))),
        None => Err(CallError::failed(format!("there is no minion '{minion}'"))),
    }
}
