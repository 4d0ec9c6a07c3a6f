//! libyaml's parser behind a safe interface.

use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;

use libyaml_rs as sys;

use crate::Error;

/// libyaml compares each with all before it.
const MAX_DIRECTIVES: usize = 100;
const LINE_BREAKS: [char; 5] = ['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}'];

/// A place in the text, counted from 1.
#[derive(Clone, Copy)]
pub struct Mark {
    pub line: usize,
    pub column: usize,
}

impl Mark {
    pub fn error(self, message: impl Into<String>) -> Error {
        Error { message: message.into(), line: self.line, column: self.column }
    }
}

impl From<sys::yaml_mark_t> for Mark {
    fn from(mark: sys::yaml_mark_t) -> Self {
        Self { line: mark.line as usize + 1, column: mark.column as usize + 1 }
    }
}

pub struct Event {
    pub kind: Kind,
    pub anchor: Option<String>,
    pub tag: Option<String>,
    pub mark: Mark,
}

pub enum Kind {
    /// `is_plain` means that the text decides the type.
    Scalar {
        text: String,
        is_plain: bool,
    },
    Alias(String),
    Sequence,
    Mapping,
    Document,
    /// Of a sequence, a mapping, a document or the text.
    End,
}

pub struct Parser<'text> {
    /// From a `Box`. libyaml keeps a pointer to it, so no Rust reference may claim it.
    raw: *mut sys::yaml_parser_t,
    text: &'text str,
}

impl<'text> Parser<'text> {
    pub fn new(text: &'text str) -> Result<Self, Error> {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let is_directive = |(at, _): &(usize, _)| *at == 0 || text[..*at].ends_with(LINE_BREAKS);
        if text.match_indices("%TAG").filter(is_directive).nth(MAX_DIRECTIVES).is_some() {
            let message = format!("the document has more than {MAX_DIRECTIVES} %TAG directives");
            return Err(Mark { line: 1, column: 1 }.error(message));
        }
        let raw = Box::into_raw(Box::<sys::yaml_parser_t>::new_uninit()).cast();
        // SAFETY: `raw` is allocated for a parser, and `text` outlives it.
        unsafe {
            assert!(sys::yaml_parser_initialize(raw).ok);
            sys::yaml_parser_set_encoding(raw, sys::YAML_UTF8_ENCODING);
            sys::yaml_parser_set_input_string(raw, text.as_ptr(), text.len() as u64);
        }
        Ok(Self { raw, text })
    }

    pub fn next(&mut self) -> Result<Event, Error> {
        let mut raw_event = MaybeUninit::<sys::yaml_event_t>::uninit();
        // SAFETY: the parser is initialised, and fills the event when it succeeds. The event is
        // copied before it is freed.
        let event = unsafe {
            if !sys::yaml_parser_parse(self.raw, raw_event.as_mut_ptr()).ok {
                return Err(self.error());
            }
            let event = copy_event(raw_event.assume_init_ref());
            sys::yaml_event_delete(raw_event.as_mut_ptr());
            event
        };
        event.map_or_else(|| self.next(), Ok)
    }

    fn error(&self) -> Error {
        // SAFETY: the parser is initialised, and its messages are null or static C strings.
        let (parser, problem, context) = unsafe {
            let parser = &*self.raw;
            (parser, copy_text(parser.problem.cast()), copy_text(parser.context.cast()))
        };
        let problem = problem.unwrap_or_else(|| "invalid YAML".into());
        if parser.error == sys::YAML_READER_ERROR {
            // These come with an offset in place of a mark.
            let before =
                &self.text[..self.text.floor_char_boundary(parser.problem_offset as usize)];
            let last_line = before.rsplit('\n').next().unwrap_or_default();
            let line = before.matches('\n').count() + 1;
            return Mark { line, column: last_line.chars().count() + 1 }.error(problem);
        }
        let (mark, start) = (Mark::from(parser.problem_mark), Mark::from(parser.context_mark));
        let is_tab = self.text.lines().nth(mark.line - 1).is_some_and(|line| {
            line.chars().nth(mark.column - 1) == Some('\t') && !problem.contains("tab")
        });
        match context {
            _ if is_tab => mark.error(format!("{problem}: a tab, where YAML takes only spaces")),
            // Both are noticed only lines after the key or the quote that is at fault.
            Some(context) if context.ends_with("simple key") || problem.ends_with("of stream") => {
                start.error(format!("{problem} {context}"))
            }
            Some(context) => mark.error(format!("{problem} {context}")),
            None => mark.error(problem),
        }
    }
}

impl Drop for Parser<'_> {
    fn drop(&mut self) {
        // SAFETY: `raw` came from a `Box`, was initialised, and is not used again.
        unsafe {
            sys::yaml_parser_delete(self.raw);
            drop(Box::from_raw(self.raw.cast::<MaybeUninit<sys::yaml_parser_t>>()));
        }
    }
}

/// Nothing for the start of the text, which says nothing.
///
/// # Safety
/// `event` must be as the parser filled it.
unsafe fn copy_event(event: &sys::yaml_event_t) -> Option<Event> {
    let none = std::ptr::null_mut();
    // SAFETY: each arm reads the union's member that `type_` names.
    unsafe {
        let (kind, anchor, tag) = match event.type_ {
            sys::YAML_STREAM_START_EVENT => return None,
            sys::YAML_DOCUMENT_START_EVENT => (Kind::Document, none, none),
            sys::YAML_ALIAS_EVENT => {
                (Kind::Alias(copy_text(event.data.alias.anchor).unwrap_or_default()), none, none)
            }
            sys::YAML_SCALAR_EVENT => {
                let scalar = event.data.scalar;
                let bytes = std::slice::from_raw_parts(scalar.value, scalar.length as usize);
                let text = String::from_utf8_lossy(bytes).into_owned();
                (Kind::Scalar { text, is_plain: scalar.plain_implicit }, scalar.anchor, scalar.tag)
            }
            sys::YAML_SEQUENCE_START_EVENT => {
                (Kind::Sequence, event.data.sequence_start.anchor, event.data.sequence_start.tag)
            }
            sys::YAML_MAPPING_START_EVENT => {
                (Kind::Mapping, event.data.mapping_start.anchor, event.data.mapping_start.tag)
            }
            _ => (Kind::End, none, none),
        };
        let tag = copy_text(tag).filter(|tag| tag != "!");
        Some(Event { kind, anchor: copy_text(anchor), tag, mark: event.start_mark.into() })
    }
}

/// # Safety
/// `text` must be null or a C string.
unsafe fn copy_text(text: *const u8) -> Option<String> {
    // SAFETY: the caller's promise.
    (!text.is_null())
        .then(|| unsafe { CStr::from_ptr(text.cast::<c_char>()) }.to_string_lossy().into_owned())
}
