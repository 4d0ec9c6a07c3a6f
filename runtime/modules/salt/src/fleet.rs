//! What the states that send a job to minions share.

use std::collections::BTreeSet;

use salt::job;
use salt::prelude::*;

fn is_on_master() -> bool {
    job::has_function("master.publish")
}

pub fn require_master() -> Result<()> {
    ensure!(
        is_on_master(),
        "this state works only on a master\nhint: apply it with `salt-run state.orchestrate`"
    );
    Ok(())
}

#[derive(Arguments)]
pub struct Fleet {
    /// The minions.
    pub tgt: Value,
    /// What kind of target that is.
    #[default("glob")]
    tgt_type: String,
    /// Minions whose failure does not count, as a list or with commas between them.
    fail_minions: Vec<String>,
    /// Seconds to wait before asking whether a minion is still at work; by default the config's.
    timeout: Option<f64>,
    /// How many minions may run it at a time: a number, or a share such as `25%`.
    batch: Option<String>,
    /// Run it on this many of the minions that are up, chosen at random.
    subset: Option<u32>,
    /// Whether to start no more of a batch after a failure.
    failhard: bool,
    /// `ssh`, `roster`, `ret`, `ret_config` and `ret_kwargs` are not supported.
    kwargs: Extra,
}

pub struct Answer {
    pub id: String,
    /// `None` if the minion did not return.
    pub value: Option<Value>,
    pub has_error_code: bool,
    /// `failhard` ended the batches before its turn.
    pub is_halted: bool,
    /// It is among `fail_minions`.
    pub may_fail: bool,
}

pub struct Run {
    pub answers: Vec<Answer>,
    /// Further keys for the state's return.
    pub extra: Map,
}

impl Fleet {
    pub fn check(&self) -> Result<()> {
        ensure!(self.subset != Some(0), "the argument 'subset' must be 1 or more");
        self.kwargs.refuse(&["ssh", "roster", "ret", "ret_config", "ret_kwargs"])
    }

    /// Sends a job through `master.publish` or `master.apply`. A minion that does not return is
    /// only named in a warning unless it is expected to. With no word on that, an offline one is.
    pub fn send(
        self,
        through: &str,
        function: &str,
        (arg, kwarg): (Vec<Value>, Map),
        expects_all: Option<bool>,
    ) -> Result<Run> {
        let options = map! {
            "arg" => arg,
            "kwarg" => kwarg,
            "tgt_type" => self.tgt_type,
            "timeout" => self.timeout,
            "batch" => self.batch,
            "subset" => self.subset,
            "failhard" => self.failhard || job::config("failhard")?,
        };
        let mut run = match is_on_master() {
            true => Map::from_value(
                job::call_with(through, vec![function.into(), self.tgt], &options)?.value,
            )?,
            false => run_here(function, self.tgt, &options)?,
        };
        let excused = self.fail_minions.iter().flat_map(|ids| ids.split(',')).map(str::trim);
        let excused = BTreeSet::from_iter(excused);
        let (mut answers, mut silent) = (Vec::new(), Vec::new());
        for (id, answer) in Map::from_value(run.remove("minions").unwrap_or_default())? {
            let (id, mut answer) = (id.to_string(), Map::from_value(answer)?);
            let is_halted = answer["status"] == "halted";
            let is_missed = answer["status"] == "offline" && self.subset.is_none();
            match answer.remove("return") {
                None if !expects_all.unwrap_or(is_missed) && !is_halted => silent.push(id),
                value => answers.push(Answer {
                    value,
                    has_error_code: answer["retcode"].is_truthy(),
                    is_halted,
                    may_fail: excused.contains(id.as_str()),
                    id,
                }),
            }
        }
        let warnings =
            (!silent.is_empty()).then(|| [format!("No return from {}.", silent.join(", "))]);
        let mut extra = map! { "__jid__" => &run["jid"], "warnings" => warnings };
        extra.retain(|_, value| !value.is_null());
        Ok(Run { answers, extra })
    }
}

/// As `master.apply`, in the fleet of one that a masterless minion is.
fn run_here(function: &str, tgt: Value, options: &Map) -> Result<Map> {
    if job::config::<String>("file_client")? != "local" {
        require_master()?;
    }
    let mut minions = Map::new();
    if job::call(&format!("match.{}", options["tgt_type"]), [tgt])?.is_truthy() {
        let arg = options["arg"].one_or_many().to_vec();
        let reply = job::call_with(function, arg, &Map::from_value(options["kwarg"].clone())?)?;
        let answer = map! { "return" => reply.value, "retcode" => reply.retcode };
        minions.insert(job::grain::<String>("id")?, answer);
    }
    Ok(map! { "minions" => minions })
}

/// The keys, with commas between them.
pub fn listed(minions: &Map) -> String {
    Vec::from_iter(minions.keys().map(Value::to_string)).join(", ")
}
