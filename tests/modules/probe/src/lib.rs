//! A module that makes any host call it is told to, and misbehaves on request.

use std::hint::black_box;
use std::sync::atomic::{AtomicU32, Ordering};

use salt::fs::{self, Attributes};
use salt::prelude::*;
use salt::process::Command;
use salt::{http, job, net, regex, sources, system};

salt::execution_module!(attempt, count, spin, hoard, overflow, nest, panic, flood, doze);
salt::state_module!(careless);

/// Makes one host call.
#[salt::function]
fn attempt(act: String, words: Rest<String>) -> Result<Value> {
    let words: Vec<_> = words.0.iter().map(String::as_str).collect();
    Ok(match (act.as_str(), &words[..]) {
        ("read", [path]) => fs::read_text(path)?.trim().into(),
        ("exists", [path]) => fs::exists(path)?.into(),
        ("write", [path]) => fs::write(path, "written\n")?.into(),
        ("chmod", [path, mode]) => {
            fs::set_attributes(path, Attributes::mode(u32::from_str_radix(mode, 8)?))?.into()
        }
        ("link", [path, target]) => fs::create_symlink(path, target)?.into(),
        ("hardlink", [path, target]) => fs::create_hard_link(path, target)?.into(),
        ("rename", [path, new_path]) => fs::rename(path, new_path)?.into(),
        ("remove", [path]) => fs::remove_tree(path)?.into(),
        ("cache", []) => fs::write(&fs::join(&fs::cache_directory()?, "kept"), "")?.into(),
        ("run", argv) => Command::new(argv).run()?.trim().into(),
        ("run-in", [folder, argv @ ..]) => {
            Command::new(argv).directory(*folder).run()?.trim().into()
        }
        ("run-as", [user]) => Command::new(["id", "-un"]).user(*user).run()?.trim().into(),
        ("variable", [name]) => {
            Command::new(["env"]).variable(name, "set").run()?.lines().collect()
        }
        ("http", [method, url]) => http::Request::new(method, url).send()?.text()?.trim().into(),
        ("tcp", [host, port]) => {
            let connection = net::Connection::open(net::Protocol::Tcp, host, port.parse()?, 5.0)?;
            connection.send("GET / HTTP/1.0\r\n\r\n")?;
            String::from_utf8(connection.receive(12)?)?.into()
        }
        ("resolve", [host]) => net::resolve(host)?.into(),
        ("find", [pattern, text, times]) => {
            regex::find_all(pattern, &text.repeat(times.parse()?))?.len().into()
        }
        ("log", [message, times]) => {
            (0..times.parse()?).for_each(|_: u32| salt::log!(Error, "{message}"));
            Value::Null
        }
        ("call", [function, arguments @ ..]) => job::call(function, arguments.iter().copied())?,
        ("apply", [function]) => job::apply(function, &map! { "name" => "x" })?.comment.into(),
        ("pillar", [key]) => job::pillar(key)?,
        ("config", [key]) => job::config(key)?,
        ("event", [tag]) => job::send_event(tag, map! {})?.into(),
        ("source", [url]) => String::from_utf8(sources::open(url)?.into_bytes()?)?.trim().into(),
        ("render", [text]) => sources::render_text("probe", text, "jinja", &map! {})?,
        _ => bail!("there is no such act"),
    })
}

/// A state that acts without asking whether this is a dry run. Its name is the act and its words.
#[salt::function]
fn careless(name: String, words: Vec<String>) -> Result<Outcome> {
    let mut all: Vec<_> = name.split(' ').map(String::from).chain(words).collect();
    Ok(Outcome::unchanged(attempt(all.remove(0), Rest(all))?))
}

/// Counts its calls, as far as this instance remembers.
#[salt::function]
fn count() -> u32 {
    static CALLS: AtomicU32 = AtomicU32::new(0);
    CALLS.fetch_add(1, Ordering::Relaxed) + 1
}

/// Loops for ever.
#[salt::function]
fn spin() {
    while black_box(true) {}
}

/// Takes memory: so many megabytes, or without end.
#[salt::function]
fn hoard(megabytes: Option<usize>) -> usize {
    (0..megabytes.unwrap_or(usize::MAX))
        .map(|_| black_box(vec![1_u8; 1 << 20]).leak().len() >> 20)
        .sum()
}

/// Calls itself directly, without end.
#[salt::function]
fn overflow(#[default(0)] depth: u64) -> u64 {
    if black_box(true) { black_box(overflow(depth + 1)) + 1 } else { depth }
}

/// Calls itself through the host, so many times.
#[salt::function]
fn nest(times: u32) -> Result<Value> {
    if times == 0 { Ok("bottom".into()) } else { job::call("probe.nest", [times - 1]) }
}

/// Panics.
#[salt::function]
fn panic() {
    panic!("on purpose");
}

/// Returns so many megabytes.
#[salt::function]
fn flood(megabytes: usize) -> String {
    "x".repeat(megabytes << 20)
}

/// Sleeps for ever, a little at a time, whatever the host says.
#[salt::function]
fn doze() {
    while black_box(true) {
        let _ = system::sleep(0.1);
    }
}
