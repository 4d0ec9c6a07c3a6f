//! The commands that build packages, and that publish and follow repositories.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::Result;
use clap::{Args, Subcommand};
use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};
use saltern_spm::{Build, Publish, Spm, Task, Trust};

use super::Common;

#[derive(Subcommand)]
#[command(rename_all = "snake_case")]
pub enum Verb {
    /// Fetch and verify the repositories' indexes
    UpdateRepo { name: Option<String> },
    /// Add, list and remove repositories
    #[command(subcommand)]
    Repo(RepoVerb),
    /// Pack a formula or a module's project as NAME-VERSION-RELEASE.spm
    Build {
        /// A folder, or a git repository's URL
        source: String,
        /// The branch, tag or commit to take from a git repository [default: HEAD]
        #[arg(long, value_name = "REVISION")]
        rev: Option<String>,
        /// Use this as the FORMULA, for a source that has none or a wrong one
        #[arg(long, value_name = "FILE")]
        formula: Option<PathBuf>,
        /// Where to put the archive, or `json` to print its path as JSON [default: /srv/spm_build]
        #[arg(long, value_name = "FOLDER")]
        out: Option<PathBuf>,
    },
    /// Index and sign a folder of archives, and print the root to pin
    CreateRepo(Publication),
}

#[derive(Subcommand)]
pub enum RepoVerb {
    /// Trust a repository, after those added before
    Add {
        name: String,
        /// https://, http:// or file://
        url: String,
        /// What `spm create_repo` printed for its publisher
        #[arg(long, value_name = "sha256:HEX", required_unless_present = "allow_unsigned")]
        root: Option<String>,
        /// Read Salt's SPM-METADATA, although nothing shows who made it or its packages
        #[arg(long, conflicts_with = "root")]
        allow_unsigned: bool,
    },
    /// List the repositories, in the order in which they are searched
    List,
    /// Forget a repository; packages installed from it stay
    Remove { name: String },
    /// Sign a folder's index again, without looking at its archives
    Renew(Publication),
    /// Replace a folder's online keys and sign again; clients keep their pin
    Rotate {
        #[command(flatten)]
        publication: Publication,
        /// Replace the root's key too
        #[arg(long)]
        root: bool,
    },
    /// Fail if a folder is not as it was signed, or its signatures will soon expire
    Check { folder: PathBuf },
    #[command(hide = true)]
    Packages,
    #[command(hide = true)]
    Search { text: String },
    #[command(hide = true)]
    Update { name: Option<String> },
    #[command(hide = true)]
    Create(Publication),
}

#[derive(Args)]
pub struct Publication {
    folder: PathBuf,
    /// The folder of the signing keys, made if need be [default: in /etc/salt/pki/spm]
    #[arg(long, value_name = "FOLDER")]
    keys: Option<PathBuf>,
    /// The root's key, made if need be, if it is kept apart from the others
    #[arg(long, value_name = "FILE")]
    root_key: Option<PathBuf>,
    /// How long clients accept the signatures
    #[arg(long, value_name = "TIME", default_value = "90d")]
    valid_for: String,
}

impl Publication {
    fn run(&self, spm: &Spm<'_>, task: Task) -> Result<()> {
        let Self { folder, keys, root_key, valid_for } = self;
        let (keys, root_key) = (keys.as_deref(), root_key.as_deref());
        spm.publish(&Publish { folder, task, keys, root_key, valid_for }).map(drop)
    }
}

/// Whether `build --out` means what it does for other verbs. A folder of that name is `./json`.
pub fn is_format(out: &Path) -> bool {
    out.as_os_str() == "json"
}

pub fn run(spm: &Spm<'_>, verb: Verb, common: &Common) -> Result<()> {
    match verb {
        Verb::Repo(RepoVerb::Packages) => spm.search(""),
        Verb::Repo(RepoVerb::Search { text }) => spm.search(&text),
        Verb::UpdateRepo { name } | Verb::Repo(RepoVerb::Update { name }) => {
            spm.update_repos(name.as_deref())
        }
        Verb::Repo(RepoVerb::Add { name, url, root, .. }) => {
            spm.add_repo(&name, &url, root.as_deref().map_or(Trust::Unsigned, Trust::Root))
        }
        Verb::Repo(RepoVerb::List) => spm.list_repos(),
        Verb::Repo(RepoVerb::Remove { name }) => spm.remove_repo(&name),
        Verb::Build { source, rev, formula, out } => {
            let out = out.as_deref().filter(|out| !is_format(out));
            let (revision, formula) = (rev.as_deref(), formula.as_deref());
            spm.build(&Build { source: &source, revision, formula, out }).map(drop)
        }
        Verb::CreateRepo(publication) | Verb::Repo(RepoVerb::Create(publication)) => {
            publication.run(spm, Task::Index { force: common.force })
        }
        Verb::Repo(RepoVerb::Renew(publication)) => publication.run(spm, Task::Renew),
        Verb::Repo(RepoVerb::Rotate { publication, root }) => {
            publication.run(spm, Task::Rotate { root })
        }
        Verb::Repo(RepoVerb::Check { folder }) => spm.check_repo(&folder),
    }
}

/// One download's bar. indicatif draws only on a terminal.
pub fn progress(name: &str, size: Option<u64>) -> Box<dyn FnMut(u64)> {
    static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);
    let (bar, template) = match size {
        Some(size) => (ProgressBar::new(size), "{msg:32!} {wide_bar} {bytes}/{total_bytes}"),
        None => (ProgressBar::no_length(), "{msg:32!} {bytes}"),
    };
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    let bar = bar.with_style(style).with_message(name.to_owned());
    let bar = BARS.add(bar.with_finish(ProgressFinish::AndClear));
    bar.tick();
    Box::new(move |bytes| bar.inc(bytes))
}
