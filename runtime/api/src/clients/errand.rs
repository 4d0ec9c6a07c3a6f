//! The clients that run a function on the master.

use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use axum::http::StatusCode;
use saltern_core::{Arguments, Config};
use saltern_master::client::{self, Client, Outcome};
use saltern_value::{Map, Value, map};

use super::local::job_id_as_text;
use crate::lowstate::{Lowstate, missing};
use crate::reply::{Failure, Result};
use crate::{body, events};

/// They say who asks, and never reach the function or the job's record.
const CREDENTIALS: [&str; 5] = ["username", "password", "eauth", "token", "token_expire"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Runner,
    Wheel,
}

pub struct Errand {
    kind: Kind,
    function: String,
    arguments: Arguments,
    is_detached: bool,
    is_full_return: bool,
    timeout: Duration,
}

impl Errand {
    /// Each key that means nothing else is a keyword argument.
    pub fn read(config: &Config, kind: Kind, is_detached: bool, mut low: Lowstate) -> Result<Self> {
        let function = low.text("fun")?.ok_or_else(|| missing("fun"))?;
        let is_full_return = low.flag("full_return")?.unwrap_or(false);
        let timeout = low.seconds("timeout")?.or(config.seconds("rest_timeout"));
        let mut arguments = Arguments::default();
        for value in low.list("arg") {
            match value {
                Value::Str(word) if !body::has_alias(&word) => {
                    let (positional, keywords) = saltern_yaml::parse_arguments([word]);
                    arguments.positional.extend(positional);
                    arguments.keywords.extend(keywords);
                }
                Value::Map(mut keywords) if keywords["__kwarg__"].is_truthy() => {
                    keywords.remove("__kwarg__");
                    arguments.keywords.extend(keywords);
                }
                other => arguments.positional.push(job_id_as_text(other)),
            }
        }
        arguments.keywords.extend(low.mapping("kwarg")?);
        let mut rest = low.rest();
        rest.retain(|key, _| !CREDENTIALS.iter().any(|name| key == *name));
        arguments.keywords.extend(rest);
        let timeout = timeout.unwrap_or(Duration::MAX);
        Ok(Self { kind, function, arguments, is_detached, is_full_return, timeout })
    }

    /// What the function returned, for an endpoint that shows only that. Its error is a failure.
    pub fn value(self, client: &Client) -> Result<Value> {
        match wait(self.start(client)?, self.timeout)? {
            Outcome { value, is_error: true, .. } => Err(Failure::invalid(value)),
            outcome => Ok(outcome.value),
        }
    }

    pub fn run(self, client: &Client) -> Result<Value> {
        let started = self.start(client)?;
        let (jid, user) = (started.jid.clone(), started.user.clone());
        let (prefix, family) =
            if self.kind == Kind::Runner { ("run", "runner") } else { ("wheel", "wheel") };
        let tag = format!("salt/{prefix}/{jid}");
        if self.is_detached {
            return Ok(map! { "tag" => tag, "jid" => jid }.into());
        }
        let outcome = wait(started, self.timeout)?;
        if self.kind == Kind::Runner && !self.is_full_return {
            return Ok(outcome.value);
        }
        let mut data: Map = map! {
            "fun" => format!("{family}.{}", self.function),
            "jid" => jid,
            "user" => user,
            "return" => outcome.value,
            "success" => outcome.retcode == 0 && !outcome.is_error,
        };
        if self.kind == Kind::Wheel {
            data.insert("tag", &tag);
            return Ok(map! { "tag" => tag, "data" => data }.into());
        }
        let Arguments { mut positional, keywords } = self.arguments;
        positional.extend(Some(keywords.into()).filter(Value::is_truthy));
        data.extend(map! { "fun_args" => positional, "_stamp" => events::stamp() });
        Ok(map! { "tag" => format!("{tag}/ret"), "data" => data }.into())
    }

    fn start(&self, client: &Client) -> Result<client::Errand> {
        Ok(match self.kind {
            Kind::Runner => client.runner(&self.function, self.arguments.clone())?,
            Kind::Wheel => client.wheel(&self.function, self.arguments.clone())?,
        })
    }
}

fn wait(errand: client::Errand, timeout: Duration) -> Result<Outcome> {
    let late = format!("The job {} has not ended in time, and goes on", errand.jid);
    let (sender, receiver) = mpsc::channel();
    let waiter = thread::Builder::new().name("errand".into());
    waiter.spawn(move || drop(sender.send(errand.wait()))).map_err(Failure::unavailable)?;
    let ended = receiver.recv_timeout(timeout);
    Ok(ended.map_err(|_| Failure::new(StatusCode::GATEWAY_TIMEOUT, late))??)
}
