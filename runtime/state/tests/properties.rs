//! What holds for any input.

mod support;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use saltern_state::Settings;
use saltern_value::{Map, Value, map};
use support::{Fake, Files};

const WORDS: &[&str] = &[
    "a",
    "b",
    "*",
    "main",
    "lib",
    ".lib",
    "fake",
    "sls",
    "id",
    "fun",
    "run",
    "fake.run",
    "name",
    "names",
    "order",
    "last",
    "require",
    "watch_in",
    "prereq",
    "prereq_in",
    "use",
    "use_in",
    "listen",
    "listen_in",
    "onfail_all",
    "onlyif",
    "creates",
    "retry",
    "umask",
    "changes",
    "__slot__:salt:test.echo(]",
    "",
];

fn anything() -> impl Strategy<Value = Value> {
    let scalar = prop_oneof![
        6 => select(WORDS).prop_map(Value::from),
        1 => select(vec![Value::Null, true.into(), (-1).into(), i64::MIN.into(), 0.5.into()]),
    ];
    scalar.prop_recursive(3, 12, 3, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::List),
            prop::collection::vec((select(WORDS), inner), 0..2)
                .prop_map(|entries| Map::from_iter(entries).into()),
        ]
    })
}

fn state() -> impl Strategy<Value = Map> {
    let argument = (select(WORDS), anything()).prop_map(|(key, value)| map! { key => value });
    prop::collection::vec(argument, 0..3).prop_map(|arguments| map! { "fake.run" => arguments })
}

fn apply(files: Map) -> Result<Map, saltern_state::Errors> {
    Files(files).apply("main", &Fake::default(), &Settings::default(), false)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn odd_arguments_give_located_errors_or_a_result_for_each_state(a in state(), b in state(), extension in state()) {
        let main = map! { "include" => ["lib"], "a" => a, "extend" => map! { "b" => extension } };
        match apply(map! { "main.sls" => main, "lib.sls" => map! { "b" => b } }) {
            Ok(results) => for id in ["a", "b"] {
                prop_assert!(results.values().any(|result| result["__id__"] == id));
            },
            Err(errors) => prop_assert!(errors.iter().all(|error| error.location.is_some())),
        }
    }

    #[test]
    fn states_run_after_what_they_require_unless_there_is_a_cycle(
        edges in prop::collection::vec((0..8_usize, 0..8_usize), 0..8),
        orders in prop::array::uniform8(-3..3_i64),
    ) {
        let states = (0..8).map(|state| {
            let targets = edges.iter().filter(|edge| edge.0 == state).map(|edge| format!("s{}", edge.1));
            let arguments = [map! { "order" => orders[state] }, map! { "require" => Value::from_iter(targets) }];
            (format!("s{state}"), map! { "fake.run" => arguments })
        });
        match apply(map! { "main.sls" => Map::from_iter(states) }) {
            Ok(results) => for (state, target) in edges {
                let number = |n| results[format!("fake_|-s{n}_|-s{n}_|-run").as_str()]["__run_num__"].as_int();
                prop_assert!(number(target) < number(state));
            },
            Err(errors) => {
                let chain = errors[0].message.split("fake: s").skip(1);
                let chain: Vec<usize> = chain.map(|rest| rest[..1].parse().unwrap()).collect();
                prop_assert!(chain.len() > 1 && chain.first() == chain.last());
                prop_assert!(chain.windows(2).all(|step| edges.contains(&(step[0], step[1]))));
            }
        }
    }
}
