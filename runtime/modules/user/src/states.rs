//! The states: a user is there as described, or is not.

use salt::prelude::*;
use salt::{Verdict, fs, job};
use salt_passwd::shadow::Days;
use salt_passwd::users::User;
use salt_passwd::{Root, attribute_lines};

use crate::account;
use crate::present::{Plan, REDACTED, Wanted};

/// Keeps a user, with the ids, groups, home, shell and password that are given.
#[salt::function]
pub fn present(wanted: Wanted) -> Result<Outcome> {
    let plan = Plan::new(wanted)?;
    let (name, pending) = (&plan.wanted.account.name, plan.missing_groups.join(","));
    // An earlier state may be about to add them.
    ensure!(
        pending.is_empty() || job::is_dry_run(),
        "The following group(s) are not present: {pending}"
    );
    let Some(user) = plan.root.user(name)? else {
        let note =
            if pending.is_empty() { pending } else { format!(" (pending groups: {pending})") };
        return Change::new(Map::new())
            .would(format!("User {name} set to be added{note}"))
            .did(format!("New user {name} created"))
            .apply_with(|outcome| add(&plan, outcome));
    };
    let shadow = plan.shadow()?;
    let differences = plan.differences(&user, &shadow)?;
    check_id_changes(&plan.wanted, &user, &differences)?;
    if differences.is_empty() && pending.is_empty() {
        return Ok(Outcome::unchanged(format!("User {name} is present and up to date")));
    }
    let note = if pending.is_empty() {
        pending
    } else {
        format!("groups (pending creation): {pending}\n")
    };
    Change::new(Map::new())
        .would(format!(
            "The following user attributes are set to be changed:\n{}{note}",
            attribute_lines(&differences)
        ))
        .did(format!("Updated user {name}"))
        .apply_with(|outcome| update(&plan, &user, &shadow, &differences, outcome))
}

fn check_id_changes(wanted: &Wanted, user: &User, differences: &Map) -> Result<()> {
    let ids =
        [("uid", user.uid, wanted.allow_uid_change), ("gid", user.gid, wanted.allow_gid_change)];
    let refusals = String::from_iter(ids.into_iter().filter(|(.., is_allowed)| !is_allowed).filter_map(|(id, old, _)| {
        let new = differences.get(id)?;
        Some(format!(
            "\n- Changing {id} ({old} -> {new}) not permitted, set allow_{id}_change to True to \
             force this change. Note that this will not change file ownership."
        ))
    }));
    ensure!(
        refusals.is_empty(),
        "Encountered error checking for needed changes. Additional info follows:\n{refusals}"
    );
    Ok(())
}

fn add(plan: &Plan, outcome: &mut Outcome) -> Result<()> {
    let Plan { wanted, root, .. } = plan;
    let name = &wanted.account.name;
    wanted.account.create(root).context(format_args!("Failed to create new user {name}"))?;
    let groups = Vec::from_iter(plan.groups.iter().map(|(name, _)| name.clone()));
    let result = account::set_groups(root, name, &groups, true).and_then(|()| {
        let user = root.existing_user(name)?;
        plan.update(&user, &plan.differences(&user, &plan.shadow()?)?)
    });
    let user = root.existing_user(name)?;
    outcome.changes = root.describe(&user)?;
    if !wanted.account.createhome {
        outcome.changes.insert("home", "");
    }
    if plan.hash.is_some() || wanted.empty_password {
        outcome.changes.insert("password", if wanted.empty_password { "" } else { REDACTED });
    }
    for (age, Days(days)) in plan.ages().filter(|(age, days)| days.0 != 0 || age.argument == "date")
    {
        outcome.changes.insert(age.argument, days);
    }
    verify(plan, &user, result, outcome)
}

fn update(
    plan: &Plan,
    user: &User,
    shadow: &Map,
    differences: &Map,
    outcome: &mut Outcome,
) -> Result<()> {
    let mut before = plan.root.describe(user)?;
    let result = plan.update(user, differences);
    let user = plan.root.existing_user(&user.name)?;
    if differences.contains_key("homeDoesNotExist") && fs::exists(&user.home)? {
        before.remove("home");
    }
    for (before, after) in [(&before, plan.root.describe(&user)?), (shadow, plan.shadow()?)] {
        outcome
            .changes
            .extend(after.into_iter().filter(|(key, value)| before.get(key) != Some(value)));
    }
    if let Some(hash) = outcome.changes.get_mut("passwd") {
        *hash = REDACTED.into();
    }
    verify(plan, &user, result, outcome)
}

/// Fails the outcome, which keeps its changes, if the user still differs.
fn verify(plan: &Plan, user: &User, result: Result<()>, outcome: &mut Outcome) -> Result<()> {
    let remaining = plan.differences(user, &plan.shadow()?)?;
    if !remaining.is_empty() || result.is_err() {
        let reason = result.err().map(|error| format!("\n{error}")).unwrap_or_default();
        outcome.verdict = Verdict::Failed;
        outcome.comment = format!("These values could not be changed: {remaining:?}{reason}");
    }
    Ok(())
}

/// Keeps a user off the machine.
#[salt::function]
pub fn absent(
    /// The user.
    name: String,
    /// Removes the home and the mail too.
    purge: bool,
    /// Even if the user is logged in, or another user has the same home.
    force: bool,
    /// Looks only in `/etc/passwd`, and removes with `luserdel`.
    local: bool,
) -> Result<Outcome> {
    let root = Root::here(local);
    let Some(user) = root.user(&name)? else {
        return Ok(Outcome::unchanged(format!("User {name} is not present")));
    };
    Change::new(Map::new())
        .would(format!("User {name} set for removal"))
        .did(format!("Removed user {name}"))
        .apply_with(|outcome| {
            let groups = root.group_names(&user)?;
            if let Err(error) = account::delete(&root, &name, purge, force, local) {
                *outcome = Outcome::failed(format!("Failed to remove user {name}: {error}"));
            }
            for group in groups {
                if Root::default().group(&group)?.is_none() {
                    outcome.changes.insert(format!("{group} group"), "removed");
                }
            }
            // userdel can remove the account and then fail on its files.
            if root.user(&name)?.is_none() {
                outcome.changes.insert(&name, "removed");
            }
            Ok(())
        })
}
