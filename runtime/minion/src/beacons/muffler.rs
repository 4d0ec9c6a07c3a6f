//! Tells the events that a state run has caused from those just before it and just after.

use std::collections::HashMap;

use saltern_engine::StateRun;
use saltern_value::{Map, Value};

/// The most paths that are remembered of one run.
const MAX_PATHS: usize = 10_000;

#[derive(Default)]
pub(super) struct Muffler {
    started: f64,
    /// The `_version` of each path, as the run that then started was last seen to leave it.
    versions: HashMap<Value, Value>,
}

impl Muffler {
    pub fn lets_through(&mut self, event: &Map, run: &StateRun) -> bool {
        let Some(when) = event["_when"].as_float().filter(|when| *when >= run.started) else {
            return true;
        };
        if std::mem::replace(&mut self.started, run.started) != run.started
            || self.versions.len() > MAX_PATHS
        {
            self.versions.clear();
        }
        let (path, version) = (&event["path"], &event["_version"]);
        // A file's time lags by up to a tick, so an edit just after the run can seem to be within it.
        let is_changed_since = self.versions.get(path).is_some_and(|left| left != version);
        if run.ended.is_some_and(|ended| when > ended || is_changed_since) {
            return true;
        }
        self.versions.insert(path.clone(), version.clone());
        false
    }
}

#[cfg(test)]
mod tests {
    use saltern_value::map;

    use super::{Muffler, StateRun};

    #[test]
    fn only_what_the_run_did_is_held_back() {
        let mut muffler = Muffler::default();
        for (when, version, ended, expected) in [
            (9.0, "before", None, true),
            (10.0, "first", None, false),
            (11.0, "second", None, false),
            (11.0, "second", Some(11.0), false),
            (11.0, "edited in the same tick", Some(11.0), true),
            (12.0, "second", Some(11.0), true),
        ] {
            let event = map! { "path" => "/etc/motd", "_when" => when, "_version" => version };
            assert_eq!(
                muffler.lets_through(&event, &StateRun { started: 10.0, ended }),
                expected,
                "{version}"
            );
        }
    }
}
