//! Macros, imports and includes: whatever decides which variables a part can see.

use minijinja::machinery::Span;
use minijinja::machinery::ast::{self, Expr, Spanned};

use super::{Printer, put};
use crate::jinja::macros::IMPLICIT_PARAMETERS;
use crate::jinja::tags::Loading;

/// minijinja shows every local to an import, and none to a macro that does not name it.
const ISOLATE: &str = "{% macro __isolate(__template,__holder,tplfile,tpldir,tpldot) %}\
    {% import __template as __module %}{% set __ = __module|__keep(__holder) %}{% endmacro %}";

fn name_of<'s>(variable: &Expr<'s>) -> &'s str {
    match variable {
        Expr::Var(variable) => variable.id,
        _ => "",
    }
}

impl<'s> Printer<'s> {
    fn loading(&mut self, span: Span) -> Loading {
        let loading =
            self.standard.loadings.get(&(span.start_offset as usize)).copied().unwrap_or_default();
        self.mentions.lends_context |= loading.with_context;
        loading
    }

    /// Leaves the imported template in `__module`.
    fn load_module(&mut self, name: &Expr<'s>, loading: Loading, may_be_missing: bool) {
        self.put("{% set __template = ");
        self.expression(name);
        if loading.with_context {
            self.put("|__find(false) %}{% import __template as __module %}");
            self.put("{% set __module = __module|__as_module(__template) %}");
        } else {
            put!(
                self,
                " %}}{ISOLATE}{{% set __module = __template|__import(__isolate,{may_be_missing}) %}}"
            );
        }
    }

    pub(super) fn include(&mut self, include: &Spanned<ast::Include<'s>>) {
        let loading = self.loading(include.span());
        if loading.with_context {
            self.put("{% with %}{% include ");
            self.expression(&include.name);
            put!(self, "|__find({}) %}}{{% endwith %}}", include.ignore_missing);
        } else {
            self.load_module(&include.name, loading, include.ignore_missing);
            self.put("{{ __module }}");
        }
    }

    pub(super) fn import(&mut self, import: &Spanned<ast::Import<'s>>) {
        let loading = self.loading(import.span());
        self.load_module(&import.expr, loading, false);
        self.assign(&import.name, |printer| {
            printer.put("__module");
            if let Some(filter) = loading.filter {
                printer.builtin(crate::library::Kind::Filter, filter, import.span(), &[]);
            }
        });
    }

    pub(super) fn import_names(&mut self, import: &Spanned<ast::FromImport<'s>>) {
        let loading = self.loading(import.span());
        self.load_module(&import.expr, loading, false);
        for (name, alias) in &import.names {
            let (name, alias) = (name_of(name), name_of(alias.as_ref().unwrap_or(name)));
            put!(self, "{{% set {alias} = __module|__export(\"{name}\",{}) %}}", self.line);
        }
    }

    /// The body takes plain positional arguments; `__macro` wraps it in Jinja's way of calling.
    pub(super) fn define_macro(&mut self, definition: &ast::Macro<'s>, variable: &str) {
        let declared: Vec<_> = definition.args.iter().map(name_of).collect();
        let start = self.out.len();
        let mut mentions = self.mentions_of(|printer| {
            for (name, default) in declared[declared.len() - definition.defaults.len()..]
                .iter()
                .zip(&definition.defaults)
            {
                put!(printer, "{{% if {name}|__is_missing %}}{{% set {name} = ");
                printer.expression(default);
                printer.put(" %}{% endif %}");
            }
            printer.apart_from_loop(|printer| printer.body(&definition.body));
        });
        let is_used = |name: &&str| mentions.variables.contains(name) && !declared.contains(name);
        let implicit = IMPLICIT_PARAMETERS.into_iter().filter(is_used);
        let parameters: Vec<_> = declared.iter().copied().chain(implicit).collect();
        if mentions.lends_context {
            mentions.variables.extend(&self.standard.words);
        }
        // minijinja misses some outer variables, as in `set a = a`, unless they are named first.
        let captured = Vec::from_iter(mentions.variables).join(",");
        let header = format!(
            "{{% macro __body({}) %}}{{% if false %}}{{{{ [{captured}] }}}}{{% endif %}}",
            parameters.join(",")
        );
        self.out.insert_str(start, &header);
        let (name, count, lends) = (definition.name, declared.len(), mentions.lends_context);
        put!(
            self,
            "{{% endmacro %}}{{% set {variable} = __body|__macro(\"{name}\",{count},{lends}) %}}"
        );
    }

    pub(super) fn call_block(&mut self, block: &ast::CallBlock<'s>) {
        let opening_line = self.line;
        self.put("{% with %}");
        self.define_macro(&block.macro_decl, "__caller");
        self.put("{{ ");
        self.block_line = Some(opening_line);
        self.call(&block.call, true);
        self.block_line = None;
        self.end_output();
        self.put("{% endwith %}");
    }
}
