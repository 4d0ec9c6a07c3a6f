//! The grains that `_grains/*.py` add. An engine keeps them until its grains are refreshed.

use std::cell::Cell;

use saltern_core::CallError;
use saltern_core::config::Role as Machine;
use saltern_core::python::GRAINS_FOLDER;
use saltern_render::Live;
use saltern_sandbox::python::Role;
use saltern_value::Map;

use crate::Job;

thread_local! {
    /// A grain module may ask for the grains, and gets them without any module's.
    static IS_COLLECTING: Cell<bool> = const { Cell::new(false) };
}

impl Job {
    /// A new mapping of all the grains of this machine.
    pub(crate) fn machine_grains(&self) -> Result<Live, CallError> {
        let grains = self.engine().grains();
        if grains.from_modules.get().is_none() && !IS_COLLECTING.replace(true) {
            let layers = self.files().unless_cut_off(|| self.collect_grains());
            IS_COLLECTING.set(false);
            let layers = layers??;
            grains.from_modules.get_or_init(|| layers);
        }
        grains.load()
    }

    /// What each module gives. As in Salt, one that fails is logged: a minion must stay reachable.
    fn collect_grains(&self) -> Result<Vec<Map>, CallError> {
        let config = self.engine().config();
        if config.flag("skip_grains") || self.engine().device().is_some() {
            return Ok(Vec::new());
        }
        // Looking at a master's files would cost every job a request, so that waits for a sync.
        let is_masterless = config.role() == Machine::Minion
            && self.engine().upstream().is_none()
            && (config.flag("local") || config.get("file_client") == "local");
        let own = [config.text("saltenv").unwrap_or("base").into(), "base".into()];
        // Nobody syncs a host that has no minion.
        let own = if is_masterless || config.flag("__over_ssh") { &own[..] } else { &[] };
        let environments = self.loader().with_synced(GRAINS_FOLDER, own);
        let (mut layers, view) = (Vec::new(), self.without_pillar());
        for file in self.python_files(GRAINS_FOLDER, &environments)? {
            let collect = || {
                let (module, scope) =
                    (view.python_module(Role::Grains, &file)?, view.first_scope());
                view.instances().collect_grains(&module, view.handle(), &scope.enter(&file.path)?)
            };
            match collect() {
                Ok(layer) => {
                    let so_far = view.grains()?;
                    layer.iter().for_each(|(name, value)| so_far.insert(name, value));
                    layers.push(layer);
                }
                Err(error) => tracing::error!("The grains of {} are left out: {error}", file.found),
            }
        }
        // A module that was stopped with its job must not be missing from later jobs.
        self.first_scope().cancellation.check()?;
        Ok(layers)
    }
}
