//! Finds the lock that holds a hand, in a time that does not grow with the number of locks.
//!
//! A lock names each card of its line, or has `*` for it. So on one runout few patterns of cards apply: after
//! `Qh` and `2c` they are `Qh 2c`, `Qh *`, `* 2c` and `* *`. Each pattern of a decision knows the latest of its locks
//! for every hand, and the latest of those counts. A hand that has none plays as the decision's table says.

use std::sync::Arc;

use hashbrown::HashMap;

use super::Lock;
use super::table::{RunoutTable, Table};
use crate::holdem::symmetry::deals;
use crate::holdem::{Card, Combo};

/// The set of cards of each deal since the root. It is empty for any cards, or none.
type Pattern = [u64; 3];

fn pattern(cards: &[Option<Card>]) -> Pattern {
    let mut sets = deals(cards).map(|deal| deal.iter().flatten().map(|card| card.bit()).sum());
    [(); 3].map(|()| sets.next().unwrap_or(0))
}

/// The locks of one decision.
#[derive(Debug, Clone, Default)]
pub(crate) struct DecisionLocks {
    locks: Vec<Arc<Lock>>,
    by_pattern: HashMap<Pattern, Latest>,
    table: Option<Table>,
}

/// The latest locks of one pattern, as places in [`DecisionLocks::locks`].
#[derive(Debug, Clone, Default)]
struct Latest {
    for_all_hands: Option<u32>,
    /// The locks that came after that one, in the order of the combos.
    by_combo: Vec<(Combo, u32)>,
}

/// The locks of one decision on one runout.
pub(crate) struct RunoutLocks<'a> {
    locks: &'a [Arc<Lock>],
    patterns: Vec<&'a Latest>,
    table: Option<RunoutTable<'a>>,
}

impl DecisionLocks {
    pub(super) fn over(table: Table) -> Self {
        Self { table: Some(table), ..Self::default() }
    }

    pub(super) fn push(&mut self, lock: Arc<Lock>) {
        let latest = self.by_pattern.entry(pattern(&lock.scope.cards)).or_default();
        let place = self.locks.len() as u32;
        match &lock.scope.hands {
            None => *latest = Latest { for_all_hands: Some(place), by_combo: Vec::new() },
            Some(hands) => {
                for &combo in hands {
                    match latest.search(combo) {
                        Ok(at) => latest.by_combo[at].1 = place,
                        Err(at) => latest.by_combo.insert(at, (combo, place)),
                    }
                }
            }
        }
        self.locks.push(lock);
    }

    /// `dealt` are the cards since the root.
    pub(crate) fn on(&self, dealt: &[Card]) -> RunoutLocks<'_> {
        let named = pattern(&dealt.iter().copied().map(Some).collect::<Vec<_>>());
        let with =
            |chosen: usize| std::array::from_fn(|deal| if chosen >> deal & 1 == 1 { named[deal] } else { 0 });
        let patterns = (0..1 << deals(dealt).count()).map(with);
        let patterns = patterns.filter_map(|pattern| self.by_pattern.get(&pattern)).collect();
        RunoutLocks {
            locks: &self.locks,
            patterns,
            table: self.table.as_ref().and_then(|table| table.on(dealt)),
        }
    }
}

impl Latest {
    fn search(&self, combo: Combo) -> Result<usize, usize> {
        self.by_combo.binary_search_by_key(&combo, |&(combo, _)| combo)
    }

    fn holding(&self, combo: Combo) -> Option<u32> {
        self.search(combo).map_or(self.for_all_hands, |at| Some(self.by_combo[at].1))
    }
}

impl<'a> RunoutLocks<'a> {
    /// The strategy to which a hand is held, if it is.
    pub(crate) fn strategy(&self, combo: Combo) -> Option<&'a [f64]> {
        self.given(combo).or_else(|| self.table.as_ref()?.strategy(combo))
    }

    /// The same without the table.
    pub(crate) fn given(&self, combo: Combo) -> Option<&'a [f64]> {
        let latest = self.patterns.iter().filter_map(|pattern| pattern.holding(combo)).max()?;
        Some(&self.locks[latest as usize].strategy)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::holdem::betting::NodeId;
    use crate::holdem::lock::{LockScope, Locks};

    /// Locks of one decision after two deals, over three cards and ten combos. Each has its number for a strategy.
    fn random_locks(count: usize, random: &mut fastrand::Rng) -> Locks {
        let lock = |number: usize| {
            let cards = (0..2).map(|_| Card::all().take(3).nth(random.usize(..5))).collect();
            let hands = Combo::all().take(10).filter(|_| random.u8(..3) == 0).collect();
            let hands = if random.u8(..8) == 0 { None } else { Some(hands) };
            let scope = LockScope { cards, hands };
            Lock {
                line: crate::holdem::Line::default(),
                node: NodeId(7),
                player: crate::Player(0),
                scope,
                strategy: vec![number as f64],
            }
        };
        let mut locks = Locks::default();
        (0..count).map(lock).for_each(|lock| locks.push(lock));
        locks
    }

    fn runouts() -> impl Iterator<Item = [Card; 2]> {
        Card::all().take(4).flat_map(|turn| Card::all().take(4).map(move |river| [turn, river]))
    }

    #[test]
    fn the_last_lock_that_names_the_cards_and_the_hand_counts() {
        let mut random = fastrand::Rng::with_seed(1);
        for count in 1..60 {
            let locks = random_locks(count, &mut random);
            for dealt in runouts() {
                let found = locks.at(NodeId(7)).unwrap().on(&dealt);
                for combo in Combo::all().take(11) {
                    let last = locks.iter().rfind(|lock| lock.scope.is_on(&dealt) && lock.scope.holds(combo));
                    assert_eq!(found.strategy(combo), last.map(|lock| &lock.strategy[..]));
                }
            }
        }
    }

    #[test]
    fn a_runout_consults_four_entries_a_hand_however_many_locks_there_are() {
        let locks = random_locks(15_000, &mut fastrand::Rng::with_seed(2));
        for dealt in runouts() {
            let patterns = locks.at(NodeId(7)).unwrap().on(&dealt).patterns;
            assert!((1..=4).contains(&patterns.len()));
            assert!(patterns.iter().all(|latest| latest.by_combo.len() <= 10));
        }
    }
}
