//! Agreement with what stock Salt gave for the cases in `stock/`, and what is our own.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use saltern_value::{Value, json};
use saltern_yaml::{Flow, MAX_DEPTH, Style, dump, load, load_document, parse_arguments, screen};

fn agrees_with_stock(name: &str, run: impl Fn(&Value) -> String) {
    let cases = std::fs::read_to_string(format!("tests/stock/{name}.jsonl")).unwrap();
    let differences: Vec<_> = (cases.lines().map(|line| json::parse(line).unwrap()))
        .map(|case| (run(&case), case))
        .filter(|(ours, case)| case["stock"] != ours.as_str())
        .map(|(ours, case)| format!("{case}\n  ours: {ours:?}"))
        .collect();
    assert!(cases.lines().count() > 20 && differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn loading_agrees_with_stock() {
    agrees_with_stock("load", |case| match load(&case["text"].to_string()) {
        Ok(value) => format!("{value:?}"),
        Err(_) => "error".into(),
    });
}

#[test]
fn dumping_agrees_with_stock() {
    agrees_with_stock("dump", |case| {
        let options = &case["options"];
        let style = Style {
            flow: match options["default_flow_style"].as_bool() {
                Some(true) => Flow::Flow,
                Some(false) => Flow::Block,
                None => Flow::Auto,
            },
            sort_keys: options["sort_keys"].as_bool().unwrap_or(true),
            width: options["width"].as_int().unwrap_or(80) as usize,
            indent: options["indent"].as_int().unwrap_or(2) as usize,
            allow_unicode: options["allow_unicode"].as_bool().unwrap_or(true),
            explicit_start: options["explicit_start"].is_truthy(),
            explicit_end: options["explicit_end"].is_truthy(),
        };
        dump(&load(&case["text"].to_string()).unwrap(), style)
    });
}

#[test]
fn arguments_agree_with_stock() {
    agrees_with_stock("arguments", |case| {
        let (positional, keywords) =
            parse_arguments(case["words"].one_or_many().iter().map(Value::to_string));
        format!("[{positional:?}, {keywords:?}]")
    });
}

/// Salt refuses each of these.
#[test]
fn valid_yaml_that_salt_refuses_is_read() {
    for (text, expected) in [
        ("separator: =", "{'separator': '='}"),
        ("shift: <<", "{'shift': '<<'}"),
        ("<<: [{a: 1}, {a: 2, b: 3}]", "{'a': 1, 'b': 3}"),
        ("{1: one, true: yes}", "{1: 'one', True: True}"),
    ] {
        assert_eq!(load(text).unwrap().to_string(), expected);
    }
}

/// Salt makes a mapping of the first and a list of the second, and drops the rest.
#[test]
fn a_command_with_a_comment_stays_text() {
    let words = ["echo done: yes # for the log", "- item #2"];
    assert_eq!(parse_arguments(words).0, words.map(Value::from));
}

#[test]
fn job_ids_stay_text_and_marked_mappings_are_keywords() {
    let (positional, keywords) =
        parse_arguments(["20270104105756754261", "{__kwarg__: true, a: 1}"]);
    assert_eq!(format!("{positional:?} {keywords:?}"), "['20270104105756754261'] {'a': 1}");
}

#[test]
fn errors_name_their_cause_and_place() {
    for (text, expected) in [
        ("a: 1\nb: 2\na: 3", "found conflicting ID 'a' (line 3, column 1)"),
        (
            "a: 1\nb\n\nc: 2",
            "could not find expected ':' while scanning a simple key (line 2, column 1)",
        ),
        ("a: b: c", "mapping values are not allowed in this context (line 1, column 5)"),
        ("a:\n\t- b", "a tab, where YAML takes only spaces (line 2, column 1)"),
        ("a: 'b\nc: d\n", "while scanning a quoted scalar (line 1, column 4)"),
        ("a: 1\nbé: \u{1}", "control characters are not allowed (line 2, column 5)"),
        (
            "a: !!python/object:os.system x",
            "under the tag '!!python/object:os.system' (line 1, column 4)",
        ),
        ("a: 1\n---\nb: 2", "expected a single document, but found another (line 2, column 1)"),
        ("a: &loop [*loop]", "needs quotes (line 1, column 11)"),
    ] {
        let error = load(text).unwrap_err().to_string();
        assert!(error.ends_with(expected), "{error}");
    }
}

#[test]
fn top_level_keys_have_lines() {
    let document = load_document("# note\na:\n  b: 1\n\n<<: {c: 1, a: 2}\n7: x\n").unwrap();
    let lines =
        [Value::from("a"), "c".into(), 7.into(), "b".into()].map(|key| document.line_of(&key));
    assert_eq!(lines, [Some(2), Some(5), Some(6), None]);
}

#[test]
fn nesting_is_limited() {
    let nest = |depth, inside: &str| format!("{}{inside}{}", "[".repeat(depth), "]".repeat(depth));
    assert!(load(&nest(MAX_DEPTH, "")).is_ok());
    let through_alias = format!("- &a {}\n- {}", nest(60, ""), nest(60, "*a"));
    for text in [nest(MAX_DEPTH + 1, ""), nest(1_000_000, ""), "- ".repeat(100_000), through_alias]
    {
        assert_eq!(load(&text).unwrap_err().message, "lists and mappings nest more than 100 deep");
    }
}

#[test]
fn alias_expansion_is_limited() {
    let level = |n: usize| format!("- &a{n} [{}]\n", format!("*a{}, ", n - 1).repeat(10));
    let text = format!("- &a0 {}\n{}", "x".repeat(1000), (1..20).map(level).collect::<String>());
    assert_eq!(load(&text).unwrap_err().message, "aliases expand to more than 64 MiB");
}

#[test]
fn what_libyaml_or_a_mapping_would_take_quadratic_time_for_is_refused() {
    let directives = |count| String::from_iter((0..count).map(|n| format!("%TAG !{n}! a\n")));
    assert_eq!(load(&(directives(100) + "--- a %TAG")).unwrap(), "a %TAG");
    let fault = load(&(directives(101) + "--- a")).unwrap_err();
    assert_eq!(fault.message, "the document has more than 100 %TAG directives");
    assert_eq!(load(".nan: 1\n.nan: 2").unwrap_err().message, "found conflicting ID 'nan'");
}

#[test]
fn screening_refuses_only_what_is_costly() {
    let nest = |depth| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
    for text in ["", "a: &a !x [1]\na: &a [2]\nb: *a", &nest(MAX_DEPTH)] {
        assert_eq!(screen(text), Ok(()), "{text}");
    }
    let copies = format!("- &a {}\n- [{}]", "x".repeat(10_000), "*a,".repeat(200));
    for (text, message) in [
        (&*nest(MAX_DEPTH + 1), "lists and mappings nest more than 100 deep"),
        (&copies, "aliases expand to more than 1 MiB"),
        ("&a [*a]", "aliases expand to more than 1 MiB"),
    ] {
        assert_eq!(screen(text).unwrap_err().message, message);
    }
}

fn values() -> impl Strategy<Value = Value> {
    let scalar = prop_oneof![
        any::<i128>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        any::<Option<bool>>().prop_map(Value::from),
        any::<Vec<u8>>().prop_map(Value::Bytes),
        "(?s).{0,20}".prop_map(Value::from),
        "[-+0-9._:exb~ ]{0,5}".prop_map(Value::from),
    ];
    scalar.clone().prop_recursive(3, 20, 4, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::List),
            prop::collection::vec((scalar.clone(), inner), 0..4)
                .prop_map(|entries| Value::Map(entries.into_iter().collect())),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn what_is_dumped_loads_again(value in values()) {
        for flow in [Flow::Auto, Flow::Flow, Flow::Block] {
            prop_assert_eq!(&load(&dump(&value, flow.into())).unwrap(), &value);
        }
    }
}
