//! The commands that only look: they take no lock and use no network.

use std::fmt::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use saltern_core::ModuleKind;
use serde_json::{Value as Json, json};

use crate::arrival::Arrival;
use crate::change::{is_file, select};
use crate::consent::Powers;
use crate::formula::Formula;
use crate::generation::Installed;
use crate::paths::Paths;
use crate::record::{Record, Source};
use crate::repo::builtin;
use crate::repo::index::{Entry, Index, Verified};
use crate::repo::list::Repo;
use crate::{FormulaFiles, Spm, archive, counted};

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
        let is_owned_here = |name: &String| indexes[..rank].iter().all(|higher| !higher.has(name));
        offering.map(|entry| entry.formula.name).find(is_owned_here)
    })
}

impl Spm<'_> {
    pub fn list(&self) -> Result<()> {
        let records = self.records(&Installed::open(&self.paths)?)?;
        let records = select(&records, &[])?;
        let row = |Record { formula, source, .. }: &Record| {
            let source = match source {
                Source::UnsignedRepo { name, .. } => format!("{name} (unsigned)"),
                Source::Adopted => "(adopted, unverified)".into(),
                other => other.repo_name().unwrap_or("(unsigned file)").into(),
            };
            [formula.name.clone(), formula.full_version(), source]
        };
        let rows: Vec<_> = records.iter().copied().map(row).collect();
        self.console.report(&table(&rows), records.into_iter().map(Record::to_json).collect());
        Ok(())
    }

    /// `info` of each installed package.
    pub fn list_details(&self) -> Result<()> {
        let installed = Installed::open(&self.paths)?;
        let (records, places) = (self.records(&installed)?, self.places());
        let members: Vec<_> = records.iter().map(|record| (record, None)).collect();
        let powers = Powers::new(self.builtins, &places, &members);
        let all = select(&records, &[])?.into_iter().map(|record| details(record, &powers));
        let (texts, data): (Vec<_>, Vec<_>) = all.collect::<Result<_>>()?;
        self.console.report(&texts.join("\n"), data.into());
        Ok(())
    }

    /// The latest release of each package with `text` in its name, summary or modules' names.
    pub fn search(&self, text: &str) -> Result<()> {
        let wanted = crate::formula::key(text).to_lowercase();
        let (mut rows, mut data) = (Vec::new(), Vec::new());
        for (repo, index) in self.indexes()? {
            for Entry { formula, modules, .. } in &index.latest()? {
                let Formula { name, version, release, summary, .. } = formula;
                let mut fields = modules.iter().map(|module| &module.name).chain([name, summary]);
                if fields.any(|field| field.to_lowercase().contains(&wanted)) {
                    let headline = formula.headline().into();
                    rows.push([name.clone(), formula.full_version(), repo.clone(), headline]);
                    data.push(json!({
                        "name": name,
                        "version": version,
                        "release": release,
                        "summary": summary,
                        "repository": repo,
                    }));
                }
            }
        }
        self.console.report(&table(&rows), data.into());
        ensure!(!rows.is_empty() || text.is_empty(), "no package matches {text:?}");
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
        let records = self.records(&installed)?;
        let read = || Arrival::of_file(word, &archive::load(Path::new(word))?);
        let file = is_file(word).then(read).transpose()?;
        let mut members: Vec<_> = file.iter().map(Arrival::member).collect();
        members.extend(records.iter().map(|record| (record, None)));
        let record = match &file {
            Some(file) => &file.record,
            None => match select(&records, &[word.into()]).as_deref() {
                Ok([record]) => *record,
                _ => return self.info_on_offer(word),
            },
        };
        let (mut text, mut data) =
            details(record, &Powers::new(self.builtins, &self.places(), &members))?;
        if let Some(Arrival { hooks, .. }) = file.as_ref().filter(|file| !file.hooks.is_empty()) {
            writeln!(text, "Hooks:")?;
            hooks.iter().try_for_each(|hook| write!(text, "{hook}"))?;
            data["hooks"] = json!(hooks);
        }
        self.console.report(&text, data);
        Ok(())
    }

    fn info_on_offer(&self, name: &str) -> Result<()> {
        crate::requirement::refuse_range(name)?;
        let indexes = self.indexes()?;
        let absent = || format!("{name} is not installed, and no repository has it");
        let (repo, index) =
            indexes.iter().find(|(_, index)| index.has(name)).with_context(absent)?;
        let releases = index.releases(name)?;
        let formula = &releases.last().with_context(absent)?.formula;
        let versions: Vec<_> = releases.iter().map(|entry| entry.formula.full_version()).collect();
        let (mut text, mut data) = (describe(formula)?, json!(formula));
        if versions.len() > 1 {
            writeln!(text, "Releases: {}", versions.join(", "))?;
        }
        writeln!(text, "Not installed; available from: {repo}")?;
        data["installed"] = false.into();
        data["repository"] = repo.as_str().into();
        data["releases"] = versions.into();
        self.console.report(&text, data);
        Ok(())
    }

    /// Of an archive or an installed package.
    pub fn files(&self, word: &str) -> Result<()> {
        let paths: Vec<String> = if is_file(word) {
            archive::read(&archive::load(Path::new(word))?, word)?.files().keys().cloned().collect()
        } else {
            let records = self.records(&Installed::open(&self.paths)?)?;
            let record = select(&records, &[word.into()])?[0];
            record.files.keys().map(|path| record.folder.join(path).display().to_string()).collect()
        };
        self.console.report(&paths.join("\n"), paths.into());
        Ok(())
    }

    /// Fails if any file of these packages, or of all, is not as it was installed.
    pub fn verify(&self, names: &[String]) -> Result<()> {
        let installed = Installed::open(&self.paths)?;
        let (mut text, mut data, mut count) = (String::new(), Vec::new(), 0);
        for record in select(&self.records(&installed)?, names)? {
            let edits = self.differences(record)?;
            let verdict = if edits.is_empty() { "ok" } else { "edited" };
            let doubt =
                if record.source == Source::Adopted { " (adopted, unverified)" } else { "" };
            writeln!(text, "{}: {verdict}{doubt}", record.formula)?;
            let mut listed = Vec::new();
            for (path, edit) in &edits {
                writeln!(text, "  {edit:<7} {}", path.display())?;
                listed.push(json!({ "path": path.to_string_lossy(), "edit": edit }));
            }
            let mut package = record.to_json();
            package["edits"] = listed.into();
            data.push(package);
            count += edits.len();
        }
        self.console.report(&text, data.into());
        ensure!(
            count == 0,
            "found {}\nhint: `spm install --force --save-edits NAME` installs a package afresh",
            counted(count, "edit")
        );
        Ok(())
    }
}

pub fn table<const N: usize>(rows: &[[String; N]]) -> String {
    let widths: [_; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].len()).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        let cells: Vec<_> =
            row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        format!("{}\n", cells.join("  ").trim_end())
    };
    rows.iter().map(line).collect()
}

/// All that `info` tells of a package at hand, as text and as data.
fn details(record: &Record, powers: &Powers<'_>) -> Result<(String, Json)> {
    let (mut text, mut data) = (describe(&record.formula)?, record.to_json());
    for (key, value) in json!(record.formula).as_object().into_iter().flatten() {
        data[key] = value.clone();
    }
    writeln!(text, "Source: {}", record.source)?;
    if let Some(sha256) = &record.sha256 {
        writeln!(text, "SHA-256: {sha256}")?;
    }
    if let Some((url, commit)) = &record.built_from {
        writeln!(text, "Built from: {url}\nCommit: {commit}")?;
        data["built_from"] = json!({ "url": url, "commit": commit });
    }
    let is_installed = record.folder != Path::new("");
    data["installed"] = is_installed.into();
    if is_installed {
        writeln!(text, "Installed in: {}", record.folder.display())?;
        data["folder"] = record.folder.to_string_lossy().into();
    }
    let modules = powers.describe(record, None, false);
    if !modules.is_empty() {
        writeln!(text, "Modules:")?;
    }
    modules.iter().try_for_each(|module| write!(text, "{module}"))?;
    data["modules"] = json!(modules);
    Ok((text, data))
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
