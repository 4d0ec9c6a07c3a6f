//! Puts a minion's events on the bus.

use anyhow::{Result, bail};
use saltern_value::{Map, Value};

use crate::daemon::Master;
use crate::events::is_open_to;
use crate::support::take_list;

/// One event is wrapped in the request that brought it. Of a list of `events`, each goes out as
/// its own data, and the refusal of one does not stop the others.
pub fn relay(master: &Master, id: &str, mut fields: Map) -> Result<Value> {
    crate::syndic::note_event(master, id, &fields)?;
    let mut refused = None;
    let mut fire = |tag: &Value, data: &dyn Fn() -> Map| match tag.as_str() {
        Some(tag) if is_open_to(id, tag) => master.bus.fire(tag, || {
            let mut data = data();
            // Readers take this for the sender.
            data.insert("id", id);
            data
        }),
        _ => refused = Some(format!("{tag:?}").chars().take(200).collect::<String>()),
    };
    if fields["events"].is_null() {
        fields.insert("cmd", "_minion_event");
        fire(&fields["tag"], &|| fields.clone());
    }
    for event in take_list(&mut fields, "events") {
        let data = || event["data"].as_map().or(event.as_map()).cloned().unwrap_or_default();
        if let Some(pretag) = fields["pretag"].as_str() {
            fire(&format!("{pretag}/{}", event["tag"]).into(), &data);
        }
        fire(&event["tag"], &data);
    }
    let Some(tag) = refused else { return Ok(true.into()) };
    tracing::warn!("refused an event from {id} under the tag {tag}");
    bail!("a minion may not send an event under the tag {tag}")
}
