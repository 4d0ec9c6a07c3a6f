//! Prints the microseconds that a call of a Rust module takes, as JSON. `./x bench calls` runs it.

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use saltern_builtins::MODULES;
use saltern_core::config::{Config, Role};
use saltern_core::{Arguments, CallError, Job, ModuleKind, Reply, Scope};
use saltern_engine::{Engine, JobSpec, Surroundings};
use saltern_sandbox::{Instances, Sandbox};
use saltern_value::{Map, map};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const BATCHES: usize = 21;
const CALLS_IN_BATCH: u32 = 500;

/// The median of the batches' means. Every answer is checked.
fn microseconds(echo: impl Fn(Arguments) -> Result<Reply, CallError>) -> Result<f64> {
    let mut means = Vec::new();
    for _ in 0..BATCHES {
        let started = Instant::now();
        for _ in 0..CALLS_IN_BATCH {
            let reply = echo(Arguments::new(["hello".into()], Map::new()))?;
            ensure!(reply.value == "hello", "test.echo answered {:?}", reply.value);
        }
        means.push(started.elapsed() / CALLS_IN_BATCH);
    }
    means.sort();
    Ok(means[BATCHES / 2].as_secs_f64() * 1e6)
}

fn main() -> Result<()> {
    let root = tempfile::tempdir()?;
    let settings = map! {
        "root_dir" => root.path().to_string_lossy(), "id" => "bench", "file_client" => "local",
    };
    let config = Config::load(Role::Minion, Some(root.path()), settings)?;
    let sandbox = Sandbox::new(config.module_limits(), config.cache_dir());
    let engine = Engine::new(config, Surroundings { builtins: MODULES, ..Default::default() })?;
    let job: Arc<dyn Job> = engine.job(JobSpec::default())?;
    let scope = Scope::default();

    // As a template or another module calls it: by name, on the instance that the job has.
    let live = microseconds(|arguments| job.call("test.echo", arguments, &scope))?;

    let test = MODULES.iter().find(|builtin| builtin.name == "test").context("no test module")?;
    let test = sandbox.load_builtin(test, Default::default())?;
    // Making the instance, one call, and dropping it.
    let new = microseconds(|arguments| {
        let instances = Instances::default();
        instances.call(&test, ModuleKind::Execution, "echo", arguments, job.clone(), &scope)
    })?;
    println!(r#"{{"live": {live}, "new": {new}}}"#);
    Ok(())
}
