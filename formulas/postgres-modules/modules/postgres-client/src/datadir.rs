//! Data directories.

use salt::fs::{self, Attributes, TemporaryDirectory};
use salt::prelude::*;

use crate::server;
use crate::sql::given;
use crate::state;

/// Creates a data directory with `initdb`, unless there is one.
#[salt::function]
pub fn present(
    /// The folder.
    name: String,
    /// The superuser's name. The default is that of `runas`.
    user: Option<String>,
    /// The superuser's password.
    password: Option<String>,
    /// The authentication method for local connections.
    #[default("password")]
    auth: String,
    /// The default encoding of databases.
    #[default("UTF8")]
    encoding: String,
    /// The default locale of databases.
    locale: Option<String>,
    /// The system user who owns the folder.
    #[default("postgres")]
    runas: String,
    /// The folder of the write-ahead log.
    waldir: Option<String>,
    /// Keeps a checksum of each page.
    checksums: bool,
) -> Result<Outcome> {
    let kind = "Postgres data directory";
    if fs::is_file(&fs::join(&name, "PG_VERSION"))? {
        return state::already_present(kind, &name);
    }
    let change = state::change(
        format!("{kind} {name} is set to be initialized"),
        format!("{kind} {name} has been initialized"),
    );
    state::report(change, &name, "Present", || {
        let owner = salt::accounts::user(&runas)?.context(format!("there is no user '{runas}'"))?;
        // initdb reads a password only from a file, and cannot open the pipe that is its input.
        let with_mode = |mode, uid| Attributes { mode: Some(mode), uid, gid: None };
        let folder = TemporaryDirectory::new_in("/tmp", with_mode(0o711, None))?;
        let password_file = fs::join(folder.path(), "password");
        if let Some(password) = &password {
            fs::write_with(&password_file, password, with_mode(0o400, Some(owner.uid)))?;
        }
        let output = server::run("initdb", |initdb| {
            initdb
                .args(["--pgdata", &name, "--auth", &auth, "--encoding", &encoding])
                .option("--username", given(&user))
                .option("--pwfile", password.as_ref().map(|_| &password_file))
                .option("--locale", given(&locale))
                .option("--waldir", given(&waldir))
                .flag("--data-checksums", checksums)
                .user(&*runas)
        })?;
        ensure!(output.succeeded(), "{kind} {name} initialization failed: {}", output.complaint());
        Ok(())
    })
}
