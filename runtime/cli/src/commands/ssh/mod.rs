//! `salt-ssh`: runs a function or a shell command on the hosts of a roster.

mod interrupt;
mod options;
pub mod serve;

use std::collections::HashSet;
use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::process::ExitCode;

use anyhow::Result;
use saltern_core::config::{Config, Role};
use saltern_engine::Engine;
use saltern_engine::target::Matcher;
use saltern_ssh::roster::{Entry, Fleet, Outcome, Work};
use saltern_ssh::{Error, Failure, Output};
use saltern_value::{Map, Value, map};

use self::interrupt::Interrupt;
use self::options::Options;
use crate::command_line::{self, fail};
use crate::output::{Outputter, Printer, harmless, say};
use crate::{password, wiring};

const EXIT_NO_MATCH: u8 = 2;
/// Salt's `EX_AGGREGATE`.
const EXIT_HOST_FAILED: u8 = 20;

pub fn main(arguments: Vec<OsString>) -> ExitCode {
    command_line::run(arguments, run)
}

fn run(mut options: Options) -> Result<ExitCode> {
    let login = &mut options.login;
    for secret in [&login.ssh_passwd, &login.ssh_priv_passwd].into_iter().flatten() {
        password::hide_from_ps(secret);
    }
    options.refuse_unsupported()?;
    if options.login.ssh_askpass {
        options.login.ssh_passwd = Some(password::ask("Password: ")?);
    }
    let config = Config::load(Role::Master, options.config_dir.as_deref(), options.settings())?;
    let log_file = config.text("ssh_log_file").unwrap_or("/var/log/salt/ssh");
    options.log.start_in(&config, config.under_root(log_file).to_str())?;
    let fleet = Fleet::new(Engine::new(config.clone(), wiring::surroundings(&config))?)?;
    let printer = Printer::new(&config)?;
    if options.list_hosts {
        let hosts = map! { fleet.roster.path.to_string_lossy() => fleet.roster.addresses()? };
        printer.print(&hosts.into(), Outputter::Nested, false)?;
        return Ok(ExitCode::SUCCESS);
    }

    let (mut entries, unknown) = select(&fleet, &options)?;
    match fleet.make_key(&entries) {
        Err(error) if config.flag("ssh_key_deploy") => return Err(error),
        // A password or an agent may do.
        Err(error) => tracing::warn!("{error:#}\nhint: set `pki_dir` or `root_dir`, or use --priv"),
        Ok(()) => {}
    }
    if entries.is_empty() {
        return Ok(fail(EXIT_NO_MATCH, "No matching targets found in roster."));
    }
    if config.flag("rand_thin_dir") {
        let folder = format!("/var/tmp/.saltern-{}", saltern_ssh::token());
        for (_, fields) in &mut entries {
            fields.entry("thin_dir".into()).or_insert_with(|| folder.as_str().into());
        }
    }
    let mut report = Report::new(printer, options.is_static);
    for id in unknown {
        report.add(&id, Err(Error::new(Failure::Local, "The roster has no such host")));
    }
    let work = work(&options);
    let interrupt = Interrupt::watch(fleet.cancellation.clone())?;
    run_everywhere(&fleet, &config, &mut entries, &work, &mut report, &interrupt)?;
    if config.flag("ssh_wipe") || config.flag("rand_thin_dir") {
        // Only now, since several ids may be one machine.
        entries.retain(|(id, _)| !report.unreached.contains(id));
        fleet.for_each(
            &entries,
            |entry| fleet.wipe(entry),
            |id, wiped| {
                if let Err(error) = wiped {
                    tracing::error!("{id}: {error}");
                    report.has_failure = true;
                }
            },
        );
    }
    let exit = report.finish();
    interrupt.obey();
    exit
}

/// The hosts that the target means, and the ids of a list or a group that the roster lacks.
fn select(fleet: &Fleet, options: &Options) -> Result<(Vec<Entry>, Vec<String>)> {
    let target = options.target.as_deref().unwrap_or_default();
    let mut ids: indexmap::IndexSet<String> = match options.matcher() {
        Matcher::Glob => return Ok((fleet.roster.select_or_resolve(target)?, Vec::new())),
        Matcher::List => {
            target.split(',').flat_map(str::split_whitespace).map(String::from).collect()
        }
        Matcher::Nodegroup => fleet.roster.group(target)?.into_iter().collect(),
        matcher => return Ok((fleet.roster.select(matcher, &target.into())?, Vec::new())),
    };
    let entries = fleet.roster.select(Matcher::List, &Value::from_iter(&ids))?;
    entries.iter().for_each(|(id, _)| _ = ids.swap_remove(id));
    Ok((entries, ids.into_iter().collect()))
}

fn work(options: &Options) -> Work {
    let jid = options.jid.clone().unwrap_or_else(saltern_minion::new_jid);
    if options.verbose {
        let heading = format!("Executing job with jid {jid}");
        say(&format!("{heading}\n{}\n\n", "-".repeat(heading.len())));
    }
    match options.words.split_first().filter(|_| !options.raw_shell) {
        Some((function, words)) => {
            let arguments = command_line::typed_arguments(words, &options.no_parse);
            Work::Job { jid, function: function.clone(), arguments }
        }
        // A roster's `sudo` alone leaves a raw command to the user, as in Salt.
        None => Work::Raw { command: options.words.join(" "), sudo: options.login.ssh_sudo },
    }
}

/// On a terminal, offers to deploy the key to each host that refuses it.
fn run_everywhere(
    fleet: &Fleet,
    config: &Config,
    entries: &mut [Entry],
    work: &Work,
    report: &mut Report,
    interrupt: &Interrupt,
) -> Result<()> {
    let (deploy, mut refusals) = (config.flag("ssh_key_deploy"), Vec::new());
    fleet.for_each(
        entries,
        |entry| fleet.run(entry, work, deploy),
        |id, outcome| match outcome {
            Err(error) if error.kind == Failure::Denied && io::stdin().is_terminal() => {
                refusals.push((id.to_owned(), error));
            }
            outcome => report.add(id, outcome),
        },
    );
    for entry in entries {
        let Some((id, refusal)) = refusals.iter().find(|(id, _)| *id == entry.0) else { continue };
        let Some(password) = interrupt.ask(|| offer_to_deploy(id)).transpose()?.flatten() else {
            report.add(id, Err(refusal.clone()));
            continue;
        };
        entry.1.insert("passwd", password);
        report.add(id, fleet.run(entry, work, true));
    }
    Ok(())
}

/// The host's password, if the user agrees.
fn offer_to_deploy(id: &str) -> Result<Option<String>> {
    let id = harmless(id);
    eprint!(
        "Permission denied for host {id}, do you want to deploy the salt-ssh key? \
         (password required):\n[Y/n] "
    );
    let answer = io::stdin().lines().next().transpose()?;
    let agrees = answer.is_some_and(|answer| !answer.trim().starts_with(['n', 'N']));
    agrees.then(|| password::ask(&format!("Password for {id}: "))).transpose()
}

struct Report<'a> {
    printer: Printer<'a>,
    /// With `--static`, what is yet to be printed, and how.
    held: Option<(Map, Outputter)>,
    printed: Result<()>,
    has_failure: bool,
    unreached: HashSet<String>,
}

impl<'a> Report<'a> {
    fn new(printer: Printer<'a>, is_static: bool) -> Self {
        let held = is_static.then(|| (Map::new(), Outputter::Nested));
        Self { printer, held, printed: Ok(()), has_failure: false, unreached: HashSet::new() }
    }

    fn add(&mut self, id: &str, outcome: Result<Outcome, Error>) {
        let (value, retcode, usual) = match outcome {
            Ok(Outcome::Job(job)) => (job.value, job.retcode, job.outputter),
            Ok(Outcome::Raw(output)) => (raw_fields(&output).into(), output.retcode, None),
            Err(error) => {
                if !matches!(error.kind, Failure::Program | Failure::Remote | Failure::Cancelled) {
                    self.unreached.insert(id.into());
                }
                (error.message.into(), 1, None)
            }
        };
        self.has_failure |= retcode != 0;
        let usual = Outputter::named(usual.as_deref());
        match &mut self.held {
            Some((returns, outputter)) => {
                returns.insert(id, value);
                if usual != Outputter::Nested {
                    *outputter = usual;
                }
            }
            None if self.printed.is_err() => {}
            None => {
                self.printed = self.printer.print(&map! { id => value }.into(), usual, retcode != 0)
            }
        }
    }

    fn finish(self) -> Result<ExitCode> {
        if let Some((mut returns, outputter)) = self.held {
            returns.sort_by_cached_key(|id, _| id.to_string());
            self.printer.print(&returns.into(), outputter, false)?;
        }
        self.printed?;
        Ok(if self.has_failure { EXIT_HOST_FAILED.into() } else { ExitCode::SUCCESS })
    }
}

fn raw_fields(Output { stdout, stderr, retcode }: &Output) -> Map {
    let stderr = stderr.strip_suffix('\n').unwrap_or(stderr);
    let mut fields =
        map! { "stdout" => stdout, "stderr" => stderr, "retcode" => *retcode, "parsed" => () };
    if *retcode != 0 {
        fields.insert("_error", "The command resulted in a non-zero exit code");
    }
    fields
}
