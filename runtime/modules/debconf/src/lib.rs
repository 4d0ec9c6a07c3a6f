//! Answers to the questions that Debian's packages ask when they are installed.

use std::collections::BTreeMap;

use salt::job;
use salt::prelude::*;
use salt::process::{self, Command};

salt::execution_module!(get_selections, show, set, set_file, set_template);
salt::state_module!(answers_set as "set", file_set as "set_file");

/// The question, its type and the answer, by package.
type Selections = BTreeMap<String, Vec<[String; 3]>>;

fn can_read() -> bool {
    process::which("debconf-get-selections").is_some()
}

/// Every package's questions, each as its name, type and answer.
#[salt::function]
fn get_selections(
    /// Whether to give those without an answer too.
    #[default(true)]
    fetchempty: bool,
) -> Result<Selections> {
    ensure!(can_read(), "debconf's answers cannot be read\nhint: install debconf-utils");
    let mut selections = Selections::new();
    for line in Command::new(["debconf-get-selections"]).run()?.lines() {
        if let [package, question, kind, answer] = line.splitn(4, '\t').collect::<Vec<_>>()[..]
            && !package.starts_with('#')
            && (fetchempty || !answer.is_empty())
        {
            selections
                .entry(package.into())
                .or_default()
                .push([question, kind, answer].map(Into::into));
        }
    }
    Ok(selections)
}

/// One package's questions, each as its name, type and answer.
#[salt::function]
fn show(
    /// The package.
    name: String,
) -> Result<Option<Vec<[String; 3]>>> {
    Ok(get_selections(true)?.remove(&name))
}

fn line(package: &str, question: &str, kind: &str, answer: &str) -> Result<String> {
    for word in [package, question, kind] {
        let is_word =
            !word.is_empty() && !word.starts_with('#') && !word.contains(char::is_whitespace);
        ensure!(is_word, "{word:?} must be one word");
    }
    ensure!(!answer.contains(['\n', '\r']), "the answer to {question} must be one line");
    Ok(format!("{package} {question} {kind} {answer}"))
}

fn load(command: Command) -> Result<bool> {
    let output = command.output()?;
    // It skips a line that it cannot use with no more than a warning. That may quote a password.
    let said = output.stderr_text();
    let is_skipped =
        said.lines().any(|line| line.contains("skipping line") || line.contains("parse error"));
    ensure!(!is_skipped, "debconf skipped an answer that is malformed or of an unknown type");
    ensure!(output.succeeded(), "{}", output.complaint());
    Ok(true)
}

/// Answers one question.
#[salt::function]
fn set(
    /// The package that asks.
    package: String,
    /// The question, such as `tzdata/Areas`.
    question: String,
    /// Its type, such as `string`, `boolean`, `select` or `password`.
    r#type: String,
    /// The answer.
    value: Value,
    /// Further words of the answer.
    extra: Rest<String>,
) -> Result<bool> {
    let answer = [vec![answer_text(&r#type, value)?], extra.0].concat().join(" ");
    load(
        Command::new(["debconf-set-selections"])
            .input(line(&package, &question, &r#type, &answer)?),
    )
}

fn answer_text(kind: &str, value: Value) -> Result<String> {
    match kind {
        "boolean" => Ok(bool::from_value(value)?.to_string()),
        _ => Ok(Vec::<String>::from_value(value)?.join(", ")),
    }
}

fn load_fetched(function: &str, positional: Vec<Value>, mut keywords: Map) -> Result<bool> {
    keywords.retain(|_, value| !value.is_null());
    match job::call_with(function, positional, &keywords)?.value.as_str() {
        None | Some("") => Ok(false),
        Some(path) => load(Command::new(["debconf-set-selections", path])),
    }
}

/// Answers questions from a file in the format of `debconf-set-selections`. False if there is no such file.
#[salt::function]
fn set_file(
    /// The file's path or URL.
    path: String,
    /// The environment of a `salt://` file.
    saltenv: Option<String>,
    _ignored: Extra,
) -> Result<bool> {
    load_fetched("cp.cache_file", vec![path.into()], map! { "saltenv" => saltenv })
}

/// As `set_file`, for a template.
#[salt::function]
fn set_template(
    /// The template's path or URL.
    path: String,
    /// The renderer, such as `jinja`.
    template: String,
    /// The template's variables.
    context: Map,
    /// Variables that `context` overrides.
    defaults: Map,
    /// The environment of a `salt://` file.
    saltenv: Option<String>,
    _ignored: Extra,
) -> Result<bool> {
    let context: Map = defaults.into_iter().chain(context).collect();
    let keywords = map! { "template" => template, "saltenv" => saltenv, "context" => context };
    load_fetched("cp.get_template", vec![path.into(), "".into()], keywords)
}

/// Keeps a package's questions answered.
#[salt::function]
fn answers_set(
    /// The package that asks.
    name: String,
    /// For each question, a mapping with its `type` and its `value`.
    data: Map,
    _ignored: Extra,
) -> Result<Outcome> {
    // An earlier state may be about to install the program that reads them.
    let current = if job::is_dry_run() && !can_read() { None } else { show(name.clone())? };
    let (mut changes, mut lines, mut kept) = (Map::new(), Vec::new(), String::new());
    for (question, answer) in &data {
        let kind = answer["type"].as_str().context(format_args!("{question} needs a 'type'"))?;
        let value = answer.get("value").context(format_args!("{question} needs a 'value'"))?;
        let text =
            answer_text(kind, value.clone()).context(format_args!("the value of {question}"))?;
        let wanted = [question.to_string(), kind.into(), text.clone()];
        if current.as_ref().is_some_and(|current| current.contains(&wanted)) {
            kept += &format!("{question} ");
            continue;
        }
        lines.push(line(&name, &wanted[0], kind, &text)?);
        let shown = if kind == "password" { "(password hidden)" } else { &text };
        changes.insert(
            question,
            if job::is_dry_run() { format!("New value: {shown}") } else { shown.into() },
        );
    }
    if changes.is_empty() {
        return Ok(Outcome::unchanged("All specified answers are already set"));
    }
    let comment = if kept.is_empty() { kept } else { format!("Unchanged answers: {kept}") };
    // One at a time, since a backslash at the end of a line would join it to the next.
    let load_line = |line| load(Command::new(["debconf-set-selections"]).input(line)).map(drop);
    Change::new(changes)
        .would(&comment)
        .did(&comment)
        .apply(|| lines.into_iter().try_for_each(load_line))
}

/// Answers questions from a file in the format of `debconf-set-selections`, on every run.
#[salt::function]
fn file_set(
    /// Not used.
    _name: Value,
    /// The file's path or URL.
    source: String,
    /// The renderer, such as `jinja`, if the file is a template.
    template: Option<String>,
    /// The template's variables.
    context: Map,
    /// Variables that `context` overrides.
    defaults: Map,
    /// The environment of a `salt://` file.
    saltenv: Option<String>,
    ignored: Extra,
) -> Result<Outcome> {
    Change::new(Map::new())
        .would("Debconf selections would have been set.")
        .did("Debconf selections were set.")
        .apply(|| {
            let is_set = match template {
                Some(template) => {
                    set_template(source, template, context, defaults, saltenv, ignored)?
                }
                None => set_file(source, saltenv, ignored)?,
            };
            ensure!(is_set, "Unable to set debconf selections from file.");
            Ok(())
        })
}
