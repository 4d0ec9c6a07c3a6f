//! `salt-extend`: scaffolds, builds, calls and tests modules.

mod new;
mod run;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::{Args, Parser, Subcommand};
use saltern_builtins::MODULES;
use saltern_core::ModuleKind;
use saltern_extend::languages::{self, LANGUAGES};
use saltern_extend::toolchain::Missing;
use saltern_extend::{Tests, Verdict, Workbench};

use self::new::{Named, Unnamed};
use crate::command_line;
use crate::logging::ConsoleLog;
use crate::output::harmless;

/// Scaffolds, builds and tests modules, and with no arguments asks what to write
#[derive(Parser)]
#[command(name = "salt-extend", version = crate::version::short())]
struct Options {
    /// Accepted as by every command; salt-extend reads no config
    #[arg(short, long, value_name = "DIR", global = true)]
    config_dir: Option<PathBuf>,
    #[command(flatten)]
    new: Unnamed,
    #[command(subcommand)]
    verb: Option<Verb>,
}

#[derive(Subcommand)]
enum Verb {
    /// Write a new execution module in ./NAME
    Module(Named),
    /// Write a new state module in ./NAME
    State(Named),
    /// Write a new runner in ./NAME
    Runner(Named),
    /// Write a new proxy module, the driver of one device, in ./NAME
    Proxy(Named),
    /// Write a new resource module, the driver of a type of device, in ./NAME
    Resource(Named),
    /// Write a new cloud module, the driver of a provider for salt-cloud, in ./NAME
    Cloud(Named),
    /// Build a module into FOLDER/dist/NAME.wasm
    Build(Project),
    /// Build a module, and run its tests.yaml in the real sandbox, away from this machine
    Test {
        #[command(flatten)]
        project: Project,
        #[command(flatten)]
        log: ConsoleLog,
    },
    /// Build a module, and call one function, which acts on this machine
    Run(Box<run::Options>),
    /// Show a built module's interface version, permissions and functions
    Inspect {
        #[arg(value_name = "FILE.wasm")]
        file: PathBuf,
    },
    /// Print the interface between Saltern and a module, for a language that has no SDK
    Wit,
    /// Check the toolchains of these languages, or of all
    Doctor {
        #[arg(value_name = "LANG")]
        languages: Vec<String>,
        /// Install what is missing, in the cache folder
        #[arg(long)]
        install: bool,
    },
}

#[derive(Args)]
struct Project {
    #[arg(default_value = ".")]
    folder: PathBuf,
}

/// `arguments` starts with the command's name.
pub fn main(arguments: Vec<OsString>) -> ExitCode {
    command_line::run(arguments, |options| perform(options).map(|()| ExitCode::SUCCESS))
}

fn perform(Options { new, verb, .. }: Options) -> Result<()> {
    let Some(verb) = verb else { return new.write() };
    ensure!(new == Unnamed::default(), "an option goes after its command, or with no command");
    match verb {
        Verb::Module(new) => new.write(ModuleKind::Execution),
        Verb::State(new) => new.write(ModuleKind::State),
        Verb::Runner(new) => new.write(ModuleKind::Runner),
        Verb::Proxy(new) => new.write(ModuleKind::Proxy),
        Verb::Resource(new) => new.write(ModuleKind::Resource),
        Verb::Cloud(new) => new.write(ModuleKind::Cloud),
        Verb::Build(project) => {
            saltern_extend::build(&project.folder).map(|built| println!("{}", built.path.display()))
        }
        Verb::Test { project, log } => test(&project.folder, &log),
        Verb::Run(options) => options.run(),
        Verb::Inspect { file } => {
            saltern_extend::inspect(&file, MODULES).map(|text| print!("{}", harmless(&text)))
        }
        Verb::Wit => {
            print!("{}", saltern_extend::component::wit_text());
            Ok(())
        }
        Verb::Doctor { languages, install } => doctor(&languages, install),
    }
}

fn complain(error: &anyhow::Error) {
    eprintln!("error: {}", harmless(&format!("{error:#}")));
}

/// Lines up the further lines of a failure under its first.
fn indented(text: &str) -> String {
    harmless(text).replace('\n', "\n      ")
}

fn test(folder: &Path, log: &ConsoleLog) -> Result<()> {
    let built = saltern_extend::build(folder)?;
    let tests = Tests::read(folder)?;
    let mut bench = Workbench::new(&built, MODULES)?;
    log.start(bench.config())?;
    let (mut count, mut failures) = (0, 0);
    tests.run(&mut bench, &mut |Verdict { name, failure }| {
        count += 1;
        failures += usize::from(failure.is_some());
        match failure {
            None => println!("ok    {}", harmless(name)),
            Some(failure) => println!("FAIL  {}\n      {}", harmless(name), indented(&failure)),
        }
    })?;
    ensure!(failures == 0, "{failures} of {count} tests failed");
    println!("{count} passed");
    Ok(())
}

fn doctor(names: &[String], install: bool) -> Result<()> {
    let named = names.iter().map(|name| languages::named(name)).collect::<Result<Vec<_>>>()?;
    let missing = if install { Missing::Install } else { Missing::Report };
    let mut unready = Vec::new();
    for language in if named.is_empty() { &LANGUAGES[..] } else { &named } {
        match language.toolchain(missing) {
            Ok(found) => println!("ok    {}: {}", language.name(), indented(&found)),
            Err(error) => {
                println!("FAIL  {}: {}", language.name(), indented(&format!("{error:#}")));
                unready.push(language.name());
            }
        }
    }
    ensure!(unready.is_empty(), "there is no toolchain for {}", unready.join(", "));
    Ok(())
}
