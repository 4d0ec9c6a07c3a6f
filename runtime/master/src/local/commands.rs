//! The master's side of each of [`crate::client::Client`]'s requests.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use saltern_value::{Map, Value, map};
use saltern_wire::local::Credentials;
use saltern_wire::server::Reach;
use saltern_wire::{codec, local};

use super::{Connection, errands};
use crate::access::{self, Caller, Sight};
use crate::client::{Order, Progress, Proof, Survey, read_target};
use crate::daemon::Master;
use crate::jobs::{self, Publisher, RunnerJob, Service};
use crate::support::take_map;

/// How soon it is noticed that a command which is told nothing has gone away.
const HANG_UP_CHECK: Duration = Duration::from_secs(1);

/// The one tag under which a user may fire events.
const HOOK: &str = "salt/netapi/hook";

pub fn answer(
    master: &Arc<Master>,
    connection: &mut Connection,
    mut request: Map,
    (peer, proof): (Credentials, Option<Proof>),
) -> Result<()> {
    let (access, command) = (&master.access, request["cmd"].to_string());
    let about_login = match (command.as_str(), &proof) {
        ("login", Some(Proof::Login(login))) => Some(access.login(peer, login)?.into_map()),
        ("session", Some(Proof::Token(token))) => Some(access.session(token)?.into_map()),
        ("logout", Some(Proof::Token(token))) => Some(access.logout(token).map(|()| Map::new())?),
        ("login" | "session" | "logout", _) => bail!(access::unauthenticated("there is no token")),
        _ => None,
    };
    if let Some(answer) = about_login {
        return Ok(connection.send(answer)?);
    }
    let caller = &access.identify(peer, request["sudo_user"].as_str(), proof.as_ref())?;
    let token = if let Some(Proof::Token(token)) = &proof { Some(&**token) } else { None };
    let answer = match command.as_str() {
        "publish" => return publish(master, connection, request, caller),
        "run" => {
            return errands::run(master, connection, request, (caller, token), Service::Runner);
        }
        "wheel" => {
            return errands::run(master, connection, request, (caller, token), Service::Wheel);
        }
        "events" => {
            return relay_events(master, connection, &request["tag"].to_string(), caller, token);
        }
        "runner" => return follow_runner(master, connection, request, caller),
        "jobs" => map! { "jobs" => errands::list_jobs(master, caller)? },
        "job" => map! { "job" => errands::show_job(master, caller, &request["jid"])? },
        "resolve" => {
            let resolved = access::resolve(master, caller, &read_target(&request)?)?;
            map! { "warning" => resolved.warning(), "minions" => resolved.ids }
        }
        "presence" => map! { "minions" => presence(master, caller)? },
        "keys_changed" => {
            caller.must_be_operator()?;
            master.keys_changed().map(|()| Map::new())?
        }
        "reactor" => {
            caller.must_be_operator()?;
            map! { "value" => crate::reactor::manage(master, &request)? }
        }
        "fire" => {
            fire(master, caller, &request["tag"].to_string(), take_map(&mut request, "data"))?;
            Map::new()
        }
        other => bail!("the running master has no command '{other}'\nhint: restart salt-master"),
    };
    Ok(connection.send(answer)?)
}

/// A user's event says whose it is, whatever the data claimed.
fn fire(master: &Master, caller: &Caller, tag: &str, mut data: Map) -> Result<()> {
    ensure!(!tag.is_empty(), "an event needs a tag");
    let is_hook =
        tag.strip_prefix(HOOK).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
    if !(is_hook && caller.has_logged_in()) {
        caller.must_be_operator()?;
    }
    if let Some(eauth) = &caller.eauth {
        data.remove("id");
        data.extend(map! { "user" => &caller.user, "eauth" => eauth });
    }
    if !is_hook {
        crate::wheel::hide_keys(&mut data);
    }
    master.bus.fire(tag, || data);
    Ok(())
}

fn publish(
    master: &Arc<Master>,
    connection: &mut Connection,
    request: Map,
    caller: &Caller,
) -> Result<()> {
    let survey = Survey::ALL.into_iter().find(|survey| request["survey"] == survey.function());
    let mut order = Order::from_map(request)?;
    let resolved = access::admit_job(master, caller, &mut order)?;
    if let Some(survey) = survey {
        order = access::survey(survey, order);
    }
    let (user, detach) = (caller.user.clone(), order.detach);
    // A command that gave up on a stalled master has told its user that nothing was sent.
    ensure!(!connection.is_closed(), "the command has gone away");
    let warning = resolved.warning();
    let job = jobs::publish(master, order, resolved, Publisher { user, minion: None })?;
    connection.send(map! {
        "jid" => job.jid(),
        "minions" => job.minions,
        "missing" => job.missing,
        "offline" => job.offline,
        "warning" => warning,
    })?;
    let Some(following) = job.following.filter(|_| !detach) else { return Ok(()) };
    while !following.is_finished() {
        match following.next(HANG_UP_CHECK)? {
            Some(progress) => connection.send_frame(&frame(progress)?)?,
            None if connection.is_closed() => break,
            None => {}
        }
    }
    Ok(())
}

/// A return at the very limit of a message outgrows it here, and must not end the command.
fn frame(progress: Progress) -> io::Result<Vec<u8>> {
    let id = progress.id().to_owned();
    let message = Value::from(progress.into_map());
    if count_values(&message) <= codec::MAX_VALUES
        && let Ok(frame) = local::frame(&message)
    {
        return Ok(frame);
    }
    let value = "The return is too large to show.".into();
    local::frame(&Progress::Returned { id, value, retcode: 1, out: None }.into_map().into())
}

fn count_values(value: &Value) -> usize {
    1 + match value {
        Value::List(items) => items.iter().map(count_values).sum(),
        Value::Map(map) => map.keys().chain(map.values()).map(count_values).sum(),
        _ => 0,
    }
}

fn relay_events(
    master: &Master,
    connection: &mut Connection,
    tag_glob: &str,
    caller: &Caller,
    token: Option<&str>,
) -> Result<()> {
    let (subscription, mut sight) = (master.bus.subscribe(tag_glob), Sight::of(master, caller));
    connection.send(Map::new())?;
    let mut shows = |mut frame: &[u8]| {
        sight.sees_everything
            || local::receive(&mut frame).ok().flatten().is_some_and(|event| {
                let data = event["data"].as_map();
                // Without data it is a count of missed events.
                data.is_none_or(|data| sight.shows_event(&event["tag"].to_string(), data))
            })
    };
    loop {
        let frame = subscription.next(HANG_UP_CHECK).filter(|frame| shows(frame));
        token.map_or(Ok(()), |token| master.access.check_token(token))?;
        match frame {
            Some(frame) => connection.send_frame(&frame)?,
            None if connection.is_closed() => return Ok(()),
            None => {}
        }
    }
}

fn follow_runner(
    master: &Arc<Master>,
    connection: &mut Connection,
    mut request: Map,
    caller: &Caller,
) -> Result<()> {
    caller.must_be_operator()?;
    let arguments = request.remove("fun_args").unwrap_or_default();
    let jid = jobs::Jid::from_value(&request["jid"]);
    let job = RunnerJob::open(
        master,
        (Service::Runner, &request["fun"].to_string()),
        arguments,
        caller,
        jid,
    )?;
    connection.send(map! { "jid" => job.jid, "user" => &caller.user })?;
    let Some(mut end) = connection.receive()? else { return Ok(()) };
    job.close(end.remove("return").unwrap_or_default(), end["success"].is_truthy())?;
    Ok(connection.send(Map::new())?)
}

fn presence(master: &Master, caller: &Caller) -> Result<Map> {
    let name = |id: &str| match master.server().reach(id) {
        Reach::Direct => "connected",
        Reach::Offline => "offline",
        Reach::Arriving => "arriving",
        Reach::Stock => "stock",
        Reach::Unknown => "unknown",
    };
    let ids = access::within_reach(master, caller, &master.accepted.ids()?);
    Ok(ids.iter().map(|id| (id, name(id))).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_return_that_no_command_could_read_becomes_a_failure() {
        let value = "x".repeat(codec::MAX_BYTES).into();
        let frame = frame(Progress::Returned { id: "m".into(), value, retcode: 0, out: None });
        let told = local::receive(&mut frame.unwrap().as_slice()).unwrap().unwrap();
        assert_eq!((told["id"].as_str(), told["retcode"].as_int()), (Some("m"), Some(1)));
    }
}
