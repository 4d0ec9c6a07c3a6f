//! `salt`: has the master run a function on minions, and prints their returns.

mod interrupt;
mod options;
mod report;
mod words;

use std::ffi::OsString;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use saltern_core::Config;
use saltern_master::batch::{self, Batch, Plan, Size, Step};
use saltern_master::client::{Client, Order, Progress, Run};
use saltern_value::{Map, Value};

use self::interrupt::Interrupt;
use self::options::Options;
use self::report::{Report, Style, no_return};
use crate::command_line;
use crate::output::{Outputter, Printer, harmless, say};

const EXIT_BAD_COMPOUND: u8 = 42;
const SAFE_BATCH: Size = Size::Count(8);

pub fn main(arguments: Vec<OsString>) -> ExitCode {
    command_line::run(arguments, run)
}

fn run(options: Options) -> Result<ExitCode> {
    options.refuse_unsupported()?;
    let config =
        options.external_auth.load_config(options.config_dir.as_deref(), options.settings())?;
    options.log.start(&config)?;
    let printer = Printer::new(&config)?;
    if options.config_dump {
        printer.print(&config.opts().clone().into(), Outputter::Yaml, false)?;
        return Ok(ExitCode::SUCCESS);
    }

    let Some(target) = options.target.as_deref().or(options.doc.then_some("*")) else {
        return usage();
    };
    let target = options.targeting.target(target)?;
    if options.preview_target {
        let ids = Value::from(options.external_auth.connect(&config)?.resolve(&target)?);
        printer.print(&ids, Outputter::Nested, false)?;
        return Ok(if ids.is_truthy() { ExitCode::SUCCESS } else { no_return() });
    }
    let (function, arguments) = match options.function.as_deref() {
        topic if options.doc => {
            let topic = topic.filter(|topic| *topic != "sys.doc");
            ("sys.doc".into(), topic.into_iter().map(Value::from).collect())
        }
        Some(function) => match words::read(function, &options) {
            Ok(call) => call,
            Err(message) => {
                eprintln!("{message}");
                return Ok(EXIT_BAD_COMPOUND.into());
            }
        },
        None => return usage(),
    };

    let mut order = Order::new(&config, target, function, arguments);
    order.options = options.job_options();
    order.detach = options.detach && !config.flag("static");
    let client = options.external_auth.connect(&config)?;
    let job = Job { config: &config, client, printer, interrupt: Interrupt::watch()? };
    if let Some(count) = options.subset {
        order.target = batch::subset(&job.client, &order, count.get())?;
    }
    match job.plan(&order)? {
        Some(plan) => job.run_in_batches(order, plan),
        None => job.run_at_once(order),
    }
}

/// Salt exits with 1 here, and not with `EX_USAGE`.
fn usage() -> Result<ExitCode> {
    Ok(super::usage::lacking::<Options>(1, "a target and a function are needed"))
}

struct Job<'a> {
    config: &'a Config,
    client: Client,
    printer: Printer<'a>,
    interrupt: Interrupt,
}

impl Job<'_> {
    /// The batches to run the order in, if any.
    fn plan(&self, order: &Order) -> Result<Option<Plan>> {
        let size = |key| {
            let setting = self.config.get(key);
            setting.is_truthy().then(|| setting.to_string().parse::<Size>()).transpose()
        };
        let limit = match self.config.get("batch_safe_limit") {
            Value::Null => 0,
            limit => (limit.to_string().parse::<usize>().ok())
                .context("the config key 'batch_safe_limit' must be a count")?,
        };
        let (size, cause) = match size("batch")? {
            Some(size) => (size, "--batch"),
            None if limit > 1 && self.client.resolve(&order.target)?.len() >= limit => {
                if !order.detach && !self.config.flag("static") {
                    say("\nNOTICE: Too many minions targeted, switching to batch execution.");
                }
                (size("batch_safe_size")?.unwrap_or(SAFE_BATCH), "a target past --batch-safe-limit")
            }
            None => return Ok(None),
        };
        ensure!(
            !order.detach,
            "--async with {cause} is not supported\n\
             hint: this command starts each batch, so leave out --async and keep it running"
        );
        let wait = self.config.get("batch_wait").as_float().unwrap_or_default();
        let wait = Duration::try_from_secs_f64(wait).context("--batch-wait is out of range")?;
        Ok(Some(Plan { size, wait, failhard: self.config.flag("failhard") }))
    }

    fn run_at_once(self, order: Order) -> Result<ExitCode> {
        let (is_detached, wants_docs) = (order.detach, order.function == "sys.doc");
        let mut run = self.client.publish(order)?;
        let Some(jid) = run.jid.clone() else { return self.no_match() };
        self.interrupt.name([&jid]);
        if is_detached {
            return Ok(leave(&jid, &run));
        }
        let style = if wants_docs {
            Style::Docs
        } else if self.config.flag("static") {
            Style::Static
        } else {
            self.print_jid(&jid);
            match self.config.flag("progress") {
                true => Style::bar(run.minions.len() + run.missing.len())?,
                false => Style::Stream,
            }
        };
        let mut report = Report::new(self.config, self.printer, style);
        let missing = std::mem::take(&mut run.missing).into_iter().map(Progress::Silent).map(Ok);
        let outcome = run.chain(missing).try_for_each(|progress| report.add(&jid, progress?));
        report.flush()?;
        outcome.map(|()| report.finish())
    }

    fn run_in_batches(self, order: Order, plan: Plan) -> Result<ExitCode> {
        let mut batch = Batch::start(&self.client, order, plan)?;
        if batch.targets() == 0 {
            return self.no_match();
        }
        let style = if self.config.flag("static") { Style::Static } else { Style::Batch };
        let mut report = Report::new(self.config, self.printer, style);
        let mut follow = || -> Result<()> {
            while let Some(step) = batch.next() {
                match step? {
                    Step::Skipped(absent) => {
                        report.skip(absent.id(), !matches!(absent, Progress::Silent(_)))?;
                    }
                    Step::Started { minions, .. } => {
                        self.interrupt.name(batch.jids());
                        report.announce(&format!("\nExecuting run on {}\n", Value::from(minions)));
                    }
                    Step::Settled { jid, progress } => report.add(&jid, progress)?,
                    Step::Halted(_) => tracing::error!("Batch run stopped due to failhard"),
                }
            }
            Ok(())
        };
        let outcome = follow();
        report.flush()?;
        outcome.map(|()| report.finish())
    }

    fn print_jid(&self, jid: &str) {
        if self.config.flag("verbose") {
            let heading = format!("Executing job with jid {jid}");
            say(&format!("{heading}\n{}\n", "-".repeat(heading.len())));
        } else if self.config.flag("show_jid") {
            say(&format!("jid: {jid}"));
        }
    }

    fn no_match(&self) -> Result<ExitCode> {
        say("No minions matched the target. No command was sent, no jid was assigned.");
        self.printer.print(&Map::new().into(), Outputter::Nested, false)?;
        Ok(no_return())
    }
}

/// Leaves a job to run, and fails if it is already known that a target will never get it.
fn leave(jid: &str, run: &Run) -> ExitCode {
    say(&format!("Executed command with job ID: {jid}"));
    let mut status = ExitCode::SUCCESS;
    for (ids, why) in [(&run.offline, "are not connected"), (&run.missing, "have no accepted key")]
    {
        if !ids.is_empty() {
            eprintln!("ERROR: Not sent to minions that {why}: {}", harmless(&ids.join(" ")));
            status = ExitCode::FAILURE;
        }
    }
    status
}
