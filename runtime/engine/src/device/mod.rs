//! An engine that stands for a device, and the driver that reaches it.
//!
//! [`Engine::for_device`] makes one, and [`Device::drive`] says what drives it. Its jobs are
//! ordinary jobs, whose id, grains and pillar are the device's. A function is the driver's
//! operation, or else works on the engine's own data, or else is a module's that cannot touch the
//! managing host. Any other is an error.
//!
//! Nothing connects before a job needs the device. Whatever may call the driver needs a thread with
//! [`saltern_core::Scope::STACK_BYTES`] of stack.

mod line;

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use saltern_core::config::Role;
use saltern_core::{Arguments, CallError, Config, ModuleKind, Reply, Scope};
use saltern_render::Live;
use saltern_sandbox::Module;
use saltern_value::{Map, Value};

use self::line::{Line, Route};
use crate::{Engine, Job, lock};

#[derive(Clone, Debug, PartialEq)]
pub struct Driver {
    /// [`ModuleKind::Proxy`] or [`ModuleKind::Resource`].
    pub kind: ModuleKind,
    /// A built-in, or `NAME.wasm` in the kind's folder.
    pub name: String,
    /// All that the driver is told about its device.
    pub settings: Map,
}

type Loaded = (Arc<Driver>, Arc<Module>);

/// Reads the driver from a pillar. `None` leaves it as it is.
pub type PillarReader =
    Box<dyn Fn(&Map) -> Option<Result<Option<Driver>, CallError>> + Send + Sync>;

pub struct Device {
    reader: OnceLock<PillarReader>,
    has_seen_pillar: AtomicBool,
    driver: Mutex<Result<Option<Arc<Driver>>, CallError>>,
    line: Line,
    facts: Mutex<Facts>,
}

/// The grains that the driver last gave. They outlast an outage, since the pillar depends on them.
#[derive(Default)]
struct Facts {
    grains: Map,
    state: FactsState,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum FactsState {
    #[default]
    Wanted,
    /// They are not asked for again until the device has answered something.
    Missed,
    Known,
}

impl Device {
    pub(crate) fn new() -> Self {
        Self {
            reader: OnceLock::new(),
            has_seen_pillar: false.into(),
            driver: Mutex::new(Ok(None)),
            line: Line::default(),
            facts: Mutex::default(),
        }
    }

    /// Has the driver come from the pillar that the engine keeps, as a proxy's does.
    pub fn follow_pillar(&self, reader: PillarReader) {
        self.reader.get_or_init(|| reader);
    }

    /// Says whether this pillar has changed the driver, and with it the grains that it came from.
    pub(crate) fn take_pillar(&self, pillar: &Map) -> bool {
        let driver = self.reader.get().and_then(|read| read(pillar));
        let is_new = driver.is_some_and(|driver| self.drive(driver));
        self.has_seen_pillar.store(true, Ordering::SeqCst);
        is_new
    }

    fn awaits_pillar(&self) -> bool {
        self.reader.get().is_some() && !self.has_seen_pillar.load(Ordering::SeqCst)
    }

    /// Sets the driver, and says whether that is a change. The next call then connects anew.
    ///
    /// With `None`, as at first, there is nothing to reach and `test.ping` is true. An error is the
    /// answer to every function but the engine's own.
    pub fn drive(&self, driver: Result<Option<Driver>, CallError>) -> bool {
        let driver = driver.map(|driver| driver.map(Arc::new));
        let mut current = lock(&self.driver);
        let is_new = *current != driver;
        if is_new {
            *current = driver;
            *lock(&self.facts) = Facts::default();
        }
        is_new
    }

    /// Whether a connection is open and waits for the next call.
    pub fn is_connected(&self) -> bool {
        self.line.is_open()
    }

    pub(crate) fn known_grains(&self) -> Map {
        lock(&self.facts).grains.clone()
    }

    pub(crate) fn forget_grains(&self) {
        lock(&self.facts).state = FactsState::Wanted;
    }
}

/// Where the grains that jobs set are kept.
pub(crate) fn grains_file(config: &Config) -> PathBuf {
    match config.role() {
        Role::Proxy => config.config_dir().join("proxy.d").join(config.id()).join("grains"),
        _ => config.cache_dir().join("grains"),
    }
}

impl Engine {
    /// A device's grains as they are known, without a call that could wait for it.
    pub fn grains_at_hand(&self) -> Result<Live, CallError> {
        self.grains().load()
    }
}

impl Job {
    /// The ids and settings that a resource type finds in its entry of the pillar. Any engine's job
    /// may ask.
    pub fn discover(&self, driver: &str, entry: &Value) -> Result<Vec<(String, Map)>, CallError> {
        let module = self.load_driver(ModuleKind::Resource, driver)?;
        let found = module.discover(entry, self.handle(), &self.first_scope())?;
        Ok(found.into_iter().map(|device| (device.id, device.settings)).collect())
    }

    /// Fails if the device's driver cannot be loaded. It does not connect.
    pub fn check_driver(&self) -> Result<(), CallError> {
        self.driver().map(drop)
    }

    /// Succeeds if the device answers now. A connection that has died is made again.
    pub fn ping_device(&self) -> Result<(), CallError> {
        self.ping_in(&self.first_scope())
    }

    /// As [`Self::ping_device`], except that a device that is at work on a call is left alone.
    pub fn keep_device_alive(&self) -> Result<(), CallError> {
        match self.engine().device() {
            Some(device) if !device.line.is_busy() && !device.awaits_pillar() => self.ping_device(),
            _ => Ok(()),
        }
    }

    /// Has the driver disconnect, once its current call is over. A later call connects again.
    pub fn disconnect_device(&self) -> Result<(), CallError> {
        let device = self.engine().device();
        device.map_or(Ok(()), |device| device.line.close(self.handle(), &self.first_scope()))
    }

    pub(crate) fn ping_in(&self, scope: &Scope) -> Result<(), CallError> {
        self.on_device(scope, true, |connection, job| connection.ping(job, scope)).map(drop)
    }

    pub(crate) fn operate(
        &self,
        name: &str,
        is_query: bool,
        arguments: &Arguments,
        scope: &Scope,
    ) -> Result<Reply, CallError> {
        let reply = self.on_device(scope, is_query, |connection, job| {
            connection.call(name, arguments.clone(), job, scope)
        });
        reply?.ok_or_else(|| CallError::failed(format!("'{}' no longer has a driver", self.id())))
    }

    /// Asks the driver for grains if they are wanted. A device that does not give them keeps those
    /// that it had.
    pub(crate) fn gather_device_grains(&self) -> Result<(), CallError> {
        let Some(device) = self.engine().device() else { return Ok(()) };
        if device.awaits_pillar() || lock(&device.facts).state != FactsState::Wanted {
            return Ok(());
        }
        let (scope, asked) = (self.first_scope(), lock(&device.driver).clone());
        if asked.is_err() {
            return Ok(());
        }
        let given = self.on_device(&scope, true, |connection, job| connection.grains(job, &scope));
        scope.cancellation.check()?;
        let (driver, mut facts) = (lock(&device.driver), lock(&device.facts));
        match given {
            _ if *driver != asked => {}
            Ok(grains) => {
                *facts = Facts { grains: grains.unwrap_or_default(), state: FactsState::Known }
            }
            Err(error) => {
                tracing::warn!("the grains of '{}' are incomplete: {error}", self.id());
                facts.state = FactsState::Missed;
            }
        }
        Ok(())
    }

    /// Fetches the pillar, if it is yet to name the driver.
    pub(crate) fn await_driver(&self) -> Result<(), CallError> {
        if self.engine().device().is_some_and(Device::awaits_pillar) {
            self.kept_pillar()?;
        }
        Ok(())
    }

    /// The driver of this job's device, and its module.
    pub(crate) fn driver(&self) -> Result<Option<Loaded>, CallError> {
        let Some(device) = self.engine().device() else { return Ok(None) };
        self.await_driver()?;
        let Some(driver) = lock(&device.driver).clone()? else { return Ok(None) };
        let module = self.load_driver(driver.kind, &driver.name)?;
        Ok(Some((driver, module)))
    }

    fn load_driver(&self, kind: ModuleKind, name: &str) -> Result<Arc<Module>, CallError> {
        let scope = Scope::default();
        self.component(kind, name, &scope)?.ok_or_else(|| {
            let known = self.loader().names(kind, &self.module_environments(&scope));
            CallError::failed(format!(
                "there is no {} driver named '{name}'\n\
                 hint: there are {}; another goes in salt://{}/{name}.wasm",
                kind.name(),
                Vec::from_iter(known).join(", "),
                kind.folder(),
            ))
        })
    }

    /// `None` if there is no driver.
    fn on_device<T>(
        &self,
        scope: &Scope,
        is_query: bool,
        act: impl line::Act<T>,
    ) -> Result<Option<T>, CallError> {
        let Some(device) = self.engine().device() else { return Ok(None) };
        let (turn, driver, module) = loop {
            let Some((driver, module)) = self.driver()? else { return Ok(None) };
            let turn = device.line.take_turn(scope)?;
            // The pillar may have given another address or password during the wait.
            if matches!(&*lock(&device.driver), Ok(Some(now)) if Arc::ptr_eq(now, &driver)) {
                break (turn, driver, module);
            }
        };
        let route = Route { id: self.id(), driver, module, job: self.handle(), scope };
        let answer = turn.call(&route, is_query, act)?;
        let mut facts = lock(&device.facts);
        if facts.state == FactsState::Missed {
            facts.state = FactsState::Wanted;
            self.engine().are_grains_unsent.store(true, Ordering::SeqCst);
        }
        Ok(Some(answer))
    }
}
