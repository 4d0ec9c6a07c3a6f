//! How a user differs from what `user.present` describes, and how to close the gap.

use std::collections::BTreeSet;

use salt::fs::{self, Attributes};
use salt::prelude::*;
use salt_passwd::shadow::{Age, Days, check_hash};
use salt_passwd::users::{GECOS_FIELDS, User};
use salt_passwd::{Given, Root, hash, run_on};

use crate::account::{Account, set_groups};

pub const REDACTED: &str = "XXX-REDACTED-XXX";

#[derive(Arguments)]
pub struct Wanted {
    pub account: Account,
    /// Further groups to be in, if they exist.
    pub optional_groups: Option<salt_passwd::Names>,
    /// With `groups` or `optional_groups`, takes the user out of all others.
    #[default(true)]
    pub remove_groups: bool,
    /// Moves the old home when `home` changes.
    pub persist_home: bool,
    /// The password's hash.
    pub password: Given<String>,
    /// Says that `password` is the password itself, to be hashed.
    pub hash_password: bool,
    /// Sets the password even if the user has changed it since.
    #[default(true)]
    pub enforce_password: bool,
    /// Empties the password, so that none is asked for.
    pub empty_password: bool,
    /// Disables or enables the password.
    pub password_lock: Option<bool>,
    /// The day of the last password change. 0 forces a change at the next login.
    pub date: Given<Days>,
    /// The days that a password must be kept.
    pub mindays: Given<Days>,
    /// The days that a password lasts.
    pub maxdays: Given<Days>,
    /// The days that an expired password still lets the user in to change it.
    pub inactdays: Given<Days>,
    /// The days of warning before a password expires.
    pub warndays: Given<Days>,
    /// The day that the account expires, or -1 for never.
    pub expire: Given<Days>,
    /// Lets `uid` change an existing user. Files outside the home keep the old id.
    pub allow_uid_change: bool,
    /// Lets `gid` change an existing user. Files outside the home keep the old id.
    pub allow_gid_change: bool,
    /// Only for Windows.
    pub _win_homedrive: Option<Value>,
    /// Only for Windows.
    pub _win_profile: Option<Value>,
    /// Only for Windows.
    pub _win_logonscript: Option<Value>,
    /// Only for Windows.
    pub _win_description: Option<Value>,
}

/// [`Wanted`], with its groups looked up and its password hashed.
pub struct Plan {
    pub wanted: Wanted,
    pub root: Root,
    /// Those that exist, with their ids.
    pub groups: Vec<(String, u32)>,
    /// Those of `groups`, not `optional_groups`, that do not.
    pub missing_groups: Vec<String>,
    pub hash: Option<String>,
}

impl Plan {
    pub fn new(wanted: Wanted) -> Result<Self> {
        let account = &wanted.account;
        account.gecos.over(&Default::default())?;
        let (root, mut groups, mut missing_groups) =
            (Root::here(account.local), Vec::new(), Vec::new());
        for (names, is_required) in [(&account.groups, true), (&wanted.optional_groups, false)] {
            for name in names.iter().flat_map(|names| &names.0) {
                match Root::default().group(name)? {
                    Some(group) => groups.push((name.clone(), group.gid)),
                    None if is_required => missing_groups.push(name.clone()),
                    None => {}
                }
            }
        }
        let hash = match wanted.password.0.as_deref().filter(|_| !wanted.empty_password) {
            Some(password) if wanted.hash_password => {
                Some(hash::regenerate(password, &root.hash(&account.name)?)?)
            }
            given => given.map(|hash| hash.trim().to_owned()),
        };
        hash.as_deref().map_or(Ok(()), check_hash)?;
        Ok(Self { wanted, root, groups, missing_groups, hash })
    }

    pub fn ages(&self) -> impl Iterator<Item = (Age, Days)> {
        let Wanted { date, mindays, maxdays, inactdays, warndays, expire, .. } = &self.wanted;
        let ages = [
            (Age::DATE, date.0),
            (Age::MIN, mindays.0),
            (Age::MAX, maxdays.0),
            (Age::INACTIVE, inactdays.0),
            (Age::WARN, warndays.0),
            // As in Salt, 0 sets nothing: chage would take it for a day long past.
            (Age::EXPIRE, expire.0.filter(|days| days.0 != 0)),
        ];
        ages.into_iter().filter_map(|(age, days)| Some((age, days?)))
    }

    /// Empty, and so not read, unless something in it is managed: only root can read it.
    pub fn shadow(&self) -> Result<Map> {
        let Wanted { empty_password, password_lock, account, .. } = &self.wanted;
        let is_managed = self.hash.is_some()
            || *empty_password
            || password_lock.is_some()
            || self.ages().count() > 0;
        if is_managed { self.root.shadow(&account.name) } else { Ok(Map::new()) }
    }

    /// The primary group as it was named, and its id if it exists.
    fn primary_group(&self) -> Result<Option<(Value, Option<u32>)>> {
        let Account { name, gid, usergroup, .. } = &self.wanted.account;
        let gid_of =
            |name: &str| Root::default().group(name).map(|group| group.map(|group| group.gid));
        Ok(match &gid.0 {
            Some(group) => Some(match group.parse::<u32>() {
                Ok(gid) => (gid.into(), Some(gid)),
                Err(_) => (group.into(), gid_of(group)?),
            }),
            None if *usergroup == Some(true) => gid_of(name)?.map(|gid| (name.into(), Some(gid))),
            None => None,
        })
    }

    /// The groups to be in besides the primary one, if those are not the user's now.
    fn other_groups(&self, user: &User, primary: Option<u32>) -> Result<Option<Vec<String>>> {
        let Wanted { account, remove_groups, .. } = &self.wanted;
        if account.groups.is_none() && self.groups.is_empty() {
            return Ok(None);
        }
        let primary = primary.unwrap_or(user.gid);
        let mut current = self.root.groups_of(user)?;
        let mut target = BTreeSet::from_iter(self.groups.iter().cloned());
        current.retain(|(_, gid)| ![user.gid, primary].contains(gid));
        target.retain(|(_, gid)| *gid != primary);
        target.extend(
            current.iter().filter(|(name, _)| !remove_groups || *name == user.name).cloned(),
        );
        let ids = |groups: &BTreeSet<(String, u32)>| {
            BTreeSet::from_iter(groups.iter().map(|(_, gid)| *gid))
        };
        Ok((ids(&current) != ids(&target))
            .then(|| target.into_iter().map(|(name, _)| name).collect()))
    }

    /// Keyed as a dry run lists them. The password is redacted.
    pub fn differences(&self, user: &User, shadow: &Map) -> Result<Map> {
        let Wanted { account, password_lock, .. } = &self.wanted;
        let (primary, primary_id) = self.primary_group()?.unzip();
        let home = account.home.0.as_ref().unwrap_or(&user.home);
        let old_hash = shadow["passwd"].as_str().unwrap_or_default();
        // A lock that is asked for does not make the hash under it another one.
        let unlocked =
            if *password_lock == Some(true) { old_hash.trim_start_matches('!') } else { old_hash };
        let may_set_hash = self.wanted.enforce_password || matches!(old_hash, "!" | "!!");
        let sets_hash = may_set_hash
            && self.hash.as_ref().is_some_and(|hash| hash != old_hash && hash != unlocked);
        let mut differences = map! {
            "uid" => account.uid.0.filter(|uid| *uid != user.uid),
            "gid" => primary.filter(|_| primary_id != Some(Some(user.gid))),
            "groups" => self.other_groups(user, primary_id.flatten())?,
            "home" => (*home != user.home).then_some(home),
            "homeDoesNotExist" => (account.createhome && home.starts_with('/') && !fs::exists(home)?).then_some(home),
            "shell" => account.shell.0.as_ref().filter(|shell| **shell != user.shell),
            "passwd" => sets_hash.then_some(REDACTED),
            "empty_password" => (self.wanted.empty_password && !unlocked.is_empty()).then_some(true),
        };
        for (age, Days(days)) in
            self.ages().filter(|(age, days)| shadow[age.key] != Value::Int(days.0))
        {
            differences.insert(age.argument, days);
        }
        differences.insert(
            "password_lock",
            password_lock.filter(|locks| *locks != old_hash.starts_with('!')),
        );
        for ((key, field), old) in
            GECOS_FIELDS.into_iter().zip(account.gecos.fields()).zip(&user.gecos)
        {
            differences.insert(key, field.filter(|field| field != old));
        }
        differences.retain(|_, value| !value.is_null());
        Ok(differences)
    }

    /// Stops at the first thing that fails.
    pub fn update(&self, user: &User, differences: &Map) -> Result<()> {
        let (Self { root, wanted, .. }, name) = (self, &user.name);
        let changes_gecos = GECOS_FIELDS.iter().any(|key| differences.contains_key(*key));
        if changes_gecos
            || ["uid", "gid", "home", "shell"].iter().any(|key| differences.contains_key(*key))
        {
            let usermod = (root.tool("usermod"))
                .option("-u", differences.get("uid"))
                .flag("-o", differences.contains_key("uid") && !wanted.account.unique)
                .option("-g", differences.get("gid"))
                .option("-d", differences.get("home"))
                .flag("-m", differences.contains_key("home") && wanted.persist_home)
                .option("-s", differences.get("shell"))
                .option(
                    "-c",
                    changes_gecos.then(|| wanted.account.gecos.over(&user.gecos)).transpose()?,
                );
            run_on(usermod, name)?;
        }
        if let Some(groups) = differences.get("groups") {
            set_groups(root, name, &Vec::from_value(groups.clone())?, !wanted.remove_groups)?;
        }
        if differences.contains_key("homeDoesNotExist") {
            make_home(&root.existing_user(name)?)?;
        }
        self.update_shadow(name, differences)
    }

    fn update_shadow(&self, name: &str, differences: &Map) -> Result<()> {
        let Self { root, wanted, .. } = self;
        let new_hash = self.hash.as_ref().filter(|_| differences.contains_key("passwd"));
        if let Some(hash) = new_hash {
            // Set with its lock, the password never works even for a moment.
            let lock =
                if wanted.password_lock == Some(true) && !hash.starts_with('!') { "!" } else { "" };
            root.set_hash(name, &format!("{lock}{hash}"))?;
        }
        if differences.contains_key("empty_password") {
            match wanted.password_lock {
                Some(true) => root.set_hash(name, "!")?,
                _ => root.delete_hash(name)?,
            }
        }
        wanted.password_lock.map_or(Ok(()), |locks| root.set_lock(name, locks))?;
        // A new hash has moved the date of the last change.
        let differs = |age: &Age| {
            differences.contains_key(age.argument) || new_hash.is_some() && age.key == Age::DATE.key
        };
        self.ages()
            .filter(|(age, _)| differs(age))
            .try_for_each(|(age, days)| root.set_age(name, age, days))
    }
}

fn make_home(user: &User) -> Result<()> {
    if fs::exists(&user.home)? {
        return Ok(());
    }
    fs::parent(&user.home)
        .map_or(Ok(()), |parent| fs::create_directories(parent, Attributes::mode(0o755)))?;
    fs::create_directory(
        &user.home,
        Attributes { mode: Some(0o755), uid: Some(user.uid), gid: Some(user.gid) },
    )
}
