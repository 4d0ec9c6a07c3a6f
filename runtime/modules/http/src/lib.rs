//! HTTP requests, as functions and as states that check the answer. It writes no file.

mod query;
mod states;

use salt::prelude::*;
use salt::{job, system};

use query::Query;

salt::execution_module!(query, wait_for_successful_query);
salt::state_module!(states::query, states::wait_for_successful_query);

/// Sends a request, and gives the answer's `body`. A failure is given as `error`.
#[salt::function]
fn query(
    /// The URL.
    url: String,
    query: Query,
    extra: Extra,
) -> Result<Map> {
    query.send(&url, &extra)
}

/// As `http.query`, but repeats the request while it fails.
#[salt::function]
fn wait_for_successful_query(
    /// The URL.
    url: String,
    /// The seconds until it gives up.
    #[default(300)]
    wait_for: f64,
    query: Query,
    pause: Pause,
    extra: Extra,
) -> Result<Map> {
    pause.repeat(wait_for, || query.send(&url, &extra), |answer| !answer.contains_key("error"))
}

#[derive(Arguments)]
struct Pause {
    /// The seconds between two attempts.
    #[default(0.5)]
    request_interval: f64,
}

impl Pause {
    /// Gives the first good result, or the last one. A dry run waits for nothing.
    fn repeat<T>(
        &self,
        seconds: f64,
        attempt: impl Fn() -> Result<T>,
        is_good: impl Fn(&T) -> bool,
    ) -> Result<T> {
        let deadline = system::now() + seconds;
        loop {
            let result = attempt()?;
            let left = deadline - system::now();
            if is_good(&result) || left <= 0.0 || job::is_dry_run() {
                return Ok(result);
            }
            system::sleep(self.request_interval.min(left))?;
        }
    }
}
