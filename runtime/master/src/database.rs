//! Opens the master's SQLite files, each of which has a format version.

use std::fs::OpenOptions;
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rusqlite::{Connection, TransactionBehavior};
use saltern_core::Config;

pub(crate) struct Format {
    /// In `cachedir`.
    pub file_name: &'static str,
    pub version: i64,
    pub schema: &'static str,
}

impl Format {
    pub fn path(&self, config: &Config) -> PathBuf {
        config.cache_dir().join(self.file_name)
    }

    /// For the master, which makes the file if there is none.
    pub fn create(&self, config: &Config) -> Result<Connection> {
        let path = self.path(config);
        let create = || {
            // SQLite gives its other files the mode of this one. Closing a file drops the
            // process's locks on it, so an existing one is not opened here.
            if !path.try_exists()? {
                OpenOptions::new().append(true).create(true).mode(0o600).open(&path)?;
            }
            let connection = Connection::open(&path)?;
            // With a write-ahead log, NORMAL syncs at checkpoints and not at each commit.
            connection.execute_batch(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
                 PRAGMA journal_size_limit = 16777216;",
            )?;
            self.prepare(connection)
        };
        create().with_context(|| format!("cannot open {}", path.display()))
    }

    /// A master that has never run has an empty database, and nothing is created for it.
    pub fn open(&self, config: &Config) -> Result<Connection> {
        let path = self.path(config);
        let open = || match path.try_exists()? {
            true => self.prepare(Connection::open(&path)?),
            false => self.prepare(Connection::open_in_memory()?),
        };
        open().with_context(|| format!("cannot open {}", path.display()))
    }

    fn prepare(&self, mut connection: Connection) -> Result<Connection> {
        connection.busy_timeout(Duration::from_secs(10))?;
        let version =
            |database: &Connection| database.query_row("PRAGMA user_version", [], |row| row.get(0));
        if version(&connection) == Ok(0) {
            let creation = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            if version(&creation) == Ok(0) {
                creation.execute_batch(self.schema)?;
                creation.pragma_update(None, "user_version", self.version)?;
            }
            creation.commit()?;
        }
        let found: i64 = version(&connection)?;
        ensure!(
            found == self.version,
            "it has format {found}, and this Saltern reads format {}\n\
             hint: upgrade Saltern, or move the file away to start without its content",
            self.version
        );
        Ok(connection)
    }
}
