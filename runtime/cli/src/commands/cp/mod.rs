//! `salt-cp`: copies files from the master to minions.
//!
//! The master offers the files to the targets, which fetch and place them with `file.managed`.
//! Stock minions can do that too, and no job holds a file's content.

mod options;
mod plan;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use saltern_core::config::{Config, Role};
use saltern_engine::target::Matcher;
use saltern_master::client::{Client, Order, Progress};
use saltern_master::files::Offer;
use saltern_master::minions::Target;
use saltern_value::{Map, Value, map};

use self::options::Options;
use self::plan::{Item, Placement};
use crate::command_line;
use crate::output::{Outputter, Printer, say};

const EXIT_NO_MATCH: u8 = 2;
const EXIT_NO_SOURCE: u8 = 42;
/// How many files and folders one job places.
const ITEMS_IN_A_JOB: usize = 1000;

pub fn main(arguments: Vec<OsString>) -> ExitCode {
    command_line::run(arguments, run)
}

fn run(options: Options) -> Result<ExitCode> {
    let (Some(target), [sources @ .., dest], 2..) =
        (&options.target, &options.paths[..], options.paths.len())
    else {
        let cause = "a target, a source and a destination are needed";
        return Ok(super::usage::lacking::<Options>(command_line::EXIT_USAGE, cause));
    };
    let config = Config::load(Role::Master, options.config_dir.as_deref(), options.settings())?;
    options.log.start(&config)?;
    let (printer, target) = (Printer::new(&config)?, options.targeting.target(target)?);
    ensure!(dest.starts_with('/'), "the destination {dest} is not an absolute path");
    if let Some(source) = sources.iter().find(|source| std::fs::exists(source).is_ok_and(|is| !is))
    {
        return Ok(command_line::fail(EXIT_NO_SOURCE, &format!("error: {source} does not exist")));
    }
    let mut items = plan::gather(sources)?;
    let mut copying =
        Copying { config: &config, client: Client::connect(&config)?, results: BTreeMap::new() };

    let answers = copying.ask(target, "file.directory_exists", vec![dest.into()])?;
    if answers.is_empty() && copying.results.is_empty() {
        say("No minions matched the target. No command was sent, no jid was assigned.");
        return Ok(EXIT_NO_MATCH.into());
    }
    if !answers.is_empty() {
        let mut offer = Offer::open(&config, &Vec::from_iter(answers.keys().cloned()))?;
        items.iter_mut().try_for_each(|item| item.offer(&mut offer))?;
        let is_full_copy = options.chunked || items.iter().any(Item::is_folder);
        let needs_folder =
            dest.ends_with('/') || items.len() > 1 || items.iter().any(Item::is_folder);
        for is_inside in [true, false] {
            let fits = |has_folder: &Value| {
                is_inside == (needs_folder || *has_folder == Value::Bool(true))
            };
            let ids = answers.iter().filter(|(_, has_folder)| fits(has_folder));
            let ids = ids.map(|(id, _)| id.clone()).collect();
            copying.place(ids, &items, &Placement { dest, is_inside, is_full_copy })?;
        }
    }

    let results = Value::from(copying.results);
    let is_copied = |result: &Value| {
        result.as_map().is_some_and(|paths| paths.values().all(|it| *it == Value::Bool(true)))
    };
    let has_failed = !results.as_map().is_some_and(|minions| minions.values().all(is_copied));
    printer.print(&results, Outputter::Nested, false)?;
    if has_failed {
        eprintln!("ERROR: Not everything was copied");
    }
    Ok(if has_failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

struct Copying<'a> {
    config: &'a Config,
    client: Client,
    /// For each minion, `True` or a reason by path; or else why it could not take part.
    results: BTreeMap<String, Value>,
}

impl Copying<'_> {
    /// The returns of a job. A minion that gives none has failed.
    fn ask(
        &mut self,
        target: Target,
        function: &str,
        arguments: Vec<Value>,
    ) -> Result<BTreeMap<String, Value>> {
        let mut run = self.client.publish(Order::new(self.config, target, function, arguments))?;
        let missing = std::mem::take(&mut run.missing).into_iter().map(Progress::Silent).map(Ok);
        let mut returns = BTreeMap::new();
        for progress in run.chain(missing) {
            let (id, reason) = match progress? {
                Progress::Returned { id, value, .. } => {
                    returns.insert(id, value);
                    continue;
                }
                Progress::Declined(_) => continue,
                Progress::Offline(id) => (id, "Not connected"),
                Progress::Lost(id) => (id, "Connection lost"),
                Progress::Silent(id) => (id, "No response"),
            };
            self.results.insert(id, format!("Minion did not return. [{reason}]").into());
        }
        Ok(returns)
    }

    fn place(&mut self, mut ids: Vec<String>, items: &[Item], placement: &Placement) -> Result<()> {
        for items in items.chunks(ITEMS_IN_A_JOB) {
            if ids.is_empty() {
                break;
            }
            let target =
                Target { expression: ids.into(), kind: Matcher::List, delimiter: ":".into() };
            // Neither a running highstate, a broken pillar nor `test: True` holds back a copy.
            let keywords = map! { "__kwarg__" => true, "concurrent" => true, "force" => true, "test" => false };
            let arguments = vec![placement.states(items).into(), keywords.into()];
            ids = Vec::new();
            for (id, value) in self.ask(target, "state.high", arguments)? {
                let result = self.results.entry(id.clone()).or_insert_with(|| Map::new().into());
                match (value.as_map(), result.as_map_mut()) {
                    (Some(states), Some(paths)) => {
                        paths.extend(placement.results(items, states));
                        ids.push(id);
                    }
                    _ => *result = value,
                }
            }
        }
        Ok(())
    }
}
