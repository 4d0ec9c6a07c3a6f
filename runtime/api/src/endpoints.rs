//! The endpoints that answer once. Each runs on a thread that may wait for the master.

use std::io;

use axum::http::StatusCode;
use axum::http::header::{CONTENT_DISPOSITION, SET_COOKIE, WWW_AUTHENTICATE};
use saltern_master::client::Client;
use saltern_value::{Map, Value, map};

use crate::access::TOKEN_HEADER;
use crate::call::Call;
use crate::clients::{self, Command, Errand, Kind};
use crate::lowstate::{Lowstate, missing};
use crate::reply::{Failure, Reply, Result};

pub fn welcome(_: &Call) -> Result<Reply> {
    Ok(Reply::data(map! { "return" => "Welcome", "clients" => clients::NAMES }))
}

pub fn login_hint(_: &Call) -> Result<Reply> {
    let data = map! { "status" => (), "return" => "Please log in" };
    Ok(Reply::data(data).header(WWW_AUTHENTICATE, "Session"))
}

pub fn login(call: &Call) -> Result<Reply> {
    let mut session = call.log_in(&mut Lowstate::one_of(call.data()?)?)?;
    session.perms.sort_by_cached_key(|rule| (rule.as_str().is_none(), rule.to_string()));
    session.perms.dedup();
    let token = session.token.clone();
    let cookie = call.session_cookie(&token, (session.expire - session.start).round() as u64);
    let mut shown = session.into_map();
    if !shown["perms"].is_truthy() {
        shown.insert("perms", Map::new());
    }
    let reply = Reply::returning([shown]).header(TOKEN_HEADER, &token);
    // Another site's page must not sign a browser in as a user of its own choice.
    Ok(if call.is_from_another_site() { reply } else { reply.header(SET_COOKIE, &cookie) })
}

pub fn logout(call: &Call) -> Result<Reply> {
    call.signed_in()?.0.logout()?;
    let reply = Reply::returning("Your token has been cleared");
    Ok(reply.header(SET_COOKIE, &call.session_cookie("", 0)))
}

pub fn token(call: &Call) -> Result<Reply> {
    let make = |mut low: Lowstate| {
        if !["username", "password", "eauth"].iter().all(|key| low.has(key)) {
            return Err(Failure::invalid(r#"Require "username", "password", and "eauth" params"#));
        }
        let session = call.log_in(&mut low)?;
        Ok(map! {
            "start" => session.start,
            "expire" => session.expire,
            "name" => session.user,
            "eauth" => session.eauth,
            "token" => session.token,
        })
    };
    let tokens = Lowstate::all_of(call.data()?)?.into_iter().map(make);
    Ok(Reply::data(tokens.collect::<Result<Vec<Map>>>()?))
}

pub fn run_signed_in(call: &Call) -> Result<Reply> {
    let (client, _) = call.signed_in()?;
    Ok(Reply::returning(run_all(call, Lowstate::all_of(call.data()?)?, |_| Ok(client.clone()))?))
}

pub fn run(call: &Call) -> Result<Reply> {
    let lowstates = Lowstate::all_of(call.data()?)?;
    Ok(Reply::returning(run_all(call, lowstates, |low| call.client_for(low))?))
}

/// Runs them in order, and none unless all are understood.
fn run_all(
    call: &Call,
    lowstates: Vec<Lowstate>,
    client_for: impl Fn(&mut Lowstate) -> Result<Client>,
) -> Result<Vec<Value>> {
    let read = |mut low| Ok((client_for(&mut low)?, Command::read(&call.api.config, low)?));
    let mut returns = Vec::new();
    for (client, command) in lowstates.into_iter().map(read).collect::<Result<Vec<_>>>()? {
        returns.extend(command.run(&client)?);
    }
    Ok(returns)
}

pub fn minions(call: &Call) -> Result<Reply> {
    let (client, _) = call.signed_in()?;
    let target = call.subject("mid").unwrap_or_else(|| "*".into());
    let low = map! { "client" => "local", "tgt" => target, "fun" => "grains.items" };
    Ok(Reply::returning(Command::read(&call.api.config, low.into())?.run(&client)?))
}

pub fn start_jobs(call: &Call) -> Result<Reply> {
    let (client, _) = call.signed_in()?;
    let mut lowstates = Lowstate::all_of(call.data()?)?;
    lowstates.iter_mut().for_each(|low| low.set("client", "local_async"));
    let jobs = run_all(call, lowstates, |_| Ok(client.clone()))?;
    let prefix = &call.api.settings.root_prefix;
    let link = |job: &Value| Some(map! { "href" => format!("{prefix}/jobs/{}", job.get("jid")?) });
    let links = map! { "jobs" => jobs.iter().filter_map(link).collect::<Value>() };
    Ok(Reply::data(map! { "return" => jobs, "_links" => links }).status(StatusCode::ACCEPTED))
}

pub fn jobs(call: &Call) -> Result<Reply> {
    let (client, _) = call.signed_in()?;
    clients::check_enabled(&call.api.config, "runner")?;
    let Some(jid) = call.subject("jid") else { return Ok(Reply::returning([client.jobs()?])) };
    let job = client.job(&jid)?.unwrap_or_else(|| {
        map! {
            "jid" => &jid,
            "Error" => "Cannot contact returner or no job with this jid",
            "Result" => Map::new(),
        }
    });
    let results = job["Result"].as_map().into_iter().flatten();
    let returns: Map = results.map(|(id, result)| (id, result.get("return").cloned())).collect();
    Ok(Reply::data(map! { "info" => [job], "return" => [returns] }))
}

pub fn keys(call: &Call) -> Result<Reply> {
    let (client, _) = call.signed_in()?;
    let low = match call.subject("mid") {
        Some(id) => map! { "fun" => "key.finger", "match" => id },
        None => map! { "fun" => "key.list_all" },
    };
    Ok(Reply::returning(wheel(call, &client, low.into())?))
}

pub fn make_keys(call: &Call) -> Result<Reply> {
    let mut low = Lowstate::one_of(call.data()?)?;
    let client = call.client_for(&mut low)?;
    let id = low.text("mid")?.or(low.text("id_")?).ok_or_else(|| missing("mid"))?;
    let mut asked = map! {
        "fun" => "key.gen_accept",
        "id_" => &id,
        "keysize" => low.count("keysize")?,
        "force" => low.flag("force")?,
    };
    asked.retain(|_, value| !value.is_null());
    let pair = wheel(call, &client, asked.into())?;
    let half = |name| pair.get(name).and_then(Value::as_str);
    let (Some(public), Some(private)) = (half("pub"), half("priv")) else {
        let message = format!("'{id}' has a key already: send force=true to replace it");
        return Err(Failure::new(StatusCode::CONFLICT, message));
    };
    let archive = archive([("minion.pub", 0o644, public), ("minion.pem", 0o600, private)])
        .map_err(|error| Failure::new(StatusCode::INTERNAL_SERVER_ERROR, error))?;
    let name = id.replace(|it: char| !(it.is_ascii_alphanumeric() || "-_.".contains(it)), "_");
    let disposition = format!("attachment; filename=\"saltkeys-{name}.tar\"");
    Ok(Reply::raw("application/x-tar", archive).header(CONTENT_DISPOSITION, &disposition))
}

fn wheel(call: &Call, client: &Client, low: Lowstate) -> Result<Value> {
    clients::check_enabled(&call.api.config, "wheel")?;
    Errand::read(&call.api.config, Kind::Wheel, false, low)?.value(client)
}

fn archive(files: [(&str, u32, &str); 2]) -> io::Result<Vec<u8>> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, mode, text) in files {
        let mut header = tar::Header::new_ustar();
        header.set_entry_type(tar::EntryType::Regular);
        header.set_size(text.len() as u64);
        header.set_mode(mode);
        header.set_uid(0);
        header.set_gid(0);
        header.set_mtime(jiff::Timestamp::now().as_second().unsigned_abs());
        archive.append_data(&mut header, name, text.as_bytes())?;
    }
    archive.into_inner()
}
