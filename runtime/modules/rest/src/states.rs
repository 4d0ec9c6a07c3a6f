use salt::prelude::*;
use salt::{job, json};

salt::choice! {
    pub enum Update { Patch = "patch", Put = "put" }
}

fn exists(path: &str) -> Result<bool> {
    Ok(job::call("rest.exists", [path])?.is_truthy())
}

fn object(path: &str) -> Result<Map> {
    match job::call("rest.get", [path])? {
        Value::Map(fields) => Ok(fields),
        other => bail!("{path} is {}, not a JSON object", other.kind()),
    }
}

/// Whether `found` has all of `wanted`: an object may have more fields, at any depth.
fn holds(found: &Value, wanted: &Value) -> bool {
    match (found, wanted) {
        (Value::Map(found), Value::Map(wanted)) => differing(found, wanted).next().is_none(),
        (Value::List(found), Value::List(wanted)) => {
            found.len() == wanted.len() && found.iter().zip(wanted).all(|(a, b)| holds(a, b))
        }
        (Value::Int(_), Value::Float(_)) | (Value::Float(_), Value::Int(_)) => {
            found.as_float() == wanted.as_float()
        }
        _ => found == wanted,
    }
}

fn differing<'a>(found: &'a Map, wanted: &'a Map) -> impl Iterator<Item = (&'a Value, &'a Value)> {
    wanted.iter().filter(|(key, value)| !holds(field(found, key), value))
}

fn field<'a>(object: &'a Map, key: &Value) -> &'a Value {
    &object[key.as_str().unwrap_or_default()]
}

/// `found` with `wanted` laid over it, so that a device which replaces an object loses no field.
fn merged(found: &Value, wanted: &Value) -> Value {
    let (Value::Map(found), Value::Map(wanted)) = (found, wanted) else { return wanted.clone() };
    let laid =
        differing(found, wanted).map(|(key, new)| (key.clone(), merged(field(found, key), new)));
    Map::from_iter(found.clone().into_iter().chain(laid)).into()
}

/// The fields of `data` that are not the same in `old` and `new`.
fn changes(data: &Map, old: &Map, new: &Map) -> Map {
    let pairs = data.keys().map(|key| (key, field(old, key), field(new, key)));
    let changed = pairs.filter(|(_, old, new)| old != new);
    changed.map(|(key, old, new)| (key, map! { "old" => old, "new" => new })).collect()
}

/// Keeps some fields of the JSON object at a path, and leaves its other fields as they are.
#[salt::function]
pub fn managed(
    /// The path below the device's URL.
    name: String,
    /// The fields.
    data: Map,
    /// `patch` sends the fields that differ, and `put` the whole object.
    #[default("patch")]
    method: Update,
    /// Where a missing object is sent with POST. Without this it is sent to its own path with PUT.
    collection: Option<String>,
) -> Result<Outcome> {
    ensure!(!data.is_empty(), "the argument 'data' names no field");
    // As the device will see it: with keys that are all text.
    let data = Map::from_value(json::parse(&json::dump(&data.into(), json::Style::default()))?)?;
    let is_there = exists(&name)?;
    let old = if is_there { object(&name)? } else { Map::new() };
    let due = differing(&old, &data).map(|(key, new)| (key, merged(field(&old, key), new)));
    let due = Map::from_iter(due);
    if is_there && due.is_empty() {
        return Ok(Outcome::unchanged(format!("{name} is as described")));
    }
    let whole = Map::from_iter(old.clone().into_iter().chain(due.clone()));
    let (function, path, body) = match (is_there, method, &collection) {
        (true, Update::Patch, _) => ("rest.patch", &name, &due),
        (true, Update::Put, _) => ("rest.put", &name, &whole),
        (false, _, None) => ("rest.put", &name, &data),
        (false, _, Some(collection)) => ("rest.post", collection, &data),
    };
    let verb = if is_there { "updated" } else { "created" };
    Change::new(changes(&data, &old, &whole))
        .would(format!("{name} would be {verb}"))
        .did(format!("{name} was {verb}"))
        .apply_with(|outcome| {
            job::call(function, [Value::from(path), body.clone().into()])?;
            let made = outcome.changes.clone();
            match object(&name) {
                Ok(new) => {
                    let left =
                        Vec::from_iter(differing(&new, &data).map(|(key, _)| key.to_string()));
                    if !left.is_empty() {
                        *outcome = Outcome::failed(format!(
                            "The device took the change, but {name} still differs in: {}",
                            left.join(", ")
                        ));
                    }
                    outcome.changes = changes(&data, &old, &new);
                }
                Err(error) => {
                    let comment = format!("{name} was {verb}, but cannot be read: {error}");
                    *outcome = Outcome::failed(comment).with_changes(made);
                }
            }
            Ok(())
        })
}

/// Deletes what is at a path.
#[salt::function]
pub fn absent(
    /// The path below the device's URL.
    name: String,
) -> Result<Outcome> {
    if !exists(&name)? {
        return Ok(Outcome::unchanged(format!("{name} is already absent")));
    }
    Change::new(map! { "deleted" => &name })
        .would(format!("{name} would be deleted"))
        .did(format!("{name} was deleted"))
        .apply(|| job::call("rest.delete", [&name]))
}
