//! The execution functions for repositories. Those that change one apply `pkgrepo`'s states.

use salt::prelude::*;
use salt::{Verdict, job};
use salt_repositories::{Family, apt, family, yum};

/// The configured repositories: with apt, lists of sources by URI, and with dnf, settings by id.
#[salt::function]
pub fn list_repos(
    /// dnf: the folders to look in, instead of those in its config.
    basedir: Vec<String>,
    _ignored: Extra,
) -> Result<Value> {
    match family()? {
        Family::Debian => apt::list(),
        Family::RedHat => Ok(yum::list(&yum::folders(&basedir)?)?.into()),
    }
}

#[derive(Arguments)]
pub struct Repository {
    /// With apt, the source's line. With dnf, the repository's id.
    repo: String,
    /// dnf: the folders to look in, instead of those in its config.
    basedir: Vec<String>,
}

impl Repository {
    fn yum_file(&self) -> Result<Option<yum::File>> {
        yum::File::holding(&self.repo, &yum::folders(&self.basedir)?)
    }

    fn get(&self) -> Result<Map> {
        match family()? {
            Family::Debian => apt::get(&self.repo),
            Family::RedHat => {
                Ok(self.yum_file()?.map(|file| file.settings(&self.repo)).unwrap_or_default())
            }
        }
    }

    fn apply(&self, state: &str, mut arguments: Map) -> Result<Outcome> {
        arguments.insert("name", &self.repo);
        arguments.insert("basedir", self.basedir.clone());
        let outcome = job::apply(state, &arguments)?;
        ensure!(outcome.verdict != Verdict::Failed, "{}", outcome.comment);
        Ok(outcome)
    }
}

/// One repository's settings, or an empty mapping.
#[salt::function]
pub fn get_repo(repository: Repository, _ignored: Extra) -> Result<Map> {
    repository.get()
}

/// Adds or changes a repository. It takes the arguments of `pkgrepo.managed`, with `name` for `humanname`.
#[salt::function]
pub fn mod_repo(repository: Repository, arguments: Extra) -> Result<Map> {
    let (Extra(mut arguments), old) = (arguments, repository.get()?);
    // What is not named stays as it is.
    let name = arguments.remove("name").unwrap_or_else(|| old["name"].clone());
    arguments.entry("humanname".into()).or_insert(name);
    if !arguments.contains_key("disabled") {
        arguments.entry("enabled".into()).or_insert_with(|| old["enabled"].clone());
    }
    repository.apply("pkgrepo.managed", arguments)?;
    Ok(match family()? {
        Family::Debian => map! { &repository.repo => repository.get()? },
        Family::RedHat => {
            let all = |file: &yum::File| {
                let without_comments = |id: String| {
                    let mut settings = file.settings(&id);
                    settings.remove("comments");
                    (id, settings)
                };
                Map::from_iter(file.ids().into_iter().map(without_comments))
            };
            repository.yum_file()?.iter().map(|file| (&file.path, all(file))).collect()
        }
    })
}

/// Removes a repository. It takes the arguments of `pkgrepo.absent`.
#[salt::function]
pub fn del_repo(repository: Repository, arguments: Extra) -> Result<String> {
    let outcome = repository.apply("pkgrepo.absent", arguments.0)?;
    ensure!(!outcome.changes.is_empty(), "Repo {} doesn't exist", repository.repo);
    Ok(outcome.comment)
}
