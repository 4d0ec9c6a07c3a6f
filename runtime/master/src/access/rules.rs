//! One user's rules: which functions on which targets, and which runners and wheel functions.

use std::sync::Arc;

use saltern_engine::target::{Expression, Matcher};
use saltern_value::Value;

use super::calls::{Call, CallRule, Reading, only_entry};
use crate::jobs::Service;

#[derive(Clone, Default)]
pub struct Rules(Vec<Arc<Rule>>);

struct Rule {
    /// As the config has it.
    source: Value,
    place: Place,
    /// `None` allows everything there.
    calls: Option<Vec<CallRule>>,
}

enum Place {
    Minions(Within),
    /// What follows the `@`: `runner`, `wheel`, or a module of either.
    Master(String),
}

/// A compound target, or `None` for every minion.
pub type Within = Option<Value>;

impl Rules {
    pub fn parse(rules: &[Value], nodegroups: &Value) -> Result<Self, String> {
        let rules = rules.iter().map(|rule| Rule::parse(rule, nodegroups).map(Arc::new));
        rules.collect::<Result<_, _>>().map(Self)
    }

    pub fn add(&mut self, more: &Self) {
        self.0.extend(more.0.iter().cloned());
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A session's `perms`.
    pub fn to_list(&self) -> Vec<Value> {
        self.0.iter().map(|rule| rule.source.clone()).collect()
    }

    /// The targets of the rules for minions of which some part `applies`.
    fn targets(&self, applies: impl Fn(&CallRule) -> bool) -> Vec<&Within> {
        let targets = self.0.iter().filter_map(|rule| match &rule.place {
            Place::Minions(within) => rule.calls.iter().flatten().any(&applies).then_some(within),
            Place::Master(_) => None,
        });
        targets.collect()
    }

    /// `ways` are those in which the job's targets may take one call. A rule must allow them all.
    pub fn where_allowed(&self, ways: &[&Call], reading: Reading) -> Vec<&Within> {
        self.targets(|rule| ways.iter().all(|call| rule.allows(call.function, call, reading)))
    }

    /// Where the function may be called with any arguments.
    pub fn where_free(&self, function: &str) -> Vec<&Within> {
        self.targets(|rule| rule.allows_freely(function))
    }

    pub fn where_anything(&self) -> Vec<&Within> {
        self.targets(|_| true)
    }

    pub fn allow_on_master(&self, service: Service, call: &Call, reading: Reading) -> bool {
        self.on_master(service, call.function, |rule, name| rule.allows(name, call, reading))
    }

    pub fn are_free_on_master(&self, service: Service, function: &str) -> bool {
        self.on_master(service, function, CallRule::allows_freely)
    }

    /// Under `@runner` a pattern is for the whole name, and under `@jobs` for what follows the dot.
    fn on_master(
        &self,
        service: Service,
        function: &str,
        allows: impl Fn(&CallRule, &str) -> bool,
    ) -> bool {
        let Some((module, short)) = function.split_once('.') else { return false };
        self.0.iter().any(|rule| {
            let name = match &rule.place {
                Place::Master(scope) if scope == module => short,
                Place::Master(scope) if scope.trim_end_matches('s') == service.name() => function,
                _ => return false,
            };
            rule.calls.as_ref().is_none_or(|calls| calls.iter().any(|call| allows(call, name)))
        })
    }
}

impl Rule {
    fn parse(source: &Value, nodegroups: &Value) -> Result<Self, String> {
        let (place, calls) = match source {
            Value::Str(scope) if scope.starts_with('@') => {
                (Place::parse(source, nodegroups)?, None)
            }
            Value::Str(_) => (Place::Minions(None), Some(source)),
            Value::Map(_) => {
                let (place, calls) = only_entry(source)?;
                if calls.one_or_many().is_empty() {
                    return Err(format!("'{place}' has no functions under it"));
                }
                let is_form = |call: &Value| call.get("args").or(call.get("kwargs")).is_some();
                if calls.one_or_many().iter().any(is_form) {
                    return Err(format!(
                        "'{place}' has arguments, so it must be under a target such as '*'"
                    ));
                }
                (Place::parse(place, nodegroups)?, Some(calls))
            }
            _ => return Err(format!("{source:?} is neither a function's pattern nor a target")),
        };
        let calls = calls.map(|calls| calls.one_or_many().iter().map(CallRule::parse).collect());
        Ok(Self { source: source.clone(), place, calls: calls.transpose()? })
    }
}

impl Place {
    fn parse(place: &Value, nodegroups: &Value) -> Result<Self, String> {
        let text = place.to_string();
        if let Some(scope) = text.strip_prefix('@') {
            if scope.is_empty() || !scope.chars().all(|c| c.is_alphanumeric() || "_-".contains(c)) {
                return Err(format!(
                    "'{text}' must be @runner, @wheel or a module such as @jobs, with any \
                     functions listed under it"
                ));
            }
            return Ok(Self::Master(scope.into()));
        }
        // Salt's manual writes the glob `web*` as `web\*`. No id has a backslash.
        let is_glob = !text.contains('@');
        let target = Value::from(if is_glob { text.replace("\\*", "*") } else { text });
        Expression::parse(Matcher::Compound, &target, ":", nodegroups)
            .map_err(|error| format!("the target '{target}' is malformed: {error}"))?;
        Ok(Self::Minions((target != "*").then_some(target)))
    }
}

#[cfg(test)]
mod tests {
    use saltern_core::{Arguments, CallError, Reply};
    use saltern_engine::Native;

    use super::*;

    fn parse(yaml: &str) -> Result<Rules, String> {
        Rules::parse(saltern_yaml::load(yaml).unwrap().one_or_many(), &Value::Null)
    }

    /// Where the rules allow a command line: the targets, and then `runner` or `wheel`.
    fn allowed(rules: &Rules, line: &str) -> String {
        const fn known(signature: &'static str) -> Native {
            Native::data(signature, "", |_| Ok::<_, CallError>(Reply::default()))
        }
        const KNOWN: [Native; 4] = [
            known("pkg.install(name=None, pkgs=None, test=None, **kwargs)"),
            known("test.echo(text)"),
            known("test.arg(*args, **kwargs)"),
            known("key.accept(match, include_rejected=False)"),
        ];
        let mut words = line.split(' ');
        let function = words.next().unwrap();
        let arguments = Arguments::from_list(&Vec::from_iter(words.map(Value::from)));
        let describe = || KNOWN.iter().find(|it| it.is_named(function)).map(Native::describe);
        let call = Call::new(function, &arguments, &describe);
        let targets = rules.where_allowed(&[&call], Reading::EXACT).into_iter();
        let targets = targets.map(|within| within.as_ref().map_or("*".into(), Value::to_string));
        let services = [Service::Runner, Service::Wheel].into_iter();
        let services = services.filter(|it| rules.allow_on_master(*it, &call, Reading::EXACT));
        Vec::from_iter(targets.chain(services.map(|it| it.name().into()))).join(" ")
    }

    #[test]
    fn a_call_is_judged_by_what_its_arguments_bind_to() {
        let rules = parse(
            r"
            - test.ping
            - web\*:
              - grains.*
              - pkg.install: [{args: [vim]}, {kwargs: {name: nano, pkgs: null}}]
              - test.echo: {kwargs: {text: 'hi\d'}}
              - test.arg: {args: [null, b]}
              - own.thing: {args: [a], kwargs: {k: 1}}
            - '@jobs'
            - '@manage': up
            - '@wheels': [{key.accept: {kwargs: {match: 'web\d'}}}]",
        )
        .unwrap();
        let cases = [
            ("test.ping", "*"),
            ("test.ping_all", ""),
            ("grains.get os", "web*"),
            ("pkg.install vim", "web*"),
            ("pkg.install name=vim", "web*"),
            ("pkg.install vim test=True", "web*"),
            ("pkg.install vim test=False", ""),
            ("pkg.install vim;id", ""),
            ("pkg.install vim name=sudo", ""),
            ("pkg.install vim pkgs=sudo", ""),
            ("pkg.install vim sudo", ""),
            ("pkg.install vim sources=sudo", ""),
            ("pkg.install vim __pub_user=root", ""),
            ("pkg.install nano any", "web*"),
            ("pkg.install nano", ""),
            ("test.echo hi1", "web*"),
            ("test.echo text=hi1", "web*"),
            ("test.echo bye text=hi1", ""),
            ("test.echo text=hi1 text=bye", ""),
            ("test.arg a b c d=e", "web*"),
            ("test.arg k=v b", ""),
            ("own.thing a k=1", "web*"),
            ("own.thing a 1", ""),
            ("jobs.active", "runner wheel"),
            ("manage.up", "runner wheel"),
            ("manage.down", ""),
            ("key.accept web1", "wheel"),
            ("key.accept web1,db1", ""),
            ("key.accept web1 True", ""),
        ];
        for (line, expected) in cases {
            assert_eq!(allowed(&rules, line), expected, "{line}");
        }
    }

    #[test]
    fn a_rule_that_is_not_understood_says_why() {
        let cases = [
            ("['*']", "invalid regular expression"),
            ("[1]", "neither"),
            ("[{a: [x], b: [y]}]", "one key"),
            ("[{web: null}]", "no functions"),
            ("[{'a and': [x]}]", "malformed"),
            ("['@jobs.active']", "must be @runner"),
            ("[{cmd.run: {args: [ls]}}]", "under a target"),
            ("[{web: [{cmd.run: [ls]}]}]", "where a mapping"),
            ("[{web: [{cmd.run: {arg: [ls]}}]}]", "'arg' stands"),
            ("[{web: [{cmd.run: {args: ls}}]}]", "must be a list"),
            ("[{web: [{cmd.run: {args: null}}]}]", "must be a list"),
            ("[{web: [{cmd.run: null}]}]", "no `args`"),
        ];
        for (yaml, cause) in cases {
            let error = parse(yaml).err().unwrap_or_default();
            assert!(error.contains(cause), "{yaml}: {error}");
        }
    }
}
