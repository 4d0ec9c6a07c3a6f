//! What pip is asked for: `Django[argon2]>=4,<5`, a path or a URL.

use pep440_rs::{Version, VersionSpecifiers};
use salt::prelude::*;

const OPERATORS: [char; 5] = ['<', '>', '=', '!', '~'];

pub fn normalized(name: &str) -> String {
    let words = name.split(['-', '_', '.']).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").to_lowercase()
}

/// A list, or text in which a comma starts another package unless it is within one's extras or versions.
pub fn split_list(packages: Value) -> Result<Vec<String>> {
    let Value::Str(text) = &packages else { return FromValue::from_value(packages) };
    let mut list = Vec::<String>::new();
    for piece in text.split(',').map(str::trim).filter(|piece| !piece.is_empty()) {
        match list.last_mut() {
            Some(last)
                if piece.starts_with(OPERATORS) || last.contains('[') && !last.contains(']') =>
            {
                *last += &format!(",{piece}");
            }
            _ => list.push(piece.into()),
        }
    }
    Ok(list)
}

pub struct Requirement {
    pub text: String,
    /// Normalized. A path or a bare URL has none.
    pub name: Option<String>,
    versions: Option<VersionSpecifiers>,
}

impl Requirement {
    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim();
        ensure!(
            !text.is_empty() && !text.starts_with('-'),
            "{text:?} is not the name of a package"
        );
        let end = text.find(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c));
        let (name, rest) = text.split_at(end.unwrap_or(text.len()));
        let is_file = name.starts_with('.')
            || [".whl", ".tar.gz", ".zip"].iter().any(|end| name.ends_with(end));
        if is_file || rest.starts_with(['/', ':', '+']) {
            let egg = text.split_once("egg=").and_then(|(_, egg)| egg.split(['&', '[']).next());
            return Ok(Self { text: text.into(), name: egg.map(normalized), versions: None });
        }
        // What follows the extras, up to a URL or a marker.
        let rest = rest.split(['@', ';']).next().unwrap_or_default();
        let versions = rest.rsplit(']').next().unwrap_or_default().trim_matches([' ', '(', ')']);
        ensure!(
            !versions.starts_with('=') || versions.starts_with("=="),
            "Invalid version specification in package {text}. '=' is not supported, use '==' instead."
        );
        let versions =
            (!versions.is_empty()).then(|| versions.parse::<VersionSpecifiers>()).transpose();
        let versions = versions.context(format_args!("cannot read the versions in '{text}'"))?;
        Ok(Self { text: text.into(), name: Some(normalized(name)), versions })
    }

    pub fn accepts(&self, version: &str) -> bool {
        let is_within = |versions: &VersionSpecifiers| {
            version.parse::<Version>().is_ok_and(|version| versions.contains(&version))
        };
        self.versions.as_ref().is_none_or(is_within)
    }

    /// Whether any of `available` will do, and is newer than what is installed.
    pub fn has_upgrade(&self, installed: &str, available: &[String]) -> bool {
        let parse = |version: &str| version.parse::<Version>().ok();
        available.iter().any(|version| self.accepts(version) && parse(version) > parse(installed))
    }
}
