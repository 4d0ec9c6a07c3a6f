//! Connects a table of functions to a WIT world.

use std::sync::Once;

#[doc(hidden)]
pub use salt_sdk_macros::function_table;
use saltern_value::wire;

use crate::binding::{Function, Given};
use crate::wit::types::{self, Signature};
use crate::{Error, ErrorKind, FromValue, Outcome, Reply, Result};

pub type Table<Sent> = &'static [(&'static str, Function<Sent>)];

/// Lists the functions of an execution module: `execution_module!(ping, checks::is_true as "true")`.
///
/// One crate may be a state module too.
#[macro_export]
macro_rules! execution_module {
    ($($functions:tt)*) => {
        $crate::export_calls!(execution, execution_functions, export_execution, $($functions)*);
    };
}

/// Lists the functions of a runner module, as [`execution_module!`] does.
#[macro_export]
macro_rules! runner_module {
    ($($functions:tt)*) => {
        $crate::export_calls!(runner, runner_functions, export_runner, $($functions)*);
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! export_calls {
    ($world:ident, $interface:ident, $export:ident, $($functions:tt)*) => {
        const _: () = {
            const FUNCTIONS: $crate::export::Table<$crate::Reply> = $crate::export::function_table!($($functions)*);
            struct Module;
            impl $crate::wit::$world::exports::salt::module::$interface::Guest for Module {
                fn describe() -> Vec<$crate::wit::types::Signature> {
                    $crate::export::describe(FUNCTIONS)
                }
                fn call(
                    name: String,
                    arguments: $crate::wit::types::Arguments,
                ) -> ::core::result::Result<$crate::wit::types::Reply, $crate::wit::types::Error> {
                    $crate::export::call(FUNCTIONS, &name, &arguments)
                }
            }
            $crate::export_world!($world, $export, Module);
        };
    };
}

/// Lists the functions of a state module, as [`execution_module!`] does.
#[macro_export]
macro_rules! state_module {
    ($($functions:tt)*) => {
        const _: () = {
            const FUNCTIONS: $crate::export::Table<$crate::Outcome> = $crate::export::function_table!($($functions)*);
            struct Module;
            impl $crate::wit::state::exports::salt::module::state_functions::Guest for Module {
                fn describe() -> Vec<$crate::wit::types::Signature> {
                    $crate::export::describe(FUNCTIONS)
                }
                fn apply(
                    name: String,
                    arguments: String,
                ) -> ::core::result::Result<$crate::wit::types::Outcome, $crate::wit::types::Error> {
                    $crate::export::apply(FUNCTIONS, &name, &arguments)
                }
            }
            $crate::export_world!(state, export_state, Module);
        };
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! export_world {
    ($world:ident, $export:ident, $module:ident) => {
        #[cfg(target_arch = "wasm32")]
        $crate::wit::$world::$export!($module with_types_in $crate::wit::$world);
        // A native build serves unit tests. It exports nothing, yet its functions are in use.
        #[cfg(not(target_arch = "wasm32"))]
        let _ = $module;
    };
}

pub fn describe<Sent>(functions: Table<Sent>) -> Vec<Signature> {
    let signatures = functions.iter().map(|(name, function)| {
        let mut parameters = Vec::new();
        (function.describe)(&mut parameters);
        Signature { name: (*name).into(), doc: function.doc.into(), parameters }
    });
    signatures.collect()
}

pub fn call(
    functions: Table<Reply>,
    name: &str,
    arguments: &types::Arguments,
) -> Result<types::Reply, types::Error> {
    let reply = run(functions, name, &arguments.positional, &arguments.keywords)?;
    Ok(types::Reply { value: wire::encode(&reply.value), retcode: reply.retcode })
}

pub fn apply(
    functions: Table<Outcome>,
    name: &str,
    arguments: &str,
) -> Result<types::Outcome, types::Error> {
    let Outcome { verdict, changes, comment, extra } = run(functions, name, "[]", arguments)?;
    Ok(types::Outcome {
        verdict,
        changes: wire::encode_map(&changes),
        comment,
        extra: wire::encode_map(&extra),
    })
}

pub(crate) fn report_panics() {
    static REPORT_PANICS: Once = Once::new();
    REPORT_PANICS.call_once(|| {
        std::panic::set_hook(Box::new(|panic| {
            crate::wit::log::explain_crash(&format!("it {panic}"))
        }))
    });
}

fn run<Sent>(functions: Table<Sent>, name: &str, positional: &str, keywords: &str) -> Result<Sent> {
    report_panics();
    let (_, function) = (functions.iter().find(|(known, _)| *known == name)).ok_or_else(|| {
        Error::new(ErrorKind::NoSuchFunction, format!("there is no function '{name}'"))
    })?;
    let mut given = Given::new(decode(positional)?, decode(keywords)?, function.describe);
    (function.run)(&mut given).map_err(|error| match error.kind {
        // The function exists, even if one that it called does not.
        ErrorKind::NoSuchFunction => Error::failed(error),
        _ => error,
    })
}

pub(crate) fn decode<T: FromValue>(json: &str) -> Result<T> {
    T::from_value(wire::decode(json)?)
}
