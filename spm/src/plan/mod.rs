//! One change to the installed set: checked, shown, agreed to, and then made whole or not at all.

mod apply;
mod checks;
mod prompt;

use std::collections::HashMap;
use std::convert::Infallible;

use crate::arrival::Arrival;
use crate::contents::Member;
use crate::formula;
use crate::record::Record;
use crate::resolve::needed_first;
use crate::store::Direction;

pub struct Plan<'a> {
    before: &'a [Record],
    /// By key.
    pub installed: HashMap<&'a str, &'a Record>,
    pub arrivals: Vec<Arrival>,
    pub removals: Vec<&'a Record>,
    /// The search order afterwards, by key, if it is prescribed.
    pub order: Vec<String>,
    pub direction: Direction,
}

impl<'a> Plan<'a> {
    pub fn new(before: &'a [Record]) -> Self {
        Self {
            before,
            installed: before.iter().map(|record| (record.formula.key(), record)).collect(),
            arrivals: Vec::new(),
            removals: Vec::new(),
            order: Vec::new(),
            direction: Direction::Forward,
        }
    }

    pub fn installed(&self, name: &str) -> Option<&'a Record> {
        self.installed.get(formula::key(name)).copied()
    }

    fn moves_packages(&self) -> bool {
        !self.arrivals.is_empty() || !self.removals.is_empty()
    }

    pub fn is_empty(&self) -> bool {
        let mut pairs = self.result().into_iter().zip(self.before);
        !self.moves_packages()
            && self.direction == Direction::Forward
            && pairs.all(|((now, _), old)| now.formula.key() == old.formula.key())
    }

    /// The set afterwards, in search order. New packages come first, so one that is allowed to
    /// override a module does.
    fn result(&self) -> Vec<Member<'_>> {
        let mut fates: HashMap<_, _> =
            self.removals.iter().map(|record| (record.formula.key(), None)).collect();
        fates
            .extend(self.arrivals.iter().map(|new| (new.record.formula.key(), Some(new.member()))));
        let is_fresh = |new: &&Arrival| self.installed(&new.record.formula.name).is_none();
        let fresh = self.arrivals.iter().filter(is_fresh).rev().map(Arrival::member);
        let kept = (self.before.iter())
            .filter_map(|old| fates.get(old.formula.key()).copied().unwrap_or(Some((old, None))));
        let mut result: Vec<_> = fresh.chain(kept).collect();
        let ranks: HashMap<_, _> = self.order.iter().map(String::as_str).zip(0..).collect();
        result.sort_by_key(|(record, _)| ranks.get(record.formula.key()).unwrap_or(&usize::MAX));
        result
    }

    /// Each after those that it needs, whatever order a lock file gave.
    fn arrivals_in_order_of_need(&self) -> Vec<&Arrival> {
        let arrivals: HashMap<_, _> =
            self.arrivals.iter().map(|new| (new.record.formula.key(), new)).collect();
        let members: HashMap<_, _> =
            self.result().into_iter().map(|(it, _)| (it.formula.key(), &it.formula)).collect();
        let needs = |key: &&str| {
            let required = members[key].required().unwrap_or_default();
            let known = required.iter().filter_map(|it| members.get_key_value(it.key()));
            Ok(known.map(|(key, _)| *key).collect())
        };
        let starts = self.arrivals.iter().map(|new| new.record.formula.key());
        let Ok(keys) = needed_first::<_, Infallible>(starts, needs);
        keys.iter().filter_map(|key| arrivals.get(key).copied()).collect()
    }

    /// The installed packages whose folders go.
    fn departures(&self) -> impl Iterator<Item = &Record> {
        let replaced =
            self.arrivals.iter().filter_map(|new| self.installed(&new.record.formula.name));
        replaced.chain(self.removals.iter().copied())
    }
}
