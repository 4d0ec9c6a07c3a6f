//! Work grows no faster than the number of states. It is counted in bytes allocated, not in time.

#[allow(dead_code)]
mod support;

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use saltern_state::{Plan, Settings};
use saltern_value::{Map, Value, map};
use support::{Fake, Files};

thread_local! {
    static ALLOCATED: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: the system's allocator does the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATED.set(ALLOCATED.get() + layout.size());
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's promises are passed on.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// `count` states, each with `{}` in the ID and the arguments replaced by its number.
fn states(count: usize, id: &str, body: &str) -> String {
    (0..count)
        .map(|number| format!("{id}: {{{body}}}\n").replace("{}", &number.to_string()))
        .collect()
}

fn with_base(count: usize, base: &str, main: &str) -> Map {
    map! {
        "base.sls" => states(count, "/d{}/file", base),
        "main.sls" => format!("include: [base]\n{}", states(count, "/d{}", main)),
    }
}

fn apply(files: Map, host: &Fake) -> Map {
    Files(files).apply("main", host, &Settings::default(), false).unwrap()
}

fn result<'a>(results: &'a Map, id: &str) -> &'a Value {
    results.values().find(|result| result["__id__"] == id).unwrap()
}

fn assert_linear(shape: &str, files: impl Fn(usize) -> Map) {
    let [small, large] = [150, 600].map(|count| {
        let (files, before) = (files(count), ALLOCATED.get());
        let results = apply(files, &Fake { declared: vec!["__path_reqs__"], ..Fake::default() });
        assert!(results.len() >= 2 * count);
        ALLOCATED.get() - before
    });
    assert!(large < 5 * small, "{shape}: {small} bytes, and {large} for four times the states");
}

#[test]
fn many_states_may_each_name_many_others() {
    for (base, requisite) in [
        ("changes: true", "require: [sls: base]"),
        ("changes: true", "watch: [fake: /d*/file]"),
        ("changes: true", "require_in: [sls: base]"),
        ("changes: true", "onchanges_in: [fake: /d*/file]"),
        ("result: false", "require: [sls: base]"),
    ] {
        let [base, main] = [base, requisite].map(|argument| format!("fake.run: [{argument}]"));
        assert_linear(requisite, |count| with_base(count, &base, &main));
    }
}

#[test]
fn many_states_may_require_a_list_of_many_includes() {
    assert_linear("includes", |count| {
        let mut files = with_base(count, "", "fake.run: [require: [sls: base]]");
        files.insert("base.sls", "include: [part*]");
        for number in 0..count {
            files.insert(format!("part{number}.sls"), format!("/p{number}: fake.run"));
        }
        files
    });
}

/// Each file includes and requires the next.
fn chain(count: usize, last: &str) -> Map {
    let name = |number| if number == 0 { "main".into() } else { format!("f{number}") };
    let link = |number| {
        let (next, path) = (name(number + 1), format!("/d{number}"));
        let states = format!("{path}: {{fake.run: [require: [sls: {next}]]}}\n{path}/x: plain.run");
        (format!("{}.sls", name(number)), format!("include: [{next}]\n{states}"))
    };
    (0..count).map(link).chain([(format!("{}.sls", name(count)), last.into())]).collect()
}

#[test]
fn includes_may_be_a_long_chain() {
    assert_linear("a chain", |count| chain(count, "end: fake.run"));
    let results =
        apply(chain(3, "end: {fake.run: [result: false, order: last]}"), &Fake::default());
    let comment = "One or more requisite failed: f1./d1, f3.end, f2./d2";
    assert_eq!(result(&results, "/d0")["comment"], comment);
}

#[test]
fn an_in_requisite_with_many_targets_has_its_usual_effects() {
    let watching = "fake.run: [changes: true, watch_in: [sls: base]]";
    for (module, comment) in [("fake", "reacted to run"), ("plain", "ran")] {
        let files = with_base(20, &format!("{module}.run: []"), watching);
        let results = apply(files.clone(), &Fake::default());
        assert_eq!(result(&results, "/d0/file")["comment"], comment);
        assert_eq!(
            result(&results, "/d0/file")["__run_num__"].as_int().map(|n| n >= 20),
            Some(true)
        );

        let high = Files(files).load("main").unwrap();
        let listing =
            Plan::compile(high, &Fake::default(), &Settings::default()).unwrap().listing();
        let keyword = if module == "fake" { "watch" } else { "require" };
        let sources = (0..20).map(|number| map! { "fake" => format!("/d{number}") });
        assert_eq!(listing[39][keyword], Value::from_iter(sources));
    }
}

#[test]
fn a_hundred_failed_requisites_are_named() {
    for (count, end) in [(100, "base./d99/file"), (101, "base./d99/file, and more")] {
        let files =
            with_base(count, "fake.run: [result: false]", "fake.run: [require: [sls: base]]");
        let comment = result(&apply(files, &Fake::default()), "/d0")["comment"].to_string();
        assert!(comment.ends_with(end) && comment.matches("base.").count() == 100, "{comment}");
    }
}

#[test]
fn a_state_is_told_of_the_requisites_that_may_be_on_its_path() {
    let near = ["/", "/a/", "/a/b", "/a//b/./c", "/a/b/c/d", "~/x", "/x/../a/b/y"];
    let far = ["/a/b.d", "/a/bc", "/a/a", "/z"];
    let base = near.iter().chain(&far).map(|name| format!("'{name}': fake.run\n"));
    let files = map! {
        "base.sls" => base.collect::<String>() + "/a/b/other: plain.run",
        "main.sls" => "include: [base]\nown: {fake.run: [name: /a/b/, require: [sls: base]]}",
    };
    let host = Fake { declared: vec!["__path_reqs__"], ..Fake::default() };
    apply(files, &host);
    let call = host.log.lock().unwrap().pop().unwrap();
    let told = call.split("'__id__': '").skip(1).filter_map(|rest| rest.split('\'').next());
    assert_eq!(Vec::from_iter(told), near);
}
