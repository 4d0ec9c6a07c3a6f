//! One resource of this minion.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use saltern_core::{Arguments, CallError};
use saltern_engine::resource::{Declared, Resource, ResourceType, Task};
use saltern_engine::{Engine, JobSpec, Refresh, Surroundings};
use saltern_value::{Map, Value};

use super::link::{Link, Trunk};
use super::parts::{Part, Parts};
use crate::control::Control;
use crate::minion::Minion;
use crate::natives;
use crate::report::{self, Report};

pub struct Member {
    pub link: Arc<Link>,
    pub parts: Arc<Parts>,
    settings: Value,
    resource: Result<Arc<dyn Resource>, CallError>,
    /// Its grains have been had since they were last refreshed.
    is_learnt: AtomicBool,
    is_learning: AtomicBool,
}

impl Member {
    /// Gives `earlier` back if nothing about it has changed. Else its jobs stay in view.
    pub fn open(
        trunk: &Arc<Trunk>,
        (kind, implementation): (&str, &dyn ResourceType),
        declared: Declared,
        earlier: Option<&Arc<Self>>,
    ) -> Arc<Self> {
        let is_same = |earlier: &&Arc<Self>| {
            earlier.link.kind == kind
                && earlier.settings == declared.settings
                && earlier.resource.is_ok()
        };
        if let Some(same) = earlier.filter(is_same) {
            return same.clone();
        }
        let link = Link::new(trunk.clone(), kind, &declared.id);
        Arc::new(Self {
            resource: implementation.open(&declared, link.clone()),
            parts: earlier.map(|earlier| earlier.parts.clone()).unwrap_or_default(),
            settings: declared.settings,
            is_learnt: false.into(),
            is_learning: false.into(),
            link,
        })
    }

    pub fn id(&self) -> &str {
        &self.link.id
    }

    pub fn resource(&self) -> Result<&dyn Resource, CallError> {
        self.resource.as_deref().map_err(Clone::clone)
    }

    pub fn forget(&self, refresh: Refresh) {
        self.is_learnt.store(false, Ordering::SeqCst);
        self.resource.iter().for_each(|resource| resource.refresh(refresh));
    }

    pub fn is_to_be_learnt(&self) -> bool {
        self.resource.is_ok() && !self.is_learnt.load(Ordering::SeqCst)
    }

    /// Gathers its grains for targeting, unless it has, or another thread is at it.
    pub fn catch_up(&self, minion: &Minion) {
        if self.is_to_be_learnt() && !self.is_learning.swap(true, Ordering::SeqCst) {
            if let Err(error) = self.learn(minion) {
                tracing::warn!("the grains of the resource '{}' are not known: {error}", self.id());
            }
            self.is_learning.store(false, Ordering::SeqCst);
        }
    }

    fn learn(&self, minion: &Minion) -> Result<(), CallError> {
        self.link.report(self.resource()?.grains()?, &environments(minion))?;
        self.is_learnt.store(true, Ordering::SeqCst);
        Ok(())
    }

    /// Runs one function of a job.
    pub fn call(
        &self,
        minion: &Minion,
        part: &Part,
        function: &str,
        arguments: Arguments,
    ) -> Report {
        if self.is_blacked_out(minion, function) {
            return Report::blackout(function);
        }
        let (jid, cancellation) = (part.order.jid.as_str(), &part.cancellation);
        let outcome = cancellation.check().map_err(CallError::from).and_then(|()| match function {
            "saltutil.refresh_pillar"
            | "saltutil.refresh_grains"
            | "saltutil.refresh_resources" => self.refresh(minion),
            _ if natives::controls_jobs(&function.into()) => {
                let extension = natives::extension(Control::Resource(self.parts.clone()).into());
                let surroundings =
                    Surroundings { extension: Some(extension), ..Surroundings::default() };
                let engine =
                    Engine::new(minion.engine.config().for_resource(self.id()), surroundings)?;
                let job = engine.job(JobSpec { jid: Some(jid.into()), ..JobSpec::default() })?;
                Ok(report::answer(&job, function, &|| arguments.clone()))
            }
            _ => self
                .resource()?
                .run(Task { jid, function, arguments, cancellation })
                .map(Report::from),
        });
        outcome.unwrap_or_else(Report::error)
    }

    /// A blackout in the pillar must end even for a resource that is down.
    fn refresh(&self, minion: &Minion) -> Result<Report, CallError> {
        self.forget(Refresh { machine: true, pillar: true });
        self.link.forget_blackout();
        match self.learn(minion) {
            // The same job may have had its manager drop it.
            Err(error) if minion.resources.members().contains_key(self.id()) => Err(error),
            _ => Ok(Report::success(true)),
        }
    }

    /// By its manager's pillar, or by its own pillar or grains.
    fn is_blacked_out(&self, minion: &Minion, function: &str) -> bool {
        let own = self.link.blackout(&environments(minion));
        let own = own.inspect_err(|error| tracing::error!("cannot look for a blackout: {error}"));
        let data = [minion.resources.blackout(), own.ok().map(Arc::new), self.link.known_grains()];
        data.iter()
            .flatten()
            .any(|data| report::forbids(function, &|key| Ok(data[key].clone())) == Ok(true))
    }
}

/// A resource's pillar comes from the environments that its manager's does.
fn environments(minion: &Minion) -> Map {
    saltern_engine::pillar_environments(minion.engine.config().opts())
}
