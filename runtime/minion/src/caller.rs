//! The job of a `salt-call`, with or without a master.

use std::sync::Arc;

use anyhow::Result;
use saltern_core::config::Role;
use saltern_core::{CallError, Config};
use saltern_engine::{Engine, Job, JobSpec, Surroundings};
use saltern_value::Map;
use saltern_wire::client::Mode;

use crate::control::{self, Control};
use crate::order::UNREQUESTED;
use crate::report::Report;
use crate::{natives, outbox, proxy};

pub struct Caller {
    pub job: Arc<Job>,
    pub jid: String,
}

impl Drop for Caller {
    fn drop(&mut self) {
        if let Err(error) = self.job.disconnect_device() {
            tracing::warn!("the driver did not disconnect: {error}");
        }
    }
}

impl Caller {
    /// Signs in, unless the config does without a master. That can fail with a [`crate::SignInError`].
    pub fn start(config: Config, mut surroundings: Surroundings) -> Result<Self> {
        let has_master =
            config.get("file_client") != "local" && config.get("master_type") != "disable";
        if has_master {
            surroundings.upstream = Some(crate::connect(&config, Mode::Caller)?);
        }
        let control = Arc::new(Control::Socket(control::socket_path(&config)));
        surroundings.extension = Some(natives::extension(control.clone()));
        let jid = crate::new_jid();
        let spec = JobSpec {
            jid: has_master.then(|| jid.clone()),
            relay: Some(Box::new(move |refresh| control.refresh(refresh))),
            ..JobSpec::default()
        };
        let engine = match config.role() {
            Role::Proxy => proxy::engine_for_call(config, surroundings)?,
            _ => Engine::new(config, surroundings)?,
        };
        Ok(Self { job: engine.job(spec)?, jid })
    }

    pub fn has_master(&self) -> bool {
        self.job.engine().upstream().is_some()
    }

    /// Has the master record the call as a job of its own.
    pub fn send_return(&self, mut load: Map) -> Result<(), CallError> {
        let Some(upstream) = self.job.engine().upstream() else { return Ok(()) };
        load.insert("jid", UNREQUESTED);
        if let Err(error) = outbox::pack(&load) {
            load.extend(Report::error(error).into_fields());
        }
        upstream.request("_return", load).map(drop)
    }
}
