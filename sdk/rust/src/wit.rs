//! The generated bindings. Each kind of module has its own, which share the host's.

wit_bindgen::generate!({ path: "../../wit", world: "host" });

pub use self::salt::module::*;

macro_rules! world {
    ($module:ident, $world:literal, $export_macro:literal $(, $interface:literal: $shared:path)?) => {
        pub mod $module {
            wit_bindgen::generate!({
                path: "../../wit",
                world: $world,
                pub_export_macro: true,
                export_macro_name: $export_macro,
                with: {
                    "salt:module/accounts@1.0.0": crate::wit::accounts,
                    "salt:module/files@1.0.0": crate::wit::files,
                    "salt:module/http@1.0.0": crate::wit::http,
                    "salt:module/job@1.0.0": crate::wit::job,
                    "salt:module/log@1.0.0": crate::wit::log,
                    "salt:module/processes@1.0.0": crate::wit::processes,
                    "salt:module/regex@1.0.0": crate::wit::regex,
                    "salt:module/sockets@1.0.0": crate::wit::sockets,
                    "salt:module/sources@1.0.0": crate::wit::sources,
                    "salt:module/streams@1.0.0": crate::wit::streams,
                    "salt:module/system@1.0.0": crate::wit::system,
                    "salt:module/types@1.0.0": crate::wit::types,
                    "salt:module/watches@1.0.0": crate::wit::watches,
                    $($interface: $shared,)?
                },
            });
        }
    };
}

world!(execution, "execution", "export_execution");
world!(state, "state", "export_state");
world!(runner, "runner", "export_runner");
world!(proxy, "proxy", "export_proxy");
world!(resource, "%resource", "export_resource", "salt:module/devices@1.0.0": crate::wit::proxy::salt::module::devices);
world!(cloud, "cloud", "export_cloud", "salt:module/devices@1.0.0": crate::wit::proxy::salt::module::devices);
