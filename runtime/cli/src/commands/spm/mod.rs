//! `spm`: builds, publishes and installs packages.

mod publishing;

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, Parser, Subcommand};
use saltern_core::config::{Config, Role};
use saltern_spm::{Allow, Builtins, Console, Install, Spm};

use crate::command_line;
use crate::logging::LogOptions;

/// Builds, publishes and installs packages of states and modules.
#[derive(Parser)]
#[command(name = "spm", version, arg_required_else_help = true)]
// As in Salt, any option may follow the verb.
#[command(mut_args = |option| option.global(true))]
struct Options {
    #[command(subcommand)]
    verb: Verb,
    /// The folder of the config files [default: /etc/salt]
    #[arg(short, long, value_name = "DIR")]
    config_dir: Option<PathBuf>,
    #[command(flatten)]
    common: Common,
    #[command(flatten)]
    log: LogOptions,
}

#[derive(Args)]
struct Common {
    /// Go on without asking
    #[arg(short = 'y', long, visible_alias = "yes")]
    assume_yes: bool,
    /// Install an installed package again; sign an archive that changed since it was published
    #[arg(short, long)]
    force: bool,
    /// With `list`, show each package's details
    #[arg(short, long)]
    verbose: bool,
}

#[derive(Subcommand)]
#[command(rename_all = "snake_case")]
enum Verb {
    /// Install packages, and those they depend on
    Install(Installation),
    /// Replace packages with their latest versions, from the repositories they came from
    Upgrade {
        /// [default: all]
        packages: Vec<String>,
        #[command(flatten)]
        replacing: Replacing,
    },
    /// Remove packages
    Remove {
        #[arg(required = true)]
        packages: Vec<String>,
        /// Copy edited files aside, rather than refuse
        #[arg(long)]
        save_edits: bool,
    },
    /// List the installed packages
    List {
        #[command(subcommand)]
        what: Option<Listing>,
    },
    /// Describe a package or an archive, with its modules' permissions
    Info { package: String },
    /// List the files of an installed package or an archive
    Files { package: String },
    /// Check that installed files are unchanged
    Verify {
        /// [default: all]
        packages: Vec<String>,
    },
    /// Find packages by name, summary or module
    Search { text: Option<String> },
    #[command(flatten)]
    Publishing(publishing::Verb),
    #[command(subcommand, hide = true)]
    Local(LocalVerb),
}

#[derive(Subcommand)]
enum Listing {
    /// The installed packages
    Packages,
    /// The files of an installed package
    Files { package: String },
    /// The repositories
    Repos,
}

/// Salt's spellings for working on archives.
#[derive(Subcommand)]
enum LocalVerb {
    Install(Installation),
    Info { package: String },
    Files { package: String },
}

#[derive(Args)]
struct Installation {
    /// NAME, NAME@VERSION or FILE.spm
    #[arg(required = true)]
    packages: Vec<String>,
    /// Take them from this repository, not the first that has them
    #[arg(long, value_name = "NAME")]
    repo: Option<String>,
    /// Install FILE.spm, although nothing shows who made it
    #[arg(long)]
    allow_unsigned: bool,
    #[command(flatten)]
    replacing: Replacing,
}

#[derive(Args)]
struct Replacing {
    /// Copy edited files aside, rather than refuse
    #[arg(long)]
    save_edits: bool,
    /// With -y, agree to modules that may do more than those they replace
    #[arg(long)]
    allow_new_permissions: bool,
}

impl Replacing {
    fn allow(&self, allow: Allow) -> Allow {
        Allow {
            saving_edits: self.save_edits,
            new_permissions: self.allow_new_permissions,
            ..allow
        }
    }
}

/// `arguments` starts with the command's name.
pub fn main(arguments: Vec<OsString>) -> ExitCode {
    let options = match command_line::parse(arguments) {
        Ok(options) => options,
        Err(code) => return code,
    };
    match run(options) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(options: Options) -> Result<()> {
    let Options { verb, common, .. } = options;
    let Common { force, verbose, .. } = common;
    let config = Config::load(Role::Spm, options.config_dir.as_deref(), options.log.settings())?;
    options.log.start(&config)?;
    let builtins = Builtins {
        modules: saltern_builtins::MODULES,
        is_native_module: saltern_engine::is_native_module,
        formulas: saltern_builtins::FORMULA_FILES,
    };
    let spm = Spm::new(&config, builtins, &Terminal)?;
    let allow = Allow { without_asking: common.assume_yes, ..Allow::default() };
    match verb {
        Verb::Install(install) | Verb::Local(LocalVerb::Install(install)) => spm.install(
            &Install { packages: &install.packages, repo: install.repo.as_deref(), force },
            Allow { unsigned: install.allow_unsigned, ..install.replacing.allow(allow) },
        ),
        Verb::Upgrade { packages, replacing } => spm.upgrade(&packages, replacing.allow(allow)),
        Verb::Remove { packages, save_edits } => {
            spm.remove(&packages, Allow { saving_edits: save_edits, ..allow })
        }
        Verb::List { what: None | Some(Listing::Packages) } if verbose => spm.list_details(),
        Verb::List { what: None | Some(Listing::Packages) } => spm.list(),
        Verb::Info { package } | Verb::Local(LocalVerb::Info { package }) => spm.info(&package),
        Verb::Files { package }
        | Verb::Local(LocalVerb::Files { package })
        | Verb::List { what: Some(Listing::Files { package }) } => spm.files(&package),
        Verb::Verify { packages } => spm.verify(&packages),
        Verb::Search { text } => spm.search(&text.unwrap_or_default()),
        Verb::List { what: Some(Listing::Repos) } => spm.list_repos(),
        Verb::Publishing(verb) => publishing::run(&spm, verb, &common),
    }
}

struct Terminal;

impl Console for Terminal {
    fn print(&self, text: &str) {
        println!("{text}");
    }

    fn note(&self, text: &str) {
        eprintln!("{text}");
    }

    fn progress(&self, name: &str, size: Option<u64>) -> Box<dyn FnMut(u64)> {
        publishing::progress(name, size)
    }

    fn confirm(&self, question: &str) -> bool {
        eprint!("{question} [y/N] ");
        let answer = io::stdin().lines().next().and_then(Result::ok);
        // Only a terminal echoes the end of the line.
        if answer.is_none() || !io::stdin().is_terminal() {
            eprintln!();
        }
        answer.is_some_and(|answer| matches!(&*answer.trim().to_lowercase(), "y" | "yes"))
    }
}
