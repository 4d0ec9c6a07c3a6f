//! Output, assignment and control flow.

use minijinja::machinery::Span;
use minijinja::machinery::ast::{self, Expr, Stmt};

use super::{BEFORE_LITERAL, Printer, put};
use crate::jinja::tags::PRINT;

impl<'s> Printer<'s> {
    pub(super) fn statement(&mut self, statement: &Stmt<'s>) {
        if self.is_full() {
            return;
        }
        self.begin(span_of(statement));
        match statement {
            Stmt::Template(template) => self.body(&template.children),
            Stmt::EmitRaw(text) => {
                // As an expression it passes the formatter, which limits the size of the output.
                self.put(BEFORE_LITERAL);
                match self.newline {
                    "\n" => self.string(text.raw),
                    newline => self.string(&text.raw.replace('\n', newline)),
                }
                self.put("}}");
            }
            Stmt::EmitExpr(output) => self.output(&output.expr),
            Stmt::Set(set) if matches!(&set.target, Expr::Var(name) if name.id == PRINT) => {
                self.output(&set.expr)
            }
            Stmt::Set(set) => self.assign(&set.target, |printer| printer.expression(&set.expr)),
            Stmt::Do(_) => unreachable!("the first pass turns `do` into `set`"),
            Stmt::SetBlock(set) => self.captured(&set.body, |printer| {
                printer.assign(&set.target, |printer| match &set.filter {
                    Some(filter) => printer.expression(filter),
                    None => printer.put("__captured"),
                });
            }),
            Stmt::FilterBlock(block) => {
                self.captured(&block.body, |printer| printer.output(&block.filter))
            }
            Stmt::IfCond(choice) => self.branches(choice),
            Stmt::ForLoop(repeat) => self.for_loop(repeat),
            Stmt::Break(_) => self.leave("break"),
            Stmt::Continue(_) => self.leave("continue"),
            Stmt::WithBlock(with) => self.with(with),
            Stmt::AutoEscape(block) => {
                let enabled = block.enabled.as_const().is_none_or(|enabled| enabled.is_true());
                let outer = std::mem::replace(&mut self.escapes, enabled);
                self.scoped(&block.body);
                self.escapes = outer;
            }
            Stmt::Block(block) => {
                put!(
                    self,
                    "{{% block {} {}%}}",
                    block.name,
                    if block.required { "required " } else { "" }
                );
                if !block.required {
                    // Blocks can call each other without reading a variable.
                    self.put("{% set __ = 0|__step %}");
                    self.apart_from_loop(|printer| printer.body(&block.body));
                }
                self.put("{% endblock %}");
            }
            Stmt::Extends(extends) => {
                self.put("{% extends ");
                self.expression(&extends.name);
                self.put("|__find(false) %}");
            }
            Stmt::Include(include) => self.include(include),
            Stmt::Import(import) => self.import(import),
            Stmt::FromImport(import) => self.import_names(import),
            Stmt::Macro(definition) => self.define_macro(definition, definition.name),
            Stmt::CallBlock(block) => self.call_block(block),
        }
    }

    /// minijinja cannot jump out of a block. So `break` and `continue` in one only leave a note,
    /// which skips the rest of each block and is acted on in the loop's own body.
    pub(super) fn body(&mut self, statements: &[Stmt<'s>]) {
        let mut leaves = std::mem::take(&mut self.leaves_block);
        let mut guarded = false;
        for statement in statements {
            self.statement(statement);
            if !std::mem::take(&mut self.leaves_block) {
                continue;
            } else if self.blocks_in_loop == 0 {
                self.put("{% if \"break\"|__arrive %}{% break %}");
                self.put("{% elif \"continue\"|__arrive %}{% continue %}{% endif %}");
                continue;
            }
            self.put(if guarded { "{% endif %}" } else { "" });
            self.put("{% if 0|__staying %}");
            (guarded, leaves) = (true, true);
        }
        self.put(if guarded { "{% endif %}" } else { "" });
        self.leaves_block = leaves;
    }

    fn leave(&mut self, how: &str) {
        if self.blocks_in_loop == 0 {
            put!(self, "{{% {how} %}}");
        } else {
            put!(self, "{{% set __ = \"{how}\"|__leave %}}");
            self.leaves_block = true;
        }
    }

    /// Prints a part that no `break` or `continue` can leave.
    pub(super) fn apart_from_loop(&mut self, print: impl FnOnce(&mut Self)) {
        let outer =
            (std::mem::take(&mut self.blocks_in_loop), std::mem::take(&mut self.leaves_block));
        print(self);
        (self.blocks_in_loop, self.leaves_block) = outer;
    }

    fn output(&mut self, expression: &Expr<'s>) {
        self.put("{{ ");
        self.expression(expression);
        self.put(if self.escapes { "|__escape" } else { "" });
        self.end_output();
    }

    /// A body whose variables end with it.
    fn scoped(&mut self, statements: &[Stmt<'s>]) {
        self.put("{% with %}");
        self.rest_of_with(statements);
    }

    fn rest_of_with(&mut self, statements: &[Stmt<'s>]) {
        self.blocks_in_loop += 1;
        self.body(statements);
        self.blocks_in_loop -= 1;
        self.put("{% endwith %}");
    }

    /// Runs a body with its output kept as `__captured`, for `then`.
    fn captured(&mut self, statements: &[Stmt<'s>], then: impl FnOnce(&mut Self)) {
        // `then` runs last, but its errors belong to the opening tag's line.
        let opening_line = self.line;
        self.put("{% set __captured %}");
        self.scoped(statements);
        self.put("{% endset %}");
        self.put(if self.is_guarded { "{% set __captured = __captured|__own %}" } else { "" });
        let leaves = self.leaves_block;
        self.put(if leaves { "{% if 0|__staying %}" } else { "" });
        self.block_line = Some(opening_line);
        then(self);
        self.block_line = None;
        self.put(if leaves { "{% endif %}" } else { "" });
    }

    fn with(&mut self, with: &ast::WithBlock<'s>) {
        // All values are worked out before any name changes.
        self.put("{% with (");
        for (target, _) in &with.assignments {
            self.target(target, &mut Vec::new());
            self.put(",");
        }
        self.put(") = [");
        for (_, value) in &with.assignments {
            self.expression(value);
            self.put(",");
        }
        self.put("] %}");
        self.rest_of_with(&with.body);
    }

    pub(super) fn assign(&mut self, target: &Expr<'s>, value: impl FnOnce(&mut Self)) {
        let mut attributes = Vec::new();
        self.put("{% set ");
        self.target(target, &mut attributes);
        self.put(" = ");
        value(self);
        self.put(if matches!(target, Expr::List(_)) { "|__iterate %}" } else { " %}" });
        for (index, attribute) in attributes.into_iter().enumerate() {
            self.put("{% set __ = ");
            self.expression(&attribute.expr);
            put!(self, "|__set(\"{}\",__part{index}) %}}", attribute.name);
        }
    }

    /// A namespace's attribute is assigned through a temporary.
    fn target<'e>(&mut self, target: &'e Expr<'s>, attributes: &mut Vec<&'e ast::GetAttr<'s>>) {
        match target {
            Expr::Var(variable) => self.put(variable.id),
            Expr::GetAttr(attribute) => {
                put!(self, "__part{}", attributes.len());
                attributes.push(attribute);
            }
            Expr::List(list) => {
                self.put("(");
                for item in &list.items {
                    self.target(item, attributes);
                    self.put(",");
                }
                self.put(")");
            }
            // Only `import` takes more, and minijinja's parser refuses it when printed so.
            other => self.expression(other),
        }
    }

    fn branches(&mut self, mut choice: &ast::IfCond<'s>) {
        self.put("{% if ");
        loop {
            self.condition(&choice.expr);
            self.put(" %}");
            self.body(&choice.true_body);
            let [Stmt::IfCond(next)] = choice.false_body.as_slice() else { break };
            self.begin(next.span());
            self.put("{% elif ");
            choice = next;
        }
        if !choice.false_body.is_empty() {
            self.put("{% else %}");
            self.body(&choice.false_body);
        }
        self.put("{% endif %}");
    }

    fn for_loop(&mut self, repeat: &ast::ForLoop<'s>) {
        const FILTER_FIRST: &str = " if ";
        const FILTER_EACH: &str = " %}{% if ";
        self.put("{% for ");
        self.target(&repeat.target, &mut Vec::new());
        self.put(" in ");
        self.expression(&repeat.iter);
        self.put("|__iterate");
        let filter_at = self.out.len();
        let mentions = self.mentions_of(|printer| {
            if let Some(filter) = &repeat.filter_expr {
                printer.put(FILTER_FIRST);
                printer.condition(filter);
            }
            printer.put(if repeat.recursive { " recursive %}" } else { " %}" });
            printer.apart_from_loop(|printer| printer.body(&repeat.body));
        });
        // Jinja tests each item as it comes to it, so the test sees what the body changed.
        // minijinja tests them all first, which only `loop` and `else` need.
        let counts_items =
            mentions.variables.contains("loop") || repeat.recursive || !repeat.else_body.is_empty();
        if repeat.filter_expr.is_some() && !counts_items {
            self.out.replace_range(filter_at..filter_at + FILTER_FIRST.len(), FILTER_EACH);
            self.put("{% endif %}");
        }
        if !repeat.else_body.is_empty() {
            self.put("{% else %}");
            self.scoped(&repeat.else_body);
        }
        self.put("{% endfor %}");
    }
}

fn span_of(statement: &Stmt) -> Span {
    macro_rules! of {
        ($($kind:ident)*) => {
            match statement {
                $(Stmt::$kind(node) => node.span(),)*
            }
        };
    }
    of!(Template EmitExpr EmitRaw ForLoop IfCond WithBlock Set SetBlock AutoEscape FilterBlock Block
        Import FromImport Extends Include Macro CallBlock Continue Break Do)
}
