//! `salt-call`: runs one execution function on this machine.

mod options;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use saltern_core::config::{Config, Role};
use saltern_core::{CallError, ErrorKind, Job as _};
use saltern_engine::Answer;
use saltern_minion::{Caller, SignInError, report};
use saltern_value::{Value, map};

use self::options::Options;
use crate::command_line::fail;
use crate::output::{Outputter, Printer, harmless};
use crate::{command_line, compat, user, wiring};

const EXIT_NO_FUNCTION: u8 = 255;

pub fn main(arguments: Vec<OsString>) -> ExitCode {
    match command_line::parse(arguments) {
        Ok(options) => run(options).unwrap_or_else(|error| {
            let status = error.downcast_ref().map_or(1, SignInError::exit_code);
            fail(status, &format!("error: {error:#}"))
        }),
        Err(exit) => exit,
    }
}

fn run(options: Options) -> Result<ExitCode> {
    options.refuse_unsupported()?;
    let role = if options.proxyid.is_some() { Role::Proxy } else { Role::Minion };
    if options.function.as_deref() == Some(compat::FUNCTION) && !options.doc {
        let folder = options.config_dir.as_deref();
        return compat::run(role, folder, options.settings()?, &options.arguments);
    }
    let config = Config::load(role, options.config_dir.as_deref(), options.settings()?)?;
    if let Err(error) = user::switch_to(config.text("user").unwrap_or_default()) {
        return Ok(fail(user::EXIT_NO_USER, &format!("error: {error:#}")));
    }
    options.log.start(&config)?;

    let surroundings = wiring::surroundings(&config);
    let caller = Caller::start(config, surroundings)?;
    let call =
        Call { caller: &caller, printer: Printer::new(caller.job.engine().config())?, options };
    match call.options.function.as_deref() {
        prefix if call.options.doc => call.print_docs(prefix.unwrap_or_default()),
        Some(function) => call.run(function),
        None => call.run("grains.items"),
    }
}

struct Call<'a> {
    caller: &'a Caller,
    printer: Printer<'a>,
    options: Options,
}

impl Call<'_> {
    fn run(&self, function: &str) -> Result<ExitCode> {
        let job = &self.caller.job;
        let answer = match job.run(function, self.options.typed_arguments()) {
            Ok(answer) => answer,
            Err(error) => return self.explain(function, error),
        };
        let (retcode, Answer { reply, outputter }) = (answer.retcode(), answer);
        let mut record = map! {
            "jid" => &self.caller.jid,
            "return" => reply.value,
            "retcode" => retcode,
            "out" => outputter,
            "id" => job.id(),
            "fun" => function,
            "fun_args" => self.options.arguments.clone(),
            "metadata" => self.options.metadata.as_deref().map(saltern_yaml::yamlify_arg),
        };
        record.retain(|key, value| key == "return" || !value.is_null());
        let is_sent = self.caller.has_master() && !self.options.no_return_event;
        let for_master = is_sent.then(|| record.clone());
        let printed = if self.options.print_metadata {
            self.print(record.into(), Outputter::Nested, retcode)
        } else {
            let usual = outputter.and_then(|name| Outputter::from_str(name, false).ok());
            let value = record.remove("return").unwrap_or_default();
            self.print(value, usual.unwrap_or(Outputter::Nested), retcode)
        };
        if let Some(Err(error)) = for_master.map(|record| self.caller.send_return(record)) {
            tracing::warn!("the master did not get the return: {error}");
        }
        printed?;
        let passes_through = job.engine().config().flag("retcode_passthrough");
        Ok(match retcode {
            0 => ExitCode::SUCCESS,
            // Only the low byte survives, and 256 must not become a success.
            _ if passes_through => (retcode as u8).max(1).into(),
            _ => ExitCode::FAILURE,
        })
    }

    fn print(&self, value: Value, usual: Outputter, retcode: i32) -> Result<()> {
        self.printer.print(&map! { "local" => value }.into(), usual, retcode != 0)
    }

    fn explain(&self, function: &str, error: CallError) -> Result<ExitCode> {
        let job = &self.caller.job;
        Ok(match error.kind {
            ErrorKind::NotFound if !job.has_function(function) => {
                let Some(docs) = report::near_docs(job, function, &error) else {
                    return Ok(fail(EXIT_NO_FUNCTION, &error.message));
                };
                self.print(docs.into(), Outputter::Nested, 0)?;
                ExitCode::FAILURE
            }
            ErrorKind::InvalidArguments => {
                let doc = report::docs(job, function).unwrap_or_default().remove(function);
                let usage = doc.map(|doc| format!("\n\nUsage:\n{doc}")).unwrap_or_default();
                fail(1, &format!("Passed invalid arguments: {error}{usage}"))
            }
            _ => fail(1, &format!("Error running '{function}': {error}")),
        })
    }

    fn print_docs(&self, prefix: &str) -> Result<ExitCode> {
        let docs = report::docs(&self.caller.job, &format!("{prefix}*"))?;
        ensure!(!docs.is_empty(), "no function's name starts with '{prefix}'");
        let pages = docs.sorted().into_iter().map(|(name, doc)| format!("{name}:\n{doc}\n"));
        self.printer.print_text(harmless(&pages.collect::<Vec<_>>().join("\n")).into())?;
        Ok(ExitCode::SUCCESS)
    }
}
