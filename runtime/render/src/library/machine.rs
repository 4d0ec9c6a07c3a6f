//! Salt's filters that look at the machine. Each calls a function, so permissions apply to it.

use minijinja::Value;

use crate::error::Result;
use crate::jinja::{Render, Salt};
use crate::python::call::{Arguments, Call, Table};

pub const FILTERS: Table = &[
    ("which", |call| forward(call, "cmd.which")),
    ("file_hashsum", |call| forward(call, "file.get_hash")),
    ("list_files", |call| forward(call, "file.find")),
    ("get_uid", |call| {
        let user = call.value("user")?;
        Ok(ask(call, "user.info", user)?.get_attr("uid").ok().filter(Value::is_integer).into())
    }),
    ("is_empty", |call| {
        let path = call.value("filename")?;
        let exists = ask(call, "file.file_exists", path.clone())?.is_true();
        Ok((exists && ask(call, "file.stats", path)?.get_attr("size")?.as_i64() == Some(0)).into())
    }),
];

/// Calls a function with the arguments of this call.
pub fn forward(call: &mut Call, function: &str) -> Result {
    Salt::call(&*Render::of(call.state)?.host, function, call.remaining())
}

fn ask(call: &mut Call, function: &str, argument: Value) -> Result {
    Salt::call(&*Render::of(call.state)?.host, function, Arguments::default().after(argument))
}
