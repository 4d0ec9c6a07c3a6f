//! Text that several states collect for one file, during one job.
//!
//! The job keeps it, since `parallel` states run in separate instances of this module.

use salt::job;
use salt::prelude::*;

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
    let arguments: [Value; 4] =
        [filename.into(), name.into(), text.one_or_many().to_vec().into(), users.into()];
    let has_grown = job::call("accumulator.add", arguments)?.is_truthy();
    Ok(Outcome::unchanged(if has_grown { &comment } else { "" }))
}

fn accumulators(file: &str) -> Result<Map> {
    Map::from_value(job::call("accumulator.get", [file])?)
}

/// Each accumulator of a file with its texts, if it has any.
pub fn for_file(file: &str) -> Result<Option<Map>> {
    let all = accumulators(file)?;
    let texts = all.iter().map(|(name, each)| (name.clone(), each["texts"].clone()));
    Ok((!all.is_empty()).then(|| texts.collect()))
}

/// The texts meant for the state `id`, or all of the file's if none names it.
pub fn for_state(file: &str, id: &str) -> Result<Vec<String>> {
    let all = accumulators(file)?;
    let names_state = |each: &Value| each["users"].one_or_many().iter().any(|user| user == id);
    let is_named = all.values().any(names_state);
    let chosen = all.values().filter(|each| !is_named || names_state(each));
    Ok(chosen.flat_map(|each| each["texts"].one_or_many()).map(Value::to_string).collect())
}
