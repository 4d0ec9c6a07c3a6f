//! The options of the `stateconf` renderer, and the requisites that they add.

use saltern_core::Diagnostic;
use saltern_value::{Map, Value, map};

use crate::stateconf::{SET, module_of};

#[derive(Clone, Copy, Default)]
pub struct Options {
    /// `-o`: each state requires the one above it.
    is_ordered: bool,
    /// `-s`: the first state requires a `.start` state.
    has_start: bool,
    /// `-G`
    pub omits_goal: bool,
}

impl Options {
    /// None unless the step is `stateconf`, with what is supported after it.
    pub fn parse(step: &str) -> Option<Self> {
        let words = Vec::from_iter(step.split_whitespace());
        let flags = words.strip_prefix(&["stateconf"])?;
        let mut options = Self::default();
        for flag in flags.strip_suffix(&["yaml", ".", "jinja"]).unwrap_or(flags) {
            for letter in flag.strip_prefix('-')?.chars() {
                match letter {
                    'o' => options.is_ordered = true,
                    's' => options.has_start = true,
                    'G' => options.omits_goal = true,
                    _ => return None,
                }
            }
        }
        Some(options)
    }

    pub fn add_requisites(self, states: &mut Map) -> Result<(), Diagnostic> {
        let own = (states.iter_mut())
            .filter(|(id, _)| !matches!(id.as_str(), Some("include" | "exclude" | "extend")));
        let (mut first, mut previous) = (None, None);
        for (id, body) in own {
            for (function, arguments) in
                body.as_map_mut().into_iter().flat_map(|body| body.iter_mut())
            {
                let this = Value::from(map! { module_of(function) => id });
                first.get_or_insert_with(|| this.clone());
                if let Some(above) = previous.replace(this).filter(|_| self.is_ordered) {
                    require(arguments, above);
                }
            }
        }
        if let Some(first) = first.filter(|_| self.has_start)
            && states.insert(".start", map! { SET => [map! { "require_in" => [first] }] }).is_some()
        {
            return Err(Diagnostic::new("stateconf -s makes the state '.start' itself"));
        }
        Ok(())
    }
}

/// Arguments of the wrong shape are left for the state compiler to report.
fn require(arguments: &mut Value, target: Value) {
    let Value::List(arguments) = arguments else { return };
    let mut named = arguments.iter_mut().filter_map(Value::as_map_mut);
    match named.find_map(|argument| argument.get_mut("require")) {
        Some(Value::List(targets)) => targets.insert(0, target),
        Some(_) => {}
        None => arguments.push(map! { "require" => [target] }.into()),
    }
}
