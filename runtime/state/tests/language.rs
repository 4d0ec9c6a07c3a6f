//! Runs the cases in `cases/*.yaml`, and compares them with what `record.py` saw stock Salt do.
//!
//! A case has `files`, and may set `apply`, `test` and `failhard`. `error` is text that our message
//! must hold. `ours` marks a departure: it is what we print in place of stock Salt's results.

mod support;

use std::path::Path;

use saltern_state::{Plan, Settings};
use saltern_value::{Map, Value, map};
use support::{Fake, Files};

fn listed(files: &Files, wanted: &str) -> String {
    let plan = files
        .load(wanted)
        .and_then(|high| Plan::compile_as_written(high, &Fake::default(), &Settings::default()));
    let Ok(plan) = plan else { return "listed: error".into() };
    let chunks = plan.listing().into_iter().map(|low| format!(" {}@{}", low["name"], low["order"]));
    format!("listed:{}", chunks.collect::<String>())
}

fn summarize(results: &Map) -> String {
    let mut results: Vec<_> = results.iter().collect();
    results.sort_by_key(|(_, state)| state["__run_num__"].as_int());
    let line = |(tag, state): (&Value, &Value)| {
        let mut comment = state["comment"].to_string();
        if let Some(names) = comment.strip_prefix("One or more requisite failed: ") {
            let mut names: Vec<_> = names.split(", ").collect();
            names.sort_unstable();
            comment = format!("One or more requisite failed: {}", names.join(", "));
        }
        let changed = if state["changes"].is_truthy() { " changed" } else { "" };
        let (tag, comment) = (tag.to_string().replace("_|-", "/"), Value::from(comment));
        format!("{} {tag} {}{changed} {comment:?}\n", state["__run_num__"], state["result"])
    };
    results.into_iter().map(line).collect()
}

/// How the case differs from what is expected of it.
fn check(case: &Value, stock: &str) -> Option<String> {
    let files = Files(case["files"].as_map().expect("a case has files").clone());
    let wanted = case["apply"].as_str().unwrap_or("main");
    let settings = Settings { failhard: case["failhard"].is_truthy(), ..Settings::default() };
    let ours = match files.apply(wanted, &Fake::default(), &settings, case["test"].is_truthy()) {
        Ok(results) => summarize(&results),
        Err(errors) => {
            let text: String = errors.iter().map(|error| format!("{error}\n")).collect();
            if !case["error"].as_str().is_some_and(|expected| text.contains(expected)) {
                return Some(format!("unexpected errors:\n{text}"));
            }
            "error\n".into()
        }
    };
    let (ours, expected) = match case["ours"].as_str() {
        Some(expected) if stock.ends_with(expected) => return Some("is no departure".into()),
        Some(expected) => (ours, expected),
        None => (format!("{}\n{ours}", listed(&files, wanted)), stock),
    };
    (ours != expected).then(|| format!("expected:\n{expected}got:\n{ours}"))
}

#[test]
fn cases_agree_with_stock_salt() {
    let (mut failures, mut count) = (String::new(), 0);
    for entry in Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases").read_dir().unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|extension| extension == "stock") {
            continue;
        }
        let cases = saltern_yaml::load(&std::fs::read_to_string(&path).unwrap()).unwrap();
        let recorded = std::fs::read_to_string(path.with_extension("stock")).unwrap();
        for (name, case) in cases.as_map().unwrap() {
            let stock = recorded.split_once(&format!("# {name}\n")).expect("a recording").1;
            let stock = stock.split("\n# ").next().unwrap();
            failures.extend(check(case, stock).map(|problem| format!("\n{name}: {problem}")));
            count += 1;
        }
    }
    assert!(count > 0 && failures.is_empty(), "{failures}");
}

/// What the host is asked to do for an SLS file.
fn log_of(sls: &str, declared: &[&'static str], dry_run: bool) -> Vec<String> {
    let host = Fake { declared: declared.to_vec(), ..Fake::default() };
    Files(map! { "main.sls" => sls }).apply("main", &host, &Settings::default(), dry_run).unwrap();
    host.log.into_inner().unwrap()
}

fn results_of(files: Map) -> Map {
    Files(files).apply("main", &Fake::default(), &Settings::default(), false).unwrap()
}

#[test]
fn global_arguments_reach_only_the_functions_that_declare_them() {
    let sls = "a: {fake.run: [say: hi, runas: web, umask: '027', check_cmd: exit 0, saltenv: dev, order: 1]}";
    assert_eq!(
        log_of(sls, &[], false),
        [
            "fake.run {'name': 'a', 'say': 'hi'} in dev as web umask 027",
            "cmd.retcode [['exit 0'], {'python_shell': True, 'ignore_retcode': True}] in dev as web umask 027"
        ]
    );
    assert_eq!(
        log_of(sls, &["runas", "umask", "check_cmd", "__sls__", "__env__"], false),
        [
            "fake.run {'name': 'a', 'say': 'hi', 'runas': 'web', 'umask': '027', 'check_cmd': 'exit 0', \
          '__sls__': 'main', '__env__': 'dev'} in dev"
        ]
    );
}

#[test]
fn a_state_can_start_a_dry_run_but_not_end_one() {
    assert_eq!(
        log_of("a: {fake.run: [test: True]}", &[], false),
        ["fake.run {'name': 'a'} in base dry"]
    );
    assert_eq!(
        log_of(
            "a: {fake.run: [test: False, reload_grains: True, say: '__slot__:salt:test.echo(x)']}",
            &[],
            true
        ),
        ["test.echo [['x'], {}] in base", "fake.run {'name': 'a', 'say': 'x'} in base dry"]
    );
}

#[test]
fn a_prereq_probes_its_target_in_a_dry_run() {
    assert_eq!(
        log_of("{a: {fake.run: [changes: True]}, b: {fake.run: [prereq: [a]]}}", &[], false),
        [
            "fake.run {'name': 'a', 'changes': True} in base dry",
            "fake.run {'name': 'b'} in base",
            "fake.run {'name': 'a', 'changes': True} in base"
        ]
    );
}

#[test]
fn reloads_events_and_pauses_go_to_the_host() {
    let sls = "
        a: {fake.run: [reload_modules: True, fire_event: done]}
        b: {fake.run: [reload_modules: True, reload_pillar: True, changes: True]}
        c: {fake.run: [result: False, retry: {interval: 0.5}]}";
    let mut log = log_of(sls, &[], false);
    log.retain(|line| !line.starts_with("fake.run"));
    assert_eq!(
        log,
        ["announce Named(\"done\") of a", "reload Pillar", "reload Modules", "sleep 500ms"]
    );
}

#[test]
fn an_error_from_the_function_fails_only_its_state() {
    let results =
        results_of(map! { "main.sls" => "{a: {fake.run: [raise: broken]}, b: fake.run}" });
    assert_eq!(summarize(&results), "0 fake/a/a/run False 'broken'\n1 fake/b/b/run True 'ran'\n");
}

#[test]
fn parallel_states_overlap_and_still_wait_for_their_requisites() {
    // `a` ends only once `c` has begun, so `b` must not hold up the states after it.
    let sls = "
        a: {fake.run: [parallel: True, meet: 2, changes: True]}
        b: {fake.run: [parallel: True, onchanges: [a], order: 10000]}
        c: {fake.run: [meet: 2]}
        d: {fake.run: [require: [b]]}";
    assert_eq!(
        summarize(&results_of(map! { "main.sls" => sls })),
        "0 fake/a/a/run True changed 'ran'\n1 fake/c/c/run True 'ran'\n\
         2 fake/b/b/run True 'ran'\n3 fake/d/d/run True 'ran'\n"
    );
}

fn state_requiring(module: &str, target: String) -> Value {
    map! { "fake.run" => [map! { "require" => [map! { module => target }] }] }.into()
}

const MANY: usize = 20_000;

#[test]
fn a_long_chain_of_requisites_runs_from_its_far_end() {
    let chain =
        (0..MANY).map(|n| (format!("s{n}"), state_requiring("fake", format!("s{}", n + 1))));
    let mut states: Map = chain.collect();
    states.insert(format!("s{MANY}"), "fake.run");
    let results = results_of(map! { "main.sls" => states.clone() });
    assert_eq!(results["fake_|-s0_|-s0_|-run"]["__run_num__"], Value::from(MANY));

    states.insert(format!("s{MANY}"), state_requiring("fake", "s0".into()));
    let cycle = Files(map! { "main.sls" => states }).apply(
        "main",
        &Fake::default(),
        &Settings::default(),
        false,
    );
    assert_eq!(cycle.unwrap_err()[0].message.matches("require ->").count(), MANY + 1);
}

#[test]
fn many_states_can_require_an_sls_of_many() {
    let base: Map = (0..MANY).map(|n| (format!("b{n}"), "fake.run")).collect();
    let mut main: Map =
        (0..MANY).map(|n| (format!("m{n}"), state_requiring("sls", "base".into()))).collect();
    main.insert("include", ["base"]);
    let results = results_of(map! { "main.sls" => main, "base.sls" => base });
    assert_eq!(results["fake_|-m0_|-m0_|-run"]["__run_num__"], Value::from(MANY));
}

#[test]
fn a_long_chain_of_includes_loads() {
    let file =
        |n: usize| map! { "include" => [format!("f{}", n + 1)], format!("s{n}") => "fake.run" };
    let mut files: Map = (0..MANY).map(|n| (format!("f{n}.sls"), file(n))).collect();
    files.extend(map! { format!("f{MANY}.sls") => (), "main.sls" => "include: [f0]" });
    assert_eq!(results_of(files)["fake_|-s0_|-s0_|-run"]["__run_num__"], Value::from(MANY - 1));
}

#[test]
fn a_state_that_ran_before_its_dry_run_is_ruled_out_ends_once() {
    let files = map! {
        "main.sls" => "include: [a]\nlast: {fake.run: [prereq: [sls: a], require: [skipped]]}",
        "a.sls" => "include: [b]\nown: fake.run",
        "b.sls" => "calm: fake.run\nskipped: {fake.run: [onchanges: [calm]]}",
    };
    let results =
        Files(files).apply("main", &Fake::default(), &Settings::default(), false).unwrap();
    let numbers = results.values().map(|result| result["__run_num__"].as_int().unwrap());
    assert_eq!(Vec::from_iter(numbers), [0, 1, 2, 3]);
}
