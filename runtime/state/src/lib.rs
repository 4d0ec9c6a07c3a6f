//! Salt's state language: from rendered SLS data to an ordered plan, and from a plan to results.
//!
//! [`High::load`] follows includes, [`Plan::compile`] resolves requisites into a graph, and
//! [`Plan::run`] walks it. Files, templates and modules are all behind [`Sources`] and [`Host`]: this
//! crate reads no file, starts no program, and knows no state module by name.

mod chunk;
mod extend;
mod graph;
mod high;
mod host;
mod index;
mod load;
mod origin;
mod plan;
mod requisite;
mod reverse;
mod run;
mod verify;

pub use high::High;
pub use host::{Event, Host, Reload, Rendered, Settings, Sources};
pub use plan::Plan;
pub use run::Report;
pub use run::arguments::{is_passed, is_refused};

/// Everything that is wrong with a set of states. None of them runs.
pub type Errors = Vec<saltern_core::Diagnostic>;

/// A hint costs a look at every state or file, so only the first few errors get one.
const HINTED_ERRORS: usize = 20;

type HashMap<K, V> = std::collections::HashMap<K, V, foldhash::fast::RandomState>;
type HashSet<T> = std::collections::HashSet<T, foldhash::fast::RandomState>;
type IndexMap<K, V> = indexmap::IndexMap<K, V, foldhash::fast::RandomState>;

fn unless_errors<T>(value: T, errors: Errors) -> Result<T, Errors> {
    if errors.is_empty() { Ok(value) } else { Err(errors) }
}
