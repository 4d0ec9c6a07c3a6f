//! Reads `peer` and `peer_run`: which minion may have what run, and where.

use saltern_core::Arguments;
use saltern_value::Value;

use crate::pattern::{self, Fit};

pub struct Grants<'a> {
    /// Those under each pattern that matches the minion's id.
    entries: Vec<&'a Value>,
    fit: Fit,
}

impl<'a> Grants<'a> {
    pub fn of(id: &str, rules: &'a Value, fit: Fit) -> Self {
        let rules = rules.as_map().into_iter().flatten();
        let own = rules.filter(|(ids, _)| pattern::matches(ids, id, fit));
        let entries = own.flat_map(|(_, grants)| grants.as_list().unwrap_or_default()).collect();
        Self { entries, fit }
    }

    /// An entry is a function's pattern, or maps a compound target to what may be called there.
    /// `covers` tells whether such a target has all of the job's.
    pub fn allow(
        &self,
        function: &str,
        arguments: &Arguments,
        covers: &dyn Fn(&Value) -> bool,
    ) -> bool {
        self.entries.iter().any(|grant| match only_entry(grant) {
            None => pattern::matches(grant, function, self.fit),
            Some((target, calls)) => {
                calls.one_or_many().iter().any(|call| permits(call, function, arguments, self.fit))
                    && covers(target)
            }
        })
    }
}

/// A call is a function's pattern, or maps one to patterns for its `args` and `kwargs`.
fn permits(call: &Value, function: &str, arguments: &Arguments, fit: Fit) -> bool {
    let matches = |pattern: &Value, text: &str| pattern::matches(pattern, text, fit);
    let Some((name, forms)) = only_entry(call) else { return matches(call, function) };
    let fits = |pattern: &Value, given: Option<&Value>| {
        given.is_some_and(|given| pattern.is_null() || matches(pattern, &given.to_string()))
    };
    let fits_form = |form: &Value| {
        let mut positional = form["args"].one_or_many().iter().enumerate();
        let mut keywords = form["kwargs"].as_map().into_iter().flatten();
        form.as_map().is_some()
            && positional.all(|(index, pattern)| fits(pattern, arguments.positional.get(index)))
            && keywords.all(|(key, pattern)| fits(pattern, arguments.keywords.get(key)))
    };
    matches(name, function) && forms.one_or_many().iter().any(fits_form)
}

fn only_entry(value: &Value) -> Option<(&Value, &Value)> {
    value.as_map().filter(|map| map.len() == 1)?.first()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_grant_covers_only_its_minions_targets_functions_and_arguments() {
        let rules = saltern_yaml::load(
            "web\\d: [test.ping, {db*: [grains.*, {cmd.run: {args: [uptime], kwargs: {cwd: null}}}]}]\n\
             '(': [.*]",
        )
        .unwrap();
        let cases = [
            ("web1", "any", "test.ping", true),
            ("web10", "any", "test.ping", false),
            ("web1", "any", "test.ping_all", false),
            ("web1", "any", "test.echo", false),
            ("web1", "db*", "grains.get os", true),
            ("web1", "any", "grains.get os", false),
            ("web1", "db*", "cmd.run uptime cwd=/", true),
            ("web1", "db*", "cmd.run uptime", false),
            ("web1", "db*", "cmd.run uptime;id cwd=/", false),
        ];
        for (id, within, call, expected) in cases {
            let words: Vec<_> = call.split(' ').collect();
            let (positional, keywords) = saltern_yaml::parse_arguments(&words[1..]);
            let arguments = Arguments { positional, keywords };
            let allowed =
                Grants::of(id, &rules, Fit::Whole)
                    .allow(words[0], &arguments, &|target| target == within);
            assert_eq!(allowed, expected, "{id} on {within}: {call}");
        }
    }
}
