//! Checks that a minion answers, and states with made-up results.

use salt::prelude::*;

salt::execution_module!(ping, echo);
salt::state_module!(nop);

/// Answers `True`, to show that the minion is up.
#[salt::function]
fn ping() -> bool {
    true
}

/// Answers with its argument.
#[salt::function]
fn echo(
    /// What to answer.
    text: Value,
) -> Value {
    text
}

/// Does nothing, and succeeds.
#[salt::function]
fn nop(_name: Value, _ignored: Extra) -> Outcome {
    Outcome::unchanged("Success!")
}
