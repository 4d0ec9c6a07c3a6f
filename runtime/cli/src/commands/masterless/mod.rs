//! `salt-masterless`: the job of Terraform's and Packer's provisioner of that name.

mod options;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use saltern_core::config::{Config, Role};
use saltern_ssh::masterless::{self, Packages, Plan, Request};
use saltern_ssh::{Client, Stream};
use saltern_value::Map;

use self::options::{Options, given, split};
use super::spm;
use crate::command_line;

/// Between one step and the next.
const PERSIST_SECONDS: u64 = 30;

pub fn main(arguments: Vec<OsString>) -> ExitCode {
    command_line::run(arguments, run)
}

fn run(options: Options) -> Result<ExitCode> {
    let config = Config::load(Role::Master, options.config_dir.as_deref(), Map::new())?;
    let (settings, _known_hosts) = options.connection.settings(options.disable_sudo)?;
    let host = Client::persisting(&config, PERSIST_SECONDS).host("masterless", settings)?;
    let plan = Plan::new(&request(&options)?)?;
    if options.skip_bootstrap && given(&options.bootstrap_args).is_some() {
        eprintln!("warning: bootstrap_args has no effect with skip_bootstrap");
    }
    if let Some(warning) = &plan.warning {
        eprintln!("warning: bootstrap_args: {warning}");
    }
    let status = masterless::wait_for(&host, options.connection.patience(), &show)
        .and_then(|()| plan.apply(&host, &show));
    host.close();
    Ok(match status? {
        status @ 1.. if options.no_exit_on_failure => {
            eprintln!("warning: salt-call exited with {status}, and no_exit_on_failure is set");
            ExitCode::SUCCESS
        }
        status => status.into(),
    })
}

/// A reader that has gone away must not stop a host half-way.
fn show(stream: Stream, bytes: &[u8]) {
    _ = match stream {
        Stream::Stdout => io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()),
        Stream::Stderr => io::stderr().write_all(bytes),
    };
}

fn request(options: &Options) -> Result<Request> {
    Ok(Request {
        local_state_tree: options.local_state_tree.clone(),
        local_pillar_roots: given(&options.local_pillar_roots).map(Into::into),
        remote_state_tree: given(&options.remote_state_tree),
        remote_pillar_roots: given(&options.remote_pillar_roots),
        minion_config_file: given(&options.minion_config_file).map(Into::into),
        custom_state: given(&options.custom_state),
        skip_bootstrap: options.skip_bootstrap,
        bootstrap_args: split("bootstrap_args", &options.bootstrap_args)?,
        temp_config_dir: given(&options.temp_config_dir),
        log_level: given(&options.log_level),
        salt_call_args: split("salt_call_args", &options.salt_call_args)?,
        salt_bin_dir: given(&options.salt_bin_dir),
        packages: packages(options)?,
    })
}

fn packages(options: &Options) -> Result<Option<Packages>> {
    let flags = split("spm_args", &options.spm_args)?;
    let Some(path) = given(&options.spm_lockfile) else {
        ensure!(flags.is_empty(), "spm_args needs spm_lockfile");
        return Ok(None);
    };
    let lock = std::fs::read(&path).with_context(|| format!("spm_lockfile {path}"))?;
    let allows_unsigned = flags.iter().any(|flag| flag == "--allow-unsigned");
    let archives =
        spm::locked_archives(options.config_dir.as_deref(), Path::new(&path), allows_unsigned)?;
    Ok(Some(Packages { lock, archives, flags }))
}
