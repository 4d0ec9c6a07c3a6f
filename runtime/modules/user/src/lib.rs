//! Manages user accounts.

mod account;
mod present;
mod states;

use salt::accounts;
use salt::prelude::*;
use salt::process::Command;
use salt_passwd::users::User;
use salt_passwd::{Names, Root, reported, run_on};

use account::{Account, Gecos};

salt::execution_module!(
    info,
    getent,
    list_users,
    list_groups,
    primary_group,
    add,
    delete,
    rename,
    chuid,
    chgid,
    chshell,
    chhome,
    chgroups,
    chfullname,
    chroomnumber,
    chworkphone,
    chhomephone,
    chother,
);
salt::state_module!(states::present, states::absent);

/// A user's ids, groups, home, shell and comment fields, or nothing if there is no such user.
#[salt::function]
fn info(
    /// The user.
    name: Option<String>,
    root: Root,
) -> Result<Map> {
    root.user(&name.unwrap_or_default())?.map_or(Ok(Map::new()), |user| root.describe(&user))
}

/// Every user, as `user.info` gives it.
#[salt::function]
fn getent(
    /// Makes no difference: the list is always fresh.
    _refresh: bool,
    root: Root,
) -> Result<Value> {
    root.users()?.iter().map(|user| root.describe(user)).collect()
}

/// The names of all users, sorted.
#[salt::function]
fn list_users(root: Root) -> Result<Vec<String>> {
    let mut names = Vec::from_iter(root.users()?.into_iter().map(|user| user.name));
    names.sort();
    Ok(names)
}

/// The names of a user's groups, sorted.
#[salt::function]
fn list_groups(
    /// The user.
    name: String,
) -> Result<Vec<String>> {
    let root = Root::default();
    root.user(&name)?.map_or(Ok(Vec::new()), |user| root.group_names(&user))
}

/// The name of a user's primary group.
#[salt::function]
fn primary_group(
    /// The user.
    name: String,
) -> Result<String> {
    let gid = Root::default().existing_user(&name)?.gid;
    Ok(accounts::group_by_id(gid)?.map_or(gid.to_string(), |group| group.name))
}

/// Adds a user.
#[salt::function]
fn add(account: Account, root: Root) -> Reply {
    let groups = account.groups.clone().unwrap_or_default().0;
    reported(
        account
            .create(&root)
            .and_then(|()| account::set_groups(&root, &account.name, &groups, true)),
    )
}

/// Removes a user.
#[salt::function]
fn delete(
    /// The user.
    name: String,
    /// Removes the home and the mail too.
    remove: bool,
    /// Even if the user is logged in, or another user has the same home.
    force: bool,
    root: Root,
    /// Uses `luserdel`, which ignores directory services.
    local: bool,
) -> Reply {
    reported(account::delete(&root, &name, remove, force, local))
}

fn modify(
    root: &Root,
    name: &str,
    options: impl FnOnce(Command, User) -> Result<Command>,
) -> Result<Reply> {
    Ok(reported(run_on(options(root.tool("usermod"), root.existing_user(name)?)?, name)))
}

/// Renames a user. The home and the groups keep their names.
#[salt::function]
fn rename(
    /// The user.
    name: String,
    /// The new name.
    new_name: String,
    root: Root,
) -> Result<Reply> {
    ensure!(root.user(&new_name)?.is_none(), "User '{new_name}' already exists");
    modify(&root, &name, |usermod, _| Ok(usermod.args(["-l", &new_name])))
}

/// Changes a user's id. Files outside the home keep the old one.
#[salt::function]
fn chuid(
    /// The user.
    name: String,
    /// The new id.
    uid: u32,
    root: Root,
) -> Result<Reply> {
    modify(&root, &name, |usermod, _| Ok(usermod.option("-u", Some(uid))))
}

/// Changes a user's primary group.
#[salt::function]
fn chgid(
    /// The user.
    name: String,
    /// The group's name or id.
    gid: String,
    root: Root,
) -> Result<Reply> {
    modify(&root, &name, |usermod, _| Ok(usermod.args(["-g", &gid])))
}

/// Changes a user's shell.
#[salt::function]
fn chshell(
    /// The user.
    name: String,
    /// The shell's path.
    shell: String,
    root: Root,
) -> Result<Reply> {
    modify(&root, &name, |usermod, _| Ok(usermod.args(["-s", &shell])))
}

/// Changes a user's home.
#[salt::function]
fn chhome(
    /// The user.
    name: String,
    /// The new home.
    home: String,
    /// Moves the old home there.
    persist: bool,
    root: Root,
) -> Result<Reply> {
    modify(&root, &name, |usermod, _| Ok(usermod.args(["-d", &home]).flag("-m", persist)))
}

/// Changes which groups a user is in, besides the primary one.
#[salt::function]
fn chgroups(
    /// The user.
    name: String,
    /// The groups.
    groups: Names,
    /// Keeps the user's other groups.
    append: bool,
    root: Root,
) -> Reply {
    reported(account::set_groups(&root, &name, &groups.0, append))
}

fn set_gecos(root: &Root, name: &str, gecos: Gecos) -> Result<Reply> {
    modify(root, name, |usermod, user| Ok(usermod.args(["-c", &gecos.over(&user.gecos)?])))
}

/// Changes a user's full name.
#[salt::function]
fn chfullname(
    /// The user.
    name: String,
    /// The new text.
    #[default("")]
    fullname: String,
    root: Root,
) -> Result<Reply> {
    set_gecos(&root, &name, Gecos { fullname: Some(fullname), ..Gecos::default() })
}

/// Changes a user's room number.
#[salt::function]
fn chroomnumber(
    /// The user.
    name: String,
    /// The new text.
    #[default("")]
    roomnumber: String,
    root: Root,
) -> Result<Reply> {
    set_gecos(&root, &name, Gecos { roomnumber: Some(roomnumber), ..Gecos::default() })
}

/// Changes a user's work telephone.
#[salt::function]
fn chworkphone(
    /// The user.
    name: String,
    /// The new text.
    #[default("")]
    workphone: String,
    root: Root,
) -> Result<Reply> {
    set_gecos(&root, &name, Gecos { workphone: Some(workphone), ..Gecos::default() })
}

/// Changes a user's home telephone.
#[salt::function]
fn chhomephone(
    /// The user.
    name: String,
    /// The new text.
    #[default("")]
    homephone: String,
    root: Root,
) -> Result<Reply> {
    set_gecos(&root, &name, Gecos { homephone: Some(homephone), ..Gecos::default() })
}

/// Changes the last field of a user's comment.
#[salt::function]
fn chother(
    /// The user.
    name: String,
    /// The new text.
    #[default("")]
    other: String,
    root: Root,
) -> Result<Reply> {
    set_gecos(&root, &name, Gecos { other: Some(other), ..Gecos::default() })
}
