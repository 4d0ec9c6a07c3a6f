//! Whose each connection is and what it makes the master hold, and so which must go when there is
//! too much. It does no I/O.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::net::IpAddr;

use super::link::Token;
use crate::codec;

/// For the unfinished messages of all strangers together.
const STRANGERS_BUDGET: usize = 128 << 20;
/// For the unfinished messages and unread answers of one id's connections.
const MINION_BUDGET: usize = 2 * codec::MAX_BYTES;
const MAX_CONNECTIONS_PER_MINION: usize = 256;

struct Account {
    address: IpAddr,
    /// The id whose key has been proved on it. Without one it is a stranger's.
    owner: Option<Box<str>>,
    held: usize,
}

#[derive(Default)]
struct Share {
    /// In the order in which they proved the key.
    tokens: Vec<Token>,
    held: usize,
}

#[derive(Default)]
pub struct Ledger {
    accounts: HashMap<Token, Account>,
    minions: HashMap<Box<str>, Share>,
    strangers: HashMap<IpAddr, BTreeSet<Token>>,
    stranger_count: usize,
    /// For each address, how many strangers it has and the oldest of them.
    crowds: BTreeSet<(usize, Reverse<Token>)>,
    /// Of the strangers that have one.
    backlogs: BTreeSet<(usize, Token)>,
    backlog_total: usize,
}

impl Ledger {
    pub fn open(&mut self, token: Token, address: IpAddr) {
        self.accounts.insert(token, Account { address, owner: None, held: 0 });
        self.change_crowd(address, |crowd| crowd.insert(token));
    }

    /// Returns its address.
    pub fn close(&mut self, token: Token) -> Option<IpAddr> {
        self.set_held(token, 0);
        let Account { address, owner, .. } = self.accounts.remove(&token)?;
        match owner {
            None => self.change_crowd(address, |crowd| crowd.remove(&token)),
            Some(id) => {
                let tokens = &mut self.minions.get_mut(&id)?.tokens;
                tokens.retain(|other| *other != token);
                if tokens.is_empty() {
                    self.minions.remove(&id);
                }
            }
        }
        Some(address)
    }

    pub fn owner(&self, token: Token) -> Option<&str> {
        self.accounts.get(&token)?.owner.as_deref()
    }

    /// What it holds must be set again afterwards.
    pub fn set_owner(&mut self, token: Token, owner: Option<&str>) {
        if self.owner(token) == owner {
            return;
        }
        let Some(address) = self.close(token) else { return };
        let Some(id) = owner else { return self.open(token, address) };
        self.accounts.insert(token, Account { address, owner: Some(id.into()), held: 0 });
        self.minions.entry(id.into()).or_default().tokens.push(token);
    }

    pub fn set_held(&mut self, token: Token, bytes: usize) {
        let account = self.accounts.get_mut(&token);
        let Some(account) = account.filter(|account| account.held != bytes) else { return };
        let before = std::mem::replace(&mut account.held, bytes);
        if let Some(share) = account.owner.as_ref().and_then(|id| self.minions.get_mut(id)) {
            share.held = share.held - before + bytes;
            return;
        }
        self.backlog_total = self.backlog_total - before + bytes;
        self.backlogs.remove(&(before, token));
        self.backlogs.extend((bytes > 0).then_some((bytes, token)));
    }

    fn change_crowd(&mut self, address: IpAddr, change: impl FnOnce(&mut BTreeSet<Token>) -> bool) {
        let rank = |crowd: &BTreeSet<Token>| Some((crowd.len(), Reverse(*crowd.first()?)));
        let crowd = self.strangers.entry(address).or_default();
        if let Some(before) = rank(crowd) {
            self.crowds.remove(&before);
        }
        self.stranger_count -= crowd.len();
        change(crowd);
        self.stranger_count += crowd.len();
        match rank(crowd) {
            Some(after) => _ = self.crowds.insert(after),
            None => _ = self.strangers.remove(&address),
        }
    }

    pub fn stranger_count(&self) -> usize {
        self.stranger_count
    }

    /// The oldest stranger of the address that has the most.
    pub fn most_crowded(&self) -> Option<Token> {
        self.crowds.last().map(|(_, Reverse(token))| *token)
    }

    /// The connection that holds most, if the budget that `token` draws on is overdrawn.
    pub fn overdrawn(&self, token: Token) -> Option<Token> {
        let Some(id) = self.owner(token) else {
            let (_, largest) = self.backlogs.last()?;
            return (self.backlog_total > STRANGERS_BUDGET).then_some(*largest);
        };
        let share = self.minions.get(id).filter(|share| share.held > MINION_BUDGET)?;
        share.tokens.iter().copied().max_by_key(|token| self.accounts[token].held)
    }

    /// An id's connections, oldest first, if it has too many.
    pub fn too_many_of(&self, id: &str) -> Option<&[Token]> {
        let tokens = &self.minions.get(id)?.tokens;
        (tokens.len() > MAX_CONNECTIONS_PER_MINION).then_some(tokens)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ledger(hosts: &[u8]) -> Ledger {
        let mut ledger = Ledger::default();
        (0..).zip(hosts).for_each(|(token, host)| ledger.open(token, [10, 0, 0, *host].into()));
        ledger
    }

    #[test]
    fn the_address_with_most_strangers_loses_its_oldest() {
        let mut ledger = ledger(&[1, 2, 2, 2, 2, 3]);
        ledger.set_owner(1, Some("web"));
        let order =
            std::iter::from_fn(|| ledger.most_crowded().inspect(|token| _ = ledger.close(*token)));
        assert_eq!(order.collect::<Vec<_>>(), [2, 3, 0, 4, 5]);
        assert_eq!(ledger.stranger_count(), 0);
    }

    #[test]
    fn each_minion_has_a_budget_of_its_own() {
        let mut ledger = ledger(&[1; 5]);
        for (token, id, mib) in [(0, "web", 200), (1, "web", 250), (2, "db", 256), (3, "web", 62)] {
            ledger.set_owner(token, Some(id));
            ledger.set_held(token, mib << 20);
            assert_eq!(ledger.overdrawn(token), None);
        }
        ledger.set_held(3, 63 << 20);
        assert_eq!([3, 2, 4].map(|token| ledger.overdrawn(token)), [Some(1), None, None]);
        ledger.close(1);
        assert_eq!(ledger.overdrawn(3), None);
    }
}
