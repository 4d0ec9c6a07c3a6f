//! Runners to try `salt-run` with.

use salt::prelude::*;
use salt::{job, system};

/// Prints its argument, waits that long, then answers `True`.
#[salt::function]
pub fn sleep(
    /// Seconds.
    #[default(10)]
    s_time: f64,
) -> Result<bool> {
    job::call("master.print", [s_time.to_string()])?;
    system::sleep(s_time).map(|()| true)
}

/// Prints `foo`, and answers `bar`.
#[salt::function]
pub fn stdout_print() -> Result<String> {
    job::call("master.print", ["foo"]).map(|_| "bar".into())
}

/// Reports its progress for ten seconds.
#[salt::function]
pub fn stream() -> Result<bool> {
    for share in 1..100 {
        job::call("master.progress", [map! { "message" => format!("Runner is {share}% done") }])?;
        system::sleep(0.1)?;
    }
    Ok(true)
}

/// The placeholder names that programmers use in a country.
#[salt::function]
pub fn metasyntactic(
    /// `us` or `uk`.
    #[default("us")]
    locality: String,
) -> Option<Value> {
    let names = match locality.as_str() {
        "us" => "foo bar baz qux quux quuz corge grault garply waldo fred plugh xyzzy thud",
        "uk" => "wibble wobble wubble flob",
        _ => return None,
    };
    Some(names.split(' ').collect())
}
