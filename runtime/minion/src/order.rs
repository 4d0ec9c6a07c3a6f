//! A job as it was asked for.

use saltern_core::{Arguments, CallError};
use saltern_engine::Job;
use saltern_engine::target::{Expression, Matcher, Minion};
use saltern_value::{Map, Value};

/// The jid of a return for which the master is to make a job.
pub(crate) const UNREQUESTED: &str = "req";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    Master,
    /// The minion's own config asks for it.
    Config {
        is_returned: bool,
    },
    /// Its load is that of [`saltern_engine::schedule::Entry::describe_run`], with `arg`.
    Schedule {
        is_returned: bool,
    },
}

#[derive(Clone)]
pub(crate) struct Order {
    pub jid: String,
    pub origin: Origin,
    /// Salt's publish load.
    pub load: Map,
}

impl Order {
    pub fn from_master(load: Map) -> Option<Self> {
        let is_whole = ["jid", "tgt", "fun", "arg"].iter().all(|key| load.contains_key(*key));
        is_whole.then(|| Self { jid: load["jid"].to_string(), origin: Origin::Master, load })
    }

    pub fn from_config(mut load: Map, is_returned: bool) -> Self {
        let jid = crate::new_jid();
        load.insert("jid", &jid);
        Self { jid, origin: Origin::Config { is_returned }, load }
    }

    pub fn function(&self) -> &Value {
        &self.load["fun"]
    }

    pub fn is_scheduled(&self) -> bool {
        matches!(self.origin, Origin::Schedule { .. })
    }

    /// The arguments of one of its functions. In a schedule, text such as `A=1` is no keyword.
    pub fn arguments(&self, given: &Value) -> Arguments {
        match given.one_or_many().split_last() {
            Some((Value::Map(last), positional))
                if self.is_scheduled() && last["__kwarg__"].is_truthy() =>
            {
                Arguments::new(positional.to_vec(), arguments(&last.clone().into()).keywords)
            }
            _ if self.is_scheduled() => Arguments::new(given.one_or_many().to_vec(), Map::new()),
            _ => arguments(given),
        }
    }

    /// The jid that its return carries, if it has one.
    pub fn return_jid(&self) -> Option<&str> {
        match self.origin {
            Origin::Master => Some(&self.jid),
            Origin::Config { is_returned } | Origin::Schedule { is_returned } => {
                is_returned.then_some(UNREQUESTED)
            }
        }
    }

    /// Whether its target means this minion as it is now.
    pub fn is_for(&self, job: &Job) -> Result<bool, CallError> {
        if self.origin != Origin::Master {
            return Ok(true);
        }
        let (matcher, delimiter, nodegroups) = self.matching(job)?;
        job.as_minion(None, |minion| {
            Minion { nodegroups: &nodegroups, ..*minion }.matches(
                matcher,
                &self.load["tgt"],
                delimiter,
            )
        })
    }

    /// Its target, to be tried on many.
    pub fn target(&self, job: &Job) -> Result<Expression, CallError> {
        let (matcher, delimiter, nodegroups) = self.matching(job)?;
        Expression::parse(matcher, &self.load["tgt"], delimiter, &nodegroups)
    }

    /// The matcher, delimiter and nodegroups that its target is read with.
    fn matching(&self, job: &Job) -> Result<(Matcher, &str, Value), CallError> {
        let (target, delimiter) = (&self.load["tgt"], self.load["delimiter"].as_str());
        let matcher = self.load["tgt_type"].as_str().unwrap_or("glob").parse()?;
        let names_group = matcher == Matcher::Nodegroup
            || (matcher == Matcher::Compound && target.to_string().contains("N@"));
        let of_master = if names_group { job.master_options()? } else { Map::new() };
        let nodegroups = of_master.get("nodegroups").unwrap_or(&job.options()["nodegroups"]);
        Ok((matcher, delimiter.unwrap_or(":"), nodegroups.clone()))
    }
}

pub(crate) fn arguments(given: &Value) -> Arguments {
    Arguments::from_list(given.one_or_many())
}
