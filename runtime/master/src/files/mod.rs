//! The file server: the user's roots, then the installed packages, as minions see them.

use std::sync::Arc;

use saltern_core::CallError;
use saltern_engine::Engine;
use saltern_value::{Map, Value};

pub struct FileServer {
    _engine: Arc<Engine>,
}

impl FileServer {
    pub fn new(engine: Arc<Engine>) -> Self {
        Self { _engine: engine }
    }

    /// Answers the minion `id`, unless `command` is not the file server's. It may wait for the disk.
    pub fn answer(
        &self,
        _id: &str,
        _command: &str,
        _fields: &Map,
    ) -> Option<Result<Value, CallError>> {
        None
    }

    /// To be called at each `_return`: the minion's next job sees the packages as they are then.
    pub fn job_ended(&self, _id: &str) {}
}
