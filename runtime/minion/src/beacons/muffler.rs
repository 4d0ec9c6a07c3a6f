//! Tells the events that a state run has caused from those just before it and just after.

use std::time::{Duration, UNIX_EPOCH};

use saltern_core::{CallError, Cancellation};
use saltern_engine::{Engine, StateRun, replaced};
use saltern_value::Map;

/// How often a run is looked at while events wait for its end.
const LOOK_INTERVAL: Duration = Duration::from_millis(20);

/// Waits until the run has ended, and says when that was.
pub(super) fn await_end(
    engine: &Engine,
    run: &StateRun,
    leaving: &Cancellation,
) -> Result<f64, CallError> {
    loop {
        match engine.last_state_run() {
            Some(next) if next.started != run.started => return Ok(next.started),
            Some(StateRun { ended: Some(ended), .. }) => return Ok(ended),
            Some(_) => leaving.sleep(LOOK_INTERVAL)?,
            None => return Ok(run.started),
        }
    }
}

/// Whether the run from `started` to `ended` may have caused the event.
pub(super) fn is_of_run(event: &Map, started: f64, ended: f64) -> bool {
    let since = UNIX_EPOCH + Duration::try_from_secs_f64(started).unwrap_or_default();
    event["_when"].as_float().is_some_and(|when| (started..=ended).contains(&when))
        && !event["path"]
            .as_str()
            .is_some_and(|path| replaced::is_changed_by_another(path.as_ref(), since))
}
