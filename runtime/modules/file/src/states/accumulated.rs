//! Text that several states collect for one file, during one job.

use std::cell::RefCell;
use std::collections::BTreeMap;

use salt::prelude::*;

struct Accumulator {
    name: String,
    texts: Vec<Value>,
    /// The IDs or names of the states that it is meant for.
    users: Vec<Value>,
}

thread_local! {
    static BY_FILE: RefCell<BTreeMap<String, Vec<Accumulator>>> = RefCell::default();
}

/// Collects text for a later `file.blockreplace`, or for the `accumulator` variable of a `file.managed`.
#[salt::function]
pub fn accumulated(
    /// The accumulator's name.
    name: String,
    /// The file that it is for.
    filename: String,
    /// What to add: text, or a list.
    text: Value,
    /// The file states that use it.
    require_in: Vec<Value>,
    /// The file states that use it.
    watch_in: Vec<Value>,
    /// The state's ID, which Saltern supplies.
    __id__: Option<String>,
    /// The state's SLS, which Saltern supplies.
    __sls__: Option<String>,
    _ignored: Extra,
) -> Result<Outcome> {
    ensure!(!text.is_null(), "No text supplied for accumulator");
    let users = require_in.iter().chain(&watch_in).flat_map(|requisite| match requisite.as_map() {
        Some(by_module) => by_module.values().cloned().collect(),
        None => vec![requisite.clone()],
    });
    let users: Vec<_> = users.collect();
    let (id, sls) = (__id__.unwrap_or_default(), __sls__.unwrap_or_default());
    ensure!(!users.is_empty(), "Orphaned accumulator {name} in {sls}:{id}");
    let comment = format!("Accumulator {name} for file {filename} was charged by text");
    let has_grown = BY_FILE.with_borrow_mut(|by_file| {
        let accumulators = by_file.entry(filename).or_default();
        let index = accumulators.iter().position(|known| known.name == name).unwrap_or_else(|| {
            accumulators.push(Accumulator { name, texts: Vec::new(), users: Vec::new() });
            accumulators.len() - 1
        });
        let Accumulator { texts, users: known_users, .. } = &mut accumulators[index];
        known_users.extend(users);
        let count = texts.len();
        for text in text.one_or_many() {
            if !texts.contains(text) {
                texts.push(text.clone());
            }
        }
        texts.len() > count
    });
    Ok(Outcome::unchanged(if has_grown { &comment } else { "" }))
}

/// Each accumulator of a file with its texts, if it has any.
pub fn for_file(file: &str) -> Option<Map> {
    BY_FILE.with_borrow(|by_file| {
        Some(
            by_file.get(file)?.iter().map(|each| (each.name.clone(), each.texts.clone())).collect(),
        )
    })
}

/// The texts meant for the state `id`, or all of the file's if none names it.
pub fn for_state(file: &str, id: &str) -> Vec<String> {
    BY_FILE.with_borrow(|by_file| {
        let all = by_file.get(file).map_or(&[][..], Vec::as_slice);
        let names_state = |each: &Accumulator| each.users.iter().any(|user| user == id);
        let is_named = all.iter().any(names_state);
        let chosen = all.iter().filter(|each| !is_named || names_state(each));
        chosen.flat_map(|each| &each.texts).map(Value::to_string).collect()
    })
}
