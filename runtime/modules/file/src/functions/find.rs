//! `file.find`, and paths with wildcards.

use std::ops::RangeInclusive;

use salt::fs::{self, FileKind, Metadata};
use salt::prelude::*;
use salt::{glob, python, regex, system};

use crate::access::{self, Account};
use crate::path::{self, Path};
use crate::tree;

const SIZE_UNITS: [(char, f64); 5] = [
    ('b', 1.0),
    ('k', 1024.0),
    ('m', 1_048_576.0),
    ('g', 1_073_741_824.0),
    ('t', 1_099_511_627_776.0),
];
const TIME_UNITS: [(char, f64); 5] =
    [('s', 1.0), ('m', 60.0), ('h', 3600.0), ('d', 86_400.0), ('w', 604_800.0)];

/// The paths that a shell would make of a pattern. A wildcard matches no leading dot.
fn expand(pattern: &Path) -> Result<Vec<String>> {
    let mut paths = vec!["/".to_owned()];
    for part in pattern.located()?.split('/').filter(|part| !part.is_empty()) {
        let mut next = Vec::new();
        for directory in &paths {
            if !fs::is_directory(directory)? {
                continue;
            }
            if !glob::is_pattern(part) {
                let path = fs::join(directory, part);
                next.extend(fs::symlink_metadata(&path)?.map(|_| path));
                continue;
            }
            let names = fs::list_directory(directory)?.into_iter().map(|entry| entry.name);
            let names = names.filter(|name| {
                glob::matches(part, name) && (part.starts_with('.') || !name.starts_with('.'))
            });
            next.extend(names.map(|name| fs::join(directory, &name)));
        }
        paths = next;
    }
    Ok(paths)
}

/// Whether anything matches a path with wildcards.
#[salt::function]
pub fn path_exists_glob(
    /// The path.
    path: Path,
) -> Result<bool> {
    Ok(!path.is_empty() && !expand(&path)?.is_empty())
}

#[derive(Arguments)]
pub struct Criteria {
    /// A glob for the name.
    name: Option<String>,
    /// The same, ignoring case.
    iname: Option<String>,
    /// A regular expression for the start of the name.
    regex: Option<String>,
    /// The same, ignoring case.
    iregex: Option<String>,
    /// Letters of types: `f` file, `d` directory, `l` link, `b`, `c`, `p`, `s`, or `a` for all.
    r#type: Option<String>,
    /// Owners, separated by commas.
    owner: Option<String>,
    /// Groups, separated by commas.
    group: Option<String>,
    /// A size such as `10k`; `+10k` for at least and `-10k` for at most that.
    size: Option<String>,
    /// The least age, such as `1w3d`; with `-`, the greatest.
    mtime: Option<String>,
    /// A regular expression for the content.
    grep: Option<String>,
}

type Test = Box<dyn Fn(&Candidate) -> Result<bool>>;

struct Candidate {
    path: String,
    /// Of what a link leads to, if it leads anywhere.
    found: Metadata,
    is_link: bool,
}

impl Criteria {
    fn into_tests(self) -> Result<Vec<Test>> {
        let mut tests: Vec<Test> = Vec::new();
        let name = |each: &Candidate| path::basename(&each.path).to_owned();
        if let Some(pattern) = self.name {
            tests.push(Box::new(move |each| Ok(glob::matches(&pattern, &name(each)))));
        }
        if let Some(pattern) = self.iname {
            tests.push(Box::new(move |each| {
                Ok(glob::matches(&pattern.to_lowercase(), &name(each).to_lowercase()))
            }));
        }
        for pattern in
            self.regex.into_iter().chain(self.iregex.map(|pattern| format!("(?i){pattern}")))
        {
            tests.push(Box::new(move |each| {
                Ok(regex::search(&pattern, &name(each))?
                    .is_some_and(|found| found.range().start == 0))
            }));
        }
        tests.extend(self.r#type.map(type_test).transpose()?);
        if let Some(users) = self.owner {
            let ids = ids(&users, Account::user)?;
            tests.push(Box::new(move |each| Ok(ids.contains(&each.found.uid))));
        }
        if let Some(groups) = self.group {
            let ids = ids(&groups, Account::group)?;
            tests.push(Box::new(move |each| Ok(ids.contains(&each.found.gid))));
        }
        if let Some(size) = self.size {
            let sizes = sizes(&size).context(format_args!("invalid size: {size}"))?;
            tests.push(Box::new(move |each| Ok(sizes.contains(&(each.found.size as f64)))));
        }
        if let Some(age) = self.mtime {
            let limit = system::now()
                - seconds(&age).context(format_args!("invalid time interval: {age}"))?;
            tests.push(Box::new(move |each| {
                Ok((each.found.modified > limit) == age.starts_with('-'))
            }));
        }
        if let Some(pattern) = self.grep {
            let holds = move |path: &str| {
                regex::is_match(&pattern, &String::from_utf8_lossy(&fs::read(path)?))
            };
            tests.push(Box::new(move |each| {
                Ok(each.found.kind == FileKind::File && holds(&each.path)?)
            }));
        }
        Ok(tests)
    }
}

fn type_letter(kind: FileKind) -> char {
    super::inspect::kind_name(kind).chars().next().unwrap_or_default()
}

fn type_test(letters: String) -> Result<Test> {
    let unknown = letters.chars().find(|letter| !"abcdflps, ".contains(*letter));
    ensure!(unknown.is_none(), "invalid file type \"{}\"", unknown.unwrap_or_default());
    Ok(Box::new(move |each| {
        Ok(letters.contains(['a', type_letter(each.found.kind)])
            || each.is_link && letters.contains('l'))
    }))
}

fn ids(names: &str, find: fn(Option<Value>) -> Result<Option<Account>>) -> Result<Vec<u32>> {
    let id = |name: &str| {
        find(Some(name.into()))?
            .and_then(|account| account.id)
            .context(format_args!("no such user or group \"{name}\""))
    };
    names.split([',', ' ']).filter(|name| !name.is_empty()).map(id).collect()
}

/// A number and the value of the unit after it, which is 1 if there is none.
fn measure(text: &str, units: &[(char, f64)]) -> Option<(f64, f64)> {
    let text = text.trim().to_ascii_lowercase();
    let unit = units.iter().find_map(|(letter, value)| Some((text.strip_suffix(*letter)?, *value)));
    let (number, unit) = unit.unwrap_or((&text, 1.0));
    Some((number.trim().parse::<f64>().ok()?.abs(), unit))
}

fn sizes(text: &str) -> Option<RangeInclusive<f64>> {
    let (number, unit) = measure(text, &SIZE_UNITS)?;
    Some(match text.trim().chars().next()? {
        '+' => number * unit..=f64::INFINITY,
        '-' => 0.0..=number * unit,
        _ => number * unit..=(number + 1.0) * unit - 1.0,
    })
}

fn seconds(text: &str) -> Option<f64> {
    let is_unit = |letter: char| letter.is_ascii_alphabetic();
    // A bare number could be days or seconds, and a mistake could delete too much.
    let parts = text.trim().strip_suffix(is_unit).map(|_| text.trim().split_inclusive(is_unit))?;
    parts.map(|part| measure(part, &TIME_UNITS).map(|(number, unit)| number * unit)).sum()
}

impl Candidate {
    fn at(path: String) -> Result<Option<Self>> {
        let Some(own) = fs::symlink_metadata(&path)? else { return Ok(None) };
        let is_link = own.kind == FileKind::Symlink;
        let found = if is_link { fs::metadata(&path).ok().flatten().unwrap_or(own) } else { own };
        Ok(Some(Self { path, found, is_link }))
    }

    fn passes(&self, tests: &[Test]) -> Result<bool> {
        tests.iter().try_fold(true, |passes, test| Ok(passes && test(self)?))
    }

    fn describe(&self, fields: &str) -> Result<Value> {
        let Self { path, found, .. } = self;
        let field = |field: &str| {
            Ok(match field {
                "path" => path.into(),
                "name" => path::basename(path).into(),
                "size" => found.size.into(),
                "type" => type_letter(found.kind).to_string().into(),
                "mode" => (found.mode & 0o777).into(),
                "mtime" => (found.modified as i64).into(),
                "user" => access::user_name(found.uid)?,
                "group" => access::group_name(found.gid)?,
                "md5" if found.kind == FileKind::File => fs::open(path)?.digest("md5")?.into(),
                "md5" => "".into(),
                _ => bail!("there is no field '{field}' to print"),
            })
        };
        let mut values = fields
            .split([',', ' '])
            .filter(|name| !name.is_empty())
            .map(field)
            .collect::<Result<Vec<Value>>>()?;
        Ok(if values.len() == 1 { values.remove(0) } else { values.into() })
    }
}

/// Lists what is at or below a path and meets all the criteria, sorted.
#[salt::function]
pub fn find(
    /// Where to start. It may have wildcards.
    path: Path,
    /// `delete` stands for `delete=f`.
    args: Rest<String>,
    criteria: Criteria,
    /// Leaves out what is fewer levels below the start.
    #[default(0)]
    mindepth: usize,
    /// Leaves out what is more levels below the start.
    maxdepth: Option<usize>,
    /// What to give of each: `path`, `name`, `size`, `type`, `mode`, `mtime`, `user`, `group`, `md5`.
    #[default("path")]
    print: String,
    /// Finds only these types, and removes what it finds.
    delete: Option<String>,
    /// Removes nothing.
    test: bool,
) -> Result<Vec<Value>> {
    let delete = delete.or(args.0.iter().any(|word| word == "delete").then(|| "f".into()));
    let mut tests = criteria.into_tests()?;
    tests.extend(delete.clone().map(type_test).transpose()?);
    let mut results = Vec::new();
    for start in expand(&path)? {
        let below =
            if fs::is_directory(&start)? { tree::walk(&start, maxdepth)? } else { Vec::new() };
        let depth = |path: &str| {
            path::below(&start, path).map_or(0, |relative| relative.split('/').count())
        };
        let paths = [start.clone()].into_iter().chain(below.into_iter().map(|node| node.path));
        for path in paths.filter(|path| depth(path) >= mindepth) {
            let Some(candidate) = Candidate::at(path)? else { continue };
            if candidate.passes(&tests)? {
                results.push(candidate.describe(&print)?);
                if delete.is_some() && !test {
                    tree::remove(&candidate.path)?;
                }
            }
        }
    }
    results.sort_by(python::order);
    Ok(results)
}
