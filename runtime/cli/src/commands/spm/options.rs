//! spm's command line.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};
use saltern_spm::Allow;

use super::publishing;
use crate::logging::LogOptions;

/// Builds, publishes and installs packages of states and modules.
#[derive(Parser)]
#[command(name = "spm", version = crate::version::short(), arg_required_else_help = false)]
// As in Salt, any option may follow the verb.
#[command(mut_args = |option| option.global(true))]
pub struct Options {
    #[command(subcommand)]
    pub verb: Verb,
    /// Read the config from this folder [default: $SALT_CONFIG_DIR, or /etc/salt]
    #[arg(short, long, value_name = "DIR")]
    pub config_dir: Option<PathBuf>,
    /// Print the result as `text` or `json`
    // A path, because `build` has an `--out` of its own, whose value clap copies here.
    #[arg(long, value_name = "FORMAT")]
    pub out: Option<PathBuf>,
    #[command(flatten)]
    pub common: Common,
    #[command(flatten)]
    pub log: LogOptions,
}

#[derive(Args)]
pub struct Common {
    /// Go on without asking
    #[arg(short = 'y', long, visible_alias = "yes")]
    pub assume_yes: bool,
    /// Install an installed package again; sign an archive that changed since it was published
    #[arg(short, long)]
    pub force: bool,
    /// With `list`, show each package's details
    #[arg(short, long)]
    pub verbose: bool,
}

#[derive(Subcommand)]
pub enum Verb {
    /// Install packages, and those they depend on
    Install(Installation),
    /// Replace packages with their latest versions, from the repositories they came from
    Upgrade {
        /// [default: all]
        packages: Vec<String>,
        #[command(flatten)]
        arriving: Arriving,
    },
    /// Remove packages
    Remove {
        #[arg(required = true)]
        packages: Vec<String>,
        #[command(flatten)]
        changing: Changing,
    },
    /// Undo the last change; again, the one before it
    Rollback(Replacing),
    /// Write down the installed packages, by hash
    Lock {
        #[arg(default_value = "spm.lock")]
        file: PathBuf,
        /// Write nothing
        #[arg(long)]
        dry_run: bool,
    },
    /// Install exactly the packages of a lock file, and remove all others
    Sync {
        #[arg(default_value = "spm.lock")]
        file: PathBuf,
        /// Fail rather than ask a repository for what the cache lacks
        #[arg(long)]
        offline: bool,
        /// First copy the locked archives that this folder has, as SHA256.spm, to the cache
        #[arg(long, value_name = "DIR")]
        archives: Option<PathBuf>,
        /// Install locked packages that no signature vouches for
        #[arg(long)]
        allow_unsigned: bool,
        #[command(flatten)]
        arriving: Arriving,
    },
    /// List the installed packages
    List {
        #[command(subcommand)]
        what: Option<Listing>,
    },
    /// List the installed packages that have later releases
    Outdated {
        /// [default: all]
        packages: Vec<String>,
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
pub enum Listing {
    /// The installed packages
    Packages,
    /// The files of an installed package
    Files { package: String },
    /// The repositories
    Repos,
}

/// Salt's spellings for working on archives.
#[derive(Subcommand)]
pub enum LocalVerb {
    Install(Installation),
    Info { package: String },
    Files { package: String },
}

#[derive(Args)]
pub struct Installation {
    /// NAME, NAME@VERSION, a range such as 'NAME>=1.2,<2', or FILE.spm
    #[arg(required = true)]
    pub packages: Vec<String>,
    /// Take them from this repository, not the first that has them
    #[arg(long, value_name = "NAME")]
    pub repo: Option<String>,
    /// Install FILE.spm, although nothing shows who made it
    #[arg(long)]
    pub allow_unsigned: bool,
    #[command(flatten)]
    pub arriving: Arriving,
}

#[derive(Args)]
pub struct Changing {
    /// Check and show the change, and do not make it
    #[arg(long)]
    dry_run: bool,
    /// Copy edited files aside, rather than refuse
    #[arg(long)]
    save_edits: bool,
}

#[derive(Args)]
pub struct Replacing {
    #[command(flatten)]
    changing: Changing,
    /// Agree to modules that may do more than those they replace
    #[arg(long)]
    allow_new_permissions: bool,
    /// Agree to a -conf package's files in the config folder
    #[arg(long)]
    allow_config: bool,
}

#[derive(Args)]
pub struct Arriving {
    #[command(flatten)]
    replacing: Replacing,
    /// Agree to apply the states of install hooks
    #[arg(long)]
    allow_hooks: bool,
    /// Install without applying them
    #[arg(long, conflicts_with = "allow_hooks")]
    skip_hooks: bool,
    /// On a masterless minion, install a package that is for other OS families
    #[arg(long)]
    allow_other_os: bool,
}

impl Changing {
    pub fn allow(&self, common: &Common) -> Allow {
        Allow {
            without_asking: common.assume_yes,
            only_showing: self.dry_run,
            saving_edits: self.save_edits,
            ..Allow::default()
        }
    }
}

impl Replacing {
    pub fn allow(&self, common: &Common) -> Allow {
        Allow {
            new_permissions: self.allow_new_permissions,
            config: self.allow_config,
            ..self.changing.allow(common)
        }
    }
}

impl Arriving {
    pub fn allow(&self, common: &Common) -> Allow {
        Allow {
            hooks: self.allow_hooks,
            skipping_hooks: self.skip_hooks,
            other_os: self.allow_other_os,
            ..self.replacing.allow(common)
        }
    }
}
