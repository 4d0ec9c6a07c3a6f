//! What can be told of a template without running it: what it names, and the shape of its output.

use minijinja::machinery::ast::{self, BinOpKind, CallArg, Expr, Stmt};
use minijinja::machinery::parse;
use saltern_core::{Diagnostic, Location};

use super::{Document, Jinja, blame, tags};
use crate::library::{self, Kind};

/// The filters that take the name of a filter or a test, with its place among their arguments.
const NAMING: [(&str, Kind, usize); 5] = [
    ("map", Kind::Filter, 0),
    ("select", Kind::Test, 0),
    ("reject", Kind::Test, 0),
    ("selectattr", Kind::Test, 1),
    ("rejectattr", Kind::Test, 1),
];

/// In a name or a sketch, [`Sketch::GAP`] stands for what is computed.
#[derive(Default)]
pub struct Survey {
    /// Unknown filters and tests.
    pub faults: Vec<Diagnostic>,
    pub functions: Vec<FunctionUse>,
    /// The functions whose existence it tests.
    pub tested: Vec<String>,
    pub imports: Vec<Import>,
    pub output: Sketch,
    /// What each macro writes.
    pub macros: Vec<Sketch>,
}

pub struct FunctionUse {
    pub name: String,
    pub line: usize,
    /// Each with whether its value is a constant that is false.
    pub keywords: Vec<(String, bool)>,
}

pub struct Import {
    pub name: String,
    pub line: usize,
    pub may_be_missing: bool,
}

/// The lines that a template may write: every branch, and each loop once.
#[derive(Default)]
pub struct Sketch {
    /// Each with the template's line that it starts on.
    pub lines: Vec<(usize, String)>,
    /// The texts within the expressions that became gaps, by the index of their line.
    pub hints: Vec<(usize, String)>,
}

impl Sketch {
    pub const GAP: char = '\u{e000}';

    pub fn of_text(text: &str) -> Self {
        let mut sketch = Self::default();
        sketch.write(1, text.trim_start_matches('\u{feff}'));
        sketch
    }

    fn write(&mut self, line: usize, text: &str) {
        // An expression that strips the line break before it writes one of its own.
        if let Some((number, written)) = self.lines.last()
            && text.starts_with(Self::GAP)
            && *number < line
            && !written.trim().is_empty()
        {
            self.lines.push((line, " ".repeat(written.len() - written.trim_start().len())));
        }
        for (index, piece) in text.split('\n').enumerate() {
            match self.lines.last_mut().filter(|_| index == 0) {
                Some((number, written)) => {
                    *number = if written.trim().is_empty() { line } else { *number };
                    *written += piece;
                }
                None => self.lines.push((line + index, piece.into())),
            }
        }
    }

    fn append(&mut self, other: Self) {
        let mut lines = other.lines.into_iter();
        lines.next().inspect(|(number, text)| self.write(*number, text));
        let first = self.lines.len().saturating_sub(1);
        self.hints.extend(other.hints.into_iter().map(|(index, text)| (first + index, text)));
        self.lines.extend(lines);
    }

    fn gap(&mut self, line: usize, hints: impl IntoIterator<Item = String>) {
        self.write(line, &Self::GAP.to_string());
        self.hints.extend(hints.into_iter().map(|text| (self.lines.len() - 1, text)));
    }

    /// Alternatives within a line are a gap. Others follow each other, each on a line of its own.
    fn choose(&mut self, line: usize, branches: Vec<Self>) {
        let start = self.lines.last().map(|(_, text)| text.clone()).unwrap_or_default();
        let mut branches = Vec::from_iter(branches.into_iter().filter(|it| !it.lines.is_empty()));
        if !start.trim().is_empty() && branches.iter().all(|it| it.lines.len() == 1) {
            if !branches.is_empty() {
                self.gap(line, branches.into_iter().flat_map(|it| it.lines).map(|it| it.1));
            }
            return;
        }
        for (index, branch) in branches.drain(..).enumerate() {
            if index > 0 && !branch.lines[0].1.is_empty() {
                self.lines.push((branch.lines[0].0, start.clone()));
            }
            self.append(branch);
        }
    }
}

impl Jinja {
    /// Fails if the template cannot be compiled.
    pub fn survey(&self, document: Document) -> Result<Survey, Diagnostic> {
        let text = document.text.replace("\r\n", "\n").replace('\r', "\n");
        if self.syntax.leaves_alone(&text) {
            return Ok(Survey { output: Sketch::of_text(&text), ..Survey::default() });
        }
        let id = self.sources.add(document);
        let diagnose = |error| blame::diagnose(&error, &self.sources, id);
        self.environment.get_template(&id.to_string()).map_err(diagnose)?;
        let standard = tags::standardize(id, &text, &self.syntax.lexer).map_err(diagnose)?;
        let tree = parse(&standard.text, "", self.syntax.lexer.clone()).map_err(diagnose)?;
        let mut walk = Walk::default();
        walk.survey.output = walk.sketch(std::slice::from_ref(&tree));
        for (kind, name, line) in walk.unknown {
            let fault = diagnose(library::unknown(kind, &name));
            walk.survey.faults.push(fault.at(Location { line: Some(line), ..Location::file("") }));
        }
        if walk.hides_salt {
            walk.survey.functions.clear();
        }
        Ok(walk.survey)
    }
}

#[derive(Default)]
struct Walk {
    survey: Survey,
    unknown: Vec<(Kind, String, usize)>,
    /// The text constants met since the last tag began.
    texts: Vec<String>,
    /// The template has a variable of its own named `salt`.
    hides_salt: bool,
}

fn line_of(expression: &Expr) -> usize {
    expression.span().start_line.into()
}

fn is_salt(expression: &Expr) -> bool {
    matches!(expression, Expr::Var(variable) if variable.id == "salt")
}

/// The text of an expression, with gaps for what is not constant.
fn spelling(expression: &Expr) -> String {
    match expression {
        Expr::Const(constant) if let Some(text) = constant.value.as_str() => text.into(),
        Expr::BinOp(binary) if matches!(binary.op, BinOpKind::Concat | BinOpKind::Add) => {
            spelling(&binary.left) + &spelling(&binary.right)
        }
        _ => Sketch::GAP.into(),
    }
}

/// The owner and the member of `a.b` or `a['b']`.
fn member<'e, 's>(expression: &'e Expr<'s>) -> Option<(&'e Expr<'s>, String)> {
    match expression {
        Expr::GetAttr(access) => Some((&access.expr, access.name.into())),
        Expr::GetItem(access) => Some((&access.expr, spelling(&access.subscript_expr))),
        _ => None,
    }
}

/// The function that `salt['a.b']` or `salt.a.b` names.
fn function_name(expression: &Expr) -> Option<String> {
    let (owner, name) = member(expression)?;
    if is_salt(owner) {
        return name.contains(['.', Sketch::GAP]).then_some(name);
    }
    let (_, module) =
        member(owner).filter(|(root, module)| is_salt(root) && !module.contains('.'))?;
    Some(format!("{module}.{name}"))
}

impl Walk {
    fn sketch(&mut self, body: &[Stmt]) -> Sketch {
        let mut sketch = Sketch::default();
        body.iter().for_each(|statement| self.statement(statement, &mut sketch));
        sketch
    }

    fn statement(&mut self, statement: &Stmt, out: &mut Sketch) {
        self.texts.clear();
        match statement {
            Stmt::Template(template) => out.append(self.sketch(&template.children)),
            Stmt::EmitRaw(text) => out.write(text.span().start_line.into(), text.raw),
            Stmt::EmitExpr(output) => {
                self.expression(&output.expr);
                out.gap(output.span().start_line.into(), self.texts.drain(..));
            }
            Stmt::Set(set) => {
                self.hides_salt |= is_salt(&set.target);
                self.expression(&set.expr);
            }
            Stmt::SetBlock(set) => {
                self.expressions(&set.filter);
                self.sketch(&set.body);
            }
            Stmt::FilterBlock(block) => {
                self.expression(&block.filter);
                self.sketch(&block.body);
                out.gap(block.span().start_line.into(), []);
            }
            Stmt::IfCond(first) => {
                let (mut choice, mut branches): (&ast::IfCond, _) = (first, Vec::new());
                loop {
                    self.expression(&choice.expr);
                    branches.push(self.sketch(&choice.true_body));
                    let [Stmt::IfCond(next)] = choice.false_body.as_slice() else { break };
                    choice = next;
                }
                branches.push(self.sketch(&choice.false_body));
                out.choose(first.span().start_line.into(), branches);
            }
            Stmt::ForLoop(repeat) => {
                self.expression(&repeat.iter);
                self.expressions(&repeat.filter_expr);
                let branches = vec![self.sketch(&repeat.body), self.sketch(&repeat.else_body)];
                out.choose(repeat.span().start_line.into(), branches);
            }
            Stmt::WithBlock(with) => {
                self.expressions(with.assignments.iter().map(|(_, value)| value));
                out.append(self.sketch(&with.body));
            }
            Stmt::AutoEscape(block) => out.append(self.sketch(&block.body)),
            Stmt::Block(block) => out.append(self.sketch(&block.body)),
            Stmt::Extends(extends) => self.import(&extends.name, false),
            Stmt::Include(include) => {
                self.import(&include.name, include.ignore_missing);
                out.gap(include.span().start_line.into(), []);
            }
            Stmt::Import(import) => {
                self.hides_salt |= is_salt(&import.name);
                self.import(&import.expr, false);
            }
            Stmt::FromImport(import) => {
                let mut names =
                    import.names.iter().map(|(name, alias)| alias.as_ref().unwrap_or(name));
                self.hides_salt |= names.any(is_salt);
                self.import(&import.expr, false);
            }
            Stmt::Macro(definition) => self.define(definition),
            Stmt::CallBlock(block) => {
                self.call(&block.call);
                self.define(&block.macro_decl);
                out.gap(block.span().start_line.into(), []);
            }
            Stmt::Do(_) | Stmt::Break(_) | Stmt::Continue(_) => {}
        }
    }

    fn define(&mut self, definition: &ast::Macro) {
        self.expressions(&definition.defaults);
        let sketch = self.sketch(&definition.body);
        self.survey.macros.push(sketch);
    }

    fn import(&mut self, name: &Expr, may_be_missing: bool) {
        if let Expr::List(choices) = name {
            return choices.items.iter().for_each(|choice| self.import(choice, true));
        }
        self.expression(name);
        let (name, line) = (spelling(name), line_of(name));
        self.survey.imports.push(Import { name, line, may_be_missing });
    }

    fn expressions<'e, 's: 'e>(&mut self, all: impl IntoIterator<Item = &'e Expr<'s>>) {
        all.into_iter().for_each(|expression| self.expression(expression));
    }

    fn expression(&mut self, expression: &Expr) {
        match expression {
            Expr::Var(_) => {}
            Expr::Const(constant) => self.texts.extend(constant.value.as_str().map(String::from)),
            Expr::List(list) => self.expressions(&list.items),
            Expr::Tuple(tuple) => self.expressions(&tuple.items),
            Expr::Map(map) => self.expressions(map.keys.iter().chain(&map.values)),
            Expr::GetAttr(_) | Expr::GetItem(_) => self.access(expression, &[]),
            Expr::Slice(slice) => {
                self.expression(&slice.expr);
                self.expressions([&slice.start, &slice.stop, &slice.step].into_iter().flatten());
            }
            Expr::UnaryOp(unary) => self.expression(&unary.expr),
            Expr::BinOp(binary) => {
                if is_salt(&binary.right) {
                    self.survey.tested.push(spelling(&binary.left));
                }
                self.expressions([&binary.left, &binary.right]);
            }
            Expr::Compare(chain) => {
                if chain.ops.iter().any(|link| is_salt(&link.expr)) {
                    self.survey.tested.push(spelling(&chain.expr));
                }
                self.expression(&chain.expr);
                self.expressions(chain.ops.iter().map(|link| &link.expr));
            }
            Expr::IfExpr(choice) => {
                self.expressions([&choice.test_expr, &choice.true_expr]);
                self.expressions(&choice.false_expr);
            }
            Expr::Filter(filter) => {
                let line = filter.span().start_line.into();
                self.builtin(Kind::Filter, filter.name, line);
                if ["default", "d"].contains(&filter.name) {
                    self.survey.tested.extend(filter.expr.as_ref().and_then(function_name));
                }
                if let Some((_, kind, place)) = NAMING.iter().find(|it| it.0 == filter.name)
                    && let Some(CallArg::Pos(name @ Expr::Const(_))) = filter.args.get(*place)
                {
                    self.builtin(*kind, &spelling(name), line);
                }
                self.expressions(&filter.expr);
                self.arguments(&filter.args);
            }
            Expr::Test(test) => {
                self.builtin(Kind::Test, test.name, test.span().start_line.into());
                self.survey.tested.extend(function_name(&test.expr));
                self.expression(&test.expr);
                self.arguments(&test.args);
            }
            Expr::Call(call) => self.call(call),
        }
    }

    fn builtin(&mut self, kind: Kind, name: &str, line: usize) {
        if library::number_of(kind, name).is_none() {
            self.unknown.push((kind, name.into(), line));
        }
    }

    fn call(&mut self, call: &ast::Call) {
        match &call.expr {
            Expr::GetAttr(_) | Expr::GetItem(_) => self.access(&call.expr, &call.args),
            other => self.expression(other),
        }
        self.arguments(&call.args);
    }

    /// `arguments` are those that the member is called with.
    fn access(&mut self, expression: &Expr, arguments: &[CallArg]) {
        if let Some(name) = function_name(expression) {
            let keywords = arguments.iter().filter_map(|argument| match argument {
                CallArg::Kwarg(name, value) => {
                    Some(((*name).into(), value.as_const().is_some_and(|it| !it.is_true())))
                }
                _ => None,
            });
            let line = expression.span().end_line.into();
            return self.survey.functions.push(FunctionUse {
                name,
                line,
                keywords: keywords.collect(),
            });
        }
        match expression {
            Expr::GetAttr(access) => self.expression(&access.expr),
            Expr::GetItem(access) => self.expressions([&access.expr, &access.subscript_expr]),
            _ => {}
        }
    }

    fn arguments(&mut self, arguments: &[CallArg]) {
        self.expressions(arguments.iter().map(|argument| match argument {
            CallArg::Pos(value)
            | CallArg::Kwarg(_, value)
            | CallArg::PosSplat(value)
            | CallArg::KwargSplat(value) => value,
        }));
    }
}
