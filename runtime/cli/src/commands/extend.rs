//! `salt-extend`: scaffolds, builds and tests modules.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::{Args, Parser, Subcommand};
use saltern_builtins::MODULES;
use saltern_core::ModuleKind;
use saltern_extend::Verdict;

use crate::command_line;
use crate::output::harmless;

/// Scaffold, build and test Saltern modules
#[derive(Parser)]
#[command(name = "salt-extend", version)]
struct Options {
    /// Accepted as by every command; salt-extend reads no config
    #[arg(short, long, value_name = "DIR", global = true)]
    config_dir: Option<PathBuf>,
    #[command(subcommand)]
    verb: Verb,
}

#[derive(Subcommand)]
enum Verb {
    /// Write a new execution module in ./NAME
    Module(NewModule),
    /// Write a new state module in ./NAME
    State(NewModule),
    /// Write a new runner in ./NAME
    Runner(NewModule),
    /// Write a new proxy module in ./NAME
    Proxy(NewModule),
    /// Write a new resource module in ./NAME
    Resource(NewModule),
    /// Build a module into FOLDER/dist/NAME.wasm
    Build(Project),
    /// Build a module, and run its tests.yaml in the real sandbox
    Test(Project),
}

#[derive(Args)]
struct NewModule {
    name: String,
    #[arg(long, default_value = "rust")]
    lang: String,
}

#[derive(Args)]
struct Project {
    #[arg(default_value = ".")]
    folder: PathBuf,
}

/// `arguments` starts with the command's name.
pub fn main(arguments: Vec<OsString>) -> ExitCode {
    let outcome = match command_line::parse::<Options>(arguments).map(|options| options.verb) {
        Ok(Verb::Module(new)) => scaffold(ModuleKind::Execution, new),
        Ok(Verb::State(new)) => scaffold(ModuleKind::State, new),
        Ok(Verb::Runner(new)) => scaffold(ModuleKind::Runner, new),
        Ok(Verb::Proxy(new)) => scaffold(ModuleKind::Proxy, new),
        Ok(Verb::Resource(new)) => scaffold(ModuleKind::Resource, new),
        Ok(Verb::Build(project)) => {
            saltern_extend::build(&project.folder).map(|built| println!("{}", built.path.display()))
        }
        Ok(Verb::Test(project)) => test(&project.folder),
        Err(exit) => return exit,
    };
    outcome.map_or_else(
        |error| {
            eprintln!("salt-extend: {}", harmless(&format!("{error:#}")));
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn scaffold(kind: ModuleKind, NewModule { name, lang }: NewModule) -> Result<()> {
    let language = saltern_extend::languages::named(&lang)?;
    saltern_extend::scaffold(Path::new(""), kind, &name, language, MODULES)?;
    let source = language.main_source().replace("{{name}}", &name);
    eprintln!("Wrote {name}/. Edit {name}/{source}, then run: salt-extend test {name}");
    Ok(())
}

fn test(folder: &Path) -> Result<()> {
    let built = saltern_extend::build(folder)?;
    let (mut count, mut failures) = (0, 0);
    saltern_extend::test(folder, &built, MODULES, &mut |Verdict { name, failure }| {
        count += 1;
        failures += usize::from(failure.is_some());
        match failure {
            None => println!("ok    {name}"),
            Some(failure) => {
                println!("FAIL  {name}\n      {}", harmless(&failure).replace('\n', "\n      "))
            }
        }
    })?;
    ensure!(failures == 0, "{failures} of {count} tests failed");
    println!("{count} passed");
    Ok(())
}
