//! The conformance module. ../../README.md says what each function does.

use salt::fs::{self, Attributes, Entry, Replacement};
use salt::net::{self, Connection, Protocol};
use salt::process::{self, Command};
use salt::watch::{self, ChangeKind, Watcher};
use salt::{
    Change, Context, Error, ErrorKind, Extra, Map, Outcome, Reply, Rest, Result, Value, accounts,
    http, job, log, map, regex, sources, system,
};

salt::execution_module!(
    echo, lookup, kinds, keys, large, greet, gather, fail, crash, exit_with, errors,
    use_job as "job", files, use_sources as "sources", processes, use_accounts as "accounts",
    use_system as "system", use_regex as "regex", network, watches, datagrams, fetch
);
salt::state_module!(kept, broken);

fn pair(first: impl Into<Value>, second: impl Into<Value>) -> Value {
    Value::List(vec![first.into(), second.into()])
}

fn names(entries: Vec<Entry>) -> Vec<String> {
    entries.into_iter().map(|entry| entry.name).collect()
}

/// Returns its argument.
#[salt::function]
fn echo(value: Value) -> Value {
    value
}

/// Returns a key of the pillar.
#[salt::function]
fn lookup(key: String) -> Result<Value> {
    job::pillar(&key)
}

/// Names the types in a list of the pillar.
#[salt::function]
fn kinds(key: String) -> Result<Vec<&'static str>> {
    let kind = |value: &Value| match value {
        Value::Null => "null",
        Value::Bool(_) => "bool",
        Value::Int(_) | Value::BigInt(_) => "int",
        Value::Float(_) => "float",
        Value::Str(_) => "text",
        Value::Bytes(_) => "bytes",
        Value::List(_) => "list",
        Value::Map(_) => "map",
    };
    Ok(job::pillar::<Vec<Value>>(&key)?.iter().map(kind).collect())
}

/// Lists a map's keys.
#[salt::function]
fn keys(value: Map) -> Vec<Value> {
    value.keys().cloned().collect()
}

/// Passes a long text through the host.
#[salt::function]
fn large(size: usize) -> Result<Value> {
    let echoed = job::call("conformance.echo", ["x".repeat(size)])?;
    let text = echoed.as_str().context("the echo is not text")?;
    Ok(pair(text.len(), system::digest("sha256", text)?))
}

/// Greets someone.
#[salt::function]
fn greet(
    /// Whom to greet.
    who: String,
    /// How often.
    #[default(1)]
    times: i64,
    /// Whether to shout.
    loud: bool,
) -> Result<String> {
    Ok(format!("Hello, {who}{}", if loud { '!' } else { '.' }).repeat(times.try_into()?))
}

/// Returns any arguments.
#[salt::function]
fn gather(rest: Rest, extra: Extra) -> Value {
    pair(rest.0, extra.0)
}

/// Fails.
#[salt::function]
fn fail(message: String) -> Result<Value> {
    Err(Error::failed(message))
}

/// Crashes.
#[salt::function]
fn crash() -> Value {
    panic!("on purpose")
}

/// Sets the return code.
#[salt::function]
fn exit_with(retcode: i32) -> Reply {
    Reply::new("leaving").with_retcode(retcode)
}

/// Catches the host's errors.
#[salt::function]
fn errors() -> Result<Vec<&'static str>> {
    let cache = fs::cache_directory()?;
    let errors = [
        job::pillar::<Value>("secret").err(),
        fs::read(&fs::join(&cache, "missing")).err(),
        fs::create_directory(&cache, Attributes::KEEP).err(),
    ];
    let name = |error: Error| match error.kind {
        ErrorKind::Denied => Ok("denied"),
        ErrorKind::NotFound => Ok("not-found"),
        ErrorKind::AlreadyExists => Ok("already-exists"),
        _ => Err(error),
    };
    errors.into_iter().flatten().map(name).collect()
}

/// Uses the job.
#[salt::function]
fn use_job() -> Result<Map> {
    log::write(log::Level::Debug, "the conformance module runs");
    job::send_event("conformance/ran", Map::new())?;
    let reply = job::call_with("conformance.exit_with", vec![], &map! { "retcode" => 3 })?;
    Ok(map! {
        "dry_run" => job::is_dry_run(),
        "grain" => job::grain::<Value>("conformance:colour")?,
        "no_grain" => job::grain::<Option<Value>>("conformance:missing")?,
        "config" => job::config::<Value>("id")?,
        "call" => pair(reply.value, reply.retcode),
        "apply" => job::apply("test.succeed_without_changes", &map! { "name" => "x" })?.comment,
        "has_function" => ["test.ping", "test.missing"].map(job::has_function),
    })
}

/// Uses files.
#[salt::function]
fn files() -> Result<Map> {
    let work = fs::join(&fs::cache_directory()?, "work");
    let [a, b, c, hard, link] = ["a", "b", "c", "hard", "link"].map(|name| fs::join(&work, name));
    fs::create_directory(&work, Attributes::KEEP)?;
    fs::write(&a, "one")?;
    fs::append(&a, "two")?;

    let reader = fs::open(&a)?;
    let start = String::from_utf8(reader.next_bytes(3)?)?;
    let copy = Replacement::new(&b, Attributes::KEEP)?;
    copy.copy_from(&reader)?;
    copy.commit()?;
    fs::rename(&b, &c)?;

    fs::set_attributes(&a, Attributes::mode(0o600))?;
    fs::set_times(&a, 1000.0, 2000.0)?;
    fs::create_hard_link(&hard, &a)?;
    fs::create_symlink(&link, &a)?;
    let stat = fs::metadata(&a)?.context("the file is gone")?;
    let mut found = map! {
        "read" => fs::read_text(&a)?,
        "copy" => [start, fs::open(&c)?.digest("sha256")?],
        "stat" => [stat.size, stat.mode.into(), stat.modified as u64, stat.links],
        "missing" => !fs::exists(&b)?,
        "link" => fs::read_link(&link)? == a,
        "real_path" => fs::real_path(&link)? == fs::real_path(&a)?,
        "names" => names(fs::list_directory(&work)?),
        "has_space" => fs::file_system_usage(&work)?.total_bytes > 0,
    };
    fs::remove(&c)?;
    fs::remove_tree(&work)?;
    found.insert("removed", !fs::exists(&work)?);
    Ok(found)
}

/// Uses the file roots.
#[salt::function]
fn use_sources() -> Result<Map> {
    let own = "salt://_modules/conformance.wasm";
    let (template, context) = ("sum: {{ a + 1 }}", map! { "a" => 2 });
    Ok(map! {
        "exists" => [sources::metadata(own)?.is_some(), sources::metadata("salt://missing")?.is_some()],
        "start" => Value::Bytes(sources::open(own)?.next_bytes(4)?),
        "names" => names(sources::list_tree("salt://_modules")?),
        "rendered" => sources::render_text::<Value>("sum", template, "jinja|yaml", &context)?,
    })
}

/// Runs programs.
#[salt::function]
fn processes() -> Result<Map> {
    let cat = Command::new(["cat"]).input("fed").output()?;
    let printenv = Command::new(["printenv", "CONFORMANCE"]).variable("CONFORMANCE", "given");
    process::set_variable("CONFORMANCE", Some("set"))?;
    let variable = process::variables().into_iter().find(|(name, _)| name == "CONFORMANCE");
    Ok(map! {
        "cat" => pair(cat.status, cat.stdout_text()),
        "printenv" => String::from_utf8(printenv.output()?.stdout)?,
        "variable" => variable.map(|(_, value)| value),
        "started" => Command::new(["true"]).start()? > 0,
        "which" => ["cat", "no-such-program"].map(|name| process::which(name).is_some()),
    })
}

/// Looks up users and groups.
#[salt::function]
fn use_accounts() -> Result<Map> {
    let owner = fs::metadata(&fs::cache_directory()?)?.map(|cache| cache.uid);
    Ok(map! {
        "uid" => accounts::user("root")?.map(|user| user.uid),
        "group" => accounts::group_by_id(0)?.map(|group| group.name),
        "in_group" => accounts::groups_of("root")?.contains(&0),
        "nobody" => accounts::user("no-such-user")?.is_none(),
        "own" => owner == Some(accounts::own_ids().0),
    })
}

/// Uses time, randomness and hashes.
#[salt::function]
fn use_system() -> Result<Map> {
    let before = system::now();
    system::sleep(0.01)?;
    Ok(map! {
        "now" => system::now() > before,
        "time" => system::format_utc_time(86400.0, "%Y-%m-%d")?,
        "random" => system::random_bytes(16).len(),
        "digest" => system::digest("md5", "abc")?,
    })
}

/// Uses regular expressions.
#[salt::function]
fn use_regex() -> Result<Map> {
    let text = "é a1";
    let span = |group: &str| {
        let start = group.as_ptr().addr() - text.as_ptr().addr();
        [start, start + group.len()]
    };
    let spans = |found: regex::Match| [0, 1, 2].map(|index| found.group(index).map(span));
    let found: Vec<_> = regex::find_all(r"(a)(x)?\d", text)?.into_iter().map(spans).collect();
    let (replaced, count) = regex::replace(r"a(\d)", "a1 a2", r"b\1", 1)?;
    Ok(map! {
        "found" => found,
        "replaced" => pair(replaced, count),
        "escaped" => regex::escape("a.b"),
    })
}

/// Uses HTTP and sockets.
#[salt::function]
fn network(port: u16) -> Result<Map> {
    let response = http::Request::get(&format!("http://127.0.0.1:{port}/hello.txt")).send()?;
    let length = response.headers.iter().find(|(name, _)| name == "content-length").cloned();
    let connection = Connection::open(Protocol::Tcp, "127.0.0.1", port, 30.0)?;
    connection.send("GET /hello.txt HTTP/1.0\r\n\r\n")?;
    Ok(map! {
        "status" => u32::from(response.status),
        "length" => length.map(|(_, value)| value),
        "body" => response.text()?,
        "socket" => String::from_utf8(connection.receive(4)?)?,
        "resolved" => net::resolve("127.0.0.1")?,
        "loopback" => net::local_addresses()?.iter().any(|local| local.address == "127.0.0.1"),
    })
}

/// Watches a directory.
#[salt::function]
fn watches() -> Result<Vec<Value>> {
    let watched = fs::join(&fs::cache_directory()?, "watched");
    fs::create_directory(&watched, Attributes::KEEP)?;
    let watcher = Watcher::new()?;
    watcher
        .add(&watched, &[ChangeKind::Created, ChangeKind::Deleted, ChangeKind::DeletedItself])?;
    fs::create_directory(&fs::join(&watched, "a"), Attributes::KEEP)?;
    fs::remove_tree(&watched)?;
    let shown = |change: watch::Change| {
        let kind = match change.kind {
            ChangeKind::Created => "created",
            ChangeKind::Deleted => "deleted",
            ChangeKind::DeletedItself => "deleted-itself",
            _ => "another",
        };
        let name = change.path.rsplit('/').next();
        Value::List(vec![kind.into(), name.into(), change.is_directory.into()])
    };
    Ok(watcher.take(30.0)?.into_iter().map(shown).collect())
}

/// Uses UDP.
#[salt::function]
fn datagrams(port: u16) -> Result<Value> {
    let connection = Connection::open(Protocol::Udp, "127.0.0.1", port, 30.0)?;
    connection.send("one")?;
    connection.send("two")?;
    let first = String::from_utf8(connection.receive(100)?)?;
    Ok(pair(first, String::from_utf8(connection.receive(100)?)?))
}

/// Uses HTTPS.
#[salt::function]
fn fetch(url: String, anyone: bool) -> Result<String> {
    let trust = match job::pillar("conformance")? {
        Some(certificates) => http::Trust::Certificates(certificates),
        None if anyone => http::Trust::Anyone,
        None => http::Trust::System,
    };
    http::Request::get(&url).trust(trust).send()?.text()
}

/// Keeps a text in the cache.
#[salt::function]
fn kept(name: String) -> Result<Outcome> {
    let path = fs::join(&fs::cache_directory()?, "kept");
    let old = fs::read_text_if_exists(&path)?;
    if old.as_ref() == Some(&name) {
        return Ok(Outcome::unchanged(format!("{name} is kept")));
    }
    Change::new(map! { "old" => old, "new" => &name })
        .would(format!("{name} would be kept"))
        .did(format!("Kept {name}"))
        .apply(|| fs::write(&path, &name))
}

/// Fails.
#[salt::function]
fn broken(name: String) -> Result<Outcome> {
    Err(Error::failed(format!("{name} is broken")))
}
