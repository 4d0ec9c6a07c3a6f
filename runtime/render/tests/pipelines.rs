//! Pipelines, the places that errors name, and limits.

mod support;

use std::process::Command;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use saltern_core::{Diagnostic, Template};
use saltern_render::{Live, Request};
use saltern_value::Value;
use support::{TestHost, on_job_thread, renderer, request};

fn data(config: &str, sls: &str, others: &[(&str, &str)]) -> Result<Value, Diagnostic> {
    let files = others.iter().copied().chain([("app/init.sls", sls)]);
    renderer(config).data(&request(), None, TestHost::new(files))
}

fn fault(sls: &str, others: &[(&str, &str)]) -> String {
    data("", sls, others).unwrap_err().to_string()
}

#[test]
fn the_first_line_or_the_config_chooses_the_pipeline() {
    let cases = [
        ("", "a: {{ 1 + 1 }}", "{'a': 2}"),
        ("", " \n", "{}"),
        ("", "{% set a = 1 %}", "{}"),
        ("", "#!yaml\na: '{{ 1 }}'", "{'a': '{{ 1 }}'}"),
        ("", "#!/bin/sh\na: {{ 1 }}", "{'a': 1}"),
        ("", "#! jinja | json \n{\"a\": {{ 1 }}}", "{'a': 1}"),
        ("", "\u{feff}#!json\r\n{\"a\": 1}\r\n", "{'a': 1}"),
        ("", "\u{feff}a: |\r\n  {{ 1 }}\r\n  2\r\n", r"{'a': '1\n2\n'}"),
        ("", "#!jinja\n{{ 1 }}", "#!jinja\n1"),
        ("renderer: json_jinja", "[{{ 1 }}]", "[1]"),
    ];
    for (config, sls, expected) in cases {
        assert_eq!(data(config, sls, &[]).unwrap().to_string(), expected, "{sls}");
    }
    let refused = [
        ("", "#!py\n", "the renderer 'py' is not supported"),
        ("", "#!yaml|jinja\na: 1", "only gpg can follow yaml or json in a pipeline"),
        ("renderer_blacklist: [jinja]", "a: 1", "the renderer 'jinja' is not allowed"),
        ("renderer_whitelist: [jinja]", "a: 1", "the renderer 'yaml' is not allowed"),
    ];
    for (config, sls, expected) in refused {
        assert_eq!(data(config, sls, &[]).unwrap_err().message, expected);
    }
}

#[test]
fn a_compiled_template_is_shared_but_not_its_variables_or_its_name() {
    let renderer = renderer("");
    for (text, port, expected) in
        [("{{ port }}", 1, "1"), ("{{ port }}", 2, "2"), ("{{ -port }}", 3, "-3")]
    {
        let template = Template::Text { name: "contents".into(), text: text.into() };
        let request = Request {
            template,
            sls: None,
            context: Live::from_iter([("port", port)]),
            ..request()
        };
        assert_eq!(renderer.text(&request, TestHost::new([])).unwrap(), expected);
    }
}

#[test]
fn an_undefined_name_blames_the_file_that_wrote_it() {
    let sls = "# app\n{% from 'app/map.jinja' import settings %}\na: {{ settings.port }}";
    let used_there = ("app/map.jinja", "{% set settings = {\n  'port': base + 1,\n} %}");
    assert_eq!(
        fault(sls, &[used_there]),
        "Jinja variable 'base' is undefined
  --> salt://app/map.jinja:2
    2 |   'port': base + 1,
  from salt://app/init.sls:2"
    );
    let only_stored_there =
        ("app/map.jinja", "{% set settings = {\n\n  'port': pillar.app.prot,\n} %}");
    assert_eq!(
        fault(sls, &[only_stored_there]),
        "Jinja variable 'dict object' has no attribute 'prot'
  --> salt://app/map.jinja:3
    3 |   'port': pillar.app.prot,
  from salt://app/init.sls:3
hint: did you mean port?"
    );
}

#[test]
fn errors_name_their_line_and_how_it_was_reached() {
    let others = [
        ("syntax.jinja", "a\n{% if %}"),
        ("outer.jinja", "\n\n{% include 'syntax.jinja' %}"),
        (
            "macros.jinja",
            "{% macro half(n) %}\n{{ n / 0 }}{% endmacro %}\n{% macro pair() %}\nb: 1\nc: {{ 'x: y' }}\n{% endmacro %}",
        ),
        ("data.yaml", "{% if false %}\n\n{% endif %}\na: 1\nb: c: {{ 1 }}\n"),
        ("part.sls", "{# one\ntwo #}\nb: c: d"),
    ];
    let cases = [
        (
            "{% import 'outer.jinja' as o with context %}",
            "Jinja syntax error",
            "syntax.jinja:2 outer.jinja:3 app/init.sls:1",
        ),
        (
            "{% from 'macros.jinja' import half %}\n\n{{ half(1) }}",
            "division by zero",
            "macros.jinja:2 app/init.sls:3",
        ),
        ("a\n{%- import 'nope' as n %}", "the template 'nope' was not found", "app/init.sls:2"),
        ("{{ 1\n  | string\n  | uper }}", "no filter is named 'uper'", "app/init.sls:3"),
        (
            "{% filter indent(wide=1) %}\n{{ 1 }}\n{{ 2 }}{% endfilter %}",
            "indent got an unexpected",
            "app/init.sls:1",
        ),
        ("\r\n\r\n{{ salt.no.such() }}", "'no.such' is not available", "app/init.sls:3"),
        (
            "\n{{ salt['test.echo']([\nnope]) }}",
            "Jinja variable 'nope'",
            "app/init.sls:3 app/init.sls:2",
        ),
        ("a: 1\nb: c: d", "invalid YAML", "app/init.sls:2"),
        (
            "{% for i in range(9) %}\nk{{ i }}: 1\n{% endfor %}\nx: 1\ny: z: 2\nw: 1",
            "invalid YAML",
            "app/init.sls:5",
        ),
        (
            "{% for i in range(2) %}\n\nsame: {{ i }}\n{% endfor %}",
            "invalid YAML",
            "app/init.sls:3",
        ),
        ("a: 1\n{% include 'part.sls' %}", "invalid YAML", "part.sls:3 app/init.sls"),
        (
            "{% from 'macros.jinja' import pair %}\n{{ pair() }}",
            "invalid YAML",
            "macros.jinja:5 app/init.sls:2",
        ),
        ("\n{% import_yaml 'data.yaml' as d %}", "invalid YAML", "data.yaml:5 app/init.sls:2"),
        (
            "{% load_yaml as d %}\na: 1\nb: c: d\n{% endload %}",
            "invalid YAML",
            "app/init.sls:3 app/init.sls:1",
        ),
        ("#!jinja|json\n{#\n#}{\n\"a\": {{ 'b' }}}", "invalid JSON", "app/init.sls:4"),
    ];
    for (sls, message, places) in cases {
        let fault = data("", sls, &others).unwrap_err();
        let found: Vec<_> = fault
            .location
            .as_deref()
            .into_iter()
            .chain(&fault.chain)
            .map(ToString::to_string)
            .collect();
        assert!(fault.message.starts_with(message), "{fault}");
        assert_eq!(found.join(" ").replace("salt://", ""), places, "{fault}");
    }
    assert!(
        fault("a: {{ 'b: c' }}", &[])
            .ends_with("1 | a: {{ 'b: c' }}\nhint: the line was rendered as: a: b: c")
    );
}

#[test]
fn a_runaway_template_is_stopped() {
    on_job_thread(|| {
        let twice = |start: &str, step: &str, times: u32| {
            format!(
                "{{% set n = namespace(v={start}) %}}{{% for _ in range({times}) %}}{{% set n.v = {step} %}}{{% endfor %}}{{{{ n.v }}}}"
            )
        };
        let cases = [
            ("{% include 'app/init.sls' %}".to_owned(), "nested too deeply"),
            ("{% import 'app/init.sls' as a %}".into(), "nested too deeply"),
            ("{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}".into(), "nested too deeply"),
            ("{% extends 'app/init.sls' %}".into(), "extends itself"),
            ("{{ 'a' * 10 ** 12 }}".into(), "256 MiB"),
            ("{{ 'a'.center(10 ** 12) }}".into(), "256 MiB"),
            ("{{ '%999999999999s' % 1 }}".into(), "more than 30000"),
            ("{{ [1] * 10 ** 12 }}".into(), "more than 4000000 items"),
            ("{{ 9 ** 9 ** 99 }}".into(), "128 bits"),
            (
                "{% set s = 'a' * 10 ** 7 %}{% for _ in range(99) %}{{ s }}{% endfor %}".into(),
                "256 MiB",
            ),
            (twice("[]", "[n.v]", 50_000), "nested more than 200 deep"),
            (
                twice("'a' * 10 ** 6", "[n.v, n.v]", 99).replace("n.v }}", "n.v | json }}"),
                "too large",
            ),
            (
                "{% set d = {} %}{% do d.update(a=d) %}{{ d.get(d) }}".into(),
                "cannot be a mapping's key",
            ),
            (format!("{{{{ 1{} }}}}", "+1".repeat(100_000)), "more than 5000 parts"),
            (format!("{{{{ {} }}}}", "(".repeat(1000)), "about 70 brackets"),
            (format!("#!json\n{}", "[".repeat(128)), "nest more than 127 deep"),
            ("{{ ('<' * 5 * 10 ** 7) | escape }}".into(), "256 MiB"),
            ("{{ 1 | strftime('%255d' * 10 ** 7) }}".into(), "256 MiB"),
            ("{{ a.b }}".repeat(250_000), "more than 1000000 words and signs"),
            (
                (0..3000)
                    .map(|n| format!("{{% macro m() %}}{{% include name{n} %}}{{% endmacro %}}"))
                    .collect(),
                "grows by more than 16 MiB",
            ),
        ];
        for (sls, message) in cases {
            let fault = data("", &sls, &[]).unwrap_err();
            assert!(fault.message.contains(message), "{sls:.80}: {fault}");
        }
        let long = format!(
            "{{% if 0 %}}{}{{% else %}}a: {{{{ 1{} }}}}{{% endif %}}",
            "{% elif 0 %}".repeat(500),
            "+1".repeat(999)
        );
        assert_eq!(data("", &long, &[]).unwrap().to_string(), "{'a': 1000}");
    });
}

#[test]
fn a_long_text_may_be_built_line_by_line() {
    let sls = "{% set hosts = namespace(text='') %}{% for n in range(10000) %}\
        {% set hosts.text = hosts.text ~ '10.0.0.1 h' ~ n ~ '.a-long-domain.example.com h' ~ n ~ ';' %}\
        {% endfor %}length: {{ hosts.text | length }}";
    assert_eq!(data("", sls, &[]).unwrap().to_string(), "{'length': 467780}");
}

#[test]
fn stateconf_scopes_ids_and_lets_an_including_file_change_settings() {
    let parent = "#!stateconf\ninclude: [.app]\nextend:\n  app::conf: {stateconf.set: [port: 81]}";
    let app = "#!stateconf yaml . jinja\n.conf: {stateconf.set: [port: 80]}\n# --- end of state config ---\n\
               .p{{ conf.port }}: {cmd.run: [require: [stateconf: .conf]]}";
    let (renderer, host) =
        (renderer(""), TestHost::new([("web.sls", parent), ("app/init.sls", app)]));
    let web = Request {
        template: Template::Source("web.sls".into()),
        sls: Some("web".into()),
        ..request()
    };
    assert_eq!(renderer.data(&web, None, host.clone()).unwrap()["include"].to_string(), "['app']");
    let expected = "
        app::conf: {stateconf.set: [port: 80]}
        app::p81: {cmd.run: [name: p81, require: [stateconf: 'app::conf']]}
        app::goal: {stateconf.set: [require: [stateconf: 'app::conf', cmd: 'app::p81']]}";
    assert_eq!(
        renderer.data(&request(), None, host).unwrap(),
        saltern_yaml::load(expected).unwrap()
    );
}

/// A key folder whose agent is stopped afterwards.
struct Keys(tempfile::TempDir);

impl Keys {
    fn run(&self, program: &str, arguments: &[&str]) -> String {
        let output = Command::new(program)
            .arg("--homedir")
            .arg(self.0.path())
            .args(arguments)
            .output()
            .expect("GnuPG is installed");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    fn config(&self) -> String {
        format!("gpg_keydir: {}", self.0.path().display())
    }
}

impl Drop for Keys {
    fn drop(&mut self) {
        self.run("gpgconf", &["--kill", "gpg-agent"]);
    }
}

#[test]
fn gpg_decrypts_or_fails() {
    let (keys, other_keys) =
        (Keys(tempfile::tempdir().unwrap()), Keys(tempfile::tempdir().unwrap()));
    keys.run(
        "gpg",
        &["--batch", "--passphrase", "", "--quick-generate-key", "salt", "future-default"],
    );
    let plain = keys.0.path().join("plain");
    std::fs::write(&plain, "hunter2: a: b\n").unwrap();
    let message =
        keys.run("gpg", &["--batch", "-a", "-r", "salt", "-o", "-", "-e", plain.to_str().unwrap()]);

    let (block, one_line) =
        (message.replace('\n', "\n      "), message.trim().replace('\n', "\\n"));
    let sls = format!("#!yaml|gpg\ndb:\n  - |\n      {block}\n  - '{one_line}'\n  - plain");
    let decrypted = data(&keys.config(), &sls, &[]).unwrap();
    assert_eq!(decrypted.to_string(), "{'db': ['hunter2: a: b', 'hunter2: a: b', 'plain']}");

    let fault = data(&other_keys.config(), &sls, &[]).unwrap_err();
    assert!(fault.message.starts_with("db:0: cannot decrypt: gpg: "), "{fault}");

    for pipeline in ["gpg|yaml", "gpg|jinja|yaml"] {
        let fault =
            data(&keys.config(), &format!("#!{pipeline}\n{message}"), &[]).unwrap_err().to_string();
        assert!(fault.starts_with("invalid YAML") && !fault.contains("hunter2"), "{fault}");
    }

    let from_a_module = Request { sls: None, ..request() };
    let refused = renderer(&keys.config()).data(
        &from_a_module,
        None,
        TestHost::new([("app/init.sls", sls.as_str())]),
    );
    assert_eq!(
        refused.unwrap_err().message,
        "only state and pillar files may use the gpg renderer"
    );
}

/// Words of the probes, so that new filters are tried here too.
fn words_after(mark: &str) -> Vec<String> {
    let probes =
        [include_str!("probes/filters.txt"), include_str!("probes/expressions.txt")].concat();
    let words = probes
        .split(mark)
        .filter_map(|rest| rest.split(|c: char| c != '_' && !c.is_alphanumeric()).next());
    words.map(str::to_owned).collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

proptest! {
    #![proptest_config(Config { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_arguments_make_a_filter_or_method_panic(
        operation in prop_oneof![
            prop::sample::select(words_after("| ")).prop_map(|name| format!("|{name}")),
            prop::sample::select(words_after(".")).prop_map(|name| format!(".{name}")),
        ],
        values in prop::collection::vec(prop::sample::select(&[
            "''", "'é-b c\\n'", "'%é{0:é}'", "'::1/0'", "0", "2", "(-1)", "(2 ** 63)", "(-(2 ** 63))", "1e999", "none", "nope",
            "[]", "[1, 'a']", "[[2], [1]]", "{'a': {}}",
        ][..]), 1..4),
    ) {
        let sls = format!("#!jinja\n{{{{ {}{operation}({}) }}}}", values[0], values[1..].join(", "));
        if let Err(fault) = data("", &sls, &[]) {
            prop_assert!(!fault.message.is_empty() && fault.location.is_some_and(|at| at.line == Some(2)), "{sls}");
        }
    }

    #[test]
    fn no_jumble_of_tags_panics(
        pieces in prop::collection::vec(prop::sample::select(&[
            "{% ", " %}", "{{ ", " }}", "{#", "#}", "é\n", "a ", ",", ":", "(", ")", "'\\/'", "+", "in ", "as ", "-", "if ", "for ",
            "do ", "load_yaml ", "import_yaml ", "profile ", "{% for a in [1] %}", "{% endfor %}", "{% with %}", "{% endwith %}",
            "{% break %}", "{% else %}", "{% macro a() %}", "{% endmacro %}", "{% call a() %}", "{% endcall %}", "{% set a %}",
            "{% endset %}", "{% endload %}",
        ][..]), 1..9),
    ) {
        if let Err(fault) = data("", &pieces.concat(), &[]) {
            prop_assert!(fault.location.is_some());
        }
    }
}
