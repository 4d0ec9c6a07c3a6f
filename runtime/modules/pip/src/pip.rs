//! Running pip.

use std::collections::{BTreeMap, BTreeSet};

use salt::prelude::*;
use salt::process::{self, Command, Output};
use salt::{fs, job, json};

use crate::requirement::{Requirement, normalized};

/// Arguments that stand for options which pip no longer has.
pub const OBSOLETE: [&str; 12] = [
    "use_wheel",
    "no_use_wheel",
    "mirrors",
    "build",
    "download",
    "no_install",
    "no_download",
    "install_options",
    "allow_all_external",
    "allow_external",
    "allow_unverified",
    "process_dependency_links",
];

/// Which pip to run, and how.
#[derive(Arguments)]
pub struct Pip {
    /// A virtual environment, or the path of a Python or a pip. By default, the system's `python3`.
    bin_env: Option<String>,
    /// The user to run pip as.
    user: Option<String>,
    /// The directory to run pip in.
    cwd: Option<String>,
    /// Environment variables for pip.
    env_vars: Map,
    /// Another name for `bin_env`.
    pip_bin: Option<String>,
    /// The proxy to use, as `[USER:PASSWORD@]HOST:PORT`.
    proxy: Option<Value>,
    /// Seconds to wait for a server.
    timeout: Option<u32>,
    /// A file for pip to log to.
    log: Option<String>,
    /// Not used.
    _use_vt: bool,
}

#[derive(Arguments)]
pub struct Files {
    /// Paths or `salt://` URLs of requirements files.
    requirements: Vec<String>,
    /// The environment of `salt://` files.
    saltenv: Option<String>,
    /// Further arguments for pip. A mapping is an option and its value.
    extra_args: Vec<Value>,
}

#[derive(Arguments)]
pub struct Installing {
    /// Paths or URLs of projects to install in editable mode.
    pub editable: Vec<String>,
    /// Folders or pages to look for packages in.
    find_links: Vec<String>,
    /// The index to use.
    index_url: Option<String>,
    /// Further indexes.
    extra_index_url: Vec<String>,
    /// Whether to use no index at all.
    no_index: bool,
    /// Hosts to trust without a good certificate.
    trusted_host: Vec<String>,
    /// A file of certificate authorities.
    cert: Option<String>,
    /// Whether pre-releases will do.
    pre_releases: bool,
    /// A folder to install into, instead of the environment.
    pub target: Option<String>,
    /// The folder to check editable projects out into.
    source: Option<String>,
    /// Whether to upgrade to the newest version that will do.
    pub upgrade: bool,
    /// Whether to install again what is there.
    pub force_reinstall: bool,
    /// Whether to install over what is there.
    pub ignore_installed: bool,
    /// What to do if a path exists: `s`, `i`, `w` or `b`, for switch, ignore, wipe or back up.
    exists_action: Option<String>,
    /// Whether to leave dependencies out.
    no_deps: bool,
    /// Packages to build from source, or `:all:`.
    no_binary: Vec<String>,
    /// Options for `setup.py`.
    global_options: Vec<String>,
    /// Whether to use no cache.
    no_cache_dir: bool,
    /// The cache's folder.
    cache_dir: Option<String>,
    /// Another name for `cache_dir`.
    download_cache: Option<String>,
}

fn items(lists: &[String]) -> Vec<&str> {
    lists
        .iter()
        .flat_map(|list| list.split(','))
        .map(str::trim)
        .filter(|item| !item.is_empty())
        .collect()
}

fn each(command: Command, option: &str, lists: &[String]) -> Command {
    items(lists).into_iter().fold(command, |command, item| command.args([option, item]))
}

impl Files {
    pub fn requirements(&self) -> Vec<&str> {
        items(&self.requirements)
    }

    fn add_to(&self, mut command: Command, is_other_user: bool) -> Result<Command> {
        let mut piped = Vec::new();
        for file in self.requirements() {
            if !file.starts_with("salt://") {
                command = command.args(["--requirement", file]);
                continue;
            }
            let keywords = self.saltenv.iter().map(|saltenv| ("saltenv", saltenv)).collect();
            let cached = job::call_with("cp.cache_file", vec![file.into()], &keywords)?.value;
            let path = cached.as_str().filter(|path| !path.is_empty());
            let path = path.context(format_args!("pip requirements file '{file}' not found"))?;
            // Only the minion can read its cache.
            if is_other_user {
                piped.extend(fs::read(path)?.into_iter().chain([b'\n']));
            } else {
                command = command.args(["--requirement", path]);
            }
        }
        if !piped.is_empty() {
            command = command.args(["--requirement", "/dev/stdin"]).input(piped);
        }
        Ok(self.extra_args.iter().fold(command, |command, argument| match argument {
            Value::Map(options) => command.args(
                options.iter().flat_map(|(option, value)| [option, value].map(Value::to_string)),
            ),
            plain => command.arg(plain.to_string()),
        }))
    }
}

impl Installing {
    /// An index's URL may hold a password, so it is kept off the command line.
    fn add_indexes(&self, mut command: Command) -> Result<Command> {
        let indexes = [
            ("PIP_INDEX_URL", self.index_url.as_slice()),
            ("PIP_EXTRA_INDEX_URL", &self.extra_index_url),
        ];
        for (variable, urls) in indexes.into_iter().filter(|(_, urls)| !urls.is_empty()) {
            ensure!(
                !self.no_index,
                "'no_index' and ('index_url' or 'extra_index_url') are mutually exclusive."
            );
            command = command.variable(variable, &urls.join(" "));
        }
        let command = each(
            each(command, "--find-links", &self.find_links),
            "--trusted-host",
            &self.trusted_host,
        );
        Ok(command
            .flag("--no-index", self.no_index)
            .flag("--pre", self.pre_releases)
            .option("--cert", self.cert.as_ref()))
    }
}

impl Pip {
    fn program(&self) -> Result<Vec<String>> {
        let as_module = |python: &str| vec![python.into(), "-m".into(), "pip".into()];
        let Some(place) =
            self.bin_env.as_ref().or(self.pip_bin.as_ref()).filter(|place| !place.is_empty())
        else {
            return Ok(as_module("python3"));
        };
        if place.starts_with('/') && fs::is_directory(place)? {
            for python in ["bin/python", "bin/python3", "python"].map(|name| fs::join(place, name))
            {
                if fs::is_file(&python)? {
                    return Ok(as_module(&python));
                }
            }
            bail!("Could not find a pip binary in virtualenv {place}");
        }
        let is_there = if place.starts_with('/') {
            fs::is_file(place)?
        } else {
            process::which(place).is_some()
        };
        ensure!(is_there, "Could not find a pip binary at {place}");
        let is_python = place.rsplit('/').next().is_some_and(|name| name.contains("python"));
        Ok(if is_python { as_module(place) } else { vec![place.clone()] })
    }

    pub fn command<const N: usize>(&self, arguments: [&str; N]) -> Result<Command> {
        let is_passed_on = |name: &str| {
            name.starts_with("PIP_")
                || name.to_lowercase().ends_with("_proxy")
                || ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"].contains(&name)
        };
        let inherited = process::variables().into_iter().filter(|(name, _)| is_passed_on(name));
        let settings = [
            ("LC_ALL", Some("C.UTF-8".into())),
            ("PIP_DISABLE_PIP_VERSION_CHECK", Some("1".into())),
            ("PIP_NO_INPUT", Some("1".into())),
            ("PIP_PROXY", self.proxy.as_ref().and_then(Value::as_str).map(Into::into)),
            ("PIP_TIMEOUT", self.timeout.map(|seconds| seconds.to_string())),
            ("PIP_LOG", self.log.clone().filter(|_| !job::is_dry_run())),
        ];
        let settings =
            settings.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?)));
        let given = self.env_vars.iter().map(|(name, value)| (name.to_string(), value.to_string()));
        let command = Command::new(self.program()?)
            .args(arguments)
            .user(self.user.as_deref())
            .directory(self.cwd.as_deref());
        Ok(inherited
            .chain(settings)
            .chain(given)
            .fold(command, |command, (name, value)| command.variable(&name, &value)))
    }

    fn listing(&self, options: &[&str]) -> Result<Vec<Value>> {
        let said = self.command(["list", "--format=json"])?.args(options).run()?;
        FromValue::from_value(
            json::parse(said.lines().next().unwrap_or_default())
                .context("pip's list is not JSON")?,
        )
    }

    /// Versions by normalized name, in the environment or in one folder.
    pub fn list(&self, folder: Option<&str>) -> Result<BTreeMap<String, String>> {
        let rows = self.listing(&folder.map_or(Vec::new(), |folder| vec!["--path", folder]))?;
        Ok(rows
            .iter()
            .map(|row| (normalized(&row["name"].to_string()), row["version"].to_string()))
            .collect())
    }

    pub fn outdated(&self) -> Result<Map> {
        let described = |row: &Value| {
            (row["name"].clone(), format!("{} [{}]", row["latest_version"], row["latest_filetype"]))
        };
        Ok(self.listing(&["--outdated"])?.iter().map(described).collect())
    }

    pub fn available(&self, name: &str, installing: &Installing) -> Result<Vec<String>> {
        let said = installing.add_indexes(self.command(["index", "versions", name])?)?.run()?;
        let versions = said.lines().find_map(|line| line.strip_prefix("Available versions: "));
        Ok(versions.into_iter().flat_map(|list| list.split(", ")).map(Into::into).collect())
    }

    fn finish(&self, command: Command, packages: &[String], files: &Files) -> Result<Output> {
        packages.iter().try_for_each(|package| Requirement::parse(package).map(drop))?;
        files.add_to(command, self.user.is_some())?.args(packages).output()
    }

    pub fn install(
        &self,
        packages: &[String],
        files: &Files,
        installing: &Installing,
    ) -> Result<Output> {
        let lists = [
            ("--editable", &installing.editable),
            ("--no-binary", &installing.no_binary),
            ("--global-option", &installing.global_options),
        ];
        let command = installing.add_indexes(self.command(["install"])?)?;
        let command = (lists
            .into_iter()
            .fold(command, |command, (option, list)| each(command, option, list)))
        .option("--target", installing.target.as_ref())
        .option("--src", installing.source.as_ref())
        .option("--exists-action", installing.exists_action.as_ref())
        .option("--cache-dir", installing.cache_dir.as_ref().or(installing.download_cache.as_ref()))
        // Without it pip leaves a folder's old version in place.
        .flag("--upgrade", installing.upgrade || installing.target.is_some())
        .flag("--force-reinstall", installing.force_reinstall)
        .flag("--ignore-installed", installing.ignore_installed)
        .flag("--no-deps", installing.no_deps)
        .flag("--no-cache-dir", installing.no_cache_dir);
        self.finish(command, packages, files)
    }

    pub fn uninstall(&self, packages: &[String], files: &Files) -> Result<Output> {
        self.finish(self.command(["uninstall", "--yes"])?, packages, files)
    }

    /// Upgrades, and gives the old and new versions under `changes`, with `result` and `comment`.
    pub fn upgrade(&self, outdated: &Map) -> Result<Map> {
        let (old, mut failure) = (self.list(None)?, None);
        if !outdated.is_empty() {
            let output = self
                .command(["install", "--upgrade"])?
                .args(outdated.keys().map(Value::to_string))
                .output()?;
            failure = (!output.succeeded()).then(|| output.complaint());
        }
        let new = self.list(None)?;
        let names: BTreeSet<_> =
            old.keys().chain(new.keys()).filter(|name| old.get(*name) != new.get(*name)).collect();
        let change = |name: &String| {
            let [old, new] = [&old, &new].map(|list| list.get(name).cloned().unwrap_or_default());
            (name.clone(), map! { "old" => old, "new" => new })
        };
        let changes: Map = names.into_iter().map(change).collect();
        Ok(
            map! { "changes" => changes, "result" => failure.is_none(), "comment" => failure.unwrap_or_default() },
        )
    }
}
