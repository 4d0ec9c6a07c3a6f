//! The user's own SQL.

use salt::prelude::*;
use salt::{fs, job, system};

use crate::database;
use crate::server::Server;
use crate::sql::given;
use crate::table::Table;

/// The server's version.
#[salt::function]
pub fn version(server: Server) -> Result<String> {
    server.version()
}

/// Runs SQL and describes its last result. `shape` gives each row its form.
fn answer(server: &Server, sql: &str, shape: fn(Map) -> Value) -> Result<Map> {
    let start = system::now();
    let sql = sql.trim_start_matches('\u{feff}').trim_end().trim_end_matches(';');
    let mut tables = server.run(&format!("{sql}\n;SELECT ROW_COUNT() AS n"), job::is_dry_run())?;
    let seconds = system::now() - start;
    let human =
        if seconds < 0.2 { format!("{:.1}ms", seconds * 1000.0) } else { format!("{seconds:.2}s") };
    let time = map! { "human" => human, "raw" => format!("{seconds:.5}") };
    let count = tables.pop().and_then(|mut rows| rows.pop()).context("the query did not end")?;
    // The count is -1 after a statement that returns rows.
    if let Ok(count) = u64::from_value(count["n"].clone()) {
        return Ok(map! { "query time" => time, "rows affected" => count });
    }
    let rows: Table = tables.pop().unwrap_or_default();
    let columns = Value::from_iter(rows.iter().take(1).flat_map(|row| row.keys()));
    let (count, results) = (rows.len(), Value::from_iter(rows.into_iter().map(shape)));
    Ok(
        map! { "query time" => time, "rows returned" => count, "columns" => columns, "results" => results },
    )
}

/// Runs SQL. Gives `columns`, `results` as text and `rows returned`; or else `rows affected`.
#[salt::function]
pub fn query(
    /// The default database.
    database: String,
    /// The statements. The answer is about the last.
    query: String,
    server: Server,
) -> Result<Map> {
    answer(&server.in_database(&database), &query, |row| row.values().collect())
}

#[derive(Arguments)]
pub struct Run {
    /// A label for the query.
    _name: String,
    /// The default database.
    database: String,
    /// Where the answer goes besides the comment: a file, or the word `grain`.
    output: Option<String>,
    /// The grain for the answer.
    grain: Option<String>,
    /// The key in that grain for the answer.
    key: Option<String>,
    /// False skips the query if the file, grain or key exists.
    #[default(true)]
    overwrite: bool,
    /// Looks for the database first, to give a plainer error.
    #[default(true)]
    check_db_exists: bool,
}

enum Output<'a> {
    Comment,
    File(&'a str),
    Grain(&'a str, Option<&'a str>),
}

impl Output<'_> {
    /// Its kind and its name.
    fn shown(&self) -> Option<(&str, String)> {
        match self {
            Self::Comment => None,
            Self::File(path) => Some(("File", (*path).into())),
            Self::Grain(grain, None) => Some(("Grain", (*grain).into())),
            Self::Grain(grain, Some(key)) => Some(("Grain", format!("{grain}:{key}"))),
        }
    }

    fn exists(&self) -> Result<bool> {
        Ok(match self {
            Self::Comment => false,
            Self::File(path) => fs::is_file(path)?,
            Self::Grain(grain, None) => job::grain::<Option<Value>>(grain)?.is_some(),
            Self::Grain(grain, Some(key)) => !job::grain::<Map>(grain)?[*key].is_null(),
        })
    }

    /// Stores the answer, and says where.
    fn store(&self, answer: Map) -> Result<String> {
        let name = self.shown().map(|(_, name)| name).unwrap_or_default();
        match *self {
            Self::Comment => Ok("Executed".into()),
            Self::File(path) => {
                let pairs: Vec<_> = match answer["results"].as_list() {
                    Some(rows) => rows.iter().filter_map(Value::as_map).flatten().collect(),
                    None => answer.iter().collect(),
                };
                let lines = pairs.iter().map(|(column, value)| format!("{column}:{value}\n"));
                fs::write(path, String::from_iter(lines))?;
                Ok(format!("Executed. Output into {name}"))
            }
            Self::Grain(grain, key) => {
                let mut value = answer;
                if let Some(key) = key {
                    let answer = std::mem::replace(&mut value, job::grain(grain)?);
                    value.insert(key, answer);
                }
                job::call("grains.setval", [Value::from(grain), value.into()])?;
                Ok(format!("Executed. Output into grain: {name}"))
            }
        }
    }
}

impl Run {
    fn apply(&self, server: &Server, sql: impl FnOnce() -> Result<String>) -> Result<Outcome> {
        let output = match given(&self.output) {
            None => Output::Comment,
            Some("grain") => Output::Grain(
                given(&self.grain).context("output type 'grain' needs the grain parameter")?,
                given(&self.key),
            ),
            Some(path) => Output::File(path),
        };
        let would = match output.shown() {
            Some((kind, name)) if !self.overwrite && output.exists()? => {
                let comment = format!("No execution needed. {kind} {name} already set");
                return Ok(Outcome::unchanged(comment));
            }
            Some((kind, name)) => format!("storing result in {}: {name}", kind.to_lowercase()),
            None => "not storing result".into(),
        };
        let change = Change::new(Map::new()).would(format!("Query would execute, {would}"));
        change.apply_with(|outcome| {
            let name = &self.database;
            let is_missing = self.check_db_exists && database::find(server, name)?.is_none();
            ensure!(!is_missing, "Database {name} is not present");
            let answer = answer(&server.in_database(name), &sql()?, Into::into)?;
            outcome.comment = format!("{answer:?}");
            let stored =
                output.store(answer).context("The query ran, but its answer was not stored");
            outcome.changes.insert("query", stored?);
            Ok(())
        })
    }
}

/// Runs SQL.
#[salt::function]
pub fn run(
    run: Run,
    /// The statements. The answer is about the last.
    query: String,
    server: Server,
) -> Result<Outcome> {
    run.apply(&server, || Ok(query))
}

/// Runs a file of SQL.
#[salt::function]
pub fn run_file(
    run: Run,
    /// A path, or a `salt://` URL.
    query_file: String,
    /// The environment of the URL. The default is the state's.
    saltenv: Option<String>,
    server: Server,
) -> Result<Outcome> {
    run.apply(&server, || {
        if !query_file.contains("://") {
            return fs::read_text(&query_file);
        }
        let query = given(&saltenv).map(|name| format!("?saltenv={name}")).unwrap_or_default();
        let bytes = salt::sources::open(&format!("{query_file}{query}"))?.into_bytes()?;
        String::from_utf8(bytes).context(&query_file)
    })
}
