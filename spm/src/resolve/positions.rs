//! Sets of positions among a package's candidates.
//!
//! Ranges are worked out against the real versions first, so the solver never reasons about a
//! version that does not exist, and its sets are bits.

use std::fmt::{self, Display, Formatter};

use pubgrub::VersionSet;

const BITS: usize = u64::BITS as usize;

/// An endless row of bits. Most packages need only the first word, which is not on the heap.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Positions {
    first: u64,
    /// Its last is not `rest`, so that equal sets compare as equal.
    middle: Vec<u64>,
    /// Every word after those: all zeros or all ones.
    rest: u64,
}

impl Positions {
    fn word(&self, index: usize) -> u64 {
        index.checked_sub(1).map_or(self.first, |at| *self.middle.get(at).unwrap_or(&self.rest))
    }

    fn combine(&self, other: &Self, join: fn(u64, u64) -> u64) -> Self {
        let (first, rest) = (join(self.first, other.first), join(self.rest, other.rest));
        let words = 1..=self.middle.len().max(other.middle.len());
        let mut middle: Vec<_> = words.map(|at| join(self.word(at), other.word(at))).collect();
        while middle.pop_if(|last| *last == rest).is_some() {}
        Self { first, middle, rest }
    }

    pub fn has(&self, position: usize) -> bool {
        self.word(position / BITS) >> (position % BITS) & 1 == 1
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl FromIterator<usize> for Positions {
    fn from_iter<T: IntoIterator<Item = usize>>(positions: T) -> Self {
        let mut set = Self::default();
        for position in positions {
            let index = position / BITS;
            set.middle.resize(set.middle.len().max(index), 0);
            let word = index.checked_sub(1).map_or(&mut set.first, |at| &mut set.middle[at]);
            *word |= 1 << (position % BITS);
        }
        set
    }
}

impl VersionSet for Positions {
    type V = usize;

    fn empty() -> Self {
        Self::default()
    }

    fn singleton(position: usize) -> Self {
        Self::from_iter([position])
    }

    fn complement(&self) -> Self {
        self.combine(self, |word, _| !word)
    }

    fn intersection(&self, other: &Self) -> Self {
        self.combine(other, |a, b| a & b)
    }

    fn union(&self, other: &Self) -> Self {
        self.combine(other, |a, b| a | b)
    }

    fn contains(&self, position: &usize) -> bool {
        self.has(*position)
    }
}

/// For pubgrub's log alone.
impl Display for Positions {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, "{self:x?}")
    }
}

#[cfg(test)]
mod tests {
    use super::{Positions, VersionSet};

    #[test]
    fn sets_work_past_the_first_word() {
        let (a, b) = (Positions::from_iter([0, 63, 64, 200]), Positions::from_iter([63, 130]));
        assert_eq!(a.intersection(&b), Positions::singleton(63));
        assert_eq!(a.union(&b), Positions::from_iter([200, 130, 64, 63, 0]));
        assert_eq!(a.union(&a.complement()), Positions::full());
        assert!(a.intersection(&a.complement()).is_empty());
        let absent: Vec<_> = (0..1000).filter(|at| !a.complement().has(*at)).collect();
        assert_eq!(absent, [0, 63, 64, 200]);
    }
}
