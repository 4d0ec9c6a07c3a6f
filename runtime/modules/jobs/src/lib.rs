//! Looks up the jobs that the master has recorded.

mod search;

use std::collections::BTreeMap;

use salt::job;
use salt::prelude::*;

use self::search::{MONTHS, Search};

salt::runner_module!(
    list_jobs,
    list_jobs_filter,
    lookup_jid,
    list_job,
    print_job,
    active,
    exit_success,
    last_run,
);

/// Salt's name for another place that keeps jobs. There is none here.
struct Source;

impl FromValue for Source {
    fn type_name() -> String {
        "text".into()
    }

    fn from_value(value: Value) -> Result<Self> {
        ensure!(!value.is_truthy() || value == "local_cache", "can only be local_cache");
        Ok(Self)
    }
}

/// The jobs that match all that is given, by jid.
#[salt::function]
fn list_jobs(
    /// Only `local_cache`.
    _ext_source: Option<Source>,
    /// The outputter to print with.
    outputter: Option<String>,
    search: Search,
    /// Whether to report each step.
    display_progress: bool,
) -> Result<Value> {
    report(display_progress, "Querying returner local_cache for jobs.")?;
    let loads = job::call("master.jobs", [()])?;
    let found = search.select(loads.one_or_many())?;
    Ok(shown_as(outputter, Map::from_iter(found.map(|load| (&load["jid"], summary(load))))))
}

/// The newest jobs, oldest first.
#[salt::function]
fn list_jobs_filter(
    /// How many.
    count: usize,
    /// Whether to leave out `saltutil.find_job`.
    #[default(true)]
    filter_find_job: bool,
    /// Only `local_cache`.
    _ext_source: Option<Source>,
    /// The outputter to print with.
    outputter: Option<String>,
    /// Whether to report each step.
    display_progress: bool,
) -> Result<Value> {
    report(display_progress, "Querying returner local_cache for jobs.")?;
    let without = filter_find_job.then_some("saltutil.find_job");
    let newest = job::call("master.jobs", [Value::from(count), without.into()])?;
    let with_jid = |load: &Value| {
        let mut summary = summary(load);
        summary.insert("JID", &load["jid"]);
        summary
    };
    Ok(shown_as(outputter, Value::from_iter(newest.one_or_many().iter().map(with_jid))))
}

/// What each minion returned for a job.
#[salt::function]
fn lookup_jid(
    /// The job's id.
    jid: String,
    /// Only `local_cache`.
    _ext_source: Option<Source>,
    /// Whether to show the minions that returned.
    #[default(true)]
    returned: bool,
    /// Whether to show the minions that did not.
    missing: bool,
    /// Whether to report each step.
    display_progress: bool,
) -> Result<Value> {
    report(display_progress, "Querying returner: local_cache")?;
    let record = Record::find(&jid)?;
    let mut shown = Map::new();
    for (id, answer) in record.returns.iter().filter(|_| returned) {
        shown.insert(id, &answer["return"]);
    }
    for id in record.targets.keys().filter(|id| missing && !record.returns.contains_key(*id)) {
        shown.insert(id, "Minion did not return");
    }
    let outputter = record.returns.values().find_map(|answer| answer["out"].as_str());
    Ok(shown_as(outputter.map(String::from), shown))
}

/// A job, with its returns under `Result`. `Status` says of each target whether it was `offline`,
/// or the job is `sent`, `running`, `returned` or `lost`.
#[salt::function]
fn list_job(
    /// The job's id.
    jid: String,
    /// Only `local_cache`.
    _ext_source: Option<Source>,
    /// Whether to report each step.
    display_progress: bool,
) -> Result<Map> {
    report(display_progress, "Querying returner: local_cache")?;
    let mut details = map! { "jid" => &jid };
    details.extend(Record::find(&jid)?.details());
    Ok(details)
}

/// As `jobs.list_job`, under the job's id.
#[salt::function]
fn print_job(
    /// The job's id.
    jid: String,
    /// Only `local_cache`.
    _ext_source: Option<Source>,
) -> Result<Map> {
    Ok(map! { &jid => Record::find(&jid)?.details() })
}

/// Asks all minions which jobs they are running.
#[salt::function]
fn active(
    /// Whether to report each step.
    display_progress: bool,
) -> Result<Map> {
    let run = job::call("master.publish", ["saltutil.running", "*"])?;
    let mut running: BTreeMap<String, (&Value, Vec<Map>)> = BTreeMap::new();
    for (id, answer) in run["minions"].as_map().into_iter().flatten() {
        let Some(loads) = answer["return"].as_list() else { continue };
        report(display_progress, &format!("Received reply from minion {id}"))?;
        for load in loads {
            let entry = running.entry(load["jid"].to_string()).or_insert((load, Vec::new()));
            entry.1.push(map! { id => &load["pid"] });
        }
    }
    let describe = |(jid, (load, processes)): (String, (&Value, Vec<Map>))| {
        let record = job::call("master.job", [&jid])?;
        let returned = record["returns"].as_map().into_iter().flat_map(|returns| returns.keys());
        let mut summary = summary(load);
        summary.insert("Running", processes);
        summary.insert("Returned", Value::from_iter(returned));
        Ok((jid, summary))
    };
    running.into_iter().map(describe).collect()
}

/// For each target of a job, whether it returned with the code 0 and anything but `False`.
#[salt::function]
fn exit_success(
    /// The job's id.
    jid: String,
    /// Only `local_cache`.
    _ext_source: Option<Source>,
) -> Result<Map> {
    let Record { load, targets, returns } = Record::find(&jid)?;
    let is_runner = load["fun"].to_string().starts_with("runner.");
    let mut verdicts = Map::from_iter(targets.into_iter().map(|(id, _)| (id, false)));
    for (id, answer) in returns {
        let value = if is_runner { &answer["return"]["success"] } else { &answer["return"] };
        verdicts.insert(id, !answer["retcode"].is_truthy() && *value != Value::Bool(false));
    }
    Ok(verdicts)
}

/// `jobs.print_job` of the newest job that matches, or `False`.
#[salt::function]
fn last_run(
    /// Only `local_cache`.
    _ext_source: Option<Source>,
    /// The outputter to print with.
    outputter: Option<String>,
    /// As `search_metadata` of `jobs.list_jobs`.
    metadata: Map,
    /// As `search_function` of `jobs.list_jobs`.
    function: Vec<String>,
    /// As `search_target` of `jobs.list_jobs`.
    target: Vec<String>,
    /// Whether to report each step.
    display_progress: bool,
) -> Result<Value> {
    report(display_progress, "Querying returner local_cache for jobs.")?;
    let loads = job::call("master.jobs", [()])?;
    let search = Search::new(metadata, function, target);
    match search.select(loads.one_or_many())?.last() {
        Some(load) => Ok(shown_as(outputter, print_job(load["jid"].to_string(), None)?)),
        None => Ok(false.into()),
    }
}

struct Record {
    load: Value,
    targets: Map,
    returns: Map,
}

impl Record {
    fn find(jid: &str) -> Result<Self> {
        let Value::Map(mut record) = job::call("master.job", [jid])? else {
            bail!(
                "there is no job {jid}\nhint: `salt-run jobs.list_jobs` lists those that are kept"
            );
        };
        let mut take = |key| Map::from_value(record.remove(key).unwrap_or_default());
        Ok(Self { targets: take("targets")?, returns: take("returns")?, load: record.into() })
    }

    fn details(self) -> Map {
        let mut details = summary(&self.load);
        details.insert("Minions", Value::from_iter(self.targets.keys()));
        details.insert("Result", self.returns);
        details.insert("Status", self.targets);
        details
    }
}

fn summary(load: &Value) -> Map {
    let or = |key, default: &str| load.get(key).cloned().unwrap_or(default.into());
    let mut summary = map! {
        "Function" => or("fun", "unknown-function"),
        "Arguments" => load["arg"].one_or_many().to_vec(),
        "Target" => or("tgt", "unknown-target"),
        "Target-type" => or("tgt_type", "list"),
        "User" => or("user", "root"),
    };
    if let Some(metadata) = search::metadata(load) {
        summary.insert("Metadata", metadata);
    }
    summary.insert("StartTime", start_time(&load["jid"].to_string()).unwrap_or_default());
    summary
}

/// A jid is the time, in UTC, as `YYYYMMDDhhmmssffffff`.
fn start_time(jid: &str) -> Option<String> {
    let month = MONTHS.get(jid.get(4..6)?.parse::<usize>().ok()?.checked_sub(1)?)?;
    let [year, day, hour, minute, second, fraction] =
        [0..4, 6..8, 8..10, 10..12, 12..14, 14..20].map(|part| jid.get(part));
    Some(format!("{}, {month} {} {}:{}:{}.{}", year?, day?, hour?, minute?, second?, fraction?))
}

fn shown_as(outputter: Option<String>, data: impl Into<Value>) -> Value {
    match outputter {
        Some(outputter) => map! { "outputter" => outputter, "data" => data.into() }.into(),
        None => data.into(),
    }
}

fn report(is_wanted: bool, message: &str) -> Result<()> {
    if is_wanted {
        job::call("master.progress", [map! { "message" => message }])?;
    }
    Ok(())
}
