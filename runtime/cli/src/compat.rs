//! `compat.check`. `salt-call` and `salt-run` answer it before they load the config, since that may
//! be one that they would refuse, and before they touch a log, a cache or a master.

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use saltern_compat::{ConfigCheck, Report, Request};
use saltern_core::config::{Config, Role};
use saltern_core::{CallError, ModuleKind, Reply};
use saltern_engine::{Call, Native, NativeModule};
use saltern_value::{Map, map};

use crate::output::{Outputter, Printer, harmless};
use crate::{logging, wiring};

pub const FUNCTION: &str = "compat.check";

const FUNCTIONS: &[Native] = &[Native::data(
    "compat.check()",
    "Lists, by file and line, what in this machine's Salt config, states and pillar would not work in Saltern, \
     and what to do about it. It reads them, and renders and applies nothing. \
     The function reads the minion's config, and the runner the master's. It fails if it finds an error.",
    answer,
)];
pub const MODULES: &[NativeModule] =
    &[(ModuleKind::Execution, "compat", FUNCTIONS), (ModuleKind::Runner, "compat", FUNCTIONS)];

const CONFIG_CHECKS: &[ConfigCheck] = &[
    |config| Printer::new(&config.with(map! { "output_file" => () })).map(drop),
    |config| config.text("log_file").map_or(Ok(()), logging::check_file),
    |config| config.text("log_level").map_or(Ok(()), |name| logging::level(name).map(drop)),
    |config| config.text("log_level_logfile").map_or(Ok(()), |name| logging::level(name).map(drop)),
];

fn check(role: Role, config_dir: Option<&Path>, overrides: Map) -> Result<(Report, Config)> {
    let (config_checks, surroundings) = (CONFIG_CHECKS, wiring::surroundings);
    saltern_compat::check(Request { role, config_dir, overrides, config_checks, surroundings })
}

/// For a job of a daemon that is Saltern's already.
fn answer(call: &Call) -> Result<Reply, CallError> {
    let engine = call.job.engine();
    if engine.device().is_some() {
        return Err(CallError::failed("a device has no config of its own to check"));
    }
    let (report, _) = check(engine.config().role(), Some(engine.config().config_dir()), Map::new())
        .map_err(|error| CallError::failed(format!("{error:#}")))?;
    Ok(Reply { value: report.to_value(), retcode: (!report.is_clean()).into() })
}

pub fn run(
    role: Role,
    config_dir: Option<&Path>,
    settings: Map,
    arguments: &[String],
) -> Result<ExitCode> {
    ensure!(
        arguments.is_empty(),
        "{FUNCTION} takes no arguments\nhint: name a config folder with -c"
    );
    let chosen = Map::from_iter(settings.iter().filter(|(key, _)| *key == "output"));
    let (report, config) = check(role, config_dir, settings)?;
    // Salt's sample config names the default outputter.
    let is_plain = chosen.is_empty() && config.text("output").is_none_or(|name| name == "nested");
    let config = config.with(chosen);
    let printer = Printer::new(&config)?;
    match (is_plain, role) {
        (true, _) => printer.print_text(harmless(&report.to_string()).into())?,
        (_, Role::Master) => {
            printer.print(&report.to_value(), Outputter::Nested, !report.is_clean())?
        }
        _ => printer.print(
            &map! { "local" => report.to_value() }.into(),
            Outputter::Nested,
            !report.is_clean(),
        )?,
    }
    Ok(if report.is_clean() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
