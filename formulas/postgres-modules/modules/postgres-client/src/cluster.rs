//! Debian's clusters: several servers on one machine.

use salt::prelude::*;
use salt::process::{self, Command};

use crate::sql::{differs, given};
use crate::state;

#[derive(Arguments)]
pub struct Cluster {
    /// PostgreSQL's major version.
    version: String,
    /// The cluster.
    name: String,
}

impl Cluster {
    fn id(&self) -> String {
        format!("{}/{}", self.version, self.name)
    }

    fn find(&self) -> Result<Option<Value>> {
        if process::which("pg_lsclusters").is_none() {
            return Ok(None);
        }
        let all = salt::json::parse(&Command::new(["pg_lsclusters", "--json"]).run()?)?;
        let is_this = |one: &&Value| format!("{}/{}", one["version"], one["cluster"]) == self.id();
        Ok(all.one_or_many().iter().find(is_this).cloned())
    }
}

/// Creates a cluster with `pg_createcluster`, unless it exists. It is not started.
#[salt::function]
pub fn present(
    cluster: Cluster,
    /// Its port. It cannot be changed later.
    port: Option<String>,
    /// The default encoding of databases.
    encoding: Option<String>,
    /// The default locale of databases.
    locale: Option<String>,
    /// Its data directory. It cannot be changed later.
    datadir: Option<String>,
    /// Lets the owner's group read the files.
    allow_group_access: bool,
    /// Keeps a checksum of each page.
    data_checksums: bool,
    /// The megabytes in a segment of the write-ahead log.
    wal_segsize: Option<u32>,
) -> Result<Outcome> {
    let id = cluster.id();
    if let Some(found) = cluster.find()? {
        ensure!(
            !differs(&port, &found["port"].to_string().into())
                && !differs(&datadir, &found["pgdata"]),
            "Cluster {id} has wrong parameters which couldn't be changed on fly."
        );
        return state::already_present("Cluster", &id);
    }
    let options =
        [("port", port), ("encoding", encoding), ("locale", locale), ("datadir", datadir)];
    let options =
        options.iter().filter_map(|(name, value)| Some(format!("--{name}={}", given(value)?)));
    let create = Command::new(["pg_createcluster", &cluster.version, &cluster.name])
        .args(options)
        .arg("--")
        .flag("--allow-group-access", allow_group_access)
        .flag("--data-checksums", data_checksums)
        .option("--wal-segsize", wal_segsize);
    state::create("Cluster", &id, || create.run().map(|_| true))
}

/// Stops a cluster and deletes it with its data, if it exists.
#[salt::function]
pub fn absent(cluster: Cluster) -> Result<Outcome> {
    let drop = Command::new(["pg_dropcluster", "--stop", &cluster.version, &cluster.name]);
    state::remove("Cluster", &cluster.id(), cluster.find(), || drop.run().map(|_| true))
}
