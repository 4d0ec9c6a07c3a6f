//! The targets of a top file, and of the config's node groups.

use saltern_engine::target::{Expression, Matcher};

use crate::Check;
use crate::config::Written;
use crate::outline::{Node, is_computed};
use crate::report::Place;

const RETARGET: &str = "target the minions in another way";

impl Check {
    pub(crate) fn node_groups(&mut self, written: &Written) {
        let groups = written.config.get("nodegroups");
        for (name, _) in groups.as_map().into_iter().flatten() {
            if let Err(error) = Expression::parse(Matcher::Nodegroup, name, ":", groups) {
                let place = written.place("nodegroups", Some(&name.to_string()));
                self.report.error(&place, error, RETARGET);
            }
        }
    }

    pub(crate) fn top(&mut self, outline: &Node, place: &Place) {
        for target in outline.entries().filter(|it| it.name() != "include").flat_map(Node::entries)
        {
            let (text, named) = (target.name(), target.entry("match"));
            let matcher = match named.and_then(Node::text) {
                Some(name) if is_computed(name) => continue,
                Some(name) => name.parse(),
                None => Ok(Matcher::Compound),
            };
            match matcher {
                Err(error) => {
                    self.report.error(&place.at(named.unwrap_or(target).line), error, RETARGET)
                }
                // A minion's own config need not have the master's node groups.
                Ok(Matcher::Nodegroup) => {}
                Ok(_) if is_computed(text) || text.contains("N@") => {}
                Ok(matcher) => {
                    if let Err(error) = Expression::parse(matcher, &text.into(), ":", &().into()) {
                        self.report.error(&place.at(target.line), error, RETARGET);
                    }
                }
            }
        }
    }
}
