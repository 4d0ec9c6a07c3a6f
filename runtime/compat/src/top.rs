//! The targets of a top file.

use saltern_engine::target::{Expression, Matcher};

use crate::Check;
use crate::outline::{Node, is_computed};
use crate::report::Place;

impl Check {
    pub(crate) fn top(&mut self, outline: &Node, place: &Place) {
        for target in outline.entries().filter(|it| it.name() != "include").flat_map(Node::entries)
        {
            let (text, named) = (target.name(), target.entry("match"));
            let matcher = match named.and_then(Node::text) {
                Some(name) if is_computed(name) => continue,
                Some(name) => name.parse(),
                None => Ok(Matcher::Compound),
            };
            let fix = "target the minions in another way";
            match matcher {
                Err(error) => {
                    self.report.error(&place.at(named.unwrap_or(target).line), error, fix)
                }
                // A minion's own config need not have the master's node groups.
                Ok(Matcher::Nodegroup) => {}
                Ok(_) if is_computed(text) || text.contains("N@") => {}
                Ok(matcher) => {
                    if let Err(error) = Expression::parse(matcher, &text.into(), ":", &().into()) {
                        self.report.error(&place.at(target.line), error, fix);
                    }
                }
            }
        }
    }
}
