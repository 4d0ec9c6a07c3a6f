//! The resource types that are driver components. Each resource is an engine for its device.

use std::sync::Arc;

use saltern_core::{CallError, ModuleKind, Upstream};
use saltern_engine::resource::{Declared, Resource, ResourceType, Returned, Task};
use saltern_engine::{Driver, Engine, Job, JobSpec, Refresh, Relay};
use saltern_value::{Map, Value};

use crate::report;

pub struct DriverType {
    pub name: String,
    pub manager: Arc<Engine>,
}

impl ResourceType for DriverType {
    fn discover(&self, entry: &Value) -> Result<Vec<Declared>, CallError> {
        let found = self.manager.job(JobSpec::default())?.discover(&self.name, entry)?;
        Ok(found
            .into_iter()
            .map(|(id, settings)| Declared { id, settings: settings.into() })
            .collect())
    }

    fn open(
        &self,
        declared: &Declared,
        upstream: Arc<dyn Upstream>,
    ) -> Result<Arc<dyn Resource>, CallError> {
        let config = self.manager.config().for_resource(&declared.id);
        let engine = self.manager.for_device(config, Some(upstream), None);
        let settings = declared.settings.as_map().cloned().unwrap_or_default();
        let driver = Driver { kind: ModuleKind::Resource, name: self.name.clone(), settings };
        if let Some(device) = engine.device() {
            device.drive(Ok(Some(driver)));
        }
        Ok(Arc::new(Device(engine)))
    }
}

struct Device(Arc<Engine>);

impl Device {
    fn job(&self) -> Result<Arc<Job>, CallError> {
        self.0.job(JobSpec::default())
    }
}

impl Resource for Device {
    fn run(
        &self,
        Task { jid, function, arguments, cancellation }: Task<'_>,
    ) -> Result<Returned, CallError> {
        let spec = JobSpec {
            jid: Some(jid.into()),
            cancellation: cancellation.clone(),
            ..JobSpec::default()
        };
        Ok(report::answer(&*self.0.job(spec)?, function, &|| arguments.clone()).into())
    }

    fn grains(&self) -> Result<Map, CallError> {
        // An engine makes do without the device's grains, and targeting must not.
        self.ping()?;
        Ok(self.job()?.grains()?.to_value()?.as_map().cloned().unwrap_or_default())
    }

    fn refresh(&self, refresh: Refresh) {
        // What is passed on is only forgotten here, and fetched when a job needs it.
        let relay: Relay = Box::new(|_| Ok(true));
        let job = self.0.job(JobSpec { relay: Some(relay), ..JobSpec::default() });
        if let Err(error) = job.and_then(|job| job.spread(refresh)) {
            tracing::warn!("cannot refresh '{}': {error}", self.0.config().id());
        }
    }

    fn ping(&self) -> Result<(), CallError> {
        self.job()?.ping_device()
    }

    fn shutdown(&self) {
        if let Err(error) = self.job().and_then(|job| job.disconnect_device()) {
            tracing::warn!("the driver of '{}' did not disconnect: {error}", self.0.config().id());
        }
    }
}
