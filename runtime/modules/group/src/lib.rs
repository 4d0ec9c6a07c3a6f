//! Manages groups and their members.

mod states;

use salt::prelude::*;
use salt::process::Command;
use salt_passwd::groups::Group;
use salt_passwd::{Given, Names, Root, reported, run_on};

salt::execution_module!(info, getent, add, delete, chgid, adduser, deluser, members);
salt::state_module!(states::present, states::absent);

/// A group's `name`, `passwd`, `gid` and `members`, or nothing if there is no such group.
#[salt::function]
fn info(
    /// The group.
    name: String,
    root: Root,
) -> Result<Map> {
    Ok(root.group(&name)?.as_ref().map(Group::to_map).unwrap_or_default())
}

/// Every group, as `group.info` gives it.
#[salt::function]
fn getent(
    /// Makes no difference: the list is always fresh.
    _refresh: bool,
    root: Root,
) -> Result<Value> {
    Ok(root.groups()?.iter().map(Group::to_map).collect())
}

/// With `local`, libuser's program of the same name.
fn tool(root: &Root, program: &str, local: bool) -> Command {
    if local { Command::new([format!("l{program}")]) } else { root.tool(program) }
}

fn create(
    root: &Root,
    name: &str,
    gid: Option<u32>,
    system: bool,
    non_unique: bool,
    local: bool,
) -> Result<()> {
    let shares_id = non_unique && gid.is_some() && !local;
    run_on(
        tool(root, "groupadd", local).option("-g", gid).flag("-o", shares_id).flag("-r", system),
        name,
    )
}

fn set_gid(root: &Root, name: &str, gid: u32, non_unique: bool) -> Result<()> {
    run_on(root.tool("groupmod").option("-g", Some(gid)).flag("-o", non_unique), name)
}

fn edit_members(root: &Root, name: &str, option: &str, users: &str) -> Result<()> {
    run_on(root.tool("gpasswd").args([option, users]), name)
}

/// Adds a group.
#[salt::function]
fn add(
    /// The group.
    name: String,
    /// Its id; by default a free one.
    gid: Given<u32>,
    /// Takes the free id from the system's range.
    system: bool,
    root: Root,
    /// Allows an id that another group has.
    non_unique: bool,
    /// Uses `lgroupadd`, which ignores directory services.
    local: bool,
) -> Reply {
    reported(create(&root, &name, gid.0, system, non_unique, local))
}

/// Removes a group.
#[salt::function]
fn delete(
    /// The group.
    name: String,
    root: Root,
    /// Uses `lgroupdel`, which ignores directory services.
    local: bool,
) -> Reply {
    reported(run_on(tool(&root, "groupdel", local), &name))
}

/// Changes a group's id. Files keep the old one.
#[salt::function]
fn chgid(
    /// The group.
    name: String,
    /// The new id.
    gid: u32,
    root: Root,
    /// Allows an id that another group has.
    non_unique: bool,
) -> Reply {
    reported(set_gid(&root, &name, gid, non_unique))
}

/// Adds a user to a group.
#[salt::function]
fn adduser(
    /// The group.
    name: String,
    /// The user.
    username: String,
    root: Root,
) -> Reply {
    reported(edit_members(&root, &name, "--add", &username))
}

/// Takes a user out of a group, if the user is in it.
#[salt::function]
fn deluser(
    /// The group.
    name: String,
    /// The user.
    username: String,
    root: Root,
) -> Result<Reply> {
    let is_member = root.group(&name)?.is_some_and(|group| group.members.contains(&username));
    Ok(reported(if is_member { edit_members(&root, &name, "--delete", &username) } else { Ok(()) }))
}

/// Replaces a group's members.
#[salt::function]
fn members(
    /// The group.
    name: String,
    /// The users, with commas between them.
    members_list: Names,
    root: Root,
) -> Reply {
    reported(edit_members(&root, &name, "--members", &members_list.0.join(",")))
}
