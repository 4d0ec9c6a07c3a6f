//! Jinja: its rewrite, and the running of what that gives.

use std::sync::Arc;

use saltern_core::{CallError, Store, Template};
use saltern_render::{Host, Live, LiveArguments, Renderer, Request};
use saltern_value::Map;

const LIBRARY: &str = "{% set a = [1] %}{% macro m(x=1) %}{{ x }}{% endmacro %}\
                       {% block b %}k: v{% endblock %}";

/// Values at the edges of their types, which mutation would rarely write.
const VALUES: &str = "none;true;0;1;-1;2;3;64;2**62;-(2**63);2**63;2**126;-(2**126)*2;0.5;-1e308;\
    1e999;1e999-1e999;nope;'';' ';'a';'é';'ß İ ǅ';'a b-c\\n\\n\\td';'%s%%';'%(a)5.2f';'%c';'%*d';\
    '{:é=+9,}';'{0:^5.1%}';'{a[0]!r:{}}';'a.0';'a:b';',';'(a)|\\\\1';'1.5k';'0x_f';'::1/127';\
    '10.0.0.0/30';'2024-02-30';'<a b=\"c\">&amp';'upper';'in';'é'.encode();[];[[]];[1,'a',none];\
    [2,1.5,1e999-1e999,true];['b','A'];[[1,2],[3]];[{'a':1},{'a':'x'},{}];();(1,'é');{};\
    {'a':{'b':[1]}};{1:2,none:3,(1,):4};range;namespace(a=1);cycler(1);salt;pillar";

struct Files;

impl Host for Files {
    fn load(&self, _: &str, path: &str) -> Result<Option<Arc<str>>, CallError> {
        Ok((path == "lib").then(|| LIBRARY.into()))
    }

    fn call(&self, _: &str, arguments: LiveArguments) -> Result<Live, CallError> {
        Ok(Live::list(arguments.to_arguments()?.positional.iter().map(Live::from)))
    }

    fn has_function(&self, function: &str) -> bool {
        function == "test.arg"
    }

    fn store(&self, _: Store) -> Result<Live, CallError> {
        Ok(Live::from_iter([("id", "web1")]))
    }
}

/// A state file, through the pipeline that it names or else Jinja and YAML.
pub fn jinja(input: &[u8]) {
    // That renderer starts a program.
    if let Some(text) = str::from_utf8(input).ok().filter(|text| !text.contains("gpg")) {
        render(text.into());
    }
}

/// `|filter`, `.method` or an operator, then a NUL or a newline, then a byte to choose each operand.
pub fn filters(input: &[u8]) {
    let mut parts = input.splitn(2, |byte| matches!(byte, b'\0' | b'\n'));
    let operation = String::from_utf8_lossy(parts.next().unwrap_or_default());
    let values = Vec::from_iter(VALUES.split(';'));
    let choices = parts.next().unwrap_or_default().iter().take(5);
    let operands = Vec::from_iter(choices.map(|byte| values[usize::from(*byte) % values.len()]));
    if let Some((first, rest)) = operands.split_first() {
        render(format!("#!jinja\n{{{{ ({first}) {operation}({}) }}}}", rest.join(",")));
    }
}

fn render(text: String) {
    let request = Request {
        template: Template::Text { name: "fuzz".into(), text },
        saltenv: "base".into(),
        sls: Some("fuzz".into()),
        context: Live::null(),
    };
    let renderer = Renderer::new(&Map::new()).expect("the defaults are valid");
    _ = renderer.data(&request, None, Arc::new(Files)).map_err(|fault| fault.to_string());
}
