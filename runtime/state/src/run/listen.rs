//! `listen` and `listen_in`: calls of `mod_watch` that wait until every state has run.

use super::Run;
use super::call::Call;
use crate::chunk::Chunk;
use crate::index::Index;
use crate::requisite::Reference;
use crate::{HashMap, HashSet, IndexMap};

impl Run<'_, '_> {
    pub(super) fn notify_listeners(&mut self) {
        let chunks = &self.plan.chunks;
        let listens = |chunk: &Chunk| {
            ["listen", "listen_in"].iter().any(|key| chunk.arguments.contains_key(*key))
        };
        if !chunks.iter().any(listens) {
            return;
        }
        let (listeners, faults) = self.find_listeners();
        // What changed before a hard failure still gets its reactions.
        self.has_failed_hard = false;
        for listener in listeners.into_keys() {
            let mut watcher = chunks[listener].as_watcher();
            watcher.id.insert_str(0, "listener_");
            let finished = Call::new(self.context, &watcher, false, |_| Vec::new()).run();
            let number = self.take_number(&finished);
            self.publish(&watcher, number, finished);
            if self.has_failed_hard {
                break;
            }
        }
        for (chunk, comment) in faults {
            let finished = self.context.not_run(false, comment);
            let number = self.take_number(&finished);
            self.publish(&chunk, number, finished);
        }
    }

    /// The chunks to notify, and a failed state for each reference that names nothing.
    fn find_listeners(&self) -> (IndexMap<usize, ()>, Vec<(Chunk, String)>) {
        let (chunks, graph) = (&self.plan.chunks, &self.plan.graph);
        let index = Index::new(chunks);
        let (mut listeners, mut faults) = (IndexMap::default(), Vec::new());
        let (mut found, mut notified) = (HashMap::default(), HashSet::default());
        for &node in graph.order.iter().filter(|&&node| !graph.nodes[node].is_probe) {
            let chunk = &chunks[node];
            for keyword in ["listen", "listen_in"] {
                let Some(references) = chunk.arguments.get(keyword) else { continue };
                if !self.context.settings.allows_requisite(keyword) {
                    continue;
                }
                let references = Reference::parse_loosely(references).map_err(|problem| {
                    faults.push(fault(
                        chunk,
                        keyword,
                        &chunk.id,
                        format!("Invalid {keyword}: {problem}"),
                    ));
                });
                for reference in references.unwrap_or_default() {
                    let (others, any_changed) = found.entry(reference).or_insert_with(|| {
                        let others = index.find(reference);
                        let any_changed =
                            others.iter().any(|&other| self.ledger.has_changes(other));
                        (others, any_changed)
                    });
                    let notifies = keyword == "listen_in" && self.ledger.has_changes(node);
                    if others.is_empty()
                        && !reference.is_bare()
                        && (notifies || keyword == "listen")
                    {
                        let comment = format!("Referenced state {reference} does not exist");
                        faults.push(fault(chunk, reference.module, reference.target, comment));
                    } else if notifies && notified.insert(reference) {
                        listeners.extend(others.iter().map(|&other| (other, ())));
                    } else if keyword == "listen" && *any_changed {
                        listeners.insert(node, ());
                    }
                }
            }
        }
        (listeners, faults)
    }
}

fn fault(author: &Chunk, module: &str, target: &str, comment: String) -> (Chunk, String) {
    let id = format!("listen_{target}");
    let mut chunk = Chunk::new(&id, "Listen_Error", "Listen_Error", author.origin.clone());
    chunk.name = format!("listen_{module}");
    chunk.arguments.insert("name", format!("listen_{module}:{target}"));
    (chunk, comment)
}
