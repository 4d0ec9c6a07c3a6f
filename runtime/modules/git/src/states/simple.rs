//! The states that only see to it that a repository is there.

use salt::fs;
use salt::prelude::*;

use super::{
    check_head_is_kept, checkout_flag, empty, has_bare_repository, has_checkout, is_vacant,
};
use crate::remote::{Keys, Login, Remote};
use crate::repo::{Layout, Name, Repo, Utf8, Who};

/// Clones a repository if it is not there, and never updates it.
#[salt::function]
pub fn cloned(
    /// The repository's URL.
    name: String,
    /// The directory of the clone.
    target: String,
    /// The branch to keep checked out.
    branch: Option<Name>,
    who: Who,
    keys: Keys,
    login: Login,
    /// Only UTF-8.
    _output_encoding: Utf8,
    /// The environment of the running state.
    __env__: Option<String>,
) -> Result<Outcome> {
    let repo = Repo::at(&target, &who)?;
    let remote = Remote::new(&name, keys, login, __env__)?;
    let (url, branch) = (&remote.url, branch.as_ref().map(|branch| branch.0.as_str()));
    if is_vacant(&repo.directory)? {
        let with = branch.map(|branch| format!(" with branch '{branch}'")).unwrap_or_default();
        let mut line = vec!["clone"];
        line.extend(branch.into_iter().flat_map(|branch| ["--branch", branch]));
        return Change::new(map! { "new" => format!("{url} => {target}") })
            .would(format!("{url} would be cloned to {target}{with}"))
            .did(format!("{url} cloned to {target}{with}"))
            .apply(|| remote.clone_to(&repo, &line).context("Clone failed"));
    }
    let current = repo.branch()?.unwrap_or_else(|| "HEAD".into());
    let exists = format!("Repository already exists at {target}");
    match branch {
        None => Ok(Outcome::unchanged(exists)),
        Some(branch) if branch == current => {
            Ok(Outcome::unchanged(format!("{exists} and is checked out to branch '{branch}'")))
        }
        Some(branch) => {
            check_head_is_kept(&repo, "--branches")?;
            Change::new(map! { "branch" => map! { "old" => current, "new" => branch } })
                .would(format!("Branch would be changed to '{branch}'"))
                .did(format!("Branch changed to '{branch}'"))
                .apply(|| {
                    (repo.run(&["checkout", checkout_flag(false), branch, "--"]))
                        .context(format_args!("Failed to change branch to '{branch}'"))
                })
        }
    }
}

/// Makes a new repository if there is none.
#[salt::function]
pub fn present(
    /// The directory.
    name: String,
    /// Empties a directory that is not such a repository.
    force: bool,
    /// Makes one without a checkout.
    #[default(true)]
    bare: bool,
    layout: Layout,
    who: Who,
    /// Only UTF-8.
    _output_encoding: Utf8,
) -> Result<Outcome> {
    let repo = Repo::at(&name, &who)?;
    let directory = &repo.directory;
    if if bare { has_bare_repository(directory)? } else { has_checkout(directory)? } {
        return Ok(Outcome::unchanged(""));
    }
    ensure!(
        force || is_vacant(directory)?,
        "Target '{name}' exists, is non-empty, and is not a git repository\n\
         hint: 'force' removes what is in it"
    );
    let empties = force && fs::is_directory(directory)?;
    let mut changes = map! { "new" => &name };
    if empties {
        changes.insert("forced init", true);
    }
    let kind = if bare { "bare " } else { "" };
    let first =
        if empties { format!(", in place of all that is in {name}") } else { String::new() };
    Change::new(changes)
        .would(format!("New {kind}repository would be created{first}"))
        .did(format!("Initialized {kind}repository in {name}"))
        .apply(|| {
            if empties {
                empty(directory)?;
            }
            repo.init(vec!["init".into()], &layout, bare)
        })
}
