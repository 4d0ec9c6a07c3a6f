//! A package's name with the versions that will do: `lib`, `lib>=1.2,<2` or `lib@1.2`.

use std::fmt::{self, Display, Formatter};

use anyhow::{Context, Result, bail, ensure};

use crate::formula::{self, Formula, check_word};
use crate::version::Version;

const OPERATOR_CHARACTERS: &str = "<>=!@^~";

#[derive(Clone, Debug)]
pub struct Requirement {
    pub name: String,
    bounds: Vec<Bound>,
}

#[derive(Clone, Debug)]
struct Bound {
    operator: Operator,
    version: String,
    release: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Operator {
    AtLeast,
    AtMost,
    Equal,
    Unequal,
    Above,
    Below,
    Series,
}

/// The first spelling of each is the one printed.
const OPERATORS: [(&str, Operator); 8] = [
    (">=", Operator::AtLeast),
    ("<=", Operator::AtMost),
    ("==", Operator::Equal),
    ("=", Operator::Equal),
    ("!=", Operator::Unequal),
    (">", Operator::Above),
    ("<", Operator::Below),
    ("@", Operator::Series),
];

/// For commands that take names alone, where `lib<2` would seem to be an unknown package.
pub fn refuse_range(word: &str) -> Result<()> {
    ensure!(
        !word.contains(|c| OPERATOR_CHARACTERS.contains(c)),
        "this command takes a name without a version, not {word}\n\
         hint: `spm install` takes versions and ranges"
    );
    Ok(())
}

impl Requirement {
    pub fn any(name: &str) -> Self {
        Self { name: name.into(), bounds: Vec::new() }
    }

    pub fn exactly(formula: &Formula) -> Self {
        let (version, release) = (formula.version.clone(), Some(formula.release.clone()));
        let bounds = vec![Bound { operator: Operator::Equal, version, release }];
        Self { name: formula.name.clone(), bounds }
    }

    /// One for each package. Commas part both packages and bounds, so a bound without a name
    /// belongs to the name before it.
    pub fn parse_all(texts: &[String]) -> Result<Vec<Self>> {
        let (mut all, mut last) = (Vec::<Self>::new(), None);
        for piece in texts.iter().flat_map(|text| text.split(',')).map(str::trim) {
            let mut add = || {
                let end = piece.find(|c| OPERATOR_CHARACTERS.contains(c)).unwrap_or(piece.len());
                let name = piece[..end].trim_end();
                if !name.is_empty() {
                    check_word("name", name, "-_.")?;
                    last = all.iter().position(|other| other.key() == formula::key(name));
                    if last.is_none() {
                        last = Some(all.len());
                        all.push(Self::any(name));
                    }
                }
                all[last.context("it names no package")?].add_bounds(&piece[end..])
            };
            add().map_err(|error| {
                anyhow::anyhow!(
                    "cannot read the requirement {piece:?}: {error}\n\
                     hint: write it as `lib`, `lib>=1.2,<2` or `lib@1.2`"
                )
            })?;
        }
        Ok(all)
    }

    fn add_bounds(&mut self, mut text: &str) -> Result<()> {
        let is_operator = |c| OPERATOR_CHARACTERS.contains(c);
        while !text.is_empty() {
            let (spelling, rest) =
                text.split_at(text.find(|c| !is_operator(c)).unwrap_or(text.len()));
            let Some(&(_, operator)) = OPERATORS.iter().find(|(known, _)| *known == spelling)
            else {
                bail!("`{spelling}` is not one of >=, <=, >, <, ==, != and @");
            };
            let (number, rest) = rest.split_at(rest.find(is_operator).unwrap_or(rest.len()));
            let mut fields = number.trim().splitn(2, '-').map(String::from);
            let (version, release) = (fields.next().unwrap_or_default(), fields.next());
            check_word("version", &version, "._")?;
            release.iter().try_for_each(|release| check_word("release", release, "._"))?;
            self.bounds.push(Bound { operator, version, release });
            text = rest;
        }
        Ok(())
    }

    pub fn key(&self) -> &str {
        formula::key(&self.name)
    }

    pub fn is_met_by(&self, formula: &Formula) -> bool {
        self.matcher()(formula)
    }

    /// `is_met_by` for many releases, with the bounds' versions read once.
    pub fn matcher(&self) -> impl Fn(&Formula) -> bool {
        let versions = self.bounds.iter().map(|bound| Version::new(&bound.version).trimmed());
        let bounds: Vec<_> = self.bounds.iter().zip(versions).collect();
        move |formula| {
            let theirs = Version::new(&formula.version).trimmed();
            bounds.iter().all(|(bound, own)| bound.is_met_by(formula, &theirs, own))
        }
    }

    /// Whether it says `@VERSION` with the whole of this one's version.
    pub fn spells_out(&self, formula: &Formula) -> bool {
        let mut series = self.bounds.iter().filter(|bound| bound.operator == Operator::Series);
        series.any(|bound| bound.version == formula.version)
    }
}

impl Bound {
    /// Takes the formula's version and its own, both trimmed.
    fn is_met_by(&self, formula: &Formula, theirs: &Version<'_>, own: &Version<'_>) -> bool {
        let is_in_series = || {
            self.release.is_none()
                && Version::new(&formula.version).starts_with(&Version::new(&self.version))
        };
        let order = theirs.cmp(own).then_with(|| match &self.release {
            Some(release) => Version::new(&formula.release).cmp(&Version::new(release)),
            None => std::cmp::Ordering::Equal,
        });
        match self.operator {
            Operator::AtLeast => order.is_ge(),
            Operator::AtMost => order.is_le(),
            Operator::Equal => order.is_eq(),
            Operator::Unequal => order.is_ne(),
            Operator::Above => order.is_gt(),
            Operator::Below => order.is_lt() && !theirs.leads_up_to(own),
            Operator::Series => order.is_eq() || is_in_series(),
        }
    }
}

impl Display for Requirement {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        out.write_str(&self.name)?;
        for (index, Bound { operator, version, release }) in self.bounds.iter().enumerate() {
            let spelling = OPERATORS.iter().find(|(_, known)| known == operator);
            let comma = if index > 0 { "," } else { "" };
            write!(out, "{comma}{}{version}", spelling.map_or("", |(spelling, _)| spelling))?;
            release.iter().try_for_each(|release| write!(out, "-{release}"))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::{Formula, Requirement};

    fn parse(text: &str) -> Result<Vec<Requirement>, String> {
        Requirement::parse_all(&[text.into()]).map_err(|error| error.to_string())
    }

    #[test]
    fn a_range_takes_the_right_versions() {
        let versions =
            ["1.1", "1.2.0", "1.9", "1.10", "2.0rc1", "2.0.0", "2.9.1", "2.90", "201605"];
        let cases = [
            ("lib<2", "1.1 1.2.0 1.9 1.10"),
            ("lib <2.0.0", "1.1 1.2.0 1.9 1.10"),
            ("lib>=1.2, <=2", "1.2.0 1.9 1.10 2.0rc1 2.0.0"),
            ("lib > 1.9 < 2.0rc2", "1.10 2.0rc1"),
            ("lib>2", "2.9.1 2.90 201605"),
            ("lib>=2.0.0.0,lib-formula<3,!=2.90", "2.0.0 2.9.1"),
            ("lib==1.2", "1.2.0"),
            ("lib=1.10", "1.10"),
            ("lib@2.9", "2.9.1"),
            ("lib@1.1.0", "1.1"),
            ("lib@1.9-3", "1.9"),
            ("lib@1.9-2", ""),
            ("lib>=201605-4", ""),
        ];
        for (text, expected) in cases {
            let [requirement] = &parse(text).unwrap()[..] else { panic!("{text}") };
            let is_met = |version: &&str| {
                let yaml = format!(
                    "{{name: lib, version: {version}, release: 3, summary: a, description: a}}"
                );
                requirement.is_met_by(&Formula::parse(yaml.as_bytes()).unwrap())
            };
            let taken: Vec<_> = versions.into_iter().filter(is_met).collect();
            assert_eq!(taken.join(" "), expected, "{text}");
        }
    }

    #[test]
    fn commas_part_packages_and_bounds() {
        let all = parse("a, b >= 1 , <2-1, c=3").unwrap();
        assert_eq!(
            all.iter().map(ToString::to_string).collect::<Vec<_>>(),
            ["a", "b>=1,<2-1", "c==3"]
        );
    }

    #[test]
    fn a_bad_range_is_named() {
        for text in [">=1", "a 1.2", "a^1", "a~=1", "a=>1", "a>=", "a==1.*", "a@1-", "é"] {
            assert!(parse(text).unwrap_err().contains(&format!("requirement {text:?}")), "{text}");
        }
    }
}
