//! Manages users' crontabs, in the format that Salt keeps them in.

mod crontab;
mod schedule;
mod states;
mod table;

use salt::prelude::*;

use crontab::{Crontab, Edit};
use schedule::Schedule;
use table::Job;

salt::execution_module!(
    raw_cron,
    list_tab,
    list_tab as "ls",
    get_entry,
    set_job,
    set_special,
    rm_job,
    rm_job as "rm",
    rm_special,
    set_env,
    rm_env,
);
salt::state_module!(
    states::present,
    states::absent,
    states::env_present,
    states::env_absent,
    states::file
);

/// A user's crontab as text.
#[salt::function]
fn raw_cron(
    /// Whose crontab.
    user: String,
) -> Result<String> {
    Ok(String::from_utf8_lossy(&crontab::read(&user)?).into())
}

/// A user's crontab: the unmanaged lines in `pre`, then `crons`, `special` and `env`.
#[salt::function]
fn list_tab(
    /// Whose crontab.
    user: String,
) -> Result<Map> {
    Ok(Crontab::open(&user)?.table.to_map())
}

/// One managed job, or `False`.
#[salt::function]
fn get_entry(
    /// Whose crontab.
    user: String,
    /// The job's identifier.
    identifier: Option<String>,
    /// The job's command, if no identifier is given.
    cmd: Option<String>,
) -> Result<Value> {
    let is_meant = |job: &&Job| match &identifier {
        Some(_) => job.identifier == identifier,
        None => Some(&job.command) == cmd.as_ref(),
    };
    Ok(Crontab::open(&user)?
        .table
        .jobs
        .iter()
        .find(is_meant)
        .map_or(false.into(), |job| job.to_map().into()))
}

#[derive(Arguments)]
struct Times {
    /// The minute. Each field may be `random`, or `LOW:HIGH` for a random value in that range.
    #[default("*")]
    minute: String,
    /// The hour.
    #[default("*")]
    hour: String,
    /// The day of the month.
    #[default("*")]
    daymonth: String,
    /// The month.
    #[default("*")]
    month: String,
    /// The day of the week.
    #[default("*")]
    dayweek: String,
}

impl From<Times> for Schedule {
    fn from(Times { minute, hour, daymonth, month, dayweek }: Times) -> Self {
        Self::Fields(
            [minute, hour, daymonth, month, dayweek].map(|field| field.trim().to_lowercase()),
        )
    }
}

#[derive(Arguments)]
struct Details {
    /// The command.
    cmd: String,
    /// Keeps the job in the crontab, but disabled.
    commented: bool,
    /// A comment to put above it.
    comment: Option<String>,
    /// What the job is known by when its command changes.
    identifier: Option<String>,
}

impl Details {
    fn set(self, user: &str, schedule: Schedule) -> Result<&'static str> {
        let Self { cmd: command, commented: is_disabled, comment, identifier } = self;
        edit(user, |crontab| {
            crontab.set_job(Job { schedule, command, is_disabled, comment, identifier })
        })
    }
}

fn edit(user: &str, edit: impl FnOnce(&mut Crontab) -> Result<Edit>) -> Result<&'static str> {
    let mut crontab = Crontab::open(user)?;
    let edit = edit(&mut crontab)?;
    if edit.is_change() {
        crontab.save()?;
    }
    Ok(edit.word())
}

/// Adds or updates a job, and answers `new`, `updated` or `present`.
#[salt::function]
fn set_job(
    /// Whose crontab.
    user: String,
    times: Times,
    details: Details,
) -> Result<&'static str> {
    details.set(&user, times.into())
}

/// Adds or updates a job with a keyword for its time, and answers `new`, `updated` or `present`.
#[salt::function]
fn set_special(
    /// Whose crontab.
    user: String,
    /// A keyword such as `@daily` or `@reboot`.
    special: String,
    details: Details,
) -> Result<&'static str> {
    details.set(&user, Schedule::Special(special))
}

/// Removes a job, and answers `removed` or `absent`.
#[salt::function]
fn rm_job(
    /// Whose crontab.
    user: String,
    /// The command.
    cmd: String,
    /// Only if this is its minute.
    minute: Option<String>,
    /// Only if this is its hour.
    hour: Option<String>,
    /// Only if this is its day of the month.
    daymonth: Option<String>,
    /// Only if this is its month.
    month: Option<String>,
    /// Only if this is its day of the week.
    dayweek: Option<String>,
    /// The job's identifier, if it has one.
    identifier: Option<String>,
) -> Result<&'static str> {
    let wanted = [minute, hour, daymonth, month, dayweek];
    edit(&user, |crontab| {
        Ok(crontab.remove_job(&cmd, identifier.as_deref(), |schedule| schedule.has_fields(&wanted)))
    })
}

/// Removes a job with a keyword for its time, and answers `removed` or `absent`.
#[salt::function]
fn rm_special(
    /// Whose crontab.
    user: String,
    /// The command.
    cmd: String,
    /// Only if this is its keyword.
    special: Option<String>,
    /// The job's identifier, if it has one.
    identifier: Option<String>,
) -> Result<&'static str> {
    let is_meant = |schedule: &Schedule| matches!(schedule, Schedule::Special(found) if special.as_ref().is_none_or(|wanted| wanted == found));
    edit(&user, |crontab| Ok(crontab.remove_job(&cmd, identifier.as_deref(), is_meant)))
}

/// Sets a variable in a crontab, and answers `new`, `updated` or `present`.
#[salt::function]
fn set_env(
    /// Whose crontab.
    user: String,
    /// The variable.
    name: String,
    /// Its value.
    value: Option<String>,
) -> Result<&'static str> {
    edit(&user, |crontab| crontab.set_variable(&name, value))
}

/// Removes a variable from a crontab, and answers `removed` or `absent`.
#[salt::function]
fn rm_env(
    /// Whose crontab.
    user: String,
    /// The variable.
    name: String,
) -> Result<&'static str> {
    edit(&user, |crontab| Ok(crontab.remove_variable(&name)))
}
