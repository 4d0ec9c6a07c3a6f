//! Tells which minions are up.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use salt::job;
use salt::prelude::*;

salt::runner_module!(
    status,
    up,
    down,
    versions,
    present,
    present as "list_state",
    present as "joined",
    present as "allowed",
    present as "alived",
    present as "reaped",
    not_present,
    not_present as "list_not_state",
    not_present as "not_joined",
    not_present as "not_allowed",
    not_present as "not_alived",
    not_present as "not_reaped",
);

#[derive(Arguments)]
struct Ping {
    /// The minions to ask.
    #[default("*")]
    tgt: Value,
    /// What kind of target that is.
    #[default("glob")]
    tgt_type: String,
    /// Seconds to wait for answers; by default the config's.
    timeout: Option<f64>,
    /// Seconds more for a minion that has not answered; by default the config's.
    gather_job_timeout: Option<f64>,
}

impl Ping {
    /// The minions that answer, and those that do not.
    fn send(self) -> Result<(Vec<Value>, Vec<Value>)> {
        let options = map! {
            "tgt_type" => self.tgt_type,
            "timeout" => self.timeout,
            "gather_job_timeout" => self.gather_job_timeout,
        };
        let run = job::call_with("master.publish", vec!["test.ping".into(), self.tgt], &options)?;
        // A resource's manager returns for it whether it answers or not.
        let resources = job::call("master.resources", [(); 0])?;
        let resources = BTreeSet::from_iter(resources.one_or_many().iter().map(Value::as_str));
        let answers = |id: &Value, answer: &Value| {
            answer["status"] == "returned"
                && (answer["return"] == Value::Bool(true) || !resources.contains(&id.as_str()))
        };
        let minions = |is_up: bool| {
            let all = run.value["minions"].as_map().into_iter().flatten();
            let known = all.filter(|(_, answer)| answer["status"] != "unknown");
            let chosen = known.filter(|(id, answer)| answers(id, answer) == is_up);
            chosen.map(|(id, _)| id.clone()).collect()
        };
        Ok((minions(true), minions(false)))
    }
}

/// Pings minions, and lists them under `up` and `down`.
#[salt::function]
fn status(
    /// Has no effect, as in Salt.
    _output: Option<Value>,
    ping: Ping,
) -> Result<Map> {
    let (up, down) = ping.send()?;
    Ok(map! { "up" => up, "down" => down })
}

/// The minions that answer a ping.
#[salt::function]
fn up(ping: Ping) -> Result<Vec<Value>> {
    Ok(ping.send()?.0)
}

/// The minions that do not answer a ping.
#[salt::function]
fn down(
    /// Whether to delete their keys.
    removekeys: bool,
    ping: Ping,
) -> Result<Vec<Value>> {
    let (_, down) = ping.send()?;
    if removekeys {
        job::call("master.delete_keys", [down.clone()])?;
    }
    Ok(down)
}

/// Sorts all minions by how their version of Salt compares with the master's.
#[salt::function]
fn versions() -> Result<Map> {
    let own: String = job::grain("saltversion")?;
    let numbers = |version: &str| -> Vec<u64> {
        version.split(|c: char| !c.is_ascii_digit()).map_while(|part| part.parse().ok()).collect()
    };
    let run = job::call("master.publish", ["test.version", "*"])?;
    let mut report = Map::new();
    for (id, answer) in run["minions"].as_map().into_iter().flatten() {
        let version = answer["return"].as_str().filter(|_| !answer["retcode"].is_truthy());
        let heading = match version.map(|version| numbers(version).cmp(&numbers(&own))) {
            None => "Minion offline",
            Some(Ordering::Less) => "Minion requires update",
            Some(Ordering::Equal) => "Up to date",
            Some(Ordering::Greater) => "Minion newer than master",
        };
        if let Value::Map(group) = report.entry(heading.into()).or_insert(Map::new().into()) {
            group.insert(id, version.map_or(false.into(), Value::from));
        }
    }
    report.insert("Master", own);
    Ok(report)
}

#[derive(Arguments)]
struct Presence {
    /// The only minions to consider.
    subset: Vec<String>,
    /// Not supported.
    show_ip: bool,
}

impl Presence {
    fn list(self, is_present: bool) -> Result<Vec<String>> {
        ensure!(!self.show_ip, "the argument 'show_ip' is not supported");
        let subset = BTreeSet::from_iter(self.subset.iter().flat_map(|ids| ids.split(',')));
        let mut minions = Map::from_value(job::call("master.presence", [(); 0])?)?;
        minions.retain(|id, _| subset.is_empty() || subset.contains(id.to_string().as_str()));
        let in_doubt = minions.iter().filter(|(_, is_connected)| is_connected.is_null());
        let tgt = Value::from_iter(in_doubt.map(|(id, _)| id));
        if tgt.is_truthy() {
            let tgt_type = "list".into();
            for id in up(Ping { tgt, tgt_type, timeout: None, gather_job_timeout: None })? {
                minions.insert(id, true);
            }
        }
        minions.retain(|_, is_connected| is_connected.is_truthy() == is_present);
        Ok(minions.keys().map(Value::to_string).collect())
    }
}

/// The minions that are connected to the master. Only stock minions are pinged to learn that.
#[salt::function]
fn present(presence: Presence) -> Result<Vec<String>> {
    presence.list(true)
}

/// The accepted minions that `manage.present` leaves out.
#[salt::function]
fn not_present(presence: Presence) -> Result<Vec<String>> {
    presence.list(false)
}
