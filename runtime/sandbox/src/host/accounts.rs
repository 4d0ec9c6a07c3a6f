use std::collections::HashMap;
use std::ffi::CString;
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, Instant};

use nix::unistd::{self, Gid, Group, Uid, User};

use super::{Guest, Result};
use crate::bindings::Error;
use crate::bindings::wit::accounts::{self, Account};

/// How long an account is remembered. It may come from a directory server, whose changes leave no trace.
const REMEMBERED_FOR: Duration = Duration::from_secs(1);

/// The accounts lately found by name: a look-up costs more than all else in a state with no changes.
#[derive(Default)]
pub(super) struct Recent {
    users: Found<User>,
    groups: Found<Group>,
}

/// A file's inode, size and time of change.
type Stamp = (u64, u64, i64, i64);

struct Found<T> {
    by_name: HashMap<String, T>,
    /// Since when, and from which version of the machine's list.
    source: Option<(Instant, Stamp)>,
}

impl<T> Default for Found<T> {
    fn default() -> Self {
        Self { by_name: HashMap::new(), source: None }
    }
}

impl<T: Clone> Found<T> {
    /// A missing account is not remembered: the next state may make it.
    fn get(
        &mut self,
        list: &str,
        account: &Account,
        look_up: fn(&Account) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        let (Account::Name(name), Ok(file)) = (account, std::fs::metadata(list)) else {
            return look_up(account);
        };
        let stamp = (file.ino(), file.size(), file.ctime(), file.ctime_nsec());
        if !self.source.is_some_and(|(since, old)| old == stamp && since.elapsed() < REMEMBERED_FOR)
        {
            *self = Self { by_name: HashMap::new(), source: Some((Instant::now(), stamp)) };
        }
        if let Some(known) = self.by_name.get(name) {
            return Ok(Some(known.clone()));
        }
        Ok(look_up(account)?
            .inspect(|found| drop(self.by_name.insert(name.clone(), found.clone()))))
    }
}

fn lookup_failed(error: nix::Error) -> Error {
    Error::io("read the machine's accounts", error)
}

impl Account {
    /// As `chown` takes it: digits are an id.
    pub(super) fn parse(text: &str) -> Self {
        text.parse().map_or_else(|_| Self::Name(text.into()), Self::Id)
    }

    pub(super) fn user(&self) -> Result<Option<User>> {
        match self {
            Self::Name(name) => User::from_name(name),
            Self::Id(id) => User::from_uid(Uid::from_raw(*id)),
        }
        .map_err(lookup_failed)
    }

    pub(super) fn group(&self) -> Result<Option<Group>> {
        match self {
            Self::Name(name) => Group::from_name(name),
            Self::Id(id) => Group::from_gid(Gid::from_raw(*id)),
        }
        .map_err(lookup_failed)
    }
}

pub(super) fn existing_user(name: &str) -> Result<User> {
    Account::parse(name)
        .user()?
        .ok_or_else(|| Error::failed(format!("User '{name}' is not available")))
}

pub(super) fn group_ids(user: &User) -> Result<Vec<Gid>> {
    let name = CString::new(user.name.as_str()).map_err(Error::invalid)?;
    unistd::getgrouplist(&name, user.gid).map_err(lookup_failed)
}

impl accounts::Host for Guest {
    fn find_user(&mut self, account: Account) -> Result<Option<accounts::User>> {
        self.current()?.grants.check_host(&"look at accounts")?;
        let user = self.accounts.users.get("/etc/passwd", &account, Account::user)?;
        Ok(user.map(|user| accounts::User {
            uid: user.uid.as_raw(),
            gid: user.gid.as_raw(),
            gecos: user.gecos.to_string_lossy().into(),
            home: user.dir.to_string_lossy().into(),
            shell: user.shell.to_string_lossy().into(),
            name: user.name,
        }))
    }

    fn find_group(&mut self, account: Account) -> Result<Option<accounts::Group>> {
        self.current()?.grants.check_host(&"look at accounts")?;
        let group = self.accounts.groups.get("/etc/group", &account, Account::group)?;
        Ok(group.map(|group| accounts::Group {
            gid: group.gid.as_raw(),
            name: group.name,
            members: group.mem,
        }))
    }

    fn groups_of(&mut self, user: String) -> Result<Vec<u32>> {
        self.current()?.grants.check_host(&"look at accounts")?;
        Ok(group_ids(&existing_user(&user)?)?.into_iter().map(Gid::as_raw).collect())
    }

    fn own_ids(&mut self) -> (u32, u32) {
        (Uid::effective().as_raw(), Gid::effective().as_raw())
    }
}
