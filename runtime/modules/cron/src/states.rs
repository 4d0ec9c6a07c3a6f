//! The states: one job, one variable or a whole crontab.

use salt::fs::{self, Attributes, TemporaryDirectory};
use salt::prelude::*;
use salt::{Verdict, job};

use crate::Times;
use crate::crontab::{self, Crontab, Edit};
use crate::schedule::Schedule;
use crate::table::Job;

/// Left out or `False`, it is the command. Null is no identifier.
pub struct Identifier(Option<Option<String>>);

impl FromValue for Identifier {
    fn type_name() -> String {
        String::type_name()
    }

    fn from_value(value: Value) -> Result<Self> {
        (value.as_bool() != Some(false)).then(|| FromValue::from_value(value)).transpose().map(Self)
    }

    fn absent() -> Option<Value> {
        Some(false.into())
    }
}

impl Identifier {
    fn or(self, command: &str) -> Option<String> {
        self.0.unwrap_or(Some(command.into()))
    }
}

/// `kind` starts the comments.
fn converge(
    kind: &str,
    name: &str,
    user: &str,
    edit: impl FnOnce(&mut Crontab) -> Result<Edit>,
) -> Result<Outcome> {
    let mut crontab = Crontab::open(user)?;
    let subject = format!("{kind} {name}");
    let (verb, place) = match edit(&mut crontab)? {
        Edit::Present => return Ok(Outcome::unchanged(format!("{subject} already present"))),
        Edit::Absent if job::is_dry_run() => {
            return Ok(Outcome::unchanged(format!("{subject} is absent")));
        }
        Edit::Absent => return Ok(Outcome::unchanged(format!("{subject} already absent"))),
        Edit::New => ("added", format!(" to {user}'s crontab")),
        Edit::Updated => ("updated", String::new()),
        Edit::Removed => ("removed", format!(" from {user}'s crontab")),
    };
    Change::new(Map::new())
        .would(format!("{subject} is set to be {verb}"))
        .did(format!("{subject} {verb}{place}"))
        .apply_with(|outcome| {
            outcome.changes.insert(user, name);
            crontab
                .save()
                .context(format_args!("{subject} for user {user} failed to commit with error"))
        })
}

/// Keeps a job in a crontab.
#[salt::function]
pub fn present(
    /// The command.
    name: String,
    /// Whose crontab.
    #[default("root")]
    user: String,
    times: Times,
    /// A comment to put above it.
    comment: Option<String>,
    /// Keeps the job in the crontab, but disabled.
    commented: bool,
    /// What the job is known by when its command changes; by default the command.
    identifier: Identifier,
    /// A keyword such as `@daily` or `@reboot`, in place of the five fields.
    special: Option<String>,
) -> Result<Outcome> {
    let name = name.trim();
    let schedule = special.map_or(times.into(), Schedule::Special);
    let job = Job {
        schedule,
        command: name.into(),
        is_disabled: commented,
        comment,
        identifier: identifier.or(name),
    };
    converge("Cron", name, &user, |crontab| crontab.set_job(job))
}

/// Keeps a job out of a crontab.
#[salt::function]
pub fn absent(
    /// The command.
    name: String,
    /// Whose crontab.
    #[default("root")]
    user: String,
    /// What the job is known by; by default the command.
    identifier: Identifier,
    /// Only if this keyword is its time.
    special: Option<String>,
    /// Ignored, so that `present` can become `absent` with the same arguments.
    _kwargs: Extra,
) -> Result<Outcome> {
    let (name, special) = (name.trim(), special.map(Schedule::Special));
    let is_meant = |schedule: &Schedule| special.as_ref().is_none_or(|special| special == schedule);
    converge("Cron", name, &user, |crontab| {
        Ok(crontab.remove_job(name, identifier.or(name).as_deref(), is_meant))
    })
}

/// Keeps a variable in a crontab.
#[salt::function]
pub fn env_present(
    /// The variable.
    name: String,
    /// Its value.
    value: Option<String>,
    /// Whose crontab.
    #[default("root")]
    user: String,
) -> Result<Outcome> {
    converge("Cron env", &name, &user, |crontab| crontab.set_variable(&name, value))
}

/// Keeps a variable out of a crontab.
#[salt::function]
pub fn env_absent(
    /// The variable.
    name: String,
    /// Whose crontab.
    #[default("root")]
    user: String,
) -> Result<Outcome> {
    converge("Cron env", name.trim(), &user, |crontab| Ok(crontab.remove_variable(name.trim())))
}

/// Keeps a whole crontab the same as a file.
#[salt::function]
pub fn file(
    /// The source, as `file.managed` takes it.
    name: String,
    /// The hash of an HTTP source, or the URL of a file of hashes.
    source_hash: Option<String>,
    /// The source's name in that file.
    source_hash_name: Option<String>,
    /// Whose crontab.
    #[default("root")]
    user: String,
    /// A renderer for the source, such as `jinja`.
    template: Option<String>,
    /// Variables for the template.
    context: Map,
    /// Whether to replace a crontab that has anything in it.
    #[default(true)]
    replace: bool,
    /// Variables for the template, which `context` overrides.
    defaults: Map,
    /// `backup` is not supported; others are ignored.
    kwargs: Extra,
) -> Result<Outcome> {
    kwargs.refuse(&["backup"])?;
    let old = crontab::read(&user)?;
    if !replace && !old.is_empty() {
        return Ok(Outcome::unchanged(format!(
            "User {user} already has a crontab. No changes made"
        )));
    }
    let folder = TemporaryDirectory::new_in(&fs::cache_directory()?, Attributes::KEEP)?;
    let copy = fs::join(folder.path(), "crontab");
    fs::write(&copy, &old)?;
    let mut arguments = map! {
        "name" => &copy,
        "source" => name,
        "source_hash" => source_hash,
        "source_hash_name" => source_hash_name,
        "template" => template,
        "context" => context,
        "defaults" => defaults,
    };
    arguments.retain(|_, value| value.is_truthy());
    let managed = job::apply("file.managed", &arguments)?;
    ensure!(managed.verdict != Verdict::Failed, "{}", managed.comment);
    if managed.changes.is_empty() {
        return Ok(Outcome::unchanged(format!("Crontab for user {user} is in the correct state")));
    }
    Change::new(managed.changes)
        .would(format!("Crontab for user {user} is set to be updated"))
        .did(format!("Crontab for user {user} was updated"))
        .apply(|| {
            crontab::install(&user, fs::read(&copy)?)
                .context(format_args!("Unable to update user {user} crontab"))
        })
}
