//! `spm repo` and `update_repo`.

use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::repo::index::Verified;
use crate::repo::list::{self, Repo, Trust};
use crate::repo::{Client, builtin};
use crate::store::Store;
use crate::{Spm, counted, disk};

pub fn named<'a>(repos: &'a [Repo], name: &str) -> Result<&'a Repo> {
    (repos.iter().find(|repo| repo.name == name)).with_context(|| {
        format!("there is no enabled repository {name:?}\nhint: `spm repo list` shows them")
    })
}

impl Spm<'_> {
    fn repos(&self) -> Result<Vec<Repo>> {
        list::load(&self.settings.repos_config)
    }

    pub(crate) fn enabled_repos(&self) -> Result<Vec<Repo>> {
        Ok(self.repos()?.into_iter().filter(Repo::is_enabled).collect())
    }

    /// Adds nothing unless the repository answers, and has that root.
    pub fn add_repo(&self, name: &str, url: &str, trust: Trust<'_>) -> Result<()> {
        let _store = Store::lock(&self.paths, self.console)?;
        let repos = self.repos()?;
        let repo = Repo::new(&self.settings.repos_config, name, url, trust, &repos)?;
        if let Some(twin) = repos.iter().find(|twin| twin.name == name) {
            ensure!(
                twin.source().ok() == Some(repo.source()?),
                "there is a repository {name} with another URL or root\nhint: `spm repo remove {name}` first"
            );
            if repo.settings.username.is_some() {
                let login =
                    |repo: &Repo| (repo.settings.username.clone(), repo.settings.password.clone());
                ensure!(
                    login(twin) == login(&repo),
                    "there is a repository {name} with another login\nhint: change it in {}",
                    twin.file.display()
                );
            }
            return self.refresh(&[twin]);
        }
        ensure!(!repo.file.exists(), "{} exists\nhint: choose another name", repo.file.display());
        let client = Client::refresh(self, &repo)?;
        repo.save()?;
        if let Trust::Unsigned = trust {
            self.console.note(&format!(
                "warning: {name} is unsigned: whoever can change its files, or its traffic, \
                 chooses what is installed"
            ));
        }
        let count = client.index.keys().len();
        let text = format!("Added {name}, with {}", counted(count, "package"));
        self.console.report(&text, json!([{ "name": name, "packages": count }]));
        Ok(())
    }

    /// Packages installed from it stay.
    pub fn remove_repo(&self, name: &str) -> Result<()> {
        ensure!(name != builtin::NAME, "{name} is part of Saltern, and cannot be removed");
        let _store = Store::lock(&self.paths, self.console)?;
        let repos = self.repos()?;
        let repo = named(&repos, name)?;
        ensure!(
            repos.iter().filter(|other| other.file == repo.file).count() == 1,
            "{} defines other repositories too\nhint: take {name} out of that file yourself",
            repo.file.display()
        );
        disk::delete(&repo.file)?;
        Verified::forget(&self.paths, repo)?;
        self.console.report(&format!("Removed {name}"), json!([{ "name": name }]));
        Ok(())
    }

    pub fn list_repos(&self) -> Result<()> {
        let mut rows = Vec::new();
        for repo in self.repos()? {
            let trust = match repo.trust() {
                _ if !repo.is_enabled() => "(disabled)",
                Ok(Trust::Root(pin)) => pin,
                Ok(Trust::Unsigned) => "(UNSIGNED)",
                Err(_) => "(unsigned, so unusable)",
            };
            rows.push([repo.name.clone(), repo.settings.url.clone(), trust.into()]);
        }
        rows.push([builtin::NAME.into(), "(part of Saltern)".into(), String::new()]);
        let data = rows
            .iter()
            .map(|[name, url, trust]| json!({ "name": name, "url": url, "trust": trust }));
        self.console.report(&crate::query::table(&rows), data.collect());
        Ok(())
    }

    /// One repository's failure does not hold up the others.
    pub fn update_repos(&self, only: Option<&str>) -> Result<()> {
        let _store = Store::lock(&self.paths, self.console)?;
        let repos = self.enabled_repos()?;
        let chosen: Vec<_> = match only {
            Some(builtin::NAME) => Vec::new(),
            Some(name) => vec![named(&repos, name)?],
            None => repos.iter().collect(),
        };
        if chosen.is_empty() {
            self.console.note(&format!("Nothing to update: {} is part of Saltern", builtin::NAME));
        }
        self.refresh(&chosen)
    }

    fn refresh(&self, repos: &[&Repo]) -> Result<()> {
        let (mut text, mut data, mut failures) = (String::new(), Vec::new(), Vec::new());
        for repo in repos {
            match Client::refresh(self, repo).map(|client| client.index.keys().len()) {
                Ok(count) => {
                    text += &format!("Updated {}, with {}\n", repo.name, counted(count, "package"));
                    data.push(json!({ "name": repo.name, "packages": count }));
                }
                Err(error) => failures.push(format!("{error:#}")),
            }
        }
        self.console.report(&text, data.into());
        ensure!(failures.is_empty(), failures.join("\n"));
        Ok(())
    }
}
