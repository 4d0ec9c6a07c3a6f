//! Users.

use std::collections::BTreeSet;

use salt::accounts;
use salt::prelude::*;

use crate::{Root, rows};

/// The fields of a user's comment, in order.
pub const GECOS_FIELDS: [&str; 5] = ["fullname", "roomnumber", "workphone", "homephone", "other"];

pub struct User {
    pub name: String,
    pub passwd: String,
    pub uid: u32,
    pub gid: u32,
    pub gecos: [String; 5],
    pub home: String,
    pub shell: String,
}

fn split_gecos(text: &str) -> [String; 5] {
    let mut fields = text.splitn(5, ',');
    std::array::from_fn(|_| fields.next().unwrap_or_default().into())
}

impl User {
    fn parse(row: Vec<&str>) -> Option<Self> {
        let [name, passwd, uid, gid, gecos, home, shell] = row[..] else { return None };
        let [name, passwd, home, shell] = [name, passwd, home, shell].map(String::from);
        Some(Self {
            name,
            passwd,
            uid: uid.parse().ok()?,
            gid: gid.parse().ok()?,
            gecos: split_gecos(gecos),
            home,
            shell,
        })
    }
}

impl Root {
    pub fn users(&self) -> Result<Vec<User>> {
        Ok(rows(&self.listing("passwd")?).filter_map(User::parse).collect())
    }

    pub fn user(&self, name: &str) -> Result<Option<User>> {
        let local = rows(&self.file("passwd")?).find(|row| row[0] == name).and_then(User::parse);
        if local.is_some() || self.root.is_some() {
            return Ok(local);
        }
        Ok(accounts::user(name)?.map(|accounts::User { name, uid, gid, gecos, home, shell }| {
            User { name, passwd: "*".into(), uid, gid, gecos: split_gecos(&gecos), home, shell }
        }))
    }

    pub fn existing_user(&self, name: &str) -> Result<User> {
        self.user(name)?.context(format_args!("User '{name}' does not exist"))
    }

    /// Every group that a user is in, as names with ids. Names that share an id all count.
    pub fn groups_of(&self, user: &User) -> Result<BTreeSet<(String, u32)>> {
        let local = self.local_groups()?;
        let mut gids = BTreeSet::from([user.gid]);
        gids.extend(
            local.iter().filter(|group| group.members.contains(&user.name)).map(|group| group.gid),
        );
        if self.other_system().is_none() {
            gids.extend(accounts::groups_of(&user.name)?);
        }
        let mut groups = BTreeSet::from_iter(
            local
                .into_iter()
                .filter(|group| gids.contains(&group.gid))
                .map(|group| (group.name, group.gid)),
        );
        for gid in gids.into_iter().filter(|_| self.other_system().is_none()) {
            if !groups.iter().any(|(_, known)| *known == gid) {
                groups.extend(accounts::group_by_id(gid)?.map(|group| (group.name, gid)));
            }
        }
        Ok(groups)
    }

    pub fn group_names(&self, user: &User) -> Result<Vec<String>> {
        Ok(self.groups_of(user)?.into_iter().map(|(name, _)| name).collect())
    }

    /// What `user.info` answers.
    pub fn describe(&self, user: &User) -> Result<Map> {
        let mut info = map! {
            "gid" => user.gid,
            "groups" => self.group_names(user)?,
            "home" => &user.home,
            "name" => &user.name,
            "passwd" => &user.passwd,
            "shell" => &user.shell,
            "uid" => user.uid,
        };
        info.extend(Map::from_iter(GECOS_FIELDS.into_iter().zip(&user.gecos)));
        Ok(info)
    }
}
