//! Locked decisions, made of the operations that every engine has.
//!
//! Such a decision keeps its own rows of state, and learns in them for every hand. It has more rows, which are never
//! updated: the *fixed* strategy, and a *gate* of two rows, which is a decision between the learned strategy and the
//! fixed one. A hand's reach and value are the gate's mean of the two, and its gate is always wholly one way.

use std::ops::Range;
use std::sync::Arc;

use super::{ROOT_REACH, RangePlan, Span};
use crate::holdem::lock::DecisionLocks;
use crate::holdem::spot::LockedCounts;
use crate::holdem::{Card, Combo};

const GATE_ROWS: usize = 2;

/// Where the rows lie that follow a locked decision's own.
#[derive(Debug, Clone, Copy)]
pub(crate) struct LockRows {
    /// The first of the fixed strategy.
    pub fixed: usize,
    /// The gate's first, which is for hands that are free. The next is for those that are held.
    pub gate: usize,
    pub end: usize,
}

impl LockRows {
    /// Returns the rows of the decision whose own rows start at `first`.
    pub(crate) fn new(first: usize, actions: usize) -> Self {
        let gate = first + 2 * actions;
        Self { fixed: first + actions, gate, end: gate + GATE_ROWS }
    }

    /// Returns how many rows follow those of some locked decisions.
    pub(super) fn added(locked: LockedCounts) -> u64 {
        locked.actions + GATE_ROWS as u64 * locked.decisions
    }
}

#[derive(Debug)]
pub(crate) struct Locked {
    pub level: usize,
    pub player: usize,
    /// The decision's own rows, which [`LockRows`] follow.
    pub rows: Range<usize>,
    pub locks: Arc<DecisionLocks>,
}

impl Locked {
    /// Returns, for each of the player's hands on a board of its level, the strategy that it is held to.
    pub(crate) fn by_hand(&self, plan: &RangePlan, board: usize) -> Vec<Option<&[f64]>> {
        let dealt = plan.runouts.dealt(plan.levels[self.level].first_runout + board);
        let locks = self.locks.on(&dealt);
        let hands = &plan.levels[self.level].boards[board].hands[self.player];
        let combo =
            |[high, low]: [u8; 2]| Combo::new(Card::new(high / 4, high % 4), Card::new(low / 4, low % 4));
        hands.iter().map(|hand| locks.strategy(combo(hand.cards)?)).collect()
    }

    /// Returns the fixed rows and the gate on a board, with what every array of state must hold there.
    pub(crate) fn lock_rows(&self, plan: &RangePlan, board: usize) -> (Span, Vec<f64>) {
        let hands = self.by_hand(plan, board);
        let LockRows { fixed, gate, end } = LockRows::new(self.rows.start, self.rows.len());
        let weight = |row: usize, strategy: Option<&[f64]>| match strategy {
            None => f64::from(row == gate),
            Some(strategy) => strategy.get(row - fixed).copied().unwrap_or(f64::from(row > gate)),
        };
        let entries = (fixed..end)
            .flat_map(|row| hands.iter().map(move |&strategy| ROOT_REACH * weight(row, strategy)));
        let level = self.level;
        let player = self.player;
        let rows = fixed..end;
        (Span { level, board, player, rows, hands: hands.len() }, entries.collect())
    }

    /// Returns the order of a plan's locked decisions, which is that of their rows.
    pub(super) fn place(&self) -> (usize, usize, usize) {
        (self.level, self.player, self.rows.start)
    }
}

impl RangePlan {
    /// Puts the fixed strategies in place of what the locked hands of `span` have learned and never play.
    pub(crate) fn overwrite_locked(&self, span: &Span, entries: &mut [f64]) {
        let first_from = |row: usize| {
            self.locked.partition_point(|locked| locked.place() < (span.level, span.player, row))
        };
        for locked in &self.locked[first_from(span.rows.start)..first_from(span.rows.end)] {
            let own = &mut entries[(locked.rows.start - span.rows.start) * span.hands..];
            for (hand, strategy) in locked.by_hand(self, span.board).into_iter().enumerate() {
                for (action, probability) in strategy.into_iter().flatten().enumerate() {
                    own[action * span.hands + hand] = ROOT_REACH * probability;
                }
            }
        }
    }
}
