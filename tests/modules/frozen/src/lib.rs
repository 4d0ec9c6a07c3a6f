//! A module of all five kinds, made with no SDK from `../wit`, a copy of the first release's interface.
//!
//! That copy never changes. This imports all of it, so it stops loading if the host drops or alters
//! any function or type.

wit_bindgen::generate!({
    path: "wit",
    inline: "
        package test:frozen;

        world frozen {
            include salt:module/execution@1.0.0;
            include salt:module/state@1.0.0;
            include salt:module/runner@1.0.0;
            include salt:module/proxy@1.0.0;
            include salt:module/%resource@1.0.0;
        }
    ",
    world: "test:frozen/frozen",
    generate_all,
});

use std::hint::black_box;
use std::sync::OnceLock;

use exports::salt::module::{
    execution_functions, proxy_functions, resource_functions, runner_functions, state_functions,
};
use salt::module::devices::{Device, Operation};
use salt::module::types::{Arguments, Error, Outcome, Reply, Signature, Verdict};
use salt::module::{
    accounts, files, http, job, log, processes, regex, sockets, sources, streams, system,
};

pub struct Frozen;

#[cfg(target_arch = "wasm32")]
export!(Frozen);

static CONNECTED: OnceLock<Device> = OnceLock::new();

/// Keeps the linker from dropping the imports that nothing calls.
fn import_everything() {
    macro_rules! keep {
        ($($interface:ident: $($function:path),*;)*) => {
            $({
                use $interface::*;
                $(black_box($function as *const ());)*
            })*
        };
    }
    keep! {
        accounts: find_user, find_group, groups_of, own_ids;
        files: stat, read, open, list_directory, read_link, real_path, file_system_usage, replace,
            Replacement::write, Replacement::copy_from, Replacement::commit, write_in_place,
            create_directory, create_symlink, create_hard_link, rename, remove, remove_tree,
            set_attributes, set_times, cache_directory;
        http: send;
        job: is_dry_run, grain, pillar, config, call, apply, has_function, send_event;
        log: write, explain_crash;
        processes: run, start, which, variables, set_variable;
        regex: find, replace, escape;
        sockets: connect, resolve, local_addresses, Connection::send, Connection::receive;
        sources: stat, open, list_tree, render;
        streams: Reader::read, Reader::digest;
        system: now, format_time, sleep, random_bytes, digest;
    }
}

fn signature(name: &str) -> Signature {
    import_everything();
    Signature { name: name.into(), doc: "Says what it was given.".into(), parameters: Vec::new() }
}

fn echo(name: &str, Arguments { positional, keywords }: Arguments) -> Result<Reply, Error> {
    Ok(Reply { value: format!("[{name:?}, {positional}, {keywords}]"), retcode: 0 })
}

macro_rules! functions {
    ($interface:ident) => {
        impl $interface::Guest for Frozen {
            fn describe() -> Vec<Signature> {
                vec![signature("echo")]
            }

            fn call(name: String, arguments: Arguments) -> Result<Reply, Error> {
                echo(&name, arguments)
            }
        }
    };
}

functions!(execution_functions);
functions!(runner_functions);

impl state_functions::Guest for Frozen {
    fn describe() -> Vec<Signature> {
        vec![signature("echoed")]
    }

    fn apply(name: String, arguments: String) -> Result<Outcome, Error> {
        let verdict = if job::is_dry_run() { Verdict::Pending } else { Verdict::Succeeded };
        Ok(Outcome { verdict, changes: arguments, comment: name, extra: "{}".into() })
    }
}

macro_rules! driver {
    ($interface:ident $(, $further:item)?) => {
        impl $interface::Guest for Frozen {
            fn describe() -> Vec<Operation> {
                [("frozen.look", true), ("frozen.change", false), ("frozen.crash", false)]
                    .map(|(name, is_query)| Operation { signature: signature(name), is_query })
                    .into()
            }

            fn connect(device: Device) -> Result<(), Error> {
                CONNECTED.set(device).expect("an instance connects once");
                Ok(())
            }

            fn ping() -> Result<(), Error> {
                Ok(())
            }

            fn grains() -> Result<String, Error> {
                Ok(CONNECTED.get().expect("connect comes first").settings.clone())
            }

            fn call(name: String, arguments: Arguments) -> Result<Reply, Error> {
                assert_ne!(name, "frozen.crash");
                echo(&name, arguments)
            }

            fn disconnect() {}

            $($further)?
        }
    };
}

driver!(proxy_functions);
driver!(
    resource_functions,
    fn discover(settings: String) -> Result<Vec<Device>, Error> {
        Ok(vec![Device { id: "only".into(), settings }])
    }
);
