//! The owner, the group and the mode that a file should have.

use salt::fs::{self, Attributes, FileKind, Metadata};
use salt::prelude::*;
use salt::{accounts, job};

/// A user or a group, as it was written.
#[derive(Clone, Debug)]
pub struct Account {
    pub written: Value,
    /// None if there is no such account.
    pub id: Option<u32>,
}

impl Account {
    pub fn user(written: Option<Value>) -> Result<Option<Self>> {
        Self::find(written, |name| Ok(accounts::user(name)?.map(|user| user.uid)))
    }

    pub fn group(written: Option<Value>) -> Result<Option<Self>> {
        Self::find(written, |name| Ok(accounts::group(name)?.map(|group| group.gid)))
    }

    fn find(
        written: Option<Value>,
        look_up: fn(&str) -> Result<Option<u32>>,
    ) -> Result<Option<Self>> {
        let Some(written) =
            written.filter(|written| written.is_truthy() || written.as_int() == Some(0))
        else {
            return Ok(None);
        };
        let id = match &written {
            // Most files are root's, and a look-up costs more than all else in a state with no changes.
            Value::Str(name) if name == "root" => Some(0),
            Value::Str(name) => look_up(name)?.or(name.parse().ok()),
            number => number.to_string().parse().ok(),
        };
        Ok(Some(Self { written, id }))
    }
}

/// A user's name, or the number if it has none.
pub fn user_name(uid: u32) -> Result<Value> {
    Ok(accounts::user_by_id(uid)?.map_or(uid.into(), |user| user.name.into()))
}

/// A group's name, or the number if it has none.
pub fn group_name(gid: u32) -> Result<Value> {
    Ok(accounts::group_by_id(gid)?.map_or(gid.into(), |group| group.name.into()))
}

#[derive(Arguments)]
pub struct Owner {
    /// The owner's name or number.
    pub user: Option<Value>,
    /// The group's name or number.
    pub group: Option<Value>,
    /// Another name for `user`.
    pub owner: Option<Value>,
}

impl Owner {
    /// Fails if an account is missing, unless this is a dry run: an earlier state may make it.
    pub fn with_mode(self, mode: Option<Mode>) -> Result<Access> {
        let access = self.unchecked(mode)?;
        let missing = access.missing("is not available");
        ensure!(missing.is_empty() || job::is_dry_run(), "{}", missing.join(" "));
        Ok(access)
    }

    pub fn unchecked(self, mode: Option<Mode>) -> Result<Access> {
        Ok(Access {
            user: Account::user(self.user.or(self.owner))?,
            group: Account::group(self.group)?,
            mode,
        })
    }
}

/// What is left out may be anything.
#[derive(Clone, Debug, Default)]
pub struct Access {
    pub user: Option<Account>,
    pub group: Option<Account>,
    pub mode: Option<Mode>,
}

impl Access {
    pub fn with_mode(&self, mode: Option<Mode>) -> Self {
        Self { mode, ..self.clone() }
    }

    /// Fills in Saltern's own user, and the user's own group.
    pub fn with_default_accounts(mut self) -> Result<Self> {
        if self.user.is_none() {
            self.user = Account::user(Some(user_name(accounts::own_ids().0)?))?;
        }
        if self.group.is_none() {
            let user = self.attributes().uid.map(accounts::user_by_id).transpose()?.flatten();
            self.group = Account::group(Some(group_name(user.map_or(0, |user| user.gid))?))?;
        }
        Ok(self)
    }

    /// A sentence that ends in `complaint` for each account that does not exist.
    pub fn missing(&self, complaint: &str) -> Vec<String> {
        let accounts = [("User", &self.user), ("Group", &self.group)].into_iter();
        let missing = accounts.filter_map(|(kind, account)| {
            let account = account.as_ref().filter(|account| account.id.is_none())?;
            Some(format!("{kind} {} {complaint}", account.written))
        });
        missing.collect()
    }

    pub fn attributes(&self) -> Attributes {
        let id = |account: &Option<Account>| account.as_ref()?.id;
        Attributes { mode: self.mode.map(|mode| mode.0), uid: id(&self.user), gid: id(&self.group) }
    }

    /// As [`Self::attributes`], with the rest taken from `found`.
    pub fn attributes_over(&self, found: &Metadata) -> Attributes {
        let Attributes { mode, uid, gid } = self.attributes();
        Attributes {
            mode: mode.or(Some(found.mode)),
            uid: uid.or(Some(found.uid)),
            gid: gid.or(Some(found.gid)),
        }
    }

    /// The `user`, `group` and `mode` that `found` lacks. A link has no mode.
    pub fn changes(&self, found: &Metadata) -> Map {
        let mode = Some(found.mode).filter(|_| found.kind != FileKind::Symlink);
        self.changes_from(found.uid, found.gid, mode)
    }

    /// As [`Self::changes`], for a file that Saltern has just made for itself alone.
    pub fn changes_on_new_file(&self) -> Map {
        let (uid, gid) = accounts::own_ids();
        self.changes_from(uid, gid, Some(0o600))
    }

    fn changes_from(&self, uid: u32, gid: u32, mode: Option<u32>) -> Map {
        let mut changes = Map::new();
        for (key, account, actual) in [("user", &self.user, uid), ("group", &self.group, gid)] {
            if let Some(account) = account.as_ref().filter(|account| account.id != Some(actual)) {
                changes.insert(key, account.written.clone());
            }
        }
        if let Some(wanted) = self.mode.filter(|wanted| mode.is_some_and(|mode| mode != wanted.0)) {
            changes.insert("mode", wanted);
        }
        changes
    }

    /// Makes the missing directories above `path`.
    pub fn make_parents(&self, path: &str) -> Result<()> {
        fs::parent(path).map_or(Ok(()), |parent| fs::create_directories(parent, self.attributes()))
    }
}

/// What is at `path`, or with `follow` where it leads.
pub fn look(path: &str, follow: bool) -> Result<Option<Metadata>> {
    if follow { fs::metadata(path) } else { fs::symlink_metadata(path) }
}

pub fn set_attributes(path: &str, follow: bool, attributes: Attributes) -> Result<()> {
    if follow {
        fs::set_attributes(path, attributes)
    } else {
        fs::set_symlink_attributes(path, attributes)
    }
}

/// A mode, or `keep` for the mode of the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileMode {
    Keep,
    Exact(Mode),
}

impl FileMode {
    pub fn exact(self) -> Option<Mode> {
        match self {
            Self::Keep => None,
            Self::Exact(mode) => Some(mode),
        }
    }
}

impl FromValue for FileMode {
    fn type_name() -> String {
        format!("{}, or keep", Mode::type_name())
    }

    fn from_value(value: Value) -> Result<Self> {
        match value.as_str() {
            Some(word) if word.eq_ignore_ascii_case("keep") => Ok(Self::Keep),
            _ => Mode::from_value(value).map(Self::Exact),
        }
    }
}

/// The mode of directories made for a file of `mode`: whoever may do anything may also enter.
pub fn directory_mode_for(mode: Mode) -> Mode {
    let digits = [0o700, 0o070, 0o007].into_iter().filter(|digit| mode.0 & digit != 0);
    Mode(digits.fold(mode.0 & 0o777, |bits, digit| bits | digit & 0o111))
}
