//! Drivers: proxy, resource and cloud modules.

use std::any::Any;
use std::cell::RefCell;

use saltern_value::wire;

use crate::export::{self, Table, decode};
use crate::wit::proxy::salt::module::devices;
use crate::wit::types;
use crate::{Error, Map, Reply, Result, Value};

/// What [`operations!`](crate::operations) makes.
pub type Operations = Table<Reply>;

#[derive(Clone, Debug)]
pub struct Device {
    /// What the device is targeted by.
    pub id: String,
    /// Its address, its credentials and whatever else the operator gave for it.
    pub settings: Map,
}

/// One connection to one device.
///
/// An operation is a [`function`](crate::function) whose first parameter is a reference to the driver.
#[diagnostic::on_unimplemented(
    note = "only an operation's driver is taken by reference; other parameters are owned, such as `String`"
)]
pub trait Driver: Sized + 'static {
    /// The operations that only look, and so run in a dry run too.
    const QUERIES: Operations = &[];
    /// The operations that a dry run refuses.
    const CHANGES: Operations = &[];

    fn connect(device: Device) -> Result<Self>;

    /// Succeeds while the device answers.
    fn ping(&mut self) -> Result<()>;

    fn grains(&mut self) -> Result<Map>;

    /// Called last, unless the module crashed.
    fn disconnect(self) {}
}

/// What makes a [`Driver`] fit for a resource module.
pub trait Discover: Driver {
    /// The devices that this type's entry in the pillar's `resources` stands for.
    fn discover(settings: Value) -> Result<Vec<Device>>;
}

/// One connection to one provider of machines. Its operations are written as a [`Driver`]'s are.
pub trait Cloud: Sized + 'static {
    /// The operations that only look.
    const QUERIES: Operations = &[];
    const CHANGES: Operations = &[];

    /// `provider` has the provider's name and its config.
    fn connect(provider: Device) -> Result<Self>;
}

impl<C: Cloud> Driver for C {
    const QUERIES: Operations = <C as Cloud>::QUERIES;
    const CHANGES: Operations = <C as Cloud>::CHANGES;

    fn connect(provider: Device) -> Result<Self> {
        <C as Cloud>::connect(provider)
    }

    fn ping(&mut self) -> Result<()> {
        Err(Error::failed("a cloud provider cannot be pinged"))
    }

    fn grains(&mut self) -> Result<Map> {
        Err(Error::failed("a cloud provider has no grains"))
    }
}

/// Makes the crate a cloud module: `cloud_module!(Lab)`, where `Lab` is a [`Cloud`].
#[macro_export]
macro_rules! cloud_module {
    ($driver:ty) => {
        $crate::export_driver!($driver, cloud, cloud_functions, export_cloud, {});
    };
}

/// Makes the crate a proxy module: `proxy_module!(Lamp)`, where `Lamp` is a [`Driver`].
#[macro_export]
macro_rules! proxy_module {
    ($driver:ty) => {
        $crate::export_driver!($driver, proxy, proxy_functions, export_proxy, {
            $crate::device_exports!($driver);
        });
    };
}

/// Makes the crate a resource module, of a [`Driver`] with [`Discover`]. It may be a proxy module too.
#[macro_export]
macro_rules! resource_module {
    ($driver:ty) => {
        $crate::export_driver!($driver, resource, resource_functions, export_resource, {
            $crate::device_exports!($driver);
            fn discover(settings: String) -> $crate::driver::Sent<Vec<$crate::driver::SentDevice>> {
                $crate::driver::discover::<$driver>(&settings)
            }
        });
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! device_exports {
    ($driver:ty) => {
        fn ping() -> $crate::driver::Sent<()> {
            $crate::driver::ping::<$driver>()
        }
        fn grains() -> $crate::driver::Sent<String> {
            $crate::driver::grains::<$driver>()
        }
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! export_driver {
    ($driver:ty, $world:ident, $interface:ident, $export:ident, { $($further:tt)* }) => {
        const _: () = {
            struct SaltDriverModule;
            impl $crate::wit::$world::exports::salt::module::$interface::Guest for SaltDriverModule {
                fn describe() -> Vec<$crate::driver::SentOperation> {
                    $crate::driver::describe::<$driver>()
                }
                fn connect(device: $crate::driver::SentDevice) -> $crate::driver::Sent<()> {
                    $crate::driver::connect::<$driver>(device)
                }
                fn call(
                    name: String,
                    arguments: $crate::wit::types::Arguments,
                ) -> $crate::driver::Sent<$crate::wit::types::Reply> {
                    $crate::driver::call::<$driver>(&name, &arguments)
                }
                fn disconnect() {
                    $crate::driver::disconnect::<$driver>()
                }
                $($further)*
            }
            $crate::export_world!($world, $export, SaltDriverModule);
        };
    };
}

pub type Sent<T> = Result<T, types::Error>;
pub use devices::{Device as SentDevice, Operation as SentOperation};

thread_local! {
    /// An instance serves one connection.
    static CONNECTED: RefCell<Option<Box<dyn Any>>> = const { RefCell::new(None) };
}

pub fn with<D: Driver, T>(act: impl FnOnce(&mut D) -> T) -> Result<T> {
    CONNECTED.with_borrow_mut(|connected| {
        let driver = connected.as_mut().and_then(|driver| driver.downcast_mut());
        driver.map(act).ok_or_else(|| Error::failed("no device is connected"))
    })
}

pub fn describe<D: Driver>() -> Vec<SentOperation> {
    let operations = |table, is_query| {
        export::describe(table)
            .into_iter()
            .map(move |signature| SentOperation { signature, is_query })
    };
    operations(D::QUERIES, true).chain(operations(D::CHANGES, false)).collect()
}

pub fn discover<D: Discover>(settings: &str) -> Sent<Vec<SentDevice>> {
    export::report_panics();
    let sent = |Device { id, settings }| SentDevice { id, settings: wire::encode_map(&settings) };
    Ok(D::discover(decode(settings)?)?.into_iter().map(sent).collect())
}

pub fn connect<D: Driver>(SentDevice { id, settings }: SentDevice) -> Sent<()> {
    export::report_panics();
    CONNECTED.set(Some(Box::new(D::connect(Device { id, settings: decode(&settings)? })?)));
    Ok(())
}

pub fn ping<D: Driver>() -> Sent<()> {
    Ok(with(D::ping)??)
}

pub fn grains<D: Driver>() -> Sent<String> {
    Ok(wire::encode_map(&with(D::grains)??))
}

pub fn call<D: Driver>(name: &str, arguments: &types::Arguments) -> Sent<types::Reply> {
    let is_query = D::QUERIES.iter().any(|(known, _)| *known == name);
    export::call(if is_query { D::QUERIES } else { D::CHANGES }, name, arguments)
}

pub fn disconnect<D: Driver>() {
    if let Some(driver) = CONNECTED.take().and_then(|driver| driver.downcast::<D>().ok()) {
        driver.disconnect();
    }
}
