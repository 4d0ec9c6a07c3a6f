//! The operator's repositories: Salt's `*.repo` files, with a pinned root and a rank.

use std::collections::BTreeMap;
use std::num::NonZeroU16;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use percent_encoding::percent_decode_str;
use saltern_core::logins;
use saltern_value::Value;
use serde::{Deserialize, Serialize};
use url::Url;

use super::builtin;
use crate::disk;
use crate::formula::check_word;
use crate::record::Source;

const DEFAULT_TIMEOUT_SECONDS: u16 = 30;

/// Why a repository is believed.
#[derive(Clone, Copy)]
pub enum Trust<'a> {
    /// Its signatures lead back to the root with this hash.
    Root(&'a str),
    /// The operator says so.
    Unsigned,
}

#[derive(Clone)]
pub struct Repo {
    pub name: String,
    pub settings: RepoSettings,
    /// The file that defines it.
    pub file: PathBuf,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RepoSettings {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub format: Option<u32>,
    pub url: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub root: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub allow_unsigned: Option<Value>,
    /// The lowest comes first.
    pub rank: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub enabled: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub username: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub password: Option<String>,
    /// In seconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout: Option<NonZeroU16>,
}

impl RepoSettings {
    /// How long a server may be silent, or too slow.
    pub fn timeout(&self) -> Duration {
        Duration::from_secs(self.timeout.map_or(DEFAULT_TIMEOUT_SECONDS, NonZeroU16::get).into())
    }
}

impl Repo {
    /// A repository to add after `others`, in a file of its own.
    pub fn new(
        config: &Path,
        name: &str,
        url: &str,
        trust: Trust<'_>,
        others: &[Self],
    ) -> Result<Self> {
        let (root, allow_unsigned) = match trust {
            Trust::Root(root) => (Some(root.into()), None),
            Trust::Unsigned => (None, Some(true.into())),
        };
        let settings = RepoSettings {
            format: Some(disk::FORMAT),
            url: url.into(),
            root,
            allow_unsigned,
            rank: others.last().map_or(0, |last| last.settings.rank).saturating_add(10),
            ..RepoSettings::default()
        };
        Self::checked(name.into(), settings, &folder(config).join(format!("{name}.repo")))
    }

    fn checked(name: String, mut settings: RepoSettings, file: &Path) -> Result<Self> {
        check_word("repository name", &name, "-_.")?;
        ensure!(
            name != builtin::NAME,
            "the name `{name}` belongs to the packages that come with Saltern"
        );
        disk::check_format(settings.format.unwrap_or(disk::FORMAT), &name)?;
        if let Some(root) = &mut settings.root {
            ensure!(
                !settings.allow_unsigned.as_ref().is_some_and(is_yes),
                "{name} has both `root` and `allow_unsigned`\nhint: keep one of them"
            );
            root.make_ascii_lowercase();
            let digest = root.strip_prefix("sha256:").and_then(|digest| hex::decode(digest).ok());
            ensure!(
                digest.is_some_and(|digest| digest.len() == 32),
                "the root {root:?} is not `sha256:` and 64 hexadecimal digits\n\
                 hint: `spm create_repo` prints it"
            );
        }
        let mut url = parse_url(&settings.url)?;
        // Taken out of the URL, which is printed.
        if !url.username().is_empty() || url.password().is_some() {
            let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
            settings.username = Some(decode(url.username()));
            settings.password = url.password().map(decode);
            url.set_username("").and(url.set_password(None)).ok().context("the URL has no host")?;
        }
        settings.url = url.into();
        Ok(Self { name, settings, file: file.into() })
    }

    pub fn is_enabled(&self) -> bool {
        self.settings.enabled.as_ref().is_none_or(|enabled| {
            let is_no = |word: &str| ["no", "off", "false"].contains(&&*word.to_lowercase());
            enabled.is_truthy() && !enabled.as_str().is_some_and(is_no)
        })
    }

    pub fn trust(&self) -> Result<Trust<'_>> {
        match &self.settings.root {
            Some(root) => Ok(Trust::Root(root)),
            None if self.settings.allow_unsigned.as_ref().is_some_and(is_yes) => {
                Ok(Trust::Unsigned)
            }
            None => bail!(
                "it has no `root`, so nothing shows who made its packages\n\
                 hint: sign it with `spm create_repo` and put the printed root in {}; \
                 or set `allow_unsigned: True` or `enabled: False` there",
                self.file.display()
            ),
        }
    }

    pub fn source(&self) -> Result<Source> {
        let (name, url) = (self.name.clone(), self.settings.url.clone());
        Ok(match self.trust()? {
            Trust::Root(root) => Source::Repo { name, url, root: root.into() },
            Trust::Unsigned => Source::UnsignedRepo { name, url },
        })
    }

    pub fn save(&self) -> Result<()> {
        let yaml = serde_yaml::to_string(&BTreeMap::from([(&self.name, &self.settings)]))?;
        let mode = if self.settings.username.is_some() { disk::PRIVATE } else { disk::PUBLIC };
        disk::replace(&self.file, yaml.as_bytes(), mode)
    }
}

/// Only a plain yes gives up signatures. Salt's YAML has more words for it than YAML 1.2.
fn is_yes(value: &Value) -> bool {
    ["yes", "on", "true"].contains(&&*value.to_string().to_lowercase())
}

fn parse_url(text: &str) -> Result<Url> {
    let hint = "hint: use https://HOST/PATH, http://HOST/PATH or file:///PATH";
    let mut url = Url::parse(text).map_err(|error| anyhow!("invalid URL: {error}\n{hint}"))?;
    match url.scheme() {
        "http" | "https" => {}
        "file" => ensure!(url.to_file_path().is_ok(), "a file URL needs an absolute path\n{hint}"),
        other => bail!("the URL scheme `{other}` is not supported\n{hint}"),
    }
    // Such a password would be taken for the path, and printed.
    ensure!(
        url.scheme() == "file" || !url.path().contains('@'),
        "the URL has `@` after a `/`\nhint: write `/` in a password as %2F, and `@` in a path as %40"
    );
    ensure!(url.query().or(url.fragment()).is_none(), "a repository's URL cannot have `?` or `#`");
    if !url.path().ends_with('/') {
        url.set_path(&format!("{}/", url.path()));
    }
    Ok(url)
}

fn folder(config: &Path) -> PathBuf {
    let mut name = config.as_os_str().to_owned();
    name.push(".d");
    name.into()
}

/// The repositories in the file `config` and in `config.d/*.repo`, in order of rank.
pub fn load(config: &Path) -> Result<Vec<Repo>> {
    let mut files = disk::list(&folder(config))?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "repo"));
    let mut repos = Vec::<Repo>::new();
    for file in std::iter::once(config.to_owned()).chain(files) {
        let Some(yaml) = disk::read_if_present(&file)? else { continue };
        for repo in parse(&yaml, &file).with_context(|| format!("cannot use {}", file.display()))? {
            if let Some(twin) = repos.iter().find(|other| other.name == repo.name) {
                bail!("both {} and {} define `{}`", twin.file.display(), file.display(), repo.name);
            }
            repos.push(repo);
        }
    }
    repos.sort_by_key(|repo| repo.settings.rank);
    Ok(repos)
}

fn parse(yaml: &[u8], file: &Path) -> Result<Vec<Repo>> {
    let defined: Option<BTreeMap<String, RepoSettings>> = saltern_core::text::parse_yaml(yaml)
        .map_err(|error| anyhow!(logins::hide(&error.to_string())))?;
    defined
        .into_iter()
        .flatten()
        .map(|(name, settings)| Repo::checked(name, settings, file))
        .collect()
}
