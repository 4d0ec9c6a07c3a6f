//! Sends events on the master. A minion's `event` functions are part of the engine.

use salt::prelude::*;

salt::runner_module!(send);

/// Puts an event on the master's bus.
#[salt::function]
fn send(
    /// Its tag.
    tag: String,
    /// What it carries.
    data: Map,
) -> Result<bool> {
    salt::job::send_event(&tag, data).map(|()| true)
}
