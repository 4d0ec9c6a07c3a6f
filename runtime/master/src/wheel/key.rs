//! The wheel's `key` functions.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use saltern_value::{Map, Value, map};
use saltern_wire::keys::{self, KeyState, MasterKeys, Pem, PrivateKey};

use super::Entry;
use crate::daemon::Master;
use crate::keyring::{self, Act, Listed, STATES, matching};
use crate::preserved;

type Body = fn(&Arc<Master>, &Map) -> Result<Value>;

const fn reading(name: &'static str, parameters: &'static [&'static str], body: Body) -> Entry {
    Entry { name, parameters, is_change: false, body }
}

const fn changing(name: &'static str, parameters: &'static [&'static str], body: Body) -> Entry {
    Entry { name, parameters, is_change: true, body }
}

const ACCEPT: &[&str] = &["match", "include_rejected?", "include_denied?"];
const REJECT: &[&str] = &["match", "include_accepted?", "include_denied?"];

pub const FUNCTIONS: &[Entry] = &[
    reading("key.list", &["match"], |master, given| list(master, &given["match"].to_string())),
    reading("key.list_all", &[], |master, _| list(master, "all")),
    reading("key.glob_match", &["match"], glob_match),
    reading("key.name_match", &["match"], glob_match),
    reading("key.print", &["match"], print),
    reading("key.key_str", &["match"], print),
    reading("key.master_key_str", &[], |master, _| {
        let (name, key) = own_key(master)?;
        Ok(map! { "local" => map! { name => key.as_str() } }.into())
    }),
    reading("key.finger", &["match", "hash_type?"], |master, given| {
        let (pattern, hash) = (globs(given)?, hash_type(master, given));
        Ok(keyring::fingerprints(&master.accepted.folder, &pattern, &hash)?.into())
    }),
    reading("key.finger_master", &["hash_type?"], |master, given| {
        let hash = hash_type(master, given).parse().map_err(anyhow::Error::msg)?;
        Ok(map! { "local" => map! { "master.pub" => own_key(master)?.1.fingerprint(hash) } }.into())
    }),
    reading("key.gen", &["id_?", "keysize?"], |_, given| pair(&generate(given)?)),
    changing("key.gen_accept", &["id_", "keysize?", "force?"], generate_and_accept),
    changing("key.accept", ACCEPT, |master, given| by_glob(master, Act::Accept, given)),
    changing("key.reject", REJECT, |master, given| by_glob(master, Act::Reject, given)),
    changing("key.delete", &["match"], |master, given| by_glob(master, Act::Delete, given)),
    changing("key.accept_dict", ACCEPT, |master, given| by_state(master, Act::Accept, given)),
    changing("key.reject_dict", REJECT, |master, given| by_state(master, Act::Reject, given)),
    changing("key.delete_dict", &["match"], |master, given| by_state(master, Act::Delete, given)),
];

fn list(master: &Master, which: &str) -> Result<Value> {
    let starts = [
        ("acc", &[KeyState::Accepted][..]),
        ("pre", &[KeyState::Pending]),
        ("un", &[KeyState::Pending]),
        ("rej", &[KeyState::Rejected]),
        ("den", &[KeyState::Denied]),
        ("all", &STATES),
    ];
    let found = starts.into_iter().find(|(start, _)| which.starts_with(start));
    let (start, states) =
        found.context("`match` is accepted, unaccepted, rejected, denied or all")?;
    let (folder, mut groups) = (&master.accepted.folder, Map::new());
    for state in states {
        groups.insert(state.folder(), matching(folder.list(*state)?, "*"));
    }
    if start == "all" {
        groups.insert("local", matching(keyring::own_files(folder)?, "*"));
    }
    Ok(groups.into())
}

fn globs(given: &Map) -> Result<String> {
    ensure!(given["match"].as_map().is_none(), "`match` must be a glob, or a list of them");
    Ok(Vec::from_iter(given["match"].one_or_many().iter().map(Value::to_string)).join(","))
}

/// For each state that has any, the ids that `choose` picks from it.
fn grouped(master: &Master, choose: impl Fn(Vec<String>) -> Vec<String>) -> Result<Map> {
    let mut groups = Map::new();
    for state in STATES {
        groups.insert(state.folder(), choose(master.accepted.folder.list(state)?));
    }
    groups.retain(|_, ids| ids.is_truthy());
    Ok(groups)
}

fn glob_match(master: &Arc<Master>, given: &Map) -> Result<Value> {
    let pattern = globs(given)?;
    Ok(grouped(master, |ids| matching(ids, &pattern))?.into())
}

fn print(master: &Arc<Master>, given: &Map) -> Result<Value> {
    let text = |pem: &Pem| pem.as_str().into();
    Ok(keyring::describe(&master.accepted.folder, &globs(given)?, &text)?.into())
}

fn hash_type(master: &Master, given: &Map) -> String {
    let chosen = Some(&given["hash_type"]).filter(|name| !name.is_null());
    chosen.unwrap_or(master.config().get("hash_type")).to_string()
}

fn own_key(master: &Master) -> Result<(String, Pem)> {
    let name = format!("{}.pub", MasterKeys::name(master.config()));
    let key = keys::read_pem(&master.accepted.folder.root().join(&name))?;
    Ok((name, key.context("the master has no public key")?))
}

/// As in Salt, these two give where the keys that were named are now.
fn by_glob(master: &Arc<Master>, act: Act, given: &Map) -> Result<Value> {
    change(master, act, &glob_match(master, given)?, given)?;
    glob_match(master, given)
}

fn by_state(master: &Arc<Master>, act: Act, given: &Map) -> Result<Value> {
    let is_state = |name: &Value| STATES.iter().any(|state| name == state.folder());
    let groups = given["match"].as_map().filter(|groups| groups.keys().all(is_state));
    let groups = groups.context("`match` must map states such as minions_pre to lists of ids")?;
    change(master, act, &given["match"], given)?;
    let named = groups.values().flat_map(Value::one_or_many).map(Value::to_string);
    let named = std::collections::HashSet::<String>::from_iter(named);
    Ok(grouped(master, |ids| ids.into_iter().filter(|id| named.contains(id)).collect())?.into())
}

fn change(master: &Master, act: Act, groups: &Value, given: &Map) -> Result<()> {
    let (folder, mut keys) = (&master.accepted.folder, Vec::new());
    for state in STATES {
        let is_reached = match state {
            _ if act == Act::Delete => true,
            KeyState::Pending => true,
            KeyState::Rejected => flag(given, "include_rejected")?,
            KeyState::Accepted => flag(given, "include_accepted")?,
            KeyState::Denied => flag(given, "include_denied")?,
        };
        let ids = groups[state.folder()].one_or_many().iter().filter(|_| is_reached);
        keys.extend(Listed::read(folder, state, ids.map(Value::to_string).collect())?);
    }
    act.check(keys.iter().map(|key| &key.id))?;
    if act != Act::Accept && !keys.is_empty() {
        preserved::replace(master.config(), &[])?;
    }
    let mut changed = Vec::new();
    let outcome = keys.iter().try_for_each(|key| {
        let context = || format!("the key for minion {} was not {}", key.id, act.participle());
        key.apply(folder, act).with_context(context).map(|()| changed.push(key))
    });
    master.keys_changed()?;
    changed.iter().for_each(|key| master.bus.fire("salt/key", || key.event(act)));
    outcome
}

/// A form gives only text, and `force=false` must not be true.
fn flag(given: &Map, name: &str) -> Result<bool> {
    match given[name].to_string().to_lowercase().as_str() {
        "true" | "1" | "yes" => Ok(true),
        "false" | "0" | "no" | "none" | "" => Ok(false),
        _ => bail!("`{name}` must be True or False"),
    }
}

fn generate(given: &Map) -> Result<PrivateKey> {
    let bits = match &given["keysize"] {
        Value::Null => Some(2048),
        bits => bits.to_string().parse().ok().filter(|bits| (2048..=8192).contains(bits)),
    };
    Ok(PrivateKey::generate(bits.context("`keysize` must be from 2048 to 8192")?)?)
}

fn pair(key: &PrivateKey) -> Result<Value> {
    let private = String::from_utf8(key.to_pem(None)?)?;
    Ok(map! { "priv" => private, "pub" => key.public().pem().as_str() }.into())
}

/// As in Salt, it gives nothing if the id has a key already.
fn generate_and_accept(master: &Arc<Master>, given: &Map) -> Result<Value> {
    let (folder, id, key) = (&master.accepted.folder, given["id_"].to_string(), generate(given)?);
    let others = [KeyState::Pending, KeyState::Rejected];
    let is_taken = others.iter().chain([&KeyState::Accepted]).any(|it| folder.contains(*it, &id));
    if is_taken && !flag(given, "force")? {
        return Ok(Map::new().into());
    }
    let listed = Listed { state: KeyState::Accepted, id, pem: key.public().pem().clone() };
    folder.write(listed.state, &listed.id, &listed.pem)?;
    others.into_iter().try_for_each(|state| folder.delete(&listed.id, state).map(drop))?;
    master.keys_changed()?;
    master.bus.fire("salt/key", || listed.event(Act::Accept));
    pair(&key)
}
