//! Manages password hashes, and when passwords and accounts expire.

use salt::prelude::*;
use salt_passwd::hash::{self, Algorithm};
use salt_passwd::shadow::{Age, Days};
use salt_passwd::{Root, reported};

salt::execution_module!(
    info,
    list_users,
    default_hash,
    gen_password,
    set_password,
    del_password,
    lock_password,
    unlock_password,
    set_date,
    set_expire,
    set_inactdays,
    set_maxdays,
    set_mindays,
    set_warndays,
);

/// A user's shadow entry, with the hash. Every value is empty if there is none.
#[salt::function]
fn info(
    /// The user.
    name: String,
    root: Root,
) -> Result<Map> {
    root.shadow(&name)
}

/// The users that have a shadow entry, sorted.
#[salt::function]
fn list_users(root: Root) -> Result<Vec<String>> {
    let mut names = root.shadow_names()?;
    names.sort();
    Ok(names)
}

/// The hash of a user who has been given no password.
#[salt::function]
fn default_hash() -> &'static str {
    "!"
}

/// Hashes a password, for `shadow.set_password` or `user.present`.
#[salt::function]
fn gen_password(
    /// The password.
    password: String,
    /// The salt, perhaps after `rounds=N$`; by default a random one.
    crypt_salt: Option<String>,
    /// The algorithm.
    #[default("sha512")]
    algorithm: Algorithm,
) -> Result<String> {
    hash::generate(&password, crypt_salt.as_deref(), algorithm)
}

/// Sets a user's password hash.
#[salt::function]
fn set_password(
    /// The user.
    name: String,
    /// The hash, as `shadow.gen_password` makes it.
    password: String,
    /// Makes no difference: `chpasswd` sets the hash either way.
    _use_usermod: bool,
    root: Root,
) -> Reply {
    reported(root.set_hash(&name, &password))
}

/// Empties a user's password, so that none is asked for.
#[salt::function]
fn del_password(
    /// The user.
    name: String,
    root: Root,
) -> Reply {
    reported(root.delete_hash(&name))
}

/// Disables a user's password, and keeps its hash.
#[salt::function]
fn lock_password(
    /// The user.
    name: String,
    root: Root,
) -> Reply {
    reported(root.set_lock(&name, true))
}

/// Enables a user's password again.
#[salt::function]
fn unlock_password(
    /// The user.
    name: String,
    root: Root,
) -> Reply {
    reported(root.existing_user(&name).and_then(|_| root.set_lock(&name, false)))
}

/// Sets when the password was last changed.
#[salt::function]
fn set_date(
    /// The user.
    name: String,
    /// The day. 0 forces a change at the next login.
    date: Days,
    root: Root,
) -> Reply {
    reported(root.set_age(&name, Age::DATE, date))
}

/// Sets when the account expires.
#[salt::function]
fn set_expire(
    /// The user.
    name: String,
    /// The day, or -1 for never.
    expire: Days,
    root: Root,
) -> Reply {
    reported(root.set_age(&name, Age::EXPIRE, expire))
}

/// Sets how long an expired password still lets the user in to change it.
#[salt::function]
fn set_inactdays(
    /// The user.
    name: String,
    /// Days, or -1 for ever.
    inactdays: Days,
    root: Root,
) -> Reply {
    reported(root.set_age(&name, Age::INACTIVE, inactdays))
}

/// Sets how long a password lasts.
#[salt::function]
fn set_maxdays(
    /// The user.
    name: String,
    /// Days, or -1 for ever.
    maxdays: Days,
    root: Root,
) -> Reply {
    reported(root.set_age(&name, Age::MAX, maxdays))
}

/// Sets how long a password must be kept.
#[salt::function]
fn set_mindays(
    /// The user.
    name: String,
    /// Days.
    mindays: Days,
    root: Root,
) -> Reply {
    reported(root.set_age(&name, Age::MIN, mindays))
}

/// Sets how long before a password expires the user is warned.
#[salt::function]
fn set_warndays(
    /// The user.
    name: String,
    /// Days.
    warndays: Days,
    root: Root,
) -> Reply {
    reported(root.set_age(&name, Age::WARN, warndays))
}
