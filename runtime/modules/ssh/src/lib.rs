//! Reads and edits OpenSSH's authorized keys and known hosts.

mod authorized;
mod known_hosts;

use salt::prelude::*;
use salt::{accounts, fs, job};

salt::execution_module!(
    authorized::auth_keys,
    authorized::check_key,
    authorized::check_key_file,
    authorized::set_auth_key,
    authorized::set_auth_key_from_file,
    authorized::rm_auth_key,
    authorized::rm_auth_key_from_file,
    known_hosts::get_known_host_entries,
    known_hosts::recv_known_host_entries,
    known_hosts::check_known_host,
    known_hosts::set_known_host,
    known_hosts::rm_known_host,
    known_hosts::hash_known_hosts,
    host_keys,
    user_keys,
);

/// The users that are named, or all if none is.
fn users(named: Value) -> Result<Vec<String>> {
    Vec::from_value(if named.is_truthy() { named } else { job::call("user.list_users", [(); 0])? })
}

/// The machine's host keys, by names such as `ed25519` and `ed25519.pub`.
#[salt::function]
fn host_keys(
    /// Where they are.
    #[default("/etc/ssh")]
    keydir: String,
    /// Includes the private keys.
    #[default(true)]
    private: bool,
    /// Includes certificates.
    #[default(true)]
    certs: bool,
) -> Result<Map> {
    let mut keys = Map::new();
    for file in fs::list_directory(&keydir)? {
        let Some((kind, ending)) =
            file.name.strip_prefix("ssh_host_").and_then(|rest| rest.rsplit_once("_key"))
        else {
            continue;
        };
        if ending == ".pub" || ending.is_empty() && private || ending == "-cert.pub" && certs {
            keys.insert(
                format!("{kind}{ending}"),
                fs::read_text(&fs::join(&keydir, &file.name))?.trim(),
            );
        }
    }
    Ok(keys)
}

/// The key pairs in users' `.ssh`, by user and by file name.
#[salt::function]
fn user_keys(
    /// A user or a list of them; by default all.
    user: Option<Value>,
    /// The public key's file, or `False` for none; by default the usual ones.
    pubfile: Option<Value>,
    /// The private key's file, or `False` for none; by default the usual ones.
    prvfile: Option<Value>,
) -> Result<Map> {
    let files = |given: Option<Value>, ending: &str| match given {
        Some(Value::Bool(false)) => Vec::new(),
        Some(file) => vec![file.to_string()],
        None => ["rsa", "dsa", "ecdsa", "ed25519"].map(|kind| format!("id_{kind}{ending}")).into(),
    };
    let files = [files(pubfile, ".pub"), files(prvfile, "")].concat();
    let mut by_user = Map::new();
    for name in users(user.unwrap_or_default())? {
        let Some(user) = accounts::user(&name)? else { continue };
        let mut keys = Map::new();
        for file in &files {
            let path = fs::join(&fs::join(&user.home, ".ssh"), file);
            if fs::is_file(&path)? {
                keys.insert(file.rsplit('/').next(), fs::read_text(&path)?.trim());
            }
        }
        if !keys.is_empty() {
            by_user.insert(name, keys);
        }
    }
    Ok(by_user)
}
