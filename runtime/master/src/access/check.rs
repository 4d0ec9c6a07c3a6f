//! Holds a job, a runner or a wheel function to its caller's rules.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use saltern_core::{Arguments, ModuleKind};
use saltern_engine::target::{Expression, Matcher};
use saltern_value::{Value, glob, map};

use super::calls::{Call, Reading};
use super::rules::{Rules, Within};
use super::{Caller, forbidden};
use crate::client::{Order, Refusal, Survey};
use crate::daemon::Master;
use crate::jobs::Service;
use crate::minions::{Resolved, Target};
use crate::pattern::{self, Fit};
use crate::resources::Resource;
use crate::{runners, wheel};

/// The further keys of a job that a user may set. Others choose what runs, or where returns go.
const HARMLESS_OPTIONS: [&str; 2] = ["metadata", "start_event"];
/// Those that root may not pass on for a user, as a syndic or through sudo.
const POWERFUL_OPTIONS: [&str; 5] =
    ["ret", "ret_config", "ret_kwargs", "module_executors", "executor_opts"];

/// Gives the targets of a job that the caller may publish, and notes in it who allowed that. The
/// job must go to these targets, since the same expression may mean others a moment later.
pub fn admit_job(master: &Master, caller: &Caller, order: &mut Order) -> Result<Resolved> {
    master.access.check_user(&caller.user)?;
    for function in order.function.one_or_many() {
        check_function(master, &function.to_string())?;
    }
    order.options.remove("eauth");
    let carried = order.options.remove("auth_list").unwrap_or_default();
    let from_above = master.access.vouched(&caller.user, carried.one_or_many())?;
    let Some(rules) = caller.rules.as_ref().or(from_above.rules.as_ref()) else {
        return master.resolve(&order.target);
    };
    let may_set = |key: &Value| match caller.is_operator {
        true => !POWERFUL_OPTIONS.iter().any(|known| key == known),
        false => HARMLESS_OPTIONS.iter().any(|known| key == known),
    };
    order.options.retain(|key, value| may_set(key) || value.is_truthy());
    if let Some(key) = order.options.keys().find(|key| !may_set(key)) {
        bail!(refuse(caller, &format!("set a job's `{:.40}`", key.to_string()), ""));
    }
    check_pillar_patterns(caller, rules, &order.target)?;
    let mut resolved = master.resolve(&order.target)?;
    let mut bounds = Vec::new();
    for (function, arguments) in calls(order)? {
        let describe = || runners::describe(&master.engine, ModuleKind::Execution, function).ok();
        let call = Call::new(function, &arguments, &describe);
        // A resource may have this function, or its driver another of the same name.
        let unknown = Call::new(function, &arguments, &|| None);
        let ways = if resolved.resources.is_empty() { &[&call][..] } else { &[&call, &unknown] };
        let is_allowed = |reading| {
            let places = rules.where_allowed(ways, reading);
            !places.is_empty()
                && within(master, &places, &resolved.ids, &resolved.resources).len()
                    == resolved.ids.len()
        };
        let places = rules.where_allowed(ways, Reading::EXACT);
        if !is_allowed(Reading::EXACT) {
            let what = match places.is_empty() {
                true => format!("make this call of {function:.200}"),
                false => format!("run {function:.200} on all of this target"),
            };
            bail!(refuse(caller, &what, hint(&is_allowed)));
        }
        bounds.push(places);
    }
    resolved.undecided = within_reach(master, caller, &resolved.undecided);
    order.options.extend(caller.eauth.iter().map(|eauth| ("eauth".into(), eauth.into())));
    if master.config().flag("order_masters") {
        confine(order, &mut resolved, &bounds, master.config().get("nodegroups"))?;
    }
    Ok(resolved)
}

/// Holds an admitted job to its rules behind a stock syndic, which does not say beforehand which
/// minions it has. The master there is given one rule for this job in place of the user's: it lets
/// one allowed function allow a whole list, and has nodegroups of its own.
fn confine(
    order: &mut Order,
    resolved: &mut Resolved,
    bounds: &[Vec<&Within>],
    nodegroups: &Value,
) -> Result<()> {
    let reach = common_reach(bounds, nodegroups)?;
    let rule = map! { reach.join(" ") => order.function.one_or_many().to_vec() };
    order.options.insert("auth_list", [rule]);
    if reach != ["*"] && !resolved.syndics.unsurveyed.is_empty() {
        let asked = bracket(words(&resolved.for_minions, nodegroups)?);
        let both = [reach, asked].join(&String::from("and"));
        resolved.for_minions = Target::new(both, Matcher::Compound);
    }
    Ok(())
}

/// The words of a target for where all functions are allowed, given where each is.
fn common_reach(bounds: &[Vec<&Within>], nodegroups: &Value) -> Result<Vec<String>> {
    let mut parts = Vec::new();
    for places in bounds.iter().filter(|places| !places.contains(&&None)) {
        let targets = places.iter().copied().flatten().map(|it| Target::new(it, Matcher::Compound));
        let each = targets.map(|target| words(&target, nodegroups));
        parts.push(bracket(each.collect::<Result<Vec<_>>>()?.join(&String::from("or"))));
    }
    Ok(if parts.is_empty() { vec!["*".into()] } else { parts.join(&String::from("and")) })
}

fn words(target: &Target, nodegroups: &Value) -> Result<Vec<String>> {
    Ok(Expression::parse(target.kind, &target.expression, &target.delimiter, nodegroups)?.words())
}

fn bracket(words: Vec<String>) -> Vec<String> {
    [vec!["(".into()], words, vec![")".into()]].concat()
}

/// The question that comes before an admitted job, allowed below a syndic wherever the job is.
pub fn survey(survey: Survey, mut order: Order) -> Order {
    let list = order.options.remove("auth_list").unwrap_or_default();
    let places = list.one_or_many().iter().filter_map(Value::as_map).flat_map(|it| it.keys());
    let list = Value::from_iter(places.map(|place| map! { place => [survey.function()] }));
    let mut question = survey.of(order);
    if list.is_truthy() {
        question.options.insert("auth_list", list);
    }
    question
}

/// The blacklist's `modules`, which hold for everybody.
pub fn check_function(master: &Master, function: &str) -> Result<(), Refusal> {
    match master.access.policy.bars(function) {
        true => Err(forbidden(&format!("`publisher_acl_blacklist` names {function:.200}"))),
        false => Ok(()),
    }
}

pub fn admit_service(
    master: &Master,
    caller: &Caller,
    service: Service,
    (function, arguments): (&str, &Arguments),
) -> Result<(), Refusal> {
    let Some(rules) = &caller.rules else { return Ok(()) };
    let describe = || match service {
        Service::Runner => runners::describe(&master.engine, ModuleKind::Runner, function).ok(),
        Service::Wheel => wheel::describe(function).ok(),
    };
    let call = Call::new(function, arguments, &describe);
    let is_allowed = |reading| rules.allow_on_master(service, &call, reading);
    if is_allowed(Reading::EXACT) {
        return Ok(());
    }
    let what = format!("make this call of the {} function {function:.200}", service.name());
    Err(refuse(caller, &what, hint(&is_allowed)))
}

/// What a target means, among the minions on which the caller may run something.
pub fn resolve(master: &Master, caller: &Caller, target: &Target) -> Result<Resolved> {
    let Some(rules) = &caller.rules else { return master.resolve(target) };
    check_pillar_patterns(caller, rules, target)?;
    let mut resolved = master.resolve(target)?;
    let reached = within(master, &rules.where_anything(), &resolved.ids, &resolved.resources);
    resolved.ids.retain(|id| reached.contains(id));
    resolved.resources.retain(|resource| reached.contains(&resource.id));
    Ok(Resolved { undecided: Vec::new(), ..resolved })
}

/// Those of these minions on which the caller may run something.
pub fn within_reach(master: &Master, caller: &Caller, ids: &[String]) -> Vec<String> {
    let Some(rules) = &caller.rules else { return ids.into() };
    let reached = within(master, &rules.where_anything(), ids, &[]);
    ids.iter().filter(|id| reached.contains(*id)).cloned().collect()
}

/// Those of `ids` that one of the rules' targets means. `resources` are among the ids, and sorted.
pub(super) fn within(
    master: &Master,
    places: &[&Within],
    ids: &[String],
    resources: &[Arc<Resource>],
) -> HashSet<String> {
    let Some(targets) = places.iter().map(|place| place.as_ref()).collect::<Option<Vec<_>>>()
    else {
        return ids.iter().cloned().collect();
    };
    let is_minion = |id: &&String| resources.binary_search_by_key(id, |it| &it.id).is_err();
    let minions = Vec::from_iter(ids.iter().filter(is_minion));
    let matched = targets.into_iter().flat_map(|target| {
        let target = Target::new(target, Matcher::Compound);
        let mut resolved = master.minions.resolve_with(&target, &minions, resources).ok()?;
        resolved.ids.extend(crate::syndic::match_behind(master, &target, &resolved.undecided));
        Some(resolved.ids)
    });
    matched.flatten().collect()
}

/// Each function of the job, with its arguments as a minion will read them.
fn calls(order: &Order) -> Result<Vec<(&str, Arguments)>> {
    let lists = match &order.function {
        Value::List(_) => order.arguments.iter().filter_map(Value::as_list).collect(),
        _ => vec![order.arguments.as_slice()],
    };
    let functions = order.function.one_or_many();
    let is_compound = order.function.as_list().is_some();
    ensure!(
        lists.len() == functions.len() && (!is_compound || lists.len() == order.arguments.len()),
        "a job needs a function, or a list of functions and a list of arguments for each"
    );
    let names = Vec::from_iter(functions.iter().filter_map(Value::as_str));
    ensure!(!names.is_empty() && names.len() == lists.len(), "a job needs the name of a function");
    Ok(names.into_iter().zip(lists.into_iter().map(Arguments::from_list)).collect())
}

/// By whether a pattern matches, a user could spell out any minion's secrets a letter at a time.
fn check_pillar_patterns(caller: &Caller, rules: &Rules, target: &Target) -> Result<(), Refusal> {
    let is_pattern = |word: &str| {
        let (engine, text) = word.trim_start_matches('(').split_once('@').unwrap_or_default();
        engine.starts_with('J') || (engine.starts_with('I') && glob::is_pattern(text))
    };
    let has_pattern = match (target.kind, &target.expression) {
        (Matcher::PillarPcre, _) => true,
        // For a stock syndic, these are written as a compound target's words.
        (Matcher::Glob, text) => is_pattern(&text.to_string()),
        (Matcher::Pillar | Matcher::PillarExact, text) => glob::is_pattern(&text.to_string()),
        (Matcher::Compound, Value::List(words)) => {
            words.iter().any(|it| is_pattern(&it.to_string()))
        }
        (Matcher::Compound, text) => text.to_string().split_whitespace().any(is_pattern),
        _ => false,
    };
    if has_pattern && !rules.where_free("pillar.items").contains(&&None) {
        let hint = "hint: name the whole value; a pattern needs a rule for pillar.items everywhere";
        return Err(refuse(caller, "target by a pattern over pillar", hint));
    }
    Ok(())
}

/// Says so if the call is one that Salt would allow.
fn hint(is_allowed: &dyn Fn(Reading) -> bool) -> &'static str {
    if is_allowed(Reading { takes_any_further_argument: true, ..Reading::EXACT }) {
        "hint: a rule with `args` or `kwargs` must name each of the function's parameters that is given"
    } else if is_allowed(Reading { fit: Fit::Start, takes_any_further_argument: true }) {
        pattern::HINT
    } else {
        ""
    }
}

fn refuse(caller: &Caller, what: &str, hint: &str) -> Refusal {
    let cause = format!("no rule lets {} {what}", caller.user);
    tracing::warn!("{cause}");
    forbidden(format!("{cause}\n{hint}").trim_end())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stock_syndic_is_sent_only_what_all_functions_are_allowed_on() {
        let [web, db] = ["web*", "N@db"].map(|place| Some(Value::from(place)));
        let nodegroups = map! { "db" => "db1 or db2" }.into();
        for (bounds, expected) in [
            (vec![vec![&web, &None]], "*"),
            (vec![vec![&web], vec![&None]], "( web* )"),
            (vec![vec![&web, &db], vec![&web]], "( web* or ( db1 or db2 ) ) and ( web* )"),
        ] {
            assert_eq!(common_reach(&bounds, &nodegroups).unwrap().join(" "), expected);
        }
    }
}
