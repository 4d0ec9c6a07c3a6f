//! This side of a session with the remote program, which is not trusted.

use std::sync::Arc;
use std::time::Duration;

use saltern_core::{CallError, Cancellation, Cause, Upstream};
use saltern_engine::resource::{Returned, Task};
use saltern_value::{Map, Value, map};

use super::{Machine, SERVE_FLAG, VERSION, read_message, write_message};
use crate::program::next_word;
use crate::transport::{Patience, Session};
use crate::{Error, Failure};

/// How the commands start that a host may send. Others would act with this side's rights.
const ALLOWED: [&str; 10] = [
    "_dir_list",
    "_file",
    "_grains",
    "_master_opts",
    "_master_tops",
    "_mine",
    "_minion_event",
    "_pillar",
    "_serve_file",
    "_symlink_list",
];
/// How long a job that is killed has to end.
const PARTING: Duration = saltern_core::programs::GRACE.saturating_add(Duration::from_millis(500));

pub(crate) struct Agent(Session);

impl Agent {
    pub fn start(machine: &Machine, cancellation: &Cancellation) -> Result<Self, Error> {
        let host = &machine.host;
        let then = format!("{}exec \"$program\" {SERVE_FLAG} \"$folder\"", machine.preamble);
        let mut provided = host.provide(host.settings().sudo, &then, cancellation)?;
        let patience = Patience::total(Some(host.settings().timeout), cancellation);
        match receive(&mut provided.session, &patience).map_err(|error| host.silence(error))? {
            Some(greeting) if greeting["ready"] == Value::Int(VERSION) => {
                Ok(Self(provided.session))
            }
            Some(_) => Err(provided.cannot_run(host, Some("it is of another version"))),
            None => Err(provided.cannot_run(host, None)),
        }
    }

    /// Whether it is still there. It runs nothing, so another can then take its place.
    pub fn answers(&mut self, patience: &Patience) -> Result<bool, Error> {
        self.send(&map! { "hello" => true });
        Ok(receive(&mut self.0, patience)?.is_some())
    }

    /// With `facts`, the host gathers its grains only if there are none, and they are left there.
    pub fn run(
        &mut self,
        machine: &Machine,
        task: &Task,
        upstream: &dyn Upstream,
        facts: Option<&mut Option<Arc<Map>>>,
    ) -> Result<Returned, Error> {
        self.send(&map! {
            "job" => task.function,
            "positional" => task.arguments.positional.clone(),
            "keywords" => task.arguments.keywords.clone(),
            "jid" => task.jid,
            "options" => machine.options.clone(),
            "is_saltern" => upstream.is_saltern(),
            "facts" => match &facts {
                Some(Some(known)) => Value::from(Map::clone(known)),
                wanted => wanted.is_some().into(),
            },
        });
        let mut end = self.attend(task.cancellation, upstream)?;
        let logged = self.0.last_words();
        logged.lines().for_each(|line| tracing::info!("{}: {line}", machine.host.name()));
        if let (Some(facts), Some(Value::Map(new))) = (facts, end.remove("facts")) {
            *facts = Some(new.into());
        }
        Ok(Returned {
            value: end.remove("return").unwrap_or_default(),
            retcode: end["retcode"].as_int().and_then(|code| code.try_into().ok()).unwrap_or(1),
            outputter: end["out"].as_str().map(String::from),
        })
    }

    /// Answers the job's requests, up to its last message.
    fn attend(
        &mut self,
        cancellation: &Cancellation,
        upstream: &dyn Upstream,
    ) -> Result<Map, Error> {
        loop {
            // Answers would pile up here for a host that asks without reading them.
            let patience = Patience::total(None, cancellation);
            let message = self.0.flush(&patience).and_then(|()| receive(&mut self.0, &patience));
            if let Err(Cause::Signal(signal)) = cancellation.check() {
                self.send(&map! { "signal" => signal });
                let last = Cancellation::default();
                _ = receive(&mut self.0, &Patience::total(Some(PARTING), &last));
                return Err(Error::new(Failure::Cancelled, Cause::Signal(signal)));
            }
            let Some(mut message) = message? else {
                let said = self.0.last_words();
                let message = format!("the connection ended before the job did\n{said}");
                return Err(Error::new(Failure::Remote, message.trim_end()));
            };
            let Some(Value::Str(command)) = message.remove("ask") else { return Ok(message) };
            self.send(&match relay(&command, message.remove("fields"), upstream) {
                Ok(answer) => map! { "answer" => answer },
                Err(error) => map! { "error" => error.message },
            });
        }
    }

    fn send(&mut self, message: &Map) {
        self.0.send(write_message(message).as_bytes());
    }
}

fn relay(
    command: &str,
    fields: Option<Value>,
    upstream: &dyn Upstream,
) -> Result<Value, CallError> {
    match fields {
        Some(Value::Map(mut fields)) if ALLOWED.iter().any(|start| command.starts_with(start)) => {
            // These would make it another request, or another host's.
            fields.retain(|key, _| !["cmd", "id", "resource_id"].iter().any(|name| key == name));
            upstream.request(command, fields)
        }
        _ => Err(CallError::denied(format!(
            "a host that is reached by SSH may not ask for {command}"
        ))),
    }
}

fn receive(session: &mut Session, patience: &Patience) -> Result<Option<Map>, Error> {
    let unreadable =
        |cause| Error::new(Failure::Remote, format!("the host's answer cannot be read: {cause}"));
    next_word(session, patience)?.map(|text| read_message(&text).map_err(unreadable)).transpose()
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Echo;

    impl Upstream for Echo {
        fn request(&self, _: &str, fields: Map) -> Result<Value, CallError> {
            Ok(fields.into())
        }

        fn is_saltern(&self) -> bool {
            true
        }
    }

    #[test]
    fn a_host_asks_only_about_itself() {
        let fields = || Some(map! { "id" => "other", "cmd" => "_return", "ver" => "2" }.into());
        assert_eq!(relay("_pillar", fields(), &Echo), Ok(map! { "ver" => "2" }.into()));
        for command in ["_return", "_register_resources", "minion_runner", "revoke_auth"] {
            assert!(relay(command, fields(), &Echo).is_err(), "{command}");
        }
    }
}
