//! A job's grains, pillar and options, each made when first asked for.
//!
//! Templates change these in place, and later ones see it. As in Salt, the `grains` and `pillar`
//! variables of an SLS file are one copy, and functions such as `pillar.get` work on another.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use saltern_core::{CallError, Scope, Store};
use saltern_render::Live;
use saltern_value::{Map, Value};

use super::Job;
use crate::engine::Trees;
use crate::resource::UNAVAILABLE_PILLAR;
use crate::roots::{Found, Roots};
use crate::{lock, pillar};

pub(super) enum PillarSource {
    /// The one that the engine keeps if it has a master, and otherwise compiled.
    Kept,
    /// From the master or the pillar roots, with this merged over it.
    Compiled(Map),
    /// This job renders pillar files, which see `so_far`.
    Compiling { so_far: Live, was_read: AtomicBool },
    /// A copy of another view's.
    Copied(Arc<Job>),
}

pub(super) struct Stores {
    source: PillarSource,
    grains: Arc<Slot<Live>>,
    sls_grains: Slot<Live>,
    /// For functions, and for SLS files.
    pillar: Slot<[Live; 2]>,
    opts: Slot<Live>,
    /// The tree of the git pillar that this view renders.
    pub pillar_files: Option<Roots>,
}

pub(super) struct Slot<T>(Mutex<Option<T>>);

impl<T> Default for Slot<T> {
    fn default() -> Self {
        Self(Mutex::new(None))
    }
}

impl<T: Clone> Slot<T> {
    /// No lock is held during `make`, which may render templates and call modules.
    pub fn get_or_make(&self, make: impl FnOnce() -> Result<T, CallError>) -> Result<T, CallError> {
        if let Some(made) = lock(&self.0).clone() {
            return Ok(made);
        }
        let made = make()?;
        Ok(lock(&self.0).get_or_insert(made).clone())
    }

    fn clear(&self) {
        lock(&self.0).take();
    }
}

impl Stores {
    pub fn new(source: PillarSource, grains: Arc<Slot<Live>>) -> Self {
        Self {
            source,
            grains,
            sls_grains: Slot::default(),
            pillar: Slot::default(),
            opts: Slot::default(),
            pillar_files: None,
        }
    }

    pub fn is_before_pillar(&self) -> bool {
        matches!(self.source, PillarSource::Compiling { .. })
    }
}

/// An empty pillar in its place would have a formula apply its defaults.
fn available(pillar: Live) -> Result<Live, CallError> {
    pillar.get(UNAVAILABLE_PILLAR).map_or(Ok(pillar), |reason| Err(CallError::failed(reason)))
}

impl Job {
    /// The grains that functions see.
    pub fn grains(&self) -> Result<Live, CallError> {
        self.stores.grains.get_or_make(|| match &self.stores.source {
            PillarSource::Copied(original) => Ok(original.grains()?.copy_on_demand()),
            _ => self.load_grains(),
        })
    }

    fn load_grains(&self) -> Result<Live, CallError> {
        if let Some(subject) = self.subject() {
            return Ok(Live::from(&subject.grains));
        }
        self.await_driver()?;
        self.gather_device_grains()?;
        self.machine_grains()
    }

    /// The pillar that functions see. Whatever could not be compiled is listed under `_errors`.
    pub fn pillar(&self) -> Result<Live, CallError> {
        self.pillar_or_stand_in().and_then(available)
    }

    /// For what jobs and built-in modules look up, whether or not a state needs a pillar.
    pub(crate) fn pillar_or_stand_in(&self) -> Result<Live, CallError> {
        self.pillars().map(|[for_functions, _]| for_functions)
    }

    fn pillars(&self) -> Result<[Live; 2], CallError> {
        self.stores.pillar.get_or_make(|| {
            let pillar = match &self.stores.source {
                PillarSource::Kept => match self.kept_pillar()? {
                    Some(kept) => Live::from(&*kept),
                    None => self.compile_pillar(&Live::map())?,
                },
                PillarSource::Compiled(overrides) => match self.engine().upstream() {
                    Some(upstream) => self.pillar_from(&**upstream, overrides)?.into(),
                    None => self.compile_pillar(&overrides.into())?,
                },
                PillarSource::Compiling { so_far, was_read } => {
                    was_read.store(true, Ordering::Relaxed);
                    so_far.clone()
                }
                PillarSource::Copied(original) => original.pillar_or_stand_in()?,
            };
            Ok([pillar.copy_on_demand(), pillar.copy_on_demand()])
        })
    }

    pub(super) fn take_pillar_of(&self, other: &Self) -> Result<(), CallError> {
        self.stores.pillar.get_or_make(|| other.pillars()).map(drop)
    }

    /// Masterless Salt compiles the pillar twice, and files that read the pillar get the first
    /// result. Here the second pass is made only if one of them did. A master makes one pass.
    fn compile_pillar(&self, overrides: &Live) -> Result<Live, CallError> {
        let scope = Scope::default().enter("the pillar")?;
        let pass = |known: &Live| {
            let was_any_read = Cell::new(false);
            let compile_tree = |tree: Option<(Roots, &str)>, so_far: &Live| {
                let (pillar_files, only) = tree.unzip();
                let source =
                    PillarSource::Compiling { so_far: so_far.clone(), was_read: false.into() };
                let stores =
                    Stores { pillar_files, ..Stores::new(source, self.stores.grains.clone()) };
                let view = self.view(self.options.clone(), stores);
                let render = |saltenv: &str, sls: &str, file: &Found, context| {
                    Ok(view.render_pillar_file(saltenv, sls, file, context, &scope)?)
                };
                let compiled = view.as_minion(None, |minion| {
                    pillar::compile_tree(view.pillar_files(), only, self.options(), minion, &render)
                });
                if let PillarSource::Compiling { was_read, .. } = &view.stores.source {
                    was_any_read.set(was_any_read.get() || was_read.load(Ordering::Relaxed));
                }
                compiled
            };
            let Trees { pillar: roots, git, .. } = &*self.shared.trees;
            let compiled =
                pillar::compile(roots, git, self.options(), (known, overrides), &compile_tree)?;
            Ok::<_, CallError>((compiled, was_any_read.get()))
        };
        // On a master the overrides are the minion's word, and must not choose what it is given.
        let known = if self.subject().is_some() { &Live::map() } else { overrides };
        let (first, was_read) = pass(known)?;
        let compiled =
            if was_read && self.subject().is_none() { pass(&first.data)?.0 } else { first };
        Ok(compiled.report())
    }

    /// The `opts` of a template, which also hold the grains and the pillar.
    pub(crate) fn opts(&self) -> Result<Live, CallError> {
        self.stores.opts.get_or_make(|| {
            let opts = Live::from(self.options());
            opts.insert("grains", self.grains()?);
            let job = self.this.clone();
            opts.insert_lazy("pillar", move || {
                job.upgrade().and_then(|job| job.pillar().ok()?.to_value().ok()).unwrap_or_default()
            });
            Ok(opts)
        })
    }

    /// What a template's variable holds.
    pub(super) fn variable(&self, store: Store, is_sls: bool) -> Result<Live, CallError> {
        match (store, is_sls) {
            (Store::Grains, true) => self.stores.sls_grains.get_or_make(|| self.load_grains()),
            (Store::Grains, false) => self.grains(),
            (Store::Pillar, true) => self.pillars().and_then(|[_, for_sls]| available(for_sls)),
            (Store::Pillar, false) => self.pillar(),
            (Store::Config, _) => self.opts(),
        }
    }

    pub(super) fn look_up(&self, store: Store, key: &str) -> Result<Option<Value>, CallError> {
        let data = match store {
            Store::Grains => self.grains()?,
            Store::Pillar => self.pillar_or_stand_in()?,
            Store::Config if key.is_empty() => return Ok(Some(self.options().clone().into())),
            Store::Config => self
                .options()
                .get_key_value(key.split(':').next().unwrap_or(key))
                .into_iter()
                .collect(),
        };
        let found = if key.is_empty() { Some(data) } else { data.traverse(key, ":") };
        found.map(|found| found.to_value()).transpose()
    }

    /// Has this view's pillar made again when it is next asked for. See also [`Job::spread`].
    pub fn refresh_pillar(&self) {
        self.stores.pillar.clear();
        self.stores.opts.clear();
    }

    /// Has the grains gathered and read again when they are next asked for.
    pub fn refresh_grains(&self) {
        self.engine().refresh_grains();
        self.reread_grains();
    }

    /// Drops this job's copy of the grains, so that it sees what other jobs have done to them.
    pub fn reread_grains(&self) {
        self.stores.grains.clear();
        self.stores.sls_grains.clear();
        self.stores.opts.clear();
    }

    /// The stores of a view whose pillar has `overrides` on top of this one's.
    pub(super) fn stores_with(&self, overrides: Map) -> Result<Stores, CallError> {
        let source = match &self.stores.source {
            PillarSource::Kept => PillarSource::Compiled(overrides),
            PillarSource::Compiled(earlier) => {
                let merged = Live::from(earlier);
                merged.update(&overrides.into(), false)?;
                PillarSource::Compiled(merged.to_value()?.as_map().cloned().unwrap_or_default())
            }
            // Compiling from inside a pillar file would never end.
            PillarSource::Compiling { .. } => PillarSource::Copied(self.handle()),
            PillarSource::Copied(original) => original.stores_with(overrides)?.source,
        };
        Ok(Stores::new(source, self.stores.grains.clone()))
    }

    /// A view for grain modules, which come before the pillar. It has grains of its own.
    pub(crate) fn without_pillar(&self) -> Arc<Self> {
        let source = PillarSource::Compiling { so_far: Live::map(), was_read: false.into() };
        self.view(None, Stores::new(source, Arc::default()))
    }

    /// A view whose templates cannot change what the rest of the job sees.
    pub(super) fn isolated(&self) -> Arc<Self> {
        self.view(
            self.options.clone(),
            Stores::new(PillarSource::Copied(self.handle()), Arc::default()),
        )
    }
}
