//! The functions that reach another repository.

use std::collections::BTreeMap;

use salt::fs;
use salt::prelude::*;

use crate::remote::{Keys, Login, Remote, redact};
use crate::repo::{Commas, Name, Opts, Repo, Reporting, Utf8, Who};

#[derive(Arguments)]
pub struct Connecting {
    who: Who,
    keys: Keys,
    /// Not used: a failure is always an error.
    _ignore_retcode: bool,
    /// The environment of a `salt://` key.
    saltenv: Option<String>,
    /// Only UTF-8.
    _output_encoding: Utf8,
}

impl Connecting {
    /// Runs `line`, then `remote` and `rest`. Gives standard output and standard error.
    fn run(
        self,
        cwd: &str,
        mut line: Vec<String>,
        remote: Option<Name>,
        rest: impl IntoIterator<Item = String>,
    ) -> Result<[String; 2]> {
        let url = remote.as_ref().map_or("", AsRef::as_ref);
        let access = Remote::new(url, self.keys, Login::default(), self.saltenv)?;
        line.extend(remote.map(|_| access.url.clone()).into_iter().chain(rest));
        let output = access.run(&Repo::around(cwd, &self.who)?, &line)?;
        Ok([output.stdout_text(), output.stderr_text()].map(|text| redact(text.trim_end())))
    }
}

/// Clones a repository.
#[salt::function]
pub fn clone(
    /// The directory to clone into, or with `name` the one to hold that.
    cwd: String,
    /// The repository.
    url: String,
    /// The clone's name in `cwd`.
    name: Option<String>,
    opts: Opts,
    who: Who,
    keys: Keys,
    login: Login,
    /// Not used: a failure is always an error.
    _ignore_retcode: bool,
    /// The environment of a `salt://` key.
    saltenv: Option<String>,
    /// Only UTF-8.
    _output_encoding: Utf8,
) -> Result<bool> {
    let target = name.map_or_else(|| cwd.clone(), |name| fs::join(&cwd, &name));
    let remote = Remote::new(&url, keys, login, saltenv)?;
    remote.clone_to(&Repo::around(&target, &who)?, &opts.line("clone")).map(|()| true)
}

/// Fetches, and gives the branches and tags that are new or updated.
#[salt::function]
pub fn fetch(
    /// A directory in the repository.
    cwd: String,
    /// A remote's name or URL.
    remote: Option<Name>,
    /// Allows updates that are not fast-forwards.
    force: bool,
    /// What to fetch, and to where.
    refspecs: Option<Commas>,
    opts: Opts,
    connecting: Connecting,
) -> Result<Map> {
    let mut line = opts.line("fetch");
    line.extend(force.then(|| "--force".into()));
    line.push("--".into());
    let [_, report] =
        connecting.run(&cwd, line, remote, refspecs.into_iter().flat_map(|all| all.0))?;
    Ok(fetched_refs(&report))
}

/// Reads lines such as ` * [new tag]  v1 -> v1` and `   1a2b..3c4d  main -> origin/main`.
fn fetched_refs(report: &str) -> Map {
    let (mut lists, mut updated) = (BTreeMap::<_, Vec<_>>::new(), Map::new());
    for line in report.lines() {
        let Some((before, _)) = line.split_once(" -> ") else { continue };
        let Some((summary, name)) = before.trim_end().rsplit_once(' ') else { continue };
        let summary = summary.get(2..).unwrap_or_default().trim();
        let list = match summary {
            "[new branch]" => "new branches",
            "[new tag]" => "new tags",
            "[tag update]" => "updated tags",
            _ => {
                if let Some((old, new)) = summary.split_once("..") {
                    updated.insert(name, map! { "old" => old, "new" => new.trim_matches('.') });
                }
                continue;
            }
        };
        lists.entry(list).or_default().push(name);
    }
    let mut refs: Map = lists.into_iter().collect();
    if !updated.is_empty() {
        refs.insert("updated branches", updated);
    }
    refs
}

/// The id of each ref of a remote.
#[salt::function]
pub fn ls_remote(
    /// A directory in the repository that names the remote.
    #[default("/")]
    cwd: String,
    /// A remote's name or URL.
    #[default("origin")]
    remote: String,
    /// A pattern for the refs.
    r#ref: Option<Name>,
    opts: Opts,
    who: Who,
    keys: Keys,
    login: Login,
    _reporting: Reporting,
    /// The environment of a `salt://` key.
    saltenv: Option<String>,
) -> Result<Map> {
    let remote = Remote::new(&remote, keys, login, saltenv)?;
    let mut line = opts.line("ls-remote");
    line.extend([remote.url.clone()].into_iter().chain(r#ref.map(|pattern| pattern.0)));
    remote.list(&Repo::around(&cwd, &who)?, &line)
}

/// The id of each ref at a URL.
#[salt::function]
pub fn remote_refs(
    /// The repository.
    url: String,
    /// Only branches.
    heads: bool,
    /// Only tags.
    tags: bool,
    who: Who,
    keys: Keys,
    login: Login,
    _reporting: Reporting,
    /// The environment of a `salt://` key.
    saltenv: Option<String>,
    /// A pattern for the refs.
    filter: Option<Name>,
) -> Result<Map> {
    let remote = Remote::new(&url, keys, login, saltenv)?;
    let mut line = vec!["ls-remote"];
    line.extend(heads.then_some("--heads").into_iter().chain(tags.then_some("--tags")));
    line.extend([remote.url.as_str()].into_iter().chain(filter.as_ref().map(AsRef::as_ref)));
    remote.list(&Repo::around("/", &who)?, &line)
}

/// Runs `git pull`, and gives its output.
#[salt::function]
pub fn pull(
    /// A directory in the repository.
    cwd: String,
    opts: Opts,
    connecting: Connecting,
) -> Result<String> {
    connecting.run(&cwd, opts.line("pull"), None, None).map(|[output, _]| output)
}

/// Runs `git push`, and gives its output.
#[salt::function]
pub fn push(
    /// A directory in the repository.
    cwd: String,
    /// A remote's name or URL.
    remote: Option<Name>,
    /// What to push.
    r#ref: Option<Name>,
    opts: Opts,
    connecting: Connecting,
) -> Result<String> {
    let refspec = r#ref.map(|refspec| refspec.0);
    connecting.run(&cwd, opts.line("push"), remote, refspec).map(|[output, _]| output)
}

/// Runs `git submodule`, and gives its output.
#[salt::function]
pub fn submodule(
    /// A directory in the repository.
    cwd: String,
    /// What to do, such as `update`.
    command: Name,
    mut opts: Opts,
    connecting: Connecting,
) -> Result<String> {
    opts.opts.0.insert(0, command.0);
    connecting.run(&cwd, opts.line("submodule"), None, None).map(|[output, _]| output)
}
