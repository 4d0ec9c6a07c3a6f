//! The commands that only look: they take no lock and use no network.

use std::fmt::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use saltern_core::ModuleKind;

use crate::change::{is_file, select};
use crate::consent::Powers;
use crate::formula::Formula;
use crate::generation::Installed;
use crate::package::Package;
use crate::paths::Paths;
use crate::record::{Record, Source};
use crate::repo::builtin;
use crate::repo::index::{Index, Verified};
use crate::repo::list::Repo;
use crate::{FormulaFiles, Spm, archive, counted, disk, store};

/// The last verified index of each repository in order, or `None` for one never fetched.
fn cached_indexes(
    paths: &Paths,
    repos: &[Repo],
    embedded: FormulaFiles,
) -> Result<Vec<(String, Option<Index>)>> {
    let cached = repos.iter().map(|repo| {
        Ok((repo.name.clone(), Verified::load(paths, repo)?.map(|verified| verified.index)))
    });
    cached
        .chain([builtin::index(embedded).map(|index| (builtin::NAME.into(), Some(index)))])
        .collect()
}

/// A package that `spm install NAME` would get, and that has this module.
pub fn provider(
    paths: &Paths,
    repos: &[Repo],
    embedded: FormulaFiles,
    kind: ModuleKind,
    module: &str,
) -> Option<String> {
    let indexes: Vec<_> = cached_indexes(paths, repos, embedded)
        .ok()?
        .into_iter()
        .filter_map(|(_, index)| index)
        .collect();
    indexes.iter().enumerate().find_map(|(rank, index)| {
        let offering = index
            .latest()
            .ok()?
            .into_iter()
            .filter(|entry| entry.modules.iter().any(|offered| offered.is(kind, module)));
        let is_owned_here = |name: &&String| indexes[..rank].iter().all(|higher| !higher.has(name));
        offering.map(|entry| &entry.formula.name).find(is_owned_here).cloned()
    })
}

impl Spm<'_> {
    pub fn list(&self) -> Result<()> {
        let records = store::records(&Installed::open(&self.paths)?)?;
        let row = |Record { formula, source, .. }: &Record| {
            [
                formula.name.clone(),
                formula.full_version(),
                source.repo_name().unwrap_or("(unsigned file)").into(),
            ]
        };
        self.print_table(&select(&records, &[])?.into_iter().map(row).collect::<Vec<_>>());
        Ok(())
    }

    /// `info` of each installed package.
    pub fn list_details(&self) -> Result<()> {
        for record in select(&store::records(&Installed::open(&self.paths)?)?, &[])? {
            self.info(&record.formula.name)?;
            self.console.print("");
        }
        Ok(())
    }

    /// The latest release of each package with `text` in its name, summary or modules' names.
    pub fn search(&self, text: &str) -> Result<()> {
        let wanted = crate::formula::key(text).to_lowercase();
        let mut rows = Vec::new();
        for (repo, index) in self.indexes()? {
            for entry in index.latest()? {
                let formula = &entry.formula;
                let modules = entry.modules.iter().map(|module| &module.name);
                if modules
                    .chain([&formula.name, &formula.summary])
                    .any(|field| field.to_lowercase().contains(&wanted))
                {
                    rows.push([
                        formula.name.clone(),
                        formula.full_version(),
                        repo.clone(),
                        formula.headline().into(),
                    ]);
                }
            }
        }
        ensure!(!rows.is_empty() || text.is_empty(), "no package matches {text:?}");
        self.print_table(&rows);
        Ok(())
    }

    fn indexes(&self) -> Result<Vec<(String, Index)>> {
        let indexes = cached_indexes(&self.paths, &self.enabled_repos()?, self.builtins.formulas)?;
        let fetched = indexes.into_iter().filter_map(|(repo, index)| {
            if index.is_none() {
                self.console
                    .note(&format!("warning: {repo} has no index yet; run `spm update_repo`"));
            }
            Some((repo, index?))
        });
        Ok(fetched.collect())
    }

    /// Of an archive, an installed package, or else one on offer.
    pub fn info(&self, word: &str) -> Result<()> {
        let installed = Installed::open(&self.paths)?;
        let records = store::records(&installed)?;
        let file = is_file(word).then(|| read_file(word)).transpose()?;
        let mut packages: Vec<_> =
            file.iter().map(|(record, package)| (record, Some(package))).collect();
        packages.extend(records.iter().map(|record| (record, None)));
        let record = match &file {
            Some((record, _)) => record,
            None => match select(&records, &[word.into()]).as_deref() {
                Ok([record]) => *record,
                _ => return self.info_on_offer(word),
            },
        };
        let mut text = describe(&record.formula)?;
        writeln!(text, "Source: {}", record.source)?;
        if let Some(sha256) = &record.sha256 {
            writeln!(text, "SHA-256: {sha256}")?;
        }
        if file.is_none() {
            writeln!(text, "Installed in: {}", record.folder.display())?;
        }
        if !record.modules.is_empty() {
            writeln!(text, "Modules:")?;
            Powers::new(self.builtins, &self.places(), &packages)
                .describe(record, None, &mut text)?;
        }
        self.console.print(text.trim_end());
        Ok(())
    }

    fn info_on_offer(&self, name: &str) -> Result<()> {
        let indexes = self.indexes()?;
        let absent = || format!("{name} is not installed, and no repository has it");
        let (repo, index) =
            indexes.iter().find(|(_, index)| index.has(name)).with_context(absent)?;
        let entry = index.releases(name)?.last().with_context(absent)?;
        self.console
            .print(&format!("{}Not installed; available from: {repo}", describe(&entry.formula)?));
        Ok(())
    }

    /// Of an archive or an installed package.
    pub fn files(&self, word: &str) -> Result<()> {
        if is_file(word) {
            read_file(word)?.1.files().keys().for_each(|path| self.console.print(path));
            return Ok(());
        }
        let records = store::records(&Installed::open(&self.paths)?)?;
        for record in select(&records, &[word.into()])? {
            record
                .files
                .keys()
                .for_each(|path| self.console.print(&record.folder.join(path).to_string_lossy()));
        }
        Ok(())
    }

    /// Fails if any file of these packages, or of all, is not as it was installed.
    pub fn verify(&self, names: &[String]) -> Result<()> {
        let installed = Installed::open(&self.paths)?;
        let mut count = 0;
        for record in select(&store::records(&installed)?, names)? {
            let edits = record.edits()?;
            self.console.print(&format!(
                "{}: {}",
                record.formula,
                if edits.is_empty() { "ok" } else { "edited" }
            ));
            edits.iter().for_each(|(path, edit)| {
                self.console.print(&format!("  {edit:<7} {}", path.display()))
            });
            count += edits.len();
        }
        ensure!(
            count == 0,
            "found {}\nhint: `spm install --force --save-edits NAME` installs a package afresh",
            counted(count, "edit")
        );
        Ok(())
    }

    pub(crate) fn print_table<const N: usize>(&self, rows: &[[String; N]]) {
        let widths: [_; N] = std::array::from_fn(|column| {
            rows.iter().map(|row| row[column].len()).max().unwrap_or(0)
        });
        for row in rows {
            let cells: Vec<_> =
                row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
            self.console.print(cells.join("  ").trim_end());
        }
    }
}

pub fn read_file(path: &str) -> Result<(Record, Package)> {
    let bytes = archive::load(Path::new(path))?;
    let package = archive::read(&bytes, path)?;
    let source = Source::UnsignedFile { path: std::path::absolute(path)? };
    Ok((Record::new(&package, source, Some(disk::sha256(&bytes))), package))
}

fn describe(formula: &Formula) -> Result<String> {
    let fields = [
        ("Name", formula.name.clone()),
        ("Version", formula.version.clone()),
        ("Release", formula.release.clone()),
        ("Summary", formula.summary.clone()),
        ("Description", formula.description.clone()),
        ("Dependencies", formula.dependencies.join(", ")),
        ("Recommended", formula.recommended.join(", ")),
        ("Optional", formula.optional.join(", ")),
        ("Supported OSes", formula.os.join(", ")),
        ("Supported OS families", formula.os_family.join(", ")),
        ("Minimum Salt version", formula.minimum_version.clone().unwrap_or_default()),
    ];
    let mut text = String::new();
    for (label, value) in fields.iter().filter(|(_, value)| !value.is_empty()) {
        writeln!(text, "{label}: {}", value.trim_end().replace('\n', "\n  "))?;
    }
    Ok(text)
}
