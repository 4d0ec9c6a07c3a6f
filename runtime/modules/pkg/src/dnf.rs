//! dnf or yum, and rpm.

use std::collections::BTreeMap;
use std::rc::Rc;

use salt::job;
use salt::prelude::*;
use salt::process::{self, Command};

use crate::database::{self, Database, Versions};
use crate::manager::{Manager, Options, Step, changing_command, command, is_set};
use crate::version::{self, Order};

const DATABASE_FILES: [&str; 5] = [
    "/var/lib/rpm/Packages",
    "/var/lib/rpm/rpmdb.sqlite",
    "/var/lib/rpm/rpmdb.sqlite-wal",
    "/usr/lib/sysimage/rpm/rpmdb.sqlite",
    "/usr/lib/sysimage/rpm/rpmdb.sqlite-wal",
];
const NAME_AND_VERSION: &str =
    "--queryformat=%{NAME}.%{ARCH} %|EPOCH?{%{EPOCH}:}:{}|%{VERSION}-%{RELEASE}\n";
/// Architectures that count as one.
const FAMILIES: [&[&str]; 6] = [
    &["x86_64", "x86_64_v2"],
    &["i386", "i486", "i586", "i686"],
    &["aarch64"],
    &["armv6hl", "armv7l", "armv7hl", "armv7hnl"],
    &["ppc64le"],
    &["s390x"],
];

pub struct Dnf;

fn program() -> &'static str {
    if process::which("dnf").is_some() { "dnf" } else { "yum" }
}

fn is_dnf5() -> bool {
    process::which("dnf5").is_some()
}

fn native_architecture() -> Result<String> {
    job::grain("osarch")
}

fn without_native<'n>(name: &'n str, native: &str) -> &'n str {
    let is_native = |architecture: &str| {
        ["noarch", "(none)", native].contains(&architecture)
            || FAMILIES
                .iter()
                .any(|family| family.contains(&native) && family.contains(&architecture))
    };
    name.rsplit_once('.').filter(|(_, suffix)| is_native(suffix)).map_or(name, |(bare, _)| bare)
}

fn gather<'t>(rows: impl Iterator<Item = (&'t str, &'t str)>) -> Result<Versions> {
    let (mut versions, native) = (Versions::new(), native_architecture()?);
    for (name, version) in rows {
        let version = version.strip_prefix("0:").unwrap_or(version);
        versions.entry(without_native(name, &native).into()).or_default().push(version.into());
    }
    versions.values_mut().for_each(|list| list.sort_by(|left, right| version::rpm(left, right)));
    Ok(versions)
}

fn query_rpm(arguments: &[&str]) -> Result<Versions> {
    let said = Command::new(["rpm", "--query"]).args(arguments).run()?;
    gather(said.lines().filter_map(|line| line.split_once(' ')))
}

fn read_database() -> Result<Database> {
    let installed = query_rpm(&["--all", "--nodigest", "--nosignature", NAME_AND_VERSION])?;
    Ok(Database { installed, ..Database::default() })
}

fn repository_flags(options: &Options) -> Vec<String> {
    let each = |flag: &str, values: &[String]| -> Vec<String> {
        values
            .iter()
            .filter(|value| is_set(value))
            .map(|value| format!("--{flag}={value}"))
            .collect()
    };
    let mut flags = match options.repository() {
        Some(only) => vec!["--disablerepo=*".into(), format!("--enablerepo={only}")],
        None => {
            [each("disablerepo", &options.disablerepo), each("enablerepo", &options.enablerepo)]
                .concat()
        }
    };
    flags.extend(each("disableexcludes", options.disableexcludes.as_slice()));
    // A comma starts another setting only if a name and `=` follow it.
    for piece in options.setopt.iter().flat_map(|settings| settings.split(',')) {
        match flags.last_mut() {
            Some(last) if !piece.contains('=') && last.starts_with("--setopt") => {
                *last += &format!(",{piece}")
            }
            _ => flags.push(format!("--setopt={}", piece.trim())),
        }
    }
    flags
}

/// `which` is `available` or `updates`.
fn list(which: &str, flags: &[&str], names: &[&str], options: &Options) -> Result<Versions> {
    let which = if program() == "dnf" { format!("--{which}") } else { which.into() };
    let listing = command([program(), "--quiet", "list", &which], options);
    let output = listing.args(flags).args(repository_flags(options)).args(names).output()?;
    let complaint = output.complaint();
    ensure!(
        output.succeeded() || complaint.to_lowercase().contains("no matching packages"),
        "{complaint}"
    );
    // Each row is a name, a version and a repository, and a long one is wrapped. A heading has no dot.
    let said = output.stdout_text();
    let rows = said.lines().filter(|line| line.starts_with(' ') || line.contains('.'));
    let words: Vec<_> = rows.flat_map(str::split_whitespace).collect();
    gather(
        words
            .chunks_exact(3)
            .map(|row| (row[0], row[1]))
            .filter(|(name, _)| !name.ends_with(".src")),
    )
}

fn newest(versions: Versions) -> BTreeMap<String, String> {
    versions.into_iter().filter_map(|(name, mut list)| Some((name, list.pop()?))).collect()
}

/// The name and the entry of each version lock.
pub fn locks() -> Result<Vec<(String, String)>> {
    let output = Command::new([program(), "--quiet", "versionlock", "list"]).output()?;
    // Without the plugin, nothing is locked.
    if output.complaint().contains("No such command") {
        return Ok(Vec::new());
    }
    ensure!(output.succeeded(), "{}", output.complaint());
    let lock = |line: &str| {
        if let Some(name) = line.strip_prefix("Package name: ") {
            return Some((name.into(), name.into()));
        }
        // dnf writes NAME-EPOCH:VERSION-RELEASE.*, and yum EPOCH:NAME-VERSION-RELEASE.*
        let name = line.rsplitn(3, '-').nth(2).filter(|_| !line.contains([' ', '!']))?;
        Some((version::without_epoch(name).into(), line.into()))
    };
    Ok(output.stdout_text().lines().filter_map(lock).collect())
}

impl Manager for Dnf {
    fn database(&self) -> Result<Rc<Database>> {
        database::cached(&DATABASE_FILES, read_database)
    }

    fn order(&self) -> Order {
        version::rpm
    }

    fn normalize(&self, name: &str) -> Result<String> {
        Ok(if name.contains('.') { without_native(name, &native_architecture()?) } else { name }
            .into())
    }

    fn is_provided(&self, name: &str) -> Result<bool> {
        Command::new(["rpm", "--query", "--whatprovides", name]).succeeds()
    }

    fn owner(&self, path: &str) -> Result<String> {
        let output =
            Command::new(["rpm", "--query", "--file", "--queryformat=%{NAME}\n", path]).output()?;
        let said = if output.succeeded() { output.stdout_text() } else { String::new() };
        Ok(said.lines().collect::<Vec<_>>().join(", "))
    }

    fn files(&self, name: &str) -> Result<Vec<String>> {
        let said = Command::new(["rpm", "--query", "--list", name]).run()?;
        Ok(said.lines().filter(|line| line.starts_with('/')).map(Into::into).collect())
    }

    fn inspect(&self, path: &str) -> Result<(String, String)> {
        let found = query_rpm(&["--package", "--nosignature", NAME_AND_VERSION, path])?;
        newest(found).pop_first().context(format_args!("{path} is not a package"))
    }

    fn repository_paths(&self) -> &'static [&'static str] {
        &["/etc/yum.repos.d"]
    }

    /// True if there are upgrades, and null if there are none.
    fn download_lists(&self, options: &Options, is_strict: bool) -> Result<Value> {
        let ask = |action: &[&str]| {
            let asking = command([program(), "--quiet", "--assumeyes"], options);
            asking.args(action).args(repository_flags(options)).output()
        };
        ask(&["clean", "expire-cache"])?;
        let output = ask(&["check-update"])?;
        match output.status {
            0 => Ok(Value::Null),
            100 => Ok(true.into()),
            _ if is_strict => bail!("{}", output.complaint()),
            _ => Ok(false.into()),
        }
    }

    fn candidates(&self, names: &[&str], options: &Options) -> Result<BTreeMap<String, String>> {
        Ok(newest(list("available", &[], names, options)?))
    }

    fn available(&self, names: &[&str], options: &Options) -> Result<Versions> {
        list("available", &["--showduplicates"], names, options)
    }

    fn upgrades(
        &self,
        _: Step,
        flags: &[String],
        options: &Options,
    ) -> Result<BTreeMap<String, String>> {
        let filters: Vec<_> =
            flags.iter().map(String::as_str).filter(|flag| *flag != "--downloadonly").collect();
        Ok(newest(list(
            if program() == "dnf" { "upgrades" } else { "updates" },
            &filters,
            &[],
            options,
        )?))
    }

    fn pinned(&self, name: &str, version: &str) -> String {
        match name.rsplit_once('.').filter(|(_, suffix)| FAMILIES.concat().contains(suffix)) {
            Some((bare, architecture)) => format!("{bare}-{version}.{architecture}"),
            None => format!("{name}-{version}"),
        }
    }

    fn perform(
        &self,
        step: Step,
        flags: &[String],
        targets: &[String],
        options: &Options,
    ) -> Result<Option<String>> {
        let verb: &[&str] = match step {
            // dnf's `install` goes to any version that is named, and keeps kernels side by side.
            Step::Install | Step::Downgrade if program() == "dnf" => {
                &["install", "--best", "--allowerasing"]
            }
            Step::Install => &["install"],
            Step::Downgrade => &["downgrade"],
            Step::Reinstall => &["reinstall"],
            Step::Remove | Step::Purge => &["remove"],
            Step::Autoremove => &["autoremove"],
            Step::Upgrade | Step::FullUpgrade => &["upgrade"],
        };
        let unverified = if is_dnf5() { "--no-gpgchecks" } else { "--nogpgcheck" };
        let output = changing_command(program(), options)?
            .arg("--assumeyes")
            .args(repository_flags(options))
            .flag(unverified, options.skip_verify)
            .args(verb)
            .args(flags)
            .args(targets)
            .output()?;
        Ok((!output.succeeded()).then(|| output.complaint()))
    }

    fn holds(&self) -> Result<Vec<String>> {
        Ok(locks()?.into_iter().map(|(name, _)| name).collect())
    }

    fn set_hold(&self, name: &str, is_held: bool) -> Result<()> {
        let versionlock = command([program(), "--quiet", "versionlock"], &Options::default());
        if is_held {
            return versionlock.args(["add", name]).run().map(drop);
        }
        let entries = locks()?.into_iter().filter(|lock| lock.0 == name).map(|(_, entry)| entry);
        versionlock.arg("delete").args(entries).run().map(drop)
    }

    fn is_apt(&self) -> bool {
        false
    }
}
