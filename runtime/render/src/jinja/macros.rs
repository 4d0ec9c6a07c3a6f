//! Jinja's way of calling a macro.

use minijinja::{State, Value};

use super::render::{Render, local_variables};
use crate::Live;
use crate::error::Result;
use crate::live::{Dict, List};
use crate::python::call::{Call, Callable};

/// A macro takes these if its body names them.
pub const IMPLICIT_PARAMETERS: [&str; 3] = ["caller", "varargs", "kwargs"];

/// Wraps a body whose first `declared` parameters are the author's, and the rest implicit.
pub fn define(
    state: &mut State,
    body: Value,
    name: &str,
    declared: usize,
    lends_context: bool,
) -> Result {
    crate::budget::check(0)?;
    let parameters: Vec<String> =
        body.get_attr("arguments")?.try_iter()?.map(String::from).collect();
    let surroundings = if lends_context { local_variables(state)? } else { Live::null() };
    Ok(Callable::of(name, move |call| {
        let arguments = bind(call, parameters.split_at(declared))?;
        let render = Render::of(call.state)?;
        let run = || body.call(call.state, &arguments);
        let output = render.with_inherited(surroundings.clone(), run)?;
        super::guarded::own(call.state, output)
    }))
}

fn bind(call: &mut Call, (declared, implicit): (&[String], &[String])) -> Result<Vec<Value>> {
    let mut arguments: Vec<_> =
        declared.iter().map(|name| call.given(name).unwrap_or_default()).collect();
    for name in implicit {
        arguments.push(match name.as_str() {
            "varargs" => List::tuple(call.rest()),
            "kwargs" => {
                Dict::of(call.keywords().into_iter().map(|(name, value)| (name.into(), value)))
            }
            _ => call.keyword(name).unwrap_or_default(),
        });
    }
    call.finish()?;
    Ok(arguments)
}
