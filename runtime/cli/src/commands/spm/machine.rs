//! What spm needs of the rest of Saltern: grains, the sandbox, and states to be applied.

use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{fs, io};

use anyhow::{Context, Result, bail, ensure};
use nix::unistd::geteuid;
use saltern_core::Arguments;
use saltern_core::config::{Config, current_user};
use saltern_core::disk::Scratch;
use saltern_engine::{Engine, JobSpec, Surroundings};
use saltern_sandbox::Sandbox;
use saltern_spm::{Builtins, Hook};
use saltern_value::Map;

/// Set for a hook's states. spm holds its lock meanwhile, so another spm would wait for ever.
pub const IN_HOOK: &str = "SALTERN_SPM_HOOK";

const MATCHERS: [&str; 9] = [
    "pcre",
    "list",
    "grain",
    "grain_pcre",
    "pillar",
    "pillar_pcre",
    "ipcidr",
    "nodegroup",
    "compound",
];

pub const BUILTINS: Builtins = Builtins {
    modules: saltern_builtins::MODULES,
    is_native_module: saltern_engine::is_native_module,
    formulas: saltern_builtins::FORMULA_FILES,
    salt_version: saltern_engine::SALT_VERSION,
    os_family,
    link,
    run_hook,
};

fn os_family(minion: &Config) -> Result<String> {
    let job = Engine::new(minion.clone(), Surroundings::default())?.job(JobSpec::default())?;
    let answer = job.run("grains.get", Arguments::new(["os_family".into()], Map::new()))?;
    Ok(answer.reply.value.to_string())
}

/// The minion gets the compiled code, if it runs as the same user and can therefore trust it.
fn link(minion: &Config, module: &Path) -> Result<()> {
    let scratch = Scratch::new()?;
    let is_same_user = minion.text("user").is_some_and(|user| user == current_user());
    // On a fresh machine there is no cache yet.
    let is_own = |cache: &&Path| {
        let found = fs::create_dir_all(cache).and_then(|()| cache.metadata());
        found.is_ok_and(|it| it.uid() == geteuid().as_raw())
    };
    let cache = Some(minion.cache_dir()).filter(|_| is_same_user).filter(is_own);
    let sandbox = Sandbox::new(minion.module_limits(), cache.unwrap_or(scratch.path()));
    saltern_sandbox::with_progress(|| sandbox.load_file(module, Default::default()))?;
    Ok(())
}

/// Runs `salt-call` or `salt`, as the operator would.
fn run_hook(config_dir: &Path, hook: &Hook) -> Result<()> {
    let mut command = Command::new("/proc/self/exe");
    command.arg("--config-dir").arg(config_dir).arg("--no-parse=tem");
    match hook.target.as_ref().map(|(target, kind)| (target, kind.as_str())) {
        None => command.arg0("salt-call").arg("--local"),
        Some((target, "glob")) => command.arg0("salt").args(["--", target]),
        Some((target, kind)) if MATCHERS.contains(&kind) => {
            command.arg0("salt").arg(format!("--{}", kind.replace('_', "-"))).args(["--", target])
        }
        Some((_, kind)) => bail!("its `tgt_type` {kind:?} is not glob, {}", MATCHERS.join(", ")),
    };
    command.arg("state.template_str").arg(format!("tem={}", hook.template));
    command.env(IN_HOOK, "1").stdin(Stdio::null()).stdout(io::stderr());
    let status = command.status().context("cannot start it")?;
    ensure!(status.success(), "its states did not all succeed");
    Ok(())
}
