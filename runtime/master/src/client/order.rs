//! A job as it is asked for, and what becomes of it on each target.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use saltern_core::Config;
use saltern_value::{Map, Value, map};

use crate::minions::Target;
use crate::support::{seconds, take_list, take_map};

#[derive(Clone, Debug)]
pub struct Order {
    pub target: Target,
    /// A function's name, or a list of names.
    pub function: Value,
    /// As Salt sends them: keywords are a last mapping with `__kwarg__`, and a list of functions
    /// has a list of arguments for each.
    pub arguments: Vec<Value>,
    /// Further keys of the job, such as `ret`, `metadata` and `start_event`.
    pub options: Map,
    /// How long a minion has to return before it must show that the job still runs.
    pub timeout: Duration,
    /// How long it then has to show that.
    pub gather_timeout: Duration,
    /// Publishes without waiting for returns.
    pub detach: bool,
}

impl Order {
    /// An order with the config's `timeout` and `gather_job_timeout`.
    pub fn new(
        config: &Config,
        target: Target,
        function: impl Into<Value>,
        arguments: Vec<Value>,
    ) -> Self {
        Self {
            target,
            function: function.into(),
            arguments,
            options: Map::new(),
            timeout: config.seconds("timeout").unwrap_or(Duration::from_secs(5)),
            gather_timeout: config.seconds("gather_job_timeout").unwrap_or(Duration::from_secs(10)),
            detach: false,
        }
    }

    pub(crate) fn into_map(self) -> Map {
        let mut fields = target_fields(self.target);
        fields.extend(map! {
            "fun" => self.function,
            "arg" => self.arguments,
            "options" => self.options,
            "timeout" => self.timeout.as_secs_f64(),
            "gather_timeout" => self.gather_timeout.as_secs_f64(),
            "detach" => self.detach,
        });
        fields
    }

    pub(crate) fn from_map(mut fields: Map) -> Result<Self> {
        Ok(Self {
            target: read_target(&fields)?,
            function: fields["fun"].clone(),
            arguments: take_list(&mut fields, "arg"),
            options: take_map(&mut fields, "options"),
            timeout: seconds(&fields["timeout"]).context("the job has no timeout")?,
            gather_timeout: seconds(&fields["gather_timeout"]).context("the job has no timeout")?,
            detach: fields["detach"].is_truthy(),
        })
    }
}

/// A question that comes before a job, and that whoever may publish the job may ask.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Survey {
    Ping,
    /// Which of the job's functions a minion has.
    Functions,
}

impl Survey {
    pub const ALL: [Self; 2] = [Self::Ping, Self::Functions];

    pub fn function(self) -> &'static str {
        match self {
            Self::Ping => "test.ping",
            Self::Functions => "sys.list_functions",
        }
    }

    /// It has the order's target and whose it is, and nothing else of it.
    pub fn of(self, mut order: Order) -> Order {
        let functions = order.function.one_or_many().to_vec();
        let arguments = if self == Self::Functions { functions } else { Vec::new() };
        order.options.retain(|key, _| key == "eauth");
        Order { function: self.function().into(), arguments, detach: false, ..order }
    }
}

/// A target under the keys that a job has it.
pub(crate) fn target_fields(target: Target) -> Map {
    let mut fields = map! { "tgt" => target.expression, "tgt_type" => target.kind.name() };
    if target.delimiter != ":" {
        fields.insert("delimiter", target.delimiter);
    }
    fields
}

pub(crate) fn read_target(fields: &Map) -> Result<Target> {
    Ok(Target {
        expression: fields["tgt"].clone(),
        kind: fields["tgt_type"].as_str().unwrap_or("glob").parse()?,
        delimiter: fields["delimiter"].as_str().unwrap_or(":").into(),
    })
}

/// Those that a minion may ask for. With one that leaves out its id, it could pass for another.
const OUTPUTTERS: [&str; 7] = ["highstate", "json", "nested", "pprint", "raw", "txt", "yaml"];

/// How a job ended on one target.
#[derive(Clone, Debug, PartialEq)]
pub enum Progress {
    /// `retcode` is not 0 if any of several functions failed. `out` names an outputter.
    Returned { id: String, value: Value, retcode: i32, out: Option<String> },
    /// The minion is not connected. It never got the job, and never will.
    Offline(String),
    /// It went away with the job, or came back without it.
    Lost(String),
    /// It was sent the job, and showed no sign of it in time.
    Silent(String),
    /// The target does not match its live grains, so it is no target after all.
    Declined(String),
}

impl Progress {
    pub fn id(&self) -> &str {
        match self {
            Self::Returned { id, .. }
            | Self::Offline(id)
            | Self::Lost(id)
            | Self::Silent(id)
            | Self::Declined(id) => id,
        }
    }

    /// The first code in a minion's `_return` that is not 0.
    pub(crate) fn retcode(reply: &Map) -> i32 {
        let codes: Vec<_> = match &reply["retcode"] {
            Value::Map(by_function) => by_function.values().collect(),
            codes => codes.one_or_many().iter().collect(),
        };
        let failure = codes.into_iter().find(|code| code.is_truthy());
        failure
            .map_or(0, |code| code.as_int().and_then(|code| i32::try_from(code).ok()).unwrap_or(1))
    }

    /// What a minion's `_return` says.
    pub(crate) fn returned(id: String, mut reply: Map) -> Self {
        let retcode = Self::retcode(&reply);
        let out = reply["out"].as_str().filter(|out| OUTPUTTERS.contains(out)).map(String::from);
        Self::Returned { id, value: reply.remove("return").unwrap_or_default(), retcode, out }
    }

    pub(crate) fn into_map(self) -> Map {
        let (kind, id) = match self {
            Self::Returned { id, value, retcode, out } => {
                return map! { "id" => id, "return" => value, "retcode" => retcode, "out" => out };
            }
            Self::Offline(id) => ("offline", id),
            Self::Lost(id) => ("lost", id),
            Self::Silent(id) => ("silent", id),
            Self::Declined(id) => ("declined", id),
        };
        map! { "id" => id, "absent" => kind }
    }

    pub(crate) fn from_map(fields: Map) -> Result<Self> {
        let id = fields["id"].to_string();
        Ok(match fields["absent"].as_str() {
            None => Self::returned(id, fields),
            Some("offline") => Self::Offline(id),
            Some("lost") => Self::Lost(id),
            Some("silent") => Self::Silent(id),
            Some("declined") => Self::Declined(id),
            Some(other) => bail!("the master reports '{other}' of {id}, which is not understood"),
        })
    }
}
