//! Carries locks over to a tree that is made from their own.

use std::collections::BTreeMap;
use std::ops::Range;

use super::{Lock, Locks, Table};
use crate::holdem::Card;
use crate::holdem::betting::NodeId;
use crate::{Error, Result};

impl Locks {
    /// Returns the locks of the subgame whose tree is this run of `nodes`. The line to its root has so many `steps`,
    /// among which are the cards `dealt`.
    pub(crate) fn below(&self, nodes: Range<NodeId>, steps: usize, dealt: &[Card]) -> Self {
        let rebased = |node: NodeId| NodeId(node.0 - nodes.start.0);
        let mut below = Self::default();
        for lock in self.iter().filter(|lock| nodes.contains(&lock.node) && lock.scope.is_on(dealt)) {
            // A lock that names a card which has come already is never reached.
            if lock.scope.cards.iter().skip(dealt.len()).flatten().any(|card| dealt.contains(card)) {
                continue;
            }
            let mut lock = Lock::clone(lock);
            lock.node = rebased(lock.node);
            lock.line = lock.line.steps().iter().skip(steps).copied().collect();
            lock.scope.cards.drain(..dealt.len());
            below.push(lock);
        }
        let tables = self.tables().filter(|table| nodes.contains(&table.node));
        for table in tables.filter_map(|table| table.after(dealt, rebased(table.node))) {
            below.set_table(table);
        }
        below
    }

    /// Returns these without those of one decision that hold only on some `cards`, of which `None` is any.
    pub(crate) fn without(&self, node: NodeId, cards: &[Option<Card>]) -> Self {
        let is_within =
            |own: &[Option<Card>]| cards.iter().zip(own).all(|(card, own)| card.is_none() || card == own);
        let mut kept = Self::default();
        for lock in self.iter().filter(|lock| lock.node != node || !is_within(&lock.scope.cards)) {
            kept.push(Lock::clone(lock));
        }
        for table in self.tables().filter(|table| table.node != node || cards.iter().any(Option::is_some)) {
            kept.set_table(table.clone());
        }
        kept
    }

    /// Returns the same locks at other nodes, without those for which `to` has none. Each decision must keep its actions.
    pub(crate) fn moved(&self, to: impl Fn(NodeId) -> Option<NodeId>) -> Self {
        let mut moved = Self::default();
        for lock in self.iter() {
            if let Some(node) = to(lock.node) {
                moved.push(Lock { node, ..Lock::clone(lock) });
            }
        }
        for table in self.tables() {
            if let Some(node) = to(table.node) {
                moved.set_table(Table { node, ..table.clone() });
            }
        }
        moved
    }

    /// Returns the locks of a tree in which some decisions lose the actions that are marked. One that is left with a
    /// single action needs no lock.
    pub(crate) fn without_actions(&self, removed: &BTreeMap<NodeId, Vec<bool>>) -> Result<Self> {
        let left = |removed: &[bool]| removed.iter().filter(|&&is_removed| !is_removed).count();
        let mut kept = Self::default();
        for lock in self.iter() {
            let mut lock = Lock::clone(lock);
            if let Some(removed) = removed.get(&lock.node) {
                lock.strategy = without(&lock.strategy, removed).ok_or_else(|| {
                    Error::input(format!("the lock {} takes that action", lock.line.place()))
                })?;
            }
            if lock.strategy.len() > 1 {
                kept.push(lock);
            }
        }
        for mut table in self.tables().cloned() {
            if let Some(removed) = removed.get(&table.node) {
                let refusal = || {
                    Error::input(
                        "some locked hands take that action, since they are frozen to it or another leak leaves them no other",
                    )
                };
                for strategies in table.boards.values_mut() {
                    *strategies = without(strategies, removed).ok_or_else(refusal)?.into();
                }
                table.actions = left(removed);
            }
            if table.actions > 1 {
                kept.set_table(table);
            }
        }
        Ok(kept)
    }
}

/// Leaves some actions out of each of some `strategies`. Returns `None` if one of those actions is taken.
fn without(strategies: &[f64], removed: &[bool]) -> Option<Vec<f64>> {
    let mut kept = Vec::new();
    for (&probability, &is_removed) in strategies.iter().zip(removed.iter().cycle()) {
        if !is_removed {
            kept.push(probability);
        } else if probability > 0.0 {
            return None;
        }
    }
    Some(kept)
}
