//! The states of an SLS file, and the reactions of a reactor's.

use std::collections::HashSet;

use saltern_core::{Function, ModuleKind};
use saltern_engine::reactor::Kind;
use saltern_render::Sketch;
use saltern_value::{Map, Value};

use crate::Check;
use crate::catalog::{Side, Source, TRY_IT};
use crate::outline::{Node, is_computed};
use crate::probe::UNSUPPORTED;
use crate::report::{Level, words};
use crate::templates::{Need, Needs, Usage};

/// Their sources are Jinja unless `template` says otherwise.
const TEMPLATED_BY_DEFAULT: [&str; 3] = ["file.append", "file.prepend", "file.blockreplace"];

/// One function's part of what stands under an ID.
pub struct Declaration<'a> {
    id: &'a Node,
    /// Its entries are the arguments.
    body: &'a Node,
    function: String,
    line: usize,
}

fn is_name(text: &str) -> bool {
    let is_part = |it: char| it.is_ascii_alphanumeric() || ['_', '.', Sketch::GAP].contains(&it);
    !text.is_empty() && text.chars().all(is_part)
}

/// For a text that is mostly data, as an example of pillar in a formula's tests is, the error is the
/// line of the first entry that looks like a state all the same.
pub fn declarations(outline: &Node) -> Result<Vec<Declaration<'_>>, usize> {
    let (mut found, mut others) = (Vec::new(), 0);
    let ids = outline.children.iter().flat_map(|id| match id.name() {
        "include" | "exclude" | "" => &[],
        "extend" => &id.children[..],
        _ => std::slice::from_ref(id),
    });
    for id in ids.filter(|id| !id.name().starts_with("__")) {
        let before = found.len();
        let mut add = |body, function: &str, line| {
            if is_name(function) && (function.contains('.') || is_computed(function)) {
                found.push(Declaration { id, body, function: function.into(), line });
            }
        };
        id.text().into_iter().for_each(|short| add(id, short, id.line));
        for body in id.children.iter().filter(|it| it.key.is_some()) {
            let is_list = body.children.iter().all(|it| it.is_item || it.is_gap());
            let is_bare = body.text().is_some_and(is_computed) || !body.value.is_truthy();
            if !is_list || !is_bare {
                others += 1;
            } else if body.name().contains('.') {
                add(body, body.name(), body.line);
            } else if !body.children.is_empty() {
                // Each branch may name a function. A long list with no arguments is data.
                let words = HashSet::<_>::from_iter(body.words().map(|(_, word)| word));
                let is_data = (words.len() > 2 && body.entries().next().is_none())
                    || words.iter().any(|word| word.contains('.'));
                others += usize::from(is_data);
                for (item, word) in body.words().filter(|_| !is_data) {
                    add(body, &format!("{}.{word}", body.name()), item.line);
                }
            }
        }
        let is_alias = id.text().is_some_and(|text| text.starts_with('*'));
        others += usize::from(found.len() == before && id.children.is_empty() && !is_alias);
    }
    match found.first() {
        Some(first) if others >= found.len() => Err(first.line),
        _ => Ok(found),
    }
}

/// An orchestration is told by its `salt` states, and a reaction by its kind.
pub fn side_of(declarations: &[Declaration]) -> Side {
    match declarations {
        [] => Side::Either,
        all if all.iter().any(|it| it.reaction().is_some()) => Side::Either,
        all if all.iter().any(|it| it.function.starts_with("salt.")) => Side::Master,
        _ => Side::Minion,
    }
}

impl Declaration<'_> {
    fn reaction(&self) -> Option<(Kind, &str)> {
        Kind::of(&self.function).filter(|(_, function)| function.contains('.'))
    }

    /// The entries of its `names` that have arguments of their own.
    fn named_parts(&self) -> impl Iterator<Item = &Node> {
        self.body.entry("names").into_iter().flat_map(Node::entries)
    }

    /// Its `name`, or else its ID, with the line.
    fn name(&self) -> (&str, usize) {
        match self.body.entry("name") {
            Some(name) => (name.text().unwrap_or_default(), name.line),
            None => (self.id.name(), self.id.line),
        }
    }
}

impl Check {
    pub(crate) fn states(
        &mut self,
        declarations: &[Declaration],
        source: &Source,
        needs: &mut Needs,
    ) {
        for state in declarations {
            if let Some((kind, function)) = state.reaction() {
                self.reaction(kind, function, source, state.line);
                continue;
            }
            let function = self.function(ModuleKind::State, &state.function, source, state.line);
            self.named_functions(state, source);
            for part in [state.body].into_iter().chain(state.named_parts()) {
                if let Some(function) = &function {
                    self.arguments(state, part, function, source);
                }
                self.named_serializer(state, part, source);
                self.named_templates(state, part, source, needs);
            }
        }
    }

    fn reaction(&mut self, kind: Kind, function: &str, source: &Source, line: usize) {
        let on_minion = Source { side: Side::Minion, ..source.clone() };
        match kind {
            Kind::Local | Kind::Caller => {
                drop(self.function(ModuleKind::Execution, function, &on_minion, line))
            }
            Kind::Runner => drop(self.function(ModuleKind::Runner, function, source, line)),
            Kind::Wheel => self.wheel_function(function, &source.place.at(line)),
        }
    }

    /// Here and below, `part` is the state's body or one of its named parts.
    fn arguments(
        &mut self,
        state: &Declaration,
        part: &Node,
        function: &Function,
        source: &Source,
    ) {
        let name = &state.function;
        for line in part.children.iter().filter(|it| it.is_gap()).map(|it| it.line).take(1) {
            self.report.unjudged(
                &source.place.at(line),
                format!("arguments of {name} are computed"),
                TRY_IT,
            );
        }
        let mut taken = Map::new();
        for argument in part.entries() {
            let (key, is_known) = (argument.name(), !argument.has_gaps());
            if is_computed(key) || ["name", "names", "state", "fun"].contains(&key) {
                continue;
            }
            let value = if is_known { argument.to_value() } else { Value::from(true) };
            let refusal = if saltern_state::is_refused(key, function) {
                value.is_truthy().then(|| format!("the argument '{key}' is not supported"))
            } else if saltern_state::is_passed(key, function)
                && (is_known || !function.declares(key))
            {
                let refusal =
                    self.probe.refusal(ModuleKind::State, name, function, key, value.clone());
                taken.extend((is_known && refusal.is_none()).then(|| (key.into(), value)));
                refusal
            } else {
                None
            };
            let Some(refusal) = refusal else { continue };
            // An argument that is not supported may still be given, as long as it is off.
            let (level, fix) = match !is_known && refusal.contains(UNSUPPORTED) {
                true => (Level::Warning, "remove the argument, unless it is always empty or false"),
                false => (Level::Error, "correct the argument, or remove it"),
            };
            self.report.add(
                level,
                &source.place.at(argument.line),
                format!("{name}: {refusal}"),
                fix,
            );
        }
        // Its renderer is judged with its template.
        taken.remove("template");
        if let Some(refusal) = self.probe.joint_refusal(name, function, taken) {
            self.report.error(
                &source.place.at(state.line),
                format!("{name}: {refusal}"),
                "do without that",
            );
        }
    }

    /// The functions that its arguments have it call.
    fn named_functions(&mut self, state: &Declaration, source: &Source) {
        let (name, line) = state.name();
        let on_minion = Source { side: Side::Minion, ..source.clone() };
        let mut calls = Vec::new();
        match state.function.as_str() {
            "salt.function" => drop(self.function(ModuleKind::Execution, name, &on_minion, line)),
            "salt.runner" => drop(self.function(ModuleKind::Runner, name, source, line)),
            "salt.wheel" => self.wheel_function(name, &source.place.at(line)),
            function if function.starts_with("module.") => {
                let keys = state.body.entries().filter(|it| it.name().contains('.'));
                calls.extend(
                    keys.map(|it| (it.name().split(':').next().unwrap_or_default(), it.line)),
                );
                if calls.is_empty() && is_name(name) && (name.contains('.') || is_computed(name)) {
                    calls.push((name, line));
                }
            }
            _ => {}
        }
        let guards = state.body.entries().filter(|it| ["onlyif", "unless"].contains(&it.name()));
        let guards = guards.flat_map(Node::entries).filter(|it| it.name() == "fun");
        calls.extend(guards.filter_map(|it| Some((it.text()?, it.line))));
        calls.extend(state.body.all().into_iter().filter_map(|node| {
            Some((node.text()?.strip_prefix("__slot__:salt:")?.split_once('(')?.0, node.line))
        }));
        for (function, line) in calls {
            self.function(ModuleKind::Execution, function, source, line);
        }
    }

    fn named_serializer(&mut self, state: &Declaration, part: &Node, source: &Source) {
        let is_named = |it: &&Node| ["serializer", "formatter"].contains(&it.name());
        for entry in part.entries().filter(is_named).filter(|_| state.function == "file.serialize")
        {
            let name = entry.text().filter(|name| !is_computed(name));
            if let Some(refusal) = name.and_then(|name| self.probe.serializer_refusal(name)) {
                let problem = format!("file.serialize: {refusal}");
                self.report.error(&source.place.at(entry.line), problem, "use another");
            }
        }
    }

    fn named_templates(
        &mut self,
        state: &Declaration,
        part: &Node,
        source: &Source,
        needs: &mut Needs,
    ) {
        let argument = |key| part.entry(key).or_else(|| state.body.entry(key));
        let (renderer, line) = match argument("template") {
            Some(template) => (template.text().unwrap_or_default(), template.line),
            None if TEMPLATED_BY_DEFAULT.contains(&&*state.function) => ("jinja", state.line),
            None => return,
        };
        // Other states have a `template` that is no renderer, such as that of a database.
        let is_renderer = state.function.starts_with("file.")
            || argument("source").is_some()
            || state.name().0.starts_with("salt://");
        if renderer.is_empty() || !is_renderer {
            return;
        }
        if !is_computed(renderer)
            && let Err(fault) =
                self.catalog.master.renderer().and_then(|it| it.pipeline("", Some(renderer)))
        {
            let problem = words(&fault);
            let problem = problem.lines().next().unwrap_or_default();
            return self.report.error(
                &source.place.at(line),
                problem,
                "rewrite the template in Jinja",
            );
        }
        let usage = if renderer == "py" { Usage::Python } else { Usage::Jinja };
        let mut add = |text: &str, line, hints: &[String]| {
            let path =
                text.strip_prefix("salt://").or(text.starts_with(Sketch::GAP).then_some(text));
            needs.templates.extend(path.map(|path| Need {
                path: path.into(),
                line,
                usage,
                hints: hints.into(),
            }));
        };
        let is_source = |it: &&Node| ["source", "sources"].contains(&it.name());
        let owner = if part.entries().any(|it| is_source(&it)) { part } else { state.body };
        let mut sources = owner.entries().filter(is_source).peekable();
        if sources.peek().is_none() && !state.function.starts_with("file.") {
            add(state.name().0, state.name().1, &[]);
        }
        for node in sources.flat_map(Node::all) {
            node.text().into_iter().for_each(|text| add(text, node.line, &node.hints));
        }
    }
}
