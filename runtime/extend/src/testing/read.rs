//! Reads `tests.yaml`, and refuses all that a test would not act on.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use saltern_core::permissions::OWN_CACHE;
use saltern_core::{CallError, Reply};
use saltern_sandbox::Device;
use saltern_sandbox::rehearsal::{Canned, CannedOutput, CannedResponse, Script};
use saltern_value::{Map, Value, map};

use crate::kind_named;
use crate::workbench::{Action, Invocation, Setting};

const GIVEN: [&str; 8] =
    ["pillar", "grains", "config", "files", "commands", "calls", "http", "real"];
const EFFECTS: [&str; 2] = ["leaves", "uses"];
const CALL_CHECKS: &[&str] = &["returns", "fails", "retcode"];
/// Each verb with its checks, and its further keys.
const VERBS: [(&str, &[&str], &[&str]); 7] = [
    ("run", CALL_CHECKS, &[]),
    ("apply", &["result", "changes", "comment"], &["predicts", "afterwards", "skip"]),
    ("runner", CALL_CHECKS, &[]),
    ("discover", &["returns", "fails"], &[]),
    ("connect", &["fails"], &["settings", "kind"]),
    ("disconnect", &["fails"], &[]),
    ("operate", CALL_CHECKS, &["dry_run"]),
];

/// A path, and a content or none for no file.
pub type Files = Vec<(String, Option<Vec<u8>>)>;

pub struct Test {
    pub name: String,
    pub action: Action,
    pub setting: Setting,
    pub files: Files,
    pub script: Script,
    /// The script for a state's second run.
    pub afterwards: Script,
    pub checks_dry_run: bool,
    pub checks_second_run: bool,
    pub leaves: Files,
    /// For the expected values.
    pub keys: Map,
}

pub fn read(path: &Path) -> Result<Vec<Test>> {
    let tests = saltern_yaml::load(&saltern_core::text::read(path)?)?;
    let tests = tests.as_list().filter(|tests| !tests.is_empty());
    let numbered = tests.context("it must be a list of one or more tests")?.iter().zip(1..);
    numbered.map(|(keys, number)| test(keys).with_context(|| format!("test {number}"))).collect()
}

fn test(test: &Value) -> Result<Test> {
    let keys = test.as_map().context("it must be a mapping")?;
    let (verb, checks, further) = (VERBS.into_iter().find(|verb| keys.contains_key(verb.0)))
        .with_context(|| format!("it needs one of {}", VERBS.map(|verb| verb.0).join(", ")))?;
    let checks = [checks, &EFFECTS].concat();
    let mut others = keys.clone();
    others.remove(verb);
    only_keys(&others.into(), &[&checks, further, &GIVEN].concat())?;
    ensure!(
        verb.ends_with("connect") || checks.iter().any(|check| keys.contains_key(*check)),
        "it checks nothing; give one of {}",
        checks.join(", ")
    );
    ensure!(
        !(keys.contains_key("fails")
            && (keys.contains_key("returns") || keys.contains_key("retcode"))),
        "a call that `fails` has no `returns` or `retcode`"
    );
    let invocation = || {
        let words = words(&keys[verb]).with_context(|| format!("`{verb}`"))?;
        anyhow::Ok(Invocation::new(&words[0], &words[1..]))
    };
    let action = match verb {
        "run" => Action::Run(invocation()?),
        "apply" => Action::Apply(invocation()?),
        "runner" => Action::Runner(invocation()?),
        "discover" => Action::Discover { settings: mapping(test, verb)? },
        "connect" => Action::Connect {
            device: Device { id: keys[verb].to_string(), settings: mapping(test, "settings")? },
            kind: (keys.get("kind").map(|word| kind_named(&word.to_string())).transpose())
                .context("`kind`")?,
        },
        "disconnect" => Action::Disconnect,
        _ => {
            let dry_run = keys.get("dry_run").map_or(Some(false), Value::as_bool);
            let dry_run = dry_run.context("`dry_run` must be true or false")?;
            Action::Operate { invocation: invocation()?, dry_run }
        }
    };
    let [has_real_commands, has_real_network] = choices(test, "real", ["commands", "network"])?;
    let [skips_dry_run, skips_second_run] = choices(test, "skip", ["dry_run", "second_run"])?;
    let script =
        with_replies(test, Script { has_real_commands, has_real_network, ..Script::default() })?;
    let afterwards = mapping(test, "afterwards")?.into();
    let afterwards = only_keys(&afterwards, &["commands", "calls", "http"])
        .and_then(|()| with_replies(&afterwards, script.clone()))
        .context("`afterwards`")?;
    Ok(Test {
        name: match verb {
            "discover" | "connect" => format!("{verb} {}", keys[verb]),
            "disconnect" => verb.into(),
            _ => keys[verb].to_string(),
        },
        setting: Setting {
            pillar: mapping(test, "pillar")?,
            grains: with_fixed_names(mapping(test, "grains")?),
            config: mapping(test, "config")?,
        },
        files: files(test, "files")?,
        leaves: files(test, "leaves")?,
        checks_dry_run: !skips_dry_run,
        checks_second_run: !skips_second_run,
        keys: keys.clone(),
        action,
        script,
        afterwards,
    })
}

/// The machine would ask DNS for these grains.
fn with_fixed_names(given: Map) -> Map {
    let none = Value::List(Vec::new());
    let mut grains = map! {
        "fqdn" => "test", "host" => "test", "domain" => "", "fqdn_ip4" => ["127.0.0.1"],
        "fqdn_ip6" => none.clone(), "fqdns" => none,
    };
    grains.extend(given);
    grains
}

/// Puts the replies of `given` before those that `script` has.
fn with_replies(given: &Value, mut script: Script) -> Result<Script> {
    script.commands.splice(..0, replies(given, "commands", output)?);
    script.calls.splice(..0, replies(given, "calls", answer)?);
    script.http.splice(..0, replies(given, "http", response)?);
    if let Some(odd) = script.http.iter().find(|request| request.words.len() != 2) {
        bail!("`http`: '{}' must be a method and a URL", odd.label);
    }
    Ok(script)
}

fn replies<T>(given: &Value, key: &str, read: fn(&Value) -> Result<T>) -> Result<Vec<Canned<T>>> {
    let canned = |(line, reply): (&Value, &Value)| {
        let both = words(line).and_then(|words| Ok((words, read(reply)?)));
        let (words, reply) = both.with_context(|| format!("`{key}`: {line:?}"))?;
        Ok(Canned { label: line.to_string(), words, reply })
    };
    mapping(given, key)?.iter().map(canned).collect()
}

fn output(reply: &Value) -> Result<CannedOutput> {
    only_keys(reply, &["status", "stdout", "stderr"])?;
    Ok(CannedOutput {
        status: integer(reply, "status", 0)?,
        stdout: content(&reply["stdout"])?.unwrap_or_default(),
        stderr: content(&reply["stderr"])?.unwrap_or_default(),
    })
}

fn answer(reply: &Value) -> Result<Result<Reply, CallError>> {
    only_keys(reply, CALL_CHECKS)?;
    Ok(match reply.get("fails") {
        Some(message) => Err(CallError::failed(message)),
        None => {
            Ok(Reply { value: reply["returns"].clone(), retcode: integer(reply, "retcode", 0)? })
        }
    })
}

fn response(reply: &Value) -> Result<CannedResponse> {
    only_keys(reply, &["status", "headers", "body"])?;
    let header =
        |(name, value): (&Value, &Value)| (name.to_string().to_lowercase(), value.to_string());
    Ok(CannedResponse {
        status: integer(reply, "status", 200)?,
        headers: mapping(reply, "headers")?.iter().map(header).collect(),
        body: content(&reply["body"])?.unwrap_or_default(),
    })
}

fn files(test: &Value, key: &str) -> Result<Files> {
    let file = |(path, given): (&Value, &Value)| {
        let path = path.to_string();
        ensure!(
            path.starts_with('/') || Path::new(&path).starts_with(OWN_CACHE),
            "`{key}`: '{path}' must start with / or {OWN_CACHE}/"
        );
        let content = content(given).with_context(|| format!("`{key}`: {path}"))?;
        Ok((path, content))
    };
    mapping(test, key)?.iter().map(file).collect()
}

fn content(value: &Value) -> Result<Option<Vec<u8>>> {
    match value {
        Value::Null => Ok(None),
        Value::Str(text) => Ok(Some(text.clone().into())),
        Value::Bytes(bytes) => Ok(Some(bytes.clone())),
        other => bail!("{other:?} is not text\nhint: put it in quotes"),
    }
}

fn integer<T: TryFrom<i64>>(owner: &Value, key: &str, default: T) -> Result<T> {
    let read = |value: &Value| value.as_int()?.try_into().ok();
    (owner.get(key).map_or(Some(default), read))
        .with_context(|| format!("`{key}` must be a small integer"))
}

fn words(line: &Value) -> Result<Vec<String>> {
    let line = line.as_str().context("it must be a command line\nhint: put it in quotes")?;
    let words = shlex::split(line).filter(|words| !words.is_empty());
    words.context("its command line is empty or has unbalanced quotes")
}

fn mapping(owner: &Value, key: &str) -> Result<Map> {
    let found = owner.get(key).map_or(Some(Map::new()), |value| value.as_map().cloned());
    found.with_context(|| format!("`{key}` must be a mapping"))
}

/// Which of `known` the list at `key` has.
fn choices<const N: usize>(test: &Value, key: &str, known: [&str; N]) -> Result<[bool; N]> {
    let chosen = test.get(key).map_or(&[][..], Value::one_or_many);
    only(chosen.iter(), &known).with_context(|| format!("`{key}`"))?;
    Ok(known.map(|word| chosen.iter().any(|choice| choice == word)))
}

fn only_keys(owner: &Value, known: &[&str]) -> Result<()> {
    let mapping = owner.as_map();
    only(
        mapping.with_context(|| format!("it must be a mapping of {}", known.join(", ")))?.keys(),
        known,
    )
}

fn only<'a>(mut words: impl Iterator<Item = &'a Value>, known: &[&str]) -> Result<()> {
    match words.find(|word| !known.iter().any(|known| *word == *known)) {
        Some(unknown) => bail!("{unknown:?} is not one of {}", known.join(", ")),
        None => Ok(()),
    }
}
