//! The first pass: edits a template's tags until minijinja's parser takes them.

use std::ops::Range;

use foldhash::HashMap;
use indexmap::IndexSet;
use minijinja::machinery::{Span, Token, tokenize};
use minijinja::syntax::SyntaxConfig;

use crate::error::{Cause, Place, Result, error};

/// The parser and the code generator recurse once for each operator of a chain, and each `elif`.
const LONGEST_CHAIN: usize = 5_000;

/// Compiling takes some hundred bytes for each.
const MOST_TOKENS: usize = 1_000_000;

/// What the parser drops of an import or an include.
#[derive(Clone, Copy, Default)]
pub struct Loading {
    pub with_context: bool,
    /// The filter of `import_yaml` and its kin.
    pub filter: Option<&'static str>,
}

#[derive(Default)]
pub struct Standard<'s> {
    pub text: String,
    /// By the offset of the tag's keyword in `text`.
    pub loadings: HashMap<usize, Loading>,
    /// Every word that could be a variable.
    pub words: IndexSet<&'s str>,
}

/// The targets of the `set` tags that stand for `do` and `print`.
pub const DISCARD: &str = "__";
pub const PRINT: &str = "__print";

type Tokens<'s> = [(Token<'s>, Span)];

pub fn standardize<'s>(id: usize, source: &'s str, syntax: &SyntaxConfig) -> Result<Standard<'s>> {
    let mut editor = Editor { source, ..Editor::default() };
    let (mut tag, mut read) = (Vec::new(), 0);
    // A fault in the tokens is left for the parser, which meets it at the same place.
    let tokens = tokenize(source, false, syntax.clone()).map_while(Result::ok);
    for (count, (token, span)) in tokens.enumerate() {
        if count == MOST_TOKENS {
            let place = Some(Place { template: id, line: None });
            let message =
                format!("the template has more than {MOST_TOKENS} words and signs of Jinja");
            return Err(error(message).with_source(Cause { place, hint: None }));
        }
        if tag.is_empty() {
            editor.line_comments(read..range(span).start, syntax);
        }
        read = range(span).end;
        let ends_tag = matches!(token, Token::BlockEnd | Token::VariableEnd);
        if !matches!(token, Token::TemplateData(_)) {
            tag.push((token, span));
        }
        if ends_tag {
            editor.check_length(id, &tag)?;
            editor.tag(&tag);
            tag.clear();
        }
    }
    editor.check_length(id, &tag)?;
    editor.replace(source.len()..source.len(), "");
    Ok(editor.out)
}

#[derive(Default)]
struct Editor<'s> {
    source: &'s str,
    copied: usize,
    elifs: usize,
    out: Standard<'s>,
}

fn range(span: Span) -> Range<usize> {
    span.start_offset as usize..span.end_offset as usize
}

fn word<'s>(tokens: &Tokens<'s>, index: usize) -> &'s str {
    match tokens.get(index) {
        Some((Token::Ident(word), _)) => word,
        _ => "",
    }
}

fn depth_change(token: &Token) -> i32 {
    match token {
        Token::ParenOpen | Token::BracketOpen | Token::BraceOpen => 1,
        Token::ParenClose | Token::BracketClose | Token::BraceClose => -1,
        _ => 0,
    }
}

/// The first token within `among`, and outside all brackets, that `is_wanted`.
fn outermost(
    tokens: &Tokens,
    mut among: Range<usize>,
    is_wanted: fn(&Token) -> bool,
) -> Option<usize> {
    let mut depth = 0;
    among.find(|index| {
        depth += depth_change(&tokens[*index].0);
        depth == 0 && is_wanted(&tokens[*index].0)
    })
}

/// The tokens of a tuple written without parentheses, where the parser wants them.
fn bare_tuple(tokens: &Tokens, end: usize) -> Option<Range<usize>> {
    let expression = match (&tokens[0].0, word(tokens, 1)) {
        (Token::VariableStart, _) => 1..end,
        (_, "if" | "elif") => 2..end,
        (_, "for") => {
            let start = outermost(tokens, 2..end, |token| matches!(token, Token::Ident("in")))? + 1;
            let is_end = |token: &Token| matches!(token, Token::Ident("if" | "recursive"));
            start..outermost(tokens, start..end, is_end).unwrap_or(end)
        }
        _ => return None,
    };
    outermost(tokens, expression.clone(), |token| matches!(token, Token::Comma)).map(|_| expression)
}

impl<'s> Editor<'s> {
    fn replace(&mut self, range: Range<usize>, with: &str) {
        self.out.text += &self.source[self.copied..range.start];
        self.out.text += with;
        self.copied = range.end;
    }

    /// minijinja takes the newline with a line comment and Jinja does not, so each one in the
    /// `gap` between two tokens becomes an ordinary comment.
    fn line_comments(&mut self, gap: Range<usize>, syntax: &SyntaxConfig) {
        let Some(prefix) = syntax.line_comment_prefix() else { return };
        let (open, close) = syntax.comment_delimiters();
        let mut start =
            self.source[..gap.start].trim_end_matches([' ', '\t']).len().max(self.copied);
        for line in self.source[start..gap.end].split('\n') {
            if line.trim_start().starts_with(prefix) && !line.contains(close) {
                self.replace(start..start + line.len(), &format!("{open} +{close}"));
            }
            start += line.len() + 1;
        }
    }

    fn check_length(&mut self, id: usize, tokens: &Tokens) -> Result<()> {
        self.elifs += usize::from(word(tokens, 1) == "elif");
        let (mut enclosing, mut length) = (Vec::new(), 0);
        for (token, span) in tokens {
            match depth_change(token) {
                1 => enclosing.push(length),
                -1 => length = enclosing.pop().unwrap_or(0),
                _ if matches!(token, Token::Comma) => {
                    length = enclosing.last().copied().unwrap_or(0)
                }
                _ => {}
            }
            length += 1;
            if length.max(self.elifs) > LONGEST_CHAIN {
                let place = Some(Place { template: id, line: Some(span.start_line.into()) });
                let message = format!(
                    "an expression or a chain of elifs has more than {LONGEST_CHAIN} parts"
                );
                return Err(error(message).with_source(Cause { place, hint: None }));
            }
        }
        Ok(())
    }

    fn tag(&mut self, tokens: &Tokens<'s>) {
        let is_block = matches!(tokens[0].0, Token::BlockStart);
        let last = tokens.len() - 1;
        let has_colon = is_block && matches!(tokens[last.saturating_sub(1)].0, Token::Colon);
        let end = last - usize::from(has_colon);
        let keyword = if is_block { word(tokens, 1) } else { "" };
        let has_as = word(tokens, 2) == "as";
        let closing = match keyword {
            "load_yaml" | "load_json" | "load_text" if has_as => format!("|{keyword}"),
            "profile" if has_as => "]".into(),
            _ => String::new(),
        };
        let tuple = bare_tuple(tokens, end);
        for (index, (token, span)) in tokens.iter().enumerate().skip(1) {
            let (here, previous) = (range(*span), &tokens[index - 1].0);
            if let Some(tuple) =
                tuple.as_ref().filter(|tuple| index == tuple.start || index == tuple.end)
            {
                self.replace(here.start..here.start, if index == tuple.start { "(" } else { ") " });
            }
            if index == end && !closing.is_empty() {
                self.replace(here.start..here.start, &format!("{closing} "));
            }
            match token {
                Token::Colon if index == end => self.replace(here, ""),
                Token::Ident(_) if is_block && index == 1 => self.keyword(tokens, here),
                Token::Ident("as") if index == 2 && !closing.is_empty() => {
                    self.replace(here, if keyword == "profile" { "[" } else { "" });
                }
                Token::Ident(word)
                    if !matches!(previous, Token::Dot | Token::Pipe) && *word != "not" =>
                {
                    self.out.words.insert(word);
                }
                Token::Plus if is_before_operand(previous) => self.replace(here, ""),
                Token::String(_) => {
                    self.replace(here.clone(), &with_python_escapes(&self.source[here]))
                }
                _ => {}
            }
        }
    }

    fn keyword(&mut self, tokens: &Tokens<'s>, here: Range<usize>) {
        let keyword = word(tokens, 1);
        let (standard, filter) = match keyword {
            "import_yaml" => ("import", Some("load_yaml")),
            "import_json" => ("import", Some("load_json")),
            "import_text" => ("import", Some("load_text")),
            "import" | "from" | "include" => (keyword, None),
            "do" => return self.replace(here, &format!("set {DISCARD} =")),
            "print" => return self.replace(here, &format!("set {PRINT} =")),
            "load_yaml" | "load_json" | "load_text" => return self.replace(here, "set"),
            "endload" => return self.replace(here, "endset"),
            "profile" => return self.replace(here, "if"),
            "endprofile" => return self.replace(here, "endif"),
            _ => return,
        };
        let says = |choice| {
            (2..tokens.len())
                .any(|at| word(tokens, at) == choice && word(tokens, at + 1) == "context")
        };
        let with_context = if keyword == "include" { !says("without") } else { says("with") };
        self.replace(here, standard);
        self.out
            .loadings
            .insert(self.out.text.len() - standard.len(), Loading { with_context, filter });
    }
}

/// Whether a `+` after this token is a sign.
fn is_before_operand(token: &Token) -> bool {
    depth_change(token) > 0
        || matches!(token, Token::VariableStart | Token::Comma | Token::Assign | Token::Colon)
}

/// A string literal with the escapes that minijinja reads otherwise than Python spelled anew.
fn with_python_escapes(literal: &str) -> String {
    let (quote, mut rest) = literal.split_at(1);
    let mut out = String::from(quote);
    while let Some((plain, escape)) = rest.split_once('\\') {
        out += plain;
        let letter;
        (letter, rest) = escape.split_at(escape.chars().next().map_or(0, char::len_utf8));
        let wide = || char::from_u32(u32::from_str_radix(rest.get(..8)?, 16).ok()?);
        match letter {
            "/" => out += r"\\/",
            "a" => out += r"\x07",
            "v" => out += r"\x0b",
            "\n" => out.extend([quote, "\n", quote]),
            "U" if let Some(character) = wide() => {
                out.extend(
                    character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")),
                );
                rest = &rest[8..];
            }
            _ => out.extend(["\\", letter]),
        }
    }
    out + rest
}
