//! libyaml's emitter behind a safe interface.

use std::ffi::{CStr, c_void};
use std::mem::MaybeUninit;
use std::ptr::{null, null_mut};

use libyaml_rs as sys;

use crate::Style;

pub enum Event<'a> {
    /// Text that is written unquoted where the syntax allows, if `may_be_plain`.
    Text {
        text: &'a str,
        may_be_plain: bool,
    },
    /// A null, boolean or number.
    Typed {
        text: &'a str,
        tag: &'static CStr,
    },
    Binary {
        base64: &'a str,
    },
    Sequence {
        is_flow: bool,
    },
    SequenceEnd,
    Mapping {
        is_flow: bool,
    },
    MappingEnd,
}

pub struct Emitter {
    /// Both are from a `Box`. libyaml keeps pointers to them, so no Rust reference may claim them.
    raw: *mut sys::yaml_emitter_t,
    output: *mut Vec<u8>,
}

impl Emitter {
    /// Starts a document.
    pub fn new(style: &Style) -> Self {
        let raw = Box::into_raw(Box::<sys::yaml_emitter_t>::new_uninit()).cast();
        let mut emitter = Self { raw, output: Box::into_raw(Box::default()) };
        let number = |number: usize| i32::try_from(number).unwrap_or(i32::MAX);
        // SAFETY: `raw` is allocated for an emitter, and `output` lives as long as it does.
        unsafe {
            assert!(sys::yaml_emitter_initialize(raw).ok);
            sys::yaml_emitter_set_output(raw, append, emitter.output.cast());
            sys::yaml_emitter_set_indent(raw, number(style.indent));
            sys::yaml_emitter_set_width(raw, number(style.width));
            sys::yaml_emitter_set_unicode(raw, style.allow_unicode);
            emitter.send(|event| {
                sys::yaml_stream_start_event_initialize(event, sys::YAML_UTF8_ENCODING).ok
            });
            emitter.send(|event| {
                let (version, tags, implicit) = (null_mut(), null_mut(), !style.explicit_start);
                sys::yaml_document_start_event_initialize(event, version, tags, tags, implicit).ok
            });
        }
        emitter
    }

    /// Events must come in the order of a well-formed value.
    pub fn emit(&mut self, event: Event<'_>) {
        let scalar = |raw, tag: &CStr, text: &str, (plain, quoted), style| {
            let length = i32::try_from(text.len()).expect("a scalar is under 2 GiB");
            let (tag, text) = (tag.as_ptr().cast(), text.as_ptr());
            // SAFETY: `raw` is room for an event; libyaml copies the tag and `length` bytes.
            unsafe {
                sys::yaml_scalar_event_initialize(
                    raw,
                    null(),
                    tag,
                    text,
                    length,
                    plain,
                    quoted,
                    style,
                )
            }
        };
        let (plain, quoted) = (sys::YAML_PLAIN_SCALAR_STYLE, sys::YAML_DOUBLE_QUOTED_SCALAR_STYLE);
        // SAFETY: each arm initialises the event.
        unsafe {
            self.send(|raw| match event {
                Event::Text { text, may_be_plain } => {
                    let style = if text.contains(is_astral) { quoted } else { plain };
                    scalar(raw, c"tag:yaml.org,2002:str", text, (may_be_plain, true), style).ok
                }
                Event::Typed { text, tag } => scalar(raw, tag, text, (true, false), plain).ok,
                Event::Binary { base64 } => {
                    let literal = sys::YAML_LITERAL_SCALAR_STYLE;
                    scalar(raw, c"tag:yaml.org,2002:binary", base64, (false, false), literal).ok
                }
                Event::Sequence { is_flow } => {
                    let style = match is_flow {
                        true => sys::YAML_FLOW_SEQUENCE_STYLE,
                        false => sys::YAML_BLOCK_SEQUENCE_STYLE,
                    };
                    sys::yaml_sequence_start_event_initialize(raw, null(), null(), true, style).ok
                }
                Event::Mapping { is_flow } => {
                    let style = match is_flow {
                        true => sys::YAML_FLOW_MAPPING_STYLE,
                        false => sys::YAML_BLOCK_MAPPING_STYLE,
                    };
                    sys::yaml_mapping_start_event_initialize(raw, null(), null(), true, style).ok
                }
                Event::SequenceEnd => sys::yaml_sequence_end_event_initialize(raw).ok,
                Event::MappingEnd => sys::yaml_mapping_end_event_initialize(raw).ok,
            });
        }
    }

    pub fn finish(mut self, explicit_end: bool) -> String {
        // SAFETY: both closures initialise the event, and libyaml writes nothing after the end.
        let bytes = unsafe {
            self.send(|event| sys::yaml_document_end_event_initialize(event, !explicit_end).ok);
            self.send(|event| sys::yaml_stream_end_event_initialize(event).ok);
            std::mem::take(&mut *self.output)
        };
        let text = String::from_utf8(bytes).expect("libyaml writes UTF-8");
        let mut escaped = String::with_capacity(text.len());
        for character in text.chars() {
            match is_astral(character) {
                true => escaped += &format!("\\U{:08X}", u32::from(character)),
                false => escaped.push(character),
            }
        }
        escaped
    }

    /// # Safety
    /// `initialize` must fill the event when it returns true.
    unsafe fn send(&mut self, initialize: impl FnOnce(*mut sys::yaml_event_t) -> bool) {
        let mut event = MaybeUninit::uninit();
        assert!(initialize(event.as_mut_ptr()), "libyaml takes any UTF-8");
        // SAFETY: the event is filled, and the emitter takes it over.
        let sent = unsafe { sys::yaml_emitter_emit(self.raw, event.as_mut_ptr()) };
        assert!(sent.ok, "events are in order");
    }
}

impl Drop for Emitter {
    fn drop(&mut self) {
        // SAFETY: both came from a `Box`, were initialised, and are not used again.
        unsafe {
            sys::yaml_emitter_delete(self.raw);
            drop(Box::from_raw(self.raw.cast::<MaybeUninit<sys::yaml_emitter_t>>()));
            drop(Box::from_raw(self.output));
        }
    }
}

/// Salt's libyaml escapes characters such as emoji, and ours would not.
fn is_astral(character: char) -> bool {
    character > '\u{ffff}'
}

unsafe fn append(output: *mut c_void, bytes: *mut u8, length: u64) -> i32 {
    // SAFETY: libyaml passes back `Emitter::output`, with `length` bytes of its own buffer.
    unsafe {
        let bytes = std::slice::from_raw_parts(bytes, length as usize);
        (*output.cast::<Vec<u8>>()).extend_from_slice(bytes);
    }
    1
}
