//! The requests that a minion makes for one of its resources, which it names as `resource_id`.

use anyhow::{Result, anyhow, bail, ensure};
use saltern_value::{Map, Value};

use crate::daemon::Master;
use crate::{minions, requests};

pub fn serve(master: &Master, sender: &str, command: &str, mut fields: Map) -> Result<Value> {
    let id = fields.remove("resource_id").unwrap_or_default().to_string();
    let resource = master.resources.get(&id);
    let Some(resource) = resource.filter(|it| it.manager == sender && !master.has_key(&id)) else {
        bail!("{id:.255} is not a resource of {sender}");
    };
    fields.insert("id", &id);
    // Grants, reactors and the folder of pushed files all take the id on trust.
    ensure!(
        resource.is_named || !matches!(command, "_mine_get" | "_minion_event" | "_file_recv"),
        "the resource {id} may not ask for {command}: the pillar of {sender} does not name it"
    );
    let (minions, engine) = (&master.minions, &master.engine);
    let outcome = match command {
        "_minion_event" => return requests::relay_event(master, &id, fields),
        "_pillar" => Some(minions::answer_pillar(minions, engine, &id, Some(&resource), &fields)),
        "_grains" => Some(minions::keep_grains(minions, &id, Some(&resource), &fields)),
        "_mine_get" | "_master_opts" => minions::answer(minions, engine, &id, command, &fields),
        _ => master.files.answer(&id, command, &fields),
    };
    Ok(outcome.ok_or_else(|| anyhow!("a resource may not ask for {command}"))??)
}
