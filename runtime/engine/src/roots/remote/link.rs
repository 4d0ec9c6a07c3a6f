//! One job's requests to its master.

use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use saltern_core::{CallError, Upstream};
use saltern_value::{Map, Value};

use crate::lock;

/// After a request has gone unanswered, others fail at once for this long. Each state of a run
/// would otherwise wait out its own timeout.
const PAUSE: Duration = Duration::from_secs(30);

pub(super) struct Link {
    upstream: Arc<dyn Upstream>,
    /// Which packages the master had when the job first asked.
    generation: OnceLock<Value>,
    last_failure: Mutex<Option<Failure>>,
}

#[derive(Clone)]
struct Failure {
    error: CallError,
    time: Instant,
    count: usize,
}

pub(super) fn malformed(command: &str) -> CallError {
    CallError::failed(format!(
        "the master gave no usable answer to {command}\nhint: its log may say why"
    ))
}

impl Link {
    pub fn new(upstream: Arc<dyn Upstream>) -> Self {
        Self { upstream, generation: OnceLock::new(), last_failure: Mutex::default() }
    }

    pub fn is_saltern(&self) -> bool {
        self.upstream.is_saltern()
    }

    pub fn ask(&self, command: &str, mut fields: Map) -> Result<Value, CallError> {
        if let Some(failure) = &mut *lock(&self.last_failure)
            && failure.time.elapsed() < PAUSE
        {
            failure.count += 1;
            return Err(failure.error.clone());
        }
        if let Some(generation) = self.generation.get() {
            fields.insert("generation", generation);
        }
        let reply = self.upstream.request(command, fields).map_err(|error| {
            let error = CallError::failed(format!("cannot get files from the master: {error}"));
            let count = self.failures() + 1;
            *lock(&self.last_failure) =
                Some(Failure { error: error.clone(), time: Instant::now(), count });
            error
        })?;
        if let Some(generation) = reply.get("generation").filter(|_| self.is_saltern()) {
            self.generation.get_or_init(|| generation.clone());
        }
        Ok(reply)
    }

    fn failures(&self) -> usize {
        lock(&self.last_failure).as_ref().map_or(0, |failure| failure.count)
    }

    pub fn unless_cut_off<T>(&self, work: impl FnOnce() -> T) -> Result<T, CallError> {
        let before = self.failures();
        let result = work();
        match &*lock(&self.last_failure) {
            Some(failure) if failure.count > before => Err(failure.error.clone()),
            _ => Ok(result),
        }
    }
}
