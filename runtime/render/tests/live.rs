//! Aliasing, merging and lazy entries, as native functions use them.

use std::alloc::System;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use saltern_core::memory::{Counted, balance};
use saltern_render::{Live, MergeStrategy, under_one_memory_limit};

#[global_allocator]
static ALLOCATOR: Counted<System> = Counted(System);

fn live(yaml: &str) -> Live {
    saltern_yaml::load(yaml).unwrap().into()
}

#[test]
fn merges_follow_their_strategy_and_leave_the_first_alone() {
    let first = "{a: {x: 1, l: [1, 2]}, b: 1}";
    let cases = [
        ("smart", false, "{a: {x: 1, l: [2, 3], y: 2}, b: 1, c: 3}"),
        ("recurse", true, "{a: {x: 1, l: [1, 2, 3], y: 2}, b: 1, c: 3}"),
        ("none", true, "{a: {x: 1, l: [2, 3], y: 2}, b: 1, c: 3}"),
        ("overwrite", true, "{a: {y: 2, l: [2, 3]}, b: 1, c: 3}"),
        ("list", false, "{a: [{x: 1, l: [1, 2]}, {y: 2, l: [2, 3]}], b: 1}"),
    ];
    for (strategy, merge_lists, expected) in cases {
        let (base, over) = (live(first), live("{a: {y: 2, l: [2, 3]}, c: 3}"));
        let merged = base.merged(&over, strategy.parse().unwrap(), merge_lists).unwrap();
        assert_eq!(merged.to_string(), live(expected).to_string(), "{strategy}");
        assert!(base.equals(&live(first)).unwrap());
    }
    assert!("aggregate".parse::<MergeStrategy>().is_err());
}

#[test]
fn a_traversed_value_is_the_original_and_a_deep_copy_is_not() {
    let pillar = live("{a: [{80: {l: []}}]}");
    let copy = pillar.deep_copy().unwrap();
    pillar.traverse("a:80:l", ":").unwrap().push(1);
    assert_eq!(pillar.to_string(), "{'a': [{80: {'l': [1]}}]}");
    assert_eq!(copy.to_string(), "{'a': [{80: {'l': []}}]}");
}

#[test]
fn a_lazy_entry_is_computed_once_and_only_when_read() {
    let (grains, runs) = (Live::map(), Arc::new(AtomicUsize::new(0)));
    let counter = runs.clone();
    grains.insert_lazy("fqdn", move || {
        counter.fetch_add(1, Relaxed);
        "web1.example".into()
    });
    let merged = grains.merged(&live("{id: web1}"), MergeStrategy::Recurse, false).unwrap();
    assert_eq!((merged.keys().len(), runs.load(Relaxed)), (2, 0));
    assert_eq!(merged.get("fqdn").unwrap().as_str(), Some("web1.example"));
    assert_eq!((grains.to_string().as_str(), runs.load(Relaxed)), ("{'fqdn': 'web1.example'}", 1));
}

#[test]
fn a_value_that_holds_itself_is_an_error() {
    let map = Live::map();
    map.insert("self", &map);
    assert!(map.to_value().unwrap_err().message.contains("holds itself"));
    assert!(map.deep_copy().is_err());
    assert!(map.update(&map, false).is_err());
}

#[test]
fn a_copy_on_demand_keeps_its_order_and_its_changes_to_itself() {
    let text = "{a: {x: 1}, b: {l: [1], m: {y: 2}}, c: 3}";
    let original = live(text);
    let copy = original.copy_on_demand();
    let at = |value: &Live, key| value.traverse(key, ":").unwrap();
    at(&copy, "b:m").insert("y", 5);
    let snapshot = at(&copy, "b").deep_copy().unwrap();
    at(&copy, "b:l").push(2);
    let second = copy.copy_on_demand();
    second.remove("a");
    assert_eq!(copy.to_string(), live("{a: {x: 1}, b: {l: [1, 2], m: {y: 5}}, c: 3}").to_string());
    assert_eq!(second.to_string(), live("{b: {l: [1, 2], m: {y: 5}}, c: 3}").to_string());
    assert_eq!(snapshot.to_string(), live("{l: [1], m: {y: 5}}").to_string());
    assert_eq!(original.to_string(), live(text).to_string());
}

#[test]
fn reading_one_key_of_a_copy_on_demand_copies_nothing_else() {
    let hosts = (0..2000).map(|number| (format!("h{number}"), live("{ports: [80]}")));
    let pillar = Live::from_iter([("hosts", Live::from_iter(hosts))]);
    let before = balance();
    let copy = pillar.copy_on_demand();
    assert_eq!(copy.traverse("hosts:h7:ports", ":").unwrap().to_string(), "[80]");
    assert!(copy.get("hosts").unwrap().is_truthy());
    let taken = balance() - before;
    assert!((1..4000).contains(&taken), "{taken} bytes");
}

#[test]
fn a_render_that_is_out_of_memory_spoils_nothing_for_later_ones() {
    let original = live("{ports: [80]}");
    let (pillar, options) = (original.copy_on_demand(), Live::map());
    options.insert_lazy("pillar", move || original.to_value().unwrap_or_default());
    under_one_memory_limit(|| {
        let _hoard = std::hint::black_box(Vec::<u8>::with_capacity(800 << 20));
        assert!(pillar.to_value().is_err());
        _ = (pillar.get("ports"), options.get("pillar"));
    });
    assert_eq!(pillar.to_string(), "{'ports': [80]}");
    assert_eq!(options.to_string(), "{'pillar': {'ports': [80]}}");
}
