use salt::prelude::*;
use salt::process::Command;
use salt::{fs, http, job, net};

salt::execution_module!(read, write, link, exec, which, fetch, call, dial, quiet);
salt::state_module!(enabled, hasty, vague, restless);

/// Reads a file.
#[salt::function]
fn read(path: String) -> Result<Option<String>> {
    fs::read_text_if_exists(&path)
}

#[salt::function]
fn write(path: String, text: String) -> Result<()> {
    fs::write(&path, text)
}

#[salt::function]
fn link(path: String, target: String) -> Result<()> {
    fs::create_symlink(&path, &target)
}

#[salt::function]
fn exec(argv: Rest<String>) -> Result<String> {
    Command::new(argv.0).run()
}

#[salt::function]
fn which(program: String) -> Option<String> {
    salt::process::which(&program)
}

#[salt::function]
fn fetch(url: String) -> Result<String> {
    http::Request::get(&url).send()?.successful()?.text()
}

#[salt::function]
fn call(function: String, arguments: Rest) -> Result<Value> {
    job::call(&function, arguments.0)
}

#[salt::function]
fn dial(port: u16) -> Result<()> {
    net::Connection::open(net::Protocol::Tcp, "127.0.0.1", port, 5.0).map(drop)
}

/// Keeps a denial to itself.
#[salt::function]
fn quiet() -> bool {
    job::pillar::<Value>("secret").is_ok()
}

#[salt::function]
fn enabled(name: String) -> Result<Outcome> {
    if Command::new(["webctl", "enabled", &name]).succeeds()? {
        return Ok(Outcome::unchanged("It is enabled"));
    }
    Change::new(map! { &name => "enabled" }).apply(|| Command::new(["webctl", "enable", &name]).run())
}

/// Forgets the dry run.
#[salt::function]
fn hasty(name: String) -> Result<Outcome> {
    let path = fs::join("/etc", &name);
    if fs::exists(&path)? {
        return Ok(Outcome::unchanged("It is there"));
    }
    fs::write(&path, "")?;
    Ok(Outcome::unchanged("Made it").with_changes(map! { "made" => path }))
}

/// Learns its changes only by making them.
#[salt::function]
fn vague(name: String) -> Result<Outcome> {
    let path = fs::join("/etc", &name);
    if fs::exists(&path)? {
        return Ok(Outcome::unchanged("It is there"));
    }
    Change::new(map! { "version" => "latest" }).apply_with(|outcome| {
        outcome.changes = map! { "version" => 2 };
        fs::write(&path, "2")
    })
}

/// Never looks.
#[salt::function]
fn restless(name: String) -> Result<Outcome> {
    Change::new(map! { "poked" => name }).apply(|| Ok(()))
}
