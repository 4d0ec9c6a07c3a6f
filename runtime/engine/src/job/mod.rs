//! One call from outside, and everything that it calls in turn.

mod cloud;
mod dispatch;
mod groundwork;
mod listing;
mod stores;
mod templates;
mod upstream;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Weak};

use saltern_core::permissions::Grants;
use saltern_core::{
    Arguments, CallError, Cancellation, ErrorKind, ModuleKind, Outcome, RenderRequest, Reply,
    Scope, SourceEntry, Store,
};
use saltern_sandbox::Instances;
use saltern_value::{Map, Value, map};

use self::groundwork::Groundwork;
pub(crate) use self::groundwork::LatestGroundwork;
use self::stores::{PillarSource, Slot, Stores};
use self::templates::Templates;
pub(crate) use self::upstream::KeptPillar;
pub use self::upstream::{Refresh, Relay, pillar_environments};
use crate::Engine;
use crate::engine::Trees;
use crate::loader::Loader;
use crate::natives::Accumulators;
use crate::roots::Roots;
use crate::target::{Managed, Minion};
use crate::top::{Matches, Top};

/// A job, as seen with one pillar and one set of options. [`Job::with`] gives another view of it.
pub struct Job {
    this: Weak<Job>,
    shared: Share,
    /// The config with this view's overrides, if it has any.
    options: Option<Arc<Map>>,
    stores: Stores,
}

/// One view's hold on what all have in common.
struct Share {
    all: Arc<Shared>,
    /// A Python file's `__virtual__` runs in the view that first asks for it.
    loader: Loader,
}

impl std::ops::Deref for Share {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.all
    }
}

/// What all views of a job have in common.
struct Shared {
    engine: Arc<Engine>,
    spec: JobSpec,
    trees: Arc<Trees>,
    instances: Instances,
    templates: Templates,
    /// Only a job with a subject has any.
    groundwork: Option<Arc<Groundwork>>,
    accumulators: Accumulators,
    master_options: Slot<Map>,
}

/// What sets a job apart from others of its engine.
#[derive(Default)]
pub struct JobSpec {
    /// The id that a master gave it.
    pub jid: Option<String>,
    /// The minion that a master's job stands in for, as when it compiles that minion's pillar.
    pub subject: Option<Subject>,
    pub cancellation: Cancellation,
    /// Changes to the environment that its programs inherit. `None` removes a variable.
    pub variables: BTreeMap<String, Option<String>>,
    pub relay: Option<Relay>,
}

pub struct Subject {
    pub id: String,
    pub grains: Map,
}

/// A function's reply to the command line.
#[derive(Debug)]
pub struct Answer {
    pub reply: Reply,
    /// The outputter that the function prefers, such as `highstate`.
    pub outputter: Option<&'static str>,
}

impl Answer {
    /// A function also fails by returning a mapping whose `result` or `success` is false.
    pub fn retcode(&self) -> i32 {
        let Reply { value, retcode } = &self.reply;
        let denies = |key| value.get(key).is_some_and(|value| !value.is_truthy());
        if *retcode == 0 && (denies("result") || denies("success")) { 1 } else { *retcode }
    }
}

/// What a state run changes about its job.
#[derive(Debug, Default)]
pub struct Overrides {
    /// Config keys such as `saltenv`, `pillarenv` and `test`.
    pub options: Map,
    /// Merged over the compiled pillar, as `pillar=` on a command line is.
    pub pillar: Map,
}

impl Job {
    pub(crate) fn new(engine: Arc<Engine>, trees: Arc<Trees>, spec: JobSpec) -> Arc<Self> {
        let loader = Loader::new(engine.clone(), trees.clone());
        let shared = Shared {
            instances: Instances::with_variables(spec.variables.clone()),
            templates: Templates::default(),
            groundwork: spec.subject.as_ref().map(|_| engine.groundwork.join()),
            accumulators: Accumulators::default(),
            master_options: Slot::default(),
            engine,
            spec,
            trees,
        };
        let stores = Stores::new(PillarSource::Kept, Arc::default());
        Arc::new_cyclic(|this| Self {
            this: this.clone(),
            shared: Share { all: shared.into(), loader: loader.for_view(this) },
            options: None,
            stores,
        })
    }

    /// Calls an execution function for the user, on a thread with the stack that a job needs.
    pub fn run(&self, function: &str, arguments: Arguments) -> Result<Answer, CallError> {
        std::thread::scope(|threads| {
            let thread = std::thread::Builder::new().stack_size(Scope::STACK_BYTES);
            let thread = thread
                .spawn_scoped(threads, || self.run_on_this_thread(function, arguments))
                .map_err(|error| CallError::failed(format!("cannot start a job: {error}")))?;
            thread
                .join()
                .map_err(|_| CallError::new(ErrorKind::Crashed, format!("{function} crashed")))?
        })
    }

    /// As [`Self::run`], for a caller that has [`Scope::STACK_BYTES`] and catches panics itself.
    pub fn run_on_this_thread(
        &self,
        function: &str,
        mut arguments: Arguments,
    ) -> Result<Answer, CallError> {
        self.mark_as_own_function(function, &mut arguments);
        let mut reply = saltern_core::Job::call(self, function, arguments, &self.first_scope())?;
        let native = self.engine().natives().find(ModuleKind::Execution, function);
        if native.is_some_and(|native| (native.shows_failure)(&reply.value)) {
            reply.retcode = 1;
        }
        let outputter = native.and_then(|native| native.outputter);
        let outputter = outputter.or_else(|| self.loader().python().outputter(function));
        Ok(Answer { reply, outputter })
    }

    /// The scope of a call that no other call made.
    pub(crate) fn first_scope(&self) -> Scope {
        Scope {
            cancellation: self.shared.spec.cancellation.clone(),
            saltenv: Some(self.saltenv().into()),
            ..Scope::default()
        }
    }

    /// Tells a function that declares `__pub_jid` that the user called it, and no template or module.
    fn mark_as_own_function(&self, function: &str, arguments: &mut Arguments) {
        // Describing a module takes as long as a call, which a bare `test.ping` is spared.
        if arguments.positional.is_empty() && arguments.keywords.is_empty() {
            return;
        }
        let described = self.describe(ModuleKind::Execution, function, &Scope::default());
        if described.is_ok_and(|function| function.declares("__pub_jid")) {
            arguments.keywords.insert("__pub_jid", self.jid().unwrap_or("req"));
        }
    }

    /// This job with other options and its own pillar. Grains, modules and templates are shared.
    pub fn with(&self, overrides: Overrides) -> Result<Arc<Self>, CallError> {
        let stores = self.stores_with(overrides.pillar)?;
        if overrides.options.is_empty() {
            return Ok(self.view(self.options.clone(), stores));
        }
        let mut options = self.options().clone();
        options.extend(overrides.options);
        Ok(self.view(Some(options.into()), stores))
    }

    /// This view with the option `test` set. A master is not asked for the pillar again.
    pub(crate) fn for_dry_run(&self) -> Result<Arc<Self>, CallError> {
        let view = self.with(Overrides { options: map! { "test" => true }, pillar: Map::new() })?;
        if self.engine().upstream().is_some() {
            view.take_pillar_of(self)?;
        }
        Ok(view)
    }

    fn view(&self, options: Option<Arc<Map>>, stores: Stores) -> Arc<Self> {
        // What a Python module made of half a pillar must not last into the job.
        let loader = match stores.is_before_pillar() {
            true => &Loader::new(self.engine().clone(), self.shared.trees.clone()),
            false => self.loader(),
        };
        Arc::new_cyclic(|this| Self {
            this: this.clone(),
            shared: Share { all: self.shared.all.clone(), loader: loader.for_view(this) },
            options,
            stores,
        })
    }

    pub(crate) fn handle(&self) -> Arc<Self> {
        self.this.upgrade().expect("a job is only ever made inside an Arc")
    }

    pub fn engine(&self) -> &Arc<Engine> {
        &self.shared.engine
    }

    /// The id of the minion that the job is about.
    pub fn id(&self) -> &str {
        self.subject().map_or(self.engine().config().id(), |subject| &subject.id)
    }

    pub fn jid(&self) -> Option<&str> {
        self.shared.spec.jid.as_deref()
    }

    fn subject(&self) -> Option<&Subject> {
        self.shared.spec.subject.as_ref()
    }

    /// What `salt://` URLs name.
    pub fn files(&self) -> &Roots {
        &self.shared.trees.files
    }

    pub fn pillar_files(&self) -> &Roots {
        self.stores.pillar_files.as_ref().unwrap_or(&self.shared.trees.pillar)
    }

    /// The trees of the git external pillar, each with its environment, when none is asked for.
    pub fn git_pillar_files(&self) -> Result<Vec<(String, Roots)>, CallError> {
        let wanted = crate::git::Wanted { pillarenv: None, saltenv: None };
        let trees = self.shared.trees.git.pillar_trees(wanted)?.into_iter();
        let trees = trees.zip(self.pillar_files().folders().into_iter().cycle());
        Ok(trees
            .map(|(it, own)| (it.environment.clone(), own.with_pillar_tree(it).into()))
            .collect())
    }

    pub(crate) fn instances(&self) -> &Instances {
        &self.shared.instances
    }

    pub(crate) fn accumulators(&self) -> &Accumulators {
        &self.shared.accumulators
    }

    /// The config, with this view's overrides.
    pub fn options(&self) -> &Map {
        self.options.as_deref().unwrap_or(self.engine().config().opts())
    }

    /// The environment that is meant where none is named.
    pub fn saltenv(&self) -> String {
        let saltenv = &self.options()["saltenv"];
        if saltenv.is_truthy() { saltenv.to_string() } else { "base".into() }
    }

    /// Runs `test` on this minion, or on one that differs only in its id.
    pub fn as_minion<T>(&self, id: Option<&str>, test: impl FnOnce(&Minion<'_>) -> T) -> T {
        test(&Minion {
            id: id.unwrap_or(self.id()),
            grains: &|| self.grains(),
            pillar: &|| self.pillar(),
            nodegroups: &self.options()["nodegroups"],
            resource: Managed::in_options(self.options()),
            parsed: self.shared.groundwork.as_ref().map(|shared| &shared.targets),
        })
    }

    /// The state top files, rendered and merged. The option `saltenv` keeps that section alone.
    pub fn state_top(&self, scope: &Scope) -> Result<Top, CallError> {
        Top::for_states(self.files(), self.options(), &|saltenv, file| {
            Ok(self.render_sls(saltenv, "", file, Default::default(), scope)?)
        })
    }

    /// The pillar top files of every environment, rendered and merged.
    pub fn pillar_top(&self, scope: &Scope) -> Result<Top, CallError> {
        let roots = self.pillar_files();
        Top::for_pillar(roots, &roots.environments()?, &|saltenv, file| {
            Ok(self.render_pillar_file(saltenv, "", file, Default::default(), scope)?)
        })
    }

    /// What `top` gives this minion.
    pub fn top_matches(&self, top: &Top) -> Result<Matches, CallError> {
        let mut matches = self.as_minion(None, |minion| top.matches(minion, self.files()))?;
        self.add_master_tops(&mut matches)?;
        Ok(matches)
    }
}

impl saltern_core::Job for Job {
    fn call(
        &self,
        function: &str,
        arguments: Arguments,
        scope: &Scope,
    ) -> Result<Reply, CallError> {
        self.call_with_data(function, arguments, scope)
    }

    fn call_state(
        &self,
        function: &str,
        arguments: Map,
        scope: &Scope,
    ) -> Result<Outcome, CallError> {
        self.apply_state(function, arguments, scope)
    }

    fn has_function(&self, function: &str) -> bool {
        self.has(ModuleKind::Execution, function, &Scope::default())
    }

    fn lookup(&self, store: Store, key: &str) -> Result<Option<Value>, CallError> {
        self.look_up(store, key)
    }

    fn source_file(&self, saltenv: &str, path: &str) -> Result<Option<PathBuf>, CallError> {
        self.files().find(saltenv, path)?.map(|found| found.file()).transpose()
    }

    fn list_sources(&self, saltenv: &str, path: &str) -> Result<Vec<SourceEntry>, CallError> {
        self.files().list_sources(saltenv, path)
    }

    fn render(
        &self,
        request: RenderRequest,
        grants: &Arc<Grants>,
        scope: &Scope,
    ) -> Result<Value, CallError> {
        self.render_for_module(request, grants, scope)
    }

    fn confine(&self, grants: &Arc<Grants>) -> Arc<Grants> {
        self.engine().device().map_or_else(|| grants.clone(), |_| grants.away_from_host().into())
    }

    /// Without a master there is no event bus, so nothing could be listening.
    fn send_event(&self, tag: &str, data: Value) -> Result<(), CallError> {
        let jid = self.jid().map(|jid| ("jid", jid));
        if !self.fire_master(tag, data, jid.into_iter().collect())? {
            tracing::info!("the event {tag} was not sent: there is no master");
        }
        Ok(())
    }
}
