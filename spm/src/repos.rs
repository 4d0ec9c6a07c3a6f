//! `spm repo` and `update_repo`.

use anyhow::{Context, Result, ensure};

use crate::repo::index::Verified;
use crate::repo::list::{self, Repo};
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
    pub fn add_repo(&self, name: &str, url: &str, root: &str) -> Result<()> {
        let _store = Store::lock(&self.paths, self.console)?;
        let repos = self.repos()?;
        let repo = Repo::new(&self.settings.repos_config, name, url, root, &repos)?;
        if let Some(twin) = repos.iter().find(|twin| twin.name == name) {
            ensure!(
                twin.source().ok() == Some(repo.source()?),
                "there is a repository {name} with another URL or root\nhint: `spm repo remove {name}` first"
            );
            return self.refresh(twin);
        }
        ensure!(!repo.file.exists(), "{} exists\nhint: choose another name", repo.file.display());
        let client = Client::refresh(&self.paths, &repo)?;
        repo.save()?;
        self.console.print(&format!(
            "Added {name}, with {}",
            counted(client.index.latest().count(), "package")
        ));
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
        for path in [&repo.file, &Verified::path(&self.paths, repo)] {
            disk::if_present(std::fs::remove_file(path))
                .with_context(|| format!("cannot delete {}", path.display()))?;
        }
        self.console.print(&format!("Removed {name}"));
        Ok(())
    }

    pub fn list_repos(&self) -> Result<()> {
        let mut rows = Vec::new();
        for repo in self.repos()? {
            let trust = if repo.is_enabled() {
                repo.pin().unwrap_or("(unsigned, so unusable)")
            } else {
                "(disabled)"
            };
            rows.push([repo.name.clone(), repo.settings.url.clone(), trust.into()]);
        }
        rows.push([builtin::NAME.into(), "(part of Saltern)".into(), String::new()]);
        self.print_table(&rows);
        Ok(())
    }

    /// One repository's failure does not hold up the others.
    pub fn update_repos(&self, only: Option<&str>) -> Result<()> {
        let _store = Store::lock(&self.paths, self.console)?;
        let repos = self.enabled_repos()?;
        match only {
            Some(name) if name != builtin::NAME => return self.refresh(named(&repos, name)?),
            None if !repos.is_empty() => {}
            _ => {
                self.console
                    .note(&format!("Nothing to update: {} is part of Saltern", builtin::NAME));
                return Ok(());
            }
        }
        let failures = repos.iter().filter_map(|repo| self.refresh(repo).err());
        let failures: Vec<_> = failures.map(|error| format!("{error:#}")).collect();
        ensure!(failures.is_empty(), failures.join("\n"));
        Ok(())
    }

    fn refresh(&self, repo: &Repo) -> Result<()> {
        let count = Client::refresh(&self.paths, repo)?.index.latest().count();
        self.console.print(&format!("Updated {}, with {}", repo.name, counted(count, "package")));
        Ok(())
    }
}
