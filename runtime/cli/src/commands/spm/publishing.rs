//! The commands that build packages, and that publish and follow repositories.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Subcommand};
use saltern_spm::{Publish, Spm};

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
        folder: PathBuf,
        /// Where to put the archive [default: /srv/spm_build]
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
        #[arg(long, value_name = "sha256:HEX")]
        root: String,
    },
    /// List the repositories, in the order in which they are searched
    List,
    /// Forget a repository; packages installed from it stay
    Remove { name: String },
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
    /// How long clients accept the signatures
    #[arg(long, value_name = "TIME", default_value = "90d")]
    valid_for: String,
}

pub fn run(spm: &Spm<'_>, verb: Verb, common: &Common) -> Result<()> {
    match verb {
        Verb::Repo(RepoVerb::Packages) => spm.search(""),
        Verb::Repo(RepoVerb::Search { text }) => spm.search(&text),
        Verb::UpdateRepo { name } | Verb::Repo(RepoVerb::Update { name }) => {
            spm.update_repos(name.as_deref())
        }
        Verb::Repo(RepoVerb::Add { name, url, root }) => spm.add_repo(&name, &url, &root),
        Verb::Repo(RepoVerb::List) => spm.list_repos(),
        Verb::Repo(RepoVerb::Remove { name }) => spm.remove_repo(&name),
        Verb::Build { folder, out } => spm.build(&folder, out.as_deref()).map(drop),
        Verb::CreateRepo(publication) | Verb::Repo(RepoVerb::Create(publication)) => {
            let Publication { folder, keys, valid_for } = &publication;
            let force = common.force;
            spm.create_repo(&Publish { folder, keys: keys.as_deref(), valid_for, force }).map(drop)
        }
    }
}
