//! Expressions. Each is printed in a form that a filter can follow, so chains do not nest.

use minijinja::machinery::Span;
use minijinja::machinery::ast::{
    self, BinOpKind, CallArg, CompareOpKind, Expr, Spanned, UnaryOpKind,
};

use super::{Printer, put};
use crate::library;

impl<'s> Printer<'s> {
    pub(super) fn expression(&mut self, expression: &Expr<'s>) {
        match expression {
            Expr::Var(variable) => {
                let line = variable.span().start_line;
                self.reach(line);
                self.mentions.variables.insert(variable.id);
                put!(self, "\"{0}\"|__var({0},{line})", variable.id);
            }
            Expr::Const(constant) => {
                self.reach(constant.span().start_line);
                match constant.value.as_str() {
                    Some(text) => self.string(text),
                    None => self.put(&format!("{:?}", constant.value).replace("inf", "1e999")),
                }
            }
            Expr::List(list) => self.collection(&list.items, "__list"),
            Expr::Tuple(tuple) => self.collection(&tuple.items, "__tuple"),
            Expr::Map(map) => {
                let entries = map.keys.iter().zip(&map.values);
                self.collection(entries.flat_map(|(key, value)| [key, value]), "__dict");
            }
            Expr::GetAttr(access) => {
                self.expression(&access.expr);
                self.reach(access.span().end_line);
                put!(self, "|__attr(\"{}\",{})", access.name, self.line);
            }
            Expr::GetItem(access) => {
                self.expression(&access.expr);
                self.put("|__item(");
                self.expression(&access.subscript_expr);
                put!(self, ",{})", self.line);
            }
            Expr::Slice(slice) => self.slice(slice),
            Expr::UnaryOp(unary) => {
                self.expression(&unary.expr);
                self.put(if matches!(unary.op, UnaryOpKind::Not) { "|__not" } else { "|__negate" });
            }
            Expr::BinOp(binary) => self.binary(binary),
            Expr::Compare(chain) => {
                self.expression(&chain.expr);
                self.put("|__chain(");
                for link in &chain.ops {
                    put!(self, "\"{}\",", comparison_symbol(link.op));
                    self.expression(&link.expr);
                    self.put(",");
                }
                self.put(")");
            }
            Expr::IfExpr(choice) => self.choice(choice),
            Expr::Filter(filter) => {
                match &filter.expr {
                    Some(input) => self.expression(input),
                    None => self.put("__captured"),
                }
                self.builtin(library::Kind::Filter, filter.name, filter.span(), &filter.args);
            }
            Expr::Test(test) => {
                self.expression(&test.expr);
                self.builtin(library::Kind::Test, test.name, test.span(), &test.args);
            }
            Expr::Call(call) => self.call(call, false),
        }
    }

    /// An expression whose truth is tested.
    pub(super) fn condition(&mut self, expression: &Expr<'s>) {
        self.expression(expression);
        if !matches!(expression, Expr::Test(_) | Expr::UnaryOp(_) | Expr::Compare(_)) {
            self.put("|__defined");
        }
    }

    fn collection<'e>(&mut self, items: impl IntoIterator<Item = &'e Expr<'s>>, filter: &str)
    where
        's: 'e,
    {
        self.put("[");
        for item in items {
            self.expression(item);
            self.put(",");
        }
        put!(self, "]|{filter}");
    }

    fn slice(&mut self, slice: &ast::Slice<'s>) {
        self.expression(&slice.expr);
        self.put("|__slice(");
        for bound in [&slice.start, &slice.stop, &slice.step] {
            match bound {
                Some(bound) => self.expression(bound),
                None => self.put("none"),
            }
            self.put(",");
        }
        self.put(")");
    }

    fn binary(&mut self, binary: &ast::BinOp<'s>) {
        if matches!(binary.op, BinOpKind::ScAnd | BinOpKind::ScOr) {
            self.put("(");
            self.short_circuit(binary);
            return self.put(")");
        }
        self.expression(&binary.left);
        put!(self, "|__op(\"{}\",", symbol(binary.op));
        self.expression(&binary.right);
        self.put(")");
    }

    fn short_circuit(&mut self, binary: &ast::BinOp<'s>) {
        match &binary.left {
            Expr::BinOp(left) if symbol(left.op) == symbol(binary.op) => self.short_circuit(left),
            left => self.expression(left),
        }
        put!(self, "|__defined {} ", symbol(binary.op));
        self.expression(&binary.right);
    }

    fn choice(&mut self, choice: &ast::IfExpr<'s>) {
        self.put("(");
        self.expression(&choice.true_expr);
        self.put(" if ");
        self.condition(&choice.test_expr);
        self.put(" else ");
        match &choice.false_expr {
            Some(otherwise) => self.expression(otherwise),
            None => self.put("0|__nothing"),
        }
        self.put(")");
    }

    pub(super) fn builtin(
        &mut self,
        kind: library::Kind,
        name: &str,
        span: Span,
        arguments: &[CallArg<'s>],
    ) {
        self.reach(span.start_line);
        match library::number_of(kind, name) {
            Some(number) => {
                put!(self, "|__builtin({number},{},", self.block_line.unwrap_or(self.line))
            }
            // Jinja allows an unknown name in a branch that is not taken.
            None => put!(self, "|__unknown({},\"{name}\",", kind == library::Kind::Test),
        }
        self.arguments(arguments, false);
    }

    pub(super) fn call(&mut self, call: &Spanned<ast::Call<'s>>, with_caller: bool) {
        match (&call.expr, call.args.as_slice()) {
            (Expr::Var(callee), []) if callee.id == "super" => return self.put("super()"),
            (Expr::Var(callee), [CallArg::Pos(items)]) if callee.id == "loop" => {
                self.mentions.variables.insert("loop");
                self.put("loop(");
                self.expression(items);
                return self.put("|__iterate)");
            }
            (Expr::GetAttr(method), _) => {
                if matches!(&method.expr, Expr::Var(owner) if owner.id == "self") {
                    return put!(self, "self.{}()", method.name);
                }
                self.expression(&method.expr);
                self.reach(method.span().end_line);
                put!(
                    self,
                    "|__method(\"{}\",{},",
                    method.name,
                    self.block_line.unwrap_or(self.line)
                );
            }
            (callee, _) => {
                self.expression(callee);
                put!(self, "|__call({},", self.block_line.unwrap_or(self.line));
            }
        }
        self.arguments(&call.args, with_caller);
    }

    /// Closes a call with its shape, such as `,width,**`, and then its values.
    fn arguments(&mut self, arguments: &[CallArg<'s>], with_caller: bool) {
        let parts = arguments.iter().map(|argument| match argument {
            CallArg::Pos(value) => ("", value),
            CallArg::Kwarg(name, value) => (*name, value),
            CallArg::PosSplat(value) => ("*", value),
            CallArg::KwargSplat(value) => ("**", value),
        });
        let shape: Vec<_> =
            parts.clone().map(|(role, _)| role).chain(with_caller.then_some("caller")).collect();
        self.string(&shape.join(","));
        for (_, value) in parts {
            self.put(",");
            self.expression(value);
        }
        self.put(if with_caller { ",__caller)" } else { ")" });
    }
}

fn symbol(operator: BinOpKind) -> &'static str {
    match operator {
        BinOpKind::Eq => "==",
        BinOpKind::Ne => "!=",
        BinOpKind::Lt => "<",
        BinOpKind::Lte => "<=",
        BinOpKind::Gt => ">",
        BinOpKind::Gte => ">=",
        BinOpKind::ScAnd => "and",
        BinOpKind::ScOr => "or",
        BinOpKind::Add => "+",
        BinOpKind::Sub => "-",
        BinOpKind::Mul => "*",
        BinOpKind::Div => "/",
        BinOpKind::FloorDiv => "//",
        BinOpKind::Rem => "%",
        BinOpKind::Pow => "**",
        BinOpKind::Concat => "~",
        BinOpKind::In => "in",
    }
}

fn comparison_symbol(operator: CompareOpKind) -> &'static str {
    match operator {
        CompareOpKind::Eq => "==",
        CompareOpKind::Ne => "!=",
        CompareOpKind::Lt => "<",
        CompareOpKind::Lte => "<=",
        CompareOpKind::Gt => ">",
        CompareOpKind::Gte => ">=",
        CompareOpKind::In => "in",
        CompareOpKind::NotIn => "not in",
    }
}
