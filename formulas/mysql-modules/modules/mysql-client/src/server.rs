//! Talks to a server through the `mysql` client. SQL goes on its input, and the password in its
//! environment.

use salt::prelude::*;
use salt::process::{self, Command};
use salt::{ErrorKind, job};

use crate::sql::given;
use crate::table::{self, Table};

/// What sets the command line under `query` in the manifests apart from the one under `run`.
const READ_ONLY: &str = "--init-command=SET SESSION TRANSACTION READ ONLY";
/// Quoting, and the form of `SHOW GRANTS`, depend on these.
const PRELUDE: &str = "SET sql_mode = '', sql_quote_show_create = 1;\n";
const ERRORS_OF_NO_SERVER: [&str; 2] = ["2002", "2003"];

#[derive(Arguments, Clone)]
pub struct Server {
    /// The server's host. The default of each `connection_KEY` is the config's `mysql.KEY`.
    connection_host: Option<String>,
    /// The server's port.
    connection_port: Option<String>,
    /// The server's socket.
    connection_unix_socket: Option<String>,
    /// The user to connect as.
    connection_user: Option<String>,
    /// The password to connect with.
    connection_pass: Option<String>,
    /// The default database.
    connection_db: Option<String>,
    /// An option file to take the login from, in place of the config.
    connection_default_file: Option<String>,
    /// Only `client` is supported.
    connection_default_group: Option<String>,
    /// Has no effect: text always travels as UTF-8.
    _connection_charset: Option<String>,
    extra: Extra,
}

impl Server {
    pub(crate) fn in_database(&self, database: &str) -> Self {
        Self { connection_db: Some(database.into()), ..self.clone() }
    }

    pub(crate) fn logged_in_as(&self, user: &str, password: &str) -> Self {
        let (connection_user, connection_pass) = (Some(user.into()), Some(password.into()));
        Self { connection_user, connection_pass, ..self.in_database("") }
    }

    pub(crate) fn user(&self) -> Result<Option<String>> {
        self.setting(&self.connection_user, "user")
    }

    /// An argument, or else `mysql.KEY` from the config, grains or pillar.
    fn setting(&self, argument: &Option<String>, key: &str) -> Result<Option<String>> {
        if argument.is_some() || self.connection_default_file.is_some() {
            return Ok(given(argument).map(Into::into));
        }
        let value = job::call("config.option", [format!("mysql.{key}")])?;
        Ok(value.is_truthy().then(|| value.to_string()))
    }

    fn client(&self, is_read_only: bool) -> Result<Command> {
        self.extra.refuse(&["connection_conv"])?;
        let flags = &self.extra.0["client_flags"];
        let is_always_on = |flag: &Value| *flag == "multi_statements" || *flag == "multi_results";
        ensure!(
            flags.is_null() || flags.one_or_many().iter().all(is_always_on),
            "of client_flags, only multi_statements and multi_results are supported"
        );
        let group = self.setting(&self.connection_default_group, "default_group")?;
        ensure!(group.is_none_or(|group| group == "client"), "default_group is not supported");
        let program = ["mariadb", "mysql"].into_iter().find(|name| process::which(name).is_some());
        let program = program.ok_or_else(|| {
            let hint = "hint: install the client of MariaDB or MySQL";
            Error::new(ErrorKind::NotFound, format!("mysql was not found\n{hint}"))
        })?;
        let file = self.setting(&self.connection_default_file, "default_file")?;
        let host = self.setting(&self.connection_host, "host")?;
        let socket = self.setting(&self.connection_unix_socket, "unix_socket")?;
        // Given a port, MariaDB's client would leave the socket for TCP.
        let uses_socket = socket.is_some() && host.as_ref().is_none_or(|host| host == "localhost");
        let options = [
            ("host", host),
            ("port", self.setting(&self.connection_port, "port")?.filter(|_| !uses_socket)),
            ("socket", socket.filter(|_| uses_socket)),
            ("user", self.user()?),
            ("database", self.setting(&self.connection_db, "db")?),
        ];
        // Binary mode turns off the client's own commands, such as `system`.
        let client = Command::new([program])
            .arg(file.map_or("--no-defaults".into(), |file| format!("--defaults-file={file}")))
            .args(["--xml", "--binary-mode", "--local-infile=0", "--default-character-set=utf8mb4"])
            .flag(READ_ONLY, is_read_only)
            .args(
                options.into_iter().filter_map(|(key, value)| Some(format!("--{key}={}", value?))),
            );
        Ok(match self.setting(&self.connection_pass, "pass")? {
            Some(password) => client.variable("MYSQL_PWD", &password),
            None => client,
        })
    }

    /// Runs statements up to the first that fails, and gives each result that has rows or columns.
    /// A server that cannot be reached gives [`ErrorKind::NotFound`].
    pub(crate) fn run(&self, script: &str, is_read_only: bool) -> Result<Vec<Table>> {
        let output = self.client(is_read_only)?.input(script).output()?;
        if output.succeeded() {
            return Ok(table::parse(&output.stdout_text()));
        }
        // The client may first repeat the statement, password and all.
        let complaint = output.stderr_text();
        let mut lines = complaint.lines().rev();
        let error = lines.find_map(|line| line.strip_prefix("ERROR ")?.split_once(": "));
        let Some((place, reason)) = error else {
            let last = complaint.lines().last().unwrap_or_default();
            bail!("mysql failed with status {}: {last}", output.status);
        };
        let code = place.split(' ').next().unwrap_or(place);
        ensure!(code != "at", "mysql refused the SQL {place}: {reason}");
        let is_away = ERRORS_OF_NO_SERVER.contains(&code);
        let kind = if is_away { ErrorKind::NotFound } else { ErrorKind::Failed };
        Err(Error::new(kind, format!("MySQL Error {code}: {reason}")))
    }

    pub(crate) fn execute(&self, statements: &str) -> Result<bool> {
        let done = self.run(&format!("{PRELUDE}{statements}"), false);
        // A syntax error quotes the rest of the statement, which may hold a password.
        done.map(|_| true).map_err(|Error { kind, message }| {
            Error::new(kind, message.split(" near '").next().unwrap_or_default())
        })
    }

    pub(crate) fn select(&self, query: &str) -> Result<Table> {
        Ok(self.run(&format!("{PRELUDE}{query}"), true)?.pop().unwrap_or_default())
    }

    /// The first column of each row.
    pub(crate) fn column(&self, query: &str) -> Result<Vec<String>> {
        let rows = self.select(query)?;
        Ok(rows.iter().filter_map(|row| row.values().next()).map(Value::to_string).collect())
    }

    pub(crate) fn version(&self) -> Result<String> {
        self.column("SELECT VERSION()")?.pop().context("the server gave no version")
    }

    pub(crate) fn is_mariadb(&self) -> Result<bool> {
        Ok(self.version()?.contains("MariaDB"))
    }
}
