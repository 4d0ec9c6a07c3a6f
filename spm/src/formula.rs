//! The FORMULA file: what a package says of itself.

use std::fmt::{self, Display, Formatter};

use anyhow::{Context, Result, ensure};
use serde::de::value::SeqAccessDeserializer;
use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use crate::requirement::Requirement;
use crate::version::Version;

pub const FILE_NAME: &str = "FORMULA";
pub const EXAMPLE: &str = "    name: NAME\n    version: 1.0.0\n    release: 1\n    \
                           summary: One line\n    description: What it does";

const MAX_BYTES: usize = 64 << 10;

/// The part of a FORMULA that indexes and install records repeat.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(expecting = "a mapping with keys such as `name` and `version`")]
pub struct Formula {
    pub name: String,
    pub version: String,
    pub release: String,
    pub summary: String,
    pub description: String,
    #[serde(default, deserialize_with = "names", skip_serializing_if = "Vec::is_empty")]
    pub dependencies: Vec<String>,
    #[serde(default, deserialize_with = "names", skip_serializing_if = "Vec::is_empty")]
    pub optional: Vec<String>,
    #[serde(default, deserialize_with = "names", skip_serializing_if = "Vec::is_empty")]
    pub recommended: Vec<String>,
    #[serde(default, deserialize_with = "names", skip_serializing_if = "Vec::is_empty")]
    pub os: Vec<String>,
    #[serde(default, deserialize_with = "names", skip_serializing_if = "Vec::is_empty")]
    pub os_family: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub minimum_version: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub top_level_dir: Option<String>,
    #[serde(default, deserialize_with = "names", skip_serializing)]
    pub files: Vec<String>,
}

/// What identifies a package: `nginx` and `nginx-formula` are the same one.
pub fn key(name: &str) -> &str {
    name.strip_suffix("-formula").unwrap_or(name)
}

impl Formula {
    pub fn parse(yaml: &[u8]) -> Result<Self> {
        ensure!(yaml.len() <= MAX_BYTES, "{FILE_NAME} is larger than 64 KiB");
        let parse = || -> Result<Self> {
            let formula: Self = saltern_core::text::parse_yaml(yaml)?;
            formula.check()?;
            Ok(formula)
        };
        parse().with_context(|| format!("invalid {FILE_NAME}"))
    }

    /// These values become paths, URLs and the text of a prompt.
    pub fn check(&self) -> Result<()> {
        check_word("name", &self.name, "-_.")?;
        check_word("version", &self.version, "._")?;
        check_word("release", &self.release, "._")?;
        check_word("top_level_dir", self.top_level_dir(), "-_.")?;
        let lists =
            [&self.dependencies, &self.optional, &self.recommended, &self.os, &self.os_family];
        let prose = [&self.summary, &self.description].map(|text| text.split(['\n', '\t']));
        let words = lists.into_iter().flatten().chain(&self.minimum_version).map(String::as_str);
        for text in prose.into_iter().flatten().chain(words) {
            ensure!(!text.contains(char::is_control), "{text:?} has a control character");
        }
        Ok(())
    }

    /// The packages that this one needs.
    pub fn required(&self) -> Result<Vec<Requirement>> {
        Requirement::parse_all(&self.dependencies)
    }

    pub fn is_prerelease(&self) -> bool {
        Version::new(&self.version).is_prerelease()
    }

    /// Its files are for Salt's config folder.
    pub fn is_config(&self) -> bool {
        self.name.ends_with("-conf")
    }

    pub fn key(&self) -> &str {
        key(&self.name)
    }

    pub fn top_level_dir(&self) -> &str {
        self.top_level_dir.as_deref().unwrap_or(self.key())
    }

    pub fn full_version(&self) -> String {
        format!("{}-{}", self.version, self.release)
    }

    /// Later releases compare as greater.
    pub fn order(&self) -> impl Ord + use<'_> {
        (Version::new(&self.version), Version::new(&self.release))
    }

    pub fn archive_name(&self) -> String {
        format!("{}-{}.spm", self.name, self.full_version())
    }

    pub fn headline(&self) -> &str {
        self.summary.lines().next().unwrap_or_default()
    }
}

impl Display for Formula {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, "{} {}", self.name, self.full_version())
    }
}

pub fn check_word(what: &str, word: &str, punctuation: &str) -> Result<()> {
    let is_valid = word.len() <= 64
        && word.starts_with(|c: char| c.is_ascii_alphanumeric())
        && word.chars().all(|c| c.is_ascii_alphanumeric() || punctuation.contains(c));
    ensure!(
        is_valid,
        "the {what} {word:?} must start with a letter or digit, and have only those and any of \
         `{punctuation}`, up to 64 in all"
    );
    Ok(())
}

/// A list, or Salt's comma-separated string.
fn names<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    let names = deserializer.deserialize_any(Names)?;
    Ok(names.iter().map(|name| name.trim().to_owned()).filter(|name| !name.is_empty()).collect())
}

/// Unlike an untagged enum, it leaves the key and the line in an error.
struct Names;

impl<'de> Visitor<'de> for Names {
    type Value = Vec<String>;

    fn expecting(&self, out: &mut Formatter<'_>) -> fmt::Result {
        out.write_str("a list of names, or names with commas between them")
    }

    fn visit_unit<E: de::Error>(self) -> Result<Self::Value, E> {
        Ok(Vec::new())
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
        Ok(text.split(',').map(Into::into).collect())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(items))
    }
}
