//! Runs a module's `tests.yaml` on the real engine and sandbox, in a rehearsal.

mod check;
mod read;

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use saltern_core::permissions::OWN_CACHE;
use saltern_sandbox::rehearsal::{Rehearsal, Script};
use saltern_value::Value;

use self::read::Test;
use crate::workbench::{Action, Answer, Workbench};

const FILE_NAME: &str = "tests.yaml";
/// All that the first test finds under `/`.
const FOLDERS: [&str; 11] = [
    "etc",
    "home",
    "opt",
    "root",
    "run",
    "srv",
    "tmp",
    "usr/local/bin",
    "var/lib",
    "var/log",
    "var/tmp",
];

pub struct Verdict<'a> {
    /// The test's command line.
    pub name: &'a str,
    /// How it differed from what was expected.
    pub failure: Option<String>,
}

pub struct Tests(Vec<Test>);

impl Tests {
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE_NAME);
        read::read(&path).map(Self).with_context(|| path.display().to_string())
    }

    /// Runs them in order, and reports each as it ends. From then on, no module that this process
    /// calls reaches the machine.
    pub fn run(&self, bench: &mut Workbench, report: &mut dyn FnMut(Verdict<'_>)) -> Result<()> {
        let root = bench.root().join("machine");
        FOLDERS.iter().try_for_each(|folder| fs::create_dir_all(root.join(folder)))?;
        let rehearsal = Rehearsal::begin(&root)?;
        for test in &self.0 {
            let mut trial = Trial { test, bench, rehearsal, refusals: Vec::new() };
            let failure = trial.run().err().map(|failure| trial.explain(format!("{failure:#}")));
            report(Verdict { name: &test.name, failure });
        }
        Ok(())
    }
}

/// One test as it runs.
struct Trial<'a> {
    test: &'a Test,
    bench: &'a mut Workbench,
    rehearsal: &'static Rehearsal,
    refusals: Vec<String>,
}

impl Trial<'_> {
    fn run(&mut self) -> Result<()> {
        let test = self.test;
        for (path, content) in &test.files {
            self.lay(path, content.as_deref()).with_context(|| format!("cannot set up {path}"))?;
        }
        let Action::Apply(invocation) = &test.action else {
            let (answer, used) = self.perform(test.action.clone(), &test.script)?;
            return check::call(&test.keys, answer).and_then(|()| self.check_effects(used));
        };
        let asked = invocation.arguments.keywords.get("test").or(test.setting.config.get("test"));
        let is_real = !asked.is_some_and(Value::is_truthy);
        let mut dry = invocation.clone();
        dry.arguments.keywords.insert("test", true);
        let dry =
            (is_real && test.checks_dry_run).then(|| self.apply(Action::Apply(dry), &test.script));
        let dry = dry.transpose()?;
        let (state, used) = self.apply(test.action.clone(), &test.script)?;
        let has_succeeded = is_real && state["result"].is_truthy();
        // First, since a dry run that has made the change spoils every other check.
        if has_succeeded && let Some((dry, _)) = &dry {
            check::prediction(&test.keys, dry, &state)?;
        }
        check::state(&test.keys, &state)?;
        self.check_effects(used)?;
        if has_succeeded && test.checks_second_run {
            check::second_run(&self.apply(test.action.clone(), &test.afterwards)?.0)?;
        }
        Ok(())
    }

    /// Also gives the replies that were used.
    fn perform(&mut self, action: Action, script: &Script) -> Result<(Answer, Vec<String>)> {
        self.rehearsal.play(script.clone());
        let answer = self.bench.perform(action, &self.test.setting);
        let record = self.rehearsal.play(Script::default());
        self.refusals.extend(record.refusals);
        Ok((answer?, record.used))
    }

    fn apply(&mut self, action: Action, script: &Script) -> Result<(Value, Vec<String>)> {
        let (answer, used) = self.perform(action, script)?;
        Ok((answer.map_err(|error| anyhow!("it failed: {error}"))?.value, used))
    }

    fn check_effects(&self, used: Vec<String>) -> Result<()> {
        let expected = self.test.keys.get("uses").map(|uses| uses.one_or_many().to_vec().into());
        check::equals("replies used", &Value::from_iter(used), expected.as_ref())?;
        let value = |content: Option<Vec<u8>>| match content.map(String::from_utf8) {
            None => Value::Null,
            Some(Ok(text)) => text.into(),
            Some(Err(binary)) => Value::Bytes(binary.into_bytes()),
        };
        self.test.leaves.iter().try_for_each(|(path, expected)| {
            let found = match self.file(path, true).and_then(fs::read) {
                Err(error) if error.kind() == ErrorKind::NotFound => None,
                Err(error) if error.kind() == ErrorKind::IsADirectory && path.ends_with('/') => {
                    Some(Vec::new())
                }
                other => Some(other.with_context(|| format!("cannot read {path}"))?),
            };
            check::equals(
                &format!("file {path} to be"),
                &value(found),
                Some(&value(expected.clone())),
            )
        })
    }

    /// A path that ends in `/` is a folder.
    fn lay(&self, path: &str, content: Option<&[u8]>) -> io::Result<()> {
        let file = self.file(path, content.is_some())?;
        match (content, file.symlink_metadata()) {
            (Some(_), _) if path.ends_with('/') => fs::create_dir_all(file),
            (Some(content), _) => {
                file.parent().map_or(Ok(()), fs::create_dir_all)?;
                fs::write(file, content)
            }
            (None, Ok(found)) if found.is_dir() => fs::remove_dir_all(file),
            (None, Ok(_)) => fs::remove_file(file),
            (None, Err(_)) => Ok(()),
        }
    }

    fn file(&self, path: &str, follow: bool) -> io::Result<PathBuf> {
        let in_cache = Path::new(path).strip_prefix(OWN_CACHE);
        let path = in_cache.map_or_else(|_| path.into(), |rest| self.bench.own_cache().join(rest));
        self.rehearsal.file(&path, follow)
    }

    /// Adds the refusals that the module kept to itself, since they say what line to add.
    fn explain(&self, mut failure: String) -> String {
        for refusal in &self.refusals {
            if !refusal.lines().all(|line| failure.contains(line)) {
                failure += &format!("\n{refusal}");
            }
        }
        failure
    }
}
