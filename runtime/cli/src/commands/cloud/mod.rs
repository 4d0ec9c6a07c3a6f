//! `salt-cloud`: creates, lists and destroys machines.

mod options;

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::{self, ExitCode};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use nix::sys::signal::Signal;
use saltern_cloud::{Cloud, Report, Selection};
use saltern_core::parting;
use saltern_core::{Cancellation, Cause};
use saltern_engine::Engine;
use saltern_value::Map;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use self::options::Options;
use crate::command_line::{self, EXIT_USAGE};
use crate::output::{Outputter, Printer, harmless};
use crate::{user, wiring};

/// `timeout` and some terminals deliver one signal twice.
const ECHO: Duration = Duration::from_millis(200);

pub fn main(arguments: Vec<OsString>) -> ExitCode {
    command_line::run(arguments, |options| run(&options))
}

fn run(options: &Options) -> Result<ExitCode> {
    options.refuse_unsupported()?;
    let (config, catalog) = saltern_cloud::load(options.config_dir.as_deref(), options.settings())?;
    user::switch_to(config.text("user").unwrap_or_default())?;
    options.log.start(&config)?;
    catalog.warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
    let surroundings = wiring::surroundings(&config);
    let engine = Engine::new(config, surroundings)?;
    let (printer, cancellation) = (Printer::new(engine.config())?, Cancellation::possible());
    let cloud = Arc::new(Cloud::new(&engine, catalog, cancellation.clone(), tell)?);
    let is_changing = watch_signals(Arc::downgrade(&cloud), cancellation.clone())?;
    let command = Command { cloud, options, is_changing };

    let Some(report) = command.perform()? else {
        return Ok(super::usage::lacking::<Options>(EXIT_USAGE, "nothing was asked for"));
    };
    report.errors.iter().for_each(|error| tell(&format!("error: {error}")));
    let has_failed = report.has_failed();
    if !report.data.is_empty() || !has_failed {
        printer.print(&report.data.into(), Outputter::Nested, false)?;
    }
    Ok(match cancellation.check() {
        Err(Cause::Signal(signal)) => (128 + signal as u8).into(),
        _ => u8::from(has_failed).into(),
    })
}

/// The work goes on if the terminal has gone.
fn tell(text: &str) {
    _ = writeln!(io::stderr(), "{}", harmless(text));
}

/// Once the result is set, a signal lets the requests that are under way end and be reported.
/// A Ctrl-C after that waits for nothing.
fn watch_signals(cloud: Weak<Cloud>, cancellation: Cancellation) -> Result<Arc<AtomicBool>> {
    let mut signals: Signals = crate::commands::signals::take(&[SIGINT, SIGTERM, SIGHUP])?;
    let is_changing = Arc::<AtomicBool>::default();
    let must_report = is_changing.clone();
    thread::Builder::new().name("signals".into()).spawn(move || {
        let mut first = None::<Instant>;
        for signal in signals.forever() {
            if !must_report.load(Ordering::SeqCst) {
                parting::clear_away(Signal::SIGTERM);
                process::exit(128 + signal);
            }
            match first {
                None => {
                    first = Some(Instant::now());
                    cancellation.cancel(Cause::Signal(signal));
                    tell("Stopping, once the requests under way are answered; Ctrl-C again aborts");
                }
                Some(first) if signal == SIGINT && first.elapsed() > ECHO => {
                    let names = cloud.upgrade().and_then(|cloud| cloud.unfinished().ok());
                    for name in names.unwrap_or_default() {
                        tell(&format!("{name}: it may exist, and its install is not finished"));
                    }
                    tell("Aborted: -Q shows what exists, and the same command goes on from there");
                    parting::clear_away(Signal::SIGTERM);
                    process::exit(128 + signal);
                }
                Some(_) => {}
            }
        }
    })?;
    Ok(is_changing)
}

struct Command<'a> {
    cloud: Arc<Cloud>,
    options: &'a Options,
    is_changing: Arc<AtomicBool>,
}

impl Command<'_> {
    fn perform(&self) -> Result<Option<Report>> {
        let (cloud, options) = (&self.cloud, self.options);
        let report = if options.list_providers {
            cloud.list_providers()
        } else if let Some(word) = &options.list_profiles {
            cloud.list_profiles(word)
        } else if let Some((operation, word)) = options.offers() {
            cloud.list_offers(operation, word)
        } else if let Some(detail) = options.detail() {
            ensure!(
                options.names.is_empty() || options.map.is_some(),
                "a query takes names only with a map\nhint: `-a show_instance NAME` shows one machine"
            );
            let map = options.map.as_ref().map(|path| cloud.read_map(path, &options.names));
            cloud.query(detail, map.transpose()?.as_deref())
        } else if let Some([function, word]) = options.function.as_deref() {
            let (others, keywords) = self.names_and_keywords();
            ensure!(others.is_empty(), "a function's arguments are KEY=VALUE, not '{}'", others[0]);
            cloud.call_function(function, word, keywords)
        } else if options.destroy || options.action.as_deref() == Some("destroy") {
            self.destroy()
        } else if let Some(action) = &options.action {
            self.act(action)
        } else if let Some(profile) = &options.profile {
            self.create(profile)
        } else if let Some(path) = &options.map {
            self.apply_map(path)
        } else {
            return Ok(None);
        };
        report.map(Some)
    }

    fn create(&self, profile: &str) -> Result<Report> {
        let names = indexmap::IndexSet::<_>::from_iter(&self.options.names);
        ensure!(!names.is_empty(), "no machine is named\nhint: salt-cloud -p {profile} NAME");
        let machines = names.iter().map(|name| self.cloud.machine(profile, name, &Map::new()));
        let creation = self.cloud.plan(machines.collect::<Result<_>>()?)?;
        self.is_changing.store(true, Ordering::SeqCst);
        Ok(self.cloud.create(creation, false))
    }

    fn apply_map(&self, path: &str) -> Result<Report> {
        let creation = self.cloud.plan(self.cloud.read_map(path, &self.options.names)?)?;
        if !creation.is_empty() && !self.confirm(&creation.describe())? {
            return Ok(Report::default());
        }
        Ok(self.cloud.create(creation, true))
    }

    fn destroy(&self) -> Result<Report> {
        let selection = self.select(&self.options.names)?;
        let machines = self.cloud.describe_destruction(&selection);
        let question =
            format!("The following virtual machines are set to be destroyed:\n{machines}");
        if selection.is_empty() {
            tell("No machines were found to be destroyed");
        } else if !self.confirm(&question)? {
            return Ok(Report::default());
        }
        Ok(self.cloud.destroy(selection))
    }

    fn act(&self, action: &str) -> Result<Report> {
        let (names, keywords) = self.names_and_keywords();
        let selection = self.select(&names)?;
        let question = format!(
            "The following virtual machines are set to be actioned with \"{action}\":\n{}",
            selection.describe()
        );
        if !selection.is_empty() && !self.confirm(&question)? {
            return Ok(Report::default());
        }
        Ok(self.cloud.act(selection, action, &keywords))
    }

    fn select(&self, names: &[String]) -> Result<Selection> {
        match &self.options.map {
            Some(path) => self.cloud.select_mapped(&self.cloud.read_map(path, names)?),
            None if names.is_empty() => {
                bail!("no machine is named\nhint: give names, or a map with -m")
            }
            None => self.cloud.select(names, self.options.profile.as_deref()),
        }
    }

    /// As in Salt, a keyword's value stays text.
    fn names_and_keywords(&self) -> (Vec<String>, Map) {
        let words = self.options.names.iter();
        let names = words.clone().filter(|word| !word.contains('=')).cloned().collect();
        (names, words.filter_map(|word| word.split_once('=')).collect())
    }

    /// The question is no data, and so goes to stderr.
    fn confirm(&self, question: &str) -> Result<bool> {
        let mut answer = String::from(if self.options.assume_yes { "y" } else { "" });
        if answer.is_empty() {
            write!(io::stderr(), "{}\nProceed? [N/y] ", harmless(question))?;
            if io::stdin().read_line(&mut answer).context("cannot read the answer")? == 0 {
                tell("");
                bail!("there was no answer, so nothing was changed\nhint: -y answers yes");
            }
        }
        let is_yes = answer.trim_start().starts_with(['y', 'Y']);
        self.is_changing.store(is_yes, Ordering::SeqCst);
        Ok(is_yes)
    }
}
