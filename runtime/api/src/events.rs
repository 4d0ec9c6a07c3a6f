//! `/events`, the bus as server-sent events, and `/hook`, which puts an event on it.

use std::convert::Infallible;
use std::thread;
use std::time::Duration;

use axum::body::Body;
use axum::http::HeaderName;
use axum::http::header::COOKIE;
use futures::{StreamExt, stream};
use jiff::Timestamp;
pub use saltern_core::clock::stamp;
use saltern_master::client::{Client, Events, Heard};
use saltern_value::{Map, Value, map};
use tokio::sync::mpsc::{self, Sender};

use crate::access::TOKEN_HEADER;
use crate::call::Call;
use crate::reply::{Failure, Reply, Result, to_json};

/// Each has a thread here and another in the master.
pub const MOST_STREAMS: usize = 256;
/// How soon a reader that has left, or a master that is back, is noticed.
const GLANCE: Duration = Duration::from_millis(250);
const MISSED_TAG: &str = "salt/netapi/missed";

pub fn stream(call: &Call) -> Result<Reply> {
    if !call.query.is_empty() {
        let message = "/events takes no query: send the token in X-Auth-Token or the cookie";
        return Err(Failure::invalid(message));
    }
    let (client, session) = call.signed_in()?;
    let slot = (call.api.stream_slots.clone().try_acquire_owned())
        .map_err(|_| Failure::unavailable(format!("{MOST_STREAMS} event streams are open")))?;
    let events = client.events("*")?;
    // One event waits here. The rest wait in the master, which drops them past its own limit.
    let (sender, mut receiver) = mpsc::channel(1);
    let relay = Relay { client, expire: session.expire, sender };
    let relaying = thread::Builder::new().name("events".into());
    relaying.spawn(move || (relay.run(events), drop(slot))).map_err(Failure::unavailable)?;

    let mut is_stopping = call.api.is_stopping.clone();
    let texts = stream::iter(["retry: 400\n".to_owned()])
        .chain(stream::poll_fn(move |context| receiver.poll_recv(context)))
        .take_until(async move { is_stopping.wait_for(|is_stopping| *is_stopping).await.is_ok() });
    let body = Body::from_stream(texts.map(Ok::<_, Infallible>));
    let unbuffered = HeaderName::from_static("x-accel-buffering");
    Ok(Reply::raw("text/event-stream;charset=utf-8", body).header(unbuffered, "no"))
}

struct Relay {
    client: Client,
    expire: f64,
    sender: Sender<String>,
}

impl Relay {
    /// Until the reader leaves or the token is no longer good.
    fn run(self, mut events: Events) -> Option<()> {
        while self.is_wanted() {
            match events.read(Some(GLANCE)) {
                Ok(None) => {}
                Ok(Some(Heard::Event { tag, data })) => self.send(&tag, data)?,
                Ok(Some(Heard::Missed(count))) => self.report_gap(Some(count))?,
                Err(error) if Failure::from(&error).status.is_server_error() => {
                    events = self.subscribe_again()?;
                    self.report_gap(None)?;
                }
                Err(_) => break,
            }
        }
        None
    }

    fn subscribe_again(&self) -> Option<Events> {
        while self.is_wanted() {
            thread::sleep(GLANCE);
            match self.client.events("*") {
                Err(error) if Failure::from(&error).status.is_server_error() => {}
                subscribed => return subscribed.ok(),
            }
        }
        None
    }

    fn is_wanted(&self) -> bool {
        !self.sender.is_closed() && Timestamp::now().as_duration().as_secs_f64() < self.expire
    }

    fn report_gap(&self, count: Option<u64>) -> Option<()> {
        self.send(MISSED_TAG, map! { "count" => count, "_stamp" => stamp() })
    }

    fn send(&self, tag: &str, data: Map) -> Option<()> {
        // A line break in a tag would let its sender write whole events.
        let line = tag.replace(char::is_control, " ");
        let event = to_json(&map! { "tag" => tag, "data" => data }.into());
        self.sender.blocking_send(format!("tag: {line}\ndata: {event}\n\n")).ok()
    }
}

pub fn hook(call: &Call) -> Result<Reply> {
    let client = match call.api.settings.webhook_needs_token {
        true => call.signed_in()?.0,
        false => call.api.master.clone(),
    };
    let parts = call.tail.iter().flat_map(|tail| tail.split('/')).filter(|part| !part.is_empty());
    let tag = ["salt/netapi/hook"].into_iter().chain(parts).collect::<Vec<_>>().join("/");
    if tag.contains(char::is_control) {
        return Err(Failure::invalid("A hook's path cannot hold a control character"));
    }
    let post = Some(call.data()?).filter(Value::is_truthy).unwrap_or_else(|| Map::new().into());
    client
        .fire(&tag, map! { "body" => call.text()?, "post" => post, "headers" => headers(call) })?;
    Ok(Reply::data(map! { "success" => true }))
}

/// Named as `Content-Type` is. Whoever reads the event must not get the sender's token with it.
fn headers(call: &Call) -> Map {
    let mut headers = Map::new();
    for name in call.headers.keys().filter(|name| **name != TOKEN_HEADER && **name != COOKIE) {
        let mut is_start = true;
        let capitalize = |letter: char| {
            let was_start = std::mem::replace(&mut is_start, !letter.is_ascii_alphabetic());
            if was_start { letter.to_ascii_uppercase() } else { letter }
        };
        let lines = call.headers.get_all(name).iter();
        let lines: Vec<_> = lines.map(|line| String::from_utf8_lossy(line.as_bytes())).collect();
        headers.insert(name.as_str().chars().map(capitalize).collect::<String>(), lines.join(", "));
    }
    headers.insert("Remote-Addr", call.peer.to_string());
    headers
}
