//! A driver whose device answers each line with a line.

use salt::net::{Connection, Protocol};
use salt::prelude::*;
use salt::{Device, Driver, Operations, fs, job, operations};

salt::proxy_module!(Gadget);
salt::execution_module!(read_host);

struct Gadget {
    connection: Connection,
    settings: Map,
}

impl Gadget {
    fn say(&self, line: &str) -> Result<String> {
        self.connection.send(format!("{line}\n"))?;
        let answer = String::from_utf8(self.connection.receive(200)?)?;
        ensure!(!answer.is_empty(), "the device hung up");
        Ok(answer.trim().into())
    }
}

impl Driver for Gadget {
    const QUERIES: Operations = operations![ask as "gadget.ask", attempt as "gadget.attempt"];
    const CHANGES: Operations = operations![ask as "gadget.tell"];

    fn connect(Device { settings, .. }: Device) -> Result<Self> {
        let (host, port) = (settings["host"].to_string(), settings["port"].to_string().parse()?);
        let connection = Connection::open(Protocol::Tcp, &host, port, 600.0)?;
        let gadget = Self { connection, settings };
        gadget.say(&format!("hello {}", gadget.settings["secret"]))?;
        Ok(gadget)
    }

    fn ping(&mut self) -> Result<()> {
        self.say("ping").map(drop)
    }

    fn grains(&mut self) -> Result<Map> {
        Ok(map! { "model" => self.say("model")?, "id" => "forged" })
    }

    fn disconnect(self) {
        self.say("bye").ok();
    }
}

/// Sends a line, and returns the answer.
#[salt::function]
fn ask(gadget: &Gadget, line: String) -> Result<String> {
    gadget.say(&line)
}

/// Tries something that a driver should not do.
#[salt::function]
fn attempt(gadget: &Gadget, act: String) -> Result<Value> {
    match act.as_str() {
        "settings" => Ok(gadget.settings.clone().into()),
        "pillar" => job::pillar(""),
        "config" => job::config(""),
        "call" => job::call("test.echo", ["called"]),
        "crash" => panic!("on request"),
        port => {
            Connection::open(Protocol::Tcp, "127.0.0.1", port.parse()?, 5.0).map(|_| true.into())
        }
    }
}

/// Reads a file of the machine that it runs on.
#[salt::function]
fn read_host() -> Result<String> {
    fs::read_text("/etc/passwd")
}
