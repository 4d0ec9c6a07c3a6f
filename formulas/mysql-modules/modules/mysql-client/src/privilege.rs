//! Reads privileges and their targets, as users write them and as `SHOW GRANTS` does.

use std::collections::BTreeSet;

use salt::prelude::*;

use crate::sql::{identifier, split_outside, unquoted};

pub const ALL: &str = "ALL PRIVILEGES";
pub const GRANT_OPTION: &str = "GRANT OPTION";

/// Other names of a privilege, each with one that every server that has it understands.
const ALIASES: [(&str, &str); 4] = [
    ("ALL", ALL),
    ("BINLOG MONITOR", "REPLICATION CLIENT"),
    ("REPLICATION REPLICA", "REPLICATION SLAVE"),
    ("REPLICA MONITOR", "SLAVE MONITOR"),
];

/// Each is valid SQL, such as `SELECT`, or `SELECT (column)` for one column. `USAGE` is none.
pub type Privileges = BTreeSet<String>;

pub fn parse(list: &str) -> Result<Privileges> {
    let mut privileges = Privileges::new();
    for item in split_outside(list, ",").into_iter().map(str::trim) {
        let with_columns = item.strip_suffix(')').and_then(|item| item.split_once('('));
        let words = with_columns.map_or(item, |(words, _)| words).split_whitespace();
        let name = Vec::from_iter(words).join(" ").to_uppercase();
        let is_word = |word: &str| {
            !["", "ON", "TO", "FROM"].contains(&word)
                && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        };
        ensure!(name.split(' ').all(is_word), "Invalid grant: '{item}'");
        let name = ALIASES.iter().find(|(alias, _)| *alias == name).map_or(&*name, |(_, to)| to);
        match with_columns {
            Some((_, columns)) => {
                privileges.extend(split_outside(columns, ",").iter().map(|column| {
                    format!("{name} ({})", identifier(&unquoted(column.trim()).to_lowercase()))
                }))
            }
            None if name == "USAGE" => {}
            None => _ = privileges.insert(name.into()),
        }
    }
    Ok(privileges)
}

/// `database.table` as SQL. In `database.*` an underscore is a wildcard, unless it is escaped.
pub fn target(written: &str, escape: bool) -> Result<String> {
    let parts = split_outside(written, ".");
    let parts = match parts[..] {
        [database, table] if !escape => Some((unquoted(database), unquoted(table))),
        _ => written.rsplit_once('.').map(|(database, table)| (database.into(), table.into())),
    };
    let Some((mut database, table)) = parts else {
        bail!(
            "the database '{written}' names no table\nhint: for all of them, write '{written}.*'"
        );
    };
    if escape && table == "*" {
        database = database.replace('_', "\\_");
    }
    let quote = |name: &str| if name == "*" { name.into() } else { identifier(name) };
    Ok(format!("{}.{}", quote(&database), quote(&table)))
}

/// One line of `SHOW GRANTS`.
pub struct Line {
    pub privileges: Privileges,
    pub target: String,
    /// The line without the password's hash, which MariaDB includes.
    pub shown: String,
}

impl Line {
    /// A line that grants a role has no target and no privileges.
    pub fn parse(line: &str) -> Result<Self> {
        let mut shown = split_outside(line, " IDENTIFIED ")[0].to_owned();
        let has_option = split_outside(line, " WITH GRANT OPTION").len() > 1;
        if has_option && shown.len() < line.len() {
            shown += " WITH GRANT OPTION";
        }
        let subject = split_outside(line, " TO ")[0].strip_prefix("GRANT ").unwrap_or_default();
        let [privileges, target] = split_outside(subject, " ON ")[..] else {
            return Ok(Self { privileges: Privileges::new(), target: String::new(), shown });
        };
        let mut privileges = parse(privileges)?;
        privileges.extend(has_option.then(|| GRANT_OPTION.into()));
        Ok(Self { privileges, target: target.into(), shown })
    }

    pub fn covers(&self, privilege: &str) -> bool {
        let on_whole_table = privilege.split(" (").next().unwrap_or(privilege);
        self.privileges.contains(privilege)
            || self.privileges.contains(on_whole_table)
            || self.privileges.contains(ALL) && privilege != GRANT_OPTION
    }
}
