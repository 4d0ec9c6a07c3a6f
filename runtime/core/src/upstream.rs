//! A minion's master, as the engine sees it.

use saltern_value::{Map, Value};

use crate::CallError;

/// A signed-in connection to a master. Many threads may ask at once.
pub trait Upstream: Send + Sync {
    /// Sends a command such as `_pillar`, and waits for its answer. A refusal is an error.
    fn request(&self, command: &str, fields: Map) -> Result<Value, CallError>;

    /// Whether the master is Saltern's, which knows commands that Salt's does not.
    fn is_saltern(&self) -> bool;
}
