//! The host calls that only the Python component has.

use std::sync::Arc;

use saltern_core::{Arguments, CallError};
use saltern_value::{Map, Value};
use wasmtime::component::Linker;
use wasmtime::{Result, StoreContextMut};

use crate::host::Guest;

/// What the Python files of one package, or the operator's, share in a job.
pub trait Origin: Send + Sync {
    /// One of those files, by a path such as `_utils/net.py`.
    fn read(&self, path: &str) -> Result<Option<Vec<u8>>, CallError>;

    /// The paths of those below a folder.
    fn list(&self, folder: &str) -> Result<Vec<String>, CallError>;

    /// `__context__`, as the component wrote it.
    fn context(&self) -> Option<String>;

    fn set_context(&self, context: String);
}

type Context<'a> = StoreContextMut<'a, Guest>;

fn origin(store: &Context) -> Result<Arc<dyn Origin>> {
    let script = store.data().module.script.as_ref();
    Ok(script.ok_or_else(|| wasmtime::Error::msg("it runs no Python file"))?.origin.clone())
}

/// The names that a function of `sys` lists.
fn listed(store: &Context, lister: &str, pattern: &str) -> Result<Vec<String>, CallError> {
    let (job, scope) = store.data().job()?;
    let names = job.call(lister, Arguments::new([pattern.into()], Map::new()), scope)?.value;
    Ok(names.one_or_many().iter().map(Value::to_string).collect())
}

/// A file that cannot be fetched stops the call. Python would take it for one that is absent.
pub(crate) fn link(linker: &mut Linker<Guest>) -> Result<()> {
    let mut host = linker.instance("saltern:python-salt/surroundings")?;
    host.func_wrap("read-source", |store: Context, (path,): (String,)| {
        Ok((origin(&store)?.read(&path)?,))
    })?;
    host.func_wrap("list-sources", |store: Context, (folder,): (String,)| {
        Ok((origin(&store)?.list(&folder)?,))
    })?;
    host.func_wrap("function-names", |store: Context, (): ()| {
        Ok((listed(&store, "sys.list_functions", "*")?,))
    })?;
    host.func_wrap("has-state", |store: Context, (function,): (String,)| {
        let names = listed(&store, "sys.list_state_functions", &function);
        Ok((names.is_ok_and(|names| names.contains(&function)),))
    })?;
    host.func_wrap("print-line", |store: Context, (line,): (String,)| {
        let (job, scope) = store.data().job()?;
        Ok((job.call("master.print", Arguments::new([line.into()], Map::new()), scope).is_ok(),))
    })?;
    host.func_wrap("shared-context", |store: Context, (): ()| Ok((origin(&store)?.context(),)))?;
    host.func_wrap("share-context", |store: Context, (context,): (String,)| {
        origin(&store).map(|origin| origin.set_context(context))
    })
}
