//! The states that the `stateconf` renderer reads and writes. Applying one does nothing.

use salt::prelude::*;

salt::state_module!(set, set as "context");

/// Does nothing. Its arguments are settings for the `stateconf` renderer.
#[salt::function]
fn set(
    /// Any text.
    _name: Value,
    /// The settings.
    _settings: Extra,
) -> Outcome {
    Outcome::unchanged("")
}
