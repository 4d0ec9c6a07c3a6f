//! Adds and removes accounts, and sets their groups.

use std::collections::BTreeSet;

use salt::prelude::*;
use salt::process::Command;
use salt_passwd::{Given, Names, Root, run_on};

#[derive(Arguments)]
pub struct Account {
    /// The user.
    pub name: String,
    /// The user's id; by default a free one.
    pub uid: Given<u32>,
    /// The name or id of the primary group.
    pub gid: Given<String>,
    /// The user's other groups.
    pub groups: Option<Names>,
    /// The home; by default what `useradd` picks.
    pub home: Given<String>,
    /// The login shell; by default what `useradd` picks.
    pub shell: Given<String>,
    /// Refuses an id that another user has.
    #[default(true)]
    pub unique: bool,
    /// Takes a new user's free id from the system's range.
    pub system: bool,
    pub gecos: Gecos,
    /// Makes the home if it is missing.
    #[default(true)]
    pub createhome: bool,
    /// Only for BSD.
    pub _loginclass: Option<Value>,
    /// Keeps a new user out of the lastlog and faillog files.
    pub nologinit: bool,
    /// Whether the primary group is one with the user's name; by default as `/etc/login.defs` says.
    pub usergroup: Option<bool>,
    /// Ignores directory services, and adds with `luseradd`.
    pub local: bool,
}

#[derive(Arguments, Default)]
pub struct Gecos {
    /// The full name.
    pub fullname: Option<String>,
    /// The room number.
    pub roomnumber: Option<String>,
    /// The work telephone.
    pub workphone: Option<String>,
    /// The home telephone.
    pub homephone: Option<String>,
    /// Anything else to note.
    pub other: Option<String>,
}

impl Gecos {
    pub fn fields(&self) -> [Option<&str>; 5] {
        [&self.fullname, &self.roomnumber, &self.workphone, &self.homephone, &self.other]
            .map(Option::as_deref)
    }

    /// The whole comment, with the fields of `old` where none is given.
    pub fn over(&self, old: &[String; 5]) -> Result<String> {
        let given = self.fields();
        // Commas part the fields, so only the last can have one.
        if let Some(field) = given[..4].iter().flatten().find(|field| field.contains(',')) {
            bail!("Unsupported char ',' in {field}");
        }
        let fields = Vec::from_iter(given.iter().zip(old).map(|(given, old)| given.unwrap_or(old)));
        let count = fields.iter().rposition(|field| !field.is_empty()).map_or(0, |last| last + 1);
        Ok(fields[..count].join(","))
    }
}

impl Account {
    /// Adds the user, with a primary group and no others.
    pub fn create(&self, root: &Root) -> Result<()> {
        let Self { name, local, .. } = self;
        // useradd would fail to make a group of the user's name if that is there already.
        let lists_own_group = self.groups.as_ref().is_some_and(|groups| groups.0.contains(name));
        let joins_own_group =
            self.usergroup.unwrap_or(lists_own_group) && root.group(name)?.is_some();
        let primary = self.gid.0.as_ref().or(joins_own_group.then_some(name));
        let useradd = if *local { Command::new(["luseradd"]) } else { root.tool("useradd") }
            .option("-s", self.shell.0.as_ref())
            .option("-u", self.uid.0)
            .option("-g", primary)
            .option("-d", self.home.0.as_ref())
            .option(
                "-c",
                Some(self.gecos.over(&Default::default())?).filter(|text| !text.is_empty()),
            )
            .flag("-U", self.usergroup == Some(true) && primary.is_none() && !local)
            .flag(if *local { "-n" } else { "-N" }, self.usergroup == Some(false))
            .flag("-m", self.createhome && !local)
            .flag("-M", !self.createhome)
            .flag("-l", self.nologinit)
            .flag("-o", !self.unique && self.uid.0.is_some())
            .flag("-r", self.system);
        run_on(useradd, name)
    }
}

pub fn set_groups(root: &Root, name: &str, groups: &[String], append: bool) -> Result<()> {
    let current = root.group_names(&root.existing_user(name)?)?;
    if append && groups.is_empty() || BTreeSet::from_iter(&current) == BTreeSet::from_iter(groups) {
        return Ok(());
    }
    match run_on(root.tool("usermod").flag("-a", append).args(["-G", &groups.join(",")]), name) {
        // Some versions of usermod refuse a user from a directory service, whom gpasswd takes.
        Err(error) if error.message.contains("not found in") => groups
            .iter()
            .try_for_each(|group| run_on(root.tool("gpasswd").args(["--add", name]), group)),
        other => other,
    }
}

pub fn delete(
    root: &Root,
    name: &str,
    removes_files: bool,
    force: bool,
    local: bool,
) -> Result<()> {
    let userdel =
        if local { Command::new(["luserdel"]) } else { root.tool("userdel").flag("-f", force) };
    run_on(userdel.flag("-r", removes_files), name)
}
