//! Password hashes, and when passwords and accounts expire.

use salt::prelude::*;

use crate::{Root, rows, run_on};

/// A number of days in a shadow entry.
#[derive(Clone, Copy)]
pub struct Age {
    /// Its key in `shadow.info`.
    pub key: &'static str,
    /// The argument that sets it.
    pub argument: &'static str,
    chage_option: &'static str,
}

impl Age {
    pub const DATE: Self = Self { key: "lstchg", argument: "date", chage_option: "-d" };
    pub const MIN: Self = Self { key: "min", argument: "mindays", chage_option: "-m" };
    pub const MAX: Self = Self { key: "max", argument: "maxdays", chage_option: "-M" };
    pub const WARN: Self = Self { key: "warn", argument: "warndays", chage_option: "-W" };
    pub const INACTIVE: Self = Self { key: "inact", argument: "inactdays", chage_option: "-I" };
    pub const EXPIRE: Self = Self { key: "expire", argument: "expire", chage_option: "-E" };
    /// In the order of an entry's fields.
    const ALL: [Self; 6] =
        [Self::DATE, Self::MIN, Self::MAX, Self::WARN, Self::INACTIVE, Self::EXPIRE];
}

/// Days since 1970, with -1 for never. It may be written as a date.
#[derive(Clone, Copy)]
pub struct Days(pub i64);

impl FromValue for Days {
    fn type_name() -> String {
        "a number of days, or a date as YYYY-MM-DD".into()
    }

    fn from_value(value: Value) -> Result<Self> {
        let text = value.to_string();
        let days = text.trim().parse().ok().or_else(|| days_since_1970(text.trim()));
        days.map(Self).ok_or_else(|| Self::mismatch(&value))
    }
}

fn days_since_1970(date: &str) -> Option<i64> {
    let parts: Option<Vec<u16>> = date.split('-').map(|part| part.parse().ok()).collect();
    let [year @ 1970..=9999, month @ 1..=12, day @ 1..=31] = parts?[..] else { return None };
    let leap_day = |year: u16| {
        i64::from(year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400)))
    };
    let months = [31, 28 + leap_day(year), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
    let (month, day) = (usize::from(month) - 1, i64::from(day) - 1);
    let earlier_years: i64 = (1970..year).map(|year| 365 + leap_day(year)).sum();
    (day < months[month]).then(|| earlier_years + months[..month].iter().sum::<i64>() + day)
}

impl Root {
    /// What `shadow.info` answers: every value is empty text if the user has no entry.
    pub fn shadow(&self, name: &str) -> Result<Map> {
        let text = self.file("shadow")?;
        let row = rows(&text).find(|row| row[0] == name).unwrap_or_default();
        let field = |index| row.get(index).copied().unwrap_or_default();
        let mut entry = map! { "name" => field(0), "passwd" => field(1) };
        for (age, index) in Age::ALL.into_iter().zip(2..) {
            let days = if row.is_empty() {
                Value::from("")
            } else {
                field(index).parse::<i64>().unwrap_or(-1).into()
            };
            entry.insert(age.key, days);
        }
        Ok(entry)
    }

    pub fn shadow_names(&self) -> Result<Vec<String>> {
        Ok(rows(&self.file("shadow")?)
            .map(|row| row[0].to_owned())
            .filter(|name| !name.is_empty())
            .collect())
    }

    pub fn hash(&self, name: &str) -> Result<String> {
        Ok(self.shadow(name)?["passwd"].to_string())
    }

    pub fn set_age(&self, name: &str, age: Age, Days(days): Days) -> Result<()> {
        run_on(self.tool("chage").option(age.chage_option, Some(days)), name)
    }

    /// The hash goes on standard input, where other users cannot see it.
    pub fn set_hash(&self, name: &str, hash: &str) -> Result<()> {
        check_hash(hash)?;
        let user = self.existing_user(name)?;
        self.tool("chpasswd").arg("-e").input(format!("{}:{hash}\n", user.name)).run().map(drop)
    }

    pub fn delete_hash(&self, name: &str) -> Result<()> {
        run_on(self.tool("passwd").arg("-d"), name)
    }

    pub fn set_lock(&self, name: &str, locks: bool) -> Result<()> {
        if self.hash(name)?.starts_with('!') != locks {
            run_on(self.tool("passwd").arg(if locks { "-l" } else { "-u" }), name)?;
        }
        Ok(())
    }
}

pub fn check_hash(hash: &str) -> Result<()> {
    ensure!(
        !hash.contains([':', '\n', '\r', '\0']),
        "a password hash cannot have a colon or a line break in it"
    );
    Ok(())
}
