//! What the master knows of each minion: its grains, pillar and mine, and so which minions a
//! target means.

mod inherited;
mod mine;
mod pillar;
mod store;
mod targets;

use std::sync::Arc;

use saltern_core::CallError;
use saltern_engine::{Engine, JobSpec};
use saltern_value::{Map, Value, map};

pub use pillar::{PillarRequest, compile_pillar, pillar_for, pillar_job};
pub(crate) use pillar::{answer as answer_pillar, keep_grains, own_grains};
pub use store::{Kind, Minions};
pub use targets::{Resolved, Target};

use crate::support::nests_over;

/// The master's config keys that a minion's state runs follow.
const STATE_OPTIONS: [&str; 15] = [
    "top_file_merging_strategy",
    "env_order",
    "default_top",
    "renderer",
    "failhard",
    "state_top",
    "state_top_saltenv",
    "nodegroups",
    "state_auto_order",
    "state_events",
    "state_aggregate",
    "jinja_env",
    "jinja_sls_env",
    "jinja_lstrip_blocks",
    "jinja_trim_blocks",
];

/// Answers the minion `id`, unless `command` is about something else.
pub fn answer(
    minions: &Minions,
    engine: &Arc<Engine>,
    id: &str,
    command: &str,
    fields: &Map,
) -> Option<Result<Value, CallError>> {
    let done = |outcome: Result<(), CallError>| outcome.map(|()| true.into());
    Some(match command {
        "_pillar" => answer_pillar(minions, engine, id, None, fields),
        "_grains" => keep_grains(minions, id, None, fields),
        "_mine" => done(mine::keep(minions, id, fields)),
        "_mine_delete" => done(minions.remove(id, Kind::Mine, &fields["fun"].to_string())),
        "_mine_flush" => done(minions.clear(id, Kind::Mine)),
        "_mine_get" => mine::answer(minions, engine.config(), id, fields),
        "_master_opts" => state_options(engine).map(Value::from),
        // It would list what plug-ins add, and the config refuses those.
        "_master_tops" => Ok(Map::new().into()),
        _ => return None,
    })
}

/// Data that nests deeper might not be read back, and would fail whoever asked for it.
fn check_depth(data: &Map) -> Result<(), CallError> {
    const DEEPEST: usize = 32;
    match data.iter().any(|(key, value)| nests_over(key, DEEPEST) || nests_over(value, DEEPEST)) {
        true => {
            Err(CallError::invalid(format!("grains and mine data nest {DEEPEST} deep at most")))
        }
        false => Ok(()),
    }
}

pub fn state_options(engine: &Arc<Engine>) -> Result<Map, CallError> {
    let environments = engine.job(JobSpec::default())?.files().environments()?;
    let roots = Map::from_iter(environments.into_iter().map(|name| (name, Value::List(vec![]))));
    let mut options = map! { "file_roots" => roots };
    for key in STATE_OPTIONS {
        let value = match (engine.config().get(key), key) {
            (Value::Null, "nodegroups" | "jinja_env" | "jinja_sls_env") => Map::new().into(),
            (Value::Null, "jinja_lstrip_blocks" | "jinja_trim_blocks") => false.into(),
            (value, _) => value.clone(),
        };
        options.insert(key, value);
    }
    Ok(options)
}
