//! States for single rules, and for lists of them.

use salt::prelude::*;
use salt::{Verdict, job};

use crate::firewall::{Chain, Family, Presence};
use crate::rule;
use crate::states::{Save, Table, change, save_into};

#[derive(Clone, Copy, PartialEq)]
enum Action {
    Append,
    Insert,
    Delete,
}

#[derive(Arguments)]
pub struct Request {
    /// A name for the rule.
    name: String,
    place: Table,
    /// The chain.
    chain: Option<String>,
    /// The rule's number, from 1. `insert` needs it, and counts a negative one from the end.
    position: Option<String>,
    /// Saves the running rules: true, or a file.
    save: Save,
    /// Several rules in place of this one, each a mapping of all its arguments.
    rules: Option<Vec<Map>>,
    options: Extra,
}

/// Keeps a rule in a chain, adding it at the end. Further arguments are those of `iptables.build_rule`.
#[salt::function]
pub fn append(request: Request) -> Result<Outcome> {
    request.apply(Action::Append)
}

/// Keeps a rule in a chain, adding it at `position`. Further arguments are those of `iptables.build_rule`.
#[salt::function]
pub fn insert(request: Request) -> Result<Outcome> {
    request.apply(Action::Insert)
}

/// Keeps a rule out of a chain. With `position` it deletes whatever rule is there, on every run.
#[salt::function]
pub fn delete(request: Request) -> Result<Outcome> {
    request.apply(Action::Delete)
}

impl Request {
    /// One item of `rules`.
    fn from_item(mut item: Map, name: &str) -> Result<Self> {
        fn take<T: FromValue>(item: &mut Map, key: &str) -> Result<Option<T>> {
            Option::from_value(item.remove(key).unwrap_or_default())
                .context(format_args!("the argument '{key}' in 'rules'"))
        }
        item.remove("rules");
        Ok(Self {
            name: take(&mut item, "name")?.unwrap_or(name.into()),
            place: Table {
                table: take(&mut item, "table")?.unwrap_or("filter".into()),
                family: take(&mut item, "family")?.unwrap_or(Family::V4),
            },
            chain: take(&mut item, "chain")?,
            position: take(&mut item, "position")?,
            save: take(&mut item, "save")?.unwrap_or(Save { is_wanted: false, file: None }),
            rules: None,
            options: Extra(item),
        })
    }

    fn apply(mut self, action: Action) -> Result<Outcome> {
        let Some(items) = self.rules.take() else { return self.apply_one(action) };
        let requests = items.into_iter().map(|item| Self::from_item(item, &self.name));
        let mut outcome = Outcome::unchanged("");
        let (mut changed, mut comments, mut saves) = (Vec::new(), Vec::new(), Vec::new());
        for mut request in requests.collect::<Result<Vec<_>>>()? {
            let save = if request.save.is_wanted { &request.save } else { &self.save };
            let save = (request.place.family, save.clone());
            if save.1.is_wanted && !saves.contains(&save) {
                saves.push(save);
            }
            request.save.is_wanted = false;
            let mut one = request.apply_one(action).unwrap_or_else(Outcome::failed);
            changed.extend(one.changes.remove("locale"));
            comments.push(one.comment);
            if outcome.verdict != Verdict::Failed && one.verdict != Verdict::Succeeded {
                outcome.verdict = one.verdict;
            }
        }
        outcome.comment = comments.join("\n");
        if !changed.is_empty() {
            outcome.changes = map! { "locale" => changed };
        }
        for (family, save) in saves.iter().filter(|_| !job::is_dry_run()) {
            if !family.is_saved(save.file.as_deref()).unwrap_or(false) {
                save_into(&mut outcome, *family, save, |comment, _| comment.into());
            }
        }
        Ok(outcome)
    }

    fn apply_one(self, action: Action) -> Result<Outcome> {
        let Self { name, place: Table { table, family }, position, save, .. } = self;
        let chain = Chain::new(family, &table, self.chain.as_deref())?;
        let rule = rule::build(self.options.0)?;
        let is_by_number = action == Action::Delete && position.is_some();
        ensure!(is_by_number || !rule.is_empty(), "Rule needs to be specified");
        let (letter, verb, done) = match action {
            Action::Append => ("A", "set", "Set"),
            Action::Insert => ("I", "set", "Set"),
            Action::Delete => ("D", "delete", "Deleted"),
        };
        let command = chain.command_line(letter, position.as_deref().unwrap_or_default(), &rule)?;
        let command = command.trim();
        let status = |status: &str| match action {
            Action::Append => format!("iptables rule for {name} {status} ({command}) for {family}"),
            _ => format!("iptables rule for {name} {status} for {family} ({command})"),
        };
        let number = || {
            let position = position.as_deref().context("Position needs to be specified")?;
            i64::from_value(position.into()).context("the argument 'position'")
        };

        let is_settled = match (action, &position) {
            (Action::Delete, Some(_)) => false,
            (Action::Delete, None) => match chain.check(&rule)? {
                Presence::Malformed(complaint) => bail!("{complaint}"),
                presence => matches!(presence, Presence::Absent),
            },
            _ => chain.contains(&rule)?,
        };
        if is_settled && action == Action::Delete {
            return Ok(Outcome::unchanged(status("already absent")));
        } else if is_settled {
            let mut outcome = Outcome::unchanged(status("already set"));
            if save.is_wanted && !job::is_dry_run() && !family.is_saved(save.file.as_deref())? {
                save_into(&mut outcome, family, &save, |comment, report| {
                    format!(
                        "{comment}\nSaved iptables rule {name} for {family}\n{command}\n{report}"
                    )
                });
            }
            return Ok(outcome);
        }

        let would = status(&format!("needs to be {}", done.to_lowercase()));
        let mut outcome = change(&name, would, || {
            match action {
                Action::Append => chain.run("-A", &rule),
                Action::Insert => chain.insert(number()?, &rule),
                Action::Delete if is_by_number => chain.run("-D", &number()?.to_string()),
                Action::Delete => chain.run("-D", &rule),
            }
            .context(format_args!(
                "Failed to {verb} iptables rule for {name}.\nAttempted rule was {command} for {family}"
            ))?;
            Ok(match action {
                Action::Delete => format!("Delete iptables rule for {name} {command}"),
                _ => format!("Set iptables rule for {name} to: {command} for {family}"),
            })
        })?;
        if save.is_wanted && !outcome.changes.is_empty() {
            save_into(&mut outcome, family, &save, |_, report| {
                format!("{done} and saved iptables rule {name} for {family}\n{command}\n{report}")
            });
        }
        Ok(outcome)
    }
}
