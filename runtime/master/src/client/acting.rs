//! Requests on a user's behalf. The master checks each one; any may fail with a
//! [`Refusal`](super::Refusal).

use anyhow::Result;
use saltern_core::Arguments;
use saltern_value::{Map, Value, map};

use super::{Client, Login, Proof, Session, hear};
use crate::local::Connection;
use crate::support::take_map;

/// How a runner or a wheel function ended.
#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    /// What it returned, or its error's message.
    pub value: Value,
    pub retcode: i32,
    /// Whether `value` is an error's message.
    pub is_error: bool,
}

/// A runner or a wheel function that the master has allowed, recorded and started. Dropping it
/// leaves it running.
pub struct Errand {
    pub jid: String,
    pub user: String,
    connection: Connection,
}

/// What a runner shows before it ends.
#[derive(Debug)]
pub enum Remark {
    Line(String),
    Progress(Value),
}

impl Errand {
    pub fn wait(self) -> Result<Outcome> {
        self.watch(&mut |_| Ok(()))
    }

    pub fn watch(mut self, show: &mut dyn FnMut(Remark) -> Result<()>) -> Result<Outcome> {
        loop {
            let mut heard = hear(&mut self.connection)?;
            if let Some(line) = heard.get("line") {
                show(Remark::Line(line.to_string()))?;
            } else if let Some(data) = heard.remove("progress") {
                show(Remark::Progress(data))?;
            } else {
                let retcode = heard["retcode"].as_int().and_then(|code| code.try_into().ok());
                return Ok(Outcome {
                    retcode: retcode.unwrap_or(1),
                    is_error: heard["is_error"].is_truthy(),
                    value: heard.remove("return").unwrap_or_default(),
                });
            }
        }
    }
}

impl Client {
    /// A client of the same master whose every request is made for the owner of `proof`.
    pub fn acting_for(&self, proof: Proof) -> Self {
        Self { proof: Some(proof), ..self.clone() }
    }

    /// Checks a password, and gives a new token.
    pub fn login(&self, login: Login) -> Result<Session> {
        let (answer, _) = self.acting_for(Proof::Login(login)).ask("login", Map::new())?;
        Ok(Session::from_map(answer))
    }

    /// What the client's token stands for, if it is still good.
    pub fn session(&self) -> Result<Session> {
        Ok(Session::from_map(self.ask("session", Map::new())?.0))
    }

    /// Revokes the client's token.
    pub fn logout(&self) -> Result<()> {
        self.ask("logout", Map::new()).map(drop)
    }

    /// Has the master run a runner such as `jobs.list_jobs`, under the tag `salt/run/JID`.
    pub fn runner(&self, function: &str, arguments: Arguments) -> Result<Errand> {
        self.start("run", function, arguments)
    }

    /// Has the master run a wheel function such as `key.accept`, under the tag `salt/wheel/JID`.
    pub fn wheel(&self, function: &str, arguments: Arguments) -> Result<Errand> {
        self.start("wheel", function, arguments)
    }

    /// The jobs that the user may see, by id, as the runner `jobs.list_jobs` gives them.
    pub fn jobs(&self) -> Result<Map> {
        Ok(take_map(&mut self.ask("jobs", Map::new())?.0, "jobs"))
    }

    /// A job as the runner `jobs.list_job` gives it, unless there is none that the user may see.
    pub fn job(&self, jid: &str) -> Result<Option<Map>> {
        let (mut answer, _) = self.ask("job", map! { "jid" => jid })?;
        Ok(Some(take_map(&mut answer, "job")).filter(|job| !job.is_empty()))
    }

    fn start(&self, command: &str, function: &str, arguments: Arguments) -> Result<Errand> {
        let fields = map! {
            "fun" => function,
            "arg" => arguments.positional,
            "kwarg" => arguments.keywords,
        };
        let (answer, connection) = self.ask(command, fields)?;
        Ok(Errand { jid: answer["jid"].to_string(), user: answer["user"].to_string(), connection })
    }
}
