//! The `grains` execution module.

use std::cell::Cell;
use std::fs::File;

use saltern_core::{CallError, Reply};
use saltern_render::Live;
use saltern_value::{Map, Value, map, python};

use super::{Call, Native, lookup};
use crate::Refresh;

pub(super) const FUNCTIONS: &[Native] = &[
    Native::live(
        "grains.get(key, default='', delimiter=':', ordered=True)",
        "The grain under `key`, such as `os` or `ip_interfaces:eth0:0`, or else `default`.",
        get,
    ),
    Native::live("grains.fetch(key, default='', delimiter=':', ordered=True)", "The same as grains.get.", get),
    Native::live("grains.has_value(key)", "Whether there is a grain under `key`.", |call| {
        Ok(lookup::traverse(call, &call.job.grains()?).is_some().into())
    }),
    Native::live("grains.equals(key, value)", "Whether the grain under `key` reads the same as `value`.", |call| {
        let grain = lookup::traverse(call, &call.job.grains()?);
        Ok((grain.map(|grain| grain.to_string()).unwrap_or_default() == call.text("value")).into())
    }),
    Native::live(
        "grains.items(sanitize=False)",
        "All grains. `sanitize` hides the machine's names and serial number.",
        |call| {
            let grains = Live::map();
            grains.update(&call.job.grains()?, false)?;
            Ok(sanitized(call, grains))
        },
    ),
    Native::live(
        "grains.item(*args, default='', delimiter=':', sanitize=False, **kwargs)",
        "The named grains, each under its key.",
        |call| Ok(sanitized(call, lookup::each_key(call, &call.job.grains()?, &call.get("default")))),
    ),
    Native::data("grains.ls()", "The names of all grains, sorted.", |call| {
        let names = call.job.grains()?.keys();
        let mut names = names.iter().map(Live::to_value).collect::<Result<Vec<_>, _>>()?;
        names.sort_by(python::order);
        Ok(names.into())
    }),
    Native::live(
        "grains.filter_by(lookup_dict, grain='os_family', merge=None, default='default', base=None)",
        "The entry of `lookup_dict` whose key, a glob, matches the grain; else the entry named by \
         `default`. It is laid over the entry named by `base`, and `merge` is laid over it.",
        |call| lookup::filter_by(call, call.job.grains()?.traverse(&call.text("grain"), ":")),
    ),
    Native::data(
        "grains.setval(key, val, destructive=False, refresh_pillar=True)",
        "Saves a grain in the grains file. With `destructive`, a `val` of None deletes it.",
        |call| Ok(save(call, None, map! { call.value("key")? => call.value("val")? }, call.flag("destructive"))?.into()),
    )
    .changing(),
    Native::data(
        "grains.setvals(grains, destructive=False, refresh_pillar=True)",
        "Saves a mapping of grains, as grains.setval saves one.",
        |call| match call.value("grains")? {
            Value::Map(grains) => Ok(save(call, None, grains, call.flag("destructive"))?.into()),
            _ => Err(call.wrong_type("grains", "a mapping")),
        },
    )
    .changing(),
    Native::data(
        "grains.set(key, val='', force=False, destructive=False, delimiter=':')",
        "Saves a grain under a nested key. Replacing a list or a mapping, or putting one in \
         place of another value, takes `force`.",
        |call| set(call, call.value("val")?, call.flag("destructive")),
    )
    .changing(),
    Native::data(
        "grains.delval(key, destructive=False, force=False)",
        "Sets a saved grain to None, or with `destructive` deletes it.",
        |call| set(call, Value::Null, call.flag("destructive")),
    )
    .changing(),
    Native::data("grains.delkey(key, force=False)", "Deletes a saved grain.", |call| set(call, Value::Null, true)).changing(),
    Native::data(
        "grains.append(key, val, convert=False, delimiter=':')",
        "Adds a value, or a list's items, to a grain that is a list. `convert` makes a list of one that is not.",
        append,
    )
    .changing(),
    Native::data("grains.remove(key, val, delimiter=':')", "Takes a value out of a grain that is a list.", remove).changing(),
];

fn get(call: &Call) -> Result<Live, CallError> {
    Ok(lookup::traverse(call, &call.job.grains()?).unwrap_or_else(|| call.get("default")))
}

fn sanitized(call: &Call, grains: Live) -> Live {
    let names = if call.flag("sanitize") { grains.keys() } else { Vec::new() };
    for name in names {
        match name.as_str() {
            Some("id" | "fqdn") => grains.insert(name, "MINION.DOMAINNAME"),
            Some("host" | "localhost" | "nodename") => grains.insert(name, "MINION"),
            Some("domain") => grains.insert(name, "DOMAINNAME"),
            Some("serialnumber") => {
                let serial = grains.get(&name).unwrap_or_default().to_string();
                let shown = serial.chars().count() * 3 / 4;
                let hidden =
                    serial.chars().enumerate().map(|(at, c)| if at < shown { c } else { 'X' });
                grains.insert(name, String::from_iter(hidden));
            }
            _ => {}
        }
    }
    grains
}

/// Saves top-level grains, and shows them to the rest of the job, the daemon and the master.
fn save(call: &Call, turn: Option<File>, grains: Map, destructive: bool) -> Result<Map, CallError> {
    let job = &call.job;
    let kept = |value: &Value| (!destructive || !value.is_null()).then(|| value.clone());
    let changes: Vec<_> = grains.iter().map(|(name, value)| (name.clone(), kept(value))).collect();
    job.engine().grains().save(turn, &changes)?;
    let live = job.grains()?;
    for (name, value) in changes {
        match value {
            Some(value) => live.insert(name, value),
            None => drop(live.remove(name)),
        }
    }
    let pillar = call.flag("refresh_pillar") || !call.was_given("refresh_pillar");
    if let Err(error) = job.spread(Refresh { machine: false, pillar }) {
        tracing::warn!("the grains were saved, but the master does not have them yet: {error}");
    }
    Ok(grains)
}

/// A grain under a key such as `app:roles`. An `Err` inside an `Ok` says why it was left alone.
pub(super) struct Grain<'a> {
    call: &'a Call,
    key: String,
    delimiter: String,
    turn: Cell<Option<File>>,
}

impl<'a> Grain<'a> {
    /// The grain that `argument` and the argument `delimiter` name.
    pub fn named(call: &'a Call, argument: &str) -> Result<Self, CallError> {
        match lookup::delimiter(call) {
            empty if empty.is_empty() => Err(CallError::invalid("`delimiter` cannot be empty")),
            delimiter => {
                Ok(Self { call, key: call.text(argument), delimiter, turn: Cell::default() })
            }
        }
    }

    /// As [`Self::named`], read afresh and kept from other jobs, whose change would else be lost.
    pub fn to_change(call: &'a Call, argument: &str) -> Result<Self, CallError> {
        let (grain, machine) = (Self::named(call, argument)?, call.job.engine().grains());
        if !call.scope.dry_run {
            // Only a change that has to be saved fails for want of a turn.
            grain.turn.set(machine.take_turn().ok());
        }
        let top = grain.key.split(&grain.delimiter).next().unwrap_or_default();
        if let Some(saved) = machine.saved(top)? {
            call.job.grains()?.insert(top, saved);
        }
        Ok(grain)
    }

    /// The key as the states report it, whatever the delimiter.
    pub fn name(&self) -> String {
        self.key.replace(&self.delimiter, ":")
    }

    pub fn value(&self) -> Result<Option<Value>, CallError> {
        self.value_at(&self.key)
    }

    fn value_at(&self, key: &str) -> Result<Option<Value>, CallError> {
        self.call
            .job
            .grains()?
            .traverse(key, &self.delimiter)
            .map(|value| value.to_value())
            .transpose()
    }

    /// Why `value` cannot take this grain's place without `force`, if it cannot.
    pub fn objection(&self, value: &Value) -> Result<Option<String>, CallError> {
        let is_container = |value: &Value| matches!(value, Value::List(_) | Value::Map(_));
        let reason = match self.value()? {
            Some(old) if is_container(&old) => "but is",
            Some(old) if !old.is_null() && is_container(value) => "and the given value is",
            _ => return Ok(None),
        };
        Ok(Some(format!(
            "The key '{}' exists {reason} a dict or a list. Use 'force=True' to overwrite.",
            self.key
        )))
    }

    /// The top-level grain that results from setting this one, or from deleting it for `None`.
    pub fn plan(
        &self,
        mut value: Option<Value>,
        force: bool,
    ) -> Result<Result<Map, String>, CallError> {
        let mut key = self.key.as_str();
        if key.split(&self.delimiter).count() > saltern_yaml::MAX_DEPTH {
            return Err(CallError::invalid(format!(
                "a grain's key has at most {} parts",
                saltern_yaml::MAX_DEPTH
            )));
        }
        while let Some((parent_key, name)) = key.rsplit_once(&self.delimiter) {
            value = Some(match (self.value_at(parent_key)?.unwrap_or(Map::new().into()), value) {
                (Value::Map(mut parent), Some(value)) => {
                    parent.insert(name, value);
                    parent.into()
                }
                (Value::Map(mut parent), None) => {
                    parent.remove(name);
                    parent.into()
                }
                (Value::List(mut items), value) => {
                    let value = value.unwrap_or_default();
                    match items.iter_mut().find(|item| **item == name || item.get(name).is_some()) {
                        Some(Value::Map(holder)) => drop(holder.insert(name, value)),
                        Some(item) => *item = map! { name => value }.into(),
                        None => items.push(map! { name => value }.into()),
                    }
                    items.into()
                }
                (parent, value) if force || parent == name => map! { name => value }.into(),
                (parent, _) => {
                    return Ok(Err(format!(
                        "The key '{parent_key}' value is '{parent}', which is different from the \
                         provided key '{name}'. Use 'force=True' to overwrite."
                    )));
                }
            });
            key = parent_key;
        }
        Ok(Ok(map! { key => value }))
    }

    /// Saves what [`Self::plan`] gives, and returns it.
    pub fn store(
        &self,
        value: Option<Value>,
        force: bool,
    ) -> Result<Result<Map, String>, CallError> {
        let destructive = value.is_none();
        match self.plan(value, force)? {
            Ok(grains) => save(self.call, self.turn.take(), grains, destructive).map(Ok),
            refusal => Ok(refusal),
        }
    }

    /// Saves this grain as a list; the reply is the saved grain, or why it was not.
    fn store_list(&self, items: Vec<Value>) -> Result<Reply, CallError> {
        Ok(self.store(Some(items.into()), false)?.map_or_else(Into::into, Into::into))
    }
}

fn set(call: &Call, value: Value, destructive: bool) -> Result<Reply, CallError> {
    let (grain, force) = (Grain::to_change(call, "key")?, call.flag("force"));
    let reply = |result: bool, changes: Map, comment: &str| {
        Ok(map! { "comment" => comment, "changes" => changes, "result" => result }.into())
    };
    let is_deletion = destructive && value.is_null();
    if !is_deletion && grain.value()?.as_ref() == Some(&value) {
        return reply(true, Map::new(), "Grain is already set");
    } else if let Some(objection) = grain.objection(&value)?.filter(|_| !force) {
        return reply(false, Map::new(), &objection);
    }
    match grain.store((!is_deletion).then_some(value), force)? {
        Ok(changes) => reply(true, changes, ""),
        Err(refusal) => reply(false, Map::new(), &refusal),
    }
}

fn append(call: &Call) -> Result<Reply, CallError> {
    let (grain, value) = (Grain::to_change(call, "key")?, call.value("val")?);
    let mut items = match grain.value()? {
        None => Vec::new(),
        Some(old) if call.flag("convert") || old.as_list().is_some() => old.one_or_many().to_vec(),
        Some(_) => return Ok(format!("The key {} is not a valid list", grain.key).into()),
    };
    match value {
        value if items.contains(&value) => {
            return Ok(format!("The val {value} was already in the list {}", grain.key).into());
        }
        Value::List(more) => items.extend(more),
        value => items.push(value),
    }
    grain.store_list(items)
}

fn remove(call: &Call) -> Result<Reply, CallError> {
    let (grain, value) = (Grain::to_change(call, "key")?, call.value("val")?);
    let Value::List(mut items) = grain.value()?.unwrap_or(Value::List(Vec::new())) else {
        return Ok(format!("The key {} is not a valid list", grain.key).into());
    };
    let Some(position) = items.iter().position(|item| *item == value) else {
        return Ok(format!("The val {value} was not in the list {}", grain.key).into());
    };
    items.remove(position);
    grain.store_list(items)
}
