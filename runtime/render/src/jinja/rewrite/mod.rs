//! The second pass: prints a template's syntax tree as a program for minijinja.
//!
//! Every name that begins with two underscores is a temporary, or a filter of `runtime`.

mod expressions;
mod scopes;
mod statements;

use std::borrow::Cow;

use indexmap::IndexSet;
use minijinja::Error;
use minijinja::machinery::{Span, parse};

use super::tags::{self, Standard};
use crate::error::{Cause, Place, Result, error};
use crate::options::Syntax;

/// What comes just before a template's own text in the program. Other output has a space there.
pub const BEFORE_LITERAL: &str = "{{";

/// Each macro names the variables that it may need, so a program can outgrow its source by far.
const MAX_GROWTH: usize = 16 << 20;

pub fn program(id: usize, source: &str, syntax: &Syntax) -> Result<String> {
    let source: Cow<str> = match source.contains('\r') {
        true => source.replace("\r\n", "\n").replace('\r', "\n").into(),
        false => source.into(),
    };
    let standard = tags::standardize(id, &source, &syntax.lexer)?;
    let tree = parse(&standard.text, "", syntax.lexer.clone())
        .map_err(|fault| syntax_error(id, &fault))?;
    let mut printer = Printer {
        out: String::with_capacity(source.len() * 2),
        line: 1,
        standard: &standard,
        newline: &syntax.newline,
        mentions: Mentions::default(),
        blocks_in_loop: 0,
        leaves_block: false,
        escapes: false,
        is_guarded: syntax.guard.is_some(),
        block_line: None,
    };
    printer.statement(&tree);
    if printer.is_full() {
        let place = Some(Place { template: id, line: None });
        let message =
            format!("the template grows by more than {} MiB as it is compiled", MAX_GROWTH >> 20);
        return Err(error(message).with_source(Cause { place, hint: None }));
    }
    Ok(printer.out)
}

fn syntax_error(id: usize, fault: &Error) -> Error {
    let detail = fault.detail().map_or_else(|| fault.kind().to_string(), str::to_owned);
    let place = Some(Place { template: id, line: fault.line() });
    error(format!("Jinja syntax error: {detail}")).with_source(Cause { place, hint: None })
}

/// What a part of a template needs from the scopes around it.
#[derive(Default)]
struct Mentions<'s> {
    variables: IndexSet<&'s str>,
    /// It includes or imports a template that can read any variable.
    lends_context: bool,
}

struct Printer<'s> {
    out: String,
    line: u16,
    standard: &'s Standard<'s>,
    newline: &'s str,
    mentions: Mentions<'s>,
    /// How many `with`, `set` and `filter` blocks lie between here and the nearest loop.
    blocks_in_loop: usize,
    /// A `break` or `continue` was just printed inside one of those.
    leaves_block: bool,
    /// Inside `autoescape`.
    escapes: bool,
    is_guarded: bool,
    /// The line of a block's opening tag, while its filter or call is printed after the block.
    block_line: Option<u16>,
}

macro_rules! put {
    ($printer:expr, $($text:tt)*) => {{
        _ = std::fmt::Write::write_fmt(&mut $printer.out, format_args!($($text)*));
    }};
}
use put;

impl<'s> Printer<'s> {
    fn put(&mut self, text: &str) {
        self.out += text;
    }

    fn is_full(&self) -> bool {
        // Escapes may double a literal.
        self.out.len() > self.standard.text.len() * 2 + MAX_GROWTH
    }

    /// Ends a tag that writes the value of an expression.
    fn end_output(&mut self) {
        self.put(if self.is_guarded { "|__data }}" } else { " }}" });
    }

    /// Moves down to `line`, inside a tag.
    fn reach(&mut self, line: u16) {
        while self.line < line {
            self.out.push('\n');
            self.line += 1;
        }
    }

    /// Moves down to where `span` begins, between tags.
    fn begin(&mut self, span: Span) {
        if self.line < span.start_line {
            self.put("{#");
            self.reach(span.start_line);
            self.put("#}");
        }
    }

    /// A string literal on one line.
    fn string(&mut self, text: &str) {
        self.out.push('"');
        let mut copied = 0;
        for (offset, special) in text.match_indices(['"', '\\', '\n']) {
            self.out.extend([
                &text[copied..offset],
                "\\",
                if special == "\n" { "n" } else { special },
            ]);
            copied = offset + 1;
        }
        self.out.extend([&text[copied..], "\""]);
    }

    /// Prints a part, and says what that part alone mentions.
    fn mentions_of(&mut self, print: impl FnOnce(&mut Self)) -> Mentions<'s> {
        let outer = std::mem::take(&mut self.mentions);
        print(self);
        let inner = std::mem::replace(&mut self.mentions, outer);
        self.mentions.variables.extend(&inner.variables);
        self.mentions.lends_context |= inner.lends_context;
        inner
    }
}
