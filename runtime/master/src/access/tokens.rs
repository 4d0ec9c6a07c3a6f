//! `tokens.db`: who holds a token, and until when. Of the token itself it has only a hash.

use anyhow::{Context, Result};
use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension, Row};
use saltern_core::Config;
use saltern_wire::crypto::{random, sha256};

use crate::database::Format;

const FORMAT: Format = Format {
    file_name: "tokens.db",
    upgrades: &[],
    schema: "
        CREATE TABLE tokens (
            sha256 BLOB PRIMARY KEY, user TEXT NOT NULL, eauth TEXT NOT NULL,
            backend TEXT NOT NULL, start REAL NOT NULL, expire REAL NOT NULL, seal BLOB NOT NULL
        ) WITHOUT ROWID;
        CREATE INDEX by_expiry ON tokens (expire);",
};

pub struct Holder {
    pub user: String,
    /// What the login asked for.
    pub eauth: String,
    /// What accepted the password, which differs under `auto`.
    pub backend: String,
    pub start: f64,
    pub expire: f64,
}

/// Any process may revoke a token, since the master reads this for each request.
pub struct Tokens(Connection);

impl Tokens {
    pub fn create(config: &Config) -> Result<Self> {
        Self::durable(FORMAT.create(config)?)
    }

    pub fn open(config: &Config) -> Result<Self> {
        Self::durable(FORMAT.open(config)?)
    }

    /// A power cut must not bring back a token that was revoked.
    fn durable(database: Connection) -> Result<Self> {
        database.pragma_update(None, "synchronous", "FULL")?;
        Ok(Self(database))
    }

    /// `standing` is what the back end has on the user now.
    pub fn issue(&self, holder: &Holder, standing: &str) -> Result<String> {
        let Holder { user, eauth, backend, start, expire } = holder;
        let token = hex::encode(random::<20>());
        let row =
            (sha256(token.as_bytes()), user, eauth, backend, start, expire, seal(&token, standing));
        self.0.execute("DELETE FROM tokens WHERE expire <= ?", [now()])?;
        (self.0.execute("INSERT INTO tokens VALUES (?, ?, ?, ?, ?, ?, ?)", row))
            .context("cannot store the token")?;
        Ok(token)
    }

    /// With the token's [`seal`].
    pub fn holder(&self, token: &str) -> Result<Option<(Holder, [u8; 32])>> {
        let mut query =
            self.0.prepare_cached("SELECT * FROM tokens WHERE sha256 = ? AND expire > ?")?;
        let read = |row: &Row| Ok((holder(row)?, row.get("seal")?));
        Ok(query.query_row((sha256(token.as_bytes()), now()), read).optional()?)
    }

    /// Oldest first.
    pub fn holders(&self) -> Result<Vec<Holder>> {
        let mut query = self.0.prepare("SELECT * FROM tokens WHERE expire > ? ORDER BY start")?;
        Ok(query.query_map([now()], holder)?.collect::<Result<_, _>>()?)
    }

    /// Whether there was such a token.
    pub fn revoke(&self, token: &str) -> Result<bool> {
        Ok(self.0.execute("DELETE FROM tokens WHERE sha256 = ?", [sha256(token.as_bytes())])? > 0)
    }

    /// How many the user had.
    pub fn revoke_all(&self, user: &str) -> Result<usize> {
        Ok(self.0.execute("DELETE FROM tokens WHERE user = ? AND expire > ?", (user, now()))?)
    }
}

/// Ties a token to its user's standing. Without the token it is no help in guessing a password.
pub fn seal(token: &str, standing: &str) -> [u8; 32] {
    sha256(format!("{token} {standing}").as_bytes())
}

pub fn now() -> f64 {
    Timestamp::now().as_microsecond() as f64 / 1e6
}

fn holder(row: &Row) -> rusqlite::Result<Holder> {
    Ok(Holder {
        user: row.get("user")?,
        eauth: row.get("eauth")?,
        backend: row.get("backend")?,
        start: row.get("start")?,
        expire: row.get("expire")?,
    })
}
