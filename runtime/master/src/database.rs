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
    /// Of the latest version.
    pub schema: &'static str,
    /// What makes version 2 of version 1, and so on.
    pub upgrades: &'static [&'static str],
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
        let latest = self.upgrades.len() as i64 + 1;
        let version = |database: &Connection| {
            database.query_row("PRAGMA user_version", [], |row| row.get::<_, i64>(0))
        };
        if (0..latest).contains(&version(&connection)?) {
            let change = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            // Another process may have been first.
            let steps = match usize::try_from(version(&change)?)? {
                0 => &[self.schema],
                found => self.upgrades.get(found - 1..).unwrap_or_default(),
            };
            for step in steps {
                change.execute_batch(step)?;
                change.pragma_update(None, "user_version", latest)?;
            }
            change.commit()?;
        }
        let found = version(&connection)?;
        ensure!(
            found == latest,
            "it has format {found}, and this Saltern reads format {latest}\n\
             hint: upgrade Saltern, or move the file away to start without its content"
        );
        Ok(connection)
    }
}
