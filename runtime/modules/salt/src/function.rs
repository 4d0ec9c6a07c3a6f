//! `salt.function`.

use salt::prelude::*;
use salt::{Verdict, job};

use crate::fleet::{Fleet, listed, require_master};

/// Runs an execution function on minions. One fails by a return code, or by returning `False`.
#[salt::function]
pub fn function(
    /// The function.
    name: String,
    /// Its arguments. Text in place of a list is split at blanks.
    arg: Option<Value>,
    /// Its keywords.
    kwarg: Map,
    /// Whether a minion that does not return has failed. By default only one that was offline has,
    /// since it never ran the function.
    expect_minions: Option<bool>,
    /// An execution function that is called on the master with each return, and says if it is good.
    fail_function: Option<String>,
    fleet: Fleet,
) -> Result<Outcome> {
    require_master()?;
    fleet.check()?;
    let arg = match arg.unwrap_or_default() {
        Value::Str(words) => words.split_whitespace().map(Value::from).collect(),
        list => Vec::from_value(list)?,
    };
    let would = format!("Function {name} would be executed on target {}", fleet.tgt);
    Change::new(Map::new()).would(would).apply_with(|outcome| {
        let run = fleet.send("master.publish", &name, (arg, kwarg), expect_minions)?;
        let (mut returns, mut failed) = (Map::new(), Vec::new());
        for answer in run.answers {
            let value = answer.value.unwrap_or(false.into());
            let is_good = match &fail_function {
                _ if answer.has_error_code || value == Value::Bool(false) => false,
                Some(judge) => job::call(judge, [&value])?.is_truthy(),
                None => true,
            };
            if !is_good && !answer.may_fail {
                failed.push(answer.id.clone());
            }
            returns.insert(answer.id, value);
        }
        let ran = format!("Function {name} ran on {}.", listed(&returns));
        (outcome.verdict, outcome.comment) = if returns.is_empty() {
            (Verdict::Failed, "No minions responded".into())
        } else if failed.is_empty() {
            (Verdict::Succeeded, format!("Function ran successfully. {ran}"))
        } else {
            let failed = failed.join(", ");
            (Verdict::Failed, format!("Running function {name} failed on minions: {failed} {ran}"))
        };
        if !returns.is_empty() {
            outcome.changes.insert("ret", returns);
        }
        outcome.extra = run.extra;
        Ok(())
    })
}
