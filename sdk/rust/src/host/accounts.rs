//! Users and groups.

use crate::Result;
use crate::wit::accounts::{self, Account};
pub use crate::wit::accounts::{Group, User};

pub fn user(name: &str) -> Result<Option<User>> {
    Ok(accounts::find_user(&Account::Name(name.into()))?)
}

pub fn user_by_id(uid: u32) -> Result<Option<User>> {
    Ok(accounts::find_user(&Account::Id(uid))?)
}

pub fn group(name: &str) -> Result<Option<Group>> {
    Ok(accounts::find_group(&Account::Name(name.into()))?)
}

pub fn group_by_id(gid: u32) -> Result<Option<Group>> {
    Ok(accounts::find_group(&Account::Id(gid))?)
}

/// The ids of every group that a user is in.
pub fn groups_of(user: &str) -> Result<Vec<u32>> {
    Ok(accounts::groups_of(user)?)
}

/// The user and group ids that Saltern runs as.
pub fn own_ids() -> (u32, u32) {
    accounts::own_ids()
}
