//! YAML, targets, patterns and the words of a command line.

use saltern_core::pyregex::{self, Flags, Regex};
use saltern_engine::target::{Expression, Matcher, Minion};
use saltern_render::Live;
use saltern_value::{Value, glob};
use saltern_yaml::{Flow, Style, dump, load};

/// Whatever is read, and the input as one text, is written so that it reads back the same.
pub fn yaml(input: &[u8]) {
    let Ok(text) = str::from_utf8(input) else { return };
    _ = saltern_yaml::screen(text);
    let flow = [Flow::Auto, Flow::Flow, Flow::Block][text.len() % 3];
    for value in load(text).into_iter().chain([text.into()]) {
        let written = dump(&value, Style { flow, sort_keys: false, ..Style::default() });
        let again = load(&written).unwrap_or_else(|error| panic!("{error} in {written:?}"));
        // Not `==`, by which NaN differs from itself and the order of keys does not count.
        assert_eq!(format!("{again:?}"), format!("{value:?}"), "written as {written:?}");
    }
}

pub fn arguments(input: &[u8]) {
    saltern_yaml::parse_arguments(String::from_utf8_lossy(input).split('\0'));
}

/// A compound target means the same once it is written out again, as it is for a minion.
pub fn target(input: &[u8]) {
    let Ok(text) = str::from_utf8(input) else { return };
    let yaml = |text| load(text).expect("the constant is YAML");
    let nodegroups = yaml("{web: 'web* or N@db', db: [db1, db2], loop: N@loop}");
    let data = Live::from(yaml("{os: Debian, ipv4: [10.0.0.5], a: {b: [1, {c: d}], 'e:f': g}}"));
    let data = &|| Ok(data.clone());
    let minion = Minion {
        id: "web1",
        grains: data,
        pillar: data,
        nodegroups: &nodegroups,
        resource: None,
        parsed: None,
    };
    let parse = |target: Value| Expression::parse(Matcher::Compound, &target, ":", &nodegroups);
    let Ok(first) = parse(text.into()) else { return };
    let words = first.words();
    let again = parse(words.iter().collect()).unwrap_or_else(|why| panic!("{why} in {words:?}"));
    let verdict = |expression: Expression| expression.matches(minion.id, &minion).ok();
    assert_eq!(verdict(again), verdict(first), "written as {words:?}");
}

/// Lines with a pattern, a replacement and a text.
pub fn regex(input: &[u8]) {
    let Ok(input) = str::from_utf8(input) else { return };
    let mut parts = input.splitn(3, '\n');
    let [pattern, replacement, text] = [(); 3].map(|()| parts.next().unwrap_or_default());
    glob::matches(pattern, text);
    if let Ok(regex) = Regex::new(pattern, Flags::NONE) {
        _ = (regex.match_whole(text), regex.sub(replacement, text, 0));
    }
    let literal = Regex::new(&pyregex::escape(replacement), Flags::VERBOSE);
    let found = literal.and_then(|literal| literal.match_start(replacement));
    assert_eq!(found.map(|found| found.map(|found| found.range())), Ok(Some(0..replacement.len())));
}
