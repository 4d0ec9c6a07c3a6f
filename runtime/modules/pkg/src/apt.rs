//! apt and dpkg.

use std::collections::BTreeMap;
use std::rc::Rc;

use salt::prelude::*;
use salt::process::{Command, Output};
use salt::{fs, system};

use crate::database::{self, Database, Versions};
use crate::manager::{Manager, Options, Step, changing_command, command};
use crate::version::{self, Order};

const STATUS: &str = "/var/lib/dpkg/status";
/// Changes that dpkg has not yet merged into its status file.
const JOURNAL: &str = "/var/lib/dpkg/updates";
const LOCK_WAIT_SECONDS: u32 = 1800;
const LOCK_POLL_SECONDS: u32 = 3;
const NO_QUESTIONS: [(&str, &str); 4] = [
    ("DEBIAN_FRONTEND", "noninteractive"),
    ("APT_LISTBUGS_FRONTEND", "none"),
    ("APT_LISTCHANGES_FRONTEND", "none"),
    ("UCF_FORCE_CONFFOLD", "1"),
];

pub struct Apt;

#[derive(Default)]
struct Paragraph<'t> {
    package: &'t str,
    status: &'t str,
    version: &'t str,
    architecture: &'t str,
    provides: &'t str,
}

impl Paragraph<'_> {
    fn name(&self, native: &str) -> String {
        match self.architecture {
            "" | "all" => self.package.into(),
            own if own == native => self.package.into(),
            foreign => format!("{}:{foreign}", self.package),
        }
    }
}

fn paragraphs(text: &str) -> Vec<Paragraph<'_>> {
    let mut found = vec![Paragraph::default()];
    for line in text.lines().filter(|line| !line.starts_with(' ')) {
        match (line.split_once(": "), found.last_mut()) {
            (Some(("Package", value)), Some(last)) => last.package = value,
            (Some(("Status", value)), Some(last)) => last.status = value,
            (Some(("Version", value)), Some(last)) => last.version = value,
            (Some(("Architecture", value)), Some(last)) => last.architecture = value,
            (Some(("Provides", value)), Some(last)) => last.provides = value,
            _ if line.is_empty() => found.push(Paragraph::default()),
            _ => {}
        }
    }
    found.retain(|paragraph| !paragraph.package.is_empty());
    found
}

fn read_database() -> Result<Database> {
    let mut bytes = fs::read(STATUS)?;
    if fs::is_directory(JOURNAL)? {
        for entry in fs::list_directory(JOURNAL)? {
            if entry.name.bytes().all(|byte| byte.is_ascii_digit()) {
                bytes.push(b'\n');
                bytes.extend(
                    fs::read_if_exists(&fs::join(JOURNAL, &entry.name))?.unwrap_or_default(),
                );
            }
        }
    }
    let text = String::from_utf8_lossy(&bytes);
    let paragraphs = paragraphs(&text);
    // The machine's architecture is by definition that of dpkg.
    let dpkg = paragraphs.iter().find(|paragraph| paragraph.package == "dpkg");
    let native = dpkg.map_or("", |dpkg| dpkg.architecture);
    let latest: BTreeMap<_, _> =
        paragraphs.iter().map(|found| (found.name(native), found)).collect();
    let mut database = Database { architecture: native.into(), ..Database::default() };
    for (name, found) in latest {
        let (selection, _) = found.status.split_once(' ').unwrap_or_default();
        database.selections.insert(name.clone(), selection.into());
        let list = match found.status.rsplit(' ').next().unwrap_or_default() {
            "not-installed" => continue,
            "config-files" => &mut database.removed,
            "installed" | "triggers-awaited" | "triggers-pending" => {
                let names =
                    found.provides.split(',').filter_map(|item| item.split_whitespace().next());
                database.provided.extend(names.map(Into::into));
                &mut database.installed
            }
            _ => &mut database.broken,
        };
        list.insert(name, vec![found.version.into()]);
    }
    Ok(database)
}

/// Waits its turn behind another apt, such as that of unattended upgrades.
fn run(command: Command) -> Result<Output> {
    let command =
        NO_QUESTIONS.iter().fold(command, |command, (name, value)| command.variable(name, value));
    for attempt in 0..LOCK_WAIT_SECONDS / LOCK_POLL_SECONDS {
        let output = command.output()?;
        let is_locked =
            |said: &str| said.contains("Could not get lock") || said.contains("lock was locked");
        if output.succeeded() || !is_locked(&output.stderr_text()) {
            return Ok(output);
        }
        if attempt == 0 {
            salt::log!(Warning, "waiting for another program to release apt's lock");
        }
        system::sleep(LOCK_POLL_SECONDS.into())?;
    }
    command.output()
}

fn run_checked(command: Command) -> Result<String> {
    let output = run(command)?;
    ensure!(output.succeeded(), "{}", output.complaint());
    Ok(output.stdout_text())
}

/// Keeps a package that is installed from being purged by the next `dselect-upgrade`.
pub fn select_for_install(name: &str) -> Result<()> {
    run_checked(Command::new(["dpkg", "--set-selections"]).input(format!("{name} install\n")))
        .map(drop)
}

/// The names and new versions on the lines of a rehearsal that start with `marker`.
pub fn rehearse(action: &str, marker: &str, options: &Options) -> Result<BTreeMap<String, String>> {
    let rehearsal = command(["apt-get", "--just-print", action], options);
    let said = run_checked(rehearsal.option("-t", options.repository()))?;
    let rows = said.lines().filter_map(|line| {
        let mut words = line.strip_prefix(marker)?.split_whitespace();
        Some((words.next()?.into(), words.next()?.trim_matches(['(', '[', ']']).into()))
    });
    Ok(rows.collect())
}

fn verb(step: Step) -> &'static [&'static str] {
    match step {
        Step::Install => &["install"],
        Step::Downgrade => &["install", "--allow-downgrades"],
        Step::Reinstall => &["install", "--reinstall"],
        Step::Remove => &["remove"],
        Step::Purge => &["purge"],
        Step::Autoremove => &["autoremove"],
        Step::Upgrade => &["upgrade"],
        Step::FullUpgrade => &["dist-upgrade"],
    }
}

impl Manager for Apt {
    fn database(&self) -> Result<Rc<Database>> {
        database::cached(&[STATUS, JOURNAL], read_database)
    }

    fn order(&self) -> Order {
        version::debian
    }

    fn normalize(&self, name: &str) -> Result<String> {
        Ok(match name.rsplit_once(':') {
            Some((bare, "all" | "any")) => bare.into(),
            Some((bare, architecture)) if architecture == self.database()?.architecture => {
                bare.into()
            }
            _ => name.into(),
        })
    }

    fn is_provided(&self, name: &str) -> Result<bool> {
        Ok(self.database()?.provided.contains(name))
    }

    fn owner(&self, path: &str) -> Result<String> {
        let said = Command::new(["dpkg-query", "--search", path]).output()?.stdout_text();
        let line = said.lines().find(|line| !line.contains("diversion ")).unwrap_or_default();
        Ok(line.split(':').next().unwrap_or_default().into())
    }

    fn files(&self, name: &str) -> Result<Vec<String>> {
        let said = Command::new(["dpkg-query", "--listfiles", name]).run()?;
        Ok(said.lines().filter(|line| line.starts_with('/')).map(Into::into).collect())
    }

    fn inspect(&self, path: &str) -> Result<(String, String)> {
        let format = "--showformat=${Package}:${Architecture} ${Version}";
        let said = Command::new(["dpkg-deb", "--show", format, path]).run()?;
        let (name, version) = said.split_once(' ').unwrap_or_default();
        Ok((self.normalize(name)?, version.into()))
    }

    fn repository_paths(&self) -> &'static [&'static str] {
        &["/etc/apt/sources.list", "/etc/apt/sources.list.d"]
    }

    fn download_lists(&self, options: &Options, is_strict: bool) -> Result<Value> {
        let mut sources = Map::new();
        if let Some(seconds) = options.cache_valid_time
            && fs::metadata("/var/lib/apt/lists")?
                .is_some_and(|lists| lists.modified + seconds > system::now())
        {
            return Ok(sources.into());
        }
        let mut failed = Vec::new();
        let said = run_checked(command(["apt-get", "-q", "update"], options))?;
        for (label, source) in said.lines().filter_map(|line| line.split_once(' ')) {
            match label.split(':').next() {
                Some("Get") => {
                    let sized = source.rsplit_once(" [").filter(|_| source.ends_with("B]"));
                    sources.insert(sized.map_or(source, |(source, _)| source), true)
                }
                Some("Hit") => sources.insert(source, ()),
                Some("Ign") => sources.insert(source, false),
                Some("Err") => {
                    failed.push(source);
                    sources.insert(source, false)
                }
                _ => None,
            };
        }
        ensure!(!is_strict || failed.is_empty(), "Error getting repos: {}", failed.join(", "));
        Ok(sources.into())
    }

    fn candidates(&self, names: &[&str], options: &Options) -> Result<BTreeMap<String, String>> {
        let policy =
            command(["apt-cache", "-q", "policy"], options).option("-t", options.repository());
        let (mut candidates, mut package) = (BTreeMap::new(), "");
        for line in run_checked(policy.args(names))?.lines() {
            if !line.starts_with(' ') {
                // apt takes an unknown name for a pattern, and answers for whatever matches.
                let heading = line.trim_end_matches(':');
                package = names.iter().find(|name| **name == heading).unwrap_or(&"");
            } else if let Some(version) = line.trim().strip_prefix("Candidate: ")
                && version != "(none)"
                && !package.is_empty()
            {
                candidates.insert(package.into(), version.into());
            }
        }
        Ok(candidates)
    }

    fn available(&self, names: &[&str], options: &Options) -> Result<Versions> {
        let action = if names.is_empty() { "dumpavail" } else { "show" };
        let said =
            command(["apt-cache", "-q", action], options).args(names).output()?.stdout_text();
        let (mut available, database) = (Versions::new(), self.database()?);
        for found in paragraphs(&said) {
            available
                .entry(found.name(&database.architecture))
                .or_default()
                .push(found.version.into());
        }
        Ok(available)
    }

    fn upgrades(
        &self,
        step: Step,
        _: &[String],
        options: &Options,
    ) -> Result<BTreeMap<String, String>> {
        rehearse(verb(step)[0], "Conf ", options).context("Failed to get upgrades")
    }

    fn pinned(&self, name: &str, version: &str) -> String {
        format!("{name}={version}")
    }

    fn perform(
        &self,
        step: Step,
        flags: &[String],
        targets: &[String],
        options: &Options,
    ) -> Result<Option<String>> {
        let config_files: &[&str] = if options.force_conf_new { &["new"] } else { &["old", "def"] };
        let recommends = options.install_recommends.map(|wanted| match wanted {
            true => "--install-recommends",
            false => "--no-install-recommends",
        });
        let output = run(changing_command("apt-get", options)?
            .args(["-q", "-y"])
            .args(config_files.iter().map(|which| format!("-oDPkg::Options::=--force-conf{which}")))
            .args(recommends)
            .flag("--force-yes", options.force_yes)
            .flag("--only-upgrade", options.only_upgrade)
            .flag("--allow-unauthenticated", options.skip_verify)
            .option("-t", options.repository())
            .args(flags)
            .args(verb(step))
            .args(targets))?;
        Ok((!output.succeeded()).then(|| output.complaint()))
    }

    fn holds(&self) -> Result<Vec<String>> {
        let database = self.database()?;
        let held = database.selections.iter().filter(|(_, selection)| *selection == "hold");
        Ok(held.map(|(name, _)| name.clone()).collect())
    }

    fn set_hold(&self, name: &str, is_held: bool) -> Result<()> {
        run_checked(Command::new(["apt-mark", if is_held { "hold" } else { "unhold" }, name]))
            .map(drop)
    }

    fn is_apt(&self) -> bool {
        true
    }
}
