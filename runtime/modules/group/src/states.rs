//! The states: a group is there with its members, or it is not.

use std::collections::BTreeSet;

use salt::prelude::*;
use salt::{Verdict, accounts};
use salt_passwd::groups::Group;
use salt_passwd::{Given, Names, Root, attribute_lines, run_on};

use crate::{create, edit_members, set_gid, tool};

#[derive(Arguments)]
pub struct Wanted {
    /// The group.
    name: String,
    /// Its id; by default a free one.
    gid: Given<u32>,
    /// Takes a new group's free id from the system's range.
    system: bool,
    /// Users who must be in it.
    addusers: Option<Names>,
    /// Users who must not be in it.
    delusers: Option<Names>,
    /// All its users, in place of `addusers` and `delusers`.
    members: Option<Names>,
    /// Allows an id that another group has.
    non_unique: bool,
    /// Looks only in `/etc/group`, and adds with `lgroupadd`.
    local: bool,
}

fn listed(names: &Option<Names>) -> impl Iterator<Item = &String> {
    names.iter().flat_map(|names| &names.0)
}

impl Wanted {
    fn differences(&self, group: &Group) -> Map {
        let current = BTreeSet::from_iter(&group.members);
        let replaces_members =
            self.members.is_some() && BTreeSet::from_iter(listed(&self.members)) != current;
        let mut differences = map! {
            "gid" => self.gid.0.filter(|gid| *gid != group.gid),
            "members" => replaces_members.then(|| Value::from_iter(listed(&self.members))),
        };
        differences.retain(|_, value| !value.is_null());
        let to_add =
            Value::from_iter(listed(&self.addusers).filter(|user| !current.contains(user)));
        let to_delete =
            Value::from_iter(listed(&self.delusers).filter(|user| current.contains(user)));
        let lists = map! { "addusers" => to_add, "delusers" => to_delete };
        differences.extend(lists.into_iter().filter(|(_, users)| users.is_truthy()));
        differences
    }

    /// Makes every change that it can, and gives the group as it then is, with what went wrong.
    fn update(&self, root: &Root, differences: &Map) -> Result<(Group, Vec<String>)> {
        let users = |key: &str| differences[key].one_or_many().iter().map(Value::to_string);
        let mut results = Vec::new();
        if let Some(gid) = self.gid.0.filter(|_| differences.contains_key("gid")) {
            results.push(set_gid(root, &self.name, gid, self.non_unique));
        }
        if differences.contains_key("members") {
            results.push(edit_members(
                root,
                &self.name,
                "--members",
                &Vec::from_iter(users("members")).join(","),
            ));
        }
        results
            .extend(users("addusers").map(|user| edit_members(root, &self.name, "--add", &user)));
        results.extend(
            users("delusers").map(|user| edit_members(root, &self.name, "--delete", &user)),
        );
        Ok((
            self.existing(root)?,
            results.into_iter().filter_map(Result::err).map(|error| error.message).collect(),
        ))
    }

    fn existing(&self, root: &Root) -> Result<Group> {
        root.group(&self.name)?.context(format_args!("Group {} cannot be found", self.name))
    }

    /// Fails the outcome if the group still differs.
    fn verify(&self, group: &Group, errors: Vec<String>, comment: String, outcome: &mut Outcome) {
        let remaining = self.differences(group);
        if !remaining.is_empty() {
            let comment = [vec![comment], errors].concat().join("\n");
            *outcome =
                Outcome::new(Verdict::Failed, comment).with_changes(map! { "Failed" => remaining });
        }
    }

    fn add(&self, root: &Root, outcome: &mut Outcome) -> Result<()> {
        let Self { name, gid: Given(gid), .. } = self;
        if let Some(gid) = gid.filter(|_| !self.non_unique)
            && let Some(other) = accounts::group_by_id(gid)?
        {
            bail!(
                "Group {name} is not present but gid {gid} is already taken by group {}",
                other.name
            );
        }
        create(root, name, *gid, self.system, self.non_unique, self.local)
            .context(format_args!("Failed to create new group {name}"))?;
        let (group, errors) = self.update(root, &self.differences(&self.existing(root)?))?;
        outcome.changes = group.to_map();
        self.verify(
            &group,
            errors,
            format!("Group {name} has been created but, some changes could not be applied"),
            outcome,
        );
        Ok(())
    }
}

/// Keeps a group, with its id and members.
#[salt::function]
pub fn present(wanted: Wanted) -> Result<Outcome> {
    let (name, root) = (&wanted.name, Root::here(wanted.local));
    ensure!(
        wanted.members.is_none() || wanted.addusers.is_none() && wanted.delusers.is_none(),
        "'members' cannot be used together with 'addusers' or 'delusers'"
    );
    if let Some(user) =
        listed(&wanted.addusers).find(|user| listed(&wanted.delusers).any(|other| other == *user))
    {
        bail!("{user} is in both 'addusers' and 'delusers'");
    }
    let Some(group) = root.group(name)? else {
        return Change::new(Map::new())
            .would(format!("Group {name} set to be added"))
            .did(format!("New group {name} created"))
            .apply_with(|outcome| wanted.add(&root, outcome));
    };
    let differences = wanted.differences(&group);
    if differences.is_empty() {
        return Ok(Outcome::unchanged(format!("Group {name} is present and up to date")));
    }
    let comment = format!(
        "The following group attributes are set to be changed:\n{}",
        attribute_lines(&differences)
    );
    Change::new(Map::new()).would(&comment).did(&comment).apply_with(|outcome| {
        let (group, errors) = wanted.update(&root, &differences)?;
        outcome.changes.insert("Final", "All changes applied successfully");
        wanted.verify(
            &group,
            errors,
            format!("{comment}Some changes could not be applied"),
            outcome,
        );
        Ok(())
    })
}

/// Keeps a group off the machine.
#[salt::function]
pub fn absent(
    /// The group.
    name: String,
    /// Looks only in `/etc/group`, and removes with `lgroupdel`.
    local: bool,
) -> Result<Outcome> {
    let root = Root::here(local);
    if root.group(&name)?.is_none() {
        return Ok(Outcome::unchanged("Group not present"));
    }
    Change::new(Map::new())
        .would(format!("Group {name} is set for removal"))
        .did(format!("Removed group {name}"))
        .apply_with(|outcome| {
            outcome.changes.insert(&name, "");
            run_on(tool(&root, "groupdel", local), &name)
                .context(format_args!("Failed to remove group {name}"))
        })
}
