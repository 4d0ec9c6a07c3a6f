//! What a record is about: its own fields, and those of the job that its thread is in.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt::{Debug, Write as _};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use saltern_core::lock;
use tracing::field::{Field, Visit};
use tracing::{Event, span};

/// The only fields that are kept apart from the message. None is ever an argument or a return.
pub const NAMES: [&str; 5] = ["jid", "minion", "function", "user", "tag"];

#[derive(Clone, Default)]
pub struct Fields {
    pub message: String,
    /// In the order of [`NAMES`].
    pub values: [Option<String>; NAMES.len()],
}

impl Fields {
    pub fn get(&self, name: &str) -> Option<&str> {
        self.values[NAMES.iter().position(|known| *known == name)?].as_deref()
    }
}

impl Visit for Fields {
    fn record_str(&mut self, field: &Field, value: &str) {
        self.record_debug(field, &format_args!("{value}"));
    }

    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        let _ = match (field.name(), NAMES.iter().position(|name| *name == field.name())) {
            (_, Some(index)) => write!(self.values[index].insert(String::new()), "{value:?}"),
            ("message", _) => write!(self.message, "{value:?}"),
            (name, _) => write!(self.message, " {name}={value:?}"),
        };
    }
}

thread_local! {
    static ENTERED: RefCell<Vec<span::Id>> = const { RefCell::new(Vec::new()) };
}

#[derive(Default)]
pub struct Spans {
    made: AtomicU64,
    open: Mutex<HashMap<span::Id, Fields>>,
}

impl Spans {
    pub fn open(&self, attributes: &span::Attributes<'_>) -> span::Id {
        let id = span::Id::from_u64(self.made.fetch_add(1, Ordering::Relaxed) + 1);
        let mut fields = Fields::default();
        attributes.record(&mut fields);
        lock(&self.open).insert(id.clone(), fields);
        id
    }

    pub fn close(&self, id: &span::Id) -> bool {
        lock(&self.open).remove(id).is_some()
    }

    pub fn enter(id: &span::Id) {
        ENTERED.with_borrow_mut(|entered| entered.push(id.clone()));
    }

    pub fn exit(id: &span::Id) {
        ENTERED.with_borrow_mut(|entered| entered.retain(|other| other != id));
    }

    pub fn fields_of(&self, event: &Event<'_>) -> Fields {
        let innermost = ENTERED.try_with(|entered| entered.borrow().last().cloned()).ok().flatten();
        let inherited = innermost.and_then(|id| lock(&self.open).get(&id).cloned());
        let mut fields = inherited.unwrap_or_default();
        event.record(&mut fields);
        fields
    }
}
