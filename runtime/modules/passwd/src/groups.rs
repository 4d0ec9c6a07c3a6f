//! Groups.

use salt::accounts;
use salt::prelude::*;

use crate::{Root, rows};

pub struct Group {
    pub name: String,
    pub passwd: String,
    pub gid: u32,
    pub members: Vec<String>,
}

impl Group {
    fn parse(row: Vec<&str>) -> Option<Self> {
        let [name, passwd, gid, members] = row[..] else { return None };
        let members =
            members.split(',').filter(|name| !name.is_empty()).map(String::from).collect();
        Some(Self { name: name.into(), passwd: passwd.into(), gid: gid.parse().ok()?, members })
    }

    pub fn to_map(&self) -> Map {
        map! { "name" => &self.name, "passwd" => &self.passwd, "gid" => self.gid, "members" => self.members.clone() }
    }
}

impl Root {
    pub fn groups(&self) -> Result<Vec<Group>> {
        Ok(rows(&self.listing("group")?).filter_map(Group::parse).collect())
    }

    pub(crate) fn local_groups(&self) -> Result<Vec<Group>> {
        Ok(rows(&self.file("group")?).filter_map(Group::parse).collect())
    }

    pub fn group(&self, name: &str) -> Result<Option<Group>> {
        let local = rows(&self.file("group")?).find(|row| row[0] == name).and_then(Group::parse);
        if local.is_some() || self.root.is_some() {
            return Ok(local);
        }
        let remote = accounts::group(name)?;
        Ok(remote.map(|accounts::Group { name, gid, members }| Group {
            name,
            passwd: "*".into(),
            gid,
            members,
        }))
    }
}
