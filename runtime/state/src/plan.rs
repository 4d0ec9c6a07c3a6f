//! From declarations to chunks in the order in which they run.

use saltern_core::Diagnostic;
use saltern_value::{Map, map};

use crate::chunk::{Chunk, Lowered};
use crate::extend::Exclusions;
use crate::graph::Graph;
use crate::high::{SlsFile, included_from, origin_entries};
use crate::origin::Origin;
use crate::requisite::{self, Kind};
use crate::{Errors, HashMap, High, Host, Settings};

/// States with every requisite resolved, ready to run.
pub struct Plan {
    pub(crate) chunks: Vec<Chunk>,
    pub(crate) graph: Graph,
    /// Only part of the states will run, so `listen` has nothing whole to react to.
    pub(crate) is_partial: bool,
    files: Vec<SlsFile>,
}

impl Plan {
    pub fn compile(mut high: High, host: &dyn Host, settings: &Settings) -> Result<Self, Errors> {
        let exclusions = Exclusions::new(&high.exclusions);
        high.apply_extensions(&exclusions)?;
        high.verify()?;
        let mut lowered = Lowered::new(high.declarations);
        lowered.apply_links(&exclusions, settings)?;
        lowered.chunks.retain(|chunk| !exclusions.covers(&chunk.id, &chunk.origin));
        Self::from_chunks(lowered.chunks, high.files, host, settings)
    }

    /// What `state.show_low_sls` lists: without the effects of `extend`, `exclude`, `use` and `_in`.
    pub fn compile_as_written(
        high: High,
        host: &dyn Host,
        settings: &Settings,
    ) -> Result<Self, Errors> {
        high.verify()?;
        Self::from_chunks(Lowered::new(high.declarations).chunks, high.files, host, settings)
    }

    /// A plan of one chunk in the form that [`Self::listing`] gives. Its requisites have no effect.
    pub fn single(mut low: Map, host: &dyn Host) -> Result<Self, Errors> {
        let mut take = |key: &str| low.remove(key).filter(|value| !value.is_null());
        let mut require = |key: &str| {
            take(key).ok_or_else(|| vec![Diagnostic::new(format!("Missing \"{key}\" data"))])
        };
        let (module, function, name) = (require("state")?, require("fun")?, require("name")?);
        let id = take("__id__").unwrap_or_else(|| name.clone());
        let [sls, saltenv] = ["__sls__", "__env__"].map(|key| Some(take(key)?.to_string().into()));
        let origin = Origin { sls, saltenv, ..Origin::default() };
        let mut chunk =
            Chunk::new(&id.to_string(), &module.to_string(), &function.to_string(), origin);
        chunk.rename(name);
        chunk.arguments.extend(low);
        chunk.signature(host).map_err(|problem| vec![Diagnostic::new(problem.trim_end())])?;
        let graph = Graph::single();
        Ok(Self { chunks: vec![chunk], graph, is_partial: true, files: Vec::new() })
    }

    fn from_chunks(
        mut chunks: Vec<Chunk>,
        files: Vec<SlsFile>,
        host: &dyn Host,
        settings: &Settings,
    ) -> Result<Self, Errors> {
        demote_idle_watches(&mut chunks, host);
        let graph = Graph::new(&mut chunks, &files, settings)?;
        Ok(Self { chunks, graph, is_partial: false, files })
    }

    /// Keeps the states with this ID and all that they wait for. False if there is none.
    pub fn narrow_to(&mut self, id: &str) -> bool {
        let wanted = (0..self.chunks.len()).filter(|&chunk| self.chunks[chunk].id == id);
        self.graph.narrow_to(wanted.collect());
        self.is_partial = true;
        !self.graph.order.is_empty()
    }

    /// The chunks in running order. The target of a `prereq` is listed for its dry run too.
    pub fn listing(&self) -> Vec<Map> {
        let list = |chunk: usize| {
            let Chunk { id, module, function, arguments, origin, .. } = &self.chunks[chunk];
            let mut low = map! { "state" => module, "name" => &arguments["name"] };
            low.extend(origin_entries(origin).chain(included_from(&self.files, origin)));
            low.insert("__id__", id);
            low.extend(arguments.clone());
            self.chunks[chunk].spell_out_shared(&mut low, |_| true);
            low.insert("fun", function);
            let has = |kind| self.graph.nodes[chunk].needs.iter().any(|need| need.kind == kind);
            for (flag, kind) in
                [("__prerequiring__", Kind::Prereq), ("__prereq__", Kind::Prerequired)]
            {
                low.extend(has(kind).then(|| (flag.into(), true.into())));
            }
            low
        };
        self.graph.order.iter().map(|&node| list(self.graph.nodes[node].chunk)).collect()
    }
}

/// A module without `mod_watch` cannot react, so its `watch` is a `require`.
fn demote_idle_watches(chunks: &mut [Chunk], host: &dyn Host) {
    let mut reacts = HashMap::default();
    for chunk in chunks {
        for (watch, require) in [(Kind::Watch, Kind::Require), (Kind::WatchAny, Kind::RequireAny)] {
            let is_shared = chunk.shared_requisites.iter().any(|(kind, _)| *kind == watch);
            if !is_shared && !chunk.arguments.contains_key(watch.keyword()) {
                continue;
            }
            let saltenv = chunk.origin.saltenv.as_ref();
            let look_up = || host.has_state(&format!("{}.mod_watch", chunk.module), saltenv);
            if !*reacts.entry((chunk.module.clone(), saltenv.cloned())).or_insert_with(look_up) {
                if let Some(watched) = chunk.arguments.remove(watch.keyword()) {
                    let references = watched.one_or_many().iter().cloned();
                    requisite::add(&mut chunk.arguments, require.keyword(), references);
                }
                let kinds = chunk.shared_requisites.iter_mut().map(|(kind, _)| kind);
                kinds.filter(|kind| **kind == watch).for_each(|kind| *kind = require);
            }
        }
    }
}
