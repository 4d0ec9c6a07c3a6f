//! `salt-run`: runs one runner on the master's machine.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use saltern_core::config::{Config, Role};
use saltern_core::{Arguments, CallError, ErrorKind, Reply};
use saltern_engine::{Engine, JobSpec, Surroundings};
use saltern_master::client::{Client, Remark};
use saltern_master::jobs::Jid;
use saltern_master::runners::{self, Note, Request};
use saltern_value::{Map, Value, map};

use crate::command_line::fail;
use crate::credentials::ExternalAuth;
use crate::logging::LogOptions;
use crate::output::{OutputOptions, Outputter, Printer, harmless};
use crate::{background, command_line, compat, user, wiring};

// A Saltfile sets an option by its field's name, so these are Salt's.
/// Runs a runner: a function on the master
#[derive(clap::Parser)]
#[command(name = "salt-run")]
struct Options {
    /// The function to run, such as manage.status
    #[arg(required_unless_present_any = ["doc", "versions_report"])]
    function: Option<String>,
    /// Its arguments, each VALUE or KEY=VALUE, read as YAML
    #[arg(allow_negative_numbers = true)]
    arguments: Vec<String>,

    /// Read the config from this folder [default: $SALT_CONFIG_DIR, or /etc/salt]
    #[arg(short, long, value_name = "DIR")]
    config_dir: Option<PathBuf>,
    #[command(flatten)]
    common: crate::command_line::Common,
    /// Print the documentation of a runner, of one function, or of all
    #[arg(short, long, alias = "documentation", conflicts_with = "arguments")]
    doc: bool,
    /// Run it in the background; jobs.lookup_jid shows its return
    #[arg(long)]
    r#async: bool,
    /// Wait this long for minions' returns [default: timeout in the config]
    #[arg(short, long, value_name = "SECONDS")]
    timeout: Option<u32>,
    /// Give the job this id, of 20 digits
    #[arg(long, value_parser = |text: &str| Jid::parse(text).ok_or("it is not a time as YYYYMMDDhhmmssffffff"))]
    jid: Option<Jid>,
    /// Do not print the return
    #[arg(long)]
    quiet: bool,
    /// Take these keywords' values as text, not as YAML
    #[arg(long, value_name = "KEYS", value_delimiter = ',')]
    no_parse: Vec<String>,
    /// Read further options and arguments from stdin, one a line
    #[arg(long)]
    args_stdin: bool,

    #[command(flatten)]
    output: OutputOptions,
    #[command(flatten)]
    log: LogOptions,
    #[command(flatten)]
    external_auth: ExternalAuth,

    // Grains are gathered only when used, and there is no traceback to show.
    #[arg(long, hide = true)]
    skip_grains: bool,
    #[arg(long, hide = true)]
    hard_crash: bool,
    // Marks the process that `--async` started.
    #[arg(long, hide = true)]
    in_background: bool,
}

pub fn main(arguments: Vec<OsString>) -> ExitCode {
    command_line::run(arguments.clone(), |options| run(&options, &arguments))
}

fn start_in_background(options: &Options, arguments: &[OsString]) -> Result<ExitCode> {
    ensure!(!options.args_stdin, "--async cannot be used with --args-stdin");
    background::start(arguments).context("cannot start in the background")
}

fn run(options: &Options, arguments: &[OsString]) -> Result<ExitCode> {
    let mut settings = map! { "__cli" => "salt-run", "timeout" => options.timeout };
    settings.extend(options.output.settings());
    settings.extend(options.log.settings());
    settings.retain(|_, value| !value.is_null());
    if options.function.as_deref() == Some(compat::FUNCTION) && !options.doc {
        let folder = options.config_dir.as_deref();
        return compat::run(Role::Master, folder, settings, &options.arguments);
    }
    let config = options.external_auth.load_config(options.config_dir.as_deref(), settings)?;
    let is_limited = options.external_auth.is_limited(&config);
    if is_limited && !options.doc {
        return run_in_master(options, &config);
    } else if options.r#async && !options.in_background && !options.doc {
        return start_in_background(options, arguments);
    }
    if !is_limited && let Err(error) = user::switch_to(config.text("user").unwrap_or_default()) {
        return Ok(fail(user::EXIT_NO_USER, &format!("error: {error:#}")));
    }
    options.log.start(&config)?;
    if options.in_background {
        // Only the master could keep the return.
        Client::connect(&config)?;
        nix::unistd::setsid()?;
    }

    let extension = Some(runners::extension());
    let surroundings = Surroundings { extension, ..wiring::surroundings(&config) };
    let engine = Engine::new(config, surroundings)?;
    let command = Command { screen: Screen::new(engine.config(), options)?, engine: &engine };
    let function = options.function.as_deref().unwrap_or_default();
    if options.doc { command.print_docs(function) } else { command.run(function) }
}

/// The master checks the call against the user's rules, and runs it in its own process.
fn run_in_master(options: &Options, config: &Config) -> Result<ExitCode> {
    ensure!(
        options.jid.is_none() && options.timeout.is_none(),
        "--jid and --timeout are not supported when the master runs the runner\n\
         hint: runners that wait for minions take timeout=SECONDS"
    );
    options.log.start(config)?;
    let (screen, function) = (Screen::new(config, options)?, options.function.as_deref());
    let function = function.unwrap_or_default();
    let arguments = command_line::typed_arguments(&options.arguments, &options.no_parse);
    let errand = options.external_auth.connect(config)?.runner(function, arguments)?;
    screen.show(Note::Started(errand.jid.clone()), true)?;
    if options.r#async {
        return Ok(ExitCode::SUCCESS);
    }
    let outcome = errand.watch(&mut |remark| match remark {
        Remark::Line(line) => screen.show(Note::Line(line), false),
        Remark::Progress(data) => screen.show(Note::Progress(data), false),
    })?;
    match outcome.is_error {
        true => Ok(fail(1, &format!("Error running '{function}': {}", outcome.value))),
        false => screen.finish(Reply { value: outcome.value, retcode: outcome.retcode }),
    }
}

struct Command<'a> {
    engine: &'a Arc<Engine>,
    screen: Screen<'a>,
}

struct Screen<'a> {
    config: &'a Config,
    printer: Printer<'a>,
    options: &'a Options,
}

impl Command<'_> {
    fn run(&self, function: &str) -> Result<ExitCode> {
        let options = self.screen.options;
        let arguments = command_line::typed_arguments(&options.arguments, &options.no_parse);
        let request = Request { function: function.into(), arguments, jid: options.jid };
        let mut is_first = true;
        let mut show = |note| {
            // The runners that this one starts are jobs too.
            let is_own = std::mem::take(&mut is_first);
            self.screen.show(note, is_own).map_err(|error| CallError::failed(format!("{error:#}")))
        };
        match runners::run_watched(self.engine, request, &mut show) {
            Ok(reply) => self.screen.finish(reply),
            Err(error) => Ok(fail(1, &self.explain(function, &error))),
        }
    }

    fn explain(&self, function: &str, error: &CallError) -> String {
        let doc = || self.docs(function).ok()?.remove(function);
        match (error.kind, doc()) {
            (ErrorKind::NotFound, None) => error.to_string(),
            (ErrorKind::InvalidArguments, Some(doc)) => {
                format!("Passed invalid arguments: {error}\n\nUsage:\n{doc}")
            }
            _ => format!("Error running '{function}': {error}"),
        }
    }

    fn docs(&self, pattern: &str) -> Result<Map> {
        let job = self.engine.job(JobSpec::default())?;
        let answer = job.run("sys.runner_doc", Arguments::new([pattern.into()], Map::new()))?;
        Ok(answer.reply.value.as_map().cloned().unwrap_or_default())
    }

    fn print_docs(&self, pattern: &str) -> Result<ExitCode> {
        let docs = self.docs(pattern)?;
        ensure!(
            !docs.is_empty(),
            "there is no runner '{pattern}'\nhint: `salt-run -d` lists them all"
        );
        let pages = docs.sorted().into_iter().map(|(name, doc)| format!("{name}:\n{doc}\n"));
        self.screen.printer.print_text(harmless(&Vec::from_iter(pages).join("\n")).into())?;
        Ok(ExitCode::SUCCESS)
    }
}

impl<'a> Screen<'a> {
    fn new(config: &'a Config, options: &'a Options) -> Result<Self> {
        Ok(Self { config, printer: Printer::new(config)?, options })
    }

    fn finish(&self, Reply { value, retcode }: Reply) -> Result<ExitCode> {
        self.print(&value, retcode != 0)?;
        // Only the low byte survives, and 256 must not become a success.
        Ok(if retcode == 0 { ExitCode::SUCCESS } else { (retcode as u8).max(1).into() })
    }

    fn show(&self, note: Note, is_own: bool) -> Result<()> {
        match note {
            Note::Started(jid) if is_own && self.options.r#async => {
                eprintln!("Running in asynchronous mode, under the tag salt/run/{jid}");
                if self.options.in_background {
                    background::leave_terminal()?;
                }
            }
            Note::Started(jid) if is_own && self.config.flag("show_jid") => {
                println!("jid: {jid}")
            }
            Note::Started(_) => {}
            Note::Line(line) => println!("{}", harmless(&line)),
            Note::Progress(data) => {
                self.print(&map! { "suffix" => "progress", "event" => data }.into(), false)?
            }
        }
        Ok(io::stdout().flush()?)
    }

    /// A runner chooses its outputter by returning it beside its `data`.
    fn print(&self, value: &Value, has_failed: bool) -> Result<()> {
        if self.options.quiet {
            return Ok(());
        }
        let (Some(data), Some(name)) = (value.get("data"), value["outputter"].as_str()) else {
            return self.printer.print(value, Outputter::Nested, has_failed);
        };
        // An orchestration's `retcode` is a third key, which Salt leaves for other outputters to show.
        let is_chosen = self.config.text("output").is_some_and(|name| name != "highstate");
        let has_more = value.as_map().is_some_and(|map| map.len() > 2);
        let shown = if is_chosen && has_more { value } else { data };
        self.printer.print(shown, Outputter::named(Some(name)), has_failed)
    }
}
