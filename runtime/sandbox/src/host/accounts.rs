use std::ffi::CString;

use nix::unistd::{self, Gid, Group, Uid, User};

use super::{Guest, Result};
use crate::bindings::Error;
use crate::bindings::wit::accounts::{self, Account};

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
        Ok(account.user()?.map(|user| accounts::User {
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
        Ok(account.group()?.map(|group| accounts::Group {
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
