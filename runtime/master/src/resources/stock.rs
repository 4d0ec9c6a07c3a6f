//! Targets that make stock minions run a job where it was meant, and nowhere else.
//!
//! Each hears every broadcast and matches its own resources, whatever the registry says. A list
//! would also select a resource that merely has a target's id. Any target but a compound one of
//! `T@` words alone makes a minion apply its resources' states to itself as well.

use foldhash::{HashMap, HashSet};
use saltern_engine::target::Matcher;
use saltern_value::Value;

use super::{Registry, Resource};
use crate::minions::Target;

/// Stock runs these with the resource's grains.
const FOR_ANY_TYPE: [&str; 5] =
    ["test.ping", "grains.items", "grains.item", "grains.get", "grains.ls"];
/// What its `ssh` type runs on the remote host.
const FOR_SSH: [&str; 10] = [
    "cmd.run",
    "cmd.run_all",
    "cmd.retcode",
    "pkg.install",
    "pkg.remove",
    "pkg.version",
    "pkg.list_pkgs",
    "state.apply",
    "state.sls",
    "state.highstate",
];

#[derive(Default)]
pub struct Plan {
    /// No minion matches two of them: it would drop the second for its jid.
    pub broadcasts: Vec<Target>,
    /// The resources that are not sent the job, each with the reason.
    pub withheld: Vec<(String, String)>,
}

pub fn plan(
    registry: &Registry,
    function: &Value,
    minions: &[String],
    resources: &[&Resource],
) -> Plan {
    let claims = registry.stock_claims();
    let mut claimants = HashMap::<&str, Vec<(&String, &String)>>::default();
    for (minion, claims) in &claims {
        claims.iter().for_each(|(kind, id)| claimants.entry(id).or_default().push((minion, kind)));
    }
    let targeted = HashSet::from_iter(minions);
    let (mut plan, mut with_manager, mut alone) = (Plan::default(), Vec::new(), Vec::new());
    for Resource { id, kind, manager, .. } in resources.iter().copied() {
        let mut others = claimants.get(id.as_str()).into_iter().flatten();
        let reason = match others.find(|(other, its_kind)| *other != manager && *its_kind == kind) {
            Some((other, _)) => format!(
                "the stock minion {other} also has {kind}:{id}, and would run the job too\n\
                 hint: take it out of one minion's pillar, and refresh that"
            ),
            None if !stays_off_the_host(function, kind) => format!(
                "{manager} is a stock minion, which would not run {function} on this resource\n\
                 hint: run Saltern's minion there"
            ),
            None => {
                let words = if targeted.contains(manager) { &mut with_manager } else { &mut alone };
                words.push(vec![format!("T@{kind}:{id}")]);
                continue;
            }
        };
        plan.withheld.push((id.clone(), reason));
    }
    if !with_manager.is_empty() || minions.iter().any(|id| claimants.contains_key(id.as_str())) {
        with_manager.extend(minions_alone(minions));
        plan.broadcasts.push(any_of(&with_manager));
    } else if !minions.is_empty() {
        plan.broadcasts.push(Target::new(Value::from_iter(minions), Matcher::List));
    }
    plan.broadcasts.extend((!alone.is_empty()).then(|| any_of(&alone)));
    plan
}

/// Stock runs a function that a type does not override on the managing host. Which ones a custom
/// type overrides is not known, so only a module with its own name counts.
fn stays_off_the_host(function: &Value, kind: &str) -> bool {
    function.as_str().is_some_and(|name| {
        FOR_ANY_TYPE.contains(&name)
            || match kind {
                "ssh" => FOR_SSH.contains(&name),
                _ => name.split_once('.').is_some_and(|(module, _)| module == kind),
            }
    })
}

/// No resource matches a glob in a compound target, or `M@`, which can take an id with a comma.
fn minions_alone(ids: &[String]) -> Vec<Vec<String>> {
    let (odd, plain): (Vec<_>, Vec<_>) = ids.iter().cloned().partition(|id| id.contains(','));
    let listed = ["(", &format!("L@{}", plain.join(",")), "and", "*", ")"].map(String::from);
    let listed = (!plain.is_empty()).then(|| listed.to_vec());
    listed.into_iter().chain(odd.iter().map(|id| vec![format!("M@{id}")])).collect()
}

fn any_of(parts: &[Vec<String>]) -> Target {
    Target::new(parts.join(&String::from("or")), Matcher::Compound)
}

#[cfg(test)]
mod tests {
    use saltern_core::config::{Config, Role};
    use saltern_value::map;

    use super::*;

    #[test]
    fn each_broadcast_selects_its_targets_and_no_other() {
        let folder = tempfile::tempdir().unwrap();
        let settings = map! { "root_dir" => folder.path().to_str() };
        let config = Config::load(Role::Master, Some(folder.path()), settings).unwrap();
        let registry = Registry::open(&config).unwrap();
        for (minion, ids) in [("a", &["a1", "both"][..]), ("b", &["b1", "both", "c"])] {
            let resource = |id: &str| Resource {
                id: id.into(),
                kind: "ssh".into(),
                manager: minion.into(),
                is_named: true,
            };
            let wanted =
                ids.iter().filter(|id| **id != "c").map(|id| (id.to_string(), resource(id)));
            let claims = ids.iter().map(|id| ("ssh".into(), id.to_string())).collect();
            registry.replace(minion, wanted.collect(), claims, &|_, _| false).unwrap();
        }
        for (function, targets, expected) in [
            ("state.apply", "a b", "['a', 'b']"),
            ("state.apply", "a c", "( L@a,c and * )"),
            ("state.apply", "a1 b1", "T@ssh:a1 or T@ssh:b1"),
            ("state.apply", "a a1 b1", "T@ssh:a1 or ( L@a and * ); T@ssh:b1"),
            ("state.apply", "both a1", "T@ssh:a1; not both"),
            ("file.remove", "a a1", "['a']; not a1"),
        ] {
            let (resources, minions): (Vec<_>, Vec<_>) =
                targets.split(' ').map(String::from).partition(|id| registry.get(id).is_some());
            let resources = Vec::from_iter(resources.iter().filter_map(|id| registry.get(id)));
            let plan = plan(
                &registry,
                &function.into(),
                &minions,
                &Vec::from_iter(resources.iter().map(|it| &**it)),
            );
            let sent = plan.broadcasts.iter().map(|target| match target.kind {
                Matcher::Compound => {
                    Vec::from_iter(target.expression.one_or_many().iter().map(Value::to_string))
                        .join(" ")
                }
                _ => target.expression.to_string(),
            });
            let withheld = plan.withheld.iter().map(|(id, _)| format!("not {id}"));
            assert_eq!(Vec::from_iter(sent.chain(withheld)).join("; "), expected);
        }
    }
}
