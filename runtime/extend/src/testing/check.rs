//! Compares what a module did with what its test expects.

use anyhow::{Result, anyhow, bail, ensure};
use saltern_value::{Map, Value};

use crate::workbench::Answer;

/// A value is cut to this many characters in a failure.
const MAX_SHOWN: usize = 2000;

pub fn call(expected: &Map, answer: Answer) -> Result<()> {
    match (answer, expected.get("fails")) {
        (Err(error), Some(part)) => contains("error", &error.message, part),
        (Err(error), None) => bail!("it failed: {error}"),
        (Ok(reply), Some(_)) => bail!("it should fail, and returned {}", shown(&reply.value)),
        (Ok(reply), None) => {
            equals("value", &reply.value, expected.get("returns"))?;
            let retcode = expected.get("retcode").cloned().unwrap_or(0.into());
            equals("return code", &reply.retcode.into(), Some(&retcode))
        }
    }
}

pub fn state(expected: &Map, state: &Value) -> Result<()> {
    // A failure passes only where it is expected.
    let is_unforeseen = state["result"] == Value::Bool(false) && !expected.contains_key("result");
    let result = if is_unforeseen { Some(&Value::Bool(true)) } else { expected.get("result") };
    equals("result", &state["result"], result)
        .and_then(|()| equals("changes", &state["changes"], expected.get("changes")))
        .map_err(|failure| with_comment(failure, state))?;
    let comment = state["comment"].to_string();
    expected.get("comment").map_or(Ok(()), |part| contains("comment", &comment, part))
}

/// `real` has succeeded.
pub fn prediction(expected: &Map, dry: &Value, real: &Value) -> Result<()> {
    let result = if real["changes"].is_truthy() { Value::Null } else { true.into() };
    let changes = expected.get("predicts").unwrap_or(&real["changes"]);
    equals("dry run's result", &dry["result"], Some(&result))
        .map_err(|failure| with_comment(failure, dry))?;
    equals("dry run's changes", &dry["changes"], Some(changes)).map_err(|failure| {
        anyhow!("{failure}\nhint: if a dry run cannot know the changes, give its own as `predicts`")
    })
}

pub fn second_run(state: &Value) -> Result<()> {
    equals("second run's result", &state["result"], Some(&true.into()))
        .map_err(|failure| with_comment(failure, state))?;
    ensure!(
        !state["changes"].is_truthy(),
        "a second run made changes again: {}\n\
         hint: give the replies that the change has altered under `afterwards`, or add `skip: [second_run]`",
        shown(&state["changes"])
    );
    Ok(())
}

pub fn equals(what: &str, actual: &Value, expected: Option<&Value>) -> Result<()> {
    match expected {
        Some(expected) if expected != actual => {
            bail!("expected the {what} {}, and got {}", shown(expected), shown(actual))
        }
        _ => Ok(()),
    }
}

fn contains(what: &str, actual: &str, part: &Value) -> Result<()> {
    ensure!(
        actual.contains(&part.to_string()),
        "expected {part:?} in the {what}, and got: {actual}"
    );
    Ok(())
}

fn with_comment(failure: anyhow::Error, state: &Value) -> anyhow::Error {
    anyhow!("{failure}\nits comment: {}", state["comment"])
}

fn shown(value: &Value) -> String {
    let text = format!("{value:?}");
    match text.char_indices().nth(MAX_SHOWN) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text,
    }
}
