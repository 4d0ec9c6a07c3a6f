//! Compiles the pillar of one minion or resource on the master.

use std::sync::Arc;

use saltern_core::CallError;
use saltern_engine::{Engine, Job, JobSpec, Overrides, Subject};
use saltern_value::{Map, Value, map};

use super::{Kind, Minions, check_depth};
use crate::resources::Resource;

#[derive(Default)]
pub struct PillarRequest {
    pub id: String,
    pub grains: Map,
    pub saltenv: Option<String>,
    pub pillarenv: Option<String>,
    /// Merged over the result.
    pub overrides: Map,
    /// What `id` is, if it is no minion.
    pub resource: Option<Arc<Resource>>,
}

/// A job on the master that has the minion's id, grains and pillar.
pub fn pillar_job(engine: &Arc<Engine>, request: PillarRequest) -> Result<Arc<Job>, CallError> {
    let PillarRequest { id, mut grains, saltenv, pillarenv, overrides, resource } = request;
    grains.insert("id", &id);
    let mut options = map! { "id" => &id, "saltenv" => saltenv, "pillarenv" => pillarenv };
    options.retain(|_, value| value.is_truthy());
    options.extend(resource.iter().flat_map(|resource| resource.managed().to_options()));
    let job =
        engine.job(JobSpec { subject: Some(Subject { id, grains }), ..JobSpec::default() })?;
    job.with(Overrides { options, pillar: overrides })
}

/// Whatever could not be compiled is listed under `_errors`.
pub fn compile_pillar(engine: &Arc<Engine>, request: PillarRequest) -> Result<Map, CallError> {
    // A minion chose this id, perhaps for what the top file gives it.
    if request.resource.as_ref().is_some_and(|resource| !resource.is_named) {
        return Ok(request.overrides);
    }
    match pillar_job(engine, request)?.pillar()?.to_value()? {
        Value::Map(pillar) => Ok(pillar),
        other => Err(CallError::failed(format!("the pillar is {}", other.kind()))),
    }
}

/// What a host's `_pillar` request gets. Nothing is remembered of it.
pub fn pillar_for(engine: &Arc<Engine>, id: &str, fields: &Map) -> Result<Map, CallError> {
    compile_for_minion(engine, read_request(id, fields)?)
}

fn read_request(id: &str, fields: &Map) -> Result<PillarRequest, CallError> {
    if fields["ext"].is_truthy() {
        return Err(CallError::invalid("external pillars on demand are not supported"));
    }
    let named = |key: &str| fields[key].is_truthy().then(|| fields[key].to_string());
    Ok(PillarRequest {
        id: id.into(),
        grains: own_grains(id, &fields["grains"])?,
        saltenv: named("saltenv"),
        pillarenv: named("pillarenv"),
        overrides: fields["pillar_override"].as_map().cloned().unwrap_or_default(),
        resource: None,
    })
}

fn compile_for_minion(engine: &Arc<Engine>, request: PillarRequest) -> Result<Map, CallError> {
    let mut pillar = compile_pillar(engine, request)?;
    let is_discreet = engine.config().get("pillar_safe_render_error").as_bool() != Some(false);
    if let Some(Value::List(errors)) = pillar.get_mut("_errors").filter(|_| is_discreet) {
        errors.iter_mut().for_each(hide_top_file);
    }
    Ok(pillar)
}

pub(crate) fn answer(
    minions: &Minions,
    engine: &Arc<Engine>,
    id: &str,
    resource: Option<&Arc<Resource>>,
    fields: &Map,
) -> Result<Value, CallError> {
    let request = PillarRequest { resource: resource.cloned(), ..read_request(id, fields)? };
    let key = data_key(id, resource);
    // Targeting goes by the minion's own pillar. A stock minion does not say which that is, so one
    // for a named environment counts only in a refresh, or as its first.
    let is_own = request.overrides.is_empty()
        && match fields.get("one_off") {
            Some(is_one_off) => !is_one_off.is_truthy(),
            None if request.saltenv.is_none() && request.pillarenv.is_none() => true,
            None => {
                fields["clean_cache"].is_truthy()
                    || matches!(minions.read(&key, Kind::Pillar, Some("")), Ok(None))
            }
        };
    // The cache only serves targeting: a full disk must not stop state runs.
    let remember = |kind, data: &Map| {
        if let Err(error) = minions.replace(&key, kind, data) {
            tracing::error!("{error}");
        }
    };
    // A resource that could not be reached asks for its pillar without its grains.
    if resource.is_none() || !fields["lacks_grains"].is_truthy() {
        remember(Kind::Grains, &request.grains);
    }
    let pillar = compile_for_minion(engine, request)?;
    if is_own && !pillar.contains_key("_errors") {
        remember(Kind::Pillar, &pillar);
    }
    Ok(pillar.into())
}

/// Such an error quotes the top file, which is about other minions too, and odd grains can cause it.
fn hide_top_file(error: &mut Value) {
    const START: &str = "Rendering Primary Top file failed";
    if error.as_str().is_some_and(|text| text.starts_with(START)) {
        *error = format!("{START}. Please see master log for details.").into();
    }
}

/// A `_grains`.
pub(crate) fn keep_grains(
    minions: &Minions,
    id: &str,
    resource: Option<&Arc<Resource>>,
    fields: &Map,
) -> Result<Value, CallError> {
    let grains = own_grains(id, &fields["grains"])?;
    minions.replace(&data_key(id, resource), Kind::Grains, &grains).map(|()| true.into())
}

fn data_key(id: &str, resource: Option<&Arc<Resource>>) -> String {
    resource.map_or_else(|| id.into(), |resource| resource.data_key())
}

/// A minion declares its own grains, all but its id.
pub(crate) fn own_grains(id: &str, declared: &Value) -> Result<Map, CallError> {
    let grains = declared.as_map().cloned();
    let mut grains = grains.ok_or_else(|| CallError::invalid("the request has no grains"))?;
    check_depth(&grains)?;
    grains.insert("id", id);
    Ok(grains)
}
