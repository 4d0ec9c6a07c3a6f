//! Runs a module's `tests.yaml` on the real engine, under a temporary `root_dir`.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use saltern_core::config::{Config, Role};
use saltern_core::manifest::Builtin;
use saltern_core::{Arguments, CallError, ModuleKind, Reply};
use saltern_engine::{Engine, JobSpec, Surroundings};
use saltern_master::runners::{self, Request};
use saltern_value::{Map, Value, map};

use crate::{Built, carried};

const FILE_NAME: &str = "tests.yaml";
const SETTINGS: [&str; 3] = ["pillar", "grains", "config"];
const CALL_CHECKS: [&str; 3] = ["returns", "fails", "retcode"];
const STATE_CHECKS: [&str; 3] = ["result", "changes", "comment"];
const VERBS: [(&str, ModuleKind, [&str; 3]); 3] = [
    ("apply", ModuleKind::State, STATE_CHECKS),
    ("run", ModuleKind::Execution, CALL_CHECKS),
    ("runner", ModuleKind::Runner, CALL_CHECKS),
];

pub struct Verdict<'a> {
    /// The test's command line.
    pub name: &'a str,
    /// How it differed from what was expected.
    pub failure: Option<String>,
}

struct Test {
    line: String,
    words: Vec<String>,
    kind: ModuleKind,
    keys: Map,
}

/// Runs the tests in order, each as a job of its own, and reports each as it ends.
pub fn test(
    folder: &Path,
    built: &Built,
    builtins: &'static [Builtin],
    report: &mut dyn FnMut(Verdict<'_>),
) -> Result<()> {
    let path = folder.join(FILE_NAME);
    let tests = read_tests(&path).with_context(|| path.display().to_string())?;
    let root = tempfile::tempdir()?;
    let name = &built.inspection.manifest.name;
    for kind in &built.inspection.kinds {
        carried::write(
            &root.path().join("srv/salt").join(kind.folder()).join(format!("{name}.wasm")),
            fs::read(&built.path)?,
        )?;
    }
    carried::write(&root.path().join("srv/pillar/top.sls"), "base: {'*': [test]}")?;
    for test in &tests {
        let answer = run(test, root.path(), name, builtins)?;
        let failure = if test.kind == ModuleKind::State {
            check_state(&test.keys, answer)
        } else {
            check_call(&test.keys, answer)
        };
        report(Verdict {
            name: &test.line,
            failure: failure.err().map(|failure| failure.to_string()),
        });
    }
    Ok(())
}

fn read_tests(path: &Path) -> Result<Vec<Test>> {
    let tests = saltern_yaml::load(&fs::read_to_string(path)?)?;
    let tests = tests
        .as_list()
        .filter(|tests| !tests.is_empty())
        .context("it must be a list of one or more tests")?;
    tests
        .iter()
        .zip(1..)
        .map(|(test, number)| read_test(test).with_context(|| format!("test {number}")))
        .collect()
}

fn read_test(test: &Value) -> Result<Test> {
    let keys = test.as_map().context("it must be a mapping")?;
    let found = VERBS.into_iter().find_map(|verb| Some((verb, keys[verb.0].as_str()?)));
    let ((verb, kind, checks), line) =
        found.context("it needs `run`, `apply` or `runner`, with a command line")?;
    if let Some(unknown) = keys
        .keys()
        .find(|key| ![&[verb][..], &SETTINGS, &checks].concat().iter().any(|known| *key == known))
    {
        bail!("{unknown:?} is not one of {}", [checks, SETTINGS].concat().join(", "));
    }
    ensure!(
        checks.iter().any(|check| keys.contains_key(*check)),
        "it checks nothing; give one of {}",
        checks.join(", ")
    );
    ensure!(
        SETTINGS.iter().all(|key| keys.get(*key).is_none_or(|value| value.as_map().is_some())),
        "{} must be mappings",
        SETTINGS.join(", ")
    );
    let words = shlex::split(line)
        .filter(|words| !words.is_empty())
        .context("its command line is empty or has unbalanced quotes")?;
    Ok(Test { line: line.into(), words, kind, keys: keys.clone() })
}

fn run(
    test: &Test,
    root: &Path,
    module: &str,
    builtins: &'static [Builtin],
) -> Result<Result<Reply, CallError>> {
    let setting = |key| test.keys[key].as_map().cloned().unwrap_or_default();
    let pillar = saltern_yaml::dump(&setting("pillar").into(), Default::default());
    carried::write(&root.join("srv/pillar/test.sls"), format!("#!yaml\n{pillar}"))?;
    let mut settings = map! {
        "root_dir" => root.to_string_lossy(), "id" => "test", "file_client" => "local",
        "grains" => setting("grains"), "module_overrides" => [module],
    };
    settings.extend(setting("config"));
    let (role, extension) = match test.kind {
        ModuleKind::Runner => (Role::Master, Some(runners::extension())),
        _ => (Role::Minion, None),
    };
    let engine = Engine::new(
        Config::load(role, Some(root), settings)?,
        Surroundings { builtins, extension, ..Surroundings::default() },
    )?;
    let (function, words) = match test.kind {
        ModuleKind::State => ("state.single", &test.words[..]),
        _ => (test.words[0].as_str(), &test.words[1..]),
    };
    let (positional, keywords) = saltern_yaml::parse_arguments(words);
    let arguments = Arguments { positional, keywords };
    Ok(match test.kind {
        ModuleKind::Runner => {
            runners::run(&engine, Request { function: function.into(), arguments, jid: None })
        }
        _ => engine.job(JobSpec::default())?.run(function, arguments).map(|answer| answer.reply),
    })
}

fn check_call(expected: &Map, answer: Result<Reply, CallError>) -> Result<()> {
    match (answer, expected.get("fails")) {
        (Err(error), Some(part)) => contains("error", &error.message, part),
        (Err(error), None) => Err(anyhow!("it failed: {error}")),
        (Ok(reply), Some(_)) => Err(anyhow!("it should fail, and returned {:?}", reply.value)),
        (Ok(reply), None) => {
            equals("value", &reply.value, expected.get("returns"))?;
            equals(
                "return code",
                &reply.retcode.into(),
                Some(expected.get("retcode").unwrap_or(&0.into())),
            )
        }
    }
}

fn check_state(expected: &Map, answer: Result<Reply, CallError>) -> Result<()> {
    let results = answer.map_err(|error| anyhow!("it failed: {error}"))?.value;
    let state = results
        .as_map()
        .and_then(|results| results.values().next())
        .with_context(|| format!("it failed: {results}"))?;
    equals("result", &state["result"], expected.get("result"))
        .and_then(|()| equals("changes", &state["changes"], expected.get("changes")))
        .map_err(|failure| anyhow!("{failure}\nits comment: {}", state["comment"]))?;
    expected
        .get("comment")
        .map_or(Ok(()), |part| contains("comment", &state["comment"].to_string(), part))
}

fn equals(what: &str, actual: &Value, expected: Option<&Value>) -> Result<()> {
    match expected {
        Some(expected) if expected != actual => {
            bail!("expected the {what} {expected:?}, and got {actual:?}")
        }
        _ => Ok(()),
    }
}

fn contains(what: &str, actual: &str, part: &Value) -> Result<()> {
    ensure!(
        actual.contains(&part.to_string()),
        "expected {part:?} in the {what}, and got: {actual}"
    );
    Ok(())
}
