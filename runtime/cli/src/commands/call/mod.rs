//! `salt-call`: runs one execution function on this machine.

mod options;

use std::ffi::OsString;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use saltern_core::config::{Config, Role};
use saltern_core::{Arguments, CallError, ErrorKind, Job as _, Reply};
use saltern_engine::{Answer, Engine, Job, JobSpec};
use saltern_value::{Map, Value, map};

use self::options::Options;
use crate::output::{Outputter, Printer, harmless};
use crate::{command_line, user, wiring};

const EXIT_NO_USER: u8 = 67;
const EXIT_NO_FUNCTION: u8 = 255;

pub fn main(arguments: Vec<OsString>) -> ExitCode {
    match command_line::parse(arguments) {
        Ok(options) => run(options).unwrap_or_else(|error| fail(1, &format!("error: {error:#}"))),
        Err(exit) => exit,
    }
}

fn run(options: Options) -> Result<ExitCode> {
    if options.versions_report {
        print!("{}", crate::version::report());
        return Ok(ExitCode::SUCCESS);
    }
    options.refuse_unsupported()?;
    let config = Config::load(Role::Minion, options.config_dir.as_deref(), options.settings()?)?;
    ensure!(
        config.get("file_client") == "local" || config.get("master_type") == "disable",
        "talking to a master is not supported\n\
         hint: pass --local, or set `file_client: local` in {}",
        config.get("conf_file")
    );
    if let Err(error) = user::switch_to(config.text("user").unwrap_or_default()) {
        return Ok(fail(EXIT_NO_USER, &format!("error: {error:#}")));
    }
    options.log.start(&config)?;

    let surroundings = wiring::surroundings(&config);
    let engine = Engine::new(config, surroundings)?;
    let job = engine.job(JobSpec::default())?;
    let call = Call { job, printer: Printer::new(engine.config())?, options };
    match call.options.function.as_deref() {
        prefix if call.options.doc => call.print_docs(prefix.unwrap_or_default()),
        Some(function) => call.run(function),
        None => call.run("grains.items"),
    }
}

struct Call<'a> {
    job: Arc<Job>,
    printer: Printer<'a>,
    options: Options,
}

impl Call<'_> {
    fn run(&self, function: &str) -> Result<ExitCode> {
        let started = jiff::Timestamp::now();
        let Answer { reply, outputter } =
            match self.job.run(function, self.options.typed_arguments()) {
                Ok(answer) => answer,
                Err(error) => return self.explain(function, error),
            };
        let retcode = retcode(&reply);
        if self.options.print_metadata {
            let mut metadata = map! {
                "jid" => started.strftime("%Y%m%d%H%M%S%6f").to_string(),
                "return" => reply.value,
                "retcode" => retcode,
                "out" => outputter,
                "id" => self.job.engine().config().id(),
                "fun" => function,
                "fun_args" => self.options.arguments.clone(),
                "metadata" => self.options.metadata.as_deref().map(saltern_yaml::yamlify_arg),
            };
            metadata.retain(|key, value| key == "return" || !value.is_null());
            self.print(metadata.into(), Outputter::Nested, retcode)?;
        } else {
            let usual = outputter.and_then(|name| Outputter::from_str(name, false).ok());
            self.print(reply.value, usual.unwrap_or(Outputter::Nested), retcode)?;
        }
        let passes_through = self.job.engine().config().flag("retcode_passthrough");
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
        Ok(match error.kind {
            ErrorKind::NotFound if !self.job.has_function(function) => {
                let mut docs = self.docs(&format!("{function}*")).unwrap_or_default();
                if docs.is_empty() {
                    return Ok(fail(EXIT_NO_FUNCTION, &error.message));
                }
                docs.insert(function, error.message);
                self.print(docs.into(), Outputter::Nested, 0)?;
                ExitCode::FAILURE
            }
            ErrorKind::InvalidArguments => {
                let doc = self.docs(function).unwrap_or_default().remove(function);
                let usage = doc.map(|doc| format!("\n\nUsage:\n{doc}")).unwrap_or_default();
                fail(1, &format!("Passed invalid arguments: {error}{usage}"))
            }
            _ => fail(1, &format!("Error running '{function}': {error}")),
        })
    }

    fn docs(&self, pattern: &str) -> Result<Map> {
        let answer = self.job.run("sys.doc", Arguments::new([pattern.into()], Map::new()))?;
        Ok(answer.reply.value.as_map().cloned().unwrap_or_default())
    }

    fn print_docs(&self, prefix: &str) -> Result<ExitCode> {
        let docs = self.docs(&format!("{prefix}*"))?;
        ensure!(!docs.is_empty(), "no function's name starts with '{prefix}'");
        let pages = docs.sorted().into_iter().map(|(name, doc)| format!("{name}:\n{doc}\n"));
        self.printer.print_text(harmless(&pages.collect::<Vec<_>>().join("\n")).into())?;
        Ok(ExitCode::SUCCESS)
    }
}

/// A function also fails by returning a mapping whose `result` or `success` is false.
fn retcode(reply: &Reply) -> i32 {
    let denies = |key| reply.value.get(key).is_some_and(|value| !value.is_truthy());
    if reply.retcode == 0 && (denies("result") || denies("success")) { 1 } else { reply.retcode }
}

fn fail(status: u8, message: &str) -> ExitCode {
    eprintln!("{}", harmless(message.trim_end()));
    status.into()
}
