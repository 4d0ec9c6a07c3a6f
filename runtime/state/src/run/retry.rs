//! The `retry` argument.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use saltern_core::{Outcome, Scope};
use saltern_value::Value;

use crate::Host;

pub(super) struct Retry {
    until: bool,
    attempts: u64,
    interval: Duration,
    /// The most seconds added to each interval, at random.
    splay: u64,
}

impl Retry {
    pub fn parse(argument: &Value) -> Option<Self> {
        if matches!(argument, Value::Null | Value::Bool(false)) {
            return None;
        }
        if !matches!(argument, Value::Map(_) | Value::Bool(true)) {
            tracing::warn!("retry takes True or a mapping, not {argument}; using the defaults");
        }
        let count = |value: &Value| u64::try_from(value.as_int()?).ok();
        let seconds = |value: &Value| Duration::try_from_secs_f64(value.as_float()?).ok();
        Some(Self {
            until: option(argument, "until", Value::as_bool).unwrap_or(true),
            attempts: option(argument, "attempts", count).unwrap_or(2),
            interval: option(argument, "interval", seconds).unwrap_or(Duration::from_secs(30)),
            splay: option(argument, "splay", count).unwrap_or(0),
        })
    }

    /// The last outcome, with the earlier ones in its comment, and the number of attempts.
    pub fn run(
        &self,
        host: &dyn Host,
        scope: &Scope,
        attempt: impl Fn() -> Outcome,
    ) -> (Outcome, usize) {
        let (mut history, mut number) = (String::new(), 1);
        loop {
            let mut outcome = attempt();
            let is_last = number as u64 >= self.attempts || scope.cancellation.check().is_err();
            if outcome.result == Some(self.until) || is_last {
                outcome.comment.insert_str(0, &history);
                return (outcome, number);
            }
            history += &format!(
                "Attempt {number}: Returned a result of \"{}\", with the following comment: \"{}\"\n",
                Value::from(outcome.result),
                outcome.comment
            );
            let splay = RandomState::new().hash_one(number) % (self.splay + 1);
            host.sleep(self.interval.saturating_add(Duration::from_secs(splay)));
            number += 1;
        }
    }

    pub fn predict(&self, mut outcome: Outcome) -> Outcome {
        outcome.comment += &format!(
            "  The state would be retried every {} seconds (with a splay of up to {} seconds) a \
             maximum of {} times or until a result of {} is returned",
            self.interval.as_secs_f64(),
            self.splay,
            self.attempts,
            Value::from(self.until)
        );
        outcome
    }
}

/// Formulas pass pillar straight to `retry`, and Salt forgives what it cannot read there.
fn option<T>(argument: &Value, key: &str, read: impl Fn(&Value) -> Option<T>) -> Option<T> {
    let value = argument.get(key)?;
    read(value).or_else(|| {
        tracing::warn!("{value:?} is not a valid {key} for retry; using the default");
        None
    })
}
