//! Talks to a server through `psql`. SQL goes on its input, and the login in its environment.

use salt::prelude::*;
use salt::process::{Command, Output};
use salt::{ErrorKind, job};

use crate::sql::{given, literal};

/// What sets the command line under `query` in the manifests apart from the one under `run`.
const READ_ONLY: [&str; 2] = ["--single-transaction", "--command=SET TRANSACTION READ ONLY"];
/// Terse errors do not quote the statement, which may hold a password's hash.
const PRELUDE: &str = "\\set ON_ERROR_STOP on\n\\set VERBOSITY terse\n";
const STATUS_NO_CONNECTION: i32 = 2;

#[derive(Arguments)]
pub struct Login {
    /// The role to connect as. The default is the config's `postgres.user`.
    pub user: Option<String>,
    /// The server's host, or the folder of its socket. The default is `postgres.host`.
    pub host: Option<String>,
    /// The server's port. The default is `postgres.port`.
    pub port: Option<String>,
    /// The database to connect to. The default is `postgres.maintenance_db`, or else `postgres`.
    pub maintenance_db: Option<String>,
    /// The password to connect with. The default is `postgres.pass`.
    pub password: Option<String>,
}

#[derive(Arguments)]
pub struct RunAs {
    /// The system user who runs `psql`. For a local socket the default is `postgres`.
    pub runas: Option<String>,
}

#[derive(Arguments)]
pub struct Server {
    pub login: Login,
    pub account: RunAs,
}

/// The same arguments under the names that states and schema functions have for them.
#[derive(Arguments)]
pub struct DbLogin {
    /// The system user who runs `psql`. For a local socket the default is `postgres`.
    user: Option<String>,
    /// The role to connect as. The default is the config's `postgres.user`.
    db_user: Option<String>,
    /// The password to connect with. The default is `postgres.pass`.
    db_password: Option<String>,
    /// The server's host, or the folder of its socket. The default is `postgres.host`.
    db_host: Option<String>,
    /// The server's port. The default is `postgres.port`.
    db_port: Option<String>,
}

impl DbLogin {
    pub fn server(self, maintenance_db: Option<String>) -> Server {
        let Self { user: runas, db_user: user, db_password: password, db_host, db_port } = self;
        let login = Login { user, host: db_host, port: db_port, maintenance_db, password };
        Server { login, account: RunAs { runas } }
    }
}

#[derive(Arguments)]
pub struct StateLogin {
    login: DbLogin,
    /// The database to connect to. The default is `postgres.maintenance_db`, or else `postgres`.
    maintenance_db: Option<String>,
}

impl StateLogin {
    pub fn server(self) -> Server {
        self.login.server(self.maintenance_db)
    }
}

/// `postgres.KEY` from the config, grains or pillar.
fn setting(key: &str) -> Result<Option<String>> {
    let value = job::call("config.option", [format!("postgres.{key}")])?;
    Ok(value.is_truthy().then(|| value.to_string()))
}

/// Runs one of PostgreSQL's programs, from `postgres.bins_dir` if it is there.
pub(crate) fn run(program: &str, prepare: impl Fn(Command) -> Command) -> Result<Output> {
    let timeout = Option::<f64>::from_value(setting("timeout")?.into());
    let timeout = timeout.context("postgres.timeout")?;
    let configured = setting("bins_dir")?.map(|folder| salt::fs::join(&folder, program));
    for path in configured.into_iter().chain([program.to_owned()]) {
        match prepare(Command::new([path]).timeout(timeout)).output() {
            Err(error) if error.kind == ErrorKind::NotFound => {}
            Ok(output) if output.timed_out => bail!("{program} took longer than postgres.timeout"),
            other => return other,
        }
    }
    let hint = "hint: install PostgreSQL, or name the folder of its programs as postgres.bins_dir";
    Err(Error::new(ErrorKind::NotFound, format!("{program} was not found\n{hint}")))
}

impl Server {
    /// A server that cannot be reached gives [`ErrorKind::NotFound`].
    fn psql(&self, options: &[&str], script: &str) -> Result<String> {
        // psql would drop the rest of the line, closing quote and all.
        ensure!(!script.contains('\0'), "PostgreSQL takes no text with a NUL character");
        let or_setting = |value: &Option<String>, key| match given(value) {
            Some(value) => Ok(Some(value.to_owned())),
            None => setting(key),
        };
        let Login { user, host, port, maintenance_db, password } = &self.login;
        let host = or_setting(host, "host")?;
        let is_local = host.as_ref().is_none_or(|host| host.starts_with('/'));
        let database = or_setting(maintenance_db, "maintenance_db")?;
        let variables = [
            ("PGHOST", host),
            ("PGPORT", or_setting(port, "port")?),
            ("PGUSER", or_setting(user, "user")?),
            ("PGPASSWORD", or_setting(password, "pass")?),
            ("PGDATABASE", database.or(Some("postgres".into()))),
            ("PGCLIENTENCODING", Some("UTF8".into())),
        ];
        let runas = given(&self.account.runas).or(is_local.then_some("postgres"));
        if let Some(runas) = runas
            && salt::accounts::user(runas)?.is_none()
        {
            return Err(Error::new(ErrorKind::NotFound, format!("there is no user '{runas}'")));
        }
        let output = run("psql", |psql| {
            let psql = psql.arg("-Xqw").args(options).arg("--file=-").user(runas);
            let set = variables.iter().filter_map(|(name, value)| Some((name, value.as_ref()?)));
            set.fold(psql, |psql, (name, value)| psql.variable(name, value))
                .input(format!("{PRELUDE}{script}\n"))
        })?;
        let complaint = output.complaint();
        match output.status {
            0 => Ok(output.stdout_text()),
            STATUS_NO_CONNECTION => Err(Error::new(ErrorKind::NotFound, complaint)),
            _ => bail!("{}", complaint.split_once("ERROR:  ").map_or(&*complaint, |(_, why)| why)),
        }
    }

    /// Runs statements one by one, up to the first that fails.
    pub(crate) fn execute(&self, statements: &str) -> Result<bool> {
        self.psql(&[], statements).map(|_| true)
    }

    /// Runs statements, all or none.
    pub(crate) fn transact(&self, statements: &str) -> Result<bool> {
        self.execute(&format!("BEGIN;\n{statements};\nCOMMIT;"))
    }

    fn copy_out(&self, options: &[&str], query: &str) -> Result<Vec<Map>> {
        // `\gexec` hands the text to the server, so psql acts on no backslash or colon in it.
        let copy = literal(&format!("COPY ({query}\n) TO STDOUT WITH CSV HEADER"));
        let table = self.psql(options, &format!("SET datestyle = ISO; SELECT {copy} \\gexec"))?;
        let mut reader = csv::Reader::from_reader(table.as_bytes());
        let columns = reader.headers()?.clone();
        reader.records().map(|row| Ok(columns.iter().zip(&row?).collect())).collect()
    }

    /// The rows of a query, as text, in a read-only transaction.
    pub(crate) fn select(&self, query: &str) -> Result<Vec<Map>> {
        self.copy_out(&READ_ONLY, query)
    }

    /// A catalog is a query that gives each object's name in the column `key`.
    pub(crate) fn list(&self, catalog: &str) -> Result<Map> {
        Ok(self.select(catalog)?.into_iter().map(entry).collect())
    }

    /// The server compares, since it shortens long names.
    pub(crate) fn find(&self, catalog: &str, name: &str) -> Result<Option<Map>> {
        let query = format!("SELECT * FROM ({catalog}) t WHERE key = {}", literal(name));
        Ok(self.select(&query)?.pop().map(|row| entry(row).1))
    }
}

fn entry(mut row: Map) -> (Value, Map) {
    (row.remove("key").unwrap_or_default(), row)
}

/// The server's version.
#[salt::function]
pub fn version(server: Server) -> Result<Value> {
    let row = server.select("SELECT current_setting('server_version') AS version")?.pop();
    Ok(row.context("the server gave no version")?["version"].clone())
}

/// Runs a query that returns rows, and gives each as a mapping of column names to text.
#[salt::function]
pub fn psql_query(
    /// A SELECT, or another statement with RETURNING.
    query: String,
    server: Server,
    /// Asks for a read-write transaction, even where the server's default is read-only.
    write: bool,
) -> Result<Vec<Map>> {
    let options: &[&str] = match (write, job::is_dry_run()) {
        (true, _) => &["--command=SET default_transaction_read_only = off"],
        (false, true) => &READ_ONLY,
        (false, false) => &[],
    };
    server.copy_out(options, query.trim().trim_end_matches(';'))
}
