//! A job on a machine that runs no minion, as when it is reached by SSH.

use std::sync::{Arc, OnceLock};

use nix::sys::signal::Signal;
use saltern_core::{Arguments, CallError, Cancellation, Cause, Config, programs};
use saltern_engine::{Engine, JobSpec, Surroundings};
use saltern_value::{Map, map};

use crate::control::Control;
use crate::order::Order;
use crate::{natives, report};

pub struct Visit {
    pub engine: Arc<Engine>,
}

impl Visit {
    pub fn new(config: Config, mut surroundings: Surroundings) -> Result<Self, CallError> {
        let no_daemon = Control::Within(OnceLock::new());
        surroundings.extension = Some(natives::extension(no_daemon.into()));
        Ok(Self { engine: Engine::new(config, surroundings)? })
    }

    /// The `return`, `retcode` and `out` that a minion would send. It runs on this thread.
    pub fn run(
        &self,
        jid: &str,
        function: &str,
        arguments: Arguments,
        cancellation: Cancellation,
    ) -> Result<Map, CallError> {
        let spec = JobSpec { jid: Some(jid.into()), cancellation, ..JobSpec::default() };
        let load = map! { "fun" => function, "arg" => arguments.into_list() };
        Ok(report::run(&*self.engine.job(spec)?, &Order::from_config(load, false)))
    }
}

/// Ends a job, and sends its programs a signal.
pub fn signal(job: &Cancellation, number: i32) {
    job.cancel(Cause::Signal(number));
    programs::signal_all(&job.programs(), Signal::try_from(number).unwrap_or(Signal::SIGTERM));
}
