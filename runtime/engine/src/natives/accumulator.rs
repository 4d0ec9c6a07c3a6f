//! The text that `file.accumulated` collects. It is kept here so that `parallel` states see it too.

use std::collections::{HashMap, HashSet};
use std::sync::{Mutex, MutexGuard};

use indexmap::IndexMap;
use saltern_core::{CallError, Reply, lock};
use saltern_value::{Map, Value, map};

use super::{Call, Native};

pub(super) const FUNCTIONS: &[Native] = &[
    Native::data(
        "accumulator.add(filename, name, texts, users)",
        "Adds `texts` to a file's accumulator for this job, as file.accumulated does. `users` are \
         the states that it is meant for. True if any text is new.",
        add,
    ),
    Native::data(
        "accumulator.get(filename)",
        "Each accumulator of a file, with its `texts` and `users`.",
        get,
    ),
];

/// A job's accumulators, by file and name.
#[derive(Default)]
pub(crate) struct Accumulators(Mutex<HashMap<String, IndexMap<String, Accumulator>>>);

#[derive(Default)]
struct Accumulator {
    texts: Vec<Value>,
    known: HashSet<Value>,
    users: Vec<Value>,
}

impl Accumulators {
    fn lock(&self) -> MutexGuard<'_, HashMap<String, IndexMap<String, Accumulator>>> {
        lock(&self.0)
    }
}

fn add(call: &Call) -> Result<Reply, CallError> {
    let (name, texts, users) = (call.text("name"), call.value("texts")?, call.value("users")?);
    let mut by_file = call.job.accumulators().lock();
    let own = by_file.entry(call.text("filename")).or_default().entry(name).or_default();
    own.users.extend_from_slice(users.one_or_many());
    let count = own.texts.len();
    own.texts
        .extend(texts.one_or_many().iter().filter(|&text| own.known.insert(text.clone())).cloned());
    Ok((own.texts.len() > count).into())
}

fn get(call: &Call) -> Result<Reply, CallError> {
    let by_file = call.job.accumulators().lock();
    let all = by_file.get(&call.text("filename")).into_iter().flatten().map(|(name, each)| {
        (name, map! { "texts" => each.texts.clone(), "users" => each.users.clone() })
    });
    Ok(all.collect::<Map>().into())
}
