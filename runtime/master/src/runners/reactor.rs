//! The `reactor` runner.

use saltern_core::{CallError, Reply};
use saltern_engine::{Call, Native};
use saltern_value::{Map, map};

use super::failed;
use super::run::client;

pub(super) const RUNNERS: &[Native] = &[
    Native::data(
        "reactor.list(saltenv='base', test=None)",
        "The running master's tag patterns, each with the files that react to it.",
        |call| ask(call, map! { "action" => "list" }),
    ),
    Native::data(
        "reactor.add(event, reactors, saltenv='base', test=None)",
        "Has the file or files `reactors` react to the tag pattern `event`, until the master stops.",
        |call| {
            let (event, files) = (call.text("event"), call.value("reactors")?);
            ask(call, map! { "action" => "add", "event" => event, "reactors" => files })
        },
    )
    .changing(),
    Native::data(
        "reactor.delete(event, saltenv='base', test=None)",
        "Stops the reactions to the tag pattern `event`, until the master stops.",
        |call| ask(call, map! { "action" => "delete", "event" => call.text("event") }),
    )
    .changing(),
];

fn ask(call: &Call, request: Map) -> Result<Reply, CallError> {
    client(call)?.manage_reactor(request).map(Reply::from).map_err(failed)
}
