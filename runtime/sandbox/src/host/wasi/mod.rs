//! WASI 0.2 with nothing granted, for the languages whose runtimes import it.
//!
//! Clocks and randomness work, and output goes to the log. There are no files, variables, arguments,
//! sockets or input. Most of WASI acts on a file or a socket and so cannot be reached; it is linked
//! to a trap.

mod output;
mod time;

use wasmtime::component::types::ComponentItem;
use wasmtime::component::{
    Component, ComponentType, Linker, LinkerInstance, Lower, Resource, ResourceTable, ResourceType,
    Val,
};
use wasmtime::{Error, Result, StoreContextMut};

use super::Guest;
use output::{Output, Stream};

const MAX_HANDLES: usize = 4096;
/// How much a guest is invited to write at once.
const WRITE_BYTES: u64 = 64 << 10;

type Context<'a> = StoreContextMut<'a, Guest>;

/// Every WASI resource. The component's own types keep the kinds apart.
enum Handle {
    Output(Stream),
    /// A pollable, which is ready from this reading of the monotonic clock.
    Timer(u64),
    /// The empty input, or the network that refuses everything.
    Inert,
}

#[derive(ComponentType, Lower)]
#[component(variant)]
enum StreamError {
    #[component(name = "last-operation-failed")]
    #[expect(dead_code, reason = "the type must match WASI's")]
    Failed(Resource<Handle>),
    #[component(name = "closed")]
    Closed,
}

/// What the host keeps for one instance's WASI.
#[derive(Default)]
pub(crate) struct Wasi {
    handles: ResourceTable,
    output: Output,
    slept_outside_calls: std::time::Duration,
}

impl Wasi {
    fn open(&mut self, handle: Handle) -> Result<(Resource<Handle>,)> {
        self.handles.set_max_capacity(MAX_HANDLES);
        let full = |_| Error::msg(format!("it has more than {MAX_HANDLES} WASI handles open"));
        Ok((self.handles.push(handle).map_err(full)?,))
    }
}

/// A copy of `linker` that also answers the component's WASI imports, if it has any.
pub(crate) fn link(linker: &Linker<Guest>, component: &Component) -> Result<Option<Linker<Guest>>> {
    let (engine, component) = (linker.engine(), component.component_type());
    let mut extended = None;
    for (import, item) in component.imports(engine) {
        let (Some(interface), ComponentItem::ComponentInstance(items)) =
            (interface_name(import), item.ty)
        else {
            continue;
        };
        let mut instance = extended.get_or_insert_with(|| linker.clone()).instance(import)?;
        for (name, item) in items.exports(engine) {
            match item.ty {
                ComponentItem::ComponentFunc(_) => define(&mut instance, interface, name)?,
                ComponentItem::Resource(_) => {
                    instance.resource(name, ResourceType::host::<Handle>(), |mut store, rep| {
                        store.data_mut().wasi.handles.delete(Resource::<Handle>::new_own(rep))?;
                        Ok(())
                    })?
                }
                _ => {}
            }
        }
    }
    Ok(extended)
}

/// `io/poll` for `wasi:io/poll@0.2.6`.
fn interface_name(import: &str) -> Option<&str> {
    let (interface, version) = import.strip_prefix("wasi:")?.split_once('@')?;
    version.starts_with("0.2.").then_some(interface)
}

fn define(linker: &mut LinkerInstance<'_, Guest>, interface: &str, name: &str) -> Result<()> {
    type This = (Resource<Handle>,);
    type Streamed<T> = (std::result::Result<T, StreamError>,);
    let open = |handle: fn() -> Handle| {
        move |mut store: Context, (): ()| store.data_mut().wasi.open(handle())
    };
    // Methods go without their resource's name, since no two in an interface differ in meaning.
    match (interface, name.rsplit('.').next().unwrap_or(name)) {
        ("cli/environment", "get-environment") => constant(linker, name, Val::List(Vec::new())),
        ("cli/environment", "get-arguments") => constant(linker, name, Val::List(Vec::new())),
        ("cli/environment", "initial-cwd")
        | ("cli/terminal-stdin" | "cli/terminal-stdout" | "cli/terminal-stderr", _) => {
            constant(linker, name, Val::Option(None))
        }
        ("cli/exit", _) => linker.func_new(name, |_, _, status, _| {
            Err(Error::msg(match status {
                [Val::U8(code)] => format!("it exited with status {code}"),
                [Val::Result(Err(_))] => "it exited with a failure".into(),
                _ => "it exited".into(),
            }))
        }),
        ("cli/stdin", "get-stdin") | ("sockets/instance-network", "instance-network") => {
            linker.func_wrap(name, open(|| Handle::Inert))
        }
        ("cli/stdout", "get-stdout") => {
            linker.func_wrap(name, open(|| Handle::Output(Stream::Out)))
        }
        ("cli/stderr", "get-stderr") => {
            linker.func_wrap(name, open(|| Handle::Output(Stream::Err)))
        }
        ("filesystem/preopens", "get-directories") => constant(linker, name, Val::List(Vec::new())),
        (_, "create-tcp-socket" | "create-udp-socket" | "resolve-addresses") => {
            let denied = Val::Enum("access-denied".into());
            constant(linker, name, Val::Result(Err(Some(denied.into()))))
        }

        ("io/streams", "read" | "blocking-read" | "skip" | "blocking-skip") => {
            let closed = Val::Variant("closed".into(), None);
            constant(linker, name, Val::Result(Err(Some(closed.into()))))
        }
        ("io/streams", "check-write") => {
            linker.func_wrap(name, |_, _: This| Ok::<Streamed<u64>, _>((Ok(WRITE_BYTES),)))
        }
        ("io/streams", "write" | "blocking-write-and-flush") => linker.func_wrap(
            name,
            |mut store: Context,
             (this, bytes): (Resource<Handle>, Vec<u8>)|
             -> Result<Streamed<()>> {
                let guest = store.data_mut();
                let &Handle::Output(stream) = guest.wasi.handles.get(&this)? else {
                    return Ok((Err(StreamError::Closed),));
                };
                guest.print(stream, &bytes);
                Ok((Ok(()),))
            },
        ),
        ("io/streams", "flush" | "blocking-flush") => {
            linker.func_wrap(name, |_, _: This| Ok::<Streamed<()>, _>((Ok(()),)))
        }
        ("io/streams", "subscribe") => linker.func_wrap(name, |mut store: Context, _: This| {
            store.data_mut().wasi.open(Handle::Timer(0))
        }),

        ("io/poll", "ready") => linker.func_wrap(name, |store: Context, (this,): This| {
            Ok((store.data().ready_at(&this)? <= time::monotonic(),))
        }),
        ("io/poll", "block") => linker.func_wrap(name, |mut store: Context, (this,): This| {
            store.data_mut().poll(&[this]).map(drop)
        }),
        ("io/poll", "poll") => {
            linker.func_wrap(name, |mut store: Context, (all,): (Vec<Resource<Handle>>,)| {
                Ok((store.data_mut().poll(&all)?,))
            })
        }
        ("clocks/monotonic-clock", "now") => {
            linker.func_wrap(name, |_, (): ()| Ok((time::monotonic(),)))
        }
        ("clocks/monotonic-clock", "resolution") => constant(linker, name, Val::U64(1)),
        ("clocks/monotonic-clock", "subscribe-instant") => {
            linker.func_wrap(name, |mut store: Context, (instant,): (u64,)| {
                store.data_mut().wasi.open(Handle::Timer(instant))
            })
        }
        ("clocks/monotonic-clock", "subscribe-duration") => {
            linker.func_wrap(name, |mut store: Context, (wait,): (u64,)| {
                store.data_mut().wasi.open(Handle::Timer(time::monotonic().saturating_add(wait)))
            })
        }
        ("clocks/wall-clock", "now") => {
            linker.func_wrap(name, |_, (): ()| Ok((time::Datetime::now(),)))
        }
        ("clocks/wall-clock", "resolution") => {
            linker.func_wrap(name, |_, (): ()| Ok((time::Datetime::RESOLUTION,)))
        }

        (_, "get-random-bytes" | "get-insecure-random-bytes") => {
            linker.func_wrap(name, |store: Context, (count,): (u64,)| {
                let limits = store.data().module.limits;
                if count > limits.reply_bytes() as u64 {
                    let most = limits.reply_mb;
                    return Err(Error::msg(format!("it asked for over {most} MB of random bytes")));
                }
                let mut bytes = vec![0; count as usize];
                getrandom::fill(&mut bytes).map_err(Error::msg)?;
                Ok((bytes,))
            })
        }
        (_, "get-random-u64" | "get-insecure-random-u64") => {
            linker.func_wrap(name, |_, (): ()| Ok((random()?,)))
        }
        ("random/insecure-seed", "insecure-seed") => {
            linker.func_wrap(name, |_, (): ()| Ok(((random()?, random()?),)))
        }

        _ => {
            let refusal = format!(
                "it called {name} of wasi:{interface}, which modules do not have\n\
                 hint: reach files, programs and the network through the SDK"
            );
            linker.func_new(name, move |_, _, _, _| Err(Error::msg(refusal.clone())))
        }
    }
}

/// Defines a function whose answer is always the same.
fn constant(linker: &mut LinkerInstance<'_, Guest>, name: &str, answer: Val) -> Result<()> {
    linker.func_new(name, move |mut store, _, parameters, results| {
        for parameter in parameters {
            if let Val::Resource(borrowed) = parameter {
                borrowed.resource_drop(&mut store)?;
            }
        }
        results.fill(answer.clone());
        Ok(())
    })
}

fn random() -> Result<u64> {
    getrandom::u64().map_err(Error::msg)
}
