//! Text that was sent stays a value, and ordinary text gives what Salt's rendering gives.

mod support;

use saltern_render::{Guard, Request};
use saltern_value::{Value, map};
use support::{TestHost, on_job_thread, renderer, request};

/// Each gives `{k: TEXT}`.
const WAYS_TO_WRITE: &[&str] = &[
    "k: {{ text }}",
    "k: '{{ text }}'",
    "k: \"{{ text }}\"",
    "{k: {{ text }}}",
    "k: |-\n  {{ text }}",
    "k: |-\n  {{ text | indent(2) }}",
    "k: >-\n{{ text | indent(2, true) }}",
    "k: {{ text[:2] ~ text[2:] }}",
    "k: {{ text[:2] }}{{ text[2:] }}",
    "k: {{ '%s' % text | reverse | reverse }}",
    "k: {{ text | base64_encode | base64_decode }}",
    "k: {{ salt['test.echo'](text) }}",
    "k: {{ [text[:2], text[2:]] | join('') }}",
    "k: {{ ['', ''] | join(text) }}",
    "{% for k in [text] %}{{ 'k' | json }}: {{ k | json }}{% endfor %}",
    "k: {{ text | json }}",
    "k: {{ text | tojson | safe }}",
    "k: {{ text | yaml }}",
    "k: {{ text | yaml_dquote }}",
    "k: {{ text | yaml_squote }}",
    "{{ {'k': text} }}",
    "{{ {'k': text} | yaml(false) | indent(2) }}",
    "{% macro m(it) %}k: {{ it }}{% endmacro %}{{ m(text) | indent(2) }}",
    "{% macro m() %}k: {{ caller() }}{% endmacro %}{% call m() %}{{ text }}{% endcall %}",
    "{% set it %}{{ text }}{% endset %}{% if it == text %}k: {{ it }}{% endif %}",
    "{% set it %}{{ text }}{% endset %}k: {{ it ~ '' }}",
    "{% filter trim %} k: {{ text }} {% endfilter %}",
    "{% load_yaml as it %}k: {{ text }}{% endload %}k: {{ it.k }}",
    "{% include 'part.sls' %}",
    "{% from 'part.sls' import m %}{{ m(text) }}",
    "#!jinja|json\n{\"k\": \"{{ text }}\"}",
    "#!jinja|jinja|yaml\nk: {{ text }}",
];

const HOSTILE: &[&str] = &[
    "a\nevil: 1",
    "a: b",
    "a', evil: 'b",
    "a\", evil: \"b\\n",
    "a}, {evil: [b",
    "{{ 1 + 1 }} {% raw %}",
    "*alias &anchor !tag # comment",
    "a\n---\n- b\r\u{85}c\u{2028}d\t",
    "k: ",
    "  padded  ",
];

/// With a guard and without.
fn render(template: &str, text: Value) -> [Result<Value, String>; 2] {
    let part = "{% macro m(it) %}k: {{ it }}{% endmacro %}k: {{ text | default('') }}";
    let host = TestHost::new([("app/init.sls", template), ("part.sls", part)]);
    let sent = Value::from(map! { "text" => text });
    let (guard, renderer) = (Guard::new(&sent, &[]), renderer("{}"));
    let request = Request { context: (&sent).into(), ..request() };
    let guarded = renderer.guarded_data(&request, &guard, host.clone());
    [guarded.map(|data| guard.fill(&data)), renderer.data(&request, None, host)]
        .map(|result| result.map_err(|fault| fault.to_string()))
}

#[test]
fn sent_text_is_one_value_however_it_is_written() {
    on_job_thread(|| {
        for template in WAYS_TO_WRITE {
            for text in HOSTILE {
                let [guarded, _] = render(template, (*text).into());
                assert_eq!(guarded, Ok(map! { "k" => *text }.into()), "{template:?} {text:?}");
            }
        }
        for text in HOSTILE {
            let [guarded, _] = render("k: [{{ [text, text] | join(', ') }}]", (*text).into());
            assert_eq!(guarded, Ok(map! { "k" => [*text, *text] }.into()));
        }
        let [_, unguarded] = render(WAYS_TO_WRITE[0], HOSTILE[0].into());
        assert_eq!(unguarded, Ok(map! { "k" => "a", "evil" => 1 }.into()));
    });
}

#[test]
fn ordinary_data_gives_what_it_gives_without_a_guard() {
    let templates = [
        "k: {{ text }}",
        "k: '{{ text }}'",
        "k: |\n  before {{ text }}\n  {{ text | tojson }}\n",
        "k: [{{ text | json }}, 1]",
        "{{ text | string | json }}: 1\n{{ 'b' | yaml_dquote }}: 2",
        "k: [{{ ['a', text | string | length, 'b c'] | join(', ') }}]",
        "k: [\"{{ ['a', text] | map('string') | join('\", \"') }}\"]",
        "k:\n  {{ text | yaml(false) | indent(2) }}",
        "k: 1\n{{ 'more: 2' if text }}\n{{ '' }}",
        "{% for n in [1, 2] %}k{{ n }}: {{ text }}\n{% endfor %}",
    ];
    on_job_thread(move || {
        let data = "[web1, two words, '80', '-1.5', 'yes', '', 80, true, [1, 2], {1: 2}, é/a.b]";
        for text in saltern_yaml::load(data).unwrap().one_or_many() {
            for template in templates {
                let [guarded, unguarded] = render(template, text.clone());
                assert_eq!(guarded, unguarded, "{template:?} {text:?}");
            }
        }
    });
}
