//! The patterns of `peer`, `peer_run` and `mine_get`.

use saltern_core::pyregex::{Flags, Regex};
use saltern_value::Value;

/// How much of a text a pattern matches. Only [`Fit::Whole`] grants anything: in Salt the start is
/// enough, so that `web1` also means `web10`, and `cmd.run` also `cmd.run_bg`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fit {
    Whole,
    Start,
}

pub const HINT: &str = "hint: a pattern must match the whole text; end it with `.*` to allow more";

/// A malformed pattern matches nothing.
pub fn matches(pattern: &Value, text: &str, fit: Fit) -> bool {
    let pattern = match pattern {
        Value::Null | Value::List(_) | Value::Map(_) => return false,
        scalar => scalar.to_string(),
    };
    let found = Regex::new(&pattern, Flags::DOTALL).and_then(|regex| match fit {
        Fit::Whole => regex.match_whole(text),
        Fit::Start => regex.match_start(text),
    });
    found
        .inspect_err(|error| {
            tracing::error!("the config's pattern '{pattern}' is unusable: {error}")
        })
        .is_ok_and(|found| found.is_some())
}
