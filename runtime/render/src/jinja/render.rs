//! The state of one render, and the variables that every template in it sees.

use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use foldhash::HashMap;
use minijinja::value::Object;
use minijinja::{State, Value};
use saltern_core::{Store, lock};

use super::guarded::Watch;
use super::salt::Salt;
use super::sources::Sources;
use crate::error::{Place, Result, check_text_size, error};
use crate::live::{Dict, Missing, Undefined};
use crate::options::Syntax;
use crate::{Host, Live, Request, budget, library};

/// The name under which a filter finds the render.
const HANDLE: &str = "__render";
const STORES: [(&str, Store); 3] =
    [("grains", Store::Grains), ("pillar", Store::Pillar), ("opts", Store::Config)];

pub struct Render {
    pub host: Arc<dyn Host>,
    pub(super) sources: Arc<Sources>,
    pub(super) saltenv: String,
    pub(super) watch: Option<Watch>,
    root: usize,
    sls: Option<String>,
    context: Live,
    stores: [OnceLock<Value>; 3],
    is_strict: bool,
    written: AtomicUsize,
    progress: Mutex<Progress>,
}

#[derive(Default)]
pub(super) struct Progress {
    /// The variables around the definition of the macro that is running, for what it includes.
    pub inherited: Live,
    /// The templates found so far, by path.
    pub found: indexmap::IndexMap<String, usize>,
    /// The `tpldir` of the template loaded last.
    pub last_folder: Option<String>,
    /// Imports without context run once in a render.
    pub modules: HashMap<usize, Value>,
    /// A `break` or `continue` on its way out of a block.
    pub leaving: Option<Value>,
}

impl Render {
    pub(super) fn new(
        root: usize,
        request: &Request,
        host: Arc<dyn Host>,
        sources: Arc<Sources>,
        syntax: &Syntax,
    ) -> Self {
        Self {
            host,
            sources,
            saltenv: request.saltenv.clone(),
            watch: syntax.guard.clone().map(Watch::new),
            root,
            sls: request.sls.clone(),
            context: request.context.clone(),
            stores: Default::default(),
            is_strict: !syntax.allow_undefined,
            written: AtomicUsize::new(0),
            progress: Mutex::default(),
        }
    }

    pub fn of(state: &mut State) -> Result<Arc<Self>> {
        if let Some(render) = state.get_extension::<Arc<Self>>() {
            return Ok(render.clone());
        }
        let render = state.lookup(HANDLE).and_then(|handle| handle.downcast_object());
        let render = render.ok_or_else(|| error(format!("the name {HANDLE} is reserved")))?;
        Ok(state.get_or_insert_extension::<Arc<Self>>(render).clone())
    }

    pub(super) fn progress(&self) -> MutexGuard<'_, Progress> {
        lock(&self.progress)
    }

    /// The first template and all that it loaded.
    pub(super) fn templates(&self) -> Vec<usize> {
        [self.root].into_iter().chain(self.progress().found.values().copied()).collect()
    }

    pub(super) fn count_output(&self, bytes: usize) -> Result<()> {
        check_text_size(self.written.fetch_add(bytes, Ordering::Relaxed) + bytes)
    }

    pub(super) fn with_inherited(&self, inherited: Live, run: impl FnOnce() -> Result) -> Result {
        let outer = std::mem::replace(&mut self.progress().inherited, inherited);
        let result = run();
        self.progress().inherited = outer;
        result
    }

    pub fn undefined(state: &mut State, missing: Missing, line: Option<usize>) -> Result {
        let place = line.map(|line| Place { template: running(state), line: Some(line) });
        Ok(Value::from_object(Undefined { missing, place, is_strict: Self::of(state)?.is_strict }))
    }

    pub(super) fn variable(&self, name: &str) -> Option<Value> {
        if let Some(value) = self.context.get(name) {
            return Some(value.0);
        } else if let Some(index) = STORES.iter().position(|(store, _)| *store == name) {
            let load = || {
                budget::off_the_clock(|| self.host.store(STORES[index].1))
                    .map_or_else(|why| error(why).into(), |store| store.0)
            };
            return Some(self.stores[index].get_or_init(load).clone());
        }
        match name {
            "salt" => Some(Salt::of(self.host.clone())),
            "saltenv" => Some(self.saltenv.as_str().into()),
            "proxy" => Some(Dict::of([])),
            _ if name.starts_with("sls") || name.starts_with("tpl") => {
                self.sls_variable(name).map(Value::from)
            }
            _ => library::global(name),
        }
    }

    fn sls_variable(&self, name: &str) -> Option<String> {
        let (sls, path) = (self.sls.as_deref()?, self.sources.get(self.root).path);
        let folder = path
            .as_deref()
            .map_or_else(|| sls.replace('.', "/"), |path| folder_of(path).to_owned());
        Some(match name {
            "sls" => sls.to_owned(),
            "slspath" => folder,
            "sls_path" => folder.replace('/', "_"),
            "slscolonpath" => folder.replace('/', ":"),
            "slsdotpath" | "tpldot" => folder.replace('/', "."),
            "tpldir" if folder.is_empty() => ".".to_owned(),
            "tpldir" => folder,
            "tplfile" => path?.to_string(),
            "tplpath" => self.host.local_path(&self.saltenv, &path?)?,
            _ => return None,
        })
    }
}

impl Object for Render {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        self.get_value_by_str(key.as_str()?)
    }

    fn get_value_by_str(self: &Arc<Self>, name: &str) -> Option<Value> {
        if name == HANDLE {
            return Some(Value::from_dyn_object(self.clone()));
        }
        let inherited = self.progress().inherited.get(name);
        inherited.map(|value| value.0).or_else(|| self.variable(name))
    }
}

impl fmt::Debug for Render {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(HANDLE)
    }
}

pub(super) fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// The number of the template whose code is running.
pub(super) fn running(state: &State) -> usize {
    state.name().parse().unwrap_or_default()
}

/// The variables that templates have set around the running code.
pub(super) fn local_variables(state: &mut State) -> Result<Live> {
    let inherited = Render::of(state)?.progress().inherited.clone();
    let names = state.known_variables();
    let locals = (names.iter().filter(|name| !name.starts_with("__"))).filter_map(|name| {
        Some((Live::from(&**name), Live(state.lookup(name).filter(|value| !value.is_undefined())?)))
    });
    Ok(inherited.entries().into_iter().chain(locals).collect())
}

/// The variables that the running code can name, other than Jinja's globals.
pub fn visible_variables(state: &mut State) -> Result<Live> {
    let render = Render::of(state)?;
    let usual = "grains pillar opts saltenv sls slspath sls_path slsdotpath slscolonpath tplpath tplfile tpldir tpldot";
    let usual =
        usual.split(' ').filter_map(|name| Some((name.into(), Live(render.variable(name)?))));
    Ok(usual.chain(render.context.entries()).chain(local_variables(state)?.entries()).collect())
}
