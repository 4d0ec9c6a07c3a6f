//! Drives devices through proxy and resource modules.

mod confinement;

use std::sync::Arc;

use saltern_core::{Arguments, CallError, Function, Job, ModuleKind, Reply, Scope};
use saltern_value::{Map, Value, wire};
use wasmtime::component::{ComponentNamedList, ComponentType, Lift, Lower};

use self::confinement::Confinement;
use crate::Module;
use crate::bindings::wit::types;
use crate::bindings::{Error, decode_map};
use crate::instance::Instance;

#[derive(Clone, Debug, PartialEq)]
pub struct Device {
    /// What the device is targeted by.
    pub id: String,
    /// Its address, its credentials and whatever else the operator gave for it.
    pub settings: Map,
}

/// An execution function that a driver answers for its device.
#[derive(Clone, Debug)]
pub struct Operation {
    /// Named in full, such as `pkg.install`.
    pub function: Arc<Function>,
    /// It only looks, and so runs in a dry run too.
    pub is_query: bool,
}

#[derive(ComponentType, Lift, Lower)]
#[component(record)]
struct SentDevice {
    id: String,
    settings: String,
}

#[derive(ComponentType, Lift)]
#[component(record)]
struct SentOperation {
    signature: types::Signature,
    #[component(name = "is-query")]
    is_query: bool,
}

impl Module {
    /// What its proxy or resource driver answers, as it describes that. It is asked once.
    pub fn operations(self: &Arc<Self>, kind: ModuleKind) -> Result<&[Operation], CallError> {
        self.check_drives(kind)?;
        let operation = |SentOperation { signature, is_query }| {
            Ok(Operation { function: Arc::new(signature.try_into()?), is_query })
        };
        let describe = || Instance::describe(self, kind)?.into_iter().map(operation).collect();
        self.operations[kind as usize].get_or_init(describe).as_deref().map_err(Clone::clone)
    }

    /// The devices that a resource type's settings stand for.
    pub fn discover(
        self: &Arc<Self>,
        settings: &Value,
        job: Arc<dyn Job>,
        scope: &Scope,
    ) -> Result<Vec<Device>, CallError> {
        let kind = ModuleKind::Resource;
        self.check_drives(kind)?;
        let job = Confinement::new(self, settings.as_map().unwrap_or(&Map::new()))?.around(job);
        let (found,): (Result<Vec<SentDevice>, Error>,) = Instance::new(self, Arc::default())?
            .run("discover", job, scope, |instance| {
                instance.invoke(kind, "discover", (wire::encode(settings),))
            })?;
        let device =
            |SentDevice { id, settings }| Ok(Device { id, settings: decode_map(&settings)? });
        found?.into_iter().map(device).collect()
    }

    fn check_drives(&self, kind: ModuleKind) -> Result<(), CallError> {
        let drives = matches!(kind, ModuleKind::Proxy | ModuleKind::Resource | ModuleKind::Cloud);
        if drives && self.kinds().contains(&kind) {
            return Ok(());
        }
        let name = &self.manifest().name;
        Err(CallError::failed(format!("module '{name}' is not a {} driver", kind.name())))
    }
}

/// One connection to one device, with an instance of the driver to itself.
///
/// The driver sees its settings, and neither the pillar, the config nor other functions. `$device`
/// in its manifest is the `url`, else the `endpoint`, else the `host` and `port` of those settings.
///
/// It may outlive a job, so each call says which job it is for. Dropping it closes the driver's
/// sockets, but only [`Self::close`] lets the driver take its leave.
pub struct Connection {
    module: Arc<Module>,
    kind: ModuleKind,
    id: String,
    confinement: Confinement,
    /// Gone once the driver has been stopped.
    instance: Option<Instance>,
}

impl Connection {
    pub fn open(
        module: &Arc<Module>,
        kind: ModuleKind,
        device: &Device,
        job: Arc<dyn Job>,
        scope: &Scope,
    ) -> Result<Self, CallError> {
        module.check_drives(kind)?;
        let mut instance = Instance::new(module, Arc::default())?;
        instance.guest().set_cache_apart(kind, &device.id);
        let instance = Some(instance);
        let (id, confinement) = (device.id.clone(), Confinement::new(module, &device.settings)?);
        let mut connection = Self { module: module.clone(), kind, id, confinement, instance };
        let device =
            SentDevice { id: device.id.clone(), settings: wire::encode_map(&device.settings) };
        let (connected,): (Result<(), Error>,) =
            connection.invoke("connect", "connect", (device,), job, scope)?;
        connected?;
        Ok(connection)
    }

    /// Succeeds while the device answers.
    pub fn ping(&mut self, job: Arc<dyn Job>, scope: &Scope) -> Result<(), CallError> {
        let (answer,): (Result<(), Error>,) = self.invoke("ping", "ping", (), job, scope)?;
        Ok(answer?)
    }

    pub fn grains(&mut self, job: Arc<dyn Job>, scope: &Scope) -> Result<Map, CallError> {
        let (grains,): (Result<String, Error>,) =
            self.invoke("grains", "grains", (), job, scope)?;
        Ok(decode_map(&grains?)?)
    }

    /// Runs an operation, named in full. A dry run refuses all but queries.
    ///
    /// Unless the driver has operations of those names, `test.ping` and `grains.items` are
    /// [`Self::ping`] and [`Self::grains`].
    pub fn call(
        &mut self,
        name: &str,
        arguments: Arguments,
        job: Arc<dyn Job>,
        scope: &Scope,
    ) -> Result<Reply, CallError> {
        let operations = self.module.operations(self.kind)?;
        let Some(operation) = operations.iter().find(|known| known.function.name == name) else {
            let has_arguments = !arguments.positional.is_empty() || !arguments.keywords.is_empty();
            let value = match name {
                "test.ping" | "grains.items" if has_arguments => {
                    return Err(CallError::invalid(format!("{name} takes no arguments")));
                }
                "test.ping" => self.ping(job, scope).map(|()| true.into())?,
                "grains.items" => self.grains(job, scope)?.into(),
                _ => return Err(no_such_operation(&self.module, name, operations)),
            };
            return Ok(Reply { value, retcode: 0 });
        };
        if !operation.is_query {
            self.module.grants.check_change(scope, &format_args!("run {name} on '{}'", self.id))?;
        }
        let parameters = (name, types::Arguments::from(arguments));
        let (reply,): (Result<types::Reply, Error>,) =
            self.invoke(name, "call", parameters, job, scope)?;
        Ok(reply.and_then(Reply::try_from)?)
    }

    /// Whether the other end has closed a socket that the driver holds.
    pub fn is_hung_up(&mut self) -> bool {
        self.instance.as_mut().is_none_or(|instance| instance.guest().has_closed_socket())
    }

    /// Whether the device stayed silent for too long in the last call.
    pub fn has_timed_out(&mut self) -> bool {
        self.instance.as_mut().is_some_and(|instance| instance.guest().has_timed_out)
    }

    /// Tells the driver to disconnect, unless it has been stopped.
    pub fn close(mut self, job: Arc<dyn Job>, scope: &Scope) -> Result<(), CallError> {
        match self.instance {
            Some(_) => self.invoke("disconnect", "disconnect", (), job, scope),
            None => Ok(()),
        }
    }

    fn invoke<P, R>(
        &mut self,
        function: &str,
        export: &'static str,
        parameters: P,
        job: Arc<dyn Job>,
        scope: &Scope,
    ) -> Result<R, CallError>
    where
        P: ComponentNamedList + Lower,
        R: ComponentNamedList + Lift,
    {
        scope.cancellation.check()?;
        let mut instance = self.instance.take().ok_or_else(|| {
            CallError::failed(format!(
                "the connection to '{}' ended when its driver was stopped\nhint: connect again",
                self.id
            ))
        })?;
        let (kind, job) = (self.kind, self.confinement.around(job));
        let answer = instance
            .run(function, job, scope, |instance| instance.invoke(kind, export, parameters))?;
        self.instance = Some(instance);
        Ok(answer)
    }
}

fn no_such_operation(module: &Module, name: &str, operations: &[Operation]) -> CallError {
    let known = operations.iter().map(|operation| operation.function.name.as_str());
    let known = Vec::from_iter(known.chain(["test.ping", "grains.items"])).join(", ");
    let module = &module.manifest().name;
    CallError::new(
        saltern_core::ErrorKind::NotFound,
        format!("module '{module}' has no operation '{name}'\nhint: it has {known}"),
    )
}
