//! States that touch nothing, for trying out requisites and for stopping a run on purpose.

use salt::prelude::*;
use salt::{Verdict, job};

use crate::random_up_to;

#[derive(Arguments)]
pub struct Remark {
    /// Any text.
    _name: Value,
    /// The comment to give.
    comment: Option<Value>,
    /// Ignored.
    _kwargs: Extra,
}

impl Remark {
    fn or(self, default: &str) -> String {
        self.comment.map_or(default.into(), |comment| comment.to_string())
    }
}

fn pretended_changes() -> Map {
    map! { "testing" => map! { "old" => "Unchanged", "new" => "Something pretended to change" } }
}

fn verdict(succeeds: bool) -> Verdict {
    if succeeds { Verdict::Succeeded } else { Verdict::Failed }
}

/// Does nothing, and succeeds.
#[salt::function]
pub fn nop(
    /// Any text.
    _name: Value,
    /// Ignored.
    _kwargs: Extra,
) -> Outcome {
    Outcome::unchanged("Success!")
}

/// Succeeds, with no changes.
#[salt::function]
pub fn succeed_without_changes(remark: Remark) -> Outcome {
    Outcome::unchanged(remark.or("Success!"))
}

/// Fails, with no changes, in a dry run too.
#[salt::function]
pub fn fail_without_changes(remark: Remark) -> Outcome {
    match job::is_dry_run() {
        true => Outcome::failed("If we weren't testing, this would be a failure!"),
        false => Outcome::failed(remark.or("Failure!")),
    }
}

/// Succeeds, with made-up changes.
#[salt::function]
pub fn succeed_with_changes(remark: Remark) -> Result<Outcome> {
    Change::new(pretended_changes())
        .would("If we weren't testing, this would be successful with changes")
        .did(remark.or("Success!"))
        .apply(|| Ok(()))
}

/// Fails, with made-up changes.
#[salt::function]
pub fn fail_with_changes(remark: Remark) -> Result<Outcome> {
    Change::new(pretended_changes())
        .would("If we weren't testing, this would be failed with changes")
        .did(remark.or("Failure!"))
        .apply_with(|outcome| {
            outcome.verdict = Verdict::Failed;
            Ok(())
        })
}

salt::choice! {
    pub enum Chance { Always = "True", Never = "False", Random = "Random" }
}

impl Chance {
    fn draw(self) -> bool {
        self == Self::Always || self == Self::Random && random_up_to(1) == 1
    }
}

/// Ends as its arguments say.
#[salt::function]
pub fn configurable_test_state(
    /// Any text.
    _name: Value,
    /// Whether it has changes.
    #[default(true)]
    changes: Chance,
    /// Whether it succeeds.
    #[default(true)]
    result: Chance,
    /// The comment to give.
    #[default("")]
    comment: Value,
    /// Warnings to give.
    warnings: Option<Vec<String>>,
    /// Lets `result: False` fail a dry run too.
    allow_test_mode_failure: bool,
) -> Outcome {
    let mut outcome = Outcome::new(verdict(result.draw()), &comment);
    if changes.draw() {
        outcome.changes = pretended_changes();
    }
    outcome.extra = warnings.into_iter().map(|warnings| ("warnings", warnings)).collect();
    if job::is_dry_run() {
        outcome.verdict = match (result, changes) {
            (Chance::Never, _) if allow_test_mode_failure => Verdict::Failed,
            (_, Chance::Never) => Verdict::Succeeded,
            _ => Verdict::Pending,
        };
        if !comment.is_truthy() {
            outcome.comment = "This is a test".into();
        }
    }
    outcome
}

/// Succeeds, with a text as its comment.
#[salt::function]
pub fn show_notification(
    /// Any text.
    _name: Value,
    /// What to show. A list is shown an item a line.
    text: Option<Value>,
    /// Ignored.
    _kwargs: Extra,
) -> Result<Outcome> {
    let text = text.filter(Value::is_truthy).context("Missing required argument text.")?;
    Ok(Outcome::unchanged(
        Vec::from_iter(text.one_or_many().iter().map(Value::to_string)).join("\n"),
    ))
}

/// Fails unless pillar keys are set, each to a value of the right type.
#[salt::function]
pub fn check_pillar(
    /// Any text.
    _name: Value,
    /// Keys that may hold anything but null.
    present: Vec<String>,
    /// Keys that must hold true or false.
    boolean: Vec<String>,
    /// Keys that must hold an integer.
    integer: Vec<String>,
    /// Keys that must hold text.
    string: Vec<String>,
    /// Keys that must hold a list.
    listing: Vec<String>,
    /// Keys that must hold a mapping.
    dictionary: Vec<String>,
    /// Lists the keys that passed too.
    verbose: bool,
) -> Result<Outcome> {
    let checks = [
        (present, None, "None"),
        (boolean, Some("bool"), "<class 'bool'>"),
        (integer, Some("int"), "<class 'int'>"),
        (string, Some("str"), "(<class 'str'>,)"),
        (listing, Some("list"), "<class 'list'>"),
        (dictionary, Some("dict"), "<class 'dict'>"),
    ];
    ensure!(checks.iter().any(|(keys, ..)| !keys.is_empty()), "no pillar key is named to check");
    let (mut failures, mut passes) = (String::new(), String::new());
    for (keys, wanted, shown) in checks {
        for key in keys {
            match (job::pillar::<Value>(&key)?.python_type(), wanted) {
                ("NoneType", _) => failures += &format!("Pillar key \"{key}\" is missing.\n"),
                // Python counts a boolean as an integer.
                (found, Some(wanted)) if found != wanted && (found, wanted) != ("bool", "int") => {
                    failures += &format!("Pillar key \"{key}\" is not {shown}.\n");
                }
                _ => passes += &format!("- {key} ({shown})\n"),
            }
        }
    }
    let mut outcome = Outcome::new(verdict(failures.is_empty()), failures);
    if verbose && !passes.is_empty() {
        outcome.comment += &format!("Those keys passed the check:\n{passes}");
    }
    Ok(outcome)
}

/// Lists the watched states that changed.
#[salt::function]
pub fn mod_watch(
    /// Any text.
    _name: Value,
    /// Whether it succeeds.
    #[default(true)]
    result: Chance,
    /// The comment to give.
    #[default("Watch statement fired.")]
    comment: Value,
    /// The changes to give in place of that list.
    changes: Option<Value>,
    /// The state's requisites, and whether each changed.
    __reqs__: Map,
    /// Ignored.
    _kwargs: Extra,
) -> Outcome {
    let changed =
        __reqs__["watch"].one_or_many().iter().filter(|state| state["changed"].is_truthy());
    let names = changed.map(|state| format!("{}: {}", state["state"], state["__id__"]));
    Outcome::new(verdict(result.draw()), comment).with_changes(match changes {
        Some(Value::Map(changes)) => changes,
        Some(Value::Bool(false)) => Map::new(),
        _ => map! { "Requisites with changes" => Value::from_iter(names) },
    })
}
