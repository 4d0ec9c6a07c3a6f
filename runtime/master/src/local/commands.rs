//! The master's side of each of [`crate::client::Client`]'s requests.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use saltern_value::{Map, map};
use saltern_wire::server::Reach;
use saltern_wire::{codec, local};

use super::Connection;
use crate::client::{Order, Progress, read_target};
use crate::daemon::Master;
use crate::jobs::{self, Publisher, RunnerJob};
use crate::support::take_map;

/// How soon it is noticed that a command which is told nothing has gone away.
const HANG_UP_CHECK: Duration = Duration::from_secs(1);

pub fn answer(
    master: &Arc<Master>,
    connection: &mut Connection,
    mut request: Map,
    user: String,
) -> Result<()> {
    let answer = match request["cmd"].as_str().unwrap_or_default() {
        "publish" => return publish(master, connection, Order::from_map(request)?, user),
        "events" => return relay_events(master, connection, &request["tag"].to_string()),
        "runner" => return follow_runner(master, connection, request, &user),
        "resolve" => {
            let resolved = master.resolve(&read_target(&request)?)?;
            map! { "warning" => resolved.warning(), "minions" => resolved.ids }
        }
        "presence" => map! { "minions" => presence(master)? },
        "keys_changed" => master.keys_changed().map(|()| Map::new())?,
        "fire" => {
            let tag = request["tag"].to_string();
            ensure!(!tag.is_empty(), "an event needs a tag");
            master.bus.fire(&tag, || take_map(&mut request, "data"));
            Map::new()
        }
        other => bail!("the running master has no command '{other}'\nhint: restart salt-master"),
    };
    Ok(connection.send(answer)?)
}

fn publish(
    master: &Arc<Master>,
    connection: &mut Connection,
    order: Order,
    user: String,
) -> Result<()> {
    let (resolved, detach) = (master.resolve(&order.target)?, order.detach);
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
    // A value takes a byte at least.
    let is_readable = |frame: &Vec<u8>| {
        frame.len() <= codec::MAX_VALUES || local::receive(&mut frame.as_slice()).is_ok()
    };
    if let Some(frame) = local::frame(&progress.into_map().into()).ok().filter(is_readable) {
        return Ok(frame);
    }
    let value = "The return is too large to show.".into();
    local::frame(&Progress::Returned { id, value, retcode: 1, out: None }.into_map().into())
}

fn relay_events(master: &Master, connection: &mut Connection, tag_glob: &str) -> Result<()> {
    let subscription = master.bus.subscribe(tag_glob);
    connection.send(Map::new())?;
    loop {
        match subscription.next(HANG_UP_CHECK) {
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
    user: &str,
) -> Result<()> {
    let arguments = request.remove("fun_args").unwrap_or_default();
    let jid = jobs::Jid::from_value(&request["jid"]);
    let job = RunnerJob::open(master, &request["fun"].to_string(), arguments, user, jid)?;
    connection.send(map! { "jid" => job.jid, "user" => user })?;
    let Some(mut end) = connection.receive()? else { return Ok(()) };
    job.close(end.remove("return").unwrap_or_default(), end["success"].is_truthy())?;
    Ok(connection.send(Map::new())?)
}

fn presence(master: &Master) -> Result<Map> {
    let name = |id| match master.server().reach(id) {
        Reach::Direct => "connected",
        Reach::Offline => "offline",
        Reach::Arriving => "arriving",
        Reach::Stock => "stock",
        Reach::Unknown => "unknown",
    };
    Ok(master.accepted.ids()?.iter().map(|id| (id, name(id))).collect())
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
